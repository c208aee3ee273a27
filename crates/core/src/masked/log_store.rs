//! What the store behind a log can do for its table. `lines` and `tail` choose among all entries,
//! so after them the store does nothing.

use super::log::{MaskedLog, Part};
use crate::{Cancel, Column, Cursor, Error, Figures, LogQuestion, Place, Query, Result};

impl MaskedLog {
    fn question<'a>(&'a self, query: &'a Query, cancel: &'a Cancel) -> Option<LogQuestion<'a>> {
        let needs_entries = self.selection.tests_lines();
        self.chosen.is_none().then_some(LogQuestion {
            query,
            mask: &self.mask,
            needs_entries,
            cancel,
        })
    }

    pub(crate) fn known_fields(&self) -> Option<Vec<Column>> {
        self.log.fields().filter(|_| self.chosen.is_none())
    }

    pub(crate) fn delegate(&self, query: &Query, cancel: &Cancel) -> Result<Option<(Self, Query)>> {
        let Some(question) = self.question(query, cancel) else { return Ok(None) };
        Ok(self.log.delegate(question)?.map(|(log, rest)| (self.with_log(log), rest)))
    }

    pub(crate) fn figures(
        &self,
        query: &Query,
        cancel: &Cancel,
    ) -> Result<Option<(Self, Figures)>> {
        let question = self.question(query, cancel).filter(|question| !question.needs_entries);
        let Some(question) = question else { return Ok(None) };
        Ok(self.log.figures(question)?.map(|(log, figures)| (self.with_log(log), figures)))
    }

    /// Where a later scan can start with `part`, if it can.
    pub(crate) fn start_of(&self, part: &Part) -> Option<Cursor> {
        let key = part.chunk.start().filter(|_| self.chosen.is_none())?;
        Some(Cursor { place: Place::default(), key })
    }

    pub(crate) fn parts_from<'a>(
        &'a self,
        start: Option<&Cursor>,
        cancel: &'a Cancel,
    ) -> Result<Box<dyn Iterator<Item = Result<Part>> + 'a>> {
        let chunks = match start {
            None => return Ok(self.parts(false, cancel)),
            Some(_) if self.chosen.is_some() => return Err(Error::changed()),
            Some(start) => self.log.chunks_from(&start.key, cancel)?,
        };
        Ok(Box::new(chunks.map(|chunk| chunk.map(Part::whole))))
    }
}
