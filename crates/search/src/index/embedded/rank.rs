//! Scoring the documents of the embedded index.

use std::collections::{BinaryHeap, HashSet};

use tantivy::query::{EnableScoring, PhraseQuery, Query, TermQuery, Weight};
use tantivy::schema::IndexRecordOption;
use tantivy::{DocId, Searcher, Term};

use super::Outcome;
use super::fields::Fields;
use super::segment::{Segment, Segments, with_term};
use super::term::FoundTerm;
use crate::index::score::{PAIR_WEIGHT, Scored};
use crate::index::{BEST_CHUNKS, ChunkId, Filter, Matches, Zone};
use crate::question::{Pair, Phrase, Question};

/// How many of the best documents are looked at again for pairs of terms.
const RESCORED: usize = 50;

pub(super) fn chunk_id(segment: usize, id: DocId) -> ChunkId {
    (segment as u64) << 32 | u64::from(id)
}

pub(super) fn split_chunk_id(chunk: ChunkId) -> (usize, DocId) {
    ((chunk >> 32) as usize, chunk as DocId)
}

pub(super) struct Ranker<'a> {
    question: &'a Question,
    fields: &'a Fields,
    segments: &'a [Segment],
    /// By term, and then by zone.
    terms: Vec<Vec<FoundTerm>>,
}

impl<'a> Ranker<'a> {
    pub(super) fn new(
        question: &'a Question,
        fields: &'a Fields,
        segments: &'a Segments,
    ) -> Outcome<Self> {
        let in_zones = |term: &String| {
            fields
                .zones
                .iter()
                .enumerate()
                .map(|(zone, field)| FoundTerm::find(term, zone, *field, segments))
                .collect()
        };
        let terms = question.terms.iter().map(in_zones).collect::<Outcome<_>>()?;
        Ok(Self { question, fields, segments: &segments.all, terms })
    }

    fn in_body(&self, term: usize) -> &FoundTerm {
        &self.terms[term][Zone::Body as usize]
    }

    pub(super) fn rarities(&self) -> Vec<f32> {
        (0..self.terms.len()).map(|term| self.in_body(term).rarity).collect()
    }

    fn role_weight(&self, segment: &Segment, id: usize) -> f32 {
        self.question.roles.get(usize::from(segment.roles[id])).copied().unwrap_or(1.0)
    }

    fn phrase(&self, phrase: &Phrase, searcher: &Searcher) -> Outcome<Box<dyn Weight>> {
        let term = |(position, term): &(usize, String)| {
            (*position, Term::from_field_text(self.fields.body(), term))
        };
        let scoring = EnableScoring::disabled_from_searcher(searcher);
        match phrase.as_slice() {
            [only] => TermQuery::new(term(only).1, IndexRecordOption::Basic).weight(scoring),
            _ => PhraseQuery::new_with_offset(phrase.iter().map(term).collect()).weight(scoring),
        }
    }

    pub(super) fn rank(&self, searcher: &Searcher, filter: &Filter) -> Outcome<Matches> {
        let phrases: Vec<_> = self
            .question
            .phrases
            .iter()
            .map(|one| self.phrase(one, searcher))
            .collect::<Outcome<_>>()?;
        let mut all = Vec::new();
        for (ordinal, segment) in self.segments.iter().enumerate() {
            let Sums { mut chunks, covered } = self.sums(ordinal, segment)?;
            let mut firsts = Vec::from_iter(
                (0..).zip(&covered).filter(|(_, sum)| **sum > 0.0).map(|(id, _)| id),
            );
            segment.retain(&mut firsts, filter, self.fields)?;
            let best_of = |first: &DocId| {
                segment.chunks(*first).map(|id| chunks[id as usize]).fold(0.0, f32::max)
            };
            let elsewhere = Vec::from_iter(
                firsts.iter().map(|first| covered[*first as usize] - best_of(first)),
            );
            if !firsts.is_empty() {
                self.adjust(segment, &phrases, &mut chunks)?;
            }
            for (first, elsewhere) in firsts.into_iter().zip(elsewhere) {
                let mut one = Scored::new(segment.docs.get_val(first), elsewhere);
                for id in segment.chunks(first) {
                    one.offer(chunk_id(ordinal, id), chunks[id as usize]);
                }
                all.extend((one.chunks[0].1 > 0.0).then_some(one));
            }
        }

        // Most searches want ten of thousands, so the rest is sorted only as far as it is read.
        let mut rest =
            BinaryHeap::from_iter(all.iter().enumerate().map(|(at, one)| (one.order(), at)));
        let best =
            Vec::from_iter(std::iter::from_fn(|| rest.pop()).take(RESCORED).map(|(_, at)| at));
        self.add_pairs(&best, &mut all)?;
        rest.extend(best.into_iter().map(|at| (all[at].order(), at)));
        // Each part of a very long document is scored alone, and only its best part is a match.
        let mut seen = HashSet::new();
        let mut once = move |one: &Scored| seen.insert(one.doc).then(|| Ok(one.to_match()));
        let in_order = std::iter::from_fn(move || rest.pop());
        Ok(Box::new(in_order.filter_map(move |(_, at)| once(&all[at]))))
    }

    fn sums(&self, ordinal: usize, segment: &Segment) -> Outcome<Sums> {
        let zeros = || vec![0.0_f32; segment.firsts.len()];
        let (mut sums, mut own, mut strongest) =
            (Sums { chunks: zeros(), covered: zeros() }, zeros(), zeros());
        let mut touched = Vec::new();
        for zones in &self.terms {
            for (term, (_, factor)) in zones.iter().zip(Zone::WEIGHTS) {
                term.each(ordinal, segment, |id, score| {
                    touched.push(id);
                    own[id] += factor * score;
                })?;
            }
            for id in touched.iter().copied() {
                let score = self.role_weight(segment, id) * std::mem::take(&mut own[id]);
                let first = segment.firsts[id] as usize;
                sums.chunks[id] += score;
                strongest[first] = strongest[first].max(score);
            }
            for first in touched.drain(..).map(|id| segment.firsts[id] as usize) {
                sums.covered[first] += std::mem::take(&mut strongest[first]);
            }
        }
        Ok(sums)
    }

    /// Lifts the chunks that define a wanted name, and drops those that lack a quoted phrase.
    fn adjust(
        &self,
        segment: &Segment,
        phrases: &[Box<dyn Weight>],
        chunks: &mut Vec<f32>,
    ) -> Outcome<()> {
        for phrase in phrases {
            let mut kept = vec![0.0; chunks.len()];
            phrase.for_each_no_score(&segment.reader, &mut |ids| {
                ids.iter().for_each(|id| kept[*id as usize] = chunks[*id as usize]);
            })?;
            *chunks = kept;
        }
        for (name, factor) in &self.question.names {
            let defining =
                with_term(&segment.reader, &Term::from_field_text(self.fields.name, name))?;
            defining.into_iter().for_each(|id| chunks[id as usize] *= factor);
        }
        Ok(())
    }

    /// `best` are indexes into `all`.
    fn add_pairs(&self, best: &[usize], all: &mut [Scored]) -> Outcome<()> {
        let places = best.iter().flat_map(|at| (0..BEST_CHUNKS).map(move |place| (*at, place)));
        let used = places.filter(|(at, place)| all[*at].chunks[*place].1 > 0.0);
        let mut chunks = Vec::from_iter(used.map(|(at, place)| {
            let (ordinal, id) = split_chunk_id(all[at].chunks[place].0);
            (ordinal, id, at, place)
        }));
        chunks.sort_unstable();
        for group in chunks.chunk_by(|a, b| a.0 == b.0).filter(|_| !self.question.pairs.is_empty())
        {
            let (ordinal, ids) = (group[0].0, Vec::from_iter(group.iter().map(|one| one.1)));
            let segment = &self.segments[ordinal];
            let positions = (0..self.terms.len())
                .map(|term| self.in_body(term).positions(ordinal, segment, &ids));
            let positions: Vec<_> = positions.collect::<Outcome<_>>()?;
            for &Pair { first, second, distance } in &self.question.pairs {
                let rarity = self.in_body(first).rarity + self.in_body(second).rarity;
                for (index, &(_, id, at, place)) in group.iter().enumerate() {
                    let is_followed = |own: &&u32| {
                        positions[second][index].binary_search(&(*own + distance as u32)).is_ok()
                    };
                    let count = positions[first][index].iter().filter(is_followed).count() as f32;
                    // As in BM25, a repeat counts less and less.
                    let score = PAIR_WEIGHT * rarity * 2.2 * count / (count + 1.2);
                    all[at].chunks[place].1 += self.role_weight(segment, id as usize) * score;
                }
            }
        }
        best.iter().for_each(|at| all[*at].sort_chunks());
        Ok(())
    }
}

/// The scores of one segment, by chunk.
struct Sums {
    chunks: Vec<f32>,
    /// At the first chunk of each document, the sum of each term's greatest score in any of its chunks.
    covered: Vec<f32>,
}
