//! Fingerprints of answers, for telling whether one has changed without re-reading a large source.
//!
//! An answer that is cheap to make is made and hashed, which is exact. For the rest, the version of
//! the body stands in, which errs on the side of an update. In between is `grep` on a large file
//! that has only grown, as logs do: there, just the new bytes are searched.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;
use std::time::Instant;

use super::grep::{Grep, Place};
use super::text::Text;
use super::{Conversions, Form, Request, Resolved, Shape, Views};
use crate::limits::MAX_WHOLE;
use crate::{
    Body, Budget, Error, Item, Lazy, Opened, Reply, Result, Rows, Uri, Wanted, blocking, hash,
    is_young,
};

/// The most of a body that is read again to see whether it has changed.
const EXACT_SIZE: u64 = 1024 * 1024;
/// `lines` and `tail` are cheap up to this many lines, however large the body.
const EXACT_LINES: u64 = 10_000;
/// How much of each end of a body shows that it has only grown.
const SAMPLE: u64 = 4096;

/// What one look at a resource found.
#[derive(Clone, Debug, Default)]
pub(crate) struct Print {
    digest: u64,
    /// The size of the answer, if `digest` is the hash of all of it.
    exact_size: Option<usize>,
    /// Where a body under `grep` ended.
    end: Option<End>,
    /// Those of the members of a bundle that is too large to hash, by their keys.
    members: HashMap<u32, Print>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct End {
    size: u64,
    version: Option<crate::Version>,
    /// Of the first and the last bytes.
    sample: u64,
    /// Of the views, which a new config may have changed.
    views: u64,
}

/// What a client was given.
pub(crate) struct Served {
    print: Print,
    is_error: bool,
    is_plainly_whole: bool,
    budget: usize,
}

impl Served {
    pub(crate) fn new(outcome: &Result<Reply>, budget: Budget) -> Self {
        let print = outcome.as_ref().map_or_else(Print::of_error, Print::of_reply);
        let is_plainly_whole =
            outcome.as_ref().map_or_else(Error::is_not_found, |reply| reply.notices.is_empty());
        Self { print, is_error: outcome.is_err(), is_plainly_whole, budget: budget.text }
    }
}

impl Print {
    pub(crate) fn of(value: impl Hash) -> Self {
        Self { digest: hash(value), ..Self::default() }
    }

    pub(crate) fn of_error(error: &Error) -> Self {
        Self { exact_size: Some(0), ..Self::of(error.kind() as u8) }
    }

    fn of_reply(reply: &Reply) -> Self {
        let parts: Vec<_> = reply
            .parts
            .iter()
            .map(|part| (&part.uri, &part.mime_type, part.data.as_bytes()))
            .collect();
        Self {
            exact_size: Some(parts.iter().map(|(.., bytes)| bytes.len()).sum()),
            ..Self::of(parts)
        }
    }

    pub(crate) fn differs_from(&self, other: &Self) -> bool {
        self.digest != other.digest
    }

    /// Whether a client was certainly given something other than this.
    pub(crate) fn contradicts(&self, served: &Served) -> bool {
        let Some(size) = self.exact_size else { return served.is_error && served.is_plainly_whole };
        let would_be_whole = !served.is_error && size <= served.budget / 2;
        (served.is_plainly_whole || would_be_whole) && self.differs_from(&served.print)
    }
}

impl Resolved {
    /// The print of the answer to `uri`, given that of the look before.
    pub(crate) async fn print(
        self,
        uri: Uri,
        previous: Option<Print>,
        conversions: Arc<Conversions>,
    ) -> Result<Print> {
        blocking(move |cancel| {
            self.print_with(
                &Request::new(&uri, Budget::WHOLE, &conversions, cancel),
                previous.as_ref(),
            )
        })
        .await
    }

    fn print_with(mut self, request: &Request, previous: Option<&Print>) -> Result<Print> {
        if let Shape::Rows(rows) = &self.shape {
            let rows = rows.clone();
            return self.print_rows(&*rows, request);
        }
        if let Shape::Lazy(text) = &self.shape {
            let text = text.clone();
            return self.print_lazy(&*text, request, previous);
        }
        let is_cheap = self.cost() <= EXACT_SIZE
            || (matches!(self.shape, Shape::Group(_)) && self.members_are_cheap());
        let views = hash(format!("{:?}", self.views));
        let (end, rough) = match (&mut self.shape, self.views.first()) {
            (Shape::Item(item), Some(innermost)) => {
                let end = innermost
                    .selection
                    .grep
                    .as_ref()
                    .filter(|_| !innermost.converts() && !item.prefers_text)
                    .map(|_| End::of(&mut item.body, views))
                    .transpose()?;
                (end, Some(hash((views, version_of(item, end.is_none())?, &item.mime_type))))
            }
            _ => (None, None),
        };
        if is_cheap {
            return match self.render(request) {
                Ok(reply) => Ok(Print { end, ..Print::of_reply(&reply) }),
                Err(error) if error.is_too_large() => {
                    Ok(rough.map_or_else(|| Print::of(Instant::now()), Print::of))
                }
                Err(error) => Err(error),
            };
        }

        match self.shape {
            Shape::Group(group) => {
                let mut members = HashMap::new();
                let mut digests = vec![views];
                for (index, member) in group.members.into_iter().enumerate() {
                    let key = member.key(index);
                    let before = previous.and_then(|previous| previous.members.get(&key));
                    let print =
                        member.content.and_then(|content| content.print_with(request, before));
                    let print = print.unwrap_or_else(|error| Print::of_error(&error));
                    digests.extend([u64::from(key), print.digest]);
                    members.insert(key, print);
                }
                Ok(Print { members, ..Print::of(digests) })
            }
            Shape::Item(item) => {
                let unchanged =
                    match (previous.and_then(|previous| previous.end), end, self.views.first()) {
                        (Some(before), Some(now), Some(views)) => matches_nothing_new(
                            item,
                            views,
                            before,
                            now,
                            &Request { masker: self.masker, ..request.clone() },
                        )?,
                        _ => false,
                    };
                let digest =
                    previous.filter(|_| unchanged).map_or(hash(rough), |previous| previous.digest);
                Ok(Print { digest, end, ..Print::default() })
            }
            _ => Ok(Print::of(Instant::now())),
        }
    }

    /// Such a text changes at its end, so of a long one that is hashed, with the version of its start.
    fn print_lazy(
        self,
        text: &dyn Lazy,
        request: &Request,
        previous: Option<&Print>,
    ) -> Result<Print> {
        let views = self.views.first().cloned().unwrap_or_default();
        let wanted = match views.only_tail() {
            Some(lines) => Wanted::last(lines),
            None if views.is_plain() => Wanted::last(EXACT_LINES),
            None => Wanted::ALL,
        };
        let Opened { mut item, is_whole, .. } = text.open(wanted, None, request.cancel)?;
        if views.is_plain() && !is_whole {
            let (start, size) = (item.body.version().map(|version| version.file), item.body.size());
            return Ok(Print::of((start, size, sample(&mut item.body, size)?)));
        }
        Self { shape: Shape::Item(item), ..self }.print_with(request, previous)
    }

    /// Few rows are hashed. Of many, the first are, and their version stands in for the rest.
    fn print_rows(self, rows: &dyn Rows, request: &Request) -> Result<Print> {
        let first = request.cancel.wait_for(rows.part(None, EXACT_SIZE as usize, None))?;
        if first.next.is_some() {
            let version = request.cancel.wait_for(rows.version())?;
            return Ok(Print::of((format!("{:?}", self.views), first.json, version)));
        }
        let reply = match self.views.iter().all(Views::is_plain) {
            true => Self { shape: Shape::Item(Item::json(first.json)), ..self }.render(request),
            false => self.render(request),
        };
        Ok(Print::of_reply(&reply?))
    }

    /// Roughly how many bytes of bodies it takes to make the answer.
    fn cost(&self) -> u64 {
        match (&self.shape, self.views.first()) {
            (Shape::Item(item), Some(views)) => {
                if is_bounded(views) {
                    0
                } else {
                    item.body.size()
                }
            }
            (Shape::Group(group), _) => {
                group.members.iter().flat_map(|member| &member.content).map(Self::cost).sum()
            }
            (Shape::Rows(_) | Shape::Lazy(_), _) => MAX_WHOLE as u64,
            _ => 0,
        }
    }

    /// Whether hashing member by member would read as much as hashing the whole.
    fn members_are_cheap(&self) -> bool {
        let Shape::Group(group) = &self.shape else { return self.cost() <= EXACT_SIZE };
        self.cost() <= MAX_WHOLE as u64 / 2
            && group.members.iter().flat_map(|member| &member.content).all(Self::members_are_cheap)
    }
}

/// Whether these views read only a little, however large the body.
fn is_bounded(views: &Views) -> bool {
    let selection = &views.selection;
    let lines_read = match (selection.lines, &selection.grep) {
        (Some(lines), _) => lines.last,
        (None, None) => selection.tail,
        (None, Some(_)) => None,
    };
    views.form == Some(Form::Meta)
        || (!views.converts() && lines_read.is_some_and(|lines| lines <= EXACT_LINES))
}

/// Something that differs whenever the content may. If `is_wary`, it also differs from anything
/// later while the version is too young to be trusted.
pub(crate) fn version_of(item: &mut Item, is_wary: bool) -> Result<u64> {
    let Some(version) = item.body.version() else {
        // A body without a version is in memory already.
        return Ok(hash(item.body.read(0..item.body.size())?));
    };
    let is_young = is_wary && is_young(item.modified);
    Ok(hash((version, item.body.size(), is_young.then(Instant::now))))
}

impl End {
    fn of(body: &mut Body, views: u64) -> Result<Self> {
        Ok(Self {
            size: body.size(),
            version: body.version(),
            sample: sample(body, body.size())?,
            views,
        })
    }
}

fn sample(body: &mut Body, size: u64) -> Result<u64> {
    Ok(hash([body.read(0..SAMPLE.min(size))?, body.read(size.saturating_sub(SAMPLE)..size)?]))
}

/// Whether the body has only grown since `before`, by nothing that shows in the output of `grep`.
fn matches_nothing_new(
    mut item: Item,
    views: &Views,
    before: End,
    now: End,
    request: &Request,
) -> Result<bool> {
    let is_same_file =
        before.version.zip(now.version).is_some_and(|(before, now)| before.file == now.file);
    if !is_same_file || before.views != now.views || now.size <= before.size {
        return Ok(is_same_file && before == now);
    }
    if sample(&mut item.body, before.size)? != before.sample {
        return Ok(false);
    }

    let head = item.body.head()?;
    let mut text = Text::new(item, &head, views, request);
    let context = views.context.unwrap_or(0);
    // The last line may have been unfinished, and a match before it may be owed context.
    let (from, _) = text.back(text.start..before.size, context + 1)?;
    let mut output_to = |end: u64| {
        let grep = Grep::new(
            views.selection.grep.as_deref().unwrap_or_default(),
            context,
            from..end,
            text.masker(),
        )?;
        grep.output(&mut text, Place::at(from, 1), EXACT_SIZE as usize)
    };
    let (old, new) = (output_to(before.size)?, output_to(now.size)?);
    Ok(new.next.is_none() && old.text == new.text)
}
