//! The `list` tool.

use std::sync::OnceLock;

use resourcery_core::{
    Budget, Catalog, Error, FolderEntry, Globs, Mounted, Resource, Result, Uri, is_container_name,
};
use rmcp::model::{JsonObject, Tool};
use serde_json::json;

use super::arguments::Arguments;
use super::lines::{line, resource_line};
use super::{budget, overview};

/// The most files of a glob, over all of its pages.
const MAX_MATCHES: usize = 20_000;
/// No line is shorter.
const MIN_LINE_BYTES: usize = 12;

pub(super) fn definition() -> Tool {
    let about = "A folder, a glob such as src/**/*.go, or the start of the URIs wanted. Omit for an overview.";
    let arguments =
        json!({ "uri": { "type": "string", "description": about }, "page": { "type": "integer" } });
    super::define("list", "Tell what this server holds, or what is in one folder.", arguments, &[])
}

/// What is to be listed, and the page, counted from 1.
pub(super) fn parse(arguments: &JsonObject) -> Result<(Option<String>, usize)> {
    let mut arguments = Arguments::new(arguments);
    let uri = match (arguments.take_uri()?, arguments.take(&["glob", "pattern"])?) {
        (Some(base), Some(glob)) if base.ends_with('/') => Some(base + &glob),
        (Some(base), Some(glob)) => Some(format!("{base}/{glob}")),
        (uri, glob) => uri.or(glob),
    };
    let page = arguments.take_number("page")?.unwrap_or(1).max(1);
    arguments.finish(
        "`list` takes `uri` and `page`. For all that is below a folder, give a glob such as src/**",
    )?;
    Ok((uri, page))
}

/// Sets `meant` if the call has a path, and not a URI.
pub(super) async fn call(
    catalog: &Catalog,
    arguments: &JsonObject,
    meant: &OnceLock<String>,
) -> Result<String> {
    let (mut uri, page) = match parse(arguments)? {
        (None, 1) => return Ok(overview::write(catalog).await),
        (None, page) => return Ok(listed(catalog, |_| true).await?.page(catalog, page - 1, page)),
        (Some(uri), page) => (uri, page),
    };
    if let Some(source) = catalog.skills().source_rooted_at(&uri) {
        return Ok(skills(catalog, source).await?.page(catalog, page, page));
    } else if let Some((base, pattern)) = Globs::split_base(&uri) {
        return Ok(matching(catalog, base, pattern, page).await?.page(catalog, page, page));
    }
    let read = async |uri: &str| {
        catalog.read_as_folder(uri, Budget { image: None, ..budget(catalog.limits(), uri) }).await
    };
    let mut reply = read(&uri).await;
    if let Some(other) = reply.as_ref().err().and_then(Error::meant) {
        uri = meant.get_or_init(|| other.to_owned()).clone();
        reply = read(&uri).await;
    }
    if let Ok(reply) = &reply
        && let Some(entries) = reply.folder_entries()
    {
        let describe = |entry: &FolderEntry| {
            line(
                entry.uri.as_ref().unwrap_or(&entry.name),
                Some(&entry.mime_type),
                entry.size,
                None,
            ) + "\n"
        };
        let lines: String = entries.iter().map(describe).collect();
        return Ok(match reply.next() {
            Some(next) => format!("{lines}There are more entries. For the next, list {next}"),
            None if lines.is_empty() && reply.notices.is_empty() => {
                "The folder is empty.".to_owned()
            }
            None => lines + &reply.notices.join("\n"),
        });
    }
    let is_damaged =
        is_container_name(&uri) && reply.as_ref().is_err_and(|error| !error.is_not_found());
    let Some(prefix) = Uri::parse(&uri).ok().filter(|_| !is_damaged) else {
        return reply.map(|_| String::new());
    };
    let mut below = listed(catalog, |uri| uri.starts_with(&prefix)).await?;
    below
        .notices
        .retain(|notice| notice == CAPPED || notice.contains(&format!(" {}:", prefix.scheme())));
    match reply {
        _ if !below.lines.is_empty() => Ok(below.page(catalog, page, page)),
        Ok(_) => Ok(format!("{uri} is not a folder; use the `read` tool.")),
        Err(error) if error.is_not_found() && !below.notices.is_empty() => Err(Error::new(
            error.kind(),
            format!(
                "{error}\nResources below it may exist, since the list is not complete. {}",
                below.notices.join("\n")
            ),
        )),
        Err(error) => Err(error),
    }
}

const CAPPED: &str = "There is more. List a folder or a glob, or read a folder with ?as=tree.";

#[derive(Default)]
struct Listing {
    lines: Vec<String>,
    /// What the lines lack.
    notices: Vec<String>,
}

impl Listing {
    /// The lines of the page with this `number`, which the caller knows as `shown`.
    fn page(self, catalog: &Catalog, number: usize, shown: usize) -> String {
        let (room, mut used, mut current) = (budget(catalog.limits(), "").text, 0, 1);
        let mut page = Vec::new();
        for line in self.lines {
            if used > 0 && used + line.len() >= room {
                (current, used) = (current + 1, 0);
            }
            used += line.len() + 1;
            if current > number {
                page.push(format!(
                    "There is more. For the next, list again with page={}.",
                    shown + 1
                ));
                return page.join("\n");
            }
            page.extend((current == number).then_some(line));
        }
        page.extend((page.is_empty() && shown > 1).then(|| "There is no such page.".to_owned()));
        [page, self.notices].concat().join("\n")
    }
}

/// Each skill with its description, which says when to use it.
async fn skills(catalog: &Catalog, source: &Mounted) -> Result<Listing> {
    let (skills, notice) = catalog.skills().describe_all(source).await?;
    let lines = skills.iter().map(|(uri, about)| line(uri, None, None, about.as_deref()));
    let advice = match skills.is_empty() {
        true => format!("It has no skills. For its files, list {}**", source.mount),
        false => "Read a skill's SKILL.md to use it. Paths in it start at its folder.".to_owned(),
    };
    Ok(Listing { lines: lines.collect(), notices: notice.into_iter().chain([advice]).collect() })
}

fn template_line(template: &Resource) -> String {
    format!("Template: {}", resource_line(template))
}

/// The templates and the listed resources that are wanted.
async fn listed(catalog: &Catalog, is_wanted: impl Fn(&Uri) -> bool) -> Result<Listing> {
    let is_wanted = |one: &Resource| Uri::parse(&one.uri).is_ok_and(|uri| is_wanted(&uri));
    let templates = catalog.lister().templates().await.into_iter().filter(is_wanted);
    let lines = templates.map(|template| template_line(&template)).collect();
    let (mut listing, mut cursor) = (Listing { lines, notices: Vec::new() }, None);
    loop {
        let page = catalog.lister().list(cursor.as_deref()).await?;
        listing
            .lines
            .extend(page.resources.into_iter().filter(is_wanted).map(|one| resource_line(&one)));
        listing
            .notices
            .extend(page.notice.into_iter().chain(page.is_capped.then(|| CAPPED.to_owned())));
        listing.notices.dedup();
        cursor = page.next;
        if cursor.is_none() {
            return Ok(listing);
        }
    }
}

/// The files that match `pattern` below `base`, or else the listed resources that do.
async fn matching(catalog: &Catalog, base: &str, pattern: &str, page: usize) -> Result<Listing> {
    let needed = page.saturating_mul(catalog.limits().tool / MIN_LINE_BYTES + 1).min(MAX_MATCHES);
    let (files, mut notices) = catalog.lister().matching(base, pattern, needed).await?;
    notices.extend(
        (files.len() == MAX_MATCHES)
            .then(|| format!("Only the first {MAX_MATCHES} are listed. Narrow the glob.")),
    );
    let line = |one: &Resource| match one.uri.contains('{') {
        true => template_line(one),
        false => resource_line(one),
    };
    let mut listing = Listing { lines: files.iter().map(line).collect(), notices };
    if listing.lines.is_empty() {
        let deeper = format!("{}**/{pattern}", if base == "." { "" } else { base });
        let is_deeper =
            !catalog.lister().matching(base, &format!("**/{pattern}"), 1).await?.0.is_empty();
        let advice = if is_deeper {
            format!(" For those in deeper folders, list {deeper}")
        } else {
            String::new()
        };
        listing.notices.insert(0, format!("Nothing matches.{advice}"));
    }
    Ok(listing)
}
