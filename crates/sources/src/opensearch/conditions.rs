//! One `where` as a query, if the cluster can apply it without changing its meaning.
//!
//! The cluster sees values unmasked. So it decides only what masking cannot change, and a filter
//! cannot be used to guess a secret: it compares only whole texts that hold no secret.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};
use resourcery_core::{Filter, Mask, Number, Operator, TimeUnit};
use resourcery_loglines::Level;
use serde_json::{Value, json};

use super::dsl::{all, any, exists, not, terms};
use super::indices::Indices;
use super::mapping::{Field, Kind, fits_a_float};
use super::verdict::{Finding, Verdict};

/// A longer text may be past `ignore_above`, which is 256 in a dynamic mapping.
pub(super) const MAX_TERM_CHARS: usize = 256;

/// What a column is to the cluster.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target<'a> {
    Time,
    Level,
    Stream,
    Message(&'a Field),
    Field(&'a Field),
}

pub(super) enum Condition {
    Exact(Value),
    /// It finds at least the rows that pass.
    Wider(Value),
}

impl<'a> Target<'a> {
    pub(super) fn field(self) -> Option<&'a Field> {
        if let Self::Message(field) | Self::Field(field) = self { Some(field) } else { None }
    }

    /// The documents whose value the cluster cannot see.
    pub(super) fn unseen(self) -> Option<Value> {
        match self {
            // Without this field, the message is another one, or the whole line.
            Self::Message(field) => Some(not(exists(&field.indexed))),
            _ => self.field()?.overflow(),
        }
    }
}

/// `finding` is that of the target's field.
pub(super) fn condition(
    filter: &Filter,
    target: Target,
    finding: Option<Finding>,
    indices: &Indices,
    mask: &Mask,
) -> Option<Condition> {
    let values = if filter.operator == Operator::In {
        filter.list().collect()
    } else {
        vec![&*filter.value]
    };
    let is_negated = filter.is_negated ^ (filter.operator == Operator::Ne);
    let (is_present, query) = match (target, filter.operator) {
        (_, _) if filter.term.unit.is_some() && target != Target::Time => return None,
        (Target::Level, Operator::In | Operator::Eq)
            if !is_negated && !indices.levels.is_exact() =>
        {
            return Some(Condition::Wider(indices.levels.query(&levels(&values))));
        }
        (Target::Level, _) if !indices.levels.is_exact() => return None,
        (Target::Level, _) => {
            let query =
                is_equality(filter.operator).then(|| indices.levels.query(&levels(&values)));
            (indices.levels.query(&Level::ALL), query)
        }
        (Target::Time, _) if !indices.clock.is_mapped => return None,
        (Target::Time, _) => (exists(&indices.clock.name), on_time(filter, &values, indices)),
        (Target::Stream, operator) => {
            let named = (0..indices.streams.len())
                .filter(|at| values.contains(&&*indices.streams[*at].name));
            (all([]), is_equality(operator).then(|| any(named.map(|at| indices.in_stream(at)))))
        }
        (Target::Message(_), _) => return None,
        (Target::Field(field), operator) if operator != Operator::Null => {
            let is_rounded = finding?.verdict == Verdict::Rounded
                || (field.kind == Kind::Float && !values.iter().all(|text| fits_a_float(text)));
            if is_rounded {
                // Rounding keeps the order of numbers, but can make two equal.
                let operator = match operator {
                    Operator::Lt => Operator::Le,
                    Operator::Gt => Operator::Ge,
                    other => other,
                };
                let wider = on_field(&Filter { operator, ..filter.clone() }, &values, field, mask);
                return wider.filter(|_| !is_negated).map(Condition::Wider);
            }
            let query = on_field(filter, &values, field, mask);
            (exists(&field.name), query.filter(|_| finding.is_some_and(|own| !own.lacks_terms)))
        }
        (Target::Field(field), _) => (exists(&field.name), None),
    };
    Some(Condition::Exact(match filter.operator {
        Operator::Null if filter.wants_null().ok()? != is_negated => not(is_present),
        Operator::Null => is_present,
        _ if is_negated => all([is_present, not(query?)]),
        _ => query?,
    }))
}

fn is_equality(operator: Operator) -> bool {
    matches!(operator, Operator::Eq | Operator::Ne | Operator::In)
}

fn levels(names: &[&str]) -> Vec<Level> {
    names.iter().filter_map(|name| Level::named(name.as_bytes())).collect()
}

/// The first instant that `text` stands for, and the first after that. With a unit, it is a period.
fn span(text: &str, unit: Option<TimeUnit>) -> Option<(Timestamp, Timestamp)> {
    let utc = |time: DateTime| Offset::UTC.to_timestamp(time).ok();
    let Some(unit) = unit else {
        let is_iso = text.as_bytes().get(4) == Some(&b'-');
        let time = text.parse().ok().or_else(|| utc(text.parse().ok()?)).filter(|_| is_iso)?;
        return Some((time, time.checked_add(1.nanosecond()).ok()?));
    };
    let start: DateTime =
        format!("{text}{}", "0000-01-01T00:00".get(text.len()..)?).parse().ok()?;
    let length = match unit {
        TimeUnit::Year => 1.year(),
        TimeUnit::Month => 1.month(),
        TimeUnit::Day => 1.day(),
        TimeUnit::Hour => 1.hour(),
        TimeUnit::Minute => 1.minute(),
    };
    utc(start).zip(utc(start.checked_add(length).ok()?))
}

fn on_time(filter: &Filter, values: &[&str], indices: &Indices) -> Option<Value> {
    let range = |text: &&str| {
        let (start, end) = span(text.trim(), filter.term.unit.or(filter.period()))?;
        let (since, until) = match filter.operator {
            Operator::Lt => (None, Some(start)),
            Operator::Le => (None, Some(end)),
            Operator::Gt => (Some(end), None),
            Operator::Ge => (Some(start), None),
            Operator::Like | Operator::Null => return None,
            _ => (Some(start), Some(end)),
        };
        Some(indices.clock.between(since, until))
    };
    values.iter().map(range).collect::<Option<Vec<_>>>().map(any)
}

fn on_field(filter: &Filter, values: &[&str], field: &Field, mask: &Mask) -> Option<Value> {
    let is_usable = |text: &&str| match field.kind {
        Kind::Keyword => {
            let is_time = span(text, None).is_some() || filter.period() == Some(TimeUnit::Month);
            let is_plain = !text.starts_with(['[', '{']) && !text.contains("[REDACTED");
            let is_short = text.encode_utf16().count() <= MAX_TERM_CHARS;
            is_plain && is_short && !is_time && mask.field(&field.name, text) == **text
        }
        Kind::Boolean => matches!(*text, "true" | "false"),
        Kind::Ip => {
            text.parse::<std::net::IpAddr>().is_ok() && mask.field(&field.name, text) == **text
        }
        // The cluster refuses a number that the field's type cannot hold, and `007` is a code.
        _ if field.is_number() => {
            let number = Number::parse(text).filter(|number| number.to_string() == **text);
            let is_small = |number: Number| number.to_f64().abs() <= f64::from(i32::MAX);
            let is_long =
                field.kind == Kind::Integer && field.is_wide && text.parse::<i64>().is_ok();
            number.is_some_and(|number| {
                is_small(number) || is_long || (field.kind != Kind::Integer && text.len() < 30)
            })
        }
        _ => false,
    };
    let operator = match filter.operator {
        _ if !values.iter().all(is_usable) => return None,
        operator if is_equality(operator) => {
            return Some(terms(&field.indexed, values.iter().copied()));
        }
        _ if !field.is_number() => return None,
        Operator::Lt => "lt",
        Operator::Le => "lte",
        Operator::Gt => "gt",
        Operator::Ge => "gte",
        _ => return None,
    };
    Some(json!({ "range": { &field.indexed: { operator: filter.value } } }))
}
