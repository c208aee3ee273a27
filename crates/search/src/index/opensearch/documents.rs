//! The mapping of our indices, and the OpenSearch documents that an entry becomes.
//!
//! An entry has a *part* for each chunk or vector, and a *manifest* with its stamp and marks. A part's id
//! is the digest of its content, so an unchanged part is never sent again. The `check` fields of an entry
//! add up to zero only if it has just the parts that its manifest expects. So the next update notices
//! what a killed indexer, a failed request or a second indexer left, and no lock is needed.

use std::collections::BTreeMap;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use crate::digest::digest;
use crate::index::{ChunkEntry, Entry, Label, Pointer, Zone, place_term};
use crate::words::{Kind, Words};

/// By [`Zone`].
pub(super) const ZONES: [&str; Zone::WEIGHTS.len()] =
    ["body", "file_name", "folders", "defined", "headings"];
/// OpenSearch refuses a keyword of over 32,766 bytes.
const MAX_KEYWORD_BYTES: usize = 30_000;

/// What made the vectors of an index.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Model {
    pub(super) name: String,
    pub(super) dimensions: usize,
}

pub(super) fn hex(id: u64) -> String {
    format!("{id:016x}")
}

/// The body that creates an index, apart from its aliases and `_meta`.
pub(super) fn definition(model: Option<&Model>, has_knn: bool) -> Value {
    let filter = json!({ "type": "keyword", "doc_values": false });
    let [keyword, binary] =
        ["keyword", "binary"].map(|kind| json!({ "type": kind, "doc_values": true }));
    let number = json!({ "type": "long", "index": false });
    let mut fields = json!({
        "kind": filter, "places": filter, "location": filter, "path": filter, "marks": filter,
        "group": keyword, "scope": keyword, "doc": keyword, "id": keyword, "role": keyword,
        "stamp": number, "check": number, "data": binary,
    });
    let mut settings = json!({ "auto_expand_replicas": "0-1" });
    match model {
        None => {
            fields["names"] = filter;
            for (at, zone) in ZONES.into_iter().enumerate() {
                let options = if at == Zone::Body as usize { "positions" } else { "freqs" };
                fields[zone] =
                    json!({ "type": "text", "analyzer": "whitespace", "index_options": options });
            }
        }
        Some(model) => {
            (fields["digest"], fields["chunk"], fields["vector"]) = (keyword, filter, binary);
            if has_knn {
                settings["knn"] = true.into();
                fields["knn"] = json!({
                    "type": "knn_vector",
                    "dimension": model.dimensions,
                    "data_type": "byte",
                    "method": { "name": "hnsw", "engine": "lucene", "space_type": "cosinesimil" },
                });
            }
        }
    }
    // All is read from doc values. The k-NN plugin is left with its usual stored source.
    let source = json!({ "enabled": has_knn });
    json!({
        "settings": { "index": settings },
        "mappings": { "dynamic": "strict", "_source": source, "properties": fields },
    })
}

/// `term` as one token of the whitespace analyzer. A few characters decompose into several words.
pub(super) fn token(term: &str) -> std::borrow::Cow<'_, str> {
    match term {
        "" => "_".into(),
        _ if term.is_ascii() && !term.contains(' ') => term.into(),
        _ => term.replace(char::is_whitespace, "_").into(),
    }
}

/// Adds the terms of `chunk` to `part`.
fn add_words(part: &mut Value, chunk: &ChunkEntry, words: &mut Words) {
    for (zone, texts) in ZONES.into_iter().zip(&chunk.zones) {
        // Whole identifiers and bigrams come last, so that the words of a phrase are neighbors.
        let (mut values, mut compounds) = (Vec::new(), String::new());
        for text in texts {
            let in_order = values.push_mut(String::with_capacity(text.len()));
            words.each(text, |word| {
                let is_compound = matches!(word.kind, Kind::Identifier | Kind::Bigram);
                let list = if is_compound { &mut compounds } else { &mut *in_order };
                list.push_str(&token(word.term));
                list.push(' ');
            });
        }
        values.push(compounds);
        values.retain(|terms| !terms.is_empty());
        if !values.is_empty() {
            part[zone] = values.into();
        }
    }
    part["names"] = chunk.names.clone().into();
}

fn encoded(pointer: &Pointer) -> String {
    STANDARD.encode(postcard::to_allocvec(pointer).unwrap_or_default())
}

/// The JSON of the parts and the manifest of `entry`, by their ids.
pub(super) fn documents(
    label: Label,
    entry: &Entry,
    has_knn: bool,
    words: &mut Words,
) -> BTreeMap<String, String> {
    let keyword = |text: String| text[..text.floor_char_boundary(MAX_KEYWORD_BYTES)].to_owned();
    let location = entry.places.last().map(|uri| {
        [uri.scheme().to_owned()].into_iter().chain(uri.segments()).collect::<Vec<_>>().join("/")
    });
    let common = json!({
        "group": hex(label.group),
        "scope": hex(label.scope),
        "doc": hex(label.doc),
        "places": Vec::from_iter(entry.places.iter().map(place_term)),
        "location": location.map(|location| keyword(location.nfc().collect())),
        "path": keyword(entry.pointer.address.title.to_ascii_lowercase()),
    });
    let start = |kind: &str, digest: u64, shortcut| {
        let mut document = common.clone();
        document["kind"] = kind.into();
        document["data"] = encoded(&Pointer { digest, shortcut, ..entry.pointer.clone() }).into();
        document
    };
    let mut shortcuts = entry.shortcuts();
    let chunks = entry.chunks.iter().map(|chunk| {
        let mut part = start("part", chunk.digest(), shortcuts.next().map(Box::new));
        add_words(&mut part, chunk, words);
        (part, chunk.record.role)
    });
    let vectors = entry.vectors.iter().map(|one| {
        let mut part = start("part", one.digest, one.shortcut.clone());
        (part["digest"], part["chunk"]) = (hex(one.digest).into(), hex(one.chunk).into());
        part["vector"] = STANDARD.encode(one.vector.to_bytes()).into();
        if has_knn {
            part["knn"] = one.vector.values().into();
        }
        (part, one.role)
    });

    let (mut all, mut sum) = (BTreeMap::new(), 0);
    // Appending to the text saves writing it a second time.
    let identified = |json: &str, id: &str, check: i64| {
        format!(r#"{},"id":"{id}","check":{check}}}"#, &json[..json.len() - 1])
    };
    for (mut part, role) in chunks.chain(vectors) {
        part["role"] = (role as u8).into();
        let json = part.to_string();
        let id = digest(&[&json]);
        // So few bits keep the sum exact in floating point.
        let check = i64::from(id as u32) + 1;
        all.entry(hex(id)).or_insert_with_key(|id| {
            sum += check;
            identified(&json, id, check)
        });
    }
    let mut manifest = start("manifest", 0, None);
    manifest["stamp"] = label.stamp.into();
    manifest["marks"] = entry.marks.iter().map(|mark| mark.term()).collect();
    let id = manifest_id(label.doc);
    all.insert(id.clone(), identified(&manifest.to_string(), &id, -sum));
    all
}

pub(super) fn manifest_id(doc: u64) -> String {
    format!("m{}", hex(doc))
}
