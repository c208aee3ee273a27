//! An issuer's public keys, fetched on first use and again when they may have been rotated.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, Header};
use reqwest::{Client, Url};
use resourcery_core::{Error, Result, lock};
use serde_json::Value;
use tokio::time::Instant;

use super::AuthError;
use crate::loopback::is_loopback;

/// A withdrawn key keeps working for at most this long, provided that the issuer is up.
const CACHE_TTL: Duration = Duration::from_secs(300);
/// Limits how often tokens with unknown key ids can make us contact the issuer.
const MIN_FETCH_INTERVAL: Duration = Duration::from_secs(1);
/// While the issuer is down, the cached keys keep working and we retry at this interval.
const RETRY_AFTER: Duration = Duration::from_secs(30);
const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_RESPONSE_BYTES: usize = 1024 * 1024;

pub(super) struct Keys {
    issuer: String,
    url: Option<Url>,
    /// The keys, and the time at which to fetch them again.
    cached: Mutex<Option<(Arc<[Key]>, Instant)>>,
    /// When the last fetch started. Locked for the duration of a fetch.
    last_fetch: tokio::sync::Mutex<Option<Instant>>,
}

pub(super) struct Key {
    id: Option<String>,
    algorithm: Option<Algorithm>,
    key: DecodingKey,
}

impl Key {
    /// Returns `None` for a key that cannot verify signatures, and for an HMAC key: anyone who can
    /// read a published shared secret could sign with it.
    fn from_jwk(json: &Value) -> Option<Self> {
        let key = DecodingKey::from_jwk(&serde_json::from_value::<Jwk>(json.clone()).ok()?).ok()?;
        let algorithm = json["alg"].as_str().map(str::parse).transpose().ok()?;
        let can_verify = json["use"].as_str().is_none_or(|purpose| purpose == "sig")
            && key.family() != AlgorithmFamily::Hmac;
        can_verify.then(|| Self { id: json["kid"].as_str().map(str::to_owned), algorithm, key })
    }
}

impl Keys {
    pub(super) fn new(issuer: String, url: Option<Url>) -> Self {
        Self { issuer, url, cached: Mutex::default(), last_fetch: Default::default() }
    }

    /// The keys that may have signed a token with this header.
    pub(super) async fn matching(&self, header: &Header) -> Result<Vec<DecodingKey>, AuthError> {
        let has_key_id = |key: &&Key| header.kid.is_none() || key.id == header.kid;
        let (arrived, mut cached) = (Instant::now(), lock(&self.cached).clone());
        if !cached.as_ref().is_some_and(|(keys, expires)| {
            arrived < *expires && keys.iter().any(|key| has_key_id(&key))
        }) {
            self.refresh(arrived).await;
            cached = lock(&self.cached).clone();
        }
        let (keys, _) = cached.ok_or(AuthError::Unavailable)?;
        let supports_algorithm = |key: &&Key| {
            key.algorithm.is_none_or(|algorithm| algorithm == header.alg)
                && key.key.family().algorithms().contains(&header.alg)
        };
        let keys: Vec<DecodingKey> = keys
            .iter()
            .filter(has_key_id)
            .filter(supports_algorithm)
            .map(|key| key.key.clone())
            .collect();
        if keys.is_empty() {
            Err(AuthError::BadToken("the issuer has no such key for that algorithm"))
        } else {
            Ok(keys)
        }
    }

    /// Waits for a fetch that started at or after `since`, and starts one if there is none.
    async fn refresh(&self, since: Instant) {
        let mut last = self.last_fetch.lock().await;
        match *last {
            Some(last) if last >= since => return,
            Some(last) => tokio::time::sleep_until(last + MIN_FETCH_INTERVAL).await,
            None => {}
        }
        *last = Some(Instant::now());
        let fetched = self.fetch().await.inspect_err(|error| tracing::warn!("{error}"));
        let mut cached = lock(&self.cached);
        *cached = match fetched {
            Ok(keys) => Some((keys.into(), Instant::now() + CACHE_TTL)),
            Err(_) => cached
                .take()
                .map(|(keys, expires)| (keys, expires.max(Instant::now() + RETRY_AFTER))),
        };
    }

    pub(super) async fn fetch(&self) -> Result<Vec<Key>> {
        let fetch = async {
            let is_local = !self.issuer.starts_with("https://");
            let client = Client::builder().timeout(TIMEOUT).https_only(!is_local);
            let client = if is_local { client.no_proxy() } else { client }
                .build()
                .map_err(|error| error.to_string())?;
            let url = match &self.url {
                Some(url) => url.clone(),
                None => self.discover(&client).await?,
            };
            let keys: Vec<Key> = fetch_json(&client, url).await?["keys"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Key::from_jwk)
                .collect();
            if keys.is_empty() {
                Err("it has no key that checks signatures".to_owned())
            } else {
                Ok(keys)
            }
        };
        fetch.await.map_err(|why| {
            Error::failed(format!("the keys of {} cannot be fetched: {why}", self.issuer))
        })
    }

    /// Finds `jwks_uri` in the issuer's metadata, at the URLs of RFC 8414 and of OpenID Connect.
    async fn discover(&self, client: &Client) -> Result<Url, String> {
        let issuer = checked_url("issuer", &self.issuer).map_err(|error| error.to_string())?;
        let path = issuer.path().trim_end_matches('/');
        let mut why = String::new();
        for location in [
            format!("/.well-known/oauth-authorization-server{path}"),
            format!("/.well-known/openid-configuration{path}"),
            format!("{path}/.well-known/openid-configuration"),
        ] {
            match fetch_json(client, issuer.join(&location).map_err(|error| error.to_string())?)
                .await
            {
                Ok(metadata) if metadata["issuer"] != *self.issuer => {
                    why = format!("its metadata names the issuer {}", metadata["issuer"])
                }
                Ok(metadata) if metadata["jwks_uri"].is_string() => {
                    return checked_url(
                        "jwks_uri",
                        metadata["jwks_uri"].as_str().unwrap_or_default(),
                    )
                    .map_err(|error| error.to_string());
                }
                outcome if why.is_empty() => why = outcome.err().unwrap_or_default(),
                _ => {}
            }
        }
        Err(format!("{why}; check `issuer`, or set `jwks_url`"))
    }
}

async fn fetch_json(client: &Client, url: Url) -> Result<Value, String> {
    let response = client.get(url).send().await.and_then(reqwest::Response::error_for_status);
    let explain = |error: reqwest::Error| match error.is_timeout() {
        true => format!("it gave no answer within {} s", TIMEOUT.as_secs()),
        false => error.to_string(),
    };
    let (mut response, mut body) = (response.map_err(explain)?, Vec::new());
    while let Some(chunk) = response.chunk().await.map_err(explain)? {
        body.extend(chunk);
        if body.len() > MAX_RESPONSE_BYTES {
            return Err("its answer is over the limit of 1 MiB".to_owned());
        }
    }
    serde_json::from_slice(&body).map_err(|error| format!("its answer is not JSON: {error}"))
}

/// Requires HTTPS except on loopback, since keys fetched without TLS could be forged.
pub(super) fn checked_url(key: &str, url: &str) -> Result<Url> {
    let is_safe = |url: &Url| {
        url.scheme() == "https"
            || (url.scheme() == "http" && is_loopback(url.host_str().unwrap_or_default()))
    };
    Url::parse(url).ok().filter(is_safe).ok_or_else(|| {
        Error::invalid(format!("`{key}` must be an https:// URL, or http:// on loopback"))
    })
}
