//! Large inputs: our limits hold whoever owns the repository, and work ends with its request.

use std::process::Command;

use super::Repo;
use crate::harness::*;

const SHORT_TIMEOUT: &str = "[limits]\ntimeout = '500ms'";

#[test]
#[ignore = "needs git, and root or sudo"]
fn a_repository_of_another_user_has_the_same_limits_and_runs_nothing() {
    let repo = Repo::new();
    repo.write("large.txt", "a line of some length\n".repeat(800_000));
    repo.commit("Add");
    repo.git("rm -q large.txt");
    repo.write(".gitattributes", "small.txt filter=x\n");
    repo.write("small.txt", "one\n");
    repo.commit("Start");
    repo.write("small.txt", "two\n");
    let ran = repo.scratch.path("ran");
    repo.try_git(&["config", "filter.x.clean", &format!("/bin/sh -c ': > {}'", ran.display())])
        .ok();
    repo.git("config gitoxide.objects.allocLimit 1");
    // The files stay writable, so that the folder can be removed afterwards.
    let give_away =
        "chmod -R a+rwX repo && { chown -R nobody repo || sudo -n chown -R nobody repo; }";
    Run::of(Command::new("sh").args(["-c", give_away]).current_dir(repo.scratch.path(""))).ok();

    let mut session = repo.serve("repo", "");
    assert_eq!(
        session.text("git:///files/large.txt?rev=HEAD~1&lines=1"),
        "a line of some length\n"
    );
    assert_has(session.text("git:///diff"), "-one\n+two\n");
    assert!(!ran.exists());
}

#[test]
#[ignore = "needs git"]
fn blame_and_a_search_of_patches_stop_at_the_timeout() {
    let repo = Repo::new();
    let (one, other) = (numbered(50_000), numbered(50_001));
    repo.import(&[&one, &other], (0..20_000).map(|at| format!("M 644 :{} a\n", at % 2 + 1)));
    let mut session = repo.serve("repo", SHORT_TIMEOUT);
    session.assert_stops_at_timeout("git:///blame/a");
    session.assert_stops_at_timeout("git:///commits?changed=line 7$");
}

#[test]
#[ignore = "needs git"]
fn looking_for_renames_stops_at_the_timeout() {
    let repo = Repo::new();
    let (one, other) = (numbered(5000), numbered(5001));
    let files =
        |blob| String::from_iter((0..1000).map(|at| format!("M 644 :{blob} {blob}-{at}\n")));
    repo.import(&[&one, &other], [files(1), format!("deleteall\n{}", files(2))].into_iter());
    repo.git("read-tree HEAD~1");
    let mut session = repo.serve("repo", SHORT_TIMEOUT);
    session.assert_stops_at_timeout("git:///commits/HEAD");
    session.assert_stops_at_timeout("git:///status");
}

#[test]
#[ignore = "needs git"]
fn hashing_a_huge_file_stops_at_the_timeout() {
    let repo = Repo::new();
    repo.import(&["small"], ["M 644 :1 huge\n".to_owned()].into_iter());
    // This leaves the size out of the index, so only a hash can tell whether the file changed.
    repo.git("read-tree HEAD");
    std::fs::File::create(repo.scratch.path("repo/huge")).unwrap().set_len(64 << 30).unwrap();
    let mut session = repo.serve("repo", SHORT_TIMEOUT);
    session.assert_stops_at_timeout("git:///status");
    session.assert_stops_at_timeout("git:///diff");

    let mut session = repo.serve("repo", "");
    let id = session.send("resources/read", json!({ "uri": "git:///status" }));
    eventually(|| session.process().is_busy());
    session.notify("notifications/cancelled", json!({ "requestId": id }));
    session.process().assert_goes_idle();
}

/// `count` lines, picked from `kinds` distinct lines in an order that depends on `seed`.
fn scrambled(count: u64, kinds: u64, seed: u64) -> String {
    let line = |at: u64| {
        format!(
            "{}\n",
            ((at ^ seed).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29).wrapping_mul(seed)
                >> 32)
                % kinds
        )
    };
    (0..count).map(line).collect()
}

#[test]
#[ignore = "needs git"]
fn comparing_two_long_files_stops_at_the_timeout() {
    let repo = Repo::new();
    let (one, other) = (scrambled(400_000, 1000, 1_000_003), scrambled(400_000, 1000, 7_654_321));
    repo.import(&[&one, &other], (1..=2).map(|blob| format!("M 644 :{blob} a\n")));
    repo.serve("repo", SHORT_TIMEOUT).assert_stops_at_timeout("git:///commits/HEAD");
}

#[test]
#[ignore = "needs git"]
fn the_patch_of_a_long_file_is_small_and_applies() {
    let repo = Repo::new();
    let (long, repetitive) = (numbered(20_000), "a\nb\nc\n".repeat(4000));
    let inserted = String::from_iter((0..12_000).map(|at| format!("new {at}\n")));
    let files = [
        ("edited", &long, long.replace("line 7\n", "").replace("line 15000\n", &inserted)),
        ("repetitive", &repetitive, format!("x\n{repetitive}b\nno line end")),
        ("scrambled", &scrambled(6000, 20_000, 1_000_003), scrambled(7000, 20_000, 7_654_321)),
        ("emptied", &long, String::new()),
    ];
    files.iter().for_each(|(name, old, _)| repo.write(name, old));
    repo.commit("Old");
    files.iter().for_each(|(name, _, new)| repo.write(name, new));
    repo.commit("New");
    let patch = repo.serve("repo", "").parts("git:///commits/HEAD").concat();
    assert_has(&patch, "M edited (+12000 -2)");
    repo.scratch.write("patch", patch);
    repo.git("checkout -q HEAD~1");
    repo.git("apply ../patch");
    assert_eq!(repo.git("diff main"), "");
}
