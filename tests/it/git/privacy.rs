//! Hidden files and masked secrets are also hidden and masked in git history.

use super::Repo;
use crate::behaviour::HIDDEN;
use crate::harness::*;
use crate::masking::private_key;

const EVERYTHING: [&str; 9] = [
    "commits/HEAD~1?as=stats",
    "diff?as=stats",
    "commits",
    "commits/HEAD",
    "commits/HEAD~1",
    "diff",
    "diff?from=HEAD~1",
    "status",
    "files?as=tree",
];

#[test]
#[ignore = "needs git"]
fn hidden_files_are_in_no_answer() {
    let repo = Repo::new();
    repo.write(".gitignore", "/build\n");
    [".env", "build/Zq7.txt", "private/Zq7.txt"]
        .iter()
        .for_each(|path| repo.write(path, format!("Zq7 in {path}")));
    repo.write("was.pem", numbered(9));
    repo.commit("Start");
    repo.git("mv was.pem shown.txt");
    repo.commit("Rename");
    repo.write(".env", "Zq7 changed");
    let mut session = repo.serve("repo", "exclude = 'private'");
    for uri in EVERYTHING {
        let contents = session.read(&format!("git:///{uri}")).to_string();
        assert!(
            ["Zq7", ".env", ".pem"].iter().all(|hidden| !contents.contains(hidden)),
            "{contents}"
        );
    }
    assert_eq!(session.read("git:///commits?path=.env")[0]["text"], "[]");
    assert_has(session.text("git:///commits/HEAD"), "A shown.txt");
    assert_eq!(repo.serve("repo", "reveal = '.env'").text("git:///files/.env"), "Zq7 in .env");
}

#[test]
#[ignore = "needs git"]
fn filters_see_no_hidden_file_and_no_secret() {
    let repo = Repo::new();
    repo.write("app/was.pem", numbered(9));
    repo.commit("Hidden");
    repo.git("mv app/was.pem app/shown.txt");
    repo.commit("Rename");
    repo.write("app/.env", "Zq7\n");
    repo.commit("Hidden");
    repo.write("app.yaml", format!("password: Zq7Zq7\nkey: |\n{}", private_key()));
    repo.commit("Configure\n\nUse password=Zq7Zq7");
    let mut session = repo.serve("repo", "");
    for (query, subjects) in [
        ("changed=Zq7", &[][..]),
        ("changed=password:.Z", &[]),
        ("message=Zq7", &[]),
        ("message=password=Z", &[]),
        ("path=*.pem", &[]),
        ("path=app/.e*", &[]),
        ("changed=password:.*REDACTED", &["Configure"]),
        ("message=password=.REDACTED", &["Configure"]),
        ("path=app", &["Rename"]),
        ("changed=line 3", &["Rename"]),
        ("path=app/shown.txt&follow=true", &["Rename"]),
    ] {
        let commits = session.json(&format!("git:///commits?{query}"));
        assert_eq!(column(&commits, "subject"), subjects, "{query}");
    }
    let mut unmasked = repo.serve("repo", "redact = false");
    for query in ["changed=Zq7", "message=Zq7"] {
        let commits = unmasked.json(&format!("git:///commits?{query}"));
        assert_eq!(column(&commits, "subject"), ["Configure"]);
    }
}

#[test]
#[ignore = "needs git"]
fn a_folder_in_a_repository_shows_only_its_own_files() {
    let repo = Repo::new();
    repo.write("shop/a.txt", "a\n");
    repo.write("Zq7.txt", "outside\n");
    repo.commit("Start");
    repo.commit("Nothing");
    let mut session = repo.serve("repo/shop", "");
    EVERYTHING
        .iter()
        .for_each(|uri| assert_lacks(session.read(&format!("git:///{uri}")).to_string(), "Zq7"));
    assert_eq!(session.text("git:///files/a.txt"), "a\n");
    session.miss("git:///files/../Zq7.txt");
    assert_eq!(session.json("git:///commits?changed=outside"), json!([]));
    assert_eq!(session.json("git:///commits?path=Z*"), json!([]));
    assert_eq!(column(&session.json("git:///commits?path=."), "subject"), ["Start"]);
    assert_eq!(column(&session.json("git:///commits?changed=a&path=*.txt"), "subject"), ["Start"]);
}

#[test]
#[ignore = "needs git"]
fn a_hunk_that_cuts_through_a_secret_is_masked() {
    let repo = Repo::new();
    let config = |word: &str| {
        format!(
            "password: Zq7 {word}\nkey: |\n{}",
            private_key().replace("Zq7=", &format!("Zq7{word}"))
        )
    };
    repo.write("app.yaml", config("A"));
    repo.commit("Start");
    repo.write("app.yaml", config("B"));
    repo.commit("Use password=Zq7Zq7");
    let mut session = repo.serve("repo", "");
    for uri in EVERYTHING.iter().chain(&["blame/app.yaml", "files/app.yaml"]) {
        assert_lacks(session.read(&format!("git:///{uri}")).to_string(), "Zq7");
    }
    let contents = session.read("git:///commits/HEAD");
    assert_has(
        contents[0]["text"].as_str().unwrap(),
        "-password: \"[REDACTED:secret]\"\n+password: \"[REDACTED:secret]\"\n",
    );
    assert_has(notices(&contents), "secrets are masked");
}

#[test]
#[cfg(unix)]
#[ignore = "needs git"]
fn no_program_that_a_repository_names_is_run() {
    let repo = Repo::new();
    repo.write(".gitattributes", "* filter=x diff=x\n");
    repo.write("a.txt", "one\n");
    repo.commit("Start");
    repo.write("a.txt", "two\n");
    let command = format!("/bin/sh -c ': > {}'", repo.scratch.path("ran").display());
    for key in [
        "filter.x.clean",
        "filter.x.smudge",
        "filter.x.process",
        "diff.x.textconv",
        "diff.x.command",
        "core.fsmonitor",
    ] {
        repo.try_git(&["config", key, &command]).ok();
    }
    let mut session = repo.serve("repo", "");
    assert_has(session.text("git:///diff"), "-one\n+two\n");
    ["status", "blame/a.txt", "commits/HEAD"]
        .iter()
        .for_each(|uri| drop(session.read(&format!("git:///{uri}"))));
    assert!(!repo.scratch.path("ran").exists());
}

#[test]
#[ignore = "needs git"]
fn a_caller_with_part_of_a_repository_gets_no_patches() {
    let repo = Repo::new();
    repo.write("open/a.md", "tea");
    repo.write("closed/classified.md", HIDDEN);
    repo.commit("Add both");
    let config = "sources.git = { kind = 'git', path = 'repo' }
        [[auth.tokens]]
        name = 'guest'
        token = 'guest-token'
        allow = ['git:///files/open/**', 'git:///commits/**', 'git:///diff', 'git:///status']";
    repo.scratch.write("resourcery.toml", config);
    repo.write("closed/classified.md", "classified, and changed");
    let server = repo.scratch.listen();
    let mut guest = Session::http_as(&server.url, MODERN, Some("guest-token"));
    assert_eq!(guest.text("git:///files/open/a.md"), "tea");
    assert_eq!(column(&guest.json("git:///files")["entries"], "name"), ["open"]);
    repo.git("branch classified");
    assert_eq!(guest.complete("git:///commits{?rev,path,limit}", "path", ""), ["open/"]);
    assert_lacks(guest.miss("git:///files/open/a.md?rev=clasified"), HIDDEN);
    assert_eq!(column(&guest.json("git:///commits?path=open/*.md"), "subject"), ["Add both"]);
    for uri in [
        "commits?path=closed",
        "commits?changed=tea",
        "commits?changed=tea&path=open&columns=count()",
        "commits?path=*/c*.md",
        "commits?path=open/a.md&follow=true",
        "commits/HEAD",
        "commits/HEAD?as=stats",
        "diff",
        "diff?as=stats",
        "status",
        "blame/open/a.md",
        "files/closed?rev=HEAD",
    ] {
        assert_lacks(guest.miss(&format!("git:///{uri}")), HIDDEN);
    }
}

#[test]
#[ignore = "needs git"]
fn a_pattern_for_any_depth_reveals_no_other_file() {
    let repo = Repo::new();
    ["docs/a.md", "docs/plan.txt", "closed/plan.txt"]
        .iter()
        .for_each(|path| repo.write(path, path));
    repo.commit("Start");
    let config = "sources.git = { kind = 'git', path = 'repo' }
        [[auth.tokens]]
        name = 'guest'
        token = 'guest-token'
        allow = ['git:///files/**/*.md', 'git:///commits']";
    repo.scratch.write("resourcery.toml", config);
    let server = repo.scratch.listen();
    let mut guest = Session::http_as(&server.url, MODERN, Some("guest-token"));
    for path in ["docs/a.md", "docs", "."] {
        let commits = guest.json(&format!("git:///commits?path={path}"));
        assert_eq!(column(&commits, "subject"), ["Start"], "{path}");
    }
    let mut answer =
        |path: &str| guest.miss(&format!("git:///commits?path={path}")).replace(path, "");
    assert_eq!(answer("docs/plan.txt"), answer("docs/plot.txt"));
    assert_eq!(answer("closed"), answer("closet"));
    assert_eq!(guest.complete("git:///commits{?rev,path,limit}", "path", "docs/"), ["docs/a.md"]);
}

#[test]
#[ignore = "needs git"]
fn a_repository_that_ignores_case_hides_every_spelling() {
    let repo = Repo::new();
    repo.write(".gitignore", "build\n");
    ["BUILD/a", "PRIVATE/a"].iter().for_each(|path| repo.write(path, HIDDEN));
    repo.commit("Start");
    let mut session = repo.serve("repo", "exclude = 'private'");
    // The file systems of Windows and macOS ignore case themselves.
    if cfg!(target_os = "linux") {
        assert_has(session.text("git:///commits/HEAD"), HIDDEN);
    }
    repo.git("config core.ignoreCase true");
    assert_lacks(session.text("git:///commits/HEAD"), HIDDEN);
}
