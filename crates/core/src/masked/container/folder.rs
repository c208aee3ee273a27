//! A container as a folder, without the members that its source's rules hide.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::unpack::{self, MAX_IN_MEMORY, derived_version};
use super::{index_of, unpacked};
use crate::content::container::Node;
use crate::masked::Formats;
use crate::{
    Cancel, Child, ChildKind, Children, Container, Error, ErrorKind, Facts, FileOrigin, Folder,
    Item, Member, MemberBytes, Result, StoredFile, hash, is_container_name, is_secret_file,
};

/// A folder in a container, or the container's root.
#[derive(Clone)]
pub(crate) struct MemberFolder {
    opened: Arc<Opened>,
    /// The folder's number in the container.
    number: usize,
    path: PathBuf,
}

/// What is at a path in a container.
pub(crate) enum Inside {
    File(Box<Item>),
    Folder(MemberFolder),
}

/// How much of a container's content its members are.
pub enum Entered {
    Everything,
    /// The container has text of its own too.
    Attachments,
    /// Some of its files are no members, for this reason.
    Incomplete(String),
}

struct Opened {
    /// A walk holds many folders at once, so the file is opened again for each member.
    file: Box<dyn StoredFile>,
    file_stamp: u64,
    /// The stamp of the item that `index` was read from.
    item_stamp: u64,
    index: Arc<Container>,
    origin: FileOrigin,
    formats: Arc<Formats>,
    /// Whether all members will be read, as by search. They then share one limit on unpacking.
    is_read_whole: bool,
    query: String,
}

/// A file that is open already.
struct OpenFile(Item);

impl StoredFile for OpenFile {
    fn stamp(&self) -> Result<u64> {
        self.0.stamp()
    }

    fn open(&self, _: &Cancel) -> Result<Item> {
        Ok(self.0.clone())
    }
}

impl MemberFolder {
    /// The root of `item`, if it is a container. `query` is as for [`Folder::query`].
    pub(crate) fn of_item(
        mut item: Item,
        query: &str,
        formats: &Arc<Formats>,
        cancel: &Cancel,
    ) -> Result<Option<Self>> {
        // Without a version, every stamp would hash all of the bytes again.
        if item.body.version.is_none() {
            item.body.version = Some(derived_version(item.stamp()?));
        }
        Self::open(Box::new(OpenFile(item)), query, false, formats, cancel)
    }

    /// The root of `file`, if it is a container, for reading all of its members.
    pub(in crate::masked) fn for_walk(
        file: Box<dyn StoredFile>,
        formats: &Arc<Formats>,
        cancel: &Cancel,
    ) -> Result<Option<Self>> {
        Self::open(file, "", true, formats, cancel)
    }

    fn open(
        file: Box<dyn StoredFile>,
        query: &str,
        is_read_whole: bool,
        formats: &Arc<Formats>,
        cancel: &Cancel,
    ) -> Result<Option<Self>> {
        let (file_stamp, item) = (file.stamp()?, file.open(cancel)?);
        let item_stamp = item.stamp()?;
        let Some(index) = index_of(&item, formats, cancel)? else { return Ok(None) };
        if is_read_whole && index.total_size > unpack::limit(&item) {
            return Err(unpack::over_limit(unpack::limit(&item)));
        }
        let (origin, formats, query) = (item.origin, formats.clone(), query.to_owned());
        let opened =
            Opened { file, file_stamp, item_stamp, index, origin, formats, is_read_whole, query };
        Ok(Some(Self { opened: Arc::new(opened), number: Container::ROOT, path: PathBuf::new() }))
    }

    pub(in crate::masked) fn entered(&self) -> Entered {
        let index = &self.opened.index;
        match index.notice().filter(|_| index.lacks_files()) {
            Some(why) => Entered::Incomplete(why),
            None if index.has_own_text => Entered::Attachments,
            None => Entered::Everything,
        }
    }

    /// Whether the container is an Office or OpenDocument file, whatever its name.
    pub(crate) fn is_document(&self) -> bool {
        let has = |name| self.opened.index.get(Container::ROOT, name).is_some();
        (has("[Content_Types].xml") && ["xl", "word", "ppt"].into_iter().any(has))
            || (has("mimetype") && has("content.xml"))
    }

    /// What the folder has under `name`.
    pub(crate) fn child(&self, name: &str, cancel: &Cancel) -> Result<Inside> {
        let refuse = |why| Err(Error::new(ErrorKind::NotFound, why));
        if name == ".." {
            return refuse("a path with `..` is not followed in an archive");
        }
        let (name, node) = self.opened.index.get(self.number, name).ok_or_else(Error::not_found)?;
        self.admit(name, node)?;
        match node {
            Node::Folder(number) => Ok(Inside::Folder(self.enter(name, *number))),
            Node::File(_) => Ok(Inside::File(Box::new(self.member(name).open(cancel)?))),
            Node::Link => refuse("it is a link or a device, which is not followed in an archive"),
        }
    }

    fn admit(&self, name: &str, node: &Node) -> Result<()> {
        let (origin, path) = (&self.opened.origin, self.path.join(name));
        match &origin.rules {
            Some(rules) => rules.admit_member(&origin.path, &path, matches!(node, Node::Folder(_))),
            None if is_secret_file(&path) || name.eq_ignore_ascii_case(".git") => {
                Err(Error::not_found().because(format!("{} looks like a secret", path.display())))
            }
            None => Ok(()),
        }
    }

    fn enter(&self, name: &str, number: usize) -> Self {
        Self { opened: self.opened.clone(), number, path: self.path.join(name) }
    }

    fn member(&self, name: &str) -> MemberFile {
        MemberFile { opened: self.opened.clone(), path: self.path.join(name) }
    }

    fn node(&self, child: &Child) -> Option<&Node> {
        self.opened.index.entries(self.number).get(&child.name)
    }
}

impl Folder for MemberFolder {
    fn children<'a>(&'a self, from: &str, cancel: &'a Cancel) -> Result<Children<'a>> {
        let entries = self.opened.index.entries(self.number).range(from.to_owned()..);
        Ok(Box::new(entries.filter_map(|(name, node)| {
            let kind = match node {
                Node::File(_) => ChildKind::File,
                Node::Folder(_) => ChildKind::Folder,
                Node::Link => return None,
            };
            let child = || Child { name: name.clone(), kind, stored_at: None };
            cancel.check().map(|()| self.admit(name, node).is_ok().then(child)).transpose()
        })))
    }

    fn notice(&self) -> Option<String> {
        self.opened.index.notice()
    }

    fn gap(&self) -> Option<&'static str> {
        self.opened.index.damage
    }

    fn subfolder(&self, child: &Child) -> Box<dyn Folder> {
        Box::new(match self.node(child) {
            Some(Node::Folder(number)) => self.enter(&child.name, *number),
            _ => self.clone(),
        })
    }

    fn facts(&self, child: &Child) -> Option<Facts> {
        Some(match self.node(child)? {
            Node::File(member) => Facts { size: Some(member.size), modified: member.modified },
            _ => Facts::default(),
        })
    }

    /// Unpacking each member would make a listing slow, so types come from names alone.
    fn head(&self, _: &Child, _: usize) -> Option<Vec<u8>> {
        None
    }

    fn file(&self, child: &Child) -> Option<Box<dyn StoredFile>> {
        Some(Box::new(self.member(&child.name)))
    }

    fn query(&self) -> &str {
        &self.opened.query
    }
}

struct MemberFile {
    opened: Arc<Opened>,
    path: PathBuf,
}

impl StoredFile for MemberFile {
    fn stamp(&self) -> Result<u64> {
        Ok(hash((self.opened.file_stamp, &self.path)))
    }

    fn open(&self, cancel: &Cancel) -> Result<Item> {
        let Opened { file, item_stamp, index, formats, is_read_whole, .. } = &*self.opened;
        let outer = file.open(cancel)?;
        let stamp = outer.stamp()?;
        let index = match stamp == *item_stamp {
            true => index.clone(),
            false => index_of(&outer, formats, cancel)?.ok_or_else(Error::not_found)?,
        };
        let member = member_at(&index, &self.path).ok_or_else(Error::not_found)?;
        let (limit, key) = (unpack::limit(&outer), hash((stamp, &self.path)));
        let names = self.path.iter().map(|name| name.to_string_lossy());
        let name = Vec::from_iter([outer.name.as_str().into()].into_iter().chain(names)).join("/");

        let (bytes, version) = (unpacked(&outer, formats, cancel)?.body, derived_version(key));
        let body = match (member.open)(&bytes, cancel)? {
            MemberBytes::Range(range) => bytes.slice(range, version)?,
            MemberBytes::Stream(_) if member.size > limit => return Err(unpack::over_limit(limit)),
            MemberBytes::Stream(stream) => {
                let spool = || unpack::spool(stream, member.size, version, cancel);
                // An inner container is opened again for each of its own members.
                match member.size > MAX_IN_MEMORY || is_container_name(&name) {
                    true => unpack::cached(key, formats, cancel, spool)?,
                    false => spool()?,
                }
            }
        };
        let share =
            u128::from(limit) * u128::from(member.size) / u128::from(index.total_size.max(1));
        let origin = FileOrigin {
            path: outer.origin.path.join(&self.path),
            depth: outer.origin.depth + 1,
            unpack_limit: Some(if *is_read_whole { share as u64 } else { limit }),
            ..outer.origin
        };
        let (modified, encoding) = (member.modified, member.encoding.or(outer.encoding));
        let notices = Vec::from_iter(member.notice.map(str::to_owned));
        Ok(Item { name, modified, encoding, notices, origin, ..Item::new(body) })
    }
}

fn member_at<'a>(index: &'a Container, path: &Path) -> Option<&'a Member> {
    let mut folder = Container::ROOT;
    for name in path {
        match index.entries(folder).get(name.to_str()?)? {
            Node::Folder(inner) => folder = *inner,
            Node::File(member) => return Some(member),
            Node::Link => break,
        }
    }
    None
}
