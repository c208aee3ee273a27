//! An answer is a resource like any other.

use super::*;

const COUNT_TO_500: &str =
    "WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s LIMIT 500) SELECT n FROM s";

fn numbers(parts: &[String]) -> Vec<u64> {
    let rows = parts.iter().flat_map(|part| serde_json::from_str::<Vec<Value>>(part).unwrap());
    rows.map(|row| row["n"].as_u64().unwrap()).collect()
}

#[test]
fn it_comes_in_parts_and_takes_views() {
    let scratch = shop("[limits]\nread = 1000\ntool = 2000");
    let (mut session, all) = (scratch.serve(), uri(COUNT_TO_500));
    let parts = session.parts(&all);
    assert!(parts.len() > 3);
    assert_eq!(numbers(&parts), Vec::from_iter(1..=500));
    assert_eq!(
        numbers(&session.parts(&format!("{all}&where=n.gt.100"))),
        Vec::from_iter(101..=500)
    );
    assert_eq!(session.parts(&format!("{all}&as=csv")).concat().lines().count(), 501);
    assert_has(session.text(&format!("{all}&as=table")), "| n |");
    assert_eq!(session.json(&format!("{all}&columns=sum(n)")), json!([{ "sum(n)": 125250 }]));

    let endless = answer(&mut session, &COUNT_TO_500.replace(" LIMIT 500", ""));
    assert!(endless.len() <= 2000, "{}", endless.len());
    assert!(session.text(endless.rsplit(' ').next().unwrap()).starts_with("[{\"n\":"));
}

#[test]
fn a_later_part_is_refused_if_the_rows_before_it_have_changed() {
    let scratch = shop("[limits]\nread = 16");
    let mut session = scratch.serve();
    let next = next_uri(&session.read(&uri("SELECT id FROM 'docs:///sales.csv'"))).unwrap();
    scratch.write("docs/sales.csv", SALES.replace("\n1,1,", "\n0,1,"));
    assert_has(session.refusal(&next), "start again");
}

#[test]
fn columns_of_one_name_are_all_given() {
    let scratch = shop("");
    scratch.write("docs/a.json", r#"[{"k": 1, "K": 2}]"#);
    let both = answer(&mut scratch.serve(), "SELECT *, 3 AS k FROM 'docs:///a.json'");
    assert_has(&both, r#"[{"k":1,"K_2":2,"k_3":3}]"#);
    assert_has(&both, "is given as `k_3`");
}

#[test]
fn a_table_without_rows_gives_none() {
    let scratch = shop("");
    scratch.write("docs/a.csv", "a,b\n");
    scratch.write("docs/a.json", "[]");
    let mut session = scratch.serve();
    assert_eq!(answer(&mut session, "SELECT * FROM 'docs:///a.csv' WHERE a > 1"), "[]");
    assert_eq!(answer(&mut session, "SELECT count(*) AS n FROM 'docs:///a.json'"), r#"[{"n":0}]"#);
}

#[test]
fn an_edit_to_any_table_notifies() {
    let scratch = shop("");
    let mut session = scratch.serve();
    let watched =
        uri("SELECT max(name) || sum(s.id) AS it FROM 'docs:///sales.csv' s, 'db:///customers'");
    session.subscribe(&[&watched]);
    assert_eq!(session.text(&watched), r#"[{"it":"Bo20"}]"#);
    scratch.append("docs/sales.csv", "5,1,1,17.02.2024,\n");
    session.follow(&watched, Some(r#"[{"it":"Bo30"}]"#));
    let database = rusqlite::Connection::open(scratch.path("shop.db")).unwrap();
    database.execute_batch("UPDATE customers SET name = 'Cy'").unwrap();
    session.follow(&watched, Some(r#"[{"it":"Cy30"}]"#));
}

#[test]
fn it_is_cached_only_while_all_its_tables_are() {
    let scratch = shop(
        r#"cache = '1h'
        [[resources]]
        uri = 'report://kept'
        from = 'query:///?sql=SELECT random() FROM "docs:///sales.csv"'
        cache = '1h'
        [[resources]]
        uri = 'report://both'
        from = ['report://kept', 'query:///?sql=SELECT name FROM "db:///customers"']"#,
    );
    let mut session = scratch.serve();
    let mut is_cached = |uri: &str| session.text(uri) == session.text(uri);
    assert!(is_cached("report://kept"));
    assert!(is_cached(&uri("SELECT random() FROM 'db:///customers'")));
    assert!(!is_cached(&uri("SELECT random() FROM 'db:///customers', 'docs:///sales.csv'")));
    assert_has(session.text("report://both"), "Ada");
}
