//! Every kind of request, from a caller with full access and from a restricted caller.

use super::{callers, session};
use crate::behaviour::HIDDEN;
use crate::harness::*;

const SHARE: &str = "
    'docs:///open/**', 'db:///orders', 'db:///orders/*', 'db:///tables/orders/schema',
    'logs:///app/**', 'env:///SHOP_NAME', 'note://tea', 'summary://latest',
";

const OPEN: &str = "
    [sources]
    docs = { kind = 'files', path = 'docs', cache = '1m' }
    db = { kind = 'sql', url = 'sqlite:shop.db', query_tool = true, search = true }
    logs = { kind = 'logs', streams = { app = 'app.log' STREAMS }, search = true }
    env = { kind = 'env', prefix = 'SHOP_' }
    VAULT
    [[resources]]
    uri = 'note://{name}'
    file = 'notes/{name}.md'
    [[resources]]
    uri = 'summary://latest'
    from = 'docs:///summary.md'
";

const CLOSED: &str = "
    [[resources]]
    uri = 'classified://plan'
    text = 'classified tea'
    description = 'A classified plan'
    prompt = true
    [[resources]]
    uri = 'classified://{id}'
    text = 'classified {id}'
    params.id = { values = ['classified-1'] }
";

/// The same server, with or without the content that is hidden from the guest.
fn shop(has_secrets: bool) -> (Scratch, Listening) {
    let secret = |text: &'static str| if has_secrets { text } else { "" };
    let vault = "vault = { kind = 'files', path = 'docs/closed', description = 'classified' }";
    let config = OPEN
        .replace("STREAMS", secret(", classified = 'classified.log'"))
        .replace("VAULT", secret(vault));
    let scratch = Scratch::with(
        &(callers(SHARE) + &config + secret(CLOSED)),
        &[
            ("docs/open/a.md", "green tea"),
            ("docs/summary.md", "all is well"),
            ("notes/tea.md", "tea"),
        ],
    );
    scratch.write("app.log", "2024-01-01T00:00:00Z INFO tea\n");
    let database = rusqlite::Connection::open(scratch.path("shop.db")).unwrap();
    let tables = format!(
        "CREATE TABLE orders (id INTEGER PRIMARY KEY, owner INTEGER {});
         {} INSERT INTO orders VALUES (1, 1);",
        secret("REFERENCES classified (id)"),
        secret(
            "CREATE TABLE classified (id INTEGER PRIMARY KEY, note TEXT, bill INTEGER REFERENCES orders (id));
             INSERT INTO classified VALUES (1, 'classified tea', NULL);"
        ),
    );
    database.execute_batch(&tables).unwrap();
    let mut command = scratch.command(&["serve", "--http", "0"]);
    command.env("SHOP_NAME", "tea");
    if has_secrets {
        command.env("SHOP_classified", HIDDEN);
        scratch.write("classified.log", "2024-01-01T00:00:00Z INFO classified tea\n");
        for path in [
            "docs/classified.md",
            "docs/closed/b.md",
            "docs/closed/classified.md",
            "notes/classified.md",
        ] {
            scratch.write(path, "classified tea, at some length");
        }
        #[cfg(unix)]
        scratch.link("docs/open/classified.md", "../closed/b.md");
    }
    let server = Listening::start(command);
    (scratch, server)
}

fn every_request() -> Vec<(&'static str, Value)> {
    let reads = [
        // Folders, trees and statistics.
        "docs:///",
        "docs:///?as=tree&depth=9",
        "docs:///?as=stats",
        "docs:///closed",
        "vault:///",
        // Other spellings of one file.
        "docs:///closed/b.md",
        "DOCS://closed/b.md/",
        "docs:///%63losed/b.md",
        "docs:///closed%2Fb.md",
        "docs:///closed/b.md?grep=tea",
        "docs:///closed/b.md?as=raw",
        // Suggestions.
        "docs:///classifie.md",
        "note://clasified",
        "db:///clasified",
        // Overviews and links.
        "db:///",
        "db:///orders/1",
        "db:///tables/orders/schema",
        "db:///classified/1",
        "db:///tables/classified/schema",
        "logs:///",
        "logs:///classified",
        "env:///",
        "env:///SHOP_classified",
        "note://classified",
        "classified://plan",
        "search:///?q=tea",
        "search:///?q=tea&mode=literal",
        "search:///?q=t.a&mode=regex",
        "search:///?q=tea&in=docs:///closed",
    ];
    let completions = [
        ("docs://{/path*}", "path", ""),
        ("docs://{/path*}", "path", "closed/"),
        ("docs://{/path*}", "path", "clsf"),
        ("db:///{table}/{key}", "table", ""),
        ("env:///{name}", "name", ""),
        ("note://{name}", "name", ""),
        ("classified://{id}", "id", ""),
    ];
    let tools = [
        ("list", json!({})),
        ("list", json!({ "uri": "docs:///" })),
        ("list", json!({ "uri": "docs:///closed" })),
        ("read", json!({ "uri": "docs:///closed/b.md" })),
        ("search", json!({ "query": "tea" })),
        ("query", json!({ "source": "db", "sql": "SELECT * FROM classified" })),
    ];
    let lists = ["server/discover", "resources/list", "resources/templates/list", "prompts/list"];
    let complete = |(template, name, value)| json!({ "ref": { "type": "ref/resource", "uri": template }, "argument": { "name": name, "value": value } });
    let call = |(name, arguments)| json!({ "name": name, "arguments": arguments });
    (lists.into_iter().map(|method| (method, json!({}))))
        .chain([("prompts/get", json!({ "name": "plan" }))])
        .chain(reads.map(|uri| ("resources/read", json!({ "uri": uri }))))
        .chain(completions.map(|asked| ("completion/complete", complete(asked))))
        .chain(tools.map(|asked| ("tools/call", call(asked))))
        .collect()
}

/// The answer, without ids, times and the echoed URI, so that two answers can be compared.
fn answer_to(session: &mut Session, method: &str, params: &Value) -> String {
    let mut response = session.request(method, params.clone());
    response["id"].take();
    response["result"]["ttlMs"].take();
    // The two servers' files are made a moment apart.
    for resource in response["result"]["resources"].as_array_mut().into_iter().flatten() {
        resource["annotations"]["lastModified"].take();
    }
    let table = params["arguments"]["sql"].as_str().and_then(|sql| sql.rsplit(' ').next());
    let echoed = table.map(|table| format!("db:///{table}"));
    response.to_string().replace(params["uri"].as_str().or(echoed.as_deref()).unwrap_or("\0"), "")
}

pub(super) fn with_index(server: &Listening, name: &str) -> Session {
    let mut session = session(server, name);
    eventually(|| session.json("search:///?q=tea")["complete"] == true);
    session
}

#[test]
fn no_surface_shows_what_is_forbidden() {
    let ((_full, full), (_bare, bare)) = (shop(true), shop(false));
    let (mut admin, mut guest) = (with_index(&full, "admin"), with_index(&full, "guest"));
    let mut guest_without_secrets = with_index(&bare, "guest");
    let mut faults = Vec::new();
    for (method, params) in every_request() {
        // This also fills every cache.
        let allowed = answer_to(&mut admin, method, &params);
        let forbidden = answer_to(&mut guest, method, &params);
        let missing = answer_to(&mut guest_without_secrets, method, &params);
        if !allowed.contains(HIDDEN) {
            faults.push(format!("{method} {params} tests nothing: {allowed}"));
        }
        if forbidden.contains(HIDDEN) || forbidden != missing {
            faults.push(format!("{method} {params} gives\n{forbidden}\nand not\n{missing}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn what_is_allowed_works() {
    let (_scratch, server) = shop(true);
    let mut guest = with_index(&server, "guest");
    assert_eq!(guest.text("docs:///open/a.md"), "green tea");
    assert_eq!(column(&guest.json("docs:///")["entries"], "name"), ["open"]);
    assert_eq!(guest.json("db:///orders/1")["owner"], 1);
    assert_eq!(guest.json("env:///"), json!({ "SHOP_NAME": "tea" }));
    assert_eq!(column(&guest.json("search:///?q=green")["hits"], "uri"), ["docs:///open/a.md"]);
    assert_eq!(guest.complete("note://{name}", "name", ""), ["tea"]);
    assert_eq!(
        column(&guest.call("tools/list", json!({}))["tools"], "name"),
        ["list", "read", "search", "query"]
    );

    // The file behind a declared resource is readable only through that resource.
    assert_eq!(guest.text("summary://latest"), "all is well");
    for uri in ["summary.md", "open/../summary.md", "open/..%2Fsummary.md", "open/classified.md"] {
        guest.miss(&format!("docs:///{uri}"));
    }
}

#[test]
fn notifications_tell_of_nothing_forbidden() {
    for era in [LEGACY, MODERN] {
        let scratch = super::team("");
        let server = scratch.listen();
        let uris = ["docs:///", "docs:///closed/b.md", "docs:///open/a.md"];
        let [mut admin, mut guest] = ["admin-token", "guest-token"].map(|token| {
            let mut session = Session::http_as(&server.url, era, Some(token));
            session.subscribe_with_list(&uris);
            session
        });
        scratch.write("docs/classified.md", HIDDEN);
        scratch.append("docs/closed/b.md", "!");
        uris[..2].iter().for_each(|uri| drop(admin.updated(uri)));
        admin.list_changed();

        scratch.append("docs/open/a.md", "!");
        guest.updated(uris[2]);
        assert_eq!(guest.unclaimed_updates(), [""; 0]);
    }
}

#[test]
fn cursors_next_uris_and_sessions_grant_nothing() {
    let scratch = super::team("[limits]\nread = 2048");
    scratch.write("docs/closed/b.md", numbered(1000));
    (0..300).for_each(|number| scratch.write(&format!("docs/closed/{number}.md"), ""));
    let server = scratch.listen();
    let (mut admin, mut guest) = (session(&server, "admin"), session(&server, "guest"));

    guest.miss(&next_uri(&admin.read("docs:///closed/b.md")).unwrap());
    let cursor = admin.pages()[0]["nextCursor"].clone();
    let rest = guest.call("resources/list", json!({ "cursor": cursor }));
    assert_eq!(column(&rest["resources"], "uri"), ["docs:///open/a.md"]);

    let admin = Session::http_as(&server.url, LEGACY, Some("admin-token"));
    let list = json!({ "jsonrpc": "2.0", "id": 1, "method": "resources/list" });
    let stream = get(&server.url).header("accept", "text/event-stream");
    for request in [post(&server.url).body(list.to_string()), stream] {
        let request = request.header("mcp-session-id", admin.http_session_id());
        assert_eq!(request.bearer_auth("guest-token").send().unwrap().status(), 404);
    }
}

fn serve_guest(allow: &str, config: &str) -> (Scratch, Listening) {
    let files = [("docs/open/a.md", "green tea"), ("docs/classified/b.txt", "classified tea")];
    let scratch = Scratch::with(&format!("{DOCS}{}{config}", callers(allow)), &files);
    let server = scratch.listen();
    (scratch, server)
}

#[test]
fn a_wildcard_shows_only_the_folders_that_hold_a_match() {
    let (_scratch, server) = serve_guest("'docs:///**/*.md'", "");
    let mut guest = session(&server, "guest");
    assert_eq!(column(&guest.json("docs:///")["entries"], "name"), ["open"]);
    assert_lacks(guest.text("docs:///?as=tree"), HIDDEN);
    assert_lacks(guest.complete("docs://{/path*}", "path", "").concat(), HIDDEN);
    assert_lacks(guest.complete("docs://{/path*}", "path", "cla").concat(), HIDDEN);
    assert_lacks(guest.miss("docs:///clasified"), HIDDEN);
    guest.miss("docs:///classified");
}

#[test]
#[cfg(unix)]
fn a_link_does_not_lead_out_of_a_part_of_a_template() {
    let (scratch, server) = serve_guest(
        "'alias://open/**', 'file://open/**'",
        "[[resources]]\nuri = 'alias://{+path}'\nfrom = 'docs:///{+path}'
        [[resources]]\nuri = 'file://{+path}'\nfile = 'docs/{+path}'",
    );
    scratch.link("docs/open/link.txt", "../classified/b.txt");
    scratch.link("docs/open/folder", "../classified");
    let mut guest = with_index(&server, "guest");
    for scheme in ["alias", "file"] {
        assert_eq!(guest.text(&format!("{scheme}://open/a.md")), "green tea");
        ["link.txt", "folder", "folder/b.txt"]
            .iter()
            .for_each(|name| drop(guest.miss(&format!("{scheme}://open/{name}"))));
    }
    for mode in ["ranked", "literal"] {
        let hits = guest.json(&format!("search:///?q=tea&mode={mode}"))["hits"].take();
        assert_eq!(column(&hits, "uri"), ["file://open/a.md"]);
    }
}

#[test]
fn an_alias_of_a_folder_gives_uris_that_its_caller_can_read() {
    let alias = "[[resources]]\nuri = 'alias://{+path}'\nfrom = 'docs:///{+path}'";
    let (_scratch, server) = serve_guest("'alias://open/**'", alias);
    for (name, uri) in [("admin", "docs:///open/a.md"), ("guest", "alias://open/a.md")] {
        let mut caller = session(&server, name);
        assert_eq!(column(&caller.json("alias://open")["entries"], "uri"), [uri]);
        assert_eq!(caller.text(uri), "green tea");
    }
}

#[test]
fn a_row_is_allowed_by_its_real_key() {
    let (scratch, server) = serve_guest(
        "'db:///pairs/acme,*', 'db:///numbers/0*', 'db:///tables/pairs/schema'",
        "[sources.db]\nkind = 'sql'\nurl = 'sqlite:shop.db'\nsearch = true",
    );
    let tables = "CREATE TABLE pairs (org TEXT, id INTEGER, PRIMARY KEY (org, id));
        CREATE TABLE numbers (id INTEGER PRIMARY KEY); CREATE TABLE tables (classified TEXT);
        INSERT INTO pairs VALUES ('acme', 1), ('acme,x', 1); INSERT INTO numbers VALUES (2);";
    rusqlite::Connection::open(scratch.path("shop.db")).unwrap().execute_batch(tables).unwrap();
    let mut guest = session(&server, "guest");
    assert_eq!(guest.json("db:///pairs/acme,1?columns=id"), json!({ "id": 1 }));
    guest.miss("db:///pairs/acme%2Cx,1");
    guest.miss("db:///numbers/02");
    assert_lacks(guest.text("db:///"), HIDDEN);
    let hits = guest.json("search:///?q=acme&mode=literal&in=db:///pairs")["hits"].take();
    assert_eq!(column(&hits, "uri"), ["db:///pairs/acme,1"]);
}

#[test]
fn a_gap_in_a_search_names_nothing_forbidden() {
    let config =
        "[[resources]]\nuri = 'x://{id}'\ntext = 'tea'\nlist.from = 'docs:///classified/b.txt'";
    let (_scratch, server) = serve_guest("'x://1'", config);
    let answer = session(&server, "guest").read("search:///?q=tea&mode=literal").to_string();
    assert_has(&answer, "could not be searched");
    assert_lacks(&answer, HIDDEN);
}

#[test]
fn a_forbidden_row_gets_the_advice_of_a_missing_one() {
    let database = "[sources.db]\nkind = 'sql'\nurl = 'sqlite:shop.db'\n";
    let scratch = Scratch::with(&format!("{database}{}", callers("'db:///orders/*'")), &[]);
    scratch.write("shop.db", std::fs::read(repository().join("examples/shop/shop.db")).unwrap());
    let server = scratch.listen();
    let mut guest = session(&server, "guest");
    let missing = guest.miss("db:///orders/9").replace("orders/9", "users/123");
    assert_eq!(guest.miss("db:///users/123"), missing);
    assert_has(guest.miss("db:///orders"), "Fill in a template: db:///{table}/{key}");
}
