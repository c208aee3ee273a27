//! `serve`, `list` and `read` on the command line.

use std::process::Stdio;

use crate::harness::*;

fn scratch() -> Scratch {
    let scratch =
        Scratch::with(&format!("limits.read = 200\n{DOCS}"), &[("docs/app.log", &numbered(300))]);
    scratch.write("docs/sub/pixel.png", PNG);
    (0..9).for_each(|number| scratch.write(&format!("docs/sub/{number}.md"), "x"));
    scratch
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn list_and_read_give_the_same_locally_and_through_either_transport() {
    let scratch = scratch();
    let server = scratch.listen();
    let command = format!("'{}' serve", env!("CARGO_BIN_EXE_resourcery"));
    for via in [&[][..], &["--remote", &server.url], &["--remote", &command]] {
        let run = |arguments: &[&str]| scratch.run(&[arguments, via].concat());
        let read = run(&["read", "docs:///app.log"]);
        assert_eq!((read.out.as_str(), read.err.as_str()), (numbered(300).as_str(), ""));
        assert_eq!(run(&["read", "docs:///sub/pixel.png"]).bytes, PNG);
        assert_eq!(
            parse(&run(&["read", "docs:///sub"]).ok())["entries"].as_array().unwrap().len(),
            10
        );
        let whole = json!({ "contents": [{ "uri": "docs://app.log", "mimeType": "text/plain", "text": numbered(300) }] });
        assert_eq!(parse(&run(&["read", "docs://app.log", "--json"]).ok()), whole);

        assert_has(run(&["list"]).ok(), "docs:///sub/0.md\ttext/markdown\t1\tFile in docs/sub\n");
        assert_eq!(
            column(&parse(&run(&["list", "docs:///", "--json"]).ok()), "uri"),
            ["docs:///app.log", "docs:///sub"]
        );
        assert_eq!(
            column(&parse(&run(&["list", "--templates", "--json"]).ok()), "uriTemplate"),
            ["docs://{/path*}", "search:///{?q,in,mode,limit}", "query:///{?sql,source}"]
        );

        let miss = run(&["read", "docs:///ap.log"]);
        assert_eq!((miss.code, miss.out.as_str()), (1, ""));
        assert_has(miss.err, "Did you mean: docs:///app.log");
    }
}

#[test]
fn notices_and_reasons_go_to_standard_error() {
    let scratch = scratch();
    scratch.write("docs/.env", "");
    let run = scratch.run(&["read", "docs:///app.log?grep=none"]);
    assert_eq!(
        (run.code, run.out.as_str(), run.err.as_str()),
        (0, "", "note: No line matches `none`.\n")
    );
    assert_has(scratch.run(&["read", "docs:///.env"]).err, "name it in `reveal`");
}

#[test]
fn list_narrows_to_the_start_of_a_uri() {
    let scratch = Scratch::with(
        "resources = [{ uri = 'x://a/1', text = '' }, { uri = 'x://ab', text = '' }]",
        &[],
    );
    assert_eq!(column(&parse(&scratch.run(&["list", "x://a", "--json"]).ok()), "uri"), ["x://a/1"]);
    assert_eq!(scratch.run(&["list", "x://none"]).code, 1);
}

#[test]
fn targets_are_mounted_at_their_file_urls() {
    let scratch =
        Scratch::with("broken, and not used", &[("it's {my} docs/a.md", "a"), ("b.md", "b")]);
    let run = scratch.run(&[
        "list",
        "--json",
        "--source",
        "it's {my} docs",
        "--source",
        "./b.md",
        "--source",
        "gone",
    ]);
    assert_has(&run.err, "gone does not exist");
    let uris = column(&parse(&run.ok()), "uri");
    assert!(
        uris[1].starts_with("file:///") && uris[2].ends_with("/it's%20%7Bmy%7D%20docs/a.md"),
        "{uris:?}"
    );
    assert_eq!(scratch.run(&["read", &uris[1], "--source", "b.md"]).ok(), "b");
    assert_eq!(scratch.run(&["read", &uris[2], "--source", "it's {my} docs"]).ok(), "a");
}

#[test]
fn a_command_that_cannot_start_says_what_to_do() {
    let scratch = Scratch::new();
    let echo = if cfg!(windows) { "cmd /c echo hello" } else { "echo hello" };
    for (arguments, advice) in [
        (&["serve"][..], "there is no resourcery.toml in this folder"),
        (&["serve", "gone"], "gone does not exist"),
        (&["serve", "--config", "gone.toml"], "cannot read gone.toml"),
        (&["serve", ".", "--http", "99999"], "--http takes a free port, or HOST:PORT"),
        (&["list", "--remote", "no-such-program x"], "cannot start `no-such-program`"),
        (&["list", "--remote", echo], "does not answer as an MCP server"),
    ] {
        let run = scratch.run(arguments);
        assert_eq!(run.code, 1, "{arguments:?}");
        assert_has(run.err, advice);
    }
}

#[test]
fn a_closed_pipe_ends_a_read_quietly() {
    let scratch = Scratch::with(DOCS, &[("docs/a", &numbered(100_000))]);
    let mut child = scratch
        .command(&["read", "docs:///a"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
#[ignore = "needs Python, for a terminal"]
fn serve_on_a_terminal_says_what_it_is_waiting_for() {
    let on_terminal = "import os, pty, subprocess, sys\nours, theirs = pty.openpty()\nos.write(ours, b'\\x04')\n\
                       sys.exit(subprocess.call(sys.argv[1:], stdin=theirs))";
    let scratch = scratch();
    let mut command = std::process::Command::new("python3");
    let run = Run::of(
        command
            .args(["-c", on_terminal, env!("CARGO_BIN_EXE_resourcery"), "serve"])
            .current_dir(scratch.path("")),
    );
    assert_has(&run.err, "is waiting for an MCP client");
    assert_eq!(run.ok(), "");
}

#[test]
fn each_help_has_an_example() {
    let scratch = Scratch::new();
    let overview = scratch.run(&["--help"]).ok();
    assert_has(&overview, "Exit codes:");
    let commands = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    for name in
        commands.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help")
    {
        assert_has(scratch.run(&[name, "--help"]).ok(), &format!("Example: resourcery {name}"));
    }
    assert_eq!(scratch.run(&["lisst"]).code, 2);
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_commands() {
    let scratch = Scratch::new();
    let script = scratch.run(&["completions", "bash"]).ok()
        + "COMP_WORDS=(resourcery ins); COMP_CWORD=1; _resourcery resourcery ins resourcery; echo $COMPREPLY";
    assert_eq!(Run::of(std::process::Command::new("bash").args(["-c", &script])).ok(), "install\n");
}

#[test]
#[ignore = "needs Python, for a terminal"]
fn a_terminal_gets_a_table_in_colour_and_a_pipe_gets_tabs() {
    let scratch = Scratch::with(DOCS, &[("docs/a.md", "tea")]);
    assert_eq!(scratch.run(&["list", "docs:///"]).ok(), "docs:///a.md\ttext/markdown\t3\t\n");
    let on_terminal = |no_color: &str| {
        let mut command = std::process::Command::new("python3");
        command
            .args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])"])
            .current_dir(scratch.path(""));
        command.args([env!("CARGO_BIN_EXE_resourcery"), "list", "docs:///"]);
        Run::of(command.env("TERM", "xterm").env("NO_COLOR", no_color)).ok()
    };
    assert_has(on_terminal(""), "\x1b[36mdocs:///a.md");
    assert_eq!(
        on_terminal("1"),
        "URI           TYPE           SIZE\r\ndocs:///a.md  text/markdown   3 B\r\n"
    );
}
