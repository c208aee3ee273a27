//! Sharing a question between the cluster and the executor.

use resourcery_core::{Error, Filter, LogQuestion, Operator, Query, Result, Term, TimeUnit};
use serde_json::json;

use super::candidates::Literals;
use super::conditions::{Condition, Target, condition};
use super::dsl;
use super::hits::{Order, Selection};
use super::indices::Indices;
use super::mapping::{Field, Kind};
use super::verdict::{Verdict, Verified};
use super::verify::verify;

/// A question whose filters the cluster applies as far as it can.
pub(super) struct Plan<'a> {
    pub(super) indices: &'a Indices,
    question: LogQuestion<'a>,
    pub(super) verified: Verified,
    pub(super) selection: Selection,
    /// What is left for the executor.
    pub(super) rest: Query,
}

impl<'a> Plan<'a> {
    /// The cluster may be asked about the fields of the terms that are `used`.
    pub(super) async fn new(
        selection: &'a Selection,
        question: LogQuestion<'a>,
        used: Vec<&Term>,
    ) -> Result<Self> {
        let (verified, rest) = Default::default();
        let mut plan = Self {
            indices: &selection.indices,
            question,
            verified,
            selection: selection.clone(),
            rest,
        };
        let fields = Vec::from_iter(used.into_iter().flat_map(|term| plan.fields(term)));
        // The sample should be from the same times as the answer.
        plan.push_filters(selection);
        plan.verified = verify(&plan.selection, fields.into_iter()).await?;
        if let Some((name, _)) =
            plan.verified.iter().find(|(_, own)| own.verdict == Verdict::Unwritten)
        {
            return Err(Error::invalid(format!(
                "`{name}` is in the index but not in the entries, as with an alias, a copy or a member of an array; ask about the field that it is made from"
            )));
        }
        plan.push_filters(selection);
        Ok(plan)
    }

    /// What the column of `term` is, unless masking hides it.
    pub(super) fn named(&self, term: &Term) -> Option<Target<'a>> {
        let column = &term.field.as_ref().filter(|field| field.path.is_empty())?.column;
        let fields = &self.indices.mapping.0;
        let target = match column.as_str() {
            "time" => Target::Time,
            "level" => Target::Level,
            "stream" => Target::Stream,
            "message" => Target::Message(self.indices.messages().first()?),
            "stream_2" if fields.contains_key("stream") => Target::Field(&fields["stream"]),
            name if name == self.indices.clock.name => Target::Time,
            name => Target::Field(fields.get(name)?),
        };
        Some(target).filter(|own| {
            own.field().is_none_or(|own| !self.question.mask.may_hide_field(&own.name))
        })
    }

    pub(super) fn verdict(&self, field: &Field) -> Verdict {
        self.verified.get(&field.name).map_or(Verdict::Altered, |sample| sample.verdict)
    }

    /// The fields that the column of `term` may be in.
    fn fields(&self, term: &Term) -> Vec<&'a Field> {
        match self.named(term) {
            Some(Target::Message(_)) => self.indices.messages(),
            other => Vec::from_iter(other.and_then(Target::field)),
        }
    }

    /// What the column of `term` is, if the cluster holds its values as they are written.
    pub(super) fn target(&self, term: &Term) -> Option<Target<'a>> {
        self.rough_target(term)
            .filter(|own| own.field().is_none_or(|own| self.verdict(own) >= Verdict::Faithful))
    }

    /// As [`Self::target`], but the values may be rounded.
    pub(super) fn rough_target(&self, term: &Term) -> Option<Target<'a>> {
        self.named(term)
            .filter(|own| own.field().is_none_or(|own| self.verdict(own) >= Verdict::Rounded))
    }

    /// The fields of all filters on rows that the cluster knows.
    pub(super) fn filtered(&self) -> impl Iterator<Item = Target<'a>> {
        let on_rows = self.question.query.filters.iter().filter(|own| own.term.aggregate.is_none());
        on_rows.filter_map(|filter| self.rough_target(&filter.term))
    }

    pub(super) fn push_filters(&mut self, all: &Selection) {
        let LogQuestion { query, mask, .. } = self.question;
        self.selection = Selection { mask: mask.clone(), ..all.clone() };
        self.rest = Query { filters: Vec::new(), ..query.clone() };
        for filter in &query.filters {
            let target =
                self.rough_target(&filter.term).filter(|_| filter.term.aggregate.is_none());
            let finding = target.and_then(|own| self.verified.get(&own.field()?.name)).copied();
            match target.and_then(|target| condition(filter, target, finding, self.indices, mask)) {
                Some(Condition::Exact(query)) => {
                    self.selection.queries.push(query);
                    let is_on_time = target == Some(Target::Time);
                    self.selection.remarks.extend(
                        (is_on_time && cuts_a_day(filter))
                            .then(|| Filter::midnight_notice(&filter.term.label)),
                    );
                    continue;
                }
                Some(Condition::Wider(query)) => self.selection.queries.push(query),
                None => _ = target.and_then(|target| self.find_candidates(filter, target)),
            }
            self.rest.filters.push(filter.clone());
        }
    }

    fn find_candidates(&mut self, filter: &Filter, target: Target) -> Option<()> {
        let (fields, mask) = (self.fields(&filter.term), self.question.mask);
        let is_message = matches!(target, Target::Message(_));
        let literals =
            Literals::new(filter, &fields, is_message, mask).filter(|_| !fields.is_empty())?;
        self.selection.queries.push(literals.query(&self.verified, mask)?);
        self.selection.literals.push(literals);
        Some(())
    }

    /// The query's order, if the cluster can sort so, and whether it sorts by any text.
    pub(super) async fn order(&self) -> Result<Option<(Order, bool)>> {
        let (mut order, mut has_text, mut unseen) = (Order::default(), false, Vec::new());
        for (at, sort) in self.rest.order.iter().enumerate() {
            match self.target(&sort.term).filter(|_| sort.term.unit.is_none()) {
                Some(Target::Time) if at + 1 == self.rest.order.len() => {
                    order.is_newest_first = sort.is_descending
                }
                Some(Target::Field(field))
                    if self.verdict(field) == Verdict::Sortable && field.kind != Kind::Boolean =>
                {
                    let kind = match field.kind {
                        Kind::Keyword => "keyword",
                        Kind::Float => "float",
                        Kind::Double => "double",
                        _ => "long",
                    };
                    let (direction, nulls) =
                        if sort.is_descending { ("desc", "_last") } else { ("asc", "_first") };
                    let mut own =
                        json!({ "order": direction, "missing": nulls, "unmapped_type": kind });
                    if field.kind == Kind::Integer {
                        own["numeric_type"] = kind.into();
                    }
                    order.fields.push(json!({ &field.indexed: own }));
                    has_text |= field.kind == Kind::Keyword;
                    unseen.extend(field.overflow());
                }
                _ => return Ok(None),
            }
        }
        if !unseen.is_empty() {
            let query = self.selection.with(dsl::any(unseen)).query();
            if self.indices.aggregate(query, json!({})).await?.0 > 0 {
                return Ok(None);
            }
        }
        Ok(Some((order, has_text)))
    }
}

/// Whether the filter sets a whole day against a time, and so misses the rest of that day.
fn cuts_a_day(filter: &Filter) -> bool {
    let is_day = |text: &str| text.len() == TimeUnit::Day as usize;
    filter.term.unit.is_none()
        && !matches!(filter.operator, Operator::Lt | Operator::Ge)
        && filter.list().any(is_day)
}
