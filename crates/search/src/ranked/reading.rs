//! Reading the chunks of a document that was found.

use resourcery_core::{Result, blocking};

use super::candidates::{Candidate, Lookup};
use super::hit::{self, Chunk};
use crate::digest::digest;
use crate::embeddings::pieces;
use crate::index::{ChunkEntry, Entry, Match, Pointer, Record, Shortcut, Span, Stored};
use crate::query::Job;
use crate::update::MAX_INDEXED;

/// The best chunk, and if `is_thorough` the next best too. It is empty if the document is gone. The outer
/// error is that of the index, and the inner one that of the source.
pub(super) async fn chunks(
    job: &Job,
    lookup: &Lookup,
    candidate: Candidate,
    is_thorough: bool,
) -> Result<Result<Vec<Chunk>>> {
    let Candidate { found: Match { chunks, .. }, stored, is_repeat } = candidate;
    let mut all = vec![(stored, chunks[0].1)];
    if is_thorough && chunks.len() > 1 {
        let others = lookup.ask(move |lookup, _| {
            let load = |(id, score): &(_, f32)| Ok((lookup.snapshot.stored(*id)?, *score));
            chunks[1..].iter().map(load).collect::<Result<Vec<_>>>()
        });
        all.extend(others.await?);
    }
    let (mut chunks, mut pointers) = (Vec::new(), Vec::new());
    for (stored, score) in all {
        match stored {
            Stored::Pointer(pointer) => pointers.push((pointer, score)),
            Stored::Record(mut record) => {
                let text = match record.text.take() {
                    None if !is_repeat => {
                        let Record { lines, indent, length, .. } = record;
                        text_of(job, &record, Span { lines, indent, length, digest: 0 }).await
                    }
                    stored => Some(stored.unwrap_or_default()),
                };
                chunks.extend(text.map(|text| Chunk { record, score, text, is_changed: false }));
            }
        }
    }
    match followed(job, pointers).await {
        Ok(found) => chunks.extend(found),
        Err(error) => return Ok(Err(error)),
    }
    chunks.iter_mut().filter(|_| is_repeat).for_each(|chunk| chunk.text.clear());
    Ok(Ok(chunks))
}

/// The chunks at `pointers`, which are of one document and come with their scores, best first.
async fn followed(job: &Job, pointers: Vec<(Pointer, f32)>) -> Result<Vec<Chunk>> {
    let mut chunks = Vec::new();
    for (pointer, score) in &pointers {
        let Some(chunk) = by_shortcut(job, pointer).await else { break };
        chunks.push(Chunk { score: *score, ..chunk });
    }
    if chunks.len() == pointers.len() {
        return Ok(chunks);
    }
    let (best, best_score) = pointers[0].clone();
    let found = with_entry(job, best, move |entry| {
        let digests = Vec::from_iter(entry.chunks.iter().map(ChunkEntry::digest));
        let unchanged = |(pointer, score): &(Pointer, f32)| {
            let at = digests.iter().position(|own| *own == pointer.digest)?;
            Some(copy(&entry.chunks[at], *score))
        };
        if digests.contains(&pointers[0].0.digest) {
            return pointers.iter().filter_map(unchanged).collect();
        }
        // The best chunk has changed, so its words may be anywhere.
        Vec::from_iter(
            entry.chunks.iter().map(|chunk| Chunk { is_changed: true, ..copy(chunk, best_score) }),
        )
    });
    Ok(found.await?.unwrap_or_default())
}

/// The chunk that has the text of a vector, with the index of the passage, or none for the description.
/// `None` if that text is gone.
pub(super) async fn passage(
    job: &Job,
    candidate: Candidate,
) -> Result<Option<(Chunk, Option<usize>)>> {
    let Candidate { stored: Stored::Pointer(pointer), is_repeat, .. } = candidate else {
        return Ok(None);
    };
    if let Some(chunk) = by_shortcut(job, &pointer).await {
        return Ok((!is_repeat).then_some((chunk, Some(0))));
    }
    let wanted = pointer.digest;
    let found = with_entry(job, pointer, move |entry| {
        let piece = pieces(entry).into_iter().find(|piece| piece.digest == wanted)?;
        (!is_repeat || piece.passage.is_none())
            .then(|| (copy(&entry.chunks[piece.chunk], 0.0), piece.passage))
    });
    Ok(found.await?.flatten())
}

fn copy(chunk: &ChunkEntry, score: f32) -> Chunk {
    Chunk { record: chunk.record.clone(), score, text: chunk.text.to_owned(), is_changed: false }
}

/// Calls `pick` with what the index would be given for the document now. `None` if it is hidden or gone.
async fn with_entry<T: Send + 'static>(
    job: &Job,
    Pointer { address, failure, .. }: Pointer,
    pick: impl FnOnce(&Entry) -> T + Send + 'static,
) -> Result<Option<T>> {
    let read = async {
        let doc = job.corpus.doc(&address).await?;
        let (scope, is_unreadable) = (address.scope, failure.is_some());
        blocking(move |cancel| {
            // A document that the indexer could not read was found by its name alone.
            let text = match is_unreadable {
                true => Ok(Default::default()),
                false => Ok(doc.text(MAX_INDEXED, cancel)?),
            };
            Ok(pick(&Entry::new(&doc, scope, &text)))
        })
        .await
    };
    match read.await {
        Err(error) if error.is_not_found() => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// `None` if there is no shortcut, or the file has changed.
async fn by_shortcut(job: &Job, pointer: &Pointer) -> Option<Chunk> {
    let (Shortcut { record, spans }, mut first) = (pointer.shortcut.as_deref()?, None);
    for span in spans {
        let text =
            text_of(job, record, *span).await.filter(|text| digest(&[text]) == span.digest)?;
        first.get_or_insert(text);
    }
    Some(Chunk { record: record.clone(), score: 0.0, text: first?, is_changed: false })
}

async fn text_of(job: &Job, record: &Record, span: Span) -> Option<String> {
    let lines = job.corpus.read(&hit::uri_of(record, span.lines), MAX_INDEXED).await?;
    let [start, end] =
        [0, span.length].map(|offset| lines.floor_char_boundary(span.indent + offset));
    Some(lines[start..end].to_owned())
}
