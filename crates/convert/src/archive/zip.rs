//! Zip files. Listing one reads only the directory at its end, so it is cheap in a bucket too.

use std::io::{self, BufReader, Read};

use deflate64::Deflate64Decoder;
use encoding_rs::Encoding;
use flate2::bufread::DeflateDecoder;
use rawzip::extra_fields::ExtraFieldId;
use rawzip::time::ZipDateTimeKind;
use rawzip::{
    CompressionMethod, ErrorKind, MAX_CENTRAL_DIRECTORY_RECORD_SIZE, ReaderAt, ZipArchive,
    ZipArchiveEntryWayfinder, ZipFileHeaderRecord,
};
use resourcery_core::{
    Body, BodyReader, Cancel, Compression, Container, ContainerEntry, Content, Error, Evidence,
    FormatKind, Input, Member, MemberBytes, Probe, Result, unpack_error,
};

use super::{is_named, name_text, unix_time};
use crate::definition::{Definition, Reader};
use crate::document::is_document_type;

pub(crate) static FORMAT: Definition =
    Definition { kind: FormatKind::Container, recognise, reader: Reader::Direct(open) };

/// A smaller member is copied even if it is not compressed, so that its checksum is compared.
const MIN_IN_PLACE: u64 = 64 * 1024 * 1024;
const READ_BYTES: usize = 256 * 1024;

fn recognise(probe: &Probe) -> Option<Evidence> {
    // An Office file is a zip too, but its parts would show what is hidden in the document.
    let is_zip = probe.head.starts_with(b"PK\x03\x04") || probe.head.starts_with(b"PK\x05\x06");
    let has_signature = is_zip && !is_document_type(&probe.mime_type);
    has_signature.then_some(Evidence::Signature).or_else(|| is_named(probe, "zip"))
}

fn open(input: Input, cancel: &Cancel) -> Result<Content> {
    let (archive, mut container) = (locate(input.reader())?, Container::default());
    let mut buffer = vec![0; MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
    let (mut records, mut count) = (archive.entries(&mut buffer), 0);
    while let Some(record) = records.next_entry().map_err(zip_error)? {
        cancel.check()?;
        count += 1;
        let path = path_of(&record, input.probe.encoding);
        let entry = match record.mode().is_symlink() {
            true => ContainerEntry::Link,
            false if path.ends_with(['/', '\\']) => ContainerEntry::Folder,
            false => ContainerEntry::File(member(&record)),
        };
        container.add(&path, entry)?;
    }
    if count < archive.entries_hint() {
        return Err(unpack_error(io::Error::other("its directory lacks some entries")));
    }
    Ok(Content::Container(container))
}

fn locate(file: BodyReader) -> Result<ZipArchive<impl ReaderAt>> {
    ZipArchive::from_seekable(file, &mut [0; 4096]).map_err(zip_error)
}

fn zip_error(error: rawzip::Error) -> Error {
    unpack_error(match error.into_kind() {
        ErrorKind::IO(error) => error,
        other => io::Error::other(other.to_string()),
    })
}

fn path_of(record: &ZipFileHeaderRecord, encoding: &'static Encoding) -> String {
    let (path, mut fields) = (record.file_path(), record.extra_fields());
    // The field has a version and a checksum before the name.
    let unicode = fields.find(|(id, _)| *id == ExtraFieldId::INFO_ZIP_UNICODE_PATH);
    let unicode = unicode.and_then(|(_, field)| field.get(5..)).filter(|name| !name.is_empty());
    name_text(unicode.unwrap_or(path.as_bytes()), encoding)
}

fn member(record: &ZipFileHeaderRecord) -> Member {
    let (place, method) = (record.wayfinder(), record.compression_method());
    let is_encrypted = record.flags().is_encrypted();
    let open = move |file: &Body, _: &Cancel| match is_encrypted {
        true => Err(Error::invalid("it is encrypted; pack it again without a password")),
        false => bytes_of(file, place, method),
    };
    // The older kind of time has no zone, so it would be a guess.
    let modified = match record.last_modified() {
        ZipDateTimeKind::Utc(time) => unix_time(time.to_unix()),
        ZipDateTimeKind::Local(_) => None,
    };
    Member { modified, ..Member::new(record.uncompressed_size_hint(), open) }
}

fn bytes_of(
    file: &Body,
    place: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
) -> Result<MemberBytes> {
    let archive = locate(file.reader_at(0))?;
    let entry = archive.get_entry(place).map_err(zip_error)?;
    let (start, end) = entry.compressed_data_range();
    let packed = BufReader::with_capacity(READ_BYTES, file.reader_at(start).take(end - start));
    let unpacked: Box<dyn Read> = match method {
        CompressionMethod::STORE if end - start >= MIN_IN_PLACE => {
            return Ok(MemberBytes::Range(start..end));
        }
        CompressionMethod::STORE => Box::new(packed),
        CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(packed)),
        CompressionMethod::DEFLATE64 => Box::new(Deflate64Decoder::with_buffer(packed)),
        CompressionMethod::BZIP2 => Compression::Bzip2.decoder(packed),
        CompressionMethod::XZ => Compression::Xz.decoder(packed),
        CompressionMethod::ZSTD => Compression::Zstd.decoder(packed),
        other => {
            return Err(Error::invalid(format!(
                "it is compressed with {other}, which cannot be read; pack it again with Deflate"
            )));
        }
    };
    Ok(MemberBytes::Stream(Box::new(entry.verifying_reader(unpacked))))
}
