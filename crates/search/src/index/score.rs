//! How documents are scored, whatever the engine.
//!
//! A chunk's score is BM25 summed over the zones, times the weight of its role and of a name that it
//! defines. A document scores as its best chunk, plus a share for what only its other chunks have.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::{BEST_CHUNKS, ChunkId, Match, Matches};

/// What two terms add when they stand as they do in the query.
pub(super) const PAIR_WEIGHT: f32 = 0.2;
/// The share of a term's score that counts if the term is stronger in another chunk than the best.
const ELSEWHERE: f32 = 0.5;
/// The share of the second and third best chunk.
const FURTHER_CHUNK: f32 = 0.03;
/// Cosines differ less than scores by words do, so a role counts less against them.
const ROLE_EFFECT: f32 = 0.6;

/// How informative a term is that `count` of `total` chunks have.
pub(super) fn rarity(count: u64, total: u64) -> f32 {
    (1.0 + total as f32 / (count + 1) as f32).ln()
}

pub(super) struct Scored {
    pub(super) doc: u64,
    /// The sum of each term's greatest score in any chunk, less the greatest sum within one chunk.
    elsewhere: f32,
    /// Best first. An unused place has no score.
    pub(super) chunks: [(ChunkId, f32); BEST_CHUNKS],
}

impl Scored {
    pub(super) fn new(doc: u64, elsewhere: f32) -> Self {
        Self { doc, elsewhere, chunks: Default::default() }
    }

    /// Keeps the chunk if it is one of the best so far.
    pub(super) fn offer(&mut self, chunk: ChunkId, score: f32) {
        if score > self.chunks[BEST_CHUNKS - 1].1 {
            self.chunks[BEST_CHUNKS - 1] = (chunk, score);
            self.sort_chunks();
        }
    }

    fn score(&self) -> f32 {
        let further: f32 = self.chunks[1..].iter().map(|(_, score)| score).sum();
        self.chunks[0].1 + FURTHER_CHUNK * further + ELSEWHERE * self.elsewhere
    }

    /// Ties must fall the same way whatever the layout of the index.
    pub(super) fn order(&self) -> (u64, Reverse<u64>) {
        ((self.score() * 1000.0).round() as u64, Reverse(self.doc))
    }

    pub(super) fn sort_chunks(&mut self) {
        self.chunks.sort_by(|a, b| b.1.total_cmp(&a.1));
    }

    pub(super) fn to_match(&self) -> Match {
        let chunks = self.chunks.into_iter().filter(|(_, score)| *score > 0.0).collect();
        Match { doc: self.doc, score: self.score(), chunks }
    }
}

/// A passage whose vector was compared with the query's.
pub(super) struct Near {
    pub(super) doc: u64,
    pub(super) chunk: ChunkId,
    pub(super) cosine: f32,
    /// The weight of its role.
    pub(super) weight: f32,
}

/// Each document once, with its nearest passage, nearest first.
pub(super) fn nearest_first(mut all: Vec<Near>) -> Matches {
    let score = |one: &Near| one.cosine * one.weight.powf(ROLE_EFFECT);
    all.sort_by_cached_key(|one| (Reverse((score(one) * 1e5) as i64), one.doc));
    let mut seen = HashSet::new();
    let firsts = all.into_iter().filter(move |one| seen.insert(one.doc));
    Box::new(firsts.map(move |one| {
        Ok(Match { doc: one.doc, score: score(&one), chunks: vec![(one.chunk, one.cosine)] })
    }))
}
