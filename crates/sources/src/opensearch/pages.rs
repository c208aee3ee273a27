//! Pages from the cluster as the chunks of a log.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use resourcery_core::{Cancel, Entries, LogChunk, LogChunks, Result, lock};

use super::hits::Page;

/// A question reads its first pages several times, to find the columns and their types.
const MAX_KEPT_BYTES: usize = 16 * 1024 * 1024;

/// The first pages of a log, by where they start.
#[derive(Default)]
pub(super) struct Pages(Mutex<HashMap<Option<Vec<u8>>, Arc<Page>>>);

struct Chunk {
    page: Arc<Page>,
    start: Option<Vec<u8>>,
}

impl LogChunk for Chunk {
    fn read(&self, _: bool, _: &Cancel) -> Result<Entries> {
        Ok(self.page.0.clone())
    }

    fn start(&self) -> Option<Vec<u8>> {
        self.start.clone()
    }
}

impl Pages {
    /// The pages from `first` on. With `tells_starts`, a later part may start at any of them.
    pub(super) fn chunks<'a>(
        &'a self,
        first: Option<Vec<u8>>,
        tells_starts: bool,
        fetch: impl Fn(Option<&[u8]>) -> Result<Page> + 'a,
    ) -> LogChunks<'a> {
        let mut next = Some(first);
        Box::new(std::iter::from_fn(move || {
            let from = next.take()?;
            let kept = lock(&self.0).get(&from).cloned();
            Some(kept.map_or_else(|| fetch(from.as_deref()).map(Arc::new), Ok).map(|page| {
                let pages = &mut *lock(&self.0);
                if pages.values().map(|own| own.0.text.len().max(4096)).sum::<usize>()
                    < MAX_KEPT_BYTES
                {
                    pages.insert(from.clone(), page.clone());
                }
                next = page.1.clone().map(Some);
                Arc::new(Chunk { page, start: from.filter(|_| tells_starts) }) as Arc<dyn LogChunk>
            }))
        }))
    }
}
