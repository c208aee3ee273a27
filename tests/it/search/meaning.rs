//! Ranking by meaning, with all-MiniLM-L6-v2.

use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex};

use super::shared::Shared;
use super::{Engine, answer_to, ranked};
use crate::harness::*;

const FILES: [(&str, &str); 4] = [
    (
        "docs/returns.md",
        "# Returns\n\nSend it back within a month, and we reimburse what you paid.\n",
    ),
    (
        "docs/kettle.md",
        "# Kettle\n\nRemove limescale with vinegar. The kettle holds a litre of water.\n",
    ),
    (
        "docs/office.md",
        "# Office\n\nThe money plant at the back of the office needs water on Mondays.\n",
    ),
    ("docs/hours.md", "# Hours\n\nWe open at nine, and close at five.\n"),
];

/// The real endpoint behind a proxy.
struct Model {
    proxy: Upstream,
    /// If it is not 200, the proxy answers with this status.
    status: Arc<AtomicU16>,
}

impl Model {
    /// It refuses more than `max_bytes` at once, and any `poison`, and gives its vectors last to first.
    fn new(max_bytes: usize) -> Self {
        let port = std::env::var("RESOURCERY_TEST_EMBEDDINGS_PORT")
            .expect("scripts/test starts the model");
        let status = Arc::new(AtomicU16::new(200));
        let wanted = status.clone();
        let proxy = Upstream::start(move |asked| match wanted.load(Ordering::SeqCst) {
            200 if asked.body.len() > max_bytes => answer(413, "", ""),
            200 if asked.body.contains("poison") => answer(500, "", "unsupported value: NaN"),
            200 => {
                let real = post(&format!("http://127.0.0.1:{port}{}", asked.target));
                let mut reply: Value =
                    real.body(asked.body.clone()).send().unwrap().json().unwrap();
                reply["data"].as_array_mut().unwrap().reverse();
                answer(200, "", reply.to_string())
            }
            status => answer(status, "", ""),
        });
        Self { proxy, status }
    }

    fn config(&self, name: &str) -> String {
        format!("[search.embeddings]\nurl = '{}/v1'\nmodel = '{name}'\n", self.proxy.url)
    }

    /// The texts of each request since the last call.
    fn requests(&self) -> Vec<Vec<String>> {
        let texts = |asked: ReceivedRequest| {
            serde_json::from_value(
                serde_json::from_str::<Value>(&asked.body).unwrap()["input"].take(),
            )
            .unwrap()
        };
        self.proxy.asked().into_iter().map(texts).collect()
    }
}

fn engines() -> [Engine; 2] {
    [Engine::Embedded, Engine::Shared(OpenSearch::new())]
}

#[test]
#[ignore = "needs OpenSearch and the model"]
fn meaning_lifts_the_page_that_answers_unless_the_endpoint_is_down() {
    for engine in engines() {
        let model = Model::new(usize::MAX);
        let scratch = Scratch::with(&format!("{DOCS}{}", model.config("mini")), &FILES);
        scratch.write(
            "docs/pots.md",
            "# Pots\n\nPut the lid back on the pot. It cost a lot of money.\n",
        );
        let mut session = engine.serve(&scratch);
        let by_meaning = ranked(&mut session, "can I get my money back");
        model.status.store(500, Ordering::SeqCst);
        let by_words = ranked(&mut session, "can I get my money back?");
        let place =
            |all: &[String]| all.iter().position(|uri| uri == "docs:///returns.md").unwrap();
        assert!(place(&by_meaning) < place(&by_words), "{by_meaning:?} {by_words:?}");
        assert_has(notices(&session.read("search:///?q=water")), "by words alone");
        assert_eq!(scratch.run(&["check"]).code, 1);
        model.status.store(200, Ordering::SeqCst);
        assert_eq!(notices(&session.read("search:///?q=water")), "");
        assert_eq!(ranked(&mut session, "\"needs water\" refund"), ["docs:///office.md"]);
    }
}

#[test]
#[ignore = "needs the model"]
fn a_hit_without_a_word_of_the_query_says_so_and_nonsense_finds_nothing() {
    let model = Model::new(usize::MAX);
    let token = "[[auth.tokens]]\nname = 'a'\ntoken = 'a-token'\nallow = 'docs:///k*'";
    let scratch = Scratch::with(&format!("{DOCS}{}{token}", model.config("mini")), &FILES);
    let mut session = scratch.serve();
    let hit = &answer_to(&mut session, "search:///?q=refund%20policy")["hits"][0];
    assert_eq!((&hit["uri"], &hit["section"]), (&json!("docs:///returns.md"), &json!("Returns")));
    assert_has(notices(&session.read("search:///?q=refund%20policy")), "only near it in meaning");
    assert!(ranked(&mut session, "quantum chromodynamics").is_empty());
    assert_eq!(session.json("search:///?q=refund%20policy&exclude=returns.md")["hits"], json!([]));

    let server = scratch.listen();
    assert!(
        ranked(&mut Session::http_as(&server.url, MODERN, Some("a-token")), "refund policy")
            .is_empty()
    );
    scratch.write("docs/returns.md", "Gone.");
    eventually(|| ranked(&mut session, "refund policy").is_empty());
}

#[test]
#[ignore = "needs OpenSearch and the model"]
fn vectors_are_made_in_batches_and_again_only_for_changed_passages_or_another_model() {
    let secret = ["ghp_", &"z9z9z9".repeat(6)].concat();
    let section = |number: usize| {
        format!(
            "# Step {number}\n\nSteep the leaves for {number} minutes, then pour the tea with {secret}.\n\n"
        )
    };
    let guide = String::from_iter((0..40).map(section));
    for engine in engines() {
        let model = Model::new(usize::MAX);
        let config = format!("{DOCS}redact = false\n{}", model.config("mini"));
        let scratch = Scratch::with(&config, &[("docs/a.md", &guide)]);
        // The texts that a new server has embedded by the time that its search is complete.
        let embedded = || {
            assert_eq!(ranked(&mut engine.serve(&scratch), &format!("pour {secret}")).len(), 1);
            let mut requests = model.requests();
            assert_lacks(requests.concat().concat(), "z9z9z9");
            requests.retain(|texts| texts[0].contains("Step"));
            Vec::from_iter(requests.iter().map(Vec::len))
        };
        let batches = embedded();
        assert_eq!((batches.len(), batches.iter().sum()), (2, 40));
        assert!(embedded().is_empty());
        scratch.write("docs/b.md", section(99) + &guide);
        scratch.remove("docs/a.md");
        assert_eq!(embedded(), [1]);
        scratch.write("resourcery.toml", config.replace("'mini'", "'other'"));
        assert_eq!(embedded().iter().sum::<usize>(), 41);
    }
}

#[test]
#[ignore = "needs OpenSearch and the model"]
fn words_are_indexed_while_the_endpoint_is_down_and_what_it_refuses_is_sent_in_halves() {
    for engine in engines() {
        let model = Model::new(600);
        let scratch = Scratch::with(&format!("{DOCS}{}", model.config("mini")), &FILES);
        scratch.write("docs/long.md", "Boil the water first. ".repeat(100));
        scratch.write("docs/a.md", "poison");
        model.status.store(401, Ordering::SeqCst);
        let mut session = engine.serve(&scratch);
        assert_eq!(ranked(&mut session, "vinegar"), ["docs:///kettle.md"]);
        let run = scratch.run(&["index"]);
        assert_eq!(run.code, 1);
        assert_has(run.err, "embeddings are missing: 127.0.0.1");
        model.status.store(200, Ordering::SeqCst);
        let run = scratch.run(&["index"]);
        assert_eq!(run.code, 0);
        assert_has(run.err, "fails on a passage of docs:///a.md");
        assert_eq!(ranked(&mut session, "vinegar")[0], "docs:///kettle.md");
        assert_eq!(notices(&session.read("search:///?q=vinegar")), "");
    }
}

#[test]
#[ignore = "needs the model"]
fn later_pages_keep_the_order_of_the_first() {
    let model = Model::new(usize::MAX);
    let scratch = Scratch::with(&format!("{DOCS}{}", model.config("mini")), &FILES);
    let mut session = scratch.serve();
    ranked(&mut session, "water");
    model.status.store(500, Ordering::SeqCst);
    let next = next_uri(&session.read("search:///?q=water%20money%20back&limit=1")).unwrap();
    model.status.store(200, Ordering::SeqCst);
    model.requests();
    assert_eq!((session.parts(&next).len(), model.requests().len()), (2, 0));
}

/// The OpenSearch of the tests has no k-NN plugin. This proxy takes the plugin's requests as its manual
/// gives them, and answers with every passage that passes the filter.
#[test]
#[ignore = "needs OpenSearch and the model"]
fn the_knn_plugin_is_used_where_it_is_present() {
    let (model, mapping) = (Model::new(usize::MAX), Arc::new(Mutex::new(Value::Null)));
    let seen = mapping.clone();
    let shared = Shared::scripted(&model.config("mini"), &FILES, move |asked| {
        let mut body: Value = serde_json::from_str(&asked.body).ok()?;
        if let Some(field) = body.pointer_mut("/mappings/properties/knn") {
            *seen.lock().unwrap() = std::mem::replace(field, json!({ "type": "byte" }));
            assert_eq!(body["settings"]["index"].as_object_mut()?.remove("knn")?, true);
        } else {
            let knn = body.pointer("/query/knn/knn")?.clone();
            assert_eq!((knn["vector"].as_array()?.len(), &knn["k"]), (384, &body["size"]));
            body["query"] =
                json!({ "bool": { "filter": [knn["filter"], { "exists": { "field": "knn" } }] } });
        }
        Some(OpenSearch::send(&asked.method, &asked.target, &body.to_string()))
    });
    shared.index();
    assert_eq!(mapping.lock().unwrap()["dimension"], 384);
    let mut session = shared.scratch.serve();
    assert_eq!(ranked(&mut session, "refund policy"), ["docs:///returns.md"]);
    assert_eq!(session.json("search:///?q=refund%20policy&in=docs:///hours.md")["hits"], json!([]));

    shared.scratch.write("docs/returns.md", "Gone.");
    assert!(ranked(&mut session, "refund policy").is_empty());
    shared.configure(&format!("{DOCS}{}", model.config("other")));
    let reply = shared.scratch.serve().read("search:///?q=water");
    assert_has(notices(&reply), "no vectors of this model; run `resourcery index`");
}
