//! Indices as log streams.

use super::*;

fn two_streams() -> Cluster {
    let cluster = Cluster::new();
    let levels = ["INFO", "debug", "Warning", "err", "FATAL", "odd"];
    let entry = |number: i64| {
        let level = levels[number as usize % 6];
        json!({ "@timestamp": time(number * 3_600_000), "level": level, "msg": format!("job {number} done") })
    };
    cluster.fill("app-1", &Vec::from_iter((0..24).map(entry)));
    cluster.fill("app-2", &Vec::from_iter((24..60).map(entry)));
    let request = |number: i64| {
        let status = [200, 404, 503][number as usize % 3];
        json!({ "@timestamp": time(number * 7_200_000 + 500), "status": status, "message": "GET /tea" })
    };
    cluster.fill("web-1", &Vec::from_iter((0..30).map(request)));
    cluster
}

#[test]
#[ignore = "needs OpenSearch"]
fn an_index_reads_as_a_log_does() {
    let cluster = two_streams();
    let mut session = cluster.serve(&["app", "web"], "");
    for path in [
        "app",
        "app?tail=3",
        "app?lines=2-4",
        "app?level=warn",
        "app?level=error&tail=2",
        "app?since=2024-01-15T05:00:00Z&until=2024-01-15T08:00:00Z",
        "app?since=2024-01-15T05:00:00.0001Z&until=2024-01-15T08:00:00.0001Z",
        "app?since=0001-01-01&until=9999-01-01",
        "app/2024-01-16",
        "app/2024-01-16?since=09:30&until=12:00",
        "app?grep=job 1&omit=job 12",
        "app?grep=err&tail=2",
        "app?grep=job 1&columns=level,count()",
        "app?tail=9&columns=level,count()",
        "app?extract=job (?<n>1.)&columns=sum(n)",
        "app?as=patterns",
        "app?select=$[3].msg",
        "web?level=error",
        "*",
        "*/2024-01-16?level=error&tail=4",
        "*?columns=stream,level,count()",
        "*?where=stream.eq.web&columns=stream,day(time),count()",
        "*?where=stream.ne.web&limit=2",
    ] {
        assert!(same(&mut session, &path.replace(' ', "%20")).len() > 5, "{path}");
    }
    assert_has(notices(&session.read("os:///app?since=1h")), "There are no such entries.");
    assert_eq!(column(&session.json("os:///"), "uri"), ["os:///app", "os:///web"]);
    let template = "os:///{stream}/{date}{?since,until,level}";
    let dates = session.complete_given(template, "date", "", json!({ "stream": "app" }));
    assert_eq!(dates, ["2024-01-17", "2024-01-16", "2024-01-15"]);
    let found = session.json("search:///?q=job%2041&mode=literal&in=os:///app");
    assert_has(found["hits"].to_string(), "job 41 done");
    assert_has(cluster.scratch.run(&["check"]).ok(), "os");
    assert!(!cluster.searches().is_empty());
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_subscriber_hears_of_new_entries() {
    let cluster = two_streams();
    let mut session = cluster.serve(&["app"], "poll = '100ms'");
    let uris = ["os:///app?tail=1", "os:///app?level=fatal&columns=count()"];
    session.subscribe(&uris);
    assert_eq!(session.text(uris[1]), r#"[{"count()":10}]"#);
    session.text(uris[0]);
    let entry =
        [json!({ "@timestamp": time(9 * 86_400_000), "level": "crit", "msg": "out of tea" })];
    cluster.add("app-2", &entry);
    session.follow(uris[0], Some(&lines(&entry)));
    session.follow(uris[1], Some(r#"[{"count()":11}]"#));
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_caller_reaches_only_the_allowed_streams() {
    let cluster = two_streams();
    let token = "[[auth.tokens]]\nname = 'guest'\ntoken = 'guest-token'\nallow = ['os:///web/**']";
    cluster.configure(&["app", "web"], token);
    let server = cluster.scratch.listen();
    let mut guest = Session::http_as(&server.url, MODERN, Some("guest-token"));
    assert_eq!(guest.text("os:///*?columns=stream,count()"), r#"[{"stream":"web","count()":30}]"#);
    assert_lacks(guest.text("os:///*?as=stats"), "app");
    guest.miss("os:///app?columns=count()");
    assert!(cluster.proxy.targets().iter().all(|target| !target.contains("app-")));
}
