//! The cluster sees secrets. No answer shows one, or depends on one.

use super::*;

#[test]
#[ignore = "needs OpenSearch"]
fn a_secret_neither_leaves_nor_can_be_guessed() {
    let cluster = Cluster::new();
    let entry = |n: i64| {
        json!({
            "@timestamp": time(n),
            "message": format!("login with password=hunter{}", n % 3),
            "url": format!("/in?password=hunter{}", n % 3),
            "password": format!("hunter{}", n % 3),
            "settings": { "api_key": 7_654_321 },
            "env": { "name": "DB_PASSWORD", "value": "hunter2" },
        })
    };
    cluster.fill("app-1", &Vec::from_iter((0..10_100).map(entry)));
    let mut session = cluster.serve(&["app"], "[limits]\nread = 4000");
    for question in [
        "tail=2",
        "columns=url,message,count()",
        "columns=max(password),min(url),distinct(url)",
        "columns=env.value,max(settings.api_key)",
    ] {
        same(&mut session, &format!("app?{question}"));
    }
    for question in [
        "as=stats",
        "columns=settings.api_key,url&as=stats",
        "order=url",
        "as=patterns",
        "columns=url,count()",
    ] {
        let answer = session.read(&format!("os:///app?{question}")).to_string();
        assert_has(&answer, "REDACTED");
        ["hunter", "7654321"].iter().for_each(|secret| assert_lacks(&answer, secret));
    }
    for filter in [
        "password.eq.GUESS",
        "password.ne.GUESS",
        "env.value.eq.GUESS",
        "url.eq./in?password=GUESS",
        "url.ne./in?password=GUESS",
        "url.like.*GUESS*",
        "message.like.*password=GUESS*",
    ] {
        for view in ["columns=count()", "columns=time&limit=2"] {
            let [right, wrong] = ["hunter2", "hunter9"].map(|guess| {
                let uri = format!(
                    "os:///app?until=2024-01-15T00:00:01Z&where={}&{view}",
                    filter.replace("GUESS", guess)
                );
                session.read(&uri).to_string().replace(guess, "")
            });
            assert_eq!(right, wrong);
        }
    }
    assert_eq!(
        session.text("os:///app?where=url.like.*redacted*&columns=count()"),
        r#"[{"count()":10100}]"#
    );
}

#[test]
#[ignore = "needs OpenSearch"]
fn an_alias_keeps_its_filter_and_the_credentials_are_masked() {
    let cluster = Cluster::new();
    let entry = |n: i64| json!({ "@timestamp": time(n), "level": "info", "team": (["tea", "other"][n as usize % 2]), "message": "saw s0me-l0ng-value" });
    cluster.fill("app-1", &Vec::from_iter((0..6).map(entry)));
    let config = "headers.Authorization = 'ApiKey s0me-l0ng-value'\n[[resources]]\nuri = 'team://tea'\nfrom = 'os:///app?where=team.eq.tea'";
    let mut session = cluster.serve(&["app"], config);
    let expected = json!([{ "team": "tea", "message": "saw [REDACTED:configured]", "count()": 3 }]);
    assert_eq!(session.json("team://tea?columns=team,message,count()"), expected);
    assert_eq!(cluster.fetched(), 0);
    assert_eq!(session.text("team://tea?where=team.eq.other"), "[]");
    assert_lacks(session.text("team://tea?as=stats"), "other");
    assert!(
        cluster
            .proxy
            .asked()
            .iter()
            .all(|asked| asked.headers["authorization"] == "ApiKey s0me-l0ng-value")
    );
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_nested_field_is_masked_by_every_segment_of_its_name() {
    let cluster = Cluster::new();
    cluster.fill("app-1", &[json!({ "@timestamp": time(0), "password": { "new": "hunter2xyz" } })]);
    let mut session = cluster.serve(&["app"], "");
    for question in [
        "columns=password.new,count()",
        "columns=max(password.new)",
        "columns=password.new&as=stats",
    ] {
        assert_has(same(&mut session, &format!("app?{question}")), "[REDACTED");
    }
    assert_eq!(same(&mut session, "app?where=password.new.like.*hunter*"), "[]");
}
