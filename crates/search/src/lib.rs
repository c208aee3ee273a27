//! What answers `search:///`.
//!
//! `literal` and `regex` scan everything each time, so they are never stale. `ranked` asks an index
//! of passages. That holds no text of a plain file: the snippet of a hit is read again through the
//! catalog, which keeps the index small.

mod exact;
mod index;
mod indexer;
mod passage;
mod question;
mod ranked;
mod snippet;
mod update;
mod words;

use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
pub use index::cache_folder;
use indexer::Indexer;
use resourcery_core::{Catalog, Found, Mode, Query, Result, SearchEngine, hash};

/// The search of one server. It does nothing until it is first used.
pub struct Search(Arc<Indexer>);

impl Search {
    /// Servers with the same `identity` reuse one another's index.
    pub fn new(identity: String) -> Self {
        Self(Arc::new(Indexer::new(identity)))
    }
}

#[async_trait]
impl SearchEngine for Search {
    async fn search(&self, catalog: &Catalog, query: &Query, deadline: Instant) -> Result<Found> {
        match query.mode {
            Mode::Ranked => ranked::search(&self.0, catalog, query, deadline).await,
            Mode::Literal | Mode::Regex => exact::search(catalog, query, deadline).await,
        }
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn unreadable(shelf: &str, error: &resourcery_core::Error) -> String {
    format!("{shelf} could not be searched: {error}")
}
