//! `[sources.NAME]`.

use std::sync::Arc;

use async_trait::async_trait;
use resourcery_core::{
    Content, Entry, Error, Info, Mount, Mounted, ProbeRoot, Problem, Request, Root, Route, Source,
};
use resourcery_sources::Configure;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Setup;
use super::document::{Table, unknown_name_message};
use super::environment::Environment;
use super::limits::{Time, refresh};

type BuildFn = fn(&mut Setup, &str, Table) -> Result<Arc<dyn Source>, Problem>;

pub(super) struct Kind {
    pub(super) name: &'static str,
    build: BuildFn,
    /// The JSON Schema of the keys specific to this kind.
    #[cfg(feature = "cli")]
    pub(super) schema: fn() -> serde_json::Value,
}

impl Kind {
    #[allow(dead_code, reason = "a build may have no kind of source")]
    const fn of<S: Configure>(name: &'static str) -> Self {
        Self {
            name,
            build: Setup::configure::<S>,
            #[cfg(feature = "cli")]
            schema: super::type_schema::schema_of::<S::Settings>,
        }
    }
}

/// Every kind of source. A new one takes a module in `resourcery-sources` and a line here.
pub(super) const KINDS: &[Kind] = &[
    #[cfg(feature = "files")]
    Kind::of::<resourcery_sources::files::Files>("files"),
    #[cfg(feature = "sql")]
    Kind::of::<resourcery_sources::sql::Sql>("sql"),
    #[cfg(feature = "git")]
    Kind::of::<resourcery_sources::git::Git>("git"),
    #[cfg(feature = "logs")]
    Kind::of::<resourcery_sources::logs::Logs>("logs"),
    #[cfg(feature = "cloudwatch")]
    Kind::of::<resourcery_sources::cloudwatch::CloudWatch>("cloudwatch"),
    #[cfg(feature = "opensearch")]
    Kind::of::<resourcery_sources::opensearch::OpenSearch>("opensearch"),
    #[cfg(feature = "http")]
    Kind::of::<resourcery_sources::http::Http>("http"),
    #[cfg(feature = "web")]
    Kind::of::<resourcery_sources::web::Web>("web"),
    #[cfg(feature = "mcp")]
    Kind { build: Setup::configure_mcp, ..Kind::of::<resourcery_sources::mcp::Mcp>("mcp") },
    #[cfg(feature = "site")]
    Kind::of::<resourcery_sources::site::Site>("site"),
    #[cfg(feature = "s3")]
    Kind::of::<resourcery_sources::s3::S3>("s3"),
    #[cfg(feature = "skills")]
    Kind::of::<resourcery_sources::skills::Skills>("skills"),
    #[cfg(feature = "env")]
    Kind::of::<resourcery_sources::env::Env>("env"),
    #[cfg(feature = "system")]
    Kind::of::<resourcery_sources::system::System>("system"),
];

const COMMON_KEYS: &[&str] =
    &["kind", "mount", "description", "expose", "redact", "search", "cache", "poll"];

#[derive(Deserialize, JsonSchema)]
pub(super) struct CommonKeys {
    kind: Option<String>,
    /// The URI of the source's root. By default, `NAME:///`.
    mount: Option<String>,
    /// What the source holds. Shown in the resource list and in the model's instructions.
    description: Option<String>,
    /// `false` makes the source reachable only through declared resources.
    expose: Option<bool>,
    /// `false` turns masking off.
    redact: Option<bool>,
    /// Whether search covers the source's content.
    search: Option<bool>,
    /// How long content is cached, such as "5m".
    cache: Option<Time>,
    /// How often to check for changes while a client is subscribed.
    poll: Option<Time>,
}

impl Setup {
    pub(super) fn add_source(
        &mut self,
        name: &str,
        table: Table,
        environment: &Environment,
    ) -> Result<(), Problem> {
        self.has_command |= table.entries.contains_key("command");
        let mut kind_keys = table.clone();
        let common = match environment.expand(kind_keys.split_off(COMMON_KEYS), &[]) {
            Ok(common) => common.decode::<CommonKeys>(&[])?,
            Err(unset) => {
                self.disable(name, unset);
                return Ok(());
            }
        };
        let mount = common.mount.as_deref().map_or_else(|| Mount::named(name), Mount::parse);
        let mount = mount.map_err(|error| table.error("mount", error))?;
        let build =
            find_kind(common.kind.as_deref()).map_err(|message| table.error("kind", message))?;
        let source = match environment.expand(kind_keys, &[]) {
            Ok(kind_keys) => build(self, name, kind_keys)?,
            Err(unset) => Arc::new(DisabledSource(self.disable(name, unset))),
        };
        self.catalog.sources.push(Mounted {
            description: common.description,
            expose: common.expose.unwrap_or(true),
            redact: common.redact.unwrap_or(true),
            search: common.search,
            refresh: refresh(common.cache, common.poll),
            origin: table.origin(),
            ..Mounted::new(name, mount, source)
        });
        Ok(())
    }

    fn configure<S: Configure>(
        &mut self,
        name: &str,
        table: Table,
    ) -> Result<Arc<dyn Source>, Problem> {
        let settings = table.clone().decode(COMMON_KEYS)?;
        let key = if table.entries.contains_key("url") { "url" } else { "path" };
        self.make_source::<S>(name, settings, &table, key)
    }

    #[cfg(feature = "mcp")]
    fn configure_mcp(&mut self, name: &str, table: Table) -> Result<Arc<dyn Source>, Problem> {
        use resourcery_sources::mcp::Mcp;
        let key = if table.entries.contains_key("url") { "url" } else { "command" };
        let mut source = Mcp::configure(table.clone().decode(COMMON_KEYS)?, &self.context)
            .map_err(|error| table.error_at_named_key(key, &error))?;
        self.catalog.masker.add_secrets(&source.secrets());
        match self.commands.admit(name, &mut source, &self.context) {
            Ok(warning) => self.warnings.extend(warning.map(|warning| table.warning(key, warning))),
            Err(why) => {
                return Ok(Arc::new(DisabledSource(self.disable(name, table.error(key, why)))));
            }
        }
        Ok(Arc::new(source))
    }

    /// Creates a source. Problems are reported at `key`, unless an error names another key.
    pub(super) fn make_source<S: Configure>(
        &mut self,
        name: &str,
        settings: S::Settings,
        table: &Table,
        key: &str,
    ) -> Result<Arc<dyn Source>, Problem> {
        let source = S::configure(settings, &self.context)
            .map_err(|error| table.error_at_named_key(key, &error))?;
        self.warnings.extend(
            source.warning().map(|warning| table.warning(key, format!("{name}: {warning}"))),
        );
        self.catalog.masker.add_secrets(&source.secrets());
        Ok(Arc::new(source))
    }

    /// Records that `name` is disabled, as by an unset variable, and returns the warning's message.
    pub(super) fn disable(&mut self, name: &str, unset: Problem) -> String {
        let message = format!("{name} is disabled: {}", unset.message);
        self.warnings.push(Problem::error(unset.location, &message));
        self.disabled.insert(name.to_owned(), message.clone());
        message
    }
}

fn find_kind(kind: Option<&str>) -> Result<BuildFn, String> {
    let names: Vec<&str> = KINDS.iter().map(|kind| kind.name).collect();
    let kind = kind
        .ok_or_else(|| format!("the key `kind` is missing; it is one of: {}", names.join(", ")))?;
    let found = KINDS.iter().find(|known| known.name.eq_ignore_ascii_case(kind));
    found.map(|kind| kind.build).ok_or_else(|| unknown_name_message("kind", kind, &names))
}

/// Placeholder for a source with an unset variable or a refused command, so that reads fail with the reason.
struct DisabledSource(String);

#[async_trait]
impl Source for DisabledSource {
    fn info(&self) -> Info<'_> {
        // Only a config reload can change this source, so it needs no polling.
        Info { has_events: true, is_disabled: true, ..Info::new("Disabled", Root::Probed(self)) }
    }

    fn routes(&self) -> Vec<Route> {
        vec![Route::new("{/path*}", None)]
    }

    async fn read(&self, _: Request<'_>) -> Result<Content, Error> {
        Err(Error::failed(&self.0))
    }

    /// The reason has been reported already.
    async fn check(&self) -> Result<Vec<String>, Error> {
        Ok(Vec::new())
    }
}

#[async_trait]
impl ProbeRoot for DisabledSource {
    async fn probe_root(&self) -> Result<Entry, Error> {
        Err(Error::failed(&self.0))
    }
}
