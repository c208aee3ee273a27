//! `resourcery read`.

use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};

use resourcery_core::{Data, JSON_TYPE, Part, format_size};
use resourcery_server::client::to_json;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{Connection, Failure, Outcome, print_json, printable};

pub(super) async fn run(server: &Connection, uri: &str, is_json: bool) -> Outcome {
    if is_json {
        return print_json(&as_json(server, uri).await?);
    }
    print(server, uri, io::stdout().is_terminal()).await
}

pub(super) async fn as_json(server: &Connection, uri: &str) -> Outcome<Value> {
    let mut parts = Vec::new();
    let collect = |part| {
        parts.push(part);
        Ok(())
    };
    let notices = each_part(server, uri, collect).await?;
    Ok(json!({ "contents": to_json(uri, joined(parts), notices) }))
}

/// Writes the content. If `ends_line`, text that lacks a final line end gets one.
pub(super) async fn print(server: &Connection, uri: &str, ends_line: bool) -> Outcome {
    let notices = each_part(server, uri, |part| write(&part, ends_line)).await?;
    notices.iter().for_each(|notice| tracing::info!("note: {}", printable(notice)));
    Ok(())
}

/// Gives `take` each item, followed by its later parts. Returns the notices that are not about those.
async fn each_part(
    server: &Connection,
    uri: &str,
    mut take: impl FnMut(Part) -> Outcome,
) -> Outcome<Vec<String>> {
    let first = match server.read(uri).await {
        Ok(reply) => reply,
        Err(error) => return Err(server.explain(uri, error).await),
    };
    let mut followed = HashSet::new();
    let mut notices = first.notices;
    let mut waiting: Vec<Part> = first.parts.into_iter().rev().collect();
    let mut is_array_open = false;
    while let Some(mut part) = waiting.pop() {
        let next = part.next.clone();
        is_array_open = splice_rows(&mut part, is_array_open);
        take(part)?;
        let Some(next) = next else { continue };
        notices.retain(|notice| !notice.contains(&next));
        let reply = server.client.read(&next).await?;
        if !followed.insert(next) {
            return Err(Failure::new("the server's parts go round in a circle"));
        }
        waiting.extend(reply.parts.into_iter().rev());
        notices.extend(reply.notices);
    }
    let mut seen = HashSet::new();
    notices.retain(|notice| seen.insert(notice.clone()));
    Ok(notices)
}

/// Each part of a list of rows is an array of its own. This drops the brackets where two meet, so
/// that they join to one array, and tells whether it leaves that array open.
fn splice_rows(part: &mut Part, is_open: bool) -> bool {
    let Data::Text(text) = &mut part.data else { return false };
    let is_whole_array = || {
        part.mime_type == JSON_TYPE
            && text.starts_with("[{")
            && text.ends_with("}]")
            && serde_json::from_str::<IgnoredAny>(text).is_ok()
    };
    let stays_open = part.next.is_some() && (is_open || is_whole_array());
    if stays_open {
        text.pop();
    }
    if let Some(rest) = text.strip_prefix('[').filter(|_| is_open) {
        *text = if rest.starts_with('{') { format!(",\n{rest}") } else { rest.to_owned() };
    }
    stays_open
}

/// Makes one item of each text and its later parts.
fn joined(parts: Vec<Part>) -> Vec<Part> {
    let mut items: Vec<Part> = Vec::new();
    for part in parts {
        match (items.last_mut(), &part.data) {
            (Some(Part { data: Data::Text(text), next: next @ Some(_), .. }), Data::Text(more)) => {
                text.push_str(more);
                *next = part.next;
            }
            _ => items.push(part),
        }
    }
    items
}

fn write(part: &Part, ends_line: bool) -> Outcome {
    let mut out = io::stdout().lock();
    match &part.data {
        Data::Blob(bytes) if out.is_terminal() => {
            let size = format_size(bytes.len() as u64);
            tracing::info!(
                "note: {size} of {} is not shown on a terminal; redirect it to a file",
                printable(&part.mime_type)
            );
        }
        Data::Blob(bytes) => out.write_all(bytes)?,
        Data::Text(text) => {
            let lacks_end = part.next.is_none() && !text.is_empty() && !text.ends_with('\n');
            write!(out, "{text}{}", if ends_line && lacks_end { "\n" } else { "" })?;
        }
    }
    Ok(out.flush()?)
}
