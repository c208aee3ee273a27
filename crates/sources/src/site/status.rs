//! Saying how old a copy is, and what it lacks.

use std::time::{Instant, SystemTime};

use resourcery_core::{CopyStatus, Progress, format_size, lock};

use super::crawl::max_addresses;
use super::index::{Reason, TextKind};
use super::lists::MAX_LISTS;
use super::mirror::{MAX_TEXT_BYTES, Mirror};

/// How many failed pages are named. A model pays for every byte.
const MAX_NAMED: usize = 3;

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Such as `3 hours ago`.
pub(super) fn ago(time: SystemTime) -> String {
    let minutes = (time.elapsed().unwrap_or_default().as_secs() / 60) as usize;
    match minutes {
        0 => "less than a minute ago".to_owned(),
        1..120 => count(minutes, "minute") + " ago",
        120..2880 => count(minutes / 60, "hour") + " ago",
        _ => count(minutes / (24 * 60), "day") + " ago",
    }
}

/// `fetching_since` must have been taken before this call, so that no page counts as there too soon.
pub(super) fn of(mirror: &Mirror, fetching_since: Option<Instant>) -> CopyStatus {
    let state = lock(&mirror.state);
    let (index, outage) =
        (&state.index, state.outage.as_ref().filter(|_| fetching_since.is_none()));
    let (mut pages, mut scripted, mut unchecked) = (0, 0, 0);
    for (_, record, text) in index.listed("") {
        pages += 1;
        scripted += usize::from(text.kind == TextKind::Scripted);
        unchecked += usize::from(Some(record.checked) < index.began);
    }
    let with = |wanted: Reason| index.unfetched.values().filter(|(_, why)| *why == wanted).count();
    let known = pages + with(Reason::Pending);

    let mut gaps = Vec::new();
    gaps.extend(match outage {
        _ if index.completed.is_some() => None,
        // An empty copy cannot be read, and that error has the reason.
        Some(_) if pages == 0 => None,
        Some(error) => Some(format!(
            "Only {pages} of {} known pages were fetched before the site failed: {error}.",
            pages + index.unfetched.values().filter(|(_, why)| matches!(why, Reason::Pending | Reason::Failed(_))).count()
        )),
        None => Some(format!(
            "The site is still being fetched ({pages} of {known} known pages), so pages may be missing. \
             Ask again soon; `resourcery index` waits for all of it."
        )),
    });
    gaps.extend(match with(Reason::LeftOut) {
        0 => None,
        left if pages >= mirror.options.max_pages => Some(format!(
            "The copy stops at the limit of {}, with {} not followed. Raise `max_pages`, or narrow `url`.",
            count(mirror.options.max_pages, "page"),
            count(left, "link")
        )),
        _ if mirror.is_full(index.size()) => Some(format!(
            "The copy stops at the limit of {} of text. Narrow `url`.",
            format_size(MAX_TEXT_BYTES)
        )),
        left => Some(format!("The copy was full, so it has yet to follow {}.", count(left, "link"))),
    });
    gaps.extend(index.is_cut.then(|| {
        format!(
            "The site names more than the limit of {} addresses or {MAX_LISTS} sitemaps, so pages may be missing.",
            max_addresses(mirror)
        )
    }));
    let failures =
        Vec::from_iter(index.unfetched.values().filter_map(|(address, why)| match why {
            Reason::Failed(why) if outage.is_none() || index.completed == index.began => {
                Some((address, why))
            }
            _ => None,
        }));
    gaps.extend((!failures.is_empty()).then(|| {
        let named = failures.iter().take(MAX_NAMED).map(|(url, why)| format!("{url} ({why})"));
        let more = if failures.len() > MAX_NAMED { ", and others" } else { "" };
        let named = Vec::from_iter(named).join(", ");
        format!("{} could not be fetched: {named}{more}.", count(failures.len(), "page"))
    }));
    gaps.extend((scripted > 0).then(|| {
        format!("Scripts are not run, which leaves {} without text.", count(scripted, "page"))
    }));

    let age = index.completed.map(|time| {
        let mut age = format!("The copy of the site was fetched {}", ago(time));
        match with(Reason::Forbidden) {
            0 => {}
            forbidden => {
                age += &format!(", without {} that robots.txt forbids", count(forbidden, "page"))
            }
        }
        match with(Reason::Unlisted) {
            0 => {}
            unlisted => {
                age += &format!(
                    ". It lacks {} that the site does not list; `follow_links = true` adds such pages",
                    count(unlisted, "linked page")
                )
            }
        }
        match outage {
            Some(error) => format!("{age}. It cannot be refreshed: {error}."),
            None if fetching_since.is_some() => format!("{age}. It is being refreshed."),
            None => format!("{age}."),
        }
    });
    let progress = || Progress {
        done: (pages - unchecked) as u64,
        total: Some(known as u64).filter(|known| *known > 0),
        message: format!("Fetching {}", mirror.options.client.scope.root).into(),
    };
    let fetch = fetching_since.map(|began| (began, progress()));
    CopyStatus { fetch, gaps, age, has_failed: outage.is_some() }
}
