//! The names in a folder on disk, and a cache of those of large folders.
//!
//! The operating system cannot start a listing at a name, so without the cache each part of a long
//! listing would read the whole folder. The cache holds what is on disk, hidden or not. What is
//! visible is decided anew for each request, so all sources and callers can share it.

use std::collections::{HashMap, VecDeque};
use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use cap_std::fs::{Dir, FileType};
use resourcery_core::{Cancel, Result, lock};
use unicode_normalization::UnicodeNormalization;

use super::read_dir::each_entry;
use super::version::content_stamp;

/// A smaller folder is cheap to read again.
const MIN_CACHED_NAMES: usize = 256;
const MAX_CACHED_NAMES: usize = 1_000_000;
const MAX_CACHED_FOLDERS: usize = 64;
/// FAT on Windows and some FUSE mounts do not change a folder's time when a name comes or goes.
const MAX_AGE: Duration = Duration::from_secs(60);

/// The least recently used comes first.
static CACHE: Mutex<VecDeque<Cached>> = Mutex::new(VecDeque::new());

struct Cached {
    folder: PathBuf,
    stamp: u64,
    read_at: Instant,
    listing: Arc<Listing>,
}

pub(super) struct Listing {
    /// In order of their text.
    pub(super) names: Vec<Name>,
    /// Indexes into `names`, by [`fold`]ed text.
    by_folded: OnceLock<HashMap<String, usize>>,
}

pub(super) struct Name {
    text: Box<str>,
    /// Present if the name is not Unicode.
    raw: Option<Box<OsStr>>,
    pub(super) kind: FileType,
}

impl Name {
    fn new(stored: OsString, kind: FileType) -> Self {
        let lossy = |raw: OsString| (raw.to_string_lossy().into_owned(), Some(raw.into()));
        let (text, raw) = stored.into_string().map_or_else(lossy, |text| (text, None));
        Self { text: text.into(), raw, kind }
    }

    pub(super) fn stored(&self) -> &OsStr {
        self.raw.as_deref().unwrap_or(OsStr::new(&*self.text))
    }
}

impl Listing {
    /// Reads `dir`, whose canonical path is `folder`, and caches its names if there are many.
    pub(super) fn read(dir: &Dir, folder: &Path, cancel: &Cancel) -> Result<Arc<Self>> {
        let (started, mut names) = (SystemTime::now(), Vec::new());
        each_entry(dir, folder, cancel, |stored, kind| names.push(Name::new(stored, kind)))?;
        names.sort_unstable_by(|a, b| a.text.cmp(&b.text).then_with(|| a.raw.cmp(&b.raw)));
        names.dedup_by(|a, b| a.text == b.text);
        let listing = Arc::new(Self { names, by_folded: OnceLock::new() });
        let is_large = (MIN_CACHED_NAMES..=MAX_CACHED_NAMES).contains(&listing.names.len());
        if is_large && let Some(stamp) = settled_stamp(dir, started) {
            let (folder, listing) = (folder.to_owned(), listing.clone());
            keep(Cached { folder, stamp, read_at: Instant::now(), listing });
        }
        Ok(listing)
    }

    /// What [`Self::read`] last gave, if the folder has not changed since.
    pub(super) fn cached(dir: &Dir, folder: &Path) -> Option<Arc<Self>> {
        let (stamp, listing) = {
            let mut cache = lock(&CACHE);
            cache.retain(|one| one.read_at.elapsed() < MAX_AGE);
            let at = cache.iter().position(|one| one.folder == folder)?;
            let used = cache.remove(at)?;
            let found = (used.stamp, used.listing.clone());
            cache.push_back(used);
            found
        };
        (content_stamp(&metadata_of(dir)?) == stamp).then_some(listing)
    }

    /// The index of the first name that is not before `text`.
    pub(super) fn position(&self, text: &str) -> usize {
        self.names.partition_point(|name| *name.text < *text)
    }

    /// `name` itself, or else one that differs from it only in case or normal form.
    pub(super) fn spelling_of(&self, name: &OsStr) -> Option<&OsStr> {
        let text = name.to_string_lossy();
        let same = self.names.get(self.position(&text)).map(Name::stored);
        same.filter(|stored| *stored == name).or_else(|| {
            let folded = || self.names.iter().map(|name| fold(&name.text)).zip(0..).collect();
            Some(self.names[*self.by_folded.get_or_init(folded).get(&fold(&text))?].stored())
        })
    }
}

/// Folds a name or pattern, so that spellings differing in case or Unicode normal form are equal.
pub(super) fn fold(text: &str) -> String {
    text.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect()
}

/// The stamp of `dir`, if any change after `time` would show in it. File times advance in
/// ticks, so a change within the tick of the previous one would not.
fn settled_stamp(dir: &Dir, time: SystemTime) -> Option<u64> {
    let metadata = metadata_of(dir)?;
    let modified = metadata.modified().ok()?;
    let has_fraction = modified.duration_since(SystemTime::UNIX_EPOCH).ok()?.subsec_nanos() > 0;
    let tick = Duration::from_millis(if has_fraction { 50 } else { 2000 });
    (time.duration_since(modified).ok()? > tick).then(|| content_stamp(&metadata))
}

/// Asks the handle, since the path may lead to another folder by now.
fn metadata_of(dir: &Dir) -> Option<Metadata> {
    dir.try_clone().ok()?.into_std_file().metadata().ok()
}

fn keep(new: Cached) {
    let mut cache = lock(&CACHE);
    cache.retain(|one| one.folder != new.folder && one.read_at.elapsed() < MAX_AGE);
    cache.push_back(new);
    while cache.len() > MAX_CACHED_FOLDERS
        || cache.iter().map(|one| one.listing.names.len()).sum::<usize>() > MAX_CACHED_NAMES
    {
        cache.pop_front();
    }
}
