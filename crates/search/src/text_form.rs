//! `form=text`: a line for each hit, with the passages of the best hits below their lines.

use resourcery_core::{Content, Hit, Item, PLAIN_TYPE, Result, Uri};

use crate::answer::Found;
use crate::query::Cursor;
use crate::snippet;

/// Kept free for the notice that names the next page, besides the search's own URI.
const NEXT_NOTICE_BYTES: usize = 120;
/// A shorter piece of a passage says no more than its hit's line.
const MIN_EXCERPT_BYTES: usize = 240;
/// Kept free beside a passage, for the marks of what is cut from it.
const SLACK_BYTES: usize = 5;
/// The most that the best passage, and each other one, may take of the room, in hundredths.
const SHARES: (usize, usize) = (50, 30);

/// One page of at most `size` bytes with its notices, unless those or its first line are longer.
pub(crate) fn write(found: Found, size: usize, uri: &Uri, from: &Cursor) -> Result<Content> {
    let Found { hits, mut rest, gaps, notices, .. } = found;
    let notices = [gaps, notices].concat();
    let next_bytes = hits.iter().map(|(_, after)| after.order.len() * 4 / 3).max().unwrap_or(0);
    let reserved = notices.iter().map(|notice| notice.len() + 1).sum::<usize>()
        + NEXT_NOTICE_BYTES
        + next_bytes
        + uri.to_string().len();
    let (mut room, mut blocks) = (size.saturating_sub(reserved), Vec::<Vec<String>>::new());
    // A symbol's uses must leave room for the text of its definitions.
    let is_kind = |hit: &Hit, kind| hit.kind.as_deref() == Some(kind);
    let definitions = hits.iter().filter(|(hit, _)| is_kind(hit, Hit::DEFINITION));
    let texts = definitions.filter_map(|(hit, _)| hit.text.as_ref());
    let wanted: usize = texts.map(|text| text.len() + 2 * text.lines().count() + SLACK_BYTES).sum();
    let for_definitions = wanted.min(room * SHARES.0 / 100);
    for (hit, _) in &hits {
        let line = hit.to_string();
        let kept_free = if is_kind(hit, Hit::USE) { for_definitions } else { 0 };
        if line.len() + kept_free >= room && !blocks.is_empty() {
            rest = Some(hits[blocks.len() - 1].1.clone());
            break;
        }
        room = room.saturating_sub(line.len() + 1);
        blocks.push(vec![line]);
    }

    // A hit's second passage is worth as much as the first of the next hit.
    let shown = hits.iter().take(blocks.len()).enumerate();
    let mut passages = Vec::from_iter(shown.flat_map(|(at, (hit, _))| {
        [hit]
            .into_iter()
            .chain(&hit.also)
            .enumerate()
            .map(move |(own, passage)| (at + own, at, own, passage))
    }));
    passages.retain(|(.., passage)| passage.text.is_some());
    passages.sort_by_key(|(order, ..)| *order);
    let (whole, count) = (room, passages.len());
    for (place, (_, at, own, passage)) in passages.into_iter().enumerate() {
        let share = (whole * if place == 0 { SHARES.0 } else { SHARES.1 } / 100)
            .max(room / (count - place));
        let heading = (own > 0).then(|| format!("  also {}{}", passage.uri, page_of(passage)));
        let used = heading.as_ref().map_or(0, |line| line.len() + 1);
        let Some(text) = indented(passage, share.min(room).saturating_sub(used), own == 0) else {
            continue;
        };
        room -= used + text.len() + 1;
        blocks[at].extend(heading.into_iter().chain([text]));
    }

    let text = match (blocks.is_empty(), notices.is_empty()) {
        (true, _) if !from.is_start() => "There are no more hits in what was searched.".to_owned(),
        (true, true) => "Nothing matches. Try other words, or fewer.".to_owned(),
        (true, false) => "Nothing matches in what was searched.".to_owned(),
        // Pages may be printed one after another.
        (false, _) => blocks.concat().join("\n") + if rest.is_some() { "\n" } else { "" },
    };
    let next_page = rest.as_ref().map(Cursor::encode).transpose()?;
    Ok(Content::Bytes(Item { notices, next_page, ..Item::text(text).with_type(PLAIN_TYPE) }))
}

fn page_of(hit: &Hit) -> String {
    hit.page.map(|page| format!(" (page {page})")).unwrap_or_default()
}

/// The passage of `hit` in less than `room`, indented by two spaces and no more. `None` if it adds
/// nothing to the hit's line, or does not fit.
fn indented(hit: &Hit, room: usize, has_line: bool) -> Option<String> {
    let text = hit.text.as_ref().filter(|text| !has_line || text.trim() != hit.snippet)?;
    let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let common = lines.clone().filter(|line| *line != "…").map(indent).min().unwrap_or(0);
    // The owner of a method, or the heading of a later paragraph, is not in the passage itself.
    let section = hit.section.as_ref().filter(|name| hit.kind.is_none() && !text.contains(*name));
    let label = section.map(|name| format!("  [{name}]\n")).unwrap_or_default();
    let text = Vec::from_iter(lines.map(|line| format!("  {}", &line[common.min(indent(line))..])))
        .join("\n");
    let room = room
        .checked_sub(label.len() + SLACK_BYTES)
        .filter(|room| *room >= MIN_EXCERPT_BYTES.min(text.len()))?;
    let kept = snippet::excerpt(&text, &hit.snippet, room)?;
    let kept = Vec::from_iter(kept.lines().map(|line| if line == "…" { "  …" } else { line }));
    Some(label + &kept.join("\n"))
}
