//! The stdio transport: one message per line.
//!
//! rmcp's own stdio transport ignores a malformed line instead of reporting it. It also uses
//! blocking threads when the streams are sockets, as they are under hosts written in Node.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use resourcery_core::format_size;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, JsonRpcMessage, ProtocolVersion,
    RequestId, ServerConfig, ServerJsonRpcMessage, ServerResult,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer, Service, ServiceExt};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{Mutex, watch};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::handler::Session;
use crate::subscriptions::{self, LISTEN_METHOD};
use crate::{Server, codec};

/// The largest message that a client may send.
const MAX_MESSAGE_BYTES: usize = 4 * 1024 * 1024;
/// How long requests may keep running after the input ends, so that a script can pipe requests in
/// and still get the replies. It is short because the usual cause is a host that has died.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(1);
/// While more than this is waiting to be written, no new requests are read.
const MAX_BACKLOG_BYTES: usize = 32 * 1024 * 1024;
/// Roughly the memory that a queued message uses besides its text.
const MESSAGE_OVERHEAD_BYTES: usize = 512;
const READ_BUFFER_BYTES: usize = 64 * 1024;

type Input = Box<dyn AsyncRead + Send + Unpin>;
type Output = Box<dyn AsyncWrite + Send + Unpin>;

impl Server {
    /// Serves one client on standard input and output, until the input ends.
    pub fn serve_stdio(&self) -> BoxFuture<'_, io::Result<()>> {
        Box::pin(self.run_stdio())
    }

    async fn run_stdio(&self) -> io::Result<()> {
        let (input, output) = streams();
        let input_ended = CancellationToken::new();
        let transport = LineTransport {
            input: BufReader::with_capacity(READ_BUFFER_BYTES, input),
            output: Arc::new(Mutex::new(output)),
            backlog: watch::Sender::new(0),
            line: Vec::new(),
            is_skipping: false,
            error_reply: None,
            input_ended: input_ended.clone(),
        };
        let serve = async {
            match SubscribeFirst(Session::new(self.clone())).serve(transport).await {
                Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
                Err(_) if input_ended.is_cancelled() => Ok(()),
                Err(error) => Err(io::Error::other(error)),
            }
        };
        tokio::select! {
            outcome = serve => outcome,
            () = async { input_ended.cancelled().await; tokio::time::sleep(SHUTDOWN_GRACE).await } => Ok(()),
        }
    }
}

/// Subscribes before rmcp acknowledges a `subscriptions/listen`, so that no change is missed. Over
/// HTTP, [`subscriptions::AckGate`] closes the same gap.
struct SubscribeFirst(Session);

impl Service<RoleServer> for SubscribeFirst {
    fn handle_request(
        &self,
        request: ClientRequest,
        mut context: RequestContext<RoleServer>,
    ) -> impl Future<Output = Result<ServerResult, ErrorData>> {
        // Boxed, since rmcp and tokio copy the future several times.
        Box::pin(async move {
            if let ClientRequest::SubscriptionsListenRequest(listen) = &request {
                let exchange = self.0.exchange(&context, LISTEN_METHOD, None);
                let subscriber =
                    subscriptions::subscribe(exchange, &listen.params.notifications).await?;
                context.extensions.insert(subscriber);
            }
            self.0.handle_request(request, context).await
        })
    }

    async fn handle_notification(
        &self,
        notification: ClientNotification,
        context: NotificationContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.0.handle_notification(notification, context).await
    }

    fn get_info(&self) -> ServerConfig {
        Service::get_info(&self.0)
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        Service::supported_protocol_versions(&self.0)
    }
}

fn streams() -> (Input, Output) {
    #[cfg(unix)]
    if let Some((input, output)) = crate::sockets::standard() {
        return (Box::new(input), Box::new(output));
    }
    let (input, output) = rmcp::transport::io::stdio_pipes();
    (Box::new(input), Box::new(output))
}

/// rmcp cancels `receive` whenever another event comes first, so all partial state is kept here.
struct LineTransport {
    input: BufReader<Input>,
    output: Arc<Mutex<Output>>,
    /// The number of bytes waiting to be written.
    backlog: watch::Sender<usize>,
    line: Vec<u8>,
    /// Whether the rest of an oversized line is being thrown away.
    is_skipping: bool,
    /// An error reply that is being sent. `receive` waits for it, so bad input cannot pile up
    /// replies.
    error_reply: Option<JoinHandle<io::Result<()>>>,
    input_ended: CancellationToken,
}

impl LineTransport {
    /// The next line, or the start of one that is too long.
    async fn next_line(&mut self) -> Option<Vec<u8>> {
        loop {
            let remaining = (MAX_MESSAGE_BYTES + 1 - self.line.len()) as u64;
            let count =
                (&mut self.input).take(remaining).read_until(b'\n', &mut self.line).await.ok()?;
            if count == 0 && self.line.is_empty() {
                return None;
            }
            let line = std::mem::take(&mut self.line);
            if !std::mem::replace(&mut self.is_skipping, !line.ends_with(b"\n")) {
                return Some(line);
            }
        }
    }
}

impl Transport<RoleServer> for LineTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let (output, backlog, line) =
            (self.output.clone(), self.backlog.clone(), codec::encode(message));
        let size = MESSAGE_OVERHEAD_BYTES + line.as_ref().map_or(0, Vec::len);
        backlog.send_modify(|backlog| *backlog += size);
        let write = async move {
            let mut line = line?;
            line.push(b'\n');
            let mut output = output.lock().await;
            output.write_all(&line).await?;
            output.flush().await
        };
        async move {
            let written = write.await;
            backlog.send_modify(|backlog| *backlog -= size);
            written
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(error_reply) = &mut self.error_reply {
                let _ = error_reply.await;
                self.error_reply = None;
            }
            if *self.backlog.borrow() > MAX_BACKLOG_BYTES {
                let _ = self
                    .backlog
                    .subscribe()
                    .wait_for(|backlog| *backlog <= MAX_BACKLOG_BYTES)
                    .await;
            }
            let Some(line) = self.next_line().await else {
                self.input_ended.cancel();
                return None;
            };
            match parse(&line) {
                Ok(Some(message)) => return Some(message),
                Ok(None) => {}
                Err(error_reply) => self.error_reply = Some(tokio::spawn(self.send(*error_reply))),
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Parses one line. `Ok(None)` means ignore the line, and `Err` holds the error reply to send.
fn parse(line: &[u8]) -> Result<Option<ClientJsonRpcMessage>, Box<ServerJsonRpcMessage>> {
    let error_message = |error, id| Box::new(JsonRpcMessage::error(error, id));
    if line.len() > MAX_MESSAGE_BYTES && !line.ends_with(b"\n") {
        let message =
            format!("the message is over the limit of {}", format_size(MAX_MESSAGE_BYTES as u64));
        return Err(error_message(ErrorData::invalid_request(message, None), leading_id(line)));
    }
    // PowerShell puts a byte-order mark before piped text.
    let line = line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(line).trim_ascii();
    if let Some(request) = codec::decode_read_or_call(line) {
        return Ok(Some(JsonRpcMessage::Request(request)));
    }
    match serde_json::from_slice(line) {
        Ok(request @ JsonRpcMessage::Request(_)) => return Ok(Some(request)),
        // We send no requests, so we expect no responses.
        Ok(JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)) => return Ok(None),
        Err(_) if line.is_empty() => return Ok(None),
        Ok(JsonRpcMessage::Notification(_)) | Err(_) => {}
    }

    let json: Value = serde_json::from_slice(line).map_err(|error| {
        error_message(ErrorData::parse_error(format!("the line is not JSON: {error}"), None), None)
    })?;
    if json["method"].is_string() && json.get("id").is_none() {
        // A notification never gets a reply, even if it is malformed.
        return Ok(serde_json::from_value(json).ok());
    }
    let message = match json.is_array() {
        true => "batches are not supported; send one message on each line",
        false => {
            r#"expected a JSON-RPC request: `"jsonrpc": "2.0"`, an `id`, a `method`, and `params` as an object"#
        }
    };
    Err(error_message(
        ErrorData::invalid_request(message, None),
        serde_json::from_value(json["id"].clone()).ok(),
    ))
}

/// Finds the `id` in the start of an oversized message, if `id` comes before `params`.
fn leading_id(start: &[u8]) -> Option<RequestId> {
    let start = String::from_utf8_lossy(&start[..start.len().min(1024)]);
    let before_params = start.split("\"params\"").next()?;
    let value = before_params.split_once("\"id\"")?.1.trim_start().strip_prefix(':')?;
    serde_json::from_value(serde_json::Deserializer::from_str(value).into_iter().next()?.ok()?).ok()
}
