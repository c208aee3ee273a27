//! Fetching URLs, for the `http` and `web` sources: redirects, the cache, retries and limits.
//!
//! Redirects are followed here and not by the client, so that a source can judge every step.

pub(crate) mod address;
mod cache;
mod response;
mod transfer;

use std::time::Duration;

use async_trait::async_trait;
use cache::Cache;
use http::HeaderMap;
use resourcery_core::{Error, Limits, Result};
pub(crate) use response::Response;
use tokio::time::Instant;
use transfer::Transfer;
use url::Url;

const MOST_REDIRECTS: usize = 10;
/// What servers, and their `robots.txt`, know us by.
pub(crate) const AGENT: &str = "Resourcery";

/// Decides what may be fetched.
#[async_trait]
pub(crate) trait Gate: Sync {
    /// How to ask for `url`, to which the URLs in `via` have redirected.
    async fn admit(&self, url: &Url, via: &[Url]) -> Result<Pass>;
}

/// The terms of one request.
pub(crate) struct Pass {
    pub(crate) headers: HeaderMap,
    /// Whether the config names the host. Any other must have a public address.
    pub(crate) is_named: bool,
}

pub(crate) struct Fetcher {
    transfer: Transfer,
    cache: Cache,
    /// A little less than the request has, so that our error, which names the cause, comes first.
    patience: Duration,
}

impl Fetcher {
    pub(crate) fn new(limits: &Limits) -> Self {
        let patience = limits.timeout.mul_f64(0.95);
        Self { transfer: Transfer::new(patience), cache: Cache::new(limits.cache), patience }
    }

    /// The first answer that is no redirect, whatever its status.
    pub(crate) async fn get(&self, mut url: Url, gate: &dyn Gate) -> Result<Response> {
        let (deadline, mut via, mut fresh_for) =
            (Instant::now() + self.patience, Vec::new(), Duration::MAX);
        while via.len() <= MOST_REDIRECTS {
            url.set_fragment(None);
            if !matches!(url.scheme(), "http" | "https") {
                return Err(Error::invalid(format!(
                    "only http and https are fetched, not {}",
                    url.scheme()
                )));
            }
            let Pass { headers, is_named } = gate.admit(&url, &via).await?;
            let send = |headers| self.transfer.get(&url, headers, is_named, deadline);
            let response = Box::pin(self.cache.get(&url, headers, send)).await?;
            fresh_for = fresh_for.min(response.fresh_for);
            let Some(target) = response.redirect() else {
                return Ok(Response { fresh_for, ..response });
            };
            via.push(std::mem::replace(&mut url, target));
        }
        Err(Error::failed(format!(
            "{} redirects more often than the limit of {MOST_REDIRECTS}",
            host(&url)
        )))
    }
}

/// What an error says of a URL, whose other parts may hold credentials.
pub(crate) fn host(url: &Url) -> &str {
    &url[url::Position::BeforeHost..url::Position::AfterPort]
}
