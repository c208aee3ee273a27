//! Looking inside a file gives nobody more than they had.

use super::*;

fn files() -> [(&'static str, Vec<u8>); 4] {
    let inner = zip(&[("b.md", "inner oolong")]);
    [
        ("a.zip", zip(&[("a.md", &b"packed oolong"[..]), ("inner.zip", &inner)])),
        ("folder.zip/a.md", b"unpacked oolong".to_vec()),
        ("a.eml", message("Hello", "Hello", &[("a.md", b"attached oolong")]).into()),
        ("open.md", b"open oolong".to_vec()),
    ]
}

fn as_guest(allow: &str, resources: &str, test: impl FnOnce(&mut Session)) {
    let token =
        format!("[[auth.tokens]]\nname = 'guest'\ntoken = 'guest-token'\nallow = [{allow}]\n");
    let scratch = folder(&format!("{resources}\n{token}"), &files());
    let server = scratch.listen();
    test(&mut Session::http_as(&server.url, MODERN, Some("guest-token")));
}

fn assert_finds(session: &mut Session, expected: &[&str]) {
    for mode in ["ranked", "literal"] {
        let mut found = hit_uris(session, &format!("oolong&mode={mode}"));
        found.iter_mut().for_each(|uri| uri.truncate(uri.find('?').unwrap_or(uri.len())));
        found.sort();
        assert_eq!(found, expected, "{mode}");
    }
}

#[test]
fn a_container_is_never_a_folder_above_something_allowed() {
    for allow in
        ["'docs:///**/*.md'", "'docs:///*.md', 'docs:///*/a.md', 'docs:///a.zip/inner.zip/**'"]
    {
        as_guest(allow, "", |guest| {
            for path in
                ["a.zip", "a.zip/a.md", "a.zip?as=tree", "a.zip/inner.zip/b.md", "a.eml/a.md"]
            {
                guest.miss(&format!("docs:///{path}"));
            }
            assert_eq!(guest.text("docs:///?as=tree"), "folder.zip/\n  a.md\nopen.md\n");
            assert!(
                !guest.complete("docs://{/path*}", "path", "a.zip/").concat().contains("a.zip")
            );
            assert_lacks(tool_text(guest, "list", "docs:///a.zip/*"), "a.md");
            assert_finds(guest, &["docs:///folder.zip/a.md", "docs:///open.md"]);
            let within = guest.request(
                "resources/read",
                json!({ "uri": "search:///?q=oolong&mode=literal&in=docs:///a.zip" }),
            );
            assert_lacks(within.to_string(), "packed");
        });
    }
}

#[test]
fn an_allowed_file_gives_its_members_and_a_folder_of_that_name_does_not() {
    as_guest("'docs:///*.zip'", "", |guest| {
        assert_eq!(guest.text("docs:///a.zip/a.md"), "packed oolong");
        assert_eq!(guest.text("docs:///a.zip?as=tree"), "a.md\ninner.zip\n");
        guest.miss("docs:///folder.zip/a.md");
        guest.miss("docs:///a.eml/a.md");
        assert_finds(guest, &["docs:///a.zip/a.md", "docs:///a.zip/inner.zip/b.md"]);
    });
}

#[test]
fn an_alias_opens_only_what_it_gives_or_names() {
    let resources = "expose = false
        [[resources]]
        uri = 'page:///{+name}'
        from = 'docs:///{+name}.md'
        [[resources]]
        uri = 'any:///{+path}'
        from = 'docs:///{+path}'
        [[resources]]
        uri = 'named:///{+name}'
        from = 'docs:///a.zip/{+name}.md'
        [[resources]]
        uri = 'each:///{name}'
        from = 'docs:///{name}.zip/a.md'
        [[resources]]
        uri = 'all:///{folder}'
        from = ['docs:///{folder}/*.md']";
    let allow =
        "'page:///**', 'any:///**/*.md', 'any:///a.eml', 'named:///**', 'each:///*', 'all:///*'";
    as_guest(allow, resources, |guest| {
        for uri in ["page:///a.zip/a", "any:///a.zip/a.md", "named:///inner.zip/b", "all:///a.zip"]
        {
            guest.miss(uri);
        }
        assert_eq!(guest.text("any:///a.eml/a.md"), "attached oolong");
        assert_eq!(guest.text("named:///a"), "packed oolong");
        assert_eq!(guest.text("each:///a"), "packed oolong");
        for mode in ["ranked", "literal"] {
            for uri in hit_uris(guest, &format!("oolong&mode={mode}")) {
                guest.read(&uri);
            }
        }
    });
}

#[cfg(unix)]
#[test]
fn a_link_to_a_forbidden_archive_stays_closed() {
    let token =
        "[[auth.tokens]]\nname = 'guest'\ntoken = 'guest-token'\nallow = ['docs:///open/**']";
    let scratch = folder(token, &files());
    scratch.write("docs/open/a.txt", "");
    scratch.link("docs/open/link.zip", "../a.zip");
    let server = scratch.listen();
    let guest = &mut Session::http_as(&server.url, MODERN, Some("guest-token"));
    guest.miss("docs:///open/link.zip/a.md");
    guest.miss("docs:///open/link.zip?as=tree");
    assert_finds(guest, &[]);
}

#[test]
fn exclude_and_reveal_apply_to_members() {
    let names =
        ["private/a.md", "x/private/a.md", "drafts/a.md", ".ssh/config", ".ssh/known", ".env"];
    let config = "exclude = ['/private', '/a.zip/drafts']\nreveal = ['a.zip/.ssh/config']";
    let scratch = folder(config, &[("a.zip", zip(&names.map(|name| (name, name))))]);
    let tree = scratch.run(&["read", "docs:///a.zip?as=tree"]).ok();
    assert_eq!(tree, ".ssh/\n  config\nx/\n  private/\n    a.md\n");
    assert_has(scratch.run(&["read", "docs:///a.zip/.env"]).err, "`reveal`");
}
