//! Finding what a project's folder has that is worth serving.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use resourcery_sources::sql::is_sqlite_file;
use walkdir::{DirEntry, WalkDir};

use crate::config::env_file_sets;

const DEPTH: usize = 3;
const MOST_LOOKED_AT: usize = 100_000;
/// Of databases, of logs and of APIs. More would not make a short config.
const MOST_OF_A_KIND: usize = 5;
/// What is in these belongs to a tool or to a test.
const PASSED_OVER: [&str; 10] = [
    "node_modules",
    "target",
    "vendor",
    "venv",
    "dist",
    "build",
    "test",
    "tests",
    "fixtures",
    "testdata",
];
const DATABASE_URL: &str = "DATABASE_URL";

pub(super) struct Survey {
    /// The keys under `[server]`.
    pub(super) server: String,
    pub(super) sections: Vec<Section>,
}

/// One source.
pub(super) struct Section {
    pub(super) name: String,
    pub(super) about: String,
    pub(super) keys: String,
    /// Why it does not work.
    pub(super) failure: Option<String>,
}

impl Survey {
    pub(super) fn of(folder: &Path) -> Self {
        let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or("resourcery");
        let mut survey =
            Self { server: format!("name = {}\n", quoted(name)), sections: Vec::new() };
        let paths = paths_in(folder);
        let find = |is_wanted: &dyn Fn(&str, &Path) -> bool| {
            let is_found = |path: &&String| {
                let name = path.rsplit('/').next().unwrap_or_default();
                is_wanted(&name.to_lowercase(), &folder.join(path))
            };
            paths.iter().filter(is_found).take(MOST_OF_A_KIND).collect::<Vec<_>>()
        };

        survey.add(
            "project",
            "This folder, without secret files and what git ignores",
            "files",
            "path = \".\"",
        );
        let is_docs = |name: &str, path: &Path| {
            ["docs", "doc", "documentation"].contains(&name) && path.is_dir()
        };
        if let Some(path) = find(&is_docs).first() {
            survey.add(
                "docs",
                &format!("The documents in {path}"),
                "files",
                &format!("path = {}", quoted(path)),
            );
        }
        if folder.join(".git").exists() {
            survey.add("git", "Commits, diffs and blame", "git", "path = \".\"");
        }
        survey.add_database_url(folder);
        let is_database = |name: &str, path: &Path| {
            [".db", ".db3", ".sqlite", ".sqlite3"].iter().any(|end| name.ends_with(end))
                && is_sqlite_file(path)
        };
        for path in find(&is_database) {
            let keys = format!(
                "url = {}\n# hide = [\"users.password_hash\"]",
                quoted(&format!("sqlite:{path}"))
            );
            survey.add("db", &format!("The SQLite file {path}"), "sql", &keys);
        }
        survey.add_logs(&find(&|name, path| {
            name.ends_with(".log") && path.is_file() && !name.contains(['*', '?', '[', '{'])
        }));
        let is_api = |name: &str, _: &Path| {
            name.rsplit_once('.').is_some_and(|(stem, end)| {
                (stem.contains("openapi") || stem == "swagger")
                    && ["json", "yaml", "yml"].contains(&end)
            })
        };
        for path in find(&is_api) {
            let hints = "# url = \"http://localhost:8000\"\n# headers = { Authorization = \"Bearer ${API_TOKEN}\" }";
            survey.add(
                "api",
                &format!("The GET routes of {path}"),
                "http",
                &format!("openapi = {}\n{hints}", quoted(path)),
            );
        }
        survey
    }

    /// The first of a kind gets `name`, the second `name2`, and so on.
    fn add(&mut self, name: &str, about: &str, kind: &str, keys: &str) {
        let taken = self.sections.iter().filter(|section| section.name.starts_with(name)).count();
        self.sections.push(Section {
            name: if taken == 0 { name.to_owned() } else { format!("{name}{}", taken + 1) },
            about: about.to_owned(),
            keys: format!("kind = \"{kind}\"\n{keys}"),
            failure: None,
        });
    }

    fn add_database_url(&mut self, folder: &Path) {
        let file = [".env", ".env.local"]
            .into_iter()
            .find(|file| env_file_sets(&folder.join(file), DATABASE_URL));
        match file {
            Some(file) => self.server += &format!("env_file = \"{file}\"\n"),
            None if std::env::var_os(DATABASE_URL).is_some_and(|url| !url.is_empty()) => {
                self.server += "# env_file = \".env\"  # a desktop host does not pass on your shell's variables\n";
            }
            None => return,
        }
        self.add(
            "db",
            &format!("The database at {DATABASE_URL}"),
            "sql",
            &format!("url = \"${{{DATABASE_URL}}}\""),
        );
    }

    fn add_logs(&mut self, paths: &[&String]) {
        let mut names = HashSet::new();
        let stream = |path: &&String| {
            let whole = &path[..path.len() - ".log".len()];
            let name = [whole.rsplit('/').next()?, whole]
                .map(|name| {
                    name.replace(
                        |letter: char| !letter.is_ascii_alphanumeric() && letter != '_',
                        "-",
                    )
                })
                .into_iter()
                .find(|name| !name.is_empty() && names.insert(name.clone()))?;
            Some(format!("streams.{name} = {}\n", quoted(&format!("{path}*"))))
        };
        let streams: String = paths.iter().filter_map(stream).collect();
        if !streams.is_empty() {
            self.add("logs", "Logs and their rotations, by time and level", "logs", &streams);
        }
    }
}

/// From shallow to deep, with slashes. Git's ignore rules are no help: they hide logs and databases.
fn paths_in(folder: &Path) -> Vec<String> {
    let is_own = |entry: &DirEntry| {
        entry
            .file_name()
            .to_str()
            .is_some_and(|name| !name.starts_with('.') && !PASSED_OVER.contains(&name))
    };
    let walk = WalkDir::new(folder).min_depth(1).max_depth(DEPTH).into_iter().filter_entry(is_own);
    let mut paths: Vec<(usize, PathBuf)> = walk
        .flatten()
        .take(MOST_LOOKED_AT)
        .map(|entry| (entry.depth(), entry.into_path()))
        .collect();
    paths.sort();
    let relative = |(_, path): (usize, PathBuf)| {
        Some(path.strip_prefix(folder).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    };
    paths.into_iter().filter_map(relative).collect()
}

/// As a TOML string in which nothing is taken for a variable.
fn quoted(text: &str) -> String {
    toml_edit::Value::from(text.replace("${", "$${")).to_string()
}
