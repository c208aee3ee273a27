//! How a host's file names the program and what it serves.
//!
//! A project's file is meant to be committed, so it names nothing by an absolute path if it can help it.

use std::path::{Path, PathBuf};

use crate::cli::{Failure, Outcome, targets};

/// For a project's file: its folder, and what the host takes for that folder.
pub(super) struct Paths(Option<(PathBuf, &'static str)>);

impl Paths {
    pub(super) fn new(project_prefix: Option<&'static str>) -> Outcome<Self> {
        let project = std::env::current_dir()?;
        Ok(Self(project_prefix.map(|prefix| (project, prefix))))
    }

    fn in_project(&self, path: &Path) -> Option<String> {
        let (project, prefix) = self.0.as_ref()?;
        let names = path.strip_prefix(project).ok()?.iter().map(|name| name.to_str());
        Some([Some(*prefix)].into_iter().chain(names).collect::<Option<Vec<_>>>()?.join("/"))
    }

    pub(super) fn argument(&self, path: &Path) -> Outcome<String> {
        let path = targets::absolute(path)?;
        self.in_project(&path).map_or_else(|| self.absolute(&path, "it is outside the project"), Ok)
    }

    pub(super) fn command(&self, program: &Path) -> Outcome<String> {
        let (name, folders) = (program.file_name().unwrap_or_default(), std::env::var_os("PATH"));
        // uvx and npx put their cache on PATH, but only for this run.
        let is_on_path = folders
            .iter()
            .flat_map(std::env::split_paths)
            .any(|folder| folder.join(name).is_file() && !is_in_cache(&folder));
        match program.file_stem().and_then(|stem| stem.to_str()) {
            Some(stem) if is_on_path && self.0.is_some() => Ok(stem.to_owned()),
            _ => self.absolute(program, "it is not on PATH"),
        }
    }

    fn absolute(&self, path: &Path, why: &str) -> Outcome<String> {
        if self.0.is_some() {
            tracing::info!(
                "note: the entry names {} in full, since {why}; that may not suit your team",
                path.display()
            );
        }
        let text = path.to_str().map(str::to_owned);
        text.ok_or_else(|| {
            Failure::new(format!("{} is not valid Unicode; rename it", path.display()))
        })
    }
}

/// Whether `program` is where `uvx`, `pipx run`, `npx`, `pnpm dlx` or `cargo run` put it.
pub(super) fn is_in_cache(program: &Path) -> bool {
    // uv, pipx and Cargo tag their caches. uv also tags each environment, even a lasting one.
    program.ancestors().any(|folder| {
        (folder.join("CACHEDIR.TAG").exists() && !folder.join("pyvenv.cfg").exists())
            || ["_npx", "pnpm/dlx", "pnpm-cache/dlx"].iter().any(|end| folder.ends_with(end))
    })
}
