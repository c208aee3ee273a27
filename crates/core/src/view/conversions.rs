//! The converter of a catalog, and the documents that it has converted.

use std::sync::{Arc, OnceLock};

use moka::future::Cache;
use moka::policy::EvictionPolicy;

use super::document::Prepared;
use crate::{Cancel, Converter, Error, Result};

#[derive(Default)]
pub(crate) struct Conversions {
    converter: Option<Arc<dyn Converter>>,
    capacity: usize,
    documents: OnceLock<Cache<u64, Arc<Prepared>>>,
}

impl Conversions {
    /// Keeps up to `capacity` bytes of converted text.
    pub(crate) fn new(converter: Option<Arc<dyn Converter>>, capacity: usize) -> Arc<Self> {
        Arc::new(Self { converter, capacity, documents: OnceLock::new() })
    }

    pub(super) fn is_available(&self) -> bool {
        self.converter.is_some()
    }

    pub(super) fn converter(&self) -> Result<&dyn Converter> {
        self.converter.as_deref().ok_or_else(|| {
            Error::invalid(
                "this server was built without its `convert` feature; read the content as it is",
            )
        })
    }

    /// The document under `key`. Of those who miss it together, one converts it.
    pub(super) fn document(
        &self,
        key: u64,
        cancel: &Cancel,
        convert: impl FnOnce() -> Result<Prepared>,
    ) -> Result<Arc<Prepared>> {
        let documents = self.documents.get_or_init(|| {
            Cache::builder()
                .max_capacity(self.capacity as u64)
                .weigher(|_, document: &Arc<Prepared>| {
                    u32::try_from(document.size()).unwrap_or(u32::MAX)
                })
                .eviction_policy(EvictionPolicy::lru())
                .build()
        });
        let mut convert = Some(convert);
        // Not on the runtime, where `convert` could not wait for its own work.
        futures::executor::block_on(async {
            loop {
                cancel.check()?;
                let fill = async {
                    let made = convert
                        .take()
                        .map_or_else(|| Err(Error::failed("cancelled")), |convert| convert());
                    made.map(Arc::new).map_err(|error| cancel.check().map(|()| error).ok())
                };
                match documents.try_get_with(key, fill).await.map_err(Arc::unwrap_or_clone) {
                    Ok(document) => {
                        documents.run_pending_tasks().await;
                        return Ok(document);
                    }
                    Err(Some(error)) => return Err(error),
                    // The request that was converting it has gone, so another takes over.
                    Err(None) => {}
                }
            }
        })
    }
}
