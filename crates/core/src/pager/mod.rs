//! The pager: it applies a plan to content, and cuts the result into parts that fit the budget.

mod bundle;
mod continuation;
mod fingerprint;
mod preview;
mod resolved;
#[cfg(test)]
mod tests;
mod typed_table;

use std::sync::Arc;

pub(crate) use continuation::Continuation;
pub use fingerprint::{Fingerprint, Served};
pub(crate) use resolved::{Bundle, Found, Member};
pub use resolved::{Resolved, Searchable};
pub use typed_table::{TypedTable, UnopenedTable};

use crate::call::ReserveBlob;
use crate::masked::{Context, Formats, Masked};
use crate::uri::PAGE_PARAM;
use crate::views::{Cost, Plan};
use crate::write::{self, Slice, Written};
use crate::{Budget, Cancel, Data, Error, Part, Reply, Result, Uri, blocking};

/// A request for one part of an answer.
#[derive(Clone)]
pub(crate) struct Pager {
    /// The URI that was read. Next-URIs are built on it.
    pub(crate) uri: Uri,
    pub(crate) budget: Budget,
    /// `None` for the first part.
    pub(crate) from: Option<Continuation>,
    pub(crate) reserve_blob: Option<ReserveBlob>,
    formats: Arc<Formats>,
    /// Whether the result feeds a further step, which needs all of it.
    is_whole: bool,
    /// Whether documents become Markdown even if no view asks for that.
    converts_documents: bool,
    /// The keys of the bundle members that have been entered.
    members: Vec<u32>,
}

impl Pager {
    pub(crate) fn new(uri: Uri, budget: Budget, formats: Arc<Formats>) -> Self {
        Self {
            uri,
            budget,
            from: None,
            reserve_blob: None,
            formats,
            is_whole: false,
            converts_documents: budget.image.is_some(),
            members: Vec::new(),
        }
    }

    pub(crate) fn whole(uri: Uri, formats: Arc<Formats>) -> Self {
        Self { is_whole: true, ..Self::new(uri, Budget::WHOLE, formats) }
    }

    pub(crate) async fn reply(self, resolved: Resolved) -> Result<Reply> {
        let mut reply = match self.is_quick(&resolved)? {
            true => self.render(resolved, &Cancel::default())?,
            false => Box::pin(blocking(move |cancel| self.render(resolved, cancel))).await?,
        };
        for part in &reply.parts {
            let subject = part.uri.as_deref().unwrap_or("This answer");
            let notice =
                |next| format!("{subject} is longer than one part. For the next, read {next}");
            reply.notices.extend(part.next.as_ref().map(notice));
        }
        Ok(reply)
    }

    /// The text of the answer's items, one after the other.
    pub(crate) async fn text(self, resolved: Resolved) -> Result<String> {
        let parts = self.reply(resolved).await?.parts.into_iter();
        let texts = parts
            .filter_map(|part| if let Data::Text(text) = part.data { Some(text) } else { None });
        texts.reduce(|all, text| all + "\n" + &text).ok_or_else(|| Error::invalid("it is not text"))
    }

    /// Whether rendering takes less time than handing the work to another thread would.
    fn is_quick(&self, resolved: &Resolved) -> Result<bool> {
        let Found::One(Masked::Bytes(file)) = &resolved.found else { return Ok(false) };
        let may_convert = file.prefers_text() || file.may_be_compressed();
        if self.budget.is_preview
            || !file.is_small()
            || may_convert
            || resolved.plan.cost() > Cost::Seek
        {
            return Ok(false);
        }
        Ok(self.budget.image.is_none()
            || (file.is_text()? && file.document_kind(&self.formats)?.is_none()))
    }

    fn render(&self, resolved: Resolved, cancel: &Cancel) -> Result<Reply> {
        let Resolved { found, plan, declared_type, .. } = resolved;
        let mut reply = match found {
            Found::Bundle(bundle) => self.bundle(bundle, plan, cancel)?,
            Found::One(_) if self.member_to_continue().is_some() => return Err(Error::changed()),
            Found::One(content) => self.render_one(content, &plan, cancel)?,
        };
        let first = reply.parts.first_mut().filter(|part| part.uri.is_none());
        if let Some((part, mime_type)) = first.zip(declared_type) {
            part.mime_type = mime_type;
        }
        Ok(reply)
    }

    /// The key of the next bundle member to enter, if the continuation lies within one.
    fn member_to_continue(&self) -> Option<u32> {
        self.from.as_ref()?.members.get(self.members.len()).copied()
    }

    fn context<'a>(&'a self, cancel: &'a Cancel) -> Context<'a> {
        let mut cx = Context::new(&self.formats, self.budget, cancel);
        cx.converts_documents = self.converts_documents;
        cx.reserve_blob = self.reserve_blob.clone();
        cx.is_later_part = self.from.is_some();
        cx.anchor = self.from.as_ref().and_then(|from| from.anchor.clone());
        cx
    }

    /// The context for `content`, which takes over the source's notices and its next page.
    fn context_for<'a>(&'a self, content: &mut Masked, cancel: &'a Cancel) -> Context<'a> {
        let mut cx = self.context(cancel);
        if let Masked::Bytes(file) = content {
            (cx.next_page, cx.notices) = (file.next_page().cloned(), file.take_notices());
        }
        cx.is_one_page =
            cx.next_page.is_some() || self.uri.query().iter().any(|(name, _)| name == PAGE_PARAM);
        cx
    }

    fn render_one(&self, content: Masked, plan: &Plan, cancel: &Cancel) -> Result<Reply> {
        if self.budget.is_preview {
            return self.preview(content, plan, cancel);
        }
        self.render_with(content, cancel, |content, slice, cx| {
            write::part(plan.apply(content, cx)?, slice, cx)
        })
    }

    /// The reply with the part that `write` makes of `content`.
    fn render_with(
        &self,
        mut content: Masked,
        cancel: &Cancel,
        write: impl FnOnce(Masked, Slice, &mut Context) -> Result<Written>,
    ) -> Result<Reply> {
        let (mut cx, mask) = (self.context_for(&mut content, cancel), content.mask().clone());
        let from = self.from.as_ref().map(|from| &from.position);
        let slice = Slice { from, room: self.budget.text, is_whole: self.is_whole };
        let written = write(content, slice, &mut cx).map_err(|error| mask.error(error))?;

        let (members, anchor) = (self.members.clone(), cx.anchor.take());
        let next = written.next.map(|position| Continuation { members, anchor, position });
        let mut next = next.map(|next| next.uri(&self.uri)).transpose()?;
        match cx.next_page.take() {
            Some(_) if !self.members.is_empty() => {
                cx.notices.push("This is its first page. For the rest, read it alone.".to_owned())
            }
            Some(page) => next = next.or_else(|| Some(self.uri.on_page(&page).to_string())),
            None => {}
        }
        let part = Part { uri: None, mime_type: written.mime_type, data: written.data, next };
        Ok(Reply { parts: vec![part], notices: cx.notices, ..Reply::default() })
    }
}
