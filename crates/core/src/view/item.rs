//! Rendering one item: as text, as a blob, or as its metadata.

use serde_json::json;

use super::params::{Form, Views};
use super::part::Position;
use super::text::Text;
use super::{Request, lines};
use crate::{Data, Error, Item, Reply, Result, Syntax, format_size, media, timestamp};

pub(super) fn render(mut item: Item, views: &Views, request: &Request) -> Result<Reply> {
    let head = item.body.head()?;
    let is_text = views.encoding.is_some() || item.has_text(&head);
    let mime_type = item.type_if(is_text, &head);

    let notices = std::mem::take(&mut item.notices);
    let mut reply = match views.form {
        Some(Form::Meta) => {
            let meta = json!({
                "mimeType": mime_type,
                "size": item.body.size(),
                "lastModified": item.modified.and_then(timestamp),
            });
            render_made(Item::json(meta.to_string()), views, request)
        }
        Some(form) if form.needs_folder() => Err(not_a_folder()),
        _ if is_text => {
            let text = Text::new(item, &head, views, request);
            render_text(text, mime_type, views, request)
        }
        _ => render_blob(item, mime_type, views, request),
    }?;
    let mask = |notice: String| match &request.masker {
        Some(masker) => masker.mask(&notice, &Syntax::Prose),
        None => notice,
    };
    reply.notices.extend(notices.into_iter().map(mask));
    Ok(reply)
}

/// Renders text that the `as` of `views` has made, to which only the selection is left to apply.
pub(super) fn render_made(item: Item, views: &Views, request: &Request) -> Result<Reply> {
    let request = Request { masker: None, ..request.clone() };
    render(item, &Views { form: None, encoding: None, ..views.clone() }, &request)
}

pub(super) fn not_a_folder() -> Error {
    Error::invalid("`as=tree` and `as=stats` apply to a folder, which this is not; try `as=meta`")
}

fn render_text(
    mut text: Text,
    mime_type: String,
    views: &Views,
    request: &Request,
) -> Result<Reply> {
    let resume = match request.resume {
        None => None,
        Some(Position::Text(mark)) => Some(mark.clone()),
        Some(_) => return Err(super::witness::changed()),
    };
    let excerpt = lines::excerpt(&mut text, views, request.budget.text, resume)?;
    let mime_type =
        if views.selection.grep.is_some() { media::PLAIN.to_owned() } else { mime_type };
    let link = |mut mark: lines::Mark| {
        mark.anchor.clone_from(&request.anchor);
        request.link(Position::Text(mark))
    };
    let next = excerpt.next.map(link).transpose()?;
    Ok(Reply { notices: excerpt.notices, ..Reply::of(mime_type, Data::Text(excerpt.text), next) })
}

fn render_blob(
    mut item: Item,
    mime_type: String,
    views: &Views,
    request: &Request,
) -> Result<Reply> {
    if request.resume.is_some() {
        return Err(super::witness::changed());
    }
    if !views.selection.is_all() {
        return Err(Error::invalid(format!(
            "`lines`, `tail` and `grep` apply to text, and this is binary ({mime_type}); add \
             `encoding=utf-8` to treat it as text, or try `as=meta`"
        )));
    }
    let size = item.body.size();
    if size > request.budget.blob as u64 {
        return Err(Error::invalid(format!(
            "this is {} of binary content ({mime_type}), over the {} that the `blob` limit leaves \
             for it; try `as=meta`, or raise `blob` under [limits]",
            format_size(size),
            format_size(request.budget.blob as u64)
        )));
    }
    Ok(Reply::of(mime_type, Data::Blob(item.body.read(0..size)?), None))
}
