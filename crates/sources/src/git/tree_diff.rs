//! Compares two trees quickly enough to do so for every commit.
//!
//! Unlike gix's comparison, it enters only the folders that `path` can match, and is lazy, so the
//! first difference is cheap. It does not look for renames.

use std::cmp::Ordering;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::objs::tree::{EntryRef, name_order};
use gix::objs::{FindExt, TreeRefIter};
use resourcery_core::{Cancel, Result};

use super::changes::{Change, Location, Side};
use super::errors::repo_error;
use super::path_filter::PathFilter;
use super::repo::Repo;

/// The old and the new tree of a folder. A side that lacks the folder has none.
pub(super) type Trees = [Option<ObjectId>; 2];

/// The visible files that differ, in no particular order.
pub(super) struct TreeDiff<'a> {
    repo: &'a Repo,
    paths: &'a PathFilter,
    cancel: &'a Cancel,
    /// The [`PathFilter::base`], from the top of the repository.
    base: String,
    /// The folders still to compare, each with a trailing slash unless it is the top one.
    folders: Vec<(BString, Trees)>,
    found: Vec<Change>,
}

impl<'a> TreeDiff<'a> {
    pub(super) fn new(
        repo: &'a Repo,
        trees: Trees,
        paths: &'a PathFilter,
        cancel: &'a Cancel,
    ) -> Self {
        let folders = Vec::from_iter((trees[0] != trees[1]).then(|| (BString::default(), trees)));
        let base = repo.to_repo_path(paths.base());
        Self { repo, paths, cancel, base, folders, found: Vec::new() }
    }

    fn compare(&mut self, folder: &[u8], trees: Trees) -> Result<()> {
        let [mut old, mut new] = [Vec::new(), Vec::new()];
        let mut old = self.entries(trees[0], &mut old)?;
        let mut new = self.entries(trees[1], &mut new)?;
        let (mut before, mut after) = (next(&mut old)?, next(&mut new)?);
        loop {
            let order = match (before, after) {
                (None, None) => return Ok(()),
                (Some(a), Some(b)) if a == b => {
                    (before, after) = (next(&mut old)?, next(&mut new)?);
                    continue;
                }
                (Some(a), Some(b)) => {
                    name_order(a.filename, a.mode.is_tree(), b.filename, b.mode.is_tree())
                }
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
            };
            self.add(folder, [before.filter(|_| order.is_le()), after.filter(|_| order.is_ge())])?;
            if order.is_le() {
                before = next(&mut old)?;
            }
            if order.is_ge() {
                after = next(&mut new)?;
            }
        }
    }

    fn entries<'b>(
        &self,
        tree: Option<ObjectId>,
        buffer: &'b mut Vec<u8>,
    ) -> Result<TreeRefIter<'b>> {
        let tree = tree.unwrap_or_else(|| ObjectId::empty_tree(self.repo.git.object_hash()));
        self.repo.git.find_tree_iter(&tree, buffer).map_err(repo_error)
    }

    /// Takes the two versions of an entry that differs.
    fn add(&mut self, folder: &[u8], sides: [Option<EntryRef>; 2]) -> Result<()> {
        self.cancel.check()?;
        let Some(entry) = sides[0].or(sides[1]) else { return Ok(()) };
        let (mut path, base) = ([folder, entry.filename].concat(), self.base.as_bytes());
        if entry.mode.is_tree() {
            if is_within(&path, base) || is_within(base, &path) {
                path.push(b'/');
                self.folders.push((path.into(), sides.map(|side| Some(side?.oid.to_owned()))));
            }
        } else if is_within(&path, base)
            && let Some(path) = self.repo.visible_path(path.as_bstr(), false)?
            && self.paths.matches(&path)
        {
            let [old, new] = sides.map(|side| {
                let (mode, location) = (side?.mode.value(), Location::Object(side?.oid.to_owned()));
                Some(Side { path: path.clone(), mode: mode.into(), location })
            });
            self.found.push(Change { old, new });
        }
        Ok(())
    }
}

fn next<'a>(entries: &mut TreeRefIter<'a>) -> Result<Option<EntryRef<'a>>> {
    entries.next().transpose().map_err(repo_error)
}

fn is_within(path: &[u8], folder: &[u8]) -> bool {
    let rest = path.strip_prefix(folder);
    folder.is_empty() || rest.is_some_and(|rest| rest.first().is_none_or(|byte| *byte == b'/'))
}

impl Iterator for TreeDiff<'_> {
    type Item = Result<Change>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.found.is_empty() {
            let (folder, trees) = self.folders.pop()?;
            if let Err(error) = self.compare(&folder, trees) {
                return Some(Err(error));
            }
        }
        self.found.pop().map(Ok)
    }
}
