//! A query on a table, with its values converted to the types of their columns.

use resourcery_core::{self as core, Cell as Value, Error, Operator, Query, Result};

use super::dialect::Dialect;
use super::table::{Column, Kind, Table};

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
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Test {
    /// A SQL operator such as `<=`, and its right-hand side.
    Compare(&'static str, Value),
    In(Vec<Value>),
    NotIn(Vec<Value>),
    /// A SQL `LIKE` pattern, with `!` as its escape character.
    Like(String),
    IsNull(bool),
}

#[derive(Clone)]
pub(super) struct Sort {
    pub(super) column: Column,
    pub(super) is_descending: bool,
}

impl Selection {
    pub(super) fn new(table: &Table, query: &Query) -> Result<Self> {
        let column = |term: &core::Term| {
            table
                .columns
                .iter()
                .find(|column| Some(&*column.name) == term.as_column())
                .ok_or_else(Error::not_found)
        };
        let columns: Vec<Column> =
            query.columns.iter().map(|name| column(name).cloned()).collect::<Result<_>>()?;
        let filters = query
            .filters
            .iter()
            .map(|filter| Filter::new(column(&filter.term)?, filter.operator, &filter.value));
        let order = query.order.iter().map(|sort| {
            Ok(Sort { column: column(&sort.term)?.clone(), is_descending: sort.is_descending })
        });
        Ok(Self {
            columns: if columns.is_empty() { table.columns.clone() } else { columns },
            filters: filters.collect::<Result<_>>()?,
            order: order.collect::<Result<_>>()?,
        })
    }
}

impl Filter {
    /// Why this filter may have matched less than its author expected.
    pub(super) fn hint(&self, dialect: Dialect) -> Option<String> {
        let (name, is_sqlite) = (&self.column.name, dialect == Dialect::Sqlite);
        let text = match &self.test {
            Test::Like(pattern) if is_sqlite && !pattern.is_ascii() => {
                return Some("SQLite ignores case only for ASCII letters.".to_owned());
            }
            Test::In(values) => values.iter().find_map(|value| match value {
                Value::Text(text) => Some(text),
                _ => None,
            })?,
            _ => return None,
        };
        if text.eq_ignore_ascii_case("null") {
            Some(format!(
                "That looks for the text `{text}`. For missing values, use {name}.null.true"
            ))
        } else if is_sqlite
            && text.replace(|digit: char| digit.is_ascii_digit(), "0") == "0000-00-00"
        {
            Some(format!(
                "SQLite compares times as text. For all of that day, use {name}.like.{text}*"
            ))
        } else {
            None
        }
    }

    pub(super) fn new(column: &Column, operator: Operator, value: &str) -> Result<Self> {
        let compare = |operator| Ok::<_, Error>(Test::Compare(operator, column.parse(value)?));
        let filter = core::Filter {
            term: core::Term::column(&column.name),
            operator,
            is_negated: false,
            value: value.to_owned(),
        };
        let escape = |plain: char| {
            if matches!(plain, '%' | '_' | '!') { format!("!{plain}") } else { plain.into() }
        };
        let test = match operator {
            Operator::Eq => Test::In(stored_values(column, [value])?),
            Operator::Ne => Test::NotIn(stored_values(column, [value])?),
            Operator::Lt => compare("<")?,
            Operator::Le => compare("<=")?,
            Operator::Gt => compare(">")?,
            Operator::Ge => compare(">=")?,
            Operator::In => Test::In(stored_values(column, filter.list())?),
            Operator::Like => Test::Like(filter.pattern("%", "_", escape)),
            Operator::Null => Test::IsNull(filter.wants_null()?),
        };
        Ok(Self { column: column.clone(), test })
    }
}

/// The values to compare with. In SQLite, any column may also hold the input as text or bytes.
fn stored_values<'a>(
    column: &Column,
    texts: impl IntoIterator<Item = &'a str>,
) -> Result<Vec<Value>> {
    let is_lenient = column.is_dynamically_typed
        && (column.kind == Kind::Bytes || column.type_name.to_ascii_lowercase().contains("bool"));
    let mut values = Vec::new();
    for text in texts {
        match column.parse(text) {
            Err(_) if is_lenient => {}
            parsed => values.push(parsed?),
        }
        if column.is_dynamically_typed {
            values.push(Value::Text(text.to_owned()));
            values.extend(Value::from_base64(text));
        }
    }
    Ok(values)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::sql::table::TableName;

    fn table(column: &str) -> Table {
        Table {
            name: TableName::default(),
            columns: vec![Column { name: column.to_owned(), ..Column::default() }],
            indexes: Vec::new(),
            foreign_keys: Vec::new(),
            rowid: None,
        }
    }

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
            let (table, vars) = (table(&name), [("where", format!("{name}.lt.{value}"))].into_iter().collect());
            let filter = Selection::new(&table, &Query::parse(&table.schema(), &vars).unwrap()).unwrap().filters.remove(0);
            prop_assert_eq!(filter.test, Test::Compare("<", Value::Text(value)));
        }
    }
}
