//! What OpenSearch answers to a search.

use std::collections::{BTreeMap, HashMap};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use resourcery_core::{Error, Result};
use serde::Deserialize;
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Answer {
    /// Present in a failed part of a multi-search.
    pub(super) error: Option<Value>,
    pub(super) status: u16,
    timed_out: bool,
    #[serde(rename = "_shards")]
    shards: Shards,
    pub(super) hits: Hits,
    pub(super) aggregations: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Shards {
    total: u64,
    successful: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Hits {
    pub(super) total: Total,
    pub(super) hits: Vec<Hit>,
}

#[derive(Default, Deserialize)]
pub(super) struct Total {
    pub(super) value: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Hit {
    #[serde(rename = "_score")]
    pub(super) score: Option<f32>,
    fields: HashMap<String, [String; 1]>,
    /// The score of each named query.
    pub(super) matched_queries: BTreeMap<String, f32>,
}

pub(super) fn unreadable() -> Error {
    Error::failed("it holds something unexpected; run `resourcery index --rebuild`")
}

/// The reason in an error of OpenSearch.
pub(super) fn reason(error: &Value) -> String {
    let cause = error.pointer("/root_cause/0").unwrap_or(error);
    let [kind, reason] = ["type", "reason"].map(|key| cause[key].as_str().unwrap_or_default());
    format!("{kind}: {reason:.300}")
}

impl Answer {
    /// Why hits may be missing, if so.
    pub(super) fn shortfall(&self) -> Option<String> {
        let Shards { total, successful } = self.shards;
        match self.timed_out {
            _ if total == 0 => Some("its answer names no shard".to_owned()),
            true => Some("it timed out".to_owned()),
            false => (successful < total)
                .then(|| format!("{} of its {total} shards failed", total - successful)),
        }
    }
}

impl Hit {
    pub(super) fn text(&self, field: &str) -> Result<&str> {
        self.fields.get(field).map(|[value]| value.as_str()).ok_or_else(unreadable)
    }

    pub(super) fn id(&self, field: &str) -> Result<u64> {
        u64::from_str_radix(self.text(field)?, 16).map_err(|_| unreadable())
    }

    pub(super) fn bytes(&self, field: &str) -> Result<Vec<u8>> {
        STANDARD_NO_PAD.decode(self.text(field)?.trim_end_matches('=')).map_err(|_| unreadable())
    }
}
