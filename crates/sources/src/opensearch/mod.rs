//! The `opensearch` source: serves indices of OpenSearch or Elasticsearch as `logs` serves files.
//!
//! A document is an entry, and its text is its `_source` as a line of JSON. For a question, `plan`
//! gives the cluster whatever means the same there as in a file. The cluster's hits or groups come
//! back as entries again, so the pipeline masks them, and its executor finishes the answer.

mod api;
mod candidates;
mod clock;
mod conditions;
mod dsl;
mod figures;
mod grouping;
mod groups;
mod hits;
mod indices;
mod levels;
mod log;
mod mapping;
mod names;
mod pages;
mod plan;
mod survey;
mod text;
mod verdict;
mod verify;

use std::collections::BTreeMap;
use std::sync::Arc;

use api::Api;
use async_trait::async_trait;
use indices::{Indices, Stream};
use resourcery_core::{
    Content, Contents, Entry, Error, Info, JSON_TYPE, ListPosition, PLAIN_TYPE, Request, Result,
    Root, Route, Source, Watch,
};
use resourcery_fetch::Endpoint;
use resourcery_loglines::Zone;
use schemars::JsonSchema;
use serde::Deserialize;
use text::Documents;

use crate::logs::filter::{self, Query};
use crate::{Configure, Context, logs, one_or_many};

/// The keys of an `opensearch` source.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The URL of the cluster, or of several of its nodes.
    #[serde(deserialize_with = "one_or_many")]
    pub url: Vec<String>,
    /// Request headers, such as `Authorization`.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// The streams to serve. Each key is the name in URIs, and its value is an index, an alias, a
    /// data stream or a pattern such as `logs-app-*`.
    pub indices: BTreeMap<String, String>,
    /// The date field that holds an entry's time. The default is `@timestamp`.
    pub time_field: Option<String>,
    /// The time zone for dates, and for times without an offset. The default is UTC.
    pub timezone: Option<String>,
}

/// A source that serves the indices of a cluster.
pub struct OpenSearch {
    api: Arc<Api>,
    patterns: BTreeMap<String, String>,
    time_field: Option<String>,
    zone: Zone,
}

impl Configure for OpenSearch {
    type Settings = Settings;

    fn configure(settings: Settings, context: &Context) -> Result<Self> {
        let Settings { url, headers, indices: mut patterns, time_field, timezone } = settings;
        for (name, pattern) in &mut patterns {
            let items = Vec::from_iter(pattern.split(',').map(str::trim));
            // In a URL, these would stand for every index.
            if items.iter().any(|item| matches!(*item, "" | "." | "..")) {
                return Err(Error::invalid(format!(
                    "`indices.{name}` must name an index or a pattern such as logs-app-*, but is `{pattern}`"
                )));
            }
            *pattern = items.join(",");
        }
        if time_field.as_ref().is_some_and(|name| name.is_empty() || name.contains(['*', ','])) {
            return Err(Error::invalid("`time_field` must name one field, such as @timestamp"));
        }
        let timeout = context.limits.timeout;
        Ok(Self {
            api: Arc::new(Api::new(Endpoint::new(&url, &headers, timeout)?, timeout)),
            patterns,
            time_field,
            zone: timezone.map_or(Ok(Zone::utc()), |name| filter::zone(&name))?,
        })
    }

    fn secrets(&self) -> Vec<String> {
        self.api.endpoint.credentials()
    }
}

impl OpenSearch {
    async fn open(&self, names: Vec<&String>) -> Result<Indices> {
        let stream = |name: &String| Stream::new(name, &self.patterns[name]);
        let streams = names.into_iter().map(stream).collect();
        Indices::open(self.api.clone(), streams, self.time_field.as_deref()).await
    }

    fn streams(&self, request: &Request) -> Result<Vec<&String>> {
        if let Some(names) = logs::all_allowed(self.patterns.keys(), request)? {
            return Ok(names);
        }
        let stream =
            request.vars.text("stream").and_then(|name| self.patterns.get_key_value(&name));
        stream.map(|(name, _)| vec![name]).ok_or_else(Error::not_found)
    }
}

#[async_trait]
impl Source for OpenSearch {
    fn info(&self) -> Info<'_> {
        let summary =
            "Logs in OpenSearch. Add ?since=15m, ?level=warn or ?columns=FIELD,count() to a stream";
        Info { contents: Contents::Logs, ..Info::new(summary, Root::Typed(JSON_TYPE)) }
    }

    fn routes(&self) -> Vec<Route> {
        logs::routes(self.patterns.keys())
    }

    async fn list(
        &self,
        after: ListPosition,
        limit: usize,
        _: Option<&Watch>,
    ) -> Result<Vec<Entry>> {
        Ok(after
            .take(self.patterns.keys().map(|name| Entry::named(name, "Log", PLAIN_TYPE)), limit))
    }

    async fn read(&self, request: Request<'_>) -> Result<Content> {
        if request.route.is_empty() {
            return Ok(logs::index(self.patterns.keys(), &request));
        }
        let (names, query) = (self.streams(&request)?, Query::parse(&request, &self.zone)?);
        let indices = Arc::new(self.open(names).await?);
        Ok(Content::Text(Arc::new(Documents::new(indices, query, request.paging)?)))
    }

    async fn complete(&self, request: Request<'_>, variable: &str, _: &str) -> Result<Vec<String>> {
        match variable {
            "stream" => Ok(self.patterns.keys().cloned().collect()),
            "date" => self.open(self.streams(&request)?).await?.dates(&self.zone).await,
            _ => Ok(Vec::new()),
        }
    }

    async fn check(&self) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for name in self.patterns.keys() {
            let own = self.open(vec![name]).await?.check().await?;
            warnings.extend(own.iter().map(|warning| format!("{name}: {warning}")));
        }
        Ok(warnings)
    }
}
