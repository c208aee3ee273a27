//! A folder whose files can be opened only as masked files.

use std::path::Path;
use std::sync::Arc;

use super::container::{Entered, MemberFolder};
use super::file::MaskedFile;
use super::formats::Formats;
use crate::content::folder::{Visit, Walk, all_children, skipped_notice};
use crate::{
    Cancel, Child, Entry, Facts, Folder, ListPosition, Mask, PathSet, Result, StoredFile, uri_data,
};

/// A folder. Its methods may block.
pub struct MaskedFolder {
    pub(super) folder: Box<dyn Folder>,
    pub(crate) mask: Mask,
    /// The folder's URI within its source.
    pub(crate) uri: String,
    pub(crate) entry_uris: EntryUris,
}

/// The URIs by which the caller can read the entries of a folder.
pub(crate) enum EntryUris {
    None,
    /// Their URIs within the source.
    Own,
    /// The URIs of an alias. The function maps an entry's own URI to the alias's.
    Alias(Box<TranslateUri>),
}

type TranslateUri = dyn Fn(&str) -> Option<String> + Send + Sync;

impl EntryUris {
    /// The URI of what is at `path` in the folder at `folder`, if the caller has one for it.
    pub(super) fn of(&self, folder: &str, path: &[String], query: &str) -> Option<String> {
        let slash = if folder.ends_with('/') { "" } else { "/" };
        let path = Vec::from_iter(path.iter().map(|name| uri_data(name))).join("/");
        let own = format!("{folder}{slash}{path}{query}");
        match self {
            Self::None => None,
            Self::Own => Some(own),
            Self::Alias(translate) => translate(&own),
        }
    }
}

/// A walk over a [`MaskedFolder`], from shallow to deep.
pub struct FileWalk<'a> {
    walk: Walk<'a>,
    mask: Arc<Mask>,
    notice: Option<String>,
    /// The URI of the walk's root, which `query` and `entry_uris` also belong to.
    uri: String,
    query: String,
    entry_uris: EntryUris,
}

/// One folder that a [`FileWalk`] has reached.
pub struct VisitedFolder {
    /// The path from the walk's root.
    pub path: Vec<String>,
    /// Sorted by name.
    pub children: Vec<Child>,
    folder: Box<dyn Folder>,
    mask: Arc<Mask>,
}

/// A file that a walk has found. Its methods may block.
pub struct UnopenedFile(Box<dyn StoredFile>, Arc<Mask>);

impl MaskedFolder {
    pub(super) fn new(folder: Box<dyn Folder>, mask: Mask) -> Self {
        Self { folder, mask, uri: String::new(), entry_uris: EntryUris::None }
    }

    pub(crate) fn children(&self, cancel: &Cancel) -> Result<Vec<Child>> {
        all_children(&*self.folder, cancel)
    }

    pub(crate) fn gap(&self) -> Option<&'static str> {
        self.folder.gap()
    }

    pub(crate) fn real_path(&self) -> Option<&Path> {
        self.folder.real_path()
    }

    pub(crate) fn list_files(
        self,
        after: &ListPosition,
        limit: usize,
        cancel: &Cancel,
    ) -> Result<Vec<Entry>> {
        crate::list_files(self.folder, after, limit, cancel)
    }

    /// Walks down to `depth`. The folder's own children have depth 1.
    pub fn walk(self, depth: usize, cancel: &Cancel) -> FileWalk<'_> {
        let Self { folder, mask, uri, entry_uris } = self;
        let (query, walk) = (folder.query().to_owned(), Walk::new(folder, depth, cancel));
        FileWalk { walk, mask: Arc::new(mask), notice: None, uri, query, entry_uris }
    }
}

impl MaskedFile {
    /// The file's members, if it is an archive or a mail.
    pub fn members(
        &self,
        formats: &Arc<Formats>,
        cancel: &Cancel,
    ) -> Result<Option<(MaskedFolder, Entered)>> {
        let root = MemberFolder::of_item(self.item.clone(), "", formats, cancel)?;
        Ok(root.map(|root| {
            let entered = root.entered();
            (MaskedFolder::new(Box::new(root), self.mask.clone()), entered)
        }))
    }
}

impl FileWalk<'_> {
    /// Makes the walk leave out whatever does not lead to one of `paths`.
    pub fn keep_to(&mut self, paths: PathSet) {
        self.walk.wanted = paths;
    }

    pub fn next_folder(&mut self) -> Result<Option<VisitedFolder>> {
        let Some(Visit { path, folder, children }) = self.walk.next_folder()? else {
            return Ok(None);
        };
        self.notice = self.notice.take().or_else(|| folder.notice());
        Ok(Some(VisitedFolder { path, children, folder, mask: self.mask.clone() }))
    }

    /// Makes the walk go through `child` of the last folder as well, if it is an archive or a mail.
    pub fn enter(
        &mut self,
        folder: &VisitedFolder,
        child: &Child,
        formats: &Arc<Formats>,
        cancel: &Cancel,
    ) -> Result<Option<Entered>> {
        let Some(file) = folder.folder.file(child) else { return Ok(None) };
        Ok(MemberFolder::for_walk(file, formats, cancel)?.map(|root| {
            let entered = root.entered();
            self.walk.add(folder.path_of(child), Box::new(root));
            entered
        }))
    }

    /// The URI by which the caller can read the file at `path`, if there is one.
    pub(crate) fn uri_of(&self, path: &[String]) -> Option<String> {
        self.entry_uris.of(&self.uri, path, &self.query)
    }

    /// The paths of the folders that could not be entered.
    pub fn skipped(&mut self) -> &mut Vec<Vec<String>> {
        &mut self.walk.skipped
    }

    /// Says how many folders could not be entered, if any.
    pub(crate) fn skipped_notice(&self) -> Option<String> {
        skipped_notice(self.walk.skipped.len())
    }

    /// Says what the source and the walk have left out.
    pub(crate) fn notices(&self) -> Vec<String> {
        self.notice.clone().into_iter().chain(self.skipped_notice()).collect()
    }
}

impl VisitedFolder {
    pub fn files(&self) -> impl Iterator<Item = &Child> {
        self.children.iter().filter(|child| child.is_file())
    }

    /// The path of `child` from the walk's root.
    pub fn path_of(&self, child: &Child) -> Vec<String> {
        child.segments_in(&self.path)
    }

    pub fn facts(&self, child: &Child) -> Option<Facts> {
        self.folder.facts(child)
    }

    /// A handle to one of the files, if the source offers those.
    pub fn file(&self, child: &Child) -> Option<UnopenedFile> {
        Some(UnopenedFile(self.folder.file(child)?, self.mask.clone()))
    }
}

impl UnopenedFile {
    /// A number that changes whenever the file's text may have changed.
    pub fn stamp(&self) -> Result<u64> {
        self.0.stamp()
    }

    pub fn open(&self, cancel: &Cancel) -> Result<MaskedFile> {
        Ok(MaskedFile::new(self.0.open(cancel)?, Mask::clone(&self.1)))
    }
}
