//! Making a hit from the best chunks of one document.

use std::ops::Range;

use resourcery_core::Hit;

use super::scorer::{Scored, Scorer};
use crate::index::Record;
use crate::passage::{Passage, SHORT_BYTES};
use crate::snippet;

/// What a chunk's score adds to that of each of its passages.
const CHUNK_SHARE: f32 = 0.5;
/// Another passage is shown if it has this share of the best one's score.
const NEARLY_AS_GOOD: f32 = 0.45;
const MAX_OTHERS: usize = 2;

/// A chunk of a document that was found.
pub(super) struct Chunk {
    pub(super) record: Record,
    pub(super) score: f32,
    pub(super) text: String,
    /// Whether the index found another text than this.
    pub(super) is_changed: bool,
}

/// The URI of the lines from `first` to `last` of the record's text, or of all of it.
pub(super) fn uri_of(record: &Record, lines: Option<(u64, u64)>) -> String {
    let whole = match record.is_converted {
        true => snippet::with_view(&record.uri, "as=text"),
        false => record.uri.clone(),
    };
    match lines {
        Some((first, last)) => snippet::with_view(&whole, &format!("lines={first}-{last}")),
        None => whole,
    }
}

/// The line of `text` that has the offset `at`, shortened.
fn snippet_at(text: &str, at: usize) -> String {
    let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    snippet::around(text[start..].split('\n').next().unwrap_or_default(), at - start)
}

impl Chunk {
    fn line_at(&self, at: usize) -> Option<u64> {
        self.record.lines.map(|(first, _)| first + self.text[..at].matches('\n').count() as u64)
    }

    /// The range of the definition that starts with `passage`, if it is short.
    fn whole(&self, passage: &Passage) -> Option<Range<usize>> {
        Some(passage.start..passage.whole_end()?)
            .filter(|range| self.text.get(range.clone()).is_some())
    }

    /// The passage at `index`, and if it is the short start of a long definition, its first members.
    fn opening(&self, index: usize) -> Range<usize> {
        let passages = &self.record.passages[index..];
        let Passage { start, end, definition, .. } = passages[0];
        let limit = definition.map_or(end, |own| own.end.min(start + SHORT_BYTES));
        let ends = passages.iter().map(|one| one.end);
        start
            ..ends
                .take_while(|end| *end <= limit && self.text.is_char_boundary(*end))
                .last()
                .unwrap_or(end)
    }

    /// `range` without the blank lines at its ends.
    fn trimmed(&self, range: Range<usize>) -> Range<usize> {
        let text = &self.text[range.clone()];
        let blank =
            text[..text.len() - text.trim_start().len()].rfind('\n').map_or(0, |end| end + 1);
        range.start + blank..range.start + text.trim_end().len().max(blank)
    }

    fn hit(&self, range: Range<usize>, passage: &Passage, at: usize) -> Hit {
        let (range, record) = (self.trimmed(range), &self.record);
        let is_all = !record.is_part && range == self.trimmed(0..self.text.len());
        let lines = self.line_at(range.start).zip(self.line_at(range.end)).filter(|_| !is_all);
        Hit {
            section: Some(passage.section.clone()).filter(|section| !section.is_empty()),
            page: passage.page,
            text: Some(self.text[range].to_owned()),
            ..Hit::new(
                uri_of(record, lines),
                record.title.clone(),
                snippet_at(&self.text, at),
                self.line_at(at),
            )
        }
    }
}

/// The hit and the score of its passage. `None` if the document no longer matches. There is at least
/// one chunk, and the first is the best.
pub(super) fn best(chunks: &[Chunk], scorer: &mut Scorer) -> Option<(Hit, f32)> {
    let mut all = Vec::<(usize, Scored)>::new();
    for (index, chunk) in chunks.iter().enumerate() {
        all.extend(scorer.passages(&chunk.record, &chunk.text).into_iter().map(|one| (index, one)));
    }
    let rank = |(chunk, one): &(usize, Scored)| one.score + CHUNK_SHARE * chunks[*chunk].score;
    all.sort_by(|a, b| b.1.has_phrase.cmp(&a.1.has_phrase).then(rank(b).total_cmp(&rank(a))));
    let Some((score, has_phrase)) = all.first().map(|(_, one)| (one.score, one.has_phrase)) else {
        return by_description(&chunks[0], scorer)
            .map(|hit| (hit, scorer.description(&chunks[0].record)));
    };
    all.retain(|(_, one)| one.score >= NEARLY_AS_GOOD * score && one.has_phrase == has_phrase);

    let (mut hits, mut shown) = (Vec::new(), Vec::<(usize, Range<usize>)>::new());
    for (index, one) in &all {
        let (chunk, passages) = (&chunks[*index], &chunks[*index].record.passages);
        let own = &passages[one.passage];
        // A short class is shown whole if it is meant itself, or several of its members are.
        let has_several = |range: &Range<usize>| {
            let within = all.iter().filter(|(other, one)| {
                other == index && range.contains(&passages[one.passage].start)
            });
            range.contains(&own.start) && within.count() > 1
        };
        let owner = passages[..one.passage]
            .iter()
            .rev()
            .find_map(|owner| Some((chunk.whole(owner).filter(has_several)?, owner)));
        let (range, passage) = owner.unwrap_or_else(|| {
            (chunk.whole(own).unwrap_or_else(|| chunk.opening(one.passage)), own)
        });
        let overlaps = |(other, seen): &(usize, Range<usize>)| {
            other == index && seen.start < range.end && range.start < seen.end
        };
        if hits.len() <= MAX_OTHERS && !shown.iter().any(overlaps) {
            shown.push((*index, range.clone()));
            hits.push(chunk.hit(range, passage, one.at));
        }
    }
    let also = hits.split_off(1);
    hits.pop().map(|hit| (Hit { also, ..hit }, score))
}

/// The hit for the passage at `index`, which need not have a word of the query, or else for the description.
pub(super) fn at(chunk: &Chunk, index: Option<usize>, scorer: &mut Scorer) -> Hit {
    let Some(index) = index else {
        let about = &chunk.record.about;
        return described(&chunk.record, snippet_at(about, scorer.best_place(about).unwrap_or(0)));
    };
    let passage = &chunk.record.passages[index];
    let range = chunk.trimmed(chunk.whole(passage).unwrap_or_else(|| chunk.opening(index)));
    let header =
        passage.definition.map(|own| own.header).filter(|at| chunk.text.is_char_boundary(*at));
    let place = scorer.best_place(&chunk.text[range.clone()]).map(|at| range.start + at);
    chunk.hit(range.clone(), passage, place.or(header).unwrap_or(range.start))
}

/// `first`, with the passages of `second` that it lacks. Both are of one document.
pub(super) fn merged(mut first: Hit, mut second: Hit) -> Hit {
    let (mut also, others) = (Vec::<Hit>::new(), std::mem::take(&mut second.also));
    for one in [second].into_iter().chain(std::mem::take(&mut first.also)).chain(others) {
        let overlaps = |shown: &Hit| {
            let texts = shown.text.as_ref().zip(one.text.as_ref());
            texts.is_none_or(|(a, b)| a.contains(b) || b.contains(a))
        };
        if also.len() < MAX_OTHERS && !also.iter().chain([&first]).any(overlaps) {
            also.push(one);
        }
    }
    Hit { also, ..first }
}

fn described(record @ Record { title, about, .. }: &Record, snippet: String) -> Hit {
    Hit {
        text: Some(about.clone()).filter(|about| !about.is_empty()),
        ..Hit::new(uri_of(record, None), title.clone(), snippet, None)
    }
}

/// The hit for a document of which only the description or the name matches.
fn by_description(chunk @ Chunk { record, text, .. }: &Chunk, scorer: &mut Scorer) -> Option<Hit> {
    let Record { title, about, .. } = record;
    let described = |snippet| described(record, snippet);
    if let Some(at) = scorer.best_place(about) {
        return Some(described(snippet_at(about, at)));
    }
    scorer.best_place(title)?;
    match record
        .passages
        .first()
        .filter(|first| about.is_empty() && text.get(first.range()).is_some())
    {
        // The whole document is meant, and its start stands for it.
        Some(first) => {
            let hit = chunk.hit(first.range(), first, chunk.trimmed(first.range()).start);
            Some(Hit { uri: uri_of(record, None), ..hit })
        }
        None => Some(described(snippet::around(about.lines().next().unwrap_or(title), 0))),
    }
}
