//! One index that `resourcery index` updates, a group of scopes at a time.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use resourcery_core::{Cancel, Error, Observer, Progress, Result, lock};

use super::{OnProgress, Report};
use crate::corpus::{CatalogCorpus, Corpus, Extent, Gaps, SearchScope};
use crate::embeddings::Embedder;
use crate::index::Writer;
use crate::index::embedded::Start;
use crate::index::opensearch::{Cluster, RemoteIndex, Status};
use crate::indexer::vectors_identity;
use crate::update::{Event, Summary, Update};

/// How often an update starts again because a rebuild replaced its index.
const MAX_RESTARTS: usize = 3;
/// An endpoint may have to load its model first.
const PROBE_TIME: Duration = Duration::from_secs(120);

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
    /// For each group that has been updated, by the index of its first scope, whether nothing failed.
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
                    embedder.dimensions(Instant::now() + PROBE_TIME).await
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
            let (first, observer) = &mut self.scopes[group.start];
            // Servers may have the variable that this process lacks, so the source keeps its documents.
            let is_known = open
                .remote
                .as_ref()
                .is_some_and(|(_, status)| status.scopes.contains_key(&first.key()));
            if first.extent == Extent::Disabled && is_known {
                observer.begin(true);
            }
            if self.scopes[group.clone()].iter().any(|(_, observer)| observer.is_stale()) {
                let outcome = self.run(group.clone(), &open.writer, on_progress).await?;
                self.record(group.clone(), outcome, open, report).await?;
            }
        }
        let Some((index, _)) = open.remote.as_ref().filter(|(index, _)| index.is_rebuild()) else {
            return Ok(false);
        };
        let is_better = open.updated.values().all(|is_whole| *is_whole) || !index.replaces_usable();
        if is_better {
            index.publish().await?;
        } else {
            let held = "the old index stays in use; run `resourcery index --rebuild` again to finish the new one";
            report.failures.push(held.to_owned());
        }
        Ok(is_better)
    }

    /// Tells the user, and the servers of a shared index, how the run for `group` went.
    async fn record(
        &mut self,
        group: Range<usize>,
        (summary, mut gaps): (Summary, HashMap<usize, Gaps>),
        open: &mut Open,
        report: &mut Report,
    ) -> Result<()> {
        let Summary { read, removed, embedded, failed, unembedded, interruption } = summary;
        report.embedded += embedded;
        report.warnings.extend(unembedded.iter().map(|uri| {
            format!("the embeddings endpoint fails on a passage of {uri}, which is found by its words alone")
        }));
        if self.embedder.is_none() {
            (report.read, report.removed) = (report.read + read, report.removed + removed);
            for (id, Gaps { reasons, .. }) in &gaps {
                let list =
                    if failed.contains(id) { &mut report.failures } else { &mut report.warnings };
                let is_unexplained = failed.contains(id) && reasons.is_empty();
                list.extend(is_unexplained.then(|| "a source failed while it was read".to_owned()));
                list.extend_from_slice(reasons);
            }
        }
        let Some((index, status)) = &mut open.remote else {
            return interruption.map_or(Ok(()), Err);
        };
        let refusal = lock(&index.refusal).take();
        let is_first =
            open.updated.insert(group.start, failed.is_empty() && refusal.is_none()).is_none();
        let before = status.scopes.clone();
        for (scope, observer) in &mut self.scopes[group] {
            let Some(mut gaps) = gaps.remove(&scope.id) else { continue };
            if refusal.is_some() {
                *observer = Observer::default();
            }
            // A failure's own words may be out of date by the time of a search.
            if refusal.is_some() || failed.contains(&scope.id) {
                gaps.reasons = vec![format!(
                    "{} could not be searched in full: the last `resourcery index` failed on it.",
                    scope.name
                )];
            }
            match interruption {
                None => status.scopes.insert(scope.key(), (scope.extent, gaps)),
                Some(_) => status.scopes.remove(&scope.key()),
            };
        }
        if is_first || read + removed > 0 || status.scopes != before {
            status.updated = jiff::Timestamp::now().strftime("%FT%TZ").to_string();
            index.set_status(status).await?;
        }
        let refusal = refusal.map(|why| format!("the cluster refused a document: {why}"));
        report.failures.extend(refusal.filter(|refusal| !report.failures.contains(refusal)));
        interruption.map_or(Ok(()), Err)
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
