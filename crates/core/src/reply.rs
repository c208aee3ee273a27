//! What a read gives.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Error, Hits, Result};

/// The answer to one read.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// Its content. The first part is the main one.
    pub parts: Vec<Part>,
    /// What was left out or altered, and how to get the rest.
    pub notices: Vec<String>,
    /// How much longer it may be reused, as `cache` allows.
    pub fresh_for: Duration,
    /// Whether a member could not be read, which keeps it out of the cache.
    pub has_failures: bool,
}

/// One content item.
#[derive(Clone, Debug)]
pub struct Part {
    /// Its own URI, where that is not the one that was read.
    pub uri: Option<String>,
    /// Its media type.
    pub mime_type: String,
    /// Its content.
    pub data: Data,
    /// Where it continues.
    pub next: Option<String>,
}

/// Text or binary content.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Data {
    /// Decoded text.
    Text(String),
    /// Anything else.
    Blob(Vec<u8>),
}

impl Data {
    /// The content as bytes.
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Blob(bytes) => bytes,
        }
    }
}

impl Reply {
    pub(crate) fn of(mime_type: impl Into<String>, data: Data, next: Option<String>) -> Self {
        let part = Part { uri: None, mime_type: mime_type.into(), data, next };
        Self { parts: vec![part], ..Self::default() }
    }

    /// The bytes of its content.
    pub fn size(&self) -> usize {
        self.parts.iter().map(|part| part.data.as_bytes().len()).sum()
    }

    /// The URI of the next part of this answer.
    pub fn next(&self) -> Option<&str> {
        self.parts.first()?.next.as_deref()
    }

    /// The hits, if this is the answer to a search.
    pub fn hits(&self) -> Result<Hits> {
        let json = self.parts.first().map(|part| part.data.as_bytes()).unwrap_or_default();
        serde_json::from_slice(json)
            .map_err(|_| Error::failed("search:/// gave something other than hits"))
    }

    /// The entries, if this is the answer to reading a folder.
    pub fn folder_entries(&self) -> Option<Vec<FolderEntry>> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Listing {
            entries: Vec<FolderEntry>,
        }
        let listing: Listing = serde_json::from_slice(self.parts.first()?.data.as_bytes()).ok()?;
        Some(listing.entries)
    }
}

/// One entry of the answer to reading a folder.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FolderEntry {
    /// Its name within the folder.
    pub name: String,
    /// `None` for an entry of an unexposed source that no declared resource reaches.
    pub uri: Option<String>,
    /// Its media type.
    pub mime_type: String,
    /// `None` for a subfolder.
    pub size: Option<u64>,
}
