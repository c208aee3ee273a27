use super::*;

/// Each hit as `kind title:line section`, through all parts.
fn places(session: &mut Session, query: &str) -> Vec<String> {
    let parts = session.parts(&format!("search:///?mode=symbol&q={query}"));
    let hits = parts.iter().flat_map(|part| {
        serde_json::from_str::<Value>(part).unwrap()["hits"].as_array().unwrap().clone()
    });
    let place =
        |hit: Value| format!("{} {}:{} {}", hit["kind"], hit["title"], hit["line"], hit["section"]);
    hits.map(|hit| place(hit).replace('"', "")).collect()
}

#[test]
fn definitions_come_first_then_uses_and_tests_last() {
    let scratch = project("");
    scratch.write("docs/notes.md", "add_tax is slow");
    let mut session = scratch.serve();
    let expected = [
        "definition core/cart.py:24 add_tax",
        "use api/checkout.py:6 pay",
        "use core/cart.py:16 Cart.total",
        "use a_test.py:2 test_tax",
    ];
    assert_eq!(places(&mut session, "add_tax"), expected);
    assert_eq!(places(&mut session, "add_tax&limit=1"), expected);
    assert_eq!(places(&mut session, "def add_tax"), expected);
    assert_eq!(places(&mut session, "add_tax&in=docs:///api"), expected[1..2]);
    assert_eq!(places(&mut session, "Cart::add"), ["definition core/cart.py:12 Cart.add"]);
    assert_eq!(places(&mut session, "core.cart.add_tax"), expected);
    assert_eq!(places(&mut session, "basket.add").len(), 2);
    let read = session.read("search:///?mode=symbol&q=basket.add");
    assert_has(notices(&read), "No definition is `basket.add`");
    assert!(!scratch.path(CACHES).exists());

    let answer = session.json("search:///?mode=symbol&q=add_tax");
    let enclosing = session.text(answer["hits"][2]["uri"].as_str().unwrap());
    assert_eq!(enclosing, session.text("docs:///core/cart.py?section=total"));
    let reply = session.tool("search", json!({ "query": "add_tax", "mode": "symbol" })).to_string();
    assert_has(&reply, "not resolved by type");
    assert_has(&reply, "Cart.total");
    assert_lacks(&reply, "hunter2");
}

#[test]
fn an_empty_answer_says_where_the_name_may_be() {
    let scratch = project("");
    scratch.write("docs/a.hs", "brew = pure ()\n");
    scratch.write("docs/a.js", "function steep(){b(1)};".repeat(5000));
    let mut session = scratch.serve();
    for (name, hint) in
        [("brew", "docs:///a.hs"), ("steep", "minified"), ("ADD_TAX", "letter case")]
    {
        let read = session.read(&format!("search:///?mode=symbol&q={name}"));
        assert_has(notices(&read), hint);
    }
    assert_has(session.refusal("search:///?mode=symbol&q=add some tax"), "one name");
}

#[test]
fn uses_leave_room_for_the_text_of_the_definition() {
    let scratch = project("");
    let uses = "steep(leaves)\n".repeat(100);
    let definition = "def steep(tea):\n    water = boil()\n    return water + tea\n";
    scratch.write("docs/pot.py", format!("{definition}\n{uses}"));
    let parts = scratch.serve().parts("search:///?mode=symbol&q=steep&form=text&size=1KiB");
    assert_has(&parts[0], "water = boil()\n      return water + tea");
    assert_eq!(parts.concat().matches("steep(leaves)").count(), 100);
}
