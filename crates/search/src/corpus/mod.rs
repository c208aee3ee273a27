//! What there is to search.
//!
//! Search never touches a source. A corpus gives text only as a read would: converted, masked, and
//! without what is hidden.

mod address;
mod catalog;
mod doc;
mod failures;
mod gather;
mod gatherer;
mod listing;
mod tree;

use std::sync::Arc;

pub(crate) use address::DocAddress;
use async_trait::async_trait;
pub(crate) use catalog::CatalogCorpus;
pub(crate) use doc::{DocText, SearchDoc, TextKind};
pub(crate) use failures::Failures;
use resourcery_core::{Cancel, Error, PathSet, Pattern, Result, Unsearched, Uri, Watch};
use serde::{Deserialize, Serialize};
use tree::Tree;

use crate::digest::digest;

/// The group of all declared resources.
const DECLARED_GROUP: u64 = 0;

/// Everything that one caller may search.
#[async_trait]
pub(crate) trait Corpus: Send + Sync {
    /// Greater for a corpus that replaces this one, as after a config reload.
    fn version(&self) -> u64;

    /// The same corpus without any caller's restrictions, for the index that all callers share. If its
    /// text `is_sent` to another service, it is masked even where `redact` is off.
    fn unrestricted(&self, is_sent: bool) -> Arc<dyn Corpus>;

    /// The declared resources, and then the sources.
    fn scopes(&self) -> Vec<SearchScope>;

    /// The documents of `scope` at or below `within`. `watch` hears of any change to them.
    async fn docs(
        &self,
        scope: &SearchScope,
        within: Option<&Uri>,
        watch: Option<Watch>,
    ) -> Result<Docs>;

    /// The document at `address` as it is now. A not-found error means that it is hidden or gone.
    async fn doc(&self, address: &DocAddress) -> Result<SearchDoc>;

    /// URIs that all visible documents are at or below. `None` if there is no such bound.
    fn visible_roots(&self) -> Option<Vec<Uri>>;

    /// See [`Policy::visible_patterns`](resourcery_core::Policy::visible_patterns).
    fn visible_patterns(&self) -> Option<Vec<Vec<String>>>;

    /// Fails if the caller may not see a document that the index has. A not-found error means that it
    /// is hidden or gone.
    async fn check_visible(&self, uri: &str, is_file: bool) -> Result<()>;

    /// Whether the document at `uri` only repeats text that a search `within` finds under another URI, as an alias
    /// does, or a file that two sources have.
    async fn is_repeat(&self, uri: &str, within: Option<&Uri>) -> bool;

    /// Up to `limit` bytes of the text at `uri`.
    async fn read(&self, uri: &str, limit: usize) -> Option<String>;

    /// `text` without its secrets.
    fn masked(&self, text: &str) -> String;

    /// Compiles a regular expression for matching the documents. It may block.
    fn pattern(&self, expression: &str) -> Result<Pattern>;
}

/// One source or declared resource.
#[derive(Clone)]
pub(crate) struct SearchScope {
    /// The same for all callers.
    pub(crate) id: usize,
    /// The mount, or the URI of the declared resource.
    pub(crate) name: String,
    /// Scopes of one group are indexed together. Each source is a group, and so are all declared resources.
    pub(crate) group: u64,
    /// What all of the scope's URIs start with.
    pub(crate) base: Uri,
    pub(crate) extent: Extent,
    /// Whether the caller may see all of the scope.
    pub(crate) is_whole: bool,
    /// Whether this is a local folder, with its content.
    pub(crate) is_on_disk: bool,
    /// Whether this is an alias of sources that the caller can search directly.
    is_redundant: bool,
    /// Whether the content is scanned if `in` names it, and is never indexed.
    is_scanned: bool,
}

/// How much of a scope the config lets an index have.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Extent {
    /// A variable that it needs is not set.
    Disabled,
    Names,
    Content,
}

impl SearchScope {
    /// Identifies the scope in an index, in every process.
    pub(crate) fn key(&self) -> u64 {
        digest(&[if self.is_source() { "source" } else { "resource" }, &self.name])
    }

    pub(crate) fn is_source(&self) -> bool {
        self.group != DECLARED_GROUP
    }

    /// What a message calls the scope's group.
    pub(crate) fn group_name(&self) -> &str {
        if self.is_source() { &self.name } else { "declared resources" }
    }

    /// Whether the scope may hold something at or below `within`.
    pub(crate) fn overlaps(&self, within: Option<&Uri>) -> bool {
        within.is_none_or(|within| within.starts_with(&self.base) || self.base.starts_with(within))
    }

    /// The path of `within` in this scope with a final slash, if it lies below the scope's root.
    pub(crate) fn path_of(&self, within: &Uri) -> Option<String> {
        let below = within.segments().into_iter().skip(self.base.segments().len());
        within.starts_with(&self.base).then(|| below.map(|name| name + "/").collect())
    }

    pub(crate) fn is_scanned_for(&self, within: &Uri) -> bool {
        self.is_scanned && within.starts_with(&self.base)
    }

    /// What the caller may be told of `gaps`, which can name anything in the scope.
    pub(crate) fn visible_gaps(&self, gaps: Gaps, within: Option<&Uri>) -> Gaps {
        let Gaps { mut reasons, unsearched } = gaps;
        if !self.is_whole && !reasons.is_empty() {
            reasons = vec![format!("{} could not be searched in full.", self.name)];
        }
        Gaps { reasons, unsearched: unsearched.filter(|_| within.is_some() || !self.is_redundant) }
    }

    /// The gaps if the scope cannot be read at all.
    pub(crate) fn unreadable(&self, error: &Error) -> Gaps {
        Gaps {
            reasons: vec![format!("{} could not be searched: {error}", self.name)],
            unsearched: None,
        }
    }
}

/// Values for `in`, sources first.
pub(crate) fn places(scopes: &[SearchScope]) -> Vec<String> {
    let mut places = Vec::from_iter(scopes.iter().rev().map(|scope| scope.base.to_string()));
    places.dedup();
    places
}

/// What is missing from the documents of one scope.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gaps {
    /// A sentence for each failure.
    pub(crate) reasons: Vec<String>,
    /// What is left out on purpose.
    pub(crate) unsearched: Option<Unsearched>,
}

/// The documents of one scope.
#[derive(Default)]
pub(crate) struct Docs {
    listed: Vec<SearchDoc>,
    tree: Option<Tree>,
    /// If present, the walk of the tree goes only to these paths.
    pub(crate) wanted: Option<PathSet>,
    pub(crate) gaps: Gaps,
    /// The listed documents whose content could not be read, though it may be next time. Each URI comes
    /// with whether its rows are documents too, which are then missing.
    pub(crate) failed: Vec<(String, bool)>,
}

impl Docs {
    /// The documents in order. Iterating may block.
    pub(crate) fn iter(self, cancel: &Cancel) -> impl Iterator<Item = SearchDoc> + Send {
        let listed = self.listed.into_iter().enumerate().map(|(index, doc)| doc.listed_at(index));
        listed.chain(self.tree.map(|tree| tree.docs(self.wanted, cancel)).into_iter().flatten())
    }
}
