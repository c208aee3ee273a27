//! Running a JSONPath, and explaining a result that may mislead.

use std::cell::RefCell;
use std::collections::HashMap;

use regex::Regex;
use resourcery_json::{Caveat, Finder, Host, Path, Stopped};

use super::automaton::{Automaton, state_count};
use crate::{Cancel, Error, Result};

const MAX_CACHED_PATTERNS: usize = 8;

/// Gives a [`Finder`] a request's cancellation, and regular expressions that obey it.
pub(crate) struct RequestHost<'a> {
    cancel: &'a Cancel,
    patterns: RefCell<HashMap<String, Option<(Regex, Automaton)>>>,
    failure: RefCell<Option<Error>>,
}

impl<'a> RequestHost<'a> {
    pub(crate) fn new(cancel: &'a Cancel) -> Self {
        Self { cancel, patterns: RefCell::default(), failure: RefCell::default() }
    }

    /// Fails with the reason, if the host has stopped a search.
    pub(crate) fn check(&self) -> Result<()> {
        self.failure.take().map_or_else(|| self.cancel.check(), Err)
    }

    fn stop(&self, error: Error) -> Stopped {
        self.failure.replace(Some(error));
        Stopped
    }
}

impl Host for RequestHost<'_> {
    fn check_cancelled(&self) -> Result<(), Stopped> {
        self.cancel.check().map_err(|error| self.stop(error))
    }

    fn is_match(&self, pattern: &str, text: &str) -> Result<Option<bool>, Stopped> {
        let mut patterns = self.patterns.borrow_mut();
        if patterns.len() > MAX_CACHED_PATTERNS {
            patterns.clear();
        }
        let compiled = patterns.entry(pattern.to_owned()).or_insert_with(|| {
            let states = state_count(&regex_syntax::parse(pattern).ok()?);
            Some((Regex::new(pattern).ok()?, Automaton::new(pattern.to_owned(), states)))
        });
        let Some((regex, automaton)) = compiled else {
            return self.check_cancelled().map(|()| None);
        };
        let outcome = automaton.is_match(text.as_bytes(), self.cancel, || regex.is_match(text));
        outcome.map(Some).map_err(|error| self.stop(error))
    }
}

pub(crate) fn parse(text: &str) -> Result<Path> {
    let advice = match text {
        _ if text.starts_with('$') => String::new(),
        _ if text.contains(',') => format!(". For a table, write columns={text}"),
        _ => format!(
            ". Write select=$.{}, or for a table, use `columns`",
            text.trim_start_matches('.')
        ),
    };
    Path::parse(text).map_err(|why| Error::invalid(format!("`select` {why}{advice}")))
}

/// Calls `visit` with each match of `path` in compact `json`, until it returns false.
pub fn find<'j>(
    path: &Path,
    json: &'j str,
    cancel: &Cancel,
    mut visit: impl FnMut(&'j str) -> bool,
) -> Result<Option<Caveat>> {
    let host = RequestHost::new(cancel);
    let mut finder = Finder::new(path, &host);
    let _ = finder.find(json, &mut |value| visit(value).then_some(()).ok_or(Stopped));
    host.check().map(|()| finder.caveat().cloned())
}

/// The notice for `caveat`. `is_all_text` says that the format has only strings, as CSV does.
pub(crate) fn explain(caveat: &Caveat, is_all_text: bool) -> String {
    let cause = if is_all_text { "In this format, all cells are text. " } else { "" };
    match caveat {
        Caveat::TextAndOtherType(text, other) => format!(
            "{cause}The filter compared the text {text} with {other}, and text is never equal to, \
             less than or greater than a value of another type, so this answer is probably wrong. \
             Put the filter's value in quotes if the data has text, and not if it has numbers."
        ),
        Caveat::NumbersAsText(left, right) => format!(
            "{cause}The filter ordered {left} and {right} letter by letter, not as numbers, so \
             this answer is probably wrong. `where` orders by the column's type, as in where=total.gt.20."
        ),
        Caveat::InvalidPattern(pattern) => {
            format!("`{pattern}` is not a usable regular expression, so it matched nothing.")
        }
    }
}
