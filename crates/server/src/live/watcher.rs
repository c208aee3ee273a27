//! One watcher for each resource, however many clients subscribe to it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures::future::{Either, select};
use tokio::sync::watch;
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep};

use super::inbox::{Inbox, Update};
use resourcery_core::{
    Call, Caller, Catalog, FairPool, Fingerprint, Observer, ReadContext, Served, Signal, Subject,
    lock, on_behalf_of,
};

/// The caller that a watcher reads as. `None` is the operator.
pub(super) type Viewer = Option<Arc<Caller>>;

/// Equal for subscriptions that can share a watcher. The second field is the caller's key.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Resource(String, Option<u64>),
    List(bool, Option<u64>),
}

impl Key {
    pub(super) fn of(subject: &Subject, viewer: &Viewer) -> Self {
        let viewer = viewer.as_ref().map(|caller| caller.key());
        match subject {
            Subject::Resource(uri) => Self::Resource(uri.key(), viewer),
            Subject::List { is_thorough } => Self::List(*is_thorough, viewer),
        }
    }
}

/// How many watchers read at once. One event can wake thousands, and each would take a thread.
const MAX_READING: usize = 4;
/// How long a read counts against that limit, so that a slow source does not hold up the others.
const TURN: Duration = Duration::from_millis(20);
/// After a read, a watcher rests this many times as long as the read took. So a large tree that
/// changes constantly takes at most a quarter of a core.
const REST_FACTOR: u32 = 3;

/// All running watchers, and the catalog that they read.
pub(super) struct Watchers {
    pub(super) catalog: watch::Sender<Catalog>,
    running: Mutex<HashMap<Key, Weak<Watcher>>>,
    turns: FairPool,
}

/// A running watcher. Dropping the last reference stops it.
pub(super) struct Watcher {
    pub(super) state: Arc<State>,
    pub(super) key: Key,
    all: Weak<Watchers>,
    task: AbortHandle,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) signal: Signal,
    /// By the address of the inbox, and the update to put in it.
    listeners: Mutex<HashMap<(usize, Update), Arc<Inbox>>>,
    /// How many reads have ended, and the last fingerprint.
    last: watch::Sender<(u64, Option<Fingerprint>)>,
    /// Whether the next read sends an update even if the fingerprint is unchanged.
    is_forced: Mutex<bool>,
}

impl Watchers {
    pub(super) fn new(catalog: Catalog) -> Self {
        Self {
            catalog: watch::Sender::new(catalog),
            running: Mutex::default(),
            turns: FairPool::new(MAX_READING),
        }
    }

    /// The current catalog, as `viewer` sees it.
    pub(super) fn catalog_for(&self, viewer: &Viewer) -> Catalog {
        self.catalog.borrow().for_call(Call { caller: viewer.clone(), ..Call::default() })
    }

    /// The watcher of `subject`, which is started if need be.
    pub(super) fn get(self: &Arc<Self>, subject: Subject, viewer: &Viewer) -> Arc<Watcher> {
        let (mut running, key) = (lock(&self.running), Key::of(&subject, viewer));
        let slot = running.entry(key.clone()).or_default();
        slot.upgrade().unwrap_or_else(|| {
            let state = Arc::<State>::default();
            let task = on_behalf_of(
                viewer.as_deref(),
                self.clone().run(subject, viewer.clone(), state.clone()),
            );
            let watcher = Arc::new(Watcher {
                state,
                key,
                all: Arc::downgrade(self),
                task: tokio::spawn(task).abort_handle(),
            });
            *slot = Arc::downgrade(&watcher);
            watcher
        })
    }

    /// Whether anything but the list is watched.
    pub(super) fn has_resources(&self) -> bool {
        lock(&self.running).keys().any(|key| matches!(key, Key::Resource(..)))
    }

    pub(super) fn state_of(&self, key: &Key) -> Option<Arc<State>> {
        // Upgrade outside the lock, because dropping the last reference takes the lock.
        let watcher = lock(&self.running).get(key).cloned();
        Some(watcher?.upgrade()?.state.clone())
    }

    /// The states of the watchers whose keys pass `test`.
    pub(super) fn states(&self, test: fn(&Key) -> bool) -> impl Iterator<Item = Arc<State>> {
        let keys = Vec::from_iter(lock(&self.running).keys().filter(|key| test(key)).cloned());
        keys.into_iter().filter_map(|key| self.state_of(&key))
    }

    async fn run(self: Arc<Self>, subject: Subject, viewer: Viewer, state: Arc<State>) {
        let mut observer = Observer::new(state.signal.clone());
        loop {
            let (turn, started) = (self.turns.acquire(1).await, Instant::now());
            let watch = observer.begin(matches!(subject, Subject::Resource(_)));
            let (catalog, cx) =
                (self.catalog_for(&viewer), ReadContext::watching(Some(watch.clone())));
            let previous = state.last.borrow().1.clone();
            let first = select(
                Box::pin(subject.fingerprint(&catalog, &cx, &watch, previous.clone())),
                Box::pin(sleep(TURN)),
            )
            .await;
            drop(turn);
            let fingerprint = match first {
                Either::Left((fingerprint, _)) => fingerprint,
                Either::Right((_, read)) => read.await,
            };

            let is_forced = std::mem::take(&mut *lock(&state.is_forced));
            let has_changed = is_forced
                || previous.as_ref().is_some_and(|previous| previous.digest != fingerprint.digest);
            // Invalidate before notifying, so that a client's next read is fresh. Do so after the
            // first read too: the cache may be older than the content that later reads compare with.
            if has_changed || previous.is_none() {
                catalog.inventory().invalidate(&cx);
            }
            state
                .last
                .send_modify(|(reads, last)| (*reads, *last) = (*reads + 1, Some(fingerprint)));
            if has_changed {
                lock(&state.listeners).iter().for_each(|((_, update), inbox)| inbox.put(update));
            }

            let rested = Instant::now() + started.elapsed() * REST_FACTOR;
            observer.changed().await;
            tokio::time::sleep_until(rested).await;
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.task.abort();
        let Some(all) = self.all.upgrade() else { return };
        let mut running = lock(&all.running);
        // A new watcher may have taken the slot.
        if running.get(&self.key).is_some_and(|watcher| watcher.strong_count() == 0) {
            running.remove(&self.key);
        }
    }
}

impl State {
    pub(super) fn add(&self, inbox: &Arc<Inbox>, update: Update) {
        lock(&self.listeners).insert((Arc::as_ptr(inbox).addr(), update), inbox.clone());
    }

    pub(super) fn remove(&self, inbox: &Arc<Inbox>, update: Update) {
        lock(&self.listeners).remove(&(Arc::as_ptr(inbox).addr(), update));
    }

    /// Waits for the first read. Every change after that is noticed.
    pub(super) async fn ready(&self) {
        let _ = self.last.subscribe().wait_for(|(reads, _)| *reads > 0).await;
    }

    pub(super) fn reads(&self) -> u64 {
        self.last.borrow().0
    }

    /// Checks what a client was given by a read that began after `reads` reads of the watcher.
    ///
    /// Content can change and change back between two of the watcher's reads. A client that read it
    /// in between must be told, although the watcher sees no difference.
    pub(super) fn compare(&self, reads: u64, served: &Served) {
        let (now, fingerprint) = &*self.last.borrow();
        if fingerprint.as_ref().is_some_and(|fingerprint| fingerprint.contradicts(served)) {
            self.force_update();
            // The watcher's read after the change back may be over already.
            if *now != reads {
                self.signal.raise();
            }
        }
    }

    /// Makes the next read send an update, whatever it finds.
    pub(super) fn force_update(&self) {
        *lock(&self.is_forced) = true;
    }
}
