//! Streamable HTTP. Each request is authenticated, checked against the limits, and matched to its
//! session. rmcp then checks `Host` and `Origin` against DNS rebinding, and calls the handler.
//! The most common requests take the shorter way in [`direct`].

mod connection;
mod cors;
mod direct;
mod incoming;
mod listen;
mod outgoing;
mod response;
mod session_id;
mod session_tracker;

use std::convert::Infallible;
use std::fmt::Display;
use std::future::poll_fn;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
pub use cors::parse_origin;
use direct::Direct;
use futures::FutureExt;
use http::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue, ORIGIN, RETRY_AFTER};
use http::request::Parts;
use http::{Method, Request, Response, StatusCode};
use http_body::Body;
use http_body_util::Full;
use http_body_util::combinators::BoxBody;
use resourcery_core::{Caller, Limits, on_behalf_of};
use response::{HttpResponse, METADATA_PATH, plain};
use rmcp::model::ProtocolVersion;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use session_id::{SessionIds, SessionOwner};
use session_tracker::SessionTracker;
use tokio_util::sync::CancellationToken;

use crate::Server;
use crate::admission::{Admission, LimitExceeded, SMALL_MESSAGE_BYTES};
use crate::audit::Access;
use crate::auth::bearer_token;
use crate::handler::Session;
use crate::identity::Identity;
use crate::loopback::LOOPBACK;
use crate::metrics::{self, Gauges};
use crate::subscriptions::AckGate;

/// The path of the MCP endpoint.
pub const PATH: &str = "/mcp";
const SESSION_ID: &str = "mcp-session-id";
const MIN_STALL_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_STALL_TIMEOUT: Duration = Duration::from_secs(60);

type McpService = StreamableHttpService<Session, LocalSessionManager>;

/// The MCP endpoint. It can be mounted at any path.
#[derive(Clone)]
pub struct HttpService(Arc<Endpoint>);

/// The state that all HTTP requests share.
pub struct Endpoint {
    server: Server,
    direct: Direct,
    protocol: McpService,
    /// Serves clients that sent `initialize` to another replica, and so have no session here.
    sessionless: McpService,
    tracker: Arc<SessionTracker>,
    session_ids: SessionIds,
    admission: Arc<Admission>,
    stopping: CancellationToken,
}

impl std::ops::Deref for HttpService {
    type Target = Endpoint;

    fn deref(&self) -> &Endpoint {
        &self.0
    }
}

impl Endpoint {
    /// Answers one request.
    pub async fn handle<B>(&self, request: Request<B>) -> Response<BoxBody<Bytes, Infallible>>
    where
        B: Body<Error: Display> + Send + 'static,
    {
        let (head, body) = request.into_parts();
        let origin = cors::allowed_origin(&head, &self.server.options().origins);
        let mut response = match cors::preflight(&head, origin.is_some()) {
            Some(response) => response,
            None => self.respond(head, body).await,
        };
        cors::add_headers(response.headers_mut(), origin);
        response
    }

    async fn respond<B>(&self, mut head: Parts, body: B) -> HttpResponse
    where
        B: Body<Error: Display> + Send + 'static,
    {
        if head.method == Method::GET && head.uri.path().contains(METADATA_PATH) {
            return self.metadata(&head);
        }
        let caller = match self.identify(&head).await {
            Ok(caller) => caller,
            Err(challenge) => return challenge,
        };
        let is_stream = head.method == Method::GET || is_listen(&head);
        let (id, limits) = (caller.as_deref().map(Caller::id), *self.server.catalog().limits());
        let ticket = match self.admission.admit(id, is_stream, &limits) {
            Ok(ticket) => Arc::new(ticket),
            Err(LimitExceeded(why, wait)) => {
                self.record_refusal(caller.as_deref(), "limited");
                let retry = (RETRY_AFTER, (wait.as_secs() + 1).to_string());
                return response::json_rpc_error(
                    StatusCode::TOO_MANY_REQUESTS,
                    &format!("{why}; wait, and try again"),
                    retry,
                );
            }
        };

        // Later code does not need the header. Removing it keeps the token from being logged or
        // forwarded.
        let token = bearer_token(&head.headers).map(str::to_owned);
        head.headers.remove(AUTHORIZATION);
        // A same-origin request, as from the explorer, needs only rmcp's check of `Host`.
        let origin = header(&head, "origin").and_then(|origin| Some(origin.split_once("://")?.1));
        if origin.is_some() && origin == header(&head, "host") {
            head.headers.remove(ORIGIN);
        }

        let received = incoming::receive(body, &ticket, &limits);
        let body = match on_behalf_of(caller.as_deref(), received).await {
            Ok(body) => body,
            Err((status, text)) => {
                let is_invalid = status == StatusCode::BAD_REQUEST;
                self.record_refusal(
                    caller.as_deref(),
                    if is_invalid { "invalid" } else { "limited" },
                );
                return plain(status, text);
            }
        };
        head.extensions.insert(Identity(caller.clone()));
        head.extensions.insert(ticket.clone());
        // Cancels the work if the client disconnects. Within a session, rmcp would let it run on.
        let cancel_on_drop = ticket.abandoned.clone().drop_guard();
        let (response, keep_alive) = match self.direct.accept(&head, &body) {
            Some(request) => (self.direct.answer(head, request, &ticket).await, None),
            None => {
                let mut dispatch = Box::pin(self.dispatch(head, body, caller.as_deref()));
                poll_fn(|context| ticket.encode(|| dispatch.poll_unpin(context))).await
            }
        };
        if response
            .body()
            .size_hint()
            .exact()
            .is_some_and(|size| size <= SMALL_MESSAGE_BYTES as u64)
        {
            return response;
        }

        let is_event_stream = response
            .headers()
            .get(CONTENT_TYPE)
            .is_some_and(|found| found.as_bytes().starts_with(b"text/event-stream"));
        let (server, stopping) = (
            self.server.clone(),
            if is_stream { self.stopping.clone() } else { CancellationToken::new() },
        );
        let end = async move {
            let _guards = (cancel_on_drop, keep_alive);
            if is_event_stream {
                stopping.run_until_cancelled(wait_until_revoked(&server, token, caller)).await;
            } else {
                std::future::pending().await
            }
        };
        outgoing::send(response, ticket, stall_timeout(&limits), end.boxed())
    }

    /// Passes the request to its session, if this process has that session.
    async fn dispatch(
        &self,
        mut head: Parts,
        body: Bytes,
        caller: Option<&Caller>,
    ) -> (HttpResponse, Option<session_tracker::KeepAlive>) {
        let signed_id = head.headers.remove(SESSION_ID);
        let (mut protocol, mut keep_alive) = (&self.protocol, None);
        match signed_id.as_ref().map(|signed_id| {
            self.session_ids.verify(signed_id.to_str().unwrap_or_default(), caller.map(Caller::key))
        }) {
            None => {}
            Some(SessionOwner::ThisProcess(id)) => {
                // Without a slash in `Last-Event-ID`, this opens the update stream. With a slash,
                // it resumes the response to one request.
                if head.method == Method::GET
                    && header(&head, "last-event-id").is_none_or(|event| !event.contains('/'))
                {
                    self.tracker.end_update_stream(&id.into()).await;
                }
                keep_alive = self.tracker.keep_alive(id.into()).await;
                head.headers.extend(
                    HeaderValue::try_from(id)
                        .ok()
                        .map(|id| (http::HeaderName::from_static(SESSION_ID), id)),
                );
            }
            Some(SessionOwner::OtherProcess) if head.method == Method::POST => {
                protocol = &self.sessionless
            }
            // The replica that has the session will expire it.
            Some(SessionOwner::OtherProcess) if head.method == Method::DELETE => {
                return (plain(StatusCode::OK, ""), None);
            }
            Some(_) => {
                return (
                    plain(StatusCode::NOT_FOUND, "Session not found. Initialize again.\n"),
                    None,
                );
            }
        }
        let opened = is_listen(&head).then(|| {
            let (gate, opened) = AckGate::new();
            head.extensions.insert(gate);
            opened
        });

        let mut response = protocol.handle(Request::from_parts(head, Full::new(body))).await;
        if let Some(opened) = opened {
            opened.await;
        }
        if let Some(id) = response.headers_mut().get_mut(SESSION_ID) {
            let internal_id = id.to_str().unwrap_or_default().to_owned();
            // Start tracking now, so that the session expires even if it is never used again.
            keep_alive = keep_alive.or(self.tracker.keep_alive(internal_id.as_str().into()).await);
            *id =
                HeaderValue::try_from(self.session_ids.sign(&internal_id, caller.map(Caller::key)))
                    .unwrap_or(id.clone());
        }
        (response, keep_alive)
    }

    async fn identify(&self, request: &Parts) -> Result<Option<Arc<Caller>>, HttpResponse> {
        let Some(auth) = self.server.guard().auth else { return Ok(None) };
        auth.identify(bearer_token(&request.headers)).await.map(Some).map_err(|refusal| {
            self.record_refusal(None, "unauthenticated");
            response::challenge(&refusal, request, auth.oauth.as_deref())
        })
    }

    fn record_refusal(&self, caller: Option<&Caller>, outcome: &'static str) {
        let issuer = caller.and_then(|caller| caller.issuer.as_deref());
        let caller = caller.map(|caller| caller.name.as_str());
        self.server.record(
            &Access { caller, issuer, method: "http", uri: None, outcome, bytes: 0 },
            Duration::ZERO,
        );
    }

    fn metadata(&self, request: &Parts) -> HttpResponse {
        let Some(oauth) = self.server.guard().auth.and_then(|auth| auth.oauth.clone()) else {
            return plain(StatusCode::NOT_FOUND, "This server does not use OAuth.\n");
        };
        let metadata = oauth.metadata(&(response::own_origin(request, &oauth) + PATH));
        response::with_type(StatusCode::OK, "application/json", metadata.to_string())
    }

    async fn metrics(&self, request: Parts) -> HttpResponse {
        if let Err(challenge) = self.identify(&request).await {
            return challenge;
        }
        let gauges = Gauges {
            requests_in_flight: self.admission.in_flight(),
            subscriptions: self.server.live().subscriptions(),
        };
        response::with_type(
            StatusCode::OK,
            metrics::CONTENT_TYPE,
            self.server.metrics().render(gauges),
        )
    }
}

/// How long a client may pause while sending its request or reading the response.
fn stall_timeout(limits: &Limits) -> Duration {
    limits.timeout.clamp(MIN_STALL_TIMEOUT, MAX_STALL_TIMEOUT)
}

/// Waits until `token` expires, or no longer identifies `caller` with the same rights.
async fn wait_until_revoked(server: &Server, token: Option<String>, caller: Option<Arc<Caller>>) {
    let time_left = caller
        .as_ref()
        .and_then(|caller| caller.expires)
        .map(|time| time.duration_since(SystemTime::now()).unwrap_or_default());
    let mut guard_updates = server.guard_updates();
    let access_changed = async {
        loop {
            let auth = guard_updates.borrow_and_update().auth.clone();
            let current_key = match auth {
                Some(auth) => {
                    auth.identify(token.as_deref()).await.map(|caller| Some(caller.key())).ok()
                }
                None => Some(None),
            };
            if current_key != Some(caller.as_deref().map(Caller::key))
                || guard_updates.changed().await.is_err()
            {
                return;
            }
        }
    };
    let _ = tokio::time::timeout(time_left.unwrap_or(Duration::MAX), access_changed).await;
}

/// `Mcp-Method` is trusted only from revision 2026-07-28 on, where rmcp checks it against the body.
fn is_listen(request: &Parts) -> bool {
    header(request, "mcp-method") == Some("subscriptions/listen")
        && header(request, "mcp-protocol-version") >= Some(ProtocolVersion::V_2026_07_28.as_str())
}

fn header<'a>(request: &'a Parts, name: &str) -> Option<&'a str> {
    request.headers.get(name)?.to_str().ok()
}

impl Server {
    /// The MCP endpoint, to mount in an application's own HTTP server.
    pub fn http_service(&self) -> HttpService {
        self.endpoint(None, false)
    }

    /// Builds the endpoint, which also accepts `extra_host` as a `Host`. If `may_block` is set,
    /// requests must be handled on tasks of a multi-threaded runtime.
    fn endpoint(&self, extra_host: Option<String>, may_block: bool) -> HttpService {
        let hosts: Vec<String> = LOOPBACK
            .map(str::to_owned)
            .into_iter()
            .chain(self.options().hosts.clone())
            .chain(extra_host)
            .collect();
        let local_origins = LOOPBACK
            .iter()
            .flat_map(|host| [format!("http://{host}:*"), format!("https://{host}:*")]);
        let config = StreamableHttpServerConfig::default()
            .with_allowed_hosts(hosts.clone())
            .with_allowed_origins(local_origins.chain(self.options().origins.clone()))
            .with_json_response(true)
            // `incoming::receive` has already applied the `body` limit.
            .with_max_request_body_bytes(usize::MAX);
        let tracker = Arc::<SessionTracker>::default();
        let protocol = |config| {
            let server = self.clone();
            StreamableHttpService::new(
                move || Ok(Session::remote(server.clone())),
                tracker.sessions.clone(),
                config,
            )
        };
        HttpService(Arc::new(Endpoint {
            server: self.clone(),
            direct: Direct::new(self.clone(), hosts),
            sessionless: protocol(config.clone().with_legacy_session_mode(false)),
            protocol: protocol(config),
            tracker,
            session_ids: SessionIds::default(),
            admission: Arc::new(Admission::new(self.catalog().limits(), may_block)),
            stopping: CancellationToken::new(),
        }))
    }
}
