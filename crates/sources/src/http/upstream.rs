//! Where an API is, and the headers that go there and nowhere else.

use std::collections::BTreeMap;

use async_trait::async_trait;
use http::header::{ACCEPT, HeaderMap, HeaderName, HeaderValue};
use resourcery_core::{Error, Result, is_secret_name};
use url::Url;

use crate::fetch::{Gate, Pass};

/// A shorter value would be found in every word of an error.
const SHORTEST_SECRET: usize = 4;

#[derive(Clone)]
pub(super) struct Upstream {
    base: Url,
    headers: HeaderMap,
    /// Every configured value, longest first. No error holds one.
    pub(super) secrets: Vec<String>,
}

impl Upstream {
    pub(super) fn new(url: &str, configured: &BTreeMap<String, String>) -> Result<Self> {
        let base =
            Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let base =
            base.ok_or_else(|| Error::invalid("`url` must start with https:// or http://"))?;
        let mut headers = HeaderMap::new();
        for (name, value) in configured {
            // As `Bearer ${TOKEN:-}` leaves it.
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
            .values()
            .map(|(_, value)| value)
            .filter(|value| value.len() >= SHORTEST_SECRET)
            .collect();
        upstream.secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Ok(upstream)
    }

    /// Each configured value under its name, and the token within one such as `Bearer TOKEN`.
    fn values(&self) -> impl Iterator<Item = (String, String)> {
        let headers = self.headers.iter().flat_map(|(name, value)| {
            let value = String::from_utf8_lossy(value.as_bytes()).into_owned();
            let token = value.rsplit(' ').next().unwrap_or_default().to_owned();
            [value, token].map(|value| (name.to_string(), value))
        });
        let password =
            self.base.password().map(|password| ("password".to_owned(), password.to_owned()));
        headers.chain(password).chain(self.base.query_pairs().into_owned())
    }

    /// The values that are masked in content too, which a version or a media type must not be.
    pub(super) fn credentials(&self) -> impl Iterator<Item = String> {
        let is_credential = |name: &str| {
            is_secret_name(name)
                || ["auth", "cookie", "key", "appid"]
                    .iter()
                    .any(|word| name.to_lowercase().contains(word))
        };
        self.values().filter(move |(name, _)| is_credential(name)).map(|(_, value)| value)
    }

    pub(super) fn is_own(&self, url: &Url) -> bool {
        url.origin() == self.base.origin()
    }

    /// The URL of `target`, which is a path and perhaps a query, both escaped.
    pub(super) fn url(&self, target: &str) -> Url {
        let (path, query) =
            target.split_once('?').map_or((target, None), |(path, query)| (path, Some(query)));
        let (mut url, above) = (self.base.clone(), self.base.path().trim_end_matches('/'));
        url.set_path(&format!("{above}{path}"));
        url.set_query(query);
        self.with_settings(url)
    }

    /// Adds the parameters and the password of the configured `url`, which may be its credentials.
    pub(super) fn with_settings(&self, mut url: Url) -> Url {
        let query =
            [self.own_query(&url), self.base.query().unwrap_or_default().to_owned()].join("&");
        url.set_query(Some(query.trim_matches('&')).filter(|query| !query.is_empty()));
        let _ = (url.set_username(self.base.username()), url.set_password(self.base.password()));
        url
    }

    /// The query of `url` without the configured parameters.
    pub(super) fn own_query(&self, url: &Url) -> String {
        fn name(pair: &str) -> Option<&str> {
            pair.split('=').next()
        }
        let is_configured = |pair: &&str| {
            self.base
                .query()
                .is_some_and(|query| query.split('&').any(|own| name(own) == name(pair)))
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
impl Gate for Upstream {
    async fn admit(&self, url: &Url, via: &[Url]) -> Result<Pass> {
        let mut headers = HeaderMap::from_iter([(
            ACCEPT,
            HeaderValue::from_static("application/json, */*;q=0.8"),
        )]);
        // Nor do they come back with a redirect from elsewhere, which could name any route.
        if via.iter().chain([url]).all(|step| self.is_own(step)) {
            headers.extend(self.headers.clone());
        }
        Ok(Pass { headers, is_named: url.host() == self.base.host() })
    }
}
