//! `robots.txt`, as RFC 9309 describes it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use moka::future::Cache;
use resourcery_core::{Error, ErrorKind, Result};
use resourcery_fetch::{FetchPolicy, Fetcher, USER_AGENT, host};
use robotxt::Robots;
use url::Url;

const CACHE_TTL: Duration = Duration::from_secs(60 * 60);
const MAX_CACHED_HOSTS: u64 = 100;
/// The RFC requires parsing at least this much.
const MAX_PARSED_BYTES: usize = 500 * 1024;
const DISABLE_HINT: &str = "to ignore it, set `robots = false` on the source";

/// The parsed `robots.txt` of recently fetched hosts.
#[derive(Default)]
pub(super) struct RobotsCache(OnceLock<Cache<Url, Arc<Robots>>>);

impl RobotsCache {
    pub(super) async fn check(
        &self,
        url: &Url,
        fetcher: &Fetcher,
        policy: &dyn FetchPolicy,
    ) -> Result<()> {
        let Ok(robots_url) = url.join("/robots.txt") else { return Ok(()) };
        let cache = self.0.get_or_init(|| {
            Cache::builder().max_capacity(MAX_CACHED_HOSTS).time_to_live(CACHE_TTL).build()
        });
        let rules = cache
            .try_get_with(robots_url.clone(), Box::pin(fetch(robots_url, fetcher, policy)))
            .await
            .map_err(Arc::unwrap_or_clone)?;
        if rules.is_url_allowed(url) { Ok(()) } else { Err(forbidden(url)) }
    }
}

pub(crate) fn forbidden(url: &Url) -> Error {
    Error::invalid(format!("the robots.txt of {} forbids this page; {DISABLE_HINT}", host(url)))
}

pub(crate) async fn fetch(
    robots_url: Url,
    fetcher: &Fetcher,
    policy: &dyn FetchPolicy,
) -> Result<Arc<Robots>> {
    let rules = match fetcher.get(robots_url.clone(), policy).await {
        Ok(response) if response.status.is_success() => {
            Robots::parse(&response.body[..response.body.len().min(MAX_PARSED_BYTES)], USER_AGENT)
        }
        Ok(response) if response.status.is_server_error() => {
            let (host, status) = (host(&robots_url), response.status);
            return Err(Error::failed(format!(
                "the robots.txt of {host} gives {status}, so nothing there is fetched; {DISABLE_HINT}"
            )));
        }
        Err(error) if error.kind() == ErrorKind::Failed => return Err(error),
        // The file is missing, or redirects to a URL that is not allowed.
        _ => Robots::allow_all(),
    };
    Ok(Arc::new(rules))
}
