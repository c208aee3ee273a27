//! References, odd input, and the shapes that a repository comes in.

use super::Repo;
use crate::harness::*;

fn two_commits() -> (Repo, [String; 2]) {
    let repo = Repo::new();
    let hashes = ["one", "two"].map(|word| {
        repo.write("docs/a.txt", format!("same\n{word}\n"));
        repo.commit(word)
    });
    (repo, hashes)
}

#[test]
#[ignore = "needs git"]
fn references_are_listed_complete_and_read() {
    let (repo, [first, second]) = two_commits();
    repo.git("branch fix/tea HEAD~1");
    repo.git("tag -a v1 -m Release HEAD~1");
    let mut session = repo.serve("repo", "");
    let branches = session.json("git:///branches");
    assert_eq!(column(&branches, "name"), ["fix/tea", "main"]);
    assert_eq!([&branches[0]["current"], &branches[1]["current"]], [false, true]);
    assert_eq!(column(&session.json("git:///tags"), "hash"), [first.as_str()]);
    assert_eq!(
        session.complete("git:///commits/{rev}", "rev", ""),
        ["HEAD", "fix/tea", "main", "v1", &second, &first]
    );
    assert_eq!(session.complete("git:///diff{?from,to}", "from", "v"), ["v1"]);
    assert_eq!(session.complete("git:///blame{/path*}{?rev}", "path", "docs/"), ["docs/a.txt"]);

    for rev in ["fix/tea", "fix%2Ftea", "v1", "HEAD^"] {
        assert_has(
            session.text(&format!("git:///commits/{rev}")),
            "    one\n\nA docs/a.txt (+2 -0)\n",
        );
    }
    let entry = session.json("git:///files/docs?rev=v1")["entries"][0]["uri"].take();
    assert_eq!(session.text(entry.as_str().unwrap()), "same\none\n");
    for rev in ["-p", "--output=x", "nothing", "HEAD~9", "HEAD^{tree}", "HEAD:docs", ":/one", "%00"]
    {
        session.miss(&format!("git:///commits/{rev}"));
        session.miss(&format!("git:///diff?from={rev}"));
    }
    assert_has(session.refusal("git:///commits?limit=0"), "from 1 to 10000");
}

#[test]
#[ignore = "needs git"]
fn a_file_that_is_not_utf8_does_not_stop_its_commit() {
    let repo = Repo::new();
    repo.write("old.txt", b"Caf\xe9\n");
    repo.commit("Add");
    let contents = repo.serve("repo", "").read("git:///commits/HEAD");
    assert_has(contents[0]["text"].as_str().unwrap(), "+Caf\u{fffd}\n");
    assert_has(notices(&contents), "`encoding`");
    assert_has(repo.serve("repo", "encoding = 'latin1'").text("git:///blame/old.txt"), ") Café\n");
}

#[test]
#[ignore = "needs git"]
fn bare_shallow_and_linked_repositories_work() {
    let (repo, [first, second]) = two_commits();
    repo.git("clone -q --bare . ../bare.git");
    repo.git("clone -q --depth 1 --no-local . ../shallow");
    repo.git("worktree add -q --detach ../linked HEAD~1");
    for (path, hashes, blamed) in [
        ("bare.git", vec![second.as_str(), &first], &first),
        ("shallow", vec![second.as_str()], &second),
        ("linked", vec![first.as_str()], &first),
    ] {
        let mut session = repo.serve(path, "");
        assert_eq!(column(&session.json("git:///commits?path=docs"), "hash"), hashes, "{path}");
        assert!(session.text("git:///blame/docs/a.txt").starts_with(&blamed[..10]), "{path}");
        assert_has(session.text("git:///commits/HEAD"), "docs/a.txt");
        session.uris().iter().for_each(|uri| drop(session.read(uri)));
    }
    assert_has(repo.serve("bare.git", "").refusal("git:///status"), "bare");
}

#[test]
#[ignore = "needs git"]
fn an_empty_repository_reads_and_tells_of_each_commit() {
    let repo = Repo::new();
    let mut session = repo.serve("repo", "poll = '1h'");
    assert_eq!(session.json("git:///commits"), json!([]));
    assert_eq!(
        session.json("git:///status"),
        json!({ "branch": "main", "commit": null, "changes": [] })
    );
    session.uris().iter().for_each(|uri| drop(session.read(uri)));
    session.subscribe(&["git:///commits"]);
    for subject in ["one", "two"] {
        repo.commit(subject);
        session.updated("git:///commits");
        assert_eq!(session.json("git:///commits")[0]["subject"], subject);
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs git"]
fn a_link_that_is_checked_out_as_a_file_has_not_changed() {
    let repo = Repo::new();
    repo.import(&["target"], ["M 120000 :1 link\n".to_owned()].into_iter());
    repo.git("config core.symlinks false");
    repo.git("reset -q --hard");
    assert_eq!(repo.serve("repo", "").json("git:///status")["changes"], json!([]));
}

#[test]
#[ignore = "needs git"]
fn a_commit_with_a_malformed_author_is_listed() {
    let (repo, [_, parent]) = two_commits();
    let tree = repo.git("rev-parse HEAD^{tree}");
    let signatures = "author nobody\ncommitter C <c@example.com> 1800000000 +0000";
    repo.scratch.write("object", format!("tree {tree}\nparent {parent}\n{signatures}\n\nOdd\n"));
    let hash = repo.git("hash-object -t commit -w --literally ../object");
    repo.git(&format!("update-ref HEAD {hash}"));
    let mut session = repo.serve("repo", "");
    for (uri, subjects) in [
        ("commits", &["Odd", "two", "one"][..]),
        ("commits?since=2027-01-01", &["Odd"]),
        ("commits?rev=HEAD~2..HEAD", &["Odd", "two"]),
        ("commits?author=tester", &["two", "one"]),
        ("branches", &["Odd"]),
    ] {
        assert_eq!(column(&session.json(&format!("git:///{uri}")), "subject"), subjects, "{uri}");
    }
    assert_has(session.text("git:///diff?from=HEAD~2...HEAD"), "+two\n");
    assert_has(session.text("git:///blame/docs/a.txt"), ") two\n");
    assert_has(session.text("git:///commits/HEAD"), "Date:   2027-01-15T08:00:00+00:00\n");
}

#[test]
#[ignore = "needs git"]
fn code_is_outlined_and_mapped_at_any_revision() {
    let repo = Repo::new();
    repo.write("src/a.go", "package a\n\nfunc Old() {}\n");
    repo.commit("Start");
    repo.write("src/a.go", "package a\n\nfunc New() {}\n");
    repo.commit("Rename");
    let mut session = repo.serve("repo", "");
    for (rev, expected) in [("HEAD", "func New()"), ("HEAD~1", "func Old()")] {
        for view in ["files/src/a.go?as=outline", "files/src?as=map", "files?as=map"] {
            assert_has(session.text(&format!("git:///{view}&rev={rev}")), expected);
        }
    }
}
