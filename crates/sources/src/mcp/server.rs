//! Keeping a mounted server connected, and its list current.
//!
//! One background task connects and lists, and only when a request asks for that. So a request can
//! stop waiting for a slow server without cancelling the server's start.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use futures::future::join;
use resourcery_core::{Error, Limits, Result, Watch, blocking, lock};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::directory::Directory;
use super::subscriptions::{RESUBSCRIBE_DELAY, Signals, Subscriptions};
use crate::mcp_client::{Client, ClientLimits, Target, Task};

pub(super) const MAX_MESSAGE: usize = 64 * 1024 * 1024;
const MAX_ENTRIES: usize = 100_000;
const MAX_PAGES: usize = 10_000;
/// The most ids of other `mcp` sources that are passed on.
const MAX_MOUNTS: usize = 64;

/// How long the first start holds up a list of all sources.
const FIRST_WAIT: Duration = Duration::from_millis(4500);
/// How long a later start or a new list does.
const LATER_WAIT: Duration = Duration::from_millis(1500);
/// A list is reused for this long, or for `LIST_REUSE_FACTOR` times as long as it took to get.
const LIST_REUSE: Duration = Duration::from_secs(1);
const LIST_REUSE_FACTOR: u32 = 10;
/// How much longer a read may use a list, which it needs only to spell its URI.
const READ_REUSE: Duration = Duration::from_secs(30);

/// One read for a search may take this fraction of the time for a request.
const SEARCH_READ_DIVISOR: u32 = 6;
const HUNG: &str = "the server has stopped answering";

/// The pause after a failure doubles from the first to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// The least pause after a failed start, so that one request makes one attempt.
const START_PAUSE: Duration = Duration::from_secs(1);
/// A child that has crashed this often in a row is no longer restarted at once.
const QUICK_RESTARTS: u32 = 4;

/// What a request needs the server for, which decides how long it waits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    /// Something of this source alone. It waits for a start.
    Read,
    /// A list of all sources. It takes an older list rather than wait.
    List,
    /// A search of all sources. It goes on to read, so it fails if the server seems hung.
    Search,
}

/// A connected server, and what it listed.
#[derive(Clone)]
pub(super) struct Connection {
    pub(super) client: Arc<Client>,
    pub(super) subscriptions: Arc<Subscriptions>,
    pub(super) directory: Arc<Directory>,
    /// How long the list took.
    took: Duration,
}

#[derive(Default)]
struct State {
    /// `None` until the first attempt has ended.
    outcome: Option<Result<Connection>>,
    /// Until when the outcome is reused.
    fresh_until: Option<Instant>,
    /// When a new outcome was asked for, until it is there.
    asked_at: Option<Instant>,
}

impl State {
    /// Whether a server that used to list quickly is late with its list.
    fn seems_hung(&self) -> bool {
        matches!(&self.outcome, Some(Ok(old)) if old.took < LATER_WAIT / 2)
            && self.asked_at.is_some_and(|asked_at| asked_at.elapsed() >= LATER_WAIT)
    }
}

/// A mounted server. Dropping it disconnects, and ends its process.
pub struct Server {
    shared: Arc<Shared>,
    task: OnceLock<Task>,
}

struct Shared {
    target: Target,
    limits: ClientLimits,
    state: watch::Sender<State>,
    watchers: Signals,
    /// This source's id in [`resourcery_core::meta_keys::MOUNTS`], and the ids that the server gave.
    id: u32,
    mounts: Mutex<Vec<u32>>,
}

impl Server {
    pub(super) fn new(target: Target, limits: &Limits) -> Self {
        let limits = ClientLimits {
            // Just under the request's timeout, so that the error from here, with its cause, wins.
            timeout: limits.timeout.mul_f64(0.9),
            message: MAX_MESSAGE,
            pages: MAX_PAGES,
            entries: MAX_ENTRIES,
            list_bytes: MAX_MESSAGE,
        };
        let shared = Shared {
            target,
            limits,
            state: Default::default(),
            watchers: Signals::default(),
            id: RandomState::new().hash_one(()) as u32,
            mounts: Mutex::default(),
        };
        Self { shared: Arc::new(shared), task: OnceLock::new() }
    }

    /// Only a URL can lead back to a running server, so a command adds no id of its own.
    pub(super) fn mounts(&self) -> Vec<u32> {
        let own = matches!(self.shared.target, Target::Http { .. }).then_some(self.shared.id);
        own.into_iter().chain(lock(&self.shared.mounts).iter().copied()).collect()
    }

    pub(super) fn lists_only_some(&self) -> bool {
        matches!(&self.shared.state.borrow().outcome, Some(Ok(one)) if one.directory.is_partial)
    }

    /// Runs one of a search's reads. A hung server must not keep the other sources' hits waiting.
    pub(super) async fn for_search<T>(&self, read: impl Future<Output = Result<T>>) -> Result<T> {
        if self.shared.state.borrow().seems_hung() {
            return Err(Error::failed(HUNG));
        }
        let limit = self.shared.limits.timeout / SEARCH_READ_DIVISOR;
        let Ok(outcome) = timeout(limit, read).await else {
            // If the server does not list either, the remaining reads fail at once.
            self.connection(Need::List, None).await?;
            return Err(Error::failed(format!(
                "it takes over {limit:?}; raise `timeout` under [limits]"
            )));
        };
        outcome
    }

    /// Connects and lists if need be. `watch` is raised when the list or the connection changes.
    pub(super) async fn connection(&self, need: Need, watch: Option<&Watch>) -> Result<Connection> {
        let Shared { state, watchers, limits, .. } = &*self.shared;
        watch.into_iter().for_each(|watch| watchers.add(watch));
        self.task.get_or_init(|| Task::spawn(self.shared.clone().run()));
        let mut changes = state.subscribe();
        let is_lost =
            |state: &State| matches!(&state.outcome, Some(Ok(one)) if one.client.is_lost());
        // The task is about to record the loss, and when to start again.
        let _ = timeout(LATER_WAIT, changes.wait_for(|state| !is_lost(state))).await;

        let mut waiting = None;
        state.send_if_modified(|state| {
            let is_up = matches!(state.outcome, Some(Ok(_)));
            let extra = if is_up && need == Need::Read { READ_REUSE } else { Duration::ZERO };
            if state.fresh_until.is_some_and(|until| Instant::now() < until + extra) {
                return false;
            }
            let wait = match need {
                Need::Read if !is_up => limits.timeout,
                _ if state.outcome.is_none() => FIRST_WAIT,
                _ => LATER_WAIT,
            };
            // All requests share one deadline, so a hung server delays only the first of them.
            let asked_at = *state.asked_at.get_or_insert_with(Instant::now);
            waiting = Some((asked_at, asked_at + wait.min(limits.timeout)));
            true
        });
        if let Some((asked_at, deadline)) = waiting {
            let answered = changes.wait_for(|state| state.asked_at != Some(asked_at));
            let _ = timeout_at(deadline, answered).await;
        }
        let state = state.borrow();
        match state.outcome.clone() {
            _ if need == Need::Search && state.seems_hung() => Err(Error::failed(HUNG)),
            Some(outcome) => outcome,
            None => Err(self
                .shared
                .explain("the server has not answered yet; it may still be starting")),
        }
    }
}

impl Shared {
    fn explain(&self, message: &str) -> Error {
        match &self.target {
            Target::Program(_, Some(output)) => output.explain(message),
            _ => Error::failed(message),
        }
    }

    async fn run(self: Arc<Self>) {
        let (mut failures, mut _reminder) = (0_u32, None);
        loop {
            self.asked().await;
            let started = Instant::now();
            let error = match Client::connect(&self.target, self.limits).await.map(Arc::new) {
                Ok(client) => tokio::select! {
                    error = client.lost() => error,
                    error = self.keep_listing(&client) => error,
                },
                Err(error) => error,
            };
            let was_up = matches!(self.state.borrow().outcome, Some(Ok(_)));
            failures = if was_up && started.elapsed() > LONGEST_PAUSE { 0 } else { failures + 1 };
            let mut pause = LONGEST_PAUSE.min(FIRST_PAUSE * 2_u32.pow(failures.min(8)));
            let is_crash_loop =
                failures > QUICK_RESTARTS && matches!(self.target, Target::Program(..));
            pause = if was_up { pause } else { pause.max(START_PAUSE) };
            self.state.send_modify(|state| {
                state.outcome = Some(Err(error));
                state.fresh_until = (!was_up || is_crash_loop).then(|| Instant::now() + pause);
                // A request that waits for a list gets that of the next connection.
                state.asked_at.take_if(|_| state.fresh_until.is_some());
            });
            // Watchers read again after the pause, and so connect and subscribe again.
            let shared = self.clone();
            _reminder = Some(Task::spawn(async move {
                sleep(pause).await;
                shared.watchers.raise();
            }));
        }
    }

    async fn asked(&self) {
        let _ = self.state.subscribe().wait_for(|state| state.asked_at.is_some()).await;
    }

    /// Lists whenever a request asks for that. Returns only if the server must not be used.
    async fn keep_listing(&self, client: &Arc<Client>) -> Error {
        let subscriptions = Arc::<Subscriptions>::default();
        let subscribe = async || timeout(LATER_WAIT, client.subscribe_to_list()).await.ok()?.ok();
        let mut updates = subscribe().await;
        loop {
            let started = Instant::now();
            let directory = match self.list(client).await {
                Ok(directory) => Arc::new(directory),
                Err(error) => return error,
            };
            let (client, subscriptions) = (client.clone(), subscriptions.clone());
            self.publish(Connection { client, subscriptions, directory, took: started.elapsed() });
            loop {
                let next = async {
                    let Some(updates) = &mut updates else { return std::future::pending().await };
                    updates.receive().await
                };
                let has_ended = tokio::select! {
                    () = self.asked() => break,
                    update = next => update.is_err(),
                };
                if has_ended {
                    sleep(RESUBSCRIBE_DELAY).await;
                    updates = subscribe().await;
                }
                self.state.send_modify(|state| state.fresh_until = None);
                self.watchers.raise();
            }
        }
    }

    async fn list(&self, client: &Client) -> Result<Directory> {
        let (resources, templates) = join(client.resources(), client.templates()).await;
        if client.is_lost() {
            return Err(client.lost().await);
        }
        let mounts = resources.as_ref().map_or(&[][..], |listing| &listing.mounts);
        let others = mounts.iter().filter(|id| **id != self.id);
        *lock(&self.mounts) = others.take(MAX_MOUNTS).copied().collect();
        if mounts.contains(&self.id) {
            return Err(Error::failed(
                "the server mounts itself, directly or through others; point `url` at another server",
            ));
        }
        blocking(move |_| Ok(Directory::new(resources, templates))).await
    }

    fn publish(&self, connection: Connection) {
        let (version, mut has_changed) = (connection.directory.version, true);
        let reuse = LIST_REUSE.max(connection.took * LIST_REUSE_FACTOR);
        self.state.send_modify(|state| {
            has_changed = match &state.outcome {
                Some(Ok(old)) => old.directory.version != version,
                // Waking the watchers now would skip the pause of a server that their reads crash.
                Some(Err(_)) => state.fresh_until.is_some(),
                None => true,
            };
            let fresh_until = Some(Instant::now() + reuse);
            *state = State { outcome: Some(Ok(connection)), fresh_until, asked_at: None };
        });
        if has_changed {
            self.watchers.raise();
        }
    }
}
