//! Finding one document again, without gathering the others.

use resourcery_core::{Error, Result, Searchable, Uri};
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

use super::doc::{DocBody, SearchDoc};
use super::gather::{Outcome, labelled};
use super::gatherer::Gatherer;
use super::listing::Listing;

/// Where a document is. It holds no content, so it may be stored where it can go out of date.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct DocAddress {
    /// See [`SearchScope::key`](super::SearchScope::key).
    pub(crate) scope: u64,
    pub(crate) uri: String,
    /// The path or the name, which `glob` matches.
    pub(crate) title: String,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Kind {
    /// A walk found it.
    File,
    /// A walk found it, but its content is not searched.
    FileName,
    Row,
    /// Its scope lists it.
    Listed,
    /// Its scope lists it, but it has no text of its own.
    ListedName,
}

impl DocAddress {
    pub(crate) fn of(doc: &SearchDoc, scope: u64) -> Self {
        let kind = match doc.body {
            DocBody::Unopened(_) | DocBody::Reopened(_) => Kind::File,
            DocBody::Row(_) => Kind::Row,
            DocBody::File(_) => Kind::Listed,
            DocBody::None | DocBody::Packed | DocBody::Unreadable(_) if doc.is_walked() => {
                Kind::FileName
            }
            DocBody::None | DocBody::Packed | DocBody::Unreadable(_) => Kind::ListedName,
        };
        Self { scope, uri: doc.uri.clone(), title: doc.title.clone(), kind }
    }

    pub(crate) fn is_file(&self) -> bool {
        self.kind == Kind::File
    }

    /// `id` is that of the document's scope, and `listing` keeps what the scope lists.
    pub(super) async fn open(
        &self,
        gatherer: &Gatherer<'_>,
        id: usize,
        listing: &OnceCell<Listing>,
    ) -> Result<SearchDoc> {
        let (inventory, resolver) = (gatherer.catalog.inventory(), gatherer.catalog.resolver());
        let source = || &inventory.configured()[id - inventory.declared.len()];
        let declared = inventory.declared.get(id);
        let cx = gatherer.cx.for_search(declared.and_then(|declared| declared.search), false);
        if let Kind::Listed | Kind::ListedName = self.kind {
            let list = async || match declared {
                Some(_) => gatherer.list_declared(id).await?.ok_or_else(Error::not_found),
                None => gatherer.list_source(source()).await,
            };
            let Listing { entries, reader, .. } = listing.get_or_try_init(list).await?;
            let (uri, meta) =
                entries.iter().find(|(uri, _)| *uri == self.uri).ok_or_else(Error::not_found)?;
            let mut doc = labelled(uri.clone(), meta, reader);
            if self.kind == Kind::Listed && meta.has_content {
                gatherer.read(&mut doc, &[], &cx, &mut Outcome::default()).await?;
            }
            return Ok(doc);
        }

        let uri = Uri::parse(&self.uri)?;
        let cx = if self.kind == Kind::FileName { gatherer.cx } else { &cx };
        let resolved = resolver.resolve(&uri, cx).await?;
        let (mask, mut title) = (resolved.mask(), self.title.clone());
        let body = match self.kind {
            Kind::Row => {
                title = mask.message(&title);
                DocBody::Row(resolver.whole_text(resolved, uri).await?)
            }
            Kind::File => match resolved.into_searchable() {
                Ok(Searchable::File(file)) => DocBody::Reopened(file),
                _ => return Err(Error::not_found()),
            },
            _ => DocBody::None,
        };
        Ok(SearchDoc::new(self.uri.clone(), title, body, &gatherer.reader(mask)))
    }
}
