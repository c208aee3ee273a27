//! What is said when the cluster, or the config, is at fault.

use std::sync::{Arc, Mutex};

use super::*;

#[test]
#[ignore = "needs OpenSearch"]
fn a_partial_answer_says_so() {
    let damage = Arc::new(Mutex::new(json!({})));
    let shared = damage.clone();
    let cluster = Cluster::behind(move |asked| {
        let mut found = OpenSearch::ok(&asked.method, &asked.target, &asked.body);
        found.as_object_mut()?.extend(shared.lock().unwrap().as_object()?.clone());
        Some((200, found.to_string()))
    });
    cluster.fill("app-1", &[json!({ "@timestamp": time(0), "level": "info", "n": 1 })]);
    let mut session = cluster.serve(&["app"], "");
    let failure = json!({ "index": "app-1", "reason": { "type": "node_disconnected_exception", "reason": HIDDEN } });
    for (change, notice) in [
        (
            json!({ "_shards": { "total": 3, "successful": 2, "failed": 1, "failures": [failure] } }),
            "1 of 3 shards failed (node_disconnected_exception in app-1)",
        ),
        (
            json!({ "_shards": { "total": 3, "successful": 1, "failed": 0 } }),
            "2 of 3 shards failed",
        ),
        (json!({ "timed_out": true }), "the cluster timed out"),
    ] {
        *damage.lock().unwrap() = change;
        for question in [
            "",
            "tail=1",
            "level=error",
            "columns=n,count()",
            "where=n.eq.2",
            "as=stats",
            "as=patterns",
            "grep=x&columns=count()",
        ] {
            let notices = notices(&session.read(&format!("os:///app?{question}")));
            assert_has(&notices, notice);
            ["There are no such", HIDDEN].iter().for_each(|text| assert_lacks(&notices, text));
        }
        assert_has(
            session
                .tool("query", json!({ "sql": "SELECT count(*) FROM \"os:///app\"" }))
                .to_string(),
            notice,
        );
    }
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_wrong_pattern_or_time_field_says_what_to_do() {
    let cluster = Cluster::new();
    cluster.fill("app-1", &[json!({ "@timestamp": time(0), "n": 1 })]);
    cluster.fill("orders-1", &[json!({ "placed": time(0) })]);
    cluster.fill("teas-1", &[json!({ "name": "sencha" })]);
    cluster.create("empty-1", 1, json!({}));
    let mut session = cluster
        .serve(&["app", "gone", "orders", "teas", "empty"], "indices.typo = 'src-no-such-index'");
    assert_has(session.refusal("os:///gone"), "correct `indices.gone`");
    assert_has(
        session.refusal("os:///typo?columns=count()"),
        "no index matches `src-no-such-index`",
    );
    assert_has(notices(&session.read("os:///*?tail=1")), "`gone` is left out");
    let unnamed = session.refusal("os:///orders");
    ["set `time_field`", "placed"].iter().for_each(|text| assert_has(&unnamed, text));
    assert_eq!(
        session.json("os:///teas?columns=name,time"),
        json!([{ "name": "sencha", "time": null }])
    );
    assert_has(session.refusal("os:///teas?since=1h"), "has no date field");
    assert_eq!(session.text("os:///empty?since=1h&columns=level,count()"), "[]");
    assert_ne!(cluster.scratch.run(&["check"]).code, 0);
    assert_has(
        cluster.serve(&["app"], "time_field = '@timestmp'").refusal("os:///app"),
        "`@timestamp`",
    );
    assert_has(
        cluster.serve(&["app"], "time_field = 'n'").refusal("os:///app"),
        "is not an indexed date",
    );
}

#[test]
fn a_cluster_that_refuses_or_is_down_says_what_to_do() {
    let refusal = |url: &str| {
        let config =
            format!("[sources.os]\nkind = 'opensearch'\nurl = '{url}'\nindices.app = 'logs-*'");
        Scratch::with(&config, &[]).serve().refusal("os:///app?tail=1")
    };
    for (status, body, advice) in [
        (401, "Unauthorized", "give credentials"),
        (403, r#"{"error":{"type":"security_exception"}}"#, "the right to read `logs-*`"),
        (404, "<html>no</html>", "check that `url`"),
        (200, "<html>Sign in</html>", "check `url`"),
        (500, "{}", "check the cluster's health"),
    ] {
        assert_has(refusal(&Upstream::start(move |_| answer(status, "", body)).url), advice);
    }
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    assert_has(refusal(&format!("http://{closed}")), "check that the cluster is up");
}

#[test]
fn a_pattern_that_would_mean_every_index_is_refused() {
    for pattern in ["", "..", "a,,b"] {
        let config = format!(
            "[sources.os]\nkind = 'opensearch'\nurl = 'https://search.example.com'\nindices.app = '{pattern}'"
        );
        let run = Scratch::with(&config, &[]).run(&["check"]);
        assert_has(run.out + &run.err, "`indices.app` must name an index");
    }
}
