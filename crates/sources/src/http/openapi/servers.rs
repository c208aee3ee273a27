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
        match scalar(&variable["default"]).or_else(|| scalar(&variable["enum"][0])) {
            Some(value) => url.replace(&format!("{{{name}}}"), &value),
            None => url,
        }
    }))
}

pub(super) struct Servers {
    /// `url` from the config, or else the main server.
    pub(super) upstream: Upstream,
    /// The document's main server, which `url` replaces.
    main: Option<Url>,
    /// What a relative server is resolved against.
    base: Url,
}

impl Servers {
    pub(super) fn new(
        configured: Option<Upstream>,
        main: Option<&str>,
        document_url: Option<&Url>,
    ) -> Result<Self> {
        let base = configured.as_ref().map(root_of).or(document_url.cloned());
        let main = parse(main.unwrap_or("/"), base.as_ref());
        let upstream = match (configured, &main) {
            (Some(configured), _) => configured,
            (None, Ok(main)) => Upstream::new(main.as_str(), &Default::default())?,
            (None, Err(_)) => return Err(Error::failed("it names no usable server; set `url`")),
        };
        Ok(Self { base: base.unwrap_or_else(|| root_of(&upstream)), upstream, main: main.ok() })
    }

    /// The server of a route that has `own` servers, unless that is the source's.
    ///
    /// A server on the main server's host moves with it to `url`. Otherwise some routes of a
    /// source for staging would read production.
    pub(super) fn of_route(&self, own: &[String]) -> Result<Option<Upstream>> {
        let Some(first) = own.first() else { return Ok(None) };
        let (root, all) =
            (root_of(&self.upstream), own.iter().map(|one| parse(one, Some(&self.base))));
        let all = Vec::from_iter(all.flatten());
        let at_root = |path: &str| {
            let mut url = root.clone();
            url.set_path(path);
            url
        };
        let moved = |url: &Url| {
            let host = resourcery_fetch::host;
            let main = self.main.as_ref().filter(|main| host(main) == host(url))?;
            let below = url.path().strip_prefix(main.path().trim_end_matches('/'));
            Some(match below.filter(|below| below.is_empty() || below.starts_with('/')) {
                Some(below) => at_root(&format!("{}{below}", root.path().trim_end_matches('/'))),
                None => at_root(url.path()),
            })
        };
        let on_origin = || all.iter().find(|url| self.upstream.is_same_origin(url)).cloned();
        let url = all.iter().find_map(moved).or_else(on_origin);
        let url = url.map_or_else(|| parse(first, Some(&self.base)), Ok)?;
        Upstream::new(url.as_str(), &Default::default()).map(Some)
    }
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
