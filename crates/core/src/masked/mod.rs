//! Content joined with its masking.
//!
//! The types here keep the source's content private, and every method that gives text masks that
//! text first. So no view, reply or index can get at a secret. Masking is lazy: a view that shows
//! the last ten lines masks only those.

mod cache;
mod checksum;
mod code;
mod container;
mod context;
mod document;
mod file;
mod folder;
mod folder_table;
mod formats;
mod headings;
mod json;
mod log;
mod log_entries;
mod log_store;
mod open;
mod question;
mod reader;
mod scanner;
mod spans;
mod table;
mod text;
mod text_log;
mod tree;

pub(crate) use checksum::{LOOKAHEAD, ResumeChecksum};
pub use code::{MaskedCode, language_names, name_parts};
pub use container::{Entered, unpack_error};
pub(crate) use container::{Inside, MemberFolder};
pub(crate) use context::Context;
pub use document::MaskedDocument;
pub(crate) use file::ReadPage;
pub use file::{FileText, MaskedFile};
pub(crate) use folder::EntryUris;
pub use folder::{FileWalk, MaskedFolder, UnopenedFile, VisitedFolder};
pub use formats::Formats;
pub(crate) use headings::Heading;
pub use headings::heading_starts;
use json::JsonData;
pub(crate) use json::{MaskedJson, Values};
pub(crate) use log::MaskedLog;
pub(crate) use log_entries::MaskedEntries;
pub(crate) use open::MaskedData;
pub(crate) use reader::{Piece, TextReader};
pub(crate) use scanner::{LineFilter, LinePlace, Scanner};
pub(crate) use table::{MaskedTable, RowFormat, RowSink, Select};
pub use text::MaskedText;
use text::TextSource;
pub(crate) use text::{LineRange, Selection};
pub(crate) use tree::MaskedTree;

use crate::{Cancel, Content, Error, Mask, Result};

/// [`Content`] that gives only masked text. Views take and return this.
#[expect(clippy::large_enum_variant, reason = "a request holds only one at a time")]
pub(crate) enum Masked {
    Bytes(MaskedFile),
    Text(MaskedText),
    Table(MaskedTable),
    Json(MaskedJson),
    Document(MaskedDocument),
    Code(MaskedCode),
    Folder(MaskedFolder),
    Tree(MaskedTree),
}

impl Masked {
    pub(crate) fn new(content: Content, mask: Mask, cancel: &Cancel) -> Result<Self> {
        Ok(match content {
            Content::Bytes(item) => Self::Bytes(MaskedFile::new(item, mask)),
            Content::Text(text) => Self::Text(MaskedText::new(TextSource::Lazy(text), mask)),
            Content::Table(table, query) => Self::Table(MaskedTable::new(table, query, mask)),
            Content::Json(json) => {
                Self::Json(MaskedJson::new(JsonData::new(json, "", &mask, cancel)?.into(), mask))
            }
            Content::Document(document) => {
                Self::Document(MaskedDocument::new(document, mask, cancel)?)
            }
            Content::Folder(folder) => Self::Folder(MaskedFolder::new(folder, mask)),
            Content::Container(_) => return Err(open::wrong_content()),
            Content::Bundle(_) => return Err(Error::failed("a bundle is masked member by member")),
        })
    }

    pub(crate) fn mask(&self) -> &Mask {
        match self {
            Self::Bytes(file) => &file.mask,
            Self::Text(text) => &text.mask,
            Self::Table(table) => &table.mask,
            Self::Json(json) => &json.mask,
            Self::Document(document) => &document.mask,
            Self::Code(code) => &code.mask,
            Self::Folder(folder) => &folder.mask,
            Self::Tree(tree) => &tree.root.mask,
        }
    }

    /// Whether a view has left out part of the content, or has chosen how it is written.
    pub(crate) fn is_narrowed(&self) -> bool {
        match self {
            Self::Bytes(_) | Self::Folder(_) => false,
            Self::Tree(_) => true,
            Self::Text(text) => !text.selection.is_all(),
            Self::Table(table) => table.select.is_some() || table.format != RowFormat::Json,
            Self::Json(json) => json.selected.is_some(),
            Self::Document(document) => !document.is_whole(),
            Self::Code(code) => code.chosen.is_some(),
        }
    }
}
