//! An answer that is empty or partial says why.

use super::Repo;
use crate::harness::*;

/// A repository in which `count` commits change the file `a`.
pub(super) fn with_commits(count: usize) -> Repo {
    let repo = Repo::new();
    repo.import(&["1", "2"], (0..count).map(|at| format!("M 644 :{} a\n", at % 2 + 1)));
    repo
}

fn older_commits_uri(contents: &Value) -> String {
    let notice = notices(contents);
    let line = notice.lines().find(|line| line.contains("older commits")).expect(&notice);
    line.rsplit(' ').next().unwrap().to_owned()
}

#[test]
#[ignore = "needs git"]
fn a_list_of_commits_says_that_there_are_more_and_how_to_get_them() {
    let repo = with_commits(16);
    let mut session = repo.serve("repo", "");
    for query in [
        "",
        "?grep=Change 1\"",
        "?path=a",
        "?select=$[*].subject",
        "?as=table",
        "?message=e \\d+$&changed=1|2",
    ] {
        let contents = session.read(&format!("git:///commits{query}"));
        assert_has(notices(&contents), "Only the latest 10");
        let more = session.read(&older_commits_uri(&contents));
        assert_eq!(more[0]["text"].as_str().unwrap().lines().count(), 16, "{query}");
        assert_eq!(notices(&more), "");
    }
    assert_eq!(notices(&session.read("git:///commits?limit=16")), "");
    assert_eq!(notices(&session.read("git:///commits?rev=HEAD~10..HEAD")), "");
}

#[test]
#[ignore = "needs git"]
fn the_way_on_goes_past_the_largest_limit() {
    let repo = with_commits(10_002);
    let mut session = repo.serve("repo", "");
    let next = older_commits_uri(&session.read("git:///commits?limit=10000&grep=oauth"));
    assert_eq!(column(&session.json(&next), "subject"), ["Change 1", "Change 0"]);
}

#[test]
#[ignore = "needs git"]
fn a_wrong_path_is_told_from_one_that_did_not_change() {
    let repo = Repo::new();
    ["a", "gone", ".env"].iter().for_each(|path| repo.write(path, path));
    repo.commit("Start");
    repo.git("rm -q gone");
    repo.commit("Remove");
    repo.write("new", "untracked");
    let mut session = repo.serve("repo", "");
    let mut notice = |uri: &str| notices(&session.read(&format!("git:///{uri}")));
    for uri in ["commits?", "commits/HEAD?", "diff?", "diff?from=HEAD~1&to=HEAD&"] {
        let typo = notice(&format!("{uri}path=typo"));
        assert_has(&typo, "no such path as `typo`");
        assert_eq!(notice(&format!("{uri}path=.env")), typo.replace("typo", ".env"));
        assert_lacks(notice(&format!("{uri}path=a")), "no such path");
    }
    assert_eq!(notice("commits?path=gone"), "");
    assert_has(notice("commits?path=a&rev=HEAD~1..HEAD"), "in this range");
    assert_has(notice("commits/HEAD?path=a"), "does not change `a`");
    assert_has(notice("diff"), "Untracked files");
    assert_has(notice("commits?message=nothing"), "No commit of this revision matches");
    assert_has(notice("commits?message=nothing&path=gone"), "No commit of this revision matches");
    assert_has(notice("commits?path=*.rs"), "No commit of this revision matches");
    assert_has(notice("commits?path=*/src"), "end it with `/*` to match folders");
    assert_has(notice("commits/HEAD?path=*.rs"), "No changed file matches `*.rs`");
}

#[test]
#[ignore = "needs git"]
fn a_file_that_is_too_large_to_search_is_mentioned() {
    let repo = Repo::new();
    repo.import(&[&"needle\n".repeat(1_200_000)], ["M 644 :1 large\n".to_owned()].into_iter());
    let contents = repo.serve("repo", "").read("git:///commits?changed=needle");
    assert_has(notices(&contents), "did not search files over 8 MiB");
}

#[test]
#[ignore = "needs git"]
fn a_shallow_clone_says_where_it_ends() {
    let repo = with_commits(3);
    repo.git("clone -q --depth 1 --no-local . ../shallow");
    let mut session = repo.serve("shallow", "[sources.whole]\nkind = 'git'\npath = 'repo'");
    for uri in
        ["commits", "commits?path=typo", "commits?columns=count()", "commits/HEAD", "blame/a"]
    {
        assert_has(notices(&session.read(&format!("git:///{uri}"))), "shallow clone");
        assert_lacks(notices(&session.read(&format!("whole:///{uri}"))), "shallow");
    }
    assert_has(session.miss("git:///commits/HEAD~1"), "shallow clone");
}

#[test]
#[ignore = "needs git"]
fn submodules_and_odd_references_are_named_as_what_they_are() {
    let repo = Repo::new();
    repo.import(&["1"], [format!("M 644 :1 a\nM 160000 {} lib\n", "1".repeat(40))].into_iter());
    repo.git("tag of-a-tree HEAD^{tree}");
    let mut session = repo.serve("repo", "");
    for uri in ["files/lib", "files/lib/a.c", "blame/lib/a.c"] {
        assert_has(session.miss(&format!("git:///{uri}")), "`lib` is a submodule");
    }
    assert_has(notices(&session.read("git:///commits?path=lib/a.c")), "submodule");
    assert_has(notices(&session.read("git:///tags")), "left out: 1");
    let folders = ["git:///files", "git:///files?as=tree", "git:///files?as=stats"];
    for uri in folders {
        assert_has(notices(&session.read(uri)), "Submodules, such as `lib`");
    }
    // This rewrites the config, which the first session reloads too.
    let mut excluding = repo.serve("repo", "exclude = 'lib'");
    assert_lacks(excluding.miss("git:///files/lib/a.c"), "submodule");
    for uri in folders {
        assert_eq!(notices(&excluding.read(uri)), "");
    }
}

#[test]
fn a_source_outside_any_repository_says_so() {
    let config = "sources.git = { kind = 'git', path = 'plain' }\nsources.gone = { kind = 'git', path = 'gone' }";
    let scratch = Scratch::with(config, &[("plain/a", "")]);
    let mut session = scratch.serve();
    for uri in ["git:///", "git:///commits", "git:///status", "git:///files/a"] {
        let message = session.miss(uri);
        assert_has(&message, "in no git repository");
        assert_lacks(&message, scratch.path("").to_str().unwrap());
    }
    assert_has(session.miss("gone:///commits"), "is missing");
}
