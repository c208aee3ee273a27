//! Opening a file with a format, and masking what comes out.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::context::Context;
use super::document::{DocumentText, MaskedDocument};
use super::file::MaskedFile;
use super::formats::Formats;
use super::json::{JsonData, MaskedJson};
use super::table::MaskedTable;
use crate::limits::MAX_DOCUMENT;
use crate::{Cancel, Content, Error, ErrorKind, Evidence, Format, FormatKind, Json, Result, media};

/// Reading data may take this many times the file's size in memory.
const DATA_MEMORY_FACTOR: usize = 8;

#[expect(clippy::large_enum_variant, reason = "it is unpacked at once")]
pub(crate) enum MaskedData {
    Table(MaskedTable),
    Json(MaskedJson),
}

pub(super) fn wrong_content() -> Error {
    Error::failed("its format gave another kind of content than it declared")
}

impl MaskedFile {
    /// Whether the file is a document to convert, and if so whether its source is readable too.
    pub fn document_kind(&self, formats: &Formats) -> Result<Option<FormatKind>> {
        self.kind(&[FormatKind::Document, FormatKind::Markup], formats)
    }

    pub(crate) fn has_sheets(&self, formats: &Formats) -> Result<bool> {
        let found = formats.find(self.probe()?, &[FormatKind::Table]);
        Ok(found.is_some_and(|(format, _)| format.has_sheets()))
    }

    /// Empty unless the file is a workbook.
    pub(crate) fn sheets(&self, cx: &mut Context) -> Result<Vec<String>> {
        let found = cx.formats.find(self.probe()?, &[FormatKind::Table]);
        let is_workbook = |(format, evidence): &(&dyn Format, _)| {
            format.has_sheets() && *evidence > Evidence::Guess
        };
        let Some((format, _)) = found.filter(is_workbook) else { return Ok(Vec::new()) };
        self.reserve_data_memory(cx)?;
        let names = format.sheets(self.input(0)?, cx.cancel)?;
        Ok(names.iter().map(|name| self.mask.message(name)).collect())
    }

    /// Whether the file is a table or other data, going by more than the look of its first bytes.
    pub(crate) fn named_data_kind(&self, formats: &Formats) -> Result<Option<FormatKind>> {
        let found = formats.find(self.probe()?, &FormatKind::DATA);
        let found = found.filter(|(_, evidence)| *evidence > Evidence::Content);
        Ok(found.map(|(format, _)| format.kind()))
    }

    /// Whether to open the file as a document for its headings, rather than as data.
    pub(crate) fn may_have_headings(&self, formats: &Formats) -> Result<bool> {
        let is_unknown = !self.is_text()? && !self.is_binary_table(formats)?;
        let is_known = self.kind(&FormatKind::WITH_HEADINGS, formats)?.is_some();
        Ok(is_unknown || is_known || self.may_be_markup(formats)?)
    }

    /// Whether the file is markup that converts if the caller asks, as a fragment of HTML does.
    pub(crate) fn may_be_markup(&self, formats: &Formats) -> Result<bool> {
        Ok(formats.find(self.probe()?, &[FormatKind::Markup]).is_some())
    }

    /// Whether the file is text that no format takes for data.
    pub(crate) fn is_only_text(&self, formats: &Formats) -> Result<bool> {
        let probe = self.probe()?;
        Ok(probe.is_text
            && !probe.head.is_empty()
            && formats.find(probe, &FormatKind::DATA).is_none())
    }

    /// Whether the file can be read only as rows, as Parquet can.
    pub(crate) fn is_binary_table(&self, formats: &Formats) -> Result<bool> {
        Ok(!self.is_text()?
            && self.document_kind(formats)?.is_none()
            && self.kind(&[FormatKind::Table], formats)?.is_some())
    }

    /// Converts the file to Markdown, or takes the result from the cache.
    pub fn to_document(&self, formats: &Formats, cancel: &Cancel) -> Result<MaskedDocument> {
        let probe = self.probe()?;
        let archive = self.is_archive(formats)?.then(|| {
            Error::invalid("this is an archive, and no document; `as=tree` lists its files")
        });
        // A Word file is a zip too, so only a failed conversion shows that a zip is no document.
        let found = formats.find(probe, &FormatKind::WITH_HEADINGS);
        let (format, _) = found.ok_or_else(|| {
            let message = format!("this is {}, which is no document", probe.mime_type);
            archive.clone().unwrap_or_else(|| formats.unrecognised(message))
        })?;
        let key = Some(self.cache_key()?);
        let text = formats.documents.get(key, DocumentText::size, cancel, || {
            let _memory = cancel.reserve_memory(self.conversion_memory())?;
            let Content::Document(document) = format.open(self.input(0)?, cancel)? else {
                return Err(wrong_content());
            };
            DocumentText::new(document, &self.mask, cancel).map(Arc::new)
        });
        let text = text.map_err(|error| {
            archive.filter(|_| error.kind() == ErrorKind::Invalid).unwrap_or(error)
        })?;
        Ok(MaskedDocument::of(text, self.mask.clone()))
    }

    /// As [`MaskedFile::to_document`], after freeing the memory that the reply has reserved.
    pub(crate) fn open_document(&self, cx: &mut Context) -> Result<MaskedDocument> {
        cx.memory = None;
        self.to_document(cx.formats, cx.cancel)
    }

    /// Room for the bytes, the converter's copy and the result, unless the file is too large.
    fn conversion_memory(&self) -> usize {
        if self.size() <= MAX_DOCUMENT as u64 { 3 * self.size() as usize } else { 0 }
    }

    /// The file as a document, if a read converts it without being asked to.
    pub(crate) fn auto_convert(
        &self,
        selects_lines: bool,
        cx: &mut Context,
    ) -> Result<Option<MaskedDocument>> {
        let may_convert = !self.is_raw && (self.prefers_text() || cx.converts_documents);
        let kind = if may_convert { self.document_kind(cx.formats)? } else { None };
        // A line number in HTML refers to its source, so markup stays as it is for a view of lines.
        let keeps_source = selects_lines && kind == Some(FormatKind::Markup);
        if kind.is_none() || (keeps_source && !self.prefers_text()) {
            return Ok(None);
        }
        if !self.prefers_text() {
            let advice = match self.is_text()? {
                true => "For its source, add `as=raw`.",
                false => "`as=outline` lists its pieces.",
            };
            cx.notify([format!("This is converted to Markdown, as by `as=text`. {advice}")]);
        }
        self.open_document(cx).map(Some)
    }

    /// Waits for the memory that reading the file as data may take.
    pub(crate) fn reserve_data_memory(&self, cx: &mut Context) -> Result<()> {
        cx.reserve_memory(DATA_MEMORY_FACTOR * self.size().min(Json::MAX_SIZE as u64) as usize)
    }

    pub(crate) fn open_data(self, cx: &mut Context) -> Result<MaskedData> {
        let (probe, formats, cancel) = (self.probe()?, cx.formats, cx.cancel);
        let Some((format, _)) = formats.find(probe, &FormatKind::DATA) else {
            if probe.head.is_empty() {
                return Err(Error::invalid("it is empty, so it has no rows or data"));
            } else if !probe.is_text
                && probe.head.contains(&0)
                && media::text_type(&probe.name) != media::PLAIN
            {
                return Err(Error::invalid(
                    "it has NUL bytes, so it counts as binary; remove them, or if it is UTF-16, add encoding=utf-16le",
                ));
            }
            let is_document = self.document_kind(formats)?.is_some();
            return Err(formats.unrecognised(format!(
                "that view applies to tables and structured data, such as CSV, JSON, YAML, TOML or XML, and this is {}; try {}",
                probe.mime_type,
                match (is_document, probe.is_text) {
                    (true, _) => "`as=text`",
                    (false, true) => "`lines`, `grep`, `extract` or `as=meta`",
                    (false, false) => "`as=meta`",
                }
            )));
        };
        self.reserve_data_memory(cx)?;
        if format.kind() == FormatKind::Table {
            let Content::Table(table, query) = format.open(self.input(0)?, cancel)? else {
                return Err(wrong_content());
            };
            let mut table = MaskedTable::new(table, query, self.mask.clone());
            table.file = Some(self);
            return Ok(MaskedData::Table(table));
        }
        // Cache from the second part on, or each part would cost as much as the whole file.
        let key = cx.is_later_part.then(|| self.cache_key()).transpose()?;
        let mask = self.mask.clone();
        let data = formats.data.get(key, JsonData::size, cancel, move || {
            let Content::Json(json) = format.open(self.input(0)?, cancel)? else {
                return Err(wrong_content());
            };
            Ok(Arc::new(JsonData { key, ..JsonData::new(json, self.name(), &self.mask, cancel)? }))
        })?;
        cx.notify(data.notices.clone());
        Ok(MaskedData::Json(MaskedJson::new(data, mask)))
    }

    /// What the file's format adds to `as=meta`, such as the width of an image.
    pub(crate) fn metadata(&self, cx: &Context) -> Result<Map<String, Value>> {
        let Some((format, _)) = cx.formats.find(self.probe()?, &[FormatKind::Metadata]) else {
            return Ok(Map::new());
        };
        let Content::Json(json) = format.open(self.input(0)?, cx.cancel)? else {
            return Err(wrong_content());
        };
        serde_json::from_str(&JsonData::new(json, "", &self.mask, cx.cancel)?.text)
            .map_err(|_| wrong_content())
    }

    /// The file scaled down for a model, if it is an image and the reply goes to a model.
    pub(crate) fn fit_image(&self, cx: &mut Context) -> Result<Option<Self>> {
        let found = cx.formats.find(self.probe()?, &[FormatKind::Image]);
        let Some((room, (format, _))) = cx.budget.image.zip(found) else { return Ok(None) };
        cx.reserve_memory(self.conversion_memory())?;
        let Content::Bytes(item) = format.open(self.input(room)?, cx.cancel)? else {
            return Err(wrong_content());
        };
        let mut image = Self::new(item, self.mask.clone());
        cx.notify(image.take_notices());
        Ok(Some(image))
    }
}
