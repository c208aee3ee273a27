//! What a search did not look at, and the notices that say so.

use std::collections::BTreeMap;

use resourcery_core::{Error, Unsearched};

use crate::answer::Found;
use crate::corpus::{Gaps, TextKind};
use crate::query::Query;
use crate::snippet;

/// How many of each kind are named. A model pays for every byte.
const MAX_GAPS: usize = 10;
const MAX_SKIPPED: usize = 3;
const MAX_UNSEARCHED: usize = 6;

pub(crate) const OUT_OF_TIME: &str = "The search ran out of time. Narrow it with `in`.";
pub(crate) const TOO_SLOW: &str = "it takes too long";

/// What a search left out. It names only what the caller may see.
#[derive(Default)]
pub(crate) struct Coverage {
    /// Sentences about sources that failed or were cut short.
    gaps: Vec<String>,
    unsearched: Vec<Unsearched>,
    /// How many files and folders could not be read.
    skipped: usize,
    /// A sentence about each of the first of those.
    reasons: Vec<String>,
    /// The URI of one file for each of [`TextKind::INCOMPLETE`] that was met.
    pub(crate) incomplete: BTreeMap<TextKind, String>,
    /// Whether any text was searched.
    pub(crate) has_text: bool,
}

/// Why a document could not be read, in a length that suits a notice and the index.
pub(crate) fn reason(error: &Error) -> String {
    snippet::around(&error.to_string(), 0)
}

impl Coverage {
    pub(crate) fn skip(&mut self, uri: &str, reason: &str) {
        self.skipped += 1;
        if self.names_more_skipped() {
            self.reasons.push(format!("{uri} was skipped: {reason}"));
        }
    }

    /// Whether the next document that is skipped would be named.
    pub(crate) fn names_more_skipped(&self) -> bool {
        self.reasons.len() < MAX_SKIPPED
    }

    pub(crate) fn add_gap(&mut self, sentence: String) {
        if !self.gaps.contains(&sentence) {
            self.gaps.push(sentence);
        }
    }

    pub(crate) fn add_gaps(&mut self, gaps: Gaps) {
        self.gaps.extend(gaps.reasons);
        self.unsearched.extend(gaps.unsearched);
    }

    /// Adds the coverage of a later part of the search.
    pub(crate) fn extend(&mut self, later: Self) {
        self.gaps.extend(later.gaps);
        self.unsearched.extend(later.unsearched);
        self.skipped += later.skipped;
        self.reasons.extend(later.reasons);
        self.reasons.truncate(MAX_SKIPPED);
        for (kind, uri) in later.incomplete {
            self.incomplete.entry(kind).or_insert(uri);
        }
        self.has_text |= later.has_text;
    }

    /// Failures are always reported. What is left out on purpose is reported if `in` names it, or if nothing
    /// was found.
    pub(crate) fn report(mut self, query: &Query, found: &mut Found) {
        let more_gaps = self.gaps.len().saturating_sub(MAX_GAPS);
        found.gaps.extend(self.gaps.drain(..).take(MAX_GAPS));
        found.gaps.extend(
            (more_gaps > 0).then(|| format!("{more_gaps} more could not be searched in full.")),
        );
        let more_skipped = self.skipped - self.reasons.len();
        found.skipped = self.skipped;
        found.notices.append(&mut self.reasons);
        found
            .notices
            .extend((more_skipped > 0).then(|| format!("{more_skipped} more could not be read.")));

        let is_nothing = found.hits.is_empty() && query.from.is_start();
        let unsearched = not_searched(&mut self.unsearched);
        let is_explained = |found: &Found| {
            !found.gaps.is_empty() || self.skipped > 0 || !self.incomplete.is_empty()
        };
        if is_nothing && !self.has_text && !query.paths.is_all() && !is_explained(found) {
            let advice = "No text has a path that passes `glob` and `exclude`. A glob is as in *.rs or src/**/*.rs.";
            found.gaps.push(advice.to_owned());
        }
        match &query.within {
            Some(within) => {
                found.gaps.extend(unsearched);
                if is_nothing && !self.has_text && !is_explained(found) {
                    found.gaps.push(format!("No text at {within} is searched. Read it with ?grep=TEXT, or leave out `in`."));
                }
            }
            None => found.notices.extend(unsearched.filter(|_| is_nothing)),
        }
        if is_nothing {
            let notice = |(kind, uri)| Some(format!("{}, as in {uri}", why_missed(kind, query)?));
            found.notices.extend(self.incomplete.into_iter().filter_map(notice));
        }
    }
}

/// How text of this kind may have kept `query` from matching, if it can have.
fn why_missed(kind: TextKind, query: &Query) -> Option<&'static str> {
    match kind {
        TextKind::Binary => Some("Binary files are not searched"),
        TextKind::Packed => Some(
            "Archives, mail and compressed files over 32 MiB are searched only if `in` names one, with mode=literal or regex",
        ),
        TextKind::Scanned => Some("Scanned pages are not searched"),
        TextKind::Malformed if !query.text.is_ascii() => Some(
            "Text that is not UTF-8 matches only where it is ASCII, unless its source sets `encoding`",
        ),
        TextKind::Markup if !query.text.chars().all(|letter| letter.is_ascii_alphanumeric()) => {
            Some("Tags and escapes in HTML and notebooks can break a match that mode=ranked finds")
        }
        TextKind::Abridged => {
            Some("A document's headers, footers, comments or scripts may be left out")
        }
        _ => None,
    }
}

/// A notice such as `Not searched: rows of db:/// (how); a://, b:// (how).`
fn not_searched(all: &mut [Unsearched]) -> Option<String> {
    // Name the sources first. They come after the declared resources, but matter more.
    all.reverse();
    let (named, others) = all.split_at_mut(all.len().min(MAX_UNSEARCHED));
    named.sort_by(|a, b| a.how.cmp(&b.how));
    let group = |group: &[Unsearched]| {
        let names = Vec::from_iter(group.iter().map(|one| &*one.what));
        format!("{} ({})", names.join(", "), group[0].how)
    };
    let mut groups = Vec::from_iter(named.chunk_by(|a, b| a.how == b.how).map(group));
    groups.extend((!others.is_empty()).then(|| format!("{} more", others.len())));
    (!groups.is_empty()).then(|| format!("Not searched: {}.", groups.join("; ")))
}
