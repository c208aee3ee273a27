//! How a source tells a subscription what an answer depends on.

mod signal;
mod topics;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

pub use signal::Signal;
pub(crate) use topics::{Topic, Topics};

use crate::lock;

/// How often a source without events is polled, unless its `poll` says otherwise.
const DEFAULT_POLL: Duration = Duration::from_secs(5);

/// Collects what one read depends on. A source gets a `Watch` when the read is for a subscription.
/// It must register for events before it reads, so that no change falls in between.
#[derive(Clone)]
pub struct Watch {
    state: Arc<Registrations>,
    interval: Duration,
}

struct Registrations {
    id: u64,
    started: Instant,
    signal: Signal,
    wants_content: bool,
    guards: Mutex<Vec<Box<dyn Send>>>,
    poll: Mutex<Option<Duration>>,
    root: OnceLock<(PathBuf, Flush)>,
    may_miss_changes: AtomicBool,
}

/// Waits until the signals have been raised for all changes so far. Returns whether it could.
type Flush = fn() -> bool;

impl Watch {
    /// Unique to this read.
    pub fn id(&self) -> u64 {
        self.state.id
    }

    /// The signal to raise when something that the answer depends on may have changed.
    pub fn signal(&self) -> &Signal {
        &self.state.signal
    }

    /// False if only the names of resources matter, as for the list.
    pub fn wants_content(&self) -> bool {
        self.state.wants_content
    }

    /// Keeps a registration alive until the next read has made its own.
    pub fn keep(&self, guard: impl Send + 'static) {
        lock(&self.state.guards).push(Box::new(guard));
    }

    /// Asks for another read after the poll interval, for when events cannot be relied on.
    pub fn poll(&self) {
        let mut poll = lock(&self.state.poll);
        *poll = Some(poll.map_or(self.interval, |other| other.min(self.interval)));
    }

    /// Names the canonical folder that the read is of, for [`Observer::changed_paths`].
    pub fn set_root(&self, folder: &Path, flush: Flush) {
        if self.state.root.get_or_init(|| (folder.to_owned(), flush)).0 != folder {
            self.may_miss_changes();
        }
    }

    /// Says that a change may cause no event, or a late one.
    pub fn may_miss_changes(&self) {
        self.state.may_miss_changes.store(true, Ordering::Relaxed);
    }

    /// The watch for one source or handler. A configured `interval` is used even with events,
    /// because network file systems accept a watch and then send no events.
    pub(crate) fn for_dependency(&self, interval: Option<Duration>, has_events: bool) -> Self {
        let watch = Self { interval: interval.unwrap_or(DEFAULT_POLL), ..self.clone() };
        if interval.is_some() || !has_events {
            watch.poll();
        }
        watch
    }
}

/// Drives repeated reads: [`Observer::begin`], read, [`Observer::changed`], and repeat.
#[derive(Default)]
pub struct Observer {
    signal: Signal,
    current: Option<Watch>,
    /// Held while the next read registers, so that shared registrations are not set up twice.
    previous: Option<Watch>,
}

impl Observer {
    pub fn new(signal: Signal) -> Self {
        Self { signal, current: None, previous: None }
    }

    pub fn begin(&mut self, wants_content: bool) -> Watch {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        self.signal.reset();
        let state = Registrations {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            started: Instant::now(),
            signal: self.signal.clone(),
            wants_content,
            guards: Mutex::default(),
            poll: Mutex::default(),
            root: OnceLock::new(),
            may_miss_changes: AtomicBool::new(false),
        };
        let watch = Watch { state: Arc::new(state), interval: DEFAULT_POLL };
        self.previous = self.current.replace(watch.clone());
        watch
    }

    /// Frees the registrations that only the previous read needed.
    pub fn release_previous(&mut self) {
        release(self.previous.take());
    }

    /// Takes the last read to be out of date, in any way.
    pub fn expire(&self) {
        self.signal.raise();
    }

    /// Whether the last read may be out of date, or there has been none.
    pub fn is_stale(&self) -> bool {
        let is_due = |Watch { state, .. }: &Watch| {
            lock(&state.poll).is_some_and(|interval| state.started.elapsed() >= interval)
        };
        self.signal.is_raised() || self.current.as_ref().is_none_or(is_due)
    }

    /// Every path that has changed since the last read of a folder began, from that folder and with
    /// slashes. `None` if anything may have changed. It blocks.
    pub fn changed_paths(&self) -> Option<Vec<String>> {
        let state = &self.current.as_ref()?.state;
        let is_sure =
            lock(&state.poll).is_none() && !state.may_miss_changes.load(Ordering::Relaxed);
        let (root, _) = state.root.get().filter(|(_, flush)| is_sure && flush())?;
        let relative = |path: &PathBuf| {
            let names = path.strip_prefix(root).ok()?.iter().map(|name| name.to_string_lossy());
            Some(Vec::from_iter(names).join("/")).filter(|path| !path.is_empty())
        };
        self.signal.paths()?.iter().map(relative).collect()
    }

    /// Waits until the last read may be out of date.
    pub async fn changed(&mut self) {
        self.release_previous();
        match self.current.as_ref().and_then(|watch| *lock(&watch.state.poll)) {
            Some(interval) => drop(tokio::time::timeout(interval, self.signal.settled()).await),
            None => self.signal.settled().await,
        }
    }
}

impl Drop for Observer {
    fn drop(&mut self) {
        release(self.previous.take());
        release(self.current.take());
    }
}

/// Undoing thousands of registrations takes a while, so it happens off the async threads.
fn release(watch: Option<Watch>) {
    if let (Some(watch), Ok(runtime)) = (watch, tokio::runtime::Handle::try_current()) {
        runtime.spawn_blocking(move || drop(watch));
    }
}
