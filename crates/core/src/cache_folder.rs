//! The user's cache folder, where search indexes and copies of sites outlast a process.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};

/// The folder of everything that is kept on disk.
pub fn cache_folder() -> Option<PathBuf> {
    Some(choose_native_strategy().ok()?.cache_dir().join("resourcery"))
}

/// A folder that is locked against other processes until this value is dropped.
pub struct LockedFolder {
    pub path: PathBuf,
    _lock: File,
}

impl LockedFolder {
    /// `None` if the folder is in use. The lock file is beside it, so the folder can be removed.
    pub fn lock(path: PathBuf) -> io::Result<Option<Self>> {
        let lock = private_file().create(true).open(path.with_extension("lock"))?;
        if lock.try_lock().is_err() {
            return Ok(None);
        }
        lock.set_modified(SystemTime::now())?;
        Ok(Some(Self { path, _lock: lock }))
    }

    /// Deletes the contents of the folder, and creates it if it is missing.
    pub fn empty(&self) -> io::Result<()> {
        let _ = fs::remove_dir_all(&self.path).or_else(|_| fs::remove_file(&self.path));
        create_private_folder(&self.path)
    }

    /// Deletes the folders in `root` that nobody has locked for `max_age`.
    pub fn remove_unused(root: &Path, max_age: Duration) {
        let is_old = |entry: &fs::DirEntry| {
            entry
                .metadata()
                .and_then(|metadata| metadata.modified())
                .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > max_age))
        };
        let old = fs::read_dir(root).into_iter().flatten().flatten().filter(is_old);
        let is_lock = |path: &PathBuf| path.extension().is_some_and(|end| end == "lock");
        for lock in old.map(|entry| entry.path()).filter(is_lock) {
            if let Ok(Some(folder)) = Self::lock(lock.with_extension("")) {
                let _ = (fs::remove_dir_all(&folder.path), fs::remove_file(lock));
            }
        }
    }
}

/// Creates an owner-only folder, with any that are missing above it.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Options for writing an owner-only file. On Windows, the cache folder's permissions do that.
pub fn private_file() -> fs::OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}
