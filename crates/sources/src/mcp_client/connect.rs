//! Connecting to a server: over HTTP, to a child process, or in this process.

use std::time::Duration;

use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender};
use futures::future::BoxFuture;
use http::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use resourcery_core::{Error, Result, is_loopback_url, with_causes};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ProtocolVersion, ServerJsonRpcMessage};
use rmcp::service::{
    ClientCacheConfig, ClientInitializeError, ClientLifecycleMode, ClientServiceExt,
};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport};

use super::child::{self, Output, Program};
use super::handler::Handler;
use super::{Client, ClientLimits, Loss, failed, with_timeout};

/// How long a server may take to start. `npx` or `uv` may have to download it first.
const START_TIMEOUT: Duration = Duration::from_secs(120);
/// With rmcp's default of 16, one caller's slow reads would hold up all other callers.
const MAX_HTTP_REQUESTS: usize = 512;
const MAX_REDIRECTS: usize = 10;
/// The environment variable that holds the bearer token for a `--remote` server.
const TOKEN_VARIABLE: &str = "RESOURCERY_TOKEN";
const REMOTE_LIMITS: ClientLimits = ClientLimits {
    timeout: Duration::from_secs(120),
    message: 256 * 1024 * 1024,
    pages: usize::MAX,
    entries: usize::MAX,
    list_bytes: usize::MAX,
};

/// Where a server is.
#[derive(Clone)]
pub enum Target {
    /// With an [`Output`], the program's standard error is kept for error messages.
    Program(Program, Option<Output>),
    /// A server on Streamable HTTP.
    Http {
        /// Its endpoint, which often ends in `/mcp`.
        url: String,
        /// They go with every request, and only to the origin of `url`.
        headers: HeaderMap,
        /// The error's message if the server refuses the credentials.
        refusal: String,
    },
}

impl Client {
    /// Connects to a server in this process. That server enforces its own timeout.
    pub fn in_process(
        to_server: UnboundedSender<ClientJsonRpcMessage>,
        from_server: UnboundedReceiver<ServerJsonRpcMessage>,
    ) -> BoxFuture<'static, Result<Self>> {
        let limits = ClientLimits { timeout: Duration::MAX, ..REMOTE_LIMITS };
        let mode = ClientLifecycleMode::Initialize;
        Box::pin(handshake((to_server, from_server), mode, limits, Loss::default()))
    }

    /// Connects to an `http(s)` URL, or starts a command and talks to it on stdio.
    pub fn remote(remote: &str) -> BoxFuture<'_, Result<Self>> {
        Box::pin(async move {
            let target = match remote.starts_with("http://") || remote.starts_with("https://") {
                true => url_target(remote)?,
                false => command_target(remote)?,
            };
            // Try `initialize` first, since older servers may hang or exit on any other request.
            let discover = ClientLifecycleMode::Discover { preferred_versions: stateless() };
            let modes = [ClientLifecycleMode::Initialize, discover];
            let outcome = try_modes(&target, modes, REMOTE_LIMITS).await;
            let outcome = outcome.map_err(|error| match target {
                Target::Program(..) if error.to_string().starts_with("cannot start") => {
                    Error::failed(format!("{error}; a URL starts with http:// or https://"))
                }
                _ => error,
            });
            outcome?.map_err(|error| {
                Error::failed(format!("`{remote}` does not answer as an MCP server: {error}"))
            })
        })
    }

    /// Connects in the stateless era if the server has it: FastMCP, for one, sends updates only
    /// there. An older server that exits on the first request is started again for `initialize`.
    pub fn connect(target: &Target, limits: ClientLimits) -> BoxFuture<'_, Result<Self>> {
        let auto =
            ClientLifecycleMode::Auto { preferred_versions: stateless(), legacy_version: None };
        let modes = [auto, ClientLifecycleMode::Initialize];
        Box::pin(async move { try_modes(target, modes, limits).await? })
    }
}

fn stateless() -> Vec<ProtocolVersion> {
    vec![ProtocolVersion::V_2026_07_28]
}

/// An inner error means that the server was reached in no mode. It is that of `initialize`.
async fn try_modes(
    target: &Target,
    [first, second]: [ClientLifecycleMode; 2],
    limits: ClientLimits,
) -> Result<Result<Client>> {
    let starts_with_initialize = first == ClientLifecycleMode::Initialize;
    let first_error = match try_mode(target, first, limits).await? {
        Ok(client) => return Ok(Ok(client)),
        Err(error) => error,
    };
    let outcome = try_mode(target, second, limits).await?;
    Ok(outcome.map_err(|error| if starts_with_initialize { first_error } else { error }))
}

/// An outer error is final. After an inner error, another `mode` may still succeed.
async fn try_mode(
    target: &Target,
    mode: ClientLifecycleMode,
    limits: ClientLimits,
) -> Result<Result<Client>> {
    let loss = Loss::default();
    match target {
        Target::Program(program, output) => {
            let (transport, task) =
                child::spawn(program, output.as_ref(), limits.message, loss.clone())?;
            let explain =
                |error: Error| output.clone().unwrap_or_default().explain(&error.to_string());
            let started =
                with_timeout(START_TIMEOUT, handshake(transport, mode, limits, loss.clone()));
            Ok(match started.await.map_err(explain)? {
                Ok(client) => Ok(Client { child: Some(task), ..client }),
                Err(error) => Err(loss.reason_soon().await.unwrap_or_else(|| explain(error))),
            })
        }
        Target::Http { url, headers, refusal } => {
            let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
            config
                .custom_headers
                .extend(headers.iter().map(|(name, value)| (name.clone(), value.clone())));
            (config.max_sse_event_size, config.max_json_response_size) =
                (limits.message, limits.message);
            config.max_concurrent_requests = MAX_HTTP_REQUESTS;
            // A new session would silently lack the subscriptions of the old one.
            config.reinit_on_expired_session = false;
            let transport = StreamableHttpClientTransport::with_client(http_client(url)?, config);
            match with_timeout(limits.timeout, handshake(transport, mode, limits, loss)).await? {
                Err(error) if is_auth_failure(&error) => Err(Error::failed(refusal)),
                Err(error) if error.to_string().contains("HTTP 30") => Err(Error::failed(
                    "the server answers with a redirect that is not followed, such as one to another host; give the final URL",
                )),
                outcome => Ok(outcome),
            }
        }
    }
}

async fn handshake<E, A>(
    transport: impl IntoTransport<RoleClient, E, A>,
    mode: ClientLifecycleMode,
    limits: ClientLimits,
    loss: Loss,
) -> Result<Client>
where
    E: std::error::Error + Send + Sync + 'static,
{
    let service = Handler::default().serve_with_lifecycle(transport, mode).await;
    let service = service.map_err(|error| match error {
        // The outer error's message names the transport's Rust type, so show the inner error.
        ClientInitializeError::TransportError { error, .. } => failed(with_causes(&*error.error)),
        other => failed(other),
    })?;
    // Callers want the server's current answer, even if that is an error.
    service.set_response_cache_config(ClientCacheConfig::disabled()).await;
    Ok(Client { service, limits, loss, child: None })
}

fn is_auth_failure(error: &Error) -> bool {
    let signs = ["Auth required", "Insufficient scope", "HTTP 401"];
    signs.iter().any(|sign| error.to_string().contains(sign))
}

fn url_target(url: &str) -> Result<Target> {
    let token = std::env::var(TOKEN_VARIABLE).ok().filter(|token| !token.trim().is_empty());
    let mut headers = HeaderMap::new();
    if let Some(token) = &token {
        let value = HeaderValue::try_from(format!("Bearer {}", token.trim())).map_err(|_| {
            Error::invalid(format!("{TOKEN_VARIABLE} has a character that no header may hold"))
        })?;
        headers.insert(AUTHORIZATION, value);
    }
    let why =
        if token.is_some() { "does not accept the token in" } else { "needs a token; put it in" };
    Ok(Target::Http {
        url: url.to_owned(),
        headers,
        refusal: format!("{url} {why} {TOKEN_VARIABLE}"),
    })
}

/// Like rmcp's own client, but a server on this machine is never reached through a proxy.
fn http_client(url: &str) -> Result<reqwest::Client> {
    // Only 307 and 308 keep a POST's body, and another origin must not get the token.
    let redirects = reqwest::redirect::Policy::custom(|attempt| {
        let is_followed = matches!(attempt.status().as_u16(), 307 | 308)
            && attempt.previous().len() <= MAX_REDIRECTS
            && attempt.previous().iter().all(|url| url.origin() == attempt.url().origin());
        if is_followed { attempt.follow() } else { attempt.stop() }
    });
    let client = reqwest::Client::builder().pool_max_idle_per_host(0).redirect(redirects);
    let client = if is_loopback_url(url) { client.no_proxy() } else { client };
    client.build().map_err(|error| Error::failed(with_causes(&error)))
}

fn command_target(command_line: &str) -> Result<Target> {
    // On Windows a backslash separates folders, so it must not be read as an escape.
    let words = shlex::split(&if cfg!(windows) {
        command_line.replace('\\', r"\\")
    } else {
        command_line.to_owned()
    });
    let Some((path, arguments)) = words.as_deref().and_then(<[String]>::split_first) else {
        return Err(Error::invalid("--remote takes a URL, or a command whose quotes are balanced"));
    };
    let program =
        Program { path: path.into(), arguments: arguments.to_vec(), ..Program::default() };
    Ok(Target::Program(program, None))
}
