//! Folders, and the walk by levels that lists, statistics, globs and completion share.
//!
//! A source only lists one folder at a time. Every feature goes through that listing, so what the
//! source hides is hidden from all of them.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::path_set::PathSet;
use super::{Item, media};
use crate::limits::MAX_DEPTH;
use crate::{Cancel, Facts, Result};

/// A folder of a source. Its methods may block.
pub trait Folder: Send + Sync {
    /// The visible children in order of name, without those before `from`. Each part of a long
    /// listing calls this, so a large folder should look at a child only when it is taken.
    fn children<'a>(&'a self, from: &str, cancel: &'a Cancel) -> Result<Children<'a>>;

    /// The visible children that have these sorted names, if that is quicker than listing all.
    fn look_up(&self, _names: &[&str]) -> Option<Vec<Child>> {
        None
    }

    /// Says what the last call of `children` left out, or why it found no children.
    fn notice(&self) -> Option<String> {
        None
    }

    /// Says that files may be missing, in words that any caller may be told.
    fn gap(&self) -> Option<&'static str> {
        None
    }

    /// A subfolder. A walk holds many at once, so this should not open a file handle.
    fn subfolder(&self, child: &Child) -> Box<dyn Folder>;

    /// The size and age of a child, or `None` if it has gone.
    fn facts(&self, child: &Child) -> Option<Facts>;

    /// The first bytes of a child, to detect a type that its name does not tell.
    fn head(&self, child: &Child, length: usize) -> Option<Vec<u8>>;

    /// A handle to one of the files, for search and maps. Only a source that holds files needs this.
    fn file(&self, _child: &Child) -> Option<Box<dyn StoredFile>> {
        None
    }

    /// The path below the source's root after following links, if the source has links.
    fn real_path(&self) -> Option<&Path> {
        None
    }

    /// The query to append to the URIs of the children, such as `?rev=v1`.
    fn query(&self) -> &str {
        ""
    }
}

/// The children of a [`Folder`], each name once.
pub type Children<'a> = Box<dyn Iterator<Item = Result<Child>> + 'a>;

/// A visible file that has not been opened yet. Its methods may block.
pub trait StoredFile: Send + Sync {
    /// A number that changes whenever the file's text may have changed.
    fn stamp(&self) -> Result<u64>;

    fn open(&self, cancel: &Cancel) -> Result<Item>;
}

#[derive(Clone, Debug)]
pub struct Child {
    pub name: String,
    pub kind: ChildKind,
    /// The source's own path, for a link's target or a name that is not Unicode.
    pub stored_at: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChildKind {
    File,
    Folder,
    /// A link to a folder. It can be read, but no walk enters it, since it could loop.
    LinkedFolder,
}

impl Child {
    pub(crate) fn is_file(&self) -> bool {
        self.kind == ChildKind::File
    }

    /// The name, with a final slash for a folder.
    pub(crate) fn label(&self) -> String {
        if self.is_file() { self.name.clone() } else { format!("{}/", self.name) }
    }

    /// The segments of the folder that the child is in, and then its name.
    pub(crate) fn segments_in(&self, folder: &[String]) -> Vec<String> {
        [folder, std::slice::from_ref(&self.name)].concat()
    }

    /// The label, after the segments of the folder that the child is in.
    pub(crate) fn path_in(&self, folder: &[String]) -> String {
        folder.iter().flat_map(|segment| [segment, "/"]).chain([&*self.label()]).collect()
    }

    pub(crate) fn mime_type(&self, folder: &dyn Folder) -> &'static str {
        if !self.is_file() {
            return media::FOLDER_TYPE;
        }
        // Opening a file can be slow (it may be in the cloud), so try the name first.
        media::type_of_name(&self.name).unwrap_or_else(|| {
            let head = folder.head(self, media::HEAD).unwrap_or_default();
            if media::is_text(&head, None) { media::PLAIN } else { media::binary_type("", &head) }
        })
    }
}

/// [`Folder::children`] for a source that has `all` of them at once, in any order.
pub fn sorted_children(mut all: Vec<Child>, from: &str) -> Children<'static> {
    all.retain(|child| child.name.as_str() >= from);
    all.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    all.dedup_by(|a, b| a.name == b.name);
    Box::new(all.into_iter().map(Ok))
}

pub(crate) fn all_children(folder: &dyn Folder, cancel: &Cancel) -> Result<Vec<Child>> {
    folder.children("", cancel)?.collect()
}

/// One folder that a [`Walk`] has reached.
pub(crate) struct Visit {
    pub(crate) path: Vec<String>,
    pub(crate) folder: Box<dyn Folder>,
    pub(crate) children: Vec<Child>,
}

/// A walk from shallow to deep, in order of path within each level.
pub(crate) struct Walk<'a> {
    waiting: VecDeque<(Vec<String>, Box<dyn Folder>)>,
    depth: usize,
    /// The walk leaves out whatever does not lead to one of these.
    pub(crate) wanted: PathSet,
    cancel: &'a Cancel,
    /// The paths of the folders that could not be entered.
    pub(crate) skipped: Vec<Vec<String>>,
}

impl<'a> Walk<'a> {
    /// Reaches children down to `depth`. The root's own children have depth 1.
    pub(crate) fn new(root: Box<dyn Folder>, depth: usize, cancel: &'a Cancel) -> Self {
        let waiting = VecDeque::from([(Vec::new(), root)]);
        Self { waiting, depth, wanted: PathSet::EVERYTHING, cancel, skipped: Vec::new() }
    }

    fn children(&self, folder: &dyn Folder, path: &[String]) -> Result<Vec<Child>> {
        let Some(names) = self.wanted.names_in(path) else {
            return all_children(folder, self.cancel);
        };
        let mut children =
            folder.look_up(&names).map_or_else(|| all_children(folder, self.cancel), Ok)?;
        children.retain(|child| names.binary_search(&&*child.name).is_ok());
        Ok(children)
    }

    pub(crate) fn next_folder(&mut self) -> Result<Option<Visit>> {
        while let Some((path, folder)) = self.waiting.pop_front() {
            self.cancel.check()?;
            let children = self.children(&*folder, &path);
            // A cancelled listing must not pass for an unreadable folder.
            self.cancel.check()?;
            match children {
                Err(error) if path.is_empty() => return Err(error),
                Ok(children) if path.len() < MAX_DEPTH => {
                    let visit = Visit { path, folder, children };
                    self.queue_subfolders(&visit);
                    return Ok(Some(visit));
                }
                _ => self.skipped.push(path),
            }
        }
        Ok(None)
    }

    fn queue_subfolders(&mut self, visit: &Visit) {
        if visit.path.len() + 1 < self.depth {
            let subfolders = visit.children.iter().filter(|child| child.kind == ChildKind::Folder);
            for child in subfolders {
                self.waiting
                    .push_back((child.segments_in(&visit.path), visit.folder.subfolder(child)));
            }
        }
    }

    /// Adds a folder at `path`, in its place in the order, unless that is too deep.
    pub(crate) fn add(&mut self, path: Vec<String>, folder: Box<dyn Folder>) {
        if path.len() < self.depth {
            let at =
                self.waiting.partition_point(|(own, _)| (own.len(), own) < (path.len(), &path));
            self.waiting.insert(at, (path, folder));
        }
    }
}

/// Says that `count` folders could not be entered, if any.
pub(crate) fn skipped_notice(count: usize) -> Option<String> {
    let subject = match count {
        0 => return None,
        1 => "1 folder was".to_owned(),
        count => format!("{count} folders were"),
    };
    Some(format!("{subject} left out, as unreadable or over {MAX_DEPTH} levels deep."))
}

/// The paths of the children of `folder`, which is at `path`. A subfolder's path ends in a slash,
/// which makes hosts offer to go into it.
pub fn complete_path(folder: &dyn Folder, path: &[String], cancel: &Cancel) -> Result<Vec<String>> {
    Ok(all_children(folder, cancel)?.iter().map(|child| child.path_in(path)).collect())
}

/// The folder part of a half-typed path: `a/b` for `a/b/c`.
pub fn typed_folder(typed: &str) -> Vec<String> {
    let folder = typed.rsplit_once('/').map(|(folder, _)| folder);
    folder.into_iter().flat_map(|folder| folder.split('/')).map(str::to_owned).collect()
}
