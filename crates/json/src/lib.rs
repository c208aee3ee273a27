//! Querying and indenting JSON text without parsing it into a tree.
//!
//! A parsed tree takes 30 to 100 times the memory of its text, and rounds long numbers. Existing
//! JSONPath crates all need such a tree, and none can be cancelled. So here a value is a `&str` of
//! valid JSON without whitespace, as [`compact`] returns it.

mod indent;
mod paging;
mod path;
#[cfg(test)]
mod tests;
mod value;

pub use indent::Indented;
pub use paging::{empty_page_list, next_page_key};
pub use path::{Caveat, Finder, Host, Path, Stopped};
pub use value::{Child, Kind, children, compact, member, offset_of, unquote, value_at};
