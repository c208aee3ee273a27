//! Reciprocal-rank fusion of the order by words and the order by meaning.

use resourcery_core::Hit;

use super::candidates::Candidate;
use crate::question::Question;

/// How many documents of each order take part.
pub(super) const FUSED: usize = 30;
/// The usual 60 lets two middling ranks beat a first one, which costs questions about code more than it
/// gives those about prose.
const RANK_OFFSET: f32 = 3.0;
/// Against the order by words.
const MEANING_WEIGHT: f32 = 0.5;
/// Some passage is always the nearest. Below this cosine it is no hit, unless it has a word of the query.
const MIN_COSINE: f32 = 0.3;

/// A document in the final order.
pub(super) struct Ranked {
    pub(super) doc: u64,
    pub(super) by_words: ByWords,
    pub(super) by_meaning: Option<Candidate>,
    /// Whether its meaning ranks it better than its words do.
    pub(super) is_nearer: bool,
}

pub(super) enum ByWords {
    None,
    Unread(Candidate),
    Hit(Hit),
}

impl Ranked {
    pub(super) fn new(doc: u64, by_words: ByWords) -> Self {
        Self { doc, by_words, by_meaning: None, is_nearer: false }
    }

    pub(super) fn unread(candidate: Candidate) -> Self {
        Self::new(candidate.found.doc, ByWords::Unread(candidate))
    }
}

pub(super) fn fuse(
    by_words: Vec<Ranked>,
    by_meaning: Vec<Candidate>,
    question: &Question,
) -> Vec<Ranked> {
    let share = |rank: usize| 1.0 / (RANK_OFFSET + rank as f32);
    // One word is wanted as it is, so what is only near it comes last.
    let weight = if question.is_one_word { 0.0 } else { MEANING_WEIGHT };
    let mut all =
        Vec::from_iter(by_words.into_iter().enumerate().map(|(rank, one)| (share(rank), one)));
    for (rank, candidate) in by_meaning.into_iter().enumerate() {
        let (doc, cosine) = (candidate.found.doc, candidate.found.chunks[0].1);
        let (score, one) = match all.iter().position(|(_, one)| one.doc == doc) {
            Some(at) => &mut all[at],
            None if cosine < MIN_COSINE || !question.phrases.is_empty() => continue,
            None => all.push_mut((0.0, Ranked::new(doc, ByWords::None))),
        };
        (one.is_nearer, one.by_meaning) = (weight > 0.0 && share(rank) > *score, Some(candidate));
        *score += weight * share(rank);
    }
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    all.into_iter().map(|(_, one)| one).collect()
}
