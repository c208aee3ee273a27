//! The members of a zip archive, as streams that are cut into pieces.

use std::collections::HashMap;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use resourcery_core::{BodyReader, Cancel, Error, Result, format_size};
use zip::{CompressionMethod, ZipArchive};

use crate::damage::ENCRYPTED_MESSAGE;
use crate::workbook::cell::{damaged, past_limit};

const MAX_PART: u64 = 4 * 1024 * 1024 * 1024;
/// A piece has about this many bytes, unless one row takes more.
const PIECE_BYTES: usize = if cfg!(test) { 512 } else { 512 * 1024 };
const MAX_PIECE: usize = 64 * 1024 * 1024;
const READ_BYTES: usize = 256 * 1024;

pub(super) fn not_a_workbook() -> Error {
    Error::invalid("this is no Excel or OpenDocument workbook; try `as=text` or `as=meta`")
}

pub(super) struct Archive {
    zip: ZipArchive<BufReader<BodyReader>>,
    file: BodyReader,
    /// The index of each member, by its [`key`].
    members: HashMap<String, usize>,
}

/// Writers differ in letter case and slashes, even within one file.
fn key(name: &str) -> String {
    name.replace('\\', "/").trim_start_matches('/').to_lowercase()
}

impl Archive {
    pub(super) fn open(file: BodyReader) -> Result<Self> {
        let zip = ZipArchive::new(BufReader::new(file.clone())).map_err(damaged)?;
        let members =
            (0..zip.len()).filter_map(|index| Some((key(zip.name_for_index(index)?), index)));
        Ok(Self { members: members.collect(), zip, file })
    }

    pub(super) fn part(&mut self, name: &str) -> Result<Option<Part>> {
        let Some(index) = self.members.get(&key(name)) else { return Ok(None) };
        let member = self.zip.by_index_raw(*index).map_err(damaged)?;
        if member.encrypted() {
            return Err(Error::invalid(ENCRYPTED_MESSAGE));
        }
        let mut start = self.file.clone();
        start.seek(SeekFrom::Start(member.data_start().unwrap_or_default()))?;
        let part = Part {
            start,
            stored_size: member.compressed_size(),
            is_deflated: member.compression() != CompressionMethod::Stored,
            size: member.size(),
            checksum: member.crc32(),
        };
        part.within(MAX_PART).map(Some)
    }
}

/// A member of an archive, which any number of readers can read at once.
pub(in crate::workbook) struct Part {
    start: BodyReader,
    stored_size: u64,
    is_deflated: bool,
    size: u64,
    checksum: u32,
}

impl Part {
    /// Fails if the part unpacks to more than `limit` bytes.
    pub(super) fn within(self, limit: u64) -> Result<Self> {
        if self.size > limit {
            return Err(past_limit(format_args!("{} for this piece of it", format_size(limit))));
        }
        Ok(self)
    }

    /// The unpacked bytes. XML in UTF-16 becomes UTF-8.
    pub(in crate::workbook) fn reader(&self) -> impl Read + use<> {
        let stored =
            BufReader::with_capacity(READ_BYTES, self.start.clone().take(self.stored_size));
        let unpacked: Box<dyn Read> =
            if self.is_deflated { Box::new(DeflateDecoder::new(stored)) } else { Box::new(stored) };
        let checked = Checked(CrcReader::new(unpacked.take(self.size)), self.checksum);
        encoding_rs_io::DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(checked)
    }

    /// The bytes in pieces. Given some bytes, `cut` finds the last place where a piece can end.
    pub(super) fn pieces(
        &self,
        cut: impl Fn(&[u8]) -> Option<usize>,
        cancel: &Cancel,
    ) -> impl Iterator<Item = Result<Vec<u8>>> {
        let (mut reader, mut rest) = (self.reader(), Vec::new());
        let mut next = move || loop {
            cancel.check()?;
            let wanted = rest.len().min(MAX_PIECE.saturating_sub(rest.len())).max(PIECE_BYTES);
            rest.reserve(wanted);
            if (&mut reader).take(wanted as u64).read_to_end(&mut rest)? < wanted {
                return Ok((!rest.is_empty()).then(|| std::mem::take(&mut rest)));
            }
            if let Some(end) = cut(&rest).filter(|end| *end > 0) {
                let after = rest.split_off(end);
                return Ok(Some(std::mem::replace(&mut rest, after)));
            }
            if rest.len() >= MAX_PIECE {
                let limit = format_size(MAX_PIECE as u64);
                return Err(past_limit(format_args!("{limit} for one row, as stored")));
            }
        };
        std::iter::from_fn(move || next().transpose())
    }
}

/// A reader that fails at its end, unless the bytes had this checksum.
struct Checked<R>(CrcReader<R>, u32);

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer) {
            Ok(0) if !buffer.is_empty() && self.0.crc().sum() != self.1 => {
                Err(io::Error::other(damaged("a checksum is wrong")))
            }
            // Any other kind of error is the decoder's, and not the source's.
            Err(error) if error.kind() != io::ErrorKind::Other => {
                Err(io::Error::other(damaged(error)))
            }
            outcome => outcome,
        }
    }
}
