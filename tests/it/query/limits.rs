//! What one statement may use.

use super::*;

const ENDLESS: &str = "WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s)";

/// A shop with `docs:///n.csv`, whose column `n` counts from 1 to `rows`.
fn counting(rows: usize, extra_config: &str) -> Scratch {
    let scratch = shop(extra_config);
    scratch.write("docs/n.csv", "n\n".to_owned() + &numbered(rows).replace("line ", ""));
    scratch
}

#[test]
#[cfg(target_os = "linux")]
fn a_timeout_or_a_cancellation_stops_the_work() {
    let slow = uri(&format!("{ENDLESS} SELECT count(*) FROM s, 'docs:///sales.csv'"));
    shop("[limits]\ntimeout = '1s'")
        .serve()
        .assert_stops_at_timeout(&uri(&format!("{ENDLESS} SELECT count(*) FROM s")));

    let scratch = shop("[limits]\ntimeout = '10m'");
    let mut session = scratch.serve();
    let before = session.process().cpu_ticks();
    let id = session.send("resources/read", json!({ "uri": slow }));
    eventually(|| session.process().cpu_ticks() > before + 30);
    session.notify("notifications/cancelled", json!({ "requestId": id }));
    session.process().assert_goes_idle();
}

#[test]
fn each_statement_has_its_own_memory() {
    let scratch = shop("");
    let mut session = scratch.serve();
    // It holds 4 MB for each blob while it counts.
    let hold = |blobs: usize| {
        let blobs = Vec::from_iter((0..blobs).map(|n| format!("zeroblob(4000000 + {n}) || ''")));
        let count = "SELECT count(*) FROM (SELECT n FROM s LIMIT 50000)";
        uri(&format!("{ENDLESS} SELECT min({}, ({count})) AS n", blobs.join(", ")))
    };
    // Together, the first two are over the limit.
    let sent =
        [40, 40, 80].map(|blobs| session.send("resources/read", json!({ "uri": hold(blobs) })));
    let [first, second, third] = sent.map(|id| session.wait_for(|message| message["id"] == id));
    for fits in [first, second] {
        assert_eq!(fits["result"]["contents"][0]["text"], r#"[{"n":50000}]"#, "{fits}");
    }
    assert_has(third.to_string(), "limit of 256 MiB of memory");
    assert_has(error(&mut session, "SELECT zeroblob(5000000)"), "limit of 4 MiB");
}

#[test]
fn the_tables_of_a_join_count_as_memory() {
    let scratch = shop("");
    // The blobs leave less than 5 MB, and a cell that is kept takes 25 bytes.
    let names = Vec::from_iter((0..1000).map(|n| format!("c{n}")));
    scratch
        .write("docs/wide.csv", names.join(",") + &format!("\n1{}", ",a".repeat(999)).repeat(240));
    let blobs = Vec::from_iter((0..64).map(|n| format!("zeroblob(4000000 + {n}) || ''")));
    let join = "SELECT count(w.c999) FROM 'docs:///sales.csv' s CROSS JOIN 'docs:///wide.csv' w ON w.c0 = s.id";
    let sql = format!("SELECT min({}, ({join}))", blobs.join(", "));
    assert_has(error(&mut scratch.serve(), &sql), "A join keeps \"docs:///wide.csv\" in memory");
}

/// Were the inner table read for each outer row, this would pass the limit on rows.
#[test]
fn a_join_does_not_go_through_a_table_for_each_row() {
    let scratch = counting(20_000, "");
    let mut session = scratch.serve();
    for sql in [
        "SELECT count(*) AS n FROM 'docs:///n.csv' a JOIN 'docs:///n.csv' b ON b.n = a.n + 1",
        "SELECT count(*) AS n FROM 'docs:///n.csv' a WHERE (SELECT 1 FROM 'docs:///n.csv' b WHERE b.n = a.n + 1)",
    ] {
        assert_eq!(answer(&mut session, sql), r#"[{"n":19999}]"#);
    }
}

#[test]
#[ignore = "takes many seconds"]
fn rows_are_limited() {
    let scratch = counting(8000, "[limits]\ntimeout = '10m'");
    let run = scratch.run(&["query", "SELECT count(*) FROM 'docs:///n.csv' a, 'docs:///n.csv' b"]);
    assert_has(run.err, "limit of 50 million rows");
}

#[test]
fn size_tables_and_nesting_are_limited() {
    let scratch = shop(
        r#"[[resources]]
        uri = 'loop://{n}'
        from = 'query:///?sql=SELECT * FROM "loop://{n}"'"#,
    );
    let mut session = scratch.serve();
    assert_has(error(&mut session, &format!("SELECT '{}'", "a".repeat(20_000))), "limit of 15 KiB");
    let union = |count| {
        let select = |n| format!("SELECT id FROM 'docs:///sales.csv?limit={n}'");
        Vec::from_iter((1..=count).map(select)).join(" INTERSECT ")
    };
    assert_has(answer(&mut session, &union(32)), r#"[{"id":1}]"#);
    assert_has(error(&mut session, &union(33)), "limit of 32 tables");
    assert_has(session.refusal("loop://1"), "deeper than the limit of 3");
}
