//! The base URL of an API, and the headers that may be sent only to its origin.

use std::collections::BTreeMap;

use async_trait::async_trait;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use http::header::{ACCEPT, HeaderMap, HeaderName, HeaderValue};
use percent_encoding::percent_decode_str;
use resourcery_core::{Error, Result, is_secret_name};
use url::Url;

use crate::{FetchPolicy, RequestOptions};

/// Masking a shorter value would hit ordinary words all over an error message.
const MIN_SECRET_BYTES: usize = 4;

#[derive(Clone)]
pub struct Upstream {
    pub(crate) base: Url,
    pub(crate) headers: HeaderMap,
    /// Every configured value, longest first. All are masked in error messages.
    pub secrets: Vec<String>,
}

impl Upstream {
    pub fn new(url: &str, configured: &BTreeMap<String, String>) -> Result<Self> {
        let base =
            Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let base =
            base.ok_or_else(|| Error::invalid("`url` must start with https:// or http://"))?;
        let mut headers = HeaderMap::new();
        for (name, value) in configured {
            // Skip a header whose variable is unset: `Bearer ${TOKEN:-}` expands to just `Bearer`.
            if value.trim().is_empty() || value.trim().eq_ignore_ascii_case("bearer") {
                continue;
            }
            let parsed =
                HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.trim()).ok());
            let (name, mut value) = parsed.ok_or_else(|| {
                Error::invalid(format!("`headers` has `{name}`, whose name or value has a character that no header may hold"))
            })?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        let mut upstream = Self { base, headers, secrets: Vec::new() };
        upstream.secrets = upstream
            .configured_values()
            .map(|(_, value)| value)
            .filter(|value| value.len() >= MIN_SECRET_BYTES)
            .collect();
        upstream.secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Ok(upstream)
    }

    /// Each configured value with its name. `Bearer TOKEN` also yields `TOKEN` alone.
    fn configured_values(&self) -> impl Iterator<Item = (String, String)> {
        let headers = self.headers.iter().flat_map(|(name, value)| {
            let value = String::from_utf8_lossy(value.as_bytes()).into_owned();
            let token = value.rsplit(' ').next().unwrap_or_default().to_owned();
            [value, token].map(|value| (name.to_string(), value))
        });
        let password =
            self.base.password().map(|password| ("password".to_owned(), password.to_owned()));
        // The client sends a user and a password as a header, which a server may quote.
        let basic = self.base.password().map(|password| {
            let pair = format!("{}:{password}", self.base.username());
            ("authorization".to_owned(), STANDARD.encode(Vec::from_iter(percent_decode_str(&pair))))
        });
        headers.chain(password).chain(basic).chain(self.base.query_pairs().into_owned())
    }

    /// The values to mask in content too. Others, such as a version or media type, stay visible.
    pub fn credentials(&self) -> impl Iterator<Item = String> {
        let is_credential = |name: &str| {
            is_secret_name(name)
                || ["auth", "cookie", "key", "appid"]
                    .iter()
                    .any(|word| name.to_lowercase().contains(word))
        };
        self.configured_values()
            .filter(move |(name, _)| is_credential(name))
            .map(|(_, value)| value)
    }

    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    pub fn is_same_origin(&self, url: &Url) -> bool {
        url.origin() == self.base.origin()
    }

    /// The full URL for `target`: a percent-encoded path with an optional query.
    pub fn url(&self, target: &str) -> Url {
        let (path, query) =
            target.split_once('?').map_or((target, None), |(path, query)| (path, Some(query)));
        let (mut url, base_path) = (self.base.clone(), self.base.path().trim_end_matches('/'));
        url.set_path(&format!("{base_path}{path}"));
        url.set_query(query);
        self.with_credentials(url)
    }

    /// Adds the query, user name and password of the base URL, which may be credentials.
    pub fn with_credentials(&self, mut url: Url) -> Url {
        let query = [
            self.query_without_credentials(&url),
            self.base.query().unwrap_or_default().to_owned(),
        ]
        .join("&");
        url.set_query(Some(query.trim_matches('&')).filter(|query| !query.is_empty()));
        let _ = (url.set_username(self.base.username()), url.set_password(self.base.password()));
        url
    }

    /// The query of `url` without the parameters that the base URL has.
    pub fn query_without_credentials(&self, url: &Url) -> String {
        fn name(pair: &str) -> Option<&str> {
            pair.split('=').next()
        }
        let is_configured = |pair: &&str| {
            self.base.query().is_some_and(|query| {
                query.split('&').any(|configured| name(configured) == name(pair))
            })
        };
        url.query()
            .unwrap_or_default()
            .split('&')
            .filter(|pair| !is_configured(pair))
            .collect::<Vec<_>>()
            .join("&")
    }
}

#[async_trait]
impl FetchPolicy for Upstream {
    async fn authorize(&self, url: &Url, via: &[Url]) -> Result<RequestOptions> {
        let mut headers = HeaderMap::from_iter([(
            ACCEPT,
            HeaderValue::from_static("application/json, */*;q=0.8"),
        )]);
        // Once a redirect leaves the origin, the headers stay off: it could lead back to any route.
        if via.iter().chain([url]).all(|hop| self.is_same_origin(hop)) {
            headers.extend(self.headers.clone());
        }
        Ok(RequestOptions { headers, is_configured_host: url.host() == self.base.host() })
    }
}
