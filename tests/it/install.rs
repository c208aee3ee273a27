//! `resourcery install`.

use std::path::PathBuf;
use std::process::Command;

use resourcery_core::plain_path;

use crate::harness::*;

const fn by_system(linux: &'static str, mac: &'static str, windows: &'static str) -> &'static str {
    match std::env::consts::OS.as_bytes() {
        b"windows" => windows,
        b"macos" => mac,
        _ => linux,
    }
}

const SETTINGS: &str = by_system(".config", "Library/Application Support", "AppData/Roaming");
const DOT_CONFIG: &str = by_system(".config", ".config", "AppData/Roaming");
const GOOSE: &str = if cfg!(windows) {
    "AppData/Roaming/Block/goose/config/config.yaml"
} else {
    ".config/goose/config.yaml"
};
const WINDSURF: &str = ".codeium/windsurf/mcp_config.json";

fn binary() -> PathBuf {
    plain_path(&std::fs::canonicalize(env!("CARGO_BIN_EXE_resourcery")).unwrap())
}

fn project() -> Scratch {
    Scratch::with(&format!("server.name = 'tea shop'\n{DOCS}"), &[("docs/a.md", "tea")])
}

/// `install`, without the variables that would lead it to the user's own files.
pub(crate) fn installer(scratch: &Scratch, arguments: &[&str]) -> Command {
    let mut command = scratch.command(&[&["install"], arguments].concat());
    command.env("PATH", "").env_remove("CLAUDE_CONFIG_DIR");
    command.env_remove("CODEX_HOME").env_remove("GEMINI_CLI_HOME");
    command
}

fn install(scratch: &Scratch, arguments: &[&str]) -> Run {
    Run::of(&mut installer(scratch, arguments))
}

fn text_of(scratch: &Scratch, file: &str) -> String {
    std::fs::read_to_string(scratch.path(file)).unwrap()
}

/// Parses an MCP host's config file, in any of the supported formats.
fn parsed(scratch: &Scratch, file: &str) -> Value {
    let copy = format!("docs/copy.{}", file.rsplit('.').next().unwrap());
    scratch.write(&copy, text_of(scratch, file));
    scratch.serve().json(&format!("docs:///{}?as=json", &copy["docs/".len()..]))
}

/// The program and arguments of an entry, in any host's form.
fn command_line(entry: &Value) -> Vec<String> {
    let words = ["command", "cmd", "args"].into_iter().filter_map(|key| entry.get(key));
    let words = words.flat_map(|one| one.as_array().cloned().unwrap_or(vec![one.clone()]));
    words.map(|word| word.as_str().unwrap().to_owned()).collect()
}

#[test]
fn each_host_gets_its_entry_in_its_file() {
    for (arguments, file, section) in [
        ("claude-desktop", &*format!("{SETTINGS}/Claude/claude_desktop_config.json"), "mcpServers"),
        ("claude-code", ".mcp.json", "mcpServers"),
        ("claude-code --global", ".claude.json", "mcpServers"),
        ("vscode", ".vscode/mcp.json", "servers"),
        ("vscode --global", &format!("{SETTINGS}/Code/User/mcp.json"), "servers"),
        ("cursor", ".cursor/mcp.json", "mcpServers"),
        ("codex", ".codex/config.toml", "mcp_servers"),
        ("gemini", ".gemini/settings.json", "mcpServers"),
        ("zed", ".zed/settings.json", "context_servers"),
        ("zed --global", &format!("{DOT_CONFIG}/zed/settings.json"), "context_servers"),
        ("goose", GOOSE, "extensions"),
        ("windsurf", WINDSURF, "mcpServers"),
        ("opencode", "opencode.json", "mcp"),
        ("opencode --global", ".config/opencode/opencode.json", "mcp"),
    ] {
        let (scratch, arguments) = (project(), Vec::from_iter(arguments.split(' ')));
        let printed = install(&scratch, &[&arguments[..], &["--print"]].concat()).ok();
        assert!(!scratch.path(file).exists());
        assert_has(install(&scratch, &arguments).ok(), "Added `tea-shop`");
        assert_has(install(&scratch, &arguments).ok(), "Already has");
        assert_eq!(text_of(&scratch, file), printed);

        let entry = parsed(&scratch, file)[section]["tea-shop"].take();
        let config = match (arguments[0], arguments.len()) {
            ("vscode" | "cursor", 1) => "${workspaceFolder}/resourcery.toml".into(),
            ("claude-code" | "gemini" | "zed" | "opencode", 1) => "./resourcery.toml".into(),
            _ => scratch.path("resourcery.toml"),
        };
        let mut expected = json!({ "command": binary(), "args": ["serve", "--config", config] });
        match arguments[0] {
            "vscode" => expected["type"] = "stdio".into(),
            "goose" => {
                expected = json!({ "name": "tea-shop", "type": "stdio", "cmd": binary(), "args": expected["args"], "enabled": true });
            }
            "opencode" => expected = json!({ "type": "local", "command": command_line(&expected) }),
            _ => {}
        }
        assert_eq!(entry, expected, "{arguments:?}");
    }
}

#[test]
fn a_hosts_variable_moves_its_file() {
    for (host, variable, file) in [
        ("claude-code", "CLAUDE_CONFIG_DIR", "moved/.claude.json"),
        ("codex", "CODEX_HOME", "moved/config.toml"),
        ("gemini", "GEMINI_CLI_HOME", "moved/.gemini/settings.json"),
        ("opencode", "XDG_CONFIG_HOME", "moved/opencode/opencode.json"),
    ] {
        let scratch = project();
        Run::of(installer(&scratch, &[host, "--global"]).env(variable, scratch.path("moved"))).ok();
        assert_has(text_of(&scratch, file), "tea-shop");
    }
}

#[test]
fn windsurf_gets_the_file_of_devin_desktop_once_that_has_run() {
    let scratch = project();
    scratch.write(WINDSURF, "{}");
    scratch.write(&format!("{DOT_CONFIG}/devin/config.json"), "{}");
    install(&scratch, &["windsurf"]).ok();
    let servers = parsed(&scratch, &format!("{DOT_CONFIG}/devin/mcp_config.json"));
    assert_eq!(servers["mcpServers"]["tea-shop"]["command"], json!(binary()));
    assert_eq!(text_of(&scratch, WINDSURF), "{}");
}

#[test]
fn opencode_gets_the_file_that_wins() {
    for (arguments, folder) in [(&["opencode"][..], ""), (&["opencode", "-g"], ".config/opencode/")]
    {
        let (scratch, file) = (project(), format!("{folder}opencode.json"));
        scratch.write(&file, "{}");
        scratch.write(&format!("{file}c"), "{}");
        install(&scratch, arguments).ok();
        assert_has(text_of(&scratch, &format!("{file}c")), "tea-shop");
        assert_eq!(text_of(&scratch, &file), "{}");
    }
}

#[test]
#[cfg(windows)]
fn claude_desktops_package_gets_the_file_that_it_reads() {
    const USUAL: &str = "AppData/Roaming/Claude/claude_desktop_config.json";
    const PRIVATE: &str = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json";
    for (package, existing, expected) in [
        ("Claude_pzs8sxrjxfjjc", &[][..], PRIVATE),
        ("Claude_pzs8sxrjxfjjc", &[USUAL, PRIVATE], PRIVATE),
        ("Claude_pzs8sxrjxfjjc", &[USUAL], USUAL),
        ("ClaudeFan_8wekyb3d8bbwe", &[], USUAL),
    ] {
        let scratch = project();
        scratch.write(&format!("AppData/Local/Packages/{package}/Settings/settings.dat"), "");
        existing.iter().for_each(|file| scratch.write(file, "{}"));
        let said = install(&scratch, &["claude-desktop"]).ok();
        assert_has(said, scratch.path(expected).to_str().unwrap());
        for file in [USUAL, PRIVATE] {
            let text = std::fs::read_to_string(scratch.path(file)).unwrap_or_default();
            assert_eq!(text.contains("tea-shop"), file == expected, "{file} of {existing:?}");
        }
    }
}

/// The folders are laid out as each installer lays them out.
#[test]
fn only_a_program_in_a_cache_gets_a_warning() {
    let (scratch, name) = (project(), format!("resourcery{}", std::env::consts::EXE_SUFFIX));
    let environments =
        ["cache/uv/archive-v0/x1", "cache/pipx/x1", "share/uv/tools/r", "share/pipx/venvs/r"];
    for folder in environments {
        scratch.write(&format!("{folder}/pyvenv.cfg"), "");
    }
    for folder in environments.iter().chain(&["cache/uv", "cache/pipx", "clone/target"]) {
        scratch.write(&format!("{folder}/CACHEDIR.TAG"), "");
    }
    let mut program = scratch.path(&name);
    std::fs::copy(binary(), &program).unwrap();
    // Another test's child may still hold the copy open for writing.
    eventually(|| Command::new(&program).arg("--version").output().is_ok());

    for (how, folder, is_temporary) in [
        ("uvx", "cache/uv/archive-v0/x1/bin", true),
        ("uv tool install", "share/uv/tools/r/bin", false),
        ("pipx run", "cache/pipx/x1/bin", true),
        ("pipx install", "share/pipx/venvs/r/bin", false),
        ("npx", ".npm/_npx/x1/node_modules/resourcery", true),
        ("pnpm dlx", "cache/pnpm/dlx/x1/node_modules/resourcery", true),
        ("npm install --global", "home/dlx/lib/node_modules/resourcery", false),
        ("cargo run", "clone/target/debug", true),
        ("cargo install", ".cargo/bin", false),
    ] {
        std::fs::create_dir_all(scratch.path(folder)).unwrap();
        let moved = scratch.path(folder).join(&name);
        // Windows may hold a program for a moment after it ends.
        eventually(|| std::fs::rename(&program, &moved).is_ok());
        program = moved;
        for arguments in [&["install", "cursor"][..], &["install", "cursor", "--print"]] {
            let run = Run::of(Command::new(&program).args(arguments).current_dir(scratch.path("")));
            assert_eq!((run.code, run.err.contains("is in a cache")), (0, is_temporary), "{how}");
        }
    }
}

#[test]
fn a_projects_entry_works_in_a_copy_of_the_project() {
    let (scratch, path) = (project(), binary().with_file_name(""));
    assert_has(install(&scratch, &["claude-code"]).err, "it is not on PATH");
    scratch.write("cache/CACHEDIR.TAG", "");
    for (folder, is_named_in_full) in [("cache/bin", true), ("bin", false)] {
        scratch.write(&format!("{folder}/resourcery{}", std::env::consts::EXE_SUFFIX), "");
        let run = Run::of(installer(&scratch, &["claude-code"]).env("PATH", scratch.path(folder)));
        assert_eq!(run.err.contains("it is not on PATH"), is_named_in_full, "{folder}");
    }

    let (entry, copy) = (parsed(&scratch, ".mcp.json")["mcpServers"]["tea-shop"].take(), project());
    copy.write("docs/a.md", "coffee");
    let words = command_line(&entry);
    assert_eq!(words, ["resourcery", "serve", "--config", "./resourcery.toml"]);
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).env("PATH", &path).current_dir(copy.path(""));
    assert_eq!(Session::stdio(command, MODERN).text("docs:///a.md"), "coffee");
}

#[test]
fn other_entries_comments_and_line_ends_stay() {
    let json = "// mine\n{\n\t\"mcpServers\": {\n\t\t\"other\": { \"command\": \"x\" }, // also mine\n\t\t\"tea-shop\": {\n\t\t\t\"command\": \"/stale/resourcery\",\n\t\t\t\"env\": { \"A\": \"1\" },\n\t\t},\n\t},\n}\n";
    let toml = "# mine\nmodel = 'm'\n\n[mcp_servers.tea-shop]\n# why\ncommand = '/stale/resourcery' # kept\nenv = { A = '1' }\n\n[mcp_servers.other] # also mine\ncommand = 'x'\n";
    let yaml = "# mine\nextensions:\n    tea-shop:\n        cmd: /stale/resourcery # kept\n        args:\n        - stale\n        envs: {A: '1'}\n    other:  # also mine\n        cmd: x\nGOOSE_MODEL: m\n";
    let opencode = "{\n  // mine\n  \"$schema\": \"https://opencode.ai/config.json\",\n  \"mcp\": {\n    \"other\": { \"type\": \"local\", \"command\": [\"x\"] }, /* also mine */\n    \"tea-shop\": {\n      \"type\": \"local\",\n      \"command\": [\"/stale/resourcery\", \"serve\"],\n      \"environment\": { \"A\": \"1\" },\n    },\n  },\n}\n";
    for (host, file, old) in [
        ("opencode", "opencode.json", opencode),
        ("opencode", "opencode.jsonc", opencode),
        ("windsurf", WINDSURF, json),
        ("claude-code", ".mcp.json", json),
        ("claude-code", ".mcp.json", "/*\n  mine\n*/\n"),
        ("codex", ".codex/config.toml", toml),
        ("goose", GOOSE, yaml),
        ("goose", GOOSE, "# mine\nGOOSE_MODEL: m\n"),
    ] {
        for (mark, line_end) in [("", "\n"), ("\u{feff}", "\r\n")] {
            let (scratch, old) = (project(), format!("{mark}{}", old.replace('\n', line_end)));
            scratch.write(file, &old);
            install(&scratch, &[host]).ok();
            let new = text_of(&scratch, file);
            let mut rest = new.split_inclusive('\n');
            for line in old
                .split_inclusive('\n')
                .filter(|line| !line.contains("stale") && !line.contains("args"))
            {
                assert!(rest.any(|kept| kept == line), "{line} is gone from\n{new}");
            }
            // Each format has its own way to quote a backslash.
            assert_has(new.replace('\\', ""), &binary().display().to_string().replace('\\', ""));
            assert_lacks(&new, "stale");
            assert_eq!(new.contains("# kept"), old.contains("# kept"));
            assert_has(install(&scratch, &[host]).ok(), "Already has");
        }
    }
}

#[test]
fn a_file_that_is_not_understood_is_left_alone() {
    for (host, file, old, why) in [
        ("claude-code", ".mcp.json", "{\"a\": 1 \"b\": 2}", "not valid JSON"),
        ("claude-code", ".mcp.json", "{\"mcpServers\": []}", "`mcpServers` is not an object"),
        ("claude-code", ".mcp.json", r#"{"mcpServers": {}, "mcpServers": {}}"#, "twice"),
        ("claude-code", ".mcp.json", r#"{"mcpServers": {"tea-shop": {"url": "x"}}}"#, "--name"),
        ("claude-code", ".mcp.json", r#"{"mcpServers": {}, "mcpServers": []}"#, "twice"),
        ("claude-code", ".mcp.json", r#"/**/{"mcpServers": {"tea-shop": {"url": "x"}}}"#, "--name"),
        ("claude-code", ".mcp.json", "[]", "an object"),
        ("opencode", "opencode.json", r#"{"mcp": {"tea-shop": {"command": ["x"]}}}"#, "--name"),
        ("codex", ".codex/config.toml", "a = 1\nb = ", "line 2"),
        ("goose", GOOSE, "a: [", "YAML"),
        ("goose", GOOSE, "extensions: [a]", "no mapping"),
        ("goose", GOOSE, "extensions: {other: {cmd: x}}", "safely"),
    ] {
        let scratch = project();
        scratch.write(file, old);
        let run = install(&scratch, &[host]);
        assert_eq!((run.code, text_of(&scratch, file).as_str()), (1, old));
        assert_has(run.err, why);
    }
}

#[test]
#[cfg(unix)]
fn a_link_stays_a_link_and_a_mode_stays_too() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = project();
    scratch.write("dotfiles/mcp.json", "{}");
    std::fs::set_permissions(scratch.path("dotfiles/mcp.json"), PermissionsExt::from_mode(0o640))
        .unwrap();
    scratch.link(".mcp.json", "dotfiles/mcp.json");
    install(&scratch, &["claude-code", "docs", "--name", "notes"]).ok();
    assert_eq!(
        parsed(&scratch, "dotfiles/mcp.json")["mcpServers"]["notes"]["args"],
        json!(["serve", "./docs"])
    );
    assert_has(install(&scratch, &["claude-code", "--name", "notes"]).ok(), "Replaced");
    assert_eq!(scratch.path(".mcp.json").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn nothing_is_installed_that_would_not_start_or_would_leak() {
    let scratch = Scratch::new();
    assert_has(install(&scratch, &["cursor"]).err, "resourcery init");
    assert_has(install(&scratch, &["cursor", "postgres://app:word@localhost/app"]).err, "password");
    assert!(!scratch.path(".cursor").exists());
}

#[test]
#[ignore = "needs Node"]
fn a_real_client_starts_from_the_entry() {
    let scratch = Scratch::new();
    install(&scratch, &["claude-code", "--config", &crate::examples::shop()]).ok();
    let mut inspector =
        Command::new(repository().join("tests/clients/node_modules/.bin/mcp-inspector"));
    inspector
        .args(["--cli", "--server", "shop", "--method", "prompts/list", "--config"])
        .arg(scratch.path(".mcp.json"));
    let output = Run::of(inspector.current_dir("/").env("HOME", scratch.path(""))).ok();
    assert_eq!(
        column(&serde_json::from_str::<Value>(&output).unwrap()["prompts"], "name"),
        ["incident"]
    );
}
