//! `as=text`: a document as Markdown. Content that is text already stays as it is.

use super::view::{Args, Needs, View};
use crate::masked::{Context, Masked};
use crate::{Result, media};

pub(super) static VIEW: View =
    View { needs: Needs::Document, ..View::conversion("text", media::MARKDOWN, apply) };

fn apply(content: Masked, _: &Args, cx: &mut Context) -> Result<Masked> {
    match content {
        Masked::Bytes(file)
            if !file.is_text()?
                || file.may_be_markup(cx.formats)?
                || file.document_kind(cx.formats)?.is_some() =>
        {
            file.open_document(cx).map(Masked::Document)
        }
        other => Ok(other),
    }
}
