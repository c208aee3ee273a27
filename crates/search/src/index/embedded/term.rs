//! One term of a query in one zone, looked up in every segment.
//!
//! tantivy's own queries would look it up several times, and their statistics count what has been
//! deleted, so that an index that was updated would rank unlike one that was built afresh.

use tantivy::postings::{Postings, TermInfo};
use tantivy::query::Bm25Weight;
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocId, DocSet, Term};

use super::Outcome;
use super::segment::{Segment, Segments};
use crate::index::score::rarity;

pub(super) struct FoundTerm {
    field: Field,
    zone: usize,
    /// By segment.
    places: Vec<Option<TermInfo>>,
    weight: Bm25Weight,
    /// How informative the term is.
    pub(super) rarity: f32,
}

impl FoundTerm {
    pub(super) fn find(
        text: &str,
        zone: usize,
        field: Field,
        segments: &Segments,
    ) -> Outcome<Self> {
        let (term, mut places, mut count) = (Term::from_field_text(field, text), Vec::new(), 0);
        for Segment { reader, .. } in &segments.all {
            let terms = reader.inverted_index(field)?;
            let place = places.push_mut(terms.get_term_info(&term)?);
            count += u64::from(match (place, reader.alive_bitset()) {
                (None, _) => 0,
                (Some(place), None) => place.doc_freq,
                (Some(place), Some(alive)) => {
                    terms.read_postings_from_terminfo(place, IndexRecordOption::Basic)?.count(alive)
                }
            });
        }
        let total = segments.chunks.max(count).max(1);
        // Rarity within the zone is what OpenSearch scores by.
        let (in_zone, mean_length) = segments.zones[zone];
        let weight =
            Bm25Weight::for_one_term_without_explain(count, in_zone.max(count), mean_length);
        Ok(Self { field, zone, places, weight, rarity: rarity(count, total) })
    }

    /// Calls `visit` with each chunk of the segment at `ordinal` that has the term, and its BM25.
    pub(super) fn each(
        &self,
        ordinal: usize,
        segment: &Segment,
        mut visit: impl FnMut(usize, f32),
    ) -> Outcome<()> {
        let Some(place) = &self.places[ordinal] else { return Ok(()) };
        let terms = segment.reader.inverted_index(self.field)?;
        let mut block =
            terms.read_block_postings_from_terminfo(place, IndexRecordOption::WithFreqs)?;
        while !block.docs().is_empty() {
            for (id, count) in block.docs().iter().zip(block.freqs()) {
                visit(
                    *id as usize,
                    self.weight.score(segment.lengths[self.zone].fieldnorm_id(*id), *count),
                );
            }
            block.advance();
        }
        Ok(())
    }

    /// The term's positions in each of `chunks`, which are in order.
    pub(super) fn positions(
        &self,
        ordinal: usize,
        segment: &Segment,
        chunks: &[DocId],
    ) -> Outcome<Vec<Vec<u32>>> {
        let mut all = vec![Vec::new(); chunks.len()];
        let Some(place) = &self.places[ordinal] else { return Ok(all) };
        let terms = segment.reader.inverted_index(self.field)?;
        let mut postings =
            terms.read_postings_from_terminfo(place, IndexRecordOption::WithFreqsAndPositions)?;
        for (id, positions) in chunks.iter().zip(&mut all) {
            if postings.doc() <= *id && postings.seek(*id) == *id {
                postings.positions(positions);
            }
        }
        Ok(all)
    }
}
