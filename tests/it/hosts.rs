//! Real hosts start the server from the entry that `install` wrote. `scripts/test` installs them.
//!
//! None has an account, so no model takes part.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::harness::*;
use crate::install::installer;

const PLAN: &str = "docs:///Team%20Plan.md";
const TEXT: &str = "Order more oolong.";

fn host(path: &str) -> String {
    let path = repository().join("tests/hosts").join(path);
    assert!(path.exists(), "{path:?} is missing; scripts/test installs it");
    path.display().to_string()
}

fn search_path() -> std::ffi::OsString {
    let ours = Path::new(env!("CARGO_BIN_EXE_resourcery")).with_file_name("");
    let usual = std::env::var_os("PATH").unwrap();
    let folders = [ours, "/usr/sbin".into()].into_iter().chain(std::env::split_paths(&usual));
    std::env::join_paths(folders).unwrap()
}

/// A home with the project `shop`, in which `install` has run with these arguments.
fn home_after_install(arguments: &[&str]) -> Scratch {
    let home = Scratch::new();
    home.write("shop/resourcery.toml", format!("server.name = 'tea'\n{DOCS}"));
    home.write("shop/docs/Team Plan.md", TEXT);
    let mut install = installer(&home, arguments);
    Run::of(install.current_dir(home.path("shop")).env("PATH", search_path())).ok();
    home
}

/// Runs in `folder` of `home`, with none of our variables and no network but loopback, because
/// hosts call their makers. The PID namespace ends whatever a host leaves running.
fn isolated(home: &Scratch, folder: &str, program_and_arguments: &[&str]) -> Command {
    std::fs::create_dir_all(home.path(folder)).unwrap();
    std::fs::create_dir_all(home.path("tmp")).unwrap();
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]);
    command.args(["sh", "-c", r#"ip link set lo up && exec timeout 120 "$@""#, "sh"]);
    command.args(program_and_arguments).current_dir(home.path(folder)).stdin(Stdio::null());
    command.env_clear().env("PATH", search_path()).env("NO_COLOR", "1");
    command.env("HOME", home.path("")).env("TMPDIR", home.path("tmp"));
    command
}

fn gemini(home: &Scratch, folder: &str, arguments: &[&str]) -> Command {
    // It starts no server in a folder that the user has not trusted.
    let trusted = json!({ home.path(folder).to_str().unwrap(): "TRUST_FOLDER" });
    home.write(".gemini/trustedFolders.json", trusted.to_string());
    isolated(home, folder, &[&[&*host("node_modules/.bin/gemini")], arguments].concat())
}

fn opencode() -> String {
    let build = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64-baseline" };
    host(&format!("node_modules/opencode-linux-{build}/bin/opencode"))
}

#[test]
#[ignore = "needs unshare"]
fn a_host_has_only_loopback() {
    let home = Scratch::new();
    let links = Run::of(&mut isolated(&home, "", &["ip", "-brief", "link", "show", "up"])).ok();
    assert_eq!(Vec::from_iter(links.lines().filter_map(|line| line.split(' ').next())), ["lo"]);
}

#[test]
#[ignore = "needs Gemini CLI"]
fn gemini_connects_from_the_users_file() {
    let home = home_after_install(&["gemini", "--global"]);
    let run = Run::of(&mut gemini(&home, "elsewhere", &["mcp", "list"]));
    assert_has(run.err.clone() + &run.ok(), "resourcery.toml (stdio) - Connected");
}

#[test]
#[ignore = "needs Gemini CLI"]
fn gemini_reads_from_the_projects_file() {
    let home = home_after_install(&["gemini"]);
    let call = |name, args| json!({ "functionCall": { "name": name, "args": args } });
    let turns = [
        call("read_mcp_resource", json!({ "uri": PLAN })),
        call("mcp_tea_search", json!({ "query": "oolong" })),
        json!({ "text": "Done." }),
    ];
    let turns = turns.map(|part| {
        let candidate =
            json!({ "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" });
        json!({ "method": "generateContentStream", "response": [{ "candidates": [candidate] }] })
    });
    home.write("turns.jsonl", turns.map(|turn| format!("{turn}\n")).concat());
    let arguments = "--model gemini-2.5-flash --fake-responses ../turns.jsonl --yolo --prompt tea";
    let mut command = gemini(&home, "shop", &Vec::from_iter(arguments.split(' ')));
    Run::of(command.env("GEMINI_API_KEY", "unused")).ok();

    // Only the saved chat shows what the model would have been given.
    let mut chats = home.path(".gemini/tmp/shop/chats").read_dir().unwrap();
    let chat = std::fs::read_to_string(chats.next().unwrap().unwrap().path()).unwrap();
    let records = chat.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let calls = Vec::from_iter(records.filter_map(|one| one["toolCalls"].get(0).cloned()));
    for tool in ["read_mcp_resource", "mcp_tea_search"] {
        let call = calls.iter().rfind(|call| call["name"] == tool).expect(&chat);
        assert_has(call["result"].to_string(), TEXT);
    }
}

#[test]
#[ignore = "needs Codex"]
fn codex_lists_reads_and_calls_a_tool() {
    let home = home_after_install(&["codex"]);
    // The app server, which Codex's own interfaces use, opens with the same request as MCP.
    let command = isolated(&home, "elsewhere", &[&host("node_modules/.bin/codex"), "app-server"]);
    let mut codex = Session::stdio(command, LEGACY);

    let server = codex.call("mcpServerStatus/list", json!({}))["data"][0].take();
    assert_eq!(column(&server["resources"], "uri"), ["docs:///", PLAN], "{server}");
    assert_has(column(&server["resourceTemplates"], "uriTemplate").join(" "), "docs://");
    assert!(server["tools"]["read"].is_object(), "{server}");

    let read = codex.call("mcpServer/resource/read", json!({ "server": "tea", "uri": PLAN }));
    assert_eq!(read["contents"][0]["text"], TEXT);

    let thread = codex.call("thread/start", json!({}))["thread"]["id"].take();
    let call = json!({ "threadId": thread, "server": "tea", "tool": "search", "arguments": { "query": "oolong" } });
    assert_has(codex.call("mcpServer/tool/call", call)["content"].to_string(), TEXT);
}

#[test]
#[ignore = "needs OpenCode"]
fn opencode_connects_from_the_users_file() {
    let home = home_after_install(&["opencode", "--global"]);
    let listed = Run::of(&mut isolated(&home, "elsewhere", &[&opencode(), "mcp", "list"])).ok();
    assert_has(&listed, "✓ tea");
    assert_has(&listed, "connected");
}

#[test]
#[ignore = "needs OpenCode"]
fn opencode_reads_from_the_projects_file() {
    let home = home_after_install(&["opencode"]);
    let script = ["node", &host("opencode.mjs"), &opencode(), PLAN];
    let seen: Value =
        serde_json::from_str(&Run::of(&mut isolated(&home, "shop", &script)).ok()).unwrap();
    assert_eq!(seen["status"], json!({ "tea": { "status": "connected" } }));
    assert!(seen["attached"].as_array().unwrap().contains(&TEXT.into()), "{seen}");
}
