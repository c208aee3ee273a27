//! Reading the whole result of one statement, a part at a time, in bounded memory.

use std::sync::Arc;

use resourcery_core::{Batch, BatchSink, Cancel, Chunk, Cursor, Result};

use super::engine::{Fetched, PartSender, Query, Take};
use super::pool::Pool;

/// The parts of the result after its first `skip` rows. Each but the last `has_more`.
///
/// The statement advances only while a part is awaited, and dropping the iterator cancels it.
pub(super) fn parts<'a>(
    pool: &'a Arc<Pool>,
    query: Query,
    skip: u64,
    cancel: &'a Cancel,
) -> impl Iterator<Item = Result<Fetched>> + use<'a> {
    let (sender, mut receiver) = PartSender::new();
    let query = Query { take: Take::Parts { skip, sender }, ..query };
    let (mut running, mut last) = (Some(Box::pin(async move { pool.run(&query).await })), None);
    std::iter::from_fn(move || {
        let next = async {
            if let Some(statement) = &mut running {
                tokio::select! {
                    Some(part) = receiver.recv() => return Ok(Some(part)),
                    outcome = statement => {
                        running = None;
                        last = Some(outcome?);
                    }
                }
            }
            Ok(receiver.try_recv().ok().or_else(|| last.take()))
        };
        cancel.wait_for(next).transpose()
    })
}

/// The first `width` columns of `part`, which has `rows_before` rows before it.
pub(super) fn chunk<'a>(
    part: Fetched,
    width: usize,
    rows_before: u64,
    start: Option<Cursor>,
    notices: Vec<String>,
) -> Chunk<'a> {
    let decode = move |sink: &mut BatchSink| {
        let mut batch = Batch { len: part.rows.len(), rows_before, ..Batch::new(width) };
        for row in &part.rows {
            batch.columns.iter_mut().zip(row).for_each(|(cells, value)| cells.push_value(value));
        }
        sink(&batch).map(drop)
    };
    Chunk { start, notices, decode: Box::new(decode) }
}
