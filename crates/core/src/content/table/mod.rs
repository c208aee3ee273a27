//! Tables: anything with rows, from a database table to a CSV file.
//!
//! A table says which [`Query`] it can run itself, and the executor runs any other. So a new table
//! is correct from the start, and gets faster by taking on more.

mod batch;
mod chunk;
pub(crate) mod level;
mod list;
mod number;
mod parse;
mod query;
mod respell;
mod row;
mod schema;
mod summary;
mod time;
mod total;
mod value;

use std::sync::Arc;

pub use batch::{Batch, CellRef, Cells, TotalRow};
pub use chunk::{BatchSink, Bounds, BulkScan, Chunk, Chunks};
pub(crate) use list::List;
pub use number::{DecimalMark, Number};
pub(crate) use parse::is_aggregate;
pub use query::{Aggregate, Field, Filter, Operator, Query, Sort, Term};
pub(crate) use respell::is_operator;
pub use row::{Cursor, Place, Row};
pub use schema::{Column, ColumnType, Schema, Wrapper};
pub use summary::{ColumnFigures, Figures, Partial, Partials};
pub use time::{DateOrder, Time, TimeStyle, TimeUnit};
pub use total::total_label;
pub use value::Value;

use crate::{Cancel, Result};

/// Rows that are fetched one part at a time. The methods may block.
pub trait Table: Send + Sync {
    fn schema(&self) -> &Schema;

    /// Looks up what [`Table::schema`] and [`Table::runs`] need to know for `query`, if that is too
    /// costly for a plain read. It is called before any question, perhaps with an empty query.
    fn prepare(&self, _query: &Query, _cancel: &Cancel) -> Result<()> {
        Ok(())
    }

    /// Whether [`Table::scan`] can run all of `query`, its `limit` included. If not, the executor
    /// asks again for each filter on rows alone, and runs the rest itself on [`Table::chunks`].
    fn runs(&self, _query: &Query) -> bool {
        false
    }

    /// For a table whose store can do only some of `query`: the rows after that, and the query that
    /// the executor still has to run on them.
    fn delegate(
        &self,
        _query: &Query,
        _cancel: &Cancel,
    ) -> Result<Option<(Arc<dyn Table>, Query)>> {
        Ok(None)
    }

    /// For the statistics of the columns of `query`: a sample of the rows that pass its filters, and
    /// the store's figures about all of them. `None` if all rows are to be read.
    fn figures(
        &self,
        _query: &Query,
        _cancel: &Cancel,
    ) -> Result<Option<(Arc<dyn Table>, Figures)>> {
        Ok(None)
    }

    /// One part of the answer to a query that the table [`runs`](Table::runs), or of all rows.
    fn scan<'a>(&'a self, scan: Scan<'a>) -> Result<Rows<'a>>;

    /// All rows, for the executor. A table that can be large should do better than the default.
    fn chunks<'a>(&'a self, scan: BulkScan<'a>) -> Result<Chunks<'a>> {
        Ok(chunk::from_scans(self, scan))
    }

    /// For a table without fixed columns: the keys of its rows, if it has a quicker way to find them
    /// than reading each row as JSON. With `is_sample`, it looks only at its first rows.
    fn discover(&self, _is_sample: bool, _cancel: &Cancel) -> Result<Option<Schema>> {
        Ok(None)
    }

    /// For a table without fixed columns: the same rows in a form that is quicker for a reader of
    /// the columns `names`. With `shows_rows`, that reader needs the whole rows too.
    fn specialised(&self, _names: &[&str], _shows_rows: bool) -> Option<Arc<dyn Table>> {
        None
    }

    /// What the chunks that have been read show only together, such as that they held no row.
    fn notices(&self) -> Vec<String> {
        Vec::new()
    }

    /// The table with all its rows, if this one stops after a few because no `limit` was given.
    fn without_default_limit(&self) -> Option<Arc<dyn Table>> {
        None
    }

    /// A cheap number that changes whenever the rows may have changed, if there is one.
    fn version(&self, _cancel: &Cancel) -> Result<Option<u64>> {
        Ok(None)
    }
}

#[derive(Clone, Copy)]
pub struct Scan<'a> {
    pub query: &'a Query,
    pub from: Option<&'a Cursor>,
    /// The scan may stop once its rows take this many bytes as JSON. It gives at least one row.
    pub room: usize,
    /// Whether the rows feed a further step, so that no later scan will fetch the rest.
    pub is_whole: bool,
    pub cancel: &'a Cancel,
}

/// A scan in progress.
pub struct Rows<'a> {
    /// The names of the cells in each [`Row`].
    pub columns: Vec<Column>,
    pub iter: Box<dyn Iterator<Item = Result<Row>> + 'a>,
    /// Ends the scan. It is given the place of the first row that did not fit, or `None` if `iter`
    /// was used up.
    pub finish: Box<dyn FnOnce(Option<Place>) -> Result<ScanEnd> + 'a>,
}

#[derive(Default)]
pub struct ScanEnd {
    /// Where the next scan starts, if rows are left.
    pub next: Option<Cursor>,
    /// The token of the source's next page, if the remaining rows take another read of the source.
    pub next_page: Option<String>,
    /// What was left out or altered.
    pub notices: Vec<String>,
}

impl ScanEnd {
    /// The end of a scan that continues at `place`, if any, with this [`Cursor::key`].
    pub fn at(place: Option<Place>, key: Vec<u8>, notices: Vec<String>) -> Self {
        Self { next: place.map(|place| Cursor { place, key }), next_page: None, notices }
    }
}
