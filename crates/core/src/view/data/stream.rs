//! Formats with rows, read only as far as one part needs.

use std::io::{self, Read};
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::list::{ListMark, ListPlace, Proof};
use super::select::Select;
use super::{Findings, json};
use crate::view::subject::{Subject, malformed, start_of};
use crate::view::text::Text;
use crate::view::witness::{Witness, changed};
use crate::view::{Request, Views};
use crate::{DataFormat, Result, RowLayout, Syntax};

/// How much of the start shows where the rows are and how they are written.
const SAMPLE: u64 = 256 * 1024;
/// How much is searched for one part. A filter that matches little gives short parts, not a timeout.
const MOST_SCANNED: u64 = 32 * 1024 * 1024;

pub(super) struct Stream<'a> {
    text: Text<'a>,
    encoding: &'static Encoding,
    pub(super) layout: Box<dyn RowLayout>,
}

/// Some values, each with where it is.
pub(super) struct Batch {
    pub(super) values: Vec<(String, ListPlace)>,
    /// Where the search stopped, unless that is the end.
    pub(super) rest: Option<ListPlace>,
}

impl<'a> Stream<'a> {
    pub(super) fn open(
        subject: Subject,
        format: DataFormat,
        views: &Views,
        request: &Request<'a>,
    ) -> Result<Self> {
        let encoding = subject.encoding(views, false)?;
        let mut text = Text::new(subject.item, &subject.head, views, request);
        let head = start_of(decoded(&mut text, encoding, 0)?, SAMPLE)?;
        Ok(Self { layout: request.conversions.converter()?.rows(format, &head)?, text, encoding })
    }

    /// Where to go on, once it is sure that the text is the same.
    pub(super) fn reopen(&mut self, mark: Option<&ListMark>) -> Result<ListPlace> {
        match mark {
            None => Ok(ListPlace { text: self.layout.start(), ..ListPlace::default() }),
            Some(ListMark { place, proof: Proof::Streamed(witness), .. }) => {
                witness.verify(&mut self.text).map(|()| *place)
            }
            Some(_) => Err(changed()),
        }
    }

    pub(super) fn prove(&mut self, earlier: Option<&ListMark>, until: ListPlace) -> Result<Proof> {
        let earlier = earlier.and_then(|mark| match &mark.proof {
            Proof::Streamed(witness) => Some(witness.clone()),
            Proof::Whole(_) => None,
        });
        Witness::cover(earlier, &mut self.text, 0..until.text.offset).map(Proof::Streamed)
    }

    /// The masked `rows` after `from`, or what `select` finds in each, until they are over `room` bytes.
    pub(super) fn batch(
        &mut self,
        from: ListPlace,
        (rows, select): &(Range<u64>, Option<Select>),
        room: usize,
        findings: &mut Findings,
        request: &Request,
    ) -> Result<Batch> {
        let text = decoded(&mut self.text, self.encoding, from.text.offset)?;
        let (mut values, mut size, mut place) = (Vec::new(), 0, from);
        let mut stream = self.layout.rows(text, from.text);
        while place.row < rows.end
            && let Some(row) = stream.next()
        {
            request.cancel.check()?;
            let is_far = !request.is_whole && place.text.offset - from.text.offset > MOST_SCANNED;
            if size > room || is_far {
                return Ok(Batch { values, rest: Some(place) });
            }
            let (row, end) = row?;
            if rows.contains(&place.row) {
                if row.contains('\u{fffd}') {
                    findings.note(malformed(self.encoding));
                }
                let row = request.masked(json::compact(&row)?, &Syntax::Json);
                let found = match select {
                    Some(select) => {
                        select.find(&format!("[{row}]"))?.into_iter().map(str::to_owned).collect()
                    }
                    None => vec![row],
                };
                for (given, value) in found.into_iter().enumerate().skip(place.given) {
                    size += value.len() + 2;
                    values.push((value, ListPlace { given, ..place }));
                }
            }
            place = ListPlace { text: end, row: place.row + 1, given: 0 };
        }
        Ok(Batch { values, rest: None })
    }
}

/// The text as UTF-8, from `offset` in that. Any other encoding is decoded from its start.
fn decoded<'a>(
    text: &'a mut Text,
    encoding: &'static Encoding,
    offset: u64,
) -> Result<Box<dyn Read + 'a>> {
    let (start, end) = (text.start, text.size());
    if encoding == UTF_8 {
        return Ok(Box::new(text.body.stream(start.saturating_add(offset).min(end)..end)?));
    }
    let mut reader = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding))
        .build(text.body.stream(start..end)?);
    io::copy(&mut (&mut reader).take(offset), &mut io::sink())?;
    Ok(Box::new(reader))
}
