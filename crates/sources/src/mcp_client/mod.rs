//! An MCP client, which reads another server's resources into this project's types.
//!
//! Public methods return a `BoxFuture`, so that rmcp's code is compiled here and not in the caller.

mod child;
mod connect;
mod handler;
mod lists;
mod updates;

use std::collections::HashMap;
use std::fmt::Display;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
pub use child::{Output, Program};
pub use connect::Target;
use futures::future::BoxFuture;
use handler::Handler;
pub use lists::Listing;
use resourcery_core::{
    Data, Error, ErrorKind, Part, Reply, Result, format_size, meta_keys, with_causes,
};
use rmcp::model::{CompletionContext, ErrorCode, ReadResourceRequestParams, ResourceContents};
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceError};
use tokio::sync::watch;
use tokio::task::JoinHandle;
pub use updates::Updates;

/// A connection to a server. Dropping it ends the server's process, if it has one.
pub struct Client {
    service: RunningService<RoleClient, Handler>,
    limits: ClientLimits,
    loss: Loss,
    child: Option<Task>,
}

/// What a client accepts from a server.
#[derive(Clone, Copy)]
pub struct ClientLimits {
    /// The time for one request, and for all pages of one list.
    pub timeout: Duration,
    /// The bytes of one message.
    pub message: usize,
    /// The pages of one list.
    pub pages: usize,
    /// The entries of one list.
    pub entries: usize,
    /// The bytes of one list.
    pub list_bytes: usize,
}

/// A task that is stopped when this is dropped.
pub(crate) struct Task(JoinHandle<()>);

impl Task {
    pub(crate) fn spawn(work: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(tokio::spawn(work))
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Why a connection is of no more use, once that is so. The first reason stays.
#[derive(Clone, Default)]
struct Loss(watch::Sender<Option<Error>>);

impl Loss {
    fn report(&self, reason: Error) {
        self.0.send_modify(|first| _ = first.get_or_insert(reason));
    }

    async fn reason(&self) -> Error {
        let reason = self.0.subscribe().wait_for(Option::is_some).await.map(|one| one.clone());
        reason.ok().flatten().unwrap_or_else(Error::not_found)
    }

    /// A child's pipe may fail a moment before its exit status and last output are known.
    async fn reason_soon(&self) -> Option<Error> {
        tokio::time::timeout(Duration::from_millis(1500), self.reason()).await.ok()
    }
}

impl Client {
    /// Reads one part of a resource.
    pub fn read<'a>(&'a self, uri: &'a str) -> BoxFuture<'a, Result<Reply>> {
        Box::pin(async move {
            let read = self.service.read_resource(ReadResourceRequestParams::new(uri));
            let result = self.request(read).await?;
            let mut reply = to_reply(uri, result.contents)?;
            let notices =
                result.meta.as_ref().and_then(|meta| meta.0.get(meta_keys::NOTICE)?.as_str());
            reply.notices.extend(notices.unwrap_or_default().lines().map(str::to_owned));
            Ok(reply)
        })
    }

    /// The server's values for a variable of `template`. A server without completions has none.
    pub fn complete<'a>(
        &'a self,
        template: &'a str,
        variable: &'a str,
        typed: &'a str,
        known: HashMap<String, String>,
    ) -> BoxFuture<'a, Result<Vec<String>>> {
        let context = (!known.is_empty()).then(|| CompletionContext::with_arguments(known));
        Box::pin(self.request(async move {
            // The capability is not checked, since the first revision had completions without it.
            match self.service.complete_resource_argument(template, variable, typed, context).await
            {
                Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => {
                    Ok(Vec::new())
                }
                outcome => outcome.map(|completion| completion.values),
            }
        }))
    }

    /// Whether the server has ended or hangs, or the connection has failed.
    pub fn is_lost(&self) -> bool {
        self.loss.0.borrow().is_some()
    }

    /// Waits until [`Self::is_lost`], and says why.
    pub fn lost(&self) -> BoxFuture<'_, Error> {
        Box::pin(self.loss.reason())
    }

    /// Ends the session, and stops the child process if there is one.
    pub fn close(self) -> BoxFuture<'static, ()> {
        Box::pin(async move {
            let _ = self.service.cancel().await;
            if self.child.is_some() {
                self.loss.reason_soon().await;
            }
        })
    }

    async fn request<T>(
        &self,
        request: impl Future<Output = Result<T, ServiceError>>,
    ) -> Result<T> {
        match with_timeout(self.limits.timeout, request).await? {
            Ok(result) => Ok(result),
            Err(error) => Err(self.explain(error).await),
        }
    }

    /// The error of a request. If the transport has failed, the connection counts as lost.
    async fn explain(&self, error: ServiceError) -> Error {
        if !matches!(error, ServiceError::TransportClosed | ServiceError::TransportSend(_)) {
            return from_service_error(error);
        }
        let of_child = if self.child.is_some() { self.loss.reason_soon().await } else { None };
        let error = of_child.unwrap_or_else(|| from_service_error(error));
        self.loss.report(error.clone());
        error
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
                let next = meta(meta_keys::NEXT).and_then(|next| next.as_str()).map(str::to_owned);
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
    let error = match error {
        ServiceError::McpError(error) => error,
        ServiceError::TransportSend(error) => return failed(with_causes(&*error.error)),
        ServiceError::TransportClosed => return failed("the server has closed the connection"),
        ServiceError::ResponseTooLarge { max_line_length } => {
            let limit = format_size(max_line_length as u64);
            return Error::invalid(format!("the server's answer is over the limit of {limit}"));
        }
        other => return failed(other),
    };
    let has_uri = error.data.as_ref().is_some_and(|data| data.get("uri").is_some());
    let meant =
        error.data.as_ref().and_then(|data| data[meta_keys::MEANT].as_str()).map(str::to_owned);
    let error = match error.code {
        ErrorCode::RESOURCE_NOT_FOUND => Error::new(ErrorKind::NotFound, error.message),
        ErrorCode::INVALID_PARAMS if has_uri => Error::new(ErrorKind::NotFound, error.message),
        _ if says_not_found(&error.message) => Error::new(ErrorKind::NotFound, error.message),
        ErrorCode::INVALID_PARAMS => Error::invalid(error.message),
        ErrorCode::METHOD_NOT_FOUND => {
            Error::failed("the server offers no resources; it may have tools only")
        }
        _ => Error::failed(error.message),
    };
    meant.into_iter().fold(error, Error::with_meant)
}

/// The 1.x SDKs for TypeScript and Python tell a missing resource only by these words.
fn says_not_found(message: &str) -> bool {
    let message = message.trim_start_matches("MCP error -32602: ");
    let uri = message.strip_prefix("Resource ").and_then(|rest| rest.strip_suffix(" not found"));
    uri.is_some_and(|uri| !uri.contains(' ')) || message.starts_with("Unknown resource: ")
}

fn failed(error: impl Display) -> Error {
    Error::failed(error.to_string())
}
