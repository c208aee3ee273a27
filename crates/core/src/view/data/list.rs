//! Writing as many values as fit in one part, as a JSON array or as a table.

use serde::{Deserialize, Serialize};

use super::table::Table;
use crate::view::witness::Witness;
use crate::{Result, TextPlace, media};

/// Where in a list the next part starts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::view) struct ListMark {
    pub(super) place: ListPlace,
    /// The checksum of the last header of a table.
    pub(super) header: u32,
    pub(super) proof: Proof,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct ListPlace {
    /// Of a row that is streamed.
    pub(super) text: TextPlace,
    pub(super) row: u64,
    /// The values of that row that have been given.
    pub(super) given: usize,
}

/// That it is still the same list.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Proof {
    Streamed(Witness),
    Whole(u32),
}

pub(super) struct Written {
    pub(super) text: String,
    pub(super) mime_type: &'static str,
    /// How many values it holds: at least one, if there is one.
    pub(super) count: usize,
    pub(super) header: u32,
}

pub(super) fn array(values: &[&str], budget: usize) -> Written {
    let count = fitting(values.iter().map(|value| value.len() + 2), budget);
    Written {
        text: format!("[{}]", values[..count].join(",\n")),
        mime_type: media::JSON,
        count,
        header: 0,
    }
}

/// Goes on with the table whose header had the checksum `last`, unless the columns differ now.
pub(super) fn table(
    values: &[&str],
    columns: &[String],
    last: Option<u32>,
    budget: usize,
) -> Result<Written> {
    let table = Table::new(columns, values.iter().copied())?;
    let mut text = table.header();
    let header =
        if values.is_empty() { last.unwrap_or(0) } else { crc32fast::hash(text.as_bytes()) };
    match last {
        Some(last) if last == header => text.clear(),
        Some(1..) => text.insert(0, '\n'),
        _ => {}
    }
    let count = fitting(table.lines().map(|line| line.len()), budget.saturating_sub(text.len()));
    text.extend(table.lines().take(count));
    Ok(Written { text, mime_type: media::MARKDOWN, count, header })
}

/// How many of the first `sizes` add up to no more than `budget`, or else one.
pub(super) fn fitting(sizes: impl Iterator<Item = usize>, budget: usize) -> usize {
    let mut total = 0usize;
    let fits = |(index, size): &(usize, usize)| {
        total += size;
        *index == 0 || total <= budget
    };
    sizes.enumerate().take_while(fits).count()
}
