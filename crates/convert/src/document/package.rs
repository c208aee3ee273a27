//! Reads and rewrites the XML inside a zipped office file, to get details that anydoc omits.

use std::collections::HashMap;
use std::io::{Cursor, Read, Write};

use resourcery_core::Result;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::damage::damaged;
use crate::relationships::Relationships;
use crate::xml_nodes::{Node, each_node};

/// Total over all that is read. anydoc has limits of its own.
const MAX_UNPACKED_BYTES: u64 = 256 * 1024 * 1024;
const MAX_ENTRY_BYTES: u64 = 128 * 1024 * 1024;

pub(super) struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    remaining_bytes: u64,
    replaced: HashMap<String, String>,
}

impl<'a> Package<'a> {
    pub(super) fn open(bytes: &'a [u8]) -> Option<Self> {
        Some(Self {
            archive: ZipArchive::new(Cursor::new(bytes)).ok()?,
            remaining_bytes: MAX_UNPACKED_BYTES,
            replaced: HashMap::new(),
        })
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.archive.file_names().map(str::to_owned).collect()
    }

    /// The text of an entry, which is empty if there is no such entry.
    pub(super) fn text(&mut self, name: &str) -> Result<String> {
        if let Some(text) = self.replaced.get(name) {
            return Ok(text.clone());
        }
        let Some(index) = self.archive.index_for_name(name) else { return Ok(String::new()) };
        let entry = self.archive.by_index(index).map_err(damaged)?;
        let (size, mut bytes) = (entry.size(), Vec::new());
        if size > self.remaining_bytes.min(MAX_ENTRY_BYTES) {
            return Err(damaged("a piece is too large"));
        }
        self.remaining_bytes -= size;
        entry.take(size).read_to_end(&mut bytes).map_err(damaged)?;
        let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes);
        str::from_utf8(bytes).map(str::to_owned).map_err(damaged)
    }

    pub(super) fn each_node(&mut self, name: &str, mut visit: impl FnMut(Node)) -> Result<()> {
        each_node(self.text(name)?.as_bytes(), |node| {
            visit(node);
            Ok(())
        })
    }

    /// The relationships of the entry `name`, or with `""` those of the package.
    pub(super) fn relationships(&mut self, name: &str) -> Result<Relationships> {
        let mut all = Relationships::default();
        self.each_node(&Relationships::location(name), |node| all.add(name, &node))?;
        Ok(all)
    }

    /// The name of the entry that holds the document's body or lists its slides.
    pub(super) fn main_entry(&mut self, usual: &str) -> Result<String> {
        Ok(self.relationships("")?.path_of("officeDocument").unwrap_or_else(|| usual.to_owned()))
    }

    pub(super) fn replace(&mut self, name: &str, text: String) {
        self.replaced.insert(name.to_owned(), text);
    }

    /// A copy of the archive with the replaced entries, if there are any.
    pub(super) fn rewritten(mut self) -> Option<Vec<u8>> {
        if self.replaced.is_empty() {
            return None;
        }
        let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        for index in 0..self.archive.len() {
            match self.replaced.remove_entry(self.archive.name_for_index(index)?) {
                Some((name, text)) => {
                    copy.start_file(name, stored).ok()?;
                    copy.write_all(text.as_bytes()).ok()?;
                }
                None => copy.raw_copy_file(self.archive.by_index_raw(index).ok()?).ok()?,
            }
        }
        Some(copy.finish().ok()?.into_inner())
    }
}
