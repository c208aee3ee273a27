//! The private HTTP cache of one source, as RFC 9111 describes it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::{Duration, Instant, SystemTime};

use http::header::{AGE, CACHE_CONTROL, ETAG, HeaderValue, LAST_MODIFIED};
use http::{HeaderMap, StatusCode};
use http_cache_semantics::{BeforeRequest, CacheOptions, CachePolicy};
use moka::policy::EvictionPolicy;
use resourcery_core::{Error, Result, lock};
use url::Url;

use crate::Response;

/// The URL and the header count, which separates requests with credentials from those without.
type Key = (Url, usize);
type FetchLock = tokio::sync::Mutex<()>;

pub(crate) struct Cache {
    capacity: usize,
    entries: OnceLock<moka::future::Cache<Key, Arc<CacheEntry>>>,
    fetch_locks: Mutex<HashMap<Key, Weak<FetchLock>>>,
}

struct CacheEntry {
    response: Response,
    policy: CachePolicy,
    received_at: Instant,
}

impl Cache {
    pub(crate) fn new(capacity: usize) -> Self {
        Self { capacity, entries: OnceLock::new(), fetch_locks: Mutex::default() }
    }

    /// Returns the cached response for `url`, or calls `send` with the request headers to use.
    pub(crate) async fn get<F: Future<Output = Result<Response>>>(
        &self,
        url: &Url,
        headers: HeaderMap,
        send: impl FnOnce(HeaderMap) -> F,
    ) -> Result<Response> {
        let key = (url.clone(), headers.len());
        let target = &url[url::Position::BeforePath..];
        let mut request = http::Request::get(target)
            .body(())
            .or_else(|_| http::Request::get("/").body(()))
            .map_err(|error| Error::invalid(error.to_string()))?;
        *request.headers_mut() = headers.clone();
        if let Some(fresh) =
            self.entries().get(&key).await.and_then(|entry| entry.response_if_fresh(&request))
        {
            return Ok(fresh);
        }

        // Concurrent requests wait for the fetch in progress. If its response cannot be cached,
        // they then all fetch in parallel.
        let (fetch_lock, started_at) = (self.fetch_lock(&key), Instant::now());
        let guard = fetch_lock.try_lock().ok();
        if guard.is_none() {
            drop(fetch_lock.lock().await);
        }
        let entry = self.entries().get(&key).await;
        let headers = match entry
            .as_ref()
            .map(|entry| (entry, entry.policy.before_request(&request, SystemTime::now())))
        {
            Some((entry, BeforeRequest::Fresh(_))) => return Ok(entry.to_response()),
            Some((entry, _)) if entry.received_at > started_at => return Ok(entry.to_response()),
            Some((_, BeforeRequest::Stale { request, .. })) => request.headers,
            None => headers,
        };
        let entry = updated_entry(entry.as_deref(), &request, send(headers).await?);
        let response = entry.to_response();
        if entry.should_store() {
            self.entries().insert(key, Arc::new(entry)).await;
            self.entries().run_pending_tasks().await;
        } else {
            self.entries().invalidate(&key).await;
        }
        Ok(response)
    }

    fn fetch_lock(&self, key: &Key) -> Arc<FetchLock> {
        let mut fetch_locks = lock(&self.fetch_locks);
        fetch_locks.retain(|_, fetch_lock| fetch_lock.strong_count() > 0);
        fetch_locks.get(key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let fetch_lock = Arc::default();
            fetch_locks.insert(key.clone(), Arc::downgrade(&fetch_lock));
            fetch_lock
        })
    }

    fn entries(&self) -> &moka::future::Cache<Key, Arc<CacheEntry>> {
        self.entries.get_or_init(|| {
            let weigh = |_: &Key, entry: &Arc<CacheEntry>| entry.response.weight();
            moka::future::Cache::builder()
                .max_capacity(self.capacity as u64)
                .weigher(weigh)
                .eviction_policy(EvictionPolicy::lru())
                .build()
        })
    }
}

/// The entry after a fetch. A 304 keeps the previous body and updates its headers.
fn updated_entry(
    previous: Option<&CacheEntry>,
    request: &http::Request<()>,
    received: Response,
) -> CacheEntry {
    let response = match previous.filter(|_| received.status == StatusCode::NOT_MODIFIED) {
        None => received,
        Some(CacheEntry { response, .. }) => {
            let mut response = response.clone();
            response.headers.remove(AGE);
            let new_headers =
                received.headers.iter().filter(|(name, _)| !name.as_str().starts_with("content-"));
            response.headers.extend(
                new_headers
                    .map(|(name, value)| (name.clone(), value.clone()))
                    .collect::<HeaderMap>(),
            );
            response
        }
    };
    // Reuse needs explicit permission from the server: no heuristic freshness from a page's age.
    let options = CacheOptions {
        shared: false,
        cache_heuristic: 0.0,
        immutable_min_time_to_live: Duration::ZERO,
        ..CacheOptions::default()
    };
    CacheEntry {
        received_at: Instant::now(),
        policy: CachePolicy::new_options(
            request,
            &response_head(&response),
            SystemTime::now(),
            options,
        ),
        response,
    }
}

fn response_head(response: &Response) -> http::Response<()> {
    let mut head = http::Response::new(());
    (*head.status_mut(), *head.headers_mut()) = (response.status, response.headers.clone());
    // Cache-Control is case-insensitive, but http-cache-semantics matches lower case only.
    for (_, value) in head.headers_mut().iter_mut().filter(|(name, _)| *name == CACHE_CONTROL) {
        *value = HeaderValue::from_bytes(&value.as_bytes().to_ascii_lowercase())
            .unwrap_or(value.clone());
    }
    head
}

impl CacheEntry {
    fn response_if_fresh(&self, request: &http::Request<()>) -> Option<Response> {
        self.policy
            .before_request(request, SystemTime::now())
            .satisfies_without_revalidation()
            .then(|| self.to_response())
    }

    fn to_response(&self) -> Response {
        Response { fresh_for: self.policy.time_to_live(SystemTime::now()), ..self.response.clone() }
    }

    fn should_store(&self) -> bool {
        let Response { status, headers, .. } = &self.response;
        let is_reusable = headers.contains_key(ETAG)
            || headers.contains_key(LAST_MODIFIED)
            || !self.policy.is_stale(SystemTime::now());
        status.as_u16() < 400 && self.policy.is_storable() && is_reusable
    }
}
