//! Scoring the passages of a chunk, to find those that answer.

use std::ops::Range;

use crate::index::Record;
use crate::names;
use crate::passage::{Defined, Passage};
use crate::question::{Pair, Question};
use crate::words::{Kind, Words};

/// The constants of BM25. Code is punished less for its length, which says little about its subject.
const SATURATION: f32 = 1.2;
const LENGTH_EFFECT: (f32, f32) = (0.5, 0.75);
const USUAL_WORDS: f32 = 150.0;
const USUAL_BYTES: f32 = 1500.0;
/// What a term adds for being in the passage's own name or heading, and for standing beside the next.
const NAME_WEIGHT: f32 = 0.6;
const PAIR_WEIGHT: f32 = 0.3;
/// What the terms add that are within so many words of one another.
const NEAR_WEIGHT: f32 = 0.4;
const NEAR_WORDS: usize = 30;
/// What the score of code is multiplied by if it defines nothing, such as imports, or has no steps.
const LOOSE_CODE: f32 = 0.7;
const WITHOUT_STEPS: f32 = 0.8;

pub(super) struct Scorer {
    pub(super) question: Question,
    /// How informative each term is.
    weights: Vec<f32>,
    words: Words,
}

/// Where a text has the query's words.
#[derive(Default)]
struct Occurrences {
    /// For each: the index of the term, the byte offset and the position among the words.
    terms: Vec<(usize, usize, usize)>,
    /// The offset of a quoted phrase.
    phrase: Option<usize>,
    length: usize,
}

/// A passage that has some of the query.
pub(super) struct Scored {
    pub(super) score: f32,
    pub(super) has_phrase: bool,
    /// The index of the passage in its record.
    pub(super) passage: usize,
    /// The offset in the chunk that the snippet shows.
    pub(super) at: usize,
}

impl Scorer {
    pub(super) fn new(question: Question, weights: Vec<f32>) -> Self {
        let quoted = question.phrases.iter().flatten().map(|(_, term)| term);
        let words = Words::only(question.terms.iter().chain(quoted));
        Self { question, weights, words }
    }

    fn occurrences(&mut self, text: &str) -> Occurrences {
        let (Question { terms, phrases, .. }, mut found) = (&self.question, Occurrences::default());
        let mut sequence = Vec::new();
        self.words.each(text, |word| {
            let term = terms.iter().position(|term| term == word.term);
            found.terms.extend(term.map(|term| (term, word.start, word.position)));
            found.length = word.position + 1;
            if !phrases.is_empty() && matches!(word.kind, Kind::Word | Kind::Character) {
                sequence.push((word.term.to_owned(), word.start));
            }
        });
        found.phrase = phrases.iter().find_map(|phrase| {
            let wanted = || phrase.iter().map(|(_, term)| term);
            let mut windows = sequence.windows(phrase.len());
            Some(windows.find(|window| window.iter().map(|(term, _)| term).eq(wanted()))?[0].1)
        });
        found
    }

    /// The offset of a quoted phrase in `text`, or else of the rarest term in its best line.
    pub(super) fn best_place(&mut self, text: &str) -> Option<usize> {
        let found = self.occurrences(text);
        self.place_in(&found, text)
    }

    /// Whether the query has quoted phrases, and `text` has none of them.
    pub(super) fn lacks_phrase(&mut self, text: &str) -> bool {
        !self.question.phrases.is_empty() && self.occurrences(text).phrase.is_none()
    }

    fn place_in(&self, found: &Occurrences, text: &str) -> Option<usize> {
        let mut best = None::<(f32, usize)>;
        for line in found.terms.chunk_by(|a, b| a.1 >= b.1 || !text[a.1..b.1].contains('\n')) {
            let has = |term: &usize| line.iter().any(|(own, ..)| own == term);
            let score = (0..self.weights.len()).filter(has).map(|term| self.weights[term]).sum();
            let rarest = line.iter().min_by(|a, b| self.weights[b.0].total_cmp(&self.weights[a.0]));
            if best.is_none_or(|(most, _)| score > most) {
                best = rarest.map(|(_, at, _)| (score, *at));
            }
        }
        found.phrase.or(best.map(|(_, at)| at))
    }

    /// Whether `text` has each term.
    fn terms_in(&mut self, text: &str) -> Vec<bool> {
        let mut has = vec![false; self.weights.len()];
        self.occurrences(text).terms.into_iter().for_each(|(term, ..)| has[term] = true);
        has
    }

    /// The passages of `record` that have any of the query. `text` is its chunk.
    pub(super) fn passages(&mut self, record: &Record, text: &str) -> Vec<Scored> {
        let (in_path, mut all) = (self.terms_in(&record.title), Vec::new());
        for (index, passage) in record.passages.iter().enumerate() {
            let Range { start, end } = passage.range();
            let Some(own) = text.get(start..end) else { continue };
            let found = self.occurrences(own);
            let Some(at) = self.place_in(&found, own) else { continue };
            let keys = names::keys(passage);
            let wanted = self.question.names.iter().filter(|(name, _)| keys.contains(name));
            let factor: f32 = wanted.map(|(_, factor)| factor).product();
            let header = passage.definition.map(|own| own.header).filter(|_| factor > 1.0);
            let score = factor * self.score(passage, &found, &in_path, record.is_prose);
            let at = header.filter(|at| text.is_char_boundary(*at)).unwrap_or(start + at);
            all.push(Scored { score, has_phrase: found.phrase.is_some(), passage: index, at });
        }
        all
    }

    /// The score of a document's name and description, as if they were a passage.
    pub(super) fn description(&mut self, record: &Record) -> f32 {
        let (found, in_path) = (self.occurrences(&record.about), self.terms_in(&record.title));
        self.score(&Passage::default(), &found, &in_path, true)
    }

    fn score(
        &mut self,
        passage: &Passage,
        found: &Occurrences,
        in_path: &[bool],
        is_prose: bool,
    ) -> f32 {
        let in_section = self.terms_in(&passage.section);
        let in_name = if is_prose {
            in_section.clone()
        } else {
            self.terms_in(passage.defined_name().unwrap_or_default())
        };
        let (length, effect) = (
            found.length as f32 / USUAL_WORDS,
            if is_prose { LENGTH_EFFECT.1 } else { LENGTH_EFFECT.0 },
        );
        let mut score = 0.0;
        for (term, weight) in self.weights.iter().enumerate() {
            let count = found.terms.iter().filter(|(own, ..)| *own == term).count();
            let count = (count + usize::from(in_section[term]) + usize::from(in_path[term])) as f32;
            score += weight * count * (SATURATION + 1.0)
                / (count + SATURATION * (1.0 - effect + effect * length));
            score += if in_name[term] { NAME_WEIGHT * weight } else { 0.0 };
        }
        score += self.closeness(found);
        if is_prose {
            return score;
        }
        // A line or two of code that names a thing seldom explains it, unless they start a long class.
        let bytes = passage.definition.map_or(0, |own| own.end - passage.start);
        score
            * length.max(bytes as f32 / USUAL_BYTES).min(1.0).powf(0.3)
            * match passage.definition.map(|own| own.kind) {
                None if passage.section.is_empty() => LOOSE_CODE,
                Some(Defined::Value | Defined::Declaration) => WITHOUT_STEPS,
                Some(Defined::Type) if self.question.names.is_empty() => WITHOUT_STEPS,
                _ => 1.0,
            }
    }

    /// What the terms add for standing close together.
    fn closeness(&self, found: &Occurrences) -> f32 {
        let near = |at: usize| {
            let end = found.terms[at].2 + NEAR_WORDS;
            let window = found.terms[at..].iter().take_while(|(.., position)| *position < end);
            let terms = window.fold(0_u64, |terms, (term, ..)| terms | 1 << term);
            self.weights
                .iter()
                .enumerate()
                .filter(|(term, _)| terms >> term & 1 == 1)
                .map(|(_, weight)| weight)
                .sum()
        };
        let mut score = NEAR_WEIGHT * (0..found.terms.len()).map(near).fold(0.0, f32::max);
        for &Pair { first, second, distance } in &self.question.pairs {
            let is_followed = |(at, (term, _, position)): (usize, &(usize, usize, usize))| {
                let mut next =
                    found.terms[at..].iter().take_while(|one| one.2 <= position + distance);
                *term == first && next.any(|one| one.0 == second && one.2 > *position)
            };
            if found.terms.iter().enumerate().any(is_followed) {
                score += PAIR_WEIGHT * (self.weights[first] + self.weights[second]);
            }
        }
        score
    }
}
