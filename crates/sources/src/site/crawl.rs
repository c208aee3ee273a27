//! One run over a site: it starts or resumes a pass, and fetches all that the pass still lacks.
//!
//! A pass asks again for every known address, and follows the links of what is new or changed.
//! What has gone is removed only at the end, once it is clear that the site itself is up.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::StreamExt;
use futures::future::join;
use futures::stream::FuturesUnordered;
use resourcery_core::{Error, ErrorKind, Result, blocking, lock};
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::index::{Index, MAX_REDIRECTS, Reason, Record, TextKind, is_older};
use super::lists::{self, Listed};
use super::mirror::{Mirror, State};
use super::scope::{Scope, is_auxiliary};
use super::visit::{Answer, Fetched, Visitor};
use crate::web::robots;

/// More than there are requests at once, so that pages are converted while others are fetched.
const VISITS_AT_ONCE: usize = 10;
const SAVE_INTERVAL: Duration = Duration::from_millis(500);
/// Saving without news shows other processes that this one is alive.
const IDLE_SAVE_INTERVAL: Duration = Duration::from_secs(30);
/// After this many failures of the server in a row, the run stops and leaves the site in peace.
const MAX_FAILURES_IN_A_ROW: usize = 20;
/// How many addresses are tried for each page that the copy may have.
const ADDRESSES_PER_PAGE: usize = 5;
/// A broken link is tried again for this long, since the page that has it may never change.
const RETRY_GONE_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const MAX_REMEMBERED_LINKS: usize = 200_000;

struct Crawl<'a> {
    mirror: &'a Mirror,
    scope: &'a Scope,
    queue: VecDeque<Url>,
    /// The keys of the addresses that this pass has queued or fetched.
    seen: HashSet<String>,
    /// Links as they were spelled. Navigation repeats on every page, and need not be parsed again.
    links: HashSet<String>,
    /// The number of pages and their bytes.
    size: (usize, u64),
    /// How many pages have answered in this run.
    answered: usize,
    failures_in_a_row: usize,
    /// The pages that have gone, each with the redirect or the reason that replaces it.
    removals: Vec<(Url, Result<Record, Reason>)>,
}

/// The addresses that `url` leads through, with their answers.
pub(super) type Start = Vec<(Url, Result<Answer>)>;

pub(super) fn max_addresses(mirror: &Mirror) -> usize {
    mirror.options.max_pages.max(1000).saturating_mul(ADDRESSES_PER_PAGE)
}

/// Fetches the first page, through any redirects.
pub(super) async fn start(visitor: Visitor<'_>) -> Start {
    let scope = visitor.scope();
    let mut url = scope.path(&scope.start).map_or(&scope.root, |_| &scope.start).clone();
    let mut chain = Start::new();
    while chain.len() <= MAX_REDIRECTS {
        let mut answer = visitor.visit(&url).await;
        // Some servers do not take a folder to mean its index.
        if matches!(answer, Ok(Answer::Gone(_)))
            && let Ok(index) = scope.root.join("index.html")
            && scope.key(&index) == scope.key(&url)
        {
            answer = visitor.visit(&index).await;
        }
        let next = if let Ok(Answer::Moved(_, next)) = &answer { Some(next.clone()) } else { None };
        chain.push((url, answer));
        let Some(next) = next else { break };
        url = next;
    }
    chain
}

/// Why the first page is no page, if it is none.
pub(super) fn start_problem(start: &Start) -> Option<Error> {
    let (url, answer) = start.last()?;
    Some(Error::failed(match answer {
        Ok(Answer::Page(_)) => return None,
        Ok(Answer::Moved(..)) => format!("{url} redirects in a circle"),
        Ok(Answer::Left(target)) => {
            format!("{url} redirects to {target}, which is outside `url`; set `url` to that")
        }
        Ok(Answer::Gone(why)) => format!("there is no page at {url}: {why}; check `url`"),
        Ok(Answer::Forbidden) => robots::forbidden(url).to_string(),
        Err(error) => error.to_string(),
    }))
}

/// Fails if the site gives nothing, or stops answering. The pass is then left to be resumed.
pub(super) async fn run(mirror: &Arc<Mirror>, visitor: Visitor<'_>) -> Result<()> {
    let began = SystemTime::now();
    visitor.robots().await?;
    let (start, listed) = join(start(visitor), lists::read(visitor, max_addresses(mirror))).await;
    let (problem, mut crawl) = (start_problem(&start), Crawl::new(mirror));
    // A real page in the old place shows that the site is up, however many others have gone.
    let is_up = start.last().is_some_and(|(url, answer)| {
        matches!(answer, Ok(Answer::Page(page)) if !page.is_catch_all)
            && mirror.record(url).is_some()
    });
    let old_start = Vec::from_iter(start.iter().filter_map(|(url, _)| mirror.record(url)));
    crawl.begin(start, listed?, began);
    crawl.fetch_all(mirror, visitor).await?;

    // A failed deployment answers 404 to everything, or the same page, or leads to a login.
    let is_down = match crawl.answered {
        0 => !crawl.removals.is_empty() || !old_start.is_empty() || crawl.size.0 == 0,
        1 => !crawl.removals.is_empty() && !is_up,
        _ => false,
    };
    if is_down {
        let state = &mut *lock(&mirror.state);
        for record in old_start {
            let path = record.url().and_then(|url| crawl.scope.path(&url));
            path.inspect(|path| state.put(path, record));
        }
        return Err(problem.unwrap_or_else(|| Error::failed("the site has none of its pages now")));
    }
    let (digests, store) = (crawl.complete(), mirror.store.clone());
    mirror.save().await;
    blocking(move |_| {
        store.remove_unused(&digests, began);
        Ok(())
    })
    .await
}

impl<'a> Crawl<'a> {
    fn new(mirror: &'a Mirror) -> Self {
        Self {
            mirror,
            scope: &mirror.options.client.scope,
            queue: VecDeque::new(),
            seen: HashSet::new(),
            links: HashSet::new(),
            size: lock(&mirror.state).index.size(),
            answered: 0,
            failures_in_a_row: 0,
            removals: Vec::new(),
        }
    }

    /// Queues what is new before what is known, and of that the oldest first.
    fn begin(&mut self, start: Start, listed: Listed, now: SystemTime) {
        let state = &mut *lock(&self.mirror.state);
        let index = &mut state.index;
        let resumed = index.began.filter(|began| !self.mirror.is_stale(*began));
        index.is_cut = listed.is_cut || (index.is_cut && resumed.is_some());
        let began = *index.began.insert(resumed.unwrap_or(now));
        let is_done = |record: &&Record| record.is_followed && record.checked >= began;
        let (done, mut old): (Vec<_>, Vec<_>) = index.records.values().flatten().partition(is_done);
        self.seen.extend(done.iter().map(|record| record.key.clone()));
        self.seen.extend(start.iter().map(|(url, _)| self.scope.key(url)));
        old.sort_by_key(|record| record.checked);
        let old = Vec::from_iter(old.iter().filter_map(|record| record.url()));

        let mut retried = Vec::new();
        index.unfetched.retain(|key, (address, reason)| {
            let url = address.parse().ok().filter(|url| self.scope.path(url).is_some());
            match reason {
                Reason::Gone(since) if is_older(*since, RETRY_GONE_FOR) => false,
                Reason::Gone(_) if resumed.is_some() => self.seen.insert(key.clone()),
                _ if self.seen.contains(key) => false,
                _ => url.map(|url| retried.push(url)).is_some(),
            }
        });
        for (url, error) in listed.failures {
            self.note(index, &url, Reason::Failed(error.to_string()));
        }
        let is_new = |url: &Url| {
            self.scope
                .path(url)
                .is_some_and(|path| index.find(&path, &self.scope.key(url)).is_none())
        };
        let (new, known): (Vec<_>, Vec<_>) = listed.pages.into_iter().partition(is_new);
        let root = self.scope.root.clone();
        for url in new.into_iter().chain(retried).chain(old).chain(known).chain([root]) {
            self.add(index, url);
        }
        for (url, mut answer) in start {
            // An app that shows its first page at every address still has that page.
            if let Ok(Answer::Page(page)) = &mut answer {
                page.is_catch_all = false;
            }
            self.take(state, url, answer);
        }
    }

    async fn fetch_all(&mut self, mirror: &Arc<Mirror>, visitor: Visitor<'_>) -> Result<()> {
        let (mut visits, mut saved, mut has_unsaved) =
            (FuturesUnordered::new(), Instant::now(), true);
        loop {
            while visits.len() < VISITS_AT_ONCE
                && let Some(url) = self.next()
            {
                visits.push(async move {
                    let answer = visitor.visit(&url).await;
                    (url, answer)
                });
            }
            let interval = if has_unsaved { SAVE_INTERVAL } else { IDLE_SAVE_INTERVAL };
            match timeout_at(saved + interval, visits.next()).await {
                Ok(None) => return Ok(()),
                Ok(Some((url, answer))) => {
                    self.count_failures(&url, &answer)?;
                    self.take(&mut lock(&mirror.state), url, answer);
                    has_unsaved = true;
                }
                Err(_) => {}
            }
            if saved.elapsed() >= interval {
                mirror.save().await;
                (saved, has_unsaved) = (Instant::now(), false);
            }
        }
    }

    /// Fails once the server seems to be down. A page that has failed before does not count, or
    /// some broken pages would stop every run.
    fn count_failures(&mut self, url: &Url, answer: &Result<Answer>) -> Result<()> {
        let Some(error) = answer.as_ref().err().filter(|it| it.kind() == ErrorKind::Failed) else {
            self.failures_in_a_row = 0;
            return Ok(());
        };
        let unfetched = &lock(&self.mirror.state).index.unfetched;
        let has_failed =
            matches!(unfetched.get(&self.scope.key(url)), Some((_, Reason::Failed(_))));
        self.failures_in_a_row += usize::from(!has_failed);
        if self.failures_in_a_row < MAX_FAILURES_IN_A_ROW { Ok(()) } else { Err(error.clone()) }
    }

    fn note(&self, index: &mut Index, url: &Url, reason: Reason) {
        let entry = index.unfetched.entry(self.scope.key(url));
        let (_, own) = entry.or_insert_with(|| (url.to_string(), Reason::Pending));
        if !matches!((&*own, &reason), (Reason::Gone(_), Reason::Gone(_))) {
            *own = reason;
        }
    }

    fn add(&mut self, index: &mut Index, url: Url) {
        let Some(path) = self.scope.path(&url) else { return };
        let key = self.scope.key(&url);
        let is_known = index.find(&path, &key).is_some();
        if self.seen.contains(&key) || (is_auxiliary(&path) && !is_known) {
            return;
        } else if !is_known && self.seen.len() >= max_addresses(self.mirror) {
            index.is_cut = true;
            return;
        } else if !is_known {
            index
                .unfetched
                .entry(key.clone())
                .or_insert_with(|| (url.to_string(), Reason::Pending));
        }
        self.seen.insert(key);
        self.queue.push_back(url);
    }

    /// Whether the copy has room for the page at `url`, or has that page already.
    fn has_room(&self, index: &Index, url: &Url) -> bool {
        !self.mirror.is_full(self.size)
            || self.scope.path(url).is_some_and(|path| index.records.contains_key(&path))
    }

    fn next(&mut self) -> Option<Url> {
        let index = &mut lock(&self.mirror.state).index;
        while let Some(url) = self.queue.pop_front() {
            if self.has_room(index, &url) {
                return Some(url);
            }
            self.note(index, &url, Reason::LeftOut);
        }
        None
    }

    fn take(&mut self, state: &mut State, url: Url, answer: Result<Answer>) {
        let Some(path) = self.scope.path(&url) else { return };
        let replacement = match answer {
            Ok(Answer::Page(page)) if !page.is_catch_all => {
                return self.take_page(state, &url, &path, *page);
            }
            Err(error) => {
                return self.note(&mut state.index, &url, Reason::Failed(error.to_string()));
            }
            Ok(Answer::Moved(record, target)) => {
                self.add(&mut state.index, target);
                Ok(record)
            }
            Ok(Answer::Forbidden) => Err(Reason::Forbidden),
            Ok(_) => Err(Reason::Gone(SystemTime::now())),
        };
        match state.index.find(&path, &self.scope.key(&url)).is_some_and(|it| it.text.is_some()) {
            true => self.removals.push((url, replacement)),
            false => self.replace(state, &url, replacement),
        }
    }

    fn take_page(&mut self, state: &mut State, url: &Url, path: &str, page: Fetched) {
        let Fetched { record, twin, links, .. } = page;
        self.answered += 1;
        if !self.has_room(&state.index, url) {
            return self.note(&mut state.index, url, Reason::LeftOut);
        }
        let is_new = |path: &str| state.index.page(path).is_none();
        if let Some(text) = record.text.filter(|text| text.kind != TextKind::Auxiliary)
            && is_new(path)
            && record.leads_to.as_deref().is_none_or(is_new)
        {
            self.size = (self.size.0 + 1, self.size.1 + text.size);
        }
        state.index.unfetched.remove(&self.scope.key(url));
        for (path, record) in [(path.to_owned(), record)].into_iter().chain(twin) {
            state.index.unfetched.remove(&record.key);
            self.seen.insert(record.key.clone());
            state.put(&path, record);
        }
        if self.links.len() > MAX_REMEMBERED_LINKS {
            self.links.clear();
        }
        for link in links {
            if !self.links.contains(&link) {
                link.parse().into_iter().for_each(|url| self.add(&mut state.index, url));
                self.links.insert(link);
            }
        }
    }

    /// Records that `url` has no page, but a redirect or a reason.
    fn replace(&self, state: &mut State, url: &Url, replacement: Result<Record, Reason>) {
        let (Some(path), key) = (self.scope.path(url), self.scope.key(url)) else { return };
        match &replacement {
            Ok(_) => drop(state.index.unfetched.remove(&key)),
            Err(reason) => self.note(&mut state.index, url, reason.clone()),
        }
        state.has_changed |= state.index.replace(&path, &key, replacement.ok());
    }

    /// Ends the pass. Returns the digests of the texts that are still in use.
    fn complete(mut self) -> HashSet<u64> {
        let state = &mut *lock(&self.mirror.state);
        for (url, replacement) in std::mem::take(&mut self.removals) {
            self.replace(state, &url, replacement);
        }
        state.index.completed = state.index.began;
        state.index.records.values().flatten().filter_map(|it| Some(it.text?.digest)).collect()
    }
}
