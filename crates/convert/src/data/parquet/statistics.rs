//! What a row group's statistics prove about a column. Writers have got many of them wrong, and a
//! wrong bound would silently lose rows, so any that is in doubt is ignored.

use parquet::basic::{ColumnOrder, SortOrder, Type};
use parquet::file::metadata::{FileMetaData, RowGroupMetaData};
use parquet::file::statistics::{Statistics, ValueStatistics};
use resourcery_core::{Bounds, CellRef};

use super::scalar::{Scalar, Scratch, Stored};

/// The bounds of the column at `leaf`, which must not be nested.
pub(super) fn bounds<'a>(
    file: &FileMetaData,
    group: &'a RowGroupMetaData,
    leaf: usize,
    [low, high]: &'a mut [Scratch; 2],
) -> Option<Bounds<'a>> {
    let (column, statistics) =
        (group.column(leaf).column_descr(), group.column(leaf).statistics()?);
    let (scalar, nulls) = (Scalar::of(column), statistics.null_count_opt());
    let is_usable = |cell: &CellRef| match cell {
        // Other bounds leave NaN out, which is safe since it passes no comparison.
        CellRef::Real(number) => !number.is_nan(),
        // Any other text, such as base64 or a long decimal, is not in the order of its values.
        CellRef::Text(text) => scalar == Scalar::Text && !text.contains('\u{fffd}'),
        CellRef::Json(_) | CellRef::Null => false,
        CellRef::Integer(_) | CellRef::Decimal(..) | CellRef::Time(_) => true,
    };
    let range = extremes(statistics)
        .filter(|_| is_in_order(file, leaf, scalar, statistics))
        .map(|(min, max)| (scalar.cell(min, low), scalar.cell(max, high)))
        .filter(|(min, max)| is_usable(min) && is_usable(max));
    Some(Bounds {
        range,
        // A stored JSON value can be `null` too.
        may_have_nulls: nulls != Some(0) || scalar == Scalar::Json,
        may_have_values: nulls != Some(group.num_rows() as u64),
    })
}

/// Whether the writer compared values as we do. A bound that it shortened is still a bound.
fn is_in_order(file: &FileMetaData, leaf: usize, scalar: Scalar, statistics: &Statistics) -> bool {
    let is_integer = matches!(statistics.physical_type(), Type::INT32 | Type::INT64);
    let has_order = !statistics.is_min_max_deprecated()
        && matches!(
            file.column_order(leaf),
            ColumnOrder::TYPE_DEFINED_ORDER(SortOrder::SIGNED | SortOrder::UNSIGNED)
                | ColumnOrder::IEEE_754_TOTAL_ORDER
        );
    match scalar {
        // Until Arrow 4, whose writer has another name, these were compared byte by byte.
        Scalar::Decimal { .. } if !is_integer => {
            has_order && !file.created_by().is_some_and(|by| by.starts_with("parquet-cpp version"))
        }
        // Before files declared an order, all values were compared as signed.
        _ => has_order || (is_integer && scalar != Scalar::Unsigned),
    }
}

fn extremes(statistics: &Statistics) -> Option<(Stored<'_>, Stored<'_>)> {
    fn both<'a, T>(
        statistics: &'a ValueStatistics<T>,
        stored: fn(&'a T) -> Stored<'a>,
    ) -> Option<(Stored<'a>, Stored<'a>)> {
        Some((stored(statistics.min_opt()?), stored(statistics.max_opt()?)))
    }
    match statistics {
        Statistics::Int32(it) => both(it, |value| Stored::Int32(*value)),
        Statistics::Int64(it) => both(it, |value| Stored::Int64(*value)),
        Statistics::Float(it) => both(it, |value| Stored::Float(*value)),
        Statistics::Double(it) => both(it, |value| Stored::Double(*value)),
        Statistics::ByteArray(it) => both(it, |value| Stored::Bytes(value.data())),
        Statistics::FixedLenByteArray(it) => both(it, |value| Stored::Bytes(value.data())),
        Statistics::Boolean(_) | Statistics::Int96(_) => None,
    }
}
