//! Whether the cluster holds a field's values as the documents have them.
//!
//! A mapping does not tell. A field may hold arrays, a `long` cuts 1.5 to 1, a normalizer changes
//! the case, and an analyzer drops words. So some documents of each shard are compared with the index.

use std::collections::BTreeMap;

use futures::future::{try_join, try_join_all};
use resourcery_core::{Result, dotted_member};
use serde_json::{Value, json};

use super::api::Hit;
use super::dsl::{self, all, any, exists, not};
use super::hits::Selection;
use super::mapping::{Field, Kind};
use super::verdict::{Sample, Verdict, Verified};

/// How many documents with the field are compared, and as many without it.
const SAMPLE_SIZE: usize = 200;
/// The most fields of one question that the cluster is asked about.
const MAX_FIELDS: usize = 40;

pub(super) async fn verify<'a>(
    selection: &Selection,
    fields: impl Iterator<Item = &'a Field>,
) -> Result<Verified> {
    let fields = fields.filter(|field| field.has_values() || field.kind == Kind::Text);
    let fields = BTreeMap::from_iter(fields.map(|field| (&field.name, field)));
    let checks = fields.values().take(MAX_FIELDS).map(|field| check(selection, field));
    let verdicts = fields.keys().zip(try_join_all(checks).await?);
    Ok(verdicts.map(|(name, verdict)| ((*name).clone(), verdict)).collect())
}

async fn check(selection: &Selection, field: &Field) -> Result<Sample> {
    let sample = |query| {
        let indexed = Vec::from_iter(field.has_values().then_some(&field.indexed));
        selection.indices.search(json!({
            "size": SAMPLE_SIZE,
            "terminate_after": SAMPLE_SIZE,
            "query": dsl::shuffled(selection.with(query).query()),
            "_source": [field.name],
            "docvalue_fields": indexed,
        }))
    };
    let (with, without) =
        try_join(sample(exists(&field.name)), sample(not(exists(&field.name)))).await?;
    let written = |hit: &Hit| -> Value {
        let line = hit.line().unwrap_or_default();
        dotted_member(&line, &field.name)
            .and_then(|json| serde_json::from_str(json).ok())
            .unwrap_or_default()
    };
    let with = Vec::from_iter(with.hits.hits.iter().map(|hit| (hit, written(hit))));
    if !with.is_empty() && with.iter().all(|(_, value)| value.is_null()) {
        return Ok(Sample { verdict: Verdict::Unwritten, has_words: false });
    }
    let is_only_words = |(hit, _): &(&Hit, Value)| hit.fields[&field.indexed].is_null();
    let has_words = field.kinds.contains(&Kind::Text)
        && (field.kind == Kind::Text || with.iter().any(is_only_words))
        && has_all_words(selection, field, &with).await?;
    let is_faithful = without.hits.hits.iter().all(|hit| written(hit).is_null())
        && match field.kind {
            Kind::Text => true,
            _ => with.iter().all(|(hit, value)| is_same(field, value, &hit.fields[&field.indexed])),
        };
    let may_be_typed = |value: &Value| {
        value
            .as_str()
            .is_none_or(|text| text.starts_with(|c: char| c.is_ascii_digit() || "+-.$".contains(c)))
    };
    let has_secret = |text: &str| selection.mask.field(&field.name, text) != text;
    let is_plain =
        |(_, value): &(_, Value)| !may_be_typed(value) && !value.as_str().is_some_and(has_secret);
    let is_plain_text = field.kind == Kind::Keyword && with.iter().all(is_plain);
    let verdict = match is_faithful {
        false => Verdict::Altered,
        true if field.is_number() || field.kind == Kind::Boolean || is_plain_text => {
            Verdict::Sortable
        }
        true => Verdict::Faithful,
    };
    Ok(Sample { verdict, has_words })
}

fn is_same(field: &Field, written: &Value, indexed: &Value) -> bool {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match (indexed.as_array().map(Vec::as_slice), field.kind) {
        (None, _) => written.is_string() && field.overflow().is_some(),
        (Some([one]), Kind::Float) => {
            text(written).parse().ok() == one.as_f64().map(|own| own as f32)
        }
        (Some([one]), Kind::Integer | Kind::Double) => text(written).parse().ok() == one.as_f64(),
        (Some([one]), _) => text(written) == text(one),
        _ => false,
    }
}

/// Whether the index has the words of some documents, in lower case and otherwise unchanged.
async fn has_all_words(
    selection: &Selection,
    field: &Field,
    sample: &[(&Hit, Value)],
) -> Result<bool> {
    const DOCUMENTS: usize = 20;
    const WORDS: usize = 25;
    let is_word =
        |word: &&str| word.len() <= 40 && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let probe = |(hit, value): &(&Hit, Value)| {
        let words = value.as_str()?.split_whitespace().filter(is_word).take(WORDS);
        let words =
            Vec::from_iter(words.map(|word| dsl::terms(&field.name, [word.to_lowercase()])));
        let document =
            [dsl::terms("_index", [&*hit.index]), json!({ "ids": { "values": [hit.id] } })];
        (!words.is_empty()).then(|| all(document.into_iter().chain(words)))
    };
    let probes = Vec::from_iter(sample.iter().filter_map(probe).take(DOCUMENTS));
    if probes.is_empty() {
        return Ok(sample.is_empty());
    }
    let count = probes.len() as u64;
    Ok(selection.indices.aggregate(any(probes), json!({})).await?.0 >= count)
}
