//! Paths, names and open files as Windows has them. `scripts/test-windows` runs these under Wine.

use std::fs::File;
use std::io::Write;
use std::os::windows::fs::OpenOptionsExt;
use std::process::Command;

use crate::harness::*;

const LOGS: &str = "[sources.logs]\nkind = 'logs'\nstreams.app = 'logs/app.log'\n";
const FILE_SHARE_READ: u32 = 1;

/// The ways to write an absolute path. The share is the one that Windows has for each drive.
fn spellings(scratch: &Scratch, path: &str) -> Vec<String> {
    let path = scratch.path(path).display().to_string();
    let (drive, rest) = path.split_once(':').unwrap();
    vec![
        format!("{}:{rest}", drive.to_lowercase()),
        path.to_uppercase(),
        path.replace('\\', "/"),
        format!(r"\\?\{path}"),
        format!(r"\\localhost\{drive}${rest}"),
        format!(r"\\?\UNC\localhost\{drive}${rest}"),
        path,
    ]
}

fn entry(second: usize) -> String {
    format!("2024-01-15 09:30:{second:02},000 INFO step {second}\r\n")
}

#[test]
fn a_source_is_found_by_each_spelling_of_its_path() {
    let files = [("docs/deep/a.md", "tea"), ("docs/.env", "KEY=1"), ("logs/app.log", &entry(0))];
    let scratch = Scratch::with("", &files);
    for root in spellings(&scratch, "") {
        let config = DOCS.replace("'docs'", &format!("'{root}docs'"))
            + &LOGS.replace("'logs/app.log'", &format!(r"'{root}logs\app*.log'"));
        scratch.write("resourcery.toml", config);
        let mut session = scratch.serve();
        assert_eq!(session.text("docs:///deep/a.md"), "tea", "{root}");
        assert_eq!(session.text("logs:///app"), entry(0), "{root}");
        session.miss("docs:///.env");
        assert_has(scratch.run(&["search", "tea"]).ok(), "docs:///deep/a.md");
    }
}

#[test]
fn a_config_and_a_folder_are_named_by_each_spelling() {
    let scratch = Scratch::with(DOCS, &[("docs/a.md", "tea")]);
    for config in spellings(&scratch, "resourcery.toml") {
        assert_eq!(scratch.run(&["read", "docs:///a.md", "--config", &config]).ok().trim(), "tea");
    }
    for folder in spellings(&scratch, "docs") {
        let mut session = Session::stdio(scratch.command(&["serve", &folder]), MODERN);
        let file = session.uris().pop().unwrap();
        assert_eq!(session.text(&file), "tea", "{folder}");
    }
}

#[test]
fn a_model_may_name_a_file_by_its_windows_path() {
    let scratch = Scratch::with(DOCS, &[("docs/deep/a.md", "green\ntea\n")]);
    let mut session = scratch.serve();
    let mut paths = spellings(&scratch, "docs/deep/a.md");
    paths.retain(|path| !path.contains("localhost"));
    let url = format!("file:///{}", paths[0].replace('\\', "/"));
    paths.extend([url.replace("c:", "c%3A"), url, r"deep\a.md".into(), r".\deep\a.md".into()]);
    for path in paths {
        let result = session.tool("read", json!({ "path": format!("{path}:2") }));
        assert_eq!(result["content"][0]["text"], "tea\n", "{path}");
    }
}

#[test]
fn sqlite_is_read_by_each_spelling_and_can_be_replaced_meanwhile() {
    let scratch = Scratch::new();
    let create = |path: &str, journal: &str| {
        let sql = format!(
            "PRAGMA journal_mode = {journal};
             CREATE TABLE t (a TEXT); INSERT INTO t VALUES ('{journal}')"
        );
        rusqlite::Connection::open(scratch.path(path)).unwrap().execute_batch(&sql).unwrap();
    };
    for path in spellings(&scratch, "my #1.db") {
        create("my #1.db", "delete");
        scratch.write("resourcery.toml", format!("[sources.db]\nkind = 'sql'\nurl = '{path}'"));
        let mut session = scratch.serve();
        assert_has(session.text("db:///t"), "delete");
        create("new.db", "wal");
        scratch.rename("new.db", "my #1.db");
        assert_has(session.text("db:///t"), "wal");
        scratch.remove("my #1.db");
    }
}

#[test]
fn no_other_name_of_a_hidden_file_or_of_a_device_is_read() {
    let files = [("docs/a.md", "tea"), ("docs/.env", "KEY=1"), ("docs/server.key", "x")];
    let scratch = Scratch::with(DOCS, &files);
    let mut session = scratch.serve();
    let hidden =
        [".ENV", ".env.", ".env%20", ".env::$DATA", "ENV~1", "server.key.", "server.key:a"];
    let outside = ["..%5Cresourcery.toml", "C:%5CWindows%5Cwin.ini", "C:/Windows/win.ini"];
    let devices = ["NUL", "con", "aux.md", "COM1", "CONIN$", "nul/a.md"];
    for name in hidden.iter().chain(&outside).chain(&devices) {
        assert_eq!(session.text_or_miss(&format!("docs:///{name}")), None, "{name}");
    }
    assert_eq!(session.text("docs:///A.MD"), "tea");
}

#[test]
fn a_file_with_a_reserved_name_is_named_and_stops_nothing() {
    let scratch = Scratch::with(DOCS, &[("docs/a.c", "// tea")]);
    std::fs::write(format!(r"\\?\{}", scratch.path("docs/aux.c").display()), "// tea").unwrap();
    assert_has(scratch.serve().refusal("docs:///aux.c"), "reserves");
    let found = scratch.run(&["search", "tea"]);
    assert_has(found.out, "docs:///a.c");
    assert_has(found.err, "aux.c");
}

#[test]
fn a_path_over_260_characters_is_read() {
    let path = format!("{0}/{0}/{0}/a.md", "deep".repeat(25));
    let scratch = Scratch::with(DOCS, &[(&format!("docs/{path}"), "tea")]);
    assert_eq!(scratch.serve().text(&format!("docs:///{path}")), "tea");
}

#[test]
fn a_file_that_another_program_locks_is_named_until_it_is_free() {
    let scratch = Scratch::with(DOCS, &[("docs/a.md", "tea"), ("docs/b.md", "tea")]);
    let mut session = scratch.serve();
    let lock = File::options().write(true).share_mode(0).open(scratch.path("docs/a.md")).unwrap();
    assert_has(session.refusal("docs:///a.md"), "os error 32");
    let mut search =
        |mode: &str| session.tool("search", json!({ "query": "tea", "mode": mode })).to_string();
    for found in ["literal", "ranked"].map(&mut search) {
        assert_has(&found, "docs:///b.md line 1");
        assert_has(&found, "docs:///a.md was skipped");
    }
    drop(lock);
    assert_has(search("literal"), "docs:///a.md line 1");
    assert_eq!(session.text("docs:///a.md"), "tea");
}

#[test]
fn a_log_is_followed_while_its_writer_holds_and_rotates_it() {
    let scratch = Scratch::with(LOGS, &[("logs/app.log", "")]);
    let (mut session, last) = (scratch.serve(), "logs:///app?tail=1");
    session.subscribe(&[last]);
    for second in 0..3 {
        let mut options = File::options();
        options.create(true).append(true).share_mode(FILE_SHARE_READ);
        let mut writer = options.open(scratch.path("logs/app.log")).unwrap();
        writer.write_all(entry(second).as_bytes()).unwrap();
        session.follow(last, Some(&entry(second)));
        drop(writer);
        scratch.rename("logs/app.log", &format!("logs/app-2024-01-1{second}.log"));
    }
    assert_eq!(session.text("logs:///app"), [0, 1, 2].map(entry).concat());
}

#[test]
fn reading_a_log_never_makes_its_rotation_fail() {
    let scratch = Scratch::with(LOGS, &[("logs/app.log", &entry(0).repeat(20_000))]);
    let mut session = scratch.serve();
    for second in 1..20 {
        let id = session.send("resources/read", json!({ "uri": "logs:///app?level=error" }));
        std::thread::sleep(std::time::Duration::from_millis(second as u64));
        let rotated = scratch.path(&format!("logs/app-2024-01-{second:02}.log"));
        std::fs::rename(scratch.path("logs/app.log"), rotated).unwrap();
        scratch.write("logs/app.log", entry(second));
        let reply = session.wait_for(|message| message["id"] == id);
        assert!(reply["result"].is_object(), "{reply}");
        assert_eq!(session.text("logs:///app?tail=1"), entry(second));
    }
}

#[test]
fn a_folder_can_be_renamed_while_a_file_in_it_is_subscribed() {
    let scratch = Scratch::with(DOCS, &[("docs/a/b/c.md", "tea")]);
    let (mut session, uri) = (scratch.serve(), "docs:///a/b/c.md");
    session.subscribe(&[uri]);
    scratch.rename("docs/a", "docs/z");
    session.follow(uri, None);
    scratch.rename("docs/z", "docs/a");
    session.follow(uri, Some("tea"));
}

#[test]
fn a_command_may_be_a_batch_file_as_npx_is() {
    let script = format!("@\"{}\" %*\r\n", env!("CARGO_BIN_EXE_resourcery"));
    let config =
        "[sources.up]\nkind = 'mcp'\ncommand = ['inner', 'serve', '--config', 'inner.toml']";
    let inner = "[[resources]]\nuri = 'docs://a.md'\ntext = 'tea'";
    let scratch = Scratch::with(config, &[("bin/inner.cmd", &script), ("inner.toml", inner)]);
    let mut command = scratch.command(&["read", "up:///docs/a.md", "--config", "resourcery.toml"]);
    assert_eq!(Run::of(command.env("PATH", scratch.path("bin"))).ok().trim(), "tea");
}

#[test]
#[ignore = "changes the user's proxy settings, so it needs Wine"]
fn the_system_proxy_is_used() {
    let proxy = Upstream::start(|_| answer(200, "", "tea"));
    let set = |name: &str, kind: &str, value: &str| {
        let key = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Internet Settings";
        let arguments = ["add", key, "/f", "/v", name, "/t", kind, "/d", value];
        Run::of(Command::new("reg").args(arguments)).ok();
    };
    assert!(std::env::var_os("WINEPREFIX").is_some(), "use scripts/test-windows");
    set("ProxyServer", "REG_SZ", proxy.url.trim_start_matches("http://"));
    set("ProxyEnable", "REG_DWORD", "1");
    let config = "[sources.api]\nkind = 'http'\nurl = 'http://api.invalid'\npaths = '/a'";
    let scratch = Scratch::with(config, &[]);
    let mut command = scratch.command(&["read", "api:///a"]);
    let read = Run::of(command.env_remove("HTTP_PROXY").env_remove("ALL_PROXY"));
    set("ProxyEnable", "REG_DWORD", "0");
    assert_eq!(read.ok().trim(), "tea");
    assert_eq!(proxy.targets(), ["http://api.invalid/a"]);
}
