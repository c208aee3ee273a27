//! The `http` source: serves only the configured GET routes of an API.

#[cfg(feature = "fuzz")]
pub mod fuzz;
mod next;
mod openapi;
mod operation;
mod pages;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use next::{BodyPaging, Start};
use openapi::OpenApi;
use operation::Operation;
use pages::{Pages, upstream_url};
use resourcery_core::{
    Content, DiscoverRoutes, Entry, Error, Info, Item, JSON_TYPE, ListPosition, Request, Result,
    Root, Route, Source, Vars, Watch, lock,
};
use resourcery_fetch::{Fetcher, Response, Upstream};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use url::Url;

use crate::{Configure, Context, one_or_many};

const ROOT: &str = "";
/// How long a list waits for the OpenAPI document.
const LIST_WAIT: Duration = Duration::from_secs(5);
/// A client's first list comes right after that of its watcher, and must not wait a second time.
const SHARED_WAIT: Duration = Duration::from_secs(1);

/// The keys of an `http` source.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    /// The base URL of the API.
    pub url: Option<String>,
    /// Request headers. They are sent only to the origin of `url`.
    pub headers: BTreeMap<String, String>,
    /// The routes to serve, as URI templates such as `/articles/{id}`.
    #[serde(deserialize_with = "one_or_many")]
    pub paths: Vec<String>,
    /// The path or URL of an OpenAPI document to take the routes from, instead of `paths`.
    pub openapi: Option<String>,
    /// Where a response's body has the URL or cursor of the next page, such as `$.links.next`.
    pub next: Option<String>,
    /// The query parameter in which `next` is sent back, if it is a cursor and not a URL.
    pub next_param: Option<String>,
    /// Where a response's body says whether there is a next page, such as `$.has_more`.
    pub next_if: Option<String>,
}

/// A source that serves an HTTP API.
pub struct Http {
    /// `None` if the base URL comes from the OpenAPI document.
    upstream: Option<Upstream>,
    openapi: Option<OpenApi>,
    api: OnceCell<Api>,
    /// When a watcher's list stopped waiting for the document, until a client lists.
    gave_up_at: Mutex<Option<Instant>>,
    fetcher: Fetcher,
    pages: Pages,
    paging: Option<Arc<BodyPaging>>,
}

/// The base URL and the routes, from the config or from a loaded OpenAPI document.
struct Api {
    upstream: Upstream,
    operations: Vec<Operation>,
    /// The parts of the OpenAPI document that could not be used.
    warnings: Vec<String>,
}

impl Configure for Http {
    type Settings = Settings;

    fn configure(
        Settings { url, headers, paths, openapi, next, next_param, next_if }: Settings,
        context: &Context,
    ) -> Result<Self> {
        let upstream = url.map(|url| Upstream::new(&url, &headers)).transpose()?;
        let api = match (&upstream, &openapi, paths.is_empty()) {
            (_, None, true) | (_, Some(_), false) => {
                return Err(Error::invalid(
                    "`paths` or `openapi`, and not both, must say which routes to serve, as in paths = [\"/articles/{id}\"]",
                ));
            }
            (None, Some(_), _) if headers.is_empty() => None,
            (None, ..) => {
                return Err(Error::invalid(
                    "`url` is missing; it says where requests, and any `headers`, go",
                ));
            }
            (Some(_), Some(_), _) => None,
            (Some(upstream), None, _) => {
                let operations =
                    paths.iter().map(|path| Operation::from_path(path)).collect::<Result<_>>()?;
                Some(Api { upstream: upstream.clone(), operations, warnings: Vec::new() })
            }
        };
        Ok(Self {
            upstream,
            openapi: openapi.map(|location| OpenApi::new(&location, context)).transpose()?,
            api: OnceCell::new_with(api),
            gave_up_at: Mutex::default(),
            fetcher: Fetcher::new(&context.limits),
            pages: Pages::default(),
            paging: BodyPaging::new(next, next_param, next_if)?.map(Arc::new),
        })
    }

    fn secrets(&self) -> Vec<String> {
        self.upstream.iter().flat_map(Upstream::credentials).collect()
    }

    fn warning(&self) -> Option<String> {
        self.openapi.as_ref()?.warning()
    }
}

impl Http {
    async fn api(&self) -> Result<&Api> {
        let load = || async {
            let openapi = self.openapi.as_ref().ok_or_else(Error::not_found)?;
            Box::pin(openapi.load(self.upstream.as_ref(), &self.fetcher)).await
        };
        self.api.get_or_try_init(load).await
    }

    async fn api_for_list(&self, is_watched: bool) -> Result<&Api> {
        let gave_up_at = lock(&self.gave_up_at).take_if(|_| !is_watched);
        let has_waited = gave_up_at.is_some_and(|at| at.elapsed() < SHARED_WAIT);
        let wait = if has_waited { Duration::ZERO } else { LIST_WAIT };
        tokio::time::timeout(wait, self.api()).await.map_err(|_| {
            if is_watched {
                *lock(&self.gave_up_at) = Some(Instant::now());
            }
            Error::failed("its OpenAPI document is slow to come")
        })?
    }

    fn start(&self, api: &Api, operation: &Operation, vars: &Vars) -> Result<Start> {
        let url = operation.server.as_ref().unwrap_or(&api.upstream).url(&operation.target(vars)?);
        let url = upstream_url(&api.upstream, url);
        Ok(Start { url, collection: operation.collection(), paging: self.paging.clone() })
    }

    /// The notices of the first two pages, which say if the paging keys do not fit the API.
    async fn check_pages(&self, start: Start, first: Response, api: &Api) -> Result<Vec<String>> {
        let get = |url: Url| async {
            if url == start.url {
                return Ok(first.clone());
            }
            self.fetcher
                .get(url, &api.upstream)
                .await?
                .error_for_status(&api.upstream.secrets, None)
        };
        let page = self.pages.read(start.clone(), None, &api.upstream, get).await?;
        match page.next_page.filter(|_| self.paging.is_some()) {
            Some(token) => {
                Ok(self.pages.read(start.clone(), Some(&token), &api.upstream, get).await?.notices)
            }
            None => Ok(page.notices),
        }
    }
}

impl Api {
    fn routes(&self) -> Vec<Route> {
        self.operations.iter().map(|operation| operation.route.clone()).collect()
    }

    fn operation(&self, route: &str) -> Option<&Operation> {
        let is_match = |operation: &&Operation| {
            operation.route.path == route
                || (route == ROOT && operation.fixed_path().is_some_and(|path| path.is_empty()))
        };
        self.operations.iter().find(is_match)
    }

    fn overview(&self, request: &Request) -> Item {
        let is_shown = |Operation { route, .. }: &&Operation| {
            let fixed = route.path.split('{').next().unwrap_or_default().split('/');
            request.shows(&Vec::from_iter(fixed.filter(|name| !name.is_empty())))
        };
        let describe = |Operation { route, .. }: &Operation| {
            let template = request.mount.and_then(|mount| mount.template(&route.path).ok());
            let uri =
                template.map_or_else(|| route.path.to_string(), |template| template.to_string());
            json!({ "uriTemplate": uri, "description": route.description })
        };
        Item::json(format!(
            "{:#}",
            self.operations.iter().filter(is_shown).map(describe).collect::<Value>()
        ))
    }
}

#[async_trait]
impl Source for Http {
    fn info(&self) -> Info<'_> {
        let discovery = self.openapi.as_ref().map(|_| self as _);
        Info { discovery, ..Info::new("The GET routes of an HTTP API", Root::Typed(JSON_TYPE)) }
    }

    fn routes(&self) -> Vec<Route> {
        let configured = self.api.get().filter(|_| self.openapi.is_none()).map(Api::routes);
        configured.into_iter().flatten().chain([Route::new(ROOT, None)]).collect()
    }

    async fn list(
        &self,
        after: ListPosition,
        limit: usize,
        watch: Option<&Watch>,
    ) -> Result<Vec<Entry>> {
        let api = self.api_for_list(watch.is_some()).await?;
        let entry = |operation: &Operation| {
            let path = operation.fixed_path().filter(|path| !path.is_empty())?;
            Some(Entry {
                path,
                description: operation.route.description.as_deref().map(str::to_owned),
                ..Entry::default()
            })
        };
        let mut entries: Vec<Entry> = api.operations.iter().filter_map(entry).collect();
        entries.sort_by_cached_key(|entry| (entry.path.len(), entry.path.clone()));
        entries.dedup_by(|a, b| a.path == b.path);
        Ok(after.take(entries, limit))
    }

    async fn read(&self, request: Request<'_>) -> Result<Content> {
        let api = self.api().await?;
        let Some(operation) = api.operation(request.route) else {
            return Ok(Content::Bytes(api.overview(&request)));
        };
        let start = self.start(api, operation, request.vars)?;
        let get = |url| async {
            self.fetcher
                .get_resumable(url, &api.upstream, request.paging.is_later_part)
                .await?
                .error_for_status(&api.upstream.secrets, request.masker)
        };
        self.pages
            .read(start, request.paging.page.as_deref(), &api.upstream, get)
            .await
            .map(Content::Bytes)
    }

    async fn complete(&self, request: Request<'_>, variable: &str, _: &str) -> Result<Vec<String>> {
        Ok(self
            .api()
            .await?
            .operation(request.route)
            .map(|operation| operation.choices(variable))
            .unwrap_or_default())
    }

    /// Requests the first route that needs no variables, or `url` itself if there is none.
    async fn check(&self) -> Result<Vec<String>> {
        let api @ Api { upstream, operations, warnings } = self.api().await?;
        let Some(fixed) = operations.iter().find(|one| one.fixed_path().is_some()) else {
            return self.fetcher.get(upstream.url(""), upstream).await.map(|_| warnings.clone());
        };
        let vars = &Vars::default();
        let (start, target) = (self.start(api, fixed, vars)?, fixed.target(vars)?);
        let response = self.fetcher.get(start.url.clone(), upstream).await?;
        let found = match response.error_for_status(&upstream.secrets, None) {
            Ok(first) => Box::pin(self.check_pages(start, first, api)).await,
            Err(error) => Err(error),
        };
        let found = found.unwrap_or_else(|error| vec![error.explain()]);
        let found = found.iter().map(|message| format!("GET {target}: {message}"));
        Ok(warnings.iter().cloned().chain(found).collect())
    }
}

#[async_trait]
impl DiscoverRoutes for Http {
    async fn discover_routes(&self) -> Result<Vec<Route>> {
        self.api().await.map(Api::routes)
    }
}
