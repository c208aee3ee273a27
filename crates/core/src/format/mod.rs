//! The trait that every file format implements.
//!
//! A format only recognises bytes and opens them as [`Content`]. Masking that content, and taking a
//! page or a row from it, is the same for all formats.

mod input;
mod markup;

use std::borrow::Cow;

use bytes::Bytes;
use encoding_rs::Encoding;
pub use input::{Input, malformed_notice};
pub(crate) use markup::LightMarkup;

use crate::{Cancel, Content, Result};

pub trait Format: Send + Sync {
    /// Which views open a file in this format.
    fn kind(&self) -> FormatKind;

    /// The evidence that a file is in this format, if any. The format with the strongest is used.
    fn recognise(&self, probe: &Probe) -> Option<Evidence>;

    /// Whether its files are workbooks, of which [`Input::sheet`] names a sheet.
    fn has_sheets(&self) -> bool {
        false
    }

    /// The names of a workbook's sheets that have cells. It may block.
    fn sheets(&self, _input: Input, _cancel: &Cancel) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Opens a file. It may block.
    fn open(&self, input: Input, cancel: &Cancel) -> Result<Content>;
}

/// What a format opens files as. One file can be of several kinds: a notebook is markup and data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormatKind {
    /// A [`Content::Document`] that must be converted to be read, such as a PDF.
    Document,
    /// A [`Content::Document`] whose source is readable too, such as HTML.
    Markup,
    /// Text that is read as it is, and is a [`Content::Document`] only for its headings.
    Outlined,
    /// A [`Content::Table`], which is read one part at a time.
    Table,
    /// A [`Content::Json`], which is read whole.
    Json,
    /// A [`Content::Json`] object of further fields for `as=meta`, such as an image's width.
    Metadata,
    /// A [`Content::Container`], whose members are read as the files of a folder.
    Container,
    /// [`Content::Bytes`] that a model accepts as an image, within [`Input::room`].
    Image,
}

impl FormatKind {
    pub(crate) const DATA: [Self; 2] = [Self::Table, Self::Json];
    pub(crate) const WITH_HEADINGS: [Self; 3] = [Self::Document, Self::Markup, Self::Outlined];
}

/// Why a file seems to be in a format, from weak to strong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// None, but the format is worth trying if the caller asks for a conversion.
    Guess,
    /// The first bytes look like the format.
    Content,
    /// The file name's extension.
    Name,
    /// The media type.
    Type,
    /// The first bytes are the format's magic number.
    Signature,
}

/// What is known about a file from its first bytes.
#[derive(Clone)]
pub struct Probe {
    /// The file name, which may be empty.
    pub name: String,
    pub mime_type: String,
    /// The type that the name suggests, whatever the content and the source say.
    pub type_of_name: Option<&'static str>,
    pub head: Bytes,
    pub is_text: bool,
    /// Whether a web server sent it, so that it is a finished page and no source file.
    pub has_address: bool,
    /// The encoding to assume if there is no byte-order mark.
    pub encoding: &'static Encoding,
}

impl Probe {
    pub fn text(&self) -> Cow<'_, str> {
        self.encoding.decode(&self.head).0
    }
}
