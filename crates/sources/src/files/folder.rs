//! Lists folders and looks up their children. Both go through [`VisibleFolder::admit`], so they
//! cannot disagree about what is visible.

use std::ffi::OsStr;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use cap_std::fs::FileType;
use resourcery_core::{
    Body, Cancel, Child, ChildKind, Children, Entry, Error, Facts, FileOrigin, Folder, Item,
    Result, StoredFile, Watch, with_slashes,
};
use unicode_normalization::UnicodeNormalization;

use super::errors::{io_error, not_regular_error};
use super::gitignore::Rules;
use super::listing::{Listing, Name};
use super::policy::Policy;
use super::root::Root;
use super::version::file_version;
use crate::disk_events::{watch_below, watch_contents, watch_names, watch_path, watch_root};

/// A visible file or folder.
pub(super) enum Node {
    File(VisibleFile),
    Folder(VisibleFolder),
}

pub(super) struct VisibleFile {
    root: Arc<Root>,
    /// Relative to the root, with all links resolved.
    pub(super) path: PathBuf,
    name: String,
}

#[derive(Clone)]
pub(super) struct VisibleFolder {
    root: Arc<Root>,
    /// Relative to the root, with all links resolved.
    path: PathBuf,
    rules: Arc<Rules>,
    /// The root's ignore rules. A link's target is checked starting from the root.
    root_rules: Arc<Rules>,
}

impl Node {
    pub(super) fn root(path: &Path, policy: &Arc<Policy>, watch: Option<&Watch>) -> Result<Self> {
        match watch {
            Some(watch) => watch_path(watch, path),
            None => {
                if let Some(root) = Root::open_if_canonical(path, policy) {
                    policy.admit_root(path, &root.path, true)?;
                    return Self::folder_at(root);
                }
            }
        }
        let real = path.canonicalize().map_err(|error| io_error(error, path))?;
        let metadata = real.metadata().map_err(|error| io_error(error, path))?;
        policy.admit_root(path, &real, metadata.is_dir())?;
        if metadata.is_dir() {
            watch.iter().for_each(|watch| watch_root(watch, &real));
            return Self::folder_at(Root::open(real, policy, watch)?);
        }
        let (Some(parent), Some(stored), true) =
            (real.parent(), real.file_name(), metadata.is_file())
        else {
            return Err(not_regular_error(path));
        };
        let name = path.file_name().unwrap_or(stored).to_string_lossy().into_owned();
        Ok(Self::File(VisibleFile {
            root: Root::open(parent.to_owned(), policy, watch)?,
            path: stored.into(),
            name,
        }))
    }

    fn folder_at(root: Arc<Root>) -> Result<Self> {
        let rules = root.policy.rules_at_root(&root.path, root.watch.as_ref())?;
        let (path, root_rules) = (PathBuf::new(), rules.clone());
        Ok(Self::Folder(VisibleFolder { root, path, rules, root_rules }))
    }

    pub(super) fn child(self, name: &str) -> Result<Self> {
        let Self::Folder(folder) = self else { return Err(Error::not_found()) };
        let child = folder.lookup(name)?;
        Ok(match child.kind {
            ChildKind::File => Self::File(VisibleFile {
                path: folder.path_of(&child),
                root: folder.root,
                name: child.name,
            }),
            ChildKind::Folder | ChildKind::LinkedFolder => Self::Folder(folder.enter(&child)),
        })
    }
}

impl VisibleFile {
    pub(super) fn read(&self) -> Result<Item> {
        let (file, metadata) = self.root.open_file(&self.path)?;
        let version = file_version(&file, &metadata);
        let body = Body::file(file, metadata.len(), version)?;
        // Keep the folders in the name: masking treats a file in `locales/` as a translation.
        let name = with_slashes(&self.path.with_file_name(&self.name).to_string_lossy());
        let encoding = self.root.policy.encoding;
        let origin = FileOrigin::new(self.root.policy.clone(), self.path.clone());
        Ok(Item { name, modified: metadata.modified().ok(), encoding, origin, ..Item::new(body) })
    }

    pub(super) fn describe(self) -> Result<Entry> {
        let facts = self.root.facts(&self.path).unwrap_or_default();
        Ok(Entry { mime_type: Some(self.read()?.detect_type()?), facts, ..Entry::default() })
    }
}

impl StoredFile for VisibleFile {
    fn stamp(&self) -> Result<u64> {
        self.root.stamp(&self.path)
    }

    fn open(&self, _: &Cancel) -> Result<Item> {
        self.read()
    }
}

impl VisibleFolder {
    pub(super) fn own_facts(&self) -> Facts {
        self.root.facts(&self.path).unwrap_or_default()
    }

    /// The reason that the first hidden entry is hidden, or `None` if all entries are visible.
    pub(super) fn first_hidden_reason(&self) -> Result<Option<Error>> {
        let listing = self.list("", &Cancel::default())?;
        let mut names = listing.names.iter().filter(|name| name.stored() != ".git");
        Ok(names.find_map(|name| self.admit(name.stored(), name.kind).err()))
    }

    /// All names, hidden or not. Only a listing that continues `from` a name may use the cache,
    /// and never one for a subscription.
    fn list(&self, from: &str, cancel: &Cancel) -> Result<Arc<Listing>> {
        self.watch(watch_names);
        let dir = self.root.dir.open_dir(Path::new(".").join(&self.path));
        let dir = dir.map_err(|error| self.root.open_error(error, &self.path))?;
        let folder = self.root.path.join(&self.path);
        let may_reuse = !from.is_empty() && self.root.watch.is_none();
        let cached = may_reuse.then(|| Listing::cached(&dir, &folder)).flatten();
        cached.map_or_else(|| Listing::read(&dir, &folder, cancel), Ok)
    }

    fn lookup(&self, name: &str) -> Result<Child> {
        let is_plain = Path::new(name).components().eq([Component::Normal(name.as_ref())]);
        // On Windows, a colon selects an alternate data stream of a file.
        if !is_plain || (cfg!(windows) && name.contains(':')) {
            return Err(
                Error::not_found().because(format!("`{name}` cannot be the name of a file"))
            );
        }
        self.watch_entry(name.as_ref());
        let path = self.path.join(name);
        match self.root.dir.symlink_metadata(&path).map_err(|error| io_error(error, &path)) {
            Ok(metadata) => {
                let stored = self.root.stored_name(&path)?;
                self.watch_entry(&stored);
                self.admit(&stored, metadata.file_type())
            }
            Err(not_found) if not_found.is_not_found() && !name.is_ascii() => {
                let listing = self.list("", &Cancel::default())?;
                let is_same = |one: &&Name| one.stored().to_string_lossy().nfc().eq(name.nfc());
                let same = listing.names.iter().find(is_same).ok_or(not_found)?;
                self.watch_entry(same.stored());
                self.admit(same.stored(), same.kind)
            }
            Err(error) => Err(error),
        }
    }

    /// Returns the child if the policy allows it. For a link, the target must be allowed too.
    fn admit(&self, name: &OsStr, kind: FileType) -> Result<Child> {
        let path = self.path.join(name);
        let is_link = kind.is_symlink();
        if is_link {
            self.watch_entry(name);
        }
        let real = is_link.then(|| self.root.resolve(&path)).transpose()?;
        let real = real.filter(|real| *real != path);
        let kind = match &real {
            Some(real) => self.admit_target(real)?,
            None => kind,
        };
        if !kind.is_dir() && !kind.is_file() {
            return Err(not_regular_error(&path));
        }
        self.root.policy.admit(&self.root.path, &path, kind.is_dir(), &self.rules)?;
        Ok(Child {
            name: name.to_string_lossy().into_owned(),
            kind: match (kind.is_dir(), is_link) {
                (false, _) => ChildKind::File,
                (true, false) => ChildKind::Folder,
                (true, true) => ChildKind::LinkedFolder,
            },
            stored_at: real.or_else(|| name.to_str().is_none().then_some(path)),
        })
    }

    /// Checks each component from the root to `real` against the policy. Returns `real`'s type.
    fn admit_target(&self, real: &Path) -> Result<FileType> {
        let metadata = self.root.dir.symlink_metadata(Path::new(".").join(real));
        let kind = metadata.map_err(|error| io_error(error, real))?.file_type();
        let mut folder = self.root_folder();
        for name in real {
            let path = folder.path.join(name);
            self.root.policy.admit(
                &self.root.path,
                &path,
                path != real || kind.is_dir(),
                &folder.rules,
            )?;
            folder = folder.descend(name);
        }
        Ok(kind)
    }

    /// Calls `register` with this folder's absolute path, if the request has a watch.
    fn watch(&self, register: impl FnOnce(&Watch, &Path)) {
        if let Some(watch) = &self.root.watch {
            register(watch, &self.root.path.join(&self.path));
        }
    }

    fn watch_files(&self) {
        if self.root.watch.as_ref().is_some_and(Watch::wants_content) {
            self.watch(watch_contents);
        }
    }

    fn watch_entry(&self, name: &OsStr) {
        self.watch(|watch, folder| watch_below(watch, folder, Path::new(name)));
    }

    fn path_of(&self, child: &Child) -> PathBuf {
        child.stored_at.clone().unwrap_or_else(|| self.path.join(&child.name))
    }

    fn enter(&self, child: &Child) -> Self {
        match &child.stored_at {
            Some(real) => real.iter().fold(self.root_folder(), |folder, name| folder.descend(name)),
            None => self.descend(child.name.as_ref()),
        }
    }

    fn root_folder(&self) -> Self {
        Self { path: PathBuf::new(), rules: self.root_rules.clone(), ..self.clone() }
    }

    fn descend(&self, name: &OsStr) -> Self {
        let (root, root_rules) = (self.root.clone(), self.root_rules.clone());
        Self { root, path: self.path.join(name), rules: self.rules.for_subfolder(name), root_rules }
    }
}

impl Folder for VisibleFolder {
    fn children<'a>(&'a self, from: &str, cancel: &'a Cancel) -> Result<Children<'a>> {
        let listing = self.list(from, cancel)?;
        let indexes = listing.position(from)..listing.names.len();
        Ok(Box::new(indexes.filter_map(move |index| {
            let name = &listing.names[index];
            let child = match self.admit(name.stored(), name.kind) {
                Err(error) if error.is_not_found() || name.kind.is_symlink() => Ok(None),
                outcome => outcome.map(Some),
            };
            cancel.check().and(child).transpose()
        })))
    }

    fn look_up(&self, names: &[&str]) -> Option<Vec<Child>> {
        // Each lookup of such a name would list the folder.
        if self.root.policy.has_slow_lookups.load(Ordering::Relaxed)
            || !names.iter().all(|name| name.is_ascii())
        {
            return None;
        }
        let mut children = Vec::new();
        for name in names {
            match self.lookup(name) {
                Ok(child) => children.extend(Some(child).filter(|child| child.name == *name)),
                Err(error) if error.is_not_found() => {}
                Err(_) => return None,
            }
        }
        Some(children)
    }

    fn subfolder(&self, child: &Child) -> Box<dyn Folder> {
        Box::new(self.enter(child))
    }

    fn real_path(&self) -> Option<&Path> {
        Some(&self.path)
    }

    fn file(&self, child: &Child) -> Option<Box<dyn StoredFile>> {
        self.watch_files();
        Some(Box::new(VisibleFile {
            root: self.root.clone(),
            path: self.path_of(child),
            name: child.name.clone(),
        }))
    }

    fn facts(&self, child: &Child) -> Option<Facts> {
        self.watch_files();
        self.root.facts(&self.path_of(child))
    }

    fn head(&self, child: &Child, length: usize) -> Option<Vec<u8>> {
        let (file, _) = self.root.open_file(&self.path_of(child)).ok()?;
        let mut head = Vec::with_capacity(length);
        file.take(length as u64).read_to_end(&mut head).ok()?;
        Some(head)
    }
}
