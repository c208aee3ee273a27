//! Callers' regular expressions and JSONPaths, matched so that a request can be cancelled.

mod automaton;
pub(crate) mod json_path;
mod prefilter;

use automaton::{Automaton, is_costly};
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
pub(crate) use prefilter::Prefilter;

use crate::{Cancel, Error, Mask, Result, format_size};

const MAX_COMPILED_SIZE: usize = 10 * 1024 * 1024;

/// A regular expression for lines of masked text.
#[derive(Clone)]
pub struct Pattern {
    pub(crate) source: String,
    pub(crate) prefilter: Prefilter,
    matcher: RegexMatcher,
    automaton: Automaton,
}

impl Pattern {
    /// Compiles the value of the parameter `name`, for text that `mask` applies to.
    pub fn new(name: &str, source: &str, mask: &Mask) -> Result<Self> {
        let mut builder = RegexMatcherBuilder::new();
        let matcher =
            builder.multi_line(true).crlf(true).size_limit(MAX_COMPILED_SIZE).build(source);
        let matcher = matcher.map_err(|error| {
            let limit = format_size(MAX_COMPILED_SIZE as u64);
            Error::invalid(match error.to_string().contains("size limit") {
                true => format!("`{name}` is a regular expression that compiles to more than the limit of {limit}; use smaller repetitions"),
                false => format!("`{name}` is not a usable regular expression (a `\\` before punctuation matches it literally): {error}"),
            })
        })?;
        let prefilter = Prefilter::new(source, mask.0.as_ref());
        let automaton = Automaton::new(format!("(?mR){source}"), prefilter.states);
        Ok(Self { source: source.to_owned(), prefilter, matcher, automaton })
    }

    /// The regular expression.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Where in `line` the first match starts.
    pub fn find(&self, line: &str) -> Option<usize> {
        Some(self.matcher.find(line.as_bytes()).ok()??.start())
    }

    /// Whether no line of this UTF-8 text can match, however it is masked. This is much quicker
    /// than masking it.
    pub fn rules_out(&self, unmasked: &[u8]) -> bool {
        self.prefilter.rules_out(unmasked)
    }

    /// Whether one line matches. The line may include its line end.
    pub fn is_match(&self, line: &[u8], cancel: &Cancel) -> Result<bool> {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        // ripgrep's matcher never matches across a lone carriage return, so neither does this.
        for piece in line.strip_suffix(b"\r").unwrap_or(line).split(|byte| *byte == b'\r') {
            let at_once = || self.matcher.is_match(piece) == Ok(true);
            if self.automaton.is_match(piece, cancel, at_once)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The matcher for many lines at once, if it is sure to be quick on this many bytes.
    pub(crate) fn quick_matcher(&self, bytes: usize) -> Option<&RegexMatcher> {
        (!is_costly(self.prefilter.states, bytes)).then_some(&self.matcher)
    }
}
