//! A table of the statement, as a virtual table.
//!
//! The first pass through it streams, with every condition passed down. If SQLite comes back for
//! another, as it does for each outer row of a join, the rows are read once more and kept.
//! SQLite checks every condition again, so a pass may give more rows than were asked for.
#![expect(unsafe_code, reason = "rusqlite's traits are unsafe only for the layout that they need")]

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_int};
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use resourcery_core::{Batch, CellRef, Error, lock};
use rusqlite::fallible_streaming_iterator::FallibleStreamingIterator;
use rusqlite::types::{Value, ValueRef};
use rusqlite::vtab::{
    Context, Filters, IndexInfo, Module, VTab, VTabConnection, VTabCursor, sqlite3_vtab,
    sqlite3_vtab_cursor,
};
use rusqlite::{Connection, Result};

use super::condition::{Condition, MAX_LIST};
use super::input::{Input, to_sql};
use super::run::Run;
use super::spool::Spool;
use super::stream::Stream;

/// What the planner is told of a whole pass. All tables look alike in this, and a lookup costs more
/// in a larger one. So the largest is streamed, and the smaller ones are kept.
const PASS_ROWS: i64 = 1_000_000;
const PASS_COST: f64 = 1e7;
const LEAST_LOOKUP_COST: f64 = 100.0;

const MODULE: Module<Table> = Module::eponymous_only_module();

/// Makes `input` a table, under the name that the statement gives it.
pub(super) fn install(connection: &Connection, input: &Arc<Input>, run: &Arc<Run>) -> Result<()> {
    let shared = AssertUnwindSafe((input.clone(), run.clone()));
    connection.create_module(input.name.as_str(), &MODULE, Some(shared))
}

#[repr(C)]
struct Table {
    base: sqlite3_vtab,
    input: Arc<Input>,
    run: Arc<Run>,
    /// Every plan that SQLite has been offered. It names one by its index.
    plans: Mutex<Vec<Plan>>,
}

struct Plan {
    /// The indexes of the columns that the statement uses, in order.
    columns: Arc<[usize]>,
    /// Each has one argument.
    conditions: Vec<Condition>,
    has_streamed: bool,
    spool: Option<Arc<Spool>>,
}

// SAFETY: the pointers in `base` are SQLite's, which uses them only through the table's connection.
unsafe impl Send for Table {}

// SAFETY: the struct is `repr(C)`, and starts with `sqlite3_vtab`.
unsafe impl VTab for Table {
    type Aux = AssertUnwindSafe<(Arc<Input>, Arc<Run>)>;
    type Cursor<'a> = Cursor<'a>;

    fn connect(
        _: &mut VTabConnection,
        shared: Option<&Self::Aux>,
        _: &str,
        _: &str,
        _: &str,
        _: &[&str],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        let (input, run) = shared.ok_or(rusqlite::Error::InvalidQuery)?.0.clone();
        let declaration = CString::new(input.declaration())?;
        let table = Self { base: sqlite3_vtab::default(), input, run, plans: Mutex::default() };
        Ok((declaration.into(), table))
    }

    fn best_index(&self, info: &mut IndexInfo) -> Result<bool> {
        let mut conditions = Vec::new();
        for index in 0..info.constraints().count() {
            let Some(condition) = Condition::offered(info, index)? else { continue };
            info.constraint_usage(index).set_argv_index(conditions.len() as c_int + 1);
            if condition.is_list {
                info.set_in_constraint(index, true)?;
            }
            conditions.push(condition);
        }
        let (rows, cost) = match conditions.iter().any(Condition::is_key) {
            true => (1, LEAST_LOOKUP_COST + (self.input.likely_size() as f64).sqrt()),
            // Of two equal plans, SQLite should take the one that passes more down.
            false => (PASS_ROWS, PASS_COST * if conditions.is_empty() { 1.0 } else { 0.8 }),
        };
        info.set_estimated_rows(rows);
        info.set_estimated_cost(cost);

        // The last bit stands for all the remaining columns.
        let is_used = |column: &usize| info.col_used() >> column.min(&63) & 1 == 1;
        let in_conditions = |column: &usize| conditions.iter().any(|one| one.column == *column);
        let columns =
            (0..self.input.columns.len()).filter(|one| is_used(one) || in_conditions(one));
        let columns: Arc<[usize]> = columns.collect();
        self.input.note_used(&columns);
        let plans = &mut *lock(&self.plans);
        info.set_idx_num(plans.len() as c_int);
        plans.push(Plan { columns, conditions, has_streamed: false, spool: None });
        Ok(true)
    }

    fn open(&self) -> Result<Cursor<'_>> {
        let base = sqlite3_vtab_cursor::default();
        Ok(Cursor { base, table: self, columns: Arc::default(), pass: Pass::Ended })
    }
}

impl Table {
    fn stream(
        &self,
        plan: &Plan,
        arguments: &Filters,
        wanted: fn(&Condition) -> bool,
    ) -> Result<Stream> {
        let mut filters = Vec::new();
        for (index, condition) in plan.conditions.iter().enumerate().filter(|(_, one)| wanted(one))
        {
            let mut values = Vec::new();
            // Text that is not UTF-8 becomes null, which is never passed down.
            let owned = |value: ValueRef| Value::try_from(value).unwrap_or(Value::Null);
            if condition.is_list {
                let mut list = arguments.in_values(index)?;
                while let Some(value) = list.next()?.filter(|_| values.len() <= MAX_LIST) {
                    values.push(owned(value.get_raw()));
                }
            } else {
                values.push(owned(arguments[index].get_raw()));
            }
            filters.extend(condition.filters(&self.input, &values));
        }
        Ok(Stream::start(&self.input, &plan.columns, filters, &self.run))
    }

    fn begin(&self, plan: &mut Plan, arguments: &Filters) -> Result<Pass> {
        let needs_row_numbers = self.input.needs_row_numbers.load(Ordering::Relaxed);
        if !needs_row_numbers && !std::mem::replace(&mut plan.has_streamed, true) {
            let stream = self.stream(plan, arguments, |_| true)?;
            return Ok(Pass::Streamed { stream, batch: Batch::default(), row: 0 });
        }
        let keys = || plan.conditions.iter().enumerate().filter(|(_, one)| one.is_key());
        let spool = match &plan.spool {
            Some(spool) => spool.clone(),
            None => {
                let wanted = if needs_row_numbers { |_: &_| false } else { Condition::is_constant };
                let stream = self.stream(plan, arguments, wanted)?;
                let place = |column| plan.columns.partition_point(|own| *own < column);
                let places = Vec::from_iter(keys().map(|(_, key)| place(key.column)));
                let spool = Spool::read(stream, &places, &self.input.uri);
                Arc::new(spool.map_err(|error| self.run.fail(error))?)
            }
        };
        let entries = spool.find(keys().map(|(index, _)| arguments[index].get_raw()));
        plan.spool = Some(spool.clone());
        Ok(Pass::Spooled { spool, entries })
    }
}

#[repr(C)]
struct Cursor<'a> {
    base: sqlite3_vtab_cursor,
    table: &'a Table,
    columns: Arc<[usize]>,
    pass: Pass,
}

enum Pass {
    Streamed { stream: Stream, batch: Batch, row: usize },
    Spooled { spool: Arc<Spool>, entries: Range<usize> },
    Ended,
}

impl Cursor<'_> {
    /// Moves on by `rows`, which is 0 at the start of a pass.
    fn advance(&mut self, rows: usize) -> Result<(), Error> {
        match &mut self.pass {
            Pass::Streamed { stream, batch, row } => {
                *row += rows;
                if *row == batch.len {
                    match stream.next()? {
                        Some(next) => (*batch, *row) = (next, 0),
                        None => self.pass = Pass::Ended,
                    }
                }
            }
            Pass::Spooled { entries, .. } => entries.start += rows,
            Pass::Ended => {}
        }
        if self.eof() { Ok(()) } else { self.table.run.count_row() }
    }
}

// SAFETY: the struct is `repr(C)`, and starts with `sqlite3_vtab_cursor`.
unsafe impl VTabCursor for Cursor<'_> {
    fn filter(&mut self, plan: c_int, _: Option<&CStr>, arguments: &Filters) -> Result<()> {
        self.pass = Pass::Ended;
        let plan = &mut lock(&self.table.plans)[plan as usize];
        self.columns = plan.columns.clone();
        self.pass = self.table.begin(plan, arguments)?;
        self.advance(0).map_err(|error| self.table.run.fail(error))
    }

    fn next(&mut self) -> Result<()> {
        self.advance(1).map_err(|error| self.table.run.fail(error))
    }

    fn eof(&self) -> bool {
        match &self.pass {
            Pass::Streamed { .. } => false,
            Pass::Spooled { entries, .. } => entries.is_empty(),
            Pass::Ended => true,
        }
    }

    fn column(&self, result: &mut Context, column: c_int) -> Result<()> {
        let place = self.columns.binary_search(&(column as usize));
        let place = place.map_err(|_| rusqlite::Error::InvalidColumnIndex(column as usize))?;
        let cell = match &self.pass {
            Pass::Streamed { batch, row, .. } => batch.columns[place].get(*row),
            Pass::Spooled { spool, entries } => spool.cell(entries.start, place),
            Pass::Ended => CellRef::Null,
        };
        result.set_result(to_sql(cell))
    }

    /// SQLite tells rows apart by this across passes, as for RIGHT JOIN or a join with OR. Rows have
    /// the same numbers only in passes without filters, so the statement is run again with those.
    fn rowid(&self) -> Result<i64> {
        match (&self.pass, self.table.input.needs_row_numbers.swap(true, Ordering::Relaxed)) {
            (Pass::Spooled { spool, entries }, true) => {
                Ok(spool.row_number(entries.start) as i64 + 1)
            }
            _ => Err(self.table.run.fail(Error::failed("the statement needs row numbers"))),
        }
    }
}
