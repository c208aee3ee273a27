//! Reading one page: from the copy, or from the site if the copy lacks it or it is old.

use std::time::{Duration, SystemTime};

use resourcery_core::{Error, ErrorKind, Item, Mount, Result, blocking, lock};
use url::Url;

use super::index::{MAX_REDIRECTS, Page, is_older};
use super::updater::Updater;
use super::visit::{Answer, Visitor};
use super::{anchor, links, status};
use crate::web::robots;

/// How long a read waits for the site, if it has an answer without it.
const SITE_WAIT: Duration = Duration::from_secs(3);
/// For this long, the site is not asked again for a page that it did not have.
const MISS_LIFETIME: Duration = Duration::from_secs(60);
const MAX_MISSES: usize = 1000;
const ONE_SECTION: &str = "This is one section. The URI without its anchor gives the whole page.";

async fn briefly<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let slow = |_| Err(Error::failed("the site is slow to answer"));
    tokio::time::timeout(SITE_WAIT, work).await.unwrap_or_else(slow)
}

impl Updater {
    /// The page at `path`, or that of the folder of the same name.
    pub(super) fn page(&self, path: &str) -> Option<Page> {
        let index = &lock(&self.mirror.state).index;
        index.page(path).or_else(|| index.page(&format!("{}/index.md", path.strip_suffix(".md")?)))
    }

    /// Fetches `url` into the copy, through any redirects. Returns whether it led to a page.
    async fn fetch(&self, mut url: Url) -> Result<bool> {
        let (session, mut records) = (self.session(), Vec::new());
        let visitor = Visitor { mirror: &self.mirror, session: &session, is_crawl: false };
        for _ in 0..=MAX_REDIRECTS {
            let Some(path) = visitor.scope().path(&url) else { break };
            let is_first_page = path == "index.md" || url == visitor.scope().start;
            match visitor.visit(&url).await? {
                // Only a crawl can tell a page that has moved from a site that is down.
                Answer::Moved(..)
                    if self.mirror.record(&url).is_some_and(|it| it.text.is_some()) =>
                {
                    break;
                }
                Answer::Moved(record, target) => {
                    records.push((path, record));
                    url = target;
                }
                Answer::Page(page)
                    if !page.is_catch_all || (is_first_page && self.page(&path).is_none()) =>
                {
                    let twin = page.twin.map(|(path, twin)| (path, twin.record));
                    records.extend([(path, page.record)].into_iter().chain(twin));
                    self.mirror.add(records).await;
                    return Ok(true);
                }
                Answer::Forbidden => {
                    return Err(Error::new(
                        ErrorKind::NotFound,
                        robots::forbidden(&url).to_string(),
                    ));
                }
                Answer::Left(target) => {
                    let detail = format!("it redirects to {target}, which is no page of the site");
                    return Err(Error::new(ErrorKind::NotFound, detail));
                }
                _ => break,
            }
        }
        Ok(false)
    }

    /// Asks the site for a page that the copy lacks. `None` if the site lacks it too.
    async fn fetch_by_path(&self, path: &str) -> Result<Option<Page>> {
        let (session, scope) = (self.session(), &self.mirror.options.client.scope);
        let is_recent = |time: &SystemTime| !is_older(*time, MISS_LIFETIME);
        if lock(&session.misses).get(path).is_some_and(is_recent) {
            return Ok(None);
        }
        let linked = {
            let index = &lock(&self.mirror.state).index;
            let redirects = index.records.get(path).into_iter().flatten().map(|it| &it.address);
            let all = redirects.chain(index.unfetched.values().map(|(address, _)| address));
            all.flat_map(|it| it.parse()).find(|url| scope.path(url).as_deref() == Some(path))
        };
        let (is_linked, mut failure) = (linked.is_some(), None);
        for url in linked.map_or_else(|| scope.guesses(path), |url| vec![url]) {
            match self.fetch(url).await {
                Ok(true) => return Ok(self.page(path)),
                Ok(false) => {}
                Err(error) if error.kind() == ErrorKind::Failed => return Err(error),
                // A bucket answers 403 for what it lacks, so a refused guess may only be wrong.
                Err(error) if !is_linked => {
                    failure.get_or_insert(Error::new(ErrorKind::NotFound, error.to_string()));
                }
                Err(error) => failure = Some(error),
            }
        }
        let misses = &mut *lock(&session.misses);
        if misses.len() >= MAX_MISSES {
            misses.clear();
        }
        misses.extend(failure.is_none().then(|| (path.to_owned(), SystemTime::now())));
        failure.map_or(Ok(None), Err)
    }

    /// Fetches the page at `path`. Not-found is said only if the site says so, or if it cannot be
    /// asked and the copy is whole.
    pub(super) async fn fetch_missing(&self, path: &str, may_be_folder: bool) -> Result<Page> {
        let is_whole = status::of(&self.mirror, self.fetching_since()).gaps.is_empty();
        let completed = lock(&self.mirror.state).index.completed;
        let whole_since = completed.filter(|_| is_whole);
        let fetched = match whole_since {
            Some(_) => briefly(self.fetch_by_path(path)).await,
            None => self.fetch_by_path(path).await,
        };
        match (fetched, whole_since) {
            (Ok(Some(page)), _) => Ok(page),
            (Ok(None), None) if may_be_folder => Err(Error::failed(
                "no page there has been fetched, but the copy of the site is not complete; read its root for the reason",
            )),
            (Ok(None), _) => Err(Error::not_found()),
            (Err(error), _) if error.kind() != ErrorKind::Failed => Err(error),
            (Err(error), Some(time)) => Err(Error::new(
                ErrorKind::NotFound,
                format!("it was not on the site {}, and now {error}", status::ago(time)),
            )),
            (Err(error), None) => {
                Err(Error::failed(format!("it is not in the copy of the site, and {error}")))
            }
        }
    }

    /// Asks the site for `page` again.
    async fn refetch(&self, page: &Page) -> Result<Page> {
        let url = page.address.parse().map_err(|_| Error::not_found())?;
        let found = self.fetch(url).await?.then(|| self.page(&page.path)).flatten();
        found.ok_or_else(|| Error::failed("the site no longer has it at that address"))
    }

    /// The text of `page` as it is served, or the section that `anchor` stands for. It blocks, and
    /// fetches the page again if its file is damaged.
    pub(super) fn open(
        &self,
        page: &Page,
        anchor: Option<&str>,
        mount: Option<&Mount>,
    ) -> Result<Item> {
        let (store, scope) = (&self.mirror.store, &self.mirror.options.client.scope);
        let repair = async {
            // Another process may have replaced the page, and removed the old file.
            self.mirror.reload().await;
            let newer = self.page(&page.path).and_then(|page| store.load_text(page.text));
            match newer {
                Some(text) => Ok(text),
                None => {
                    store.load_text(self.refetch(page).await?.text).ok_or_else(Error::not_found)
                }
            }
        };
        let damaged = |error| {
            Error::failed(format!("its copy is damaged, and cannot be fetched again: {error}"))
        };
        let stored = store.load_text(page.text);
        let markdown = stored.map_or_else(|| self.runtime.block_on(repair).map_err(damaged), Ok)?;
        let base = page.address.parse().unwrap_or_else(|_| scope.root.clone());
        let text = links::rewrite(&markdown, &base, scope, mount);
        let section = anchor.and_then(|anchor| anchor::section(&text, anchor));
        let section = section.filter(|section| section.len() < text.len()).map(str::to_owned);
        Ok(Item {
            name: page.path.rsplit('/').next().unwrap_or_default().to_owned(),
            real_path: Some(page.path.clone().into()),
            notices: section.iter().map(|_| ONE_SECTION.to_owned()).collect(),
            ..Item::text(section.unwrap_or(text))
        })
    }

    /// `page` with a notice of its origin and age. If it is old, the site is asked first.
    pub(super) async fn read(
        self: std::sync::Arc<Self>,
        page: Page,
        anchor: Option<String>,
        mount: Option<Mount>,
        is_later_part: bool,
    ) -> Result<Item> {
        let outage = lock(&self.mirror.state).outage.clone();
        let refreshed = match outage {
            _ if is_later_part || !self.mirror.is_stale(page.checked) => Ok(page.clone()),
            Some(error) => Err(error),
            None => briefly(self.refetch(&page)).await,
        };
        let failure =
            refreshed.as_ref().err().map(|error| format!(" It cannot be refreshed: {error}."));
        let page = refreshed.unwrap_or(page);
        let (age, failure) = (status::ago(page.checked), failure.unwrap_or_default());
        let origin = format!("Fetched from {} {age}.{failure}", page.address);
        let mut item =
            blocking(move |_| self.open(&page, anchor.as_deref(), mount.as_ref())).await?;
        item.notices.push(origin);
        Ok(item)
    }
}
