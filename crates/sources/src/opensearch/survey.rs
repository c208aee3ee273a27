//! A look at all matching documents before they are grouped, which decides what is estimated.

use resourcery_core::{Result, Term};
use serde_json::json;

use super::conditions::Target;
use super::dsl::{self, doc_count, metric};
use super::grouping::{Grouping, Measure};
use super::mapping::Kind;
use super::plan::Plan;

/// Up to this many entries are read, or values are fetched, so as not to estimate.
pub(super) const MAX_EXACT: u64 = 10_000;
/// Within groups, `distinct` is exact only up to this many values, since each is in many groups.
const MAX_EXACT_IN_GROUPS: u64 = 100;
/// Past this many groups, the largest ones are found without fetching all.
const MAX_RANKED_GROUPS: u64 = 50_000;
const MAX_TOP: u64 = 1000;
/// A double holds every integer below this.
pub(super) const MAX_INTEGER: f64 = (1u64 << 53) as f64;

pub(super) enum Settled {
    Grouped(Grouping),
    /// The cluster must not be asked about this field.
    HasArrays(String),
    NeedsEntries,
}

fn rounding_notice(term: &Term) -> String {
    format!("`{}` is right to about 7 digits, since the index holds 32-bit floats.", term.label)
}

impl Grouping {
    pub(super) async fn settle(mut self, plan: &mut Plan<'_>) -> Result<Settled> {
        let counted = self
            .measures
            .iter()
            .filter_map(|own| if let Measure::Distinct(field) = own { Some(field) } else { None });
        let counted = Vec::from_iter(counted.cloned());
        let top = self.wanted_top(plan);
        let filtered = plan.filtered().filter_map(Target::field).filter(|field| field.has_values());
        let fields = Vec::from_iter(
            self.keys.iter().chain(&self.numbers).chain(&counted).chain(filtered).cloned(),
        );
        if fields.is_empty() {
            return Ok(Settled::Grouped(self));
        }
        let mut asked = json!({ "unseen": { "filter": dsl::any(self.unseen.iter().cloned()) } });
        for (at, field) in fields.iter().enumerate() {
            asked[format!("documents{at}")] = json!({ "filter": dsl::exists(&field.indexed) });
            asked[format!("values{at}")] =
                metric(if field.is_number() { "stats" } else { "value_count" }, &field.indexed);
            if counted.contains(field) || (top.is_some() && at == 0) {
                asked[format!("distinct{at}")] = metric("cardinality", &field.indexed);
            }
        }
        let levels = if self.by_level { plan.indices.levels.each() } else { Vec::new() };
        for (at, (_, query)) in levels.iter().enumerate() {
            asked[format!("level{at}")] = json!({ "filter": query });
        }
        let (rows, found) = plan.indices.aggregate(plan.selection.query(), asked).await?;
        let mut most_distinct = 0;
        for (at, field) in fields.iter().enumerate() {
            let values = &found[format!("values{at}")];
            if values["count"].as_u64().or(values["value"].as_u64())
                > Some(doc_count(&found[format!("documents{at}")]))
            {
                return Ok(Settled::HasArrays(field.name.clone()));
            }
            let is_huge = ["min", "max"]
                .iter()
                .any(|end| values[end].as_f64().is_some_and(|own| own.abs() >= MAX_INTEGER));
            if is_huge && field.kind == Kind::Integer && self.numbers.contains(field) {
                return Ok(Settled::NeedsEntries);
            } else if counted.contains(field) {
                most_distinct = most_distinct
                    .max(found[format!("distinct{at}")]["value"].as_u64().unwrap_or_default());
            }
        }
        let absent = levels
            .iter()
            .enumerate()
            .filter(|(at, _)| doc_count(&found[format!("level{at}")]) == 0);
        self.absent_levels = absent.map(|(_, (level, _))| *level).filter(|_| rows > 0).collect();
        if doc_count(&found["unseen"]) == 0 {
            self.unseen.clear();
        }
        self.top = top.filter(|_| found["distinct0"]["value"].as_u64() > Some(MAX_RANKED_GROUPS));
        let has_percentile = self.measures.iter().any(|own| matches!(own, Measure::Percentile(..)));
        let may_estimate = rows > MAX_EXACT && !self.is_split && self.unseen.is_empty();
        if has_percentile && !may_estimate {
            return Ok(Settled::NeedsEntries);
        }
        let has_groups = !self.keys.is_empty() || self.unit.is_some();
        let is_many = most_distinct > if has_groups { MAX_EXACT_IN_GROUPS } else { MAX_EXACT };
        if !may_estimate || !(is_many || has_percentile) {
            counted.iter().for_each(|field| self.add_field(field));
            for measure in
                self.measures.iter_mut().filter(|own| matches!(own, Measure::Distinct(_)))
            {
                *measure = Measure::Cells;
            }
        }
        self.explain(plan);
        Ok(Settled::Grouped(self))
    }

    /// The limit, if the question asks for nothing but the largest groups of one field.
    fn wanted_top(&self, plan: &Plan) -> Option<u64> {
        let query = &plan.rest;
        let is_by_count =
            matches!(&query.order[..], [sort] if sort.is_descending && sort.term.field.is_none());
        let has_one_key =
            self.keys.len() == 1 && self.unit.is_none() && !self.by_level && !self.by_stream;
        query.limit.filter(|limit| {
            *limit <= MAX_TOP
                && is_by_count
                && has_one_key
                && !self.is_split
                && self.estimates() == 0
                && query.filters.is_empty()
        })
    }

    fn explain(&self, plan: &mut Plan) {
        let is_rounded = |term: &Term| plan.target(term).is_none();
        let notice = |(measure, term): (&Measure, &Term)| match measure {
            Measure::Distinct(_) | Measure::Percentile(..) => Some(format!(
                "`{}` is the cluster's estimate. Up to {MAX_EXACT} entries, it is exact.",
                term.label
            )),
            Measure::Sum(field) if field.kind == Kind::Float => Some(rounding_notice(term)),
            Measure::Cells if is_rounded(term) => Some(rounding_notice(term)),
            _ => None,
        };
        let notices =
            Vec::from_iter(self.measures.iter().zip(plan.rest.aggregates()).filter_map(notice));
        plan.selection.remarks.extend(notices);
        plan.selection.remarks.extend(self.top.map(|_| {
            format!("There are over {MAX_RANKED_GROUPS} groups, so each shard gave only its largest. A count may be too low, and a group may be missing.")
        }));
    }
}
