//! Reads the name and the type of each entry of a folder.

use std::ffi::OsString;
use std::path::Path;

use cap_std::fs::{Dir, FileType};
use resourcery_core::{Cancel, Result};

use super::errors::io_error;

/// Not cap-std's reader, whose buffer starts smaller than a page. Some FUSE drivers, such as
/// lowntfs-3g, lose the entries that do not fit.
#[cfg(target_os = "linux")]
pub(super) fn each_entry(
    dir: &Dir,
    folder: &Path,
    cancel: &Cancel,
    mut visit: impl FnMut(OsString, FileType),
) -> Result<()> {
    use std::os::unix::ffi::OsStringExt;

    use rustix::fs::{self, Mode, OFlags, RawDir};

    let explain = |error: rustix::io::Errno| io_error(error.into(), folder);
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let handle = fs::openat(dir, ".", flags, Mode::empty()).map_err(explain)?;
    let mut buffer = Vec::with_capacity(64 * 1024);
    let mut entries = RawDir::new(handle, buffer.spare_capacity_mut());
    while let Some(entry) = entries.next() {
        cancel.check()?;
        let entry = entry.map_err(explain)?;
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
    folder: &Path,
    cancel: &Cancel,
    mut visit: impl FnMut(OsString, FileType),
) -> Result<()> {
    let explain = |error| io_error(error, folder);
    // On Windows, cap-std lists by path too, but under Wine it cannot find a long one.
    #[cfg(windows)]
    let entries = folder.read_dir();
    #[cfg(not(windows))]
    let entries = dir.entries();
    for entry in entries.map_err(explain)? {
        cancel.check()?;
        let entry = entry.map_err(explain)?;
        let kind = match entry.file_type() {
            Ok(kind) if kind.is_file() => Some(FileType::file()),
            Ok(kind) if kind.is_dir() => Some(FileType::dir()),
            _ => dir.symlink_metadata(entry.file_name()).ok().map(|metadata| metadata.file_type()),
        };
        if let Some(kind) = kind {
            visit(entry.file_name(), kind);
        }
    }
    Ok(())
}
