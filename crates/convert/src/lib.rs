//! The file formats: documents, mail, archives, web pages, images and structured data.
//!
//! Documents and images go through large, young parsers. So they can be read in a child process,
//! where a crash, a hang or a memory blow-up costs only one request. Structured data is read in this
//! process, under limits of size and depth, so that it can be streamed.

mod adapter;
mod archive;
mod damage;
mod data;
mod definition;
mod document;
mod header;
mod job;
mod mail;
mod media;
mod merged;
mod picture;
mod pool;
mod registry;
mod relationships;
mod remarks;
mod web_page;
mod workbook;
mod worker;
mod xml_nodes;

pub use adapter::formats;
pub use data::Parser;
pub use data::json::JSON;
pub use data::toml::TOML;
pub use data::yaml::YAML;
pub use document::html::page::WebPage;
pub use web_page::PageConverter;
pub use worker::{WORKER_COMMAND, run_worker};

/// A result whose error names the cause, and can cross from one process to another.
type Outcome<T> = std::result::Result<T, String>;

/// How many rows of so many `columns` make a batch. Even an empty cell takes memory.
fn batch_rows(columns: usize) -> usize {
    use resourcery_core::Batch;
    (16 * Batch::ROWS / columns.max(1)).clamp(1, Batch::ROWS)
}

/// `text` on one line, with one space between its words.
fn single_spaced(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("a fixed pattern"));
        &*PATTERN
    }};
}
use pattern;
