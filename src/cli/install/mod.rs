//! `resourcery install`.

mod host;
mod json;
mod paths;
mod toml;
mod yaml;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use paths::Paths;
use resourcery_core::{Cancel, hash};
use resourcery_sources::sql;
use serde_json::Value;

use super::args::Install;
use super::style::SUCCESS;
use super::{Failure, Outcome, sanitize_name, targets};

/// The keys that we set in a server's entry. Any other keys belong to the user, and are kept.
type Entry = serde_json::Map<String, Value>;
/// Returns the file's text with the entry set, or the reason why the file cannot be edited.
type Edit = fn(text: &str, section: &str, name: &str, entry: &Entry) -> Result<String, String>;

const MAX_FILE_BYTES: u64 = 256 * 1024 * 1024;

pub(super) fn run(options: &Install) -> Outcome {
    let Install { host, targets, config, .. } = options;
    let setup = targets::setup(config.as_deref(), targets, &targets::search_for(None, &[]));
    // The host's entry names the config with --config, which would let its commands run.
    if config.is_none() && setup.has_command {
        return Err(Failure::new(format!(
            "{0} has a `command`, which the host would run; if you trust it, add --config {0}",
            targets::DEFAULT_CONFIG
        )));
    }
    let uses_shell_variables = setup.uses_process_variables;
    let (_, server, _) = setup.start()?;
    let name = slug(options.name.as_ref().unwrap_or(&server.name));

    let program = std::env::current_exe()?;
    let paths = Paths::new(host.project_prefix().filter(|_| !options.global))?;
    let arguments = arguments(config.as_deref(), targets, &paths)?;
    let entry = host.entry(&name, paths.command(&program)?, arguments);
    let mut already_existed = false;
    let mut edit = |text: &str| {
        let new = host.editor()(text, host.section(), &name, &entry)?;
        let entry_in =
            |text| parse(host.format(), text).map(|all| all[host.section()][&name].clone());
        let (before, after) = (entry_in(text)?, entry_in(&new)?);
        already_existed = !before.is_null();
        if already_existed && !is_ours(&before, &program) {
            return Err(format!("another server there is named `{name}`, so ours needs --name"));
        }
        let is_set = entry.iter().all(|(key, value)| after[key] == *value);
        is_set.then_some(new).ok_or(format!("it has `{}` or `{name}` twice", host.section()))
    };
    if paths::is_in_cache(&program) {
        tracing::warn!(
            "{} is in a cache, and may be deleted; install it for good, as with `uv tool install`, `npm install --global` or `cargo install`, and run this again",
            program.display()
        );
    }
    if options.print {
        return Ok(write!(io::stdout(), "{}", edit("").map_err(Failure::new)?)?);
    }

    let path = host
        .file(options.global)
        .map(|path| PathBuf::from_iter(path.components()))
        .ok_or_else(|| Failure::new("there is no home folder; set HOME, or use --print"))?;
    let is_changed = update(&path, edit).map_err(|why| {
        Failure::new(format!(
            "{} is left as it is: {why}; mend that, or add what --print shows by hand",
            path.display()
        ))
    })?;
    if uses_shell_variables {
        tracing::warn!(
            "the config takes variables from your shell, which a host may not pass on; put them in an `env_file`"
        );
    }
    let (action, next) = match (is_changed, already_existed) {
        (false, _) => ("Already has", ""),
        (true, false) => ("Added", " Restart the host to load it."),
        (true, true) => {
            ("Replaced", " To have several, give each a --name. Restart the host to load it.")
        }
    };
    Ok(writeln!(
        anstream::stdout(),
        "{}: {SUCCESS}{action} `{name}`.{SUCCESS:#}{next}",
        path.display()
    )?)
}

/// If sanitizing leaves only dashes, uses a hash of the name, so that different names stay
/// distinct.
fn slug(name: &str) -> String {
    let slug = sanitize_name(name);
    if slug.trim_matches('-').is_empty() {
        format!("resourcery-{:04x}", hash(name) as u16)
    } else {
        slug
    }
}

/// The format of a host's config file.
#[derive(Clone, Copy)]
enum ConfigFormat {
    Json,
    Toml,
    Yaml,
}

fn parse(format: ConfigFormat, text: &str) -> Result<Value, String> {
    let parser = match format {
        ConfigFormat::Toml => resourcery_convert::TOML,
        ConfigFormat::Yaml => resourcery_convert::YAML,
        ConfigFormat::Json => {
            return jsonc_parser::parse_to_serde_value(text, &Default::default())
                .map_err(|error| error.to_string());
        }
    };
    if text.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#')) {
        return Ok(Value::Null);
    }
    let converted =
        parser.parse(text.to_owned(), &Cancel::default()).map_err(|error| error.to_string())?;
    serde_json::from_str(&converted.text).map_err(|error| error.to_string())
}

fn is_ours(entry: &Value, program: &Path) -> bool {
    let command = [&entry["command"], &entry["command"][0], &entry["cmd"]];
    let command = command.into_iter().find_map(Value::as_str);
    command.is_some_and(|command| Path::new(command).file_stem() == program.file_stem())
}

/// The arguments of `serve`.
fn arguments(config: Option<&Path>, targets: &[PathBuf], paths: &Paths) -> Outcome<Vec<String>> {
    let mut arguments = vec!["serve".to_owned()];
    if let Some(config) = targets::config_file(config, targets) {
        arguments.extend(["--config".to_owned(), paths.argument(&config)?]);
    }
    for target in targets {
        if target.to_str().is_some_and(sql::is_url) {
            return Err(Failure::new(
                "a database URL may hold a password, so it is not written into a host's file; \
                 name a SQLite file by its path, or set DATABASE_URL and run `resourcery init`",
            ));
        }
        arguments.push(paths.argument(target)?);
    }
    Ok(arguments)
}

/// Edits a file, keeping its byte-order mark and line endings. Returns whether the file changed.
fn update(
    path: &Path,
    edit: impl FnOnce(&str) -> Result<String, String>,
) -> Result<bool, Box<dyn std::error::Error>> {
    // Write through a symlink, such as one into a dotfiles repository, rather than replacing it.
    let path = &if path.is_symlink() { path.canonicalize()? } else { path.to_owned() };
    let old = match std::fs::metadata(path) {
        Ok(metadata) if metadata.len() > MAX_FILE_BYTES => {
            return Err("it is over the limit of 256 MiB".into());
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        _ => String::from_utf8(std::fs::read(path)?).map_err(|_| "it is not saved as UTF-8")?,
    };
    let (bom, text) = old.split_at(old.len() - old.trim_start_matches('\u{feff}').len());
    let text = text.replace("\r\n", "\n");
    let new = edit(&text)?;
    if new == text {
        return Ok(false);
    }
    if path.metadata().is_ok_and(|metadata| metadata.permissions().readonly()) {
        return Err("it is read-only".into());
    }
    let new = if old.contains("\r\n") { new.replace('\n', "\r\n") } else { new };
    replace(path, &[bom, &new].concat())?;
    Ok(true)
}

/// Replaces the file atomically, so that a host never reads half of it.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    if let Ok(old) = std::fs::metadata(path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}
