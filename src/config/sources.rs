//! `[sources.NAME]`.

use std::sync::Arc;

use async_trait::async_trait;
use resourcery_core::{
    Content, Entry, Error, Mount, Mounted, Problem, Rank, Request, Route, Source, Watch,
};
use resourcery_sources::Configure;
use serde::Deserialize;

use super::Setup;
use super::document::{Table, unknown_word};
use super::environment::Environment;
use super::limits::{Time, refresh};

type Build = fn(&mut Setup, &str, Table) -> Result<Arc<dyn Source>, Problem>;

/// Every kind of source. A new one takes a module in `resourcery-sources` and a line here.
const KINDS: &[(&str, Build)] = &[
    #[cfg(feature = "files")]
    ("files", Setup::configure::<resourcery_sources::files::Files>),
    #[cfg(feature = "sql")]
    ("sql", Setup::configure::<resourcery_sources::sql::Sql>),
    #[cfg(feature = "git")]
    ("git", Setup::configure::<resourcery_sources::git::Git>),
    #[cfg(feature = "logs")]
    ("logs", Setup::configure::<resourcery_sources::logs::Logs>),
    #[cfg(feature = "cloudwatch")]
    ("cloudwatch", Setup::configure::<resourcery_sources::cloudwatch::CloudWatch>),
    #[cfg(feature = "http")]
    ("http", Setup::configure::<resourcery_sources::http::Http>),
    #[cfg(feature = "web")]
    ("web", Setup::configure::<resourcery_sources::web::Web>),
    #[cfg(feature = "s3")]
    ("s3", Setup::configure::<resourcery_sources::s3::S3>),
    #[cfg(feature = "env")]
    ("env", Setup::configure::<resourcery_sources::env::Env>),
    #[cfg(feature = "system")]
    ("system", Setup::configure::<resourcery_sources::system::System>),
];

const COMMON_KEYS: &[&str] =
    &["kind", "mount", "description", "expose", "redact", "search", "cache", "poll"];

#[derive(Deserialize)]
struct Common {
    kind: Option<String>,
    mount: Option<String>,
    description: Option<String>,
    expose: Option<bool>,
    redact: Option<bool>,
    search: Option<bool>,
    cache: Option<Time>,
    poll: Option<Time>,
}

impl Setup {
    pub(super) fn add_source(
        &mut self,
        name: &str,
        table: Table,
        environment: &Environment,
    ) -> Result<(), Problem> {
        let mut own = table.clone();
        let common = match environment.expand(own.split_off(COMMON_KEYS), &[]) {
            Ok(common) => common.decode::<Common>(&[])?,
            Err(unset) => {
                self.disable(name, unset);
                return Ok(());
            }
        };
        let mount = common.mount.as_deref().map_or_else(|| Mount::named(name), Mount::parse);
        let mount = mount.map_err(|error| table.error("mount", error))?;
        let build =
            find_kind(common.kind.as_deref()).map_err(|message| table.error("kind", message))?;
        let source = match environment.expand(own, &[]) {
            Ok(own) => build(self, name, own)?,
            Err(unset) => Arc::new(Disabled(self.disable(name, unset))),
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

    #[allow(dead_code, reason = "a build may have no kind of source")]
    fn configure<S: Configure>(
        &mut self,
        name: &str,
        table: Table,
    ) -> Result<Arc<dyn Source>, Problem> {
        let settings = table.clone().decode(COMMON_KEYS)?;
        let key = if table.entries.contains_key("url") { "url" } else { "path" };
        self.make_source::<S>(name, settings, &table, key)
    }

    /// Makes a source, and reports at `key` what is wrong with it unless a message names another.
    pub(super) fn make_source<S: Configure>(
        &mut self,
        name: &str,
        settings: S::Settings,
        table: &Table,
        key: &str,
    ) -> Result<Arc<dyn Source>, Problem> {
        let source = S::configure(settings, &self.context)
            .map_err(|error| table.error_at_named(key, &error))?;
        self.warnings.extend(
            source.warning().map(|warning| table.warning(key, format!("{name}: {warning}"))),
        );
        source.secrets().iter().for_each(|secret| self.catalog.masker.add_secret(secret));
        Ok(Arc::new(source))
    }

    /// Notes that `name` is out of service because of an unset variable, and says so.
    pub(super) fn disable(&mut self, name: &str, unset: Problem) -> String {
        let message = format!("{name} is disabled: {}", unset.message);
        self.warnings.push(Problem::error(unset.location, &message));
        self.disabled.insert(name.to_owned(), message.clone());
        message
    }
}

fn find_kind(kind: Option<&str>) -> Result<Build, String> {
    let names: Vec<&str> = KINDS.iter().map(|(name, _)| *name).collect();
    let kind = kind
        .ok_or_else(|| format!("the key `kind` is missing; it is one of: {}", names.join(", ")))?;
    let found = KINDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(kind));
    found.map(|(_, build)| *build).ok_or_else(|| unknown_word("kind", kind, &names))
}

/// Stands in for a source that lacks a variable, so that a read says why it fails.
struct Disabled(String);

#[async_trait]
impl Source for Disabled {
    fn summary(&self) -> String {
        "Disabled".to_owned()
    }

    fn routes(&self) -> Vec<Route> {
        vec![Route::new("{/path*}", None)]
    }

    /// Only a new config changes it.
    fn has_events(&self) -> bool {
        true
    }

    async fn root(&self) -> Result<Entry, Error> {
        Err(Error::failed(&self.0))
    }

    async fn list(&self, _: Rank, _: usize, _: Option<&Watch>) -> Result<Vec<Entry>, Error> {
        Ok(Vec::new())
    }

    async fn read(&self, _: Request<'_>) -> Result<Content, Error> {
        Err(Error::failed(&self.0))
    }

    async fn complete(&self, _: Request<'_>, _: &str, _: &str) -> Result<Vec<String>, Error> {
        Ok(Vec::new())
    }

    /// The unset variable has been reported already.
    async fn check(&self) -> Result<Vec<String>, Error> {
        Ok(Vec::new())
    }
}
