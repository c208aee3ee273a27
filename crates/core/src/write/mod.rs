//! Writing one part of masked content: as text, JSON, a Markdown table, CSV or a blob.

mod csv;
mod grid;
mod rows;
mod text;
mod tree;

pub(crate) use grid::Grid;
use serde::{Deserialize, Serialize};
pub(crate) use text::selected_span;
pub(crate) use tree::line as tree_line;

use crate::limits::MAX_WHOLE;
use crate::masked::{Context, Masked, MaskedFile, MaskedJson, MaskedText, Values};
use crate::{Data, Error, Result, format_size};

/// Where the next part starts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Position {
    Text(text::TextPosition),
    Rows(rows::RowsPosition),
    Tree(tree::TreePosition),
}

/// Which part to write.
#[derive(Clone, Copy)]
pub(crate) struct Slice<'a> {
    /// `None` for the first part.
    pub(crate) from: Option<&'a Position>,
    /// The most bytes of text.
    pub(crate) room: usize,
    /// Whether the result feeds a further step, which needs all of it.
    pub(crate) is_whole: bool,
}

pub(crate) struct Written {
    pub(crate) mime_type: String,
    pub(crate) data: Data,
    pub(crate) next: Option<Position>,
    pub(crate) extent: Extent,
}

/// What a part holds.
#[derive(Default)]
pub(crate) enum Extent {
    #[default]
    Unknown,
    /// The number of the first is known if the lines are consecutive, and were counted on the way.
    Lines { first: Option<u64> },
    /// Each row as JSON, and the columns that the table declares.
    Rows { columns: Vec<String>, rows: Vec<String> },
}

impl Written {
    fn text(mime_type: &str, text: String, next: Option<Position>, extent: Extent) -> Self {
        Self { mime_type: mime_type.to_owned(), data: Data::Text(text), next, extent }
    }

    /// The text as input for further views.
    pub(crate) fn into_file(self) -> Result<MaskedFile> {
        match self.data {
            Data::Text(text) => Ok(MaskedFile::generated(text, &self.mime_type)),
            Data::Blob(_) => Err(Error::invalid("it is not text")),
        }
    }
}

/// Writes one part of `content`. A whole slice fails if the content does not fit in it.
pub(crate) fn part(content: Masked, slice: Slice, cx: &mut Context) -> Result<Written> {
    let written = match content {
        Masked::Bytes(bytes) => file(bytes, slice, cx),
        Masked::Text(lines) => text::write(lines, slice, cx),
        Masked::Table(table) => rows::write(&table, slice, cx),
        Masked::Json(data) => json(data, slice, cx),
        Masked::Code(code) => text::write(MaskedText::of(code.to_file()), slice, cx),
        Masked::Folder(folder) => rows::write(&folder.into_table(), slice, cx),
        Masked::Tree(folders) => tree::write(&folders, slice, cx),
        Masked::Document(document) => {
            cx.notify(document.notices());
            text::write(MaskedText::of(document.to_file()), slice, cx)
        }
    }?;
    if slice.is_whole && written.next.is_some() {
        return Err(Error::too_large(format!(
            "a further step needs all of this at once, and it is over the limit of {} for that; narrow it first",
            format_size(MAX_WHOLE as u64)
        )));
    }
    Ok(written)
}

/// Writes all of `content`, as input for further views.
pub(crate) fn whole(content: Masked, cx: &mut Context) -> Result<MaskedFile> {
    part(content, Slice { from: None, room: MAX_WHOLE, is_whole: true }, cx)?.into_file()
}

fn file(file: MaskedFile, slice: Slice, cx: &mut Context) -> Result<Written> {
    if let Some(document) = file.auto_convert(false, cx)? {
        return part(Masked::Document(document), slice, cx);
    }
    let is_document = file.document_kind(cx.formats)?.is_some();
    if is_document && !file.is_raw && slice.from.is_none() {
        cx.notify(["To read this document as Markdown, add `as=text`.".to_owned()]);
    }
    if file.is_text()? {
        return text::write(MaskedText::of(file), slice, cx);
    } else if slice.from.is_some() {
        return Err(Error::changed());
    }
    let is_table = file.is_binary_table(cx.formats)?;
    cx.notify((is_table && !file.is_raw).then(|| {
        "To read this table, add `as=json` for its rows, `as=meta` for its columns, or ask it with `columns` and `where`.".to_owned()
    }));
    let advice = file.unpacking_advice(cx.formats)?;
    cx.notify(advice.filter(|_| !file.is_raw).map(str::to_owned));
    let file = match file.fit_image(cx)? {
        Some(image) => image,
        None if file.size() > cx.budget.blob as u64 => {
            return Err(Error::invalid(format!(
                "this is {} of binary content ({}), over the {} that the `blob` limit leaves \
                 for it; try `as={}`, or raise `blob` under [limits]",
                format_size(file.size()),
                file.mime_type()?,
                format_size(cx.budget.blob as u64),
                if file.is_archive(cx.formats)? {
                    "tree"
                } else if is_document || advice.is_some() {
                    "text"
                } else if is_table {
                    "json"
                } else {
                    "meta"
                }
            )));
        }
        None if cx.reserve_blob.as_ref().is_some_and(|reserve| !reserve(file.size() as usize)) => {
            return Err(Error::failed("there is no memory for this reply now; try again"));
        }
        None => file,
    };
    let data = Data::Blob(file.blob()?.unwrap_or_default());
    Ok(Written {
        mime_type: file.mime_type()?.to_owned(),
        data,
        next: None,
        extent: Extent::Unknown,
    })
}

/// Writes an array with one value on each line, so that every part is valid JSON. Anything else,
/// and an array with a value that is longer than a part, is indented and cut between lines.
fn json(json: MaskedJson, slice: Slice, cx: &mut Context) -> Result<Written> {
    let list = match &json.selected {
        Some((_, matches)) => Some(matches.clone()),
        None if json.data.text.starts_with('[') => Some(json.elements(&json.data.text, cx)?),
        None => None,
    };
    let fits = |values: &Values| values.longest + 2 <= slice.room;
    if let Some(values) = &list
        && slice.from.map_or(fits(values), |from| matches!(from, Position::Rows(_)))
    {
        return rows::write(&json.to_table(values.clone()), slice, cx);
    }
    let written = text::write(MaskedText::of(json.to_indented(list.as_deref())?), slice, cx)?;
    cx.notify(json.mask.notice(written.data.as_bytes()));
    Ok(written)
}
