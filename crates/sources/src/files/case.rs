//! Handles case-insensitive file systems, where one file opens under several spellings.
//!
//! On Linux, case sensitivity varies by mount or even by folder (WSL's `/mnt/c`, exFAT, SMB, ext4
//! with casefold), and `realpath` keeps the spelling it is given. So we probe by looking up another
//! spelling. Comparing inode numbers does not work: under FUSE, each spelling may get its own.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::Arc;

use cap_std::fs::Dir;
use resourcery_core::Cancel;
use unicode_normalization::UnicodeNormalization;

use super::listing::Listing;

/// Whether the existing `path` may be stored under another spelling of its file name. On a
/// case-sensitive file system this costs one lookup, whereas [`stored_name`] may list the folder.
pub(super) fn may_be_alias(path: &Path) -> bool {
    let Some(name) = path.file_name().and_then(OsStr::to_str) else { return false };
    if !name.contains(|letter: char| letter.is_ascii_alphabetic()) {
        // Windows drops a final dot or space, and `~` marks its short names.
        return !name.is_ascii() || name.ends_with(['.', ' ']) || name.contains('~');
    }
    let exists =
        |other: String| other != name && path.with_file_name(other).symlink_metadata().is_ok();
    exists(swap_case(name))
        || (!name.is_ascii() && (exists(name.nfc().collect()) || exists(name.nfd().collect())))
}

/// The file name of `path` as its folder lists it. `None` for an alias that differs in more than
/// case or normal form, such as the Windows short name `PRIVAT~1`.
pub(super) fn stored_name(path: &Path) -> Option<OsString> {
    let (folder, name) = (path.parent()?, path.file_name()?);
    let find = |listing: Arc<Listing>| listing.spelling_of(name).map(OsStr::to_owned);
    let dir = Dir::open_ambient_dir(folder, cap_std::ambient_authority()).ok()?;
    let fresh = || Listing::read(&dir, folder, &Cancel::default()).ok();
    Listing::cached(&dir, folder).and_then(find).or_else(|| find(fresh()?))
}

/// Whether the file system is case-insensitive at `path`, which need not exist.
pub(super) fn is_insensitive_at(path: &Path) -> bool {
    let swapped = |path: &Path| {
        let name = path.file_name()?.to_str()?;
        let other = Some(swap_case(name)).filter(|other| other != name)?;
        path.symlink_metadata().is_ok().then(|| (path.to_owned(), path.with_file_name(other)))
    };
    path.ancestors().find_map(swapped).is_some_and(|(path, other)| {
        // On a case-sensitive file system, the two spellings may be two different files.
        other.symlink_metadata().is_ok() && stored_name(&path) == stored_name(&other)
    })
}

/// Swaps the case of ASCII letters, which every case-insensitive file system folds. Other letters
/// are swapped only if the name has no ASCII letter.
fn swap_case(name: &str) -> String {
    let has_ascii = name.contains(|letter: char| letter.is_ascii_alphabetic());
    // A letter that would become several, as `ß` would, stays.
    let single = |letter, other: String| other.parse().unwrap_or(letter);
    let swap = |letter: char| match letter {
        'a'..='z' => letter.to_ascii_uppercase(),
        _ if has_ascii => letter.to_ascii_lowercase(),
        _ if letter.is_lowercase() => single(letter, letter.to_uppercase().collect()),
        _ => single(letter, letter.to_lowercase().collect()),
    };
    name.chars().map(swap).collect()
}
