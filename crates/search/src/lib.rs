//! The source behind `search:///`.
//!
//! It is built on two traits. A `Corpus` says what there is to read, and an
//! `Index` takes changes and answers queries.
//!
//! `literal`, `regex` and `symbol` scan the corpus each time, so they are never stale. An index only spares
//! them the files that cannot match. `ranked` asks the index.
//! To stay small, the index stores no text of plain files: a hit's passage is read from the corpus.
//! `[search]` moves the index to OpenSearch, and adds a second index, of vectors.

mod answer;
mod command;
mod copies;
mod corpus;
mod coverage;
mod digest;
mod embeddings;
mod exact;
mod index;
mod indexer;
mod names;
mod narrow;
mod passage;
mod paths;
mod query;
mod question;
mod ranked;
mod role;
mod scan;
mod services;
mod shortlist;
mod signature;
mod snippet;
mod source;
mod symbol;
mod text_form;
mod update;
mod vector;
mod words;

pub use command::{Indexing, OnProgress, Report};
pub use services::Services;
pub use source::Search;

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
