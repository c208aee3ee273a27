//! The `site` source: a documentation site as a folder of Markdown, served from a copy on disk.

mod anchor;
mod client;
mod crawl;
mod folder;
#[cfg(feature = "fuzz")]
pub mod fuzz;
mod graph;
mod index;
mod links;
mod lists;
mod mirror;
mod pages;
mod scope;
mod start;
mod status;
mod store;
mod updater;
mod visit;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use client::Client;
use folder::{PageFolder, prefix_of};
use mirror::{Mirror, Options};
use resourcery_core::{
    Content, Contents, CopyStatus, Entry, Error, FOLDER_TYPE, Info, ListPosition, LocalCopy,
    Request, Result, Root, Route, Source, Watch, blocking, complete_path, list_files, lock,
    parse_duration, typed_folder,
};
use schemars::JsonSchema;
use scope::Scope;
use serde::Deserialize;
use tokio::sync::OnceCell;
use updater::{Running, Updater};
use visit::Visitor;

use crate::{Configure, Context, one_or_many};

const DEFAULT_REFRESH: Duration = Duration::from_secs(24 * 60 * 60);
const DEFAULT_MAX_PAGES: usize = 10_000;

/// The keys of a `site` source.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The site's address, such as `https://example.com/docs/`. Only pages below it are fetched.
    pub url: String,
    /// Patterns of pages and folders that are neither fetched nor served, such as `blog` or `v1/**`.
    #[serde(default, deserialize_with = "one_or_many")]
    pub exclude: Vec<String>,
    /// How old the copy may get before the site is asked for changes. The default is "1d".
    pub refresh: Option<String>,
    /// The most pages that are fetched in the background. The default is 10,000.
    pub max_pages: Option<NonZeroUsize>,
    /// Whether to follow links even if `llms.txt` or a sitemap seems complete. The default is false.
    pub follow_links: Option<bool>,
    /// Whether to respect `robots.txt`. The default is true.
    pub robots: Option<bool>,
}

/// A source that serves a documentation site.
pub struct Site {
    options: Options,
    running: OnceCell<Running>,
}

impl Configure for Site {
    type Settings = Settings;

    fn configure(settings: Settings, context: &Context) -> Result<Self> {
        let Settings { url, exclude, refresh, max_pages, follow_links, robots } = settings;
        let follows_links = follow_links.unwrap_or(false);
        let (scope, robots) = (Scope::new(&url, &exclude)?, robots.unwrap_or(true));
        let refresh = refresh.map_or(Some(DEFAULT_REFRESH), |text| parse_duration(text.trim()));
        let options = Options {
            identity: format!(
                "{} {} {exclude:?} {robots} {follows_links}",
                scope.root,
                scope.key(&scope.start)
            ),
            client: Arc::new(Client::new(scope, robots, &context.limits)),
            converter: context.page_converter.clone(),
            refresh: refresh.ok_or_else(|| {
                Error::invalid("`refresh` takes a duration above zero, such as \"6h\" or \"7d\"")
            })?,
            max_pages: max_pages.map_or(DEFAULT_MAX_PAGES, NonZeroUsize::get),
            follows_links,
            timeout: context.limits.timeout,
        };
        Ok(Self { options, running: OnceCell::new() })
    }
}

impl Site {
    /// The first call loads the copy, and starts to keep it fresh.
    async fn updater(&self, watch: Option<&Watch>) -> Result<&Arc<Updater>> {
        let start = async || Mirror::open(self.options.clone()).await.map(Updater::start);
        let updater = &self.running.get_or_try_init(start).await?.0;
        updater.mirror.reload().await;
        updater.hurry();
        watch.inspect(|watch| updater.mirror.register(watch));
        Ok(updater)
    }

    /// The status once a fetch that has only just begun has had some time.
    async fn status_for(&self, request: &Request<'_>) -> CopyStatus {
        let wait = CopyStatus::WAIT.min(self.options.timeout / 6);
        let on_progress = request.call.on_progress.as_ref().filter(|_| !request.is_restricted());
        let report = |progress| {
            if let Some(on_progress) = on_progress {
                on_progress(progress);
            }
        };
        CopyStatus::after(self, wait, report).await
    }

    /// The page that `segments` name: by its path, or as the site itself spells it.
    fn path_of(&self, segments: &[String]) -> Option<String> {
        let (scope, name) = (&self.options.client.scope, segments.last()?);
        scope.path(&scope.address(segments)?).filter(|_| !name.contains(".md:"))
    }
}

/// The name of a page and its anchor, if `name` has both.
fn split_anchor(name: &str) -> Option<(&str, &str)> {
    name.split_once('#').filter(|(page, _)| scope::names_page(page))
}

fn has_folder(updater: &Updater, segments: &[String]) -> bool {
    lock(&updater.mirror.state).index.listed(&prefix_of(segments)).next().is_some()
}

/// Fails if the copy is empty because the site gave nothing.
fn require_pages(updater: &Updater) -> Result<()> {
    let (is_fetching, state) = (updater.fetching_since().is_some(), lock(&updater.mirror.state));
    state.outage.clone().filter(|_| !is_fetching && state.index.is_empty()).map_or(Ok(()), Err)
}

#[async_trait]
impl Source for Site {
    fn info(&self) -> Info<'_> {
        let summary = format!("The pages of {}, as Markdown", self.options.client.scope.root);
        Info {
            contents: Contents::Files,
            has_events: true,
            is_local: true,
            copy: Some(self),
            ..Info::new(summary, Root::Typed(FOLDER_TYPE))
        }
    }

    fn routes(&self) -> Vec<Route> {
        vec![Route::new("{/path*}", Some("Pages and folders"))]
    }

    async fn list(
        &self,
        after: ListPosition,
        limit: usize,
        watch: Option<&Watch>,
    ) -> Result<Vec<Entry>> {
        let updater = self.updater(watch).await?;
        require_pages(updater)?;
        let root = Box::new(PageFolder::new(updater.clone(), &[], None, CopyStatus::default()));
        let entries = blocking(move |cancel| list_files(root, &after, limit, cancel)).await?;
        Ok(entries.into_iter().map(|entry| Entry { noun: "Page", ..entry }).collect())
    }

    async fn read(&self, request: Request<'_>) -> Result<Content> {
        let (mut segments, mut anchor) = (request.vars.items("path").to_vec(), None);
        if let Some(last) = segments.last_mut()
            && let Some((name, place)) = split_anchor(last)
        {
            // A line number is left to the catalog.
            if place.strip_prefix('L').is_some_and(|it| it.starts_with(char::is_numeric)) {
                return Err(Error::not_found());
            }
            (*last, anchor) = (name.to_owned(), Some(place.to_owned()));
        }
        let (segments, updater) = (&segments[..], self.updater(request.watch).await?);
        let path = self.path_of(segments);
        let is_page = segments.last().is_some_and(|name| scope::names_page(name));
        // What a fetch finds can make a name a folder, so a folder is looked for before and after.
        let folder = async || {
            let status = self.status_for(&request).await;
            let is_folder = segments.is_empty() || has_folder(updater, segments);
            is_folder.then(|| PageFolder::new(updater.clone(), segments, request.mount, status))
        };
        if !is_page && let Some(folder) = folder().await {
            return require_pages(updater).map(|()| Content::Folder(Box::new(folder)));
        }
        let path = path.ok_or_else(Error::not_found)?;
        let page = match updater.page(&segments.join("/")).or_else(|| updater.page(&path)) {
            Some(page) => page,
            None => {
                let page = updater.fetch_missing(&path, !is_page).await?;
                if !is_page && let Some(folder) = folder().await {
                    return Ok(Content::Folder(Box::new(folder)));
                }
                page
            }
        };
        let (mount, is_later_part) = (request.mount.cloned(), request.paging.is_later_part);
        updater.clone().read(page, anchor, mount, is_later_part).await.map(Content::Bytes)
    }

    async fn complete(&self, _: Request<'_>, _: &str, typed: &str) -> Result<Vec<String>> {
        let (path, updater) = (typed_folder(typed), self.updater(None).await?.clone());
        let folder = PageFolder::new(updater, &path, None, CopyStatus::default());
        blocking(move |cancel| complete_path(&folder, &path, cancel)).await
    }

    /// Asks the site for its first page, or else for a list of pages.
    async fn check(&self) -> Result<Vec<String>> {
        let (mirror, session) = (&Mirror::open(self.options.clone()).await?, &Default::default());
        let visitor = Visitor { mirror, session, is_crawl: false };
        let mut problem = start::problem(&start::fetch(visitor).await);
        for kind in [lists::Kind::LlmsTxt, lists::Kind::Sitemap] {
            if problem.is_some()
                && lists::read(visitor, kind, 0).await.is_ok_and(|it| !it.pages.is_empty())
            {
                problem = None;
            }
        }
        let mut warnings = Vec::from_iter(mirror.store.temporary.as_ref().map(|(_, error)| {
            format!(
                "each process fetches the site anew, as the cache folder cannot be used: {error}"
            )
        }));
        match (problem, status::of(mirror, None)) {
            (Some(error), CopyStatus { age: None, .. }) => return Err(error),
            (problem, CopyStatus { age: Some(age), gaps, .. }) => {
                warnings
                    .extend(problem.map(|error| format!("{error}. {age}")).into_iter().chain(gaps));
            }
            _ => {}
        }
        Ok(warnings)
    }
}

#[async_trait]
impl LocalCopy for Site {
    async fn status(&self) -> CopyStatus {
        match self.updater(None).await {
            Ok(updater) => status::of(&updater.mirror, updater.fetching_since()),
            // A read gives the reason.
            Err(_) => CopyStatus::default(),
        }
    }

    async fn fetched(&self) {
        if let Some(running) = self.running.get() {
            running.0.fetched().await;
        }
    }
}
