//! The indexer's requests: waiting for a busy cluster, and finding, creating and deleting our indices.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use backon::BackoffBuilder;
use resourcery_core::{Error, Result};
use resourcery_fetch::{Method, PATIENT_BACKOFF, Payload, Response};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Cluster;
use super::documents::{Model, definition};
use crate::index::FORMAT_VERSION;

const REQUEST_TIME: Duration = Duration::from_secs(120);
/// How long a replaced index stays, for the searches that have begun on it.
const GRACE: Duration = Duration::from_secs(2);

/// What we keep in the `_meta` of an index. An index without it is not ours.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Meta {
    pub(super) format: u32,
    /// Present in an index of vectors.
    pub(super) model: Option<Model>,
    pub(super) has_knn: bool,
}

pub(super) fn is_transient(status: u16) -> bool {
    matches!(status, 429 | 500 | 502..=504)
}

impl Cluster {
    async fn send(&self, method: Method, target: &str, body: Payload<'_>) -> Result<Response> {
        self.endpoint.send(method, target, body, Instant::now() + REQUEST_TIME).await
    }

    /// Sends until the cluster is neither busy nor away, for a few minutes.
    pub(super) async fn send_patiently(
        &self,
        method: Method,
        target: &str,
        body: Payload<'_>,
    ) -> Result<Response> {
        let mut delays = PATIENT_BACKOFF.build();
        loop {
            let sent = self.send(method.clone(), target, body.clone()).await;
            let why = match &sent {
                Ok(response) if !is_transient(response.status.as_u16()) => return sent,
                Ok(response) => format!("{} answered {}", self.endpoint.host(), response.status),
                Err(error) => error.to_string(),
            };
            let Some(delay) = delays.next() else { return sent };
            if delay > Duration::from_secs(1) {
                tracing::warn!("{why}; trying again in {delay:.0?}");
            }
            tokio::time::sleep(delay).await;
        }
    }

    pub(super) async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        target: &str,
        body: Payload<'_>,
    ) -> Result<T> {
        self.endpoint.json(self.send_patiently(method, target, body).await?)
    }

    /// The index that `name` means, if any. Fails if it is not ours.
    pub(super) async fn find(&self, name: &str) -> Result<Option<(String, Meta)>> {
        let target = format!("/{name}/_mapping");
        // This is an indexer's first request, and a wrong address should be reported at once.
        let mut response = self.send(Method::GET, &target, Payload::None).await?;
        if is_transient(response.status.as_u16()) {
            response = self.send_patiently(Method::GET, &target, Payload::None).await?;
        }
        if response.status == 404 {
            return Ok(None);
        }
        let mut all: BTreeMap<String, Value> = self.endpoint.json(response)?;
        let ours = all.pop_first().filter(|_| all.is_empty()).and_then(|(index, mut json)| {
            let meta = json.pointer_mut("/mappings/_meta/resourcery")?.take();
            Some((index, serde_json::from_value::<Meta>(meta).ok()?))
        });
        let refuse = |why| Error::failed(format!("`{name}` on {} {why}", self.endpoint.host()));
        match ours {
            None => Err(refuse(
                "is an index that Resourcery did not make, so it is left alone; end `url` in another name",
            )),
            Some((_, meta)) if meta.format > FORMAT_VERSION => {
                Err(refuse("was made by a newer version of Resourcery; upgrade this one"))
            }
            found => Ok(found),
        }
    }

    /// Deletes an index of ours, unless another indexer just did.
    pub(super) async fn delete(&self, name: &str) -> Result<()> {
        tokio::time::sleep(GRACE).await;
        match self.call::<Value>(Method::DELETE, &format!("/{name}"), Payload::None).await {
            Err(error) if !error.is_not_found() => Err(error),
            _ => Ok(()),
        }
    }

    /// Creates `name`, unless another indexer just did.
    pub(super) async fn create(&self, name: &str, model: Option<Model>) -> Result<Meta> {
        // A cluster without the k-NN plugin refuses its setting. Asking for its plugins takes more rights.
        let mut meta = Meta { format: FORMAT_VERSION, has_knn: model.is_some(), model };
        loop {
            let mut body = definition(meta.model.as_ref(), meta.has_knn);
            body["mappings"]["_meta"] = json!({ "resourcery": meta });
            body["aliases"] = json!({ format!("{name}-write"): {} });
            let target = format!("/{name}");
            let response = self.send_patiently(Method::PUT, &target, Payload::Json(&body)).await?;
            let says = |text: &str| String::from_utf8_lossy(&response.body).contains(text);
            if says("resource_already_exists_exception") {
                return self.find(name).await?.map(|(_, meta)| meta).ok_or_else(Error::not_found);
            } else if response.status == 400 && meta.has_knn && says("knn") {
                meta.has_knn = false;
            } else {
                return self.endpoint.json::<Value>(response).map(|_| meta);
            }
        }
    }
}
