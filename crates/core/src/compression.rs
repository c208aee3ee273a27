//! Recognises and decodes gzip, Zstandard, xz and bzip2.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::GzDecoder;
use lzma_rust2::XzReader;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use crate::{Error, format_size};

/// Short forms of `.tar.gz` and the like.
const TAR_EXTENSIONS: [&str; 5] = ["tbz", "tbz2", "tgz", "txz", "tzst"];
/// The limit on the earlier text that a decoder keeps in memory. It allows `zstd --long` and
/// `xz -9`.
pub(crate) const MAX_WINDOW_BYTES: u64 = 128 * 1024 * 1024;

/// `a.csv` for `a.csv.gz`, and `a.tar` for `a.tgz`. `None` for a name without such a suffix.
pub fn without_compression_suffix(name: &str) -> Option<Cow<'_, str>> {
    let (stem, extension) = name.rsplit_once('.')?;
    let is_in = |list: &[&str]| list.iter().any(|one| one.eq_ignore_ascii_case(extension));
    match is_in(&Compression::EXTENSIONS) {
        true => Some(stem.into()),
        false => is_in(&TAR_EXTENSIONS).then(|| format!("{stem}.tar").into()),
    }
}

#[derive(Clone, Copy)]
pub enum Compression {
    Bzip2,
    Gzip,
    Xz,
    Zstd,
}

impl Compression {
    pub const EXTENSIONS: [&str; 4] = ["bz2", "gz", "xz", "zst"];
    /// How many leading bytes [`Compression::of`] needs.
    pub const MAGIC_BYTES: u64 = 6;

    pub(crate) fn is_media_type(mime_type: &str) -> bool {
        let subtype = mime_type.strip_prefix("application/").unwrap_or_default();
        ["bzip2", "gzip", "xz", "zstd"].contains(&subtype.trim_start_matches("x-"))
    }

    pub fn of(magic: &[u8]) -> Option<Self> {
        match magic {
            // The header, then the start of a block or of the end.
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, ..]
            | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, ..] => Some(Self::Bzip2),
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            // `pzstd` starts with a skippable frame.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    /// Reads all the members of the file, since appending to a compressed log adds a member.
    pub fn decoder(self, file: impl Read + 'static) -> Box<dyn Read> {
        let packed = BufReader::with_capacity(32 * 1024, file);
        match self {
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(packed)),
            Self::Gzip => Box::new(GzipMembers(Some(GzDecoder::new(packed)))),
            Self::Xz => {
                let limit = (MAX_WINDOW_BYTES / 1024) as u32;
                Box::new(XzStreams(XzReader::new_mem_limit(packed, true, limit)))
            }
            Self::Zstd => {
                let mut frame = FrameDecoder::new();
                frame.set_max_window_size(MAX_WINDOW_BYTES);
                Box::new(ZstdFrames { packed, frame })
            }
        }
    }
}

/// The crate's reader of several members refuses the zeros with which `tar` may pad its output.
struct GzipMembers<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let length = member.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            let has_more = skip_zeros(member.get_mut())?;
            self.0 = self.0.take().filter(|_| has_more).map(|one| GzDecoder::new(one.into_inner()));
        }
        Ok(0)
    }
}

/// Returns whether anything follows the zeros.
fn skip_zeros(reader: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = reader.fill_buf()?;
        match bytes.iter().take_while(|byte| **byte == 0).count() {
            0 => return Ok(!bytes.is_empty()),
            zeros => reader.consume(zeros),
        }
    }
}

fn window_error() -> io::Error {
    io::Error::other(Error::invalid(format!(
        "it needs a window over the limit of {} to decompress; compress it with lighter settings",
        format_size(MAX_WINDOW_BYTES)
    )))
}

/// The crate's own error for a large window does not name the limit.
struct XzStreams<R: Read>(XzReader<R>);

impl<R: Read> Read for XzStreams<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::OutOfMemory => window_error(),
            _ => error,
        })
    }
}

/// The crate's own reader stops after one frame, and does not compare checksums.
struct ZstdFrames<R> {
    packed: R,
    frame: FrameDecoder,
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self { packed, frame } = self;
        while frame.can_collect() == 0 {
            if !frame.is_finished() {
                let one = BlockDecodingStrategy::UptoBlocks(1);
                frame.decode_blocks(&mut *packed, one).map_err(io::Error::other)?;
                continue;
            }
            let written = frame.get_checksum_from_data();
            if written.is_some() && written != frame.get_calculated_checksum() {
                return Err(io::Error::other("its checksum is wrong"));
            }
            if packed.fill_buf()?.is_empty() {
                return Ok(0);
            }
            match frame.reset(&mut *packed) {
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                    length,
                    ..
                })) => drop(io::copy(&mut packed.take(length.into()), &mut io::sink())?),
                Err(FrameDecoderError::WindowSizeTooBig { .. }) => return Err(window_error()),
                started => started.map_err(io::Error::other)?,
            }
        }
        frame.read(buffer)
    }
}
