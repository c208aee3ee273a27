//! OpenSearch as an [`Index`].

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use resourcery_core::{Cancel, Error, Result, lock};
use resourcery_fetch::{Method, Payload};
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::RemoteIndex;
use super::bulk::{self, Action, MAX_BULK_BYTES};
use super::documents::{documents, hex, manifest_id};
use super::response::unreadable;
use crate::index::{Entry, Index, Label, Labels, Snapshot};
use crate::vector::Vector;
use crate::words::Words;

/// How many documents, ids or vectors are asked for at once. A search gives at most 10,000.
const PAGE: usize = 5000;

pub(crate) struct RemoteWriter {
    index: Arc<RemoteIndex>,
    words: Words,
    batch: Batch,
    /// The previous batch, which is sent while the next is made.
    sending: Option<JoinHandle<Result<()>>>,
    /// False at first, since a killed indexer may have left writes that no search sees yet.
    is_refreshed: bool,
}

#[derive(Default)]
struct Batch {
    /// By id, the JSON of each document that the index must have.
    documents: BTreeMap<String, String>,
    bytes: usize,
    /// The entries of which the index must have nothing else.
    replaced: Vec<u64>,
}

impl Batch {
    async fn send(mut self, index: Arc<RemoteIndex>) -> Result<()> {
        let mut query = json!({
            "query": { "terms": { "doc": Vec::from_iter(self.replaced.iter().copied().map(hex)) } },
            "docvalue_fields": ["id", "doc"], "stored_fields": "_none_", "sort": ["id"], "size": PAGE,
        });
        let (mut deletions, mut has_more) = (Vec::new(), !self.replaced.is_empty());
        while has_more {
            let hits = index.search(&index.write_alias(), &query).await?.hits.hits;
            for hit in &hits {
                let id = hit.text("id")?;
                query["search_after"] = json!([id]);
                if !self.documents.contains_key(id) {
                    deletions.push(Action::delete(id));
                } else if id != manifest_id(hit.id("doc")?) {
                    self.documents.remove(id);
                }
            }
            has_more = hits.len() == PAGE;
        }
        // Writing comes first, so that a search never misses a document that is being replaced.
        let writes = self.documents.into_iter().map(|(id, json)| Action::write(&id, &json));
        if let Some(why) = bulk::send(&index, writes.chain(deletions).collect()).await? {
            *lock(&index.refusal) = Some(why);
        }
        Ok(())
    }
}

impl RemoteWriter {
    pub(crate) fn new(index: Arc<RemoteIndex>) -> Self {
        Self {
            index,
            words: Words::default(),
            batch: Batch::default(),
            sending: None,
            is_refreshed: false,
        }
    }

    fn wait(&mut self, cancel: &Cancel) -> Result<()> {
        let Some(sending) = self.sending.take() else { return Ok(()) };
        cancel.wait_for(async { sending.await.map_err(|error| Error::failed(error.to_string()))? })
    }

    fn flush(&mut self, cancel: &Cancel) -> Result<()> {
        self.wait(cancel)?;
        self.is_refreshed = false;
        self.sending = Some(tokio::spawn(std::mem::take(&mut self.batch).send(self.index.clone())));
        Ok(())
    }

    fn flush_if_full(&mut self, cancel: &Cancel) -> Result<()> {
        let is_full =
            self.batch.bytes > MAX_BULK_BYTES * 3 / 4 || self.batch.replaced.len() >= PAGE;
        if is_full { self.flush(cancel) } else { Ok(()) }
    }
}

/// From a bucket of the aggregation in [`RemoteWriter::labels`].
fn label(bucket: &Value) -> Option<Label> {
    let id = |name: &str| u64::from_str_radix(bucket["key"][name].as_str()?, 16).ok();
    // An entry that is not whole gets a stamp that no document has.
    let stamp = bucket["stamp"]["value"].as_f64().filter(|_| bucket["check"]["value"] == 0.0);
    let stamp = stamp.map_or(u64::MAX, |stamp| stamp as u64);
    Some(Label { group: id("group")?, scope: id("scope")?, doc: id("doc")?, stamp })
}

impl Index for RemoteWriter {
    fn labels(&mut self, group: u64, known_groups: &[u64], cancel: &Cancel) -> Result<Labels> {
        let others = known_groups.iter().copied().filter(|other| *other != group).map(hex);
        let keys =
            ["doc", "group", "scope"].map(|key| json!({ key: { "terms": { "field": key } } }));
        let mut query = json!({
            "query": { "bool": { "must_not": { "terms": { "group": Vec::from_iter(others) } } } },
            "size": 0,
            "aggs": { "docs": {
                "composite": { "sources": keys, "size": PAGE },
                "aggs": { "stamp": { "max": { "field": "stamp" } }, "check": { "sum": { "field": "check" } } },
            } },
        });
        let (alias, mut labels) = (self.index.write_alias(), Labels::new());
        loop {
            let page = &cancel.wait_for(self.index.search(&alias, &query))?.aggregations["docs"];
            let buckets = page["buckets"].as_array().ok_or_else(unreadable)?;
            for bucket in buckets {
                labels.extend([label(bucket).map(|one| (one.doc, one)).ok_or_else(unreadable)?]);
            }
            if buckets.len() < PAGE {
                return Ok(labels);
            }
            query["aggs"]["docs"]["composite"]["after"] = page["after_key"].clone();
        }
    }

    fn vectors(&mut self, digests: &[u64], cancel: &Cancel) -> Result<HashMap<u64, Vector>> {
        // A rebuild takes its vectors from the index that it replaces, while that exists.
        let RemoteIndex { alias, meta, replaced, .. } = &*self.index;
        let old = replaced.iter().filter(|(_, old)| old.model == meta.model).map(|_| alias.clone());
        let names = Vec::from_iter(old.chain([self.index.write_alias()])).join(",");
        let mut found = HashMap::new();
        for digests in digests.chunks(PAGE / 10) {
            let query = json!({
                "query": { "terms": { "digest": Vec::from_iter(digests.iter().copied().map(hex)) } },
                "collapse": { "field": "digest" }, "size": digests.len(),
                "docvalue_fields": ["digest", "vector"], "stored_fields": "_none_",
            });
            for hit in cancel.wait_for(self.index.search(&names, &query))?.hits.hits {
                found.insert(hit.id("digest")?, Vector::from_bytes(&hit.bytes("vector")?));
            }
        }
        Ok(found)
    }

    fn add(&mut self, label: Label, entry: &Entry, is_new: bool, cancel: &Cancel) -> Result<()> {
        let meta = &self.index.meta;
        let dimensions = meta.model.as_ref().map(|model| model.dimensions);
        if entry.vectors.iter().any(|one| Some(one.vector.values().len()) != dimensions) {
            return Err(Error::failed(
                "the model's vectors now have another length; run `resourcery index --rebuild`",
            ));
        }
        let documents = documents(label, entry, meta.has_knn, &mut self.words);
        self.batch.bytes += documents.values().map(String::len).sum::<usize>();
        self.batch.documents.extend(documents);
        self.batch.replaced.extend((!is_new).then_some(label.doc));
        self.flush_if_full(cancel)
    }

    fn remove(&mut self, doc: u64, cancel: &Cancel) -> Result<()> {
        self.batch.replaced.push(doc);
        self.flush_if_full(cancel)
    }

    fn commit(&mut self, cancel: &Cancel) -> Result<Option<Arc<dyn Snapshot>>> {
        if self.is_refreshed && self.batch.documents.is_empty() && self.batch.replaced.is_empty() {
            return Ok(None);
        }
        self.flush(cancel)?;
        self.wait(cancel)?;
        let target = format!("/{}/_refresh", self.index.write_alias());
        cancel.wait_for(self.index.cluster.call::<Value>(Method::POST, &target, Payload::None))?;
        self.is_refreshed = true;
        Ok(None)
    }
}
