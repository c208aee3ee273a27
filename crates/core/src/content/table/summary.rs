//! What a store has computed over rows that it does not hand over.

use super::value::Value;

/// What one row adds to each of [`Query::aggregates`](super::Query::aggregates), if it stands for a
/// group of rows. For a `None`, its own cell counts, as in any row.
pub type Partials = Vec<Option<Partial>>;

#[derive(Clone, Copy, Debug, Default)]
pub struct Partial {
    /// The number of values, or of rows for `count()`.
    pub count: u64,
    /// The values' sum. For `distinct` or a percentile, the store's estimate of that.
    pub value: f64,
}

/// What corrects the statistics of a sample to those of all rows.
pub struct Figures {
    pub rows: u64,
    /// One for each column.
    pub columns: Vec<ColumnFigures>,
}

/// Unmasked figures. Each that is missing is estimated from the sample.
#[derive(Default)]
pub struct ColumnFigures {
    pub nulls: Option<u64>,
    pub distinct: Option<u64>,
    pub range: Option<(Value, Value)>,
    pub mean: Option<f64>,
    /// The commonest values, with their counts.
    pub top: Option<Vec<(Value, u64)>>,
    /// The names of the figures here that are estimates themselves.
    pub estimated: Vec<&'static str>,
}
