//! An open repository, restricted to the paths that the policy allows.

use std::cell::{OnceCell, RefCell};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use encoding_rs::{Encoding, UTF_8};
use gix::bstr::{BStr, BString, ByteSlice};
use gix::object::tree::EntryMode;
use gix::{Commit, ObjectId, Repository};
use resourcery_core::{
    Error, ErrorKind, FileOrigin, Masker, Mount, Result, Syntax, format_size, plain_path,
};

use super::errors::repo_error;
use super::mailmap::Mailmap;
use super::{Git, open};
use crate::files::{Visibility, io_error, missing_root};

/// Size limit for a file in history. A blob cannot be seeked, so it is loaded whole.
const MAX_FILE_BYTES: u64 = 64 * 1024 * 1024;
/// The largest file whose lines are compared.
pub(super) const MAX_COMPARED_BYTES: u64 = 8 * 1024 * 1024;

pub(super) struct Repo {
    pub(super) git: Repository,
    /// The served folder relative to the work tree, with a trailing slash. Usually empty.
    prefix: BString,
    visibility: RefCell<Visibility>,
    /// The commits whose parents a shallow clone lacks.
    shallow_boundary: HashSet<ObjectId>,
    mailmap: OnceCell<Mailmap>,
    /// Set once the request has ended.
    pub(super) interrupt: Arc<AtomicBool>,
    pub(super) encoding: Option<&'static Encoding>,
    pub(super) mount: Option<Mount>,
    pub(super) masker: Option<Masker>,
}

impl Repo {
    pub(super) fn open(source: &Git, interrupt: Arc<AtomicBool>) -> Result<Self> {
        let root = source.path.canonicalize();
        let root = root.map_err(|error| missing_root(io_error(error, &source.path)))?;
        let git = open::discover(&plain_path(&root))?;

        let top: Option<PathBuf> = git.workdir().and_then(|top| top.canonicalize().ok());
        let is_git_dir = git.git_dir().canonicalize().is_ok_and(|own| root.starts_with(own));
        let root = top.clone().filter(|_| is_git_dir).unwrap_or(root);
        let below =
            top.as_deref().and_then(|top| root.strip_prefix(top).ok()).unwrap_or(Path::new(""));
        let prefix: String = below.iter().map(|name| format!("{}/", name.display())).collect();
        let visibility = RefCell::new(Visibility::new(source.policy.clone(), root)?);
        let shallow_boundary = git
            .shallow_commits()
            .map_err(repo_error)?
            .iter()
            .flat_map(|all| all.iter().copied())
            .collect();
        Ok(Self {
            shallow_boundary,
            mailmap: OnceCell::new(),
            interrupt,
            git,
            prefix: prefix.into(),
            visibility,
            encoding: source.encoding,
            mount: None,
            masker: None,
        })
    }

    /// Empty if it cannot be read, as in a partial clone, whose commits can still be listed.
    pub(super) fn mailmap(&self) -> &Mailmap {
        self.mailmap.get_or_init(|| self.read_mailmap().unwrap_or_default())
    }

    /// The one in `HEAD`, if it is visible.
    fn read_mailmap(&self) -> Result<Mailmap> {
        let head = self.commit_if_any(None)?.filter(|_| self.to_repo_path("").is_empty());
        let entry = head.map(|head| self.entry_if_any(&head, ".mailmap")).transpose()?.flatten();
        let file = entry.filter(|(_, mode)| mode.is_blob());
        let bytes = file.map(|(id, _)| self.blob_within(id, MAX_COMPARED_BYTES)).transpose()?;
        Ok(Mailmap::parse(&String::from_utf8_lossy(&bytes.flatten().unwrap_or_default())))
    }

    pub(super) fn is_shallow(&self) -> bool {
        !self.shallow_boundary.is_empty()
    }

    /// Whether a shallow clone ends at this commit.
    pub(super) fn is_shallow_boundary(&self, id: &gix::oid) -> bool {
        self.shallow_boundary.contains(id)
    }

    /// The commit's parents, or none if a shallow clone ends at the commit.
    pub(super) fn parents(&self, commit: &Commit) -> Vec<ObjectId> {
        commit
            .parent_ids()
            .map(|id| id.detach())
            .filter(|_| !self.is_shallow_boundary(&commit.id))
            .collect()
    }

    /// Converts a repository path to the path that callers see. `None` if the path is hidden.
    pub(super) fn visible_path(&self, repo_path: &BStr, is_dir: bool) -> Result<Option<String>> {
        let Some(path) =
            repo_path.strip_prefix(self.prefix.as_slice()).map(|path| path.to_str_lossy())
        else {
            return Ok(None);
        };
        match self.admit(&path, is_dir) {
            Err(error) if error.is_not_found() => Ok(None),
            outcome => outcome.map(|()| Some(path.into_owned())),
        }
    }

    fn admit(&self, path: &str, is_dir: bool) -> Result<()> {
        let is_plain = |name: &str| {
            !(matches!(name, "" | "." | "..") || (cfg!(windows) && name.contains(['\\', ':'])))
        };
        match path.split('/').all(is_plain) {
            true => self.visibility.borrow_mut().admit(Path::new(path), is_dir),
            false => Err(Error::not_found()),
        }
    }

    pub(super) fn origin_of(&self, path: &str) -> FileOrigin {
        self.visibility.borrow().origin_of(Path::new(path))
    }

    /// Converts a caller's path to a path from the top of the repository.
    pub(super) fn to_repo_path(&self, path: &str) -> String {
        format!("{}{}", self.prefix, path.trim_matches('/')).trim_end_matches('/').to_owned()
    }

    /// The commit's tree entry at a caller's path. Fails if the path is missing or hidden.
    pub(super) fn entry(&self, commit: &Commit, path: &str) -> Result<(ObjectId, EntryMode)> {
        let (tree, repo_path) =
            (commit.tree_id().map_err(repo_error)?.detach(), self.to_repo_path(path));
        if repo_path.is_empty() {
            return Ok((tree, gix::object::tree::EntryKind::Tree.into()));
        }
        let (id, mode) = self
            .lookup(tree, repo_path.as_bytes())?
            .ok_or_else(|| Error::not_found().because(format!("{path} is not in that commit")))?;
        if let Some(path) = Some(path.trim_matches('/')).filter(|path| !path.is_empty()) {
            self.admit(path, mode.is_tree())?;
        }
        Ok((id, mode))
    }

    /// The entry at `repo_path` in `tree`. gix's own lookup fails on a path into a submodule.
    pub(super) fn lookup(
        &self,
        tree: ObjectId,
        repo_path: &[u8],
    ) -> Result<Option<(ObjectId, EntryMode)>> {
        let mut found = (tree, EntryMode::from(gix::object::tree::EntryKind::Tree));
        for name in repo_path.split_str("/") {
            if !found.1.is_tree() {
                return Ok(None);
            }
            let folder = self.git.find_tree(found.0).map_err(repo_error)?;
            let Some(entry) = folder.lookup_entry([BString::from(name)]).map_err(repo_error)?
            else {
                return Ok(None);
            };
            found = (entry.object_id(), entry.mode());
        }
        Ok(Some(found))
    }

    /// Like [`Repo::entry`], with `None` for a path that is missing or hidden.
    pub(super) fn entry_if_any(
        &self,
        commit: &Commit,
        path: &str,
    ) -> Result<Option<(ObjectId, EntryMode)>> {
        match self.entry(commit, path) {
            Err(error) if error.is_not_found() => Ok(None),
            entry => entry.map(Some),
        }
    }

    /// The submodule at or above `path`, if any. A submodule's files are not in this repository.
    fn submodule_at<'a>(&self, commit: &Commit, path: &'a str) -> Option<&'a str> {
        let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        let entries =
            ends.map_while(|end| Some((&path[..end], self.entry(commit, &path[..end]).ok()?)));
        entries.filter(|(_, (_, mode))| mode.is_commit()).map(|(path, _)| path).next()
    }

    /// Like [`Repo::entry`], but fails with an explanation if `path` is in a submodule.
    pub(super) fn readable_entry(
        &self,
        commit: &Commit,
        path: &str,
    ) -> Result<(ObjectId, EntryMode)> {
        match self.submodule_at(commit, path) {
            Some(name) => Err(Error::new(ErrorKind::NotFound, submodule_message(name))),
            None => self.entry(commit, path),
        }
    }

    /// The notice for a missing `path`. A hidden path gets the same notice.
    pub(super) fn no_such_path_notice(&self, commit: Option<&Commit>, path: &str) -> String {
        match commit.and_then(|commit| self.submodule_at(commit, path)) {
            Some(name) => format!("{}.", submodule_message(name)),
            None => format!(
                "There is no such path as `{path}` here; it may be untracked, or on another branch. `path` is a file, a folder or a glob, from the top of this source."
            ),
        }
    }

    pub(super) fn size(&self, id: ObjectId) -> Result<u64> {
        Ok(self.git.find_header(id).map_err(repo_error)?.size())
    }

    pub(super) fn blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        self.blob_within(id, MAX_FILE_BYTES)?.ok_or_else(|| {
            let limit = format_size(MAX_FILE_BYTES);
            Error::invalid(format!("it is over the limit of {limit} for a file in history"))
        })
    }

    /// `None` if the blob has more than `max` bytes.
    pub(super) fn blob_within(&self, id: ObjectId, max: u64) -> Result<Option<Vec<u8>>> {
        let read = || Ok(self.git.find_object(id).map_err(repo_error)?.detach().data);
        (self.size(id)? <= max).then(read).transpose()
    }

    /// Decodes and masks a whole file, before a patch or blame splits it into lines. The flag is
    /// true if some bytes were invalid.
    pub(super) fn masked_text(&self, path: &str, bytes: &[u8]) -> (String, bool) {
        let (text, is_malformed) =
            self.encoding.unwrap_or(UTF_8).decode_without_bom_handling(bytes);
        let masked = self.masker.as_ref().map(|masker| masker.mask(&text, &Syntax::of(path, "")));
        (masked.unwrap_or_else(|| text.into_owned()), is_malformed)
    }

    /// Masks a commit's message or author.
    pub(super) fn masked_message(&self, text: &str) -> String {
        let mask = |masker: &Masker| masker.mask(text, &Syntax::default());
        self.masker.as_ref().map_or_else(|| text.to_owned(), mask)
    }

    pub(super) fn commit_uri(&self, id: ObjectId) -> Option<String> {
        self.mount.as_ref().map(|mount| mount.join(&["commits".to_owned(), id.to_string()]))
    }
}

fn submodule_message(name: &str) -> String {
    format!("`{name}` is a submodule, whose files need a source of their own")
}

/// Git's heuristic: a NUL byte in the first 8000 bytes.
pub(super) fn is_binary(bytes: &[u8]) -> bool {
    bytes.iter().take(8000).any(|byte| *byte == 0)
}

pub(super) const INVALID_TEXT_NOTICE: &str = "Some bytes are not valid text and were replaced by U+FFFD. The source's `encoding` names another encoding.";
