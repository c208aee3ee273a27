//! A work tree with CRLF, where git's setting for that is outside the repository.

use super::Repo;
use crate::harness::*;

const AUTOCRLF: &str = "[core]\n\tautocrlf = true\n";

/// The lines that the diff adds, with the environment `variables` set to paths in the scratch folder.
fn added_lines(repo: &Repo, variables: &[(&str, &str)]) -> Vec<String> {
    repo.scratch.write("resourcery.toml", "[sources.git]\nkind = 'git'\npath = 'repo'");
    let mut command = repo.scratch.command(&["serve"]);
    command.env_remove("GIT_CONFIG_NOSYSTEM");
    command.envs(variables.iter().map(|(name, path)| (name, repo.scratch.path(path))));
    let diff = Session::stdio(command, MODERN).text("git:///diff");
    let added = diff.lines().filter(|line| line.starts_with('+') && !line.starts_with("+++"));
    added.map(str::to_owned).collect()
}

#[test]
#[ignore = "needs git"]
fn autocrlf_is_read_from_the_system_and_the_user_unless_the_repository_sets_it() {
    let repo = Repo::new();
    ["a.txt", "b.txt"].iter().for_each(|name| repo.write(name, "one\r\ntwo\r\n"));
    repo.git("-c core.autocrlf=true add .");
    repo.git("commit -qm Start");
    repo.write("a.txt", "one\r\ntwo\r\n");
    repo.write("b.txt", "one\r\nthree\r\n");
    let no_system = [("GIT_CONFIG_SYSTEM", "none")];
    assert_eq!(added_lines(&repo, &no_system).len(), 4);

    repo.scratch.write("Git/etc/gitconfig", AUTOCRLF);
    assert_eq!(added_lines(&repo, &[("GIT_CONFIG_SYSTEM", "Git/etc/gitconfig")]), ["+three"]);
    if cfg!(windows) {
        repo.scratch.write("Git/cmd/git.exe", "");
        assert_eq!(added_lines(&repo, &[("PATH", "Git/cmd")]), ["+three"]);
        repo.scratch.write("Programs/Git/etc/gitconfig", AUTOCRLF);
        assert_eq!(added_lines(&repo, &[("PATH", "none"), ("LOCALAPPDATA", "")]), ["+three"]);
    }

    repo.scratch.write(".gitconfig", "[include]\n\tpath = ~/Git/etc/gitconfig\n");
    assert_eq!(added_lines(&repo, &no_system), ["+three"]);
    assert_eq!(column(&repo.serve("repo", "").json("git:///status")["changes"], "path"), ["b.txt"]);

    repo.git("config core.autocrlf false");
    assert_eq!(added_lines(&repo, &no_system).len(), 4);
}
