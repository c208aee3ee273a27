//! The `cloudwatch` source: serves CloudWatch Logs with the same interface as `logs`.

mod api;
mod entries;
mod events;
mod feed;

use std::collections::BTreeMap;
use std::sync::Arc;

use api::Api;
use async_trait::async_trait;
use events::Events;
use feed::Selection;
use resourcery_core::{
    Content, Entry, Error, Info, JSON_TYPE, ListPosition, PLAIN_TYPE, Request, Result, Root, Route,
    Source, Unsearched, Watch,
};
use resourcery_loglines::Zone;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::logs::filter::{self, Query};
use crate::{Configure, Context, logs};

const STREAMS_ROUTE: &str = "/{group}/streams";
/// How many streams of a group are listed or offered.
const MAX_STREAMS: usize = 200;

/// The keys of a `cloudwatch` source.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The log groups to serve. Each key is the name in URIs, and its value is the name at AWS.
    pub groups: BTreeMap<String, String>,
    /// The AWS region. The default is `AWS_REGION`, or else the region of the AWS profile.
    pub region: Option<String>,
    /// The URL to send requests to, instead of the region's standard endpoint.
    pub endpoint: Option<String>,
    /// The time zone for dates, and for times without an offset. The default is UTC.
    pub timezone: Option<String>,
}

/// A source that serves CloudWatch log groups.
pub struct CloudWatch {
    api: Arc<Api>,
    groups: BTreeMap<String, String>,
    zone: Zone,
}

impl Configure for CloudWatch {
    type Settings = Settings;

    fn configure(settings: Settings, context: &Context) -> Result<Self> {
        Ok(Self {
            api: Arc::new(Api::new(settings.region, settings.endpoint, context)?),
            groups: settings.groups,
            zone: settings.timezone.map_or(Ok(Zone::utc()), |name| filter::zone(&name))?,
        })
    }
}

impl CloudWatch {
    fn group(&self, request: &Request) -> Result<&str> {
        let group = request.vars.text("group").and_then(|name| self.groups.get(&name));
        group.map(String::as_str).ok_or_else(Error::not_found)
    }

    fn events(
        &self,
        groups: Vec<(String, String)>,
        stream: Option<String>,
        request: &Request,
    ) -> Result<Content> {
        let query = Query::parse(request, &self.zone)?;
        let selection = Selection { api: self.api.clone(), groups, stream, level: query.level };
        Ok(Content::Text(Arc::new(Events { selection, query })))
    }
}

#[async_trait]
impl Source for CloudWatch {
    fn info(&self) -> Info<'_> {
        let summary = "CloudWatch logs. Add ?since=15m, ?level=warn or ?as=patterns to a group";
        let unsearched = Unsearched {
            what: "entries".into(),
            how: "read a group with ?since=1h&grep=TEXT".into(),
        };
        Info { unsearched, ..Info::new(summary, Root::Typed(JSON_TYPE)) }
    }

    fn routes(&self) -> Vec<Route> {
        let one_stream = Some("The entries of one stream in a log group");
        let mut routes = vec![
            Route::overview(),
            Route::new("/{group}{?since,until,level}", Some(filter::STREAM_DESCRIPTION)),
            Route::new("/{group}/{date}{?since,until,level}", Some(filter::DAY_DESCRIPTION)),
            Route::new(STREAMS_ROUTE, Some("The latest streams in a log group")),
            Route::new("/{group}/streams/{+stream}{?since,until,level}", one_stream),
        ];
        routes.extend(logs::routes_for_all(self.groups.keys()));
        routes
    }

    async fn list(
        &self,
        after: ListPosition,
        limit: usize,
        _: Option<&Watch>,
    ) -> Result<Vec<Entry>> {
        Ok(after.take(
            self.groups.keys().map(|name| Entry::named(name, "Log group", PLAIN_TYPE)),
            limit,
        ))
    }

    async fn read(&self, request: Request<'_>) -> Result<Content> {
        if request.route.is_empty() {
            return Ok(logs::index(self.groups.keys(), &request));
        }
        if let Some(names) = logs::all_allowed(self.groups.keys(), &request)? {
            let group = |name: &String| (format!("{name}/"), self.groups[name].clone());
            return self.events(names.into_iter().map(group).collect(), None, &request);
        }
        let (group, stream) = (self.group(&request)?, request.vars.text("stream"));
        if request.route == STREAMS_ROUTE {
            let streams = self.api.streams(group, None, MAX_STREAMS).await?;
            let limit_notice = (streams.len() == MAX_STREAMS)
                .then(|| format!("These are the latest {MAX_STREAMS} streams."));
            let describe = |stream: &api::Stream| {
                let path = [
                    request.vars.text("group").unwrap_or_default(),
                    "streams".into(),
                    stream.name.clone(),
                ];
                let last = stream.last.and_then(feed::time).map(|time| time.to_string());
                json!({ "name": stream.name, "lastEntry": last, "uri": request.mount.map(|mount| mount.join(&path)) })
            };
            return Ok(Content::list(
                streams
                    .iter()
                    .filter(|stream| {
                        request.shows(
                            &[
                                &[&request.vars.text("group").unwrap_or_default(), "streams"][..],
                                &Vec::from_iter(stream.name.split('/')),
                            ]
                            .concat(),
                        )
                    })
                    .map(describe),
                Vec::from_iter(limit_notice),
            ));
        }

        let events = self.events(vec![(String::new(), group.into())], stream.clone(), &request)?;
        // Check now that the group and stream exist, so that a miss can try another route.
        let found = self.api.streams(group, stream.as_deref(), 1).await?;
        if stream.is_some() && found.first().map(|first| &first.name) != stream.as_ref() {
            return Err(Error::not_found().because(format!("the group {group} has no such stream")));
        }
        Ok(events)
    }

    async fn complete(
        &self,
        request: Request<'_>,
        variable: &str,
        typed: &str,
    ) -> Result<Vec<String>> {
        match variable {
            "group" => Ok(self.groups.keys().cloned().collect()),
            "stream" => {
                let streams = self.api.streams(
                    self.group(&request)?,
                    Some(typed).filter(|text| !text.is_empty()),
                    MAX_STREAMS,
                );
                Ok(streams.await?.into_iter().map(|stream| stream.name).collect())
            }
            "date" => Ok(events::dates(
                &self.api.streams(self.group(&request)?, None, MAX_STREAMS).await?,
                &self.zone,
            )),
            _ => Ok(Vec::new()),
        }
    }

    async fn check(&self) -> Result<Vec<String>> {
        for group in self.groups.values() {
            self.api.streams(group, None, 1).await?;
        }
        Ok(Vec::new())
    }
}
