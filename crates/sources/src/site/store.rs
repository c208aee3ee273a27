//! A site's copy on disk: an index, and one file for each text.
//!
//! A text's file is named after its digest, so nothing that a site sends becomes part of a path.
//! Files are replaced by renaming and checked when they are read. So they need no `fsync`, and any
//! number of processes can read while one writes.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use resourcery_core::{LockedFolder, cache_folder, create_private_folder};
use tempfile::{NamedTempFile, TempDir};
use xxhash_rust::xxh3::xxh3_64;

use super::index::{Index, Text, TextKind};

/// Raise this when the index or the conversion changes, so that sites are fetched anew.
const FORMAT_VERSION: u32 = 2;
const INDEX: &str = "index";
const MAX_UNUSED_AGE: Duration = Duration::from_secs(365 * 24 * 60 * 60);

pub(super) struct Store {
    folder: PathBuf,
    /// Present if the cache folder cannot be used, with the reason.
    pub(super) temporary: Option<(TempDir, io::Error)>,
}

/// Changes whenever the index is saved.
pub(super) type IndexVersion = Option<(SystemTime, u64)>;

impl Store {
    /// All processes with the same `identity` share one copy.
    pub(super) fn open(identity: &str) -> io::Result<Self> {
        let name = format!("{:016x}-{FORMAT_VERSION}", xxh3_64(identity.as_bytes()));
        let in_cache = || {
            let root = cache_folder().ok_or_else(|| io::Error::other("there is none"))?;
            let (root, folder) = (root.join("sites"), root.join("sites").join(&name));
            create_private_folder(&root)?;
            // Locking marks the copy as used.
            let _lock = LockedFolder::lock(folder.clone())?;
            LockedFolder::remove_unused(&root, MAX_UNUSED_AGE);
            Ok(Self { folder, temporary: None })
        };
        in_cache().or_else(|error: io::Error| {
            let root = tempfile::tempdir()?;
            Ok(Self { folder: root.path().join(&name), temporary: Some((root, error)) })
        })
    }

    /// The right to save the index. `None` if another process has it.
    pub(super) fn lock(&self) -> io::Result<Option<LockedFolder>> {
        if self.folder.is_file() {
            fs::remove_file(&self.folder)?;
        }
        create_private_folder(&self.folder)?;
        LockedFolder::lock(self.folder.clone())
    }

    fn write(&self, name: &str, parts: &[&[u8]]) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(&self.folder).or_else(|_| {
            create_private_folder(&self.folder)?;
            NamedTempFile::new_in(&self.folder)
        })?;
        parts.iter().try_for_each(|part| file.write_all(part))?;
        // Unlike `persist`, `rename` can replace a file that a reader has open on Windows 10.
        let draft = file.into_temp_path().keep()?;
        fs::rename(&draft, self.folder.join(name)).inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    pub(super) fn index_version(&self) -> IndexVersion {
        let metadata = fs::metadata(self.folder.join(INDEX)).ok()?;
        Some((metadata.modified().ok()?, metadata.len()))
    }

    /// `None` if the index is missing or damaged.
    pub(super) fn load_index(&self) -> Option<Index> {
        let bytes = fs::read(self.folder.join(INDEX)).ok()?;
        let (digest, data) = bytes.split_first_chunk()?;
        (u64::from_le_bytes(*digest) == xxh3_64(data)).then(|| postcard::from_bytes(data).ok())?
    }

    /// `data` is an [`Index`] in postcard's format.
    pub(super) fn save_index(&self, data: &[u8]) -> io::Result<()> {
        self.write(INDEX, &[&xxh3_64(data).to_le_bytes(), data])
    }

    pub(super) fn save_text(&self, markdown: &str, kind: TextKind) -> io::Result<Text> {
        let digest = xxh3_64(markdown.as_bytes());
        let text = Text { digest, size: markdown.len() as u64, kind };
        match self.write(&format!("{digest:016x}"), &[markdown.as_bytes()]) {
            // Windows may refuse to replace a file that is open, as for another page with this text.
            Err(error) if self.load_text(text).is_none() => Err(error),
            _ => Ok(text),
        }
    }

    /// `None` if the file is missing or damaged.
    pub(super) fn load_text(&self, text: Text) -> Option<String> {
        let markdown = fs::read_to_string(self.folder.join(format!("{:016x}", text.digest))).ok();
        markdown.filter(|markdown| xxh3_64(markdown.as_bytes()) == text.digest)
    }

    /// Deletes the files from before `time` that hold none of `digests`. A newer one may belong to a
    /// page that another request has just fetched.
    pub(super) fn remove_unused(&self, digests: &HashSet<u64>, time: SystemTime) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let digest = name.to_str().and_then(|name| u64::from_str_radix(name, 16).ok());
            let is_used = name == INDEX || digest.is_some_and(|digest| digests.contains(&digest));
            let modified = || entry.metadata().and_then(|metadata| metadata.modified());
            if !is_used && modified().is_ok_and(|modified| modified < time) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
