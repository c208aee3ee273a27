//! Session and stateless revisions on both transports, and misbehaving clients.

use crate::harness::*;

fn scratch() -> Scratch {
    let config = format!(
        "[server]\nname = 'shop'\nhosts = 'context.test'\norigins = 'https://app.test'\n\
         {DOCS}description = 'The manual'\n[[resources]]\nuri = 'x://{{id}}'\ntext = ''\ndescription = 'By id'"
    );
    Scratch::with(&config, &[("docs/a.md", "A")])
}

#[test]
fn every_revision_works_on_both_transports() {
    let scratch = scratch();
    let server = scratch.listen();
    for revision in ERAS {
        for mut session in [
            Session::stdio(scratch.command(&["serve"]), revision),
            Session::http(&server.url, revision),
        ] {
            let greeting = session.greeting.clone();
            assert!(
                greeting["protocolVersion"] == revision
                    || greeting["supportedVersions"] == json!(ERAS),
                "{greeting}"
            );
            assert_has(
                greeting["instructions"].as_str().unwrap(),
                "- docs:/// The manual\n- x://{id} By id\n",
            );
            assert!(greeting["capabilities"]["prompts"].is_object());

            assert_eq!(session.uris(), ["docs:///", "docs:///a.md"]);
            let templates = session.call("resources/templates/list", json!({}));
            assert_eq!(
                column(&templates["resourceTemplates"], "uriTemplate"),
                [
                    "x://{id}",
                    "docs://{/path*}",
                    "search:///{?q,in,mode,limit}",
                    "query:///{?sql,source}"
                ]
            );
            let read = session.call("resources/read", json!({ "uri": "docs:///a.md" }));
            assert_eq!(read["contents"][0]["text"], "A");
            let hints =
                if revision == MODERN { json!([0, "private"]) } else { json!([null, null]) };
            assert_eq!(json!([read["ttlMs"], read["cacheScope"]]), hints);
            session.miss("docs:///b.md");
            assert_eq!(session.complete("docs://{/path*}", "path", ""), ["a.md"]);
            assert!(
                session.complete("unknown://{x}", "x", "").is_empty()
                    && session.complete("{", "x", "").is_empty()
            );
            assert_eq!(session.call("prompts/list", json!({}))["prompts"], json!([]));
        }
    }
}

#[test]
#[cfg(unix)]
fn stdio_works_over_sockets_as_node_hosts_provide() {
    use std::os::{fd::OwnedFd, unix::net::UnixStream};
    let scratch = scratch();
    scratch.write("docs/big", numbered(40_000));
    let ((input, stdin), (output, stdout)) =
        (UnixStream::pair().unwrap(), UnixStream::pair().unwrap());
    let mut command = scratch.command(&["serve"]);
    command.stdin(OwnedFd::from(stdin)).stdout(OwnedFd::from(stdout));
    let mut session = Session::over(Process::start(command), input, output, LEGACY);
    assert_eq!(session.text("docs:///big"), numbered(40_000));
    assert_eq!(session.finish(), "");
}

#[test]
fn a_bad_message_gets_an_error_and_the_server_goes_on() {
    let scratch = scratch();
    let mut session = Session::stdio(scratch.command(&["serve"]), "2025-11-25");
    let oversized = format!(
        r#"{{"jsonrpc":"2.0","id":"big","method":"ping","params":{{"x":"{}"}}}}"#,
        "x".repeat(9 << 20)
    );
    let deep = "[".repeat(100_000);
    for (line, code, id) in [
        (&b"not json"[..], -32700, Value::Null),
        (b"{\"id\": \"\xff\"}", -32700, Value::Null),
        (deep.as_bytes(), -32700, Value::Null),
        (b"[]", -32600, Value::Null),
        (br#"{"id":"a","method":"ping"}"#, -32600, json!("a")),
        (br#"{"jsonrpc":"2.0","id":"b"}"#, -32600, json!("b")),
        (br#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#, -32600, Value::Null),
        (br#"{"jsonrpc":"2.0","id":"c","method":"nope"}"#, -32601, json!("c")),
        (
            br#"{"jsonrpc":"2.0","id":"d","method":"resources/read","params":{"uri":5}}"#,
            -32602,
            json!("d"),
        ),
        (br#"{"jsonrpc":"2.0","id":"e","method":"resources/read"}"#, -32602, json!("e")),
        (oversized.as_bytes(), -32600, json!("big")),
    ] {
        session.write(&[line, b"\n"].concat());
        let response = session.wait_for(|_| true);
        assert_eq!(
            (&response["error"]["code"], &response["id"]),
            (&json!(code), &id),
            "{response}"
        );
    }
    session.write(b"\r\n{\"jsonrpc\":\"2.0\",\"method\":\"nope\",\"params\":1}\n{\"jsonrpc\":\"2.0\",\"id\":9,\"result\":{}}\n");
    assert_eq!(session.text("docs:///a.md"), "A");
    assert_eq!(session.unclaimed(), [] as [Value; 0]);
}

#[test]
fn piped_requests_are_answered_and_nothing_else_is_printed() {
    let scratch = scratch();
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
    let requests = [("initialize", hello), ("resources/list", json!({}))];
    let lines = requests.map(|(method, params)| {
        json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params }).to_string()
    });
    scratch.write("requests", lines.join("\r\n"));
    let mut command = scratch.command(&["serve", "docs", "missing"]);
    let run = Run::of(
        command
            .env("RESOURCERY_LOG", "trace")
            .stdin(std::fs::File::open(scratch.path("requests")).unwrap()),
    );
    let replies: Value =
        run.ok().lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    assert_eq!(column(&replies, "id"), ["initialize", "resources/list"]);
    assert_eq!(scratch.run(&["serve"]).ok(), "");
}

/// A read that would take hours: counting the lines of a sparse file of a terabyte.
#[cfg(unix)]
fn endless(scratch: &Scratch) -> Value {
    scratch.write("docs/huge", numbered(2000));
    std::fs::File::options()
        .write(true)
        .open(scratch.path("docs/huge"))
        .unwrap()
        .set_len(1 << 40)
        .unwrap();
    json!({ "uri": "docs:///huge?lines=5000-" })
}

#[test]
#[cfg(unix)]
fn a_slow_read_holds_up_nothing_and_can_be_cancelled() {
    let scratch = Scratch::with(&format!("limits.timeout = '1h'\n{DOCS}"), &[("docs/a.md", "A")]);
    let mut session = scratch.serve();
    let endless = endless(&scratch);
    let cancelled = session.send("resources/read", endless.clone());
    assert_eq!(session.text("docs:///a.md"), "A");
    session.notify("notifications/cancelled", json!({ "requestId": cancelled }));

    // The host dies with work in flight.
    session.send("resources/read", endless);
    assert_eq!(session.text("docs:///a.md"), "A");
    assert_eq!(session.unclaimed(), [] as [Value; 0]);
    session.finish();
}

#[test]
#[cfg(unix)]
fn a_read_times_out() {
    let scratch = Scratch::with(&format!("limits.timeout = '50ms'\n{DOCS}"), &[]);
    let uri = endless(&scratch)["uri"].take();
    assert_has(scratch.serve().refusal(uri.as_str().unwrap()), "timed out after 50ms");
}

#[test]
fn http_binds_to_loopback_and_checks_host_and_origin() {
    let scratch = scratch();
    let server = scratch.listen();
    assert!(server.url.starts_with("http://127.0.0.1:") && server.url.ends_with("/mcp"));
    let hello = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {
        "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" },
    } });
    for (header, value, status) in [
        ("host", "localhost:1", 200),
        ("host", "context.test", 200),
        ("host", "evil.test", 403),
        ("host", "localhost.evil.test", 403),
        ("origin", "http://localhost:6274", 200),
        ("origin", "https://app.test", 200),
        ("origin", "https://app.test:8443", 403),
        ("origin", "https://evil.test", 403),
        ("origin", "null", 403),
    ] {
        assert_eq!(
            post(&server.url)
                .header(header, value)
                .body(hello.to_string())
                .send()
                .unwrap()
                .status(),
            status,
            "{value}"
        );
    }
}

#[test]
fn http_refuses_a_bad_body_and_goes_on() {
    let scratch = scratch();
    let server = scratch.listen();
    let malformed = post(&server.url).body("{").send().unwrap();
    assert_eq!(malformed.status(), 400);
    assert_eq!(malformed.json::<Value>().unwrap()["error"]["code"], -32700);
    assert_eq!(post(&server.url).body(" ".repeat((4 << 20) + 1)).send().unwrap().status(), 413);
    assert_eq!(Session::http(&server.url, MODERN).text("docs:///a.md"), "A");
}

#[test]
fn a_read_over_http_is_checked_alike_with_and_without_rmcp() {
    let scratch = Scratch::with(DOCS, &[("docs/a.txt", "\"Tea\"\n\tfor two")]);
    let server = scratch.listen();
    let answer = |request: reqwest::blocking::RequestBuilder| {
        let response = request.send().unwrap();
        let kind = response.headers().get("content-type").cloned();
        (response.status(), kind, response.text().unwrap())
    };
    let call = json!({ "name": "read", "arguments": { "uri": "docs:///a.txt" } });
    let requests = [
        stateless(&server.url, "resources/read", json!({ "uri": "docs:///a.txt" })),
        stateless(&server.url, "resources/read", json!({ "uri": "docs:///none.txt" })),
        stateless(&server.url, "resources/read", json!({ "uri": "=?base64?YQ==?=" })),
        stateless(&server.url, "tools/call", call).header("mcp-name", "read"),
    ];
    assert_has(answer(requests[0].try_clone().unwrap()).2, r#""text":"\"Tea\"\n\tfor two""#);
    let changes = [
        ("x-nothing", "a"),
        ("host", "localhost:1"),
        ("host", "localhost.example.com"),
        ("host", "localhost@example.com"),
        ("accept", "application/json"),
        ("accept", "application/json, text/event-stream;q=0"),
        ("content-type", "text/plain"),
        ("mcp-protocol-version", "2025-11-25"),
        ("mcp-method", "resources/list"),
        ("mcp-name", "docs:///b.txt"),
        ("mcp-session-id", "a"),
    ];
    for request in &requests {
        for (name, value) in changes {
            let request = || request.try_clone().unwrap();
            let header = [(name.parse().unwrap(), value.parse().unwrap())];
            let replaced = request().headers(header.into_iter().collect());
            for changed in [replaced, request().header(name, value)] {
                // rmcp handles any request that has an `Origin`.
                let by_rmcp = changed.try_clone().unwrap().header("origin", "http://localhost:2");
                assert_eq!(answer(changed), answer(by_rmcp), "{name}: {value}");
            }
        }
    }
}
