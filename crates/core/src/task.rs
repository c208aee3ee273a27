//! Running work so that it can be given up on, and so that a panic costs one request.

use std::panic::AssertUnwindSafe;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures::FutureExt;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::{Error, Result};

/// Tells blocking work that nobody is waiting for it any more.
#[derive(Clone, Default)]
pub struct Cancel(CancellationToken, Option<Instant>);

impl Cancel {
    /// Fails once the request was cancelled or timed out. Long loops call it on every turn.
    pub fn check(&self) -> Result<()> {
        let is_late = self.1.is_some_and(|deadline| Instant::now() > deadline);
        if is_late || self.0.is_cancelled() { Err(cancelled()) } else { Ok(()) }
    }

    /// One that also ends at `deadline`, and can be stopped on its own.
    pub fn until(&self, deadline: Instant) -> Self {
        Self(self.0.child_token(), Some(self.1.map_or(deadline, |own| own.min(deadline))))
    }

    /// Ends the work that it was given to.
    pub fn stop(&self) {
        self.0.cancel();
    }

    /// Blocks until `work` is done, and drops it as soon as nobody is waiting.
    pub fn wait_for<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let work = async {
            let Some(deadline) = self.1 else { return work.await };
            tokio::time::timeout_at(deadline.into(), work)
                .await
                .unwrap_or_else(|_| Err(cancelled()))
        };
        Handle::current().block_on(self.0.run_until_cancelled(work)).ok_or_else(cancelled)?
    }
}

/// Runs `work` off the async threads. Dropping the future cancels it.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static,
) -> Result<T> {
    let cancel = Cancel::default();
    let _guard = cancel.0.clone().drop_guard();
    tokio::task::spawn_blocking(move || work(&cancel)).await.unwrap_or_else(|_| Err(panicked()))
}

/// Turns a panic or an overrun of `timeout` into an error.
pub(crate) fn guarded<T>(
    timeout: Duration,
    work: impl Future<Output = Result<T>>,
) -> impl Future<Output = Result<T>> {
    // Inline, it would be held twice by each future around it, and copied with them.
    let work = AssertUnwindSafe(Box::pin(work)).catch_unwind();
    tokio::time::timeout(timeout, work).map(move |outcome| match outcome {
        Ok(Ok(result)) => result,
        Ok(Err(_)) => Err(panicked()),
        Err(_) => Err(Error::failed(format!(
            "timed out after {timeout:?}; ask for less, or raise `timeout` under [limits]"
        ))),
    })
}

/// Locks `mutex`, even if a request panicked while holding it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn cancelled() -> Error {
    Error::failed("cancelled")
}

fn panicked() -> Error {
    Error::failed("the handler panicked; the server's standard error has the details")
}
