//! Answering each request from the catalog.
//!
//! rmcp adds what 2026-07-28 asks of every result, among it `ttlMs: 0` and `cacheScope: "private"`.
//! Those are true here, since any answer may change at any time.

use std::sync::Arc;

use resourcery_core::{Catalog, Vars};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CompleteRequestParams, CompleteResult, CompletionInfo,
    CustomRequest, CustomResult, ErrorCode, GetPromptRequestParams, GetPromptResponse,
    Implementation, ListResourceTemplatesResult, ListResourcesResult, ListToolsResult,
    PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
    Reference, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use crate::{instructions, tools, wire};

type Context = RequestContext<RoleServer>;
type Result<T> = std::result::Result<T, ErrorData>;

/// The keys under `[server]` that concern the protocol.
#[derive(Clone, Debug)]
pub struct Options {
    /// The name that clients are told.
    pub name: String,
    /// Whether tools mirror the resources.
    pub tools: bool,
    /// The values of `Host` that are accepted over HTTP, besides loopback.
    pub hosts: Vec<String>,
    /// The values of `Origin` that are accepted over HTTP, besides loopback, from [`crate::parse_origin`].
    pub origins: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self { name: "resourcery".to_owned(), tools: true, hosts: Vec::new(), origins: Vec::new() }
    }
}

/// A catalog that speaks the protocol. Clones share it.
#[derive(Clone)]
pub struct Server {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) options: Arc<Options>,
}

impl Server {
    /// A server that is not yet connected to anything.
    pub fn new(catalog: Catalog, options: Options) -> Self {
        Self { catalog: Arc::new(catalog), options: Arc::new(options) }
    }

    /// What it serves.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.clone()
    }

    /// The name that clients are told.
    pub fn name(&self) -> &str {
        &self.options.name
    }
}

/// Drops `work` when the client cancels or goes away, which stops whatever it has started.
async fn cancellable<T>(context: &Context, work: impl Future<Output = T>) -> Result<T> {
    context
        .ct
        .run_until_cancelled(work)
        .await
        .ok_or_else(|| ErrorData::internal_error("cancelled", None))
}

/// For lists that always fit one page, any cursor is one that we never gave out.
fn refuse_cursor(page: Option<PaginatedRequestParams>) -> Result<()> {
    match page.and_then(|page| page.cursor).filter(|cursor| !cursor.is_empty()) {
        Some(_) => Err(ErrorData::invalid_params(
            "this list has one page; list again without a cursor",
            None,
        )),
        None => Ok(()),
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::builder()
            .enable_resources()
            .enable_prompts()
            .enable_completions()
            .build();
        capabilities.tools = self.options.tools.then(Default::default);
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new(self.name(), env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions::write(&self.catalog(), &self.options))
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourcesResult> {
        let cursor = page.and_then(|page| page.cursor);
        let page = cancellable(&context, self.catalog().list(cursor.as_deref())).await?;
        let page = page.map_err(|error| wire::error(&error, None))?;
        let mut result = ListResourcesResult::with_all_items(
            page.resources.into_iter().map(wire::resource).collect(),
        );
        result.next_cursor = page.next;
        result.meta = page.is_capped.then(|| wire::meta(wire::CAPPED, true));
        Ok(result)
    }

    async fn list_resource_templates(
        &self,
        page: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourceTemplatesResult> {
        refuse_cursor(page)?;
        let templates = self.catalog().templates().into_iter().map(wire::template);
        Ok(ListResourceTemplatesResult::with_all_items(templates.collect()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse> {
        let (catalog, uri) = (self.catalog(), request.uri.as_str());
        let reply =
            cancellable(&context, catalog.read(uri, catalog.limits().read_budget())).await?;
        let reply = reply.map_err(|error| wire::error(&error, Some(uri)))?;
        Ok(ReadResourceResult::new(wire::contents(uri, reply)).into())
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        context: Context,
    ) -> Result<CompleteResult> {
        let Reference::Resource(template) = &request.r#ref else {
            return Ok(CompleteResult::default());
        };
        let known: Vars =
            request.context.and_then(|context| context.arguments).into_iter().flatten().collect();
        let (catalog, argument) = (self.catalog(), &request.argument);
        let found = cancellable(
            &context,
            catalog.complete(&template.uri, &argument.name, &argument.value, &known),
        )
        .await?;
        let found = found.map_err(|error| wire::error(&error, None))?;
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

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: Context,
    ) -> Result<GetPromptResponse> {
        Err(ErrorData::invalid_params(
            format!("there is no prompt `{}`; see prompts/list", request.name),
            None,
        ))
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult> {
        refuse_cursor(page)?;
        Ok(ListToolsResult::with_all_items(if self.options.tools {
            tools::definitions()
        } else {
            Vec::new()
        }))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse> {
        if !self.options.tools {
            return Err(ErrorData::invalid_params(
                "this server has no tools; use resources/read",
                None,
            ));
        }
        let arguments = request.arguments.unwrap_or_default();
        cancellable(&context, tools::call(&self.catalog(), &request.name, arguments))
            .await?
            .map(Into::into)
    }

    /// rmcp also sends a request here when it knows the method but cannot read the parameters.
    async fn on_custom_request(&self, request: CustomRequest, _: Context) -> Result<CustomResult> {
        let method = request.method;
        let expected = match method.as_str() {
            "resources/read" => "`uri`, a string",
            "resources/list" | "resources/templates/list" | "tools/list" | "prompts/list" => {
                "at most `cursor`, a string"
            }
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
