//! The documents that a URI selects, as JSON Lines or as a log.

use std::sync::Arc;

use jiff::Timestamp;
use resourcery_core::{
    Cancel, Entries, Error, Focus, Item, LazyText, OpenedLog, OpenedText, PLAIN_TYPE, Paging,
    Result, Syntax, Wanted, format_size, token,
};
use resourcery_loglines::{Format, Zone};
use serde::{Deserialize, Serialize};

use super::hits::{Order, PAGE_SIZE, Selection};
use super::indices::Indices;
use super::log::HitLog;
use crate::logs::filter::Query;

/// The text that one read fetches. The rest is on further pages.
const MAX_TEXT_BYTES: usize = 16 * 1024 * 1024;
/// About how many entries make up the margin that masking needs.
const MARGIN_ENTRIES: u64 = 100;
const PAGE_SUBJECT: &str = "opensearch page";

pub(super) struct Documents {
    indices: Arc<Indices>,
    query: Query,
    /// For a page after the first: the time of the first read, and where the page starts.
    page: Option<(i64, Vec<u8>)>,
}

/// What lets a later part see the same entries. Both are in milliseconds.
#[derive(Serialize, Deserialize)]
struct Anchor {
    /// What an age such as `15m` counts from.
    now: i64,
    /// The time of the newest entry, if entries are counted from the end.
    newest: Option<i64>,
}

impl Documents {
    pub(super) fn new(indices: Arc<Indices>, query: Query, paging: &Paging) -> Result<Self> {
        let is_timeless = !indices.clock.is_mapped && !indices.mapping.0.is_empty();
        if is_timeless && query.at(Timestamp::now()).has_times() {
            return Err(Error::invalid(format!(
                "{}; drop `since`, `until` and the date",
                indices.no_times()
            )));
        }
        let forged =
            || Error::invalid("`_continue` is not valid; use the next URI exactly as it was given");
        let decode = |page| token::decode(PAGE_SUBJECT, page).ok_or_else(forged);
        Ok(Self { indices, query, page: paging.page.as_deref().map(decode).transpose()? })
    }

    /// With `is_pinned`, no later part has entries that are newer than the first part's.
    fn select(
        &self,
        anchor: Option<&[u8]>,
        is_pinned: bool,
        cancel: &Cancel,
    ) -> Result<(Selection, Anchor)> {
        let now = self.page.as_ref().map_or(Timestamp::now().as_millisecond(), |(now, _)| *now);
        let given = anchor.map(postcard::from_bytes).transpose().map_err(|_| Error::changed())?;
        let mut anchor = given.unwrap_or(Anchor { now, newest: None });
        let time = |millis| Timestamp::from_millisecond(millis).map_err(|_| Error::changed());
        let mut selection = Selection::new(self.indices.clone(), self.query.at(time(anchor.now)?));
        if is_pinned && anchor.newest.is_none() {
            anchor.newest = cancel.wait_for(selection.newest())?.map(Timestamp::as_millisecond);
        }
        if let Some(newest) = anchor.newest {
            selection.queries.push(self.indices.clock.not_after(time(newest)?));
        }
        Ok((selection, anchor))
    }

    /// One page of the text, and where the next starts. For a plain read, which fetches its page
    /// again for each part, that is a single request.
    fn forward(
        &self,
        selection: &Selection,
        wanted: Wanted,
        cancel: &Cancel,
    ) -> Result<(Item, Option<Vec<u8>>)> {
        let mut left = match wanted.focus {
            Focus::FirstLines(lines) => lines.saturating_add(MARGIN_ENTRIES),
            _ if wanted.bytes() < MAX_TEXT_BYTES as u64 => 1,
            _ => u64::MAX,
        };
        let size = if left == 1 { PAGE_SIZE } else { left.min(PAGE_SIZE as u64) as usize };
        let (mut text, mut from) = (Vec::new(), self.page.clone().map(|(_, from)| from));
        let mut last = Timestamp::default();
        loop {
            let entries;
            (entries, from) =
                cancel.wait_for(selection.page(&Order::default(), from.as_deref(), size))?;
            left = left.saturating_sub(entries.list.len() as u64);
            last = entries.list.last().and_then(|entry| entry.time).unwrap_or(last);
            text.extend(entries.text);
            if from.is_none() || left == 0 || text.len() >= MAX_TEXT_BYTES {
                break;
            }
        }
        let is_cut = from.is_some() && left > 0;
        let mut item = item(text, selection);
        item.notices.extend(
            is_cut.then(|| cut_notice(&format!("up to {last}"), "the next URI or `since`")),
        );
        Ok((item, from.filter(|_| is_cut || wanted.focus == Focus::Start)))
    }
}

/// The end of the text, and whether that is all of it.
fn backward(selection: &Selection, mut wanted: Wanted, cancel: &Cancel) -> Result<(Item, bool)> {
    let (mut pages, mut size, mut from) = (Vec::<Entries>::new(), 0, None::<Vec<u8>>);
    let is_short = wanted.is_from_end() && selection.is_exact();
    while pages.is_empty() || (from.is_some() && !wanted.is_met() && size < MAX_TEXT_BYTES) {
        let count = if is_short { wanted.lines() + MARGIN_ENTRIES } else { u64::MAX };
        let page =
            selection.page(Order::FROM_END, from.as_deref(), count.min(PAGE_SIZE as u64) as usize);
        let (entries, next) = cancel.wait_for(page)?;
        from = next;
        entries.list.iter().rev().for_each(|entry| wanted.subtract(1, entry.range().len() as u64));
        size += entries.text.len();
        pages.push(entries);
    }
    let first = pages.iter().rev().find_map(|page| page.list.first()?.time).unwrap_or_default();
    let mut item = item(pages.into_iter().rev().flat_map(|page| page.text).collect(), selection);
    if from.is_some() && !wanted.is_met() {
        let until = first.checked_add(jiff::SignedDuration::from_millis(1)).unwrap_or(first);
        item.notices.push(cut_notice(&format!("from {first} on"), &format!("until={until}")));
    }
    Ok((item, from.is_none()))
}

fn cut_notice(piece: &str, rest: &str) -> String {
    format!(
        "Only the entries {piece} were read, since they are over the limit of {}. For the rest, use {rest}. To have the cluster search all entries, use where=message.like.*TEXT*&order=-time instead of `grep` and `tail`.",
        format_size(MAX_TEXT_BYTES as u64)
    )
}

fn item(text: Vec<u8>, selection: &Selection) -> Item {
    let notices = selection.notices(text.is_empty());
    let item = Item::text(String::from_utf8_lossy(&text)).with_type(PLAIN_TYPE);
    Item { syntax: Some(Syntax::Log), notices, ..item }
}

fn encoded(anchor: &Anchor) -> Vec<u8> {
    postcard::to_allocvec(anchor).unwrap_or_default()
}

impl LazyText for Documents {
    fn open(&self, wanted: Wanted, anchor: Option<&[u8]>, cancel: &Cancel) -> Result<OpenedText> {
        let is_from_end = wanted.focus == Focus::End;
        let (selection, anchor) = self.select(anchor, is_from_end, cancel)?;
        let (item, is_whole) = match is_from_end {
            true => backward(&selection, wanted, cancel)?,
            false => {
                let (item, next) = self.forward(&selection, wanted, cancel)?;
                let next_page = next
                    .map(|from| token::encode(PAGE_SUBJECT, &(anchor.now, from)))
                    .transpose()?;
                let is_whole = next_page.is_none() && wanted.focus == Focus::Start;
                (Item { next_page, ..item }, is_whole)
            }
        };
        Ok(OpenedText { item, is_whole, anchor: encoded(&anchor) })
    }

    fn open_log(&self, anchor: Option<&[u8]>, cancel: &Cancel) -> Result<OpenedLog> {
        let (selection, anchor) = self.select(anchor, true, cancel)?;
        Ok(OpenedLog { log: Arc::new(HitLog::new(selection)), anchor: encoded(&anchor) })
    }

    fn format(&self) -> Format {
        Format::in_zone(Zone::utc())
    }

    fn answers_questions(&self) -> bool {
        true
    }
}
