//! The `logs` source: each stream is one timeline over a file and its rotated siblings.

mod anchor;
mod file;
mod file_set;
pub(crate) mod filter;
mod joined;
mod level_cache;
mod rotation;
mod segment;
mod size_cache;
mod slice;
mod stream;
mod sweep;
mod text;
mod timeline;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use filter::Query;
use resourcery_core::{
    Content, Contents, Entry, Error, Info, JSON_TYPE, ListPosition, PLAIN_TYPE, Request,
    RequiredAccess, Result, Root, Route, Source, Watch, blocking,
};
use resourcery_loglines::Format;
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
        let zone = settings.timezone.as_deref().map(filter::zone).transpose()?;
        let format = Format::new(zone.unwrap_or_default(), settings.time_format).ok_or_else(|| {
            Error::invalid(
                "`time_format` must give at least a month, a day and an hour, as in \"%d.%m.%Y %H:%M:%S\"",
            )
        })?;
        let encoding = settings.encoding.map(|label| label.0);
        let stream = |(name, path): (String, PathBuf)| {
            let stream =
                Stream::new(&name, &context.resolve(&path)?, format.clone(), encoding, context)?;
            Ok((name, Arc::new(stream)))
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

/// The routes of a log source whose streams have these names.
pub(crate) fn routes<'a>(names: impl Iterator<Item = &'a String>) -> Vec<Route> {
    let mut routes = vec![
        Route::overview(),
        Route::new("/{stream}{?since,until,level}", Some(filter::STREAM_DESCRIPTION)),
        Route::new("/{stream}/{date}{?since,until,level}", Some(filter::DAY_DESCRIPTION)),
    ];
    routes.extend(routes_for_all(names));
    routes
}

/// The routes for all streams as one timeline, unless a stream has the name that they take.
pub(crate) fn routes_for_all<'a>(mut names: impl Iterator<Item = &'a String>) -> Vec<Route> {
    let route = |path, description| Route {
        access: RequiredAccess::AnythingInSource,
        ..Route::new(path, description)
    };
    let description = Some("One timeline (add ?since=15m&level=warn) of all streams");
    match names.any(|name| name == "*") {
        true => Vec::new(),
        false => vec![
            route("/*{?since,until,level}", description),
            route("/*/{date}{?since,until,level}", None),
        ],
    }
}

/// If `request` is for all streams, those that its caller may read.
pub(crate) fn all_allowed<'a>(
    names: impl Iterator<Item = &'a String>,
    request: &Request,
) -> Result<Option<Vec<&'a String>>> {
    if !request.route.starts_with("/*") {
        return Ok(None);
    }
    let date = request.vars.text("date");
    let is_allowed = |name: &&String| {
        request.allows(&Vec::from_iter([name.as_str()].into_iter().chain(date.as_deref())))
    };
    let allowed = Vec::from_iter(names.filter(is_allowed));
    if allowed.is_empty() { Err(Error::not_found()) } else { Ok(Some(allowed)) }
}

impl Logs {
    fn streams(&self, request: &Request) -> Result<Vec<Arc<Stream>>> {
        if let Some(names) = all_allowed(self.0.keys(), request)? {
            return Ok(names.into_iter().map(|name| self.0[name].clone()).collect());
        }
        let stream = request.vars.text("stream").and_then(|name| self.0.get(&name));
        stream.map(|stream| vec![stream.clone()]).ok_or_else(Error::not_found)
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
        let summary =
            "Logs. Add ?since=15m, ?level=warn or ?as=patterns to a stream, or to * for all";
        Info {
            contents: Contents::Logs,
            has_events: true,
            ..Info::new(summary, Root::Typed(JSON_TYPE))
        }
    }

    fn routes(&self) -> Vec<Route> {
        routes(self.0.keys())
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
        let (streams, watch) = (self.streams(&request)?, request.watch.cloned());
        let (query, forbidden) =
            (Query::parse(&request, &streams[0].format.zone)?, self.forbidden(&request));
        blocking(move |_| {
            watch.iter().for_each(|watch| streams.iter().for_each(|stream| stream.watch(watch)));
            if let [stream] = &streams[..] {
                stream.paths(&forbidden)?;
            }
            Ok(Content::Text(Arc::new(Timeline { streams, forbidden, query })))
        })
        .await
    }

    async fn complete(&self, request: Request<'_>, variable: &str, _: &str) -> Result<Vec<String>> {
        match variable {
            "stream" => Ok(self.0.keys().cloned().collect()),
            "date" => {
                let (streams, forbidden) = (self.streams(&request)?, self.forbidden(&request));
                let timeline = Timeline { streams, forbidden, query: Query::default() };
                blocking(move |cancel| timeline.dates(cancel)).await
            }
            _ => Ok(Vec::new()),
        }
    }

    async fn check(&self) -> Result<Vec<String>> {
        let streams = self.0.clone();
        blocking(move |cancel| {
            let mut warnings = Vec::new();
            for (name, stream) in &streams {
                let mut notices = Vec::new();
                let files = stream.open(&[], &mut notices, cancel)?;
                notices.extend(BTreeSet::from_iter(
                    files.iter().flat_map(|one| one.zone_notice.clone()),
                ));
                let untimed = segment::check_times(files.iter(), "left out").err();
                notices.extend(untimed.map(|error| error.to_string()));
                warnings.extend(notices.iter().map(|notice| format!("{name}: {notice}")));
            }
            Ok(warnings)
        })
        .await
    }
}
