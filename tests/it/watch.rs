//! `resourcery watch`.

use std::process::Stdio;

use crate::harness::*;

fn watch(scratch: &Scratch, arguments: &[&str]) -> (Process, Lines) {
    let mut command = scratch.command(&[&["watch"], arguments].concat());
    command.stdout(Stdio::piped());
    let mut process = Process::start(command);
    let output = Lines::of(process.child.stdout.take().unwrap());
    (process, output)
}

#[test]
fn prints_each_state_locally_and_remotely() {
    let scratch = Scratch::with(DOCS, &[]);
    let server = scratch.listen();
    let command = format!("'{}' serve", env!("CARGO_BIN_EXE_resourcery"));
    for target in [&[][..], &["--remote", &server.url], &["--remote", &command]] {
        scratch.write("docs/a.md", "one");
        let (process, output) = watch(&scratch, &[&["docs:///a.md"], target].concat());
        assert_eq!(output.next().unwrap(), "one");
        scratch.save("docs/a.md", "two\n");
        assert_eq!(output.next().unwrap(), "two");
        scratch.remove("docs/a.md");
        process.wait_for_log("Resource not found");
        scratch.save("docs/a.md", "back");
        assert_eq!(output.next().unwrap(), "back");
    }
}

#[test]
fn json_is_one_line_for_each_state() {
    let scratch = Scratch::with(DOCS, &[("docs/other.md", "")]);
    let (_process, output) = watch(&scratch, &["docs:///a.md", "--json"]);
    let next = || serde_json::from_str::<Value>(&output.next().unwrap()).unwrap();
    assert_has(next()["error"].as_str().unwrap(), "not found");
    scratch.save("docs/a.md", "one\ntwo");
    assert_eq!(next()["contents"][0]["text"], "one\ntwo");
}

#[test]
fn fails_on_a_bad_uri_and_when_the_server_goes_away() {
    let scratch = Scratch::with(DOCS, &[("docs/a.md", "one")]);
    let refused = scratch.run(&["watch", "docs:///a.md?tial=1"]);
    assert_eq!(refused.code, 1);
    assert_has(refused.err, "did you mean `tail`");

    let server = scratch.listen();
    let (mut process, output) = watch(&scratch, &["docs:///a.md", "--remote", &server.url]);
    output.next();
    drop(server);
    let (code, log) = process.ended();
    assert_eq!(code, 1);
    assert_has(log, "the server has gone away");
}
