//! Streamable HTTP, behind checks of `Host` and `Origin` against DNS rebinding.

use std::convert::Infallible;
use std::fmt::Display;
use std::io;
use std::sync::Arc;

use axum::Router;
use axum::routing::any;
use bytes::Bytes;
use http::{Method, Request, Response, StatusCode};
use http_body_util::BodyExt;
use http_body_util::combinators::BoxBody;
use resourcery_core::{Error, Result};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;

use crate::handler::Session;
use crate::presence::Presence;
use crate::subscriptions::Gate;
use crate::{MAX_MESSAGE, Server};

/// Where the protocol is served.
pub const PATH: &str = "/mcp";
const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// The protocol's endpoint, whatever path it is mounted at.
#[derive(Clone)]
pub struct HttpService {
    protocol: StreamableHttpService<Session, LocalSessionManager>,
    presence: Arc<Presence>,
}

impl HttpService {
    /// Answers one request.
    pub async fn handle<B>(&self, mut request: Request<B>) -> Response<BoxBody<Bytes, Infallible>>
    where
        B: http_body::Body<Error: Display> + Send + 'static,
    {
        let is_listen = header(&request, "mcp-method") == Some("subscriptions/listen");
        let session = header(&request, "mcp-session-id").map(Into::into);
        // The id of an event in the answer to one request has a slash.
        let is_for_updates = request.method() == Method::GET
            && header(&request, "last-event-id").is_none_or(|id| !id.contains('/'));
        if let Some(id) = session.as_ref().filter(|_| is_for_updates) {
            self.presence.end_update_stream(id).await;
        }
        let visit = match session {
            Some(id) => self.presence.visit(id).await,
            None => None,
        };
        let opened = is_listen.then(|| {
            let (gate, opened) = Gate::new();
            request.extensions_mut().insert(gate);
            opened
        });

        let response = self.protocol.handle(request).await;
        if let Some(opened) = opened {
            opened.await;
        }
        match visit {
            // The visit lasts as long as the body, which may be a stream.
            Some(visit) => response.map(|body| {
                body.map_frame(move |frame| {
                    let _ = &visit;
                    frame
                })
                .boxed()
            }),
            None => response,
        }
    }
}

fn header<'a, B>(request: &'a Request<B>, name: &str) -> Option<&'a str> {
    request.headers().get(name)?.to_str().ok()
}

impl Server {
    /// The endpoint, which also answers to `extra_host`.
    pub fn http_service(&self, extra_host: Option<String>) -> HttpService {
        let hosts = LOOPBACK
            .map(str::to_owned)
            .into_iter()
            .chain(self.options().hosts.clone())
            .chain(extra_host);
        let local_origins = LOOPBACK
            .iter()
            .flat_map(|host| [format!("http://{host}:*"), format!("https://{host}:*")]);
        let config = StreamableHttpServerConfig::default()
            .with_allowed_hosts(hosts)
            .with_allowed_origins(local_origins.chain(self.options().origins.clone()))
            .with_json_response(true)
            .with_max_request_body_bytes(MAX_MESSAGE);
        let (server, presence) = (self.clone(), Arc::<Presence>::default());
        let session = move || Ok(Session::new(server.clone()));
        let protocol = StreamableHttpService::new(session, presence.sessions.clone(), config);
        HttpService { protocol, presence }
    }

    /// Serves [`PATH`] until the future is dropped.
    pub async fn serve_http(&self, listener: TcpListener) -> io::Result<()> {
        use axum::serve::ListenerExt;

        // Rebinding needs a name, so the address that we listen on is as safe as loopback.
        let address = listener.local_addr()?;
        let service =
            self.http_service((!address.ip().is_unspecified()).then(|| address.to_string()));
        let router = Router::new()
            .route(
                PATH,
                any(async move |request: axum::extract::Request| service.handle(request).await),
            )
            .fallback(async || {
                (StatusCode::NOT_FOUND, format!("Not found. The MCP endpoint is {PATH}.\n"))
            });
        // Without this, the second write of a streamed reply waits for an acknowledgement.
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        axum::serve(listener, router).await
    }
}

/// Checks an entry of `origins`, and spells out its port, since rmcp takes none to mean any.
pub fn parse_origin(origin: &str) -> Result<String> {
    let trimmed = origin.trim_end_matches('/');
    let (without_port, any_port) =
        trimmed.strip_suffix(":*").map_or((trimmed, false), |rest| (rest, true));
    let uri = without_port
        .parse::<http::Uri>()
        .ok()
        .filter(|uri| matches!(uri.path(), "" | "/") && uri.query().is_none());
    let Some((uri, scheme)) = uri.as_ref().and_then(|uri| Some((uri, uri.scheme_str()?))) else {
        return Err(Error::invalid(format!(
            "`{origin}` is not an origin such as https://app.example.com"
        )));
    };
    Ok(match scheme {
        "http" if uri.port().is_none() && !any_port => format!("{trimmed}:80"),
        "https" if uri.port().is_none() && !any_port => format!("{trimmed}:443"),
        _ => trimmed.to_owned(),
    })
}
