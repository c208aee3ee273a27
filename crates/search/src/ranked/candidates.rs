//! The documents that an index finds, as far as the caller may see them.

use std::sync::Arc;
use std::time::Instant;

use resourcery_core::{Result, blocking};
use tokio::time::timeout_at;

use crate::index::{Filter, Mark, Match, Matches, Snapshot, Stored};
use crate::query::Job;

/// How many documents are loaded at a time. It is a little over the default `limit`.
const BATCH: usize = 12;

/// An index, and what of it one search may find.
#[derive(Clone)]
pub(super) struct Lookup {
    pub(super) snapshot: Arc<dyn Snapshot>,
    filter: Arc<Filter>,
}

/// Documents in order, each with what is stored for its best chunk, which is loaded when it is needed.
pub(super) struct Candidates {
    lookup: Lookup,
    loaded: std::vec::IntoIter<(Match, Stored)>,
    rest: Option<Matches>,
}

/// A document that the caller may see.
pub(super) struct Candidate {
    pub(super) found: Match,
    pub(super) stored: Stored,
    /// Whether its text is found under another URI, so that only its description counts.
    pub(super) is_repeat: bool,
}

impl Lookup {
    pub(super) fn new(job: &Job, snapshot: Arc<dyn Snapshot>, groups: Vec<u64>) -> Self {
        let named = job.query.within.iter().map(|within| vec![within.clone()]);
        let within = named.chain(job.corpus.visible_roots()).collect();
        let (patterns, paths) = (job.corpus.visible_patterns(), job.query.paths.clone());
        Self { snapshot, filter: Arc::new(Filter { groups, within, patterns, paths }) }
    }

    /// Calls the index, off the async threads.
    pub(super) async fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self, &Filter) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let this = self.clone();
        blocking(move |_| work(&this, &this.filter)).await
    }

    /// Loads the first batch of `rest`. It blocks.
    pub(super) fn load(&self, mut rest: Matches) -> Result<Candidates> {
        let with_stored = |found: Result<Match>| {
            let found = found?;
            self.snapshot.stored(found.chunks[0].0).map(|stored| (found, stored))
        };
        let loaded: Vec<_> = rest.by_ref().take(BATCH).map(with_stored).collect::<Result<_>>()?;
        let rest = Some(rest).filter(|_| loaded.len() == BATCH);
        Ok(Candidates { lookup: self.clone(), loaded: loaded.into_iter(), rest })
    }

    /// It blocks.
    pub(super) fn marked(&self, mark: Mark) -> Result<Candidates> {
        self.load(self.snapshot.marked(mark, &self.filter)?)
    }
}

impl Candidates {
    /// The next document that the caller may see. `None` at the end, and after the deadline.
    pub(super) async fn next(&mut self, job: &Job) -> Result<Option<Candidate>> {
        let Job { corpus, query, deadline, .. } = job;
        while Instant::now() < *deadline {
            if let Some(rest) = self.rest.take_if(|_| self.loaded.len() == 0) {
                match self.lookup.ask(|lookup, _| lookup.load(rest)).await {
                    Err(_) if Instant::now() >= *deadline => break,
                    loaded => *self = loaded?,
                }
            }
            let Some((found, stored)) = self.loaded.next() else { break };
            let check = async {
                match corpus.check_visible(stored.uri(), stored.is_file()).await {
                    // The file fails for everyone, so the caller's own read would reveal as much.
                    Err(error) if stored.failure().is_none() || error.is_not_found() => None,
                    _ => Some(corpus.is_repeat(stored.uri(), query.within.as_ref()).await),
                }
            };
            if let Ok(Some(is_repeat)) = timeout_at((*deadline).into(), check).await
                && (!is_repeat || stored.has_about())
            {
                return Ok(Some(Candidate { found, stored, is_repeat }));
            }
        }
        Ok(None)
    }

    pub(super) async fn take(&mut self, count: usize, job: &Job) -> Result<Vec<Candidate>> {
        let mut all = Vec::new();
        while all.len() < count
            && let Some(candidate) = self.next(job).await?
        {
            all.push(candidate);
        }
        Ok(all)
    }

    /// The next document whose URI may be named in a notice: a pointer's may be hidden or gone by now.
    pub(super) async fn next_existing(&mut self, job: &Job) -> Result<Option<Stored>> {
        while let Some(Candidate { stored, .. }) = self.next(job).await? {
            let Stored::Pointer(pointer) = &stored else { return Ok(Some(stored)) };
            let opened = timeout_at(job.deadline.into(), job.corpus.doc(&pointer.address)).await;
            if opened.is_ok_and(|doc| !doc.is_err_and(|error| error.is_not_found())) {
                return Ok(Some(stored));
            }
        }
        Ok(None)
    }
}
