//! Fetching one page, with its Markdown twin.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use http::header::{ACCEPT, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED};
use http::{HeaderMap, HeaderValue, StatusCode};
use resourcery_convert::WebPage;
use resourcery_core::{Error, Result, blocking, format_size, hash, lock, with_timeout};
use resourcery_fetch::{Response, host};
use robotxt::Robots;
use tokio::sync::OnceCell;
use url::Url;

use super::index::{MAX_REDIRECTS, Record, TextKind};
use super::links;
use super::mirror::Mirror;
use super::scope::{Scope, is_auxiliary, is_markdown};

const MAX_PAGE_BYTES: usize = 16 * 1024 * 1024;
/// A way to name twins is given up after this many misses without a hit.
const MAX_TWIN_MISSES: usize = 4;
const MISSING_NAME: &str = "resourcery-no-such-page";
const ACCEPT_HTML: &str = "text/html, application/xhtml+xml, */*;q=0.5";
const ACCEPT_MARKDOWN: &str = "text/markdown, text/html;q=0.9, */*;q=0.5";

/// What an address gave.
pub(super) enum Answer {
    Page(Box<Fetched>),
    /// A redirect to another page of the site.
    Moved(Record, Url),
    /// A redirect to an address that is no page of the site.
    Left(Url),
    /// There is no page, and this says how the server told.
    Gone(String),
    Forbidden,
}

pub(super) struct Fetched {
    pub(super) record: Record,
    /// A twin that was fetched with the page, and its path.
    pub(super) twin: Option<(String, Box<Fetched>)>,
    /// `None` if the page has not changed, so that its record has them.
    pub(super) links: Option<Vec<String>>,
    /// Whether the server gives this very answer for an address that cannot exist.
    pub(super) is_catch_all: bool,
}

/// What is learned of a site in one run.
#[derive(Default)]
pub(super) struct Session {
    robots: OnceCell<Arc<Robots>>,
    /// The digests of a 200 answer for a missing page, and of one for a missing twin.
    catch_all: [OnceCell<Option<[u64; 2]>>; 2],
    /// For each way to name a twin, its hits and its misses.
    twin_names: [[AtomicUsize; 2]; 3],
    /// The paths that were asked for and that the site does not have, with when.
    pub(super) misses: Mutex<HashMap<String, SystemTime>>,
}

/// Fetches pages for a crawl, or for a read that waits.
#[derive(Clone, Copy)]
pub(super) struct Visitor<'a> {
    pub(super) mirror: &'a Mirror,
    pub(super) session: &'a Session,
    pub(super) is_crawl: bool,
}

/// The addresses that sites give the twin of `page`: `a.html.md`, `a.md` and `a/index.md`.
fn twin_addresses(page: &Url) -> [Option<Url>; 3] {
    let path = page.path();
    let (appended, replaced, index) = match (path.strip_suffix('/'), path.strip_suffix(".html")) {
        (Some(stem), _) => (Some(format!("{path}index.html")), stem, Some(format!("{path}index"))),
        (_, Some(stem)) => (Some(path.to_owned()), stem, None),
        _ => (None, path, None),
    };
    [appended, Some(replaced.to_owned()), index].map(|stem| {
        let mut twin = Some(page.clone()).filter(|page| page.query().is_none())?;
        twin.set_path(&(stem? + ".md"));
        Some(twin)
    })
}

/// The digests of the body as it is, and without its own address, which an error page may quote.
fn digests(response: &Response) -> [u64; 2] {
    let (path, text) = (response.url.path(), String::from_utf8_lossy(&response.body));
    let name = path.rsplit('/').next().filter(|name| name.contains('.'));
    [hash(&text), hash(text.replace(path, "").replace(name.unwrap_or(path), ""))]
}

impl<'a> Visitor<'a> {
    pub(super) fn scope(&self) -> &'a Scope {
        &self.mirror.options.client.scope
    }

    pub(super) async fn robots(&self) -> Result<&Robots> {
        Ok(self.session.robots.get_or_try_init(|| self.mirror.options.client.robots()).await?)
    }

    /// One request. `None` if `robots.txt` forbids it.
    pub(super) async fn get(&self, url: &Url, headers: HeaderMap) -> Result<Option<Response>> {
        let rules = self.robots().await?;
        if !rules.is_url_allowed(url) {
            return Ok(None);
        } else if self.is_crawl {
            self.mirror.options.client.pause(rules).await;
        }
        self.mirror.options.client.get(url, headers).await.map(Some)
    }

    /// Fetches the page at `url`, and looks for its twin.
    pub(super) async fn visit(&self, url: &Url) -> Result<Answer> {
        let (mut answer, declared_twin) = self.fetch(url, false).await?;
        if let Answer::Page(page) = &mut answer
            && page.record.text.is_some_and(|text| text.kind != TextKind::Markdown)
        {
            self.add_twin(page, declared_twin).await;
        }
        Ok(answer)
    }

    /// The record for `url`, if the server may be asked whether it is still right.
    async fn previous(&self, url: &Url) -> Option<Record> {
        let record = self.mirror.record(url).filter(|one| one.is_followed || !self.is_crawl)?;
        let (store, text) = (self.mirror.store.clone(), record.text?);
        blocking(move |_| Ok(store.load_text(text))).await.ok()?.map(|_| record)
    }

    /// Also returns the twin that the page names. If `is_twin`, only Markdown counts as a page.
    async fn fetch(&self, url: &Url, is_twin: bool) -> Result<(Answer, Option<String>)> {
        let (scope, previous) = (self.scope(), self.previous(url).await);
        let mut headers =
            HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(ACCEPT_MARKDOWN))]);
        if let Some(Record { etag, last_modified, .. }) = &previous {
            for (name, value) in [(IF_NONE_MATCH, etag), (IF_MODIFIED_SINCE, last_modified)] {
                headers.extend(value.iter().flat_map(|it| it.parse()).map(|it| (name.clone(), it)));
            }
        }
        let (key, path, mut url) = (scope.key(url), scope.path(url), url.clone());
        for _ in 0..=MAX_REDIRECTS {
            let Some(response) = self.get(&url, headers.clone()).await? else {
                return Ok((Answer::Forbidden, None));
            };
            let header = |name| response.header(name).map(str::to_owned);
            let mut record = Record {
                key: key.clone(),
                address: url.to_string(),
                etag: header(ETAG),
                last_modified: header(LAST_MODIFIED),
                checked: SystemTime::now(),
                is_followed: self.is_crawl,
                links: previous.as_ref().map(|it| it.links.clone()).unwrap_or_default(),
                leads_to: None,
                text: None,
            };
            let mut target = match (response.redirect_target(), &previous) {
                (Some(target), _) => target,
                (None, Some(previous)) if response.status == StatusCode::NOT_MODIFIED => {
                    let record = Record { checked: record.checked, ..previous.clone() };
                    let page = Fetched { record, twin: None, links: None, is_catch_all: false };
                    return Ok((Answer::Page(Box::new(page)), None));
                }
                (None, _) => {
                    let Some((page, kind)) = self.read(&response, is_twin).await? else {
                        return Ok((Answer::Gone(gone_reason(&response)), None));
                    };
                    let target = page.redirect.as_ref().and_then(|target| target.parse().ok());
                    match target.filter(|target| scope.path(target) != path) {
                        Some(target) => target,
                        None => return self.keep(&response, record, page, kind).await,
                    }
                }
            };
            target.set_fragment(None);
            let mut page = target.clone();
            page.set_query(url.query().and(target.query()));
            record.leads_to = scope.path(&page);
            match &record.leads_to {
                None => return Ok((Answer::Left(target), None)),
                // It only has another scheme, a final slash or a query.
                same if *same == path => url = target,
                Some(_) => return Ok((Answer::Moved(record, page), None)),
            }
        }
        Err(Error::invalid(format!("it redirects more often than the limit of {MAX_REDIRECTS}")))
    }

    /// The content of `response`, or `None` if it has no page. An error is of the kind `Failed` only
    /// if the server may be down.
    async fn read(
        &self,
        response: &Response,
        is_twin: bool,
    ) -> Result<Option<(WebPage, TextKind)>> {
        let Response { url, status, body, .. } = response;
        let refusal = || format!("{} answered {status}", host(url));
        match status.as_u16() {
            200..300 => {}
            404 | 410 => return Ok(None),
            408 | 429 | 500.. => return Err(Error::failed(refusal())),
            _ => return Err(Error::invalid(refusal())),
        }
        let item = response.clone().into_item();
        let start = body.trim_ascii_start().get(..9).unwrap_or_default().to_ascii_lowercase();
        let is_html = match item.mime_type.as_deref() {
            Some("text/html" | "application/xhtml+xml") => true,
            _ if start.starts_with(b"<!doctype") || start.starts_with(b"<html") => true,
            Some("text/markdown" | "text/x-markdown") => false,
            Some("text/plain") | None if is_markdown(url) => false,
            _ => return Ok(None),
        };
        if is_html && is_twin {
            return Ok(None);
        } else if body.len() > MAX_PAGE_BYTES {
            let limit = format_size(MAX_PAGE_BYTES as u64);
            return Err(Error::invalid(format!("it is over the limit of {limit} for a page")));
        } else if is_html {
            let page = self.convert(response, item.encoding).await?;
            let kind = match page {
                WebPage { is_auxiliary: true, .. } => TextKind::Auxiliary,
                WebPage { needs_scripts: true, .. } => TextKind::Scripted,
                _ => TextKind::Converted,
            };
            return Ok(Some((page, kind)));
        }
        let markdown = item.encoding.unwrap_or(encoding_rs::UTF_8).decode(body).0.into_owned();
        let mut links = links::found_in(&markdown, url);
        // The server chose Markdown over HTML, and only the HTML has the site's navigation.
        if self.is_crawl && !is_markdown(url) {
            let accept = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(ACCEPT_HTML))]);
            if let Some(html) = self.get(url, accept).await? {
                links.extend(self.convert(&html, None).await?.links);
            }
        }
        Ok(Some((WebPage { markdown, links, ..WebPage::default() }, TextKind::Markdown)))
    }

    async fn convert(
        &self,
        Response { url, body, .. }: &Response,
        encoding: Option<&'static encoding_rs::Encoding>,
    ) -> Result<WebPage> {
        let converted = self.mirror.options.converter.convert(body, encoding, url.to_string());
        let converted = with_timeout(self.mirror.options.timeout, converted).await;
        converted.map_err(|error| Error::invalid(format!("it cannot be converted: {error}")))
    }

    /// Writes the text of `page` to disk.
    async fn keep(
        &self,
        response: &Response,
        mut record: Record,
        WebPage { markdown, links, twin, .. }: WebPage,
        kind: TextKind,
    ) -> Result<(Answer, Option<String>)> {
        let path = self.scope().path(&response.url);
        let kind =
            if path.is_some_and(|it| is_auxiliary(&it)) { TextKind::Auxiliary } else { kind };
        let (is_catch_all, store) = (self.is_catch_all(response).await, self.mirror.store.clone());
        let unwritable = |error| Error::failed(format!("it cannot be written to disk: {error}"));
        let saved = blocking(move |_| store.save_text(&markdown, kind).map_err(unwritable));
        record.text = Some(saved.await?);
        // A 304 would hide that the page is still a catch-all.
        record.is_followed &= !is_catch_all;
        let page = Fetched { record, twin: None, links: Some(links), is_catch_all };
        Ok((Answer::Page(Box::new(page)), twin))
    }

    async fn is_catch_all(&self, response: &Response) -> bool {
        let is_twin = is_markdown(&response.url);
        let probe = || async {
            let name = format!("{MISSING_NAME}{}", if is_twin { ".md" } else { ".html" });
            let url = self.scope().root.join(&name).ok()?;
            let accept =
                HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(ACCEPT_MARKDOWN))]);
            let missing = self.get(&url, accept).await.ok()??;
            missing.status.is_success().then(|| digests(&missing))
        };
        let missing = self.session.catch_all[usize::from(is_twin)].get_or_init(probe).await;
        missing.is_some_and(|missing| missing.iter().zip(digests(response)).any(|(a, b)| *a == b))
    }

    /// Finds the twin that the page names, or else one by the names that have worked on this site.
    async fn add_twin(&self, page: &mut Fetched, declared: Option<String>) {
        let (mirror, Some(url)) = (self.mirror, page.record.url()) else { return };
        let scope = self.scope();
        let has_markdown =
            |path: &String| lock(&mirror.state).index.markdown(path).next().is_some();
        let declared = declared.and_then(|twin| twin.parse().ok()).map(|twin| (twin, None));
        let guessed = twin_addresses(&url).into_iter().zip(&self.session.twin_names);
        let guessed = guessed.filter_map(|(twin, counts)| Some((twin?, Some(counts))));
        let named = declared.into_iter().chain(guessed);
        let named = named.filter_map(|(twin, counts)| Some((scope.path(&twin)?, twin, counts)));
        let candidates = Vec::from_iter(named);
        let paths = page.record.leads_to.iter().chain(candidates.iter().map(|(path, ..)| path));
        if let Some(known) = paths.into_iter().find(|path| has_markdown(path)) {
            page.record.leads_to = Some(known.clone());
            return;
        }
        for (path, twin, counts) in candidates {
            let counts_now = counts.map(|all| all.each_ref().map(|it| it.load(Ordering::Relaxed)));
            if counts_now.is_some_and(|[hits, misses]| hits == 0 && misses >= MAX_TWIN_MISSES) {
                continue;
            }
            let found = match self.fetch(&twin, true).await {
                Ok((Answer::Page(found), _)) if !found.is_catch_all => Some(found),
                _ => None,
            };
            counts.inspect(|all| {
                _ = all[usize::from(found.is_none())].fetch_add(1, Ordering::Relaxed)
            });
            if let Some(found) = found {
                (page.record.leads_to, page.twin) = (Some(path.clone()), Some((path, found)));
                return;
            }
        }
    }
}

fn gone_reason(response: &Response) -> String {
    match response.status.is_success() {
        true => "it is neither HTML nor Markdown".to_owned(),
        false => format!("{} answered {}", host(&response.url), response.status),
    }
}
