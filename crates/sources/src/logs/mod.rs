//! The `logs` source: each stream is one timeline over a file and its rotated siblings.

mod compression;
mod cursor;
mod entry;
mod extents;
mod fields;
pub(crate) mod filter;
mod formats;
mod keys;
pub(crate) mod level;
mod pattern;
mod scan;
mod segment;
mod stream;
#[cfg(test)]
mod tests;
mod time_parser;
mod timeline;
mod words;
mod zones;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use entry::Format;
#[cfg(feature = "cloudwatch")]
pub(crate) use entry::level_in;
use filter::Query;
use resourcery_core::{
    Content, Contents, Entry, Error, Info, JSON_TYPE, ListPosition, PLAIN_TYPE, Request, Result,
    Root, Route, Source, Watch, blocking,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use stream::Stream;
use timeline::Timeline;

use crate::{Configure, Context, EncodingLabel};

/// The keys of a `logs` source.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The log file of each stream, keyed by stream name. The file name may be a glob.
    pub streams: BTreeMap<String, PathBuf>,
    /// The time zone for timestamps without an offset. Defaults to the machine's zone.
    pub timezone: Option<String>,
    /// A `strptime` format, for timestamps that are not in a common format.
    pub time_format: Option<String>,
    /// The encoding of files without a byte-order mark.
    pub encoding: Option<EncodingLabel>,
}

/// Log files.
pub struct Logs(BTreeMap<String, Arc<Stream>>);

impl Configure for Logs {
    type Settings = Settings;

    fn configure(settings: Settings, context: &Context) -> Result<Self> {
        let format =
            Format::new(filter::Zone::named(settings.timezone.as_deref())?, settings.time_format)?;
        let encoding = settings.encoding.map(|label| label.0);
        let stream = |(name, path): (String, PathBuf)| {
            Ok((
                name,
                Arc::new(Stream::new(&context.resolve(&path)?, format.clone(), encoding, context)?),
            ))
        };
        settings.streams.into_iter().map(stream).collect::<Result<_>>().map(Self)
    }
}

/// The content at the root of a log source: the name and URI of each stream.
pub(crate) fn index<'a>(names: impl Iterator<Item = &'a String>, request: &Request) -> Content {
    let uri = |name: &String| request.mount.map(|mount| mount.join(std::slice::from_ref(name)));
    Content::list(
        names
            .filter(|name| request.shows(&[name]))
            .map(|name| json!({ "name": name, "uri": uri(name) })),
        Vec::new(),
    )
}

impl Logs {
    fn stream(&self, request: &Request) -> Result<Arc<Stream>> {
        request
            .vars
            .text("stream")
            .and_then(|name| self.0.get(&name).cloned())
            .ok_or_else(Error::not_found)
    }

    /// The streams whose URIs the caller may not read.
    fn forbidden(&self, request: &Request) -> Vec<Arc<Stream>> {
        let is_allowed = |name: &String| match request.mount {
            Some(mount) => request.may_link(&mount.join(std::slice::from_ref(name))),
            None => !request.is_restricted(),
        };
        self.0
            .iter()
            .filter(|(name, _)| !is_allowed(name))
            .map(|(_, stream)| stream.clone())
            .collect()
    }
}

#[async_trait]
impl Source for Logs {
    fn info(&self) -> Info<'_> {
        let summary = "Logs. Add ?since=15m, ?until=TIME or ?level=warn to a stream";
        Info {
            contents: Contents::Logs,
            has_events: true,
            ..Info::new(summary, Root::Typed(JSON_TYPE))
        }
    }

    fn routes(&self) -> Vec<Route> {
        vec![
            Route::overview(),
            Route::new("/{stream}{?since,until,level}", Some(filter::STREAM_DESCRIPTION)),
            Route::new("/{stream}/{date}{?since,until,level}", Some(filter::DAY_DESCRIPTION)),
        ]
    }

    async fn list(
        &self,
        after: ListPosition,
        limit: usize,
        _: Option<&Watch>,
    ) -> Result<Vec<Entry>> {
        Ok(after.take(self.0.keys().map(|name| Entry::named(name, "Log", PLAIN_TYPE)), limit))
    }

    async fn read(&self, request: Request<'_>) -> Result<Content> {
        if request.route.is_empty() {
            return Ok(index(self.0.keys(), &request));
        }
        let (stream, watch) = (self.stream(&request)?, request.watch.cloned());
        let (query, forbidden) =
            (Query::parse(&request, &stream.format.zone)?, self.forbidden(&request));
        blocking(move |_| {
            watch.iter().for_each(|watch| stream.watch(watch));
            stream.paths(&forbidden)?;
            Ok(Content::Text(Arc::new(Timeline { stream, forbidden, query })))
        })
        .await
    }

    async fn complete(&self, request: Request<'_>, variable: &str, _: &str) -> Result<Vec<String>> {
        match variable {
            "stream" => Ok(self.0.keys().cloned().collect()),
            "date" => {
                let (stream, forbidden) = (self.stream(&request)?, self.forbidden(&request));
                blocking(move |cancel| timeline::dates(&stream, &forbidden, cancel)).await
            }
            _ => Ok(Vec::new()),
        }
    }

    async fn check(&self) -> Result<Vec<String>> {
        let streams = self.0.clone();
        blocking(move |cancel| {
            let mut warnings = Vec::new();
            for (name, stream) in &streams {
                let files = stream.open(&[], cancel)?;
                let notices = files
                    .notices
                    .iter()
                    .cloned()
                    .chain(files.zone_notices())
                    .chain(files.check_times().err().map(|error| error.to_string()));
                warnings.extend(notices.map(|notice| format!("{name}: {notice}")));
            }
            Ok(warnings)
        })
        .await
    }
}
