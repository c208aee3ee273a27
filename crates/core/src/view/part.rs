//! The `_part` parameter, which turns a URI into the URI of one of its later parts.

use serde::{Deserialize, Serialize};

use super::data::ListMark;
use super::lines::Mark;
use crate::{Error, Result, Uri, token};

/// The underscore keeps it clear of the variables that people give their templates.
const PARAM: &str = "_part";
/// Which page of its source an answer is from. Each page has parts of its own.
pub(crate) const PAGE_PARAM: &str = "_continue";

/// Where an answer continues.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Continuation {
    /// Which member of a bundle continues, and which member of that, and so on.
    pub(super) members: Vec<u32>,
    pub(super) position: Position,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Position {
    Text(Mark),
    /// The entries of a folder after this name.
    After(String),
    /// Rows, from a place that only their source understands.
    Rows(Vec<u8>),
    /// Values of structured data.
    List(ListMark),
}

impl Continuation {
    /// Removes the parameter from `uri`, and gives what it holds.
    pub(crate) fn take_from(uri: &mut Uri) -> Result<Option<Self>> {
        let Some(token) = uri.take_param(PARAM) else { return Ok(None) };
        token::open(&uri.key(), &token).map(Some).ok_or_else(|| {
            Error::invalid(format!(
                "`{PARAM}` does not belong to this URI; use the next URI exactly as it was given, \
                 or start again without `{PARAM}`"
            ))
        })
    }

    pub(super) fn uri(&self, base: &Uri) -> Result<String> {
        Ok(base.clone().with_param(PARAM, &token::seal(&base.key(), self)?).to_string())
    }
}

/// `uri`, but for another page of its source.
pub(super) fn page_uri(uri: &Uri, page: &str) -> String {
    uri.without(|name| name == PAGE_PARAM).with_param(PAGE_PARAM, page).to_string()
}
