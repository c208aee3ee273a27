//! Reciprocal-rank fusion of the order by words and the order by meaning.

use super::candidates::Candidate;
use super::page::{ByWords, Ranked};
use crate::knob;
use crate::question::Question;

/// How many documents of each order take part.
pub(super) const FUSED: usize = 30;
/// Some passage is always the nearest. Below this cosine it is no hit, unless it has a word of the query.
const MIN_COSINE: f32 = 0.3;

pub(super) fn fuse(
    by_words: Vec<Ranked>,
    by_meaning: Vec<Candidate>,
    question: &Question,
) -> Vec<Ranked> {
    let share = |rank: usize| 1.0 / (knob("K", 60.0) + 1.0 + rank as f32);
    let mut all =
        Vec::from_iter(by_words.into_iter().enumerate().map(|(rank, one)| (share(rank), one)));
    for (rank, candidate) in by_meaning.into_iter().enumerate() {
        let (doc, cosine) = (candidate.found.doc, candidate.found.chunks[0].1);
        let (score, one) = match all.iter().position(|(_, one)| one.doc == doc) {
            Some(at) => &mut all[at],
            None if cosine < MIN_COSINE || !question.phrases.is_empty() => continue,
            None => all.push_mut((0.0, Ranked::new(doc, ByWords::None))),
        };
        (one.is_nearer, one.by_meaning) =
            (share(rank) * knob("NEAR", 1.0) > *score, Some(candidate));
        *score += knob("W", 1.0) * share(rank);
    }
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    all.into_iter().map(|(_, one)| one).collect()
}
