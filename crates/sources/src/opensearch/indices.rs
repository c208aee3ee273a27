//! The indices behind some streams, as they are during one read.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use futures::future::try_join_all;
use resourcery_core::{Error, Result, did_you_mean, lock};
use resourcery_loglines::{MESSAGE_KEYS, Zone};
use serde_json::{Value, json};

use super::api::{Api, FieldCaps, Found, Hit};
use super::clock::Clock;
use super::dsl;
use super::levels::{self, Levels};
use super::mapping::{Field, Kind, Mapping};
use crate::logs::filter::days;

const DEFAULT_TIME_FIELD: &str = "@timestamp";
/// How many documents of a stream are looked at for levels that are not mapped.
const LEVEL_SAMPLE: usize = 20;

pub(super) struct Stream {
    pub(super) name: Arc<str>,
    pattern: String,
    /// An index that is in several streams counts as the first one's.
    indices: BTreeSet<String>,
}

pub(super) struct Indices {
    api: Arc<Api>,
    pattern: String,
    pub(super) streams: Vec<Stream>,
    pub(super) mapping: Mapping,
    pub(super) clock: Clock,
    pub(super) levels: Levels,
    /// Says which indices have no times, if some have.
    pub(super) untimed_notice: Option<String>,
    /// What the cluster has left out of its answers so far.
    gaps: Mutex<BTreeSet<String>>,
}

impl Stream {
    pub(super) fn new(name: &str, pattern: &str) -> Self {
        Self { name: name.into(), pattern: pattern.to_owned(), indices: BTreeSet::new() }
    }

    fn no_index(&self) -> String {
        let Self { name, pattern, .. } = self;
        format!(
            "no index matches `{pattern}`; correct `indices.{name}`, and check that this user may read those indices"
        )
    }
}

/// The first of some indices, and how many more there are.
fn some_of(indices: &[&String]) -> Option<String> {
    let (first, others) = indices.split_first()?;
    Some(if others.is_empty() {
        first.to_string()
    } else {
        format!("{first} and {} more", others.len())
    })
}

impl Indices {
    pub(super) async fn open(
        api: Arc<Api>,
        mut streams: Vec<Stream>,
        time_field: Option<&str>,
    ) -> Result<Self> {
        let name = time_field.unwrap_or(DEFAULT_TIME_FIELD);
        let times =
            try_join_all(streams.iter().map(|own| api.field_caps(&own.pattern, name, true)))
                .await?;
        let (mut seen, mut gaps) = (BTreeSet::new(), BTreeSet::new());
        let is_any = times.iter().any(|caps| !caps.indices.is_empty());
        for (stream, FieldCaps { indices, .. }) in streams.iter_mut().zip(&times) {
            if !is_any {
                return Err(Error::failed(stream.no_index()));
            }
            gaps.extend(
                indices
                    .is_empty()
                    .then(|| format!("`{}` is left out: {}.", stream.name, stream.no_index())),
            );
            stream.indices.extend(indices.iter().filter(|index| seen.insert(*index)).cloned());
            gaps.extend((stream.indices.len() < indices.len()).then(|| {
                let name = &stream.name;
                format!("`{name}` shares indices with an earlier stream, whose name their entries get here. Read `{name}` on its own to tell them apart.")
            }));
        }
        // An exclusion such as `-logs-old*` applies to all patterns before it.
        let patterns = streams.iter().zip(&times).filter(|(_, caps)| !caps.indices.is_empty());
        let mut patterns = Vec::from_iter(patterns.map(|(stream, _)| &*stream.pattern));
        patterns.sort_by_key(|pattern| !pattern.contains(",-"));
        let pattern = patterns.join(",");
        let caps = api.field_caps(&pattern, "*", false).await?;
        if patterns.len() > 1 && !seen.is_subset(&caps.indices.iter().collect()) {
            return Err(Error::failed(
                "one stream's pattern excludes indices of another, so they cannot be read together; read them one by one",
            ));
        }
        let mapping = Mapping::new(&caps);
        let types = || times.iter().filter_map(|caps| Some((caps, caps.fields.get(name)?)));
        let clock = Clock {
            name: name.to_owned(),
            has_nanos: types().any(|(_, types)| types.contains_key("date_nanos")),
            is_mapped: mapping.0.contains_key(name),
        };
        check_time_field(&mapping, name, time_field.is_some(), &pattern)?;
        let untimed =
            times.iter().filter(|_| clock.is_mapped).flat_map(|caps| match caps.fields.get(name) {
                Some(types) => types.get("unmapped").map_or(&[][..], |own| &own.indices),
                None => &caps.indices,
            });
        let untimed_notice = some_of(&Vec::from_iter(untimed)).map(|indices| {
            format!("`{name}` is not in {indices}, so `since`, `until` and dates leave out any entries there.")
        });
        let (levels, gaps) = (Levels::new(&mapping), Mutex::new(gaps));
        let mut indices =
            Self { api, pattern, streams, mapping, clock, levels, untimed_notice, gaps };
        indices.levels.is_unmapped = indices.has_unmapped_levels().await?;
        Ok(indices)
    }

    /// With `dynamic: false`, a stream's documents may have a level that its mapping lacks.
    async fn has_unmapped_levels(&self) -> Result<bool> {
        let sample = |stream| {
            let query = dsl::all([self.in_stream(stream), self.levels.without_fields()]);
            let query = dsl::shuffled(query);
            self.search(
                json!({ "size": LEVEL_SAMPLE, "terminate_after": LEVEL_SAMPLE, "query": query }),
            )
        };
        let samples = try_join_all((0..self.streams.len()).map(sample)).await?;
        let has_level = |hit: &Hit| hit.line().is_ok_and(|line| levels::parsed(&line).is_some());
        Ok(samples.iter().flat_map(|found| &found.hits.hits).any(has_level))
    }

    pub(super) async fn search(&self, body: Value) -> Result<Found> {
        let found = self.api.search(&self.pattern, body).await?;
        lock(&self.gaps).extend(found.gaps());
        Ok(found)
    }

    /// The number of documents that match `query`, and the answers to `aggregations` of them.
    pub(super) async fn aggregate(
        &self,
        query: Value,
        aggregations: Value,
    ) -> Result<(u64, Value)> {
        let body =
            json!({ "size": 0, "track_total_hits": true, "query": query, "aggs": aggregations });
        self.search(body).await.map(|found| (found.total(), found.aggregations))
    }

    pub(super) fn gaps(&self) -> Vec<String> {
        lock(&self.gaps).iter().cloned().collect()
    }

    /// The position of the stream that has `index`. One that has just been made may be in none.
    pub(super) fn stream_of(&self, index: &str) -> usize {
        let found = self.streams.iter().position(|stream| stream.indices.contains(index));
        found.unwrap_or(if self.streams.len() == 1 { 0 } else { self.streams.len() })
    }

    /// The documents of the stream at `position`.
    pub(super) fn in_stream(&self, position: usize) -> Value {
        match &self.streams[..] {
            [_] => dsl::all([]),
            streams => dsl::terms("_index", streams[position].indices.iter().cloned()),
        }
    }

    /// The fields that may be a document's message. The first that it has counts.
    pub(super) fn messages(&self) -> Vec<&Field> {
        let texts = self.mapping.0.values().filter(|field| field.kind != Kind::Object);
        let named =
            |key: &'static &str| texts.clone().filter(|field| field.name.eq_ignore_ascii_case(key));
        MESSAGE_KEYS.iter().flat_map(named).collect()
    }

    pub(super) fn no_times(&self) -> String {
        format!("`{}` has no date field, so it cannot be read by time", self.pattern)
    }

    /// The days from the first entry to the last, newest first.
    pub(super) async fn dates(&self, zone: &Zone) -> Result<Vec<String>> {
        let ends = json!({ "first": self.clock.extreme(false), "last": self.clock.extreme(true) });
        let (_, ends) = self.aggregate(dsl::all([]), ends).await?;
        let date = |end| Some(zone.date_of(self.clock.extreme_time(&ends[end])?));
        let span = date("first").zip(date("last"));
        Ok(span
            .into_iter()
            .flat_map(|(first, last)| days(first, last))
            .map(|day| day.to_string())
            .collect())
    }

    /// Searches as a read does, and returns any warnings.
    pub(super) async fn check(&self) -> Result<Vec<String>> {
        let found =
            self.search(json!({ "size": 1, "sort": [self.clock.sort(true), "_seq_no"] })).await?;
        found.hits.hits.iter().try_for_each(|hit| hit.line().map(drop))?;
        let untimed =
            (!self.clock.is_mapped).then(|| self.no_times()).or(self.untimed_notice.clone());
        Ok(self.gaps().into_iter().chain(untimed).collect())
    }
}

/// Indices without any date field can still be tables, unless the config says that they have one.
fn check_time_field(
    mapping: &Mapping,
    name: &str,
    is_configured: bool,
    pattern: &str,
) -> Result<()> {
    let dates = mapping.names(|field| field.kind == Kind::Date);
    let problem = match mapping.0.get(name) {
        Some(field) if field.kind == Kind::Date => return Ok(()),
        Some(_) => format!("`{name}` is not an indexed date in every index of `{pattern}`"),
        None if mapping.0.is_empty() || (dates.is_empty() && !is_configured) => return Ok(()),
        None => format!("`{pattern}` has no field `{name}`"),
    };
    Err(Error::failed(match dates.is_empty() {
        true => format!(
            "{problem}, and there is no other date field; map one, or serve these indices from a source without `time_field`"
        ),
        false => {
            format!("{problem}; set `time_field` to a date field ({})", did_you_mean(name, &dates))
        }
    }))
}
