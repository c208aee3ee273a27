//! A depth-first walk of a folder that can start after any path, for answers that come in parts.

use std::ops::ControlFlow;

use super::folder::skipped_notice;
use crate::limits::MAX_DEPTH;
use crate::{Cancel, Child, ChildKind, Folder, Result};

/// Takes a folder, its path, and one of its children.
pub(crate) type Visitor<'a> = dyn FnMut(&dyn Folder, &[String], &Child) -> ControlFlow<()> + 'a;

struct Descent<'a> {
    visit: &'a mut Visitor<'a>,
    depth: usize,
    cancel: &'a Cancel,
    path: Vec<String>,
    notice: Option<String>,
    skipped: usize,
}

/// Visits what follows the path `after`, which need not exist, until `visit` breaks. The root's own
/// children have `depth` 1. Returns what was left out on the way.
pub(crate) fn descend<'a>(
    root: &dyn Folder,
    after: &[String],
    depth: usize,
    cancel: &'a Cancel,
    visit: &'a mut Visitor<'a>,
) -> Result<Vec<String>> {
    let mut descent = Descent { visit, depth, cancel, path: Vec::new(), notice: None, skipped: 0 };
    let _ = descent.list(root, after)?;
    Ok(descent.notice.into_iter().chain(skipped_notice(descent.skipped)).collect())
}

impl Descent<'_> {
    fn list(&mut self, folder: &dyn Folder, after: &[String]) -> Result<ControlFlow<()>> {
        let children = folder.children(after.first().map_or("", String::as_str), self.cancel)?;
        self.notice = self.notice.take().or_else(|| folder.notice());
        for child in children {
            let child = self.cancel.check().and(child)?;
            // A caller can forge `after`, so only a child that the folder itself gives is entered.
            let rest = after.split_first().filter(|(name, _)| **name == child.name);
            if (rest.is_none() && (self.visit)(folder, &self.path, &child).is_break())
                || self.enter(folder, &child, rest.map(|(_, rest)| rest))?.is_break()
            {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// `after` is present if an earlier part has entered `child`.
    fn enter(
        &mut self,
        folder: &dyn Folder,
        child: &Child,
        after: Option<&[String]>,
    ) -> Result<ControlFlow<()>> {
        if child.kind != ChildKind::Folder || self.path.len() + 1 >= self.depth {
            return Ok(ControlFlow::Continue(()));
        }
        self.path.push(child.name.clone());
        let flow = (self.path.len() < MAX_DEPTH)
            .then(|| self.list(&*folder.subfolder(child), after.unwrap_or_default()).ok())
            .flatten();
        self.path.pop();
        // A cancelled listing must not pass for an unreadable folder.
        self.cancel.check()?;
        // The earlier part has counted a folder that it could not enter at all.
        self.skipped += usize::from(flow.is_none() && after.is_none_or(|rest| !rest.is_empty()));
        Ok(flow.unwrap_or(ControlFlow::Continue(())))
    }
}
