//! Keeping one caller's long jobs from crowding out other callers on the CPU.
//!
//! The OS schedules threads, not callers, so a caller with 100 busy threads would get 100 shares of
//! the CPU. Here a caller's threads take turns sleeping, so that about one per core runs.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use crate::lock;

/// How long a job runs before it may have to sleep. A shorter job never does.
const TIME_SLICE: Duration = Duration::from_millis(5);
/// The most time charged per slice. A longer one was probably spent waiting for a disk or a server.
const MAX_CHARGE: Duration = Duration::from_millis(20);
/// How soon a sleeping job notices that it was cancelled.
const CANCEL_POLL_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) static CORES: LazyLock<u32> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, |count| count.get() as u32));
/// For each caller, when its slices so far would end if they had run one at a time on each core.
static BUSY_UNTIL: Mutex<BTreeMap<u64, Instant>> = Mutex::new(BTreeMap::new());

thread_local! {
    static SLICE_START: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Starts a new slice. Call this when the thread starts a job or has been waiting.
pub(crate) fn restart_slice() {
    SLICE_START.set(None);
}

/// Sleeps if this thread has used up its slice, and `caller` has more jobs than there are cores.
pub(crate) fn pause(caller: u64, is_cancelled: impl Fn() -> bool) {
    let now = Instant::now();
    let start = SLICE_START.get().unwrap_or(now);
    SLICE_START.set(Some(start));
    if now - start < TIME_SLICE {
        return;
    }
    let used = (now - start).min(MAX_CHARGE);
    let resume = {
        let mut busy_until = lock(&BUSY_UNTIL);
        busy_until.retain(|_, until| *until + MAX_CHARGE > now);
        let until = busy_until.entry(caller).or_insert(now - used);
        *until = (*until).max(now - used) + used / *CORES;
        *until
    };
    while let Some(left) = resume.checked_duration_since(Instant::now()).filter(|_| !is_cancelled())
    {
        std::thread::sleep(left.min(CANCEL_POLL_INTERVAL));
    }
    restart_slice();
}
