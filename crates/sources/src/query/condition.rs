//! Which of SQLite's conditions on a table can be passed down to it as filters.
//!
//! A filter must keep every row that SQLite would. So text is passed down only for equality, since
//! databases order it in their own ways, and a time only as the days around it, since a table
//! compares times in any zone and SQLite compares their text.

use jiff::ToSpan;
use jiff::civil::Date;
use resourcery_core::{ColumnType, Filter, Number, Operator};
use rusqlite::types::Value;
use rusqlite::vtab::{IndexConstraintOp as Op, IndexInfo};

use super::input::Input;

/// The most values of an IN that are passed down.
pub(super) const MAX_LIST: usize = 500;

pub(super) struct Condition {
    pub(super) column: usize,
    test: Test,
    /// Whether it is an IN, whose argument holds all of its values.
    pub(super) is_list: bool,
    /// Whether the argument is written in the statement, and so is the same in every pass.
    is_literal: bool,
    /// Whether text is compared by its bytes.
    is_binary: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Test {
    Compare(Operator),
    IsNull(bool),
}

impl Condition {
    /// The constraint at `index`, if it may be of use.
    pub(super) fn offered(info: &IndexInfo, index: usize) -> rusqlite::Result<Option<Self>> {
        let constraint = info.constraints().nth(index).filter(|one| one.is_usable());
        let Some(constraint) = constraint else { return Ok(None) };
        let Ok(column) = usize::try_from(constraint.column()) else { return Ok(None) };
        let test = match constraint.operator() {
            Op::SQLITE_INDEX_CONSTRAINT_EQ | Op::SQLITE_INDEX_CONSTRAINT_IS => {
                Test::Compare(Operator::Eq)
            }
            Op::SQLITE_INDEX_CONSTRAINT_LT => Test::Compare(Operator::Lt),
            Op::SQLITE_INDEX_CONSTRAINT_LE => Test::Compare(Operator::Le),
            Op::SQLITE_INDEX_CONSTRAINT_GT => Test::Compare(Operator::Gt),
            Op::SQLITE_INDEX_CONSTRAINT_GE => Test::Compare(Operator::Ge),
            Op::SQLITE_INDEX_CONSTRAINT_ISNULL => Test::IsNull(true),
            Op::SQLITE_INDEX_CONSTRAINT_ISNOTNULL => Test::IsNull(false),
            _ => return Ok(None),
        };
        Ok(Some(Self {
            column,
            test,
            is_list: info.is_in_constraint(index)?,
            is_literal: matches!(test, Test::IsNull(_)) || info.rhs_value(index)?.is_some(),
            is_binary: info.collation(index)?.eq_ignore_ascii_case("binary"),
        }))
    }

    pub(super) fn is_constant(&self) -> bool {
        self.is_literal
    }

    /// Whether each pass looks up one value of the column.
    pub(super) fn is_key(&self) -> bool {
        self.test == Test::Compare(Operator::Eq) && !self.is_literal && !self.is_list
    }

    /// The filters that say the same as the condition with these `values`, or less.
    pub(super) fn filters(&self, input: &Input, values: &[Value]) -> Vec<Filter> {
        let filter = |operator, value: String| Filter {
            term: input.term(self.column),
            operator,
            is_negated: false,
            value,
        };
        let (operator, kind) = match self.test {
            Test::IsNull(is_null) => return vec![filter(Operator::Null, is_null.to_string())],
            Test::Compare(operator) => (operator, input.type_of(self.column).kind),
        };
        let spell = |value: &Value| match (kind, value) {
            (ColumnType::Number, value) => number(value, operator),
            // Such a column's text is all in lower case.
            (ColumnType::Text, Value::Text(text))
                if input.table.ignores_case(self.column) && operator == Operator::Eq =>
            {
                is_as_stored(text).then(|| text.to_ascii_lowercase())
            }
            (ColumnType::Text, Value::Text(text)) if self.is_binary && operator == Operator::Eq => {
                is_as_stored(text).then(|| text.clone())
            }
            _ => None,
        };
        match (kind, values) {
            (ColumnType::Time, [Value::Text(time)]) => {
                let day = time.get(..10).and_then(|day| day.parse::<Date>().ok());
                let day = day.filter(|day| time.starts_with(&day.to_string()));
                let bound = |operator, days: i8| {
                    Some(filter(operator, day?.checked_add(days.days()).ok()?.to_string()))
                };
                let from = bound(Operator::Ge, -1).filter(|_| !is_upper_bound(operator));
                let is_bounded = is_upper_bound(operator) || operator == Operator::Eq;
                from.into_iter().chain(bound(Operator::Lt, 2).filter(|_| is_bounded)).collect()
            }
            (_, [value]) => Vec::from_iter(spell(value).map(|value| filter(operator, value))),
            (_, values) if (2..=MAX_LIST).contains(&values.len()) => {
                let is_plain = |item: &String| {
                    item.trim() == item && !item.contains([',', '(', ')', '"', '\''])
                };
                let item = |value| spell(value).filter(is_plain);
                let list: Option<Vec<String>> = values.iter().map(item).collect();
                Vec::from_iter(list.map(|list| filter(Operator::In, list.join(","))))
            }
            _ => Vec::new(),
        }
    }
}

fn is_upper_bound(operator: Operator) -> bool {
    matches!(operator, Operator::Lt | Operator::Le)
}

/// A number that is the same as a decimal and as a double, since tables compare it as either.
fn number(value: &Value, operator: Operator) -> Option<String> {
    let text = match value {
        Value::Integer(integer) => return Some(integer.to_string()),
        Value::Real(real) => real.to_string(),
        // Whether SQLite takes this for a number can depend on where it comes from.
        Value::Text(text) if operator == Operator::Eq => Number::parse(text)?.to_string(),
        _ => return None,
    };
    (text.len() <= 15 && Number::parse(&text).is_some()).then_some(text)
}

/// Whether a cell that SQLite is shown as `text` is also stored as that. It may not be if it is
/// masked, padded, JSON, or a number or a boolean.
fn is_as_stored(text: &str) -> bool {
    let is_other_type = text.starts_with(['[', '{']) || text == "0" || text == "1";
    !text.is_empty() && text.trim() == text && !is_other_type && !text.contains("[REDACTED")
}
