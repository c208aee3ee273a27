//! Files and folders at a revision.

use std::sync::{Arc, Mutex};

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use resourcery_core::{
    Body, Cancel, Child, ChildKind, Children, Content, Error, Facts, Folder, Item, Result,
    StoredFile, complete_path, hash, lock, sorted_children, typed_folder, uri_data,
};

use super::errors::repo_error;
use super::repo::Repo;

/// A larger file is not decompressed just to detect its type.
const MAX_SNIFFED_BYTES: u64 = 1024 * 1024;

pub(super) fn read(repo: Repo, rev: Option<&str>, path: &str) -> Result<Content> {
    let (id, mode) = match repo.commit_if_any(rev)? {
        None if path.is_empty() => (
            ObjectId::empty_tree(repo.git.object_hash()),
            gix::object::tree::EntryKind::Tree.into(),
        ),
        commit => repo.readable_entry(&commit.ok_or_else(Error::not_found)?, path)?,
    };
    if !mode.is_tree() {
        let notices = Vec::from_iter(
            mode.is_link().then(|| "This is a link, and the text is its target.".to_owned()),
        );
        let body = Body::bytes(repo.blob(id)?);
        return Ok(Content::Bytes(Item {
            name: path.to_owned(),
            encoding: repo.encoding,
            notices,
            origin: repo.origin_of(path),
            ..Item::new(body)
        }));
    }
    let query = rev.map(|rev| format!("?rev={}", uri_data(rev))).unwrap_or_default();
    let repo_path = Some(repo.to_repo_path(path))
        .filter(|repo_path| !repo_path.is_empty())
        .map(|repo_path| repo_path + "/");
    Ok(Content::Folder(Box::new(Tree {
        repo: Arc::new(Mutex::new(repo)),
        id,
        repo_path: repo_path.unwrap_or_default().into(),
        query,
    })))
}

pub(super) fn complete(
    repo: Repo,
    rev: Option<&str>,
    typed: &str,
    cancel: &Cancel,
) -> Result<Vec<String>> {
    let path = typed_folder(typed);
    match read(repo, rev, &path.join("/"))? {
        Content::Folder(folder) => complete_path(&*folder, &path, cancel),
        _ => Ok(Vec::new()),
    }
}

struct Tree {
    repo: Arc<Mutex<Repo>>,
    id: ObjectId,
    /// The folder's path in the repository, with a trailing slash. Empty for the top folder.
    repo_path: BString,
    query: String,
}

struct Blob {
    repo: Arc<Mutex<Repo>>,
    id: ObjectId,
    name: String,
}

impl StoredFile for Blob {
    fn stamp(&self) -> Result<u64> {
        Ok(hash(self.id))
    }

    fn open(&self, _: &Cancel) -> Result<Item> {
        let repo = lock(&self.repo);
        let item = Item::new(Body::bytes(repo.blob(self.id)?));
        let path = repo.visible_path(self.name.as_str().into(), false)?.unwrap_or_default();
        let origin = repo.origin_of(&path);
        Ok(Item { name: self.name.clone(), encoding: repo.encoding, origin, ..item })
    }
}

/// `children` puts each child's object id in `stored_at`.
fn id_of(child: &Child) -> Option<ObjectId> {
    child.stored_at.as_ref()?.to_str()?.parse().ok()
}

impl Folder for Tree {
    fn children(&self, from: &str, cancel: &Cancel) -> Result<Children<'_>> {
        let (repo, mut children) = (lock(&self.repo), Vec::new());
        for entry in
            repo.git.find_tree(self.id).map_err(repo_error)?.decode().map_err(repo_error)?.entries
        {
            cancel.check()?;
            let repo_path = [self.repo_path.as_slice(), entry.filename].concat();
            if !entry.mode.is_commit()
                && repo.visible_path(repo_path.as_bstr(), entry.mode.is_tree())?.is_some()
            {
                let kind = if entry.mode.is_tree() { ChildKind::Folder } else { ChildKind::File };
                children.push(Child {
                    name: entry.filename.to_string(),
                    kind,
                    stored_at: Some(entry.oid.to_string().into()),
                });
            }
        }
        Ok(sorted_children(children, from))
    }

    fn notice(&self) -> Option<String> {
        let repo = lock(&self.repo);
        let tree = repo.git.find_tree(self.id).ok()?;
        let submodules =
            tree.decode().ok()?.entries.into_iter().filter(|entry| entry.mode.is_commit());
        let mut visible = submodules.filter_map(|entry| {
            let repo_path = [self.repo_path.as_slice(), entry.filename].concat();
            repo.visible_path(repo_path.as_bstr(), true).ok()?
        });
        let first = visible.next()?;
        Some(format!(
            "Submodules, such as `{first}`, are left out. Serve each as a source of its own."
        ))
    }

    fn subfolder(&self, child: &Child) -> Box<dyn Folder> {
        let (id, repo_path) = (
            id_of(child).unwrap_or(self.id.kind().null()),
            format!("{}{}/", self.repo_path, child.name).into(),
        );
        Box::new(Self { repo: self.repo.clone(), id, repo_path, query: self.query.clone() })
    }

    fn facts(&self, child: &Child) -> Option<Facts> {
        Some(Facts { size: lock(&self.repo).size(id_of(child)?).ok(), modified: None })
    }

    fn file(&self, child: &Child) -> Option<Box<dyn StoredFile>> {
        let name = format!("{}{}", self.repo_path, child.name);
        Some(Box::new(Blob { repo: self.repo.clone(), id: id_of(child)?, name }))
    }

    fn head(&self, child: &Child, length: usize) -> Option<Vec<u8>> {
        self.facts(child)?.size.filter(|size| *size <= MAX_SNIFFED_BYTES)?;
        let mut bytes = lock(&self.repo).blob(id_of(child)?).ok()?;
        bytes.truncate(length);
        Some(bytes)
    }

    fn query(&self) -> &str {
        &self.query
    }
}
