//! Rendering rows: in parts that are each valid JSON, or whole for a view of their lines.

use serde_json::json;

use super::params::{Form, Views};
use super::part::Position;
use super::{Request, item, witness};
use crate::{Data, Error, Item, Reply, Result, Rows, RowsPart, media};

pub(super) fn render(rows: &dyn Rows, views: &Views, request: &Request) -> Result<Reply> {
    match views.form {
        Some(Form::Meta) => {
            let meta = json!({ "mimeType": media::JSON });
            item::render_made(Item::json(meta.to_string()), views, request)
        }
        Some(form) if form.needs_folder() => Err(item::not_a_folder()),
        _ if views.selection.is_all() => part(rows, request),
        _ => {
            let Reply { parts, notices, .. } = part(rows, &request.whole())?;
            let json = parts.iter().map(|part| String::from_utf8_lossy(part.data.as_bytes()));
            let lines = Item { notices, ..Item::text(json.collect::<String>()) };
            item::render_made(lines.with_type(media::PLAIN), views, request)
        }
    }
}

fn part(rows: &dyn Rows, request: &Request) -> Result<Reply> {
    let after = match request.resume {
        None => None,
        Some(Position::Rows(after)) => Some(after.as_slice()),
        Some(_) => return Err(witness::changed()),
    };
    let (budget, masker) = (request.budget.text, request.masker.as_ref());
    let fetch = |budget| {
        let part = request.cancel.wait_for(rows.part(after, budget, masker))?;
        Ok::<_, Error>((part.json.len(), part.masked(masker)))
    };
    let (mut unmasked_size, mut part) = fetch(budget)?;
    // Markers may be longer than what they stand for.
    while part.json.len() > budget && part.json.contains('\n') {
        (unmasked_size, part) = fetch(unmasked_size * budget / part.json.len())?;
    }
    let RowsPart { json, next, notices } = part;
    let next = next.map(|next| request.link(Position::Rows(next))).transpose()?;
    Ok(Reply { notices, ..Reply::of(media::JSON, Data::Text(json), next) })
}
