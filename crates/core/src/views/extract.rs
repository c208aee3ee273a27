//! `extract=REGEX`: a row for each matching line of a text, with a column for each group.

use std::sync::Arc;

use regex::Regex;

use super::input;
use super::view::{Args, Argument, Cost, Needs, View};
use crate::masked::{Context, LineFilter, LinePlace, Masked, MaskedFile, MaskedTable, Scanner};
use crate::{
    Batch, BulkScan, Cancel, CellRef, Chunk, Chunks, Column, ColumnType, Cursor, Error, Pattern,
    Place, Result, Rows, Scan, Schema, Table, Wanted, execute, media, write,
};

pub(super) static VIEW: View = View {
    needs: Needs::Lines,
    output: Some(media::JSON),
    ..View::new("extract", Argument::Regex, Cost::Convert, apply)
};

struct Extracted {
    file: MaskedFile,
    /// Finds the matching lines, which is much faster than finding the groups.
    pattern: Pattern,
    regex: Regex,
    /// The regex's group for each column.
    groups: Vec<usize>,
    filters: Vec<LineFilter>,
    /// The first line to look at, and the end of the last.
    span: (LinePlace, u64),
    schema: Schema,
}

fn apply(content: Masked, args: &Args, cx: &mut Context) -> Result<Masked> {
    let text = input::readable_text(content, cx)?;
    let pattern = Pattern::new("extract", &args.value, &text.mask)?;
    let regex = Regex::new(&args.value)
        .map_err(|error| Error::invalid(format!("`extract` is not usable: {error}")))?;
    let (groups, names): (_, Vec<_>) = columns(&regex).into_iter().unzip();

    let (file, _) = text.open_part(Wanted::all(text.selection.focus()), cx)?;
    file.reserve_data_memory(cx)?;
    let span = write::selected_span(&text.selection, &mut file.reader(cx.cancel)?, cx)?;
    let mut filters = text.selection.filters;
    if let Some((grep, _)) = text.selection.grep {
        filters.push(Arc::new(move |line, cancel| grep.is_match(line, cancel)));
    }
    let columns = names.into_iter().map(|name| Column::new(name).of_type(ColumnType::Typed));
    // The last lines are found without counting the lines before them.
    let has_lines = span.0.number > 0;
    let schema =
        Schema { columns: columns.collect(), is_all_text: true, has_lines, ..Schema::default() };
    let extracted = Extracted { file: file.clone(), pattern, regex, groups, filters, span, schema };
    let mut table = MaskedTable::of_masked(Arc::new(extracted), text.mask);
    (table.file, table.may_seek) = (Some(file), !args.is_of_alias);
    Ok(Masked::Table(table))
}

/// The named groups. Failing those, the numbered ones, or else the whole match.
fn columns(regex: &Regex) -> Vec<(usize, String)> {
    let groups = || regex.capture_names().enumerate();
    let named = groups().filter_map(|(index, name)| Some((index, name?.to_owned())));
    let numbered = groups().skip(1).map(|(index, _)| (index, index.to_string()));
    let choices = [named.collect(), numbered.collect(), vec![(0, "match".to_owned())]];
    choices.into_iter().find(|columns| !columns.is_empty()).unwrap_or_default()
}

impl Extracted {
    fn chunk<'a>(
        &'a self,
        from: Option<Cursor>,
        scan: BulkScan<'a>,
    ) -> Result<(Chunk<'a>, Option<Cursor>)> {
        let (first, end) = self.span;
        let at = from.as_ref().map(|from| from.place);
        let start = at.map_or(first, |at| LinePlace {
            offset: at.offset.clamp(first.offset, end),
            number: at.line,
        });
        let rows_before = at.map_or(0, |at| at.row);
        let (pattern, range) = (Some(&self.pattern), first.offset..end);
        let scanner = Scanner { pattern, filters: &self.filters, context: 0, range };
        let (mut lines, mut numbers, mut rest) = (String::new(), Vec::new(), None);
        let reader = &mut self.file.reader(scan.cancel)?;
        scanner.scan(reader, start, &mut |line| {
            if lines.len() >= Batch::BYTES {
                rest = Some(line.address);
            } else {
                lines.extend([line.text.trim_end_matches(['\r', '\n']), "\n"]);
                numbers.push(line.address.number);
            }
            rest.is_none()
        })?;
        let next = rest.map(|address| address.locate(reader)).transpose()?.map(|line| {
            let row = rows_before.saturating_add(numbers.len() as u64);
            Cursor {
                place: Place { offset: line.offset, line: line.number, ..Place::of_row(row) },
                key: Vec::new(),
            }
        });
        let is_empty = from.is_none() && numbers.is_empty();
        let notice = is_empty.then(|| format!("No line matches `{}`.", self.pattern.source));
        numbers.retain(|_| self.schema.has_lines);
        let decode = move |sink: &mut crate::BatchSink| {
            let batch =
                Batch { rows_before, numbers, ..self.cut(&lines, scan.columns, scan.cancel)? };
            sink(&batch).map(drop)
        };
        Ok((Chunk { start: from, notices: Vec::from_iter(notice), decode: Box::new(decode) }, next))
    }

    /// The groups that `columns` name, for each of `lines`.
    fn cut(&self, lines: &str, columns: &[usize], cancel: &Cancel) -> Result<Batch> {
        let (mut batch, mut found) = (Batch::new(columns.len()), self.regex.capture_locations());
        for line in lines.split_terminator('\n') {
            cancel.check()?;
            // A lone carriage return ends a line for the search too.
            let mut pieces = line.split('\r').filter(|_| !columns.is_empty());
            let piece = pieces.find(|piece| self.regex.captures_read(&mut found, piece).is_some());
            for (cells, column) in batch.columns.iter_mut().zip(columns) {
                let group = piece.zip(found.get(self.groups[*column]));
                cells.push(
                    group.map_or(CellRef::Null, |(piece, (from, to))| {
                        CellRef::Text(&piece[from..to])
                    }),
                );
            }
            batch.len += 1;
        }
        Ok(batch)
    }
}

impl Table for Extracted {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, scan: Scan<'a>) -> Result<Rows<'a>> {
        execute::scan_chunks(self, scan)
    }

    fn chunks<'a>(&'a self, scan: BulkScan<'a>) -> Result<Chunks<'a>> {
        Ok(Chunk::sequence(scan.from, move |from| self.chunk(from, scan)))
    }
}
