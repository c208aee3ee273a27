//! Reading the lines of a log without configuration: where an entry starts, and its time, level,
//! message and fields.
//!
//! Each line is read on its own, so a log may mix formats, and a reader may start anywhere in a
//! file. The formats are rows of data, in `formats` and `keys`.

#![expect(missing_docs, reason = "this crate is internal, so a plain name needs no comment")]

mod access;
mod cursor;
mod entries;
mod field;
mod formats;
mod keyed;
mod keys;
mod level;
mod line;
mod message;
mod pairs;
mod pattern;
#[cfg(test)]
mod tests;
mod time_parser;
mod trace;
mod words;
mod written_zone;
mod zone;

pub use entries::{Entry, Layout, Splitter};
pub use field::{Field, FieldValue, FieldVisitor};
pub use keys::{LevelKey, MESSAGE_KEYS, is_time_key, level_keys};
pub use level::Level;
pub use line::{Format, LineInfo, LineParser};
pub use zone::Zone;
