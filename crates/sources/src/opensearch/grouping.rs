//! How the cluster groups documents for a question with aggregates.
//!
//! It may split them further than the question does, since the executor merges groups. So a filter
//! that the cluster cannot apply, and an exact `distinct`, each just add a key.

use resourcery_core::{Aggregate, Term, TimeUnit};
use resourcery_loglines::Level;
use serde_json::Value;

use super::conditions::Target;
use super::mapping::Field;
use super::plan::Plan;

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
    pub(super) is_split: bool,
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

    pub(super) fn add_field(&mut self, field: &Field) {
        self.keys.extend((!self.keys.contains(field)).then(|| field.clone()));
    }

    fn measure(&mut self, term: &Term, plan: &Plan) -> Option<Measure> {
        let Some(aggregate) = term.aggregate.filter(|_| term.field.is_some()) else {
            return Some(Measure::Rows);
        };
        // A rounded number is close enough to compute with, but not to tell values apart.
        let is_exact = aggregate == Aggregate::Distinct;
        let target = if is_exact { plan.target(term) } else { plan.rough_target(term) }?;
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

    /// How many of the measures the cluster estimates.
    pub(super) fn estimates(&self) -> usize {
        self.measures
            .iter()
            .filter(|own| matches!(own, Measure::Distinct(_) | Measure::Percentile(..)))
            .count()
    }
}
