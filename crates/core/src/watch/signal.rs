//! "Something may have changed", with bursts coalesced.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use crate::lock;

/// Long enough for the steps of one save (truncate, write, rename) to count as one change.
const DEBOUNCE: Duration = Duration::from_millis(15);
/// A file that changes constantly is checked this often.
const MAX_BURST: Duration = Duration::from_millis(100);

/// If more paths than this change, the signal only knows that something did.
const MAX_PATHS: usize = 256;

/// Wakes one watcher. It can be raised from any thread, any number of times, in constant memory.
#[derive(Clone, Default)]
pub struct Signal(Arc<Inner>);

#[derive(Default)]
struct Inner {
    last_raised: Mutex<Option<Instant>>,
    raised: Notify,
    changed: Mutex<Changed>,
}

enum Changed {
    Paths(BTreeSet<PathBuf>),
    Anything,
}

impl Default for Changed {
    fn default() -> Self {
        Self::Paths(BTreeSet::new())
    }
}

impl Signal {
    pub fn raise(&self) {
        *lock(&self.0.changed) = Changed::Anything;
        self.wake();
    }

    /// Says that nothing has changed but the file or folder at `path`, and what is below it.
    pub fn raise_for(&self, path: &Path) {
        match &mut *lock(&self.0.changed) {
            Changed::Paths(paths) if paths.contains(path) => {}
            Changed::Paths(paths) if paths.len() < MAX_PATHS => drop(paths.insert(path.to_owned())),
            changed => *changed = Changed::Anything,
        }
        self.wake();
    }

    /// What has changed since the last reset, if every raise named a path.
    pub(crate) fn paths(&self) -> Option<BTreeSet<PathBuf>> {
        match &*lock(&self.0.changed) {
            Changed::Paths(paths) => Some(paths.clone()),
            Changed::Anything => None,
        }
    }

    fn wake(&self) {
        *lock(&self.0.last_raised) = Some(Instant::now());
        self.0.raised.notify_one();
    }

    pub fn is_raised(&self) -> bool {
        lock(&self.0.last_raised).is_some()
    }

    /// Clears the signal. The caller must read the resource afterwards.
    pub(crate) fn reset(&self) {
        *lock(&self.0.last_raised) = None;
        *lock(&self.0.changed) = Changed::default();
    }

    /// Waits until the signal is raised, and then for the burst to end.
    pub(crate) async fn settled(&self) {
        while !self.is_raised() {
            self.0.raised.notified().await;
        }
        let deadline = Instant::now() + MAX_BURST;
        loop {
            let quiet =
                lock(&self.0.last_raised).map_or(deadline, |last| deadline.min(last + DEBOUNCE));
            if quiet <= Instant::now() {
                return;
            }
            sleep_until(quiet).await;
        }
    }
}
