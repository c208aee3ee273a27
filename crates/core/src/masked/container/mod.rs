//! Looking inside a file: through its compression, and at the members of an archive or a mail.

mod folder;
mod unpack;

use std::sync::Arc;

pub use folder::Entered;
pub(crate) use folder::{Inside, MemberFolder};
use unpack::Compressed;
pub use unpack::unpack_error;

use super::file::MaskedFile;
use super::formats::Formats;
use crate::{Cancel, Container, Content, Error, FormatKind, Item, Mask, Result, hash};

/// The most containers that a file can be in.
const MAX_NESTING: usize = 4;

impl MaskedFile {
    /// Whether the file's name or type says that it is compressed. This reads nothing.
    pub(crate) fn may_be_compressed(&self) -> bool {
        Compressed::is_declared(&self.item)
    }

    /// The file inside, if this one is compressed. An archive stays closed, because its bytes
    /// include its hidden members.
    pub fn decompressed(&self, formats: &Formats, cancel: &Cancel) -> Result<Option<Self>> {
        let Some(compressed) = Compressed::of(&self.item)? else { return Ok(None) };
        if self.is_archive(formats)? {
            return Ok(None);
        }
        Ok(Some(self.with_item(compressed.whole(formats, cancel)?)))
    }

    /// Whether the file is a zip or tar file, compressed or not.
    pub(crate) fn is_archive(&self, formats: &Formats) -> Result<bool> {
        // A file that cannot be decompressed can still be read as bytes.
        let inner = Compressed::of(&self.item)?.and_then(|compressed| compressed.head().ok());
        let inner = inner.map(|item| Self::new(item, Mask::default()));
        let file = inner.as_ref().unwrap_or(self);
        Ok(!file.is_text()? && file.kind(&[FormatKind::Container], formats)?.is_some())
    }

    /// A notice that says how to look inside the file, if it is an archive or is compressed.
    pub(crate) fn unpacking_advice(&self, formats: &Formats) -> Result<Option<&'static str>> {
        Ok(if self.is_archive(formats)? {
            Some(
                "This is an archive. `as=tree` lists its files, and each is read by its path below this URI.",
            )
        } else if Compressed::of(&self.item)?.is_some() {
            Some(
                "This file is compressed. A view such as `as=text` or `tail=20` reads what is in it.",
            )
        } else {
            None
        })
    }
}

/// The index of `item`, if it is a container.
fn index_of(item: &Item, formats: &Formats, cancel: &Cancel) -> Result<Option<Arc<Container>>> {
    type Outcome = Result<Option<Arc<Container>>>;
    let read = || -> Outcome {
        let compressed = Compressed::of(item)?;
        let start = compressed.as_ref().map_or_else(|| Ok(item.clone()), Compressed::head)?;
        let start = MaskedFile::new(start, Mask::default());
        let Some((format, _)) = formats.find(start.probe()?, &[FormatKind::Container]) else {
            return Ok(None);
        };
        if item.origin.depth >= MAX_NESTING {
            return Err(Error::invalid(format!(
                "archives and mail nest deeper than the limit of {MAX_NESTING}; unpack the outer ones"
            )));
        }
        let file = MaskedFile::new(unpacked(item, formats, cancel)?, Mask::default());
        match format.open(file.input(0)?, cancel)? {
            Content::Container(container) => Ok(Some(Arc::new(container))),
            _ => Err(super::open::wrong_content()),
        }
    };
    let encoding = item.encoding.map(|encoding| encoding.name());
    let key = hash((item.stamp()?, encoding, item.origin.depth, item.origin.unpack_limit));
    let size = |outcome: &Outcome| outcome.iter().flatten().map(|index| index.memory()).sum();
    formats.containers.get_or_too_large(key, size, cancel, read)
}

/// `item` without its compression, if it has any.
fn unpacked(item: &Item, formats: &Formats, cancel: &Cancel) -> Result<Item> {
    Compressed::of(item)?.map_or_else(|| Ok(item.clone()), |one| one.whole(formats, cancel))
}
