//! `resourcery read`.

use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};

use resourcery_core::{Data, Json, Part, format_size};
use resourcery_server::contents_json;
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
    let (uri, notices) = for_each_part(server, uri, collect).await?;
    Ok(json!({ "contents": contents_json(&uri, merge_parts(parts), notices) }))
}

/// Writes the content. With `add_newline`, text that lacks a final newline gets one.
pub(super) async fn print(server: &Connection, uri: &str, add_newline: bool) -> Outcome {
    let (_, notices) = for_each_part(server, uri, |part| write(&part, add_newline)).await?;
    notices.iter().for_each(|notice| tracing::info!("note: {}", printable(notice)));
    Ok(())
}

/// Calls `on_part` for each item and its later parts, in order. Returns the URI that was read, and
/// the notices, except those that only point to a next part.
async fn for_each_part(
    server: &Connection,
    uri: &str,
    mut on_part: impl FnMut(Part) -> Outcome,
) -> Outcome<(String, Vec<String>)> {
    let (uri, first) = match server.read_meant(uri).await {
        (uri, Ok(reply)) => (uri, reply),
        (uri, Err(error)) => return Err(server.explain(&uri, error).await),
    };
    let mut followed = HashSet::new();
    let mut notices = first.notices;
    let mut pending: Vec<Part> = first.parts.into_iter().rev().collect();
    let mut joiner = JsonJoiner::default();
    while let Some(mut part) = pending.pop() {
        let next = part.next.clone();
        joiner.apply(&mut part);
        on_part(part)?;
        let Some(next) = next else { continue };
        notices.retain(|notice| !notice.contains(&next));
        let reply = server.client.read(&next).await?;
        if !followed.insert(next) {
            return Err(Failure::new("the server's parts go round in a circle"));
        }
        pending.extend(reply.parts.into_iter().rev());
        notices.extend(reply.notices);
    }
    let mut seen = HashSet::new();
    notices.retain(|notice| seen.insert(notice.clone()));
    Ok((uri, notices))
}

/// Each part of a list of rows, and each page of an API, is a separate JSON document. This joins
/// arrays into one array, and puts any other value on its own line.
#[derive(Default)]
struct JsonJoiner {
    /// `Some` while an array is open, and `Some(true)` once that array has an element.
    has_element: Option<bool>,
    /// Whether the parts are pieces of one text.
    is_within_text: bool,
}

impl JsonJoiner {
    fn apply(&mut self, part: &mut Part) {
        let Data::Text(text) = &mut part.data else { return };
        let has_next = part.next.is_some();
        let may_join = !self.is_within_text && (has_next || self.has_element.is_some());
        let is_value = may_join && part.mime_type.ends_with("json") && Json::is_valid(text);
        // A JSON Lines file that has a JSON media type is split at line ends, and is not joined.
        let is_cut_at_line =
            part.next.as_ref().is_some_and(|next| next.contains("_part=") && text.ends_with('\n'));
        let elements = text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        self.is_within_text = has_next
            && (!is_value || is_cut_at_line)
            && part.next.as_ref().is_some_and(|next| next.contains("_part="));
        match (
            elements.filter(|_| is_value && !is_cut_at_line).map(str::trim),
            self.has_element.take(),
        ) {
            (Some(elements), open) => {
                let start = match open {
                    None => "[",
                    Some(true) if !elements.is_empty() => ",\n",
                    Some(_) => "",
                };
                self.has_element = has_next.then_some(open == Some(true) || !elements.is_empty());
                *text = format!("{start}{elements}{}", if has_next { "" } else { "]" });
            }
            (None, Some(_)) => text.insert_str(0, "]\n"),
            (None, None) if is_value && !text.ends_with('\n') => text.push('\n'),
            (None, None) => {}
        }
    }
}

/// Merges each text item with its later parts.
fn merge_parts(parts: Vec<Part>) -> Vec<Part> {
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

fn write(part: &Part, add_newline: bool) -> Outcome {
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
            let lacks_newline = part.next.is_none() && !text.is_empty() && !text.ends_with('\n');
            write!(out, "{text}{}", if add_newline && lacks_newline { "\n" } else { "" })?;
        }
    }
    Ok(out.flush()?)
}
