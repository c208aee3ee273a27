//! When the index is brought up to date, and what a search sees of that.
//!
//! Each shelf is watched as a subscription would watch it. Nothing runs in the background when one
//! stirs: the next search starts a run, and waits a little for it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use resourcery_core::{Cancel, Catalog, Observer, Progress, Shelf, Watch, lock};
use tokio::sync::watch;

use crate::index::{Index, Outcome, Snapshot, Start, guarded};
use crate::update::{Gaps, Report, Update};

/// After a run that added more, answers do not wait for its merges.
const SMALL_RUN: usize = 1000;
const PROGRESS_EVERY: Duration = Duration::from_millis(100);

pub(crate) struct Indexer {
    identity: String,
    state: Mutex<State>,
    /// Held by the run that is under way.
    index: Mutex<Option<Index>>,
    changes: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    /// That of the catalog which is indexed.
    serial: u64,
    observers: Vec<Observer>,
    /// Present while a run is under way.
    running: Option<Cancel>,
    started: u64,
    /// The last run whose work can all be searched.
    finished: u64,
    is_damaged: bool,
    snapshot: Option<Arc<Snapshot>>,
    /// Whether `snapshot` holds nothing that this catalog would not give.
    is_surveyed: bool,
    gaps: HashMap<usize, Gaps>,
    progress: (usize, usize),
}

/// What a search has to go by.
pub(crate) struct Standing {
    pub(crate) snapshot: Option<Arc<Snapshot>>,
    /// By the index of their shelf.
    pub(crate) gaps: HashMap<usize, Gaps>,
    /// Present if the index is behind: how many units are done, of how many.
    pub(crate) progress: Option<(usize, usize)>,
}

impl Indexer {
    pub(crate) fn new(identity: String) -> Self {
        Self {
            identity,
            state: Mutex::default(),
            index: Mutex::default(),
            changes: watch::Sender::new(()),
        }
    }

    /// The index once it has caught up with all that happened before this call, or as it is at `deadline`.
    pub(crate) async fn caught_up(
        self: &Arc<Self>,
        catalog: &Catalog,
        shelves: &[Shelf],
        deadline: Instant,
    ) -> Standing {
        let (mut changes, mut needed) = (self.changes.subscribe(), None);
        loop {
            {
                let mut state = lock(&self.state);
                state.adopt(catalog.serial(), shelves.len());
                let is_own = state.serial == catalog.serial();
                let needed = *needed.get_or_insert_with(|| {
                    state.started + u64::from(state.observers.iter().any(Observer::is_stale))
                });
                let is_behind = state.finished < needed || !state.is_surveyed || !is_own;
                if is_behind && is_own && state.running.is_none() {
                    self.start(&mut state, catalog, shelves);
                }
                if !is_behind || !is_own || Instant::now() >= deadline {
                    let snapshot = state.snapshot.clone().filter(|_| state.is_surveyed && is_own);
                    return Standing {
                        snapshot,
                        gaps: state.gaps.clone(),
                        progress: is_behind.then_some(state.progress),
                    };
                }
                // How many files there are is not for every caller to know.
                let (done, total) = match (catalog.caller(), state.progress) {
                    (Some(_), (done, total @ 1..)) => (100 * done / total, 100),
                    (_, progress) => progress,
                };
                catalog.report(Progress {
                    done: done as u64,
                    total: (total > 0).then_some(total as u64),
                    message: "Indexing".into(),
                });
            }
            let _ = tokio::time::timeout_at(
                deadline.min(Instant::now() + PROGRESS_EVERY).into(),
                changes.changed(),
            )
            .await;
        }
    }

    /// Has the index built again from nothing, unless `snapshot` has been replaced already.
    pub(crate) fn discard(&self, snapshot: &Arc<Snapshot>) {
        let mut state = lock(&self.state);
        if state.snapshot.as_ref().is_some_and(|current| Arc::ptr_eq(current, snapshot)) {
            state.is_damaged = true;
            state.forget();
        }
    }

    fn start(self: &Arc<Self>, state: &mut State, catalog: &Catalog, shelves: &[Shelf]) {
        let look = |(shelf, observer): (&Shelf, &mut Observer)| {
            (shelf.clone(), observer.is_stale().then(|| observer.look(true)))
        };
        let shelves: Vec<_> = shelves.iter().zip(&mut state.observers).map(look).collect();
        (state.started, state.progress) = (state.started + 1, (0, 0));
        let run = Run {
            indexer: self.clone(),
            cancel: state.running.insert(Cancel::default()).clone(),
            timeout: catalog.limits().timeout,
        };
        let (start, runtime) = (
            if std::mem::take(&mut state.is_damaged) { Start::Afresh } else { Start::Reuse },
            tokio::runtime::Handle::current(),
        );
        std::thread::spawn(move || {
            let _in_runtime = runtime.enter();
            run.until_done(shelves, start);
        });
    }
}

impl State {
    fn adopt(&mut self, serial: u64, shelves: usize) {
        if serial > self.serial {
            self.serial = serial;
            self.observers.resize_with(shelves, Observer::default);
            self.forget();
        }
    }

    /// Stops the run, and has the next look at everything.
    fn forget(&mut self) {
        self.running.iter().for_each(Cancel::stop);
        self.observers.fill_with(Observer::default);
        self.gaps.clear();
        self.is_surveyed = false;
    }
}

struct Run {
    indexer: Arc<Indexer>,
    cancel: Cancel,
    timeout: Duration,
}

/// A run, with the index that it writes.
struct Reporter<'a>(&'a Run, &'a Index);

impl Run {
    fn until_done(&self, mut shelves: Vec<(Shelf, Option<Watch>)>, first: Start) {
        let mut index = lock(&self.indexer.index);
        for start in [first, Start::Afresh, Start::InMemory] {
            if start != Start::Reuse {
                *index = None;
                self.change(|state| state.is_surveyed = false);
                // The shelves that were current keep the watches that they have.
                shelves.iter_mut().for_each(|(_, watch)| {
                    *watch = watch.take().or_else(|| Some(Observer::default().look(true)))
                });
            }
            let index = index.get_or_insert_with(|| Index::open(&self.indexer.identity, start));
            match guarded(|| self.update(index, &shelves)) {
                Ok(()) => break,
                Err(error) => tracing::warn!("the search index is built again: {error}"),
            }
        }
        drop(index);
        self.change(|state| {
            state.observers.iter_mut().for_each(Observer::end_look);
            state.finished = state.started;
        });
        lock(&self.indexer.state).running = None;
        self.indexer.changes.send_replace(());
    }

    fn update(&self, index: &Index, shelves: &[(Shelf, Option<Watch>)]) -> Outcome<()> {
        // Or a merge would write the damage out under a good checksum.
        let known =
            lock(&self.indexer.state).snapshot.take_if(|snapshot| snapshot.check().is_err());
        known.map_or(Ok(()), |snapshot| snapshot.check())?;
        let report = Reporter(self, index);
        let mut update = Update {
            index,
            report: &report,
            timeout: self.timeout,
            cancel: &self.cancel,
            writer: None,
        };
        if update.run(shelves)? > SMALL_RUN {
            self.change(|state| state.finished = state.started);
        }
        update.finish()
    }

    /// A run that has been stopped has nothing more to say.
    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = lock(&self.indexer.state);
        if self.cancel.check().is_ok() {
            change(&mut state);
            self.indexer.changes.send_replace(());
        }
    }
}

impl Report for Reporter<'_> {
    fn committed(&self) -> Outcome<()> {
        let snapshot = Arc::new(self.1.snapshot()?);
        self.0.change(|state| state.snapshot = Some(snapshot));
        Ok(())
    }

    fn surveyed(&self, gaps: HashMap<usize, Gaps>) {
        self.0.change(|state| {
            state.gaps.extend(gaps);
            state.is_surveyed = true;
        });
    }

    fn progress(&self, done: usize, total: usize) {
        lock(&self.0.indexer.state).progress = (done, total);
    }
}
