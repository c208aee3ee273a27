//! What watchers ask of the catalog.

use std::collections::HashSet;

use super::Catalog;
use super::router::Target;
use super::trail::Trail;
use crate::change::{Topic, Topics, Watch};
use crate::task::guarded;
use crate::view::{Continuation, PAGE_PARAM, Print, Views};
use crate::{Error, ErrorKind, Query, Resource, Result, Uri};

impl Catalog {
    /// The URI to watch for a subscription to `uri`. It need not exist, nor even have a route yet,
    /// but one that can never be read is refused. Touches no source.
    pub fn subscribable(&self, uri: &str) -> Result<Uri> {
        let mut uri = Uri::parse(uri)?;
        Continuation::take_from(&mut uri)?;
        uri.take_param(PAGE_PARAM);
        let mut refusal: Option<Error> = None;
        for (endpoint, found) in self.routes(&uri, &Trail::default()) {
            let views = Views::parse(&found.rest, &endpoint.template.query_variables())
                .and_then(|views| views.check_pattern());
            let checked = views.and_then(|()| match endpoint.target {
                Target::Declared(index) => self.declared[index].bind(found.vars).map(drop),
                Target::Source(..) => Ok(()),
                Target::Search => Query::parse(&found.vars, None).map(drop),
            });
            match checked {
                Ok(()) => return Ok(uri),
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
        refusal.map_or(Ok(uri), Err)
    }

    /// The print of what reading `uri` gives now, and the topics that it came from.
    pub(crate) async fn look_at(
        &self,
        uri: &Uri,
        watch: Watch,
        previous: Option<Print>,
    ) -> (Print, HashSet<Topic>) {
        let trail = Trail::watching(watch.clone());
        let look = async {
            self.resolve(uri, &trail)
                .await?
                .print(uri.clone(), previous, self.conversions.clone())
                .await
        };
        let print = guarded(self.limits.timeout, look).await.unwrap_or_else(|error| {
            // It may have failed before it had registered everything.
            if error.kind() == ErrorKind::Failed {
                watch.poll();
            }
            Print::of_error(&error)
        });
        (print, trail.topics())
    }

    /// The print of which resources and templates are listed. Sizes and times do not count.
    pub(crate) async fn look_at_list(
        &self,
        watch: Watch,
        is_thorough: bool,
    ) -> (Print, HashSet<Topic>) {
        let trail = Trail::watching(watch);
        let page = self.page(None, self.limits.listed, &trail, is_thorough).await;
        let all: Vec<Resource> =
            page.into_iter().map(|(_, resource)| resource).chain(self.known_templates()).collect();
        let labels = all.iter().map(|Resource { uri, metadata, .. }| {
            (uri, &metadata.name, &metadata.title, &metadata.description)
        });
        (Print::of(labels.collect::<Vec<_>>()), trail.topics())
    }

    pub(crate) fn topics(&self) -> &Topics {
        &self.topics
    }

    /// The topics that the content at `uri` may come from.
    pub(crate) fn topics_at(&self, uri: &Uri) -> Vec<Topic> {
        let sources = self.sources.iter().filter(|source| uri.starts_with(source.mount.uri()));
        sources.map(|source| Topic::source(&source.mount)).chain([Topic::resource(uri)]).collect()
    }
}
