//! Detects from metadata whether a file has changed.

use std::fs::{File, Metadata};

use resourcery_core::{Version, hash};

pub(crate) fn file_version(file: &File, metadata: &Metadata) -> Version {
    let id = file_id(file, metadata);
    Version { file: hash(id) as u32, content: hash((id, content_stamp(metadata))) as u32 }
}

/// Changes whenever the file's content may have changed.
pub(super) fn content_stamp(metadata: &Metadata) -> u64 {
    // Copy and sync tools restore the modification time, but cannot restore ctime.
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(windows)]
    let changed = metadata.created().ok();
    hash((changed, metadata.len(), metadata.modified().ok()))
}

#[cfg(unix)]
fn file_id(_: &File, metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

/// Not the creation time: NTFS gives a new log that of the file which just had its name.
#[cfg(windows)]
fn file_id(file: &File, _: &Metadata) -> u64 {
    winapi_util::file::information(file).map_or(0, |information| information.file_index())
}
