//! Declared resources as prompts.

use crate::harness::*;

const CONFIG: &str = "
    [[resources]]
    uri = 'context://review/{topic}{?tone}'
    from = ['docs:///{topic}.md', 'docs:///pixel.png', 'tone://{?tone}']
    description = 'What a review needs'
    params.tone = { values = ['kind', 'blunt'], default = 'kind' }
    prompt = true
    [[resources]]
    uri = 'tone://{?tone}'
    text = 'Be {tone}.'
    [[resources]]
    uri = 'page://{/path*}'
    file = 'docs/{+path}'
    name = 'Open a page'
    prompt = true
";

fn shop() -> Scratch {
    let scratch = Scratch::with(
        &format!("{DOCS}{CONFIG}"),
        &[("docs/tea.md", "Steep it."), ("docs/a/b c.md", "Nested")],
    );
    scratch.write("docs/pixel.png", PNG);
    scratch
}

#[test]
fn a_bundle_is_a_prompt_whose_arguments_are_its_variables() {
    let scratch = shop();
    for era in [LEGACY, MODERN] {
        let mut session = Session::stdio(scratch.command(&["serve"]), era);
        let prompts = session.call("prompts/list", json!({}))["prompts"].take();
        assert_eq!(column(&prompts, "name"), ["review", "Open-a-page"]);
        assert_eq!(prompts[0]["description"], "What a review needs");
        assert_eq!(
            prompts[0]["arguments"],
            json!([{ "name": "topic", "required": true }, { "name": "tone", "required": false }])
        );

        let mut get = |name, arguments| {
            session.call("prompts/get", json!({ "name": name, "arguments": arguments }))["messages"]
                .take()
        };
        let messages = get("review", json!({ "topic": "tea", "tone": "" }));
        ["Steep it.", "Be kind."]
            .iter()
            .for_each(|part| assert_has(messages[0]["content"]["text"].as_str().unwrap(), part));
        assert_eq!(
            (&messages[0]["role"], &messages[1]["content"]["type"]),
            (&json!("user"), &json!("image"))
        );
        assert_eq!(
            get("Open-a-page", json!({ "path": "a/b c.md" }))[0]["content"]["text"],
            "Nested"
        );
    }
}

#[test]
fn arguments_complete() {
    let scratch = shop();
    let mut session = scratch.serve();
    let mut complete = |prompt, name, value| {
        let params = json!({ "ref": { "type": "ref/prompt", "name": prompt }, "argument": { "name": name, "value": value } });
        session.call("completion/complete", params)["completion"]["values"].take()
    };
    assert_eq!(complete("review", "tone", "bl"), json!(["blunt"]));
    assert_eq!(complete("Open-a-page", "path", "tea"), json!(["tea.md"]));
    assert_eq!(complete("none", "tone", ""), json!([]));
}

#[test]
fn a_bad_request_says_what_to_change() {
    let scratch = shop();
    let mut session = scratch.serve();
    for (name, arguments, message) in [
        ("tone", json!({}), "there is no prompt `tone`"),
        ("review", json!({}), "needs the argument `topic`"),
        ("review", json!({ "topik": "tea" }), "`topic`"),
        ("review", json!({ "topic": "tea", "tone": "rude" }), "one of kind, blunt"),
    ] {
        let response =
            session.request("prompts/get", json!({ "name": name, "arguments": arguments }));
        assert_eq!(response["error"]["code"], -32602);
        assert_has(response["error"]["message"].as_str().unwrap(), message);
    }
    scratch
        .append("resourcery.toml", "[[resources]]\nuri = 'x://review'\ntext = ''\nprompt = true");
    assert_has(scratch.run(&["check"]).out, "is the prompt `review` already");
}

#[test]
fn a_new_prompt_is_announced() {
    for era in [LEGACY, MODERN] {
        let scratch = shop();
        let mut session = Session::stdio(scratch.command(&["serve"]), era);
        if era == MODERN {
            session.send(
                "subscriptions/listen",
                json!({ "notifications": { "promptsListChanged": true } }),
            );
            session.wait_for(|message| {
                message["method"] == "notifications/subscriptions/acknowledged"
            });
        }
        scratch
            .append("resourcery.toml", "[[resources]]\nuri = 'x://new'\ntext = ''\nprompt = true");
        session.wait_for(|message| message["method"] == "notifications/prompts/list_changed");
        assert_eq!(session.call("prompts/list", json!({}))["prompts"][2]["name"], "new");
    }
}
