//! One index that `resourcery index` updates, a group of scopes at a time.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use resourcery_core::{Cancel, Error, Observer, Progress, Result, lock};

use super::{OnProgress, Report};
use crate::corpus::{CatalogCorpus, Corpus, Gaps, SearchScope};
use crate::embeddings::Embedder;
use crate::index::Writer;
use crate::index::embedded::Start;
use crate::index::opensearch::{Cluster, RemoteIndex, Status};
use crate::indexer::vectors_identity;
use crate::update::{Event, Summary, Update};

/// How often an update starts again because a rebuild replaced its index.
const MAX_RESTARTS: usize = 3;

#[derive(Clone)]
pub(super) enum Destination {
    /// With the identity of the servers that use it.
    Embedded(String),
    Shared(Arc<Cluster>),
}

pub(super) struct Target {
    corpus: Arc<CatalogCorpus>,
    pub(super) destination: Destination,
    /// Present for the index of vectors.
    embedder: Option<Arc<Embedder>>,
    /// Those of one group are neighbors.
    pub(super) scopes: Vec<(SearchScope, Observer)>,
    open: Option<Open>,
    rebuilds: bool,
}

struct Open {
    writer: Arc<Writer>,
    remote: Option<(Arc<RemoteIndex>, Status)>,
    /// For each group that has been updated, by the index of its first scope, whether all could be read.
    updated: HashMap<usize, bool>,
}

impl Target {
    pub(super) fn new(
        corpus: Arc<CatalogCorpus>,
        destination: Destination,
        embedder: Option<Arc<Embedder>>,
        rebuilds: bool,
    ) -> Self {
        let scopes =
            corpus.scopes().into_iter().map(|scope| (scope, Observer::default())).collect();
        Self { corpus, destination, embedder, scopes, open: None, rebuilds }
    }

    /// Makes the next update open the index again, and compare everything.
    pub(super) fn close(&mut self) {
        self.open = None;
        self.scopes.iter_mut().for_each(|(_, observer)| *observer = Observer::default());
    }

    async fn open(&mut self) -> Result<Open> {
        let model = self.embedder.as_ref().map(|embedder| &*embedder.model);
        let (writer, remote) = match &self.destination {
            Destination::Embedded(identity) => {
                let of_vectors = model.map(|model| vectors_identity(identity, model));
                let writer = Writer::embedded(of_vectors.unwrap_or_else(|| identity.clone()));
                writer.restart(if self.rebuilds { Start::Afresh } else { Start::Reuse });
                (writer, None)
            }
            Destination::Shared(cluster) => {
                let dimensions = async {
                    let embedder = self.embedder.as_ref().ok_or_else(Error::not_found)?;
                    Ok(embedder.all(&["dimensions"]).await?[0].values().len())
                };
                let index =
                    Arc::new(RemoteIndex::open(cluster, model, dimensions, self.rebuilds).await?);
                let mut status = index.status().await?;
                status
                    .scopes
                    .retain(|key, _| self.scopes.iter().any(|(scope, _)| scope.key() == *key));
                index.set_status(&status).await?;
                (Writer::remote(index.clone()), Some((index, status)))
            }
        };
        self.rebuilds = false;
        Ok(Open { writer: Arc::new(writer), remote, updated: HashMap::new() })
    }

    pub(super) async fn update(
        &mut self,
        on_progress: &OnProgress,
        report: &mut Report,
    ) -> Result<()> {
        for restarts in 0.. {
            let mut open = match self.open.take() {
                Some(open) => open,
                None => self.open().await?,
            };
            let outcome = self.update_groups(&mut open, on_progress, report).await;
            // While a rebuild ran, another indexer may have sent changes to the old index alone.
            let is_replaced = match (&outcome, &open.remote) {
                (Ok(has_ended_rebuild), _) => *has_ended_rebuild,
                (Err(_), Some((index, _))) => index.is_gone().await,
                (Err(_), None) => false,
            };
            if outcome.is_ok() && !is_replaced {
                self.open = Some(open);
                break;
            }
            self.close();
            if !is_replaced || restarts == MAX_RESTARTS {
                return outcome.map(drop);
            }
        }
        Ok(())
    }

    /// Returns whether that has ended a rebuild.
    async fn update_groups(
        &mut self,
        open: &mut Open,
        on_progress: &OnProgress,
        report: &mut Report,
    ) -> Result<bool> {
        let sizes =
            Vec::from_iter(self.scopes.chunk_by(|a, b| a.0.group == b.0.group).map(<[_]>::len));
        let mut group = 0..0;
        for size in sizes {
            group = group.end..group.end + size;
            if !self.scopes[group.clone()].iter().any(|(_, observer)| observer.is_stale()) {
                continue;
            }
            let (summary, gaps) = self.run(group.clone(), &open.writer, on_progress).await?;
            let Summary { read, removed, embedded, unreadable, interruption } = summary;
            report.embedded += embedded;
            interruption.map_or(Ok(()), Err)?;
            let is_first = open.updated.insert(group.start, unreadable.is_empty()).is_none();
            if self.embedder.is_none() {
                (report.read, report.removed) = (report.read + read, report.removed + removed);
                let reasons =
                    gaps.values().filter(|_| unreadable.is_empty()).flat_map(|one| &one.reasons);
                report.warnings.extend(reasons.cloned());
                report.failures.extend(unreadable);
            }
            let Some((index, status)) = &mut open.remote else { continue };
            let refusal = std::mem::take(&mut *lock(&index.refusals)).pop();
            let mut is_news = is_first || read + removed > 0;
            for (scope, observer) in &mut self.scopes[group.clone()] {
                let Some(mut gaps) = gaps.get(&scope.id).cloned() else { continue };
                if refusal.is_some() {
                    gaps.reasons.push(format!("The shared index lacks some of {}.", scope.name));
                    *observer = Observer::default();
                }
                is_news |= status.scopes.insert(scope.key(), gaps.clone()) != Some(gaps);
            }
            report
                .failures
                .extend(refusal.map(|why| format!("the cluster refused a document: {why}")));
            if is_news {
                status.updated = jiff::Timestamp::now().strftime("%FT%TZ").to_string();
                index.set_status(status).await?;
            }
        }
        let is_whole = open.updated.values().all(|is_read| *is_read);
        let Some((index, _)) = open.remote.as_ref().filter(|(index, _)| index.is_rebuild()) else {
            return Ok(false);
        };
        if is_whole {
            index.publish().await?;
        } else {
            let held = "the rebuilt index replaces the old one once every source can be read";
            report.failures.push(held.to_owned());
        }
        Ok(is_whole)
    }

    /// Updates the scopes at `group`. Also returns the gaps of the stale ones, by their ids.
    async fn run(
        &mut self,
        group: Range<usize>,
        writer: &Arc<Writer>,
        on_progress: &OnProgress,
    ) -> Result<(Summary, HashMap<usize, Gaps>)> {
        let (first, is_embedding) = (&self.scopes[group.start].0, self.embedder.is_some());
        let message = format!(
            "{} {}",
            if is_embedding { "Embedding" } else { "Indexing" },
            first.group_name()
        );
        let on_progress = on_progress.clone();
        let show = move |done: usize, total: Option<usize>| {
            let (done, total) = (done as u64, total.map(|total| total as u64));
            on_progress(Progress { done, total, message: message.clone().into() });
        };
        show(0, None);
        let gaps = Arc::new(Mutex::default());
        let surveyed = gaps.clone();
        let mut known_groups = Vec::from_iter(self.scopes.iter().map(|(scope, _)| scope.group));
        known_groups.dedup();
        let update = Update {
            corpus: self.corpus.unrestricted(writer.is_remote() || is_embedding),
            index: writer.clone(),
            embedder: self.embedder.clone(),
            group: first.group,
            known_groups,
            scopes: self.scopes[group]
                .iter_mut()
                .map(|(scope, observer)| Update::watched(scope, observer))
                .collect(),
            timeout: self.corpus.catalog.limits().timeout,
            cancel: Cancel::default(),
            urgent: Arc::default(),
            report: Box::new(move |event| match event {
                Event::Surveyed(gaps) => *lock(&surveyed) = gaps,
                Event::Progress(done, total) => show(done, Some(total)),
                Event::Added => {}
            }),
        };
        let summary = update.run().await?;
        Ok((summary, std::mem::take(&mut *lock(&gaps))))
    }
}
