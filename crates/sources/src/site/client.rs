//! Polite requests to a site's server, and to no other.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use http::HeaderMap;
use resourcery_core::{Error, Limits, Result};
use resourcery_fetch::{FetchPolicy, Fetcher, RequestOptions, Response, host};
use robotxt::Robots;
use tokio::sync::{Mutex, Semaphore};
use url::Url;

use super::scope::Scope;
use crate::web::robots;

const REQUESTS_AT_ONCE: usize = 4;
const MAX_CRAWL_DELAY: Duration = Duration::from_secs(30);

pub(super) struct Client {
    pub(super) scope: Scope,
    obeys_robots: bool,
    fetcher: Fetcher,
    permits: Semaphore,
    /// Held while a request waits out the site's `Crawl-delay`.
    delay: Mutex<()>,
    /// Whether `url` has https, or the site has redirected to that.
    uses_https: AtomicBool,
}

impl Client {
    pub(super) fn new(scope: Scope, obeys_robots: bool, limits: &Limits) -> Self {
        Self {
            uses_https: AtomicBool::new(scope.root.scheme() == "https"),
            scope,
            obeys_robots,
            fetcher: Fetcher::new(limits),
            permits: Semaphore::new(REQUESTS_AT_ONCE),
            delay: Mutex::default(),
        }
    }

    /// The site's rules as they are now.
    pub(super) async fn robots(&self) -> Result<Arc<Robots>> {
        match self.scope.root.join("/robots.txt") {
            Ok(url) if self.obeys_robots => robots::fetch(url, &self.fetcher, self).await,
            _ => Ok(Arc::new(Robots::allow_all())),
        }
    }

    /// Waits as long as `rules` ask a crawler to wait between requests.
    pub(super) async fn pause(&self, rules: &Robots) {
        if let Some(delay) = rules.crawl_delay() {
            let _turn = self.delay.lock().await;
            tokio::time::sleep(delay.min(MAX_CRAWL_DELAY)).await;
        }
    }

    /// One request. Links spell the scheme either way, so it is the site's own that is used.
    pub(super) async fn get(&self, url: &Url, headers: HeaderMap) -> Result<Response> {
        self.authorize(url, &[]).await?;
        let (mut url, uses_https) = (url.clone(), self.uses_https.load(Ordering::Relaxed));
        let _ = url.set_scheme(if uses_https { "https" } else { "http" });
        let _ = (url.set_username(""), url.set_password(None));
        let _permit = self.permits.acquire().await;
        let response = self.fetcher.get_once(&url, headers).await?;
        let is_upgrade = |target: Url| target.scheme() == "https" && self.scope.has_host(&target);
        if response.redirect_target().is_some_and(is_upgrade) {
            self.uses_https.store(true, Ordering::Relaxed);
        }
        Ok(response)
    }
}

#[async_trait]
impl FetchPolicy for Client {
    async fn authorize(&self, url: &Url, _: &[Url]) -> Result<RequestOptions> {
        match self.scope.has_host(url) {
            true => Ok(RequestOptions { headers: HeaderMap::new(), is_configured_host: true }),
            false => Err(Error::invalid(format!("{} is not the host of `url`", host(url)))),
        }
    }
}
