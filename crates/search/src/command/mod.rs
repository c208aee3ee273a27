//! `resourcery index`: updating the indexes of a whole catalog, outside of any search.

mod target;

use std::sync::Arc;
use std::time::{Duration, Instant};

use resourcery_core::{Catalog, CopyStatus, Error, Progress, Result};
use target::{Destination, Target};

use crate::corpus::{CatalogCorpus, Corpus};
use crate::services::Services;

/// Even without a change, everything is compared again after this time. That repairs what another indexer
/// left, and shows servers that the index is current.
const FULL_UPDATE: Duration = Duration::from_secs(10 * 60);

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
    corpus: Arc<CatalogCorpus>,
    words: Target,
    /// An error if the config disables the embeddings.
    vectors: Option<Result<Target>>,
    last_full_update: Instant,
}

impl Indexing {
    pub(crate) fn new(
        catalog: Catalog,
        identity: String,
        services: &Services,
        rebuilds: bool,
    ) -> Result<Self> {
        let corpus = Arc::new(CatalogCorpus::new(catalog, Arc::default()));
        let cluster = services.cluster.clone().transpose()?;
        let destination = cluster.map_or(Destination::Embedded(identity), Destination::Shared);
        let target =
            |embedder| Target::new(corpus.clone(), destination.clone(), embedder, rebuilds);
        let vectors = services.embedder.clone().map(|embedder| Ok(target(Some(embedder?))));
        Ok(Self { words: target(None), vectors, corpus, last_full_update: Instant::now() })
    }

    /// Where the index is, for a message.
    pub fn place(&self) -> String {
        match &self.words.destination {
            Destination::Embedded(_) => "the embedded index".to_owned(),
            Destination::Shared(cluster) => {
                format!("`{}` on {}", cluster.name, cluster.endpoint.host())
            }
        }
    }

    fn targets(&mut self) -> impl Iterator<Item = &mut Target> {
        [&mut self.words].into_iter().chain(self.vectors.iter_mut().flatten())
    }

    /// Waits for the sources that are fetching a local copy, and reports what each copy lacks.
    async fn fetch_copies(&self, on_progress: &OnProgress) -> Report {
        let (scopes, mut report) = (self.corpus.scopes(), Report::default());
        let copies = scopes
            .iter()
            .flat_map(|scope| self.corpus.copies(scope).map(move |copy| (scope, copy)));
        let copies = Vec::from_iter(copies);
        // All fetch at once, though the progress of only one is shown at a time.
        for (_, copy) in &copies {
            copy.status().await;
        }
        for (scope, copy) in copies {
            let CopyStatus { gaps, age, has_failed, .. } =
                CopyStatus::after(copy, Duration::MAX, &**on_progress).await;
            let list = if has_failed { &mut report.failures } else { &mut report.warnings };
            let sentences = age.filter(|_| has_failed).into_iter().chain(gaps);
            list.extend(sentences.map(|sentence| format!("{}: {sentence}", scope.name)));
        }
        report
    }

    /// Sends what has changed since the last update, or since the last process. It fails if the index of
    /// words does.
    pub async fn update(&mut self, on_progress: &OnProgress) -> Result<Report> {
        if self.last_full_update.elapsed() >= FULL_UPDATE {
            self.last_full_update = Instant::now();
            self.targets().for_each(Target::close);
        }
        let mut report = self.fetch_copies(on_progress).await;
        let updated = self.words.update(on_progress, &mut report).await;
        updated.map_err(|error| Error::failed(error.explain()))?;
        let failure = match &mut self.vectors {
            Some(Ok(vectors)) => vectors.update(on_progress, &mut report).await.err(),
            Some(Err(disabled)) => Some(disabled.clone()),
            None => None,
        };
        report
            .failures
            .extend(failure.map(|error| format!("embeddings are missing: {}", error.explain())));
        Ok(report)
    }

    /// Waits until something may have changed. After a failure, that is at once.
    pub async fn changed(&mut self) {
        let (deadline, mut changes) = (self.last_full_update + FULL_UPDATE, Vec::new());
        for (_, observer) in self.targets().flat_map(|target| &mut target.scopes) {
            if observer.is_stale() {
                return;
            }
            changes.push(Box::pin(observer.changed()));
        }
        if changes.is_empty() {
            return tokio::time::sleep_until(deadline.into()).await;
        }
        let _ =
            tokio::time::timeout_at(deadline.into(), futures::future::select_all(changes)).await;
    }
}
