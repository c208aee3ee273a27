//! One file of a stream as it is stored: what its first lines tell, and unpacking it.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::Timestamp;
use resourcery_core::{
    Cancel, Compression, Error, Result, Version, format_size, is_too_recent, lock,
};
use resourcery_loglines::Format;
use tempfile::SpooledData;

use super::text::Text;
use crate::files::{file_version, io_error};

/// A file with no timestamp in this many leading bytes is treated as having none.
const HEAD_BYTES: u64 = 256 * 1024;
/// Limits both the unpacked size of one file and the total size of the cache.
const MAX_UNPACKED_BYTES: u64 = 4 * 1024 * 1024 * 1024;
const MAX_CACHED_FILES: usize = 64;
/// Unpacked text up to this size stays in memory rather than in a temporary file.
const MAX_IN_MEMORY_BYTES: usize = 256 * 1024;
/// Twice the files of a stream.
const MAX_CACHED_HEADS: usize = 1000;

/// Decompressed or decoded files, most recently used last. The text is in unnamed temporary files,
/// which disappear when the process exits.
#[derive(Default)]
pub(super) struct UnpackCache(Mutex<Vec<(Version, Arc<Text>)>>);

/// The latest head of each file, by [`Version::file`]. Each part of a read orders all the files by
/// their heads, and bzip2 and Zstandard decode up to megabytes before they give the first line.
#[derive(Default)]
pub(super) struct HeadCache(Mutex<HashMap<u32, (Version, Storage, Head)>>);

/// What the first lines of a file tell.
#[derive(Clone, Default)]
struct Head {
    /// The checksum of the first line that is not blank.
    first_line: Option<u32>,
    first_time: Option<Timestamp>,
    zone_notice: Option<String>,
    lead: Vec<u8>,
}

pub(super) struct Segment {
    pub(super) path: PathBuf,
    file: Arc<File>,
    /// The size on disk, before any decompression.
    pub(super) size: u64,
    pub(super) version: Version,
    /// Unchanged when the file is renamed or grows. Changes when it is truncated and rewritten.
    pub(super) identity: u32,
    pub(super) modified: Timestamp,
    /// Whether another write could still leave `version` as it is.
    pub(super) is_recent: bool,
    pub(super) first_time: Option<Timestamp>,
    /// Says that the zone of `first_time` was guessed.
    pub(super) zone_notice: Option<String>,
    /// The lines before its first entry, which may continue the last entry of the file before.
    pub(super) lead: Vec<u8>,
    pub(super) is_blank: bool,
    storage: Storage,
}

#[derive(Clone, Copy, Default)]
struct Storage {
    compression: Option<Compression>,
    encoding: Option<&'static Encoding>,
    /// The length of the byte-order mark, or `None` if the file must be unpacked to be read.
    plain_start: Option<u64>,
}

impl Storage {
    fn of(file: &File, encoding: Option<&'static Encoding>) -> Result<Self> {
        let mut magic = Vec::new();
        file.take(Compression::MAGIC_BYTES).read_to_end(&mut magic)?;
        let (bom_encoding, start) = Encoding::for_bom(&magic).unzip();
        let compression = Compression::of(&magic);
        let is_plain = compression.is_none()
            && bom_encoding.or(encoding).is_none_or(|encoding| encoding == UTF_8);
        Ok(Self {
            compression,
            encoding,
            plain_start: is_plain.then_some(start.unwrap_or(0) as u64),
        })
    }
}

impl Segment {
    pub(super) fn open(
        path: &Path,
        format: &Format,
        encoding: Option<&'static Encoding>,
        head_cache: &HeadCache,
    ) -> Result<Self> {
        let file = File::open(path).map_err(|error| io_error(error, path))?;
        let metadata = file.metadata()?;
        let mut segment = Self {
            path: path.to_owned(),
            size: metadata.len(),
            version: file_version(&file, &metadata),
            identity: 0,
            modified: metadata
                .modified()
                .ok()
                .and_then(|time| time.try_into().ok())
                .unwrap_or_else(Timestamp::now),
            is_recent: is_too_recent(metadata.modified().ok()),
            first_time: None,
            zone_notice: None,
            lead: Vec::new(),
            is_blank: true,
            storage: Storage::default(),
            file: Arc::new(file),
        };
        let head;
        let cached = lock(&head_cache.0).get(&segment.version.file).cloned();
        if let Some((_, storage, own)) = cached.filter(|(version, ..)| *version == segment.version)
        {
            (segment.storage, head) = (storage, own);
        } else {
            segment.storage = Storage::of(&segment.file, encoding)?;
            head = segment.read_head(format)?;
            let mut heads = lock(&head_cache.0);
            if heads.len() >= MAX_CACHED_HEADS {
                heads.clear();
            }
            if !segment.is_recent {
                heads
                    .insert(segment.version.file, (segment.version, segment.storage, head.clone()));
            }
        }
        segment.identity = segment.version.file ^ head.first_line.unwrap_or(0);
        segment.is_blank = head.first_line.is_none();
        (segment.first_time, segment.zone_notice) = (head.first_time, head.zone_notice);
        segment.lead = head.lead;
        Ok(segment)
    }

    fn read_head(&mut self, format: &Format) -> Result<Head> {
        let (parser, mut head) = (format.line_parser(self.modified), Head::default());
        let mut reader = BufReader::new(self.decoded()?.take(HEAD_BYTES));
        let (mut text, mut has_entry) = (Vec::new(), false);
        while reader.read_until(b'\n', &mut text).is_ok_and(|length| length > 0) {
            let whole = std::mem::take(&mut text);
            let line = whole.strip_suffix(b"\n").unwrap_or(&whole);
            for info in line.split(|byte| *byte == b'\r').map(|line| parser.parse(line, true)) {
                head.first_time = head.first_time.or(info.time);
                has_entry |= info.time.is_some() || info.level.is_some();
            }
            if !has_entry {
                head.lead.extend_from_slice(&whole);
            }
            if line.trim_ascii().is_empty() {
                continue;
            }
            if head.first_line.is_none()
                && line.trim_ascii_end().contains(&b'\r')
                && line.len() as u64 >= HEAD_BYTES.min(self.size).saturating_sub(3)
            {
                self.storage.plain_start = None;
            }
            head.first_line.get_or_insert_with(|| crc32fast::hash(line));
            if head.first_time.is_some() {
                break;
            }
        }
        // So long a text without an entry is a log of its own, in an unknown format.
        if head.lead.len() as u64 >= HEAD_BYTES {
            head.lead = Vec::new();
        }
        Ok(Head { zone_notice: parser.zone_notice(), ..head })
    }

    /// Reads the file from its start, decompressed and decoded to UTF-8.
    fn decoded(&self) -> Result<impl Read + use<>> {
        let mut file = self.file.try_clone()?;
        file.rewind()?;
        let bytes = match self.storage.compression {
            Some(compression) => compression.decoder(file),
            None => Box::new(file),
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        Ok(decoder
            .encoding(self.storage.encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes))
    }

    pub(super) fn is_plain(&self) -> bool {
        self.storage.plain_start.is_some()
    }

    pub(super) fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(super) fn text(&self, unpack_cache: &UnpackCache, cancel: &Cancel) -> Result<Arc<Text>> {
        if let Some(start) = self.storage.plain_start {
            return Ok(Arc::new(Text::in_file(self.file.clone(), start..self.size.max(start))));
        }
        let cached = lock(&unpack_cache.0)
            .extract_if(.., |(version, _)| version.file == self.version.file)
            .last();
        let text = match cached.filter(|(version, _)| *version == self.version) {
            Some((_, text)) => text,
            None => Arc::new(self.unpack(cancel)?),
        };
        let mut cache = lock(&unpack_cache.0);
        cache.push((self.version, text.clone()));
        while cache.len() > MAX_CACHED_FILES
            || cache.iter().map(|(_, text)| text.range.end).sum::<u64>() > MAX_UNPACKED_BYTES
        {
            cache.remove(0);
        }
        Ok(text)
    }

    fn unpack(&self, cancel: &Cancel) -> Result<Text> {
        let failed = |why: &dyn std::fmt::Display| {
            Error::failed(format!("{} is left out, as it cannot be unpacked: {why}.", self.name()))
        };
        let (mut decoded, mut copy) =
            (self.decoded()?, tempfile::spooled_tempfile(MAX_IN_MEMORY_BYTES));
        let (mut chunk, mut size, mut has_line_feeds) = (Vec::new(), 0, None);
        loop {
            cancel.check()?;
            chunk.clear();
            if (&mut decoded)
                .take(HEAD_BYTES)
                .read_to_end(&mut chunk)
                .map_err(|error| failed(&error))?
                == 0
            {
                return Ok(match copy.into_inner() {
                    SpooledData::InMemory(bytes) => Text::in_memory(bytes.into_inner()),
                    SpooledData::OnDisk(file) => Text::in_file(Arc::new(file), 0..size),
                });
            }
            // Some devices end lines with a carriage return alone.
            if !*has_line_feeds.get_or_insert_with(|| chunk.contains(&b'\n')) {
                chunk.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
            }
            size += chunk.len() as u64;
            if size > MAX_UNPACKED_BYTES {
                return Err(failed(&format!(
                    "it is over the limit of {}",
                    format_size(MAX_UNPACKED_BYTES)
                )));
            }
            copy.write_all(&chunk).map_err(|error| failed(&error))?;
        }
    }
}

/// A notice that names the files without readable timestamps, and says what `happens` to them.
/// It fails if no file has any.
pub(super) fn check_times<'a>(
    mut segments: impl Iterator<Item = &'a Segment> + Clone,
    happens: &str,
) -> Result<Option<String>> {
    let untimed = segments.clone().filter(|one| !one.is_blank && one.first_time.is_none());
    let names = Vec::from_iter(untimed.map(Segment::name)).join(", ");
    let advice = "set `time_format` on the source, as in time_format = \"%d.%m.%Y %H:%M:%S\"";
    match segments.any(|segment| segment.first_time.is_some()) {
        _ if names.is_empty() => Ok(None),
        true => {
            Ok(Some(format!("No time can be read in {names}, so that is {happens}; {advice}.")))
        }
        false => Err(Error::invalid(format!("the times in this log cannot be read; {advice}"))),
    }
}
