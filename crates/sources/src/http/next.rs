//! Finds the next page of a response: in its `Link` header, or in its body.

use std::sync::Arc;

use http::header::LINK;
use resourcery_core::{Cancel, Error, Json, Result, blocking, find_json_path, uri_data, uri_text};
use resourcery_fetch::Response;
use resourcery_json::{Kind, Path, member, next_page_key, unquote};
use url::Url;

use crate::dot_segments::has_dot_segment;

/// What follows a page.
pub(super) enum Next {
    End,
    Page(Url),
    /// There is or may be more, but it is not read. The notice says why.
    Unread(String),
}

/// The keys `next`, `next_param` and `next_if`.
pub(super) struct BodyPaging {
    next: Path,
    param: Option<String>,
    condition: Option<Path>,
}

/// The first page of a read, from which all of its pages follow.
#[derive(Clone)]
pub(super) struct Start {
    pub(super) url: Url,
    /// The last segment of the route, unless the caller chooses it.
    pub(super) collection: Option<String>,
    pub(super) paging: Option<Arc<BodyPaging>>,
}

impl BodyPaging {
    pub(super) fn new(
        next: Option<String>,
        param: Option<String>,
        condition: Option<String>,
    ) -> Result<Option<Self>> {
        let Some(next) = next else {
            let orphan = param.map(|_| "next_param").or(condition.map(|_| "next_if"));
            return orphan.map_or(Ok(None), |key| {
                Err(Error::invalid(format!("`{key}` needs `next`, which says where the cursor is")))
            });
        };
        if param.as_ref().is_some_and(|param| param.trim().is_empty()) {
            return Err(Error::invalid("`next_param` is empty; name the cursor's query parameter"));
        }
        let condition = condition.map(|text| parse_path("next_if", &text)).transpose()?;
        Ok(Some(Self { next: parse_path("next", &next)?, param, condition }))
    }

    /// `None` if `json` has neither key, as when its route is paged in another way or not at all.
    fn find(&self, json: &str, from: &Url, start: &Start, cancel: &Cancel) -> Result<Option<Next>> {
        let first_match = |path| {
            let mut found = None;
            find_json_path(path, json, cancel, |value| found.replace(value).is_some())
                .map(|_| found)
        };
        let has_more = self.condition.as_ref().map(first_match).transpose()?;
        let has_more = has_more.map(|value| value.map(is_set));
        let next = first_match(&self.next)?;
        // JSON:API and HAL put a link into an object.
        let next = next.map(|value| member(value, "href").unwrap_or(value));
        let text = match (has_more, next) {
            (Some(None), _) | (None, None) => return Ok(None),
            (Some(Some(false)), _) => return Ok(Some(Next::End)),
            (_, Some(next)) if Kind::of(next) == Kind::String && is_set(next) => unquote(next),
            (_, Some(next)) if Kind::of(next) == Kind::Number && is_set(next) => next.into(),
            (None, Some(next)) if !is_set(next) => return Ok(Some(Next::End)),
            _ => return Ok(Some(unread("the source's `next` finds no URL or cursor for it"))),
        };
        Ok(Some(match &self.param {
            Some(param) => Next::Page(with_param(start.url.clone(), param, &text)),
            None => match from.join(&text).ok().filter(|_| text.contains(['/', '?'])) {
                None => unread("the source's `next` is no URL; for a cursor, set `next_param`"),
                Some(url) if start.is_same_route(&url) => Next::Page(url),
                Some(_) => unread("its URL is that of another route"),
            },
        }))
    }
}

fn unread(why: &str) -> Next {
    Next::Unread(format!("The API has a next page, which is not read: {why}."))
}

/// A JSONPath, or a key such as `links.next` or `@odata.nextLink`.
fn parse_path(key: &str, text: &str) -> Result<Path> {
    let path = match text.trim() {
        text if text.starts_with('$') || text.is_empty() => Path::parse(text),
        text => Path::parse(&format!("$.{text}"))
            .or_else(|_| Path::parse(&format!("$[{}]", serde_json::Value::from(text)))),
    };
    path.map_err(|why| Error::invalid(format!("`{key}` {why}")))
}

fn is_set(json: &str) -> bool {
    !matches!(json, "null" | "false" | "0" | "\"\"")
}

/// `url` with `value` as the only value of the query parameter `name`.
fn with_param(mut url: Url, name: &str, value: &str) -> Url {
    let is_kept = |pair: &&str| uri_text(pair.split('=').next().unwrap_or_default()) != name;
    let own = format!("{}={}", uri_data(name), uri_data(value));
    let kept = url.query().into_iter().flat_map(|query| query.split('&')).filter(is_kept);
    let query = Vec::from_iter(kept.chain([&*own])).join("&");
    url.set_query(Some(&query));
    url
}

impl Start {
    /// A body may be a record that a caller wrote, so its URL must not lead to just any route. Some
    /// APIs do change the path, as from `/me/playlists` to `/users/7/playlists`.
    fn is_same_route(&self, url: &Url) -> bool {
        let [own, other] = [&self.url, url].map(|url| uri_text(url.path().trim_end_matches('/')));
        let has_collection =
            || other.rsplit('/').take(3).any(|name| Some(name) == self.collection.as_deref());
        own == other || (has_collection() && !has_dot_segment(url.path()))
    }

    pub(super) async fn next(&self, response: &Response) -> Result<Next> {
        if let Some(url) = next_link(response) {
            return Ok(Next::Page(url));
        }
        let (start, response) = (self.clone(), response.clone());
        blocking(move |cancel| start.next_in_body(&response, cancel)).await
    }

    pub(super) fn next_in_body(&self, response: &Response, cancel: &Cancel) -> Result<Next> {
        let body = response.body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&response.body);
        // An array has no key that could name a next page, unless `next` looks at its last row.
        let openings: &[u8] = if self.paging.is_some() { b"{[" } else { b"{" };
        if !body.trim_ascii_start().first().is_some_and(|first| openings.contains(first)) {
            return Ok(Next::End);
        }
        let text = String::from_utf8_lossy(body);
        let is_json = serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
        let Some(Ok(json)) = is_json.then(|| Json::compact(text.into_owned())) else {
            return Ok(Next::End);
        };
        if let Some(paging) = &self.paging
            && let Some(next) = paging.find(&json, &response.url, self, cancel)?
        {
            return Ok(next);
        }
        Ok(next_page_key(&json).filter(|_| json.contains('[')).map_or(Next::End, |key| {
            Next::Unread(format!(
                "This may be only one page of more, since it has `{key}`. For the rest, use the \
                 API's own parameters, or point the source's `next` key at the next page."
            ))
        }))
    }
}

pub(super) fn next_link(response: &Response) -> Option<Url> {
    let mut headers = response.headers.get_all(LINK).iter();
    headers.find_map(|value| {
        response.url.join(parse_next_link(&String::from_utf8_lossy(value.as_bytes()))?).ok()
    })
}

/// The target of the `rel="next"` link in a `Link` header (RFC 8288).
fn parse_next_link(header: &str) -> Option<&str> {
    let is_next = |parameter: &str| {
        let (name, value) = parameter.split_once('=').unwrap_or_default();
        name.trim().eq_ignore_ascii_case("rel")
            && value.split([' ', '"', '\'', ',']).any(|word| word.eq_ignore_ascii_case("next"))
    };
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    links
        .find(|(_, parameters)| parameters.split(';').any(is_next))
        .map(|(target, _)| target.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_link_is_found_among_others() {
        assert_eq!(
            parse_next_link(
                r#"</a?x=1,2>; rel="prev", </b;c>;title="x"; REL="last next", </d>; rel=last"#
            ),
            Some("/b;c")
        );
        assert_eq!(parse_next_link("</b>; rel=next"), Some("/b"));
        assert_eq!(parse_next_link(r#"</b>; rel="next-archive"; title="next""#), None);
    }
}
