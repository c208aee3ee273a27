//! The `read` tool.

use std::sync::OnceLock;

use resourcery_core::{Call, Data, Error, Part, Result, uri_data};
use rmcp::model::{ContentBlock, JsonObject, Tool};
use serde_json::json;

use super::arguments::Arguments;
use crate::blocks;
use crate::live::Live;

const DESCRIPTION: &str = "Read a resource. Query parameters narrow it: lines=10-40, tail=100, \
    grep=REGEX with context=N, omit=REGEX, encoding=LABEL, as=meta; for a folder, as=tree with \
    depth=N, or as=stats; for code, as=map on a folder (start there), as=outline, \
    section=Type.method; for a document, which comes as Markdown, as=outline, pages=2-4, \
    section=HEADING; for JSON, YAML, TOML or XML, as=outline, select=JSONPATH, as=json.\n\
    Ask a table (database, CSV, sheet=NAME, Parquet, JSON rows, folder) a question instead of \
    reading its rows: ?columns=country,sum(total)&where=placed.ge.2024-01-01&order=-sum(total)&limit=5. \
    Aggregates group by the other columns: count(), distinct, sum, avg, min, max, median, p95. \
    year, month, day, hour, minute cut a time. `where` repeats, and takes eq, ne, lt, le, gt, ge, \
    like.*x*, in.(a,b), null, each also after not. as=stats shows every column's type and values; \
    as=csv is shorter than JSON. extract=(?<ip>\\S+) makes a table of any text's lines.\n\
    Start on a log, or any long text, with as=patterns: each kind of entry, counted. \
    A log is a table too: ?columns=minute(time),count()&level=error.\n\
    A long answer ends with the URI of its next part.";

pub(super) fn definition() -> Tool {
    let about = "Such as docs:///guide.md?grep=install, a filled-in template, or a path such as src/a.go:10-20.";
    let arguments = json!({ "uri": { "type": "string", "description": about } });
    super::define("read", DESCRIPTION, arguments, &["uri"])
}

/// What a call reads: its URI or path, with every other argument as a view.
pub(super) fn uri(arguments: &JsonObject) -> Result<String> {
    let mut arguments = Arguments::new(arguments);
    let missing = || Error::invalid("`read` needs `uri`; the `list` tool shows what there is");
    let mut uri = arguments.take_uri()?.ok_or_else(missing)?;
    let is_file = uri
        .split('?')
        .next()
        .and_then(|path| path.rsplit('/').next())
        .is_some_and(|name| name.contains('.'));
    let mut add = |name: &str, value: &str| {
        uri += &format!(
            "{}{}={}",
            if uri.contains('?') { '&' } else { '?' },
            uri_data(name),
            uri_data(value)
        );
    };
    let mut first = arguments.take(&["start_line", "startLine"])?;
    let mut last = arguments.take(&["end_line", "endLine", "head"])?;
    // Other tools read a file by `offset` and `limit`, which count lines.
    if is_file && first.is_none() && arguments.has("offset") {
        let start = arguments.take_number("offset")?.unwrap_or(1).max(1);
        let count = arguments.take_number("limit")?;
        (first, last) = (
            Some(start.to_string()),
            count.map(|count| start.saturating_add(count).saturating_sub(1).to_string()),
        );
    }
    if first.is_some() || last.is_some() {
        add("lines", &format!("{}-{}", first.as_deref().unwrap_or("1"), last.unwrap_or_default()));
    }
    for argument in arguments.rest() {
        match argument? {
            ("where", filters) => filters.iter().for_each(|filter| add("where", filter)),
            (name @ ("lines" | "pages"), ends) if ends.len() <= 2 => add(name, &ends.join("-")),
            (name, items) => add(name, &items.join(",")),
        }
    }
    Ok(uri)
}

/// Sets `meant` if the call has a path, and not a URI.
pub(super) async fn call(
    live: &Live,
    call: Call,
    arguments: &JsonObject,
    meant: &OnceLock<String>,
) -> Result<Vec<ContentBlock>> {
    let read =
        async |uri: &str| live.read(uri, call.clone(), |limits| super::budget(limits, uri)).await;
    let mut uri = uri(arguments)?;
    let mut outcome = read(&uri).await;
    if let Some(other) = outcome.as_ref().err().and_then(Error::meant) {
        uri = meant.get_or_init(|| other.to_owned()).clone();
        outcome = read(&uri).await;
    }
    let mut reply = outcome?;
    // A path is taken to be in the main folder, so say if it was found in another.
    let is_elsewhere = |uri: &String| {
        let catalog = live.catalog().for_call(call.clone());
        catalog
            .sources()
            .find(|one| one.holds_files())
            .is_some_and(|main| !uri.starts_with(&main.mount.to_string()))
    };
    if meant.get().is_some_and(is_elsewhere) {
        reply.notices.push(format!("This is {uri}"));
    }
    if live.catalog().for_call(call.clone()).skills().source_rooted_at(&uri).is_some() {
        reply.notices.push(format!("For what each skill is for, use the `list` tool on {uri}"));
    }
    let parts = &reply.parts;
    let text_size = |part: &Part| if let Data::Text(text) = &part.data { text.len() } else { 0 };
    if parts.len() > 1 && parts.iter().map(text_size).sum::<usize>() > live.catalog().limits().tool
    {
        return Err(Error::invalid(format!(
            "its {} items do not fit the `tool` limit of one result; read them one by one, or without as=raw",
            parts.len()
        )));
    }
    Ok(blocks::from_reply(&uri, reply))
}
