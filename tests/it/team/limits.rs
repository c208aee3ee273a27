//! The limits on each caller.

use std::io::Write;
use std::sync::{Arc, RwLock};

use super::*;

#[test]
fn a_body_over_the_limit_is_refused() {
    let scratch = team("[limits]\nbody = '2 KiB'");
    let server = scratch.listen();
    let long = json!({ "cursor": "x".repeat(2048) });
    let refused =
        stateless(&server.url, "resources/list", long).bearer_auth("guest-token").send().unwrap();
    assert_eq!(refused.status(), 413);
    assert_has(refused.text().unwrap(), "`body` limit of 2");
}

#[test]
fn each_caller_has_their_own_rate() {
    let scratch = team("[limits]\nrate = '3/h'");
    let server = scratch.listen();
    (0..3).for_each(|_| assert_eq!(read_as(&server, "guest-token").status(), 200));
    let refused = read_as(&server, "guest-token");
    assert_eq!(refused.status(), 429);
    assert!(refused.headers()["retry-after"].to_str().unwrap().parse::<u32>().unwrap() > 1000);
    assert_has(refused.text().unwrap(), "`rate` limit");
    assert_eq!(read_as(&server, "admin-token").status(), 200);
}

#[test]
fn a_caller_with_too_much_in_flight_holds_up_nobody_else() {
    let gate = Arc::new(RwLock::new(()));
    let (closed, waiting) = (gate.write().unwrap(), gate.clone());
    let upstream = Upstream::raw(move |_, stream| {
        drop(waiting.read());
        stream.write_all(&answer(200, "", "done")).unwrap();
    });
    let scratch = team(&format!(
        "[limits]\nconcurrent = 2\n[sources.api]\nkind = 'http'\nurl = '{}'\npaths = '/{{id}}'",
        upstream.url
    ));
    let server = scratch.listen();
    let mut admin = session(&server, "admin");
    let slow = ["api:///1", "api:///2"].map(|uri| {
        let id = admin.send("resources/read", json!({ "uri": uri }));
        eventually(|| !upstream.asked().is_empty());
        id
    });

    let refused = read_as(&server, "admin-token");
    assert_eq!(refused.status(), 429);
    assert_has(refused.text().unwrap(), "`concurrent` limit of 2");
    assert_eq!(read_as(&server, "guest-token").status(), 200);
    let disguised = post(&server.url)
        .header("mcp-protocol-version", LEGACY)
        .header("mcp-method", "subscriptions/listen");
    assert_eq!(disguised.bearer_auth("admin-token").send().unwrap().status(), 429);

    drop(closed);
    slow.iter().for_each(|id| drop(admin.wait_for(|message| message["id"] == *id)));
    eventually(|| read_as(&server, "admin-token").status() == 200);
}

#[test]
fn subscriptions_are_counted_for_each_caller() {
    let scratch = team("[limits]\nsubscriptions = 2");
    let server = scratch.listen();
    let connect = |token| Session::http_as(&server.url, LEGACY, Some(token));
    let (mut first, mut second) = (connect("guest-token"), connect("guest-token"));
    first.subscribe(&["docs:///open/1", "docs:///open/2"]);
    let refused = second.request("resources/subscribe", json!({ "uri": "docs:///open/3" }));
    assert_has(refused["error"]["message"].as_str().unwrap(), "`subscriptions`");
    connect("admin-token").subscribe(&["docs:///open/3"]);
    first.call("resources/unsubscribe", json!({ "uri": "docs:///open/1" }));
    second.subscribe(&["docs:///open/3"]);
}
