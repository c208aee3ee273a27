//! `as=meta` of an item.

use serde_json::{Value, json};

use super::subject::Subject;
use super::{Request, Views, document, item};
use crate::{Item, Reply, Result, timestamp};

pub(super) fn render(subject: Subject, views: &Views, request: &Request) -> Result<Reply> {
    let mut meta = json!({
        "mimeType": subject.mime_type,
        "size": subject.item.body.size(),
        "lastModified": subject.item.modified.and_then(timestamp),
    });
    let mut notices = Vec::new();
    match facts(subject, views, request) {
        Ok(Value::Object(facts)) => facts
            .into_iter()
            .filter(|(_, fact)| !fact.is_null())
            .for_each(|(name, fact)| meta[name] = fact),
        Ok(_) => {}
        Err(error) => {
            notices.push(request.mask(&format!("What its format knows is left out: {error}")))
        }
    }
    item::render_made(Item { notices, ..Item::json(meta.to_string()) }, views, request)
}

/// What the format knows.
fn facts(subject: Subject, views: &Views, request: &Request) -> Result<Value> {
    let Ok(converter) = request.conversions.converter() else { return Ok(Value::Null) };
    if subject.document.is_some() {
        let document = document::open(subject, views, request)?;
        return Ok(json!({ "title": document.title, "pages": document.page_count() }));
    }
    let body = subject.item.body;
    let size = body.size();
    converter.media_facts(&subject.mime_type, body.into_reader(), size)
}
