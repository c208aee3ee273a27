//! The statistics of one column, as `as=stats` shows them.

use super::notes::shortened;
use crate::{Cell, Column, ColumnFigures, Mask, Number, Place, Row};

/// How many of a column's commonest values are shown.
pub(super) const TOP: usize = 5;

/// A value that a sample has fewer times than this says little about its count.
const MIN_SAMPLED: u64 = 20;

pub(super) struct Report {
    pub(super) name: String,
    pub(super) kind: &'static str,
    pub(super) nulls: u64,
    pub(super) distinct: Cell,
    pub(super) min: Cell,
    pub(super) max: Cell,
    pub(super) mean: Cell,
    pub(super) counts: Vec<(u64, Cell)>,
    /// Among many values, one that occurs once says nothing.
    pub(super) has_many: bool,
    pub(super) estimated: Vec<&'static str>,
}

/// A long text would drown the statistics.
pub(super) fn brief(value: Cell) -> Cell {
    match value {
        Cell::Text(text) => Cell::Text(shortened(&text)),
        Cell::Json(json) if shortened(&json) != json => Cell::Text(shortened(&json)),
        other => other,
    }
}

fn object<const N: usize>(members: [(Column, Cell); N]) -> String {
    let (columns, cells): (Vec<_>, Vec<_>) = members.into_iter().unzip();
    Row::new(Place::default(), cells).into_json(&columns)
}

impl Report {
    /// Turns the report on a sample into one on `scale` times as many rows.
    pub(super) fn correct(&mut self, figures: &ColumnFigures, scale: f64, mask: &Mask) {
        let scaled = |count: u64| (count as f64 * scale).round() as u64;
        let shown = |value: &Cell| {
            let text = value.text().unwrap_or_default();
            let masked = mask.field(&self.name, &text);
            brief(if masked == text { value.clone() } else { Cell::Text(masked) })
        };
        let ColumnFigures { nulls, distinct, range, mean, top, estimated } = figures;
        let lacks_range = range.is_none() && self.kind != "json" && *distinct != Some(0);
        let is_missing = [
            ("nulls", nulls.is_none()),
            ("distinct", distinct.is_none()),
            ("min", lacks_range),
            ("max", lacks_range),
            ("mean", mean.is_none() && self.kind == "number"),
            ("top", top.is_none()),
        ];
        let is_estimate = |(name, is_missing): &(_, bool)| *is_missing || estimated.contains(name);
        self.estimated = is_missing.into_iter().filter(is_estimate).map(|(name, _)| name).collect();
        self.nulls = nulls.unwrap_or(scaled(self.nulls));
        if let Some(distinct) = *distinct {
            (self.distinct, self.has_many) =
                (Cell::Integer(distinct as i64), distinct > 4 * TOP as u64);
        }
        if let Some((min, max)) = range {
            (self.min, self.max) = (shown(min), shown(max));
        }
        if let Some(mean) = *mean {
            (self.mean, self.kind) = (Number::rounded(mean, mean).to_value(), "number");
        }
        let Some(top) = top else {
            self.counts.retain(|(count, _)| *count >= MIN_SAMPLED);
            return self.counts.iter_mut().for_each(|(count, _)| *count = scaled(*count));
        };
        self.counts.clear();
        for (value, count) in top {
            let value = shown(value);
            match self.counts.iter_mut().find(|(_, own)| *own == value) {
                Some((sum, _)) => *sum += count,
                None => self.counts.push((*count, value)),
            }
        }
        // Values that differ only in a secret count as one.
        if *distinct == Some(top.len() as u64) {
            self.distinct = Cell::Integer(self.counts.len() as i64);
        }
    }

    pub(super) fn into_json(mut self) -> String {
        self.counts.retain(|(count, _)| *count > 1 || !self.has_many);
        self.counts.sort_by_cached_key(|(count, shown)| (std::cmp::Reverse(*count), shown.text()));
        let always = |name: &str| Column::new(name.to_owned());
        let entry = |(count, shown): (u64, Cell)| {
            object([(always("value"), shown), (always("count"), Cell::Integer(count as i64))])
        };
        let top = Vec::from_iter(self.counts.into_iter().take(TOP).map(entry)).join(",");
        let estimated =
            (!self.estimated.is_empty()).then(|| serde_json::json!(self.estimated).to_string());
        object([
            (always("name"), Cell::Text(self.name)),
            (always("type"), Cell::Text(self.kind.to_owned())),
            (always("nulls"), Cell::Integer(self.nulls as i64)),
            (always("distinct"), self.distinct),
            (always("min"), self.min),
            (always("max"), self.max),
            (always("mean"), self.mean),
            (always("top"), Cell::Json(format!("[{top}]"))),
            (Column::sparse("estimated".to_owned()), estimated.map_or(Cell::Null, Cell::Json)),
        ])
    }
}
