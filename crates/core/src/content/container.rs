//! What an archive or a mail holds. A format adds members, and the rules for their names apply here.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::time::SystemTime;

use encoding_rs::Encoding;
use unicode_normalization::UnicodeNormalization;

use super::Body;
use crate::limits::MAX_DEPTH;
use crate::{Cancel, Error, Result, format_size};

/// The most files and folders of one container, and the most bytes of their paths.
const MAX_ENTRIES: usize = 250_000;
const MAX_PATH_BYTES: usize = 32 * 1024 * 1024;
/// Roughly the memory that an entry takes besides its name.
const ENTRY_OVERHEAD: usize = 200;

/// The index of a container. It holds no content, and no handle to the file that it was read from.
pub struct Container {
    /// The entries of each folder. The first folder is the root.
    folders: Vec<BTreeMap<String, Node>>,
    /// Whether the file has text besides its members, as a message has.
    pub has_own_text: bool,
    /// A sentence that says why members may be missing.
    pub damage: Option<&'static str>,
    /// The sum of the members' sizes.
    pub(crate) total_size: u64,
    left_out: BTreeMap<LeftOut, usize>,
    entries: usize,
    path_bytes: usize,
}

pub(crate) enum Node {
    File(Member),
    /// An index into the container's folders.
    Folder(usize),
    Link,
}

/// What a format has found at one path.
pub enum ContainerEntry {
    File(Member),
    Folder,
    /// A symbolic or hard link, a device or a pipe.
    Link,
}

/// A file in a container.
pub struct Member {
    /// In bytes, once it is unpacked.
    pub size: u64,
    pub modified: Option<SystemTime>,
    /// The encoding of its text, if the container says.
    pub encoding: Option<&'static Encoding>,
    /// What a reader must know of the content, such as that it is cut short.
    pub notice: Option<&'static str>,
    pub open: Box<OpenMember>,
}

/// Finds a member's bytes in those of its container.
type OpenMember = dyn Fn(&Body, &Cancel) -> Result<MemberBytes> + Send + Sync;

pub enum MemberBytes {
    /// The member is stored as it is, so any part of it can be read in place.
    Range(Range<u64>),
    Stream(Box<dyn Read>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LeftOut {
    BadPath,
    Link,
    Duplicate,
}

impl Member {
    pub fn new(
        size: u64,
        open: impl Fn(&Body, &Cancel) -> Result<MemberBytes> + Send + Sync + 'static,
    ) -> Self {
        Self { size, modified: None, encoding: None, notice: None, open: Box::new(open) }
    }
}

impl Default for Container {
    fn default() -> Self {
        Self {
            folders: vec![BTreeMap::new()],
            has_own_text: false,
            damage: None,
            total_size: 0,
            left_out: BTreeMap::new(),
            entries: 0,
            path_bytes: 0,
        }
    }
}

impl Container {
    pub(crate) const ROOT: usize = 0;

    /// Adds an entry, and the folders above it. As when an archive is unpacked, a leading slash
    /// means nothing, and a later file replaces an earlier one.
    pub fn add(&mut self, path: &str, entry: ContainerEntry) -> Result<()> {
        self.count(path.len())?;
        // macOS writes accents as separate characters, and people type them as one.
        let path: String = path.nfc().collect();
        let names = path.split(['/', '\\']).filter(|name| !matches!(*name, "" | "."));
        let names = Vec::from_iter(names.take(MAX_DEPTH + 1));
        let is_bad = names.len() > MAX_DEPTH || names.contains(&"..") || path.contains('\0');
        let node = match entry {
            _ if is_bad => return self.leave_out(LeftOut::BadPath),
            ContainerEntry::Folder => return self.folder_at(&names).map(drop),
            ContainerEntry::Link => {
                self.leave_out(LeftOut::Link)?;
                Node::Link
            }
            ContainerEntry::File(member) => {
                self.total_size = self.total_size.saturating_add(member.size);
                Node::File(member)
            }
        };
        let Some((name, above)) = names.split_last() else {
            return self.leave_out(LeftOut::BadPath);
        };
        let folder = self.folder_at(above)?;
        let replaced = match self.folders[folder].get(*name) {
            Some(Node::Folder(_)) => Some(node),
            _ => self.folders[folder].insert((*name).to_owned(), node),
        };
        replaced.map_or(Ok(()), |_| self.leave_out(LeftOut::Duplicate))
    }

    /// The folder at `names`, which is made if need be. It replaces a file of its name.
    fn folder_at(&mut self, names: &[&str]) -> Result<usize> {
        let mut folder = Self::ROOT;
        for name in names {
            if let Some(Node::Folder(inner)) = self.folders[folder].get(*name) {
                folder = *inner;
                continue;
            }
            self.count(0)?;
            let inner = self.folders.len();
            self.folders.push(BTreeMap::new());
            if self.folders[folder].insert((*name).to_owned(), Node::Folder(inner)).is_some() {
                self.leave_out(LeftOut::Duplicate)?;
            }
            folder = inner;
        }
        Ok(folder)
    }

    fn count(&mut self, path_bytes: usize) -> Result<()> {
        (self.entries, self.path_bytes) = (self.entries + 1, self.path_bytes + path_bytes);
        if self.entries <= MAX_ENTRIES && self.path_bytes <= MAX_PATH_BYTES {
            return Ok(());
        }
        Err(Error::too_large(format!(
            "it holds more than the limit of 250,000 files and folders, or {} of their paths; \
             unpack it, and serve the folder",
            format_size(MAX_PATH_BYTES as u64)
        )))
    }

    fn leave_out(&mut self, why: LeftOut) -> Result<()> {
        *self.left_out.entry(why).or_default() += 1;
        Ok(())
    }

    pub(crate) fn entries(&self, folder: usize) -> &BTreeMap<String, Node> {
        &self.folders[folder]
    }

    pub(crate) fn get(&self, folder: usize, name: &str) -> Option<(&String, &Node)> {
        self.folders[folder].get_key_value(&name.nfc().collect::<String>())
    }

    /// Roughly the memory that the index takes.
    pub(crate) fn memory(&self) -> usize {
        self.entries * ENTRY_OVERHEAD + self.path_bytes
    }

    /// Says what is left out. It names nothing, since a name may be that of a hidden file.
    pub(crate) fn notice(&self) -> Option<String> {
        let describe = |(why, count): (&LeftOut, &usize)| match why {
            LeftOut::BadPath => {
                format!("{count} with `..` in the path, or over {MAX_DEPTH} levels deep")
            }
            LeftOut::Link => format!("{count} that are links or devices"),
            LeftOut::Duplicate => format!("{count} with the same path as another"),
        };
        let reasons = Vec::from_iter(self.left_out.iter().map(describe)).join("; ");
        let left_out = (!reasons.is_empty())
            .then(|| format!("Entries of the archive are left out: {reasons}."));
        let is_bare = self.has_own_text && self.entries == 0;
        let others = self.damage.or(is_bare.then_some("It has no attachments.")).map(String::from);
        left_out.into_iter().chain(others).reduce(|first, second| format!("{first} {second}"))
    }

    /// Whether a file's content may be in the container, but at no path.
    pub(crate) fn lacks_files(&self) -> bool {
        self.damage.is_some() || self.left_out.contains_key(&LeftOut::BadPath)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn file() -> ContainerEntry {
        ContainerEntry::File(Member::new(1, |_, _| Ok(MemberBytes::Range(0..1))))
    }

    fn files(container: &Container, folder: usize, above: &str) -> Vec<String> {
        let below = |(name, node): (&String, &Node)| match node {
            Node::Folder(inner) => files(container, *inner, &format!("{above}{name}/")),
            _ => vec![format!("{above}{name}")],
        };
        container.entries(folder).iter().flat_map(below).collect()
    }

    proptest! {
        #![proptest_config(crate::template::tests::seeded())]

        #[test]
        fn each_file_has_a_plain_path_or_is_counted(paths in prop::collection::vec(r"[ab./\\]{0,7}", 0..12)) {
            let mut container = Container::default();
            paths.iter().for_each(|path| container.add(path, file()).unwrap());
            let kept = files(&container, Container::ROOT, "");
            for name in kept.iter().flat_map(|path| path.split('/')) {
                prop_assert!(!["", ".", ".."].contains(&name) && !name.contains('\\'), "{kept:?}");
            }
            prop_assert_eq!(kept.len() + container.left_out.values().sum::<usize>(), paths.len());
        }
    }
}
