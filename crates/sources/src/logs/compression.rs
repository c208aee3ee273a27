//! Recognises and decodes the formats in which rotated logs are compressed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use lzma_rust2::XzReader;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

pub(super) const EXTENSIONS: [&str; 4] = ["bz2", "gz", "xz", "zst"];
/// How many leading bytes [`Compression::of`] needs.
pub(super) const MAGIC_BYTES: u64 = 6;
/// The limit on the earlier text that a decoder keeps in memory. It allows `zstd --long` and
/// `xz -9`.
const MAX_WINDOW_BYTES: u64 = 128 * 1024 * 1024;

#[derive(Clone, Copy)]
pub(super) enum Compression {
    Bzip2,
    Gzip,
    Xz,
    Zstd,
}

impl Compression {
    pub(super) fn of(magic: &[u8]) -> Option<Self> {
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
    pub(super) fn decoder(self, file: File) -> Box<dyn Read> {
        let packed = BufReader::with_capacity(32 * 1024, file);
        match self {
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(packed)),
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(packed)),
            Self::Xz => {
                Box::new(XzReader::new_mem_limit(packed, true, (MAX_WINDOW_BYTES / 1024) as u32))
            }
            Self::Zstd => {
                let mut frame = FrameDecoder::new();
                frame.set_max_window_size(MAX_WINDOW_BYTES);
                Box::new(ZstdFrames { packed, frame })
            }
        }
    }
}

/// The crate's own reader stops after one frame, and does not compare checksums.
struct ZstdFrames {
    packed: BufReader<File>,
    frame: FrameDecoder,
}

impl Read for ZstdFrames {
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
                })) => packed.seek_relative(length.into())?,
                started => started.map_err(io::Error::other)?,
            }
        }
        frame.read(buffer)
    }
}
