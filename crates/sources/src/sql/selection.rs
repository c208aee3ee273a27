//! A query on a table's rows, with its values converted to the types of their columns.

use resourcery_core::{self as core, Cell, Error, Number, Operator, Query, Result, Term, TimeUnit};

use super::dialect::Dialect;
use super::family::Family;
use super::instant::{parse_time, start_of_cut};
use super::table::{Column, Kind, Table};
use super::terms;

#[derive(Clone, Default)]
pub(super) struct Selection {
    pub(super) columns: Vec<Column>,
    pub(super) filters: Vec<Filter>,
    pub(super) order: Vec<Sort>,
}

#[derive(Clone)]
pub(super) struct Filter {
    pub(super) column: Column,
    pub(super) test: Test,
    pub(super) is_negated: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Test {
    /// A SQL operator such as `<=`, and its right-hand side.
    Compare(&'static str, Cell),
    In(Vec<Cell>),
    /// A SQL `LIKE` pattern, with `!` as its escape character.
    Like(String),
    IsNull,
}

#[derive(Clone)]
pub(super) struct Sort {
    pub(super) column: Column,
    pub(super) is_descending: bool,
}

/// The error for a query that the table never said it runs.
pub(super) fn not_run(term: &Term) -> Error {
    Error::invalid(format!("the database cannot compute `{}`", term.label))
}

impl Selection {
    /// `query` has no aggregate.
    pub(super) fn new(dialect: Dialect, table: &Table, query: &Query) -> Result<Self> {
        let column = |term| terms::of_row(dialect, table, term).ok_or_else(|| not_run(term));
        let columns: Vec<Column> = query.columns.iter().map(column).collect::<Result<_>>()?;
        let filters = query.filters.iter().map(|filter| Filter::of(&column(&filter.term)?, filter));
        let order = query.order.iter().map(|sort| {
            Ok(Sort { column: column(&sort.term)?, is_descending: sort.is_descending })
        });
        Ok(Self {
            columns: if columns.is_empty() { table.columns.clone() } else { columns },
            filters: filters.collect::<Result<_>>()?,
            order: order.collect::<Result<_>>()?,
        })
    }

    /// What the filters may have done that their author did not expect.
    pub(super) fn notices(&self, dialect: Dialect, is_empty: bool) -> impl Iterator<Item = String> {
        self.filters.iter().filter_map(move |filter| {
            filter.caveat().or_else(|| filter.hint(dialect).filter(|_| is_empty))
        })
    }
}

impl Test {
    /// The values that are bound as text.
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        let values = match self {
            Self::Compare(_, value) => std::slice::from_ref(value),
            Self::In(values) => values,
            Self::Like(_) | Self::IsNull => &[],
        };
        values.iter().filter_map(|value| match value {
            Cell::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }
}

impl Filter {
    pub(super) fn new(column: &Column, operator: Operator, value: &str) -> Result<Self> {
        let (term, value) = (Term::default(), value.to_owned());
        Self::of(column, &core::Filter { term, operator, is_negated: false, value })
    }

    /// `filter`, whose term has the values of `column`.
    pub(super) fn of(column: &Column, filter: &core::Filter) -> Result<Self> {
        let value = filter.value.as_str();
        let compare = |operator| {
            let start = start_of_cut(value).filter(|_| column.family.is_time());
            Ok::<_, Error>(Test::Compare(
                operator,
                column.parse(start.as_deref().unwrap_or(value))?,
            ))
        };
        let escape = |plain: char| {
            if matches!(plain, '%' | '_' | '!') { format!("!{plain}") } else { plain.into() }
        };
        let (test, is_opposite) = match filter.operator {
            Operator::Eq => (Test::In(stored_values(column, [value])?), false),
            Operator::Ne => (Test::In(stored_values(column, [value])?), true),
            Operator::Lt => (compare("<")?, false),
            Operator::Le => (compare("<=")?, false),
            Operator::Gt => (compare(">")?, false),
            Operator::Ge => (compare(">=")?, false),
            Operator::In => (Test::In(stored_values(column, filter.list())?), false),
            Operator::Like => (Test::Like(filter.pattern("%", "_", escape)), false),
            Operator::Null => (Test::IsNull, !filter.wants_null()?),
        };
        Ok(Self { column: column.clone(), test, is_negated: filter.is_negated != is_opposite })
    }

    /// Whether the values are times in ISO 8601, and the column may hold such.
    pub(super) fn compares_times(&self) -> bool {
        let is_range = matches!(self.test, Test::Compare(..));
        let may_hold_times = match self.column.family {
            Family::Text | Family::Untyped => is_range && self.column.is_dynamically_typed,
            family => family.is_time(),
        };
        let mut texts = self.test.texts().peekable();
        may_hold_times && texts.peek().is_some() && texts.all(|text| parse_time(text).is_some())
    }

    /// Why this filter may have matched the wrong rows.
    fn caveat(&self) -> Option<String> {
        let Test::Compare(operator, Cell::Text(value)) = &self.test else { return None };
        let Column { name, family, computed: None, .. } = &self.column else { return None };
        match (family, *operator) {
            (Family::Text, _) if Number::parse(value).is_some() => Some(format!(
                "`{name}` is text, so it is compared as text, in which 9 is above 100."
            )),
            (Family::Time | Family::ZonedTime, "<=" | ">") if is_day(value) => Some(format!(
                "A date in `where` is its midnight. For whole days, filter on day({name})."
            )),
            _ => None,
        }
    }

    /// Why this filter may have matched less than its author expected.
    fn hint(&self, dialect: Dialect) -> Option<String> {
        let name = &self.column.name;
        let text = match &self.test {
            _ if self.is_negated || self.column.computed.is_some() => return None,
            Test::Like(pattern) if dialect == Dialect::Sqlite && !pattern.is_ascii() => {
                return Some("SQLite ignores case only for ASCII letters.".to_owned());
            }
            Test::In(_) => self.test.texts().next()?,
            _ => return None,
        };
        if text.eq_ignore_ascii_case("null") {
            Some(format!(
                "That looks for the text `{text}`. For missing values, use {name}.null.true"
            ))
        } else if is_day(text) && self.column.family != Family::Date {
            Some(format!("That looks for midnight. For all of that day, use day({name}).eq.{text}"))
        } else {
            None
        }
    }
}

fn is_day(text: &str) -> bool {
    text.replace(|digit: char| digit.is_ascii_digit(), "0") == "0000-00-00"
}

/// Whether the engine would take a date such as `31.01.2024` in `filter` for another, or a month
/// for its first moment, without an error.
pub(super) fn is_misread(dialect: Dialect, table: &Table, filter: &core::Filter) -> bool {
    let core::Filter { term, operator, value, .. } = filter;
    let Some(family) = terms::of_row(dialect, table, term).map(|column| column.family) else {
        return false;
    };
    let is_range = matches!(operator, Operator::Lt | Operator::Le | Operator::Gt | Operator::Ge);
    let period = filter.period().filter(|_| !matches!(operator, Operator::Lt | Operator::Ge));
    if family.is_time() {
        let is_spelled = parse_time(value).is_none()
            && start_of_cut(value).is_none()
            && Number::parse(value).is_none();
        return period.is_some() || (dialect != Dialect::Postgres && is_range && is_spelled);
    }
    // SQLite's dates are often in a column of text.
    let lengths =
        Vec::from_iter(value.split(['.', '/']).map(|part| part.parse::<u16>().map(|_| part.len())));
    let is_date =
        matches!(lengths[..], [Ok(1..=2), Ok(1..=2), Ok(4)]) || period == Some(TimeUnit::Month);
    dialect == Dialect::Sqlite && !family.is_number() && is_range && is_date
}

/// The values to compare with. In SQLite, any column may also hold the input as text or bytes.
fn stored_values<'a>(
    column: &Column,
    texts: impl IntoIterator<Item = &'a str>,
) -> Result<Vec<Cell>> {
    let is_lenient = column.is_dynamically_typed
        && (column.kind == Kind::Bytes || column.type_name.to_ascii_lowercase().contains("bool"));
    let mut values = Vec::new();
    for text in texts {
        match column.parse(text) {
            Err(_) if is_lenient => {}
            parsed => values.push(parsed?),
        }
        if column.is_dynamically_typed {
            values.push(Cell::Text(text.to_owned()));
            values.extend(Cell::from_base64(text));
        }
    }
    Ok(values)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_pattern_has_wildcards_and_escapes() {
        let filter = Filter::new(&Column::default(), Operator::Like, r"*a%_\%\_\*!\").unwrap();
        assert_eq!(filter.test, Test::Like(r"%a%_!%!_*!!\".into()));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn dots_and_operators_may_be_in_a_name_and_a_value(
            name in r"a(\.|eq|in|null|ü| b){0,4}",
            value in r"(\.|eq|lt|,|ü){0,4}",
        ) {
            let columns = vec![Column { name: name.clone(), ..Column::default() }];
            let (table, vars) = (Table { columns, ..Table::default() }, [("where", format!("{name}.lt.{value}"))].into_iter().collect());
            let filter = Selection::new(Dialect::Sqlite, &table, &Query::parse(&table.schema(Dialect::Sqlite), &vars).unwrap()).unwrap().filters.remove(0);
            prop_assert_eq!(filter.test, Test::Compare("<", Cell::Text(value)));
        }
    }
}
