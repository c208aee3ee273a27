//! Declared resources: backings, routing, `params` and `list`.

use crate::harness::*;

/// A config with the source `docs` and one resource for each inline table.
fn declare(resources: &[&str], files: &[(&str, &str)]) -> Scratch {
    let tables: Vec<String> = resources.iter().map(|keys| format!("{{ {keys} }}")).collect();
    Scratch::with(
        &format!("limits.read = '2 KiB'\nresources = [{}]\n{DOCS}", tables.join(",\n")),
        files,
    )
}

#[test]
fn metadata_is_listed_as_written() {
    let scratch = declare(
        &[
            "uri = 'Config://app/Müsli', text = 'a: 1', name = 'n', title = 't', description = 'd', mime_type = 'application/yaml', \
           audience = ['user', 'assistant'], priority = 0.25, icons = [{ src = 'https://example.com/i.png', sizes = ['48x48'] }]",
        ],
        &[],
    );
    let mut session = scratch.serve();
    let expected = json!({
        "uri": "Config://app/M%C3%BCsli", "name": "n", "title": "t", "description": "d", "mimeType": "application/yaml", "size": 4,
        "icons": [{ "src": "https://example.com/i.png", "sizes": ["48x48"] }],
        "annotations": { "audience": ["user", "assistant"], "priority": 0.25 },
    });
    assert_eq!(session.pages()[0]["resources"][0], expected);
    assert_eq!(session.read("config:///app/Müsli")[0]["mimeType"], "application/yaml");
}

#[test]
fn values_are_filled_in_once_and_stay_data() {
    let scratch = declare(
        &[
            "uri = 't://{a}/{b}', text = '{a} costs ${b}; {c} and {{a}} }{'",
            "uri = 'j://{a}', json = { z = 'Hi {a}', '{a}' = [1, '{a}'], on = 2024-01-15 }",
            r#"uri = 's://x', json = '{"none": null}'"#,
        ],
        &[],
    );
    let mut session = scratch.serve();
    assert_eq!(session.text("t://%7Bb%7D/5"), "{b} costs $5; {c} and {{b}} }{");
    assert_eq!(
        session.text(r#"j://","x":"1"#),
        r#"{"z":"Hi \",\"x\":\"1","{a}":[1,"\",\"x\":\"1"],"on":"2024-01-15"}"#
    );
    assert_eq!(session.json("s://x"), json!({ "none": null }));
}

#[test]
fn query_variables_are_optional_come_in_any_order_and_beat_views() {
    let scratch = declare(
        &[
            "uri = 'page://{id}{?part,depth}', text = '{id} {part} {depth}', params.depth.default = 1",
        ],
        &[],
    );
    let mut session = scratch.serve();
    for (query, expected) in [
        ("", "7  1"),
        ("?part=a", "7 a 1"),
        ("?depth=x&part=a", "7 a x"),
        ("?part=a&grep=a", "1:7 a 1"),
    ] {
        assert_eq!(session.text(&format!("page://7{query}")), expected);
    }
    assert_has(
        session.refusal("page://7?prat=a"),
        "did you mean `part`? (known: part, depth, lines",
    );
}

#[test]
fn params_refuse_with_what_is_allowed_and_feed_completion() {
    let scratch = declare(
        &[
            "uri = 'p://{n}/{env}/{sku}{?day,all}', text = 'ok', params = { n.type = 'integer', env.values = ['dev', 'prod'], \
           sku.pattern = '[A-Z]+|x', day.type = 'date', all.type = 'boolean' }",
        ],
        &[],
    );
    let mut session = scratch.serve();
    assert_eq!(session.text("p://-1/dev/AB?day=2024-02-29&all=true"), "ok");
    for (uri, advice) in [
        ("p://1.5/dev/A", "`n` must be an integer"),
        ("p://1/test/A", "`env` must be one of dev, prod"),
        ("p://1/dev/A1", "`sku` must match the pattern [A-Z]+|x"),
        ("p://1/dev/A?day=2023-02-29", "`day` must be a date"),
        ("p://1/dev/A?all=yes", "`all` must be true or false"),
    ] {
        assert_has(session.refusal(uri), advice);
    }
    assert_eq!(session.complete("p://{n}/{env}/{sku}{?day,all}", "env", "p"), ["prod"]);
    assert_eq!(session.complete("p://{n}/{env}/{sku}{?day,all}", "all", ""), ["true", "false"]);
}

#[test]
fn the_most_specific_route_wins_and_a_miss_falls_through() {
    let scratch = declare(
        &[
            "uri = 'docs://deep/{+rest}', text = 'spanning'",
            "uri = 'docs://deep/{one}', text = 'variable'",
            "uri = 'docs://deep/x', text = 'literal'",
            "uri = 'docs://{/all*}', file = 'override/{+all}'",
        ],
        &[("override/a", "declared"), ("docs/a", "source"), ("docs/b", "source")],
    );
    let mut session = scratch.serve();
    for (path, expected) in [
        ("deep/x", "literal"),
        ("deep/y", "variable"),
        ("deep/x/y", "spanning"),
        ("a", "declared"),
        ("b", "source"),
    ] {
        assert_eq!(session.text(&format!("docs:///{path}")), expected);
    }
}

#[test]
fn a_file_is_read_afresh_confined_and_completed() {
    let files = [
        ("notes/v1/a.md", "one"),
        ("notes/v1/b.txt", ""),
        ("notes/v2/c.md", ""),
        ("notes/v1/sub/d.md", ""),
        ("private.md", "no"),
    ];
    let scratch = declare(&["uri = 'n://{v}/{id}', file = 'notes/v{v}/{id}.md'"], &files);
    let mut session = scratch.serve();
    assert_eq!(session.text("n://1/a"), "one");
    scratch.write("notes/v1/a.md", "two");
    assert_eq!(session.text("n://1/a"), "two");
    for uri in
        ["n://1/..%2F..%2Fprivate", "n://1/sub%2Fd", "n://1%2F..%2F../private", "n://1/a.md%3F"]
    {
        session.miss(uri);
    }
    assert_eq!(session.complete("n://{v}/{id}", "v", ""), ["1", "2"]);
    assert_eq!(session.complete("n://{v}/{id}", "id", ""), ["a", "c"]);
    assert_eq!(session.complete_given("n://{v}/{id}", "id", "", json!({ "v": "2" })), ["c"]);
}

#[test]
fn an_alias_passes_values_on_as_data() {
    let scratch = declare(
        &[
            "uri = 'docs://{topic}', from = 'docs:///{topic}.md'",
            "uri = 'find://{word}', from = 'docs:///a.md?grep={word}'",
        ],
        &[("docs/a.md", "x&tail=1\ny\n"), ("docs/sub/b.md", "")],
    );
    let mut session = scratch.serve();
    assert_eq!(
        session.read("docs://a"),
        json!([{ "uri": "docs://a", "mimeType": "text/markdown", "text": "x&tail=1\ny\n" }])
    );
    assert_eq!(session.text("find://x%26tail%3D1"), "1:x&tail=1\n");
    assert_lacks(session.miss("docs://a.md%3Ftail%3D1%26z"), "unknown parameter");
    assert_eq!(session.complete("docs://{topic}", "topic", ""), ["a"]);
}

#[test]
fn the_callers_views_apply_to_the_result_of_an_alias() {
    let scratch = declare(
        &[
            "uri = 'x://tail', from = 'docs:///a.log?tail=400'",
            "uri = 'x://tree', from = 'docs:///?as=tree'",
            "uri = 'x://again', from = 'x://tail?lines=2-3'",
        ],
        &[("docs/a.log", &numbered(1000)), ("docs/sub/b", "")],
    );
    let mut session = scratch.serve();
    let tail = &numbered(1000)[numbered(600).len()..];
    assert_eq!(session.parts("x://tail").concat(), tail);
    assert_eq!(session.parts("x://tail?lines=1-").concat(), tail);
    assert_eq!(session.text("x://tail?grep=602"), "2:line 602\n");
    assert_eq!(session.text("x://again?tail=1"), "line 603\n");
    assert_eq!(session.json("x://tail?as=meta")["size"], tail.len());
    assert_eq!(session.text("x://tree?depth=1"), "a.log\nsub/\n");
    assert_eq!(session.text("x://tree?as=raw&tail=1"), "  b\n");
}

#[test]
fn an_unexposed_source_is_reached_only_through_what_is_declared() {
    let config = format!(
        "{DOCS}expose = false\n[[resources]]\nuri = 'pub://{{+path}}'\nfrom = 'docs:///public/{{+path}}'"
    );
    let scratch = Scratch::with(&config, &[("docs/public/sub/a.md", "a"), ("docs/inner.md", "no")]);
    let mut session = scratch.serve();
    assert!(
        session.uris().is_empty() && session.complete("docs://{/path*}", "path", "").is_empty()
    );
    assert_eq!(column(&session.json("pub://sub")["entries"], "uri"), ["pub://sub/a.md"]);
    assert_eq!(session.text("pub://sub/a.md"), "a");
    for uri in ["docs:///inner.md", "pub://../inner.md", "pub://sub/..%2F..%2Finner.md"] {
        session.miss(uri);
    }
}

fn bundles() -> Scratch {
    let scratch = declare(
        &[
            "uri = 'x://note', text = 'A note'",
            "uri = 'b://all', from = ['x://note', 'docs:///pixel.png', 'docs:///gone', 'docs:///g/**/*.md?lines=1']",
            "uri = 'b://long', from = ['docs:///1.log', 'x://note', 'docs:///2.log']",
            "uri = 'b://outer', from = ['b://long']",
            "uri = 'b://in/{folder}', from = 'docs:///{folder}/*'",
        ],
        &[
            ("docs/g/a.md", "A\nmore\n"),
            ("docs/g/z/b.md", "B\n"),
            ("docs/g/.env", "no"),
            ("docs/1.log", &numbered(500)),
            ("docs/2.log", &numbered(900)),
        ],
    );
    scratch.write("docs/pixel.png", PNG);
    scratch
}

#[test]
fn a_bundle_joins_text_under_headings_and_blobs_follow() {
    let scratch = bundles();
    let mut session = scratch.serve();
    let contents = session.read("b://all");
    let expected = "## x://note\n\nA note\n\n\
        ## docs:///pixel.png\n\n[Binary content (image/png), in an item of its own]\n\n\
        ## docs:///gone\n\n[Could not be read: not found]\n\n\
        ## docs:///g/a.md?lines=1\n\nA\n\n\
        ## docs:///g/z/b.md?lines=1\n\nB\n";
    assert_eq!(contents[0]["text"], expected);
    assert_eq!(column(&contents, "uri"), ["b://all", "docs:///pixel.png", "b://all"]);
    assert_has(notices(&contents), "docs:///gone could not be read");

    let raw = session.read("b://all?as=raw");
    assert_eq!(
        column(&raw, "uri")[..4],
        ["x://note", "docs:///pixel.png", "docs:///g/a.md?lines=1", "docs:///g/z/b.md?lines=1"]
    );
    assert_eq!(session.text("b://all?grep=^B"), "19:B\n");
    assert_eq!(session.text("b://long?tail=1"), "line 900\n");
}

#[test]
fn a_value_is_never_a_glob() {
    let scratch = bundles();
    let mut session = scratch.serve();
    assert_eq!(session.text("b://in/g"), "## docs:///g/a.md\n\nA\nmore\n");
    session.miss("b://in/*");
}

#[test]
fn members_share_the_budget_and_say_where_they_continue() {
    let scratch = bundles();
    let mut session = scratch.serve();
    for bundle in ["b://long", "b://outer"] {
        let text = session.text(bundle);
        assert!(text.len() <= 2048 && text.contains("A note"), "{text}");
        for (name, whole) in [("1.log", numbered(500)), ("2.log", numbered(900))] {
            let section = text.split_once(&format!("## docs:///{name}\n\n")).unwrap().1;
            let (start, rest) =
                section.split_once("[Cut to fit the budget. Continues at ").unwrap();
            let next = rest.split(' ').next().unwrap();
            assert_eq!(start.to_owned() + &session.parts(next).concat(), whole);
        }
    }
}

#[test]
fn list_enumerates_a_template_and_feeds_completion() {
    let products = r#"{"items": [{"sku": "a/1", "label": "Assam"}, {"sku": 22, "label": "Sencha"}, {"label": "no sku"}]}"#;
    let scratch = declare(
        &[
            "uri = 'p://{sku}', text = '{sku}', description = 'A tea', list = { from = 'docs:///p.json', select = '$.items[*]', name = '{label} tea' }",
        ],
        &[("docs/p.json", products)],
    );
    let mut session = scratch.serve();
    let first = json!({ "uri": "p://a%2F1", "name": "Assam tea", "description": "A tea", "mimeType": "text/plain" });
    assert_eq!(session.pages()[0]["resources"][0], first);
    assert_eq!(session.complete("p://{sku}", "sku", ""), ["a/1", "22"]);

    scratch.write("docs/p.json", "broken");
    assert_eq!(session.uris(), ["docs:///", "docs:///p.json"]);
    assert_has(session.finish(), "is not JSON");
}

#[test]
fn nesting_and_fan_out_have_limits() {
    let chain = (0..20).map(|n| format!("uri = 'c://{n}', from = 'c://{}'", n + 1));
    let members =
        |level: usize| (0..10).map(|n| format!("'f://{level}/{n}'")).collect::<Vec<_>>().join(", ");
    let fan =
        (0..9).map(|level| format!("uri = 'f://{level}/{{n}}', from = [{}]", members(level + 1)));
    let ends =
        ["uri = 'c://20', text = 'end'".to_owned(), "uri = 'f://9/{n}', text = 'leaf'".to_owned()];
    let resources: Vec<String> = chain.chain(fan).chain(ends).collect();
    let scratch = declare(&resources.iter().map(String::as_str).collect::<Vec<_>>(), &[]);
    let mut session = scratch.serve();
    assert_eq!(session.text("c://4"), "end");
    let listening = scratch.listen();
    assert_eq!(Session::http(&listening.url, MODERN).text("c://4"), "end");
    assert_has(session.refusal("c://3"), "limit of 16");
    assert_has(session.refusal("f://0/0"), "at most 5000 resources");
}

#[test]
fn what_lies_too_deep_is_said_to_be_left_out() {
    let config = format!("{DOCS}[[resources]]\nuri = 'all://texts'\nfrom = ['docs:///**/*.txt']");
    let scratch = Scratch::with(&config, &[(&format!("docs/{}deep.txt", "a/".repeat(128)), "")]);
    let mut session = scratch.serve();
    for uri in ["all://texts", "docs:///?as=tree&depth=128"] {
        assert_has(
            session.request("resources/read", json!({ "uri": uri })).to_string(),
            "over 128 levels deep",
        );
    }
}
