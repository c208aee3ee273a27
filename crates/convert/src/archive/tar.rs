//! Tar files. A member is stored as it is, so it is read in place.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};

use resourcery_core::{
    BodyReader, Cancel, Container, ContainerEntry, Content, Error, Evidence, FormatKind, Input,
    Member, MemberBytes, Probe, Result, unpack_error,
};
use tar::{Archive, Entry, EntryType};

use super::{is_named, name_text, unix_time};
use crate::definition::{Definition, Reader};

pub(crate) static FORMAT: Definition =
    Definition { kind: FormatKind::Container, recognise, reader: Reader::Direct(open) };

/// The most bytes of one entry's headers. The `tar` crate would read a name of any length.
const MAX_HEADER_BYTES: usize = 1024 * 1024;
const BLOCK: u64 = 512;
/// Writers pad the end to 10 KiB, so this reaches a second archive that was appended with `cat`.
const CHECKED_END: u64 = 16 * 1024;

fn recognise(probe: &Probe) -> Option<Evidence> {
    let has_signature = !probe.is_text && probe.head.get(257..262) == Some(b"ustar");
    has_signature.then_some(Evidence::Signature).or_else(|| is_named(probe, "tar"))
}

fn open(input: Input, cancel: &Cancel) -> Result<Content> {
    let (mut container, header_bytes) = (Container::default(), Cell::new(0));
    let mut archive = Archive::new(Headers { file: input.reader(), read: &header_bytes });
    let mut end = 0;
    for entry in archive.entries_with_seek().map_err(unpack_error)? {
        cancel.check()?;
        header_bytes.set(0);
        let mut entry = entry.map_err(tar_error)?;
        end = entry.raw_file_position().saturating_add(entry.header().entry_size().unwrap_or(0));
        // `git archive` starts with an entry that only describes the archive.
        if entry.header().entry_type().is_pax_global_extensions() {
            continue;
        }
        let sparse_name = sparse_name(&mut entry);
        let found = describe(&entry, sparse_name.is_some());
        let name = sparse_name.map_or_else(|| entry.path_bytes(), Cow::from);
        container.add(&name_text(&name, input.probe.encoding), found)?;
    }
    if end > input.size() {
        return Err(unpack_error(io::Error::other("its last file is cut short")));
    }
    let (mut after, mut file) = (Vec::new(), input.reader());
    file.seek(SeekFrom::Start(end.next_multiple_of(BLOCK)))?;
    file.take(CHECKED_END).read_to_end(&mut after)?;
    if after.is_empty() {
        container.damage = Some("The archive has no end marker, so it may be truncated.");
    } else if end > 0 && after.iter().any(|byte| *byte != 0) {
        container.damage = Some("Data after the archive's end marker is left out, as `tar` would.");
    }
    Ok(Content::Container(container))
}

/// The crate's message quotes the bad header, which may be any bytes of a hidden member.
fn tar_error(error: io::Error) -> Error {
    let is_own =
        error.raw_os_error().is_some() || error.get_ref().is_some_and(|inner| inner.is::<Error>());
    unpack_error(if is_own { error } else { io::Error::other("a tar header is not valid") })
}

/// The real name of a sparse file in the pax format, which stores it under another.
fn sparse_name(entry: &mut Entry<impl Read>) -> Option<Vec<u8>> {
    let mut fields = entry.pax_extensions().ok()??.flatten();
    Some(fields.find(|one| one.key_bytes() == b"GNU.sparse.name")?.value_bytes().to_vec())
}

fn describe(entry: &Entry<impl Read>, is_sparse: bool) -> ContainerEntry {
    let (start, size) = (entry.raw_file_position(), entry.size());
    let member = match entry.header().entry_type() {
        kind if kind.is_dir() || entry.path_bytes().ends_with(b"/") => {
            return ContainerEntry::Folder;
        }
        kind if is_sparse || kind.is_gnu_sparse() => Member::new(size, |_, _| {
            Err(Error::invalid("it is stored as a sparse file; pack it again without `--sparse`"))
        }),
        EntryType::Regular | EntryType::Continuous => {
            Member::new(size, move |_, _| Ok(MemberBytes::Range(start..start.saturating_add(size))))
        }
        _ => return ContainerEntry::Link,
    };
    ContainerEntry::File(Member {
        modified: entry.header().mtime().ok().and_then(unix_time),
        ..member
    })
}

/// Counts what is read, which is only headers, since the members' bytes are skipped by seeking.
struct Headers<'a> {
    file: BodyReader,
    read: &'a Cell<usize>,
}

impl Read for Headers<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.read.get() > MAX_HEADER_BYTES {
            let why = "a tar header is over the limit of 1 MiB";
            return Err(io::Error::other(Error::invalid(why)));
        }
        self.file.read(buffer).inspect(|length| self.read.set(self.read.get() + length))
    }
}

impl Seek for Headers<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
