//! APIs that name their next page in the body.

use super::{JSON, api};
use crate::harness::*;

/// Makes a page from its rows, the next page's number if any, and the API's URL.
type Body = fn(Value, Option<u32>, &str) -> Value;

/// Three pages of two rows.
/// The page asked for is the last character of the query's last parameter, unless that is `key`.
fn paged(body: Body) -> Upstream {
    Upstream::start(move |asked| {
        let target = asked.target.replace("&key=hush", "").replace("?key=hush", "");
        let page = target.chars().last().and_then(|last| last.to_digit(10)).unwrap_or(1);
        let rows = json!([{ "id": format!("a{page}") }, { "id": format!("b{}", page + 1) }]);
        let url = format!("http://{}", asked.headers["host"]);
        answer(200, JSON, format!("{:#}", body(rows, (page < 3).then_some(page + 1), &url)))
    })
}

fn serve(upstream: &Upstream, keys: &str) -> Scratch {
    api(&format!("{}/v1?key=hush", upstream.url), &format!("paths = '/items{{?q,cursor}}'\n{keys}"))
}

#[test]
fn a_question_reads_every_page_of_each_kind_of_api() {
    let cases: [(&str, Body, &str); 8] = [
        (
            "next = 'next'",
            |rows, next, url| json!({ "next": next.map(|n| format!("{url}/v1/items/?page={n}")), "results": rows }),
            "/v1/items/?page=3&key=hush",
        ),
        (
            "next = '@odata.nextLink'",
            |rows, next, url| match next {
                Some(n) => {
                    json!({ "value": rows, "@odata.nextLink": format!("{url}/v1/users/7/items?$skiptoken={n}") })
                }
                None => json!({ "value": rows }),
            },
            "/v1/users/7/items?$skiptoken=3&key=hush",
        ),
        (
            "next = '$.links.next'",
            |rows, next, _| json!({ "data": rows, "links": { "next": next.map(|n| json!({ "href": format!("?page[number]={n}") })) } }),
            "/v1/items?page[number]=3&key=hush",
        ),
        (
            "next = 'response_metadata.next_cursor'\nnext_param = 'cursor'",
            |rows, next, _| json!({ "members": rows, "response_metadata": { "next_cursor": next.map_or(String::new(), |n| format!("a+/=&q=#{n}")) } }),
            "/v1/items?q=tea&cursor=a%2B%2F%3D%26q%3D%233&key=hush",
        ),
        (
            "next = '$.next_page'\nnext_param = 'page'",
            |rows, next, _| json!({ "items": rows, "next_page": next }),
            "/v1/items?q=tea&page=3&key=hush",
        ),
        (
            "next = '$.data[-1].id'\nnext_param = 'starting_after'\nnext_if = '$.has_more'",
            |rows, next, _| json!({ "data": rows, "has_more": next.is_some() }),
            "/v1/items?q=tea&starting_after=b3&key=hush",
        ),
        (
            "next = '$.next'\nnext_param = 'cursor'\nnext_if = '$.more'",
            |rows, next, _| json!({ "data": rows, "next": next.unwrap_or(9), "more": next.is_some() }),
            "/v1/items?q=tea&cursor=3&key=hush",
        ),
        (
            "next = '$[-1].after'\nnext_param = 'after'",
            |rows, next, _| json!([rows[0], { "id": rows[1]["id"], "after": next }]),
            "/v1/items?q=tea&after=3&key=hush",
        ),
    ];
    for (keys, body, last_target) in cases {
        let upstream = paged(body);
        let scratch = serve(&upstream, keys);
        let mut session = scratch.serve();
        let contents = session.read("api:///items?q=tea&columns=id");
        let rows: Value = serde_json::from_str(contents[0]["text"].as_str().unwrap()).unwrap();
        assert_eq!(column(&rows, "id"), ["a1", "b2", "a2", "b3", "a3", "b4"], "{keys}");
        assert_lacks(notices(&contents), "page");
        assert_eq!(upstream.targets()[2..], [last_target], "{keys}");

        let second = next_uri(&session.read("api:///items")).unwrap();
        assert_has(&second, "api:///items?_continue=2.");
        assert_has(scratch.serve().text(&second), "a2");
        assert_has(scratch.run(&["check"]).ok(), "no problems");
    }
}

#[test]
fn an_empty_page_adds_no_row() {
    let bodies: [Body; 2] = [
        |rows, next, _| json!({ "items": if next == Some(3) { rows } else { json!([]) }, "next": next }),
        |rows, next, _| {
            if next == Some(3) {
                json!({ "items": rows, "next": next })
            } else {
                json!({ "next": next })
            }
        },
    ];
    for body in bodies {
        let mut session = serve(&paged(body), "next = 'next'\nnext_param = 'cursor'").serve();
        for view in ["", "&select=$.items[*]"] {
            let contents = session.read(&format!("api:///items?columns=count(){view}"));
            assert_eq!(contents[0]["text"], r#"[{"count()":2}]"#);
            assert_lacks(notices(&contents), "Nothing");
        }
        assert_eq!(session.text("api:///items?limit=1"), r#"[{"id":"a2"}]"#);
    }
    let mut session =
        serve(&paged(|_, _, _| json!({ "charges": [], "has_more": false })), "").serve();
    assert_eq!(session.text("api:///items?columns=count()"), r#"[{"count()":0}]"#);
    assert_eq!(session.text("api:///items?columns=id"), "[]");
}

#[test]
fn a_page_that_holds_something_else_does_not_pass_for_an_empty_one() {
    let keys = "next = 'next'\nnext_param = 'cursor'";
    let failing = paged(|rows, next, _| match next {
        Some(2) => json!({ "ok": true, "items": rows, "next": next }),
        _ => json!({ "ok": false, "error": "ratelimited" }),
    });
    let contents = serve(&failing, keys).serve().read("api:///items?columns=count()");
    assert_has(notices(&contents), "Rows may be missing: one page has `error`");

    let of_text = paged(
        |_, next, _| json!({ "ids": Vec::from_iter(next.map(|n| format!("u{n}"))), "next": next }),
    );
    let text = serve(&of_text, keys).serve().text("api:///items?columns=ids");
    assert!(text.contains("u2") && text.contains("u3"), "{text}");
}

#[test]
fn a_loop_ends_with_a_notice_and_an_ignored_cursor_is_an_error() {
    let keys = "next = 'next'\nnext_param = 'cursor'";
    let upstream = paged(|rows, next, _| json!({ "items": rows, "next": next.unwrap_or(2) }));
    let contents = serve(&upstream, keys).serve().read("api:///items?columns=count()");
    assert_eq!(contents[0]["text"], r#"[{"count()":6}]"#);
    assert_has(notices(&contents), "one that came before");

    let scratch = serve(&paged(|rows, _, _| json!({ "items": rows, "next": "same" })), keys);
    assert_has(scratch.serve().refusal("api:///items?columns=count()"), "ignores the cursor");
    assert_has(scratch.run(&["check"]).ok(), "ignores the cursor");
}

#[test]
fn neither_a_body_nor_a_token_leads_to_another_route() {
    let other = Upstream::start(|_| answer(200, JSON, "[]"));
    for (next, why) in [
        ("/admin".to_owned(), "another route"),
        ("/admin/7".to_owned(), "another route"),
        ("/notes/7/..%2F..%2Fadmin".to_owned(), "another route"),
        (format!("{}/notes/7", other.url), "another origin"),
        ("admin".to_owned(), "set `next_param`"),
    ] {
        let body = json!({ "next": next }).to_string();
        let upstream = Upstream::start(move |_| answer(200, JSON, &body));
        let mut session = api(&upstream.url, "paths = '/notes/{id}'\nnext = 'next'").serve();
        let contents = session.read("api:///notes/7");
        assert_has(notices(&contents), why);
        assert_eq!(next_uri(&contents), None);
        for token in ["2.0", "2./admin", "/admin"] {
            assert_has(
                session.refusal(&format!("api:///notes/7?_continue={token}")),
                "start again",
            );
        }
        assert!(upstream.targets().iter().all(|target| target == "/notes/7"));
    }
    assert!(other.asked().is_empty());
}

#[test]
fn a_body_that_names_a_next_page_never_passes_for_the_whole() {
    let upstream = paged(|rows, next, _| json!({ "data": rows, "has_more": next.is_some() }));
    for keys in ["", "next = '$.typo'"] {
        let scratch = serve(&upstream, keys);
        let mut session = scratch.serve();
        for view in ["", "?select=$.data[*].id", "?grep=nothing", "?columns=count()"] {
            let said = notices(&session.read(&format!("api:///items{view}")));
            assert_eq!(said.matches("only one page of more").count(), 1, "{view}: {said}");
        }
        assert_eq!(notices(&session.read("api:///items?cursor=3")), "");
        assert_has(scratch.run(&["check"]).ok(), "`has_more`");
    }
    let mut session = serve(&upstream, "next = '$.typo'\nnext_if = 'has_more'").serve();
    assert_has(notices(&session.read("api:///items")), "finds no URL or cursor");
}
