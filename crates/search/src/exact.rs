//! `literal` and `regex`: every line that matches, in a fixed order, found on all cores.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Instant;

use futures::StreamExt;
use resourcery_core::{
    Cancel, Catalog, Cursor, Found, Hit, Mode, Pattern, Progress, Query, Result, Unit, Units,
    blocking, lock,
};

use crate::{cores, snippet, unreadable};

/// How many units a thread takes at a time.
const BATCH: usize = 64;
/// How many shelves are asked for their units at once.
const OPENED_AT_ONCE: usize = 8;
const OUT_OF_TIME: &str =
    "The search ran out of time. Narrow it with `in`, or read the next part to go on.";

pub(crate) async fn search(catalog: &Catalog, query: &Query, deadline: Instant) -> Result<Found> {
    let pattern = catalog.pattern(&match query.mode {
        Mode::Literal => format!("(?i){}", regex_syntax::escape(&query.text)),
        _ => query.text.clone(),
    })?;
    let within = query.within.as_ref();
    let shelves = catalog.shelves().into_iter().enumerate().skip(query.from.shelf);
    let wanted: Vec<_> = shelves.filter(|(_, shelf)| shelf.overlaps(within)).collect();
    // A source that is slow to answer must leave time for the others.
    let patience = deadline.saturating_duration_since(Instant::now()) / 2;
    let opening = wanted.into_iter().map(|(index, shelf)| async move {
        let units = tokio::time::timeout(patience, shelf.units(within, None)).await;
        let mut units =
            units.unwrap_or_else(|_| Err(resourcery_core::Error::failed("it is slow to answer")));
        let gaps = match &mut units {
            Ok(units) => std::mem::take(&mut units.gaps),
            Err(error) => vec![unreadable(&shelf.name, error)],
        };
        (units.ok().map(|units| (index, units)), shelf.gaps_for(catalog, gaps))
    });
    let (mut opened, mut gaps) = (Vec::new(), Vec::new());
    let mut opening =
        futures::stream::iter(Vec::from_iter(opening)).buffered(OPENED_AT_ONCE).boxed();
    while let Some((units, more)) = opening.next().await {
        opened.extend(units);
        gaps.extend(more);
    }

    let (catalog, query) = (catalog.clone(), query.clone());
    let mut found = blocking(move |cancel| {
        Ok(scan(opened, &pattern, &query, &catalog, &cancel.until(deadline)))
    })
    .await?;
    found.gaps.append(&mut gaps);
    Ok(found)
}

/// What came of one batch.
#[derive(Default)]
struct Scanned {
    hits: Vec<(Hit, Cursor)>,
    skipped: usize,
    /// Just past its last unit that was finished.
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
            self.all.skipped += next.skipped;
            self.all.reached = next.reached.or(self.all.reached.take());
            self.all.is_cut_short = next.is_cut_short;
        }
    }
}

fn scan(
    shelves: Vec<(usize, Units)>,
    pattern: &Pattern,
    query: &Query,
    catalog: &Catalog,
    cancel: &Cancel,
) -> Found {
    let is_ahead = |(shelf, unit): &(usize, Result<Unit>)| {
        *shelf > query.from.shelf
            || query.from.order.is_empty()
            || unit.as_ref().map_or(true, |unit| {
                Unit::compare(&unit.order, &query.from.order) != Ordering::Less
            })
    };
    let units = shelves
        .into_iter()
        .flat_map(|(shelf, units)| units.iter(cancel).map(move |unit| (shelf, unit)));
    let (queue, tally) = (Mutex::new((0, units.filter(is_ahead))), Mutex::new(Tally::default()));
    let runtime = tokio::runtime::Handle::current();
    let work = || {
        let (_in_runtime, pattern) = (runtime.enter(), pattern.clone());
        loop {
            let mut queue = lock(&queue);
            let (number, batch): (usize, Vec<_>) =
                (queue.0, queue.1.by_ref().take(BATCH).collect());
            queue.0 += 1;
            drop(queue);
            let is_last = batch.len() < BATCH;
            let scanned = scan_batch(batch, &pattern, query, cancel);
            let mut tally = lock(&tally);
            tally.add(number, scanned);
            catalog.report(Progress {
                done: (tally.counted * BATCH) as u64,
                total: None,
                message: "Searching files".into(),
            });
            if tally.all.hits.len() > query.limit {
                cancel.stop();
            }
            if is_last || cancel.check().is_err() {
                return;
            }
        }
    };
    std::thread::scope(|scope| (0..cores()).for_each(|_| drop(scope.spawn(work))));

    let Scanned { mut hits, skipped, reached, .. } = std::mem::take(&mut lock(&tally).all);
    let has_more = hits.len() > query.limit;
    hits.truncate(query.limit);
    let is_late = !has_more && cancel.check().is_err();
    let rest = if has_more {
        hits.last().map(|(_, after)| after.clone())
    } else {
        reached.filter(|_| is_late)
    };
    Found {
        hits,
        rest,
        skipped,
        gaps: Vec::from_iter(is_late.then(|| OUT_OF_TIME.to_owned())),
        ..Found::default()
    }
}

fn scan_batch(
    batch: Vec<(usize, Result<Unit>)>,
    pattern: &Pattern,
    query: &Query,
    cancel: &Cancel,
) -> Scanned {
    let mut scanned = Scanned::default();
    for (shelf, unit) in batch {
        let Ok(mut unit) = unit else {
            scanned.skipped += 1;
            continue;
        };
        let is_resumed = shelf == query.from.shelf && unit.order == query.from.order;
        let passed = if is_resumed { query.from.passed } else { 0 };
        let room = (query.limit + 1).saturating_sub(scanned.hits.len());
        let outcome = matches_in(&mut unit, pattern, passed, room, cancel);
        if cancel.check().is_err() {
            scanned.is_cut_short = true;
            break;
        }
        match outcome {
            Ok(hits) => scanned.hits.extend(hits.into_iter().map(|hit| {
                let passed = hit.line.unwrap_or(u64::MAX);
                (hit, Cursor { shelf, order: unit.order.clone(), passed })
            })),
            Err(error) => scanned.skipped += usize::from(!error.is_not_found()),
        }
        scanned.reached = Some(Cursor { shelf, order: unit.order, passed: u64::MAX });
        if scanned.hits.len() > query.limit {
            break;
        }
    }
    scanned
}

/// Up to `room` of the lines after the first `passed` that match, and then its description if that does.
fn matches_in(
    unit: &mut Unit,
    pattern: &Pattern,
    passed: u64,
    room: usize,
    cancel: &Cancel,
) -> Result<Vec<Hit>> {
    if passed == u64::MAX {
        return Ok(Vec::new());
    }
    let (mut lines, has_lines) = (Vec::new(), unit.has_lines());
    let is_converted = unit.matches(pattern, cancel, |number, line| {
        if number > passed {
            lines.push((
                has_lines.then_some(number),
                snippet::around(line, pattern.find(line).unwrap_or(0)),
            ));
        }
        lines.len() < room
    })?;
    let described =
        unit.about.lines().find_map(|line| Some(snippet::around(line, pattern.find(line)?)));
    lines.extend(described.map(|snippet| (None, snippet)));
    let hit = |(line, snippet)| {
        let uri =
            if is_converted { snippet::with_view(&unit.uri, "as=text") } else { unit.uri.clone() };
        Hit { uri, title: unit.title.clone(), snippet, line }
    };
    Ok(lines.into_iter().map(hit).collect())
}
