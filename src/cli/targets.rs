//! Builds the server's setup from `--config` and the targets on the command line.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use resourcery_core::{Error, Mount, Mounted, Problem, Result};
use resourcery_search::{Search, Services};
use resourcery_server::Server;
use resourcery_sources::files::{Files, Settings};
use resourcery_sources::sql::{self, Sql};
use resourcery_sources::{Configure, Context};

use super::Outcome;
use crate::config::{Commands, Setup, reload};

pub(super) const DEFAULT_CONFIG: &str = "resourcery.toml";

/// Creates a server that reloads its config on changes, for as long as the runtime runs.
pub(super) fn start(
    config: Option<&Path>,
    targets: &[PathBuf],
    allows_unauthenticated: bool,
) -> Outcome<Server> {
    start_with_services(config, targets, allows_unauthenticated).map(|(server, _)| server)
}

/// As [`start`], with what `[search]` names at first.
pub(super) fn start_with_services(
    config: Option<&Path>,
    targets: &[PathBuf],
    allows_unauthenticated: bool,
) -> Outcome<(Server, Services)> {
    let (config, targets) = (config.map(Path::to_owned), targets.to_vec());
    // Created once, so that the search index survives config reloads.
    let search = search_for(config.as_deref(), &targets);
    let commands = commands_of(config.as_deref());
    let on_reload = commands.on_reload();
    let load = move |commands| {
        let mut setup = setup_with(config.as_deref(), &targets, &search, commands);
        setup.options.allows_unauthenticated = allows_unauthenticated;
        setup
    };
    let mut setup = load(commands);
    let inputs = std::mem::take(&mut setup.inputs);
    let (secrets, services) = (reload::Secrets::of(&setup), setup.search.clone());
    let (catalog, options, guard) = setup.start()?;
    let server = Server::new(catalog, options, guard);
    if !inputs.is_empty() {
        let load = move || load(on_reload.clone());
        tokio::spawn(reload::follow(server.clone(), inputs, secrets, load));
    }
    Ok((server, services))
}

pub(super) fn search_for(config: Option<&Path>, targets: &[PathBuf]) -> Search {
    let config = config.or(targets.is_empty().then_some(Path::new(DEFAULT_CONFIG)));
    let served = config
        .into_iter()
        .chain(targets.iter().map(PathBuf::as_path))
        .map(|path| std::path::absolute(path).ok());
    Search::new(format!("{:?}", Vec::from_iter(served)))
}

/// The config file that these arguments select, if any.
pub(super) fn config_file(config: Option<&Path>, targets: &[PathBuf]) -> Option<PathBuf> {
    match config {
        Some(folder) if folder.is_dir() => Some(folder.join(DEFAULT_CONFIG)),
        Some(file) => Some(file.to_owned()),
        None => targets.is_empty().then(|| DEFAULT_CONFIG.into()),
    }
}

/// Whoever cloned the current folder may not have read its config, so only a named one runs commands.
fn commands_of(config: Option<&Path>) -> Commands {
    if config.is_some() { Commands::Allowed(Default::default()) } else { Commands::Refused }
}

pub(super) fn setup(config: Option<&Path>, targets: &[PathBuf], search: &Search) -> Setup {
    setup_with(config, targets, search, commands_of(config))
}

fn setup_with(
    config: Option<&Path>,
    targets: &[PathBuf],
    search: &Search,
    commands: Commands,
) -> Setup {
    let mut setup = match config_file(config, targets) {
        None => Setup::default(),
        Some(file) if config.is_some() || file.exists() => Setup::load(&file, commands),
        Some(_) => {
            let message = format!(
                "there is no {DEFAULT_CONFIG} in this folder; write one with `resourcery init`, or name \
                 one with --config FILE, or a folder, as in `resourcery serve .` or `resourcery list --source .`"
            );
            Setup { errors: vec![Problem::error(None, message)], ..Setup::default() }
        }
    };

    setup.search_with(search);
    setup.convert_with(current_program());
    for target in targets {
        if let Err(error) = add(&mut setup, target) {
            setup.errors.push(Problem::error(None, error.to_string()));
        }
    }
    setup.add_query();
    // One missing target among several is a warning. If all are missing, it is surely a mistake.
    if config.is_none()
        && !targets.is_empty()
        && setup.warnings.len() == setup.catalog.sources.len()
    {
        setup.errors.append(&mut setup.warnings);
    }
    setup
}

/// Prefers `/proc/self/exe`, which stays valid on Linux after an upgrade replaces the binary.
fn current_program() -> PathBuf {
    let running = PathBuf::from("/proc/self/exe");
    // Under Wine that path exists too, but it is Wine's own program.
    if cfg!(target_os = "linux") && running.exists() {
        running
    } else {
        std::env::current_exe().unwrap_or_else(|_| "resourcery".into())
    }
}

fn add(setup: &mut Setup, target: &Path) -> Result<()> {
    let context = Context { base: PathBuf::new(), ..setup.context.clone() };
    if let Some(url) = target.to_str().filter(|text| sql::is_url(text)) {
        return add_database(setup, url.to_owned(), &context);
    }
    let path = absolute(&context.resolve(target)?)?;
    if path.file_name().is_some_and(|name| name == DEFAULT_CONFIG) {
        let path = target.display();
        return Err(Error::invalid(format!(
            "{path} is a config, not a target; write --config {path}"
        )));
    }
    if sql::is_sqlite_file(&path) {
        return add_database(setup, path.display().to_string(), &context);
    }
    let mount = Mount::for_path(&path)?;
    if setup.catalog.sources.iter().any(|source| source.mount.to_string() == mount.to_string()) {
        return Ok(());
    }

    let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
    let files = Files::configure(Settings { path, ..Settings::default() }, &context)?;
    setup.warnings.extend(files.warning().map(|warning| Problem::warning(None, warning)));
    setup.catalog.sources.push(Mounted::new(name, mount, Arc::new(files)));
    Ok(())
}

/// Mounts the first database as `db`, the second as `db2`, and so on.
fn add_database(setup: &mut Setup, url: String, context: &Context) -> Result<()> {
    let is_free = |name: &String| {
        let mut mounts = setup.catalog.sources.iter().map(|source| source.mount.uri());
        mounts.all(|mount| mount.scheme() != name)
    };
    let mut names =
        (1..).map(|number| if number == 1 { "db".into() } else { format!("db{number}") });
    let name = names.find(is_free).unwrap_or_default();
    let database = Sql::configure(sql::Settings { url, ..sql::Settings::default() }, context)?;
    setup.catalog.masker.add_secrets(&database.secrets());
    setup.warnings.extend(database.warning().map(|warning| Problem::warning(None, warning)));
    setup.catalog.sources.push(Mounted::new(&name, Mount::named(&name)?, Arc::new(database)));
    Ok(())
}

/// Makes `path` absolute. Symlinks are resolved only if the path has `..`, which depends on them.
pub(super) fn absolute(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)
        .map_err(|error| Error::failed(format!("{}: {error}", path.display())))?;
    let has_parent = path.components().any(|component| component == Component::ParentDir);
    let real = path.canonicalize().ok().filter(|_| has_parent);
    Ok(resourcery_core::plain_path(&real.unwrap_or_else(|| path.components().collect())))
}
