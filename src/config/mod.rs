//! Loads `resourcery.toml` into a [`Setup`], from which a server is built.
//!
//! Each table is read on its own, so that one run reports every mistake, and so that an unset
//! variable disables only the table that needs it.

mod commands;
mod document;
mod env_file;
mod environment;
mod guard;
mod limits;
#[cfg(feature = "cli")]
pub(crate) mod reload;
mod resources;
#[cfg(feature = "cli")]
pub(crate) mod schema;
#[cfg(feature = "search")]
mod search;
mod sources;
#[cfg(feature = "cli")]
mod type_schema;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

pub(crate) use commands::Commands;
use document::{Document, Table};
use environment::Environment;
use resourcery_core::{Allow, Catalog, CatalogBuilder, Limits, Problem};
use resourcery_server::{Guard, Options, parse_origin};
use resourcery_sources::{Context, one_or_many};
use schemars::JsonSchema;
use serde::Deserialize;

/// The parts of a server, collected from a config, the command line or library calls.
pub(crate) struct Setup {
    pub(crate) catalog: CatalogBuilder,
    pub(crate) options: Options,
    pub(crate) guard: Guard,
    pub(crate) context: Context,
    /// Whether SQL runs across sources. By default it does if there is a source.
    #[cfg_attr(not(feature = "sql"), allow(dead_code))]
    pub(crate) query: Option<bool>,
    #[cfg(feature = "search")]
    pub(crate) search: resourcery_search::Services,
    /// Problems that stop the server from starting.
    pub(crate) errors: Vec<Problem>,
    /// Problems that are reported but do not stop the server.
    pub(crate) warnings: Vec<Problem>,
    /// Each URI pattern in `[auth]`, with the warning to give if it matches nothing served.
    pub(crate) patterns: Vec<(Allow, Problem)>,
    /// The files that were loaded: the config first, then its `env_file`, if any.
    pub(crate) inputs: Vec<InputFile>,
    /// Sources and resources disabled by an unset variable: name to error message.
    pub(crate) disabled: HashMap<String, String>,
    /// Whether the config uses a variable that is set only in the process environment.
    pub(crate) uses_process_variables: bool,
    #[cfg_attr(not(feature = "mcp"), allow(dead_code))]
    pub(crate) commands: Commands,
    /// Whether a source of the config has a `command`, even if that source is disabled.
    pub(crate) has_command: bool,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            catalog: CatalogBuilder {
                #[cfg(feature = "convert")]
                formats: resourcery_convert::formats(None),
                ..CatalogBuilder::default()
            },
            options: Options::default(),
            guard: Guard::default(),
            context: Context::default(),
            query: None,
            #[cfg(feature = "search")]
            search: Default::default(),
            errors: Vec::new(),
            warnings: Vec::new(),
            patterns: Vec::new(),
            inputs: Vec::new(),
            disabled: HashMap::new(),
            uses_process_variables: false,
            commands: Commands::Refused,
            has_command: false,
        }
    }
}

/// A config or `env_file`, with the exact text that was loaded (`None` if unreadable).
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct InputFile {
    path: PathBuf,
    text: Option<String>,
}

impl InputFile {
    fn new(path: &Path, document: &Result<Document, Problem>) -> Self {
        let text = document.as_ref().ok().map(|document| document.text.clone());
        Self { path: path.to_owned(), text }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct ServerKeys {
    /// The server name reported to clients.
    name: Option<String>,
    /// A file of `NAME=value` lines that supplies values for `${NAME}`.
    env_file: Option<PathBuf>,
    /// Whether resources are also offered through tools. True by default.
    tools: Option<bool>,
    /// Whether callers may run SQL across the sources that they can read. True by default.
    query: Option<bool>,
    /// Values of `Host` accepted over HTTP, besides loopback.
    #[serde(deserialize_with = "one_or_many")]
    hosts: Vec<String>,
    /// Values of `Origin` accepted over HTTP, besides loopback.
    #[serde(deserialize_with = "one_or_many")]
    origins: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct RedactKeys {
    /// Extra regular expressions to mask, keyed by the kind shown in `[REDACTED:kind]`.
    patterns: BTreeMap<String, String>,
}

/// The value of the variable `name` in the env file at `path`.
#[cfg(feature = "cli")]
pub(crate) fn variable_in(path: &Path, name: &str) -> Result<Option<String>, Problem> {
    let mut environment = Environment::default();
    environment.load(&Document::read(path)?).map(|()| environment.from_file.remove(name))
}

impl Setup {
    /// Reads a config. Problems are collected in `errors` and `warnings`.
    pub(crate) fn load(path: &Path, commands: Commands) -> Self {
        let document = Document::read(path);
        let mut setup =
            Self { inputs: vec![InputFile::new(path, &document)], commands, ..Self::default() };
        if let Err(problem) = document.and_then(|document| setup.apply(path, &document)) {
            setup.errors.push(problem);
        }
        setup
    }

    pub(crate) fn set_limits(&mut self, limits: Limits) {
        (self.catalog.limits, self.context.limits) = (limits, limits);
    }

    /// Converts documents and images in child processes of `program`, a `resourcery` binary.
    #[cfg(feature = "convert")]
    pub(crate) fn convert_with(&mut self, program: PathBuf) {
        #[cfg(feature = "site")]
        self.context.page_converter.use_program(program.clone());
        self.catalog.formats = resourcery_convert::formats(Some(program));
    }

    /// Enables search, and hides its index folder from every source.
    #[cfg(feature = "search")]
    pub(crate) fn search_with(&mut self, search: &resourcery_search::Search) {
        resourcery_core::cache_folder()
            .iter()
            .for_each(|folder| self.context.own_files.add(folder));
        self.catalog.derived.push(search.source(self.search.clone()));
    }

    /// Enables SQL across sources, if it is wanted. The sources must have been added.
    #[cfg(feature = "sql")]
    pub(crate) fn add_query(&mut self) {
        let is_wanted = self.query.unwrap_or(!self.catalog.sources.is_empty());
        self.catalog.sql_engine = Some(resourcery_sources::query::engine()).filter(|_| is_wanted);
    }

    /// Builds the catalog and logs the warnings, or returns all errors.
    pub(crate) fn start(mut self) -> Result<(Catalog, Options, Guard), Vec<Problem>> {
        let warnings = std::mem::take(&mut self.warnings);
        let built = self.build()?;
        warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        Ok(built)
    }

    pub(crate) fn build(mut self) -> Result<(Catalog, Options, Guard), Vec<Problem>> {
        let _ = self.context.masker.set(self.catalog.masker.clone());
        match self.catalog.build() {
            Ok(catalog) if self.errors.is_empty() => {
                return Ok((catalog, self.options, self.guard));
            }
            Ok(_) => {}
            Err(problems) => self.errors.extend(problems),
        }
        self.errors.sort_by(|a, b| a.location.cmp(&b.location));
        Err(self.errors)
    }

    fn apply(&mut self, path: &Path, document: &Document) -> Result<(), Problem> {
        let mut root = document.parse()?;
        self.context.base = path.parent().unwrap_or(Path::new("")).to_owned();
        self.context.own_files.add(path);

        let (server, limits) = (root.take_table("server")?, root.take_table("limits")?);
        let (sources, resources) =
            (root.take_named_tables("sources")?, root.take_tables("resources")?);
        let redact = root.take_table("redact")?;
        let mut optional =
            |key| root.entries.contains_key(key).then(|| root.take_table(key)).transpose();
        let (auth, audit, search) = (optional("auth")?, optional("audit")?, optional("search")?);
        self.errors.extend(root.unknown_keys(&[
            "server",
            "limits",
            "redact",
            "auth",
            "audit",
            "search",
            "sources",
            "resources",
        ]));

        let mut environment = Environment::default();
        let applied = self.apply_server(server, &mut environment);
        self.errors.extend(applied.err());
        match environment.expand(limits, &[]).and_then(limits::read) {
            Ok(limits) => self.set_limits(limits),
            Err(problem) => self.errors.push(problem),
        }
        let applied = environment.expand(redact, &[]).and_then(|table| self.apply_redact(&table));
        self.errors.extend(applied.err());
        let applied = auth
            .map(|table| environment.expand(table, &[]).and_then(|table| self.apply_auth(table)));
        self.errors.extend(applied.and_then(Result::err));
        let applied = audit
            .map(|table| environment.expand(table, &[]).and_then(|table| self.apply_audit(table)));
        self.errors.extend(applied.and_then(Result::err));
        #[cfg(feature = "search")]
        search.into_iter().for_each(|table| self.apply_search(table, &environment));
        #[cfg(not(feature = "search"))]
        self.errors.extend(
            search.map(|table| table.error("url", "[search] needs the cargo feature `search`")),
        );
        self.context.variables.clone_from(&environment.from_file);
        for (name, table) in sources {
            let added = self.add_source(&name, table, &environment);
            self.errors.extend(added.err());
        }
        for table in resources {
            let added = self.add_resource(table, &environment);
            self.errors.extend(added.err());
        }
        self.uses_process_variables = environment.uses_process_variables();
        self.catalog.masker.add_secrets(&environment.secrets());
        Ok(())
    }

    fn apply_redact(&mut self, table: &Table) -> Result<(), Problem> {
        let RedactKeys { patterns } = table.clone().decode(&[])?;
        let added = patterns
            .iter()
            .try_for_each(|(kind, pattern)| self.catalog.masker.add_pattern(kind, pattern));
        added.map_err(|error| table.error("patterns", error))
    }

    fn apply_server(&mut self, table: Table, environment: &mut Environment) -> Result<(), Problem> {
        // Load `env_file` first, since the other keys may use its variables.
        let early_keys: ServerKeys =
            environment.expand(table.clone().split_off(&["env_file"]), &[])?.decode(&[])?;
        if let Some(file) = early_keys.env_file {
            let file =
                self.context.resolve(&file).map_err(|error| table.error("env_file", error))?;
            self.context.own_files.add(&file);
            let document = Document::read(&file);
            self.inputs.push(InputFile::new(&file, &document));
            if file.exists() {
                environment.load(&document?)?;
            } else {
                self.warnings
                    .push(table.warning("env_file", format!("{} does not exist", file.display())));
            }
        }

        let keys: ServerKeys = environment.expand(table.clone(), &[])?.decode(&[])?;
        if let Some(host) = keys
            .hosts
            .iter()
            .find(|host| host.contains('*') || host.parse::<http::uri::Authority>().is_err())
        {
            return Err(
                table.error("hosts", format!("`{host}` is not a host such as context.example.com"))
            );
        }
        let origins =
            keys.origins.iter().map(|origin| parse_origin(origin)).collect::<Result<_, _>>();
        self.query = keys.query.or(Some(true));
        let defaults = Options::default();
        self.options = Options {
            name: keys.name.unwrap_or(defaults.name),
            tools: keys.tools.unwrap_or(defaults.tools),
            hosts: keys.hosts,
            origins: origins.map_err(|error| table.error("origins", error))?,
            ..Options::default()
        };
        Ok(())
    }
}
