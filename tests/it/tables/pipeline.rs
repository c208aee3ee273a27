//! A question is a URI like any other: masked, paged, aliased, restricted and subscribed to.

use super::{ask_csv, serve};
use crate::harness::*;

#[test]
fn no_question_reveals_a_secret() {
    let csv = "name,value,password,note\nDB_PASSWORD,hunter2a,hunter2b,token=hunter2cq7Zk3vXw9\nPORT,80,hunter2d,x\n";
    let json = r#"[{"settings": {"password": "hunter2e"}, "secret": {"prod": "hunter2f"}}]"#;
    let (_scratch, mut session) =
        serve("", &[("a.csv", csv), ("a.json", json), ("a.jsonl", &json[1..json.len() - 1])]);
    let mut targets = Vec::from(
        [
            "as=stats",
            "columns=value",
            "columns=max(password),min(note)",
            "columns=password,count()",
            "order=password&as=csv",
        ]
        .map(|query| format!("a.csv?{query}")),
    );
    for name in ["a.json", "a.jsonl"] {
        targets.extend(
            ["max(settings.password)", "secret.prod", "settings"]
                .map(|column| format!("{name}?columns={column}")),
        );
    }
    for target in targets {
        let contents = session.read(&format!("docs:///{target}")).to_string();
        assert_has(&contents, "[REDACTED:");
        assert_lacks(contents, "hunter2");
    }
    assert_has(
        session.refusal("docs:///a.csv?columns=sum(password)"),
        "`[REDACTED:secret]` on line 2",
    );
    let [right, wrong] = ["hunter*", "other*"]
        .map(|guess| ask_csv(&mut session, &format!("a.csv?where=password.like.{guess}")));
    assert_eq!(right, wrong);
    assert_has(right.1, "see only their markers");
}

#[test]
fn parts_join_to_the_whole_answer() {
    let long = "x".repeat(300);
    let rows: String = (0..60).map(|id| format!("{id},{},{long}{}\n", id % 9, id % 7)).collect();
    let files = [("a.csv", &*format!("id,bucket,text\n{rows}"))];
    let ((_a, mut whole), (_b, mut paged)) =
        (serve("", &files), serve("[limits]\nread = 1500", &files));
    for query in [
        "where=bucket.lt.7&limit=40",
        "order=-text,bucket",
        "columns=text,bucket,sum(id)&order=-sum(id)",
        "select=$[?@.bucket!='3']&order=-id",
        r"extract=^(?<id>\d%2B),.*,(?<text>.*)&where=id.gt.9",
    ] {
        let uri = format!("docs:///a.csv?{query}&as=csv");
        let parts = paged.parts(&uri);
        assert!(parts.len() > 8 && parts.iter().all(|part| part.len() <= 1500), "{query}");
        assert_eq!(parts.concat(), whole.text(&uri), "{query}");
    }
}

#[test]
fn too_many_groups_are_refused_with_a_way_on() {
    let ids: String = (0..510_000).map(|id| format!("{id}\n")).collect();
    let (_scratch, mut session) = serve("", &[("ids.csv", &format!("id\n{ids}"))]);
    let refusal = session.refusal("docs:///ids.csv?columns=id,count()");
    assert_has(refusal, "more groups than the limit of 500000; narrow the rows with `where`");
    assert_eq!(ask_csv(&mut session, "ids.csv?columns=id&where=id.eq.509999").0, "509999");
}

#[test]
fn the_caller_of_an_alias_asks_only_about_its_answer() {
    let config = "[[resources]]\nuri = 'docs:///open'\nfrom = 'docs:///a.csv?columns=name,total&where=status.eq.open'\n\
        [[resources]]\nuri = 'docs:///top'\nfrom = 'docs:///a.csv?order=-total&limit=2'\n";
    let csv = "name,status,total\nhidden,closed,100\nb,open,9\nc,open,10\n";
    let (_scratch, mut session) = serve(config, &[("a.csv", csv)]);
    assert_eq!(ask_csv(&mut session, "open?columns=sum(total)").0, "19");
    assert_eq!(ask_csv(&mut session, "top?columns=name&where=status.eq.open").0, "c");
    assert_eq!(session.json("docs:///open?as=stats")["rows"], 2);
    assert_has(session.refusal("docs:///open?where=status.eq.closed"), "known: name, total");
    assert_has(session.refusal("docs:///open?columns=sum(name)"), "`b` in row 1");
}

#[test]
fn a_question_covers_every_page_of_an_api() {
    let api = Upstream::start(|asked| {
        let page: u32 =
            asked.target.split_once("page=").map_or(1, |(_, page)| page.parse().unwrap());
        let path = asked.target.split('?').next().unwrap();
        let link = format!("Link: <{path}?page={}>; rel=\"next\"\n", page + 1);
        let link = if page < 3 || path == "/endless" { &link } else { "" };
        let body = format!(r#"{{"items": [{{"n": {page}}}, {{"n": 10}}]}}"#);
        answer(200, &format!("Content-Type: application/json\n{link}"), body)
    });
    let config = format!(
        "[sources.api]\nkind = 'http'\nurl = '{}'\npaths = ['/items', '/endless']\n",
        api.url
    );
    let (_scratch, mut session) =
        serve(&config, &[("page.json", r#"{"rows": [{"n": 1}], "meta": {"hasMore": true}}"#)]);
    let contents = session.read("api:///items?select=$.items[*]&columns=sum(n),count()");
    assert_eq!(
        (&contents[0]["text"], next_uri(&contents)),
        (&json!(r#"[{"sum(n)":36,"count()":6}]"#), None)
    );
    assert_eq!(session.json("api:///items?as=stats")["rows"], 6);
    api.asked();
    assert_eq!(session.json("api:///endless?limit=3"), json!([{"n": 1}, {"n": 10}, {"n": 2}]));
    assert_eq!(api.asked().len(), 2);
    assert_has(session.refusal("api:///endless?columns=count()"), "limit of 200 pages");
    assert_has(
        ask_csv(&mut session, "page.json?columns=count()").1,
        "since the data has `hasMore`",
    );
}

#[test]
fn a_question_can_be_subscribed_to_and_obeys_access() {
    let tokens =
        "[[auth.tokens]]\nname = 'guest'\ntoken = 'guest-token'\nallow = ['docs:///open/**']";
    let files = [("docs/open/a.csv", "n\n1\n"), ("docs/closed/b.csv", "n\n2\n")];
    let scratch = Scratch::with(&format!("{DOCS}{tokens}"), &files);
    let server = scratch.listen();
    let mut guest = Session::http_as(&server.url, MODERN, Some("guest-token"));
    guest.miss("docs:///closed/b.csv?columns=sum(n)");
    assert_eq!(ask_csv(&mut guest, "?columns=name").0, "open");

    let uri = "docs:///open/a.csv?columns=sum(n)";
    guest.subscribe(&[uri]);
    scratch.append("docs/open/a.csv", "41\n");
    guest.follow(uri, Some(r#"[{"sum(n)":42}]"#));
}

#[test]
fn a_jsonpath_that_takes_text_for_numbers_leads_to_where() {
    let (_scratch, mut session) = serve("", &[("a.csv", "id,total\na,100\nb,9\n")]);
    let notices = notices(&session.read("docs:///a.csv?select=$[?@.total>20 %26%26 @['id']!='c']"));
    let (_, uri) = notices.rsplit_once(" read ").unwrap();
    assert_eq!(uri, "docs:///a.csv?where=total.gt.20&where=id.ne.c");
    assert_eq!(session.json(uri), json!([{"id": "a", "total": "100"}]));
}

#[test]
fn a_database_masks_a_setting_without_its_name() {
    let scratch = Scratch::with(
        "[sources.db]\nkind = 'sql'\nurl = 'app.db'\n\
        [[resources]]\nuri = 'db:///all'\nsource = 'db'\nsql = 'SELECT name, value FROM settings'",
        &[],
    );
    let setup = "CREATE TABLE settings (name TEXT, value TEXT);
        INSERT INTO settings VALUES ('DB_PASSWORD', 'hunter2x')";
    rusqlite::Connection::open(scratch.path("app.db")).unwrap().execute_batch(setup).unwrap();
    let mut session = scratch.serve();
    for columns in ["value", "value,name", "name,value", "name,max(value)"] {
        for table in ["settings", "all"] {
            assert_has(
                session.text(&format!("db:///{table}?columns={columns}")),
                "[REDACTED:secret]",
            );
        }
    }
}

#[test]
fn nothing_that_a_caller_adds_widens_an_alias() {
    let aliases = [
        ("team://{name}", "db:///staff?columns=name&where=name.eq.{name}"),
        ("team://recent", "db:///staff?columns=name&where=hired.ge.2024-06-01&dates=dmy"),
        ("team://a", "docs:///staff.jsonl?where=team.eq.a"),
        ("team://settings", "docs:///settings.csv?columns=name,value"),
    ];
    let aliases =
        aliases.map(|(uri, from)| format!("[[resources]]\nuri = '{uri}'\nfrom = '{from}'\n"));
    let files = [
        ("docs/staff.jsonl", "{\"team\":\"a\"}\n{\"team\":\"b\",\"layoff\":1}\n"),
        ("docs/settings.csv", "name,kind,value\nDB_PASSWORD,text,hunter2x\n"),
    ];
    let config = format!("{DOCS}[sources.db]\nkind = 'sql'\nurl = 'app.db'\n{}", aliases.concat());
    let scratch = Scratch::with(&config, &files);
    let setup = "CREATE TABLE staff (name TEXT, salary INTEGER, hired DATE);
        INSERT INTO staff VALUES ('Ann', 91000, '01/07/2024'), ('Bob', 5, '07/01/2024')";
    rusqlite::Connection::open(scratch.path("app.db")).unwrap().execute_batch(setup).unwrap();
    let mut session = scratch.serve();
    assert_has(session.refusal("team://Ann%2Csalary.gt.90000"), "its own `where`");
    assert_eq!(session.json("team://recent?dates=mdy"), json!([{"name": "Ann"}]));
    assert_lacks(session.text("team://a?as=stats"), "layoff");
    assert_lacks(session.text("team://settings?columns=value"), "hunter2x");
    assert_eq!(
        session.json("db:///staff?columns=name&where=hired.eq.2024-07&dates=dmy"),
        json!([{"name": "Ann"}])
    );
}

#[test]
fn sql_sees_a_table_as_its_uri_gives_it() {
    let csv = "at,n,phone\n2024-01-01 00:00:00,1,+49 170 123\n2024-02-01 09:00:00,2,+49 170 124\n";
    let (_scratch, mut session) = serve("", &[("a.csv", csv)]);
    for (sql, expected) in [
        (r#"SELECT phone AS x FROM "docs:///a.csv?order=-n" LIMIT 1"#, json!("+49 170 124")),
        (r#"SELECT n AS x FROM "docs:///a.csv" WHERE at = '2024-01-01'"#, json!(1)),
        (
            r#"SELECT "month(at)" AS x FROM "docs:///a.csv?columns=month(at),count()" WHERE x = '2024-02'"#,
            json!("2024-02"),
        ),
    ] {
        assert_eq!(
            session.json(&format!("query:///?sql={sql}")),
            json!([{"x": expected}]),
            "{sql}"
        );
    }
}
