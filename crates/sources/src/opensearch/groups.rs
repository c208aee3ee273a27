//! The cluster's groups as entries that stand for many.
//!
//! A group becomes a line of JSON with its keys and its lowest values, which carries its counts and
//! sums, and another with its highest values. Documents that could not be grouped follow as they are.

use resourcery_core::{Cancel, Entries, Error, Log, LogChunks, Partial, Result, TimeUnit};
use resourcery_loglines::{Entry, Level};
use serde_json::{Map, Value, json};

use super::clock::millisecond;
use super::dsl::{self, doc_count, metric};
use super::grouping::{Grouping, Measure};
use super::hits::{Order, PAGE_SIZE, Page, Selection, push};
use super::mapping::Field;
use super::pages::Pages;

/// The buckets of one response. Older clusters allow 10,000.
const MAX_BUCKETS: usize = 8000;
/// An estimate takes tens of kilobytes for each group in each shard, so a page has only this many.
const MAX_ESTIMATES: usize = 200;
/// How many of its largest groups each shard gives, if not all are fetched.
const SHARD_GROUPS: u64 = 10_000;

pub(super) struct GroupLog {
    grouping: Grouping,
    selection: Selection,
    /// What each bucket is split into: a level and a stream's position, and their query.
    splits: Vec<(Option<Level>, usize, Value)>,
    /// The documents that are read instead of grouped.
    unseen: Option<(Selection, Pages)>,

    pages: Pages,
}

impl GroupLog {
    pub(super) fn new(grouping: Grouping, mut selection: Selection) -> Self {
        let indices = selection.indices.clone();
        let mut levels =
            if grouping.by_level { indices.levels.each() } else { vec![(None, dsl::all([]))] };
        levels.retain(|(level, _)| !grouping.absent_levels.contains(level));
        let mut splits = Vec::new();
        for stream in 0..if grouping.by_stream { indices.streams.len() } else { 1 } {
            let own = grouping.by_stream.then(|| indices.in_stream(stream));
            let split = |(level, query): &(_, Value)| {
                (*level, stream, dsl::all(own.iter().chain([query]).cloned()))
            };
            splits.extend(levels.iter().map(split));
        }
        let unseen =
            (!grouping.unseen.is_empty()).then(|| dsl::any(grouping.unseen.iter().cloned()));
        let log = unseen.clone().map(|query| (selection.with(query), Pages::default()));
        selection.queries.extend(unseen.map(dsl::not));
        Self { grouping, selection, splits, unseen: log, pages: Pages::default() }
    }

    fn is_split(&self) -> bool {
        self.grouping.by_level || self.grouping.by_stream
    }

    /// The aggregations within each bucket.
    fn measures(&self) -> Value {
        let (Grouping { measures, numbers, keys, unit, .. }, clock) =
            (&self.grouping, &self.selection.indices.clock);
        let mut asked = json!({});
        for (at, field) in numbers.iter().enumerate() {
            asked[format!("number{at}")] = metric("stats", &field.indexed);
        }
        if self.grouping.has_time_range {
            (asked["first"], asked["last"]) = (clock.extreme(false), clock.extreme(true));
        }
        // Each group takes 8 bytes in the cluster for each value up to the threshold.
        let threshold =
            if keys.is_empty() && unit.is_none() && self.splits.len() == 1 { 40_000 } else { 3000 };
        for (at, measure) in measures.iter().enumerate() {
            asked[format!("measure{at}")] = match measure {
                Measure::Present(name) => json!({ "filter": dsl::exists(name) }),
                Measure::Distinct(field) => {
                    json!({ "cardinality": { "field": field.indexed, "precision_threshold": threshold } })
                }
                Measure::Percentile(field, percent) => {
                    json!({ "percentiles": { "field": field.indexed, "percents": [percent], "keyed": false } })
                }
                _ => continue,
            };
        }
        if !self.is_split() {
            return asked;
        }
        let queries = Vec::from_iter(self.splits.iter().map(|(.., query)| query));
        json!({ "splits": { "filters": { "filters": queries }, "aggs": asked } })
    }

    /// Some buckets, each with the keys `0`, `1` and so on, and where the next ones start.
    async fn buckets(&self, from: Option<&[u8]>) -> Result<(Vec<Value>, Option<Vec<u8>>)> {
        let (Grouping { keys, unit, top, .. }, indices) = (&self.grouping, &self.selection.indices);
        let (query, measures) = (self.selection.query(), self.measures());
        let taken = |buckets: &mut Value| {
            buckets["buckets"].as_array_mut().map(std::mem::take).unwrap_or_default()
        };
        let key = |(at, field): (usize, &Field)| json!({ at.to_string(): { "terms": { "field": field.indexed, "missing_bucket": true } } });
        let time = unit.map(|unit| {
            json!({ "time": { "date_histogram": { "field": indices.clock.name, "calendar_interval": interval(unit), "missing_bucket": true } } })
        });
        let sources = Vec::from_iter(time.into_iter().chain(keys.iter().enumerate().map(key)));
        if sources.is_empty() {
            let (rows, mut found) = indices.aggregate(query, measures).await?;
            found["doc_count"] = rows.into();
            return Ok((vec![found], None));
        } else if let Some(size) = top {
            let field = &keys[0].indexed;
            let terms = json!({ "field": field, "size": size, "shard_size": SHARD_GROUPS, "collect_mode": "breadth_first" });
            let missing = json!({ "filter": dsl::not(dsl::exists(field)), "aggs": measures });
            let (_, mut found) = indices
                .aggregate(
                    query,
                    json!({ "top": { "terms": terms, "aggs": measures }, "missing": missing }),
                )
                .await?;
            let mut buckets = taken(&mut found["top"]);
            buckets.iter_mut().for_each(|bucket| bucket["key"] = json!({ "0": bucket["key"] }));
            buckets.push(found["missing"].take());
            return Ok((buckets, None));
        }
        let size = match self.grouping.estimates() {
            0 => MAX_BUCKETS / (1 + self.splits.len()),
            estimates => MAX_ESTIMATES / (estimates * self.splits.len()),
        };
        let size = size.max(1);
        let mut composite = json!({ "size": size, "sources": sources });
        if let Some(from) = from {
            composite["after"] = serde_json::from_slice(from).map_err(|_| Error::changed())?;
        }
        let body = json!({ "size": 0, "query": query, "aggs": { "groups": { "composite": composite, "aggs": measures } } });
        let mut found = indices.search(body).await?.aggregations;
        let buckets = taken(&mut found["groups"]);
        let next =
            (buckets.len() >= size).then(|| found["groups"]["after_key"].to_string().into_bytes());
        Ok((buckets, next))
    }

    async fn page(&self, from: Option<&[u8]>) -> Result<Page> {
        let ((buckets, next), mut entries) =
            (self.buckets(from).await?, self.selection.no_entries());
        for bucket in &buckets {
            for (at, (level, stream, _)) in self.splits.iter().enumerate() {
                let group = if self.is_split() { &bucket["splits"]["buckets"][at] } else { bucket };
                if doc_count(group) > 0 {
                    self.add(&mut entries, &bucket["key"], group, *level, *stream);
                }
            }
        }
        Ok((entries, next))
    }

    fn add(
        &self,
        entries: &mut Entries,
        key: &Value,
        group: &Value,
        level: Option<Level>,
        stream: usize,
    ) {
        let (Grouping { keys, numbers, has_time_range, .. }, clock) =
            (&self.grouping, &self.selection.indices.clock);
        let mut partials = self.partials(group, level);
        let has_range = *has_time_range || !numbers.is_empty();
        for (end, time_end) in
            [("min", "first"), ("max", "last")].into_iter().take(1 + usize::from(has_range))
        {
            let time = clock.extreme_time(&group[time_end]).or_else(|| millisecond(&key["time"]));
            let mut line =
                Map::from_iter(time.map(|time| (clock.name.clone(), time.to_string().into())));
            for (at, field) in numbers.iter().enumerate() {
                line.insert(
                    field.name.clone(),
                    field.as_written(&group[format!("number{at}")][end]),
                );
            }
            for (at, field) in keys.iter().enumerate() {
                line.insert(field.name.clone(), field.as_written(&key[at.to_string()]));
            }
            let line = Value::Object(line).to_string();
            if !self.selection.shows_literals(&line) {
                return;
            }
            push(entries, &line, Entry::new(0..0, time, level), stream);
            let nothing = partials.iter().map(|own| own.map(|_| Partial::default())).collect();
            entries.partials.push(std::mem::replace(&mut partials, nothing));
        }
    }

    fn partials(&self, group: &Value, level: Option<Level>) -> Vec<Option<Partial>> {
        let partial = |(at, measure): (usize, &Measure)| {
            let own = &group[format!("measure{at}")];
            let stats = |field| {
                let at =
                    self.grouping.numbers.iter().position(|own| own == field).unwrap_or_default();
                &group[format!("number{at}")]
            };
            let (count, value) = match measure {
                Measure::Cells => return None,
                Measure::Rows => (Some(doc_count(group)), None),
                Measure::Leveled => (level.map(|_| doc_count(group)), None),
                Measure::Present(_) => (Some(doc_count(own)), None),
                Measure::Distinct(_) => (Some(1), own["value"].as_f64()),
                Measure::Sum(field) => (
                    stats(field)["count"].as_u64(),
                    stats(field)["sum"].as_f64().map(|sum| field.rounded(sum)),
                ),
                Measure::Percentile(field, _) => {
                    // More digits would claim too much of an estimate.
                    let estimate = own["values"][0]["value"]
                        .as_f64()
                        .and_then(|own| format!("{own:.5e}").parse().ok());
                    (stats(field)["count"].as_u64(), estimate)
                }
            };
            Some(Partial { count: count.unwrap_or_default(), value: value.unwrap_or_default() })
        };
        self.grouping.measures.iter().enumerate().map(partial).collect()
    }
}

fn interval(unit: TimeUnit) -> &'static str {
    match unit {
        TimeUnit::Year => "year",
        TimeUnit::Month => "month",
        TimeUnit::Day => "day",
        TimeUnit::Hour => "hour",
        TimeUnit::Minute => "minute",
    }
}

impl Log for GroupLog {
    fn chunks<'a>(&'a self, _: bool, cancel: &'a Cancel) -> LogChunks<'a> {
        let groups = self.pages.chunks(None, false, |from| cancel.wait_for(self.page(from)));
        let unseen = self.unseen.iter().flat_map(move |(selection, pages)| {
            pages.chunks(None, false, move |from| {
                cancel.wait_for(selection.page(&Order::default(), from, PAGE_SIZE))
            })
        });
        Box::new(groups.chain(unseen))
    }

    fn notices(&self, is_empty: bool) -> Vec<String> {
        self.selection.notices(is_empty)
    }
}
