//! The two requests that are ever sent, `_field_caps` and `_search`. Both only read, and neither
//! leaves anything open in the cluster.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use resourcery_core::{Error, Result, uri_data};
use resourcery_fetch::{Endpoint, Method, Payload};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

pub(super) struct Api {
    pub(super) endpoint: Endpoint,
    timeout: Duration,
}

#[derive(Default, Deserialize)]
pub(super) struct FieldCaps {
    pub(super) indices: Vec<String>,
    /// By the field's name, and then by each type that it has in some index.
    pub(super) fields: BTreeMap<String, BTreeMap<String, Capability>>,
}

#[derive(Deserialize)]
pub(super) struct Capability {
    pub(super) searchable: bool,
    pub(super) aggregatable: bool,
    /// Empty if all indices have this type.
    #[serde(default)]
    pub(super) indices: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Found {
    pub(super) hits: Hits,
    #[serde(default)]
    pub(super) aggregations: Value,
    timed_out: bool,
    #[serde(rename = "_shards")]
    shards: Shards,
    #[serde(rename = "_clusters", default)]
    clusters: Value,
}

#[derive(Deserialize)]
pub(super) struct Hits {
    #[serde(default)]
    total: Value,
    pub(super) hits: Vec<Hit>,
}

#[derive(Deserialize)]
pub(super) struct Hit {
    #[serde(rename = "_index")]
    pub(super) index: String,
    #[serde(rename = "_id", default)]
    pub(super) id: String,
    #[serde(rename = "_source")]
    source: Option<Box<RawValue>>,
    #[serde(default)]
    pub(super) sort: Vec<Value>,
    #[serde(default)]
    pub(super) fields: Value,
}

#[derive(Deserialize)]
struct Shards {
    total: u64,
    successful: u64,
    #[serde(default)]
    failures: Vec<Value>,
}

impl Hit {
    /// The document as one line of compact JSON.
    pub(super) fn line(&self) -> Result<String> {
        let source = self.source.as_ref().ok_or_else(|| {
            Error::failed(format!(
                "the index {} keeps no `_source`, so its entries cannot be read; leave it out of `indices`",
                self.index
            ))
        })?;
        let line = resourcery_json::compact(source.get().to_owned(), usize::MAX);
        line.ok_or_else(|| Error::failed(format!("a document of {} is not JSON", self.index)))
    }
}

impl Found {
    /// The number of hits, if the request had `track_total_hits`.
    pub(super) fn total(&self) -> u64 {
        self.hits.total["value"].as_u64().unwrap_or_default()
    }

    /// What the cluster has left out. A failure's own words could quote a value, so only its type is told.
    pub(super) fn gaps(&self) -> Vec<String> {
        let Shards { total, successful, failures } = &self.shards;
        let mut gaps = Vec::new();
        if successful < total {
            let first = failures
                .first()
                .and_then(|own| own["index"].as_str().zip(own["reason"]["type"].as_str()));
            let cause =
                first.map(|(index, kind)| format!(" ({kind} in {index})")).unwrap_or_default();
            gaps.push(format!(
                "This answer is incomplete: {} of {total} shards failed{cause}. Read it again, or check the cluster's health.",
                total - successful
            ));
        }
        if self.timed_out {
            gaps.push("This answer is incomplete: the cluster timed out. Narrow it with `since`, or raise `timeout` under [limits].".into());
        }
        if self.clusters["successful"].as_u64() < self.clusters["total"].as_u64() {
            gaps.push("This answer is incomplete: a remote cluster did not answer in full.".into());
        }
        gaps
    }
}

impl Api {
    pub(super) fn new(endpoint: Endpoint, timeout: Duration) -> Self {
        Self { endpoint, timeout }
    }

    /// The answer has no indices if `pattern` matches none.
    pub(super) async fn field_caps(
        &self,
        pattern: &str,
        fields: &str,
        with_unmapped: bool,
    ) -> Result<FieldCaps> {
        let action =
            format!("_field_caps?fields={}&include_unmapped={with_unmapped}", uri_data(fields));
        Ok(self.send(Method::GET, pattern, &action, Payload::None).await?.unwrap_or_default())
    }

    pub(super) async fn search(&self, pattern: &str, mut body: Value) -> Result<Found> {
        // The cluster stops first, so that there is time to say so.
        body["timeout"] = format!("{}ms", (self.timeout.as_millis() * 2 / 3).max(1)).into();
        if body.get("track_total_hits").is_none() {
            body["track_total_hits"] = false.into();
        }
        let found = self.send(Method::POST, pattern, "_search", Payload::Json(&body)).await?;
        found.ok_or_else(|| {
            Error::failed(format!("an index of `{pattern}` has just been deleted; try again"))
        })
    }

    /// `None` if an index does not exist.
    async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        pattern: &str,
        action: &str,
        payload: Payload<'_>,
    ) -> Result<Option<T>> {
        let advise =
            |error: Error, advice: &str| Error::failed(format!("{}; {advice}", error.explain()));
        let (target, deadline) = (
            format!("/{}/{action}", uri_data(pattern)),
            Instant::now() + self.timeout.mul_f64(0.95),
        );
        let sent = self.endpoint.send(method, &target, payload, deadline).await;
        let response = sent.map_err(|error| match error.is_unreachable() {
            true => advise(error, "check that the cluster is up, and that `url` is right"),
            false => error,
        })?;
        let is_missing = memchr::memmem::find(&response.body, b"index_not_found_exception");
        let advice = match response.status.as_u16() {
            200..300 => return self.endpoint.json(response).map(Some),
            404 if is_missing.is_some() => return Ok(None),
            401 => "give credentials that the cluster accepts, in `headers` or in `url`".into(),
            403 => format!(
                "give this user the right to read `{pattern}`, which must cover `_search` and `_field_caps`"
            ),
            300..400 | 404 | 405 => {
                "check that `url` is the cluster's own address, without an index".into()
            }
            400 => "check the index and its mapping".into(),
            _ => "try again, ask for less with `since`, or check the cluster's health".into(),
        };
        self.endpoint.json(response).map_err(|error| advise(error, &advice))
    }
}
