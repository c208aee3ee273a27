//! The audit log.

use super::*;

#[test]
fn each_access_is_one_line_without_content_or_credentials() {
    let scratch = team("[audit]\npath = 'audit.jsonl'");
    let server = scratch.listen();
    let mut guest = session(&server, "guest");
    guest.read("docs:///open/a.md");
    guest.miss("docs:///closed/b.md");
    guest.miss("docs:///open/guest-token");
    guest.tool("read", json!({ "uri": "docs:///open/a.md" }));
    read_as(&server, "wrong-token");

    let log = std::fs::read_to_string(scratch.path("audit.jsonl")).unwrap();
    let lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let rows: Vec<Value> = lines
        .inspect(|line| assert!(line["time"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok()))
        .filter(|line| line["method"] != "server/discover")
        .map(|line| json!([line["caller"], line["uri"], line["outcome"], line["bytes"]]))
        .collect();
    assert_eq!(
        json!(rows),
        json!([
            ["guest", "docs:///open/a.md", "ok", 3],
            ["guest", "docs:///closed/b.md", "forbidden", 0],
            ["guest", "docs:///open/[REDACTED:configured]", "not_found", 0],
            ["guest", "docs:///open/a.md", "ok", 3],
            [null, null, "unauthenticated", 0],
        ])
    );
    ["tea", "-token"].iter().for_each(|part| assert_lacks(&log, part));
}

#[test]
fn the_log_is_never_served() {
    let scratch = team(
        "[audit]\npath = 'docs/audit.jsonl'
        [sources.logs]\nkind = 'logs'\nstreams.all = 'docs/*.jsonl*'",
    );
    scratch.write("docs/audit.jsonl.1", "{\"caller\": \"admin\"}\n");
    let server = scratch.listen();
    let mut admin = session(&server, "admin");
    admin.miss("docs:///audit.jsonl");
    admin.miss("docs:///audit.jsonl.1");
    assert_eq!(column(&admin.json("docs:///")["entries"], "name"), ["closed", "open"]);
    assert_lacks(admin.text_or_miss("logs:///all").unwrap_or_default(), "caller");
}
