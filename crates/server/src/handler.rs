//! Handles each MCP request by calling the catalog.
//!
//! rmcp adds the fields that revision 2026-07-28 requires in every result, including `ttlMs: 0` and
//! `cacheScope: "private"`. These defaults suit every result except a read that the `cache` setting
//! makes reusable.

use std::sync::OnceLock;

use resourcery_core::meta_keys::PREVIEW;
use resourcery_core::{Budget, Limits, Reply, Skills, Vars};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CompleteRequestParams, CompleteResult, CompletionInfo,
    CustomRequest, CustomResult, DiscoverResult, ErrorCode, GetPromptRequestParams,
    GetPromptResponse, GetSkillRequestParams, GetSkillResult, Implementation,
    InitializeRequestParams, InitializeResult, ListPromptsResult, ListResourceTemplatesResult,
    ListResourcesResult, ListSkillsResult, ListToolsResult, PaginatedRequestParams,
    ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, Reference,
    ServerCapabilities, ServerConfig, SubscribeRequestParams, SubscriptionFilter,
    UnsubscribeRequestParams,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use crate::exchange::{Exchange, call_for_request};
use crate::live::Subscriber;
use crate::progress::with_progress;
use crate::subscriptions::{self, LISTEN_METHOD, SessionSubscriptions};
use crate::{Server, instructions, prompts, skills, tools, wire};

type Context = RequestContext<RoleServer>;
type Result<T> = std::result::Result<T, ErrorData>;

/// The handler for one connection or, over stateless HTTP, for one request.
pub(crate) struct Session {
    server: Server,
    /// Whether the client uses HTTP, where each request carries its caller's identity.
    is_remote: bool,
    /// Set by `initialize`.
    subscriptions: OnceLock<SessionSubscriptions>,
}

impl Session {
    /// A session with the local user who started this process.
    pub(crate) fn new(server: Server) -> Self {
        Self { server, is_remote: false, subscriptions: OnceLock::new() }
    }

    pub(crate) fn remote(server: Server) -> Self {
        Self { is_remote: true, ..Self::new(server) }
    }

    pub(crate) fn exchange<'a>(
        &'a self,
        context: &'a Context,
        method: &'static str,
        uri: Option<&'a str>,
    ) -> Exchange<'a> {
        Exchange {
            server: &self.server,
            context,
            call: call_for_request(context, self.is_remote),
            method,
            uri,
            meant: OnceLock::new(),
        }
    }

    /// The server's instructions, limited to what this caller may see.
    fn instructions(&self, context: &Context) -> String {
        instructions::write(
            &self.server.catalog().for_call(call_for_request(context, self.is_remote)),
            self.server.options(),
        )
    }

    /// Takes back the skills extension, the only one, if this caller can see no source of skills.
    ///
    /// Its methods always work. So a client that connected before a config reload removed the
    /// skills gets an empty list rather than an error.
    fn narrow(&self, capabilities: &mut ServerCapabilities, context: &Context) {
        let catalog = self.server.catalog().for_call(call_for_request(context, self.is_remote));
        capabilities.extensions.take_if(|_| catalog.skills().sources().next().is_none());
    }

    fn subscriber(&self) -> Result<&Subscriber> {
        let subscriptions = self.subscriptions.get().ok_or_else(|| {
            ErrorData::invalid_request(
                "this needs a session on this server; send `initialize`, keep to one replica, or use subscriptions/listen",
                None,
            )
        })?;
        Ok(&subscriptions.subscriber)
    }
}

/// For lists that always fit on one page: we never issue a cursor, so any cursor is invalid.
fn reject_cursor(page: Option<PaginatedRequestParams>) -> Result<()> {
    match page.and_then(|page| page.cursor).filter(|cursor| !cursor.is_empty()) {
        Some(_) => Err(ErrorData::invalid_params(
            "this list has one page; list again without a cursor",
            None,
        )),
        None => Ok(()),
    }
}

impl ServerHandler for Session {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::builder()
            .enable_resources()
            .enable_resources_subscribe()
            .enable_resources_list_changed()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_completions()
            .enable_skills()
            .build();
        capabilities.tools = self.server.options().tools.then(Default::default);
        ServerConfig::new(capabilities).with_server_info(Implementation::new(
            &self.server.options().name,
            env!("CARGO_PKG_VERSION"),
        ))
    }

    async fn discover(&self, context: Context) -> Result<DiscoverResult> {
        let mut info = self.get_info().with_instructions(self.instructions(&context));
        self.narrow(&mut info.capabilities, &context);
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), info))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Result<InitializeResult> {
        let (live, call) = (self.server.live(), call_for_request(&context, self.is_remote));
        let subscriber =
            live.subscriber(call.caller.clone()).map_err(|error| wire::error(&error, None))?;
        let prompts = prompts::ChangeWatcher::new(live, call);
        self.subscriptions
            .get_or_init(|| SessionSubscriptions::start(subscriber, prompts, context.peer.clone()));
        let mut result = self.negotiate_initialize(&request)?;
        result.instructions = Some(self.instructions(&context));
        self.narrow(&mut result.capabilities, &context);
        context.peer.set_peer_info(request);
        Ok(result)
    }

    async fn on_initialized(&self, _: NotificationContext<RoleServer>) {
        if let Ok(subscriber) = self.subscriber() {
            let _ = subscriber.subscribe_to_list(false).await;
        }
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourcesResult> {
        let cursor = page.and_then(|page| page.cursor);
        let exchange = self.exchange(&context, "resources/list", None);
        let list = async {
            if let Ok(subscriber) = self.subscriber() {
                subscriber.subscribe_to_list(true).await?;
            }
            self.server.live().list(cursor.as_deref(), exchange.call.clone()).await
        };
        let page = exchange.run_without_content(list).await?;
        let mut result = ListResourcesResult::with_all_items(
            page.resources.into_iter().map(wire::resource).collect(),
        );
        result.next_cursor = page.next;
        result.meta = wire::list_meta(page.is_capped, page.notice, page.mounts);
        Ok(result)
    }

    async fn list_resource_templates(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourceTemplatesResult> {
        reject_cursor(page)?;
        let exchange = self.exchange(&context, "resources/templates/list", None);
        let templates = exchange
            .run_without_content(async { Ok(exchange.catalog().lister().templates().await) })
            .await?;
        Ok(ListResourceTemplatesResult::with_all_items(
            templates.into_iter().map(wire::template).collect(),
        ))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse> {
        let uri = request.uri.as_str();
        let exchange = self.exchange(&context, "resources/read", Some(uri));
        let catalog = exchange.catalog();
        let is_preview = context.meta.get(PREVIEW).is_some_and(|value| value == true);
        let read = async {
            // A host checks a skill's file against its digest, so that comes whole and as one item.
            let is_skill_file = !is_preview && Box::pin(catalog.skills().is_file(uri)).await;
            let budget = move |limits: &Limits| match is_skill_file {
                true => Skills::BUDGET,
                false => Budget { is_preview, ..limits.read_budget() },
            };
            let read = with_progress(&exchange, |call| {
                let read = |call| self.server.live().read(uri, call, budget);
                exchange.read_within_memory_limit(call, read, Reply::size)
            });
            Ok((read.await?, is_skill_file))
        };
        let reply = exchange.run(read, |(reply, _)| reply.size()).await;
        let (mut reply, is_skill_file) = reply.map_err(|error| wire::error(&error, Some(uri)))?;
        let mut meta = None;
        // Masking can make a file too long for one part. A model must then see the notice.
        if is_skill_file && reply.parts.iter().all(|part| part.next.is_none()) {
            catalog.skills().repair(uri, &mut reply);
            meta = wire::notice_meta(std::mem::take(&mut reply.notices));
        }
        let ttl = reply.fresh_for.as_millis() as u64;
        let contents = exchange.encode(|| wire::contents(uri, reply));
        let mut result = ReadResourceResult::new(contents).with_ttl_ms(ttl);
        result.meta = meta;
        Ok(result.into())
    }

    async fn list_skills(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListSkillsResult> {
        let exchange = self.exchange(&context, "skills/list", None);
        let list = skills::list(exchange.catalog(), page.and_then(|page| page.cursor));
        exchange.run_without_content(list).await
    }

    async fn get_skill(
        &self,
        request: GetSkillRequestParams,
        context: Context,
    ) -> Result<GetSkillResult> {
        let exchange = self.exchange(&context, "skills/get", Some(&request.uri));
        let skill = exchange.run(skills::get(exchange.catalog(), &request.uri), |_| 0);
        // The extension has one code for a missing skill, whatever the protocol revision.
        skill.await.map_err(|error| match error.is_not_found() {
            true => ErrorData::invalid_params(error.to_string(), None),
            false => wire::error(&error, None),
        })
    }

    async fn subscribe(&self, request: SubscribeRequestParams, context: Context) -> Result<()> {
        let exchange = self.exchange(&context, "resources/subscribe", Some(&request.uri));
        exchange.run_without_content(self.subscriber()?.subscribe(&request.uri)).await
    }

    async fn unsubscribe(&self, request: UnsubscribeRequestParams, _: Context) -> Result<()> {
        self.subscriber().map(|subscriber| subscriber.unsubscribe(&request.uri))
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(subscriptions::accept(&self.server, self.is_remote, requested))
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<()> {
        let exchange = self.exchange(context.request_context(), LISTEN_METHOD, None);
        Box::pin(subscriptions::listen(exchange, &context)).await
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        context: Context,
    ) -> Result<CompleteResult> {
        let exchange = self.exchange(&context, "completion/complete", None);
        let template = match request.r#ref {
            Reference::Resource(template) => Some(template.uri),
            Reference::Prompt(prompt) => exchange
                .catalog()
                .prompts()
                .find(|known| known.name == prompt.name)
                .map(|prompt| prompt.template.to_string()),
            _ => None,
        };
        let Some(template) = template else { return Ok(CompleteResult::default()) };
        let exchange = Exchange { uri: Some(&template), ..exchange };
        let known: Vars =
            request.context.and_then(|context| context.arguments).into_iter().flatten().collect();
        let (catalog, argument) = (exchange.catalog(), &request.argument);
        let found = exchange
            .run_without_content(catalog.completer().complete(
                &template,
                &argument.name,
                &argument.value,
                &known,
            ))
            .await?;
        let has_more = found.total > found.values.len();
        let completion = CompletionInfo::with_pagination(
            found.values,
            u32::try_from(found.total).ok(),
            has_more,
        );
        completion
            .map(CompleteResult::new)
            .map_err(|message| ErrorData::internal_error(message, None))
    }

    async fn list_prompts(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListPromptsResult> {
        reject_cursor(page)?;
        let exchange = self.exchange(&context, "prompts/list", None);
        let prompts =
            exchange.run_without_content(async { Ok(prompts::list(&exchange.catalog())) }).await?;
        Ok(ListPromptsResult::with_all_items(prompts))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: Context,
    ) -> Result<GetPromptResponse> {
        let exchange = self.exchange(&context, "prompts/get", None);
        Box::pin(prompts::get(exchange, request)).await.map(Into::into)
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult> {
        reject_cursor(page)?;
        Ok(ListToolsResult::with_all_items(if self.server.options().tools {
            tools::definitions(&self.exchange(&context, "tools/list", None).catalog())
        } else {
            Vec::new()
        }))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse> {
        if !self.server.options().tools {
            return Err(ErrorData::invalid_params(
                "this server has no tools; use resources/read",
                None,
            ));
        }
        let exchange = self.exchange(&context, "tools/call", None);
        tools::call(exchange, &request.name, request.arguments.unwrap_or_default())
            .await
            .map(Into::into)
    }

    /// rmcp calls this for unknown methods, and also for known methods with invalid parameters.
    async fn on_custom_request(&self, request: CustomRequest, _: Context) -> Result<CustomResult> {
        let (method, has_session) = (request.method, self.subscriptions.get().is_some());
        let expected = match method.as_str() {
            "resources/read" | "skills/get" => "`uri`, a string",
            "resources/subscribe" | "resources/unsubscribe" if has_session => "`uri`, a string",
            "subscriptions/listen" if !has_session => "`notifications`, an object",
            "resources/list"
            | "resources/templates/list"
            | "tools/list"
            | "prompts/list"
            | "skills/list" => "at most `cursor`, a string",
            "completion/complete" => "`ref`, and `argument` with `name` and `value`",
            "tools/call" | "prompts/get" => "`name`, a string, and `arguments`, an object",
            _ => {
                return Err(ErrorData::new(
                    ErrorCode::METHOD_NOT_FOUND,
                    format!("unknown method `{method}`"),
                    None,
                ));
            }
        };
        Err(ErrorData::invalid_params(format!("{method} takes {expected}"), None))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size_of_result<A, B, C, F>(_: impl FnOnce(A, B, C) -> F) -> usize {
        size_of::<F>()
    }

    /// rmcp and tokio copy it eight times for each request. Most of it is rmcp's own.
    #[test]
    fn the_future_of_a_request_is_small() {
        let size = size_of_result(<Session as rmcp::Service<RoleServer>>::handle_request);
        assert!(size < 5000, "{size}");
    }
}
