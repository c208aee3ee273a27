//! One run over a site: it starts or resumes a pass, and fetches all that the pass still lacks.
//!
//! A pass takes the pages of `llms.txt`, else of the sitemaps too, else all that links lead to.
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

use super::graph::Graph;
use super::index::{Index, Reason, Record, TextKind};
use super::lists::{self, Kind, Listed};
use super::mirror::{Mirror, State};
use super::scope::{Scope, is_auxiliary, stem};
use super::start::{self, Start};
use super::visit::{Answer, Fetched, Visitor};

/// More than there are requests at once, so that pages are converted while others are fetched.
const VISITS_AT_ONCE: usize = 10;
const SAVE_INTERVAL: Duration = Duration::from_millis(500);
/// Saving without news shows other processes that this one is alive.
const IDLE_SAVE_INTERVAL: Duration = Duration::from_secs(30);
/// After this many failures of the server in a row, the run stops and leaves the site in peace.
const MAX_FAILURES_IN_A_ROW: usize = 20;
/// How many addresses are tried for each page that the copy may have.
const ADDRESSES_PER_PAGE: usize = 5;
/// A list is complete if it has at least this many pages for each linked page that it lacks.
const LISTED_PER_UNLISTED: usize = 3;

struct Crawl<'a> {
    mirror: &'a Mirror,
    scope: &'a Scope,
    queue: VecDeque<Url>,
    /// The keys of the addresses that this pass has queued or fetched.
    seen: HashSet<String>,
    graph: Graph,
    /// The paths that the site's lists name.
    listed: HashSet<String>,
    has_failed_list: bool,
    /// The links that wait until the lists prove incomplete. `None` once links are followed.
    held: Option<Vec<Url>>,
    /// The number of pages and their bytes.
    size: (usize, u64),
    /// How many pages have answered in this run.
    answered: usize,
    /// How many addresses an earlier run of this pass has fetched.
    skipped: usize,
    failures_in_a_row: usize,
    /// The pages that have gone, each with the redirect or the reason that replaces it.
    removals: Vec<(Url, Result<Record, Reason>)>,
}

pub(super) fn max_addresses(mirror: &Mirror) -> usize {
    mirror.options.max_pages.max(1000).saturating_mul(ADDRESSES_PER_PAGE)
}

/// Fails if the site gives nothing, or stops answering. The pass is then left to be resumed.
pub(super) async fn run(mirror: &Arc<Mirror>, visitor: Visitor<'_>) -> Result<()> {
    let began = SystemTime::now();
    visitor.robots().await?;
    let read_lists = |kind| lists::read(visitor, kind, max_addresses(mirror));
    let (start, listed) = join(start::fetch(visitor), read_lists(Kind::LlmsTxt)).await;
    let (problem, mut crawl) = (start::problem(&start), Crawl::new(mirror));
    // A real page in the old place shows that the site is up, however many others have gone.
    let is_up = start.last().is_some_and(|(url, answer)| {
        matches!(answer, Ok(Answer::Page(page)) if !page.is_catch_all)
            && mirror.record(url).is_some()
    });
    let old_start = Vec::from_iter(start.iter().filter_map(|(url, _)| mirror.record(url)));
    crawl.begin(start, began);
    crawl.add_listed(listed?);
    crawl.fetch_all(mirror, visitor).await?;
    if !crawl.are_lists_complete() {
        crawl.add_listed(read_lists(Kind::Sitemap).await?);
        crawl.fetch_all(mirror, visitor).await?;
    }
    if !crawl.are_lists_complete() {
        crawl.follow_links();
        crawl.fetch_all(mirror, visitor).await?;
    }
    // Nothing shows which pages the site still has, so each is asked for.
    if crawl.has_failed_list || crawl.answered + crawl.skipped <= 1 {
        crawl.add_known();
        crawl.fetch_all(mirror, visitor).await?;
    }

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
        let index = &lock(&mirror.state).index;
        Self {
            mirror,
            scope: &mirror.options.client.scope,
            queue: VecDeque::new(),
            seen: HashSet::new(),
            // Those of the last pass are still there, and may all have been replaced.
            graph: Graph::new(&index.targets, max_addresses(mirror).saturating_mul(2)),
            listed: HashSet::new(),
            has_failed_list: false,
            held: Some(Vec::new()),
            size: index.size(),
            answered: 0,
            skipped: 0,
            failures_in_a_row: 0,
            removals: Vec::new(),
        }
    }

    fn begin(&mut self, start: Start, now: SystemTime) {
        let state = &mut *lock(&self.mirror.state);
        let index = &mut state.index;
        let resumed = index.began.filter(|began| !self.mirror.is_stale(*began));
        (index.began, index.is_cut) = (resumed.or(Some(now)), false);
        self.seen.extend(start.iter().map(|(url, _)| self.scope.key(url)));
        self.add(index, self.scope.root.clone());
        for (url, mut answer) in start {
            // An app that shows its first page at every address still has that page.
            if let Ok(Answer::Page(page)) = &mut answer {
                page.is_catch_all = false;
            }
            self.take(state, url, answer);
        }
    }

    fn add_listed(&mut self, Listed { pages, failures, is_cut }: Listed) {
        let index = &mut lock(&self.mirror.state).index;
        index.is_cut |= is_cut;
        self.has_failed_list |= !failures.is_empty();
        for (url, error) in failures {
            self.seen.insert(self.scope.key(&url));
            self.note(index, &url, Reason::Failed(error.to_string()));
        }
        for url in pages {
            self.listed.extend(self.scope.path(&url).filter(|path| path != "index.md"));
            self.add(index, url);
        }
    }

    fn add_known(&mut self) {
        let index = &mut lock(&self.mirror.state).index;
        let known = Vec::from_iter(index.records.values().flatten().filter_map(Record::url));
        known.into_iter().for_each(|url| self.add(index, url));
    }

    fn follow_links(&mut self) {
        let index = &mut lock(&self.mirror.state).index;
        self.held.take().into_iter().flatten().for_each(|url| self.add(index, url));
    }

    /// One link to each page that is linked to, but that this pass has not taken.
    fn unlisted(&self, index: &Index) -> Vec<&Url> {
        let is_taken = |records: &[Record]| records.iter().any(|it| self.seen.contains(&it.key));
        let taken = index.records.iter().filter(|(_, records)| is_taken(records));
        let paths = taken.map(|(path, _)| path).chain(&self.listed);
        let mut met = HashSet::<String>::from_iter(paths.map(|path| stem(path).to_owned()));
        let links =
            self.held.iter().flatten().filter(|url| !self.seen.contains(&self.scope.key(url)));
        links
            .filter(|url| self.scope.path(url).is_some_and(|it| met.insert(stem(&it).to_owned())))
            .collect()
    }

    /// Whether the site's links bear its lists out: they lead to listed pages, and to few others.
    fn are_lists_complete(&self) -> bool {
        let index = &lock(&self.mirror.state).index;
        let found = self.listed.iter().filter(|path| index.records.contains_key(*path));
        let found = HashSet::<&str>::from_iter(found.map(|path| stem(path)));
        let mut linked = self.held.iter().flatten().filter_map(|url| self.scope.path(url));
        !self.mirror.options.follows_links
            && linked.any(|path| found.contains(stem(&path)))
            && self.unlisted(index).len() * LISTED_PER_UNLISTED <= found.len()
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
        index.unfetched.insert(self.scope.key(url), (url.to_string(), reason));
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
            let is_in_pass = |time: SystemTime| Some(time) >= index.began;
            let is_gone = matches!(
                index.unfetched.get(&self.scope.key(&url)),
                Some((_, Reason::Gone(time))) if is_in_pass(*time)
            );
            match self.record(index, &url) {
                Some(record) if record.is_followed && is_in_pass(record.checked) => {
                    self.skipped += 1;
                    index.unfetched.remove(&record.key);
                    self.follow(index, &record);
                }
                None if is_gone => {}
                _ if self.has_room(index, &url) => return Some(url),
                _ => self.note(index, &url, Reason::LeftOut),
            }
        }
        None
    }

    fn record(&self, index: &Index, url: &Url) -> Option<Record> {
        index.find(&self.scope.path(url)?, &self.scope.key(url)).cloned()
    }

    fn set_links(&mut self, index: &mut Index, record: &mut Record, links: Vec<String>) {
        let (links, is_whole) = self.graph.number(&mut index.targets, self.scope, links);
        record.links = links;
        // A 304 would hide the links that there was no room for.
        record.is_followed &= is_whole;
        index.is_cut |= !is_whole;
    }

    /// Queues the twin of `record` or the target of its redirect, and queues or holds its links.
    fn follow(&mut self, index: &mut Index, record: &Record) {
        let twins = record.leads_to.iter().flat_map(|path| index.markdown(path));
        let mut next = Vec::from_iter(twins.filter_map(Record::url));
        if record.text.is_none() {
            next.extend(record.links.urls(&index.targets));
        }
        let links = self.graph.follow(&index.targets, &record.links);
        self.held.as_mut().unwrap_or(&mut next).extend(links);
        next.into_iter().for_each(|url| self.add(index, url));
    }

    fn take(&mut self, state: &mut State, url: Url, answer: Result<Answer>) {
        let Some(path) = self.scope.path(&url) else { return };
        let replacement = match answer {
            Ok(Answer::Page(page)) if !page.is_catch_all => {
                return self.take_page(state, &url, &path, *page);
            }
            Err(error) => {
                if let Some(old) = self.record(&state.index, &url) {
                    self.follow(&mut state.index, &old);
                }
                return self.note(&mut state.index, &url, Reason::Failed(error.to_string()));
            }
            Ok(Answer::Moved(mut record, target)) => {
                self.set_links(&mut state.index, &mut record, vec![target.into()]);
                self.follow(&mut state.index, &record);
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
        let twin = twin.map(|(path, twin)| (path, twin.record, twin.links));
        // The twin comes first, so that its page does not queue it.
        for (path, mut record, links) in twin.into_iter().chain([(path.to_owned(), record, links)])
        {
            state.index.unfetched.remove(&record.key);
            self.seen.insert(record.key.clone());
            if let Some(links) = links {
                self.set_links(&mut state.index, &mut record, links);
            }
            self.follow(&mut state.index, &record);
            state.put(&path, record);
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

    /// Ends the pass, and drops what it has not reached. Returns the digests of the texts in use.
    fn complete(mut self) -> HashSet<u64> {
        let state = &mut *lock(&self.mirror.state);
        for (url, replacement) in std::mem::take(&mut self.removals) {
            self.replace(state, &url, replacement);
        }
        let index = &mut state.index;
        index.records.retain(|_, records| {
            let before = records.len();
            records.retain(|record| self.seen.contains(&record.key));
            state.has_changed |= records.len() < before;
            !records.is_empty()
        });
        index.unfetched.retain(|key, _| self.seen.contains(key));
        self.unlisted(index).into_iter().for_each(|url| self.note(index, url, Reason::Unlisted));
        self.graph.remove_unused(&mut index.targets);
        state.index.completed = state.index.began;
        state.index.records.values().flatten().filter_map(|it| Some(it.text?.digest)).collect()
    }
}
