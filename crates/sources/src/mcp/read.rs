//! Reading one resource of a mounted server.

use std::collections::HashSet;

use resourcery_core::{
    Body, Content, Data, Error, Item, JSON_TYPE, Part, Reply, Request, Result, format_size,
    valid_uri,
};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::address::path_of;
use super::directory::Directory;
use super::server::{Connection, MAX_MESSAGE};
use crate::dot_segments::has_dot_segment;
use crate::mcp_client::Client;

/// The most parts that are joined of another Resourcery's answer.
const MAX_PARTS: usize = 10_000;
const FOLDER_START: &str = r#"{"entries":["#;

pub(super) fn allows(request: &Request, path: &[String]) -> bool {
    request.allows(&Vec::from_iter(path.iter().map(String::as_str)))
}

pub(super) async fn read(connection: &Connection, request: &Request<'_>) -> Result<Content> {
    let Connection { client, directory, subscriptions, .. } = connection;
    let path = directory.query_routes.get(request.route).cloned().unwrap_or_else(|| request.path());
    let has_query = || {
        request.uri.query().iter().any(|(name, _)| {
            request.vars.get(name).is_some() || request.route.contains(&format!("?{name}="))
        })
    };
    let is_template = directory.templates.contains_key(request.route);
    let listed = directory.listed(&path).filter(|_| !is_template || !has_query());
    let uri = match listed {
        Some(_) if !allows(request, &path) => return Err(Error::not_found()),
        Some(listed) => listed.uri.clone(),
        None => {
            check_spelling(request, &path).map_err(Error::into_final)?;
            directory.unlisted_uri(&path, request.route, request.vars)
        }
    };
    if let Some(watch) = request.watch {
        subscriptions.watch(client, &uri, watch).await;
    }
    // The server has chosen among its own templates, so our other routes must not be tried.
    let reply = whole(client, &uri).await.map_err(Error::into_final)?;
    let folder = own_folder(&reply, directory, request);
    let Reply { mut parts, notices, .. } = reply;
    if let Some(text) = folder {
        parts[0].data = Data::Text(text);
    }
    if parts.is_empty() {
        let data = Data::Text(String::new());
        parts.push(Part { uri: None, mime_type: String::new(), data, next: None });
    }

    let (has_several, mut seen) = (parts.len() > 1, HashSet::new());
    let item = |Part { uri, mime_type, data, .. }| {
        let own = uri.and_then(|uri: String| place_of(directory, &uri));
        let (own_path, query) = own.clone().unwrap_or_else(|| (path.clone(), String::new()));
        // An item with another URI, such as a file of a folder, needs its own permission.
        (own.is_none() || allows(request, &own_path)).then_some(())?;
        let uri = request.mount.filter(|_| has_several && own.is_some());
        let uri = uri.map(|mount| valid_uri(&(mount.join(&own_path) + &query)));
        let listed = directory.listed(&own_path);
        let mime_type = Some(mime_type).filter(|name: &String| !name.is_empty());
        Some(Item {
            uri: uri.filter(|uri| seen.insert(uri.clone())),
            name: own_path.last()?.split('?').next()?.to_owned(),
            mime_type: mime_type.or_else(|| listed?.mime_type.clone()),
            ..match data {
                Data::Text(text) => Item::text(text),
                // A blob may hold text, which must be masked.
                Data::Blob(bytes) => Item::new(Body::bytes(bytes)),
            }
        })
    };
    let mut items = Vec::from_iter(parts.into_iter().filter_map(item));
    items.first_mut().ok_or_else(|| Error::not_found().into_final())?.notices = notices;
    Ok(if has_several { Content::Bundle(items) } else { Content::Bytes(items.remove(0)) })
}

/// Another Resourcery's folder, with our URIs and only what the caller may see. `list` shows its
/// entries as ours, where the server's own URIs would name nothing, or another source's files.
fn own_folder(reply: &Reply, directory: &Directory, request: &Request) -> Option<String> {
    reply.folder_entries().filter(|entries| !entries.is_empty())?;
    let mut folder: Value = serde_json::from_slice(reply.parts.first()?.data.as_bytes()).ok()?;
    let own = |mut entry: Value| {
        if let Some((path, _)) = entry["uri"].as_str().and_then(|uri| place_of(directory, uri)) {
            request.shows(&Vec::from_iter(path.iter().map(String::as_str))).then_some(())?;
            entry["uri"] = json!(request.mount.map(|mount| mount.join(&path)));
        }
        Some(entry.to_string())
    };
    let entries = Vec::from_iter(folder["entries"].as_array_mut()?.drain(..).filter_map(own));
    Some(format!("{FOLDER_START}{}]}}", entries.join(",\n")))
}

/// Our path and query for the URI of a content item.
fn place_of(directory: &Directory, uri: &str) -> Option<(Vec<String>, String)> {
    let (plain, query) = uri.split_at(uri.find('?').unwrap_or(uri.len()));
    let listed = directory.path_of_listed(uri).map(|path| (path, String::new()));
    listed.or_else(|| Some((path_of(plain)?, query.to_owned())))
}

/// Refuses a path that the server might take for another one than `allow` or an alias has seen.
fn check_spelling(request: &Request, path: &[String]) -> Result<()> {
    let refuse = |why: &str| Err(Error::not_found().because(why));
    if path.iter().any(|segment| has_dot_segment(segment)) {
        return refuse("`.` and `..` are not allowed as segments");
    } else if !request.is_restricted() && request.mount.is_some() {
        return Ok(());
    }
    // A server may join a value to a folder, where an absolute path would replace that folder.
    let is_absolute = |segment: &String| segment.is_empty() || segment.starts_with(['/', '\\']);
    let mut values = request.vars.iter().flat_map(|(_, value)| value.items());
    let pieces = Vec::from_iter(path.iter().flat_map(|segment| segment.split(['/', '\\'])));
    if path.iter().skip(2).any(is_absolute)
        || path.iter().any(|segment| segment.contains(char::is_control))
        || values.any(|value| has_dot_segment(value))
        || !request.allows(&pieces)
    {
        return refuse("the server might take this for a path that is not allowed");
    }
    Ok(())
}

/// Reads `uri`. Another Resourcery answers in parts, which are joined so that views see all of it.
async fn whole(client: &Client, uri: &str) -> Result<Reply> {
    let mut reply = client.read(uri).await?;
    let (mut size, mut count) = (reply.size(), 0);
    for part in &mut reply.parts {
        while let Some(next) = part.next.take() {
            reply.notices.retain(|notice| !notice.contains(&next));
            let Reply { parts, notices, .. } = client.read(&next).await?;
            let (Data::Text(text), Some(Part { data: Data::Text(more), next, .. })) =
                (&mut part.data, parts.into_iter().next())
            else {
                return Err(Error::failed("a later part of the server's answer is not text"));
            };
            (size, count) = (size + more.len(), count + 1);
            if size > MAX_MESSAGE || count > MAX_PARTS {
                let limit = format_size(MAX_MESSAGE as u64);
                return Err(Error::invalid(format!(
                    "the server's answer is over the limit of {limit} or {MAX_PARTS} parts"
                )));
            }
            // Each part of a table or a folder is a JSON document of its own.
            let is_wrapped = |(start, end): &(&str, &str)| {
                part.mime_type == JSON_TYPE
                    && text.strip_suffix(end).is_some_and(|rows| rows.ends_with('}'))
                    && more.strip_prefix(start).is_some_and(|rows| rows.starts_with('{'))
                    && serde_json::from_str::<IgnoredAny>(&more).is_ok()
            };
            let wrapper = [("[", "]"), (FOLDER_START, "]}")].into_iter().find(is_wrapped);
            if let Some((_, end)) = wrapper {
                text.replace_range(text.len() - end.len().., ",\n");
            }
            *text += &more[wrapper.map_or(0, |(start, _)| start.len())..];
            part.next = next;
            let new =
                Vec::from_iter(notices.into_iter().filter(|one| !reply.notices.contains(one)));
            reply.notices.extend(new);
        }
    }
    Ok(reply)
}
