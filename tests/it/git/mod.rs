//! The `git` source, checked against the git program.

mod filters;
mod gaps;
#[cfg(target_os = "linux")]
mod large;
mod line_endings;
mod oracle;
mod privacy;
mod states;
mod tables;

use std::cell::Cell;
use std::process::Command;

use crate::behaviour::{Fixture, HIDDEN, PART, long_text};
use crate::harness::*;

/// A repository in the folder `repo`.
struct Repo {
    scratch: Scratch,
    clock: Cell<u64>,
}

impl Repo {
    fn new() -> Self {
        let repo = Self { scratch: Scratch::new(), clock: Cell::new(1_700_000_000) };
        std::fs::create_dir(repo.scratch.path("repo")).unwrap();
        repo.git("init -q -b main");
        repo
    }

    fn try_git(&self, arguments: &[&str]) -> Run {
        let date = format!("{} +0130", self.clock.replace(self.clock.get() + 1));
        let mut command = Command::new("git");
        command.args([
            "-c",
            "user.name=Tester",
            "-c",
            "user.email=tester@example.com",
            "-c",
            "core.quotePath=false",
        ]);
        command
            .env("HOME", self.scratch.path("."))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env_remove("GIT_CONFIG_GLOBAL");
        command.env("GIT_AUTHOR_DATE", &date).env("GIT_COMMITTER_DATE", &date);
        Run::of(command.args(arguments).current_dir(self.scratch.path("repo")))
    }

    /// Runs git. `arguments` is split at spaces.
    #[track_caller]
    fn git(&self, arguments: &str) -> String {
        self.try_git(&arguments.split(' ').collect::<Vec<_>>()).ok().trim_end().to_owned()
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        self.scratch.write(&format!("repo/{path}"), content);
    }

    /// Commits every change, and returns the hash.
    fn commit(&self, message: &str) -> String {
        self.git("add -Af");
        self.try_git(&["commit", "-q", "--allow-empty", "-m", message]).ok();
        self.git("rev-parse HEAD")
    }

    /// Makes a commit on `main` for each of `changes`, which are file commands of `git fast-import`.
    /// The commands refer to `blobs` as `:1`, `:2` and so on.
    fn import(&self, blobs: &[&str], changes: impl Iterator<Item = String>) {
        let blob = |(at, text): (usize, &&str)| {
            format!("blob\nmark :{}\ndata {}\n{text}\n", at + 1, text.len())
        };
        let commit = |(at, change): (usize, String)| {
            let time = 1_700_000_000 + at;
            format!(
                "commit refs/heads/main\ncommitter T <t@example.com> {time} +0000\ndata <<.\nChange {at}\n.\n{change}\n"
            )
        };
        let stream = blobs.iter().enumerate().map(blob).chain(changes.enumerate().map(commit));
        self.scratch.write("stream", stream.collect::<String>());
        let mut command = Command::new("git");
        command.args(["fast-import", "--quiet"]).current_dir(self.scratch.path("repo"));
        Run::of(command.stdin(std::fs::File::open(self.scratch.path("stream")).unwrap())).ok();
    }

    /// Starts a server that cannot find the git program.
    fn serve(&self, path: &str, extra_config: &str) -> Session {
        self.scratch.write(
            "resourcery.toml",
            format!("[sources.git]\nkind = 'git'\npath = '{path}'\n{extra_config}"),
        );
        let mut command = self.scratch.command(&["serve"]);
        command.env("PATH", "");
        Session::stdio(command, MODERN)
    }
}

pub(crate) fn fixture() -> Fixture {
    let repo = Repo::new();
    repo.write("long.md", long_text());
    repo.write(".env.classified", HIDDEN);
    repo.write("a/classified.key", HIDDEN);
    repo.commit("Start");
    repo.write(".env.classified", HIDDEN.repeat(2));
    let session = repo.serve("repo", &format!("[limits]\nread = {PART}"));
    let hidden = [
        "files/.env.classified",
        "files/a/classified.key",
        "blame/.env.classified",
        "files/a/../.env.classified",
    ];
    Fixture {
        session,
        listed: 6,
        long: ("git:///files/long.md", long_text()),
        hidden: hidden.map(|path| format!("git:///{path}")).into(),
        _scratch: Some(repo.scratch),
    }
}

#[test]
#[ignore = "needs git"]
fn an_archive_opens_at_any_revision() {
    let repo = Repo::new();
    for text in ["old", "new"] {
        repo.write("a.zip", crate::containers::zip(&[("in/a.md", text), ("in/b.draft", text)]));
        repo.commit(text);
    }
    let mut session = repo.serve("repo", "exclude = '*.draft'");
    assert_eq!(session.text("git:///files/a.zip/in/a.md"), "new");
    let uris = column(&session.json("git:///files/a.zip/in?rev=HEAD~1")["entries"], "uri");
    assert_eq!(Vec::from_iter(uris.iter().map(|uri| session.text(uri))), ["old"]);
}
