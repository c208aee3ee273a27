//! Fetching documents in order, a page at a time, as entries.
//!
//! `search_after` needs sort values that are unique. `_id` cannot be sorted in Elasticsearch, `_doc`
//! differs between replicas, and a point in time would tie a next-URI to state in the cluster. So
//! ties in time go by `_seq_no`, which is unique within a shard, and a page never ends between two
//! shards' hits that are equal in that too.

use std::sync::Arc;

use jiff::Timestamp;
use resourcery_core::{Entries, Error, Mask, Result};
use resourcery_loglines::{Entry, Level};
use serde_json::{Value, json};

use super::api::Hit;
use super::candidates::Literals;
use super::dsl;
use super::indices::Indices;
use crate::logs::filter::Filter;

pub(super) const PAGE_SIZE: usize = 1000;
/// The default of `index.max_result_window`.
const MAX_PAGE_SIZE: usize = 10_000;

/// Some entries, and where the next page starts, if there is one.
pub(super) type Page = (Entries, Option<Vec<u8>>);

/// Which documents are wanted.
#[derive(Clone)]
pub(super) struct Selection {
    pub(super) indices: Arc<Indices>,
    pub(super) filter: Filter,
    /// What the cluster applies. Each finds at least the documents that are wanted.
    pub(super) queries: Vec<Value>,
    /// What the cluster has looked for in unmasked text.
    pub(super) literals: Vec<Literals>,
    pub(super) mask: Mask,
    /// Notices about the cluster's share of a question.
    pub(super) remarks: Vec<String>,
}

/// How documents are sorted.
#[derive(Clone, Default)]
pub(super) struct Order {
    /// The sorts before that by time.
    pub(super) fields: Vec<Value>,
    pub(super) is_newest_first: bool,
    /// Whether entries of one time are reversed too, as for `tail`.
    pub(super) is_from_end: bool,
}

impl Order {
    pub(super) const FROM_END: &Self =
        &Self { fields: Vec::new(), is_newest_first: true, is_from_end: true };
}

impl Selection {
    pub(super) fn new(indices: Arc<Indices>, filter: Filter) -> Self {
        let times = filter.has_times().then(|| indices.clock.between(filter.since, filter.until));
        let levels = filter.level.map(|least| indices.levels.query(&Level::ALL[least as usize..]));
        let queries = times.into_iter().chain(levels).collect();
        let (literals, mask, remarks) = Default::default();
        Self { indices, filter, queries, literals, mask, remarks }
    }

    pub(super) fn query(&self) -> Value {
        dsl::all(self.queries.iter().cloned())
    }

    pub(super) fn with(&self, query: Value) -> Self {
        let mut narrower = self.clone();
        narrower.queries.push(query);
        narrower
    }

    /// Whether the cluster finds no other documents than `since`, `until` and `level` select.
    pub(super) fn is_exact(&self) -> bool {
        self.filter.level.is_none() || self.indices.levels.is_exact()
    }

    pub(super) fn shows_literals(&self, line: &str) -> bool {
        self.literals.iter().all(|literals| literals.are_shown(line, &self.mask))
    }

    /// What has been left out, and why there is no entry.
    pub(super) fn notices(&self, is_empty: bool) -> Vec<String> {
        let mut notices = self.indices.gaps();
        let is_certain = notices.is_empty();
        notices.extend_from_slice(&self.remarks);
        notices.extend(self.indices.untimed_notice.clone().filter(|_| self.filter.has_times()));
        let has_levels = !self.indices.levels.is_empty() || self.indices.mapping.0.is_empty();
        notices.extend(is_empty.then(|| match is_certain {
            true => self.filter.empty_notice(has_levels).to_owned(),
            false => "What could be read has no such entries.".to_owned(),
        }));
        notices
    }

    /// No wanted entry is later than this.
    pub(super) async fn newest(&self) -> Result<Option<Timestamp>> {
        let clock = &self.indices.clock;
        let times =
            self.filter.has_times().then(|| clock.between(self.filter.since, self.filter.until));
        let body = json!({ "size": 1, "_source": false, "query": dsl::all(times), "sort": [clock.sort(true)] });
        let found = self.indices.search(body).await?;
        Ok(found.hits.hits.first().and_then(|hit| clock.time(hit.sort.first()?)))
    }

    /// About `size` documents, after the start that an earlier page has given.
    pub(super) async fn page(
        &self,
        order: &Order,
        from: Option<&[u8]>,
        mut size: usize,
    ) -> Result<Page> {
        let ties = json!({ "_seq_no": if order.is_from_end { "desc" } else { "asc" } });
        let sort =
            [&order.fields[..], &[self.indices.clock.sort(order.is_newest_first), ties]].concat();
        let mut body = json!({ "query": self.query(), "sort": sort });
        if let Some(from) = from {
            let after = serde_json::from_slice::<Vec<Value>>(from).ok();
            body["search_after"] =
                after.filter(|own| own.len() == sort.len()).ok_or_else(Error::changed)?.into();
        }
        let (mut hits, next) = loop {
            body["size"] = (size + 1).into();
            let mut hits = match self.indices.search(body.clone()).await {
                Err(error) if size > 100 && is_too_much(&error) => {
                    size /= 10;
                    continue;
                }
                found => found?.hits.hits,
            };
            let Some(last) = hits.get(size).map(|hit| hit.sort.clone()) else { break (hits, None) };
            hits.retain(|hit| hit.sort != last);
            match hits.last().map(|hit| json!(hit.sort).to_string().into_bytes()) {
                None if size * 2 < MAX_PAGE_SIZE => size *= 2,
                None => {
                    return Err(Error::failed(
                        "too many shards have an entry of the same time; narrow `indices`",
                    ));
                }
                next => break (hits, next),
            }
        };
        for ties in hits.chunk_by_mut(|a, b| a.sort == b.sort) {
            ties.sort_by(|a, b| (&a.index, &a.id).cmp(&(&b.index, &b.id)));
            if order.is_from_end {
                ties.reverse();
            }
        }
        if order.is_from_end {
            hits.reverse();
        }
        Ok((self.entries(&hits, order.fields.len())?, next))
    }

    /// The wanted ones of `hits`, whose sort value at `time_at` is their time.
    pub(super) fn entries(&self, hits: &[Hit], time_at: usize) -> Result<Entries> {
        let (indices, mut entries) = (&self.indices, self.no_entries());
        for hit in hits {
            let line = hit.line()?;
            let level = indices.levels.of(&line);
            if level >= self.filter.level && self.shows_literals(&line) {
                let time = hit.sort.get(time_at).and_then(|sorted| indices.clock.time(sorted));
                push(
                    &mut entries,
                    &line,
                    Entry::new(0..0, time, level),
                    indices.stream_of(&hit.index),
                );
            }
        }
        Ok(entries)
    }

    pub(super) fn no_entries(&self) -> Entries {
        let streams = self.indices.streams.iter().map(|stream| stream.name.clone()).collect();
        Entries { streams, ..Entries::default() }
    }
}

/// Whether a page had too many bytes for us, or too many hits for an index.
fn is_too_much(error: &Error) -> bool {
    ["is over the limit", "Result window is too large"]
        .iter()
        .any(|text| error.to_string().contains(text))
}

pub(super) fn push(entries: &mut Entries, line: &str, mut entry: Entry, stream: usize) {
    let start = entries.text.len();
    entries.text.extend(line.bytes().chain([b'\n']));
    entry.move_to(start..entries.text.len());
    entries.list.push(Entry { origin: stream as u32, ..entry });
}
