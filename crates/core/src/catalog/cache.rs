//! What `cache` keeps: the content that sources and handlers gave, and answers that took a walk or
//! many reads to make.
//!
//! It is bounded by bytes, concurrent misses make one fetch, and errors are not kept. Keys carry
//! the generation of what they came from, which is how entries are invalidated.
//!
//! Futures are boxed here. Nested inline, they would make that of every read huge, cached or not.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::BoxFuture;
use moka::Expiry;
use moka::policy::EvictionPolicy;

use crate::content::Kept;
use crate::{Content, Error, Item, Lazy, Reply, Result, Rows, blocking};

/// One entry may take this share of the cache at most, so that it cannot push out all the rest.
const LARGEST_SHARE: usize = 4;
/// Roughly what an entry or an item costs besides its bytes.
const OVERHEAD: usize = 512;

pub(super) struct Cache {
    capacity: usize,
    /// Made on first use, since most servers never cache.
    entries: OnceLock<moka::future::Cache<String, Arc<Entry>>>,
}

struct Entry {
    value: Value,
    size: usize,
    expires: Instant,
}

enum Value {
    Items(Vec<Item<Kept>>),
    /// Only the way to them. Their parts are kept as replies.
    Rows(Arc<dyn Rows>),
    Lazy(Arc<dyn Lazy>),
    Reply(Reply),
}

/// Why a fetch left nothing in the cache.
enum Unkept {
    Failed(Error),
    /// A folder, or something too large. Everyone who waited for it fetches for themselves.
    Unfit,
}

impl Cache {
    pub(super) fn new(capacity: usize) -> Self {
        Self { capacity, entries: OnceLock::new() }
    }

    /// The content under `key`, fetched if need be, and when it goes out of date.
    pub(super) async fn content(
        &self,
        key: String,
        lifetime: Duration,
        fetch: BoxFuture<'_, Result<Content>>,
    ) -> Result<(Content, Instant)> {
        let expires = Instant::now() + lifetime;
        let (mut fetch, mut unfit) = (Some(fetch), None);
        let fill = async {
            let Some(fetch) = fetch.take() else { return Err(Unkept::Unfit) };
            let items = match fetch.await.map_err(Unkept::Failed)? {
                Content::Item(item) if self.fits(item.body.size()) => vec![item],
                Content::Items(items) if items.is_empty() => {
                    return Err(Unkept::Failed(Error::not_found()));
                }
                Content::Items(items)
                    if self.fits(items.iter().map(|item| item.body.size()).sum()) =>
                {
                    items
                }
                Content::Rows(rows) => {
                    return Ok(Entry { value: Value::Rows(rows), size: 8 * OVERHEAD, expires });
                }
                Content::Lazy(text) => {
                    return Ok(Entry { value: Value::Lazy(text), size: 8 * OVERHEAD, expires });
                }
                other => {
                    unfit = Some(other);
                    return Err(Unkept::Unfit);
                }
            };
            let size = items.iter().map(|item| OVERHEAD + item.body.size() as usize).sum();
            let items = blocking(|_| items.into_iter().map(Item::keep).collect())
                .await
                .map_err(Unkept::Failed)?;
            Ok(Entry { value: Value::Items(items), size, expires })
        };
        match (self.get(key, fill.boxed()).await?.as_deref(), unfit, fetch) {
            (Some(Entry { value: Value::Items(items), expires, .. }), ..) => {
                Ok((Content::Items(items.iter().map(Item::reopen).collect()), *expires))
            }
            (Some(Entry { value: Value::Rows(rows), expires, .. }), ..) => {
                Ok((Content::Rows(rows.clone()), *expires))
            }
            (Some(Entry { value: Value::Lazy(text), expires, .. }), ..) => {
                Ok((Content::Lazy(text.clone()), *expires))
            }
            (_, Some(content), _) => Ok((content, expires)),
            (_, None, Some(fetch)) => Ok((fetch.await?, expires)),
            (_, None, None) => Err(Error::failed("the cache lost an answer; read it again")),
        }
    }

    /// The answer under `key`, made if need be, and when it goes out of date.
    pub(super) async fn reply(
        &self,
        key: String,
        expires: Instant,
        make: BoxFuture<'_, Result<Reply>>,
    ) -> Result<(Reply, Instant)> {
        let fill = async {
            let reply = make.await.map_err(Unkept::Failed)?;
            let size = reply.parts.iter().map(|part| OVERHEAD + part.data.as_bytes().len()).sum();
            let expires = if reply.has_failures { Instant::now() } else { expires };
            Ok(Entry { value: Value::Reply(reply), size, expires })
        };
        match self.get(key, fill.boxed()).await?.as_deref() {
            Some(Entry { value: Value::Reply(reply), expires, .. }) => {
                Ok((reply.clone(), *expires))
            }
            _ => Err(Error::failed("the cache lost an answer; read it again")),
        }
    }

    fn fits(&self, size: u64) -> bool {
        size <= (self.capacity / LARGEST_SHARE) as u64
    }

    async fn get(
        &self,
        key: String,
        fill: BoxFuture<'_, Result<Entry, Unkept>>,
    ) -> Result<Option<Arc<Entry>>> {
        let entries = self.entries.get_or_init(|| {
            moka::future::Cache::builder()
                .max_capacity(self.capacity as u64)
                .weigher(|key: &String, entry: &Arc<Entry>| {
                    u32::try_from(key.len() + entry.size).unwrap_or(u32::MAX)
                })
                .eviction_policy(EvictionPolicy::lru())
                .expire_after(AtItsTime)
                .build()
        });
        let found =
            entries.entry(key).or_try_insert_with(async { fill.await.map(Arc::new) }).boxed().await;
        match found {
            Ok(entry) => {
                // Left to itself, moka evicts in batches, which for large entries is far too late.
                if entry.is_fresh() {
                    entries.run_pending_tasks().boxed().await;
                }
                Ok(Some(entry.into_value()))
            }
            Err(unkept) => match &*unkept {
                Unkept::Failed(error) => Err(error.clone()),
                Unkept::Unfit => Ok(None),
            },
        }
    }
}

struct AtItsTime;

impl Expiry<String, Arc<Entry>> for AtItsTime {
    fn expire_after_create(
        &self,
        _: &String,
        entry: &Arc<Entry>,
        now: Instant,
    ) -> Option<Duration> {
        Some(entry.expires.saturating_duration_since(now))
    }

    fn expire_after_update(
        &self,
        key: &String,
        entry: &Arc<Entry>,
        now: Instant,
        _: Option<Duration>,
    ) -> Option<Duration> {
        self.expire_after_create(key, entry, now)
    }
}
