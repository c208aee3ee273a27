//! What a scan had to leave out or assume, and the notices that say so.

use super::written::{Remark, time::FIRST_SHORT_YEAR};
use crate::Schema;

const MAX_EXAMPLE_BYTES: usize = 60;

/// A cell for a message to quote.
#[derive(Clone)]
pub(super) struct Example {
    row: u64,
    text: String,
}

/// How often something happened, and the first time that it did.
#[derive(Clone, Default)]
pub(super) struct Tally {
    count: u64,
    first: Option<Example>,
}

#[derive(Clone, Default)]
pub(super) struct Notes {
    /// One for each operand.
    pub(super) operands: Vec<OperandNotes>,
    /// The last row, if it holds totals and was left out.
    pub(super) last_total: Option<Example>,
    /// Other rows that look like totals, and were counted.
    pub(super) other_totals: Tally,
    /// How many rows were read, and how many of them passed the filters.
    pub(super) rows: u64,
    pub(super) matches: u64,
}

#[derive(Clone, Default)]
pub(super) struct OperandNotes {
    /// The cells that were left out for not fitting their column.
    pub(super) misfits: Tally,
    /// The first cell with each remark, and what it was read as.
    pub(super) remarks: Vec<(Remark, Example, String)>,
    /// Two spellings that count as one value.
    pub(super) merged: Option<[String; 2]>,
    pub(super) is_masked: bool,
    pub(super) is_unsettled: bool,
    /// Whether any row has the field, and if not, the keys that were found in its place.
    pub(super) is_found: bool,
    pub(super) keys_instead: Vec<String>,
    /// Whether a filter met a time that is not midnight.
    pub(super) has_clock: bool,
}

/// The start of `text`, with an ellipsis if there is more.
pub(super) fn shortened(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(MAX_EXAMPLE_BYTES)];
    if start.len() < text.len() { format!("{start}…") } else { text.to_owned() }
}

impl Example {
    pub(super) fn new(row: u64, text: &str) -> Self {
        Self { row, text: shortened(text) }
    }

    /// Such as "`n/a` on line 12".
    pub(super) fn describe(&self, schema: &Schema) -> String {
        format!(
            "`{}` {} {}",
            self.text,
            if schema.has_lines { "on line" } else { "in row" },
            self.row
        )
    }
}

impl Tally {
    #[cold]
    pub(super) fn add(&mut self, row: u64, text: &str) {
        self.count += 1;
        self.first.get_or_insert_with(|| Example::new(row, text));
    }

    fn merge(&mut self, later: Self) {
        self.count += later.count;
        self.first = self.first.take().or(later.first);
    }
}

impl Notes {
    pub(super) fn new(operands: usize) -> Self {
        Self { operands: vec![OperandNotes::default(); operands], ..Self::default() }
    }

    pub(super) fn merge(&mut self, later: Self) {
        for (own, later) in self.operands.iter_mut().zip(later.operands) {
            own.misfits.merge(later.misfits);
            for remark in later.remarks {
                own.remarks.extend((!own.has_remark(remark.0)).then_some(remark));
            }
            own.merged = own.merged.take().or(later.merged);
            own.is_masked |= later.is_masked;
            own.is_unsettled |= later.is_unsettled;
            own.is_found |= later.is_found;
            own.has_clock |= later.has_clock;
            if own.keys_instead.is_empty() {
                own.keys_instead = later.keys_instead;
            }
        }
        self.last_total = later.last_total.or(self.last_total.take());
        self.other_totals.merge(later.other_totals);
        self.rows += later.rows;
        self.matches += later.matches;
    }

    /// Whether some cell could not be read with what is known of its column.
    pub(super) fn is_unsettled(&self) -> bool {
        self.operands.iter().any(|notes| notes.is_unsettled)
    }

    pub(super) fn notices_on_totals(&self, schema: &Schema) -> Vec<String> {
        let last = self.last_total.iter().map(|row| {
            format!("The last row is left out, since it holds totals: {}.", row.describe(schema))
        });
        let others = self.other_totals.first.iter().map(|first| {
            format!(
                "Rows that look like totals are counted as data ({} of them, such as {}). If they repeat other rows, leave them out with `where`.",
                self.other_totals.count,
                first.describe(schema)
            )
        });
        last.chain(others).collect()
    }
}

impl OperandNotes {
    pub(super) fn has_remark(&self, remark: Remark) -> bool {
        self.remarks.iter().any(|(own, ..)| *own == remark)
    }

    /// The notices on the field `name`, whose cells should each be `noun`.
    pub(super) fn notices(&self, name: &str, noun: &str, schema: &Schema) -> Vec<String> {
        let (mut notices, mut currencies) = (Vec::new(), Vec::new());
        if let Some(first) = self.misfits.first.as_ref().map(|first| first.describe(schema)) {
            notices.push(match self.misfits.count {
                1 => format!("1 cell of `{name}` is not {noun}, and is left out: {first}."),
                count => format!(
                    "{count} cells of `{name}` are not {noun}, and are left out. The first is {first}."
                ),
            });
        }
        for (remark, cell, value) in &self.remarks {
            let rule = match remark {
                Remark::Currency(_) => {
                    currencies.push(cell.describe(schema));
                    continue;
                }
                Remark::Percent => "percentages are read as fractions".to_owned(),
                Remark::NumberAsTime => "numbers are read as times".to_owned(),
                Remark::ShortYear => {
                    format!(
                        "a year of two digits is taken to come last, and to be from {FIRST_SHORT_YEAR} on"
                    )
                }
            };
            notices.push(format!("In `{name}`, {rule}: {} is {value}.", cell.describe(schema)));
        }
        if let [first, second, ..] = &currencies[..] {
            notices.push(format!(
                "`{name}` has several currencies, which are not converted: {first}, and {second}."
            ));
        }
        notices.extend(self.merged.iter().map(|[first, second]| {
            format!("In `{name}`, equal values count as one, such as `{first}` and `{second}`.")
        }));
        notices.extend(self.is_masked.then(|| {
            format!(
                "`{name}` has masked secrets. Filters, order and aggregates see only their markers."
            )
        }));
        notices
    }
}
