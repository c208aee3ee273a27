//! Builds a `SELECT` on one table. Names are quoted and values are bound.

use resourcery_core::Cell;

use super::dialect::Dialect;
use super::engine::{Origin, Query, Take};
use super::family::Family;
use super::instant::{SORTABLE_TIME, parse_time, sortable_time};
use super::selection::{Filter, Selection, Sort, Test};
use super::table::{Column, Kind, Subquery, Table};

pub(super) struct Select<'a> {
    dialect: Dialect,
    table: &'a Table,
    outputs: Vec<String>,
    conditions: Vec<String>,
    order: Vec<String>,
    /// In the order of their placeholders, which MySQL needs.
    params: Vec<Cell>,
}

impl<'a> Select<'a> {
    /// Starts a query with the columns and filters of `selection`.
    pub(super) fn new(dialect: Dialect, table: &'a Table, selection: &Selection) -> Self {
        let (outputs, conditions, order) = Default::default();
        let params = table.subquery.as_ref().map_or_else(Vec::new, |inner| inner.params.clone());
        let mut select = Self { dialect, table, outputs, conditions, order, params };
        selection.columns.iter().for_each(|column| select.output(column));
        for filter in &selection.filters {
            let condition = select.filter(filter);
            select.conditions.push(condition);
        }
        select
    }

    pub(super) fn output(&mut self, column: &Column) {
        self.output_as(&self.name(column), &column.name);
    }

    pub(super) fn output_as(&mut self, sql: &str, name: &str) {
        self.outputs.push(format!("{sql} AS {}", self.dialect.quote(name)));
    }

    pub(super) fn condition(&mut self, condition: &str) {
        self.conditions.push(condition.to_owned());
    }

    pub(super) fn order_by(&mut self, order: &[Sort]) {
        let term = |sort: &Sort| {
            format!(
                "{}{}",
                self.sort_expr(&sort.column),
                if sort.is_descending { " DESC" } else { "" }
            )
        };
        self.order = order.iter().map(term).collect();
    }

    /// Makes nulls the smallest values in the order, as they are on the other engines.
    pub(super) fn sort_nulls_first(&mut self) {
        for term in self.order.iter_mut().filter(|_| !self.dialect.nulls_sort_first()) {
            *term += if term.ends_with(" DESC") { " NULLS LAST" } else { " NULLS FIRST" };
        }
    }

    /// Appends the sort values to each row, in a form that can be bound again without loss.
    pub(super) fn output_position(&mut self, order: &[Sort]) {
        for Sort { column, .. } in order {
            let sort_expr = self.sort_expr(column);
            let raw = match self.dialect {
                // Unary `+` drops the declared type, so the value is not reformatted.
                Dialect::Sqlite => format!("+{sort_expr}"),
                Dialect::Postgres if column.kind != Kind::Bytes => format!("{sort_expr}::text"),
                Dialect::Mysql if column.kind == Kind::Real => format!("{sort_expr} + 0e0"),
                _ => sort_expr,
            };
            self.outputs.push(format!("{raw} AS _"));
        }
    }

    /// Keeps the rows that come after `position` in `order`.
    pub(super) fn after(&mut self, order: &[Sort], position: &[Cell]) {
        let terms: Vec<(&Sort, &Cell)> = order.iter().zip(position).collect();
        let Some(&(first, start)) = terms.first() else { return };
        let is_uniform = order
            .iter()
            .all(|sort| !sort.column.is_nullable && sort.is_descending == first.is_descending);
        let operator = if first.is_descending { "<" } else { ">" };
        // MySQL uses no index for a row comparison such as `(a, b) > (1, 2)`.
        let condition = if is_uniform && self.dialect != Dialect::Mysql {
            let columns: Vec<_> = order.iter().map(|sort| self.sort_expr(&sort.column)).collect();
            let values: Vec<_> =
                terms.iter().map(|(sort, value)| self.bind(&sort.column, value)).collect();
            format!("({}) {operator} ({})", columns.join(", "), values.join(", "))
        } else if *start == Cell::Null || self.has_nulls_last(first) {
            self.after_condition(&terms)
        } else {
            // The first comparison is redundant, but lets the engine seek in an index.
            let from = self.compare_sort_expr(first, &format!("{operator}="), start);
            format!("{from} AND {}", self.after_condition(&terms))
        };
        self.conditions.push(condition);
    }

    /// The statement for at most `limit` rows after `offset`, of which about `bytes` are fetched.
    pub(super) fn finish(self, limit: u64, offset: u64, bytes: usize) -> Query {
        let limit = limit.min(i64::MAX as u64 - offset);
        let Subquery { sql, params } = self.followed_by(&format!("LIMIT {limit} OFFSET {offset}"));
        Query { sql, params, origin: Origin::Server, take: Take::Rows { skip: 0, bytes } }
    }

    pub(super) fn followed_by(self, clauses: &str) -> Subquery {
        let from = match &self.table.subquery {
            // The statement may end in a comment.
            Some(inner) => format!("({}\n)", inner.sql),
            None => self.table.quoted_name(self.dialect),
        };
        let outputs = if self.outputs.is_empty() { "1".into() } else { self.outputs.join(", ") };
        let mut sql = format!("SELECT {outputs} FROM {from} AS t");
        if !self.conditions.is_empty() {
            sql += &format!(" WHERE {}", self.conditions.join(" AND "));
        }
        if !self.order.is_empty() {
            sql += &format!(" ORDER BY {}", self.order.join(", "));
        }
        Subquery { sql: format!("{sql} {clauses}"), params: self.params }
    }

    /// Builds `a > x OR (a = x AND b > y ...)`, allowing for nulls and descending terms.
    fn after_condition(&mut self, terms: &[(&Sort, &Cell)]) -> String {
        let Some((&(sort, value), rest)) = terms.split_first() else { return "1 = 0".to_owned() };
        let (column, nulls_follow) = (self.sort_expr(&sort.column), self.has_nulls_last(sort));
        let mut alternatives = Vec::new();
        if *value != Cell::Null {
            alternatives.push(self.compare_sort_expr(
                sort,
                if sort.is_descending { "<" } else { ">" },
                value,
            ));
            alternatives.extend(nulls_follow.then(|| format!("{column} IS NULL")));
        } else if !nulls_follow {
            alternatives.push(format!("{column} IS NOT NULL"));
        }
        if !rest.is_empty() || alternatives.is_empty() {
            let equal = match value {
                Cell::Null => format!("{column} IS NULL"),
                value => self.compare_sort_expr(sort, "=", value),
            };
            alternatives.push(format!("{equal} AND {}", self.after_condition(rest)));
        }
        format!("({})", alternatives.join(" OR "))
    }

    fn has_nulls_last(&self, sort: &Sort) -> bool {
        sort.column.is_nullable && self.dialect.nulls_sort_first() == sort.is_descending
    }

    fn compare_sort_expr(&mut self, sort: &Sort, operator: &str, value: &Cell) -> String {
        format!("{} {operator} {}", self.sort_expr(&sort.column), self.bind(&sort.column, value))
    }

    fn filter(&mut self, filter: &Filter) -> String {
        let Filter { column, test, is_negated } = filter;
        let mut condition = self.test(column, test);
        if self.dialect == Dialect::Sqlite && filter.compares_times() {
            condition = self.test_instants(column, test, &condition);
        }
        if *is_negated { format!("NOT ({condition})") } else { condition }
    }

    fn test(&mut self, column: &Column, test: &Test) -> String {
        let name = self.name(column);
        match test {
            Test::In(values) => {
                let list = Vec::from_iter(values.iter().map(|value| self.bind(column, value)));
                format!("{name} IN ({})", list.join(", "))
            }
            Test::Compare(operator, value) => {
                format!("{name} {operator} {}", self.bind(column, value))
            }
            Test::Like(pattern) => {
                let pattern = self.bind(&Column::default(), &Cell::Text(pattern.clone()));
                self.dialect.like(&name, &pattern)
            }
            Test::IsNull => format!("{name} IS NULL"),
        }
    }

    /// SQLite compares times as text, in which `09:30` after a space is before `08:00` after a `T`.
    /// So `as_text` only decides for a cell that is no time in ISO 8601.
    fn test_instants(&mut self, column: &Column, test: &Test, as_text: &str) -> String {
        let (name, texts) = (self.name(column), Vec::from_iter(test.texts()));
        let instant = column.computing(format!("{SORTABLE_TIME}({name})"));
        let mut values = texts.iter().filter_map(|text| sortable_time(text)).map(Cell::Text);
        let (test, is_lower_bound, is_upper_bound) = match test {
            Test::Compare(operator, _) => {
                let value = values.next().unwrap_or(Cell::Null);
                (
                    Test::Compare(operator, value),
                    operator.starts_with('>'),
                    operator.starts_with('<'),
                )
            }
            _ => (Test::In(values.collect()), true, true),
        };
        let mut conditions = vec![format!("coalesce({}, {as_text})", self.test(&instant, &test))];
        // These are redundant, but let SQLite seek in an index. They allow for any zone.
        let days = || texts.iter().filter_map(|text| Some(parse_time(text)?.date()));
        let first = days().min().and_then(|day| day.yesterday().ok()).filter(|_| is_lower_bound);
        let last = days().max().and_then(|day| day.tomorrow().ok()?.tomorrow().ok());
        for (operator, day) in [(">=", first), ("<", last.filter(|_| is_upper_bound))] {
            let bound = day.map(|day| Test::Compare(operator, Cell::Text(day.to_string())));
            conditions.splice(..0, bound.map(|bound| self.test(column, &bound)));
        }
        conditions.join(" AND ")
    }

    fn bind(&mut self, column: &Column, value: &Cell) -> String {
        self.params.push(value.clone());
        let placeholder = self.dialect.placeholder(self.params.len());
        match (self.dialect, column.kind, value) {
            // Otherwise both sides would be compared as doubles.
            (Dialect::Mysql, Kind::Integer | Kind::Decimal, Cell::Text(digits)) => {
                let scale =
                    digits.split_once('.').map_or(0, |(_, fraction)| fraction.len().min(30));
                format!("CAST({placeholder} AS DECIMAL(65, {scale}))")
            }
            // A computed value has no affinity that would convert the text.
            (Dialect::Sqlite, Kind::Decimal, _) if column.computed.is_some() => {
                format!("CAST({placeholder} AS NUMERIC)")
            }
            // Otherwise the value would have to be of the same type, which may be an integer.
            (Dialect::Postgres, kind, Cell::Text(digits))
                if kind == Kind::Decimal
                    || (column.family == Family::Integer && digits.contains('.')) =>
            {
                format!("CAST({placeholder} AS numeric)")
            }
            (Dialect::Mysql, ..) if column.type_name == "json" => {
                format!("CAST({placeholder} AS JSON)")
            }
            // `type_name` comes from the server's catalog, so it is valid SQL.
            (Dialect::Postgres, Kind::Opaque, _) => {
                format!("CAST({placeholder} AS {})", column.type_name)
            }
            // A FLOAT shown as 0.1 does not equal the double 0.1.
            (Dialect::Mysql, Kind::Real, _) if column.type_name.starts_with("float") => {
                format!("CAST({placeholder} AS FLOAT)")
            }
            _ => placeholder,
        }
    }

    fn name(&self, column: &Column) -> String {
        column.sql(self.dialect)
    }

    fn sort_expr(&self, column: &Column) -> String {
        let name = self.name(column);
        if column.kind == Kind::Ordinal { format!("({name} + 0)") } else { name }
    }
}
