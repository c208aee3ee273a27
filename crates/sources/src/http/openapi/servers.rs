//! Which base URL each route of an OpenAPI or Swagger document has.

use resourcery_core::{Error, Result};
use resourcery_fetch::Upstream;
use serde_json::Value;
use url::Url;

use super::text::scalar;

/// The base URLs that `level` names, which is the `document`, or one of its paths or operations.
/// They may be relative.
pub(super) fn named(level: &Value, document: &Value, document_url: Option<&Url>) -> Vec<String> {
    if document.get("swagger").is_none() {
        return level["servers"].as_array().into_iter().flatten().filter_map(expand).collect();
    }
    let schemes = level["schemes"].as_array().map_or(&[][..], Vec::as_slice);
    let schemes = ["https", "http"].into_iter().filter(|own| schemes.iter().any(|one| one == own));
    let mut schemes = Vec::from_iter(schemes);
    if schemes.is_empty() && std::ptr::eq(level, document) {
        schemes.push(document_url.map_or("https", Url::scheme));
    }
    let host = document["host"].as_str().or(document_url.map(resourcery_fetch::host));
    let path = document["basePath"].as_str().unwrap_or_default().trim_start_matches('/');
    let url = |scheme| match host {
        Some(host) => format!("{scheme}://{}/{path}", host.trim_end_matches('/')),
        None => format!("/{path}"),
    };
    schemes.into_iter().map(url).collect()
}

/// The URL of a Server Object, with the default of each variable.
fn expand(server: &Value) -> Option<String> {
    let variables = server["variables"].as_object().into_iter().flatten();
    Some(variables.fold(server["url"].as_str()?.to_owned(), |url, (name, variable)| {
        let value = scalar(&variable["default"]).or_else(|| scalar(&variable["enum"][0]));
        url.replace(&format!("{{{name}}}"), &value.unwrap_or_default())
    }))
}

pub(super) struct Servers {
    /// `url` from the config, or else the main server.
    pub(super) upstream: Upstream,
    /// Whether `url` is a server other than the main one, such as a proxy or staging.
    is_replaced: bool,
    /// Whether the config has headers or a query for `url`.
    has_credentials: bool,
    /// What a relative server is resolved against.
    base: Url,
}

/// Where the requests of a route go.
pub(super) enum Server {
    /// To the source's base URL.
    Main,
    Own(Box<Upstream>),
    /// To the source's base URL, because the route's own server, which is this, would get no
    /// credentials.
    Avoided(Url),
}

impl Servers {
    pub(super) fn new(
        configured: Option<Upstream>,
        main: Option<&str>,
        document_url: Option<&Url>,
    ) -> Result<Self> {
        let main = parse(main.unwrap_or("/"), document_url);
        let is_main = |url| main.as_ref().is_ok_and(|main| is_same_base(main, &root_of(url)));
        let is_replaced = configured.as_ref().is_some_and(|url| !is_main(url));
        let has_credentials = configured.as_ref().is_some_and(|url| !url.secrets.is_empty());
        let upstream = match (configured, main) {
            (Some(configured), _) => configured,
            (None, Ok(main)) => Upstream::new(main.as_str(), &Default::default())?,
            (None, Err(_)) => return Err(Error::failed("it names no usable server; set `url`")),
        };
        let base = document_url.cloned().unwrap_or_else(|| root_of(&upstream));
        Ok(Self { upstream, is_replaced, has_credentials, base })
    }

    /// The server of a route that has `own` servers.
    ///
    /// The document says nothing of a proxy or of staging, so such a `url` takes every route.
    pub(super) fn of_route(&self, own: &[String]) -> Result<Server> {
        let Some(first) = own.first().filter(|_| !self.is_replaced) else {
            return Ok(Server::Main);
        };
        let all = Vec::from_iter(own.iter().flat_map(|one| parse(one, Some(&self.base))));
        if all.iter().any(|url| is_same_base(url, &root_of(&self.upstream))) {
            return Ok(Server::Main);
        }
        let url = match all.into_iter().find(|url| self.upstream.is_same_origin(url)) {
            Some(url) => url,
            None => parse(first, Some(&self.base))?,
        };
        if self.has_credentials && !self.upstream.is_same_origin(&url) {
            return Ok(Server::Avoided(url));
        }
        Ok(Server::Own(Box::new(Upstream::new(url.as_str(), &Default::default())?)))
    }
}

fn is_same_base(a: &Url, b: &Url) -> bool {
    a.origin() == b.origin() && a.path().trim_end_matches('/') == b.path().trim_end_matches('/')
}

/// The base URL without its credentials.
fn root_of(upstream: &Upstream) -> Url {
    let mut url = upstream.url("");
    let _ = (url.set_username(""), url.set_password(None), url.set_query(None));
    url
}

fn parse(server: &str, base: Option<&Url>) -> Result<Url> {
    let url = Url::options().base_url(base).parse(server).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https") && !server.contains('{'))
        .ok_or_else(|| Error::failed(format!("its server `{server}` is no HTTP URL")))
}
