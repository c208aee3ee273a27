//! Health, metrics, logs and stopping.

use std::sync::{Arc, RwLock};

use super::*;

#[test]
fn health_is_open_and_metrics_are_not() {
    let scratch = team("");
    let server = scratch.listen();
    assert_eq!(get(&server.at("/healthz")).send().unwrap().text().unwrap(), "ok\n");
    assert_eq!(get(&server.at("/metrics")).send().unwrap().status(), 401);

    let _stream = stream_of(&server, "guest-token");
    read_as(&server, "guest-token");
    let metrics =
        get(&server.at("/metrics")).bearer_auth("admin-token").send().unwrap().text().unwrap();
    assert_has(&metrics, "resourcery_requests_total{method=\"resources/read\",outcome=\"ok\"} 1\n");
    assert_has(&metrics, "resourcery_subscriptions 1\n");
    ["docs:", "guest"].iter().for_each(|part| assert_lacks(&metrics, part));
}

#[test]
fn logs_can_be_json() {
    let scratch = team("");
    let mut command = scratch.command(&["serve", "--http", "0"]);
    command.env("RESOURCERY_LOG_FORMAT", "json");
    let line: Value =
        serde_json::from_str(&Process::start(command).wait_for_log("http://")).unwrap();
    assert!(line["level"] == "INFO" && line["timestamp"].is_string(), "{line}");
}

#[test]
fn a_stop_finishes_the_reads_in_flight_and_ends_the_streams() {
    let gate = Arc::new(RwLock::new(()));
    let (closed, waiting) = (gate.write().unwrap(), gate.clone());
    let upstream = Upstream::start(move |_| {
        drop(waiting.read());
        answer(200, "", "done")
    });
    let scratch =
        team(&format!("[sources.api]\nkind = 'http'\nurl = '{}'\npaths = '/a'", upstream.url));
    let mut server = scratch.listen();
    let (stream, mut admin) = (stream_of(&server, "guest-token"), session(&server, "admin"));
    let id = admin.send("resources/read", json!({ "uri": "api:///a" }));
    eventually(|| !upstream.asked().is_empty());

    server.process.terminate();
    wait_for_end(&stream);
    drop(closed);
    assert_eq!(
        admin.wait_for(|message| message["id"] == id)["result"]["contents"][0]["text"],
        "done"
    );
    assert_eq!(server.process.ended().0, 0);
}
