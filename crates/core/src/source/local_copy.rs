//! Sources that answer from a copy which they fetch in the background.

use std::time::{Duration, Instant};

use async_trait::async_trait;

use crate::Progress;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// A source's copy of something remote. It may be incomplete or old.
#[async_trait]
pub trait LocalCopy: Sync {
    /// Starts to fetch, if that is due, and returns at once.
    async fn status(&self) -> CopyStatus;

    /// Waits until [`CopyStatus::fetch`] is `None`.
    async fn fetched(&self);
}

/// Each text is a sentence.
#[derive(Default)]
pub struct CopyStatus {
    /// A fetch that is worth waiting for: when it began, and how far it is.
    pub fetch: Option<(Instant, Progress)>,
    /// What the copy lacks. These may name anything in the source.
    pub gaps: Vec<String>,
    /// How old the copy is, once it has been whole.
    pub age: Option<String>,
    /// Whether the last fetch got nothing. `age` or `gaps` says why.
    pub has_failed: bool,
}

impl CopyStatus {
    /// How long a read or a search waits for a fetch, counted from the start of that fetch.
    pub const WAIT: Duration = Duration::from_secs(5);
    /// The same for an answer that is about all sources, such as the resource list.
    pub(crate) const BRIEF_WAIT: Duration = Duration::from_millis(1500);

    /// The status of `copy` once its fetch has ended, or has run for `wait`.
    pub async fn after(
        copy: &dyn LocalCopy,
        wait: Duration,
        report: impl Fn(Progress) + Send,
    ) -> Self {
        loop {
            let status = copy.status().await;
            let Some((began, progress)) = status.fetch.clone() else { return status };
            report(progress);
            let Some(left) = wait.checked_sub(began.elapsed()) else { return status };
            let _ = tokio::time::timeout(left.min(PROGRESS_INTERVAL), copy.fetched()).await;
        }
    }
}
