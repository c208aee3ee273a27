//! A question to a table: which rows, which columns, and what to compute from them.

use super::number::DecimalMark;
use super::time::{DateOrder, TimeUnit};
use crate::{Error, Result};

/// A question to a table. Columns are spelled as the schema spells them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    /// What to give, or nothing for all columns.
    pub columns: Vec<Term>,
    /// A filter on an aggregate applies to groups, and any other to rows.
    pub filters: Vec<Filter>,
    pub order: Vec<Sort>,
    /// The most rows, over all parts.
    pub limit: Option<u64>,
    /// How to read a text cell such as `01/02/2024`.
    pub dates: Option<DateOrder>,
    /// How to read a text cell such as `1,200`.
    pub decimal: Option<DecimalMark>,
}

/// A column, or something computed from one, such as `sum(total)` or `distinct(day(placed))`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Term {
    /// The name in the answer. A computed term is named as it was written.
    pub label: String,
    pub aggregate: Option<Aggregate>,
    /// Present if the field is a time that is cut to this unit, before any aggregate.
    pub unit: Option<TimeUnit>,
    /// `None` only for `count()`.
    pub field: Option<Field>,
}

/// A column, or a value within the JSON that a column holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Field {
    pub column: String,
    /// The keys, or the indexes in arrays, that lead to the value.
    pub path: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aggregate {
    Count,
    /// The number of different values.
    Distinct,
    Sum,
    Avg,
    Min,
    Max,
    /// Interpolated, as by SQL's `percentile_cont`. The median is 50.
    Percentile(u8),
}

/// One `where=TERM.OPERATOR.VALUE`. As in SQL, a null passes only the test for null.
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub term: Term,
    pub operator: Operator,
    /// Whether `not.` stands before the operator.
    pub is_negated: bool,
    /// The value as typed. The term's type decides what it means.
    pub value: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Like,
    In,
    Null,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sort {
    pub term: Term,
    pub is_descending: bool,
}

impl Query {
    /// Whether the query gives the table's first rows as they are.
    pub fn is_plain(&self) -> bool {
        self.terms().next().is_none()
    }

    /// Whether the answer has a row for each group. The other columns are then the groups' keys.
    pub fn is_grouped(&self) -> bool {
        self.terms().any(|term| term.aggregate.is_some())
    }

    /// Each aggregate once, wherever the query uses it.
    pub fn aggregates(&self) -> Vec<&Term> {
        let mut terms = Vec::<&Term>::new();
        for term in self.terms().filter(|term| term.aggregate.is_some()) {
            terms.extend((!terms.iter().any(|own| own.is_same(term))).then_some(term));
        }
        terms
    }

    /// The terms of the columns, the filters and the order.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let filtered = self.filters.iter().map(|filter| &filter.term);
        self.columns.iter().chain(filtered).chain(self.order.iter().map(|sort| &sort.term))
    }
}

impl Term {
    pub fn column(name: &str) -> Self {
        let field = Field { column: name.to_owned(), path: Vec::new() };
        Self { label: name.to_owned(), field: Some(field), ..Self::default() }
    }

    /// The column's name, if the term is nothing but a column.
    pub fn as_column(&self) -> Option<&str> {
        let is_computed = self.aggregate.is_some() || self.unit.is_some();
        let field = self.field.as_ref().filter(|field| !is_computed && field.path.is_empty());
        field.map(|field| field.column.as_str())
    }

    /// Whether the term counts values, and so shows none of them.
    pub fn is_count(&self) -> bool {
        matches!(self.aggregate, Some(Aggregate::Count | Aggregate::Distinct))
    }

    /// Whether both terms give the same values, however they were written.
    pub fn is_same(&self, other: &Self) -> bool {
        (self.aggregate, self.unit, &self.field) == (other.aggregate, other.unit, &other.field)
    }
}

impl Field {
    /// The column's name, then each key of the path.
    pub(crate) fn segments(&self) -> impl Iterator<Item = &str> {
        self.column.split('.').chain(self.path.iter().map(String::as_str))
    }

    pub fn name(&self) -> String {
        Vec::from_iter(self.segments()).join(".")
    }
}

impl Filter {
    /// The values of `in`, written as `a,b`, `(a, b)` or `("a,b",c)`.
    pub fn list(&self) -> impl Iterator<Item = &str> {
        let bare = self.value.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let mut rest = Some(bare.unwrap_or(&self.value));
        std::iter::from_fn(move || {
            let text = rest?.trim();
            let quoted = |quote: char| {
                let (item, after) = text.strip_prefix(quote)?.split_once(quote)?;
                let after = after.trim_start();
                (after.is_empty() || after.starts_with(','))
                    .then(|| (item, after.strip_prefix(',')))
            };
            let plain = || text.split_once(',').map_or((text, None), |(a, b)| (a.trim(), Some(b)));
            let item;
            (item, rest) = quoted('"').or_else(|| quoted('\'')).unwrap_or_else(plain);
            Some(item)
        })
    }

    /// The unit of the filter's values, if all are years such as `2024` or months such as `2024-01`.
    /// On times, such a value stands for its whole period.
    pub fn period(&self) -> Option<TimeUnit> {
        let unit = |value: &str| match &*value.replace(|digit: char| digit.is_ascii_digit(), "0") {
            "0000" => Some(TimeUnit::Year),
            "0000-00" => Some(TimeUnit::Month),
            _ => None,
        };
        let is_comparison = !matches!(self.operator, Operator::Like | Operator::Null);
        let first = unit(self.list().next()?).filter(|_| is_comparison && self.term.unit.is_none());
        first.filter(|_| self.list().all(|value| unit(value) == first))
    }

    /// For a filter that sets a date against the times in the column `name`.
    pub fn midnight_notice(name: &str) -> String {
        format!(
            "`{name}` has times of day, and a date in `where` is its midnight. For whole days, filter on day({name})."
        )
    }

    /// The value of `null`, before any `not.`.
    pub fn wants_null(&self) -> Result<bool> {
        let Self { value, .. } = self;
        let wanted = if value.is_empty() { Ok(true) } else { value.parse() };
        wanted.map_err(|_| Error::invalid(format!("`null` takes true or false, but has `{value}`")))
    }

    /// The pattern of `like`, with its wildcards and plain characters spelled as the caller needs.
    /// `*` and `%` match any text, `_` matches one character, and a backslash escapes the next.
    pub fn pattern(&self, any: &str, one: &str, plain: impl Fn(char) -> String) -> String {
        let (mut pattern, mut characters) = (String::new(), self.value.chars());
        while let Some(character) = characters.next() {
            match character {
                '*' | '%' => pattern += any,
                '_' => pattern += one,
                '\\' => pattern += &plain(characters.next().unwrap_or('\\')),
                other => pattern += &plain(other),
            }
        }
        pattern
    }
}
