//! Choosing the folder that holds an index.

use std::io;
use std::time::Duration;

use resourcery_core::{LockedFolder, cache_folder, create_private_folder, hash};

use crate::index::FORMAT_VERSION;

/// How many servers with one identity can each have an index on disk at once.
const MAX_SLOTS: usize = 8;
const MAX_UNUSED_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// Locks the first free folder for `identity`. Servers never share an index, since what each
/// may see and must mask can differ at any moment.
pub(super) fn claim(identity: &str) -> io::Result<LockedFolder> {
    let root =
        cache_folder().ok_or_else(|| io::Error::other("there is no cache folder"))?.join("search");
    create_private_folder(&root)?;
    let name = hash((FORMAT_VERSION, env!("CARGO_PKG_VERSION"), identity));
    let mut folders = (0..MAX_SLOTS).filter_map(|slot| {
        LockedFolder::lock(root.join(format!("{name:016x}-{slot}"))).transpose()
    });
    let folder = folders
        .next()
        .unwrap_or_else(|| Err(io::Error::other("other servers use all its places")))?;
    LockedFolder::remove_unused(&root, MAX_UNUSED_AGE);
    Ok(folder)
}
