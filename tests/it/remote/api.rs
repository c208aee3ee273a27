use super::{JSON, api};
use crate::harness::*;

#[test]
fn values_stay_data_and_only_named_routes_are_reached() {
    let upstream = Upstream::start(|asked| {
        answer(if asked.target.contains("gone") { 404 } else { 200 }, JSON, "{}")
    });
    let scratch =
        api(&format!("{}/v1/?key=k", upstream.url), "paths = ['/articles/{id}{?fields}', 'tags/']");
    let mut session = scratch.serve();
    session.read("api://articles/a%2Fb%3Fc%23?fields=x%26key=y");
    session.read("api:///tags");
    assert_eq!(
        upstream.targets(),
        ["/v1/articles/a%2Fb%3Fc%23?fields=x%26key%3Dy&key=k", "/v1/tags/?key=k"]
    );
    session.miss("api:///articles/1/comments");
    assert_has(session.refusal("api:///tags?admin=1"), "unknown parameter `admin`");
    assert!(upstream.targets().is_empty());
    session.miss("api:///articles/gone");
    assert_eq!(session.json("api:///")[0]["uriTemplate"], "api:///articles/{id}{?fields}");
}

#[test]
fn headers_reach_neither_another_origin_nor_an_error() {
    let other = Upstream::start(|_| answer(200, "", "elsewhere"));
    let away = format!("Location: {}/file\n", other.url);
    let upstream = Upstream::start(move |asked| match asked.target.as_str() {
        "/moved" => answer(301, "Location: /here\n", ""),
        "/away" => answer(302, &away, ""),
        "/here" => answer(200, "", &asked.headers["x-tenant"]),
        _ => answer(
            500,
            "",
            format!(
                "no {} for\n{} {}",
                &asked.headers["authorization"][7..],
                asked.headers["x-tenant"],
                "x".repeat(5000)
            ),
        ),
    });
    let headers = "headers = { Authorization = 'Bearer opensesame', X-Tenant = 'blue' }";
    let mut session =
        api(&upstream.url, &format!("paths = '/{{name}}'\nredact = false\n{headers}")).serve();
    assert_eq!(session.text("api:///moved"), "blue");
    assert_eq!(session.text("api:///away"), "elsewhere");
    let sent = format!("{:?}", other.asked());
    let error = session.refusal("api:///broken");
    assert!(
        error.contains("500 Internal Server Error: no [REDACTED") && error.len() < 500,
        "{error}"
    );
    for secret in ["opensesame", "blue"] {
        assert_lacks(sent.clone() + &error, secret);
    }
}

fn paged() -> Upstream {
    Upstream::start(|asked| {
        let page: u32 =
            asked.target.strip_prefix("/cursor/").map_or(1, |rest| rest[..1].parse().unwrap());
        let link = format!(
            "Link: </articles>; rel=\"first\", </cursor/{}?at=hush>; rel=\"next\"\n",
            page + 1
        );
        let body = json!([{ "id": page, "title": format!("Article {page}") }]);
        answer(200, &format!("{JSON}{}", if page < 3 { &link } else { "" }), format!("{body:#}\n"))
    })
}

#[test]
fn a_next_link_becomes_a_next_uri_that_outlives_the_server() {
    let upstream = paged();
    let scratch = api(
        &upstream.url,
        "paths = '/articles'\n[[resources]]\nuri = 'news://all'\nfrom = 'api:///articles'",
    );
    let mut session = scratch.serve();
    assert_eq!(session.parts("news://all?select=$[*].id"), ["[1]", "[2]", "[3]"]);
    assert_eq!(upstream.targets(), ["/articles", "/cursor/2?at=hush", "/cursor/3?at=hush"]);

    let second = next_uri(&session.read("api:///articles")).unwrap();
    assert_lacks(&second, "hush");
    assert_eq!(scratch.serve().json(&second)[0]["id"], 2);
    assert_has(session.refusal("api:///articles?_continue=9.0"), "start again");
    let whole: Value =
        serde_json::from_str(&scratch.run(&["read", "api:///articles"]).ok()).unwrap();
    assert_eq!(column(&whole, "title"), ["Article 1", "Article 2", "Article 3"]);
}

#[test]
fn a_list_has_one_resource_for_each_object_of_every_page() {
    let upstream = paged();
    let config = "paths = ['/articles', '/articles/{id}']\nexpose = false\n[[resources]]\nuri = 'news://{id}'\n\
        from = 'api:///articles/{id}'\nlist = { from = 'api:///articles', name = '{title}' }";
    let mut session = api(&upstream.url, config).serve();
    assert_eq!(
        column(&session.pages()[0]["resources"], "name"),
        ["Article 1", "Article 2", "Article 3"]
    );
    assert_eq!(session.complete("news://{id}", "id", ""), ["1", "2", "3"]);
}

#[test]
fn mistakes_in_the_config_are_named() {
    for (keys, cause) in [
        ("", "`paths` or `openapi`"),
        ("paths = '/a/:id'", "in braces"),
        ("paths = '/a/{id'", "never closed"),
        ("paths = '/a'\nnext = '$.a['", "`next` is not a JSONPath"),
        ("paths = '/a'\nnext_param = 'cursor'", "`next_param` needs `next`"),
        ("paths = '/a'\nheaders = { 'a b' = 'hush' }", "`a b`"),
    ] {
        let run = api("http://127.0.0.1:1", keys).run(&["list"]);
        assert!(
            run.code != 0 && run.err.contains(cause) && !run.err.contains("hush"),
            "{}",
            run.err
        );
    }
}
