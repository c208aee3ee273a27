//! What the indexer tells servers about an index, in one document that a search can read.

use std::collections::BTreeMap;
use std::time::Instant;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use resourcery_core::{Error, Result};
use resourcery_fetch::{Method, Payload};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Cluster;
use super::admin::Meta;
use super::response::{Answer, unreadable};
use crate::corpus::{Extent, Gaps};
use crate::index::FORMAT_VERSION;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Status {
    pub(super) meta: Meta,
    /// When an update last ended, in RFC 3339.
    pub(crate) updated: String,
    /// For each scope that has been indexed to its end, by its key: how much the indexer's config let in,
    /// and what is missing.
    pub(crate) scopes: BTreeMap<u64, (Extent, Gaps)>,
}

pub(super) fn not_ours() -> Error {
    Error::failed(
        "`resourcery index` has not written to it; if it holds other data, end `url` in another name",
    )
}

impl Status {
    pub(super) fn query() -> Value {
        json!({ "query": { "ids": { "values": ["status"] } }, "docvalue_fields": ["data"], "_source": false })
    }

    /// From the answer to [`Self::query`].
    pub(super) fn of(answer: &Answer) -> Result<Option<Self>> {
        let Some(hit) = answer.hits.hits.first() else { return Ok(None) };
        let json: Value = serde_json::from_slice(&hit.bytes("data")?).map_err(|_| unreadable())?;
        if json["meta"]["format"] != FORMAT_VERSION {
            return Err(Error::failed(
                "another version of Resourcery made it; run the same version for `resourcery index` and the servers",
            ));
        }
        serde_json::from_value(json).map(Some).map_err(|_| unreadable())
    }

    /// The status that servers see, if there is an index.
    pub(crate) async fn read(cluster: &Cluster, deadline: Instant) -> Result<Option<Self>> {
        let (target, query) = (format!("/{}/_search", cluster.name), Self::query());
        let sent = cluster.endpoint.send(Method::POST, &target, Payload::Json(&query), deadline);
        match cluster.endpoint.json(sent.await?) {
            Err(error) if error.is_not_found() => Ok(None),
            answer => Self::of(&answer?)?.map(Some).ok_or_else(not_ours),
        }
    }

    pub(super) fn document(&self) -> Value {
        json!({ "kind": "status", "data": STANDARD.encode(json!(self).to_string()) })
    }
}
