//! Questions, which the cluster answers.

use super::*;

/// Requests in the style of ECS, whose loggers write some keys with dots and some nested.
fn requests(count: i64) -> Cluster {
    let cluster = Cluster::new();
    let entry = |n: i64| {
        let mut entry = json!({
            "@timestamp": time(n * 40_000 + 250),
            "log.level": (["info", "INFO", "WARN", "warning", "error"][(n % 5) as usize]),
            "message": format!("{} order {n}", ["Paid", "Timeout of", "Lost"][(n % 3) as usize]),
            "url": { "path": (["/api/tea", "/api/milk", "/a*b", "/health"][(n % 4) as usize]) },
            "bytes": n * 7919 % 10_007,
            "share": (n % 8) as f64 / 8.0 + 0.0625,
            "cached": n % 7 == 0,
            "id": format!("r{}", n * 31 % count),
        });
        if n % 6 > 0 {
            entry["region"] = ["eu", "us", "asia"][(n % 11 % 3) as usize].into();
        }
        entry
    };
    let documents = Vec::from_iter((0..count).map(entry));
    let keyword = json!({ "type": "keyword", "ignore_above": 1024 });
    let mapping = json!({ "message": { "type": "text" }, "log.level": keyword, "id": keyword, "share": { "type": "double" } });
    for (index, half) in ["web-1", "web-2"].into_iter().zip(documents.chunks(count as usize / 2)) {
        cluster.create(index, 2, mapping.clone());
        cluster.add(index, half);
    }
    cluster
}

#[test]
#[ignore = "needs OpenSearch"]
fn aggregates_are_those_of_a_file_and_fetch_no_document() {
    let cluster = requests(3000);
    let mut session = cluster.serve(&["web"], "");
    for question in [
        "columns=count()",
        "columns=level,count(),count(region),count(level)",
        "columns=minute(time),count()&level=error",
        "columns=day(time),hour(time),level,sum(bytes)&order=-sum(bytes)&limit=7",
        "columns=month(@timestamp),min(time),max(time),distinct(hour(time))",
        "columns=region,cached,min(bytes),max(bytes),avg(bytes),sum(share),avg(share)",
        "columns=url.path,distinct(region),distinct(id),min(region),max(id)",
        "columns=region,count()&where=count().gt.700&as=csv",
        "columns=share,count(),sum(share)&where=share.ge.0.5",
        "columns=count()&where=region.ne.eu",
        "columns=count()&where=region.not.in.(eu,us)&where=cached.eq.true",
        "columns=count()&where=region.null&where=bytes.not.lt.5000",
        "columns=count()&where=bytes.gt.99.5&where=bytes.le.99999999999",
        "columns=count(),sum(bytes),max(time)&where=region.eq.mars",
        "columns=region,count()&where=region.gt.b",
        "columns=region,avg(bytes)&where=url.path.like./API/*",
        "columns=url.path,count()&where=url.path.like.*%5C**",
        "columns=count()&where=url.path.eq./a*",
        "columns=count()&where=url.path.not.like.*tea",
        "columns=level,count()&where=level.ge.warn",
        "columns=count()&where=level.not.eq.warn",
        "columns=count()&where=time.gt.2024-01-15T10:00:00.25Z&where=time.le.2024-01-16",
        "columns=count()&where=time.eq.2024-01&where=hour(time).ne.2024-01-15T09",
        "columns=stream,count()&where=day(time).in.(2024-01-14,2024-01-16)",
    ] {
        same(&mut session, &format!("web?{question}"));
        assert_eq!(cluster.fetched(), 0, "{question}");
    }
}

#[test]
#[ignore = "needs OpenSearch"]
fn rows_are_those_of_a_file() {
    let cluster = requests(3000);
    let mut session = cluster.serve(&["web"], "");
    for (question, most_fetched) in [
        ("limit=3", 4),
        ("order=-time&limit=3&as=csv", 4),
        ("columns=id,bytes&order=-bytes&limit=5", 6),
        ("columns=region,bytes&order=region,-bytes&limit=5", 6),
        ("columns=region,time&order=-region,-time&limit=5", 6),
        ("where=url.path.eq./health&where=bytes.lt.500&limit=9", 10),
        ("where=message.like.*timeout%20of*%2012*&columns=message", 1001),
        ("where=message.eq.Lost%20order%2017", 1001),
        ("where=id.eq.r31&as=table", 1001),
        ("columns=median(bytes),p99(share)&level=error", 1001),
        ("columns=level,id&order=level,id&limit=5", 4000),
        ("where=message.not.like.*o*&columns=count()", 4000),
        ("as=stats", 8000),
    ] {
        assert!(same(&mut session, &format!("web?{question}")).len() > 2, "{question}");
        let fetched = cluster.fetched();
        assert!((1..=most_fetched).contains(&fetched), "{question}: {fetched}");
    }
    let mut sql = |source: &str| {
        let sql = format!(
            "SELECT region, sum(bytes) FROM \"{source}:///web\" WHERE id IN ('r1', 'r2', 'r3') AND level IN ('INFO', 'warn') GROUP BY 1"
        );
        session.tool("query", json!({ "sql": sql }))["content"][0].take()
    };
    assert_eq!(sql("os")["text"], sql("lines")["text"]);
    let last = cluster.searches().pop().unwrap().to_string();
    [r#"{"id":["r1","r2","r3"]}"#, "warning"].iter().for_each(|part| assert_has(&last, part));
    assert_has(session.refusal("os:///web?columns=region.keyword,count()"), "without `.keyword`");
    assert_has(session.refusal("os:///web?columns=regoin"), "`region`");
    assert_has(session.refusal("os:///web?columns=url.pth,count()"), "`url.path`");
    assert_has(session.refusal("os:///web?columns=sum(region)"), "needs numbers");
}

#[test]
#[ignore = "needs OpenSearch"]
fn over_many_entries_an_estimate_says_that_it_is_one() {
    let cluster = requests(56_000);
    let mut session = cluster.serve(&["web"], "");
    let answer = session.read("os:///web?columns=distinct(id),median(bytes),count()");
    let row = &serde_json::from_str::<Value>(answer[0]["text"].as_str().unwrap()).unwrap()[0];
    assert_eq!(row["count()"], 56_000);
    for (name, truth) in [("distinct(id)", 56_000.0), ("median(bytes)", 5003.0)] {
        assert!((row[name].as_f64().unwrap() / truth - 1.0).abs() < 0.03, "{row}");
        assert_has(notices(&answer), &format!("`{name}` is the cluster's estimate"));
    }
    // Each estimate takes memory in the cluster, so few groups are asked for at a time.
    assert_eq!(
        session.json("os:///web?columns=hour(time),p95(bytes)").as_array().unwrap().len(),
        623
    );
    let sizes = cluster
        .searches()
        .into_iter()
        .filter_map(|body| body["aggs"]["groups"]["composite"]["size"].as_u64());
    assert_eq!(Vec::from_iter(sizes), [200; 4]);
    let exact = session.read("os:///web?columns=distinct(region)");
    assert_eq!(
        (&exact[0]["text"], notices(&exact).contains("estimate")),
        (&json!(r#"[{"distinct(region)":3}]"#), false)
    );
    let top = session.read("os:///web?columns=id,count()&order=-count()&limit=2");
    assert_has(notices(&top), "each shard gave only its largest");
    same(&mut session, "web?columns=bytes,count()&order=-count(),bytes&limit=20");
    assert_eq!(cluster.fetched(), 0);

    same(&mut session, "web?columns=level,region,cached,share&as=stats");
    let stats = session.json("os:///web?columns=url,id&as=stats");
    assert_eq!((&stats["rows"], &stats["columns"][0]["nulls"]), (&json!(56_000), &json!(0)));
    assert_eq!(stats["columns"][0]["estimated"], json!(["distinct", "top"]));
    assert_eq!(cluster.fetched(), 4000);
}
