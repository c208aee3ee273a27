//! The few queries that all others are built from. A value is only ever data in them: there is no
//! query string and no script.

use serde_json::{Value, json};

pub(super) fn all(queries: impl IntoIterator<Item = Value>) -> Value {
    json!({ "bool": { "filter": Vec::from_iter(queries) } })
}

pub(super) fn any(queries: impl IntoIterator<Item = Value>) -> Value {
    match Vec::from_iter(queries) {
        none if none.is_empty() => json!({ "match_none": {} }),
        queries => json!({ "bool": { "should": queries, "minimum_should_match": 1 } }),
    }
}

pub(super) fn not(query: Value) -> Value {
    json!({ "bool": { "must_not": query } })
}

pub(super) fn exists(field: &str) -> Value {
    json!({ "exists": { "field": field } })
}

pub(super) fn terms<T: Into<Value>>(field: &str, values: impl IntoIterator<Item = T>) -> Value {
    json!({ "terms": { field: Value::from_iter(values) } })
}

/// Orders the hits of `query` by chance, but in the same way each time.
pub(super) fn shuffled(query: Value) -> Value {
    let chance = json!({ "seed": 1, "field": "_seq_no" });
    json!({ "function_score": { "query": query, "random_score": chance, "boost_mode": "replace" } })
}

/// An aggregation of one field, such as `stats`.
pub(super) fn metric(kind: &str, field: &str) -> Value {
    json!({ kind: { "field": field } })
}

/// The number of documents in a bucket.
pub(super) fn doc_count(bucket: &Value) -> u64 {
    bucket["doc_count"].as_u64().unwrap_or_default()
}
