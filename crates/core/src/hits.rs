//! The URI and the answer of a search, as the tools and the command line use them.

use serde::{Deserialize, Serialize};

use crate::{Error, Reply, Result, uri_data};

/// One place that matches.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Hit {
    pub uri: String,
    pub title: String,
    pub snippet: String,
    /// The snippet's line, counted from 1, or `None` if it is from a name or a description.
    pub line: Option<u64>,
    /// For a symbol, [`Hit::DEFINITION`] or [`Hit::USE`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// The heading, or the whole name of the definition, that the hit is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// The passage that answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Other passages of the same resource that answer nearly as well.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Hit>,
}

impl Hit {
    pub const DEFINITION: &str = "definition";
    pub const USE: &str = "use";

    pub fn new(uri: String, title: String, snippet: String, line: Option<u64>) -> Self {
        Self { uri, title, snippet, line, ..Self::default() }
    }

    /// For a symbol, what follows the line's number, such as ` in Cart.add`.
    pub fn place(&self) -> String {
        match (self.kind.as_deref(), &self.section) {
            (Some(Self::DEFINITION), Some(section)) => format!(" defines {section}"),
            (Some(_), Some(section)) => format!(" in {section}"),
            _ => String::new(),
        }
    }
}

/// On one line, for a model or a pipe.
impl std::fmt::Display for Hit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let line = self.line.map(|line| format!(" line {line}")).unwrap_or_default();
        write!(f, "{}{line}{} - {}", self.uri, self.place(), self.snippet)?;
        self.page.iter().try_for_each(|page| write!(f, " (page {page})"))
    }
}

/// What reading `search:///` gives.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Hits {
    /// Best first, or in order.
    pub hits: Vec<Hit>,
    pub complete: bool,
    /// How many files could not be read.
    #[serde(skip_serializing_if = "is_default")]
    pub skipped: usize,
    /// Whether the index is still being built.
    #[serde(skip_serializing_if = "is_default")]
    pub indexing: bool,
}

impl Hits {
    /// The name and scheme of the search source.
    pub const SOURCE: &str = "search";
    /// The greatest `limit`.
    pub const MAX: usize = 1000;
    /// The default `size` of the text form.
    pub const TEXT_SIZE: usize = 6 * 1024;
    /// The values of `mode`.
    pub const MODES: [&str; 4] = ["ranked", "literal", "regex", "symbol"];

    /// Parses the answer to a search.
    pub fn of(reply: &Reply) -> Result<Self> {
        let json = reply.parts.first().map(|part| part.data.as_bytes()).unwrap_or_default();
        serde_json::from_slice(json)
            .map_err(|_| Error::failed("search:/// gave something other than hits"))
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The URI of a search with those of `params` that have a value.
pub fn search_uri_with(query: &str, params: &[(&str, Option<&str>)]) -> String {
    let params =
        params.iter().filter_map(|(name, value)| Some(format!("&{name}={}", uri_data((*value)?))));
    format!("search:///?q={}{}", uri_data(query), params.collect::<String>())
}
