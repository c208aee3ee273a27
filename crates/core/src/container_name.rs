//! Tells archives and mail by their names.

use crate::without_compression_suffix;

/// Whether `name` is that of a zip or tar file, compressed or not.
pub(crate) fn is_archive_name(name: &str) -> bool {
    has_extension(name, &["zip", "tar"])
}

/// Whether `name` is that of an archive, a mail or a mailbox, compressed or not.
pub fn is_container_name(name: &str) -> bool {
    has_extension(name, &["zip", "tar", "eml", "mbox"])
}

fn has_extension(name: &str, extensions: &[&str]) -> bool {
    let inner = without_compression_suffix(name);
    let own = inner.as_deref().unwrap_or(name).rsplit_once('.').map_or("", |(_, own)| own);
    extensions.iter().any(|extension| extension.eq_ignore_ascii_case(own))
}
