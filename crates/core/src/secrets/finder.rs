//! Searching for many patterns at once, only in lines that contain a prefix of some pattern.
//!
//! The regex crate's prefilter gets every capitalization of `password`, which is too many literals
//! for SIMD. Prefiltering a lower-case copy of the text needs far fewer.

use std::ops::Range;

use regex_automata::meta::Regex;
use regex_automata::util::prefilter::Prefilter;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, Match, MatchKind};
use regex_syntax::hir::literal::Extractor;

const PREFIX_BYTES: usize = 4;
/// Trying the patterns just at a prefix is quickest, but for all prefixes of a line it is quadratic.
const MAX_ANCHORED_TRIES: usize = 4;

pub(super) struct Finder {
    regex: Regex,
    /// For the prefixes of [`PREFIX_BYTES`], and for the shorter ones. SIMD compares only as many
    /// bytes as the shortest prefix has, so one prefilter for all has many false alarms in a log.
    prefilters: [Prefilter; 2],
}

impl Finder {
    /// Each pattern must start with one of a few literals. A match may continue onto one more line,
    /// but only across commas and whitespace.
    pub(super) fn new(patterns: &[&str]) -> Option<Self> {
        let syntax = syntax::Config::new().unicode(false).utf8(false);
        let patterns = syntax::parse_many_with(patterns, &syntax).ok()?;
        let mut extractor = Extractor::new();
        extractor.limit_literal_len(PREFIX_BYTES).limit_total(1024);
        let mut prefixes = Vec::new();
        for pattern in &patterns {
            for literal in extractor.extract(pattern).literals()? {
                prefixes.push(literal.as_bytes().to_ascii_lowercase());
            }
        }
        prefixes.sort();
        prefixes.dedup_by(|longer, shorter| longer.starts_with(shorter));
        let (long, short): (Vec<_>, _) =
            prefixes.into_iter().partition(|prefix| prefix.len() == PREFIX_BYTES);
        let prefilter =
            |prefixes: Vec<Vec<u8>>| Prefilter::new(MatchKind::LeftmostFirst, &prefixes);
        let config = Regex::config().utf8_empty(false).auto_prefilter(false);
        Some(Self {
            regex: Regex::builder().configure(config).build_many_from_hir(&patterns).ok()?,
            prefilters: [prefilter(long)?, prefilter(short)?],
        })
    }

    /// Whether `bytes` has the start of some pattern.
    pub(super) fn may_find(&self, bytes: &[u8]) -> bool {
        let lower = bytes.to_ascii_lowercase();
        self.prefilters.iter().any(|one| one.find(&lower, (0..lower.len()).into()).is_some())
    }

    pub(super) fn find(&self, bytes: &[u8], range: Range<usize>) -> Vec<Match> {
        let lower = bytes[range.clone()].to_ascii_lowercase();
        let line_end = |from: usize| {
            memchr::memchr(b'\n', &bytes[from..range.end]).map_or(range.end, |at| from + at)
        };
        let search = |prefilter: &Prefilter, at: usize| {
            Some(
                range.start + prefilter.find(&lower, (at - range.start..lower.len()).into())?.start,
            )
        };
        let mut hits = self.prefilters.each_ref().map(|one| (one, search(one, range.start)));
        let mut next_hit = |at: usize| {
            for (prefilter, hit) in &mut hits {
                *hit = hit.and_then(|hit| if hit < at { search(prefilter, at) } else { Some(hit) });
            }
            hits.iter().filter_map(|(_, hit)| *hit).min()
        };
        let (mut found, mut at, mut end, mut tries) = (Vec::new(), range.start, 0, 0);
        while let Some(start) = next_hit(at) {
            if start >= end {
                (end, tries) = (line_end(start), 0);
            }
            tries += 1;
            if tries <= MAX_ANCHORED_TRIES {
                let here = Input::new(bytes).range(start..range.end).anchored(Anchored::Yes);
                let next = self.regex.find(here);
                at = next.map_or(start + 1, |next| next.end());
                found.extend(next);
                continue;
            }
            let is_gap = |byte: &&u8| byte.is_ascii_whitespace() || b",\x0b".contains(byte);
            let search_end =
                line_end(end + bytes[end..range.end].iter().take_while(is_gap).count());
            let matches = self.regex.find_iter(Input::new(bytes).range(start..search_end));
            found.extend(matches.take_while(|next| next.start() < end));
            at = found.last().map_or(end, |last| last.end().max(end));
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::shapes::FINDER;
    use super::*;

    /// Up to 59 fragments of secrets, names and separators.
    const TEXT: &str = "(PassWord|key|_base|Token|AKIA|eyJ|sk-|Bearer |://|\\[REDACTED:|\\]|\
        ABCDEFGH|ABCDEFGH|value|\"|,|:|=|@|\\.| |\n|\r\n|\x0b){0,59}";

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, ..crate::template::tests::seeded() })]

        #[test]
        fn prefiltering_loses_no_match(text in TEXT, skip in 0..4usize) {
            let range = skip.min(text.len())..text.len();
            let plain: Vec<Match> = FINDER.regex.find_iter(Input::new(&text).range(range.clone())).collect();
            prop_assert_eq!(FINDER.find(text.as_bytes(), range), plain);
        }
    }
}
