//! The `skills` source, and MCP's skills extension.

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use crate::behaviour::{Fixture, HIDDEN, MANY, PART, long_text};
use crate::clients::{client, node_tool};
use crate::harness::*;

const SKILLS: &str = "[sources.skill]\nkind = 'skills'\npath = 'skills'\n";
const TOKEN: &str = "ghp_16C7e42F292c6912E7710c838347Ae178B4a";

fn skill(name: &str, description: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\n\n# {name}\n")
}

fn write_skill(scratch: &Scratch, folder: &str, description: &str) {
    let name = folder.rsplit('/').next().unwrap();
    scratch.write(&format!("skills/{folder}/SKILL.md"), skill(name, description));
}

pub(crate) fn fixture() -> Fixture {
    let scratch = Scratch::with(
        &format!("{SKILLS}[limits]\nread = {PART}"),
        &[
            ("skills/long.md", &long_text()),
            ("skills/.gitignore", "*-ignored\n"),
            ("skills/classified-ignored/SKILL.md", &skill("classified-ignored", HIDDEN)),
            ("skills/tea/.env.classified", HIDDEN),
            ("classified.md", HIDDEN),
        ],
    );
    write_skill(&scratch, "tea", "Brew tea");
    (0..MANY).for_each(|number| write_skill(&scratch, &format!("many/s{number}"), "One of many"));
    let hidden = ["classified-ignored/SKILL.md", "tea/.env.classified", "../classified.md"];
    Fixture {
        session: scratch.serve(),
        listed: MANY + 4,
        long: ("skill:///long.md", long_text()),
        hidden: hidden.map(|path| format!("skill:///{path}")).into(),
        _scratch: Some(scratch),
    }
}

/// Skills with every kind of file whose served bytes could differ from its stored ones.
fn awkward() -> Scratch {
    let scratch = Scratch::with(&format!("{SKILLS}[limits]\nread = {PART}\nblob = 16"), &[]);
    let windows = skill("windows", "Use when: it's Windows").replace('\n', "\r\n");
    scratch.write("skills/windows/SKILL.md", format!("\u{feff}{windows}"));
    write_skill(&scratch, "tea", &format!("Log in with {TOKEN} first"));
    write_skill(&scratch, "tea/green", "A skill within a skill");
    for (name, content) in [
        ("long.md", long_text().as_bytes()),
        (&file_name("a b/größe #1?.py"), format!("token = '{TOKEN}'\r\n").as_bytes()),
        ("pixel.png", PNG),
        ("page.html", b"<!doctype html><html><body><h1>Tea</h1></body></html>"),
        ("latin.txt", b"M\xfcnchen"),
        ("wide.txt", b"\xff\xfet\0e\0a\0"),
        ("empty", b""),
        (".env", HIDDEN.as_bytes()),
    ] {
        scratch.write(&format!("skills/tea/{name}"), content);
    }
    scratch
}

fn list(session: &mut Session) -> Vec<Value> {
    let (mut skills, mut params) = (Vec::new(), json!({}));
    loop {
        let page = session.call("skills/list", params);
        skills.extend(page["skills"].as_array().unwrap().clone());
        let Some(cursor) = page.get("nextCursor") else { return skills };
        params = json!({ "cursor": cursor });
    }
}

fn uris(session: &mut Session) -> Vec<String> {
    column(&list(session).into(), "uri")
}

/// Checks each file of `skill` as a host does.
fn verify(session: &mut Session, skill: &Value) {
    for file in skill["resources"].as_array().unwrap() {
        let contents = session.read(file["uri"].as_str().unwrap());
        let [item] = &contents.as_array().unwrap()[..] else { panic!("{contents}") };
        let bytes = match item["text"].as_str() {
            Some(text) => text.into(),
            None => STANDARD.decode(item["blob"].as_str().unwrap()).unwrap(),
        };
        let hash = digest(&SHA256, &bytes);
        let hex = String::from_iter(hash.as_ref().iter().map(|byte| format!("{byte:02x}")));
        let read =
            json!({ "uri": item["uri"], "digest": format!("sha256:{hex}"), "size": bytes.len() });
        assert_eq!(*file, read);
    }
}

fn declares_skills(session: &Session) -> bool {
    session.greeting["capabilities"]["extensions"]["io.modelcontextprotocol/skills"].is_object()
}

#[test]
fn a_manifest_describes_the_bytes_that_a_read_gives_in_every_revision() {
    let scratch = awkward();
    for revision in ERAS {
        let mut session = Session::stdio(scratch.command(&["serve"]), revision);
        assert!(declares_skills(&session));
        let skills = list(&mut session);
        let counts = skills.iter().map(|skill| skill["resources"].as_array().unwrap().len());
        assert_eq!(Vec::from_iter(counts), [9, 1, 1]);
        for skill in &skills {
            verify(&mut session, skill);
            assert_eq!(session.call("skills/get", json!({ "uri": skill["uri"] }))["skill"], *skill);
        }
        let other_spelling = session.call("skills/get", json!({ "uri": "skill://tea/SKILL.md" }));
        verify(&mut session, &other_spelling["skill"]);
        for uri in ["skill:///none/SKILL.md", "skill:///tea/long.md", "other:///tea/SKILL.md"] {
            assert_eq!(
                session.request("skills/get", json!({ "uri": uri }))["error"]["code"],
                -32602
            );
        }
    }
}

#[test]
fn a_file_comes_whole_with_its_notices_beside_it_and_views_still_work() {
    let scratch = awkward();
    let mut session = scratch.serve();
    assert_eq!(session.text("skill:///tea/long.md"), long_text());
    assert!(session.parts("skill:///tea/long.md?lines=1-400").len() > 1);
    let result = session.call("resources/read", json!({ "uri": "skill:///tea/latin.txt" }));
    assert_has(result["_meta"]["resourcery/notice"].as_str().unwrap(), "not valid UTF-8");
    assert_has(scratch.run(&["read", "skill:///tea/latin.txt"]).err, "not valid UTF-8");
    assert_has(scratch.run(&["check"]).ok(), "latin.txt is not UTF-8");
}

#[test]
fn the_limits_hold_for_whatever_no_manifest_could_list() {
    let scratch = awkward();
    scratch.write("skills/drafts/long.md", long_text());
    scratch.write("skills/drafts/pixel.png", PNG);
    scratch.write("skills/windows/huge.txt", "0123456\n".repeat((2 << 20) + 1));
    (0..200).for_each(|number| scratch.write(&format!("skills/tea/many/{number}"), ""));
    let mut session = scratch.serve();
    for path in ["drafts/long.md", "windows/huge.txt", "tea/many"] {
        let contents = session.read(&format!("skill:///{path}"));
        assert!(contents[0]["text"].as_str().unwrap().len() <= PART, "{path}");
        assert_has(notices(&contents), "longer than one part");
    }
    assert_has(session.refusal("skill:///drafts/pixel.png"), "limit");
}

#[test]
fn front_matter_is_masked_wherever_it_is_shown() {
    let scratch = awkward();
    write_skill(&scratch, "first", &format!("{TOKEN} is the key"));
    let mut session = scratch.serve();
    let shown = [
        json!(list(&mut session)),
        json!(session.pages()),
        session.tool("list", json!({})),
        session.tool("list", json!({ "uri": "skill:///" })),
    ];
    for text in shown.map(|value| value.to_string()) {
        assert_has(&text, "Log in with [REDACTED");
        assert_has(&text, "] is the key");
        assert_lacks(&text, &TOKEN[4..]);
        assert_lacks(&text, HIDDEN);
    }
}

/// Front matter after the name, and the fields that it means.
fn as_people_write() -> Vec<(&'static str, Value)> {
    vec![
        ("description: Use when: it's late", json!({ "description": "Use when: it's late" })),
        ("description: One: a\n  two: b\n\n# note", json!({ "description": "One: a two: b" })),
        ("description: \"Tea\" or not", json!({ "description": "\"Tea\" or not" })),
        (
            "description: [TODO: say]\nrank: 01",
            json!({ "description": "[TODO: say]", "rank": "01" }),
        ),
        (
            "description: d\nmetadata:\n  tags: [a, b]\n  needs:\n    bins:\n      - uv\nrank: 1",
            json!({ "description": "d", "metadata": { "tags": "[a, b]", "needs": "bins:\n  - uv" }, "rank": 1 }),
        ),
        ("description:\n  'It''s\n  wrapped'", json!({ "description": "It's wrapped" })),
        ("description: `tea` brews", json!({ "description": "`tea` brews" })),
        ("description: >-\n  Folded: a\n  line", json!({ "description": "Folded: a line" })),
        (
            "description: |\n  a: b: c\n  n: 007\nargument-hint: [file] [format]",
            json!({ "description": "a: b: c\nn: 007\n", "argument-hint": "[file] [format]" }),
        ),
        (
            "description: d # why\nallowed-tools: [Read, Grep]\nuser-invocable: false",
            json!({ "description": "d", "allowed-tools": ["Read", "Grep"], "user-invocable": false }),
        ),
        (
            "description: d\nmetadata:\n  version: 1.10 # new\n  id: 007\n  on: 2025-01-31\n  see: a: b",
            json!({ "description": "d", "metadata": { "version": "1.10", "id": "007", "on": "2025-01-31", "see": "a: b" } }),
        ),
    ]
}

fn write_as_people_do(scratch: &Scratch) {
    for (index, (yaml, _)) in as_people_write().iter().enumerate() {
        let text = format!("--- \nname: s{index}\n{yaml}\n--- \nBody\n---\n");
        scratch.write(&format!("skills/s{index}/SKILL.md"), &text);
        scratch.write(&format!("skills/crlf/s{index}/SKILL.md"), text.replace('\n', "\r\n"));
    }
}

#[test]
fn front_matter_is_read_as_people_write_it() {
    let scratch = Scratch::with(SKILLS, &[]);
    write_as_people_do(&scratch);
    let mut session = scratch.serve();
    for (index, (_, mut expected)) in as_people_write().into_iter().enumerate() {
        expected["name"] = format!("s{index}").into();
        for folder in ["", "crlf/"] {
            let uri = format!("skill:///{folder}s{index}/SKILL.md");
            let skill = &session.call("skills/get", json!({ "uri": uri }))["skill"];
            assert_eq!(skill["frontmatter"], expected, "{uri}");
            verify(&mut session, skill);
        }
    }
    assert_has(session.text("skill:///s0/SKILL.md"), "description: \"Use when: it's late\"\n");
    assert_has(session.text("skill:///s0/SKILL.md?as=raw"), "description: Use when: it's late\n");
}

#[test]
fn an_invalid_skill_is_named_with_its_cause_and_harms_no_other() {
    let scratch = Scratch::with(SKILLS, &[]);
    write_skill(&scratch, "good", "Fine");
    let cases = [
        ("bare", "# No front matter".to_owned(), "its first line must be `---`"),
        ("open", "---\nname: open\n".into(), "needs a line of `---` at its end"),
        ("empty", "---\n---\n".into(), "must be lines such as"),
        ("twice", skill("twice", "a\nname: b"), "the key `name` on line 4 is given twice"),
        ("nameless", "---\ndescription: a\n---".into(), "needs a `name`"),
        ("silent", skill("silent", ""), "needs a `description`"),
        ("nested", skill("nested", "a\nmetadata: { a: { b: c } }"), "only text as values"),
        ("blank", skill("blank", "a\ncompatibility:"), "1 to 500 characters"),
        ("wordy", skill("wordy", &"é".repeat(1025)), "has 1025 characters"),
        ("Upper", skill("Upper", "a"), "use up to 64 of a-z"),
        ("moved", skill("other", "a"), "`other`, but its folder is `moved`"),
        ("crowded", skill("crowded", "a"), "more files than the limit of 512"),
        ("heavy", skill("heavy", "a"), "over the limit of 16 MiB"),
    ];
    cases
        .iter()
        .for_each(|(name, text, _)| scratch.write(&format!("skills/{name}/SKILL.md"), text));
    (0..512).for_each(|number| scratch.write(&format!("skills/crowded/{number}"), ""));
    scratch.write("skills/heavy/data.bin", vec![0; 16 << 20]);
    scratch.write("skills/lower/skill.md", skill("lower", "a"));
    scratch.write("skills/SKILL.md", skill("skills", "a"));

    let (report, mut session) = (scratch.run(&["check"]).ok(), scratch.serve());
    assert_eq!(uris(&mut session), ["skill:///good/SKILL.md"]);
    let notice = session.call("skills/list", json!({}))["_meta"]["resourcery/notice"].to_string();
    for (name, text, cause) in cases {
        let line = report.lines().find(|line| line.contains(&format!(" {name}/SKILL.md")));
        assert_has(line.unwrap_or_default(), cause);
        assert_has(&notice, cause);
        let uri = format!("skill:///{name}/SKILL.md");
        assert_has(
            session.request("skills/get", json!({ "uri": uri }))["error"].to_string(),
            cause,
        );
        assert_eq!(session.text(&uri), text);
    }
    assert_has(&report, "lower/skill.md is not a valid skill: rename it to SKILL.md");
    assert_has(&report, "the folder above the skill's own");
}

#[test]
#[cfg(unix)]
fn links_within_the_folder_are_followed_and_others_are_reported() {
    let scratch = Scratch::with(SKILLS, &[("skills/shared/style.md", "Plain")]);
    for folder in ["tea", "looped", "old/coffee", "../elsewhere/far"] {
        write_skill(&scratch, folder, "a");
    }
    scratch.link("skills/tea/references", "../shared");
    scratch.link("skills/looped/again", ".");
    scratch.link("skills/coffee", "old/coffee");
    scratch.link("skills/far", "../elsewhere/far");
    let mut session = scratch.serve();
    let skills = list(&mut session);
    let expected = ["coffee", "old/coffee", "tea"].map(|path| format!("skill:///{path}/SKILL.md"));
    assert_eq!(column(&json!(skills), "uri"), expected);
    assert_eq!(skills[2]["resources"][1]["uri"], "skill:///tea/references/style.md");
    let report = scratch.run(&["check"]).ok();
    assert_has(&report, "far is hidden: it is a link that leaves the root");
    assert_has(&report, "a link that loops");
}

#[test]
fn pages_cover_every_source_once_though_skills_come_and_go() {
    let scratch = Scratch::with(&(SKILLS.to_owned() + &SKILLS.replace(".skill]", ".more]")), &[]);
    (100..230).for_each(|number| write_skill(&scratch, &format!("s{number}"), "a"));
    let mut session = scratch.serve();
    let all = uris(&mut session);
    assert!(all.len() == 260 && all.is_sorted_by(|a, b| a < b));

    let first = session.call("skills/list", json!({}));
    scratch.remove("skills/s100/SKILL.md");
    let second = scratch.serve().call("skills/list", json!({ "cursor": first["nextCursor"] }));
    assert_eq!(second["skills"][0]["uri"], all[first["skills"].as_array().unwrap().len()]);
    assert_eq!(session.request("skills/list", json!({ "cursor": "x" }))["error"]["code"], -32602);
}

#[test]
fn a_token_sees_only_the_skills_and_files_that_it_may_read() {
    let token = |name: &str, allow: &str| {
        format!("[[auth.tokens]]\nname = '{name}'\ntoken = '{name}-token'\nallow = ['{allow}']\n")
    };
    let tokens = token("guest", "skill:///tea/*.md") + &token("reader", "docs:///**");
    let files = [("skills/tea/a.md", "a"), ("skills/tea/classified.py", ""), ("docs/a.md", "")];
    let scratch = Scratch::with(&format!("{SKILLS}{DOCS}{tokens}"), &files);
    write_skill(&scratch, "tea", "Brew tea");
    write_skill(&scratch, HIDDEN, HIDDEN);
    scratch.write("skills/classified-broken/SKILL.md", "");
    let server = scratch.listen();
    for revision in [LEGACY, MODERN] {
        let mut guest = Session::http_as(&server.url, revision, Some("guest-token"));
        let page = guest.call("skills/list", json!({}));
        let files = column(&page["skills"][0]["resources"], "uri");
        assert_eq!(files, ["skill:///tea/SKILL.md", "skill:///tea/a.md"]);
        verify(&mut guest, &page["skills"][0]);
        let listed = guest.tool("list", json!({ "uri": "skill:///" }));
        let seen = json!([page, listed, guest.tool("list", json!({})), guest.pages()]);
        assert_lacks(seen.to_string(), HIDDEN);
        let [hidden, missing] = ["classified-broken", "none"].map(|name| {
            let uri = format!("skill:///{name}/SKILL.md");
            guest.request("skills/get", json!({ "uri": uri }))["error"]
                .to_string()
                .replace(name, "")
        });
        assert_eq!(hidden, missing);

        let mut reader = Session::http_as(&server.url, revision, Some("reader-token"));
        assert!(declares_skills(&guest) && !declares_skills(&reader));
        assert!(uris(&mut reader).is_empty());
    }
}

#[test]
fn the_capability_follows_the_config_and_an_older_session_keeps_working() {
    let scratch = Scratch::with(DOCS, &[("docs/a.md", "")]);
    write_skill(&scratch, "tea", "Brew tea");
    let server = scratch.listen();
    let connect = |revision| Session::http(&server.url, revision);
    assert!(!declares_skills(&connect(LEGACY)) && !declares_skills(&connect(MODERN)));

    scratch.save("resourcery.toml", &format!("{SKILLS}{DOCS}"));
    eventually(|| declares_skills(&connect(MODERN)));
    let mut session = connect(LEGACY);
    assert!(declares_skills(&session) && uris(&mut session).len() == 1);

    scratch.save("resourcery.toml", DOCS);
    eventually(|| !declares_skills(&connect(MODERN)));
    assert!(uris(&mut session).is_empty());
}

#[test]
fn changes_reach_subscribers_and_the_next_manifest() {
    const URI: &str = "skill:///tea/SKILL.md";
    for revision in [LEGACY, MODERN] {
        let scratch = Scratch::with(SKILLS, &[]);
        write_skill(&scratch, "tea", "Brew tea");
        let mut session = Session::stdio(scratch.command(&["serve"]), revision);
        session.subscribe_with_list(&[URI]);
        let before = list(&mut session);
        scratch.append("skills/tea/SKILL.md", "Use hot water\n");
        session.updated(URI);
        let after = list(&mut session);
        assert_ne!(after, before);
        verify(&mut session, &after[0]);

        // Written in place, so that no name in the folder changes.
        write_skill(&scratch, "tea", "Brew green tea");
        session.list_changed();
        eventually(|| json!(session.pages()).to_string().contains("Brew green tea"));
    }
}

#[test]
fn a_model_or_a_host_without_the_extension_finds_skills_in_one_call() {
    let scratch = Scratch::with(SKILLS, &[("skills/tea/notes.md", "")]);
    write_skill(&scratch, "tea", "|\n  Brew tea.\n  Use it when thirsty.");
    scratch.write("skills/team/coffee/SKILL.md", skill("Coffee", "Misnamed, but of use"));
    let mut session = scratch.serve();
    assert_has(session.greeting["instructions"].to_string(), "List skill:/// for skills");
    assert_has(
        session.tool("list", json!({ "uri": "skill:///" }))["content"][0]["text"].as_str().unwrap(),
        "skill:///tea/SKILL.md: Brew tea. Use it when thirsty.\nskill:///team/coffee/SKILL.md: Misnamed",
    );
    assert_has(session.tool("list", json!({})).to_string(), "tea (Brew tea. Use it when thirsty.)");
    let listed = &session.pages()[0]["resources"][1];
    assert_eq!(
        json!([listed["name"], listed["description"], listed["mimeType"]]),
        json!(["tea", "Brew tea. Use it when thirsty.", "text/markdown"])
    );
    assert_has(session.text("search:///?q=thirsty&mode=literal"), "skill:///tea/SKILL.md");
}

#[test]
fn init_serves_each_folder_of_skills_once() {
    let scratch = Scratch::with("", &[("skills/notes.md", ""), (".gitignore", ".claude/\n")]);
    scratch.remove("resourcery.toml");
    scratch.write(".claude/skills/tea/SKILL.md", skill("tea", "a"));
    scratch.write(".github/skills/team/coffee/SKILL.md", skill("coffee", "a"));
    #[cfg(unix)]
    {
        std::fs::create_dir(scratch.path(".cursor")).unwrap();
        scratch.link(".cursor/skills", "../.claude/skills");
    }
    let said = Run::of(scratch.command(&["init"]).env_remove("DATABASE_URL")).ok();
    assert_lacks(said, "skill3");
    assert_has(scratch.run(&["check"]).ok(), "no problems");
    let expected = ["skill:///tea/SKILL.md", "skill2:///team/coffee/SKILL.md"];
    assert_eq!(uris(&mut scratch.serve()), expected);
}

/// Runs a script that has its client verify every file of every skill.
fn verifies_every_file(program: &str, script: &str) {
    let scratch = awkward();
    write_as_people_do(&scratch);
    let server = scratch.listen();
    for mode in ["legacy", "auto"] {
        let verified = Run::of(&mut client(program, &[script, mode, &server.url])).ok();
        assert_eq!(verified.lines().count(), 11 + 2 * as_people_write().len(), "{verified}");
    }
}

#[test]
#[ignore = "needs Python's mcp"]
fn the_python_client_verifies_every_file() {
    verifies_every_file("python3", "skills.py");
}

#[test]
#[ignore = "needs Node"]
fn the_typescript_client_verifies_every_file() {
    verifies_every_file("node", "skills.mjs");
}

#[test]
#[ignore = "needs Node"]
fn the_conformance_suite_passes() {
    let scratch = awkward();
    let server = scratch.listen();
    for scenario in ["sep-2640-skills-enumeration", "sep-2640-skills-manifest"] {
        let arguments = ["server", "--url", &server.url, "--scenario", scenario];
        let mut command = client(&node_tool("conformance"), &arguments);
        let output = Run::of(command.current_dir(scratch.path(""))).ok();
        assert_has(&output, "0 failed, 0 warnings");
        assert_lacks(&output, "Passed: 0/");
    }
}
