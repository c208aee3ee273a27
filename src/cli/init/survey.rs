//! Scans a project's folder for things worth serving.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};
use resourcery_code::Language;
use resourcery_core::{SKILL_FILE, first_sentence, is_readme};
use resourcery_sources::sql::is_sqlite_file;

use super::dev_database::{self, DevDatabase, PASSWORD_VARIABLE};
use crate::cli::sanitize_name;
use crate::config::variable_in;

const MAX_DEPTH: usize = 3;
const MAX_ENTRIES: usize = 100_000;
/// The limit on each of databases, logs and APIs, which keeps the config short.
const MAX_PER_KIND: usize = 5;
/// These folders hold dependencies, build output or tests.
const SKIPPED_FOLDERS: [&str; 10] = [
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
/// The folders in which agents look for a project's skills.
const SKILL_FOLDERS: [&str; 8] = [
    ".agents/skills",
    ".claude/skills",
    ".github/skills",
    ".codex/skills",
    ".cursor/skills",
    ".gemini/skills",
    ".opencode/skills",
    "skills",
];
const DATABASE_URL: &str = "DATABASE_URL";
const ENV_FILE_HINT: &str =
    "# env_file = \".env\"  # a desktop host does not pass on your shell's variables\n";
const HIDE_HINT: &str = "# hide = [\"users.password_hash\"]";
const API_HINTS: &str =
    "# url = \"http://localhost:8000\"\n# headers = { Authorization = \"Bearer ${API_TOKEN}\" }";

pub(super) struct Survey {
    /// The keys under `[server]`.
    pub(super) server: String,
    pub(super) sections: Vec<Section>,
}

/// One `[sources.NAME]` section of the config.
pub(super) struct Section {
    pub(super) name: String,
    pub(super) description: String,
    pub(super) keys: String,
    /// What the overview bundle reads of the source, each below its root.
    pub(super) overview: Vec<String>,
    /// Why the section is commented out, if it is.
    pub(super) failure: Option<String>,
}

impl Survey {
    pub(super) fn of(folder: &Path) -> Self {
        let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or("resourcery");
        let mut survey =
            Self { server: format!("name = {}\n", quoted(name)), sections: Vec::new() };
        survey.add_files(folder, name);
        if folder.ancestors().any(|above| above.join(".git").exists()) {
            let about = format!(
                "The history of {name}: commits?message=TEXT, commits/REV, diff, status, blame, tags"
            );
            survey
                .add("git", &about, "git", "path = \".\"")
                .overview
                .push("commits?limit=5&columns=date,subject".into());
        }

        // Include git-ignored files, since logs and databases usually are.
        let paths = paths_in(folder, MAX_DEPTH, false);
        let find = |is_wanted: fn(&str, &Path) -> bool| {
            let is_found =
                |path: &&String| is_wanted(&name_of(path).to_lowercase(), &folder.join(path));
            paths.iter().filter(is_found).take(MAX_PER_KIND).collect::<Vec<_>>()
        };
        survey.add_databases(folder, &find(is_database));
        survey.add_logs(&find(is_log));
        for path in find(is_api) {
            let keys = format!("openapi = {}\n{API_HINTS}", quoted(path));
            survey.add("api", &format!("The GET routes of {path}"), "http", &keys);
        }
        survey.add_skills(folder);
        survey
    }

    /// The first section of a kind is called `name`, the second `name2`, and so on.
    fn add(&mut self, name: &str, description: &str, kind: &str, keys: &str) -> &mut Section {
        let taken = self.sections.iter().filter(|section| section.name.starts_with(name)).count();
        self.sections.push_mut(Section {
            name: if taken == 0 { name.to_owned() } else { format!("{name}{}", taken + 1) },
            description: description.to_owned(),
            keys: format!("kind = \"{kind}\"\n{keys}"),
            // The root of a database is an overview of its tables.
            overview: Vec::from_iter((kind == "sql").then(String::new)),
            failure: None,
        })
    }

    fn add_files(&mut self, folder: &Path, name: &str) {
        let paths = paths_in(folder, MAX_DEPTH, true);
        let about = |readme: Option<&String>| {
            let text = std::fs::read(folder.join(readme?)).ok()?;
            first_sentence(&String::from_utf8_lossy(&text))
        };
        let readme_in =
            |above: &str| paths.iter().find(|path| path.strip_prefix(above).is_some_and(is_readme));
        let description = about(readme_in("")).unwrap_or_else(|| format!("The files of {name}"));
        let has_code = paths.iter().any(|path| Language::of(name_of(path), b"").is_some());
        let layout = if has_code { "?as=map&size=4KiB" } else { "?as=tree&depth=2" };
        let opening = readme_in("").map(|readme| format!("{readme}?lines=1-60"));
        self.add("project", &description, "files", "path = \".\"")
            .overview
            .extend(opening.into_iter().chain([layout.into()]));

        let is_docs = |path: &&String| {
            ["docs", "doc", "documentation"].contains(&path.to_lowercase().as_str())
                && folder.join(path).is_dir()
        };
        if let Some(path) = paths.iter().find(is_docs) {
            let description =
                format!("The documentation of {name}, which is also in project:///{path}");
            self.add("docs", &description, "files", &format!("path = \"{path}\""))
                .overview
                .push("?as=tree&depth=1".into());
        }
    }

    fn add_databases(&mut self, folder: &Path, files: &[&String]) {
        let in_file = |file: &'static str| {
            let found =
                folder.join(file).is_file().then(|| variable_in(Path::new(file), DATABASE_URL))?;
            let url = found
                .inspect_err(|problem| tracing::warn!("{problem}; it is passed over"))
                .ok()??;
            Some((url, format!("env_file = \"{file}\"\n")))
        };
        let in_shell = || Some((std::env::var(DATABASE_URL).ok()?, ENV_FILE_HINT.to_owned()));
        let found = [".env.local", ".env"].into_iter().find_map(in_file).or_else(in_shell);
        // Do not serve a database twice: one source would show the columns that the other hides.
        let is_not_duplicate = |url: &str| {
            let is_server =
                url.contains("://") && !url.starts_with("sqlite") && !url.starts_with("file");
            !url.is_empty() && (is_server || !files.iter().any(|file| url.contains(name_of(file))))
        };
        let dev_database = found.is_none().then(|| dev_database::find(folder)).flatten();
        if let Some((_, line)) = found.filter(|(url, _)| is_not_duplicate(url)) {
            self.server += &line;
            let keys = format!("url = \"${{{DATABASE_URL}}}\"\n{HIDE_HINT}");
            self.add("db", &format!("The database at {DATABASE_URL}"), "sql", &keys);
        }
        for path in files {
            let start = if path.contains(['?', '#', '%']) { "./" } else { "sqlite:" };
            let keys = format!("url = {}\n{HIDE_HINT}", quoted(&format!("{start}{path}")));
            self.add("db", &format!("The SQLite file {path}"), "sql", &keys);
        }
        if let Some(DevDatabase { engine, url, file }) = dev_database {
            let keys = format!("url = \"{url}\"\n{HIDE_HINT}");
            let section =
                self.add("db", &format!("The {engine} database that {file} names"), "sql", &keys);
            section.failure = Some(format!("start it, and set {PASSWORD_VARIABLE}"));
        }
    }

    /// Installers link one agent's skills to another's, so each real folder is served only once.
    fn add_skills(&mut self, folder: &Path) {
        let mut seen = HashSet::new();
        for path in SKILL_FOLDERS {
            let Ok(real) = folder.join(path).canonicalize() else { continue };
            let is_skill = |path: &String| name_of(path) == SKILL_FILE && path.contains('/');
            if paths_in(&real, MAX_DEPTH + 1, false).iter().any(is_skill) && seen.insert(real) {
                // The name makes `skill://` URIs, which MCP's skills extension recommends.
                let about = format!("The Agent Skills in {path}");
                self.add("skill", &about, "skills", &format!("path = \"{path}\""));
            }
        }
    }

    fn add_logs(&mut self, paths: &[&String]) {
        let mut names = HashSet::new();
        let stream = |path: &&String| {
            let stem = &path[..path.len() - ".log".len()];
            let name = [name_of(stem), stem]
                .map(sanitize_name)
                .into_iter()
                .find(|name| !name.is_empty() && names.insert(name.clone()))?;
            Some(format!("streams.{name} = {}\n", quoted(&format!("{path}*"))))
        };
        let streams: String = paths.iter().filter_map(stream).collect();
        if !streams.is_empty() {
            let about = "Logs. Start with ?as=patterns, and narrow with ?since=1h or ?level=error";
            self.add("logs", about, "logs", &streams);
        }
    }
}

fn is_database(name: &str, path: &Path) -> bool {
    [".db", ".db3", ".sqlite", ".sqlite3"].iter().any(|end| name.ends_with(end))
        && is_sqlite_file(path)
}

/// The name is used as a glob, so it must not contain glob characters.
fn is_log(name: &str, path: &Path) -> bool {
    name.ends_with(".log") && path.is_file() && !name.contains(['*', '?', '[', '{'])
}

fn is_api(name: &str, _: &Path) -> bool {
    [".json", ".yaml", ".yml"].iter().any(|end| name.ends_with(end))
        && name.split(['.', '-', '_']).any(|word| ["openapi", "swagger"].contains(&word))
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// Paths relative to `folder`, with forward slashes, shallowest first.
fn paths_in(folder: &Path, depth: usize, uses_gitignore: bool) -> Vec<String> {
    let is_included = |entry: &DirEntry| {
        entry
            .file_name()
            .to_str()
            .is_some_and(|name| !name.starts_with('.') && !SKIPPED_FOLDERS.contains(&name))
    };
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(uses_gitignore)
        .require_git(false)
        .max_depth(Some(depth))
        .filter_entry(is_included);
    let entries = walk.build().skip(1).flatten().take(MAX_ENTRIES);
    let mut paths: Vec<(usize, PathBuf)> =
        entries.map(|entry| (entry.depth(), entry.into_path())).collect();
    paths.sort();
    let relative = |(_, path): (usize, PathBuf)| {
        Some(path.strip_prefix(folder).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    };
    paths.into_iter().filter_map(relative).collect()
}

/// Quotes `text` as a TOML string, and escapes `${` so that it is not read as a variable.
pub(super) fn quoted(text: &str) -> String {
    toml_edit::Value::from(text.replace("${", "$${")).to_string()
}
