//! Turning a server's notifications into signals for watchers.
//!
//! Notifications only make a change known sooner. Watchers poll as well, since SDKs declare
//! subscriptions whether or not a server's author ever sends an update.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use resourcery_core::{Signal, Watch, lock};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::mcp_client::Client;

/// The most subscriptions at one server. Over HTTP, each may hold a connection.
const MAX_SUBSCRIPTIONS: usize = 256;
/// The most for one watcher, so that the search index or a bundle leaves room for others.
const MAX_PER_WATCH: usize = 16;
/// How long a read waits for the server to confirm a subscription.
const CONFIRM_WAIT: Duration = Duration::from_secs(2);
/// The pause before a subscription that the server has ended is made again.
pub(super) const RESUBSCRIBE_DELAY: Duration = Duration::from_secs(1);

/// The watchers to wake.
#[derive(Default)]
pub(super) struct Signals(Mutex<Vec<Weak<Signal>>>);

impl Signals {
    pub(super) fn add(&self, watch: &Watch) {
        let (signal, mut all) = (Arc::new(watch.signal().clone()), lock(&self.0));
        if all.len() == all.capacity() {
            all.retain(|signal| signal.strong_count() > 0);
        }
        all.push(Arc::downgrade(&signal));
        watch.keep(signal);
    }

    pub(super) fn raise(&self) {
        lock(&self.0).iter().filter_map(Weak::upgrade).for_each(|signal| signal.raise());
    }
}

/// The subscriptions of one connection.
#[derive(Default)]
pub(super) struct Subscriptions {
    by_uri: Mutex<HashMap<String, Weak<Subscription>>>,
    /// By the id of a watch, a token that it holds once for each of its subscriptions.
    by_watch: Mutex<HashMap<u64, Weak<()>>>,
}

/// It ends at the server when the last watcher drops it.
struct Subscription {
    signals: Arc<Signals>,
    /// Whether the server has answered. The sender goes away if the server ends the subscription.
    is_answered: watch::Receiver<bool>,
}

impl Subscriptions {
    /// Raises the signal of `watch` on each update of `uri`, if the server and the limits allow.
    pub(super) async fn watch(&self, client: &Arc<Client>, uri: &str, watch: &Watch) {
        let Some(subscription) = self.get(client, uri, watch) else { return };
        subscription.signals.add(watch);
        let mut is_answered = subscription.is_answered.clone();
        watch.keep(subscription);
        let _ = timeout(CONFIRM_WAIT, is_answered.wait_for(|is_answered| *is_answered)).await;
    }

    fn get(&self, client: &Arc<Client>, uri: &str, watch: &Watch) -> Option<Arc<Subscription>> {
        client.offers_subscriptions().then_some(())?;
        let token = shared(&self.by_watch, watch.id(), usize::MAX, |_| true, || ())?;
        (Arc::strong_count(&token) <= MAX_PER_WATCH).then(|| watch.keep(token))?;
        let is_running = |one: &Subscription| one.is_answered.has_changed().is_ok();
        shared(&self.by_uri, uri.to_owned(), MAX_SUBSCRIPTIONS, is_running, || {
            let (signals, (answered, is_answered)) =
                (Arc::<Signals>::default(), watch::channel(false));
            tokio::spawn(follow(client.clone(), uri.to_owned(), signals.clone(), answered));
            Subscription { signals, is_answered }
        })
    }
}

/// The value at `key` if it is still held and usable, or else a new one if there is room.
fn shared<K: Hash + Eq, T>(
    map: &Mutex<HashMap<K, Weak<T>>>,
    key: K,
    most: usize,
    is_usable: impl FnOnce(&T) -> bool,
    make: impl FnOnce() -> T,
) -> Option<Arc<T>> {
    let mut map = lock(map);
    if let Some(value) = map.get(&key).and_then(Weak::upgrade).filter(|value| is_usable(value)) {
        return Some(value);
    }
    map.remove(&key);
    if map.len() >= most.min(map.capacity()) {
        map.retain(|_, value| value.strong_count() > 0);
    }
    let value = (map.len() < most).then(|| Arc::new(make()))?;
    map.insert(key, Arc::downgrade(&value));
    Some(value)
}

async fn follow(
    client: Arc<Client>,
    uri: String,
    signals: Arc<Signals>,
    answered: watch::Sender<bool>,
) {
    let subscribed = client.subscribe(&uri).await;
    answered.send_replace(true);
    // A refusal is remembered while anyone watches, so that each poll does not ask again.
    let Ok(mut updates) = subscribed else {
        return tokio::select! {
            () = answered.closed() => {}
            _ = client.lost() => {}
        };
    };
    loop {
        tokio::select! {
            update = updates.receive() => match update {
                Ok(()) => signals.raise(),
                Err(_) => break,
            },
            () = answered.closed() => return updates.end().await,
            _ = client.lost() => return,
        }
    }
    drop(answered);
    sleep(RESUBSCRIBE_DELAY).await;
    signals.raise();
}
