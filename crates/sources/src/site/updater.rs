//! Keeping a copy fresh in the background, in turn with the other processes that share it.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures::FutureExt;
use resourcery_core::{Error, LockedFolder, lock};
use tokio::runtime::Handle;
use tokio::sync::{Notify, watch};
use tokio::task::AbortHandle;

use super::crawl;
use super::mirror::Mirror;
use super::visit::{Session, Visitor};

const CHECK_INTERVAL: Duration = Duration::from_secs(60);
/// After a failure, the pause doubles from the first of these to the second.
const MIN_RETRY: Duration = Duration::from_secs(2);
const MAX_RETRY: Duration = Duration::from_secs(60 * 60);
const FOLLOW_INTERVAL: Duration = Duration::from_millis(200);
/// A process that has the lock and saves nothing for this long is suspended, so it is passed over.
const MAX_SILENCE: Duration = Duration::from_secs(120);

pub(super) struct Updater {
    pub(super) mirror: Arc<Mirror>,
    pub(super) runtime: Handle,
    /// That of the latest run. Reads share it, and so fetch `robots.txt` no more often than runs do.
    session: Mutex<Arc<Session>>,
    activity: watch::Sender<Activity>,
    wake: Notify,
}

#[derive(Clone, Copy)]
enum Activity {
    /// A run that reads wait for: the first of this process, or any before the copy is whole.
    Fetching(Instant),
    Idle(Instant),
}

/// Stops the background work when it is dropped.
pub(super) struct Running(pub(super) Arc<Updater>, AbortHandle);

impl Drop for Running {
    fn drop(&mut self) {
        self.1.abort();
    }
}

impl Updater {
    pub(super) fn start(mirror: Arc<Mirror>) -> Running {
        let activity = if mirror.is_due() { Activity::Fetching } else { Activity::Idle };
        let updater = Arc::new(Self {
            mirror,
            runtime: Handle::current(),
            session: Mutex::default(),
            activity: watch::Sender::new(activity(Instant::now())),
            wake: Notify::new(),
        });
        let task = tokio::spawn(updater.clone().keep_fresh());
        Running(updater, task.abort_handle())
    }

    pub(super) fn session(&self) -> Arc<Session> {
        lock(&self.session).clone()
    }

    /// When the run began that reads wait for, if there is one.
    pub(super) fn fetching_since(&self) -> Option<Instant> {
        if let Activity::Fetching(began) = *self.activity.borrow() { Some(began) } else { None }
    }

    pub(super) async fn fetched(&self) {
        let _ = self.activity.subscribe().wait_for(|now| matches!(now, Activity::Idle(_))).await;
    }

    /// Someone wants a copy that has never been whole, so the pause after a failure is cut short.
    pub(super) fn hurry(&self) {
        let is_rested =
            matches!(*self.activity.borrow(), Activity::Idle(since) if since.elapsed() > MIN_RETRY);
        if is_rested && lock(&self.mirror.state).index.completed.is_none() {
            self.activity.send_replace(Activity::Fetching(Instant::now()));
            self.wake.notify_one();
        }
    }

    async fn keep_fresh(self: Arc<Self>) {
        let mut retry = MIN_RETRY;
        loop {
            self.update().await;
            self.activity.send_replace(Activity::Idle(Instant::now()));
            let is_due = self.mirror.is_due();
            retry = if is_due { MAX_RETRY.min(retry * 2) } else { MIN_RETRY };
            let pause =
                self.mirror.options.refresh.min(if is_due { retry } else { CHECK_INTERVAL });
            let _ = tokio::time::timeout(pause, self.wake.notified()).await;
        }
    }

    /// Waits until no other process is crawling, and shows that one's pages meanwhile.
    async fn take_turn(&self) -> Option<LockedFolder> {
        let mut saved = (self.mirror.store.index_version(), Instant::now());
        loop {
            let right = self.mirror.store.lock();
            self.mirror.reload().await;
            let version = self.mirror.store.index_version();
            saved = if version == saved.0 { saved } else { (version, Instant::now()) };
            match right {
                Ok(None) if self.mirror.is_due() && saved.1.elapsed() < MAX_SILENCE => {
                    tokio::time::sleep(FOLLOW_INTERVAL).await
                }
                right => return right.ok().flatten(),
            }
        }
    }

    async fn update(&self) {
        let (mirror, _right) = (&self.mirror, self.take_turn().await);
        if !mirror.is_due() {
            return;
        }
        let session = Arc::new(Session::default());
        *lock(&self.session) = session.clone();
        lock(&mirror.state).is_crawling = true;
        let run = crawl::run(mirror, Visitor { mirror, session: &session, is_crawl: true });
        let outcome = AssertUnwindSafe(Box::pin(run)).catch_unwind().await;
        let outage = outcome.unwrap_or_else(|_| Err(Error::failed("the crawl panicked"))).err();
        if outage.is_some() {
            mirror.save().await;
        }
        {
            let state = &mut *lock(&mirror.state);
            state.has_changed |= state.outage.is_some() != outage.is_some();
            (state.outage, state.is_crawling) = (outage, false);
        }
        mirror.announce();
    }
}
