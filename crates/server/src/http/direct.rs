//! Answers a plain stateless read or tool call without rmcp's HTTP service, which starts three tasks
//! and a message loop for each request.
//!
//! Nothing is refused here. A request that is unusual in any way goes to rmcp, so each check below
//! only has to be at least as strict as rmcp's.

use std::mem::take;
use std::sync::OnceLock;

use http::StatusCode;
use http::header::ORIGIN;
use http::request::Parts;
use http::uri::Authority;
use rmcp::model::{ClientRequest, GetMeta, JsonRpcMessage, JsonRpcRequest, ProtocolVersion};
use rmcp::service::{RequestContext, serve_directly};
use rmcp::{Peer, RoleServer, Service};

use super::SESSION_ID;
use super::response::{HttpResponse, plain, with_type};
use crate::admission::Ticket;
use crate::handler::Session;
use crate::{Server, codec};

const JSON: &str = "application/json";
const VERSION: ProtocolVersion = ProtocolVersion::V_2026_07_28;

pub(super) struct Direct {
    server: Server,
    /// The allowed `Host` headers. One without a port allows any port.
    hosts: Vec<String>,
    /// A handler needs a peer, although these requests send it nothing. It is already closed.
    peer: OnceLock<Peer<RoleServer>>,
}

impl Direct {
    pub(super) fn new(server: Server, hosts: Vec<String>) -> Self {
        Self { server, hosts, peer: OnceLock::new() }
    }

    /// The request in `body`, if rmcp would accept it and answer with one JSON message.
    pub(super) fn accept(
        &self,
        head: &Parts,
        body: &[u8],
    ) -> Option<JsonRpcRequest<ClientRequest>> {
        let only = |name: &str| {
            let mut values = head.headers.get_all(name).iter();
            values.next().filter(|_| values.next().is_none())?.to_str().ok()
        };
        let accepts = |kind| Some(only("accept")?.split(',').any(|one| one.trim() == kind));
        let is_plain = head.method == http::Method::POST
            && only("mcp-protocol-version")? == VERSION.as_str()
            && only("content-type")? == JSON
            && accepts(JSON)?
            && accepts("text/event-stream")?
            && self.allows_host(only("host")?)
            && !head.headers.contains_key(ORIGIN)
            && !head.headers.contains_key(SESSION_ID);
        let message = is_plain.then(|| codec::decode_read_or_call(body))??;
        let (method, name) = match &message.request {
            ClientRequest::ReadResourceRequest(read) => ("resources/read", &*read.params.uri),
            ClientRequest::CallToolRequest(call) => ("tools/call", &*call.params.name),
            _ => return None,
        };
        let meta = message.request.get_meta();
        // In a header, `=?` starts a value in base64.
        let is_consistent = only("mcp-method")? == method
            && only("mcp-name")? == name
            && !name.starts_with("=?")
            && meta.protocol_version()? == VERSION
            && meta.missing_required_keys(&VERSION).is_empty()
            && meta.get_progress_token().is_none();
        is_consistent.then_some(message)
    }

    fn allows_host(&self, header: &str) -> bool {
        let is_listed = |host: &str| self.hosts.iter().any(|allowed| allowed == host);
        Authority::try_from(header).is_ok_and(|one| is_listed(header) || is_listed(one.host()))
    }

    pub(super) async fn answer(
        &self,
        head: Parts,
        JsonRpcRequest { id, mut request, .. }: JsonRpcRequest<ClientRequest>,
        ticket: &Ticket,
    ) -> HttpResponse {
        let session = || Session::remote(self.server.clone());
        let peer = self.peer.get_or_init(|| {
            let transport = (futures::sink::drain(), futures::stream::empty());
            serve_directly(session(), transport, None).peer().clone()
        });
        let mut context = RequestContext::new(id.clone(), peer.clone());
        context.meta = take(request.get_meta_mut());
        context.extensions.insert(head);
        // On its own task, the handler lives to record a request whose client has left.
        let session = session();
        let task = tokio::spawn(async move { session.handle_request(request, context).await });
        let message = match task.await {
            Ok(Ok(result)) => JsonRpcMessage::response(result, id),
            Ok(Err(error)) => JsonRpcMessage::error(error, Some(id)),
            Err(error) => return plain(StatusCode::INTERNAL_SERVER_ERROR, format!("{error}\n")),
        };
        match ticket.encode(|| codec::encode(message)) {
            Ok(json) => with_type(StatusCode::OK, JSON, json),
            Err(error) => plain(StatusCode::INTERNAL_SERVER_ERROR, format!("{error}\n")),
        }
    }
}
