//! `resourcery index`: updating the indexes of a whole catalog, outside of any search.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use resourcery_core::{Cancel, Catalog, Error, Observer, Progress, Result, lock};

use crate::corpus::{CatalogCorpus, Corpus, SearchScope};
use crate::embeddings::Embedder;
use crate::index::Writer;
use crate::index::embedded::Start;
use crate::index::opensearch::{Cluster, RemoteIndex, Status};
use crate::indexer::vectors_identity;
use crate::services::Services;
use crate::update::{Event, Summary, Update};

/// Even without a change, everything is compared again after this time. That repairs what another indexer
/// left, and shows servers that the index is current.
const FULL_UPDATE: Duration = Duration::from_secs(10 * 60);
/// How often an update starts again because a rebuild replaced its index.
const MAX_RESTARTS: usize = 3;

/// Receives progress. It must not block.
pub type OnProgress = Arc<dyn Fn(Progress) + Send + Sync>;

/// What one update did.
#[derive(Default)]
pub struct Report {
    /// How many documents were new, or may have changed.
    pub read: usize,
    /// How many documents were gone.
    pub removed: usize,
    /// How many texts were sent to the embeddings endpoint.
    pub embedded: usize,
    /// What is left out for a known reason, such as a limit.
    pub warnings: Vec<String>,
    /// What failed, and is tried again by the next update.
    pub failures: Vec<String>,
}

/// Keeps the indexes of one catalog up to date.
pub struct Indexing {
    corpus: CatalogCorpus,
    identity: String,
    cluster: Option<Arc<Cluster>>,
    /// The index of words, and then any index of vectors.
    targets: Vec<Target>,
    last_full_update: Instant,
}

struct Target {
    embedder: Option<Arc<Embedder>>,
    scopes: Vec<(SearchScope, Observer)>,
    open: Option<Open>,
    rebuilds: bool,
}

struct Open {
    writer: Arc<Writer>,
    remote: Option<(Arc<RemoteIndex>, Status)>,
}

impl Indexing {
    pub(crate) fn new(
        catalog: Catalog,
        identity: String,
        services: &Services,
        rebuilds: bool,
    ) -> Result<Self> {
        let corpus = CatalogCorpus::new(catalog, Arc::default());
        let embedder = services.embedder.clone().transpose()?;
        let targets = [None].into_iter().chain(embedder.map(Some)).map(|embedder| {
            let scopes = corpus.scopes().into_iter().map(|scope| (scope, Observer::default()));
            Target { embedder, scopes: scopes.collect(), open: None, rebuilds }
        });
        let (targets, cluster) = (targets.collect(), services.cluster.clone().transpose()?);
        Ok(Self { corpus, identity, cluster, targets, last_full_update: Instant::now() })
    }

    /// Where the index is, for a message.
    pub fn place(&self) -> String {
        let shared =
            |cluster: &Arc<Cluster>| format!("`{}` on {}", cluster.name, cluster.endpoint.host());
        self.cluster.as_ref().map_or_else(|| "the embedded index".to_owned(), shared)
    }

    /// Sends what has changed since the last update, or since the last process. It fails if the index of
    /// words does.
    pub async fn update(&mut self, on_progress: &OnProgress) -> Result<Report> {
        if self.last_full_update.elapsed() >= FULL_UPDATE {
            self.last_full_update = Instant::now();
            self.targets.iter_mut().for_each(Target::close);
        }
        let mut report = Report::default();
        for at in 0..self.targets.len() {
            let mut restarts = 0;
            let outcome = loop {
                let outcome = self.update_target(at, on_progress, &mut report).await;
                // While a rebuild ran, another indexer may have sent changes to the old index alone.
                let is_replaced = match &outcome {
                    Ok(has_published) => *has_published,
                    Err(_) => self.targets[at].is_gone().await,
                };
                if !is_replaced || restarts == MAX_RESTARTS {
                    break outcome;
                }
                self.targets[at].close();
                restarts += 1;
            };
            if let Err(error) = outcome {
                self.targets[at].close();
                if at == 0 {
                    return Err(Error::failed(error.explain()));
                }
                report.failures.push(format!("embeddings are missing: {}", error.explain()));
            }
        }
        Ok(report)
    }

    /// Waits until something may have changed. After a failure, that is at once.
    pub async fn changed(&mut self) {
        let observers = self.targets.iter_mut().flat_map(|target| &mut target.scopes);
        let mut changes = Vec::new();
        for (_, observer) in observers {
            if observer.is_stale() {
                return;
            }
            changes.push(Box::pin(observer.changed()));
        }
        let any = async {
            match changes.is_empty() {
                true => std::future::pending().await,
                false => drop(futures::future::select_all(changes).await),
            }
        };
        let _ = tokio::time::timeout_at((self.last_full_update + FULL_UPDATE).into(), any).await;
    }

    async fn open(&self, target: &Target) -> Result<Open> {
        let model = target.embedder.as_ref().map(|embedder| &*embedder.model);
        let Some(cluster) = &self.cluster else {
            let identity = model.map(|model| vectors_identity(&self.identity, model));
            let writer = Writer::embedded(identity.unwrap_or_else(|| self.identity.clone()));
            writer.restart(if target.rebuilds { Start::Afresh } else { Start::Reuse });
            return Ok(Open { writer: Arc::new(writer), remote: None });
        };
        let dimensions = async {
            let embedder = target.embedder.as_ref().ok_or_else(Error::not_found)?;
            Ok(embedder.all(&["dimensions"]).await?[0].values().len())
        };
        let index = Arc::new(RemoteIndex::open(cluster, model, dimensions, target.rebuilds).await?);
        let mut status = index.status().await?;
        status.scopes.retain(|key, _| target.scopes.iter().any(|(scope, _)| scope.key() == *key));
        index.set_status(&status).await?;
        Ok(Open { writer: Arc::new(Writer::remote(index.clone())), remote: Some((index, status)) })
    }

    /// Returns whether that has ended a rebuild.
    async fn update_target(
        &mut self,
        at: usize,
        on_progress: &OnProgress,
        report: &mut Report,
    ) -> Result<bool> {
        let open = match self.targets[at].open.take() {
            Some(open) => open,
            None => self.open(&self.targets[at]).await?,
        };
        let Target { embedder, scopes, open: kept, rebuilds } = &mut self.targets[at];
        let Open { writer, remote } = kept.insert(open);
        *rebuilds = false;
        let mut known_groups = Vec::from_iter(scopes.iter().map(|(scope, _)| scope.group));
        known_groups.dedup();
        let mut is_whole = true;
        for group in scopes.chunk_by_mut(|a, b| a.0.group == b.0.group) {
            if !group.iter().any(|(_, observer)| observer.is_stale()) {
                continue;
            }
            let verb = if embedder.is_some() { "Embedding" } else { "Indexing" };
            let message = format!("{verb} {}", group[0].0.group_name());
            let gaps = Arc::new(Mutex::new(HashMap::new()));
            let (on_progress, surveyed) = (on_progress.clone(), gaps.clone());
            on_progress(Progress { done: 0, total: None, message: message.clone().into() });
            let update = Update {
                corpus: self.corpus.unrestricted(remote.is_some() || embedder.is_some()),
                index: writer.clone(),
                embedder: embedder.clone(),
                group: group[0].0.group,
                known_groups: known_groups.clone(),
                scopes: group
                    .iter_mut()
                    .map(|(scope, observer)| Update::watched(scope, observer))
                    .collect(),
                timeout: self.corpus.catalog.limits().timeout,
                cancel: Cancel::default(),
                urgent: Arc::default(),
                report: Box::new(move |event| match event {
                    Event::Surveyed(gaps) => *lock(&surveyed) = gaps,
                    Event::Progress(done, total) => on_progress(Progress {
                        done: done as u64,
                        total: Some(total as u64),
                        message: message.clone().into(),
                    }),
                    Event::Added => {}
                }),
            };
            let Summary { read, removed, embedded, unreadable, interruption } =
                update.run().await?;
            report.embedded += embedded;
            interruption.map_or(Ok(()), Err)?;
            let mut gaps = std::mem::take(&mut *lock(&gaps));
            if embedder.is_none() {
                (report.read, report.removed) = (report.read + read, report.removed + removed);
                let reasons =
                    gaps.values().filter(|_| unreadable.is_empty()).flat_map(|one| &one.reasons);
                report.warnings.extend(reasons.cloned());
                report.failures.extend_from_slice(&unreadable);
            }
            is_whole &= unreadable.is_empty();
            let Some((index, status)) = remote else { continue };
            let refusal = std::mem::take(&mut *lock(&index.refusals)).pop();
            for (scope, _) in &*group {
                let Some(mut gaps) = gaps.remove(&scope.id) else { continue };
                let lacks = |_| format!("The shared index lacks some of {}.", scope.name);
                gaps.reasons.extend(refusal.as_ref().map(lacks));
                status.scopes.insert(scope.key(), gaps);
            }
            report
                .failures
                .extend(refusal.map(|why| format!("the cluster refused a document: {why}")));
            status.updated = jiff::Timestamp::now().strftime("%FT%TZ").to_string();
            index.set_status(status).await?;
        }
        let Some((index, _)) = remote.as_ref().filter(|(index, _)| index.is_rebuild()) else {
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
}

impl Target {
    /// Makes the next update open the index again, and compare everything.
    fn close(&mut self) {
        self.open = None;
        self.scopes.iter_mut().for_each(|(_, observer)| *observer = Observer::default());
    }

    async fn is_gone(&self) -> bool {
        match self.open.as_ref().and_then(|open| open.remote.as_ref()) {
            Some((index, _)) => index.is_gone().await,
            None => false,
        }
    }
}
