//! The `web` source: serves pages from the hosts in `allow`.

mod allow;
pub(crate) mod robots;

use allow::AllowList;
use async_trait::async_trait;
use http::HeaderMap;
use http::header::{ACCEPT, HeaderValue};
use resourcery_core::{
    Content, Error, Info, Item, PLAIN_TYPE, Request, Result, Root, Route, Source,
};
use resourcery_fetch::{FetchPolicy, Fetcher, RequestOptions};
use robots::RobotsCache;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::{Configure, Context, one_or_many};

/// The keys of a `web` source.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The hosts that may be fetched, such as `en.wikipedia.org` or `*.example.com`.
    #[serde(deserialize_with = "one_or_many")]
    pub allow: Vec<String>,
    /// Whether to respect `robots.txt`. The default is true.
    pub robots: Option<bool>,
}

/// A source that serves web pages.
pub struct Web {
    allowed: AllowList,
    robots: Option<RobotsCache>,
    fetcher: Fetcher,
}

impl Configure for Web {
    type Settings = Settings;

    fn configure(Settings { allow, robots }: Settings, context: &Context) -> Result<Self> {
        Ok(Self {
            allowed: AllowList::parse(&allow)?,
            robots: robots.unwrap_or(true).then(RobotsCache::default),
            fetcher: Fetcher::new(&context.limits),
        })
    }
}

#[async_trait]
impl FetchPolicy for AllowList {
    async fn authorize(&self, url: &Url, via: &[Url]) -> Result<RequestOptions> {
        let accept = HeaderValue::from_static("text/html, application/xhtml+xml, */*;q=0.8");
        Ok(RequestOptions {
            is_configured_host: self.check(url, !via.is_empty())?,
            headers: HeaderMap::from_iter([(ACCEPT, accept)]),
        })
    }
}

#[async_trait]
impl FetchPolicy for Web {
    async fn authorize(&self, url: &Url, via: &[Url]) -> Result<RequestOptions> {
        let options = self.allowed.authorize(url, via).await?;
        if let Some(robots) = &self.robots {
            robots.check(url, &self.fetcher, &self.allowed).await?;
        }
        Ok(options)
    }
}

#[async_trait]
impl Source for Web {
    fn info(&self) -> Info<'_> {
        Info::new(format!("Web pages on {}", self.allowed), Root::Typed(PLAIN_TYPE))
    }

    fn routes(&self) -> Vec<Route> {
        let description =
            format!("The main content, as Markdown, of the page at `url` on {}", self.allowed);
        vec![Route {
            description: Some(description.into()),
            name: Some("page".to_owned()),
            ..Route::new("/{?url}", None)
        }]
    }

    async fn read(&self, request: Request<'_>) -> Result<Content> {
        let Some(text) = request.vars.text("url") else {
            let help = format!(
                "To read a page on {}, add ?url= and its address, with %26 for any & in that.",
                self.allowed
            );
            return Ok(Content::Bytes(Item::text(help)));
        };
        let url = Url::parse(text.trim()).ok().filter(Url::has_host).ok_or_else(|| {
            Error::invalid("`url` must be a whole address that starts with https:// or http://")
        })?;
        let response = self
            .fetcher
            .get_resumable(url, self, request.paging.is_later_part)
            .await?
            .error_for_status(&[], request.masker)?;
        Ok(Content::Bytes(Item { prefers_text: true, ..response.into_item() }))
    }

    async fn complete(&self, _: Request<'_>, _: &str, _: &str) -> Result<Vec<String>> {
        Ok(self.allowed.exact_hosts().map(|host| format!("https://{host}/")).collect())
    }
}
