//! The files of a folder as documents.

use std::sync::Arc;

use resourcery_core::{
    Cancel, Catalog, Child, Declared, Error, FileWalk, Limits, MaskedFolder, PathSet, Uri,
    VisitedFolder, is_container_name, uri_data, without_compression_suffix,
};

use super::doc::{DocBody, DocReader, SearchDoc};

/// The largest archive, mail or compressed file that a walk unpacks.
const MAX_PACKED: u64 = 32 * 1024 * 1024;

/// A folder that is still to be walked.
pub(super) struct Tree {
    pub(super) folder: MaskedFolder,
    pub(super) depth: usize,
    pub(super) files: Files,
}

/// How the files of a [`Tree`] become documents.
pub(super) struct Files {
    /// The folder's URI within its source.
    pub(super) base: Uri,
    pub(super) naming: Naming,
    pub(super) has_content: bool,
    pub(super) reader: Arc<DocReader>,
}

pub(super) enum Naming {
    /// Files have their source's URIs.
    Source {
        /// The folder's URI as the mount spells it, and its path below the mount.
        spelling: String,
        path: Vec<String>,
        /// URIs within the source that something else answers.
        shadows: Vec<Uri>,
    },
    /// Files have the URIs of an alias, and only the files that the alias reaches count.
    Alias {
        alias: Arc<Declared>,
        within: Option<Uri>,
        /// Present if the caller is not allowed all URIs of the alias.
        restricted: Option<Catalog>,
    },
}

impl Tree {
    pub(super) fn docs(
        self,
        wanted: Option<PathSet>,
        cancel: &Cancel,
    ) -> impl Iterator<Item = SearchDoc> + Send {
        let (mut walk, files) = (self.folder.walk(self.depth, cancel), self.files);
        wanted.into_iter().for_each(|paths| walk.keep_to(paths));
        let folders = std::iter::from_fn(move || {
            let next = walk.next_folder();
            let closed = || {
                Error::failed(format!(
                    "a folder is unreadable, or over {} levels deep",
                    Limits::MAX_DEPTH
                ))
            };
            let mut docs = Vec::from_iter(
                walk.skipped().drain(..).filter_map(|path| files.unreadable(&path, closed())),
            );
            match next {
                Ok(Some(folder)) => {
                    let prefixes = files.prefixes(&folder.path);
                    for child in folder.files() {
                        let Some(mut doc) = files.doc(&folder, child, &prefixes) else { continue };
                        if doc.is_file() {
                            look_inside(&mut doc, &mut walk, &folder, child, cancel);
                        }
                        docs.push(doc);
                    }
                    return Some(docs);
                }
                Err(error) if cancel.check().is_ok() => docs.extend(files.unreadable(&[], error)),
                _ => {}
            }
            (!docs.is_empty()).then_some(docs)
        });
        folders.flatten()
    }
}

/// If `child` is an archive or a mail, adds its members to the walk. `doc` is that of `child`.
fn look_inside(
    doc: &mut SearchDoc,
    walk: &mut FileWalk,
    folder: &VisitedFolder,
    child: &Child,
    cancel: &Cancel,
) {
    let is_container = is_container_name(&child.name);
    if !is_container && without_compression_suffix(&child.name).is_none() {
        return;
    }
    if folder.facts(child).and_then(|facts| facts.size) > Some(MAX_PACKED) {
        doc.body = DocBody::Packed;
    } else if is_container {
        let entered = walk.enter(folder, child, &doc.reader.formats, cancel);
        doc.set_entered(entered);
    }
}

impl Files {
    /// The start of the URIs, and of the titles, of the files in the folder at `below`.
    fn prefixes(&self, below: &[String]) -> (String, String) {
        let title =
            |above: &[String]| above.iter().chain(below).flat_map(|name| [name, "/"]).collect();
        match &self.naming {
            Naming::Alias { alias, .. } => (alias.template.to_string(), title(&[])),
            Naming::Source { spelling, path, .. } => {
                let escaped: String = below.iter().map(|name| uri_data(name) + "/").collect();
                (
                    format!(
                        "{spelling}{}{escaped}",
                        if spelling.ends_with('/') { "" } else { "/" }
                    ),
                    title(path),
                )
            }
        }
    }

    fn walked(&self, uri: String, title: String, body: DocBody) -> SearchDoc {
        SearchDoc { order: title.clone(), ..SearchDoc::new(uri, title, body, &self.reader) }
    }

    /// `None` for a caller who may not be allowed anything in the folder.
    fn unreadable(&self, below: &[String], error: Error) -> Option<SearchDoc> {
        let (uri, title) = self.prefixes(below);
        let is_restricted = matches!(self.naming, Naming::Alias { restricted: Some(_), .. });
        (!is_restricted).then(|| self.walked(uri, title, DocBody::Unreadable(error)))
    }

    fn doc(
        &self,
        folder: &VisitedFolder,
        child: &Child,
        (uri, title): &(String, String),
    ) -> Option<SearchDoc> {
        let own = || self.base.join(&folder.path_of(child));
        let uri = match &self.naming {
            Naming::Source { shadows, .. }
                if shadows.iter().any(|shadow| own().starts_with(shadow)) =>
            {
                return None;
            }
            Naming::Source { .. } => [uri, &*uri_data(&child.name)].concat(),
            Naming::Alias { alias, within, restricted } => {
                // A link may lead to a file that the caller is not allowed.
                let is_allowed = |uri: &String| {
                    restricted.as_ref().is_none_or(|catalog| {
                        child.stored_at.is_none() && catalog.policy().allows(uri)
                    })
                };
                alias
                    .uri_for(&own())
                    .filter(|uri| is_allowed(uri) && is_within(uri, within.as_ref()))?
            }
        };
        let body = folder
            .file(child)
            .filter(|_| self.has_content)
            .map_or(DocBody::None, DocBody::Unopened);
        Some(self.walked(uri, [title, &*child.name].concat(), body))
    }
}

pub(super) fn is_within(uri: &str, within: Option<&Uri>) -> bool {
    within.is_none_or(|within| Uri::parse(uri).is_ok_and(|uri| uri.starts_with(within)))
}
