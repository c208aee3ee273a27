//! Where on disk the `files` sources are, and so which URIs name the same file.

use std::path::{Component, Path, PathBuf};

use super::inventory::{DiskRoots, Inventory};
use super::router::Target;
use crate::limits::MAX_NESTING;
use crate::platform::{self, plain_path};
use crate::{Backing, Mounted, Uri};

/// An alias with only these parameters has nothing that its target lacks.
const NARROWING: [&str; 7] = ["lines", "tail", "grep", "omit", "context", "section", "pages"];

/// `path` without `.` and `..`. It does not look at the disk, since a caller may have chosen it.
pub(super) fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}

/// The root of `source` as it is configured, and with links followed.
fn roots_of(source: &Mounted) -> Option<[PathBuf; 2]> {
    let path = std::path::absolute(source.source.info().disk_path?).ok()?;
    let plain = without_dots(&plain_path(&path));
    Some([plain.clone(), path.canonicalize().map_or(plain, |real| plain_path(&real))])
}

/// The path that is equal for all URIs of the file at `below` in `source`.
pub(super) fn real_path(source: &Mounted, below: &[String]) -> Option<PathBuf> {
    let [_, root] = roots_of(source)?;
    Some(below.iter().fold(root, |path, name| path.join(name)))
}

impl Inventory {
    pub(super) fn disk_roots(&self) -> &DiskRoots {
        self.disk_roots.get_or_init(|| {
            let exposed = self.configured().iter().enumerate().filter(|(_, one)| one.expose);
            let mut roots = Vec::from_iter(exposed.flat_map(|(index, source)| {
                roots_of(source).into_iter().flatten().map(move |root| (root, index))
            }));
            roots.dedup();
            roots.sort_by_key(|(root, _)| std::cmp::Reverse(root.components().count()));
            roots
        })
    }

    /// The sources that have `path` below their root, each with the segments below it.
    pub(super) fn sources_at(&self, path: &Path) -> impl Iterator<Item = (&Mounted, Vec<String>)> {
        self.disk_roots().iter().filter_map(move |(root, index)| {
            let names = platform::below(path, root)?.iter();
            let names = names.map(|name| name.to_str().map(str::to_owned));
            Some((&self.sources[*index], names.collect::<Option<_>>()?))
        })
    }

    /// The source that `uri` is read from in the end, and its URI there. `None` unless every alias
    /// on the way passes on the text, or some of it, as it is.
    fn behind_aliases(&self, uri: &Uri) -> Option<(&Mounted, Uri)> {
        let (mut uri, mut passed) = (uri.clone(), Vec::new());
        while passed.len() < MAX_NESTING {
            let mut routes = self.router.matches(&uri).into_iter();
            let (endpoint, found) =
                routes.find(|(one, _)| one.declared().is_none_or(|at| !passed.contains(&at)))?;
            let is_narrowing = |(name, value): &(String, String)| {
                NARROWING.contains(&name.as_str()) || (name == "as" && value == "text")
            };
            match endpoint.target {
                _ if !found.rest.iter().all(is_narrowing) => break,
                Target::Source(index, _) => return Some((&self.sources[index], uri)),
                Target::Declared(index) => {
                    let alias = Some(&self.declared[index]).filter(|alias| alias.redact)?;
                    let Backing::Alias(target) = &alias.backing else { break };
                    uri = target.target(&alias.bind(found.vars).ok()?).ok()?;
                    passed.push(index);
                }
            }
        }
        None
    }

    /// The other sources' files, as segments below their mounts, whose text `uri` only repeats: the
    /// target of an alias, and the same file in a source with a deeper root.
    pub fn originals_of(&self, uri: &Uri) -> Vec<(&Mounted, Vec<String>)> {
        let Some((source, target)) = self.behind_aliases(uri) else { return Vec::new() };
        let below = target.segments().split_off(source.mount.uri().segments().len());
        let mut all = match real_path(source, &below) {
            Some(path) => self.sources_at(&path).collect(),
            None => {
                Vec::from_iter((source.expose && source.holds_files()).then_some((source, below)))
            }
        };
        let uri_of = |(one, path): &(&Mounted, Vec<String>)| one.mount.uri().join(path);
        let own = all.iter().position(|other| uri_of(other).key() == uri.key());
        all.truncate(own.unwrap_or(all.len()));
        all.retain(|other| {
            // A declared resource may have taken that URI.
            let route =
                self.router.matches(&uri_of(other)).first().and_then(|(one, _)| one.source());
            other.0.redact == source.redact
                && route.is_some_and(|index| std::ptr::eq(&self.sources[index], other.0))
        });
        all
    }
}
