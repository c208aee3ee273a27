//! The parameters of a search.

use super::Cursor;
use crate::{Error, Result, Uri, Vars, did_you_mean, token, uri_data};

pub(crate) const SEARCH_TEMPLATE: &str = "search:///{?q,in,mode,limit}";
const LONGEST_QUERY: usize = 4096;
const CURSOR_SUBJECT: &str = "search";

/// How a query is matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// By its words, best first.
    Ranked,
    /// As it is written, ignoring case.
    Literal,
    /// As a regular expression.
    Regex,
}

impl Mode {
    /// The values of `mode`.
    pub const NAMES: [&str; 3] = ["ranked", "literal", "regex"];
}

/// What is searched for.
#[derive(Clone, Debug)]
pub struct Query {
    /// `q`, which is not blank.
    pub text: String,
    /// `in`: only this, and what is below it, is searched.
    pub within: Option<Uri>,
    /// `mode`.
    pub mode: Mode,
    /// The most hits.
    pub limit: usize,
    /// Where an earlier answer stopped.
    pub from: Cursor,
}

impl Query {
    /// The greatest `limit`.
    pub const MOST_HITS: usize = 1000;

    pub(crate) fn parse(vars: &Vars, page: Option<&str>) -> Result<Self> {
        let mode = match vars.text("mode").map(|mode| mode.to_lowercase()).as_deref() {
            None | Some("ranked") => Mode::Ranked,
            Some("literal") => Mode::Literal,
            Some("regex") => Mode::Regex,
            Some(other) => {
                return Err(Error::invalid(format!(
                    "unknown `mode` `{other}`; {}",
                    did_you_mean(other, &Mode::NAMES)
                )));
            }
        };
        let text = vars.text("q").filter(|text| !text.trim().is_empty()).ok_or_else(|| {
            Error::invalid(
                "the query is empty; say what to search for, as in search:///?q=refund%20policy",
            )
        })?;
        if text.len() > LONGEST_QUERY {
            return Err(Error::invalid(format!(
                "the query is over the limit of {LONGEST_QUERY} bytes; shorten it"
            )));
        }
        let limit =
            vars.text("limit").map_or(Ok(if mode == Mode::Ranked { 10 } else { 50 }), |limit| {
                limit.parse().ok().filter(|limit| (1..=Self::MOST_HITS).contains(limit)).ok_or_else(
                    || {
                        Error::invalid(format!(
                            "`limit` must be a whole number from 1 to {}, but is `{limit}`",
                            Self::MOST_HITS
                        ))
                    },
                )
            })?;
        let within = vars.text("in").map(|within| {
            // A source is often named without its colon.
            let (name, path) = within.split_once('/').unwrap_or((&within, ""));
            let uri = Uri::parse(&within).or_else(|_| Uri::parse(&format!("{name}:///{path}")));
            uri.map(|uri| uri.with_query(Vec::new())).map_err(|_| {
                Error::invalid(format!(
                    "`in` must be the start of a URI, such as docs:///guides, but is `{within}`"
                ))
            })
        });
        let from = page.map(|page| {
            token::open(CURSOR_SUBJECT, page).ok_or_else(|| {
                Error::invalid("use the next URI exactly as it was given, or search again")
            })
        });
        Ok(Self {
            text,
            within: within.transpose()?,
            mode,
            limit,
            from: from.transpose()?.unwrap_or_default(),
        })
    }
}

/// The page of a search that starts at `cursor`.
pub(crate) fn continuation(cursor: &Cursor) -> Result<String> {
    token::seal(CURSOR_SUBJECT, cursor)
}

/// The URI of a search.
pub fn search_uri(
    query: &str,
    within: Option<&str>,
    mode: Option<&str>,
    limit: Option<u64>,
) -> String {
    let limit = limit.map(|limit| limit.to_string());
    let others = [("in", within), ("mode", mode), ("limit", limit.as_deref())].into_iter();
    let others = others.filter_map(|(name, value)| Some(format!("&{name}={}", uri_data(value?))));
    format!("search:///?q={}{}", uri_data(query), others.collect::<String>())
}
