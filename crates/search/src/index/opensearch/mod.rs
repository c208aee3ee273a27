//! The shared index, on OpenSearch's REST API. `resourcery index` writes it, and servers only search it.
//!
//! The cluster is given terms that we have split and stemmed, and a [`Pointer`](super::Pointer) for each
//! chunk. It stores no passage. The vectors are in a second index, so that another model rebuilds only that.

mod admin;
mod bulk;
mod documents;
mod lifecycle;
mod query;
mod reader;
mod response;
mod search;
mod status;
mod writer;

use std::collections::BTreeMap;
use std::time::Duration;

pub(crate) use lifecycle::RemoteIndex;
use resourcery_core::{Error, Result};
use resourcery_fetch::Endpoint;
pub(crate) use search::RemoteSearch;
pub(crate) use status::Status;
pub(super) use writer::RemoteWriter;

const MAX_NAME_BYTES: usize = 200;

/// A cluster, and the name under which it has our indices.
pub(crate) struct Cluster {
    pub(crate) endpoint: Endpoint,
    /// The alias of the index of words. All our other names start with it.
    pub(crate) name: String,
}

impl Cluster {
    /// Each of `urls` is that of a node, followed by the name.
    pub(crate) fn new(
        urls: &[String],
        headers: &BTreeMap<String, String>,
        timeout: Duration,
    ) -> Result<Self> {
        let is_name = |name: &str| {
            let is_allowed =
                |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' | b'.');
            name.starts_with(char::is_alphanumeric)
                && name.len() <= MAX_NAME_BYTES
                && name.bytes().all(is_allowed)
        };
        let split = |url: &String| {
            let (node, name) = url.trim().trim_end_matches('/').rsplit_once('/')?;
            (!node.ends_with('/') && is_name(name)).then(|| (node.to_owned(), name.to_owned()))
        };
        let (nodes, mut names): (Vec<_>, Vec<_>) =
            urls.iter().map(split).collect::<Option<_>>().ok_or_else(|| {
                Error::invalid(
                    "`url` must end in a name for the index, in lower case, as in https://search.example.com/resourcery",
                )
            })?;
        let endpoint = Endpoint::new(&nodes, headers, timeout)?;
        names.dedup();
        match <[_; 1]>::try_from(names) {
            Ok([name]) => Ok(Self { endpoint, name }),
            Err(_) => Err(Error::invalid("`url` must name the same index on each node")),
        }
    }

    /// The alias of the index of vectors.
    fn vectors_alias(&self) -> String {
        format!("{}-vectors", self.name)
    }
}
