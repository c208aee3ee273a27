//! `resourcery install`.

mod host;
mod json;
mod toml;
mod yaml;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(super) use host::Host;
use resourcery_sources::sql;

use super::args::Install;
use super::style::GOOD;
use super::targets::{self, DEFAULT_CONFIG};
use super::{Failure, Outcome};

/// The keys of an entry that we set. Any others in it are the user's, and stay.
type Entry = serde_json::Map<String, serde_json::Value>;
/// Gives the text of a file with the entry in its place, or why the file cannot be understood.
type Edit = fn(text: &str, section: &str, name: &str, entry: &Entry) -> Result<String, String>;

const LARGEST_FILE: u64 = 256 * 1024 * 1024;

pub(super) fn run(options: &Install) -> Outcome {
    let Install { host, targets, config, .. } = options;
    let setup = targets::setup(config.as_deref(), targets, targets::search_for(None, &[]));
    let needs_shell = setup.uses_process_variables;
    let (_, server, _) = setup.start()?;
    let name = options.name.clone().unwrap_or(server.name);
    // What hosts allow in the name of a tool, of which this becomes a part.
    let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_', "-");

    let program = std::env::current_exe()?;
    let entry = host.entry(&name, as_text(&program)?, arguments(config.as_deref(), targets)?);
    let edit = |text: &str| host.editor()(text, host.section(), &name, &entry);
    if options.print {
        return Ok(write!(io::stdout(), "{}", edit("").map_err(Failure::new)?)?);
    }

    let path = host
        .file(options.global)
        .ok_or_else(|| Failure::new("there is no home folder; set HOME, or use --print"))?;
    let is_changed = update(&path, edit).map_err(|why| {
        Failure::new(format!(
            "{} is left as it is: {why}; mend that, or add what --print shows by hand",
            path.display()
        ))
    })?;
    if needs_shell {
        tracing::warn!(
            "the config takes variables from your shell, which a host may not pass on; put them in an `env_file`"
        );
    }
    if dirs::cache_dir().is_some_and(|cache| program.starts_with(cache)) {
        tracing::warn!(
            "{} is in a cache, and may be deleted; install it for good, and run this again",
            program.display()
        );
    }
    let (verdict, next) =
        if is_changed { ("Added", " Restart the host to load it.") } else { ("Already has", "") };
    Ok(writeln!(anstream::stdout(), "{}: {GOOD}{verdict} `{name}`.{GOOD:#}{next}", path.display())?)
}

/// With absolute paths, since a host starts the server in a folder of its own.
fn arguments(config: Option<&Path>, targets: &[PathBuf]) -> Outcome<Vec<String>> {
    let mut arguments = vec!["serve".to_owned()];
    if let Some(config) = config.or(targets.is_empty().then_some(Path::new(DEFAULT_CONFIG))) {
        let config = if config.is_dir() { config.join(DEFAULT_CONFIG) } else { config.to_owned() };
        arguments.extend(["--config".to_owned(), as_text(&targets::absolute(&config)?)?]);
    }
    for target in targets {
        if target.to_str().is_some_and(sql::is_url) {
            return Err(Failure::new(
                "a database URL may hold a password, so it is not written into a host's file; \
                 name a SQLite file by its path, or set DATABASE_URL and run `resourcery init`",
            ));
        }
        arguments.push(as_text(&targets::absolute(target)?)?);
    }
    Ok(arguments)
}

fn as_text(path: &Path) -> Outcome<String> {
    let text = path.to_str().map(str::to_owned);
    text.ok_or_else(|| Failure::new(format!("{} is not valid Unicode; rename it", path.display())))
}

/// Edits a file, keeping its byte-order mark and line ends. Tells whether that changed it.
fn update(
    path: &Path,
    edit: impl Fn(&str) -> Result<String, String>,
) -> Result<bool, Box<dyn std::error::Error>> {
    // A link into a repository of dotfiles stays a link.
    let path = &if path.is_symlink() { path.canonicalize()? } else { path.to_owned() };
    let old = match std::fs::metadata(path) {
        Ok(facts) if facts.len() > LARGEST_FILE => {
            return Err("it is over the limit of 256 MiB".into());
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        _ => std::fs::read_to_string(path)?,
    };
    let (mark, text) = old.split_at(old.len() - old.trim_start_matches('\u{feff}').len());
    let text = text.replace("\r\n", "\n");
    let new = edit(&text)?;
    if new == text {
        return Ok(false);
    }
    let new = if old.contains("\r\n") { new.replace('\n', "\r\n") } else { new };
    replace(path, &[mark, &new].concat())?;
    Ok(true)
}

/// In one step, so that a host never reads half of it.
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
