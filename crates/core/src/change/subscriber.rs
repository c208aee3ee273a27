//! One client's subscriptions.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex};

use tokio::sync::Notify;

use super::Live;
use super::watcher::{State, Subject, Watcher};
use crate::{Error, Result, Uri, lock};

/// The most URIs that one client, or one `subscriptions/listen`, may subscribe to.
pub const MAX_SUBSCRIPTIONS: usize = 10_000;

/// Something that a subscriber is told.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Update {
    /// The content at this URI, as the subscriber spelled it, changed, appeared or went away.
    Resource(Arc<str>),
    /// Listed resources or templates came or went.
    List,
}

/// The updates that a client has not been sent yet. Each is in here once at most, so a client that
/// stops reading costs no more memory, and no watcher ever waits for it.
#[derive(Default)]
pub(super) struct Inbox {
    pending: Mutex<(VecDeque<Update>, HashSet<Update>)>,
    filled: Notify,
}

impl Inbox {
    pub(super) fn put(&self, update: &Update) {
        let (order, present) = &mut *lock(&self.pending);
        if present.insert(update.clone()) {
            order.push_back(update.clone());
            self.filled.notify_one();
        }
    }

    fn take(&self) -> Option<Update> {
        let (order, present) = &mut *lock(&self.pending);
        order.pop_front().inspect(|update| drop(present.take(update)))
    }

    fn withdraw(&self, update: &Update) {
        let (order, present) = &mut *lock(&self.pending);
        if present.remove(update) {
            order.retain(|other| other != update);
        }
    }
}

/// What one client has subscribed to. Dropping it ends all of that.
pub struct Subscriber {
    live: Arc<Live>,
    inbox: Arc<Inbox>,
    /// With the key of each one's subject.
    held: Mutex<HashMap<Update, (String, Arc<Watcher>)>>,
}

impl Subscriber {
    pub(super) fn new(live: Arc<Live>) -> Self {
        Self { live, inbox: Arc::default(), held: Mutex::default() }
    }

    /// Subscribes to `uri`, which need not exist. Every change after this returns gives an update.
    /// Doing it again changes nothing.
    pub async fn subscribe(&self, uri: &str) -> Result<()> {
        let subject = Subject::Resource(self.live.catalog().subscribable(uri)?);
        self.hold(Update::Resource(uri.into()), subject).await
    }

    /// Subscribes to all of `uris` at once, passing over any that can never be read.
    pub async fn subscribe_to_all(&self, uris: &[String]) -> Result<()> {
        if uris.len() > MAX_SUBSCRIPTIONS {
            return Err(too_many_subscriptions());
        }
        futures::future::join_all(uris.iter().map(|uri| self.subscribe(uri))).await;
        Ok(())
    }

    /// Subscribes to the list. Unless `is_thorough`, sources that need a connection or polling, and
    /// enumerations, are left alone: that suits a client which has not asked for the list.
    pub async fn subscribe_to_list(&self, is_thorough: bool) -> Result<()> {
        self.hold(Update::List, Subject::List { is_thorough }).await
    }

    /// Ends the subscription with this spelling, or else those to any spelling of the same URI.
    pub fn unsubscribe(&self, uri: &str) {
        let (exact, key) =
            (Update::Resource(uri.into()), Uri::parse(uri).map(|uri| uri.key()).ok());
        let mut held = lock(&self.held);
        let ended: Vec<_> = match held.remove_entry(&exact) {
            Some(entry) => vec![entry],
            None => held.extract_if(|_, (own, _)| Some(&*own) == key.as_ref()).collect(),
        };
        for (update, (_, watcher)) in ended {
            watcher.state.remove(&self.inbox, update.clone());
            self.inbox.withdraw(&update);
        }
    }

    /// Waits for the next update. Dropping the future loses none.
    pub async fn next(&self) -> Update {
        loop {
            if let Some(update) = self.inbox.take() {
                return update;
            }
            self.inbox.filled.notified().await;
        }
    }

    async fn hold(&self, update: Update, subject: Subject) -> Result<()> {
        let state = self.attach(update, subject)?;
        state.ready().await;
        Ok(())
    }

    fn attach(&self, update: Update, subject: Subject) -> Result<Arc<State>> {
        let (mut held, key) = (lock(&self.held), subject.key());
        if let Some((own, watcher)) = held.get(&update)
            && (*own == key || matches!(subject, Subject::List { is_thorough: false }))
        {
            return Ok(watcher.state.clone());
        }
        let resources = held.len() - usize::from(held.contains_key(&Update::List));
        if resources >= MAX_SUBSCRIPTIONS && update != Update::List {
            return Err(too_many_subscriptions());
        }

        let watcher = self.live.watcher(subject);
        let state = watcher.state.clone();
        state.add(&self.inbox, update.clone());
        if let Some((_, replaced)) = held.insert(update.clone(), (key, watcher)) {
            replaced.state.remove(&self.inbox, update);
        }
        Ok(state)
    }
}

fn too_many_subscriptions() -> Error {
    Error::invalid(format!(
        "the limit is {MAX_SUBSCRIPTIONS} subscriptions; end some, or subscribe to a folder or a bundle"
    ))
}

impl Drop for Subscriber {
    fn drop(&mut self) {
        for (update, (_, watcher)) in lock(&self.held).drain() {
            watcher.state.remove(&self.inbox, update);
        }
    }
}
