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
    scratch.write("pets.yaml", r#"{"swagger": "2.0"}"#);
    let mut session = scratch.serve();
    assert_has(session.refusal("api:///pets"), "Swagger 2");
    assert_has(session.call("resources/templates/list", json!({})).to_string(), "a://{b}");
    scratch.write("pets.yaml", DOCUMENT);
    assert_eq!(session.text("api:///pets"), "[]");
}
