//! Decides which files are visible. No other module makes that decision.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use encoding_rs::Encoding;
use resourcery_core::{MemberRules, Result, Watch, is_secret_file, without_compression_suffix};

use super::Settings;
use super::errors::hidden_error;
use super::gitignore::{Loader, Rules};
use super::listing::fold;
use super::patterns::Patterns;
use crate::{Context, OwnFiles};

const LOOKS_SECRET: &str = "it looks like a secret; name it in `reveal` to serve it";
const IS_GIT: &str = "it is git's own data";
const IS_EXCLUDED: &str = "it matches `exclude`";
const IS_OWN_FILE: &str = "it is part of this server's configuration, or one of its databases";

pub(crate) struct Policy {
    include: Patterns,
    exclude: Patterns,
    /// `exclude`, case-folded for matching case-folded paths.
    folded_exclude: Patterns,
    reveal: Patterns,
    /// `None` if git-ignored files are served.
    gitignore: Option<Arc<Loader>>,
    own_files: OwnFiles,
    /// The encoding of text without a byte-order mark.
    pub(super) encoding: Option<&'static Encoding>,
    /// Set once looking up an ASCII name has required listing its folder.
    pub(super) has_slow_lookups: AtomicBool,
}

impl Policy {
    pub(crate) fn new(settings: &Settings, context: &Context) -> Result<Self> {
        let folded = Vec::from_iter(settings.exclude.iter().map(|pattern| fold(pattern)));
        Ok(Self {
            include: Patterns::new("include", &settings.include)?,
            exclude: Patterns::new("exclude", &settings.exclude)?,
            // Folding can reverse a range such as `[Z-a]`, which makes the pattern invalid.
            folded_exclude: Patterns::new("exclude", &folded)
                .or_else(|_| Patterns::new("exclude", &settings.exclude))?,
            reveal: Patterns::new("reveal", &settings.reveal)?,
            gitignore: (!settings.ignored).then(Loader::shared),
            own_files: context.own_files.clone(),
            encoding: settings.encoding.map(|label| label.0),
            has_slow_lookups: AtomicBool::new(false),
        })
    }

    pub(super) fn rules_at_root(&self, root: &Path, watch: Option<&Watch>) -> Result<Arc<Rules>> {
        Rules::at_root(root, self.gitignore.clone(), watch)
    }

    /// The config names the root explicitly, so only the own-file and secret checks apply to it.
    pub(super) fn admit_root(&self, named: &Path, real: &Path, is_dir: bool) -> Result<()> {
        if self.own_files.contains(real) {
            return Err(hidden_error(named, IS_OWN_FILE));
        }
        let name = Path::new(real.file_name().unwrap_or_default());
        let looks_secret =
            is_secret_file(real) || (!is_dir && real.parent().is_some_and(is_secret_file));
        if looks_secret && !self.reveal.matches(name, is_dir) {
            return Err(hidden_error(named, LOOKS_SECRET));
        }
        Ok(())
    }

    /// Fails if `path` is hidden. Its parent must be visible, and `rules` are the parent's rules.
    pub(super) fn admit(
        &self,
        root: &Path,
        path: &Path,
        is_dir: bool,
        rules: &Rules,
    ) -> Result<()> {
        let absolute = root.join(path);
        let why = if is_git_folder(path) {
            IS_GIT
        } else if self.own_files.contains(&absolute) {
            IS_OWN_FILE
        } else if matches_any_name(&self.exclude, path, is_dir)
            || (self.is_excluded_in_any_case(path, is_dir) && rules.ignores_case(&absolute))
        {
            IS_EXCLUDED
        } else if !self.is_included(path, is_dir) {
            "it does not match `include`"
        } else if self.is_revealed(path, is_dir) {
            return Ok(());
        } else if self.is_secret(root, path) {
            LOOKS_SECRET
        } else if rules.is_ignored(&absolute, is_dir)?
            || self.is_in_ignored_folder(root, path, rules)?
        {
            "git ignores it; set `ignored = true`, or name it in `reveal`, to serve it"
        } else {
            return Ok(());
        };
        Err(hidden_error(path, why))
    }

    fn is_excluded_in_any_case(&self, path: &Path, is_dir: bool) -> bool {
        !self.exclude.is_empty()
            && matches_any_name(
                &self.folded_exclude,
                fold(&path.to_string_lossy()).as_ref(),
                is_dir,
            )
    }

    fn is_revealed(&self, path: &Path, is_dir: bool) -> bool {
        self.reveal.matches(path, is_dir) || (is_dir && self.reveal.names_path_in(path))
    }

    fn is_included(&self, path: &Path, is_dir: bool) -> bool {
        self.include.is_empty()
            || (is_dir && self.include.could_match_in(path))
            || self.include.matches(path, is_dir)
            || parent_folders(path).any(|folder| self.include.matches(folder, true))
    }

    fn is_secret(&self, root: &Path, path: &Path) -> bool {
        is_secret_file(&root.join(path))
            || self.partly_revealed_folders(path).any(|folder| is_secret_file(&root.join(folder)))
    }

    fn is_in_ignored_folder(&self, root: &Path, path: &Path, rules: &Rules) -> Result<bool> {
        for folder in self.partly_revealed_folders(path) {
            if rules.is_ignored(&root.join(folder), true)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The parents of `path` that may be visible only because a `reveal` pattern passes through
    /// them. Revealing `.ssh/config` makes `.ssh` visible, but not its other files.
    fn partly_revealed_folders<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        parent_folders(path)
            .take_while(|folder| !self.reveal.is_empty() && !self.reveal.matches(folder, true))
            .filter(|folder| self.reveal.names_path_in(folder))
    }
}

/// A visible container has passed `include` and git's rules, so those are not asked again.
impl MemberRules for Policy {
    fn admit_member(&self, container: &Path, member: &Path, is_dir: bool) -> Result<()> {
        let path = container.join(member);
        // An archive is often a copy of the source's root, so `/private` hides its `private` too.
        let is_excluded = |path: &Path| matches_any_name(&self.exclude, path, is_dir);
        let why = if is_git_folder(member) {
            IS_GIT
        } else if is_excluded(&path) || is_excluded(member) {
            IS_EXCLUDED
        } else if !self.is_revealed(&path, is_dir) && self.is_secret(Path::new(""), &path) {
            LOOKS_SECRET
        } else {
            return Ok(());
        };
        Err(hidden_error(&path, why))
    }
}

fn is_git_folder(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(".git"))
}

/// Whether `path` matches, or is a compressed copy of a file that would.
fn matches_any_name(patterns: &Patterns, path: &Path, is_dir: bool) -> bool {
    let matches_inner = || {
        let path = path.to_string_lossy();
        without_compression_suffix(&path)
            .is_some_and(|inner| patterns.matches(Path::new(&*inner), false))
    };
    !patterns.is_empty() && (patterns.matches(path, is_dir) || (!is_dir && matches_inner()))
}

fn parent_folders(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty())
}
