//! Parses and applies the `{date}`, `since`, `until` and `level` parameters.

use jiff::Timestamp;
use jiff::civil::Date;
use resourcery_core::{Error, Request, Result, parse_level};
use resourcery_loglines::{Level, Zone};

use crate::time_bound::TimeBound;

pub(crate) const STREAM_DESCRIPTION: &str =
    "Entries (add ?since=15m&until=TIME&level=warn&tail=N, or as=patterns) in a log";
pub(crate) const DAY_DESCRIPTION: &str = "The entries of one day, such as 2024-01-15, in a log";

/// Parses the key `timezone`.
pub(crate) fn zone(name: &str) -> Result<Zone> {
    Zone::named(name).ok_or_else(|| {
        Error::invalid(format!(
            "`timezone` must be such as Europe/Berlin, UTC or +05:30, but is `{name}`"
        ))
    })
}

/// The days from `last` back to `first`, as far as they are offered as completions for `date`.
#[cfg(any(feature = "cloudwatch", feature = "opensearch"))]
pub(crate) fn days(first: Date, last: Date) -> impl Iterator<Item = Date> {
    const MAX_DAYS: usize = 366;
    let backward = std::iter::successors(Some(last), |day| day.yesterday().ok());
    backward.take_while(move |day| *day >= first).take(MAX_DAYS)
}

/// The filter parameters of a URI. Relative times such as `15m` are not resolved yet.
#[derive(Clone, Default)]
pub(crate) struct Query {
    day: Option<(Timestamp, Timestamp)>,
    since: Option<TimeBound>,
    until: Option<TimeBound>,
    pub(crate) level: Option<Level>,
}

/// A [`Query`] with its relative times resolved.
#[derive(Clone, Copy, Default, Hash)]
pub(crate) struct Filter {
    pub(crate) since: Option<Timestamp>,
    /// Exclusive, so that adjacent time windows share no entry.
    pub(crate) until: Option<Timestamp>,
    pub(crate) level: Option<Level>,
}

impl Query {
    pub(crate) fn parse(request: &Request, zone: &Zone) -> Result<Self> {
        let bounds = |text: &str| {
            let date: Date = text.parse().ok().filter(|date: &Date| date.to_string() == text)?;
            Some((date, (zone.at(date.into())?, zone.at(date.tomorrow().ok()?.into())?)))
        };
        let day = request.vars.text("date").map(|text| {
            bounds(&text).ok_or_else(|| {
                Error::invalid(format!("the date must be such as 2024-01-15, but is `{text}`"))
            })
        });
        let (date, day) = day.transpose()?.unzip();
        let bound = |name: &str| {
            request
                .vars
                .text(name)
                .map(|text| TimeBound::parse(name, &text, date, zone))
                .transpose()
        };
        let level =
            request.vars.text("level").map(|word| parse_level("level", &word)).transpose()?;
        let query = Self { day, since: bound("since")?, until: bound("until")?, level };
        let given = Self { day: None, ..query.clone() }.at(Timestamp::now());
        if given.since.zip(given.until).is_some_and(|(since, until)| since > until) {
            return Err(Error::invalid("`since` is later than `until`; swap them"));
        }
        // Poll, because entries age out of a relative window without any file event.
        if [query.since, query.until].iter().any(|bound| matches!(bound, Some(TimeBound::Ago(_)))) {
            request.watch.iter().for_each(|watch| watch.poll());
        }
        Ok(query)
    }

    pub(crate) fn at(&self, now: Timestamp) -> Filter {
        let time = |bound: TimeBound| bound.at(now);
        let (start, end) = self.day.unzip();
        let until = self.until.map(time).into_iter().chain(end).min();
        Filter { since: self.since.map(time).max(start), until, level: self.level }
    }
}

impl Filter {
    pub(crate) fn has_times(&self) -> bool {
        self.since.is_some() || self.until.is_some()
    }

    pub(super) fn is_any(&self) -> bool {
        self.has_times() || self.level.is_some()
    }

    /// Why no entry has passed. `has_levels` says whether any that was read had a level.
    pub(crate) fn empty_notice(&self, has_levels: bool) -> &'static str {
        match self.level.is_some() && !has_levels {
            true => "No entry here has a level that can be read; try `grep` instead.",
            false => "There are no such entries.",
        }
    }

    #[inline]
    pub(super) fn keeps(&self, time: Option<Timestamp>, level: Option<Level>) -> bool {
        let is_in_time = time.is_some_and(|time| {
            self.since.is_none_or(|since| since <= time)
                && self.until.is_none_or(|until| time < until)
        });
        level >= self.level && (is_in_time || !self.has_times())
    }
}
