//! Finds the files of a stream and puts them in order.

use std::hash::RandomState;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use globset::{GlobBuilder, GlobSet};
use resourcery_core::{Cancel, Compression, Error, ErrorKind, Result, Watch, is_secret_file};
use resourcery_loglines::Format;

use super::level_cache::LevelCache;
use super::rotation::rotation_order;
use super::segment::{HeadCache, Segment, UnpackCache};
use super::size_cache::SizeCache;
use crate::disk_events::{watch_names, watch_open_file, watch_path};
use crate::files::{io_error, missing_root};
use crate::{Context, OwnFiles};

/// A read opens all the files at once, and some systems allow only about 1000 open files.
pub(super) const MAX_FILES: usize = 500;
const UNSUPPORTED_EXTENSIONS: [&str; 2] = ["lz4", "zip"];

pub(super) struct Stream {
    pub(super) name: Arc<str>,
    folder: PathBuf,
    /// The file name or glob from the config.
    pattern: String,
    names: GlobSet,
    own_files: OwnFiles,
    encoding: Option<&'static Encoding>,
    pub(super) format: Format,
    head_cache: HeadCache,
    pub(super) unpack_cache: UnpackCache,
    pub(super) level_cache: LevelCache,
    pub(super) size_cache: SizeCache,
    /// Keeps stamps from matching under another config, which may read the same files differently.
    pub(super) hasher: RandomState,
}

impl Stream {
    pub(super) fn new(
        name: &str,
        path: &Path,
        format: Format,
        encoding: Option<&'static Encoding>,
        context: &Context,
    ) -> Result<Self> {
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let pattern = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if folder.to_string_lossy().contains('*') {
            return Err(Error::invalid(
                "`streams` takes a glob in the name of a file only, as in logs/app.log*",
            ));
        }
        // A name without a glob also matches its rotated files, such as `app.log.1`.
        let (stem, extension) = pattern.rsplit_once('.').unwrap_or((&pattern, "log"));
        let endings = format!(
            "{{,.{},.{}}}",
            Compression::EXTENSIONS.join(",."),
            UNSUPPORTED_EXTENSIONS.join(",.")
        );
        let siblings =
            [format!("{pattern}[._-][0-9]*"), format!("{stem}[._-][0-9]*.{extension}{endings}")];
        let siblings = siblings.iter().filter(|_| !pattern.contains(['*', '?', '[', '{']));
        let globs = siblings
            .chain([&pattern])
            .map(|glob| GlobBuilder::new(glob).empty_alternates(true).build());
        let names = globs.collect::<Result<Vec<_>, _>>().and_then(GlobSet::new);
        Ok(Self {
            names: names
                .map_err(|error| Error::invalid(format!("`streams` has a bad glob: {error}")))?,
            name: name.into(),
            folder: folder.to_owned(),
            pattern,
            own_files: context.own_files.clone(),
            encoding,
            format,
            head_cache: HeadCache::default(),
            unpack_cache: UnpackCache::default(),
            level_cache: LevelCache::default(),
            size_cache: SizeCache::default(),
            hasher: RandomState::new(),
        })
    }

    pub(super) fn watch(&self, watch: &Watch) {
        watch_path(watch, &self.folder);
        self.folder.canonicalize().iter().for_each(|folder| watch_names(watch, folder));
        self.paths(&[]).iter().flatten().for_each(|(path, _)| watch_open_file(watch, path));
    }

    /// Whether the canonical `path` is one of this stream's files.
    fn contains_file(&self, path: &Path) -> bool {
        path.file_name().is_some_and(|name| self.names.is_match(name))
            && self.folder.canonicalize().ok().as_deref() == path.parent()
    }

    /// The stream's file paths, each with its canonical form unless that is denied, or "not found" if
    /// there are none. Skips links to the files of `forbidden` streams, unless the config names the
    /// link itself.
    pub(super) fn paths(&self, forbidden: &[Arc<Self>]) -> Result<Vec<(PathBuf, Option<PathBuf>)>> {
        let unreadable = |error| missing_root(io_error(error, &self.folder));
        let (mut paths, real_folder) = (Vec::new(), self.folder.canonicalize());
        for entry in self.folder.read_dir().map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let (name, path) = (entry.file_name(), entry.path());
            if !self.names.is_match(&name) || is_secret_file(&path) {
                continue;
            }
            // Resolving a path takes a system call for each folder in it, and only a link needs that.
            let is_regular = entry.metadata().is_ok_and(|metadata| metadata.is_file());
            let real = match &real_folder {
                Ok(folder) if is_regular => Ok(folder.join(&name)),
                _ => path.canonicalize(),
            };
            let real = match real {
                Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                    // Keep the path, so that `open` adds a notice that the file is left out.
                    paths.push((path, None));
                    continue;
                }
                Err(_) => continue,
                Ok(real) => real,
            };
            let is_forbidden = name != *self.pattern
                && forbidden.iter().any(|other| other.contains_file(&real))
                && !self.contains_file(&real);
            if (is_regular || real.is_file())
                && !is_secret_file(&real)
                && !self.own_files.contains(&real)
                && !is_forbidden
            {
                paths.push((path, Some(real)));
            }
        }
        let pattern = self.folder.join(&self.pattern);
        match paths.len() {
            0 => Err(Error::new(ErrorKind::NotFound, "this stream has no log file at present")
                .because(format!("no file matches {}", pattern.display()))),
            1..=MAX_FILES => Ok(paths),
            _ => Err(Error::failed(format!(
                "the stream has over the limit of {MAX_FILES} files; narrow its glob"
            ))),
        }
    }

    /// The current files, oldest first. Those that are left out are named in `notices`.
    pub(super) fn open(
        &self,
        forbidden: &[Arc<Self>],
        notices: &mut Vec<String>,
        cancel: &Cancel,
    ) -> Result<Vec<Segment>> {
        let (mut paths, mut segments) = (self.paths(forbidden)?, Vec::new());
        paths.sort_by_cached_key(|(path, _)| rotation_order(path));
        let mut seen = std::collections::HashSet::new();
        for (path, real) in &paths {
            cancel.check()?;
            let extension = path.extension().unwrap_or_default().to_string_lossy();
            let name = path.file_name().unwrap_or_default().display();
            let is_listed = |wanted: PathBuf| paths.iter().any(|(own, _)| *own == wanted);
            // A file appears twice while it is being compressed, or if a link points to it.
            let is_duplicate = (Compression::EXTENSIONS.contains(&&*extension)
                && is_listed(path.with_extension("")))
                || !seen.insert(real);
            if real.is_none() {
                notices.push(format!("{name} is left out: the server may not follow that link."));
            } else if UNSUPPORTED_EXTENSIONS.contains(&&*extension) {
                notices
                    .push(format!("{name} is left out: of compressed files, only gzip, bzip2, xz and Zstandard are read."));
            } else if !is_duplicate {
                match Segment::open(path, &self.format, self.encoding, &self.head_cache) {
                    // The file was rotated away after the folder was listed.
                    Err(error) if error.is_not_found() => {}
                    opened => segments.push(opened?),
                }
            }
        }
        segments.retain(|segment| segment.size > 0);
        if segments.iter().all(|segment| segment.is_blank || segment.first_time.is_some()) {
            segments.sort_by_key(|segment| (segment.is_blank, segment.first_time));
        }
        Ok(segments)
    }
}
