//! A folder as a tree: its entries from the top down, starting after any of them.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::folder::MaskedFolder;
use crate::content::descent::descend;
use crate::limits::MAX_DEPTH;
use crate::{Cancel, Child, Children, Facts, Folder, Mask, Result, sorted_children};

/// Names are not masked, as in the entries of a folder.
pub(crate) struct MaskedTree {
    pub(crate) root: MaskedFolder,
    /// The root's own children have depth 1.
    pub(crate) depth: usize,
}

impl MaskedTree {
    /// A tree of `folders` that have been listed already, each with its path.
    pub(crate) fn of_listed(folders: Vec<(Vec<String>, Vec<Child>)>) -> Self {
        let root = ListedFolder { all: Arc::new(HashMap::from_iter(folders)), path: Vec::new() };
        Self { root: MaskedFolder::new(Box::new(root), Mask::default()), depth: MAX_DEPTH }
    }

    /// See [`descend`].
    pub(crate) fn visit(
        &self,
        after: &[String],
        cancel: &Cancel,
        mut visit: impl FnMut(&[String], &Child) -> ControlFlow<()>,
    ) -> Result<Vec<String>> {
        descend(&*self.root.folder, after, self.depth, cancel, &mut |_, path, child| {
            visit(path, child)
        })
    }
}

struct ListedFolder {
    all: Arc<HashMap<Vec<String>, Vec<Child>>>,
    path: Vec<String>,
}

impl Folder for ListedFolder {
    fn children(&self, from: &str, _: &Cancel) -> Result<Children<'_>> {
        Ok(sorted_children(self.all.get(&self.path).cloned().unwrap_or_default(), from))
    }

    fn subfolder(&self, child: &Child) -> Box<dyn Folder> {
        let path = child.segments_in(&self.path);
        Box::new(Self { all: self.all.clone(), path })
    }

    fn facts(&self, _: &Child) -> Option<Facts> {
        None
    }

    fn head(&self, _: &Child, _: usize) -> Option<Vec<u8>> {
        None
    }
}
