//! Keeping only the rows of one part, out of any number that come in any order.
//!
//! Every row has a key that sorts as the answer does. A part starts at a key, so a late part of a
//! sorted answer takes no more memory than the first.

use serde::{Deserialize, Serialize};

use super::scan::Start;
use crate::{Column, Cursor, Error, Place, Result, Row, Rows, Scan, ScanEnd};

/// How much of a key a next-URI holds. Rows that share more than this are counted off.
const MAX_KEY_BYTES: usize = 256;
const MAX_SKIPPED: usize = 1_000_000;

/// Which rows of the answer a part is to hold.
pub(super) struct Window {
    pub(super) resume: Resume,
    room: usize,
    /// What the names of the columns add to each row in JSON.
    names_size: usize,
    limit: usize,
    /// How many rows were in earlier parts.
    sent: u64,
}

/// The executor's [`Cursor::key`]. It is made from masked cells, so it holds no secret.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Resume {
    /// No row of the part has a lower key.
    pub(super) key: Vec<u8>,
    /// How many rows from `key` on were in earlier parts.
    skip: usize,
    /// Present if the table's chunks before this one hold no row of the part.
    pub(super) start: Option<Start>,
}

/// The rows with the lowest keys so far.
#[derive(Default)]
pub(super) struct Lowest {
    rows: Vec<(Vec<u8>, Row)>,
    size: usize,
    /// The size and the number of rows after the last trim.
    trimmed: (usize, usize),
    /// The lowest key that is known not to fit in the part.
    pub(super) cutoff: Option<Vec<u8>>,
}

/// `cursor` without the place in the table that it starts from. A caller could forge a place within
/// a row, and so read the columns that an alias leaves out.
pub(crate) fn without_start(cursor: &Cursor) -> Cursor {
    let resume = postcard::from_bytes(&cursor.key).map(|own| Resume { start: None, ..own });
    let key = resume.and_then(|resume| postcard::to_allocvec(&resume));
    Cursor { key: key.unwrap_or_else(|_| cursor.key.clone()), ..*cursor }
}

impl Window {
    pub(super) fn of(scan: &Scan, columns: &[Column]) -> Result<Self> {
        let resume = scan.from.map(|from| postcard::from_bytes::<Resume>(&from.key));
        let resume = resume.transpose().map_err(|_| Error::changed())?.unwrap_or_default();
        if resume.skip > MAX_SKIPPED {
            return Err(Error::invalid("too many rows have the same long value; sort by another"));
        }
        let Place { row, counted, .. } = scan.from.map(|from| from.place).unwrap_or_default();
        let left = scan.query.limit.map_or(u64::MAX, |limit| limit.saturating_sub(counted));
        let names_size =
            columns.iter().filter(|one| !one.is_sparse).map(|one| one.name.len()).sum();
        Ok(Self {
            resume,
            names_size,
            room: scan.room,
            limit: left.min(u32::MAX.into()) as usize,
            sent: row,
        })
    }

    /// Its size in the answer. A long key counts too, to keep memory in proportion to the part.
    fn size_of(&self, key: &[u8], row: &Row) -> usize {
        (row.size() + self.names_size).max(key.len() / 16)
    }

    /// The part. `starts` are the chunks that a later part could start with, each with the lowest
    /// key that its rows can have.
    pub(super) fn into_rows<'a>(
        self,
        mut lowest: Lowest,
        columns: Vec<Column>,
        starts: Vec<(Vec<u8>, Start)>,
        notices: Vec<String>,
    ) -> Rows<'a> {
        lowest.trim(&self);
        let (Self { resume, sent, .. }, Lowest { rows, cutoff, .. }) = (self, lowest);
        let (mut keys, rows): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let (skip, count) = (resume.skip, rows.len().saturating_sub(resume.skip) as u64);
        keys.extend(cutoff);
        let place = move |index: u64| Place::of_row(sent.saturating_add(index));
        let iter = (0..).zip(rows.into_iter().skip(skip));
        let iter = iter.map(move |(index, row)| Ok(Row { place: place(index), ..row }));
        let finish = move |unused: Option<Place>| {
            let place = unused.unwrap_or(place(count));
            let index = skip + (place.row - sent) as usize;
            let Some(next) = keys.get(index) else {
                return Ok(ScanEnd::at(None, Vec::new(), notices));
            };
            let key = next[..next.len().min(MAX_KEY_BYTES)].to_vec();
            let skip = keys[..index].iter().filter(|sent| **sent >= key).count();
            let start =
                starts.into_iter().rfind(|(first, _)| first <= next).map(|(_, start)| start);
            let start = start.or(resume.start);
            // The offset tells the pager how much of a file must stay the same.
            let offset = start.as_ref().map_or(0, |(_, Cursor { place, .. })| place.offset);
            let key = postcard::to_allocvec(&Resume { key, skip, start });
            let key = key.map_err(|error| Error::failed(error.to_string()))?;
            Ok(ScanEnd::at(Some(Place { offset, ..place }), key, notices))
        };
        Rows { columns, iter: Box::new(iter), finish: Box::new(finish) }
    }
}

impl Lowest {
    /// No rows yet, but it is known that none from `cutoff` on will be needed.
    pub(super) fn below(cutoff: Option<Vec<u8>>) -> Self {
        Self { cutoff, ..Self::default() }
    }

    /// Adds the row with this key, unless it cannot be in the part.
    #[inline]
    pub(super) fn offer(&mut self, window: &Window, key: &[u8], row: impl FnOnce() -> Row) {
        if *key >= *window.resume.key && self.cutoff.as_deref().is_none_or(|cutoff| key < cutoff) {
            self.push(window, key.to_vec(), row());
        }
    }

    fn push(&mut self, window: &Window, key: Vec<u8>, row: Row) {
        self.size += window.size_of(&key, &row);
        self.rows.push((key, row));
        let has_doubled = self.size > 2 * self.trimmed.0 || self.rows.len() > 2 * self.trimmed.1;
        if has_doubled && (self.size > window.room || self.rows.len() > window.limit) {
            self.trim(window);
        }
    }

    pub(super) fn merge(&mut self, window: &Window, later: Self) {
        self.cutoff = [self.cutoff.take(), later.cutoff].into_iter().flatten().min();
        later.rows.into_iter().for_each(|(key, row)| self.push(window, key, row));
    }

    /// Whether rows with higher keys than all so far are of no use.
    pub(super) fn is_full(&self, window: &Window) -> bool {
        self.cutoff.is_some() || self.rows.len() >= window.limit + window.resume.skip
    }

    fn trim(&mut self, window: &Window) {
        self.rows.sort_by(|(a, _), (b, _)| a.cmp(b));
        let (skip, cutoff, mut size) = (window.resume.skip, &self.cutoff, 0);
        let fits = |(key, row): &&(Vec<u8>, Row)| {
            let has_room = size <= window.room;
            size += window.size_of(key, row);
            has_room && cutoff.as_ref().is_none_or(|cutoff| key < cutoff)
        };
        let kept = skip + self.rows.iter().skip(skip).take(window.limit).take_while(fits).count();
        let dropped = self.rows.drain(kept.min(self.rows.len())..).next().map(|(key, _)| key);
        self.cutoff = [self.cutoff.take(), dropped].into_iter().flatten().min();
        self.size = self.rows.iter().map(|(key, row)| window.size_of(key, row)).sum();
        self.trimmed = (self.size, self.rows.len());
    }
}

/// Appends one sort value to a key. Inverting its bytes reverses its order.
#[inline]
pub(super) fn write_sorted(
    key: &mut Vec<u8>,
    is_descending: bool,
    write: impl FnOnce(&mut Vec<u8>),
) {
    let start = key.len();
    write(key);
    if is_descending {
        key[start..].iter_mut().for_each(|byte| *byte = !*byte);
    }
}
