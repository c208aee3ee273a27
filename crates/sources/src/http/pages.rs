//! Pagination by `Link: rel="next"`.
//!
//! A page token holds the page number and a checksum of the link, not the link itself. The link
//! may contain an API key, and a caller could replace it to reach any route of the API.
//! Links are cached. On a cache miss, the pages are followed again from the first.

use std::sync::OnceLock;

use http::header::LINK;
use moka::future::Cache;
use resourcery_core::{Error, Item, Result};
use resourcery_fetch::{Response, Upstream};
use url::Url;

const MAX_PAGES: u32 = 1000;
const MAX_CACHED_LINKS: u64 = 10_000;

/// Page links, keyed by the URL of the first page and the page token.
#[derive(Default)]
pub(super) struct Pages(OnceLock<Cache<(Url, String), Url>>);

impl Pages {
    /// Reads the page that `token` identifies, or `first` if there is no token.
    pub(super) async fn read<F: Future<Output = Result<Response>>>(
        &self,
        first: Url,
        token: Option<&str>,
        upstream: &Upstream,
        get: impl Fn(Url) -> F,
    ) -> Result<Item> {
        let page_gone =
            || Error::invalid("that page is no longer there; start again from the first");
        let wanted = token.map_or(Some(1), |token| token.split_once('.')?.0.parse().ok());
        let wanted =
            wanted.filter(|number| (1..=MAX_PAGES).contains(number)).ok_or_else(page_gone)?;
        let links = self.0.get_or_init(|| Cache::new(MAX_CACHED_LINKS));
        let cached = links.get(&(first.clone(), token.unwrap_or_default().to_owned())).await;
        let (mut number, mut url) = cached.map_or((1, first.clone()), |link| (wanted, link));
        let mut rediscovered_token = None;
        loop {
            let response = get(url.clone()).await?;
            let (next, notice) = match next_link(&response) {
                Some(link) if !upstream.is_same_origin(&link) => (
                    None,
                    Some(
                        "The API's next page is on another origin, and is not followed.".to_owned(),
                    ),
                ),
                Some(_) if number == MAX_PAGES => (
                    None,
                    Some(format!(
                        "The API has more pages than the limit of {MAX_PAGES}. Ask for less."
                    )),
                ),
                link => (
                    link.map(|link| upstream.with_credentials(link))
                        .filter(|link| *link != url && *link != first),
                    None,
                ),
            };
            let next_page = next.as_ref().map(|link| {
                let checksum = crc32fast::hash(
                    format!("{}?{}", link.path(), upstream.query_without_credentials(link))
                        .as_bytes(),
                );
                format!("{}.{checksum:08x}", number + 1)
            });
            if let Some((link, token)) = next.clone().zip(next_page.clone()) {
                links.insert((first.clone(), token), link).await;
            }
            if number == wanted {
                let has_shifted =
                    rediscovered_token.is_some() && rediscovered_token.as_deref() != token;
                let shift_notice = has_shifted.then(|| "The API's pages have shifted since the last was read, so entries may repeat or be missing.".to_owned());
                let mut item = Item { next_page, ..response.into_item() };
                item.notices.extend(notice.into_iter().chain(shift_notice));
                return Ok(item);
            }
            (number, url, rediscovered_token) =
                (number + 1, next.ok_or_else(page_gone)?, next_page);
        }
    }
}

fn next_link(response: &Response) -> Option<Url> {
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
