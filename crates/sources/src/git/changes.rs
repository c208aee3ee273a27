//! Which visible files differ between two states.

use gix::bstr::{BStr, BString};
use gix::diff::tree_with_rewrites::Change as TreeChange;
use gix::{Commit, ObjectId};
use resourcery_core::Result;

use super::repo::{Repo, broken};

/// One version of a file.
#[derive(Clone)]
pub(super) struct Side {
    /// As callers know it.
    pub(super) path: String,
    pub(super) mode: u32,
    pub(super) place: Place,
}

#[derive(Clone, PartialEq)]
pub(super) enum Place {
    Stored(ObjectId),
    /// At this path from the top of the work tree.
    OnDisk(BString),
}

/// At least one side is there.
pub(super) struct Change {
    pub(super) old: Option<Side>,
    pub(super) new: Option<Side>,
}

impl Side {
    /// `None` if it is hidden.
    pub(super) fn new(repo: &Repo, stored: &BStr, mode: u32, place: Place) -> Result<Option<Self>> {
        Ok(repo.shown(stored, false)?.map(|path| Self { path, mode, place }))
    }
}

impl Change {
    /// A rename from or to a hidden name looks like an addition or a deletion.
    pub(super) fn new(old: Option<Side>, new: Option<Side>) -> Option<Self> {
        (old.is_some() || new.is_some()).then_some(Self { old, new })
    }

    /// The new path, or the old one if it is gone.
    pub(super) fn path(&self) -> &str {
        self.new.as_ref().or(self.old.as_ref()).map_or("", |side| &side.path)
    }

    pub(super) fn is_below(&self, folder: &str) -> bool {
        let folder = std::path::Path::new(folder.trim_matches('/'));
        self.old
            .iter()
            .chain(&self.new)
            .any(|side| std::path::Path::new(&side.path).starts_with(folder))
    }
}

pub(super) fn between(repo: &Repo, old: Option<&Commit>, new: &Commit) -> Result<Vec<Change>> {
    let (old, new) =
        (old.map(Commit::tree).transpose().map_err(broken)?, new.tree().map_err(broken)?);
    let options = gix::diff::Options::default().with_rewrites(Some(Default::default()));
    let side = |path: &BString, mode: gix::object::tree::EntryMode, id| match mode.is_tree() {
        true => Ok(None),
        false => Side::new(repo, path.as_ref(), mode.value().into(), Place::Stored(id)),
    };
    let mut changes = Vec::new();
    for change in repo.git.diff_tree_to_tree(old.as_ref(), &new, options).map_err(broken)? {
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
