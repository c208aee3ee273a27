//! Indices that hold something else than their documents say.

use super::*;

fn entries(fields: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let entry = |(mut entry, number): (Value, i64)| {
        entry["@timestamp"] = time(number * 1000).into();
        entry
    };
    fields.into_iter().zip(0..).map(entry).collect()
}

#[test]
#[ignore = "needs OpenSearch"]
fn what_the_index_alters_is_answered_from_the_documents() {
    let (cluster, long) = (Cluster::new(), "long ".repeat(60) + "needle");
    let mapping = json!({
        "host": { "type": "keyword", "normalizer": "lowercase" },
        "short": { "type": "keyword", "ignore_above": 4 },
        "prose": { "type": "text", "analyzer": "english" },
        "off": { "type": "object", "enabled": false },
        "items": { "type": "nested" },
        "client": { "type": "ip" },
        "peer": { "type": "alias", "path": "client" },
    });
    cluster.create("app-1", 1, mapping);
    cluster.add("app-1", &entries([
        json!({ "msg": "tea", "took": 1, "tags": "a", "host": "A", "short": "ab", "code": "x", "price": 0.1, "big": 9_007_199_254_740_993u64 }),
        json!({ "msg": long, "took": 1.5, "tags": ["a", "b"], "host": "a", "short": "abcdef", "price": 0.2, "note": long }),
        json!({ "prose": "the running dogs", "off": { "a": 1 }, "items": [{ "n": 2 }], "client": "10.0.0.1", "note": "" }),
        json!({ "msg": "tea", "took": null, "tags": ["c"], "stream": "stderr", "version": "3.10", "big": 5 }),
        json!({ "msg": "milk", "version": "3.9", "note": "b" }),
    ]));
    cluster.fill("app-2", &[json!({ "code": 7, "@timestamp": time(9000), "msg": "tea" })]);
    let mut session = cluster.serve(&["app"], "");
    for question in [
        "columns=message,count()",
        "columns=count()&where=message.like.*needle",
        "columns=count()&where=message.like.*running*",
        "columns=note,count(),max(time)",
        "columns=note&order=-note",
        "columns=count()&where=note.ne.b",
        &format!("columns=count()&where=note.eq.{}", long.replace(' ', "%20")),
        "columns=sum(took),count(took)",
        "columns=count()&where=took.gt.1",
        "columns=tags,count()",
        "columns=count()&where=tags.ne.a",
        "columns=tags.1&where=tags.like.*b*",
        "columns=host,count()",
        "columns=short,count()",
        "columns=prose&where=prose.like.*the%20running*",
        "columns=count()&where=off.a.eq.1",
        "columns=sum(items.0.n),count(items)",
        "columns=code,count()",
        "columns=count()&where=code.eq.x",
        "columns=client,count()&where=client.ne.nowhere",
        "columns=sum(price),min(price)&where=price.ge.0.1",
        "columns=max(big),sum(big)",
        "columns=version&order=version",
        "columns=stream_2,count()",
    ] {
        same(&mut session, &format!("app?{question}"));
    }
    assert_has(notices(&session.read("os:///app?columns=sum(price)")), "32-bit");
    assert_has(session.refusal("os:///app?where=peer.eq.10.0.0.1"), "not in the entries");
}

#[test]
#[ignore = "needs OpenSearch"]
fn levels_are_found_as_in_a_file() {
    let cluster = Cluster::new();
    cluster.fill("pino-1", &entries([10, 30, 40, 50, 60].map(|level| json!({ "level": level }))));
    cluster.fill(
        "ecs-1",
        &entries(["wArN", "info", "Error"].map(|level| json!({ "log": { "level": level } }))),
    );
    cluster.fill(
        "docker-1",
        &entries(["ERROR boom\n", "INFO fine\n"].map(|line| json!({ "log": line }))),
    );
    cluster.fill(
        "mixed-1",
        &entries([
            json!({ "level": "error", "status": 200 }),
            json!({ "status": 500 }),
            json!({ "level": "info", "status": 500 }),
        ]),
    );
    cluster.fill("mixed-2", &[json!({ "level": 50, "@timestamp": time(9000) })]);
    cluster.create("text-1", 1, json!({ "severity": { "type": "text" } }));
    cluster.add(
        "text-1",
        &entries(["ERROR", "no error", "info"].map(|level| json!({ "severity": level }))),
    );
    cluster.create("loose-1", 1, json!({ "@timestamp": { "type": "date" } }));
    OpenSearch::ok(
        "PUT",
        &format!("/{}loose-1/_mapping", cluster.node.name),
        r#"{"dynamic":false}"#,
    );
    cluster.add("loose-1", &entries(["error", "info"].map(|level| json!({ "lvl": level }))));
    cluster.fill("none-1", &entries([json!({ "message": "tea" })]));
    let mut session =
        cluster.serve(&["pino", "ecs", "docker", "mixed", "text", "loose", "none"], "");
    for stream in ["pino", "ecs", "docker", "mixed", "text", "loose"] {
        assert!(!same(&mut session, &format!("{stream}?level=warn")).is_empty(), "{stream}");
        for question in [
            "columns=level,count()",
            "level=error&columns=count()",
            "where=level.lt.error&columns=time",
        ] {
            same(&mut session, &format!("{stream}?{question}"));
        }
    }
    same(&mut session, "*?level=error&columns=stream,count()");
    assert_has(notices(&session.read("os:///none?level=error")), "No entry here has a level");
}

#[test]
#[ignore = "needs OpenSearch"]
fn times_may_have_any_format_and_precision_or_be_missing() {
    let cluster = Cluster::new();
    cluster.create("app-1", 1, json!({ "at": { "type": "date", "format": "dd.MM.yyyy HH:mm" } }));
    cluster.add("app-1", &[json!({ "at": "15.01.2024 09:31", "n": 3 }), json!({ "n": 1 })]);
    cluster.create("app-2", 1, json!({ "at": { "type": "date_nanos" } }));
    cluster.add("app-2", &[json!({ "at": "2024-01-15T09:30:00.000000007Z", "n": 2 })]);
    cluster.fill("app-3", &[json!({ "n": 0 })]);
    let mut session = cluster.serve(&["app"], "time_field = 'at'");
    for (question, expected) in [
        (
            "columns=n,time",
            "n,time\n0,\n1,\n2,2024-01-15T09:30:00.000000007Z\n3,2024-01-15T09:31:00Z\n",
        ),
        (
            "columns=min(time),count(time)",
            "min(time),count(time)\n2024-01-15T09:30:00.000000007Z,2\n",
        ),
        (
            "columns=minute(time),count()",
            "minute(time),count()\n,2\n2024-01-15T09:30,1\n2024-01-15T09:31,1\n",
        ),
        ("columns=n&since=1900-01-01&until=2024-01-15T09:30:00.000000008Z", "n\n2\n"),
        ("columns=n&order=-time&limit=1", "n\n3\n"),
    ] {
        assert_eq!(
            session.text(&format!("os:///app?{question}&as=csv")).replace('\r', ""),
            expected
        );
    }
    assert_has(notices(&session.read("os:///app?since=2024-01-01")), "app-3, so `since`");
}

#[test]
#[ignore = "needs OpenSearch"]
fn the_cluster_finds_a_message_under_each_stream_s_own_key() {
    let cluster = Cluster::new();
    let messages =
        |key: &str| entries((0..1200).map(|n| json!({ key: format!("order {n} is Paid") })));
    cluster.fill("app-1", &messages("msg"));
    cluster.fill("job-1", &messages("message"));
    cluster.create("web-1", 1, json!({ "message": { "type": "text" } }));
    cluster.add("web-1", &messages("message"));
    let mut session = cluster.serve(&["app", "job", "web"], "");
    let answer =
        same(&mut session, "*?where=message.like.*1155%20is%20paid&columns=stream,count()");
    assert_eq!(answer.matches(r#""count()":1}"#).count(), 3);
    assert!(cluster.searches().iter().all(|body| body["search_after"].is_null()));
}

#[test]
#[ignore = "needs OpenSearch"]
fn digits_that_a_float_drops_still_count() {
    let cluster = Cluster::new();
    let amounts = [1_234_567.91, 1_234_567.88, 1_234_567.89, 2.5];
    cluster
        .fill("app-1", &entries(amounts.map(|amount| json!({ "amount": amount, "price": 0.1 }))));
    let mut session = cluster.serve(&["app"], "");
    for question in [
        "where=amount.eq.1234567.89",
        "where=amount.gt.1234567.89&columns=count()",
        "where=amount.not.lt.1234567.89",
        "where=price.lt.0.100000001",
        "order=-amount",
        "columns=amount,count()",
        "columns=distinct(amount)",
    ] {
        same(&mut session, &format!("app?{question}"));
    }
    cluster.fetched();
    assert_has(notices(&session.read("os:///app?columns=max(amount)")), "about 7 digits");
    assert!(cluster.fetched() < 100);
}

#[test]
#[ignore = "needs OpenSearch"]
fn indices_that_differ_and_entries_that_change_over_time_are_noticed() {
    let cluster = Cluster::new();
    let took = (0..3000).map(|n| json!({ "took": if n < 2990 { json!(1) } else { json!(0.75) } }));
    cluster.fill("late-1", &entries(took));
    let text = json!({ "type": "text" });
    let short = json!({ "type": "text", "fields": { "keyword": { "type": "keyword", "ignore_above": 2 } } });
    for (stream, properties) in [
        ("text", json!({ "svc": text, "level": text })),
        ("short", json!({ "svc": short })),
        ("loose", json!({})),
    ] {
        let documents = entries([json!({ "svc": "api", "level": "error" })]);
        cluster.fill(&format!("{stream}-1"), &documents);
        let index = format!("{stream}-2");
        cluster.create(&index, 1, properties);
        let mapping = json!({ "dynamic": stream != "loose", "properties": { "@timestamp": { "type": "date" } } });
        OpenSearch::ok(
            "PUT",
            &format!("/{}{index}/_mapping", cluster.node.name),
            &mapping.to_string(),
        );
        cluster.add(&index, &documents);
    }
    cluster.create("simple-1", 1, json!({ "message": { "type": "text", "analyzer": "simple" } }));
    cluster.add("simple-1", &entries([json!({ "message": "order failed id=1003" })]));
    let overlap = format!("indices.zall = '{}text-1'", cluster.node.name);
    let mut session = cluster.serve(&["late", "text", "short", "loose", "simple"], &overlap);
    same(&mut session, "late?columns=sum(took)");
    same(&mut session, "simple?where=message.like.*1003*");
    for stream in ["text", "short", "loose"] {
        for question in [
            "where=svc.eq.api&columns=count()",
            "where=svc.ne.api",
            "level=error",
            "columns=level,svc,count()",
        ] {
            same(&mut session, &format!("{stream}?{question}"));
        }
    }
    assert_has(notices(&session.read("os:///*?where=stream.eq.zall")), "`zall` shares indices");
}
