//! The entries that a source lists, and their order.

use std::ops::ControlFlow;

use crate::content::descent::descend;
use crate::content::folder::{Visit, Walk};
use crate::{Cancel, Child, Facts, Folder, Result};

#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// The decoded segments below the mount.
    pub path: Vec<String>,
    /// What kind of thing this is, such as `File`.
    pub noun: &'static str,
    /// A description, if more is known than `noun`.
    pub description: Option<String>,
    pub mime_type: Option<String>,
    pub facts: Facts,
}

impl Entry {
    pub fn typed(mime_type: &str) -> Self {
        Self { mime_type: Some(mime_type.to_owned()), ..Self::default() }
    }

    /// An entry directly below the root.
    pub fn named(name: &str, noun: &'static str, mime_type: &str) -> Self {
        Self { path: vec![name.to_owned()], noun, ..Self::typed(mime_type) }
    }
}

/// A position in a listing, which goes from shallow to deep, and then by path.
#[derive(Clone, Debug, Default)]
pub struct ListPosition {
    pub depth: usize,
    /// The segments. An empty path stands before everything of that depth.
    pub path: Vec<String>,
}

impl ListPosition {
    fn precedes(&self, path: &[String]) -> bool {
        (self.depth, self.path.as_slice()) < (path.len(), path)
    }

    /// Up to `limit` of the `entries` that come after this position. They must be in order.
    pub fn take(&self, entries: impl IntoIterator<Item = Entry>, limit: usize) -> Vec<Entry> {
        entries.into_iter().filter(|entry| self.precedes(&entry.path)).take(limit).collect()
    }
}

/// [`Source::list`](crate::Source::list) for a source that is a tree of files.
pub fn list_files(
    root: Box<dyn Folder>,
    after: &ListPosition,
    limit: usize,
    cancel: &Cancel,
) -> Result<Vec<Entry>> {
    let (mut entries, mut first_depth) = (Vec::new(), after.depth);
    // The rest of the cursor's level is found without walking what comes before it.
    if !after.path.is_empty() {
        descend(&*root, &after.path, after.depth, cancel, &mut |folder, above, child| {
            if above.len() + 1 == after.depth {
                entries.extend(file_entry(folder, above, child));
            }
            if entries.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        first_depth += 1;
    }
    let mut walk = Walk::new(root, usize::MAX, cancel);
    while entries.len() < limit
        && let Some(Visit { path, folder, children }) = walk.next_folder()?
    {
        if path.len() + 1 >= first_depth {
            let children = children.iter().take_while(|_| cancel.check().is_ok());
            let files = children.filter_map(|child| file_entry(&*folder, &path, child));
            entries.extend(files.take(limit - entries.len()));
        }
    }
    cancel.check().map(|()| entries)
}

/// `None` if `child` is no file, or has gone. `above` is the path of `folder`.
fn file_entry(folder: &dyn Folder, above: &[String], child: &Child) -> Option<Entry> {
    let facts = child.is_file().then(|| folder.facts(child))??;
    let path = child.segments_in(above);
    let mime_type = Some(child.mime_type(folder).to_owned());
    Some(Entry { path, description: None, noun: "File", mime_type, facts })
}
