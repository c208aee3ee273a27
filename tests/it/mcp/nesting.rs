//! One Resourcery that mounts another, or itself.

use super::*;

const BINARY: &str = env!("CARGO_BIN_EXE_resourcery");

#[test]
fn headers_are_sent_and_parts_are_joined() {
    let config =
        format!("{DOCS}[limits]\nread = 256\n[[auth.tokens]]\nname = 'a'\ntoken = 'a-token-1'");
    let inner = Scratch::with(&config, &[("docs/a.csv", &format!("name\n{}", numbered(200)))]);
    let server = inner.listen();
    let outer = Scratch::with(&by_url(&format!("{}?key=k%C3%A9y-1234", server.url)), &[]);
    assert_has(outer.run(&["check"]).out, "check the token in `headers`");

    outer.append("resourcery.toml", "headers = { Authorization = 'Bearer a-token-1' }");
    let mut session = outer.serve();
    let last = session.read("up:///docs/a.csv?tail=1");
    assert_eq!((&last[0]["text"], notices(&last).contains("_part")), (&json!("line 200\n"), false));
    let rows = session.json("up:///query?sql=SELECT * FROM \"docs:///a.csv\"");
    assert_eq!(rows.as_array().unwrap().len(), 200);
    assert_has(session.miss("up:///docs/b.csv"), "Did you mean: up:///docs/a.csv");

    drop(server);
    assert_lacks(session.refusal("up:///docs/a.csv"), "y-1234");
}

#[test]
fn a_folder_is_joined_and_has_our_uris() {
    let names = Vec::from_iter((0..9).map(|number| format!("docs/{number}.md")));
    let files = Vec::from_iter(names.iter().map(|name| (name.as_str(), "tea")));
    let inner = Scratch::with(&format!("{DOCS}[limits]\nread = 256"), &files);
    let server = inner.listen();
    let outer = Scratch::with(&by_url(&server.url), &[]);
    let folder = outer.serve().json("up:///docs");
    let expected = Vec::from_iter(names.iter().map(|name| format!("up:///{name}")));
    assert_eq!(column(&folder["entries"], "uri"), expected);
}

#[test]
fn a_command_that_serves_its_own_config_runs_once() {
    let config = format!("{DOCS}{}", source(&[&[BINARY], &SERVE[..]].concat()));
    let scratch = Scratch::with(&config, &[("docs/a.md", "tea")]);
    let mut session = serve_started(&scratch);
    assert_eq!(session.text("up:///docs/a.md"), "tea");
    assert_has(session.refusal("up:///up/docs/a.md"), "would mount itself for ever");
}

#[test]
fn a_circle_of_urls_is_refused() {
    for length in [1, 2] {
        let folders =
            Vec::from_iter((0..length).map(|_| Scratch::with(DOCS, &[("docs/a.md", "tea")])));
        let servers = Vec::from_iter(folders.iter().map(Scratch::listen));
        for (at, folder) in folders.iter().enumerate() {
            folder.save(
                "resourcery.toml",
                &format!("{DOCS}{}", by_url(&servers[(at + 1) % length].url)),
            );
            servers[at].process.wait_for_log("Reloaded");
        }
        let mut session = Session::http(&servers[0].url, MODERN);
        eventually(|| {
            let response = session.request("resources/read", json!({ "uri": "up:///" }));
            response["error"].to_string().contains("mounts itself")
        });
        assert_eq!(session.uris(), ["docs:///", "up:///", "docs:///a.md"]);
    }
}
