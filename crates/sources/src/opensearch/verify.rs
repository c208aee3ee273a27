//! Whether the cluster holds a field's values as the documents have them.
//!
//! A mapping does not tell. A field may hold arrays, a `long` cuts 1.5 to 1, a normalizer changes
//! the case, and an analyzer drops words. So some documents are compared with the index.

use std::collections::{BTreeMap, HashSet};

use futures::future::{try_join_all, try_join3};
use resourcery_core::{Result, dotted_member};
use serde_json::{Value, json};

use super::api::Hit;
use super::conditions::MAX_TERM_CHARS;
use super::dsl::{self, all, any, exists, not};
use super::hits::Selection;
use super::mapping::{Field, Kind, fits_a_float};
use super::verdict::{Finding, Verdict, Verified};

/// How many of the newest documents are compared, and how many that are drawn by chance.
const SAMPLE_SIZE: usize = 100;
/// The draw is from so many documents of each shard, since it must score them all.
const DRAWN_FROM: usize = 100_000;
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

/// Some documents that match `query`, each with its value of `field`.
async fn sample(
    selection: &Selection,
    field: &Field,
    query: Option<Value>,
) -> Result<Vec<(Hit, Value)>> {
    let Some(query) = query.map(|query| selection.with(query).query()) else {
        return Ok(Vec::new());
    };
    let ask = |mut body: Value| {
        (body["size"], body["_source"]) = (SAMPLE_SIZE.into(), json!([field.name]));
        body["docvalue_fields"] =
            field.has_values().then_some(&*field.indexed).into_iter().collect();
        selection.indices.search(body)
    };
    let newest = ask(json!({ "query": query, "sort": [selection.indices.clock.sort(true)] }));
    let drawn = ask(json!({ "query": dsl::shuffled(query), "terminate_after": DRAWN_FROM }));
    let with_value = |hit: Hit| {
        let written = dotted_member(&hit.line()?, &field.name)
            .and_then(|json| serde_json::from_str(json).ok());
        Ok((hit, written.unwrap_or_default()))
    };
    let mut hits = Vec::from_iter(
        try_join_all([drawn, newest]).await?.into_iter().flat_map(|found| found.hits.hits),
    );
    let mut seen = HashSet::new();
    hits.retain(|hit| seen.insert((hit.index.clone(), hit.id.clone())));
    hits.into_iter().map(with_value).collect()
}

async fn check(selection: &Selection, field: &Field) -> Result<Finding> {
    let [with, without, overflowing] =
        [Some(exists(&field.name)), Some(not(exists(&field.name))), field.overflow()]
            .map(|query| sample(selection, field, query));
    let (with, without, overflowing) = try_join3(with, without, overflowing).await?;
    if !with.is_empty() && with.iter().all(|(_, value)| value.is_null()) {
        return Ok(Finding { verdict: Verdict::Unwritten, has_words: false, lacks_terms: false });
    }
    let is_short = |text: &str| text.encode_utf16().count() <= MAX_TERM_CHARS;
    let lacks_terms = overflowing.iter().any(|(_, value)| value.as_str().is_none_or(is_short));
    let texts = if field.kind == Kind::Text { &with } else { &overflowing };
    let has_words = field.kinds.contains(&Kind::Text)
        && !texts.is_empty()
        && has_all_words(selection, field, texts).await?;
    let is_same = |(hit, value): &(Hit, Value)| is_same(field, value, &hit.fields[&field.indexed]);
    let is_faithful = without.iter().all(|(_, value)| value.is_null())
        && (field.kind == Kind::Text || with.iter().all(is_same));
    let is_rounded =
        |(_, value): &(Hit, Value)| field.kind == Kind::Float && !fits_a_float(&text(value));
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
        true if with.iter().any(is_rounded) => Verdict::Rounded,
        true if field.is_number() || field.kind == Kind::Boolean || is_plain_text => {
            Verdict::Sortable
        }
        true => Verdict::Faithful,
    };
    Ok(Finding { verdict, has_words, lacks_terms })
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn is_same(field: &Field, written: &Value, indexed: &Value) -> bool {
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
    sample: &[(Hit, Value)],
) -> Result<bool> {
    const DOCUMENTS: usize = 20;
    const WORDS: usize = 25;
    let is_word = |word: &&str| {
        (1..=40).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    let probe = |(hit, value): &(Hit, Value)| {
        // The standard analyzer always splits at these, but not always at a dot or a colon.
        let words = value.as_str()?.split(|c: char| c.is_whitespace() || "=/-()[]<>\"".contains(c));
        let words = words.filter(is_word).take(WORDS);
        let words =
            Vec::from_iter(words.map(|word| dsl::terms(&field.name, [word.to_lowercase()])));
        let document =
            [dsl::terms("_index", [&*hit.index]), json!({ "ids": { "values": [hit.id] } })];
        (!words.is_empty()).then(|| all(document.into_iter().chain(words)))
    };
    let probes = Vec::from_iter(sample.iter().filter_map(probe).take(DOCUMENTS));
    if probes.is_empty() {
        return Ok(false);
    }
    let count = probes.len() as u64;
    Ok(selection.indices.aggregate(any(probes), json!({})).await?.0 >= count)
}
