//! The HTTP client: redirects, the cache, retries and limits.
//!
//! A [`Fetcher`] gets URLs. It follows redirects itself, so that a source can check every hop. An
//! [`Endpoint`] sends JSON to a service that the config names.

#![expect(missing_docs, reason = "this crate is internal, so a plain name needs no comment")]

mod address;
mod cache;
mod endpoint;
mod response;
mod transfer;
mod upstream;

use std::sync::LazyLock;
use std::time::Duration;

use async_trait::async_trait;
use cache::Cache;
pub use endpoint::{Endpoint, PATIENT_BACKOFF, Payload};
use http::HeaderMap;
pub use http::Method;
use moka::policy::EvictionPolicy;
use resourcery_core::{Error, Limits, Result};
pub use response::Response;
use tokio::time::Instant;
use transfer::Transfer;
pub use upstream::Upstream;
use url::Url;

const MAX_REDIRECTS: usize = 10;
const RESUME_IDLE_TIMEOUT: Duration = Duration::from_secs(10 * 60);
/// The product name in `User-Agent`, which is also matched against `robots.txt`.
pub const USER_AGENT: &str = "Resourcery";

/// Decides what may be fetched.
#[async_trait]
pub trait FetchPolicy: Sync {
    /// Fails if `url` is not allowed. `via` lists the URLs that redirected to it.
    async fn authorize(&self, url: &Url, via: &[Url]) -> Result<RequestOptions>;
}

/// How to send one request.
pub struct RequestOptions {
    pub headers: HeaderMap,
    /// Whether the config names the host. Other hosts must have a public address.
    pub is_configured_host: bool,
}

type ResumeCache = moka::future::Cache<Url, Response>;

pub struct Fetcher {
    transfer: Transfer,
    cache: Cache,
    /// Recent responses, for the later parts of a read. A refetch could differ, say by a timestamp.
    resume_cache: LazyLock<ResumeCache, Box<dyn FnOnce() -> ResumeCache + Send>>,
    /// Just under the request timeout, so that the error from here, which names the cause, wins.
    timeout: Duration,
}

impl Fetcher {
    pub fn new(limits: &Limits) -> Self {
        let timeout = limits.timeout.mul_f64(0.95);
        let capacity = limits.cache;
        let build_cache = move || {
            let weigh = |_: &Url, response: &Response| response.weight();
            ResumeCache::builder()
                .max_capacity(capacity as u64)
                .weigher(weigh)
                .eviction_policy(EvictionPolicy::lru())
                .time_to_idle(RESUME_IDLE_TIMEOUT)
                .build()
        };
        Self {
            transfer: Transfer::new(timeout),
            cache: Cache::new(capacity),
            resume_cache: LazyLock::new(Box::new(build_cache)),
            timeout,
        }
    }

    /// Like [`Fetcher::get`], but a resumed read gets the same response as its first part did.
    pub async fn get_resumable(
        &self,
        url: Url,
        policy: &dyn FetchPolicy,
        is_resuming: bool,
    ) -> Result<Response> {
        if is_resuming && let Some(response) = self.resume_cache.get(&url).await {
            return Ok(Response { fresh_for: Duration::ZERO, ..response });
        }
        let response = self.get(url.clone(), policy).await?;
        if response.status.is_success() {
            self.resume_cache.insert(url, response.clone()).await;
            self.resume_cache.run_pending_tasks().await;
        }
        Ok(response)
    }

    /// One request to a configured host, without the cache and without following a redirect. It
    /// is for a caller that keeps what it fetches.
    pub async fn get_once(&self, url: &Url, headers: HeaderMap) -> Result<Response> {
        let response = self.transfer.get(url, headers, true, Instant::now() + self.timeout).await?;
        response.reject_partial_bytes().map(|()| response)
    }

    /// Follows redirects and returns the final response, whatever its status.
    pub async fn get(&self, mut url: Url, policy: &dyn FetchPolicy) -> Result<Response> {
        let (deadline, mut via, mut fresh_for) =
            (Instant::now() + self.timeout, Vec::new(), Duration::MAX);
        while via.len() <= MAX_REDIRECTS {
            url.set_fragment(None);
            if !matches!(url.scheme(), "http" | "https") {
                return Err(Error::invalid(format!(
                    "only http and https are fetched, not {}",
                    url.scheme()
                )));
            }
            let RequestOptions { headers, is_configured_host } =
                policy.authorize(&url, &via).await?;
            let wants_whole_body = !headers.contains_key(http::header::RANGE);
            let send = |headers| self.transfer.get(&url, headers, is_configured_host, deadline);
            let response = Box::pin(self.cache.get(&url, headers, send)).await?;
            fresh_for = fresh_for.min(response.fresh_for);
            let Some(target) = response.redirect_target() else {
                if wants_whole_body {
                    response.reject_partial_bytes()?;
                }
                return Ok(Response { fresh_for, ..response });
            };
            via.push(std::mem::replace(&mut url, target));
        }
        Err(Error::failed(format!(
            "{} redirects more often than the limit of {MAX_REDIRECTS}",
            host(&url)
        )))
    }
}

/// The host and port, for error messages. The other parts of a URL may hold credentials.
pub fn host(url: &Url) -> &str {
    &url[url::Position::BeforeHost..url::Position::AfterPort]
}
