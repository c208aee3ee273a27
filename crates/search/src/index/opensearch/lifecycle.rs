//! Choosing the index to write to, creating it, and replacing an old one.
//!
//! Servers search the alias `NAME`, which points to `NAME-1`. A rebuild fills `NAME-2`, moves the alias,
//! and deletes `NAME-1`. The next name is known beforehand, so that a second rebuild, or
//! the next after a killed one, carries on with the same index.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use backon::BackoffBuilder;
use resourcery_core::{Error, Result};
use resourcery_fetch::{Method, PATIENT_BACKOFF, Payload, Response};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::documents::definition;
use super::response::Answer;
use super::{Cluster, Status};
use crate::index::FORMAT_VERSION;

const REQUEST_TIME: Duration = Duration::from_secs(120);
/// How long a replaced index stays, for the searches that have begun on it.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Model {
    pub(crate) name: String,
    pub(crate) dimensions: usize,
}

/// What we keep in the `_meta` of an index. An index without it is not ours.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Meta {
    format: u32,
    /// Present in an index of vectors.
    pub(super) model: Option<Model>,
    pub(super) has_knn: bool,
}

/// An index that is open for writing.
pub(crate) struct RemoteIndex {
    pub(super) cluster: Arc<Cluster>,
    /// What servers search.
    pub(super) alias: String,
    name: String,
    pub(super) meta: Meta,
    /// The index that the alias points to, if this one is to replace it.
    pub(super) replaced: Option<(String, Meta)>,
    /// Why the cluster refused documents. The next update sends those again.
    pub(crate) refusals: Mutex<Vec<String>>,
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
    async fn find(&self, name: &str) -> Result<Option<(String, Meta)>> {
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
    async fn delete(&self, name: &str) -> Result<()> {
        tokio::time::sleep(GRACE).await;
        match self.call::<Value>(Method::DELETE, &format!("/{name}"), Payload::None).await {
            Err(error) if !error.is_not_found() => Err(error),
            _ => Ok(()),
        }
    }

    /// Creates `name`, unless another indexer just did.
    async fn create(&self, name: &str, model: Option<Model>) -> Result<Meta> {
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

impl RemoteIndex {
    /// The index of words, or with the name of a `model`, that of its vectors. `dimensions` is asked only
    /// if an index must be made.
    pub(crate) async fn open(
        cluster: &Arc<Cluster>,
        model: Option<&str>,
        dimensions: impl Future<Output = Result<usize>>,
        rebuilds: bool,
    ) -> Result<Self> {
        let alias = model.map_or_else(|| cluster.name.clone(), |_| cluster.vectors_alias());
        let fits = |meta: &Meta| {
            meta.format == FORMAT_VERSION && meta.model.as_ref().map(|own| &*own.name) == model
        };
        let current = cluster.find(&alias).await?;
        // One config's name can be another's with a suffix.
        let taken = |name: &str| {
            Error::failed(format!(
                "`{name}` belongs to another index of Resourcery; end `url` in another name"
            ))
        };
        let number = current.as_ref().map_or(Some(0), |(index, meta)| {
            let number = index.strip_prefix(&alias)?.strip_prefix('-')?.parse::<u64>().ok();
            number.filter(|_| meta.model.is_some() == model.is_some())
        });
        let number = number.ok_or_else(|| taken(&alias))?;
        let is_usable = current.as_ref().is_some_and(|(_, meta)| fits(meta));
        let next = format!("{alias}-{}", number + 1);
        let mut begun = if is_usable && !rebuilds { None } else { cluster.find(&next).await? };
        if begun.as_ref().is_some_and(|(index, _)| *index != next) {
            return Err(taken(&next));
        } else if begun.take_if(|(_, meta)| !fits(meta)).is_some() {
            cluster.delete(&next).await?;
        }
        // An indexer may have been killed just after it moved the alias.
        let previous = format!("{alias}-{}", number.saturating_sub(1));
        if number > 1
            && matches!(cluster.find(&previous).await, Ok(Some((index, _))) if index == previous)
        {
            cluster.delete(&previous).await?;
        }
        let (name, meta, replaced) = match (begun, current) {
            (None, Some((name, meta))) if is_usable && !rebuilds => (name, meta, None),
            (Some((_, meta)), current) => (next, meta, current),
            (None, current) => {
                let model = match model {
                    Some(name) => {
                        Some(Model { name: name.to_owned(), dimensions: dimensions.await? })
                    }
                    None => None,
                };
                let meta = cluster.create(&next, model).await?;
                (next, meta, current)
            }
        };
        let index = Self {
            cluster: cluster.clone(),
            alias,
            name,
            meta,
            replaced,
            refusals: Mutex::default(),
        };
        if number == 0 {
            // Part of a first index is better than none, and servers say what it lacks.
            index.publish().await?;
        }
        Ok(index)
    }

    /// The alias to write through. Writing to a deleted index would create it anew, and to this cannot.
    pub(super) fn write_alias(&self) -> String {
        format!("{}-write", self.name)
    }

    /// Whether another indexer's rebuild has taken the place of this index.
    pub(crate) async fn is_gone(&self) -> bool {
        self.cluster.find(&self.name).await.is_ok_and(|found| found.is_none())
    }

    /// Searches the index or alias `name`, and fails unless the answer is whole.
    pub(super) async fn search(&self, name: &str, query: &Value) -> Result<Answer> {
        let target = format!("/{name}/_search?allow_partial_search_results=false");
        let answer: Answer = self.cluster.call(Method::POST, &target, Payload::Json(query)).await?;
        let failure = |why| Err(Error::failed(format!("`{name}` could not be read: {why}")));
        answer.shortfall().map_or(Ok(answer), failure)
    }

    pub(crate) async fn status(&self) -> Result<Status> {
        let stored = Status::of(&self.search(&self.write_alias(), &Status::query()).await?);
        let new = || Status { meta: self.meta.clone(), updated: String::new(), scopes: [].into() };
        Ok(stored.ok().flatten().unwrap_or_else(new))
    }

    pub(crate) async fn set_status(&self, status: &Status) -> Result<()> {
        let target = format!("/{}/_doc/status?require_alias=true&refresh=true", self.write_alias());
        let document = status.document();
        self.cluster.call::<Value>(Method::PUT, &target, Payload::Json(&document)).await.map(drop)
    }

    pub(crate) fn is_rebuild(&self) -> bool {
        self.replaced.is_some()
    }

    /// Whether servers with this config can use the index that this one is to replace.
    pub(crate) fn replaces_usable(&self) -> bool {
        self.replaced
            .as_ref()
            .is_some_and(|(_, old)| old.format == FORMAT_VERSION && old.model == self.meta.model)
    }

    /// Makes servers search this index from now on, and deletes the one that it replaces.
    pub(crate) async fn publish(&self) -> Result<()> {
        let is_done = async || {
            let current = self.cluster.find(&self.alias).await;
            current.is_ok_and(|current| current.is_some_and(|(name, _)| name == self.name))
        };
        let action =
            |verb: &str, index: &str| json!({ verb: { "index": index, "alias": self.alias } });
        let remove = self.replaced.iter().map(|(old, _)| action("remove", old));
        let actions =
            json!({ "actions": Vec::from_iter(remove.chain([action("add", &self.name)])) });
        let moved = self.cluster.call::<Value>(Method::POST, "/_aliases", Payload::Json(&actions));
        match (moved.await, &self.replaced) {
            // Another indexer may have been quicker.
            (Err(error), _) if !is_done().await => Err(error),
            (_, Some((old, _))) => self.cluster.delete(old).await,
            (_, None) => Ok(()),
        }
    }
}
