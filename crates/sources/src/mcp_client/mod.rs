//! An MCP client, which reads another server's resources into this project's types.
//!
//! Public methods return a `BoxFuture`, so that rmcp's code is compiled here and not in the caller.

mod connect;
mod updates;

use std::collections::HashSet;
use std::fmt::Display;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures::future::BoxFuture;
use resourcery_core::{Data, Error, ErrorKind, Part, Reply, Result, meta_keys};
use rmcp::model::{ErrorCode, PaginatedRequestParams, ReadResourceRequestParams, ResourceContents};
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceError};
use serde_json::{Value, json};
use updates::NotificationHandler;
pub use updates::Updates;

/// A connection to a server.
pub struct Client {
    service: RunningService<RoleClient, NotificationHandler>,
    /// The time limit for one request. Unlimited for an in-process server, which has its own.
    timeout: Duration,
}

/// All pages of a list, joined.
#[derive(Default)]
pub struct Listing {
    /// Resources or templates, in the protocol's JSON.
    pub items: Vec<Value>,
    /// Whether the server reported that it cut the list short.
    pub is_capped: bool,
    /// The server's message about what is missing from the list.
    pub notice: Option<String>,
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
            ListKind::Templates => {
                self.service.list_resource_templates(request).await.map(|page| json!(page))
            }
        }
    }

    async fn all_pages(&self, kind: ListKind) -> Result<Listing> {
        let key = match kind {
            ListKind::Resources => "resources",
            ListKind::Templates => "resourceTemplates",
        };
        let (mut listing, mut seen, mut cursor) = (Listing::default(), HashSet::new(), None);
        loop {
            let mut page = match with_timeout(self.timeout, self.page(kind, cursor)).await? {
                // Servers without templates often do not implement the method.
                Err(ServiceError::McpError(error))
                    if error.code == ErrorCode::METHOD_NOT_FOUND && kind == ListKind::Templates =>
                {
                    return Ok(listing);
                }
                page => page.map_err(from_service_error)?,
            };
            listing.items.append(page[key].as_array_mut().unwrap_or(&mut Vec::new()));
            listing.notice =
                page["_meta"][meta_keys::NOTICE].as_str().map(str::to_owned).or(listing.notice);
            listing.is_capped = page["_meta"][meta_keys::CAPPED] == true;
            cursor = page["nextCursor"].as_str().filter(|next| !next.is_empty()).map(str::to_owned);
            match &cursor {
                None => return Ok(listing),
                Some(next) if !seen.insert(next.clone()) => {
                    return Err(Error::failed("the server's pages go round in a circle"));
                }
                Some(_) => {}
            }
        }
    }

    /// Reads one part of a resource.
    pub fn read<'a>(&'a self, uri: &'a str) -> BoxFuture<'a, Result<Reply>> {
        Box::pin(async move {
            let read = self.service.read_resource(ReadResourceRequestParams::new(uri));
            let result = with_timeout(self.timeout, read).await?.map_err(from_service_error)?;
            let mut reply = to_reply(uri, result.contents)?;
            let notices =
                result.meta.as_ref().and_then(|meta| meta.0.get(meta_keys::NOTICE)?.as_str());
            reply.notices.extend(notices.unwrap_or_default().lines().map(str::to_owned));
            Ok(reply)
        })
    }

    /// Ends the session, and stops the child process if there is one.
    pub fn close(self) -> BoxFuture<'static, ()> {
        Box::pin(async move {
            let _ = self.service.cancel().await;
        })
    }
}

fn to_reply(uri: &str, contents: Vec<ResourceContents>) -> Result<Reply> {
    let mut reply = Reply::default();
    for item in contents {
        let (item_uri, mime_type, data, meta) = match item {
            ResourceContents::TextResourceContents { uri, mime_type, text, meta } => {
                (uri, mime_type, Data::Text(text), meta)
            }
            ResourceContents::BlobResourceContents { uri, mime_type, blob, meta } => {
                let bytes = STANDARD
                    .decode(blob)
                    .map_err(|_| Error::failed("the server sent a blob that is not base64"))?;
                (uri, mime_type, Data::Blob(bytes), meta)
            }
            _ => {
                return Err(Error::failed(
                    "the server sent a kind of content that this version does not know",
                ));
            }
        };
        let meta = |key: &str| meta.as_ref().and_then(|meta| meta.0.get(key));
        match data {
            Data::Text(text) if meta(meta_keys::NOTICE).is_some() => {
                reply.notices.extend(text.lines().map(str::to_owned))
            }
            data => {
                let next = meta(meta_keys::NEXT).and_then(Value::as_str).map(str::to_owned);
                let (uri, mime_type) = (
                    Some(item_uri).filter(|item_uri| item_uri != uri),
                    mime_type.unwrap_or_default(),
                );
                reply.parts.push(Part { uri, mime_type, data, next });
            }
        }
    }
    Ok(reply)
}

async fn with_timeout<T>(timeout: Duration, work: impl Future<Output = T>) -> Result<T> {
    tokio::time::timeout(timeout, work)
        .await
        .map_err(|_| Error::failed(format!("the server did not answer within {timeout:?}")))
}

fn from_service_error(error: ServiceError) -> Error {
    let ServiceError::McpError(error) = error else { return failed(error) };
    let has_uri = error.data.as_ref().is_some_and(|data| data.get("uri").is_some());
    let meant =
        error.data.as_ref().and_then(|data| data[meta_keys::MEANT].as_str()).map(str::to_owned);
    let error = match error.code {
        ErrorCode::RESOURCE_NOT_FOUND => Error::new(ErrorKind::NotFound, error.message),
        ErrorCode::INVALID_PARAMS if has_uri => Error::new(ErrorKind::NotFound, error.message),
        ErrorCode::INVALID_PARAMS => Error::invalid(error.message),
        ErrorCode::METHOD_NOT_FOUND => {
            Error::failed("the server offers no resources; it may have tools only")
        }
        _ => Error::failed(error.message),
    };
    meant.into_iter().fold(error, Error::with_meant)
}

fn failed(error: impl Display) -> Error {
    Error::failed(error.to_string())
}
