//! Writing the selected lines of a text.

use serde::{Deserialize, Serialize};

use super::{Extent, Position, Slice, Written};
use crate::format::malformed_notice;
use crate::masked::{
    Context, LOOKAHEAD, LinePlace, LineRange, MaskedText, Piece, ResumeChecksum, Scanner,
    Selection, TextReader,
};
use crate::{Error, Result, Wanted, media, secrets};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TextPosition {
    span: Span,
    next: NextLine,
    checksum: ResumeChecksum,
}

/// The bytes that an answer is drawn from. Without an end, it follows the text as it grows.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Span {
    start: u64,
    end: Option<u64>,
}

/// The line that a part starts with.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct NextLine {
    place: LinePlace,
    /// Whether a `--` stands before the line.
    follows_gap: bool,
    /// How many of the line's stored bytes were in earlier parts, if it is longer than a part.
    bytes_sent: u64,
}

impl NextLine {
    fn at(offset: u64, number: u64) -> Self {
        Self { place: LinePlace { offset, number }, follows_gap: false, bytes_sent: 0 }
    }
}

#[derive(Default)]
struct Output {
    /// The most bytes of `text`.
    room: usize,
    text: String,
    next: Option<NextLine>,
    is_malformed: bool,
    secrets: usize,
}

pub(super) fn write(text: MaskedText, slice: Slice, cx: &mut Context) -> Result<Written> {
    let from = match slice.from {
        None => None,
        Some(Position::Text(from)) => Some(from),
        Some(_) => return Err(Error::changed()),
    };
    let selection = &text.selection;
    let (file, _) = text.open_part(wanted(selection, from, slice.room), cx)?;
    let mime_type = if selection.grep.is_some() { media::PLAIN } else { file.mime_type()? };
    let reader = &mut file.reader(cx.cancel)?;
    let found = match from {
        Some(from) => Some(resume(from, reader)?),
        None => find_start(selection, reader, cx)?,
    };
    let Some((span, start)) = found else {
        return Ok(Written::text(mime_type, String::new(), None, Extent::Unknown));
    };

    let end = span.end.unwrap_or(reader.size());
    let mut output = Output { room: slice.room, ..Output::default() };
    let mut notices = Vec::new();
    // Zero stands for a number that is not known.
    let first = Some(start.place.number).filter(|number| *number > 0 && !selection.tests_lines());
    if selection.tests_lines() {
        let scanner = selection.scanner(span.start..end);
        output.add_matches(&scanner, reader, start)?;
        output.is_malformed |= scanner.may_miss(reader)?;
        if output.text.is_empty() && from.is_none() {
            notices = no_match_notices(selection, cx);
        }
    } else {
        let reached = output.add(reader.take(start.place.offset..end, slice.room)?);
        let lines = || memchr::memchr_iter(b'\n', output.text.as_bytes()).count() as u64;
        let number = || first.map_or(0, |first| first.saturating_add(lines()));
        output.next = (reached < end).then(|| NextLine::at(reached, number()));
    }
    notices.extend(secrets::notice(output.secrets));
    notices.extend(output.is_malformed.then(|| malformed_notice(reader.encoding)));
    cx.notify(notices);

    let extent = Extent::Lines { first };
    let Some(next) = output.next else {
        return Ok(Written::text(mime_type, output.text, None, extent));
    };
    let earlier = from.map(|from| &from.checksum);
    let checksum = ResumeChecksum::cover(earlier, reader, start.place.offset..next.place.offset)?;
    let next = Position::Text(TextPosition { span, next, checksum });
    Ok(Written::text(mime_type, output.text, Some(next), extent))
}

/// How much of a lazy text one part needs.
fn wanted(selection: &Selection, from: Option<&TextPosition>, room: usize) -> Wanted {
    if !selection.is_all() {
        return selection.only_tail().map_or(Wanted::all(selection.focus()), Wanted::last);
    }
    let offset = from.map_or(0, |from| from.next.place.offset);
    let part_end = offset.saturating_add((room as u64).saturating_mul(2));
    Wanted::first(part_end.saturating_add(LOOKAHEAD))
}

/// Where a later part starts. It fails if the text has changed, or if `from` is forged.
fn resume(from: &TextPosition, reader: &mut TextReader) -> Result<(Span, NextLine)> {
    from.checksum.verify(reader)?;
    let Span { start, end } = from.span;
    let offsets = [start, from.next.place.offset, end.unwrap_or(reader.size()), reader.size()];
    if offsets.is_sorted() { Ok((from.span, from.next)) } else { Err(Error::changed()) }
}

/// Where the first part starts. `None`, with a notice, if `lines` starts past the end.
fn find_start(
    selection: &Selection,
    reader: &mut TextReader,
    cx: &mut Context,
) -> Result<Option<(Span, NextLine)>> {
    let LineRange { first, last } = selection.lines.unwrap_or(LineRange { first: 1, last: None });
    let (start, lines) = reader.forward(reader.start, first - 1)?;
    if selection.lines.is_some() && start == reader.size() {
        cx.notify([format!("There are only {lines} lines{}.", cx.page_scope())]);
        return Ok(None);
    }
    let end = last.map(|last| reader.forward(start, last - first + 1)).transpose()?;
    let (end, mut line) = (end.map(|(end, _)| end), NextLine::at(start, first));
    let Some(count) = selection.tail else { return Ok(Some((Span { start, end }, line))) };

    let end = end.unwrap_or(reader.size());
    line.place = if selection.tests_lines() {
        let place = selection.scanner(start..end).tail(reader, line.place, count)?;
        place.unwrap_or(LinePlace { offset: end, number: u64::MAX })
    } else {
        LinePlace { offset: reader.back(start..end, count)?.0, number: 0 }
    };
    Ok(Some((Span { start, end: Some(end) }, line)))
}

/// The first line that `selection` may want, and the end of the last.
pub(crate) fn selected_span(
    selection: &Selection,
    reader: &mut TextReader,
    cx: &mut Context,
) -> Result<(LinePlace, u64)> {
    let (found, size) = (find_start(selection, reader, cx)?, reader.size());
    let none = (LinePlace { offset: size, number: 0 }, size);
    Ok(found.map_or(none, |(span, line)| (line.place, span.end.unwrap_or(size))))
}

fn no_match_notices(selection: &Selection, cx: &Context) -> Vec<String> {
    let within = if selection.lines.is_some() { " within `lines`" } else { "" };
    let no_match = selection.grep.iter().map(|(pattern, _)| {
        format!("No line{within}{} matches `{}`.", cx.page_scope(), pattern.source)
    });
    no_match.chain(selection.empty_hints.clone()).collect()
}

impl Output {
    /// Returns the offset reached.
    fn add(&mut self, piece: Piece) -> u64 {
        self.secrets += piece.masked.count_in(0..usize::MAX);
        self.is_malformed |= piece.is_malformed;
        match self.text.is_empty() {
            true => self.text = piece.masked.text,
            false => self.text += &piece.masked.text,
        }
        piece.end
    }

    /// Adds as many of the scanner's lines as fit. With a pattern, they are numbered.
    fn add_matches(
        &mut self,
        scanner: &Scanner,
        reader: &mut TextReader,
        start: NextLine,
    ) -> Result<()> {
        let (mut from, mut previous, mut cut) = (start.place, None::<u64>, None);
        if start.bytes_sent > 0 {
            let Some(offset) = self.add_long_line(reader, start, scanner.range.end)? else {
                return Ok(());
            };
            previous = Some(from.number);
            from = LinePlace { offset, number: from.number.saturating_add(1) };
        }
        scanner.scan(reader, from, &mut |line| {
            let number = line.address.number;
            let follows_gap = match previous.replace(number) {
                Some(previous) => scanner.context > 0 && previous.saturating_add(1) < number,
                None => start.follows_gap,
            };
            let gap = if follows_gap { "--\n" } else { "" };
            let mark = if line.is_match { ':' } else { '-' };
            let label = scanner.pattern.map(|_| format!("{gap}{number}{mark}")).unwrap_or_default();
            if self.text.len() + label.len() + line.text.len() > self.room {
                cut = Some((line.address, follows_gap, label));
                return false;
            }
            self.text.extend([&label, line.text]);
            self.is_malformed |= line.is_malformed && line.text.contains('\u{FFFD}');
            self.secrets += line.secrets;
            true
        })?;
        let Some((address, follows_gap, label)) = cut else { return Ok(()) };
        let line = NextLine { place: address.locate(reader)?, follows_gap, bytes_sent: 0 };
        self.next = Some(line);
        if self.text.is_empty() {
            self.text = label;
            self.add_long_line(reader, line, scanner.range.end)?;
        }
        Ok(())
    }

    /// Continues a line that is longer than a part, without matching it again or reading past
    /// `end`. Returns the end of the line once that is reached.
    fn add_long_line(
        &mut self,
        reader: &mut TextReader,
        line: NextLine,
        mut end: u64,
    ) -> Result<Option<u64>> {
        let from = line.place.offset.saturating_add(line.bytes_sent).min(end);
        let room = self.room.saturating_sub(self.text.len());
        let mut piece = reader.take(from..end, room)?;
        // Look for the line's end only once it is near, or each part would read all of the line.
        if piece.masked.text.contains('\n') {
            end = reader.forward(from, 1)?.0;
            piece = reader.take(from..end, room)?;
        }
        let reached = self.add(piece);
        let bytes_sent = reached - line.place.offset;
        self.next = (reached < end).then_some(NextLine { bytes_sent, ..line });
        Ok(self.next.is_none().then_some(end))
    }
}
