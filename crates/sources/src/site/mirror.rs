//! A site's copy as one process holds it: the index in memory, kept in step with the disk.

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, SystemTime};

use resourcery_convert::PageConverter;
use resourcery_core::{Error, Result, Signal, Watch, blocking, lock};
use url::Url;

use super::client::Client;
use super::index::{Index, Reason, Record, is_older};
use super::store::{IndexVersion, Store};

pub(super) const MAX_TEXT_BYTES: u64 = 1024 * 1024 * 1024;

/// What a site's settings come to.
#[derive(Clone)]
pub(super) struct Options {
    pub(super) client: Arc<Client>,
    pub(super) converter: PageConverter,
    /// Sources with the same identity have the same pages.
    pub(super) identity: String,
    pub(super) refresh: Duration,
    pub(super) max_pages: usize,
    /// Whether links are followed even if a list of pages seems complete.
    pub(super) follows_links: bool,
    pub(super) timeout: Duration,
}

pub(super) struct Mirror {
    pub(super) options: Options,
    pub(super) store: Arc<Store>,
    pub(super) state: Mutex<State>,
    /// The index as it was last loaded or saved. It is locked while either happens.
    version: Mutex<IndexVersion>,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) index: Index,
    /// Why the last run got nothing from the site.
    pub(super) outage: Option<Error>,
    /// Whether this process is crawling, so that its index is ahead of the one on disk.
    pub(super) is_crawling: bool,
    /// Whether the watchers have yet to hear of a change.
    pub(super) has_changed: bool,
    watchers: Vec<Weak<Signal>>,
}

impl State {
    pub(super) fn put(&mut self, path: &str, record: Record) {
        if matches!(self.index.unfetched.get(&record.key), Some((_, Reason::Unlisted))) {
            self.index.unfetched.remove(&record.key);
        }
        self.has_changed |= self.index.replace(path, &record.key.clone(), Some(record));
    }
}

impl Mirror {
    pub(super) async fn open(options: Options) -> Result<Arc<Self>> {
        blocking(move |_| {
            let store = Store::open(&options.identity)
                .map_err(|error| Error::failed(format!("no folder can hold the site: {error}")))?;
            let (state, version) = Default::default();
            let mirror = Self { options, store: Arc::new(store), state, version };
            mirror.load();
            Ok(Arc::new(mirror))
        })
        .await
    }

    /// Takes the index that another process has saved, if there is one. It blocks.
    fn load(&self) {
        let (mut version, on_disk) = (lock(&self.version), self.store.index_version());
        let is_new = std::mem::replace(&mut *version, on_disk) != on_disk;
        if is_new && let Some(index) = self.store.load_index() {
            let state = &mut *lock(&self.state);
            if !state.is_crawling {
                (state.index, state.has_changed) = (index, true);
                state.outage.take_if(|_| state.index.began == state.index.completed);
            }
        }
    }

    /// Catches up with other processes.
    pub(super) async fn reload(self: &Arc<Self>) {
        let is_current = |version: &IndexVersion| *version == self.store.index_version();
        if lock(&self.state).is_crawling || self.version.try_lock().is_ok_and(|it| is_current(&it))
        {
            return;
        }
        self.on_disk(Self::load).await;
    }

    /// Writes the index. It blocks. Pages stay readable if it fails, so that is only logged.
    fn write_index(&self) {
        let mut version = lock(&self.version);
        let data = postcard::to_allocvec(&lock(&self.state).index);
        match data.map_err(std::io::Error::other).and_then(|data| self.store.save_index(&data)) {
            Ok(()) => *version = self.store.index_version(),
            Err(error) => tracing::warn!("the copy of a site cannot be saved: {error}"),
        }
    }

    /// Saves a crawl's work so far, and tells the watchers of it.
    pub(super) async fn save(self: &Arc<Self>) {
        self.on_disk(Self::write_index).await;
    }

    /// Adds records that were fetched outside a crawl. They are saved unless another process is
    /// crawling, which will find them itself.
    pub(super) async fn add(self: &Arc<Self>, records: Vec<(String, Record)>) {
        let add = move |mirror: &Self| {
            let is_crawling = lock(&mirror.state).is_crawling;
            let right = (!is_crawling).then(|| mirror.store.lock().ok().flatten()).flatten();
            mirror.load();
            for (path, record) in records {
                lock(&mirror.state).put(&path, record);
            }
            if is_crawling || right.is_some() {
                mirror.write_index();
            }
        };
        self.on_disk(add).await;
    }

    /// Runs `work` off the async threads, and then tells the watchers. Unlike [`blocking`], it goes
    /// on if its request is dropped.
    async fn on_disk(self: &Arc<Self>, work: impl FnOnce(&Self) + Send + 'static) {
        let mirror = self.clone();
        let _ = tokio::task::spawn_blocking(move || {
            work(&mirror);
            mirror.announce();
        })
        .await;
    }

    pub(super) fn record(&self, url: &Url) -> Option<Record> {
        let scope = &self.options.client.scope;
        lock(&self.state).index.find(&scope.path(url)?, &scope.key(url)).cloned()
    }

    /// Whether what was checked at `time` is due to be checked again.
    pub(super) fn is_stale(&self, time: SystemTime) -> bool {
        is_older(time, self.options.refresh)
    }

    /// Whether a copy of this size takes no further page.
    pub(super) fn is_full(&self, (pages, bytes): (usize, u64)) -> bool {
        pages >= self.options.max_pages || bytes >= MAX_TEXT_BYTES
    }

    /// Whether the copy is old, or lacks something that a crawl could get.
    pub(super) fn is_due(&self) -> bool {
        let index = &lock(&self.state).index;
        let has = |test: fn(&Reason) -> bool| index.unfetched.values().any(|(_, why)| test(why));
        index.began != index.completed
            || index.began.is_none_or(|began| self.is_stale(began))
            || has(|reason| matches!(reason, Reason::Pending | Reason::Failed(_)))
            || has(|reason| *reason == Reason::LeftOut) && !self.is_full(index.size())
    }

    pub(super) fn register(&self, watch: &Watch) {
        let (signal, watchers) =
            (Arc::new(watch.signal().clone()), &mut lock(&self.state).watchers);
        if watchers.len() == watchers.capacity() {
            watchers.retain(|signal| signal.strong_count() > 0);
        }
        watchers.push(Arc::downgrade(&signal));
        watch.keep(signal);
    }

    /// Wakes the watchers if anything has changed. Each registers again when it reads.
    pub(super) fn announce(&self) {
        let state = &mut *lock(&self.state);
        if std::mem::take(&mut state.has_changed) {
            state.watchers.drain(..).filter_map(|it| it.upgrade()).for_each(|it| it.raise());
        }
    }
}
