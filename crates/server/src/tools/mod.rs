//! Tools that give access to the resources, for hosts that let a model use only tools.

mod arguments;
mod lines;
mod list;
mod overview;
mod query;
mod read;
mod search;

use std::sync::{Arc, OnceLock};

use resourcery_core::{Budget, Call, Catalog, Limits, Result, did_you_mean};
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

use crate::blocks::MAX_IMAGE_BYTES;
use crate::exchange::Exchange;
use crate::live::Live;
use crate::progress::with_progress;

/// Bytes kept free in a result for notices, in addition to the length of the next part's URI.
const NOTICE_RESERVE_BYTES: usize = 512;

fn define(
    name: &'static str,
    description: &'static str,
    arguments: Value,
    required: &[&str],
) -> Tool {
    let schema = json!({ "type": "object", "properties": arguments, "required": required });
    let annotations = ToolAnnotations::new().read_only(true).destructive(false).idempotent(true);
    Tool::new(name, description, Arc::new(rmcp::model::object(schema))).annotate(annotations)
}

pub(crate) fn definitions(catalog: &Catalog) -> Vec<Tool> {
    let mut tools = vec![list::definition(), read::definition()];
    tools.extend(search::definition(catalog));
    tools.extend(query::definition(catalog));
    tools
}

/// A failure that the model can fix is returned as a tool result, since the model would not see a
/// protocol error.
pub(crate) async fn call(
    exchange: Exchange<'_>,
    name: &str,
    arguments: JsonObject,
) -> Result<CallToolResult, ErrorData> {
    let tools = definitions(&exchange.catalog());
    let names: Vec<&str> = tools.iter().map(|tool| &*tool.name).collect();
    if !names.contains(&name) {
        return Err(ErrorData::invalid_params(
            format!("unknown tool `{name}`; {}", did_you_mean(name, &names)),
            None,
        ));
    }
    let text = |key: &str| arguments.get(key).and_then(Value::as_str);
    let (method, audit_uri) = match name {
        "list" => ("tools/call list", list::parse(&arguments).ok().and_then(|(uri, _)| uri)),
        "read" => ("tools/call read", read::uri(&arguments).ok()),
        "search" => ("tools/call search", search::uri(&arguments).ok()),
        _ => {
            let source = text("source").filter(|name| !name.is_empty());
            let sql = text("sql").or(text("query")).unwrap_or_default();
            ("tools/call query", exchange.catalog().queries().uri(source, sql))
        }
    };
    let exchange = Exchange { method, uri: audit_uri.as_deref(), ..exchange };
    let size = |block: &ContentBlock| {
        block
            .as_text()
            .map(|text| text.text.len())
            .or(block.as_image().map(|image| image.data.len() / 4 * 3))
    };
    let bytes = |blocks: &Vec<ContentBlock>| blocks.iter().filter_map(size).sum();
    let work = with_progress(&exchange, |call| {
        let (live, meant) = (exchange.server.live(), &exchange.meant);
        let work = move |call| Box::pin(run(live, call, name, arguments.clone(), meant));
        exchange.read_within_memory_limit(call, work, bytes)
    });
    Ok(exchange.run(work, bytes).await.map_or_else(
        |error| CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
        CallToolResult::success,
    ))
}

async fn run(
    live: &Live,
    call: Call,
    name: &str,
    arguments: JsonObject,
    meant: &OnceLock<String>,
) -> Result<Vec<ContentBlock>> {
    let catalog = live.catalog().for_call(call.clone());
    let text = match name {
        "query" => return query::call(&catalog, arguments).await,
        "search" => search::call(&catalog, &arguments).await?,
        "list" => list::call(&catalog, &arguments, meant).await?,
        _ => return read::call(live, call, &arguments, meant).await,
    };
    Ok(vec![ContentBlock::text(text)])
}

fn budget(limits: &Limits, uri: &str) -> Budget {
    let text = limits.tool.saturating_sub(NOTICE_RESERVE_BYTES + uri.len()).max(limits.tool / 2);
    Budget { image: Some(MAX_IMAGE_BYTES), ..Budget::new(text.max(Limits::MIN_PART), limits.blob) }
}
