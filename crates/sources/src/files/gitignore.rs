//! Decides which paths git ignores.
//!
//! The `ignore` crate's directory matcher never notices edits, and blocks if an ignore file is a
//! pipe. So this module chains the crate's per-file matchers and checks each file's version on use.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};
use resourcery_core::{Error, Result, Watch, format_size, lock};

use super::errors::io_error;
use super::version::content_stamp;
use super::{case, git_dir};
use crate::disk_events::{watch_below, watch_path};

const MAX_FILE_BYTES: u64 = 1024 * 1024;
const MAX_CACHED_FILES: usize = 4096;

/// Compiles ignore files and caches them until they change.
pub(super) struct Loader {
    global: Option<PathBuf>,
    compiled: Mutex<HashMap<PathBuf, CachedMatcher>>,
}

/// A matcher, with the content stamp and the case-insensitivity flag that it was compiled for.
type CachedMatcher = ((u64, bool), Arc<Gitignore>);

impl Loader {
    pub(super) fn shared() -> Arc<Self> {
        static SHARED: LazyLock<Arc<Loader>> = LazyLock::new(|| {
            Arc::new(Loader { global: gitconfig_excludes_path(), compiled: Mutex::default() })
        });
        SHARED.clone()
    }

    /// Fails if the ignore file exists but is unusable: skipping it would expose what it hides.
    fn load(&self, path: &Path, ignores_case: impl Fn() -> bool) -> Result<Option<Arc<Gitignore>>> {
        let Some(metadata) = path.metadata().ok().filter(|metadata| metadata.is_file()) else {
            return Ok(None);
        };
        let version @ (_, ignores_case) = (content_stamp(&metadata), ignores_case());
        let compiled = || lock(&self.compiled);
        if let Some((_, matcher)) = compiled().get(path).filter(|(known, _)| *known == version) {
            return Ok(Some(matcher.clone()));
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Err(Error::failed(format!(
                "an ignore file is over the limit of {}; shorten it, or set `ignored = true`",
                format_size(MAX_FILE_BYTES)
            )));
        }

        let bytes = std::fs::read(path).map_err(|error| io_error(error, path))?;
        let mut builder = GitignoreBuilder::new(".");
        let _ = builder.case_insensitive(ignores_case);
        for line in encoding_rs::UTF_8.decode(&bytes).0.lines() {
            // Git also skips an invalid line.
            let _ = builder.add_line(None, &escape_braces(line));
        }
        let matcher = builder
            .build()
            .map_err(|error| Error::failed(format!("an ignore file cannot be used: {error}")))?;
        let matcher = Arc::new(matcher);
        let mut compiled = compiled();
        if compiled.len() >= MAX_CACHED_FILES {
            compiled.clear();
        }
        compiled.insert(path.to_owned(), (version, matcher.clone()));
        Ok(Some(matcher))
    }
}

/// Git treats braces as literal characters, but the matcher reads `{a,b}` as alternatives.
fn escape_braces(line: &str) -> String {
    line.replace(r"\{", "{").replace(r"\}", "}").replace('{', r"\{").replace('}', r"\}")
}

/// One folder's ignore rules: its own, loaded on first use, and those of its parent folders.
pub(super) struct Rules {
    folder: PathBuf,
    parent: Option<Arc<Rules>>,
    /// `None` ignores nothing.
    loader: Option<Arc<Loader>>,
    watch: Option<Watch>,
    matchers: OnceLock<Result<Vec<Arc<Gitignore>>>>,
    /// `core.ignoreCase` of the repository that the folder is in.
    ignore_case: OnceLock<bool>,
}

impl Rules {
    /// The rules at `root`, including those inherited from the enclosing repository.
    pub(super) fn at_root(
        root: &Path,
        loader: Option<Arc<Loader>>,
        watch: Option<&Watch>,
    ) -> Result<Arc<Self>> {
        let without_parent = |folder: &Path| {
            Arc::new(Self {
                folder: folder.to_owned(),
                parent: None,
                loader: loader.clone(),
                watch: watch.cloned(),
                matchers: OnceLock::new(),
                ignore_case: OnceLock::new(),
            })
        };
        let repository = loader
            .as_ref()
            .and_then(|_| root.ancestors().find(|folder| folder.join(".git").exists()));
        let Some(repository) = repository else { return Ok(without_parent(root)) };

        let mut rules = without_parent(repository);
        for name in root.iter().skip(repository.iter().count()) {
            // If the configured root is itself ignored, the user still wants its contents served.
            if rules.is_ignored(&rules.folder.join(name), true)? {
                return Ok(without_parent(root));
            }
            rules = rules.for_subfolder(name);
        }
        Ok(rules)
    }

    pub(super) fn for_subfolder(self: &Arc<Self>, name: &OsStr) -> Arc<Self> {
        let (folder, loader) = (self.folder.join(name), self.loader.clone());
        Arc::new(Self {
            folder,
            parent: Some(self.clone()),
            loader,
            watch: self.watch.clone(),
            matchers: OnceLock::new(),
            ignore_case: OnceLock::new(),
        })
    }

    /// Whether `absolute` is ignored. As in git, the nearest ignore file with a match decides.
    pub(super) fn is_ignored(&self, absolute: &Path, is_dir: bool) -> Result<bool> {
        // Every parent folder is a prefix of `absolute`, so slice the string by length.
        // `strip_prefix` compares component by component, which is slow in a deep tree.
        let text = absolute.to_str();
        let is_within = absolute.starts_with(&self.folder);
        let relative_to = |folder: &Path| {
            let rest =
                text.filter(|_| is_within).and_then(|text| text.get(folder.as_os_str().len()..));
            let rest = rest.map(|rest| Path::new(rest.trim_start_matches(std::path::is_separator)));
            rest.or_else(|| absolute.strip_prefix(folder).ok())
        };
        for rules in std::iter::successors(Some(self), |rules| rules.parent.as_deref()) {
            for matcher in
                rules.matchers.get_or_init(|| rules.load()).as_ref().map_err(Error::clone)?
            {
                let Some(relative) = relative_to(&rules.folder) else { break };
                let found = matcher.matched(relative, is_dir);
                if !found.is_none() {
                    return Ok(found.is_ignore());
                }
            }
        }
        Ok(false)
    }

    fn load(&self) -> Result<Vec<Arc<Gitignore>>> {
        let Some(loader) = &self.loader else { return Ok(Vec::new()) };
        let global = loader.global.as_ref().filter(|_| self.parent.is_none());
        // In order of precedence.
        let ignore_files = [
            self.folder.join(".gitignore"),
            git_dir::common_dir(&self.folder).join("info/exclude"),
        ];
        if let Some(watch) = &self.watch {
            let within =
                ignore_files.iter().map(|path| path.strip_prefix(&self.folder).unwrap_or(path));
            within.for_each(|path| watch_below(watch, &self.folder, path));
            global.iter().for_each(|global| watch_path(watch, global));
        }
        let ignores_case = LazyCell::new(|| {
            self.ignores_case(&if ignore_files[0].exists() {
                ignore_files[0].clone()
            } else {
                self.folder.join(".git")
            })
        });
        let load = |path: &PathBuf| loader.load(path, || *ignores_case).transpose();
        ignore_files.iter().chain(global).filter_map(load).collect()
    }

    /// Whether patterns ignore case at `path`, due to the file system or to `core.ignoreCase`.
    pub(super) fn ignores_case(&self, path: &Path) -> bool {
        self.config_ignores_case() || case::is_insensitive_at(path)
    }

    /// Takes the answer of a parent folder in the same repository, so the config is read once.
    fn config_ignores_case(&self) -> bool {
        let mut rules = self;
        while let (None, Some(parent)) = (rules.ignore_case.get(), &rules.parent)
            && !rules.folder.join(".git").exists()
        {
            rules = parent;
        }
        let is_set = *rules.ignore_case.get_or_init(|| {
            let config = git_dir::config_file(&rules.folder);
            if let Some((watch, config)) = self.watch.as_ref().zip(config.as_ref()) {
                watch_path(watch, config);
            }
            config.is_some_and(|config| git_dir::ignores_case(&config))
        });
        *self.ignore_case.get_or_init(|| is_set)
    }
}
