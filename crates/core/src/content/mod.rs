//! The data model: what sources and formats give, before any masking or view.

mod body;
pub(crate) mod container;
pub(crate) mod descent;
mod document;
pub(crate) mod folder;
mod item;
mod lazy;
mod log;
pub(crate) mod media;
mod origin;
pub(crate) mod path_set;
pub(crate) mod table;

use std::sync::Arc;

pub use body::{Body, BodyReader, Version, is_too_recent};
use container::Container;
pub use document::{Document, Json, Markup, Page, Quote};
use folder::Folder;
pub use item::Item;
pub use lazy::{Focus, LazyText, OpenedText, Wanted};
pub use log::{Entries, Log, LogChunk, LogChunks, LogQuestion, OpenedLog};
pub use origin::{FileOrigin, MemberRules};
use table::{Column, Query, Table};

#[expect(clippy::large_enum_variant, reason = "a request holds only one at a time")]
pub enum Content {
    /// A file or any other body, text or binary. A [`Format`](crate::Format) may open it further.
    Bytes(Item),
    /// A log, whose text or entries are produced only as far as they are needed.
    Text(Arc<dyn LazyText>),
    /// The rows that a query selects from a table. They are fetched one part at a time.
    Table(Arc<dyn Table>, Query),
    /// Structured data that is not made of rows.
    Json(Json),
    Document(Document),
    /// A folder, which the pipeline lists and walks.
    Folder(Box<dyn Folder>),
    /// The index of an archive or a mail. Only a [`Format`](crate::Format) gives this.
    Container(Container),
    /// Several bodies, which share the budget.
    Bundle(Vec<Item>),
}

impl Content {
    pub fn table(table: impl Table + 'static) -> Self {
        Self::Table(Arc::new(table), Query::default())
    }

    /// The bodies of [`Content::Bytes`] and [`Content::Bundle`].
    pub(crate) fn items(&mut self) -> &mut [Item] {
        match self {
            Self::Bytes(item) => std::slice::from_mut(item),
            Self::Bundle(items) => items,
            _ => &mut [],
        }
    }

    /// A cheap copy, if this kind of content has one.
    pub(crate) fn try_clone(&self) -> Option<Self> {
        Some(match self {
            Self::Bytes(item) => Self::Bytes(item.clone()),
            Self::Bundle(items) => Self::Bundle(items.clone()),
            Self::Text(text) => Self::Text(text.clone()),
            Self::Table(table, query) => Self::Table(table.clone(), query.clone()),
            Self::Json(_) | Self::Document(_) | Self::Folder(_) | Self::Container(_) => {
                return None;
            }
        })
    }

    /// A table of JSON objects that are in memory.
    pub fn list(rows: impl IntoIterator<Item = serde_json::Value>, notices: Vec<String>) -> Self {
        Self::typed_list(Vec::new(), rows, notices)
    }

    /// As [`Content::list`], for objects whose keys are `columns`, in that order.
    pub fn typed_list(
        columns: Vec<Column>,
        rows: impl IntoIterator<Item = serde_json::Value>,
        notices: Vec<String>,
    ) -> Self {
        let list = table::List::new(rows.into_iter().map(|row| row.to_string()), notices);
        Self::table(list.with_columns(columns))
    }
}
