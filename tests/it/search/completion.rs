use crate::harness::*;

#[test]
fn a_path_completes_from_anywhere_in_the_tree_and_follows_it() {
    let files =
        ["src/core/cart.py", "src/api/checkout.py", "cart.md", "tests/test_cart.py", ".env.cart"]
            .map(|name| format!("docs/{name}"));
    let scratch = Scratch::with(DOCS, &files.each_ref().map(|name| (name.as_str(), "")));
    let mut session = scratch.serve();
    let mut complete = |typed| session.complete("docs://{/path*}", "path", typed);
    assert_eq!(complete("cart"), ["cart.md", "tests/test_cart.py", "src/core/cart.py"]);
    assert_eq!(complete("sachk"), ["src/api/checkout.py"]);
    assert_eq!(complete("src/"), ["src/api/", "src/core/"]);
    scratch.rename("docs/src/api", "docs/src/web");
    eventually(|| complete("chkout") == ["src/web/checkout.py"]);
}

#[test]
fn other_values_complete_fuzzily_and_say_if_there_are_more() {
    let config = "[sources.db]\nkind = 'sql'\nurl = 'a.db'\n[[resources]]\nuri = 'x://{size}'\ntext = ''\nparams.size.values = ['extra-large', 'xl']";
    let scratch = Scratch::with(config, &[]);
    let numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000) INSERT INTO order_items SELECT i FROM n";
    rusqlite::Connection::open(scratch.path("a.db"))
        .unwrap()
        .execute_batch(&format!("CREATE TABLE order_items (id INTEGER PRIMARY KEY); {numbers}"))
        .unwrap();
    let mut session = scratch.serve();
    assert_eq!(session.complete("x://{size}", "size", "xl"), ["xl", "extra-large"]);
    assert_eq!(session.complete("db:///{table}", "table", "oit"), ["order_items"]);
    assert_eq!(session.complete("search:///{?q,in,mode,limit}", "mode", "rx"), ["regex"]);
    let mut keys = |typed| {
        let reference = json!({ "type": "ref/resource", "uri": "db:///{table}/{key}" });
        let params = json!({ "ref": reference, "argument": { "name": "key", "value": typed }, "context": { "arguments": { "table": "order_items" } } });
        session.call("completion/complete", params)["completion"].take()
    };
    let (few, many) = (keys("4321"), keys("43"));
    assert_eq!(
        (&few["values"][0], &few["values"][1], &few["hasMore"]),
        (&json!("4321"), &json!("43210"), &json!(false))
    );
    assert_eq!((many["values"].as_array().unwrap().len(), &many["hasMore"]), (100, &json!(true)));
}
