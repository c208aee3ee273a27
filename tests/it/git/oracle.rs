//! Generated histories, with merges, renames and binary files.

use super::Repo;
use crate::harness::*;

/// Every line is unique, so there is only one right diff and one right blame.
pub(super) fn generate(mut seed: u64) -> Repo {
    let mut random = move |below: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % below
    };
    let repo = Repo::new();
    repo.write("a.txt", numbered(30));
    repo.commit("Start");
    repo.git("checkout -q -b side");
    for step in 0..30 {
        let listed = repo.git("ls-files *.txt");
        let files: Vec<&str> = listed.lines().collect();
        let file = files[random(files.len())];
        match random(10) {
            0 => repo.write(
                &format!("src/größe {step}.txt"),
                numbered(20).replace("line", &format!("new {step}")),
            ),
            1 => repo.write("src/image.bin", [0, step as u8, 255]),
            2 => std::fs::rename(
                repo.scratch.path(&format!("repo/{file}")),
                repo.scratch.path(&format!("repo/moved{step}.txt")),
            )
            .unwrap(),
            3 => drop(repo.git("checkout -q -")),
            4 | 5 => {
                if repo.try_git(&["merge", "--no-ff", "--no-commit", "@{-1}"]).code != 0 {
                    repo.git("reset -q --hard");
                }
            }
            _ => {
                let text =
                    std::fs::read_to_string(repo.scratch.path(&format!("repo/{file}"))).unwrap();
                let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
                let at = random(lines.len());
                lines.splice(at..at + random(2), [format!("edit {step}")]);
                repo.write(file, lines.join("\n") + "\n");
            }
        }
        repo.commit(&format!("Step {step}\nand more\n\nWhy."));
        let author = ["--author=Åsa Berg <asa@north.org>", "--author=Bo <bo@example.com>"];
        if let Some(author) = author.get(step % 3) {
            repo.try_git(&["commit", "-q", "--amend", "--no-edit", "--allow-empty", author]).ok();
        }
    }
    repo
}

/// The lines that our patch and git's share. Git adds hashes, similarities and function names.
fn comparable_lines(patch: &str) -> Vec<&str> {
    let lines = patch.lines().skip_while(|line| !line.starts_with("diff --git"));
    let lines =
        lines.filter(|line| !line.starts_with("index ") && !line.starts_with("similarity "));
    lines
        .map(|line| {
            line.rfind(" @@")
                .filter(|_| line.starts_with("@@"))
                .map_or(line.trim_end(), |end| &line[..end])
        })
        .collect()
}

#[test]
#[ignore = "needs git"]
fn history_is_as_git_tells_it() {
    let mut merges = 0;
    for seed in 1..=3 {
        let repo = generate(seed);
        repo.git("gc -q");
        let mut session = repo.serve("repo", "");
        let line = |commit: &Value| {
            ["hash", "author", "date", "subject"].map(|key| commit[key].as_str().unwrap()).join("|")
        };
        let mut log = |query: &str| {
            session
                .json(&format!("git:///commits?{query}"))
                .as_array()
                .unwrap()
                .iter()
                .map(line)
                .collect::<Vec<_>>()
                .join("\n")
        };
        for (query, arguments) in [
            ("", "-10"),
            ("limit=99", "HEAD"),
            ("rev=main&limit=3", "-3 main"),
            ("rev=HEAD~4..HEAD&limit=99", "HEAD~4..HEAD"),
            ("path=src&limit=99", "-- src"),
            ("path=a.txt&limit=99", "-- a.txt"),
        ] {
            assert_eq!(
                log(query),
                repo.git(&format!("log --format=%H|%an|%aI|%s {arguments}")),
                "{seed} {query}"
            );
        }

        for hash in repo.git("rev-list HEAD").lines() {
            let ours = session.text(&format!("git:///commits/{}", &hash[..9]));
            assert_eq!(
                comparable_lines(&ours),
                comparable_lines(&repo.git(&format!("show --first-parent -m {hash}"))),
                "{seed} {hash}"
            );
            merges += usize::from(ours.matches("\nParent: ").count() == 2);
        }
        assert_eq!(
            comparable_lines(&session.text("git:///diff?from=HEAD~5&to=HEAD")),
            comparable_lines(&repo.git("diff HEAD~5 HEAD"))
        );

        for file in repo.git("ls-files *.txt").lines() {
            let theirs = repo.try_git(&["blame", "--root", "-ls", file]).ok();
            let hashes =
                |text: &str| text.lines().map(|line| line[..10].to_owned()).collect::<Vec<_>>();
            assert_eq!(
                hashes(&session.text(&format!("git:///blame/{file}"))),
                hashes(&theirs),
                "{seed} {file}"
            );
            assert_eq!(
                session.text(&format!("git:///files/{file}")),
                repo.try_git(&["show", &format!("HEAD:{file}")]).ok()
            );
        }
    }
    assert!(merges > 0);
}

#[test]
#[ignore = "needs git"]
fn the_work_tree_is_as_git_tells_it() {
    let repo = Repo::new();
    ["edited", "gone", "moved", "staged", "undone"]
        .iter()
        .for_each(|name| repo.write(name, numbered(9).replace("line", name)));
    repo.commit("Start");
    repo.git("mv moved there");
    ["staged", "undone", "added"].iter().for_each(|name| repo.write(name, "other\n"));
    repo.git("add -A");
    repo.write("undone", numbered(9).replace("line", "undone"));
    repo.write("edited", "no line end");
    repo.write("new/untracked", "x");
    repo.scratch.remove("repo/gone");
    let index = std::fs::read(repo.scratch.path("repo/.git/index")).unwrap();

    let mut session = repo.serve("repo", "");
    let (status, diff) = (session.json("git:///status"), session.text("git:///diff"));
    assert_eq!(std::fs::read(repo.scratch.path("repo/.git/index")).unwrap(), index);
    assert_eq!(comparable_lines(&diff), comparable_lines(&repo.git("diff HEAD")));
    let change = |path, staged: Option<&str>, unstaged: Option<&str>| json!({ "path": path, "staged": staged, "unstaged": unstaged });
    let changes = json!([
        change("added", Some("added"), None),
        change("edited", None, Some("modified")),
        change("gone", None, Some("deleted")),
        change("new/untracked", None, Some("untracked")),
        change("staged", Some("modified"), None),
        { "path": "there", "staged": "renamed", "unstaged": null, "from": "moved" },
        change("undone", Some("modified"), Some("modified")),
    ]);
    assert_eq!(
        status,
        json!({ "branch": "main", "commit": repo.git("rev-parse HEAD"), "changes": changes })
    );

    repo.scratch.write("patch", diff);
    repo.git("apply --check --reverse ../patch");
}

#[test]
#[cfg(unix)]
#[ignore = "needs git"]
fn links_modes_and_submodules_are_as_git_tells_them() {
    let repo = Repo::new();
    ["link", "script", "inner/a"].iter().for_each(|name| repo.write(name, "text\n"));
    ["init -q", "add a", "commit -qm One"]
        .iter()
        .for_each(|step| drop(repo.git(&format!("-C inner {step}"))));
    repo.write(".gitmodules", "[submodule \"inner\"]\npath = inner\nurl = ./inner\n");
    repo.git("config core.fileMode false");
    repo.git("add --chmod=+x script");
    repo.commit("Start");
    repo.git("-C inner commit -qm Two --allow-empty");
    repo.write("script", "edited\n");
    repo.scratch.remove("repo/link");
    repo.scratch.link("repo/link", "script");
    let mut session = repo.serve("repo", "");
    assert_eq!(
        comparable_lines(&session.text("git:///diff")),
        comparable_lines(&repo.git("diff HEAD"))
    );
    assert_eq!(
        comparable_lines(&session.text("git:///diff?path=./script")),
        comparable_lines(&repo.git("diff script"))
    );
}
