//! The catalog that is being served now, and the subscriptions, which outlast any one catalog.

mod inbox;
mod subscriber;
mod watcher;

use std::sync::Arc;

pub(crate) use inbox::Update;
use resourcery_core::{
    Budget, Call, Catalog, Limits, Page, Reply, Result, Served, Subject, Uri, lock,
};
pub(crate) use subscriber::Subscriber;
use subscriber::Usages;
use tokio::sync::watch;
use watcher::{Key, Viewer, Watchers};

/// A catalog that can be replaced while it is served.
pub struct Live {
    watchers: Arc<Watchers>,
    usages: Arc<Usages>,
}

fn is_list(key: &Key) -> bool {
    matches!(key, Key::List(..))
}

impl Live {
    /// Starts with `catalog`.
    pub fn new(catalog: Catalog) -> Arc<Self> {
        Arc::new(Self { watchers: Arc::new(Watchers::new(catalog)), usages: Arc::default() })
    }

    /// The current catalog. A request keeps the catalog that it started with.
    pub fn catalog(&self) -> Catalog {
        self.watchers.catalog_for(&None)
    }

    /// The current catalog, and each one that replaces it.
    pub fn catalogs(&self) -> watch::Receiver<Catalog> {
        self.watchers.catalog.subscribe()
    }

    /// Serves `catalog` from now on. Subscriptions carry over, and get an update if their content
    /// differs. Subscribers to the list always get one.
    pub fn replace(&self, catalog: Catalog) {
        let _old = self.watchers.catalog.send_replace(catalog);
        self.watchers.states(is_list).for_each(|state| state.force_update());
        self.watchers.states(|_| true).for_each(|state| state.signal.raise());
    }

    /// A new subscriber, who hears only of what `caller` may see.
    pub(crate) fn subscriber(&self, caller: Viewer) -> Result<Subscriber> {
        Subscriber::new(self.watchers.clone(), self.usages.clone(), caller)
    }

    /// How many subscriptions there are.
    pub fn subscriptions(&self) -> usize {
        lock(&self.usages).values().map(|usage| usage.subscriptions).sum()
    }

    /// Reads for a client, and tells the URI's watcher what the client now holds.
    pub async fn read(
        &self,
        uri: &str,
        call: Call,
        budget: impl FnOnce(&Limits) -> Budget,
    ) -> Result<Reply> {
        let parsed = self.watchers.has_resources().then(|| Uri::parse(uri).ok()).flatten();
        let key = parsed.map(|uri| Key::of(&Subject::Resource(uri), &call.caller));
        let watcher =
            key.and_then(|key| self.watchers.state_of(&key)).map(|state| (state.reads(), state));
        let catalog = self.catalog().for_call(call);
        let budget = budget(catalog.limits());
        let outcome = catalog.read(uri, budget).await;
        // A reply that was converted for a model has a notice, and differs from what is watched.
        let is_converted = budget.is_preview
            || (budget.image.is_some()
                && outcome.as_ref().is_ok_and(|reply| !reply.notices.is_empty()));
        if let Some((reads, state)) = watcher.filter(|_| !is_converted) {
            state.compare(reads, &Served::new(&outcome, budget));
        }
        outcome
    }

    /// Lists for a client. A client that lists in the middle of a change gets an update afterwards,
    /// even if the change was undone.
    pub async fn list(&self, cursor: Option<&str>, call: Call) -> Result<Page> {
        let page = self.catalog().for_call(call).lister().list(cursor).await;
        self.watchers
            .states(is_list)
            .filter(|state| state.signal.is_raised())
            .for_each(|state| state.force_update());
        page
    }
}
