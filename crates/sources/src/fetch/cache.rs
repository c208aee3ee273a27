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

use super::Response;

/// A URL, and how many headers went with it, which tells a request with credentials from one without.
type Key = (Url, usize);
type Turn = tokio::sync::Mutex<()>;

pub(super) struct Cache {
    capacity: usize,
    entries: OnceLock<moka::future::Cache<Key, Arc<Stored>>>,
    turns: Mutex<HashMap<Key, Weak<Turn>>>,
}

struct Stored {
    response: Response,
    policy: CachePolicy,
    received: Instant,
}

impl Cache {
    pub(super) fn new(capacity: usize) -> Self {
        Self { capacity, entries: OnceLock::new(), turns: Mutex::default() }
    }

    /// The answer for `url`, from the cache or else from `send`, which is given the headers to use.
    pub(super) async fn get<F: Future<Output = Result<Response>>>(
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
            self.entries().get(&key).await.and_then(|stored| stored.if_fresh(&request))
        {
            return Ok(fresh);
        }

        // Those who come during a fetch wait for it. If it leaves nothing that may be stored, they
        // all fetch for themselves, at once.
        let (turn, arrived) = (self.turn(&key), Instant::now());
        let held = turn.try_lock().ok();
        if held.is_none() {
            drop(turn.lock().await);
        }
        let stored = self.entries().get(&key).await;
        let headers = match stored
            .as_ref()
            .map(|stored| (stored, stored.policy.before_request(&request, SystemTime::now())))
        {
            Some((stored, BeforeRequest::Fresh(_))) => return Ok(stored.reused()),
            Some((stored, _)) if stored.received > arrived => return Ok(stored.reused()),
            Some((_, BeforeRequest::Stale { request, .. })) => request.headers,
            None => headers,
        };
        let stored = updated(stored.as_deref(), &request, send(headers).await?);
        let answer = stored.reused();
        if stored.is_worth_keeping() {
            self.entries().insert(key, Arc::new(stored)).await;
            self.entries().run_pending_tasks().await;
        } else {
            self.entries().invalidate(&key).await;
        }
        Ok(answer)
    }

    fn turn(&self, key: &Key) -> Arc<Turn> {
        let mut turns = lock(&self.turns);
        turns.retain(|_, turn| turn.strong_count() > 0);
        turns.get(key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let turn = Arc::default();
            turns.insert(key.clone(), Arc::downgrade(&turn));
            turn
        })
    }

    fn entries(&self) -> &moka::future::Cache<Key, Arc<Stored>> {
        self.entries.get_or_init(|| {
            let weigh = |_: &Key, stored: &Arc<Stored>| stored.response.weight();
            moka::future::Cache::builder()
                .max_capacity(self.capacity as u64)
                .weigher(weigh)
                .eviction_policy(EvictionPolicy::lru())
                .build()
        })
    }
}

/// What is known once `answer` has come.
fn updated(earlier: Option<&Stored>, request: &http::Request<()>, answer: Response) -> Stored {
    let response = match earlier.filter(|_| answer.status == StatusCode::NOT_MODIFIED) {
        None => answer,
        Some(Stored { response, .. }) => {
            let mut response = response.clone();
            response.headers.remove(AGE);
            let news =
                answer.headers.iter().filter(|(name, _)| !name.as_str().starts_with("content-"));
            response.headers.extend(
                news.map(|(name, value)| (name.clone(), value.clone())).collect::<HeaderMap>(),
            );
            response
        }
    };
    // Only what a server says allows reuse: no guess from the age of a page.
    let options = CacheOptions {
        shared: false,
        cache_heuristic: 0.0,
        immutable_min_time_to_live: Duration::ZERO,
        ..CacheOptions::default()
    };
    Stored {
        received: Instant::now(),
        policy: CachePolicy::new_options(request, &head(&response), SystemTime::now(), options),
        response,
    }
}

fn head(response: &Response) -> http::Response<()> {
    let mut head = http::Response::new(());
    (*head.status_mut(), *head.headers_mut()) = (response.status, response.headers.clone());
    // Directives ignore case, and the crate does not.
    for (_, value) in head.headers_mut().iter_mut().filter(|(name, _)| *name == CACHE_CONTROL) {
        *value = HeaderValue::from_bytes(&value.as_bytes().to_ascii_lowercase())
            .unwrap_or(value.clone());
    }
    head
}

impl Stored {
    fn if_fresh(&self, request: &http::Request<()>) -> Option<Response> {
        self.policy
            .before_request(request, SystemTime::now())
            .satisfies_without_revalidation()
            .then(|| self.reused())
    }

    fn reused(&self) -> Response {
        Response { fresh_for: self.policy.time_to_live(SystemTime::now()), ..self.response.clone() }
    }

    fn is_worth_keeping(&self) -> bool {
        let Response { status, headers, .. } = &self.response;
        let is_of_use = headers.contains_key(ETAG)
            || headers.contains_key(LAST_MODIFIED)
            || !self.policy.is_stale(SystemTime::now());
        status.as_u16() < 400 && self.policy.is_storable() && is_of_use
    }
}
