//! The pages of one column in one row group, decompressed and counted against a limit of memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parquet::basic::{CompressionCodec, Encoding, Type};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescPtr;
use resourcery_core::{Error, Result, format_size};

use super::damage::{carried, damaged, guarded};
use super::window::{File, Window};
use super::{codec, delta};

/// The most that the open pages of a row group may take. DuckDB writes pages of 100 MB.
const MAX_MEMORY: u64 = 512 * 1024 * 1024;

/// What the columns of a row group hold in memory.
#[derive(Default)]
pub(super) struct Memory {
    /// The dictionary and the latest page of each column.
    open: AtomicU64,
    /// Earlier pages, which values of the current rows may come from.
    passed: AtomicU64,
}

impl Memory {
    pub(super) fn start_rows(&self) {
        self.passed.store(0, Relaxed);
    }

    fn left(&self) -> u64 {
        MAX_MEMORY.saturating_sub(self.open.load(Relaxed) + self.passed.load(Relaxed))
    }
}

fn too_large() -> Error {
    Error::invalid(format!(
        "its Parquet pages take more memory than the limit of {}; ask for fewer `columns`, or write it with smaller pages",
        format_size(MAX_MEMORY)
    ))
}

pub(super) struct Pages {
    stored: SerializedPageReader<Window>,
    codec: CompressionCodec,
    column: ColumnDescPtr,
    memory: Arc<Memory>,
    /// The memory that the latest page of data takes.
    latest: u64,
}

impl Pages {
    /// Fetches at least `read_size` bytes at a time.
    pub(super) fn new(
        file: &Arc<dyn File>,
        chunk: &ColumnChunkMetaData,
        read_size: usize,
        memory: Arc<Memory>,
    ) -> Result<Self> {
        if chunk.file_path().is_some_and(|path| !path.is_empty()) {
            return Err(Error::invalid("it only describes other Parquet files; read one of those"));
        }
        // Some writers give an offset of zero for a dictionary that is not there.
        let dictionary = chunk.dictionary_page_offset().filter(|offset| *offset > 0);
        let start = dictionary.unwrap_or(chunk.data_page_offset()) as u64;
        let end = start.checked_add(chunk.compressed_size() as u64);
        let end = end.filter(|end| *end <= file.size());
        let end = end.ok_or_else(|| damaged("a column lies outside the file"))?;
        let window = Window::new(file.clone(), start..end, read_size..MAX_MEMORY as usize);
        let stored = guarded(|| {
            let builder = chunk.clone().into_builder().set_dictionary_page_offset(dictionary);
            let as_stored =
                builder.set_compression_codec(CompressionCodec::UNCOMPRESSED).build()?;
            SerializedPageReader::new(Arc::new(window), &as_stored, 0, None)
        })?;
        let (codec, column) = (chunk.compression_codec(), chunk.column_descr_ptr());
        Ok(Self { stored, codec, column, memory, latest: 0 })
    }

    fn open(&mut self, mut page: Page) -> Result<Page> {
        self.decompress(&mut page)?;
        let size = self.size(&page).ok_or_else(|| damaged("a page is malformed"))?;
        if size > self.memory.left() {
            return Err(too_large());
        }
        self.memory.open.fetch_add(size, Relaxed);
        if page.is_data_page() {
            let passed = std::mem::replace(&mut self.latest, size);
            self.memory.open.fetch_sub(passed, Relaxed);
            self.memory.passed.fetch_add(passed, Relaxed);
        }
        Ok(page)
    }

    fn decompress(&self, page: &mut Page) -> Result<()> {
        let (buf, plain) = match page {
            _ if self.codec == CompressionCodec::UNCOMPRESSED => return Ok(()),
            Page::DataPageV2 { is_compressed: false, .. } => return Ok(()),
            // The second version of pages never compresses levels.
            Page::DataPageV2 {
                buf, def_levels_byte_len: def, rep_levels_byte_len: rep, ..
            } => (buf, *def as usize + *rep as usize),
            Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0),
        };
        if let Some((levels, packed @ [_, ..])) = buf.split_at_checked(plain) {
            let mut content = levels.to_vec();
            if !codec::decompress(self.codec, packed, &mut content, self.memory.left() as usize)? {
                return Err(too_large());
            }
            *buf = content.into();
        }
        Ok(())
    }

    /// The most memory that a page and the values read from it can take.
    fn size(&self, page: &Page) -> Option<u64> {
        let (bytes, count) = (page.buffer().len() as u64, u64::from(page.num_values()));
        let per_value = match self.column.physical_type() {
            Type::BOOLEAN | Type::INT32 | Type::FLOAT => 4,
            Type::INT64 | Type::DOUBLE | Type::INT96 => 12,
            Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY => 32,
        };
        if page.is_dictionary_page() {
            return (count <= 8 * bytes).then_some(bytes + count * per_value);
        }
        // A row is read whole, and one row of a list can have all the values of its pages.
        let in_lists = if self.column.max_rep_level() > 0 { count * (per_value + 4) } else { 0 };
        let expansion = match page.encoding() {
            Encoding::DELTA_BYTE_ARRAY | Encoding::DELTA_LENGTH_BYTE_ARRAY => {
                // Measuring takes time for each value, so it is not tried on too many.
                let measure =
                    || delta::expansion(page.encoding(), self.values(page)?, count as u32);
                if 4 * count > MAX_MEMORY { 4 * count } else { measure()? }
            }
            _ => 0,
        };
        Some(expansion.saturating_add(bytes + in_lists))
    }

    /// What follows the levels in a page of data.
    fn values<'p>(&self, page: &'p Page) -> Option<&'p [u8]> {
        match page {
            Page::DataPage { buf, rep_level_encoding: rep, def_level_encoding: def, .. } => {
                let levels =
                    [(self.column.max_rep_level(), rep), (self.column.max_def_level(), def)];
                levels.iter().filter(|(most, _)| *most > 0).try_fold(
                    &**buf,
                    |rest, (_, encoding)| {
                        // The other encoding of levels was obsolete before there were delta encodings.
                        let (length, rest) =
                            (**encoding == Encoding::RLE).then(|| rest.split_first_chunk())??;
                        rest.get(u32::from_le_bytes(*length) as usize..)
                    },
                )
            }
            Page::DataPageV2 {
                buf, def_levels_byte_len: def, rep_levels_byte_len: rep, ..
            } => buf.get(*def as usize + *rep as usize..),
            Page::DictionaryPage { buf, .. } => Some(buf),
        }
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>, ParquetError> {
        self.stored.get_next_page()?.map(|page| self.open(page).map_err(carried)).transpose()
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>, ParquetError> {
        self.stored.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<(), ParquetError> {
        self.stored.skip_next_page()
    }
}

impl Iterator for Pages {
    type Item = Result<Page, ParquetError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
