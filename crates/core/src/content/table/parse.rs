//! Parsing the parameters `columns`, `where`, `order` and `limit` against a schema.
//!
//! A column of the exact name always wins, so `count()` and `a.b` can be columns.

use super::level;
use super::number::DecimalMark;
use super::query::{Aggregate, Field, Filter, Operator, Query, Sort, Term};
use super::respell::{self, OPERATORS};
use super::schema::{ColumnType, Schema};
use super::time::{DateOrder, TimeUnit};
use crate::{Error, Result, Vars, did_you_mean};

const AGGREGATES: [(&str, Aggregate); 10] = [
    ("count", Aggregate::Count),
    ("distinct", Aggregate::Distinct),
    ("sum", Aggregate::Sum),
    ("avg", Aggregate::Avg),
    ("min", Aggregate::Min),
    ("max", Aggregate::Max),
    ("median", Aggregate::Percentile(50)),
    ("p90", Aggregate::Percentile(90)),
    ("p95", Aggregate::Percentile(95)),
    ("p99", Aggregate::Percentile(99)),
];

const UNITS: [(&str, TimeUnit); 5] = [
    ("year", TimeUnit::Year),
    ("month", TimeUnit::Month),
    ("day", TimeUnit::Day),
    ("hour", TimeUnit::Hour),
    ("minute", TimeUnit::Minute),
];

/// The most dots at which a name is tried as a column, since each try reads the whole schema.
const MAX_SPLITS: usize = 16;

fn find<T: Copy>(known: &[(&str, T)], typed: &str) -> Option<T> {
    known.iter().find(|(name, _)| name.eq_ignore_ascii_case(typed)).map(|(_, value)| *value)
}

pub(crate) fn is_aggregate(function: &str) -> bool {
    find(&AGGREGATES, function).is_some()
}

/// The value of the parameter `name`, which has two choices.
fn choice<T: Copy>(vars: &Vars, name: &str, known: [(&str, T); 2]) -> Result<Option<T>> {
    let [(first, _), (second, _)] = known;
    let pick = |typed: String| {
        let why = || format!("`{name}` must be {first} or {second}, but is `{typed}`");
        find(&known, &typed).ok_or_else(|| Error::invalid(why()))
    };
    vars.text(name).map(pick).transpose()
}

impl Query {
    pub fn parse(schema: &Schema, vars: &Vars) -> Result<Self> {
        let list = |name| vars.items(name).iter().flat_map(|text| split_list(schema, text));
        let filters = vars.items("where").iter().map(|text| Filter::parse(schema, text));
        let filters = filters.map(|filter| level::by_severity(filter?, schema));
        let query = Self {
            columns: parse_columns(schema, &Vec::from_iter(list("columns")))?,
            filters: filters.collect::<Result<_>>()?,
            order: list("order").map(|text| Sort::parse(schema, text)).collect::<Result<_>>()?,
            ..Self::parse_settings(vars)?
        };
        query.filters.iter().try_for_each(Filter::check_cut_time)?;
        query.check_groups().map(|()| query)
    }

    /// The parameters that name no column.
    pub(crate) fn parse_settings(vars: &Vars) -> Result<Self> {
        let limit = vars.items("limit").first().map(|text| {
            let limit = text.parse().ok().filter(|limit| (1..=i64::MAX as u64 / 2).contains(limit));
            limit.ok_or_else(|| {
                Error::invalid(format!("`limit` must be a whole number from 1, but is `{text}`"))
            })
        });
        let orders = [("dmy", DateOrder::DayFirst), ("mdy", DateOrder::MonthFirst)];
        let marks = [("comma", DecimalMark::Comma), ("point", DecimalMark::Point)];
        Ok(Self {
            limit: limit.transpose()?,
            dates: choice(vars, "dates", orders)?,
            decimal: choice(vars, "decimal", marks)?,
            ..Self::default()
        })
    }

    /// Fails unless it is clear what the groups are, and what they are sorted by.
    fn check_groups(&self) -> Result<()> {
        let Some(aggregate) = self.terms().find(|term| term.aggregate.is_some()) else {
            return Ok(());
        };
        let is_of_group = |term: &&Term| {
            term.aggregate.is_some() || self.columns.iter().any(|key| key.is_same(term))
        };
        let loose = self.order.iter().map(|sort| &sort.term).find(|term| !is_of_group(term));
        Err(Error::invalid(match loose {
            _ if self.columns.is_empty() => format!(
                "`{0}` needs `columns` to name the groups, as in columns=COLUMN,{0}",
                aggregate.label
            ),
            Some(Term { label, .. }) => format!(
                "groups cannot be sorted by `{label}`, which is not in `columns`; add it there, or sort by max({label})"
            ),
            None => return Ok(()),
        }))
    }
}

/// `*` is all columns where it stands beside a computed one, and means nothing otherwise.
fn parse_columns(schema: &Schema, names: &[&str]) -> Result<Vec<Term>> {
    let named = names.iter().filter(|name| **name != "*").map(|name| Term::parse(schema, name));
    let mut terms: Vec<Term> = named.collect::<Result<_>>()?;
    if names.contains(&"*") && terms.iter().any(|term| term.as_column().is_none()) {
        terms.splice(..0, schema.columns.iter().map(|column| Term::column(&column.name)));
    }
    let mut labels = std::collections::HashSet::new();
    terms.retain(|term| labels.insert(term.label.clone()));
    Ok(terms)
}

/// Splits at the commas that are not within a column's name.
fn split_list<'a>(schema: &Schema, mut text: &'a str) -> Vec<&'a str> {
    let names = schema.columns.iter().map(|column| &column.name);
    let with_commas = Vec::from_iter(names.filter(|name| name.contains(',')));
    let mut items = Vec::new();
    while !text.is_empty() {
        let first = text.find(',').unwrap_or(text.len());
        let end_of = |name: &&String| {
            let start = text.find(name.as_str()).filter(|start| *start <= first)?;
            let end = start + name.len();
            let is_whole = text[..start].trim().is_empty() || text[..start].ends_with(['(', '-']);
            is_whole.then(|| text[end..].find(',').map_or(text.len(), |at| end + at))
        };
        let end = with_commas.iter().filter_map(end_of).max().unwrap_or(first);
        let is_exact = schema.columns.iter().any(|column| column.name == text[..end]);
        items.push(if is_exact { &text[..end] } else { text[..end].trim() });
        text = text.get(end + 1..).unwrap_or_default();
    }
    items.retain(|item| !item.is_empty());
    items
}

/// The name and the argument of `name(argument)`.
fn call(text: &str) -> Option<(&str, &str)> {
    let (name, argument) = text.trim().strip_suffix(')')?.split_once('(')?;
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then_some((name, argument.trim()))
}

impl Term {
    fn parse(schema: &Schema, text: &str) -> Result<Self> {
        let (mut term, mut rest) = (Self { label: text.to_owned(), ..Self::default() }, text);
        while let Some((name, argument)) = call(rest).filter(|_| schema.find(rest).is_none()) {
            rest = argument;
            match (find(&AGGREGATES, name), find(&UNITS, name), term.aggregate, term.unit) {
                (Some(aggregate), _, None, None) => term.aggregate = Some(aggregate),
                (_, Some(unit), _, None) => term.unit = Some(unit),
                (None, None, ..) => {
                    let known = [&AGGREGATES.map(|one| one.0)[..], &UNITS.map(|one| one.0)];
                    let hint = did_you_mean(name, &known.concat());
                    return Err(Error::invalid(format!("there is no function `{name}`; {hint}")));
                }
                _ => return Err(Error::invalid(format!("`{text}` cannot have `{name}` in it"))),
            }
        }
        if term.aggregate == Some(Aggregate::Count) && term.unit.is_none() {
            let as_in_sql =
                rest.split_once(' ').filter(|(word, _)| word.eq_ignore_ascii_case("distinct"));
            match as_in_sql {
                _ if matches!(rest, "" | "*") => return Ok(term),
                Some((_, name)) if schema.find(rest).is_none() => {
                    (term.aggregate, rest) = (Some(Aggregate::Distinct), name)
                }
                _ => {}
            }
        }
        let needs_numbers = matches!(
            term.aggregate,
            Some(Aggregate::Sum | Aggregate::Avg | Aggregate::Percentile(_))
        );
        if needs_numbers && term.unit.is_some() {
            return Err(Error::invalid(format!("`{text}` needs numbers, and a cut time is text")));
        }
        term.field = Some(Field::parse(schema, rest)?);
        Ok(term.as_column().map(Self::column).unwrap_or(term))
    }
}

impl Field {
    /// The longest start of `text` that names a column is the column, and the rest is the path.
    fn parse(schema: &Schema, text: &str) -> Result<Self> {
        // A table without rows has no columns to check against.
        if schema.columns.is_empty() {
            return Ok(Self { column: text.to_owned(), path: Vec::new() });
        }
        let dots = Vec::from_iter(text.match_indices('.').map(|(at, _)| at).take(MAX_SPLITS));
        let field = |end: usize| {
            let column = &schema.columns[schema.find(&text[..end])?];
            let path = Vec::from_iter(text[end..].split('.').skip(1).map(str::to_owned));
            let is_scalar = matches!(column.kind, ColumnType::Number | ColumnType::Time);
            (path.is_empty() || !is_scalar).then(|| Self { column: column.name.clone(), path })
        };
        let mut ends = [text.len()].into_iter().chain(dots.into_iter().rev());
        let unknown = || schema.is_open.then(|| Self { column: text.to_owned(), path: Vec::new() });
        ends.find_map(field).or_else(unknown).ok_or_else(|| {
            let advice = match text.to_lowercase() {
                text if text == "count" => ". To count rows, write count()",
                text if text.contains(" as ") || text.contains(['*', '/', '+']) => {
                    ". Arithmetic and new names need SQL, as in query:///?sql=SELECT…"
                }
                _ => "",
            };
            Error::invalid(format!("{}{advice}", schema.unknown_column(text)))
        })
    }
}

impl Sort {
    fn parse(schema: &Schema, text: &str) -> Result<Self> {
        let descending = text.strip_prefix('-').filter(|_| schema.find(text).is_none());
        // PostgREST writes `total.desc`, which would be read as a path and sort nothing.
        let is_direction = |key: &str| matches!(&*key.to_lowercase(), "asc" | "desc");
        let term = Term::parse(schema, descending.unwrap_or(text)).and_then(|term| {
            match term.field.as_ref().map(|field| &field.path[..]) {
                Some([key]) if is_direction(key) => Err(schema.unknown_column(text)),
                _ => Ok(term),
            }
        });
        let term = term.map_err(|error| {
            Error::invalid(format!("{error}. For descending order, write order=-COLUMN"))
        })?;
        Ok(Self { term, is_descending: descending.is_some() })
    }
}

impl Filter {
    /// A cut time is compared as text, so `month(placed).eq.1` would quietly match nothing.
    fn check_cut_time(&self) -> Result<()> {
        let Some(unit) = self.term.unit.filter(|_| !self.term.is_count()) else { return Ok(()) };
        let example = &"2024-01-15T09:30"[..unit as usize];
        let shape = |text: &str| text.replace(|digit: char| digit.is_ascii_digit(), "0");
        let fits = |value: &str| match self.operator {
            Operator::Like | Operator::Null => true,
            _ => shape(value) == shape(example),
        };
        let Some(value) = self.list().find(|value| !fits(value)) else { return Ok(()) };
        let label = &self.term.label;
        Err(Error::invalid(format!("`{label}` is text such as {example}, and `{value}` is not")))
    }

    fn parse(schema: &Schema, text: &str) -> Result<Self> {
        respell::check(schema, text)?;
        // Both the column's name and the value may hold dots, so try every split.
        let splits = text.match_indices('.').filter_map(|(at, _)| {
            let rest = &text[at + 1..];
            let negated = rest.split_once('.').filter(|(word, _)| word.eq_ignore_ascii_case("not"));
            let rest = negated.map_or(rest, |(_, rest)| rest);
            // PostgREST writes `is.null`.
            let rest = if rest.eq_ignore_ascii_case("is.null") { "null" } else { rest };
            let (typed, value) = rest.split_once('.').map_or((rest, None), |(a, b)| (a, Some(b)));
            let operator = find(&OPERATORS, typed)?;
            let value = value.or((operator == Operator::Null).then_some("true"))?.to_owned();
            let is_negated = negated.is_some();
            let term = Term::parse(schema, &text[..at]);
            Some(term.map(|term| Self { term, operator, is_negated, value }))
        });
        let path_length = |filter: &Self| filter.term.field.as_ref().map(|field| field.path.len());
        let rank = |split: &Result<Self>| (split.is_err(), split.as_ref().ok().map(path_length));
        splits.take(MAX_SPLITS).min_by_key(rank).unwrap_or_else(|| {
            Err(Error::invalid(format!(
                "`where` must be COLUMN.OP.VALUE, as in total.gt.100, but is `{text}`; OP is one of {}, with or without `not.` before it",
                OPERATORS.map(|(name, _)| name)[..9].join(", ")
            )))
        })
    }
}
