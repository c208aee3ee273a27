//! A handle to a source's root folder. The operating system confines reads to that folder.

use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, OpenOptions};
use resourcery_core::{Error, Facts, Result, Watch, is_too_recent};

use super::case;
use super::errors::{hidden_error, io_error, not_regular_error};
use super::policy::Policy;

pub(super) struct Root {
    pub(super) dir: Dir,
    /// Canonical.
    pub(super) path: PathBuf,
    pub(super) policy: Arc<Policy>,
    pub(super) watch: Option<Watch>,
}

impl Root {
    pub(super) fn open(
        path: PathBuf,
        policy: &Arc<Policy>,
        watch: Option<&Watch>,
    ) -> Result<Arc<Self>> {
        let dir = Dir::open_ambient_dir(&path, cap_std::ambient_authority())
            .map_err(|error| io_error(error, &path))?;
        Ok(Arc::new(Self { dir, path, policy: policy.clone(), watch: watch.cloned() }))
    }

    /// Opens the folder at `path` if no link is on the way. That takes one system call, whereas
    /// finding the canonical path takes one for each component.
    #[cfg(target_os = "linux")]
    pub(super) fn open_if_canonical(path: &Path, policy: &Arc<Policy>) -> Option<Arc<Self>> {
        use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
        let plain = |part| (part != std::path::Component::ParentDir).then_some(part);
        let path: PathBuf = path.components().map(plain).collect::<Option<_>>()?;
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let open = || openat2(CWD, &path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS).ok();
        let dir = Dir::from(path.is_absolute().then(open)??);
        Some(Arc::new(Self { dir, path, policy: policy.clone(), watch: None }))
    }

    #[cfg(not(target_os = "linux"))]
    pub(super) fn open_if_canonical(_: &Path, _: &Arc<Policy>) -> Option<Arc<Self>> {
        None
    }

    /// Opens a regular file. Neither blocks nor leaves the root, even if the file was replaced by a
    /// pipe or a link after it was checked.
    pub(super) fn open_file(&self, path: &Path) -> Result<(File, Metadata)> {
        let mut options = OpenOptions::new();
        options.read(true).follow(FollowSymlinks::No).nonblock(true);
        let file = self
            .dir
            .open_with(path, &options)
            .map_err(|error| self.open_error(error, path))?
            .into_std();
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(not_regular_error(path));
        }
        Ok((file, metadata))
    }

    /// On Windows, cap-std says that a file such as `aux.c` is missing, although it is listed.
    pub(super) fn open_error(&self, error: io::Error, path: &Path) -> Error {
        let is_reserved = cfg!(windows)
            && error.kind() == io::ErrorKind::NotFound
            && self.path.join(path).symlink_metadata().is_ok();
        match is_reserved {
            true => Error::failed("its name is one that Windows reserves for a device; rename it"),
            false => io_error(error, path),
        }
    }

    pub(super) fn facts(&self, path: &Path) -> Option<Facts> {
        let metadata = self.dir.symlink_metadata(Path::new(".").join(path)).ok()?;
        let modified = metadata.modified().ok().map(cap_std::time::SystemTime::into_std);
        Some(Facts { size: metadata.is_file().then(|| metadata.len()), modified })
    }

    /// Like `file_version`, but does not open the file, which may be a cloud placeholder.
    pub(super) fn stamp(&self, path: &Path) -> Result<u64> {
        let metadata = self.dir.symlink_metadata(path).map_err(|error| io_error(error, path))?;
        let mut hasher = DefaultHasher::new();
        #[cfg(unix)]
        {
            use cap_std::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()).hash(&mut hasher);
            // An edit through another hard link causes no event in this folder.
            self.watch.iter().filter(|_| metadata.nlink() > 1).for_each(Watch::may_miss_changes);
        }
        let modified = metadata.modified().ok().map(cap_std::time::SystemTime::into_std);
        let encoding = self.policy.encoding.map(encoding_rs::Encoding::name);
        (metadata.len(), modified, encoding, is_too_recent(modified).then(std::time::Instant::now))
            .hash(&mut hasher);
        Ok(hasher.finish())
    }

    /// Resolves links and case to the stored path, relative to the root. Fails outside the root.
    pub(super) fn resolve(&self, path: &Path) -> Result<PathBuf> {
        let real = self
            .path
            .join(path)
            .canonicalize()
            .map_err(|_| hidden_error(path, "it is a broken link"))?;
        let within = real
            .strip_prefix(&self.path)
            .map_err(|_| hidden_error(path, "it is a link that leaves the root"))?;
        within.iter().try_fold(PathBuf::new(), |folder, name| {
            Ok(folder.join(self.stored_name(&folder.join(name))?))
        })
    }

    /// The on-disk spelling of the existing `path`'s file name, which the policy must check.
    pub(super) fn stored_name(&self, path: &Path) -> Result<OsString> {
        let absolute = self.path.join(path);
        if !case::may_be_alias(&absolute) {
            return Ok(path.file_name().unwrap_or_default().to_owned());
        }
        self.policy.has_slow_lookups.fetch_or(path.as_os_str().is_ascii(), Ordering::Relaxed);
        case::stored_name(&absolute)
            .ok_or_else(|| hidden_error(path, "its folder does not list that name"))
    }
}
