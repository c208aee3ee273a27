//! The built-in sources: one module and one cargo feature for each kind.

#[cfg(feature = "disk-events")]
pub mod disk_events;
#[cfg(feature = "files")]
pub mod files;
mod settings;

pub use settings::{Configure, Context, EncodingLabel, one_or_many};
