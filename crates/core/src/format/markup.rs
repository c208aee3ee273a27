//! Markdown, reStructuredText and AsciiDoc, which need no conversion.

use super::{Evidence, Format, FormatKind, Input, Probe};
use crate::content::Markup;
use crate::limits::MAX_WHOLE;
use crate::{Cancel, Content, Document, Result};

pub(crate) struct LightMarkup;

fn markup_of(probe: &Probe) -> Option<Markup> {
    let by_name = probe.type_of_name.unwrap_or_default();
    let is_in = |media_type: &str| {
        Markup::ALL.into_iter().find(|one| media_type.starts_with(one.media_type()))
    };
    is_in(&probe.mime_type).or_else(|| is_in(by_name)).filter(|_| probe.is_text)
}

impl Format for LightMarkup {
    fn kind(&self) -> FormatKind {
        FormatKind::Outlined
    }

    fn recognise(&self, probe: &Probe) -> Option<Evidence> {
        markup_of(probe).map(|_| Evidence::Name)
    }

    fn open(&self, input: Input, _: &Cancel) -> Result<Content> {
        let (text, notices) = input.text(None, MAX_WHOLE, "split it into several")?;
        let (pages, markup) = (vec![text.into()], markup_of(&input.probe).unwrap_or_default());
        Ok(Content::Document(Document { pages, markup, notices, ..Document::default() }))
    }
}
