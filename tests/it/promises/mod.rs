//! What has been released must keep working. These fixtures only ever grow.

mod api;

use std::collections::BTreeSet;

use crate::harness::*;

/// One for each version of the format.
const CONFIGS: [&str; 1] = [include_str!("config-1.toml")];

const COMMANDS: [(&str, &str); 12] = [
    ("serve", "--config -c --http --allow-unauthenticated"),
    ("list", "--templates --config -c --source -s --remote -r --json"),
    ("read", "--config -c --source -s --remote -r --json"),
    (
        "search",
        "--in --glob -g --exclude --mode -m --limit -n --config -c --source -s --remote -r --json",
    ),
    ("query", "--in --as --config -c --source -s --remote -r --json"),
    ("watch", "--config -c --source -s --remote -r --json"),
    ("check", "--config -c --source -s --remote -r --json"),
    ("index", "--config -c --source -s --watch --rebuild"),
    ("init", ""),
    (
        "install",
        "--config -c --name --global -g --print claude-desktop claude-code vscode cursor codex gemini zed goose windsurf opencode",
    ),
    ("schema", ""),
    ("completions", "bash elvish fish powershell zsh"),
];

#[test]
fn every_command_keeps_its_flags() {
    for (command, flags) in COMMANDS {
        let help = Scratch::new().run(&[command, "--help"]).ok();
        let words: Vec<&str> = help.split([' ', ',', ']', '\n']).collect();
        flags
            .split_whitespace()
            .for_each(|flag| assert!(words.contains(&flag), "{command} {flag}"));
    }
}

#[test]
fn every_config_keeps_its_meaning() {
    for config in CONFIGS {
        let files = [
            ("vars", "TOKEN=a-token-1\nAPP_MODE=live"),
            ("docs/a.md", "tea"),
            ("app.log", "15.01.2024 09:30 WARN oh\n"),
        ];
        let scratch = Scratch::with(config, &files);
        std::fs::copy(repository().join("examples/shop/shop.db"), scratch.path("shop.db")).unwrap();
        let server = scratch.listen();
        let mut session = Session::http_as(&server.url, MODERN, Some("a-token-1"));
        for (uri, expected) in [
            ("files://project/a.md", "tea"),
            ("page://a", "tea"),
            ("alias://a", "tea"),
            ("bundle://all", "tea"),
            ("greeting://7", "7 hello [REDACTED:ticket]"),
            ("json://settings", r#"{"open":true}"#),
            ("products://SEN-100", "Sencha"),
            ("db:///users/123", "Customer 123"),
            ("logs:///app/2024-01-15?level=warn", "oh"),
            ("env:///APP_MODE", "live"),
            ("logs:///app?omit=INFO", "oh"),
            ("logs:///*?as=patterns", r#"{"pattern":"oh","count":1,"level":"#),
            ("logs:///app?columns=time,level,message,stream", r#""message":"oh","stream":"app""#),
        ] {
            assert_has(session.text(uri), expected);
        }
        session.miss("system:///status");
        assert_eq!(column(&session.call("prompts/list", json!({}))["prompts"], "name"), ["all"]);
    }
}

#[test]
fn code_keeps_its_views() {
    let scratch = Scratch::with(DOCS, &[("docs/a.py", "def brew(): pass\n")]);
    let mut session = scratch.serve();
    for (uri, expected) in [
        ("docs:///a.py?as=outline", "1 def brew()"),
        ("docs:///a.py?section=brew", "pass"),
        ("docs:///?as=map&size=1KiB", "def brew()"),
        ("search:///?q=brew&mode=symbol", r#""kind":"definition","section":"brew""#),
    ] {
        assert_has(session.text(uri), expected);
    }
}

#[test]
fn tables_and_folders_keep_their_views() {
    let files = [
        ("docs/a.csv", "tea,price\nSencha,3\nAssam,2\nAssam,4\n"),
        ("docs/a.eml", "Subject: Tea\n\nHot\n"),
    ];
    let scratch = Scratch::with(DOCS, &files);
    let mut session = scratch.serve();
    for (uri, expected) in [
        ("docs:///a.csv?where=price.gt.2&order=price&limit=1&columns=tea", r#"{"tea":"Sencha"}"#),
        ("docs:///a.csv?columns=tea,sum(price)&as=csv", "tea,sum(price)\nAssam,6\n"),
        ("docs:///a.csv?as=stats", r#"{"name":"tea","type":"text","nulls":0,"distinct":2,"#),
        (r#"query:///?sql=select max(price) as m from "docs:///a.csv""#, r#"[{"m":4}]"#),
        ("docs:///?as=tree&depth=1", "a.csv\na.eml"),
        ("docs:///a.eml?as=text", "# Tea\n\nHot"),
    ] {
        assert_has(session.text(uri), expected);
    }
}

#[test]
fn search_and_the_tools_keep_their_parameters() {
    let scratch = Scratch::with(DOCS, &[("docs/a.md", "# Tea\nHot\n"), ("docs/b.txt", "Hot")]);
    let mut session = scratch.serve();
    assert_has(
        session.text("search:///?q=hot&glob=*.md&exclude=b*"),
        r##""section":"Tea","text":"# Tea\nHot""##,
    );
    assert_has(session.text("search:///?q=hot&form=text&size=1KiB"), "docs:///a.md line 2 - Hot");
    for (tool, arguments) in [
        ("read", json!({ "path": "a.md#L2", "grep": "Hot" })),
        ("list", json!({ "uri": "*.md", "page": 1 })),
        (
            "search",
            json!({ "q": "hot", "in": ".", "glob": "*", "exclude": "b", "limit": 1, "size": 900 }),
        ),
    ] {
        assert_eq!(session.tool(tool, arguments)["isError"], false, "{tool}");
    }
}

#[test]
fn every_key_is_in_a_config() {
    fn keys_in(schema: &Value, keys: &mut BTreeSet<String>) {
        keys.extend(
            schema["properties"].as_object().into_iter().flat_map(|known| known.keys().cloned()),
        );
        let within = schema.as_object().into_iter().flat_map(|object| object.values());
        within.chain(schema.as_array().into_iter().flatten()).for_each(|part| keys_in(part, keys));
    }
    let mut keys = BTreeSet::new();
    keys_in(&serde_json::from_str(&Scratch::new().run(&["schema"]).ok()).unwrap(), &mut keys);
    let text = CONFIGS.concat();
    let words: BTreeSet<&str> =
        text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
    assert!(keys.len() > 50);
    keys.retain(|key| !words.contains(key.as_str()));
    assert!(keys.is_empty(), "add these to the latest config in tests/it/promises: {keys:?}");
}
