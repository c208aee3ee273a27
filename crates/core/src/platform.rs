//! Paths and addresses that operating systems treat differently.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use url::Host;

/// On Windows, `\\?\C:\a` as `C:\a`, and `\\?\UNC\host\share` as `\\host\share`. The standard
/// library adds that prefix again where a long path needs it.
pub fn without_verbatim_prefix(path: &str) -> Cow<'_, str> {
    match path.strip_prefix(r"\\?\").filter(|_| cfg!(windows)) {
        Some(rest) if rest.get(1..2) == Some(":") => rest.into(),
        Some(rest) if rest.starts_with(r"UNC\") => format!(r"\{}", &rest["UNC".len()..]).into(),
        _ => path.into(),
    }
}

/// `path` as a user would write it, which on Windows is not as `canonicalize` gives it.
pub fn plain_path(path: &Path) -> PathBuf {
    path.to_str().map_or(path.into(), |text| without_verbatim_prefix(text).into_owned().into())
}

/// What a caller typed for a file, with `/` between the names of a Windows path. A URI of another
/// scheme than `file`, and the query after a path, stay as they are.
pub fn with_slashes(typed: &str) -> String {
    let typed = without_verbatim_prefix(typed);
    let (path, query) = typed.split_at(typed.find('?').unwrap_or(typed.len()));
    match cfg!(windows) && (path.starts_with("file:") || !path.contains("://")) {
        true => path.replace('\\', "/") + query,
        false => typed.into_owned(),
    }
}

/// The rest of `path` below `root`. On Windows, the root may be written in any letter case.
pub(crate) fn below<'a>(path: &'a Path, root: &Path) -> Option<&'a Path> {
    if !cfg!(windows) {
        return path.strip_prefix(root).ok();
    }
    let fold = |part: std::path::Component| {
        part.as_os_str().to_string_lossy().to_lowercase().replace('/', r"\")
    };
    let mut rest = path.components();
    let is_below = root.components().all(|part| rest.next().map(fold) == Some(fold(part)));
    is_below.then_some(rest.as_path())
}

/// Whether `url` names this machine. Such a request must bypass the proxy, since the exceptions in
/// the system's proxy settings are not read on macOS, and only in part on Windows.
pub fn is_loopback_url(url: &str) -> bool {
    url::Url::parse(url).is_ok_and(|url| match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    })
}
