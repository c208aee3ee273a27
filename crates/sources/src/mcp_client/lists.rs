//! Reading all pages of a server's resources or templates.

use std::collections::HashSet;
use std::time::Instant;

use futures::future::BoxFuture;
use resourcery_core::{Error, Result, format_size, hash, meta_keys};
use rmcp::ServiceError;
use rmcp::model::{ErrorCode, PaginatedRequestParams};
use serde_json::{Value, json};

use super::{Client, ClientLimits, with_timeout};

/// All pages of a list, joined.
#[derive(Default)]
pub struct Listing {
    /// Resources or templates, in the protocol's JSON.
    pub items: Vec<Value>,
    /// Whether the server reported that it cut the list short.
    pub is_capped: bool,
    /// The server's message about what is missing from the list.
    pub notice: Option<String>,
    /// See [`meta_keys::MOUNTS`].
    pub mounts: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ListKind {
    Resources,
    Templates,
}

impl Client {
    /// Every listed resource.
    pub fn resources(&self) -> BoxFuture<'_, Result<Listing>> {
        Box::pin(self.all_pages(ListKind::Resources))
    }

    /// Every template.
    pub fn templates(&self) -> BoxFuture<'_, Result<Listing>> {
        Box::pin(self.all_pages(ListKind::Templates))
    }

    async fn page(&self, kind: ListKind, cursor: Option<String>) -> Result<Value, ServiceError> {
        let request = Some(PaginatedRequestParams::default().with_cursor(cursor));
        match kind {
            ListKind::Resources => {
                self.service.list_resources(request).await.map(|page| json!(page))
            }
            ListKind::Templates => match self.service.list_resource_templates(request).await {
                // Servers without templates often do not implement the method.
                Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => {
                    Ok(json!({}))
                }
                page => page.map(|page| json!(page)),
            },
        }
    }

    async fn all_pages(&self, kind: ListKind) -> Result<Listing> {
        let key = match kind {
            ListKind::Resources => "resources",
            ListKind::Templates => "resourceTemplates",
        };
        let ClientLimits { timeout, pages, entries, list_bytes, .. } = self.limits;
        let (mut listing, mut seen, mut cursor) = (Listing::default(), HashSet::new(), None);
        let (mut bytes, started) = (0, Instant::now());
        loop {
            // A read may be slow for its own reasons, but a server that does not list is hung.
            let page = with_timeout(timeout, self.page(kind, cursor)).await;
            let mut page = match page.inspect_err(|error| self.loss.report(error.clone()))? {
                Ok(page) => page,
                Err(error) => return Err(self.explain(error).await),
            };
            bytes += page[key].to_string().len();
            listing.items.append(page[key].as_array_mut().unwrap_or(&mut Vec::new()));
            let meta = &page["_meta"];
            listing.notice = meta[meta_keys::NOTICE].as_str().map(str::to_owned).or(listing.notice);
            listing.is_capped = meta[meta_keys::CAPPED] == true;
            listing.mounts =
                serde_json::from_value(meta[meta_keys::MOUNTS].clone()).unwrap_or_default();
            cursor = page["nextCursor"].as_str().filter(|next| !next.is_empty()).map(str::to_owned);
            let limit = match &cursor {
                _ if listing.items.len() > entries => format!("{entries} entries"),
                _ if bytes > list_bytes => format_size(list_bytes as u64),
                None => return Ok(listing),
                Some(next) if !seen.insert(hash(next)) => {
                    return Err(Error::failed("the server's pages go round in a circle"));
                }
                Some(_) if seen.len() >= pages => format!("{pages} pages"),
                Some(_) if started.elapsed() > timeout => format!("{timeout:?} for all pages"),
                Some(_) => continue,
            };
            return Err(Error::failed(format!(
                "the server's list is over the limit of {limit}; make it list less, and offer the rest through a template"
            )));
        }
    }
}
