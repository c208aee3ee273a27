//! Choosing the folder that holds an index.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use resourcery_core::{LockedFolder, cache_folder, create_private_folder, hash};

use crate::index::FORMAT_VERSION;

/// How many servers with one identity can each have an index on disk at once.
const MAX_SLOTS: usize = 8;
const MAX_UNUSED_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

fn root() -> Option<PathBuf> {
    Some(cache_folder()?.join("search"))
}

fn slots(root: &Path, identity: &str) -> impl Iterator<Item = PathBuf> {
    let name = hash((FORMAT_VERSION, env!("CARGO_PKG_VERSION"), identity));
    (0..MAX_SLOTS).map(move |slot| root.join(format!("{name:016x}-{slot}")))
}

/// Whether the folder that [`claim`] would give has an index already.
pub(crate) fn is_on_disk(identity: &str) -> bool {
    root().is_some_and(|root| {
        let mut filled = slots(&root, identity).take_while(|slot| slot.join("meta.json").exists());
        filled.any(|slot| matches!(LockedFolder::lock(slot), Ok(Some(_))))
    })
}

/// Locks the first free folder for `identity`. Servers never share an index, since what each
/// may see and must mask can differ at any moment.
pub(super) fn claim(identity: &str) -> io::Result<LockedFolder> {
    let root = root().ok_or_else(|| io::Error::other("there is no cache folder"))?;
    create_private_folder(&root)?;
    let mut folders =
        slots(&root, identity).filter_map(|slot| LockedFolder::lock(slot).transpose());
    let folder = folders
        .next()
        .unwrap_or_else(|| Err(io::Error::other("other servers use all its places")))?;
    LockedFolder::remove_unused(&root, MAX_UNUSED_AGE);
    Ok(folder)
}
