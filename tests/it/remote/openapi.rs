use super::{JSON, api};
use crate::harness::*;

const DOCUMENT: &str = "
openapi: 3.1.0
servers:
  - url: /{version}
    variables: { version: { default: v2 } }
paths:
  /pets:
    get:
      operationId: listPets
      summary: All pets
      parameters:
        - $ref: '#/components/parameters/Status'
        - { name: 'page[size]', in: query, description: How many }
        - { name: tag, in: query, schema: { type: array, items: { type: string } } }
        - { name: X-Admin, in: header }
      responses: { 200: { description: Fine } }
  /pets/{pet-id}:
    parameters: [{ name: pet-id, in: path, required: true }]
    get: { parameters: [{ name: lang, in: query, required: true }] }
  /reset:
    post: {}
components:
  parameters:
    Status: { name: status, in: query, schema: { $ref: '#/components/schemas/Status' } }
  schemas:
    Status: { enum: [available, sold] }
";

fn upstream() -> Upstream {
    Upstream::start(|asked| {
        answer(200, JSON, if asked.target == "/openapi.yaml" { DOCUMENT } else { "[]" })
    })
}

#[test]
fn get_routes_become_templates_with_descriptions_and_completions() {
    let upstream = upstream();
    let scratch = api(&upstream.url, "openapi = 'pets.yaml'");
    scratch.write("pets.yaml", DOCUMENT);
    let mut session = scratch.serve();
    let templates = session.call("resources/templates/list", json!({}))["resourceTemplates"].take();
    let pets = "api:///pets{?status,page_size,tag*}";
    assert_eq!(column(&templates, "uriTemplate")[..2], [pets, "api:///pets/{pet_id}{?lang}"]);
    assert_eq!(templates[0]["name"], "listPets");
    assert_eq!(
        templates[0]["description"],
        "All pets\n- status: One of: available, sold\n- page_size: How many"
    );
    assert_eq!(session.complete(pets, "status", "s"), ["sold"]);
    assert_eq!(session.uris(), ["api:///", "api:///pets"]);

    session.read("api:///pets?tag=a&page_size=5&status=&tag=b&as=json");
    assert_has(session.refusal("api:///pets/7"), "needs `lang`");
    session.miss("api:///reset");
    assert_eq!(upstream.targets(), ["/pets?page%5Bsize%5D=5&tag=a&tag=b"]);
}

#[test]
fn a_document_at_a_url_is_fetched_on_first_use_and_may_name_the_server() {
    let upstream = upstream();
    let config = format!("[sources.api]\nkind = 'http'\nopenapi = '{}/openapi.yaml'", upstream.url);
    let scratch = Scratch::with(&config, &[]);
    let mut session = scratch.serve();
    assert!(upstream.targets().is_empty());
    session.read("api:///pets/7?lang=en");
    session.read("api:///pets");
    assert_eq!(upstream.targets(), ["/openapi.yaml", "/v2/pets/7?lang=en", "/v2/pets"]);
    scratch.run(&["check"]).ok();
}

#[test]
fn a_document_that_cannot_be_used_harms_only_its_source_and_is_tried_again() {
    let upstream = upstream();
    let scratch =
        api(&upstream.url, "openapi = 'pets.yaml'\n[[resources]]\nuri = 'a://{b}'\ntext = 'c'");
    scratch.write("pets.yaml", r#"{"swagger": "1.2"}"#);
    let mut session = scratch.serve();
    assert_has(session.refusal("api:///pets"), "Swagger 2");
    assert_has(session.call("resources/templates/list", json!({})).to_string(), "a://{b}");
    scratch.write("pets.yaml", DOCUMENT);
    assert_eq!(session.text("api:///pets"), "[]");
}

fn one_route(parameters: &str) -> String {
    format!("paths:\n  /a:\n    get:\n      parameters:\n{parameters}")
}

fn templates(session: &mut Session) -> Value {
    session.call("resources/templates/list", json!({}))["resourceTemplates"].take()
}

#[test]
fn swagger_2_names_its_server_and_how_lists_are_sent() {
    let upstream = upstream();
    let lists = ["csv", "ssv", "tsv", "pipes", "multi"].map(|format| {
        format!(
            "      - {{ name: {format}, in: query, type: array, collectionFormat: {format} }}\n"
        )
    });
    let others = "      - $ref: '#/parameters/Status'
      - { name: body, in: body, required: true }
parameters:
  Status: { name: status, in: query, required: true, default: sold, enum: [new, sold] }";
    let document = format!(
        "swagger: 2.0\nhost: '{}'\nbasePath: /v2\nschemes: [ws, http]\n{}",
        &upstream.url["http://".len()..],
        one_route(&(lists.concat() + others))
    );
    let config = "[sources.api]\nkind = 'http'\nopenapi = 'a.yaml'";
    let scratch = Scratch::with(config, &[("a.yaml", &document)]);
    let mut session = scratch.serve();
    assert_eq!(
        session.complete("api:///a{?csv,ssv*,tsv*,pipes*,multi*,status}", "status", "n"),
        ["new"]
    );
    session.read("api:///a?csv=a,b&ssv=a&ssv=b&tsv=a&tsv=b&pipes=a&pipes=b&multi=a&multi=b");
    assert_eq!(
        upstream.targets(),
        ["/v2/a?csv=a,b&ssv=a%20b&tsv=a%09b&pipes=a%7Cb&multi=a&multi=b&status=sold"]
    );

    let hostless = "swagger: '2.0'\nbasePath: /v3\npaths: { /a: { get: {} } }";
    let own = Upstream::start(move |_| answer(200, "", hostless));
    Scratch::with(&config.replace("a.yaml", &own.url), &[]).run(&["read", "api:///a"]).ok();
    assert_eq!(own.targets(), ["/", "/v3/a"]);
}

#[test]
fn the_members_of_an_object_can_be_sent() {
    let upstream = upstream();
    let parameters = "      - name: filter
        in: query
        style: deepObject
        required: true
        schema:
          required: [status]
          properties:
            status: { enum: [new, sold] }
            price: { properties: { max: { type: number } } }
            tags: { type: array }
      - name: created
        in: query
        style: deepObject
        schema: { anyOf: [{ properties: { gt: { type: integer } } }, { type: integer }] }
      - { name: expand, in: query, style: deepObject, schema: { type: array } }
      - { name: meta, in: query, style: deepObject, schema: { type: object } }
      - { name: pageable, in: query, required: true, schema: { properties: { page: {} } } }
      - { name: ids, in: query, style: pipeDelimited, schema: { type: array } }
      - { name: tree, in: query, style: deepObject, schema: { $ref: '#/Tree' } }
Tree: { properties: { up: { $ref: '#/Tree' } } }";
    let scratch = api(&upstream.url, "openapi = 'a.yaml'");
    scratch.write("a.yaml", format!("openapi: 3.0.3\n{}", one_route(parameters)));
    let mut session = scratch.serve();
    let template = "api:///a{?filter*,created,expand*,meta*,pageable,ids*,tree*,filter_status,filter_price_max,filter_tags*,created_gt,page,tree_up_up_up*}";
    assert_eq!(templates(&mut session)[0]["uriTemplate"], template);
    assert_eq!(session.complete(template, "filter_status", "s"), ["sold"]);
    assert_has(session.refusal("api:///a"), "needs `filter_status`");
    session.read(
        "api:///a?filter_status=new&filter_price_max=5&filter_tags=a&created_gt=1&expand=b\
        &meta=c=d=e&meta=f[gt]=2&meta=%26admin=1&page=3&ids=4&ids=5",
    );
    assert_eq!(
        upstream.targets()[0].replace("%5B", "[").replace("%5D", "]"),
        "/a?expand[]=b&meta[c]=d%3De&meta[f][gt]=2&meta[%26admin]=1&ids=4%7C5\
        &filter[status]=new&filter[price][max]=5&filter[tags][]=a&created[gt]=1&page=3"
    );
}

#[test]
fn a_member_takes_over_no_view_and_no_declared_parameter() {
    let upstream = Upstream::start(|_| answer(200, JSON, r#"[{"a":1},{"a":2}]"#));
    let document = "openapi: 3.0.3
paths:
  /a/{id}:
    parameters: [{ name: id, in: path }]
    get:
      parameters:
      - name: query
        in: query
        schema: { properties: { id: {}, limit: {}, select: {}, as: {}, lang: {} } }
      - name: filter
        in: query
        style: deepObject
        required: true
        schema: { required: [status], properties: { status: {} } }
      - { name: filter_status, in: query }
      - { name: lang, in: query, required: true, schema: { default: en } }
      - { name: 'tags[]', in: query, style: deepObject, schema: { type: array } }";
    let scratch = api(&upstream.url, "openapi = 'a.yaml'");
    scratch.write("a.yaml", document);
    let mut session = scratch.serve();
    assert_has(templates(&mut session)[0]["uriTemplate"].to_string(), "api:///a/{id}{?");
    let mut sent = |query: &str| {
        let text = session.text(&format!("api:///a/7?{query}"));
        let target = upstream.targets().pop().unwrap();
        (text, target.replace("%5B", "[").replace("%5D", "]"))
    };
    let (text, target) = sent("filter=x&limit=1&filter_status=own");
    assert_eq!([text, target], [r#"[{"a":1}]"#, "/a/7?filter=x&filter_status=own&lang=en"]);
    assert_eq!(sent("filter=%7Ba=b%7D&select=$[1].a").1, "/a/7?filter=%7Ba%3Db%7D&lang=en");
    assert_eq!(
        sent("filter=status=new&query_limit=5&tags=t").1,
        "/a/7?filter[status]=new&lang=en&tags[]=t&limit=5"
    );
}

const SPLIT: [(&str, &str); 5] = [
    (
        "openapi.yaml",
        "openapi: 3.0.0
paths:
  /pets: { $ref: 'paths/all%20pets.yaml' }
  /toys: { get: { $ref: 'paths/toys.yml#/list' } }
  /loop: { $ref: 'paths/toys.yml#/loop' }
  /lost: { $ref: none.yaml }
Loop: { $ref: 'paths/toys.yml#/loop' }",
    ),
    (
        "paths/all pets.yaml",
        "\u{feff}get:\r\n  parameters: [$ref: '../shared.json#/a~1b']\r\n  responses: { $ref: unused.yaml }",
    ),
    ("paths/toys.yml", "list: { summary: Toys }\nloop: { $ref: '../openapi.yaml#/Loop' }"),
    (
        "shared.json",
        r##"{"a/b": {"name": "status", "in": "query", "schema": {"$ref": "#/Status"}},
            "Status": {"allOf": [{"$ref": "status.yaml"}]}}"##,
    ),
    ("status.yaml", "enum: [new, sold]"),
];

#[test]
fn a_ref_leads_into_the_files_beside_a_local_or_remote_document() {
    let upstream = Upstream::start(|asked| {
        let name = asked.target.replace("%20", " ");
        match SPLIT.iter().find(|(own, _)| name == format!("/spec/{own}")) {
            Some((_, text)) => answer(200, "", text),
            None => answer(if name.starts_with("/spec/") { 404 } else { 200 }, JSON, "[]"),
        }
    });
    for folder in ["spec".to_owned(), format!("{}/spec", upstream.url)] {
        let scratch = api(&upstream.url, &format!("openapi = '{folder}/openapi.yaml'"));
        SPLIT.iter().for_each(|(name, text)| scratch.write(&format!("spec/{name}"), text));
        let mut session = scratch.serve();
        assert_eq!(session.complete("api:///pets{?status}", "status", "s"), ["sold"]);
        assert_eq!(session.uris(), ["api:///", "api:///pets", "api:///toys"]);
        assert_lacks(upstream.targets().concat(), "unused");
        let report = scratch.run(&["check"]).ok();
        assert_has(&report, "/loop is left out: its `$ref`s loop");
        assert_has(&report, "/lost is left out: `none.yaml` cannot be used");
    }
}

#[test]
fn a_load_that_is_given_up_goes_on_where_it_was() {
    let (release, gate) = std::sync::mpsc::channel::<()>();
    let gate = std::sync::Mutex::new(gate);
    let upstream = Upstream::start(move |asked| match &*asked.target {
        "/openapi.yaml" => answer(200, "", with_refs(&["slow.yaml".to_owned()])),
        _ => {
            let _ = gate.lock().unwrap().recv();
            answer(200, "", "get: {}")
        }
    });
    let scratch = api(&upstream.url, &format!("openapi = '{}/openapi.yaml'", upstream.url));
    // In a session, the first list also starts the list's watcher.
    let mut session = Session::stdio(scratch.command(&["serve"]), LEGACY);
    let started = std::time::Instant::now();
    assert_eq!(session.uris(), ["api:///"]);
    assert!(started.elapsed().as_secs() < 10, "the list waited twice for 5 s");
    drop(release);
    assert_eq!(session.uris(), ["api:///", "api:///r0"]);
    assert_eq!(upstream.targets().iter().filter(|target| *target == "/openapi.yaml").count(), 1);
}

fn with_refs(references: &[String]) -> String {
    let route = |(index, to)| format!("  /r{index}: {{ $ref: '{to}' }}\n");
    format!(
        "openapi: 3.0.0\npaths:\n{}",
        String::from_iter(references.iter().enumerate().map(route))
    )
}

#[test]
fn a_ref_reaches_no_other_file_and_no_other_origin() {
    const ROUTE: &str = "get: { summary: classified }";
    let other = Upstream::start(|_| answer(200, "", ROUTE));
    let scratch = Scratch::new();
    for name in ["out.yaml", "spec/.hidden/a.yaml", "spec/notes.txt"] {
        scratch.write(name, ROUTE);
    }
    #[cfg(unix)]
    scratch.link("spec/link.yaml", "../out.yaml");
    let absolute = scratch.path("out.yaml").display().to_string();
    let near = [
        "../out.yaml",
        "%2e%2e/out.yaml",
        "..%2Fout.yaml",
        "link.yaml",
        ".hidden/a.yaml",
        "notes.txt",
    ];
    let mut references = Vec::from(near.map(String::from));
    references.extend([format!("file://{absolute}"), absolute, format!("{}/a.yaml", other.url)]);
    let document = with_refs(&references);
    scratch.write("spec/openapi.yaml", &document);
    let upstream = Upstream::start(move |asked| match &*asked.target {
        "/openapi.yaml" => answer(200, "", &document),
        _ => answer(404, "", ""),
    });
    for location in ["spec/openapi.yaml".to_owned(), format!("{}/openapi.yaml", upstream.url)] {
        let keys = format!("kind = 'http'\nurl = '{}'\nopenapi = '{location}'", upstream.url);
        scratch.write("resourcery.toml", format!("[sources.api]\n{keys}"));
        assert_eq!(scratch.serve().text("api:///"), "[]");
        assert_eq!(scratch.run(&["check"]).ok().matches("is left out").count(), references.len());
    }
    assert!(other.asked().is_empty());
}

#[test]
fn a_document_that_multiplies_is_refused() {
    let many_files = with_refs(&Vec::from_iter((0..2000).map(|number| format!("{number}.yaml"))));
    let parameter = one_route("      - { name: a, in: query, schema: { $ref: '#/S' } }");
    let branches = vec!["$ref: '#/S'"; 50].join(", ");
    let wide = format!("openapi: 3.0.0\n{parameter}\nS: {{ anyOf: [{branches}] }}");
    let upstream = upstream();
    for (document, cause) in [(many_files, "more files than"), (wide, "more values than")] {
        let scratch = api(&upstream.url, "openapi = 'a.yaml'");
        scratch.write("a.yaml", document);
        assert_has(scratch.serve().refusal("api:///a"), cause);
    }
}

#[test]
fn a_route_goes_to_its_own_server_unless_url_or_its_credentials_say_otherwise() {
    let (upstream, other) = (upstream(), upstream());
    let (main, port) = (&upstream.url, other.url.rsplit(':').next().unwrap());
    let document = format!(
        "openapi: 3.0.0
servers: [{{ url: '{main}/v1{{empty}}', variables: {{ empty: {{}} }} }}]
paths:
  /plain: {{ servers: [], get: {{}} }}
  /beside: {{ servers: [url: '{main}/v2'], get: {{}} }}
  /either: {{ servers: [url: '{main}/v2', url: '{main}/v1/'], get: {{}} }}
  /own: {{ servers: [url: /path], get: {{ servers: [url: /operation] }} }}
  /away:
    servers: [{{ url: 'http://127.0.0.1:{{port}}/x', variables: {{ port: {{ default: {port} }} }} }}]
    get: {{}}
  /private: {{ servers: [url: 'http://localhost:{port}'], get: {{}} }}
  /unset: {{ servers: [url: '/{{region}}'], get: {{}} }}"
    );
    let scratch = |keys: &str| {
        let config = format!("[sources.api]\nkind = 'http'\nopenapi = 'a.yaml'\n{keys}");
        Scratch::with(&config, &[("a.yaml", &document)])
    };
    let sent = |scratch: &Scratch| {
        let mut session = scratch.serve();
        upstream.asked();
        for route in ["plain", "beside", "either", "own", "away"] {
            session.read(&format!("api:///{route}"));
        }
        upstream.targets().join(" ")
    };

    let staging = scratch(&format!("url = '{main}/s'"));
    assert_eq!(sent(&staging), "/s/plain /s/beside /s/either /s/own /s/away");
    assert_has(staging.run(&["check"]).ok(), "no problems");

    let with_key = scratch(&format!("url = '{main}/v1'\nheaders = {{ X-Key = 'hush' }}"));
    assert_eq!(sent(&with_key), "/v1/plain /v2/beside /v1/either /operation/own /v1/away");
    with_key.serve().read("api:///beside");
    assert_eq!(upstream.asked().pop().unwrap().headers["x-key"], "hush");
    assert_has(with_key.run(&["check"]).ok(), &format!("{}/x, but are sent to `url`", other.url));
    assert!(other.asked().is_empty());

    for keys in [String::new(), format!("url = '{main}/v1/'")] {
        let open = scratch(&keys);
        assert_eq!(sent(&open), "/v1/plain /v2/beside /v1/either /operation/own");
        assert_has(open.serve().refusal("api:///private"), "private or loopback");
        assert_has(open.run(&["check"]).ok(), "/unset is left out: its server `/{region}`");
    }
    assert_eq!(other.targets(), ["/x/away", "/x/away"]);
}

#[test]
fn if_only_routes_name_servers_the_first_is_the_main_one() {
    let (named, configured) = (upstream(), upstream());
    let document = format!(
        "openapi: 3.0.0\npaths:\n  /a: {{ servers: [url: '{}/v1'], get: {{}} }}",
        named.url
    );
    for url in [String::new(), format!("url = '{}/mirror'", configured.url)] {
        let config = format!("[sources.api]\nkind = 'http'\nopenapi = 'a.yaml'\n{url}");
        Scratch::with(&config, &[("a.yaml", &document)]).run(&["read", "api:///a"]).ok();
    }
    assert_eq!([named.targets(), configured.targets()], [["/v1/a"], ["/mirror/a"]]);
}
