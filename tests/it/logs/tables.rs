//! A log as a table.

use super::*;

const SHOP: &str = "\
2024-01-15 10:29:58,000 INFO checkout started user=7 items=3
2024-01-15 10:30:00,250 ERROR checkout failed user=7
Traceback (most recent call last):
  File \"pay.py\", line 8
TimeoutError: no answer
2024-01-15 10:30:40,000 WARN slow took=4200ms
2024-01-15 10:31:00,000 ERROR checkout failed user=12
";

const ACCESS: &str = r#"10.0.0.1 - - [15/Jan/2024:09:30:00 +0000] "GET /cart HTTP/1.1" 200 512 "-" "curl/8"
10.0.0.2 - - [15/Jan/2024:09:30:01 +0000] "POST /pay?token=hunter2-Zx81 HTTP/1.1" 502 90 "-" "curl/8"
10.0.0.1 - - [15/Jan/2024:09:31:00 +0000] "GET /cart HTTP/1.1" 200 1000 "-" "curl/8"
"#;

fn serve(extra_config: &str, log: &str) -> (Scratch, Session) {
    let config = format!("{}{DOCS}{extra_config}", LOGS.replace("UTC", "+01:00"));
    let scratch = Scratch::with(&config, &[("logs/app.log", log), ("docs/app.log", log)]);
    let session = scratch.serve();
    (scratch, session)
}

/// The answer's cells, with commas between them and semicolons between rows.
fn cells(session: &mut Session, uri: &str) -> String {
    let text = |cell: &Value| cell.as_str().map_or_else(|| cell.to_string(), str::to_owned);
    let row = |row: &Value| Vec::from_iter(row.as_object().unwrap().values().map(text)).join(",");
    Vec::from_iter(session.json(uri).as_array().unwrap().iter().map(row)).join(";")
}

#[test]
fn an_entry_is_a_row_with_its_stack_trace_and_its_fields() {
    let (_scratch, mut session) = serve("", SHOP);
    assert_eq!(
        session.json("logs:///app?level=error&limit=1"),
        json!([{
            "time": "2024-01-15T09:30:00.25Z",
            "level": "error",
            "message": "checkout failed user=7\nTraceback (most recent call last):\n  File \"pay.py\", line 8\nTimeoutError: no answer",
            "stream": "app",
            "user": "7",
        }])
    );
    for (query, expected) in [
        ("columns=minute(time),count()&level=error", "2024-01-15T09:30,1;2024-01-15T09:31,1"),
        ("columns=level,count()", "error,2;info,1;warn,1"),
        ("columns=user&where=user.gt.9", "12"),
        ("columns=max(time)&where=message.like.*timeout*", "2024-01-15T09:30:00.25Z"),
        ("columns=took&order=-time&limit=2", "null;4200ms"),
        ("columns=count()&where=level.ge.WARNING", "3"),
        ("columns=count()&where=level.lt.trace", "0"),
        ("columns=count()&where=level.not.in.(ERR,warn)", "1"),
        ("columns=count()&where=time.ge.2024-01-15T10:30:30%2B01:00", "2"),
        // Views of lines choose entries before the question is asked.
        ("columns=user&grep=Timeout", "7"),
        ("columns=count()&omit=failed", "2"),
        (
            "columns=message&omit=^(Trace| )&grep=Timeout",
            "checkout failed user=7\nTimeoutError: no answer",
        ),
        ("columns=level&tail=3", "error;warn;error"),
        ("columns=user&grep=checkout&tail=2", "7;12"),
        ("columns=level&lines=2-6", "error;warn"),
        ("columns=level&lines=3-&tail=5", "warn;error"),
    ] {
        assert_eq!(cells(&mut session, &format!("logs:///app?{query}")), expected, "{query}");
    }
    let csv = session.text("logs:///app?as=csv&until=2024-01-15T10:30");
    assert_eq!(
        csv,
        "time,level,message,stream,user,items\n2024-01-15T09:29:58Z,info,checkout started user=7 items=3,app,7,3\n"
    );
    assert_has(session.text("logs:///app?as=table&tail=1"), "| error | checkout failed user=12 |");
    let stats = session.json("logs:///app?as=stats");
    assert_eq!(stats["rows"], 4);
    assert_eq!(
        column(&stats["columns"], "name"),
        ["time", "level", "message", "stream", "user", "items", "took"]
    );
    assert_eq!(stats["columns"][0]["min"], "2024-01-15T09:29:58Z");
}

#[test]
fn a_question_that_cannot_be_answered_says_why() {
    let (_scratch, mut session) = serve("", SHOP);
    for (query, complaint) in [
        ("columns=usr", "did you mean `user`"),
        ("where=level.eq.loud", "one of trace, debug"),
        ("grep=x&context=1&limit=1", "drop `context`"),
    ] {
        assert_has(session.refusal(&format!("logs:///app?{query}")), complaint);
    }
    for (query, notice) in [
        ("level=fatal&columns=status,count()", "There are no such entries."),
        ("grep=nothing&columns=count()", "No entry matches `nothing`."),
        ("until=2024-01-01&as=stats", "go back only to 2024-01-15T09:29:58Z"),
        ("order=-level&limit=1", "sorted by their names"),
    ] {
        assert_has(notices(&session.read(&format!("logs:///app?{query}"))), notice);
    }
    let (_scratch, mut session) = serve("", "Jan 15 10:30:00 host app: no level\n");
    assert_has(notices(&session.read("logs:///app?level=error&columns=count()")), "has a level");
    assert_has(notices(&session.read("logs:///app?since=2001-01-01")), "have no year");
}

#[test]
fn access_logs_and_json_lines_have_columns() {
    let (_scratch, mut session) = serve("", ACCESS);
    assert_eq!(
        cells(&mut session, "logs:///app?columns=client,method,path,status,sum(bytes)"),
        "10.0.0.1,GET,/cart,200,1512;10.0.0.2,POST,/pay?token=[REDACTED:secret],502,90"
    );

    let lines = [
        r#"{"ts":1705311000,"level":"info","msg":"paid","order":{"id": 1, "total":2.5},"stream":"x"}"#,
        r#"{"ts":1705311060,"level":"error","password":123456789,"card":4111111111111111,"msg":"lost"}"#,
        "not JSON",
    ];
    let config = "[redact]\npatterns.card = '4\\d{15}'";
    let (scratch, mut session) = serve(config, &lines.join("\n"));
    for (query, expected) in [
        ("limit=1", r#"2024-01-15T09:30:00Z,info,paid,app,{"id":1,"total":2.5},x"#),
        ("columns=sum(order.total),max(stream_2)", "2.5,x"),
        ("columns=msg,message&where=ts.gt.1705311000", "lost,lost\nnot JSON"),
        ("columns=max(card),max(password)", "[REDACTED:card],[REDACTED:secret]"),
        ("columns=count()&where=card.like.4*", "0"),
        ("columns=count()&grep=4111", "0"),
    ] {
        assert_eq!(cells(&mut session, &format!("logs:///app?{query}")), expected, "{query}");
    }
    // Without a question, the objects are as they were written.
    scratch.write("logs/app.log", lines[..2].join("\n"));
    assert_eq!(session.json("logs:///app?as=json")[0]["ts"], 1705311000);
}

#[test]
fn a_log_file_in_any_source_is_a_table_too() {
    let (scratch, mut session) =
        serve("", &SHOP.replace(",000 ", ",000Z ").replace(",250 ", ",250Z "));
    let by_level =
        "error,2,2024-01-15T10:31:00Z;info,1,2024-01-15T10:29:58Z;warn,1,2024-01-15T10:30:40Z";
    assert_eq!(cells(&mut session, "docs:///app.log?columns=level,count(),max(time)"), by_level);
    assert_eq!(cells(&mut session, "docs:///app.log?columns=user&tail=2&grep=failed"), "7;12");
    // With one comma in each line, it looks like CSV.
    scratch.write("docs/app.log", [OLDEST, SLOW, NEWEST].concat());
    assert_eq!(cells(&mut session, "docs:///app.log?columns=message"), "started;slow;idle");
    scratch.write("docs/app.log", "when,n\n2024-01-15 09:30:00,7\n2024-01-15 09:31:00,8\n");
    assert_eq!(cells(&mut session, "docs:///app.log?columns=sum(n)"), "15");
    scratch.write("docs/notes.txt", "Some notes.\n");
    assert_has(session.refusal("docs:///notes.txt?columns=message"), "applies to tables");
}

#[test]
fn the_caller_of_an_alias_asks_only_about_its_lines() {
    let alias = "[[resources]]\nuri = 'team://failures'\nfrom = 'logs:///app?grep=failed'";
    let (_scratch, mut session) = serve(alias, SHOP);
    assert_eq!(
        cells(&mut session, "team://failures?columns=time,message&limit=1"),
        "2024-01-15T09:30:00.25Z,checkout failed user=7"
    );
    assert_eq!(cells(&mut session, "team://failures?grep=Timeout&columns=count()"), "0");
    assert_eq!(cells(&mut session, "team://failures?as=patterns&columns=count"), "2");
}

#[test]
fn sql_joins_a_log_with_other_tables() {
    let (scratch, mut session) = serve("", SHOP);
    scratch.write("docs/users.csv", "id,name\n7,a\n12,b\n");
    for (sql, expected) in [
        (
            "SELECT name, l.time FROM 'logs:///app' l JOIN 'docs:///users.csv' u ON u.id = l.user WHERE level = 'error'",
            "a,2024-01-15T09:30:00.25Z;b,2024-01-15T09:31:00Z",
        ),
        ("SELECT user FROM 'logs:///*?grep=Timeout'", "7"),
        ("SELECT count(*) FROM 'logs:///app' WHERE level < 'info'", "2"),
        ("SELECT count(*) FROM 'logs:///app' WHERE level = 'ERROR'", "2"),
        ("SELECT count(message) FROM 'logs:///app?level=fatal'", "0"),
        ("SELECT sum(count) FROM 'logs:///app?as=patterns'", "4"),
    ] {
        assert_eq!(cells(&mut session, &format!("query:///?sql={sql}")), expected, "{sql}");
    }
}

#[test]
fn parts_fit_together_while_the_log_grows_but_not_after_a_file_has_gone() {
    let entries = &large()[..12_000];
    let text = String::from_iter(entries.iter().map(|(.., text)| text.as_str()));
    let (scratch, mut session) = serve("[limits]\nread = '64 KiB'", &text);
    let mut times = Vec::from_iter(entries.iter().map(|(time, ..)| time.to_string()));
    for source in ["logs:///app", "docs:///app.log"] {
        let rows = session.parts(&format!("{source}?columns=time&as=csv")).concat();
        assert!(rows.lines().skip(1).eq(&times), "{source}");
    }
    scratch.write("logs/app.log.1", "2024-01-01T00:00:00Z INFO old\n");
    let first = session.read("logs:///app?columns=time&order=-time&as=csv");
    scratch.append("logs/app.log", "2024-01-15T00:00:00Z INFO late\n");
    let rest = session.parts(&next_uri(&first).unwrap()).concat();
    times.push("2024-01-01T00:00:00Z".to_owned());
    times.sort_by(|a, b| b.cmp(a));
    assert!((first[0]["text"].as_str().unwrap().to_owned() + &rest).lines().skip(1).eq(&times));
    scratch.remove("logs/app.log.1");
    assert_has(session.refusal(&next_uri(&first).unwrap()), "was rotated");
}

#[test]
fn a_field_that_comes_late_or_among_very_many_is_found() {
    let mut text =
        String::from_iter((0..9000).map(|n| format!("{} k{}=1\n", SLOW.trim_end(), n % 400)));
    text += "2024-01-15 10:00:01,000 ERROR rare=7\n";
    let (_scratch, mut session) = serve("", &text);
    assert_eq!(cells(&mut session, "logs:///app?columns=sum(rare)"), "7");
    assert_has(notices(&session.read("logs:///app?as=stats")), "300 most usual fields");
}

#[test]
fn a_secret_that_only_decoding_shows_is_masked() {
    let log = "2024-01-15T09:30:00Z INFO login \x1b[3mpassword\x1b[0m\x1b[2m=\x1b[0mhunter2-Zx81\n\
        {\"time\":1705311000,\"msg\":\"password\\u003dhunter2-Zx81\"}\n";
    let (_scratch, mut session) = serve("", log);
    for query in ["limit=2", "as=patterns"] {
        let answer = session.text(&format!("logs:///app?{query}"));
        assert!(!answer.contains("hunter2") && answer.contains("password=[REDACTED"), "{answer}");
    }
}

#[test]
fn grep_on_entries_matches_across_a_colour_code() {
    let (_scratch, mut session) = serve("", "2024-01-15T09:30:00Z INFO \x1b[1mdisk\x1b[0m full\n");
    assert_eq!(cells(&mut session, "logs:///app?grep=disk%20full&columns=count()"), "1");
}

#[test]
fn a_long_run_of_entries_without_times_is_read_in_pieces() {
    let (_scratch, mut session) = serve("", &[SLOW, &"INFO: x\n".repeat(200_000)].concat());
    assert_eq!(cells(&mut session, "logs:///app?tail=2&columns=count()"), "2");
    for source in ["logs:///app", "docs:///app.log"] {
        assert_eq!(session.json(&format!("{source}?as=patterns"))[1]["count"], 200_000);
    }
}

#[test]
fn a_dotted_column_has_the_nested_values_too() {
    let entry = |fields| format!("{{\"ts\":\"2024-01-15T09:30:00Z\",{fields}}}\n");
    let log = entry(r#""user.id":7"#) + &entry(r#""user":{"id":7}"#) + &entry(r#""user":{"id":8}"#);
    let config = "[sources.logs]\nkind = 'logs'\nstreams.app = 'app.log'";
    let scratch = Scratch::with(config, &[("app.log", &log)]);
    let mut session = scratch.serve();
    let counts = json!([{ "user.id": 7, "count()": 2 }, { "user.id": 8, "count()": 1 }]);
    assert_eq!(session.json("logs:///app?columns=user.id,count()"), counts);
    assert_eq!(session.json("logs:///app?where=user.id.eq.8")[0]["user"], json!({ "id": 8 }));

    scratch.write(
        "app.log",
        entry(r#""password.new":"a""#) + &entry(r#""password":{"new":"hunter2xyz"}"#),
    );
    assert_lacks(session.text("logs:///app?columns=password.new"), "hunter");
}
