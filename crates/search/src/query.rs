//! The parameters of a search.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use resourcery_core::{
    Call, Cancel, Error, Hits, Progress, Result, Uri, Vars, did_you_mean, token,
};
use serde::{Deserialize, Serialize};

use crate::corpus::{Corpus, SearchDoc, SearchScope};
use crate::paths::PathFilter;

const MAX_QUERY_BYTES: usize = 4096;
const MIN_SIZE: u64 = 16;
const MAX_SIZE: u64 = 1024 * 1024;
const CURSOR_SUBJECT: &str = "search";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// By words, best first.
    Ranked,
    /// As written, ignoring case.
    Literal,
    Regex,
    /// The definitions and uses of a name in code.
    Symbol,
}

pub(crate) struct Query {
    /// `q`, which is not blank.
    pub(crate) text: String,
    /// `in`: only this URI and what is below it are searched.
    pub(crate) within: Option<Uri>,
    /// `glob` and `exclude`.
    pub(crate) paths: PathFilter,
    pub(crate) mode: Mode,
    pub(crate) limit: usize,
    /// Present for `form=text`: the most bytes of one page.
    pub(crate) text_size: Option<usize>,
    /// Where the previous page stopped.
    pub(crate) from: Cursor,
}

/// A position in the hits of a query.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Cursor {
    /// An index into the caller's scopes.
    pub(crate) scope: usize,
    /// The `order` of a document in that scope.
    pub(crate) order: String,
    /// How many lines of that document, or how many ranked hits, have been passed.
    pub(crate) passed: u64,
    /// Whether the ranked hits so far went by meaning too. Later pages must keep that order.
    pub(crate) is_by_meaning: bool,
}

/// One search in progress.
pub(crate) struct Job {
    pub(crate) query: Query,
    /// The corpus as the caller sees it, and its scopes.
    pub(crate) corpus: Arc<dyn Corpus>,
    pub(crate) scopes: Vec<SearchScope>,
    pub(crate) call: Call,
    /// The `timeout` limit.
    pub(crate) timeout: Duration,
    /// When the search answers with what it has.
    pub(crate) deadline: Instant,
}

impl Job {
    /// The scopes that may hold something at or below `in`.
    pub(crate) fn searched_scopes(&self) -> impl Iterator<Item = &SearchScope> {
        self.scopes.iter().filter(|scope| scope.overlaps(self.query.within.as_ref()))
    }

    /// When a scan gives up on a document. It is less than the time left after a slow source, so
    /// that every page gets past at least one document.
    pub(crate) fn too_slow(&self) -> Duration {
        self.timeout / 3
    }

    /// See [`Corpus::is_repeat`]. It blocks.
    pub(crate) fn is_repeat(&self, doc: &SearchDoc, cancel: &Cancel) -> bool {
        let is_repeat =
            async { Ok(self.corpus.is_repeat(&doc.uri, self.query.within.as_ref()).await) };
        cancel.wait_for(is_repeat).unwrap_or(false)
    }

    pub(crate) fn report(&self, message: &'static str, done: usize, total: Option<usize>) {
        let progress = || Progress {
            done: done as u64,
            total: total.map(|total| total as u64),
            message: message.into(),
        };
        self.call.on_progress.iter().for_each(|report| report(progress()));
    }
}

impl Cursor {
    pub(crate) fn is_start(&self) -> bool {
        self.order.is_empty() && self.passed == 0
    }

    /// The token of the page that starts here.
    pub(crate) fn encode(&self) -> Result<String> {
        token::encode(CURSOR_SUBJECT, self)
    }
}

impl Query {
    /// What `in` and the globs mean depends on the corpus, so [`crate::narrow`] completes the query.
    pub(crate) fn parse(vars: &Vars, page: Option<&str>) -> Result<Self> {
        let mode = match vars.text("mode").map(|mode| mode.to_lowercase()).as_deref() {
            None | Some("ranked") => Mode::Ranked,
            Some("literal") => Mode::Literal,
            Some("regex") => Mode::Regex,
            Some("symbol") => Mode::Symbol,
            Some(other) => {
                return Err(Error::invalid(format!(
                    "unknown `mode` `{other}`; {}",
                    did_you_mean(other, &Hits::MODES)
                )));
            }
        };
        let text = vars.text("q").filter(|text| !text.trim().is_empty()).ok_or_else(|| {
            Error::invalid(
                "the query is empty; say what to search for, as in search:///?q=refund%20policy",
            )
        })?;
        if text.len() > MAX_QUERY_BYTES {
            return Err(Error::invalid(format!(
                "the query is over the limit of {MAX_QUERY_BYTES} bytes; shorten it"
            )));
        }
        let limit = vars.text("limit").map(|limit| {
            let message =
                format!("`limit` must be a whole number from 1 to {}, but is `{limit}`", Hits::MAX);
            limit
                .parse()
                .ok()
                .filter(|limit| (1..=Hits::MAX).contains(limit))
                .ok_or_else(|| Error::invalid(message))
        });
        let limit = limit.transpose()?.unwrap_or(if mode == Mode::Ranked { 10 } else { 50 });
        let text_of = |name| vars.text(name).unwrap_or_default();
        let stale = || Error::invalid("use the next URI exactly as it was given, or search again");
        let from = page.map(|page| token::decode(CURSOR_SUBJECT, page).ok_or_else(stale));
        Ok(Self {
            text,
            within: None,
            paths: PathFilter::parse(&text_of("glob"), &text_of("exclude"), |_| None)?,
            text_size: text_size(vars)?,
            mode,
            limit,
            from: from.transpose()?.unwrap_or_default(),
        })
    }
}

fn text_size(vars: &Vars) -> Result<Option<usize>> {
    match (vars.text("form").as_deref(), vars.text("size")) {
        (None | Some("json"), None) => Ok(None),
        (None | Some("json"), Some(_)) => Err(Error::invalid("`size` needs `form=text`")),
        (Some("text"), None) => Ok(Some(Hits::TEXT_SIZE)),
        (Some("text"), Some(typed)) => match typed.parse() {
            Ok(ByteSize(size @ MIN_SIZE..=MAX_SIZE)) => Ok(Some(size as usize)),
            _ => Err(Error::invalid(format!(
                "`size` must be a size such as 16KiB, up to 1 MiB, but is `{typed}`"
            ))),
        },
        (Some(other), _) => {
            Err(Error::invalid(format!("`form` must be json or text, but is `{other}`")))
        }
    }
}
