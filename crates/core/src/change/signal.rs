//! "Something may have changed", with bursts coalesced.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use crate::lock;

/// Long enough for the steps of one save (truncate, write, rename) to count as one change.
const QUIET: Duration = Duration::from_millis(15);
/// Something that never stops changing is looked at this often.
const LONGEST_BURST: Duration = Duration::from_millis(100);

/// Wakes one watcher. It can be raised from any thread, and any number of times at no cost in memory.
#[derive(Clone, Default)]
pub struct Signal(Arc<Inner>);

#[derive(Default)]
struct Inner {
    last_raised: Mutex<Option<Instant>>,
    raised: Notify,
}

impl Signal {
    /// Says that something may have changed.
    pub fn raise(&self) {
        *lock(&self.0.last_raised) = Some(Instant::now());
        self.0.raised.notify_one();
    }

    pub(super) fn is_raised(&self) -> bool {
        lock(&self.0.last_raised).is_some()
    }

    /// Forgets what was raised so far. Whoever does this must look afterwards.
    pub(super) fn lower(&self) {
        *lock(&self.0.last_raised) = None;
    }

    /// Waits until it is raised, and then for the burst to end.
    pub(super) async fn settled(&self) {
        while !self.is_raised() {
            self.0.raised.notified().await;
        }
        let deadline = Instant::now() + LONGEST_BURST;
        loop {
            let quiet =
                lock(&self.0.last_raised).map_or(deadline, |last| deadline.min(last + QUIET));
            if quiet <= Instant::now() {
                return;
            }
            sleep_until(quiet).await;
        }
    }
}
