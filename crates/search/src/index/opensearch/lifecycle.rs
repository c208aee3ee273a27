//! Choosing the index to write to, creating it, and replacing an old one.
//!
//! Servers search the alias `NAME`, which points to `NAME-1`. A rebuild fills `NAME-2`, moves the alias,
//! and deletes `NAME-1`. The next name is known beforehand, so that a second rebuild, or
//! the next after a killed one, carries on with the same index.

use std::sync::{Arc, Mutex};

use resourcery_core::{Error, Result};
use resourcery_fetch::{Method, Payload};
use serde_json::{Value, json};

use super::admin::Meta;
use super::documents::Model;
use super::response::Answer;
use super::{Cluster, Status};
use crate::index::FORMAT_VERSION;

/// An index that is open for writing.
pub(crate) struct RemoteIndex {
    pub(super) cluster: Arc<Cluster>,
    /// What servers search.
    pub(super) alias: String,
    name: String,
    pub(super) meta: Meta,
    /// The index that the alias points to, if this one is to replace it.
    pub(super) replaced: Option<(String, Meta)>,
    /// Why the cluster last refused a document. The next update sends it again.
    pub(crate) refusal: Mutex<Option<String>>,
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
            refusal: Mutex::default(),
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
