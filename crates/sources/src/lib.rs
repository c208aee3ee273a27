//! The built-in sources: one module and one cargo feature for each kind.

#[cfg(feature = "disk-events")]
pub mod disk_events;
#[cfg(feature = "files")]
pub mod files;
mod settings;
#[cfg(feature = "sql")]
pub mod sql;

pub use settings::{Configure, Context, EncodingLabel, OwnFiles, one_or_many};
