//! How the cluster groups documents for a question with aggregates.
//!
//! It may split them further than the question does, since the executor merges groups. So a filter
//! that the cluster cannot apply, and an exact `distinct`, each just add a key.

use resourcery_core::{Aggregate, Result, Term, TimeUnit};
use resourcery_loglines::Level;
use serde_json::{Value, json};

use super::conditions::Target;
use super::dsl::{self, doc_count, metric};
use super::mapping::{Field, Kind};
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

/// Where a group's share of one aggregate comes from.
pub(super) enum Measure {
    Rows,
    /// The documents that have this field.
    Present(String),
    Leveled,
    Sum(Field),
    Distinct(Field),
    Percentile(Field, u8),
    /// The group's keys, or its lowest and highest values.
    Cells,
}

#[derive(Default)]
pub(super) struct Grouping {
    pub(super) keys: Vec<Field>,
    pub(super) unit: Option<TimeUnit>,
    pub(super) by_level: bool,
    /// The levels that no matching document has, as far as that is known.
    pub(super) absent_levels: Vec<Option<Level>>,
    pub(super) by_stream: bool,
    /// One for each of the query's aggregates.
    pub(super) measures: Vec<Measure>,
    /// The numbers whose `stats` are needed.
    pub(super) numbers: Vec<Field>,
    pub(super) has_time_range: bool,
    /// The documents that cannot be grouped, and are read instead.
    pub(super) unseen: Vec<Value>,
    /// Present if only this many of the largest groups are fetched.
    pub(super) top: Option<u64>,
    /// Whether one of the answer's groups may be several of these. Then nothing can be estimated.
    is_split: bool,
}

impl Grouping {
    /// `None` if the entries have to be read.
    pub(super) fn new(plan: &Plan) -> Option<Self> {
        let (mut grouping, query) = (Self::default(), &plan.rest);
        let is_key = |term: &&Term| term.aggregate.is_none();
        query.columns.iter().filter(is_key).try_for_each(|term| grouping.add_key(term, plan))?;
        let shape = |own: &Self| (own.keys.len(), own.unit, own.by_level, own.by_stream);
        let asked = shape(&grouping);
        let filtered = query.filters.iter().map(|filter| &filter.term);
        filtered.filter(is_key).try_for_each(|term| grouping.add_key(term, plan))?;
        for term in query.aggregates() {
            let measure = grouping.measure(term, plan)?;
            grouping.measures.push(measure);
        }
        grouping.is_split = asked != shape(&grouping);
        Some(grouping)
    }

    fn add_key(&mut self, term: &Term, plan: &Plan) -> Option<()> {
        match (plan.target(term)?, term.unit) {
            (Target::Time, Some(unit)) if plan.indices.clock.is_mapped => {
                self.unit = self.unit.filter(|own| *own as u8 > unit as u8).or(Some(unit))
            }
            (Target::Level, _) if plan.indices.levels.is_exact() => self.by_level = true,
            (Target::Stream, _) => self.by_stream = plan.indices.streams.len() > 1,
            (target, _) => {
                self.add_field(target.field().filter(|field| field.has_values())?);
                self.unseen.extend(target.unseen());
            }
        }
        Some(())
    }

    fn add_field(&mut self, field: &Field) {
        self.keys.extend((!self.keys.contains(field)).then(|| field.clone()));
    }

    fn measure(&mut self, term: &Term, plan: &Plan) -> Option<Measure> {
        let Some(aggregate) = term.aggregate.filter(|_| term.field.is_some()) else {
            return Some(Measure::Rows);
        };
        let target = plan.target(term)?;
        let is_extreme = matches!(aggregate, Aggregate::Min | Aggregate::Max);
        Some(match (aggregate, target) {
            (_, Target::Field(_) | Target::Message(_) | Target::Level | Target::Stream)
                if term.unit.is_some() =>
            {
                return None;
            }
            (Aggregate::Count, Target::Time) => Measure::Present(plan.indices.clock.name.clone()),
            (Aggregate::Count, Target::Field(field)) => Measure::Present(field.name.clone()),
            (Aggregate::Count, Target::Level) => {
                self.add_key(term, plan).map(|()| Measure::Leveled)?
            }
            (Aggregate::Count, _) => Measure::Rows,
            (_, Target::Time) if is_extreme => {
                self.has_time_range = true;
                Measure::Cells
            }
            (Aggregate::Distinct, Target::Field(field) | Target::Message(field))
                if field.has_values() =>
            {
                self.unseen.extend(target.unseen());
                Measure::Distinct(field.clone())
            }
            (_, Target::Field(field)) if field.is_number() => {
                self.numbers.extend((!self.numbers.contains(field)).then(|| field.clone()));
                match aggregate {
                    Aggregate::Percentile(percent) => Measure::Percentile(field.clone(), percent),
                    _ if is_extreme => Measure::Cells,
                    _ => Measure::Sum(field.clone()),
                }
            }
            _ if is_extreme || aggregate == Aggregate::Distinct => {
                self.add_key(term, plan).map(|()| Measure::Cells)?
            }
            _ => return None,
        })
    }

    /// Looks at all matching documents, to decide what is exact and what is estimated. If they
    /// cannot be grouped, the error has the field whose arrays are the reason, if that is so.
    pub(super) async fn settle(
        mut self,
        plan: &mut Plan<'_>,
    ) -> Result<Result<Self, Option<String>>> {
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
            return Ok(Ok(self));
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
                return Ok(Err(Some(field.name.clone())));
            }
            let is_huge = ["min", "max"]
                .iter()
                .any(|end| values[end].as_f64().is_some_and(|own| own.abs() >= MAX_INTEGER));
            if is_huge && field.kind == Kind::Integer && self.numbers.contains(field) {
                return Ok(Err(None));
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
            return Ok(Err(None));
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
        Ok(Ok(self))
    }

    /// How many of the measures the cluster estimates.
    pub(super) fn estimates(&self) -> usize {
        self.measures
            .iter()
            .filter(|own| matches!(own, Measure::Distinct(_) | Measure::Percentile(..)))
            .count()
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
        let notice = |(measure, term): (&Measure, &Term)| match measure {
            Measure::Distinct(_) | Measure::Percentile(..) => Some(format!(
                "`{}` is the cluster's estimate. Up to {MAX_EXACT} entries, it is exact.",
                term.label
            )),
            Measure::Sum(field) if field.kind == Kind::Float => Some(format!(
                "`{}` is right to about 7 digits, since the index holds 32-bit floats.",
                term.label
            )),
            _ => None,
        };
        plan.selection
            .remarks
            .extend(self.measures.iter().zip(plan.rest.aggregates()).filter_map(notice));
        plan.selection.remarks.extend(self.top.map(|_| {
            format!("There are over {MAX_RANKED_GROUPS} groups, so each shard gave only its largest. A count may be too low, and a group may be missing.")
        }));
    }
}
