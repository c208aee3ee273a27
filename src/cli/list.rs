//! `resourcery list`.

use std::io::{self, IsTerminal, Write};

use resourcery_core::{Budget, Globs, Limits, Uri, format_size, is_container_name};
use serde_json::{Value, json};

use super::style::{Column, DIM, PLAIN, URI, print_table};
use super::{Connection, Outcome, print_json, printable};

pub(super) async fn run(
    server: &Connection,
    uri: Option<&str>,
    templates: bool,
    as_json: bool,
) -> Outcome {
    let items = match uri {
        Some(uri) if !templates => items_below(server, uri).await?,
        _ => listed_items(server, uri, templates).await?,
    };
    if as_json {
        return print_json(&Value::Array(items));
    }
    if items.is_empty() {
        tracing::info!(
            "There is nothing to list.{}",
            if templates { "" } else { " Try --templates." }
        );
    }
    print(&items)
}

/// What matches a glob, the entries of a folder, or else the listed resources that start with `uri`.
async fn items_below(server: &Connection, uri: &str) -> Outcome<Vec<Value>> {
    if let Some((base, pattern)) = Globs::split_base(uri)
        && let Some(catalog) = server.local_catalog()
        && let (found, notices) = catalog.lister().matching(base, pattern, usize::MAX).await?
        && !found.is_empty()
    {
        notices.iter().for_each(|notice| tracing::info!("{}", printable(notice)));
        return Ok(found
            .iter()
            .filter(|one| !one.uri.contains('{'))
            .map(|file| json!({ "uri": file.uri, "mimeType": file.metadata.mime_type, "size": file.facts.size }))
            .collect());
    }
    let (uri, mut reply) = server.read_meant(uri).await;
    let uri = &*uri;
    if let Some(catalog) = server.local_catalog().filter(|_| is_container_name(uri)) {
        let budget = Budget { text: Limits::MAX_WHOLE, ..catalog.limits().read_budget() };
        reply = Ok(catalog.read_as_folder(uri, budget).await?);
    }
    if let Ok(reply) = &reply
        && let Some(entries) = reply.folder_entries()
    {
        reply.notices.iter().for_each(|notice| tracing::info!("{}", printable(notice)));
        return Ok(entries.iter().map(|entry| json!(entry)).collect());
    }
    let items = match Uri::parse(uri) {
        Ok(_) => listed_items(server, Some(uri), false).await?,
        Err(_) => Vec::new(),
    };
    match reply {
        Err(error) if items.is_empty() => Err(server.explain(uri, error).await),
        _ => Ok(items),
    }
}

async fn listed_items(
    server: &Connection,
    prefix: Option<&str>,
    templates: bool,
) -> Outcome<Vec<Value>> {
    let mut listing = if templates {
        server.client.templates().await?
    } else {
        server.client.resources().await?
    };
    listing.notice.iter().for_each(|notice| tracing::info!("{}", printable(notice)));
    if listing.is_capped {
        tracing::info!(
            "The server lists only its first {} resources. List a folder to see all that is in it.",
            listing.items.len()
        );
    }
    if let Some(prefix) = prefix.map(Uri::parse).transpose()? {
        listing
            .items
            .retain(|item| Uri::parse(uri_or_name(item)).is_ok_and(|uri| uri.starts_with(&prefix)));
    }
    Ok(listing.items)
}

fn uri_or_name(item: &Value) -> &str {
    ["uri", "uriTemplate", "name"].iter().find_map(|key| item[key].as_str()).unwrap_or_default()
}

/// Prints a table on a terminal. In a pipe, prints tab-separated columns with sizes in bytes.
fn print(items: &[Value]) -> Outcome {
    let is_terminal = io::stdout().is_terminal();
    let row = |item: &Value| {
        let text = |key: &str| printable(item[key].as_str().unwrap_or_default());
        let size = item["size"]
            .as_u64()
            .map(|size| if is_terminal { format_size(size) } else { size.to_string() });
        [
            printable(uri_or_name(item)),
            text("mimeType"),
            size.unwrap_or_default(),
            text("description"),
        ]
    };
    let rows: Vec<[String; 4]> = items.iter().map(row).collect();
    if is_terminal {
        let column = |heading, style| Column { heading, style, is_number: heading == "SIZE" };
        let columns = [
            column("URI", URI),
            column("TYPE", DIM),
            column("SIZE", DIM),
            column("DESCRIPTION", PLAIN),
        ];
        return Ok(print_table(columns, &rows)?);
    }
    let lines: String = rows.iter().map(|row| row.join("\t") + "\n").collect();
    Ok(io::stdout().write_all(lines.as_bytes())?)
}
