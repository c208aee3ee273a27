//! Numbers the pages of an API's answer, and finds a page again from its token.
//!
//! A page token holds the page number and a checksum of the page's URL, not the URL or a cursor.
//! Those may contain an API key, and a caller could replace them to reach any route of the API.
//! URLs are cached. On a cache miss, the pages are followed again from the first.

use std::sync::{Arc, OnceLock};

use moka::future::Cache;
use resourcery_core::{Error, Item, Result, hash};
use resourcery_fetch::{Response, Upstream};
use url::Url;

use super::next::{Next, Start};

const MAX_PAGES: u32 = 1000;
const MAX_CACHED_LINKS: u64 = 10_000;

/// Where pages are, keyed by the URL of the first page and the page token.
#[derive(Default)]
pub(super) struct Pages(OnceLock<Cache<(Url, String), Link>>);

#[derive(Clone)]
struct Link {
    url: Url,
    previous: Option<Arc<Visited>>,
}

/// The hashes of a page that led to a [`Link`].
struct Visited {
    url: u64,
    body: u64,
    previous: Option<Arc<Visited>>,
}

impl Pages {
    /// Reads the page that `token` identifies, or the first if there is no token.
    pub(super) async fn read<F: Future<Output = Result<Response>>>(
        &self,
        start: Start,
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
        let cached = links.get(&(start.url.clone(), token.unwrap_or_default().to_owned())).await;
        let first = Link { url: start.url.clone(), previous: None };
        let (mut number, mut link) = cached.map_or((1, first), |link| (wanted, link));
        let mut rediscovered_token = None;
        loop {
            let response = get(link.url.clone()).await?;
            let (next, notice) = match start.next(&response).await? {
                Next::End => (None, None),
                Next::Unread(notice) => (None, Some(notice)),
                Next::Page(url) if url.origin() != start.url.origin() => (
                    None,
                    Some("The API's next page is on another origin, and is not followed.".into()),
                ),
                Next::Page(_) if number == MAX_PAGES => {
                    let notice = format!("The API has more pages than the limit of {MAX_PAGES}.");
                    (None, Some(notice + " Ask for less."))
                }
                Next::Page(url) => match link.then(upstream_url(upstream, url), &response)? {
                    None => (
                        None,
                        Some(
                            "The API's next page is one that came before, so paging ends here."
                                .into(),
                        ),
                    ),
                    next => (next, None),
                },
            };
            let next_page = next.as_ref().map(|Link { url, .. }| {
                let target = format!("{}?{}", url.path(), upstream.query_without_credentials(url));
                format!("{}.{:08x}", number + 1, crc32fast::hash(target.as_bytes()))
            });
            if let Some((link, token)) = next.clone().zip(next_page.clone()) {
                links.insert((start.url.clone(), token), link).await;
            }
            if number == wanted {
                let has_shifted =
                    rediscovered_token.is_some() && rediscovered_token.as_deref() != token;
                let shift_notice = has_shifted.then(|| "The API's pages have shifted since the last was read, so entries may repeat or be missing.".to_owned());
                let mut item = Item { next_page, ..response.into_item() };
                item.notices.extend(notice.into_iter().chain(shift_notice));
                return Ok(item);
            }
            (number, link, rediscovered_token) =
                (number + 1, next.ok_or_else(page_gone)?, next_page);
        }
    }
}

/// `url` with the credentials of `upstream`, if it is on that origin.
pub(super) fn upstream_url(upstream: &Upstream, mut url: Url) -> Url {
    url.set_fragment(None);
    if upstream.is_same_origin(&url) { upstream.with_credentials(url) } else { url }
}

impl Link {
    /// The link to `url`, which this page's `response` names as the next. `None` if that is a loop.
    fn then(&self, url: Url, response: &Response) -> Result<Option<Self>> {
        let (body, previous) = (hash(&response.body), self.previous.clone());
        // Serving this page would count each of its rows twice.
        if url == self.url && previous.as_ref().is_some_and(|previous| previous.body == body) {
            return Err(Error::failed(
                "the API gave the same page again, so it ignores the cursor; check the source's `next` and `next_param`",
            ));
        }
        let (own, next) = (Arc::new(Visited { url: hash(&self.url), body, previous }), hash(&url));
        let is_loop = std::iter::successors(Some(&own), |page| page.previous.as_ref())
            .any(|page| page.url == next);
        Ok((!is_loop).then_some(Self { url, previous: Some(own) }))
    }
}
