//! Masking cells as they would be masked in their row of JSON, before anything is computed.
//!
//! Most columns hold no secret. One quick search of a column's text shows that, and only the cells
//! of another column are written as JSON and masked.

use std::borrow::Cow;

use resourcery_json::children;

use crate::mask::{SAMPLE_SECRET, is_named_by_neighbour};
use crate::{Cancel, Cell, CellRef, Cells, Field, Json, Mask, Result, Syntax};

#[derive(Clone, Copy)]
pub(crate) struct Masking<'a> {
    pub(crate) mask: &'a Mask,
    /// Whether the table's rows have been masked in their place already.
    pub(crate) is_done: bool,
    pub(crate) cancel: &'a Cancel,
}

/// A column's name and cells.
type Named<'n, 'c> = (&'n str, &'c Cells);

fn write_member(json: &mut Vec<u8>, name: &str, value: &Cell) {
    // Writing to memory cannot fail.
    let _ = serde_json::to_writer(&mut *json, name);
    json.push(b':');
    value.write_json(json);
}

impl Masking<'_> {
    pub(super) fn may_find(&self, text: &str) -> bool {
        !self.is_done && self.mask.0.as_ref().is_some_and(|masker| masker.may_find(text))
    }

    /// Whether `cell` is certainly not a secret, nor the start of one.
    pub(super) fn is_clear(&self, cell: CellRef) -> bool {
        match (cell, &self.mask.0) {
            (CellRef::Text(text), _) => !self.may_find(text),
            (_, Some(masker)) => !masker.finds_secret(&cell.text(), &Syntax::Json),
            (_, None) => true,
        }
    }

    /// Whether the cell before can mark this column's cell as a secret.
    pub(super) fn needs_previous(&self, name: &str) -> bool {
        !self.is_done && self.mask.0.is_some() && is_named_by_neighbour(name)
    }

    /// Whether a cell can be a secret because of its column.
    pub(super) fn is_secret(&self, name: &str) -> bool {
        !self.is_done && (self.needs_previous(name) || self.names_a_secret(name))
    }

    fn names_a_secret(&self, name: &str) -> bool {
        let mut probe = vec![b'{'];
        write_member(&mut probe, name, &Cell::Text(SAMPLE_SECRET.to_owned()));
        let probe = String::from_utf8_lossy(&probe) + "}";
        self.mask.0.as_ref().is_some_and(|masker| masker.finds_secret(&probe, &Syntax::Json))
    }

    /// Masks cells that are whole rows of JSON.
    pub(super) fn rows<'c>(&self, rows: &'c Cells, len: usize) -> Result<Cow<'c, Cells>> {
        self.column(("", rows), None, false, len)
    }

    pub(super) fn column<'c>(
        &self,
        column: Named<'_, 'c>,
        previous: Option<Named>,
        has_secret_name: bool,
        len: usize,
    ) -> Result<Cow<'c, Cells>> {
        let (_, cells) = column;
        if !has_secret_name && !self.may_find(cells.text()) {
            return Ok(Cow::Borrowed(cells));
        }
        let is_suspect = |row: &usize| match cells.get(*row) {
            CellRef::Null => false,
            CellRef::Text(text) | CellRef::Json(text) if !has_secret_name => self.may_find(text),
            _ => has_secret_name || self.may_find(""),
        };
        self.mask_rows(column, previous, &Vec::from_iter((0..len).filter(is_suspect)), len)
    }

    /// Masks values that were taken out of JSON, by each segment of their name.
    pub(super) fn by_path(&self, mut cells: Cells, len: usize, field: &Field) -> Result<Cells> {
        for name in field.segments().filter(|name| self.names_a_secret(name)) {
            cells =
                self.mask_rows((name, &cells), None, &Vec::from_iter(0..len), len)?.into_owned();
        }
        Ok(cells)
    }

    /// Masks a value that a table has computed from `field`, such as its maximum.
    pub(crate) fn computed(&self, value: &mut Cell, field: &Field) -> Result<()> {
        // As text, since a number with decimal places would not count as a secret.
        let Some(text) = value.text() else { return Ok(()) };
        let mut cells = Cells::default();
        cells.push(CellRef::Text(&text));
        let cells = self.by_path(cells, 1, field)?;
        if cells.get(0) != CellRef::Text(&text) {
            *value = cells.get(0).to_value();
        }
        Ok(())
    }

    fn mask_rows<'c>(
        &self,
        (name, cells): Named<'_, 'c>,
        previous: Option<Named>,
        rows: &[usize],
        len: usize,
    ) -> Result<Cow<'c, Cells>> {
        let mut lines = Vec::new();
        for row in rows {
            lines.push(b'{');
            if let Some((name, cells)) = previous {
                write_member(&mut lines, name, &cells.get(*row).to_value());
                lines.push(b',');
            }
            write_member(&mut lines, name, &cells.get(*row).to_value());
            lines.extend(b"}\n");
        }
        let plain = String::from_utf8_lossy(&lines);
        let masked = self.mask.text(plain.to_string(), &Syntax::Json, self.cancel)?;
        if masked == plain {
            return Ok(Cow::Borrowed(cells));
        }
        let lines = rows.iter().zip(plain.split('\n').zip(masked.split('\n')));
        let mut changed = lines.filter(|(_, (plain, masked))| plain != masked).peekable();
        let mut result = Cells::default();
        for row in 0..len {
            match changed.next_if(|(next, _)| **next == row) {
                Some((_, (_, line))) => {
                    // A custom pattern may have matched the name too. Then the line is the cell.
                    match children(line).last().filter(|child| child.key.is_some()) {
                        Some(child) if Json::is_valid(child.value) => result.push_json(child.value),
                        _ => result.push(CellRef::Text(line)),
                    }
                }
                None => result.push(cells.get(row)),
            }
        }
        Ok(Cow::Owned(result))
    }
}
