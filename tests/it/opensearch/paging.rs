//! Long answers, past the 10,000 hits that a cluster gives without `search_after`.

use super::*;

const COUNT: i64 = 12_000;

/// All but a few entries have the same time, so that many in different shards sort alike.
fn ties() -> Cluster {
    let cluster = Cluster::new();
    let entry = |n: i64| json!({ "@timestamp": time(n / 11_500), "n": n, "kind": (["b", "a"][n as usize % 2]), "odd": (n % 3 > 0).then_some(n % 2) });
    cluster.create("app-1", 4, json!({}));
    cluster.add("app-1", &Vec::from_iter((0..COUNT).map(entry)));
    cluster
}

/// The `n` of each row or line. Two servers take turns, as replicas would.
fn numbers(servers: &mut [Session; 2], uri: &str) -> Vec<i64> {
    let (mut numbers, mut next) = (Vec::new(), Some(uri.to_owned()));
    while let Some(uri) = next {
        servers.swap(0, 1);
        let contents = servers[0].read(&uri);
        let number = |rest: &str| rest.split([',', '}']).next().unwrap().parse::<i64>().unwrap();
        numbers.extend(contents[0]["text"].as_str().unwrap().split("\"n\":").skip(1).map(number));
        next = next_uri(&contents);
    }
    numbers
}

#[test]
#[ignore = "needs OpenSearch"]
fn parts_neither_skip_nor_repeat() {
    let cluster = ties();
    let mut servers = [(); 2].map(|()| cluster.serve(&["app"], "[limits]\nread = 50000"));
    let whole = numbers(&mut servers, "os:///app");
    assert_eq!(numbers(&mut servers, "os:///app?columns=n"), whole);
    assert_eq!(numbers(&mut servers, "os:///app?tail=2500"), whole[whole.len() - 2500..]);
    assert!(cluster.searches().iter().any(|body| body["search_after"].is_array()));
    for question in [
        "",
        "columns=n&order=-time",
        "columns=n&order=odd",
        "columns=n&order=-odd",
        "columns=n&order=kind",
        "columns=n,count()",
    ] {
        let mut found = numbers(&mut servers, &format!("os:///app?{question}"));
        found.sort();
        assert!(found.into_iter().eq(0..COUNT), "{question}");
    }
    assert!(
        numbers(&mut servers, "os:///app?columns=n&order=-n&limit=11000")
            .into_iter()
            .eq((1000..COUNT).rev())
    );
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_late_part_costs_no_more_than_an_early_one_and_ignores_newer_entries() {
    let cluster = ties();
    let mut session = cluster.serve(&["app"], "[limits]\nread = 20000");
    let (mut next, mut rows) = (Some("os:///app?columns=n&order=-n".to_owned()), 0);
    while let Some(uri) = next {
        let contents = session.read(&uri);
        (next, rows) =
            (next_uri(&contents), rows + contents[0]["text"].as_str().unwrap().lines().count());
        assert!(cluster.fetched() < 9000, "{uri}");
        cluster.add("app-1", &[json!({ "@timestamp": time(rows as i64), "n": -1 })]);
    }
    assert_eq!(rows as i64, COUNT);
}

#[test]
#[ignore = "needs OpenSearch"]
fn text_past_the_limit_is_on_further_pages() {
    let cluster = Cluster::new();
    cluster.create(
        "app-1",
        1,
        json!({ "pad": { "type": "keyword", "index": false, "doc_values": false } }),
    );
    let entry = |n: i64| json!({ "@timestamp": time(n), "mark": format!("m{n}x"), "pad": "-".repeat(9000) });
    cluster.add("app-1", &Vec::from_iter((0..2100).map(entry)));
    let mut session = cluster.serve(&["app"], "");
    let first = session.read("os:///app?grep=m2099x");
    assert_has(notices(&first), "No line on this page of the source matches");
    assert_has(session.text(&next_uri(&first).unwrap()), "m2099x");
    let last = session.read("os:///app?grep=m2099x&tail=1");
    assert_has(last[0]["text"].as_str().unwrap(), "m2099x");
    assert_has(notices(&last), "until=2024-01-15T00:00:00.101Z");
}
