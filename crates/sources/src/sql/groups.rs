//! A query with aggregates, as one statement.
//!
//! An inner `SELECT` makes the groups, and an outer one filters and sorts them like a table's rows.
//! So no bound value is ever part of what is grouped by, which MySQL would refuse.

use resourcery_core::{Cell, Query, Result, Term};

use super::dialect::Dialect;
use super::engine::{self, Fetched, Origin};
use super::family::Family;
use super::select::Select;
use super::selection::{Filter, Selection, Sort, not_run};
use super::table::{Column, Kind, Table};
use super::terms::{self, Output, Shown};

pub(super) struct Groups<'a> {
    dialect: Dialect,
    table: &'a Table,
    query: &'a Query,
    /// The filters on rows.
    pub(super) rows: Selection,
    /// The query's columns, then the aggregates that only filter or sort.
    outputs: Vec<(&'a Term, Output)>,
}

/// Whether the engine can compute every term of `query`.
pub(super) fn can_compute(dialect: Dialect, table: &Table, query: &Query) -> bool {
    let mut on_rows = query.filters.iter().filter(|filter| filter.term.aggregate.is_none());
    on_rows.all(|filter| terms::of_row(dialect, table, &filter.term).is_some())
        && group_terms(query).all(|term| terms::of_group(dialect, table, term).is_some())
}

fn group_terms(query: &Query) -> impl Iterator<Item = &Term> {
    let others = query.terms().skip(query.columns.len());
    query.columns.iter().chain(others.filter(|term| term.aggregate.is_some()))
}

impl<'a> Groups<'a> {
    pub(super) fn new(dialect: Dialect, table: &'a Table, query: &'a Query) -> Result<Self> {
        let output = |term| terms::of_group(dialect, table, term).ok_or_else(|| not_run(term));
        let outputs = group_terms(query).map(|term| Ok((term, output(term)?)));
        let filters = query.filters.iter().filter(|filter| filter.term.aggregate.is_none());
        let on_rows = Query { filters: filters.cloned().collect(), ..Query::default() };
        let rows = Selection { columns: Vec::new(), ..Selection::new(dialect, table, &on_rows)? };
        Ok(Self { dialect, table, query, rows, outputs: outputs.collect::<Result<_>>()? })
    }

    /// The statement for at most `limit` groups after `offset`. Each row has the query's columns,
    /// then the magnitude of each that has one.
    pub(super) fn statement(&self, limit: u64, offset: u64, bytes: usize) -> Result<engine::Query> {
        let mut inner = Select::new(self.dialect, self.table, &self.rows);
        for (index, (_, output)) in self.outputs.iter().enumerate() {
            inner.output_as(&output.sql, &format!("c{index}"));
            output.magnitude.iter().for_each(|sql| inner.output_as(sql, &format!("m{index}")));
        }
        let keys = Vec::from_iter(self.outputs.iter().filter_map(|one| one.1.group_by.as_deref()));
        let group_by =
            if keys.is_empty() { String::new() } else { format!("GROUP BY {}", keys.join(", ")) };
        let groups = Table { subquery: Some(inner.followed_by(&group_by)), ..Table::default() };

        let on_groups = self.query.filters.iter().filter(|filter| filter.term.aggregate.is_some());
        let filters = on_groups.map(|filter| Filter::of(&self.column(&filter.term)?, filter));
        let selection =
            Selection { filters: filters.collect::<Result<_>>()?, ..Selection::default() };
        let mut outer = Select::new(self.dialect, &groups, &selection);
        let shown = self.shown().enumerate();
        let magnitudes = shown.clone().filter(|(_, output)| output.magnitude.is_some());
        let names = shown.map(|(index, _)| format!("c{index}"));
        for name in names.chain(magnitudes.map(|(index, _)| format!("m{index}"))) {
            outer.output_as(&format!("t.{name}"), &name);
        }
        // The keys break all ties, so each group has the same place for every part.
        let asked = self.query.order.iter().map(|sort| (&sort.term, sort.is_descending));
        let keys = self.query.columns.iter().filter(|term| term.aggregate.is_none());
        let order = asked.chain(keys.map(|term| (term, false)));
        let sort = |(term, is_descending)| Ok(Sort { column: self.column(term)?, is_descending });
        outer.order_by(&order.map(sort).collect::<Result<Vec<_>>>()?);
        outer.sort_nulls_first();
        Ok(engine::Query { origin: Origin::Groups, ..outer.finish(limit, offset, bytes) })
    }

    fn shown(&self) -> impl Iterator<Item = &Output> + Clone {
        self.outputs[..self.query.columns.len()].iter().map(|(_, output)| output)
    }

    /// The column of the inner statement that has `term`, in the form that compares and sorts.
    fn column(&self, term: &Term) -> Result<Column> {
        let index = self.outputs.iter().position(|(own, _)| own.is_same(term));
        let index = index.ok_or_else(|| not_run(term))?;
        let output = &self.outputs[index].1;
        let mut column = output.column.computing(match self.dialect {
            // An exact sum is text.
            Dialect::Sqlite if output.shown != Shown::AsStored => {
                format!("CAST(t.c{index} AS NUMERIC)")
            }
            _ => format!("t.c{index}"),
        });
        column.name.clone_from(&term.label);
        if column.family == Family::Text {
            column.kind = Kind::Text;
        }
        Ok(column)
    }

    /// Turns the statement's result into the answer.
    pub(super) fn convert(&self, fetched: &mut Fetched) {
        fetched.columns = self.query.columns.iter().map(|term| term.label.clone()).collect();
        for row in &mut fetched.rows {
            let mut magnitudes = row.split_off(fetched.columns.len()).into_iter();
            for (cell, output) in row.iter_mut().zip(self.shown()) {
                let magnitude = output.magnitude.as_ref().and_then(|_| magnitudes.next()?.text());
                let magnitude = magnitude.and_then(|text| text.parse().ok());
                *cell = output.cell(self.dialect, std::mem::replace(cell, Cell::Null), magnitude);
            }
        }
    }
}
