//! Presents the pages under one path as a folder.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use resourcery_core::{
    Cancel, Child, ChildKind, Children, CopyStatus, Facts, Folder, Item, Mount, Result, StoredFile,
    hash, lock, sorted_children,
};

use super::index::Page;
use super::updater::Updater;

/// What all folders of one answer have in common.
struct Tree {
    updater: Arc<Updater>,
    mount: Option<Mount>,
    /// From before any folder was listed.
    status: CopyStatus,
}

pub(super) struct PageFolder {
    tree: Arc<Tree>,
    /// Empty, or a path with a final slash.
    prefix: String,
    /// The pages of the last listing, by name.
    pages: Mutex<HashMap<String, Page>>,
}

/// What the paths of the pages in the folder at `segments` start with.
pub(super) fn prefix_of(segments: &[String]) -> String {
    segments.iter().flat_map(|name| [name, "/"]).collect()
}

impl PageFolder {
    pub(super) fn new(
        updater: Arc<Updater>,
        segments: &[String],
        mount: Option<&Mount>,
        status: CopyStatus,
    ) -> Self {
        let tree = Arc::new(Tree { updater, mount: mount.cloned(), status });
        Self { tree, prefix: prefix_of(segments), pages: Mutex::default() }
    }
}

impl Folder for PageFolder {
    fn children(&self, from: &str, _: &Cancel) -> Result<Children<'_>> {
        let (mut pages, mut folders) = (HashMap::new(), BTreeSet::new());
        let state = lock(&self.tree.updater.mirror.state);
        for (path, record, text) in state.index.listed(&self.prefix) {
            let below = &path[self.prefix.len()..];
            match below.split_once('/') {
                Some((folder, _)) => _ = folders.insert(folder),
                None => _ = pages.insert(below.to_owned(), Page::new(path, record, text)),
            }
        }
        let files = pages.keys().map(|name| (name.as_str(), ChildKind::File));
        let all = files.chain(folders.into_iter().map(|name| (name, ChildKind::Folder)));
        let children = all
            .map(|(name, kind)| Child { name: name.to_owned(), kind, stored_at: None })
            .collect();
        *lock(&self.pages) = pages;
        Ok(sorted_children(children, from))
    }

    fn notice(&self) -> Option<String> {
        let CopyStatus { gaps, age, .. } = &self.tree.status;
        let sentences = Vec::from_iter(gaps.iter().chain(age).map(String::as_str));
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    fn gap(&self) -> Option<&'static str> {
        let has_gaps = !self.tree.status.gaps.is_empty();
        has_gaps.then_some("The site has not been fetched in full, so pages may be missing.")
    }

    fn subfolder(&self, child: &Child) -> Box<dyn Folder> {
        let prefix = format!("{}{}/", self.prefix, child.name);
        Box::new(Self { tree: self.tree.clone(), prefix, pages: Mutex::default() })
    }

    fn facts(&self, child: &Child) -> Option<Facts> {
        let size = lock(&self.pages).get(&child.name).map(|page| page.text.size);
        Some(Facts { size, modified: None })
    }

    /// Every name ends in `.md`, which tells its type.
    fn head(&self, _: &Child, _: usize) -> Option<Vec<u8>> {
        None
    }

    fn file(&self, child: &Child) -> Option<Box<dyn StoredFile>> {
        Some(Box::new(ListedPage(self.tree.clone(), lock(&self.pages).get(&child.name)?.clone())))
    }
}

struct ListedPage(Arc<Tree>, Page);

impl StoredFile for ListedPage {
    fn stamp(&self) -> Result<u64> {
        let (Self(tree, page), options) = (self, &self.0.updater.mirror.options);
        let mount = tree.mount.as_ref().map(Mount::to_string);
        Ok(hash((page.text.digest, &page.address, &options.identity, mount)))
    }

    fn open(&self, _: &Cancel) -> Result<Item> {
        self.0.updater.open(&self.1, None, self.0.mount.as_ref())
    }
}
