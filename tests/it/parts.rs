//! Answers that are over the budget.

use crate::harness::*;

fn with_log(text: &str) -> Scratch {
    Scratch::with(&format!("limits.read = '1 KiB'\n{DOCS}"), &[("docs/app.log", text)])
}

#[test]
fn a_part_ends_at_a_line_and_says_where_the_next_is() {
    let scratch = with_log(&numbered(500));
    let contents = scratch.serve().read("docs://app.log");
    assert_eq!(contents[0]["text"], numbered(125));
    assert_eq!(column(&contents, "uri"), ["docs://app.log"; 2]);
    assert_has(notices(&contents), &next_uri(&contents).unwrap());
}

#[test]
fn a_next_uri_works_on_another_server_with_a_copy_of_the_file() {
    let next = next_uri(&with_log(&numbered(200)).serve().read("docs:///app.log")).unwrap();
    let replica = with_log(&numbered(200));
    assert_eq!(replica.serve().text(&next), numbered(200)[numbered(125).len()..]);
}

#[test]
fn continuing_on_a_rewritten_file_is_an_error() {
    let text = numbered(200);
    let rewrites = [
        text.replace("line 7\n", "LINE 7\n"),
        text.replace("line 199", "LINE 199"),
        format!("new\n{text}"),
        numbered(199),
        String::new(),
    ];
    for rewritten in rewrites {
        let scratch = with_log(&text);
        let mut session = scratch.serve();
        let nexts = ["", "?grep=line", "?lines=2-"]
            .map(|query| next_uri(&session.read(&format!("docs:///app.log{query}"))).unwrap());
        scratch.write("docs/new.log", rewritten);
        std::fs::rename(scratch.path("docs/new.log"), scratch.path("docs/app.log")).unwrap();
        nexts.iter().for_each(|next| assert_has(session.refusal(next), "has changed"));
    }
}

#[test]
fn a_file_that_only_grew_continues() {
    let scratch = with_log(&numbered(200));
    let mut session = scratch.serve();
    let [whole, tail] =
        ["", "?tail=200"].map(|query| session.read(&format!("docs:///app.log{query}")));
    scratch.append("docs/app.log", "line 201\n");
    for (first, expected) in [(whole, numbered(201)), (tail, numbered(200))] {
        let rest = session.parts(&next_uri(&first).unwrap()).concat();
        assert_eq!(first[0]["text"].as_str().unwrap().to_owned() + &rest, expected);
    }
}

#[test]
fn a_token_is_good_only_for_its_own_uri() {
    let scratch = with_log(&numbered(200));
    scratch.write("docs/other.log", numbered(200));
    let mut session = scratch.serve();
    let next = next_uri(&session.read("docs:///app.log")).unwrap();
    for forged in [
        next.replace("app.log", "other.log"),
        format!("{next}&tail=1"),
        format!("{next}A"),
        "docs:///app.log?_part=2".into(),
    ] {
        assert_has(session.refusal(&forged), "does not belong to this URI");
    }
}

#[test]
fn each_part_of_a_folder_is_valid_json() {
    let scratch = with_log("");
    (0..60).for_each(|number| scratch.write(&format!("docs/many/{number:02}.md"), ""));
    let parts = scratch.serve().parts("docs:///many");
    assert!(parts.len() > 2 && parts.iter().all(|part| part.len() <= 1024));
    let names = parts
        .iter()
        .flat_map(|part| column(&serde_json::from_str::<Value>(part).unwrap()["entries"], "name"));
    assert!(names.eq((0..60).map(|number| format!("{number:02}.md"))));
}

#[test]
fn a_large_tree_keeps_to_the_budget_and_says_what_it_left_out() {
    let scratch = with_log("");
    (0..600)
        .for_each(|number| scratch.write(&format!("docs/p{}/src/{number}.rs", number % 20), ""));
    let mut session = scratch.serve();
    let contents = session.read("docs:///?as=tree");
    assert!(
        contents[0]["text"].as_str().unwrap().ends_with("p9/\n  src/\n")
            && next_uri(&contents).is_none()
    );
    assert_has(notices(&contents), "stops at depth 2: the contents of 20 folders were left out");
    assert_eq!(session.parts("docs:///?as=tree&depth=128").concat().lines().count(), 641);
}

/// A folder that is large and old enough for its names to be cached, with `0000.md` and so on.
fn with_large_folder(config: &str) -> Scratch {
    let scratch = Scratch::with(&format!("limits.read = '1 KiB'\n{DOCS}{config}"), &[]);
    scratch.write("docs/.gitignore", "");
    (0..400).for_each(|number| scratch.write(&format!("docs/many/{number:04}.md"), ""));
    std::thread::sleep(std::time::Duration::from_millis(100));
    scratch
}

#[test]
fn later_parts_of_a_folder_show_it_as_it_is_now() {
    for uri in ["docs:///many", "docs:///many?as=tree", "docs:///?as=tree&depth=2"] {
        let scratch = with_large_folder("");
        let mut session = scratch.serve();
        let next = next_uri(&session.read(uri)).unwrap();
        let rest = session.parts(&next).concat();
        assert!(rest.contains("0397.md") && !rest.contains("0000.md"));
        assert_eq!(scratch.serve().parts(&next).concat(), rest);

        // This leaves the time of the folder as it was.
        scratch.append("docs/.gitignore", "0397.md\n");
        assert!(!session.parts(&next).concat().contains("0397.md"));
        scratch.rename("docs/many/0398.md", "docs/many/0398.txt");
        let rest = session.parts(&next).concat();
        assert!(rest.contains("0398.txt") && !rest.contains("0398.md"), "{rest}");
    }
}

#[test]
fn a_next_uri_of_a_folder_shows_each_caller_their_own_files() {
    let token = |name| format!("[[auth.tokens]]\nname = '{name}'\ntoken = '{name}-token'\n");
    let config = format!("{}{}allow = 'docs:///many/*7.md'", token("admin"), token("guest"));
    let scratch = with_large_folder(&config);
    scratch.write("docs/closed/a.md", "");
    let server = scratch.listen();
    let [mut admin, mut guest] = ["admin-token", "guest-token"]
        .map(|token| Session::http_as(&server.url, MODERN, Some(token)));
    for uri in ["docs:///many", "docs:///?as=tree&depth=2"] {
        let next = next_uri(&admin.read(uri)).unwrap();
        let rest = guest.parts(&next).concat();
        assert!(rest.contains("0397.md") && !rest.contains("8.md"), "{rest}");
        assert_has(admin.parts(&next).concat(), "0398.md");
    }
}

#[test]
fn a_tree_is_the_same_in_parts_of_any_size() {
    let long = format!("a/{}/é", "é".repeat(40));
    let paths = ["a/b/c/1", "a/b/2", "a/b.txt", "a.txt", "a-b/3", &long, "z/y/x/4"];
    let tree = |limit: usize| {
        let scratch = Scratch::with(&format!("limits.read = {limit}\n{DOCS}"), &[]);
        paths.iter().for_each(|path| scratch.write(&format!("docs/{path}"), ""));
        let parts = scratch.serve().parts("docs:///?as=tree&depth=128");
        assert!(parts.iter().all(|part| part.len() <= limit));
        parts.concat()
    };
    let whole = tree(1024);
    assert!(whole.starts_with("a/\n  b/\n    2\n    c/\n      1\n  b.txt\n"), "{whole}");
    [16, 17, 30].into_iter().for_each(|limit| assert_eq!(tree(limit), whole));
}

#[test]
fn a_tree_does_not_continue_in_a_folder_that_is_hidden_by_now() {
    let scratch = with_large_folder("");
    scratch.write("docs/other/a.md", "");
    let mut session = scratch.serve();
    let next = next_uri(&session.read("docs:///?as=tree&depth=2")).unwrap();
    scratch.append("docs/.gitignore", "many/\n");
    assert_eq!(session.parts(&next), ["other/\n  a.md\n"]);
}
