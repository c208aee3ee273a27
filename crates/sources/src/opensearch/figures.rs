//! `as=stats` of many entries: the cluster's figures, and a sample for the columns that it has none of.

use std::sync::Arc;

use resourcery_core::{
    Cancel, Cell, ColumnFigures, Entries, Figures, Log, LogChunk, LogChunks, LogQuestion, Result,
    Term,
};
use serde_json::{Value, json};

use super::conditions::Target;
use super::dsl::{self, doc_count, exists, metric};
use super::hits::Selection;
use super::mapping::{Field, Kind};
use super::plan::Plan;
use super::survey::{MAX_EXACT, MAX_INTEGER};
use super::verdict::Verdict;
use super::verify::verify;

const SAMPLE_SIZE: usize = 2000;
/// With up to this many values in a column, their number is exact.
const TOP_VALUES: usize = 100;

struct Sample(Arc<Entries>, Selection);

impl Log for Sample {
    fn chunks<'a>(&'a self, _: bool, _: &'a Cancel) -> LogChunks<'a> {
        Box::new([Ok(self.0.clone() as Arc<dyn LogChunk>)].into_iter())
    }

    fn notices(&self, is_empty: bool) -> Vec<String> {
        let notice = format!(
            "What `estimated` names is the cluster's estimate, or is from a sample of {SAMPLE_SIZE} entries, in which `distinct` may be far too low."
        );
        [vec![notice], self.1.notices(is_empty)].concat()
    }
}

pub(super) async fn figures(
    all: &Selection,
    question: LogQuestion<'_>,
) -> Result<Option<(Arc<dyn Log>, Figures)>> {
    let (query, indices) = (question.query, &all.indices);
    let filtered = Vec::from_iter(query.filters.iter().map(|filter| &filter.term));
    let mut plan = Plan::new(all, question, filtered).await?;
    if !plan.rest.filters.is_empty()
        || !all.is_exact()
        || indices.aggregate(plan.selection.query(), json!({})).await?.0 <= MAX_EXACT
    {
        return Ok(None);
    }
    let selection = plan.selection.clone();
    let fields = Vec::from_iter(query.columns.iter().filter_map(|term| plan.named(term)?.field()));
    plan.verified = verify(&selection, fields.into_iter()).await?;
    let target = |term: &Term| {
        let is_object = |own: &Target| matches!(own, Target::Field(field) if field.kind == Kind::Object && indices.mapping.has_members(&field.name));
        plan.target(term).or(plan.named(term).filter(is_object)).filter(|_| term.unit.is_none())
    };
    let targets = Vec::from_iter(query.columns.iter().map(target));
    let asked = targets
        .iter()
        .enumerate()
        .filter_map(|(at, target)| Some((at.to_string(), ask((*target)?, &plan)?)));
    let (rows, found) =
        indices.aggregate(selection.query(), Value::Object(asked.collect())).await?;
    let column = |(at, target): (usize, &Option<Target>)| {
        let own = target.zip(found.get(at.to_string()));
        own.map(|(target, found)| read(target, found, rows, &plan)).unwrap_or_default()
    };
    let columns = targets.iter().enumerate().map(column).collect();

    let sort = [json!("_score"), indices.clock.sort(false)];
    let sample = indices
        .search(
            json!({ "size": SAMPLE_SIZE, "query": dsl::shuffled(selection.query()), "sort": sort }),
        )
        .await?;
    let entries = Arc::new(selection.entries(&sample.hits.hits, 1)?);
    Ok(Some((Arc::new(Sample(entries, selection)), Figures { rows, columns })))
}

/// The few values that a level or a stream can be, each with its query.
fn choices(target: Target, plan: &Plan) -> Vec<(String, Value)> {
    let indices = plan.indices;
    match target {
        Target::Level => indices
            .levels
            .each()
            .into_iter()
            .filter_map(|(level, query)| Some((level?.name().to_owned(), query)))
            .collect(),
        _ => indices
            .streams
            .iter()
            .enumerate()
            .map(|(at, own)| (own.name.to_string(), indices.in_stream(at)))
            .collect(),
    }
}

/// The aggregation for one column.
fn ask(target: Target, plan: &Plan) -> Option<Value> {
    let clock = &plan.indices.clock;
    let (name, asked) = match target {
        Target::Level if !plan.indices.levels.is_exact() => return None,
        Target::Level | Target::Stream => {
            let queries = Vec::from_iter(choices(target, plan).into_iter().map(|(_, query)| query));
            return Some(json!({ "filters": { "filters": queries } }));
        }
        Target::Time => {
            let distinct = metric("cardinality", &clock.name);
            (
                &clock.name,
                json!({ "first": clock.extreme(false), "last": clock.extreme(true), "distinct": distinct }),
            )
        }
        Target::Message(field) | Target::Field(field) if field.has_values() => {
            let name = &field.indexed;
            let mut asked = json!({
                "seen": { "filter": exists(name) },
                "values": metric(if field.is_number() { "stats" } else { "value_count" }, name),
                "distinct": metric("cardinality", name),
                "top": { "terms": { "field": name, "size": TOP_VALUES, "shard_size": 10 * TOP_VALUES } },
            });
            for order in ["asc", "desc"].into_iter().filter(|_| !field.is_number()) {
                asked[order] =
                    json!({ "terms": { "field": name, "size": 1, "order": { "_key": order } } });
            }
            (&field.name, asked)
        }
        Target::Message(field) | Target::Field(field) => (&field.name, json!({})),
    };
    Some(json!({ "filter": exists(name), "aggs": asked }))
}

fn read(target: Target, found: &Value, rows: u64, plan: &Plan) -> ColumnFigures {
    let nulls = Some(rows.saturating_sub(doc_count(found)));
    match target {
        Target::Level | Target::Stream => {
            let counts = choices(target, plan)
                .into_iter()
                .enumerate()
                .map(|(at, (name, _))| (name, doc_count(&found["buckets"][at])));
            let mut top = Vec::from_iter(counts.filter(|(_, count)| *count > 0));
            top.sort();
            let top =
                Vec::from_iter(top.into_iter().map(|(name, count)| (Cell::Text(name), count)));
            ColumnFigures {
                nulls: Some(rows.saturating_sub(top.iter().map(|(_, count)| count).sum())),
                distinct: Some(top.len() as u64),
                range: top.first().zip(top.last()).map(|(min, max)| (min.0.clone(), max.0.clone())),
                top: Some(top),
                ..ColumnFigures::default()
            }
        }
        Target::Time => {
            let end =
                |name| Some(Cell::Text(plan.indices.clock.extreme_time(&found[name])?.to_string()));
            let distinct = found["distinct"]["value"].as_u64().map(|own| own.min(doc_count(found)));
            ColumnFigures {
                nulls,
                distinct,
                range: end("first").zip(end("last")),
                estimated: vec!["distinct"],
                ..ColumnFigures::default()
            }
        }
        Target::Message(field) => {
            ColumnFigures { nulls: Some(0), ..of_values(field, found, rows, plan) }
        }
        Target::Field(field) => {
            ColumnFigures { nulls, ..of_values(field, found, doc_count(found), plan) }
        }
    }
}

/// The figures of a field that `present` documents have.
fn of_values(field: &Field, found: &Value, present: u64, plan: &Plan) -> ColumnFigures {
    let (values, top, seen) = (&found["values"], &found["top"], doc_count(&found["seen"]));
    let has_arrays = values["count"].as_u64().or(values["value"].as_u64()) > Some(seen);
    let Some(buckets) = top["buckets"].as_array().filter(|_| !has_arrays) else {
        return ColumnFigures::default();
    };
    let has_all = top["sum_other_doc_count"] == 0;
    let ends = match field.is_number() {
        true => [&values["min"], &values["max"]],
        false => ["asc", "desc"].map(|order| &found[order]["buckets"][0]["key"]),
    };
    let is_sorted = plan.verdict(field) == Verdict::Sortable && !ends[0].is_null();
    let is_rounded =
        ends.iter().any(|end| end.as_f64().is_some_and(|own| own.abs() >= MAX_INTEGER));
    let estimates = [
        ("distinct", !has_all),
        ("top", top["doc_count_error_upper_bound"] != 0),
        ("min", is_rounded),
        ("max", is_rounded),
    ];
    ColumnFigures {
        nulls: None,
        distinct: if has_all {
            Some(buckets.len() as u64)
        } else {
            found["distinct"]["value"].as_u64().map(|own| own.min(seen))
        },
        range: is_sorted.then(|| (field.cell(ends[0]), field.cell(ends[1]))),
        mean: values["avg"].as_f64().map(|mean| field.rounded(mean)),
        top: Some(
            buckets.iter().map(|bucket| (field.cell(&bucket["key"]), doc_count(bucket))).collect(),
        ),
        estimated: estimates
            .into_iter()
            .filter(|(_, is_estimate)| *is_estimate || seen < present)
            .map(|(name, _)| name)
            .collect(),
    }
}
