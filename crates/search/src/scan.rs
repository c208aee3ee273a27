//! Looking at every document that may match, in a fixed order, on all cores.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Instant;

use futures::{FutureExt, StreamExt};
use resourcery_core::{Cancel, Error, FairPool, Hit, Pattern, Result, lock};

use crate::answer::Found;
use crate::cores;
use crate::corpus::{Docs, SearchDoc, TextKind};
use crate::coverage::{Coverage, OUT_OF_TIME, TOO_SLOW, reason};
use crate::indexer::Indexer;
use crate::query::{Cursor, Job};
use crate::shortlist::{RuledOut, Shortlist, shortlists};

/// How many documents a thread takes at a time.
const BATCH: usize = 64;
/// How many scopes are asked for their documents at once.
const OPENED_AT_ONCE: usize = 8;

/// The threads that all scans together may use besides their own. They are taken only if free.
static EXTRA_THREADS: LazyLock<FairPool> = LazyLock::new(|| FairPool::new(2 * (cores() - 1)));

/// What a scan looks for. Each thread has a clone.
pub(crate) trait Matcher: Clone + Sync {
    /// A document in which no line matches this has no hits.
    fn pattern(&self) -> &Pattern;

    /// Up to `room` hits after the line `passed`. Those that were found before a failure are kept.
    fn hits(
        &self,
        doc: &SearchDoc,
        passed: u64,
        room: usize,
        cancel: &Cancel,
    ) -> (Vec<Hit>, Result<TextKind>);
}

pub(crate) struct Scopes {
    /// The documents of each scope, by its index.
    opened: Vec<(usize, Docs)>,
    /// What is missing from them.
    coverage: Coverage,
    /// Absent if the server's index is a shared one.
    indexer: Option<Arc<Indexer>>,
}

/// Opens the scopes that a scan from `from` needs.
pub(crate) async fn open(job: &Job, from: &Cursor, indexer: Option<Arc<Indexer>>) -> Scopes {
    let (within, corpus) = (job.query.within.as_ref(), &job.corpus);
    let wanted =
        job.scopes.iter().enumerate().skip(from.scope).filter(|(_, scope)| scope.overlaps(within));
    // A source that is slow to answer must leave time for the others.
    let wait = job.deadline.saturating_duration_since(Instant::now()) / 2;
    let opening = Vec::from_iter(wanted.map(|(index, scope)| async move {
        let docs = tokio::time::timeout(wait, corpus.docs(scope, within, None)).await;
        let mut docs = docs.unwrap_or_else(|_| Err(Error::failed("it is slow to answer")));
        let gaps = docs
            .as_mut()
            .map_or_else(|error| scope.unreadable(error), |docs| std::mem::take(&mut docs.gaps));
        (docs.ok().map(|docs| (index, docs)), scope.visible_gaps(gaps, within))
    }));
    let (mut opened, mut coverage) = (Vec::new(), Coverage::default());
    for (docs, gaps) in
        futures::stream::iter(opening).buffered(OPENED_AT_ONCE).collect::<Vec<_>>().boxed().await
    {
        opened.extend(docs);
        coverage.add_gaps(gaps);
    }
    Scopes { opened, coverage, indexer }
}

impl Scopes {
    /// Narrows the walks that the index can. For other scopes, returns the files that it rules out.
    fn narrow(&mut self, pattern: &Pattern, job: &Job) -> HashMap<usize, RuledOut> {
        let all = self.indexer.as_ref().map(|indexer| shortlists(indexer, pattern, job));
        let (mut all, mut ruled_out) = (all.unwrap_or_default(), HashMap::new());
        for (scope, docs) in &mut self.opened {
            match all.remove(&job.scopes[*scope].id) {
                Some(Shortlist::Paths(paths)) => docs.wanted = Some(paths),
                Some(Shortlist::RuledOut(files)) => drop(ruled_out.insert(*scope, files)),
                None => {}
            }
        }
        ruled_out
    }
}

/// The result of one batch.
#[derive(Default)]
struct Scanned {
    hits: Vec<(Hit, Cursor)>,
    coverage: Coverage,
    /// The position after the last document that was finished.
    reached: Option<Cursor>,
    is_cut_short: bool,
}

/// Batches finish in any order, and count in the order that they were taken.
#[derive(Default)]
struct Tally {
    waiting: BTreeMap<usize, Scanned>,
    counted: usize,
    all: Scanned,
}

impl Tally {
    fn add(&mut self, number: usize, batch: Scanned) {
        self.waiting.insert(number, batch);
        while !self.all.is_cut_short
            && let Some(mut next) = self.waiting.remove(&self.counted)
        {
            self.counted += 1;
            self.all.hits.append(&mut next.hits);
            self.all.coverage.extend(next.coverage);
            self.all.reached = next.reached.or(self.all.reached.take());
            self.all.is_cut_short = next.is_cut_short;
        }
    }
}

/// One page of the hits from `from` on, and what was not looked at.
pub(crate) fn run(
    mut scopes: Scopes,
    matcher: &impl Matcher,
    from: &Cursor,
    job: &Job,
    cancel: &Cancel,
) -> (Found, Coverage) {
    let ruled_out = scopes.narrow(matcher.pattern(), job);
    let Scopes { opened: scopes, coverage: mut all_coverage, indexer } = scopes;
    let (query, cancel) = (&job.query, &cancel.until(job.deadline));
    let is_ahead = |(scope, doc): &(usize, SearchDoc)| {
        *scope > from.scope
            || from.order.is_empty()
            || SearchDoc::compare(&doc.order, &from.order) != Ordering::Less
    };
    let docs = scopes.into_iter().flat_map(|(scope, docs)| {
        docs.iter(cancel)
            .filter(move |doc| query.paths.admits(job.scopes[scope].group, &doc.title))
            .map(move |doc| (scope, doc))
    });
    let (queue, tally) = (Mutex::new((0, docs.filter(is_ahead))), Mutex::new(Tally::default()));
    let runtime = tokio::runtime::Handle::current();
    let work = || {
        let (_in_runtime, matcher) = (runtime.enter(), matcher.clone());
        loop {
            let mut queue = lock(&queue);
            let (number, batch): (usize, Vec<_>) =
                (queue.0, queue.1.by_ref().take(BATCH).collect());
            queue.0 += 1;
            drop(queue);
            let is_last = batch.len() < BATCH;
            let scanned = scan_batch(batch, &matcher, &ruled_out, from, job, cancel);
            let mut tally = lock(&tally);
            tally.add(number, scanned);
            job.report("Searching files", tally.counted * BATCH, None);
            if tally.all.hits.len() > query.limit {
                cancel.stop();
            }
            if is_last || cancel.check().is_err() {
                return;
            }
        }
    };
    let extra = Vec::from_iter((1..cores()).map_while(|_| EXTRA_THREADS.try_acquire(1)));
    std::thread::scope(|scope| {
        // If the system has no thread to give, this one does all the work.
        extra.iter().for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, work)));
        work();
    });
    // Not before the scan, which would have to share the cores.
    indexer.iter().for_each(|indexer| indexer.refresh(job));

    let Scanned { mut hits, coverage, reached, .. } = std::mem::take(&mut lock(&tally).all);
    let has_more = hits.len() > query.limit;
    hits.truncate(query.limit);
    let is_late = !has_more && cancel.check().is_err();
    let rest = if has_more {
        hits.last().map(|(_, after)| after.clone())
    } else {
        reached.filter(|_| is_late)
    };
    let gaps = Vec::from_iter(is_late.then(|| OUT_OF_TIME.to_owned()));
    all_coverage.extend(coverage);
    (Found { hits, rest, gaps, ..Found::default() }, all_coverage)
}

fn scan_batch(
    batch: Vec<(usize, SearchDoc)>,
    matcher: &impl Matcher,
    ruled_out: &HashMap<usize, RuledOut>,
    from: &Cursor,
    job: &Job,
    cancel: &Cancel,
) -> Scanned {
    let (mut scanned, query) = (Scanned::default(), &job.query);
    for (scope, doc) in batch {
        let is_resumed = scope == from.scope && doc.order == from.order;
        let passed = if is_resumed { from.passed } else { 0 };
        let (room, started) =
            ((query.limit + 1).saturating_sub(scanned.hits.len()), Instant::now());
        let (mut hits, mut outcome) = match ruled_out.get(&scope).and_then(|all| all.kind_of(&doc))
        {
            Some(kind) => (Vec::new(), Ok(kind)),
            None => matcher.hits(&doc, passed, room, cancel),
        };
        if !hits.is_empty() && job.is_repeat(&doc, cancel) {
            // Its description is its own.
            hits.retain(|hit| hit.line.is_none());
        }
        scanned.is_cut_short = cancel.check().is_err();
        if scanned.is_cut_short && outcome.is_err() {
            if started.elapsed() < job.too_slow() {
                break;
            }
            // The next page would get stuck on this document too, so it starts after the document.
            outcome = Err(Error::failed(TOO_SLOW));
        }
        scanned.hits.extend(hits.into_iter().map(|hit| {
            let passed = hit.line.unwrap_or(u64::MAX);
            (hit, Cursor { scope, order: doc.order.clone(), passed, ..Cursor::default() })
        }));
        let coverage = &mut scanned.coverage;
        match outcome {
            Ok(kind) => {
                coverage.has_text |= kind.has_text();
                if TextKind::INCOMPLETE.contains(&kind) {
                    coverage.incomplete.entry(kind).or_insert(doc.uri);
                }
            }
            Err(error) if error.is_not_found() => {}
            Err(error) => coverage.skip(&doc.uri, &reason(&error)),
        }
        scanned.reached =
            Some(Cursor { scope, order: doc.order, passed: u64::MAX, ..Cursor::default() });
        if scanned.is_cut_short || scanned.hits.len() > query.limit {
            break;
        }
    }
    scanned
}
