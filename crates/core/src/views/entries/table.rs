//! The table of a log's entries.
//!
//! Each entry has its own fields, so a row is JSON of any shape. A question that names its columns
//! gets just those instead, and for times and levels no text is masked or taken apart.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::columns::{self, MAX_FIELDS};
use super::rows;
use crate::masked::MaskedLog;
use crate::{
    BatchSink, BulkScan, Cancel, Chunk, Chunks, Figures, Query, Result, Rows, Scan, Schema, Table,
    execute,
};

pub(super) struct LogTable {
    log: Arc<MaskedLog>,
    /// It has no columns if the rows are JSON.
    schema: Schema,
    /// The columns that a question about whole rows names.
    named: Vec<String>,
    /// Whether the log has been found to have more fields than can be columns.
    has_more_fields: Arc<AtomicBool>,
}

impl LogTable {
    pub(super) fn new(log: MaskedLog) -> Self {
        let (schema, named, has_more_fields) = Default::default();
        Self { log: Arc::new(log), schema, named, has_more_fields }
    }

    fn with_log(&self, log: MaskedLog) -> Arc<dyn Table> {
        Arc::new(Self { has_more_fields: self.has_more_fields.clone(), ..Self::new(log) })
    }
}

impl Table for LogTable {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn delegate(&self, query: &Query, cancel: &Cancel) -> Result<Option<(Arc<dyn Table>, Query)>> {
        Ok(self.log.delegate(query, cancel)?.map(|(log, rest)| (self.with_log(log), rest)))
    }

    fn figures(&self, query: &Query, cancel: &Cancel) -> Result<Option<(Arc<dyn Table>, Figures)>> {
        Ok(self.log.figures(query, cancel)?.map(|(log, figures)| (self.with_log(log), figures)))
    }

    fn scan<'a>(&'a self, scan: Scan<'a>) -> Result<Rows<'a>> {
        execute::scan_chunks(self, scan)
    }

    fn chunks<'a>(&'a self, scan: BulkScan<'a>) -> Result<Chunks<'a>> {
        let chunk = move |part| {
            let start = self.log.start_of(&part);
            let decode = move |sink: &mut BatchSink| {
                let name = |index: &usize| &*self.schema.columns[*index].name;
                let (names, is_json) =
                    (Vec::from_iter(scan.columns.iter().map(name)), self.schema.columns.is_empty());
                let entries =
                    self.log.read(&part, is_json || rows::needs_text(&names), scan.cancel)?;
                let mut batch = match is_json {
                    true => rows::json(&entries, &self.named, &self.log.parser()),
                    false => rows::columns(&entries, &names, &self.log.parser()),
                };
                batch.partials = entries.partials;
                sink(&batch).map(drop)
            };
            Chunk { start, notices: Vec::new(), decode: Box::new(decode) }
        };
        Ok(Box::new(self.log.parts_from(scan.from, scan.cancel)?.map(move |part| part.map(chunk))))
    }

    fn discover(&self, is_sample: bool, cancel: &Cancel) -> Result<Option<Schema>> {
        let (schema, is_cut) = columns::discover(&self.log, is_sample, cancel)?;
        self.has_more_fields.fetch_or(is_cut && !is_sample, Ordering::Relaxed);
        Ok(Some(schema))
    }

    fn specialised(&self, names: &[&str], shows_rows: bool) -> Option<Arc<dyn Table>> {
        // With a fixed column, the schema is never empty.
        let all = indexmap::IndexSet::<_>::from_iter(["time"].iter().chain(names));
        let columns = all.into_iter().filter(|_| !shows_rows).map(|name| columns::column(name));
        Some(Arc::new(Self {
            log: self.log.clone(),
            schema: Schema { columns: columns.collect(), ..Schema::default() },
            named: names.iter().map(|name| (*name).to_owned()).collect(),
            has_more_fields: self.has_more_fields.clone(),
        }))
    }

    fn notices(&self) -> Vec<String> {
        let mut notices = self.log.notices();
        notices.extend(self.has_more_fields.load(Ordering::Relaxed).then(|| {
            format!("Only the {MAX_FIELDS} most usual fields are listed as columns. `columns` can name any other.")
        }));
        notices
    }
}
