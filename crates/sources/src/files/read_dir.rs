//! Reads the name and the type of each entry of a folder.

use std::ffi::OsString;
use std::io;

use cap_std::fs::{Dir, FileType};
use resourcery_core::{Cancel, Error, Result};

/// Not cap-std's reader, whose buffer starts smaller than a page. Some FUSE drivers, such as
/// lowntfs-3g, lose the entries that do not fit.
#[cfg(target_os = "linux")]
pub(super) fn each_entry(
    dir: &Dir,
    cancel: &Cancel,
    explain: impl Fn(io::Error) -> Error,
    mut visit: impl FnMut(OsString, FileType),
) -> Result<()> {
    use std::os::unix::ffi::OsStringExt;

    use rustix::fs::{self, Mode, OFlags, RawDir};

    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let handle =
        fs::openat(dir, ".", flags, Mode::empty()).map_err(|error| explain(error.into()))?;
    let mut buffer = Vec::with_capacity(64 * 1024);
    let mut entries = RawDir::new(handle, buffer.spare_capacity_mut());
    while let Some(entry) = entries.next() {
        cancel.check()?;
        let entry = entry.map_err(|error| explain(error.into()))?;
        let name = OsString::from_vec(entry.file_name().to_bytes().to_owned());
        let kind = match entry.file_type() {
            _ if name == "." || name == ".." => None,
            fs::FileType::RegularFile => Some(FileType::file()),
            fs::FileType::Directory => Some(FileType::dir()),
            // Some file systems leave the type out of a folder's entries.
            _ => dir.symlink_metadata(&name).ok().map(|metadata| metadata.file_type()),
        };
        if let Some(kind) = kind {
            visit(name, kind);
        }
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
pub(super) fn each_entry(
    dir: &Dir,
    cancel: &Cancel,
    explain: impl Fn(io::Error) -> Error,
    mut visit: impl FnMut(OsString, FileType),
) -> Result<()> {
    for entry in dir.entries().map_err(&explain)? {
        cancel.check()?;
        let entry = entry.map_err(&explain)?;
        // Some file systems leave the type out of a folder's entries.
        let kind = entry.file_type().ok().filter(|kind| *kind != FileType::unknown());
        if let Some(kind) = kind.or_else(|| Some(entry.metadata().ok()?.file_type())) {
            visit(entry.file_name(), kind);
        }
    }
    Ok(())
}
