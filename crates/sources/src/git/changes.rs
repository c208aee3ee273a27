//! Finds the visible files that differ between two commits.

use gix::bstr::{BStr, BString};
use gix::diff::tree_with_rewrites::Change as TreeChange;
use gix::objs::TreeRefIter;
use gix::{Commit, ObjectId};
use resourcery_core::{Cancel, Result};

use super::errors::repo_error;
use super::objects::CancellableObjects;
use super::path_filter::PathFilter;
use super::repo::Repo;

/// The bits of a mode that tell a file from a link or a submodule.
pub(super) const TYPE_BITS: u32 = 0o170_000;

/// The old or the new version of a changed file.
#[derive(Clone)]
pub(super) struct Side {
    /// The path that callers see, relative to the served folder.
    pub(super) path: String,
    pub(super) mode: u32,
    pub(super) location: Location,
}

#[derive(Clone, PartialEq)]
pub(super) enum Location {
    Object(ObjectId),
    /// A file on disk, at this path from the top of the work tree.
    WorkTree(BString),
}

/// A changed file. At least one side is `Some`.
pub(super) struct Change {
    pub(super) old: Option<Side>,
    pub(super) new: Option<Side>,
}

impl Side {
    /// `None` if the file is hidden.
    pub(super) fn new(
        repo: &Repo,
        repo_path: &BStr,
        mode: u32,
        location: Location,
    ) -> Result<Option<Self>> {
        Ok(repo.visible_path(repo_path, false)?.map(|path| Self { path, mode, location }))
    }

    /// Whether it is neither a link nor a submodule.
    pub(super) fn is_regular(&self) -> bool {
        self.mode & TYPE_BITS == 0o100_000
    }
}

impl Change {
    /// A rename from or to a hidden name looks like an addition or a deletion.
    pub(super) fn new(old: Option<Side>, new: Option<Side>) -> Option<Self> {
        (old.is_some() || new.is_some()).then_some(Self { old, new })
    }

    /// The new path, or the old path if the file was deleted.
    pub(super) fn path(&self) -> &str {
        self.new.as_ref().or(self.old.as_ref()).map_or("", |side| &side.path)
    }

    pub(super) fn is_in(&self, paths: &PathFilter) -> bool {
        self.old.iter().chain(&self.new).any(|side| paths.matches(&side.path))
    }
}

pub(super) fn between(
    repo: &Repo,
    old: Option<&Commit>,
    new: &Commit,
    cancel: &Cancel,
) -> Result<Vec<Change>> {
    let side = |path: &BString, mode: gix::object::tree::EntryMode, id| match mode.is_tree() {
        true => Ok(None),
        false => Side::new(repo, path.as_ref(), mode.value().into(), Location::Object(id)),
    };
    let mut changes = Vec::new();
    for change in tree_changes(repo, old, new, cancel)? {
        cancel.check()?;
        changes.extend(match change {
            TreeChange::Addition { location, entry_mode, id, .. } => {
                Change::new(None, side(&location, entry_mode, id)?)
            }
            TreeChange::Deletion { location, entry_mode, id, .. } => {
                Change::new(side(&location, entry_mode, id)?, None)
            }
            TreeChange::Modification {
                location,
                previous_entry_mode,
                previous_id,
                entry_mode,
                id,
            } => Change::new(
                side(&location, previous_entry_mode, previous_id)?,
                side(&location, entry_mode, id)?,
            ),
            TreeChange::Rewrite {
                source_location,
                source_entry_mode,
                source_id,
                location,
                entry_mode,
                id,
                ..
            } => Change::new(
                side(&source_location, source_entry_mode, source_id)?,
                side(&location, entry_mode, id)?,
            ),
        });
    }
    changes.sort_by(|a, b| a.path().cmp(b.path()));
    Ok(changes)
}

fn tree_changes(
    repo: &Repo,
    old: Option<&Commit>,
    new: &Commit,
    cancel: &Cancel,
) -> Result<Vec<TreeChange>> {
    let old = old.map_or(Ok(repo.git.empty_tree()), Commit::tree).map_err(repo_error)?;
    let (new, mut changes) = (new.tree().map_err(repo_error)?, Vec::new());
    gix::diff::tree_with_rewrites(
        TreeRefIter::from_bytes(&old.data, old.id.kind()),
        TreeRefIter::from_bytes(&new.data, new.id.kind()),
        &mut repo.git.diff_resource_cache_for_tree_diff().map_err(repo_error)?,
        &mut Default::default(),
        &CancellableObjects { repo, cancel },
        |change| {
            changes.push(change.into_owned());
            Ok(std::ops::ControlFlow::Continue(()))
        },
        gix::diff::Options::default().with_rewrites(Some(Default::default())).into(),
    )
    .map_err(repo_error)?;
    Ok(changes)
}
