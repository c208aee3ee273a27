//! How a source says what an answer depends on.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::Signal;
use crate::lock;

/// How often something without events is looked at, unless its `poll` says otherwise.
const DEFAULT_POLL: Duration = Duration::from_secs(5);

/// Collects what one look at a resource depends on. A source gets one with a read that is made for
/// a subscription, and must register before it looks, so that no change falls in between.
#[derive(Clone)]
pub struct Watch {
    look: Arc<Look>,
    interval: Duration,
}

struct Look {
    id: u64,
    started: Instant,
    signal: Signal,
    wants_content: bool,
    guards: Mutex<Vec<Box<dyn Send>>>,
    poll: Mutex<Option<Duration>>,
}

impl Watch {
    /// Tells this look from every other.
    pub fn id(&self) -> u64 {
        self.look.id
    }

    /// What to raise when something that the answer depends on stirs.
    pub fn signal(&self) -> &Signal {
        &self.look.signal
    }

    /// False if only the names of resources matter, as for the list.
    pub fn wants_content(&self) -> bool {
        self.look.wants_content
    }

    /// Keeps a registration alive until the next look has made its own.
    pub fn keep(&self, guard: impl Send + 'static) {
        lock(&self.look.guards).push(Box::new(guard));
    }

    /// Asks for another look after the poll interval, since events cannot be relied on.
    pub fn poll(&self) {
        let mut poll = lock(&self.look.poll);
        *poll = Some(poll.map_or(self.interval, |other| other.min(self.interval)));
    }

    /// The watch for one source or handler. An `interval` that was asked for is kept to even if
    /// there are events, which network file systems promise and do not send.
    pub(crate) fn for_leaf(&self, interval: Option<Duration>, has_events: bool) -> Self {
        let watch = Self { interval: interval.unwrap_or(DEFAULT_POLL), ..self.clone() };
        if interval.is_some() || !has_events {
            watch.poll();
        }
        watch
    }
}

/// Looks at something again and again: [`Observer::look`], [`Observer::changed`], and repeat.
#[derive(Default)]
pub struct Observer {
    signal: Signal,
    current: Option<Watch>,
    /// Held while the next look registers, so that what both need is not set up twice.
    previous: Option<Watch>,
}

impl Observer {
    pub(super) fn new(signal: Signal) -> Self {
        Self { signal, current: None, previous: None }
    }

    /// Starts a look.
    pub fn look(&mut self, wants_content: bool) -> Watch {
        static LOOKS: AtomicU64 = AtomicU64::new(0);
        self.signal.lower();
        let look = Look {
            id: LOOKS.fetch_add(1, Ordering::Relaxed),
            started: Instant::now(),
            signal: self.signal.clone(),
            wants_content,
            guards: Mutex::default(),
            poll: Mutex::default(),
        };
        let watch = Watch { look: Arc::new(look), interval: DEFAULT_POLL };
        self.previous = self.current.replace(watch.clone());
        watch
    }

    /// Frees what only the look before the last needed.
    pub fn end_look(&mut self) {
        release(self.previous.take());
    }

    /// Whether the last look may be out of date, or there has been none.
    pub fn is_stale(&self) -> bool {
        let is_due = |Watch { look, .. }: &Watch| {
            lock(&look.poll).is_some_and(|interval| look.started.elapsed() >= interval)
        };
        self.signal.is_raised() || self.current.as_ref().is_none_or(is_due)
    }

    /// Waits until the last look may be out of date.
    pub async fn changed(&mut self) {
        self.end_look();
        match self.current.as_ref().and_then(|watch| *lock(&watch.look.poll)) {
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
