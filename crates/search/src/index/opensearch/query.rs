//! Our ranking rules and filters, as queries. A user's text appears only as a term.

use serde_json::{Value, json};

use super::documents::{ZONES, hex, token};
use crate::index::score::PAIR_WEIGHT;
use crate::index::{Filter, Mark, Zone, place_term};
use crate::question::{Pair, Question};
use crate::vector::Vector;

/// OpenSearch 3 leaves the factor `k1 + 1` out of BM25, and our other scores are made to go with it.
pub(super) const BM25_FACTOR: f32 = 2.2;
const BODY: &str = ZONES[Zone::Body as usize];
/// OpenSearch refuses a query of over 1,024 clauses. A caller with more patterns is filtered by their roots.
const MAX_PATTERNS: usize = 200;

fn any_of(clauses: impl Iterator<Item = Value>) -> Value {
    json!({ "bool": { "should": Vec::from_iter(clauses), "minimum_should_match": 1 } })
}

/// Matches a `field` that is made of `texts`, with anything between them.
fn made_of(field: &str, texts: &[String]) -> Value {
    let escaped = |text: &String| text.replace('\\', r"\\").replace('*', r"\*").replace('?', r"\?");
    json!({ "wildcard": { field: Vec::from_iter(texts.iter().map(escaped)).join("*") } })
}

/// Passes all that `filter` does. Of `glob` and `exclude` it may pass more.
pub(super) fn filter(filter: &Filter) -> Value {
    let groups = Vec::from_iter(filter.groups.iter().copied().map(hex));
    let mut all = vec![json!({ "terms": { "group": groups } })];
    for places in &filter.within {
        all.push(json!({ "terms": { "places": Vec::from_iter(places.iter().map(place_term)) } }));
    }
    let patterns = filter.patterns.iter().filter(|patterns| patterns.len() <= MAX_PATTERNS);
    all.extend(patterns.map(|all| any_of(all.iter().map(|texts| made_of("location", texts)))));
    let has = |text: String| made_of("path", &[String::new(), text, String::new()]);
    all.extend(filter.paths.required_texts().map(|texts| any_of(texts.into_iter().map(has))));
    json!({ "bool": { "filter": all } })
}

/// A search for hits that have a pointer, and `fields`.
fn hits(query: Value, fields: &[&str]) -> Value {
    let fields = [&["doc", "group", "data"], fields].concat();
    json!({ "query": query, "docvalue_fields": fields, "stored_fields": "_none_", "track_total_hits": false })
}

/// Where [`words`] and [`marked`] take the documents to leave out.
pub(super) const EXCLUDED: &str = "/query/bool/must_not/terms/doc";

fn excluding(must: Value, filter: &Value) -> Value {
    json!({ "bool": { "must": must, "filter": filter, "must_not": { "terms": { "doc": [] } } } })
}

fn phrase<'a>(terms: impl Iterator<Item = &'a String>, slop: usize) -> Value {
    let terms = Vec::from_iter(terms.map(|term| token(term))).join(" ");
    json!({ "match_phrase": { BODY: { "query": terms, "slop": slop } } })
}

/// The chunks that answer `question`. A query named by the index of each term gives its own score.
pub(super) fn words(question: &Question, filter: &Value) -> Value {
    let Question { terms, phrases, pairs, names, roles, .. } = question;
    let in_zones = |(at, term): (usize, &String)| {
        let zones = ZONES.into_iter().zip(Zone::WEIGHTS).map(|(zone, (_, weight))| {
            json!({ "term": { zone: { "value": token(term), "boost": weight } } })
        });
        json!({ "bool": { "should": Vec::from_iter(zones), "_name": at.to_string() } })
    };
    let mut matching = any_of(terms.iter().enumerate().map(in_zones));
    matching["bool"]["filter"] =
        phrases.iter().map(|words| phrase(words.iter().map(|(_, term)| term), 0)).collect();
    let factor = |field: &str, value: &str, weight: f32| json!({ "filter": { "term": { field: value } }, "weight": weight });
    let by_role = || {
        let weighted = roles.iter().enumerate().filter(|(_, weight)| **weight != 1.0);
        weighted.map(|(role, weight)| factor("role", &role.to_string(), *weight))
    };
    let by_name = names.iter().map(|(name, weight)| factor("names", name, *weight));
    let times = |query: Value, factors: Vec<Value>| json!({ "function_score": { "query": query, "functions": factors, "score_mode": "multiply" } });
    let scored = times(matching, by_role().chain(by_name).collect());
    let mut search = hits(excluding(scored, filter), &["role"]);
    if !pairs.is_empty() {
        let pair = |&Pair { first, second, distance }: &Pair| {
            phrase([&terms[first], &terms[second]].into_iter(), distance.saturating_sub(1))
        };
        let pairs = times(any_of(pairs.iter().map(pair)), by_role().collect());
        search["rescore"] =
            json!({ "query": { "rescore_query": pairs, "rescore_query_weight": PAIR_WEIGHT } });
    }
    search
}

/// Counts the chunks that have `term`, or all of them.
pub(super) fn count(term: Option<&String>) -> Value {
    let term = term.map_or(json!({ "kind": "part" }), |term| json!({ BODY: token(term) }));
    json!({ "query": { "term": term }, "size": 0, "track_total_hits": true })
}

pub(super) fn marked(mark: Mark, filter: &Value) -> Value {
    let mut search = hits(excluding(json!({ "term": { "marks": mark.term() } }), filter), &[]);
    search["sort"] = json!([{ "doc": { "unmapped_type": "keyword" } }]);
    search
}

/// The `count` passages nearest to `vector`, by the k-NN plugin.
pub(super) fn nearest(vector: &Vector, count: usize, filter: &Value) -> Value {
    let knn = json!({ "vector": vector.values(), "k": count, "filter": filter });
    let mut search = hits(json!({ "knn": { "knn": knn } }), &["role", "vector"]);
    search["size"] = count.into();
    search
}

/// Up to `count` passages of these chunks.
pub(super) fn passages_of(chunks: &[u64], count: usize, filter: &Value) -> Value {
    let chunks = json!({ "terms": { "chunk": Vec::from_iter(chunks.iter().copied().map(hex)) } });
    let mut search = hits(json!({ "bool": { "filter": [chunks, filter] } }), &["role", "vector"]);
    search["size"] = count.into();
    search
}
