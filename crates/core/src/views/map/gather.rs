//! Finds the code in a folder, and gets a digest of each file, on all cores.

use std::collections::BTreeMap;
use std::sync::Arc;

use resourcery_code::Language;

use super::digest::Digest;
use crate::execute::map_in_order;
use crate::masked::{Context, Formats, MaskedFolder, UnopenedFile};
use crate::{Cancel, CodeRole, Error, ErrorKind, Result, format_size, hash, is_readme};

/// The most that one map parses, shallow files first.
const MAX_FILES: usize = 15_000;
const MAX_BYTES: usize = 128 * 1024 * 1024;
/// With more files than this, a map has no room for the definitions in tests and generated code.
const MAX_SMALL_PROJECT: usize = 200;
const FILES_PER_JOB: usize = 16;
/// A larger file is data or a whole library in one, and parsing it would take most of a map's memory.
const MAX_FILE_BYTES: u64 = 1024 * 1024;

pub(super) struct Tree {
    /// From shallow to deep.
    pub(super) files: Vec<SourceFile>,
    /// The README of each folder that has one, by the folder's path.
    pub(super) readmes: BTreeMap<String, UnopenedFile>,
    pub(super) notices: Vec<String>,
}

pub(super) struct SourceFile {
    /// From the map's folder. It is empty, or ends in a slash.
    pub(super) folder: String,
    pub(super) name: String,
    pub(super) role: CodeRole,
    pub(super) language: &'static str,
    pub(super) digest: Option<Arc<Digest>>,
}

impl SourceFile {
    pub(super) fn stem(&self) -> &str {
        self.name.rsplit_once('.').map_or(&self.name, |(stem, _)| stem)
    }
}

/// With `checks_access`, only the files that the caller could read by their own URIs count.
pub(super) fn read(root: MaskedFolder, checks_access: bool, cx: &Context) -> Result<Tree> {
    let key = hash((&root.uri, root.mask.fingerprint()));
    let (mut tree, handles) = walk(root, checks_access, cx.cancel)?;
    let is_small = tree.files.len() <= MAX_SMALL_PROJECT;
    // A folder of nothing but tests is mapped for its tests.
    let best = tree.files.iter().map(|file| file.role).min();
    let is_parsed = |(at, _): &(usize, _)| is_small || Some(tree.files[*at].role) == best;
    let wanted = Vec::from_iter(handles.iter().enumerate().filter(is_parsed));
    let (stop, formats, files) = (&cx.cancel.child(), cx.formats, &tree.files);
    let work = |job: &[(usize, &UnopenedFile)]| -> Result<Vec<_>> {
        let one = |&(at, handle): &(usize, &UnopenedFile)| {
            let key = hash((key, &files[at].folder, &files[at].name));
            let digest = digest(handle, files[at].stem(), is_small, key, formats, stop);
            stop.check().map(|()| (at, digest))
        };
        job.iter().map(one).collect()
    };
    let (mut digests, mut bytes) = (Vec::new(), 0);
    let jobs = wanted[..wanted.len().min(MAX_FILES)].chunks(FILES_PER_JOB).map(Ok);
    map_in_order(jobs, false, stop, work, |done| {
        bytes += done.iter().map(|(_, digest)| digest.bytes).sum::<usize>();
        digests.extend(done);
        Ok(bytes < MAX_BYTES)
    })?;

    let unread = wanted.len() - digests.len();
    tree.notices.extend((unread > 0).then(|| {
        let limit = format_size(MAX_BYTES as u64);
        format!("The {unread} deepest files were not read, as a map reads at most {MAX_FILES} files and {limit}. Map a subfolder for them.")
    }));
    let mut refused =
        digests.iter().filter_map(|(at, one)| Some((&files[*at], one.refusal.as_ref()?)));
    tree.notices.extend(refused.next().map(|(SourceFile { folder, name, .. }, why)| {
        let others = match refused.count() {
            0 => String::new(),
            count => format!(", nor were {count} more"),
        };
        format!("{folder}{name} was not parsed ({why}){others}.")
    }));
    for (at, digest) in digests {
        let file = &mut tree.files[at];
        file.role = if digest.is_generated { CodeRole::Generated } else { file.role };
        file.language = digest.language.unwrap_or(file.language);
        file.digest = Some(digest);
    }
    Ok(tree)
}

/// The files without their digests, and a handle to each.
fn walk(
    root: MaskedFolder,
    checks_access: bool,
    cancel: &Cancel,
) -> Result<(Tree, Vec<UnopenedFile>)> {
    let (mut files, mut handles, mut readmes) = (Vec::new(), Vec::new(), BTreeMap::new());
    let (mut walk, mut others, mut closed) = (root.walk(usize::MAX, cancel), BTreeMap::new(), 0);
    while let Some(visited) = walk.next_folder()? {
        let folder = String::from_iter(visited.path.iter().flat_map(|name| [name, "/"]));
        for child in visited.files() {
            let extension = child.name.rsplit_once('.').map_or("", |(_, extension)| extension);
            let language = Language::of(&child.name, b"");
            if language.is_none() && !is_readme(&child.name) {
                *others.entry(extension.to_owned()).or_insert(0usize) += 1;
                continue;
            }
            let may_read = !checks_access || walk.uri_of(&visited.path_of(child)).is_some();
            match (visited.file(child).filter(|_| may_read), language) {
                (None, language) => closed += usize::from(language.is_some()),
                (Some(handle), None) => _ = readmes.entry(folder.clone()).or_insert(handle),
                (Some(handle), Some(language)) => {
                    let (role, name) =
                        (CodeRole::of(&[&*folder, &child.name].concat()), child.name.clone());
                    let language = language.name();
                    files.push(SourceFile {
                        folder: folder.clone(),
                        name,
                        role,
                        language,
                        digest: None,
                    });
                    handles.push(handle);
                }
            }
        }
    }
    let mut notices = walk.notices();
    if files.is_empty() && closed > 0 {
        return Err(Error::invalid(
            "a map reads files, and those here cannot be read through this URI; try `as=tree`",
        ));
    }
    notices.extend(
        (closed > 0)
            .then(|| format!("{closed} files cannot be read through this URI, and are left out.")),
    );
    let most = others
        .into_iter()
        .filter(|(extension, _)| !extension.is_empty())
        .max_by_key(|(_, count)| *count);
    if let Some((extension, count)) = most.filter(|(_, count)| *count > files.len()) {
        notices.push(format!(
            "{count} .{extension} files are not in the map, which has only {}. `as=tree` lists all files.",
            crate::masked::language_names()
        ));
    }
    Ok((Tree { files, readmes, notices }, handles))
}

/// A file that cannot be read or parsed has a digest that says why.
fn digest(
    handle: &UnopenedFile,
    stem: &str,
    parses_generated: bool,
    key: u64,
    formats: &Formats,
    cancel: &Cancel,
) -> Arc<Digest> {
    let refused = |error: Error| Digest { refusal: Some(error.to_string()), ..Digest::default() };
    let parse = || {
        let file = handle.open(cancel)?;
        let language = file.language()?.ok_or_else(|| Error::invalid("it is not text"))?;
        if !parses_generated && file.is_generated()? {
            return Ok(Digest { is_generated: true, ..Digest::default() });
        }
        if file.size() > MAX_FILE_BYTES {
            return Err(Error::invalid(format!(
                "it is larger than {}",
                format_size(MAX_FILE_BYTES)
            )));
        }
        Ok(Digest::of(&file.parse_code(language, cancel)?, stem))
    };
    // Only a refusal that would come again is kept.
    let compute = || match parse() {
        Err(error) if error.kind() == ErrorKind::Invalid => Ok(Arc::new(refused(error))),
        other => other.map(Arc::new),
    };
    let cached = handle.stamp().and_then(|stamp| {
        formats.code.get(Some(hash((key, stamp, parses_generated))), Digest::size, cancel, compute)
    });
    cached.unwrap_or_else(|error| Arc::new(refused(error)))
}
