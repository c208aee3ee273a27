//! The `opensearch` source. The same documents in JSON Lines files are its oracle.

mod failures;
mod mappings;
mod paging;
mod privacy;
mod streams;
mod tables;

use crate::behaviour::{Fixture, HIDDEN, PART};
use crate::harness::*;

/// 2024-01-15T00:00:00Z, in milliseconds.
const START: i64 = 1_705_276_800_000;

fn time(millis: i64) -> String {
    jiff::Timestamp::from_millisecond(START + millis).unwrap().to_string()
}

fn lines(documents: &[Value]) -> String {
    documents.iter().map(|document| format!("{document}\n")).collect()
}

/// Some streams, both as indices behind `os:///` and as files behind `lines:///`.
struct Cluster {
    node: OpenSearch,
    proxy: Upstream,
    scratch: Scratch,
}

impl Cluster {
    fn new() -> Self {
        Self::behind(|_| None)
    }

    fn behind(
        script: impl Fn(&ReceivedRequest) -> Option<(u16, String)> + Send + Sync + 'static,
    ) -> Self {
        Self { node: OpenSearch::new(), proxy: OpenSearch::proxy(script), scratch: Scratch::new() }
    }

    /// Makes an index such as `app-1`, which belongs to the stream `app`.
    fn create(&self, index: &str, shards: u32, properties: Value) {
        let settings = json!({ "number_of_shards": shards, "number_of_replicas": 0 });
        let body = json!({ "settings": settings, "mappings": { "properties": properties } });
        OpenSearch::ok("PUT", &format!("/{}{index}", self.node.name), &body.to_string());
        self.scratch.write(&format!("{index}.log"), "");
    }

    fn add(&self, index: &str, documents: &[Value]) {
        let bulk =
            String::from_iter(documents.iter().map(|own| format!("{{\"index\":{{}}}}\n{own}\n")));
        let done =
            OpenSearch::ok("POST", &format!("/{}{index}/_bulk?refresh", self.node.name), &bulk);
        assert_eq!(done["errors"], false, "{}", done["items"][0]);
        self.scratch.append(&format!("{index}.log"), &lines(documents));
    }

    /// An index of one shard, with a dynamic mapping.
    fn fill(&self, index: &str, documents: &[Value]) {
        self.create(index, 1, json!({}));
        self.add(index, documents);
    }

    /// `extra_config` starts among the keys of the `opensearch` source.
    fn configure(&self, streams: &[&str], extra_config: &str) {
        let (name, url) = (&self.node.name, &self.proxy.url);
        let files =
            String::from_iter(streams.iter().map(|own| format!("streams.{own} = '{own}-*.log'\n")));
        let indices = String::from_iter(
            streams.iter().map(|own| format!("indices.{own} = '{name}{own}-*'\n")),
        );
        let config = format!(
            "[sources.lines]\nkind = 'logs'\ntimezone = 'UTC'\n{files}[sources.os]\nkind = 'opensearch'\nurl = '{url}'\n{indices}{extra_config}"
        );
        self.scratch.write("resourcery.toml", config);
    }

    fn serve(&self, streams: &[&str], extra_config: &str) -> Session {
        self.configure(streams, extra_config);
        self.scratch.serve()
    }

    /// The bodies of the searches since the last call. Any request that could write fails the test.
    fn searches(&self) -> Vec<Value> {
        let asked = self.proxy.asked();
        let is_search = |asked: &&ReceivedRequest| {
            let action = asked.target.split(['/', '?']).nth(2);
            let is_search = (&*asked.method, action) == ("POST", Some("_search"));
            assert!(
                is_search || (&*asked.method, action) == ("GET", Some("_field_caps")),
                "{asked:?}"
            );
            ["\"script", "query_string\"", "\"pit\"", "scroll"]
                .iter()
                .for_each(|word| assert_lacks(&asked.body, word));
            is_search
        };
        asked
            .iter()
            .filter(is_search)
            .map(|asked| serde_json::from_str(&asked.body).unwrap())
            .collect()
    }

    /// How many whole documents were asked for since the last call, apart from small samples.
    fn fetched(&self) -> u64 {
        let whole = self
            .searches()
            .into_iter()
            .filter(|body| body.get("_source").or(body.get("terminate_after")).is_none());
        whole.map(|body| body["size"].as_u64().unwrap()).sum()
    }
}

/// Checks that the indices answer as the files do, and returns the answer.
#[track_caller]
fn same(session: &mut Session, path: &str) -> String {
    let [indices, files] = ["os", "lines"].map(|source| {
        session.parts(&format!("{source}:///{path}")).concat().replace("}][{", "},\n{")
    });
    // An exact sum keeps the zeros of its decimal places.
    let parsed = |text: &str| {
        serde_json::from_str::<Value>(text)
            .ok()
            .map(|json| json.to_string().replace(".0,", ",").replace(".0}", "}"))
    };
    let is_same =
        indices == files || (parsed(&files).is_some() && parsed(&indices) == parsed(&files));
    assert!(is_same, "{path}\nindices: {indices:.1500}\nfiles: {files:.1500}");
    indices
}

/// Also returns the cluster, which must outlive the fixture.
pub(crate) fn fixture() -> (Fixture, impl Sized) {
    let cluster = Cluster::new();
    let entry = |number: i64| json!({ "@timestamp": time(number / 7), "message": format!("größer {number}") });
    let documents = Vec::from_iter((0..402).map(entry));
    cluster.fill("app-1", &documents);
    cluster.fill(&format!("{HIDDEN}-1"), &[json!({ "@timestamp": time(0), HIDDEN: HIDDEN })]);
    let config = format!(
        "[limits]\nread = {PART}\n[sources.os]\nkind = 'opensearch'\nurl = '{}'\nindices.app = '{}app-*'",
        OpenSearch::url(),
        cluster.node.name
    );
    let scratch = Scratch::with(&config, &[]);
    let hidden = vec![format!("os:///{HIDDEN}"), format!("os:///{}{HIDDEN}-1", cluster.node.name)];
    let (session, long) = (scratch.serve(), ("os:///app", lines(&documents)));
    (Fixture { session, listed: 2, long, hidden, _scratch: Some(scratch) }, cluster)
}
