//! Hidden files stay hidden on file systems that ignore case.

use std::process::Command;

use crate::behaviour::HIDDEN;
use crate::harness::*;

/// The folder `docs` as an NTFS image that is mounted through FUSE and ignores case, as WSL's
/// `/mnt/c` does. It lists every name in lower case.
struct Mount(Scratch);

impl Mount {
    fn new(config: &str) -> Self {
        let scratch = Scratch::with(config, &[]);
        std::fs::create_dir(scratch.path("docs")).unwrap();
        std::fs::File::create(scratch.path("image")).unwrap().set_len(8 << 20).unwrap();
        let run = |program: &str, arguments: &[&str]| {
            Run::of(Command::new(program).args(arguments).current_dir(scratch.path(""))).ok()
        };
        run("mkntfs", &["--force", "--fast", "--quiet", "image"]);
        run("lowntfs-3g", &["-o", "ignore_case", "image", "docs"]);
        Self(scratch)
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        let _ = Command::new("fusermount3").arg("-uz").arg(self.0.path("docs")).status();
    }
}

#[test]
#[ignore = "needs ntfs-3g, and the right to mount it"]
fn a_mount_that_ignores_case_hides_every_spelling() {
    let mount = Mount::new(&format!("{DOCS}exclude = ['private', 'Drafts', 'Тайна']"));
    let scratch = &mount.0;
    scratch.write("docs/.gitignore", "build\n/OUT\n");
    scratch.write("docs/open/a.md", "tea");
    let hidden =
        ["private/x", "drafts/x", "тайна/x", "build/x", "out/x", ".ssh/x", ".git/x", ".env"];
    hidden.iter().for_each(|path| scratch.write(&format!("docs/{path}"), HIDDEN));
    scratch.link("docs/open/link", "../PRIVATE/X");
    let mut session = scratch.serve();
    for path in hidden {
        assert!(scratch.path(&format!("docs/{}", path.to_uppercase())).exists());
        session.miss(&format!("docs:///{path}"));
        session.miss(&format!("docs:///{}", path.to_uppercase()));
    }
    session.miss("docs:///open/link");
    assert_eq!(session.text("docs:///?as=tree"), ".gitignore\nopen/\n  a.md\n");
    assert_eq!(session.json(&format!("search:///?q={HIDDEN}&mode=literal"))["hits"], json!([]));
    assert_eq!(session.text("docs:///OPEN/A.md"), "tea");
}

#[test]
#[ignore = "needs ntfs-3g, and the right to mount it"]
fn allow_goes_by_the_stored_name() {
    let token = "[[auth.tokens]]\nname = 'guest'\ntoken = 'guest-token'\nallow = ['docs:///P*/**', 'docs:///open/**']";
    let mount = Mount::new(&format!("{DOCS}{token}"));
    mount.0.write("docs/private/x", HIDDEN);
    mount.0.write("docs/open/a.md", "tea");
    let server = mount.0.listen();
    let mut guest = Session::http_as(&server.url, MODERN, Some("guest-token"));
    for path in ["private/x", "Private/x", "PRIVATE"] {
        guest.miss(&format!("docs:///{path}"));
    }
    assert_eq!(guest.text("docs:///open/A.MD"), "tea");
}

#[test]
#[ignore = "needs ntfs-3g, and the right to mount it"]
fn a_large_folder_that_ignores_case_is_looked_up_as_it_is_now() {
    let mount = Mount::new(&format!("{DOCS}exclude = 'private'"));
    (0..300).for_each(|number| mount.0.write(&format!("docs/n{number}"), "tea"));
    std::thread::sleep(std::time::Duration::from_millis(100));
    let mut session = mount.0.serve();
    assert_eq!(session.json("docs:///?as=meta")["entries"], 300);
    assert_eq!([session.text("docs:///n7"), session.text("docs:///N8")], ["tea", "tea"]);
    mount.0.rename("docs/n8", "docs/private");
    mount.0.rename("docs/n9", "docs/new");
    session.miss("docs:///PRIVATE");
    assert_eq!(session.text("docs:///NEW"), "tea");
}

#[test]
fn patterns_ignore_case_only_where_the_repository_says_so() {
    let files = [
        ("docs/.gitignore", "build\n"),
        ("docs/BUILD/x", "1"),
        ("docs/PRIVATE/x", "2"),
        ("docs/private/x", "3"),
    ];
    let scratch = Scratch::with(&format!("{DOCS}exclude = 'private'"), &files);
    scratch.write("docs/.git/config", "[core]\n\tignorecase = false\n");
    let mut session = scratch.serve();
    assert_eq!([session.text("docs:///BUILD/x"), session.text("docs:///PRIVATE/x")], ["1", "2"]);

    session.subscribe(&["docs:///BUILD/x"]);
    scratch.save("docs/.git/config", "[core]\n\tignorecase = true\n");
    session.follow("docs:///BUILD/x", None);
    session.miss("docs:///PRIVATE/x");
    assert_eq!(session.text("docs:///?as=tree"), ".gitignore\n");
}
