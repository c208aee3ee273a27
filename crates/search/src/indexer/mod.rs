//! Deciding when the embedded index is updated, and what a search sees meanwhile.
//!
//! Each scope is watched as a subscription would watch it. A change starts no background work: the
//! next search starts a run for each group of scopes that it looks in, and waits a little for those.

mod scans;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use resourcery_core::{Cancel, Error, Observer, Result, lock};
use tokio::sync::{Notify, watch};

use crate::corpus::{Gaps, SearchScope};
use crate::embeddings::Embedder;
use crate::index::embedded::Start;
use crate::index::{Snapshot, Writer};
use crate::query::Job;
use crate::update::{Event, Summary, Update};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// Embedding can take hours, so no search waits for a run of it that is older than this.
const LONG_EMBEDDING: Duration = Duration::from_secs(3);

/// The embedded indexes of one server. They outlive its catalogs, so that a config reload keeps them.
pub(crate) struct Indexers {
    pub(crate) identity: String,
    pub(crate) words: Arc<Indexer>,
    /// With the name of its model.
    vectors: Mutex<Option<(String, Arc<Indexer>)>>,
}

/// Each model has an index of its own.
pub(crate) fn vectors_identity(identity: &str, model: &str) -> String {
    format!("{identity} {model}")
}

impl Indexers {
    pub(crate) fn new(identity: String) -> Self {
        Self { words: Indexer::new(identity.clone()), identity, vectors: Mutex::default() }
    }

    pub(crate) fn of_vectors(&self, embedder: &Arc<Embedder>) -> Arc<Indexer> {
        let (model, mut vectors) = (&embedder.model, lock(&self.vectors));
        vectors.take_if(|(own, _)| own != model).inspect(|(_, old)| lock(&old.state).reset());
        let new = || (model.clone(), Indexer::new(vectors_identity(&self.identity, model)));
        let indexer = vectors.get_or_insert_with(new).1.clone();
        lock(&indexer.state).embedder = Some(embedder.clone());
        indexer
    }

    /// Stops sending text to an endpoint that a new config may no longer name.
    pub(crate) fn pause_vectors(&self) {
        lock(&self.vectors).iter().for_each(|(_, indexer)| lock(&indexer.state).reset());
    }
}

pub(crate) struct Indexer {
    index: Arc<Writer>,
    state: Mutex<State>,
    changes: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    /// The version of the corpus that is indexed.
    version: u64,
    /// By [`SearchScope::group`].
    groups: HashMap<u64, Group>,
    /// Ends all runs, when the corpus is replaced or the index is started again.
    cancel: Cancel,
    /// How often a run has failed since all groups were last up to date.
    failures: usize,
    /// Present if the index is of vectors.
    embedder: Option<Arc<Embedder>>,
}

#[derive(Default)]
struct Group {
    scopes: Vec<(SearchScope, Observer)>,
    is_running: bool,
    urgent: Arc<Notify>,
    /// The number of the last run that started, and of the last whose work can all be searched.
    started: u64,
    finished: u64,
    /// Whether the index holds nothing of the group that the corpus would not give.
    is_surveyed: bool,
    gaps: HashMap<usize, Gaps>,
    progress: (usize, usize),
    /// When the last run started, and why the embeddings endpoint ended it early.
    started_at: Option<Instant>,
    interruption: Option<Error>,
}

/// The index as one search gets it.
pub(crate) struct IndexView {
    pub(crate) snapshot: Option<Arc<dyn Snapshot>>,
    /// The groups that the search looks in and that may be searched.
    pub(crate) groups: Vec<u64>,
    /// By the id of their scope.
    pub(crate) gaps: HashMap<usize, Gaps>,
    /// Present if the index is behind: how many documents are done, and of how many.
    pub(crate) progress: Option<(usize, usize)>,
    /// Why some vectors are missing.
    pub(crate) interruption: Option<Error>,
    /// Whether the index is behind only because of embedding that has gone on for long.
    is_far_behind: bool,
}

impl Indexer {
    fn new(identity: String) -> Arc<Self> {
        let index = Arc::new(Writer::embedded(identity));
        Arc::new(Self { index, state: Mutex::default(), changes: watch::Sender::new(()) })
    }

    /// The index once it has all changes from before this call to what `job` looks in, or as it is at
    /// `deadline`.
    pub(crate) async fn caught_up(self: &Arc<Self>, job: &Job, deadline: Instant) -> IndexView {
        // For each group, the run that has to finish.
        let mut needed = HashMap::from_iter(job.searched_scopes().map(|scope| (scope.group, None)));
        let mut changes = self.changes.subscribe();
        loop {
            let (view, is_current) = self.advance(job, &mut needed);
            let Some(progress) = view.progress.filter(|_| is_current && Instant::now() < deadline)
            else {
                return view;
            };
            // A named caller may not know how many files there are, so it gets a percentage.
            let (done, total) = match (&job.call.caller, progress) {
                (Some(_), (done, total @ 1..)) => (100 * done / total, 100),
                (_, progress) => progress,
            };
            job.report("Indexing", done, (total > 0).then_some(total));
            if view.is_far_behind {
                return view;
            }
            drop(view);
            let next_report = deadline.min(Instant::now() + PROGRESS_INTERVAL);
            let _ = tokio::time::timeout_at(next_report.into(), changes.changed()).await;
        }
    }

    /// Starts the runs that are needed. Also returns whether the job's corpus is still the indexed one.
    fn advance(
        self: &Arc<Self>,
        job: &Job,
        needed: &mut HashMap<u64, Option<u64>>,
    ) -> (IndexView, bool) {
        let mut guard = lock(&self.state);
        let state = &mut *guard;
        let is_current = state.follow(job);
        let (groups, gaps, progress) =
            (Vec::new(), HashMap::new(), (!is_current).then_some((0, 0)));
        let mut view = IndexView {
            snapshot: self.index.snapshot(),
            groups,
            gaps,
            progress,
            interruption: None,
            is_far_behind: true,
        };
        let (mut done, mut total, known) = (0, 0, Vec::from_iter(state.groups.keys().copied()));
        for (id, needed) in needed.iter_mut().filter(|_| is_current) {
            let Some(group) = state.groups.get_mut(id) else { continue };
            let is_stale = || group.scopes.iter().any(|(_, observer)| observer.is_stale());
            let needed = *needed.get_or_insert_with(|| group.started + u64::from(is_stale()));
            if group.finished < needed || !group.is_surveyed {
                if !group.is_running {
                    let (cancel, embedder) = (state.cancel.clone(), state.embedder.clone());
                    self.start(*id, group, known.clone(), cancel, embedder, job);
                }
                if job.query.within.is_some() {
                    group.urgent.notify_one();
                }
                view.progress = Some((0, 0));
                let is_long = group.started_at.is_some_and(|at| at.elapsed() > LONG_EMBEDDING);
                view.is_far_behind &= is_long && state.embedder.is_some();
            }
            view.interruption = view.interruption.or_else(|| group.interruption.clone());
            (done, total) = (done + group.progress.0, total + group.progress.1);
            view.groups.extend(group.is_surveyed.then_some(*id));
            view.gaps.extend(group.gaps.clone());
        }
        view.progress = view.progress.map(|_| (done, total));
        view.snapshot.take_if(|_| view.groups.is_empty());
        (view, is_current)
    }

    /// Has the index built again from nothing, unless `snapshot` has been replaced already.
    pub(crate) fn discard(&self, snapshot: &Arc<dyn Snapshot>) {
        let mut state = lock(&self.state);
        let is_used = state.groups.values().any(|group| group.is_surveyed);
        if is_used && self.index.snapshot().is_some_and(|current| Arc::ptr_eq(&current, snapshot)) {
            state.reset();
            self.index.restart(Start::Afresh);
        }
    }

    fn start(
        self: &Arc<Self>,
        id: u64,
        group: &mut Group,
        known_groups: Vec<u64>,
        cancel: Cancel,
        embedder: Option<Arc<Embedder>>,
        job: &Job,
    ) {
        let (indexer, own_cancel) = (self.clone(), cancel.clone());
        let update = Update {
            // One index serves all callers, so it is built as none of them.
            corpus: job.corpus.unrestricted(embedder.is_some()),
            index: self.index.clone(),
            embedder,
            group: id,
            known_groups,
            scopes: group
                .scopes
                .iter_mut()
                .map(|(scope, observer)| Update::watched(scope, observer))
                .collect(),
            timeout: job.timeout,
            cancel: cancel.clone(),
            urgent: group.urgent.clone(),
            report: Box::new(move |event| indexer.record(id, event, &own_cancel)),
        };
        (group.started, group.progress, group.is_running) = (group.started + 1, (0, 0), true);
        (group.started_at, group.interruption) = (Some(Instant::now()), None);
        let indexer = self.clone();
        tokio::spawn(async move { indexer.end(id, update.run().await, &cancel) });
    }

    /// Changes the state and wakes the searches that wait, unless the run has been cancelled.
    fn record(&self, id: u64, event: Event, cancel: &Cancel) {
        let mut state = lock(&self.state);
        let Some(group) = state.groups.get_mut(&id).filter(|_| cancel.check().is_ok()) else {
            return;
        };
        match event {
            Event::Progress(done, total) => return group.progress = (done, total),
            Event::Surveyed(gaps) => {
                group.gaps.extend(gaps);
                group.is_surveyed = true;
            }
            Event::Added => group.finished = group.started,
        }
        self.changes.send_replace(());
    }

    /// As [`Self::record`], for the end of a run. An error means that the index is damaged.
    fn end(&self, id: u64, outcome: Result<Summary>, cancel: &Cancel) {
        let mut state = lock(&self.state);
        let Some(group) = state.groups.get_mut(&id).filter(|_| cancel.check().is_ok()) else {
            return;
        };
        match outcome {
            Ok(Summary { interruption, unembedded, .. }) => {
                for uri in unembedded {
                    tracing::warn!("the embeddings endpoint fails on a passage of {uri}");
                }
                if interruption.is_some() {
                    // The next search carries on.
                    group
                        .scopes
                        .iter_mut()
                        .for_each(|(_, observer)| *observer = Observer::default());
                }
                group.interruption = interruption;
                group.scopes.iter_mut().for_each(|(_, observer)| observer.release_previous());
                (group.finished, group.is_running) = (group.started, false);
                if state.groups.values().all(|group| !group.is_running) {
                    state.failures = 0;
                }
            }
            // The next try starts with an empty index, and the one after that in memory.
            Err(error) => {
                tracing::warn!("the search index is built again: {error}");
                state.reset();
                self.index.restart(if state.failures == 0 {
                    Start::Afresh
                } else {
                    Start::InMemory
                });
                state.failures += 1;
            }
        }
        self.changes.send_replace(());
    }
}

impl State {
    /// Moves on to the job's corpus if that is newer. Returns whether it is the indexed one.
    fn follow(&mut self, job: &Job) -> bool {
        if job.corpus.version() > self.version {
            self.reset();
            (self.version, self.groups) = (job.corpus.version(), HashMap::new());
            for scope in job.corpus.unrestricted(false).scopes() {
                let group = self.groups.entry(scope.group).or_default();
                group.scopes.push((scope, Observer::default()));
            }
        }
        self.version == job.corpus.version()
    }

    /// Cancels all runs, and makes the next ones survey everything.
    fn reset(&mut self) {
        std::mem::take(&mut self.cancel).stop();
        for group in self.groups.values_mut() {
            group.scopes.iter_mut().for_each(|(_, observer)| *observer = Observer::default());
            group.gaps.clear();
            (group.is_surveyed, group.is_running, group.finished) = (false, false, 0);
        }
    }
}
