//! Runs one MCP request: identifies its caller, applies cancellation and limits, and records it.

use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use futures::TryFutureExt;
use resourcery_core::{Call, Caller, Catalog, ErrorKind, Result, on_behalf_of};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};

use crate::admission::Ticket;
use crate::audit::Access;
use crate::identity::Identity;
use crate::{Server, wire};

/// The audit log's name for the local user, and for every HTTP caller if there is no `[auth]`.
const ANONYMOUS: &str = "anonymous";

/// A value that the HTTP endpoint attached to the request.
pub(crate) fn http_extension<T: Send + Sync + 'static>(
    context: &RequestContext<RoleServer>,
) -> Option<&T> {
    context.extensions.get::<http::request::Parts>()?.extensions.get()
}

/// The [`Call`] for a request. An HTTP request without an [`Identity`] gets no access.
pub(crate) fn call_for_request(context: &RequestContext<RoleServer>, is_remote: bool) -> Call {
    let caller = http_extension::<Identity>(context).map_or_else(
        || is_remote.then(|| Caller::new(ANONYMOUS).into()),
        |identity| identity.0.clone(),
    );
    Call { caller, ..Call::default() }
}

/// One MCP request that is being handled.
pub(crate) struct Exchange<'a> {
    pub(crate) server: &'a Server,
    pub(crate) context: &'a RequestContext<RoleServer>,
    pub(crate) call: Call,
    pub(crate) method: &'static str,
    pub(crate) uri: Option<&'a str>,
    /// Set if `uri` turns out to be a path. The audit log then gets the URI that was read.
    pub(crate) meant: OnceLock<String>,
}

impl Exchange<'_> {
    pub(crate) fn catalog(&self) -> Catalog {
        self.server.catalog().for_call(self.call.clone())
    }

    /// Runs `work`, and stops it if the client cancels or disconnects. Then records the outcome,
    /// with the size that `bytes` gives for the content.
    pub(crate) fn run<T>(
        &self,
        work: impl Future<Output = Result<T>>,
        bytes: impl FnOnce(&T) -> usize,
    ) -> impl Future<Output = Result<T>> {
        // Keeps every handler's future small, since rmcp and tokio copy that several times.
        Box::pin(self.run_unboxed(work, bytes))
    }

    async fn run_unboxed<T>(
        &self,
        work: impl Future<Output = Result<T>>,
        bytes: impl FnOnce(&T) -> usize,
    ) -> Result<T> {
        let started = Instant::now();
        let work = pin!(on_behalf_of(self.call.caller.as_deref(), work));
        let result = match http_extension::<Arc<Ticket>>(self.context) {
            None => self.context.ct.run_until_cancelled(work).await,
            Some(ticket) => {
                // Wait for a slot here rather than on arrival, so that a cancellation is not queued
                // behind the requests that are waiting.
                let work = self.context.ct.run_until_cancelled(async {
                    ticket.acquire_run_slot().await;
                    work.await
                });
                let result = ticket.abandoned.run_until_cancelled(work).await.flatten();
                ticket.finish_work();
                result
            }
        };
        let outcome =
            match result.as_ref().map(|result| result.as_ref().map_err(|error| error.kind())) {
                None => "cancelled",
                Some(Ok(_)) => "ok",
                Some(Err(ErrorKind::NotFound))
                    if self.uri.is_some_and(|uri| self.catalog().policy().forbids(uri)) =>
                {
                    "forbidden"
                }
                Some(Err(ErrorKind::NotFound)) => "not_found",
                Some(Err(ErrorKind::Invalid)) => "invalid",
                Some(Err(ErrorKind::Failed)) => "failed",
            };
        let result = result.unwrap_or_else(|| Err(resourcery_core::Error::failed("cancelled")));
        let caller = Some(self.call.caller.as_ref().map_or(ANONYMOUS, |caller| &caller.name));
        let access = Access {
            caller,
            issuer: self.call.caller.as_ref().and_then(|caller| caller.issuer.as_deref()),
            method: self.method,
            uri: self.meant.get().map(String::as_str).or(self.uri),
            outcome,
            bytes: result.as_ref().map_or(0, bytes),
        };
        self.server.record(&access, started.elapsed());
        result
    }

    /// Calls `read`, and reserves memory for the content until the reply has been sent.
    ///
    /// A blob reserves memory before it is read, but the size of other content is known only
    /// afterwards. Content that does not fit is dropped and read again later, since holding it
    /// while waiting would use the very memory that is short.
    pub(crate) async fn read_within_memory_limit<T, F: Future<Output = Result<T>>>(
        &self,
        mut call: Call,
        read: impl Fn(Call) -> F,
        bytes: impl Fn(&T) -> usize,
    ) -> Result<T> {
        let Some(ticket) = http_extension::<Arc<Ticket>>(self.context) else {
            return read(call).await;
        };
        // A weak reference, since background work such as indexing may keep `call` after the
        // request.
        let (weak, mut waiting_since) = (Arc::downgrade(ticket), None);
        call.reserve_blob = Some(Arc::new(move |size| {
            weak.upgrade().is_none_or(|ticket| ticket.try_reserve_for_reply(size))
        }));
        loop {
            let outcome = read(call.clone()).await;
            if let Ok(content) = &outcome {
                ticket.try_reserve_for_reply(bytes(content));
            }
            let Some(size) = ticket.take_refused_size() else { return outcome };
            drop(outcome);
            let timeout = self.server.catalog().limits().timeout;
            let since = waiting_since.get_or_insert_with(Instant::now);
            ticket.reserve_for_reply(size, timeout.saturating_sub(since.elapsed())).await?;
        }
    }

    /// Runs `step`, which encodes the reply, without holding up other callers.
    pub(crate) fn encode<T>(&self, step: impl FnOnce() -> T) -> T {
        match http_extension::<Arc<Ticket>>(self.context) {
            Some(ticket) => ticket.encode(step),
            None => step(),
        }
    }

    /// Like [`Exchange::run`], but records no content size and converts a failure to an MCP error.
    pub(crate) fn run_without_content<T>(
        &self,
        work: impl Future<Output = Result<T>>,
    ) -> impl Future<Output = Result<T, ErrorData>> {
        self.run(work, |_| 0).map_err(|error| wire::error(&error, None))
    }
}
