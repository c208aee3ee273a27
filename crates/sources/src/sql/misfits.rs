//! Finding cells in SQLite that are not of their column's type, before a query relies on that type.
//!
//! SQLite adds up `1,200.75` as 1, and finds `31.01.2023` later than `2024-01-01`. The executor
//! reads such cells as they are meant, or names them, so a query that meets any is left to it.

use std::collections::HashSet;
use std::sync::Mutex;

use resourcery_core::{Aggregate, Error, Operator, Query, Result, Term, lock};

use super::dialect::Dialect::Sqlite;
use super::engine::{self, Fetched};
use super::family::Family;
use super::instant::{SORTABLE_TIME, parse_time, start_of_cut};
use super::select::Select;
use super::selection::{Filter, Selection};
use super::table::{Column, Table};
use super::terms;

/// How many rows are checked for a filter, which may itself need to read only a few.
const SAMPLE_ROWS: u64 = 1000;

/// What a query takes the cells of a column to be.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Assumed {
    Numbers,
    Times,
}

type Assumption<'a> = (&'a Column, Assumed);

impl Assumed {
    fn by_term<'a>(table: &'a Table, term: &Term) -> Option<Assumption<'a>> {
        let column = terms::stored(table, term)?;
        let assumed = match (term.aggregate, column.family) {
            _ if term.unit.is_some() => Self::Times,
            (None | Some(Aggregate::Count | Aggregate::Distinct), _) | (_, Family::Text) => {
                return None;
            }
            (_, family) if family.is_time() => Self::Times,
            _ => Self::Numbers,
        };
        Some((column, assumed))
    }

    fn by_filter<'a>(table: &'a Table, filter: &resourcery_core::Filter) -> Option<Assumption<'a>> {
        use Operator::{Ge, Gt, Le, Lt};
        let column = terms::stored(table, &filter.term)?;
        let is_time = parse_time(&filter.value).is_some()
            || (column.family.is_time() && start_of_cut(&filter.value).is_some());
        let assumed = match filter.operator {
            _ if filter.term.as_column().is_none() => return None,
            Lt | Le | Gt | Ge if column.family.is_number() => Self::Numbers,
            Lt | Le | Gt | Ge if is_time => Self::Times,
            _ => return None,
        };
        Some((column, assumed))
    }

    /// The condition that a cell of `column` is something else.
    fn misfit((column, assumed): Assumption) -> String {
        let value = column.sql(Sqlite);
        match assumed {
            // Text and bytes sort after all numbers, and an index can serve this.
            Self::Numbers => format!("{value} >= ''"),
            Self::Times => format!("({value} IS NOT NULL AND {SORTABLE_TIME}({value}) IS NULL)"),
        }
    }
}

fn assumptions<'a>(table: &'a Table, query: &'a Query) -> impl Iterator<Item = Assumption<'a>> {
    let by_filters = query.filters.iter().filter_map(|filter| Assumed::by_filter(table, filter));
    query.terms().filter_map(|term| Assumed::by_term(table, term)).chain(by_filters)
}

/// The columns that were found to hold something else than was assumed.
#[derive(Default)]
pub(super) struct Misfits(Mutex<HashSet<(String, Assumed)>>);

impl Misfits {
    /// Whether SQLite would give a wrong answer to `query`.
    pub(super) fn spoil(&self, table: &Table, query: &Query) -> bool {
        let found = lock(&self.0);
        assumptions(table, query)
            .any(|(column, assumed)| found.contains(&(column.name.clone(), assumed)))
    }

    /// Looks for the misfits that matter to `query`.
    pub(super) fn search(
        &self,
        table: &Table,
        query: &Query,
        run: impl Fn(&engine::Query) -> Result<Fetched>,
    ) -> Result<()> {
        let search = |table: &Table, filters: Vec<Filter>, assumptions: Vec<Assumption>| {
            if assumptions.is_empty() {
                return Ok(());
            }
            let misfits = Vec::from_iter(assumptions.iter().copied().map(Assumed::misfit));
            let mut select =
                Select::new(Sqlite, table, &Selection { filters, ..Selection::default() });
            misfits.iter().for_each(|misfit| select.output_as(&format!("max({misfit})"), "found"));
            select.condition(&format!("({})", misfits.join(" OR ")));
            let flags = run(&select.finish(1, 0, usize::MAX))?.rows.concat();
            let found = assumptions.iter().zip(flags).filter(|(_, flag)| flag.is_true());
            lock(&self.0)
                .extend(found.map(|((column, assumed), _)| (column.name.clone(), *assumed)));
            Ok::<_, Error>(())
        };
        let on_rows = query.filters.iter().filter(|filter| filter.term.aggregate.is_none());
        let plain = on_rows.filter(|filter| filter.term.as_column().is_some());
        let filtered =
            Vec::from_iter(plain.clone().filter_map(|filter| Assumed::by_filter(table, filter)));
        let columns = filtered.iter().map(|(column, _)| (*column).clone()).collect();
        let first_rows = Select::new(Sqlite, table, &Selection { columns, ..Selection::default() });
        let subquery = Some(first_rows.followed_by(&format!("LIMIT {SAMPLE_ROWS}")));
        search(&Table { subquery, ..Table::default() }, Vec::new(), filtered)?;
        if !query.is_grouped() {
            return Ok(());
        }
        // A misfit can fail a filter that it should pass, so only the other filters rule rows out.
        let narrowing = plain.filter_map(|filter| {
            let column = terms::stored(table, &filter.term)?;
            Assumed::by_filter(table, filter).is_none().then(|| Filter::of(column, filter))
        });
        let mut seen = HashSet::new();
        let all = assumptions(table, query)
            .filter(|(column, assumed)| seen.insert((&column.name, *assumed)));
        search(table, narrowing.collect::<Result<_>>()?, all.collect())
    }
}
