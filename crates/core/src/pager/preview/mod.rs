//! Typed content for the explorer, so that the page has no parser and guesses no format.
//!
//! A preview is the part that a plain read of the same URI gives, with its text replaced by a
//! [`Preview`] as JSON. `explorer/types.d.ts` has the same types. They may change in any version.

mod about;
mod data;
mod lines;
mod links;
mod markdown;
mod numbers;
mod patterns;

use about::{About, Describer};
use serde::Serialize;

use super::Pager;
use crate::masked::{Context, Masked, MaskedFile, MaskedText};
use crate::views::{Needs, Plan};
use crate::write::{self, Extent, Slice, Written};
use crate::{Cancel, Data, ErrorKind, FormatKind, Reply, Result, Uri};

/// A query parameter, such as `as=json`.
type View = (&'static str, String);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Preview {
    /// The size of the text that a model would get.
    bytes: usize,
    /// The view that was added to the URI, since people cannot read the content without it.
    added_view: Option<View>,
    about: About,
    numbers: numbers::Numbers,
    #[serde(flatten)]
    body: Body,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum Body {
    Lines(lines::Lines),
    Markdown { nodes: Vec<markdown::Node> },
    Table(data::Table),
    Json { root: data::Value },
    Folder { listing: serde_json::Value },
    Hits { answer: serde_json::Value },
}

impl Pager {
    pub(super) fn preview(&self, content: Masked, plan: &Plan, cancel: &Cancel) -> Result<Reply> {
        // A later part keeps the form that its next-URI has, but that of a bundle names no view.
        let may_add = plan.is_empty() && (self.from.is_none() || !self.members.is_empty());
        let (Masked::Bytes(file), true) = (&content, may_add) else {
            return self.preview_with(content, plan, None, cancel);
        };
        let attempt = || {
            let Some((name, value)) = readable_view(file, &mut self.context(cancel))? else {
                return Ok(None);
            };
            let (mut pager, mut plan) = (self.clone(), plan.clone());
            plan.join(Plan::parse(&self.uri, &[(name.to_owned(), value.clone())], &[], None)?);
            if self.members.is_empty() {
                pager.uri = pager.uri.with_param(name, &value);
            }
            pager
                .preview_with(Masked::Bytes(file.clone()), &plan, Some((name, value)), cancel)
                .map(Some)
        };
        let failure = match attempt() {
            Ok(Some(reply)) => return Ok(reply),
            Ok(None) => None,
            Err(error) if error.kind() == ErrorKind::Invalid => Some(file.mask.error(error)),
            Err(error) => return Err(error),
        };
        let stored = self.preview_with(content, plan, None, cancel);
        let Some(failure) = failure else { return stored };
        let mut reply = stored.map_err(|_| failure.clone())?;
        reply.notices.insert(0, format!("This is shown as it is stored, since {failure}"));
        Ok(reply)
    }

    fn preview_with(
        &self,
        content: Masked,
        plan: &Plan,
        added_view: Option<View>,
        cancel: &Cancel,
    ) -> Result<Reply> {
        self.render_with(content, cancel, |mut content, slice, cx| {
            if let Masked::Bytes(file) = &mut content {
                file.skips_wide_rows = true;
                file.set_encoding(plan.encoding);
            }
            let describer = Describer { plan, links: links::Links(&self.uri) };
            // The caller of an alias with views must learn nothing of what those leave out.
            let stored = (!plan.has_alias_views()).then(|| describer.stored(&content, cx));
            let has_plain_text = plan.writes_table()
                || matches!(&content, Masked::Bytes(file) if file.has_sheets(cx.formats)?);
            let content = plan.apply(content, cx)?;
            let about = stored.unwrap_or_else(|| describer.answer(&content, cx));
            let (written, body) = body_of(content, plan, has_plain_text, &self.uri, slice, cx)?;
            let Some(mut body) = body else { return Ok(written) };
            if let Body::Table(table) = &mut body {
                table.entry_uris = patterns::entry_uris(table, &self.uri, about.has_entries());
            }
            let (bytes, numbers) = (written.data.as_bytes().len(), numbers::of(&body));
            let preview = Preview { bytes, added_view, about, numbers, body };
            let json = serde_json::to_string(&preview).unwrap_or_default();
            Ok(Written { data: Data::Text(json), ..written })
        })
    }
}

/// The view that turns `file` into what people can read, if it needs one.
fn readable_view(file: &MaskedFile, cx: &mut Context) -> Result<Option<View>> {
    let inner = file.decompressed(cx.formats, cx.cancel)?;
    let (is_compressed, file) = (inner.is_some(), inner.as_ref().unwrap_or(file));
    let as_view = |name: &str| Ok(Some(("as", name.to_owned())));
    if let Some(first) = file.sheets(cx)?.into_iter().next() {
        return Ok(Some(("sheet", first)));
    } else if file.document_kind(cx.formats)?.is_some() {
        return if file.prefers_text() { Ok(None) } else { as_view("text") };
    }
    // Prose with a comma in each line looks like CSV, so only a name or a type makes a table.
    let is_rows = match file.named_data_kind(cx.formats)? {
        Some(FormatKind::Table) => !file.is_json_log(cx.formats, cx.cancel)?,
        Some(_) => {
            file.mime_type()?.contains("json") && file.probe()?.text().trim_start().starts_with('[')
        }
        None => false,
    };
    match (is_rows && file.size() > 0, is_compressed && file.is_text()?) {
        (true, _) => as_view("json"),
        (false, true) => as_view("text"),
        (false, false) => Ok(None),
    }
}

/// Writes one part of `content`, and types it unless it is a blob.
fn body_of(
    content: Masked,
    plan: &Plan,
    has_plain_text: bool,
    uri: &Uri,
    slice: Slice,
    cx: &mut Context,
) -> Result<(Written, Option<Body>)> {
    let content = match content {
        Masked::Bytes(file) => match file.auto_convert(false, cx)? {
            Some(document) => Masked::Document(document),
            None => Masked::Bytes(file),
        },
        other => other,
    };
    let text = match &content {
        Masked::Text(text) => Some(text.clone()),
        Masked::Bytes(file) => Some(MaskedText::of(file.clone())),
        Masked::Document(document) => Some(MaskedText::of(document.to_file())),
        _ => None,
    };
    let shape = data::Shape::of(&content);
    let first_line = lines::FirstLine::of(&content, plan);
    let mut written = match content {
        Masked::Text(text) if text.selection.tail.is_some() && slice.from.is_none() => {
            write_end(text, slice, cx)?
        }
        other => write::part(other, slice, cx)?,
    };
    let extent = std::mem::take(&mut written.extent);
    let Data::Text(part) = &written.data else { return Ok((written, None)) };
    let first_line = match extent {
        Extent::Rows { columns, rows } => {
            let body = shape.body(part, columns, &rows, uri)?;
            return Ok((written, Some(body)));
        }
        Extent::Lines { first } => first_line.resolve(first, slice.from.is_none()),
        Extent::Unknown => None,
    };

    let is_all_lines = text.as_ref().is_none_or(|text| text.selection.is_all());
    let is_source = plan.needs(Needs::Original);
    let is_whole = is_all_lines && slice.from.is_none() && written.next.is_none();
    let json = || data::Value::parse(part).filter(|_| written.mime_type.contains("json"));
    let body = if let Some(root) = (is_whole && !is_source).then(json).flatten() {
        Body::Json { root }
    } else if written.mime_type == crate::media::MARKDOWN && !is_source {
        // What is around a slice tells whether it starts in a table or a block of code.
        let may_look_around = !is_whole && (is_all_lines || !plan.ends_with_alias_view());
        let file = text.as_ref().and_then(MaskedText::file).filter(|_| may_look_around);
        let around = file.map(|file| markdown::whole_text(file, cx)).transpose()?.flatten();
        Body::Markdown {
            nodes: markdown::nodes(part, first_line, around.as_deref(), has_plain_text),
        }
    } else {
        Body::Lines(lines::Lines::new(part, &written.mime_type, first_line, text.as_ref(), cx)?)
    };
    Ok((written, Some(body)))
}

/// As many of a tail's last lines as fit in one part. Its first part would lack the newest.
fn write_end(mut text: MaskedText, slice: Slice, cx: &mut Context) -> Result<Written> {
    let (asked, notices) = (text.selection.tail.unwrap_or(1), cx.notices.clone());
    let mut count = asked;
    loop {
        text.selection.tail = Some(count);
        let written = write::part(Masked::Text(text.clone()), slice, cx)?;
        if written.next.is_none() || count == 1 {
            cx.notify((count < asked).then(|| {
                format!("The last {asked} lines are longer than one part, so this shows the last {count}.")
            }));
            return Ok(written);
        }
        let fitted = memchr::memchr_iter(b'\n', written.data.as_bytes()).count() as u64;
        count = (fitted.min(count) * 3 / 4).max(1);
        (cx.notices, cx.anchor) = (notices.clone(), None);
    }
}
