//! Running work so that it can be cancelled, counts against its caller's shares, and fails only
//! its own request if it panics.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use futures::FutureExt;
use tokio::runtime::Handle;
use tokio::time::timeout_at;
use tokio_util::sync::CancellationToken;

use crate::limits::{MAX_THREADS, MAX_WORKING_MEMORY};
use crate::owner::{Owner, SCOPE, Scope};
use crate::{Error, FairPool, Permit, Result, throttle};

static THREADS: LazyLock<FairPool> = LazyLock::new(|| FairPool::new(MAX_THREADS));
static MEMORY: LazyLock<FairPool> = LazyLock::new(|| FairPool::new(MAX_WORKING_MEMORY));

/// Tells blocking work that nobody is waiting for it any more.
#[derive(Clone, Default)]
pub struct Cancel {
    token: CancellationToken,
    deadline: Option<Instant>,
    scope: Scope,
}

impl Cancel {
    /// Fails once the request was cancelled or timed out. Long loops call it on every turn, and
    /// sleep in it while their caller has more than its share of the CPU.
    pub fn check(&self) -> Result<()> {
        if let Owner::Caller(caller) = self.scope.owner {
            throttle::pause(caller, || self.has_ended());
        }
        if self.has_ended() { Err(cancelled()) } else { Ok(()) }
    }

    fn has_ended(&self) -> bool {
        self.token.is_cancelled() || self.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }

    /// A child that also ends at `deadline`, and can be stopped without stopping its parent.
    pub fn until(&self, deadline: Instant) -> Self {
        let deadline = Some(self.deadline.map_or(deadline, |own| own.min(deadline)));
        Self { token: self.token.child_token(), deadline, scope: self.scope }
    }

    /// A child that can be stopped without stopping its parent.
    pub fn child(&self) -> Self {
        Self { token: self.token.child_token(), ..*self }
    }

    pub fn stop(&self) {
        self.token.cancel();
    }

    /// Blocks until `work` is done, and drops it as soon as nobody is waiting.
    pub fn wait_for<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let work = SCOPE.scope(self.scope, async {
            let Some(deadline) = self.deadline else { return work.await };
            timeout_at(deadline.into(), work).await.unwrap_or_else(|_| Err(cancelled()))
        });
        let outcome = Handle::current().block_on(self.token.run_until_cancelled(work));
        throttle::restart_slice();
        outcome.ok_or_else(cancelled)?
    }

    /// Blocks until `bytes` of the memory for reading files whole are free.
    ///
    /// Work must hold one reservation at a time, or two requests could wait for each other.
    pub fn reserve_memory(&self, bytes: usize) -> Result<Permit> {
        let at_once = SCOPE.sync_scope(self.scope, || MEMORY.try_acquire(bytes));
        at_once.map_or_else(|| self.wait_for(MEMORY.acquire(bytes).map(Ok)), Ok)
    }
}

/// Runs `work` off the async threads, once the caller's share of the threads allows it. Dropping
/// the future cancels it.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static,
) -> Result<T> {
    downcast(run_blocking(erased(work), true).await)
}

/// As [`blocking`], without waiting for a thread. Use it for work that holds something that pooled
/// threads wait for, such as a database connection. The connections then limit the threads.
pub async fn blocking_unpooled<T: Send + 'static>(
    work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static,
) -> Result<T> {
    downcast(run_blocking(erased(work), false).await)
}

// Boxing the work and its result keeps the runtime's task code from being compiled for each caller.
type Output = Result<Box<dyn Any + Send>>;
type Work = Box<dyn FnOnce(&Cancel) -> Output + Send>;

fn erased<T: Send + 'static>(work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static) -> Work {
    Box::new(|cancel| Ok(Box::new(work(cancel)?)))
}

fn downcast<T: 'static>(output: Output) -> Result<T> {
    output?.downcast().map(|value| *value).map_err(|_| panicked())
}

async fn run_blocking(work: Work, is_pooled: bool) -> Output {
    // If threads waited for further threads, a full pool would never move again.
    let needs_thread = is_pooled && !Scope::current().has_thread;
    let thread = if needs_thread { Some(THREADS.acquire(1).await) } else { None };
    let scope = Scope { has_thread: true, ..Scope::current() };
    let cancel = Cancel { scope, ..Cancel::default() };
    let _guard = cancel.token.clone().drop_guard();
    let work = move || {
        let _thread = thread;
        throttle::restart_slice();
        cancel.check()?;
        SCOPE.sync_scope(scope, || work(&cancel))
    };
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| Err(panicked()))
}

/// Runs `work`, and turns a panic or an overrun of `timeout` into an error.
pub fn with_timeout<T>(
    timeout: Duration,
    work: impl Future<Output = Result<T>>,
) -> impl Future<Output = Result<T>> {
    // Unboxed, the future would be stored twice in every future around it.
    let work = AssertUnwindSafe(Box::pin(work)).catch_unwind();
    tokio::time::timeout(timeout, work).map(move |outcome| match outcome {
        Ok(Ok(result)) => result,
        Ok(Err(_)) => Err(panicked()),
        Err(_) => Err(Error::failed(format!(
            "timed out after {timeout:?}; ask for less, or raise `timeout` under [limits]"
        ))),
    })
}

fn cancelled() -> Error {
    Error::failed("cancelled")
}

fn panicked() -> Error {
    Error::failed("the handler panicked; the server's standard error has the details")
}
