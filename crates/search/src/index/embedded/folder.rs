//! Choosing, locking and cleaning up the folders that hold indexes.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use resourcery_core::hash;

use crate::index::FORMAT_VERSION;

/// How many servers with one identity can each have an index on disk at once.
const MAX_SLOTS: usize = 8;
const MAX_UNUSED_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// The folder of all indexes.
pub fn cache_folder() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("resourcery"))
}

/// An index folder, locked against other processes until this value is dropped.
pub(super) struct IndexFolder {
    pub(super) path: PathBuf,
    _lock: File,
}

impl IndexFolder {
    /// Locks the first free folder for `identity`. Servers never share an index, since what each
    /// may see and must mask can differ at any moment.
    pub(super) fn claim(identity: &str) -> io::Result<Self> {
        let root = cache_folder()
            .ok_or_else(|| io::Error::other("there is no cache folder"))?
            .join("search");
        create_private_folder(&root)?;
        let name = hash((FORMAT_VERSION, env!("CARGO_PKG_VERSION"), identity));
        let mut folders = (0..MAX_SLOTS)
            .filter_map(|slot| Self::lock(root.join(format!("{name:016x}-{slot}"))).transpose());
        let folder = folders
            .next()
            .unwrap_or_else(|| Err(io::Error::other("other servers use all its places")))?;
        remove_unused(&root);
        Ok(folder)
    }

    /// `None` if the folder is in use. The lock file is beside it, so the folder can be removed.
    fn lock(path: PathBuf) -> io::Result<Option<Self>> {
        let lock = private_file().create(true).open(path.with_extension("lock"))?;
        if lock.try_lock().is_err() {
            return Ok(None);
        }
        lock.set_modified(SystemTime::now())?;
        Ok(Some(Self { path, _lock: lock }))
    }

    /// Deletes the contents of the folder, and creates it if it is missing.
    pub(super) fn empty(&self) -> io::Result<()> {
        let _ = fs::remove_dir_all(&self.path).or_else(|_| fs::remove_file(&self.path));
        create_private_folder(&self.path)
    }
}

fn remove_unused(root: &Path) {
    let is_old = |entry: &fs::DirEntry| {
        entry
            .metadata()
            .and_then(|metadata| metadata.modified())
            .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > MAX_UNUSED_AGE))
    };
    let locks =
        fs::read_dir(root).into_iter().flatten().flatten().filter(is_old).map(|entry| entry.path());
    for lock in locks.filter(|path| path.extension().is_some_and(|extension| extension == "lock")) {
        if let Ok(Some(folder)) = IndexFolder::lock(lock.with_extension("")) {
            let _ = (fs::remove_dir_all(&folder.path), fs::remove_file(lock));
        }
    }
}

fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Options for writing an owner-only file. On Windows, the cache folder's permissions do that.
pub(super) fn private_file() -> fs::OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}
