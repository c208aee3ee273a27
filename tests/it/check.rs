//! `resourcery check`.

use crate::harness::*;

#[test]
fn finds_why_a_resource_would_not_appear_or_resolve() {
    let resource = |keys: &str| format!("{DOCS}[[resources]]\n{keys}");
    for (config, expected) in [
        (DOCS.replace("'docs'", "'dcos'"), "error: resourcery.toml:3: docs: dcos does not exist"),
        (
            format!("{DOCS}include = '*.rs'"),
            "warning: resourcery.toml:3: docs: docs has no visible files",
        ),
        (format!("limits.listed = 1\n{DOCS}"), "warning: only the first 1 resources are listed"),
        (
            resource("uri = 'x://a'\nfile = 'gone.md'"),
            "error: resourcery.toml:6: x://a: gone.md does not exist",
        ),
        (
            resource("uri = 'x://a'\nfile = 'docs/.env'"),
            ":6: x://a: docs/.env is hidden: it looks like a secret",
        ),
        (
            resource("uri = 'x://{a}'\nfile = 'docs/{a}.log'"),
            "warning: resourcery.toml:6: x://{a}: no visible file matches",
        ),
        (
            resource("uri = 'x://a'\nfrom = 'docs:///a.log'"),
            ":6: x://a: docs:///a.log does not resolve: a.log is hidden: git ignores it",
        ),
        (
            resource("uri = 'x://a'\nfrom = ['docs:///a.json', 'docs:///*.rs']"),
            ":6: x://a: nothing matches docs:///*.rs",
        ),
        (resource("uri = 'x://{a}'\nfrom = 'doc:///{a}'"), "did you mean `docs`?"),
        (
            resource("uri = 'x://{a}'\nfrom = 'docs:///{a}?tial=1'"),
            ":6: x://{a}: unknown parameter `tial`",
        ),
        (
            resource("uri = 'x://{a}'\ntext = ''\nlist.from = 'docs:///a.json'"),
            ":7: x://{a}: `list` failed: no object in docs:///a.json has a value for each of: a",
        ),
        (
            resource("uri = 'x://{b}'\nfile = 'docs/{b}'\nlist.from = 'docs:///a.json'"),
            "x://1 is listed, but does not resolve",
        ),
        (
            resource("uri = 'x://{name}'\ntext = 'Hi {nmae}'"),
            "warning: resourcery.toml:6: x://{name}: {nmae} is not a variable",
        ),
        (String::new(), "warning: nothing is served"),
    ] {
        let files = [
            ("docs/a.json", r#"[{"b": 1}]"#),
            ("docs/a.log", ""),
            ("docs/.env", ""),
            ("docs/.gitignore", "*.log"),
        ];
        let run = Scratch::with(&config, &files).run(&["check"]);
        assert_has(&run.out, expected);
        assert_eq!(
            (run.code, run.out.lines().count()),
            (i32::from(!expected.starts_with("warning")), 2),
            "{}",
            run.out
        );
    }
}

#[test]
fn reports_every_mistake_at_once_and_as_json() {
    let scratch = Scratch::with(
        "[limits]\nraed = 1\n[sources.a]\nkind = 'x'\n[[resources]]\nuri = 'x://a'",
        &[],
    );
    let run = scratch.run(&["check", "--json"]);
    let report: Value = serde_json::from_str(&run.out).unwrap();
    let lines: Vec<_> =
        report["problems"].as_array().unwrap().iter().map(|problem| &problem["line"]).collect();
    assert_eq!((run.code, &report["ok"], json!(lines)), (1, &json!(false), json!([2, 4, 6])));
}

#[test]
fn tries_what_a_remote_server_lists() {
    let scratch = Scratch::with(
        "resources = [{ uri = 'x://a', text = '' }, { uri = 'x://b', file = 'b' }]",
        &[],
    );
    let server = scratch.listen();
    let run = scratch.run(&["check", "--remote", &server.url]);
    assert_eq!(run.code, 1);
    assert_has(&run.out, "error: x://b is listed, but does not read");
    scratch.write("b", "");
    assert_has(
        scratch.run(&["check", "--remote", &server.url]).ok(),
        "2 of 2 resources: no problems",
    );
}
