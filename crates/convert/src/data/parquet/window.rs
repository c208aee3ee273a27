//! The bytes of one column in one row group, fetched in few reads and never past their end.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};
use resourcery_core::{Input, Result, lock};

use super::damage::{carried, damaged};

/// A file that several threads read at any offset.
pub(super) trait File: Send + Sync {
    fn size(&self) -> u64;

    /// The range must be within the file.
    fn read(&self, range: Range<u64>) -> Result<Bytes>;
}

impl File for Input {
    fn size(&self) -> u64 {
        self.size()
    }

    fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let (mut reader, mut bytes) = (self.reader(), vec![0; (range.end - range.start) as usize]);
        reader.seek(SeekFrom::Start(range.start))?;
        reader.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

#[derive(Clone)]
pub(super) struct Window {
    file: Arc<dyn File>,
    /// From where [`Read`] continues, to the end of the column.
    range: Range<u64>,
    /// The least that a read fetches, and the most that one may ask for.
    sizes: Range<usize>,
    /// The offset and the bytes of the last fetch.
    fetched: Arc<Mutex<(u64, Bytes)>>,
}

impl Window {
    pub(super) fn new(file: Arc<dyn File>, range: Range<u64>, sizes: Range<usize>) -> Self {
        Self { file, range, sizes, fetched: Arc::default() }
    }

    fn fetch(&self, start: u64, length: usize) -> Result<Bytes> {
        let end = start.saturating_add(length as u64);
        if end > self.range.end || length > self.sizes.end {
            return Err(damaged("a page is longer than its column, or than any that is read"));
        }
        let (offset, bytes) = &mut *lock(&self.fetched);
        if start < *offset || end > *offset + bytes.len() as u64 {
            let end = end.max(start + self.sizes.start as u64).min(self.range.end);
            (*offset, *bytes) = (start, self.file.read(start..end)?);
        }
        Ok(bytes.slice((start - *offset) as usize..(end - *offset) as usize))
    }
}

impl Read for Window {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.range.end.saturating_sub(self.range.start) as usize);
        let bytes = self.fetch(self.range.start, length).map_err(io::Error::other)?;
        buffer[..length].copy_from_slice(&bytes);
        self.range.start += length as u64;
        Ok(length)
    }
}

impl Length for Window {
    fn len(&self) -> u64 {
        self.range.end
    }
}

impl ChunkReader for Window {
    type T = Self;

    fn get_read(&self, start: u64) -> Result<Self, ParquetError> {
        Ok(Self { range: start..self.range.end, ..self.clone() })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        self.fetch(start, length).map_err(carried)
    }
}
