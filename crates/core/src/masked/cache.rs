//! A cache of results that are costly to compute, such as converted documents.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use moka::future::Cache;
use moka::policy::EvictionPolicy;
use pollster::block_on;

use crate::{Cancel, Error, Result};

/// Roughly the memory that an entry takes besides its content.
const OVERHEAD: usize = 1024;

/// A value, and its size in bytes.
type Entry = (Arc<dyn Any + Send + Sync>, usize);

pub(crate) struct ResultCache {
    capacity: usize,
    entries: OnceLock<Cache<u64, Entry>>,
}

impl ResultCache {
    pub(super) fn new(capacity: usize) -> Self {
        Self { capacity, entries: OnceLock::new() }
    }

    /// As [`Self::get`], but a "too large" error is kept too, since it costs as much as a value.
    pub(super) fn get_or_too_large<T: Any + Clone + Send + Sync>(
        &self,
        key: u64,
        size: fn(&Result<T>) -> usize,
        cancel: &Cancel,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let outcome = self.get(Some(key), size, cancel, || match compute() {
            Err(error) if !error.is_too_large() => Err(error),
            outcome => Ok(Arc::new(outcome)),
        });
        Arc::unwrap_or_clone(outcome?)
    }

    /// The value under `key`. On a miss, one request computes it while the others wait. Without a
    /// key, the value is computed and not kept.
    pub(crate) fn get<T: Any + Send + Sync>(
        &self,
        key: Option<u64>,
        size: fn(&T) -> usize,
        cancel: &Cancel,
        compute: impl FnOnce() -> Result<Arc<T>>,
    ) -> Result<Arc<T>> {
        let Some(key) = key else { return compute() };
        let entries = self.entries.get_or_init(|| {
            let weigh =
                |_: &u64, (_, size): &Entry| u32::try_from(size + OVERHEAD).unwrap_or(u32::MAX);
            let builder = Cache::builder().max_capacity(self.capacity as u64).weigher(weigh);
            builder.eviction_policy(EvictionPolicy::lru()).build()
        });
        let mut compute = Some(compute);
        loop {
            cancel.check()?;
            let fill = async {
                let value = compute.take().ok_or(None)?();
                let value = value.map_err(|error| cancel.check().is_ok().then_some(error))?;
                Ok::<Entry, Option<Error>>((value.clone(), size(&value)))
            };
            // Not on the runtime, where `compute` could not block on its own async work. This
            // `block_on` can nest, so `compute` may use another cache.
            match block_on(entries.try_get_with(key, fill)).map_err(Arc::unwrap_or_clone) {
                Ok((value, _)) => {
                    block_on(entries.run_pending_tasks());
                    return value.downcast().map_err(|_| Error::failed("two cache keys collided"));
                }
                Err(Some(error)) => return Err(error),
                // The request that was computing the value was cancelled, so this one takes over.
                Err(None) => {}
            }
        }
    }
}
