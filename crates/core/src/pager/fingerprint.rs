//! Fingerprints, which tell whether an answer has changed without re-reading a large source.
//!
//! An answer that is cheap to make is made and hashed, which is exact. For any other, the version
//! of the content is used, which may cause a needless update. For `grep` on a large file that has
//! only grown, as logs do, only the new bytes are searched.

use std::collections::HashMap;
use std::hash::Hash;
use std::time::Instant;

use super::Pager;
use super::resolved::{Bundle, Found, Resolved};
use crate::limits::MAX_WHOLE;
use crate::masked::{LinePlace, Masked, MaskedFile, MaskedTable, MaskedText, Selection};
use crate::views::Cost;
use crate::write::{self, Slice};
use crate::{Budget, Cancel, Error, Focus, Reply, Result, Version, Wanted, hash};

/// The most bytes that are read again to see whether they have changed.
const EXACT_SIZE: u64 = 1024 * 1024;
/// `lines` and `tail` are cheap up to this many lines, however large the file.
const EXACT_LINES: u64 = 10_000;
/// How many of a log's last lines each poll fetches from a store.
const REMOTE_LINES: u64 = 500;

#[derive(Clone, Debug, Default)]
pub struct Fingerprint {
    pub digest: u64,
    /// The size of the answer, if `digest` is the hash of all of it.
    exact_size: Option<usize>,
    /// Present for a file whose lines are tested, as by `grep`.
    end: Option<FileEnd>,
    /// For a bundle that is too large to hash, the fingerprint of each member by its key.
    members: HashMap<u32, Fingerprint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct FileEnd {
    size: u64,
    version: Version,
    sample: u64,
    /// The hash of the plan, which a new config may have changed.
    plan: u64,
}

/// What a client was given.
pub struct Served {
    digest: u64,
    is_error: bool,
    /// Whether the client certainly got all of the answer.
    is_complete: bool,
    budget: usize,
}

impl Served {
    pub fn new(outcome: &Result<Reply>, budget: Budget) -> Self {
        let given = outcome.as_ref().map_or_else(Fingerprint::of_error, Fingerprint::of_reply);
        let is_complete =
            outcome.as_ref().map_or_else(Error::is_not_found, |reply| reply.notices.is_empty());
        Self { digest: given.digest, is_error: outcome.is_err(), is_complete, budget: budget.text }
    }
}

impl Fingerprint {
    pub(crate) fn of(value: impl Hash) -> Self {
        Self { digest: hash(value), ..Self::default() }
    }

    pub(crate) fn of_error(error: &Error) -> Self {
        Self { exact_size: Some(0), ..Self::of(error.kind() as u8) }
    }

    fn of_reply(reply: &Reply) -> Self {
        let parts =
            reply.parts.iter().map(|part| (&part.uri, &part.mime_type, part.data.as_bytes()));
        Self { exact_size: Some(reply.size()), ..Self::of(Vec::from_iter(parts)) }
    }

    /// Whether the client was certainly given a different answer.
    pub fn contradicts(&self, served: &Served) -> bool {
        let Some(size) = self.exact_size else { return served.is_error && served.is_complete };
        let would_be_complete = !served.is_error && size <= served.budget / 2;
        (served.is_complete || would_be_complete) && self.digest != served.digest
    }
}

impl Pager {
    /// The fingerprint of the answer, given the `previous` one. It may block.
    pub(crate) fn fingerprint(
        &self,
        resolved: Resolved,
        previous: Option<&Fingerprint>,
        cancel: &Cancel,
    ) -> Result<Fingerprint> {
        Fingerprinter { pager: self, previous, cancel }.of(resolved)
    }
}

struct Fingerprinter<'a> {
    pager: &'a Pager,
    previous: Option<&'a Fingerprint>,
    cancel: &'a Cancel,
}

impl Fingerprinter<'_> {
    fn of(&self, resolved: Resolved) -> Result<Fingerprint> {
        match &resolved.found {
            Found::One(Masked::Table(table)) => return self.of_table(table.clone(), resolved),
            Found::One(Masked::Text(text)) => return self.of_lazy_text(text.clone(), resolved),
            _ => {}
        }
        let plan = hash(&resolved.plan);
        let text = self.selected_text(&resolved)?.filter(|text| text.selection.tests_lines());
        let (mut end, mut rough) = (None, hash(Instant::now()));
        if let Some(file) = resolved.file() {
            if let Some(version) = file.version().filter(|_| text.is_some()) {
                let size = file.size();
                end = Some(FileEnd { size, version, sample: file.sample(size)?, plan });
            }
            rough = if end.is_some() { hash(end) } else { hash((plan, file.stamp()?)) };
        }
        if self.is_cheap(&resolved) {
            return match self.pager.render(resolved, self.cancel) {
                Ok(reply) => Ok(Fingerprint { end, ..Fingerprint::of_reply(&reply) }),
                Err(error) if error.is_too_large() => Ok(Fingerprint::of(rough)),
                Err(error) => Err(error),
            };
        } else if let Found::Bundle(bundle) = resolved.found {
            return Ok(self.of_members(bundle, plan));
        }
        if let Some(previous @ Fingerprint { end: Some(before), .. }) = self.previous
            && let Some((now, text)) = end.zip(text)
            && self.has_no_new_match(&text, *before, now)?
        {
            rough = previous.digest;
        }
        Ok(Fingerprint { digest: rough, end, ..Fingerprint::default() })
    }

    fn of_members(&self, bundle: Bundle, plan: u64) -> Fingerprint {
        let (mut members, mut digests) = (HashMap::new(), vec![plan]);
        for (index, member) in bundle.members.into_iter().enumerate() {
            let key = member.key(index);
            let previous = self.previous.and_then(|previous| previous.members.get(&key));
            let own = member.content.and_then(|content| Self { previous, ..*self }.of(content));
            let own = own.unwrap_or_else(|error| Fingerprint::of_error(&error));
            digests.extend([u64::from(key), own.digest]);
            members.insert(key, own);
        }
        Fingerprint { members, ..Fingerprint::of(digests) }
    }

    /// The text with its selection, if the first views only select lines. This reads very little.
    fn selected_text(&self, resolved: &Resolved) -> Result<Option<MaskedText>> {
        let content = match &resolved.found {
            Found::One(Masked::Bytes(file)) if !file.prefers_text() => Masked::Bytes(file.clone()),
            Found::One(Masked::Text(text)) => Masked::Text(text.clone()),
            _ => return Ok(None),
        };
        let mut cx = self.pager.context(self.cancel);
        let plan = Some(resolved.plan.first_step()).filter(|plan| plan.cost() < Cost::Convert);
        let viewed = plan.map(|plan| plan.apply(content, &mut cx)).transpose()?;
        Ok(if let Some(Masked::Text(text)) = viewed { Some(text) } else { None })
    }

    /// Roughly how many bytes must be read to make the answer.
    fn cost(&self, resolved: &Resolved) -> u64 {
        match &resolved.found {
            Found::One(Masked::Bytes(_)) if resolved.plan.starts_with_meta() => 0,
            Found::One(Masked::Bytes(file)) if file.size() <= EXACT_SIZE => file.size(),
            Found::One(Masked::Bytes(file)) => match self.selected_text(resolved) {
                Ok(Some(text)) if reads_few_lines(&text.selection) => 0,
                _ => file.size(),
            },
            Found::One(Masked::Table(_) | Masked::Text(_)) => MAX_WHOLE as u64,
            _ => resolved.found_members().map(|member| self.cost(member)).sum(),
        }
    }

    /// A bundle of cheap members is cheap too: hashing them one by one would read just as much.
    fn is_cheap(&self, resolved: &Resolved) -> bool {
        let limit = if resolved.members().is_empty() { EXACT_SIZE } else { MAX_WHOLE as u64 / 2 };
        self.cost(resolved) <= limit && resolved.found_members().all(|member| self.is_cheap(member))
    }

    /// Logs only grow: for a long one, hash its tail and the identity of its first file.
    fn of_lazy_text(&self, text: MaskedText, resolved: Resolved) -> Result<Fingerprint> {
        if text.answers_questions() && resolved.plan.cost() == Cost::Convert {
            let reply = self.pager.render(resolved, self.cancel)?;
            let answer = Fingerprint::of_reply(&reply);
            if reply.parts.iter().all(|part| part.next.is_none()) {
                return Ok(answer);
            }
            let (end, _) = text.open_part(Wanted::last(1), &mut self.pager.context(self.cancel))?;
            return Ok(Fingerprint::of((answer.digest, end.sample(end.size())?)));
        }
        let selection = self.selected_text(&resolved)?.map(|text| text.selection);
        let is_plain = selection.as_ref().is_some_and(Selection::is_all);
        let has_lines = selection.as_ref().filter(|selection| selection.lines.is_some());
        let all = Wanted::all(has_lines.map_or(Focus::End, Selection::focus));
        let tail = selection.and_then(|selection| selection.only_tail());
        let end = if text.answers_questions() { REMOTE_LINES } else { EXACT_LINES };
        let wanted = tail.or(is_plain.then_some(end)).map_or(all, Wanted::last);
        let (file, is_whole) = text.open_part(wanted, &mut self.pager.context(self.cancel))?;
        if is_plain && !is_whole {
            let identity = file.version().map(|version| version.file);
            return Ok(Fingerprint::of((identity, file.size(), file.sample(file.size())?)));
        } else if resolved.plan.cost() == Cost::Convert && file.size() <= EXACT_SIZE {
            // A table of entries is made from the log, and not from its text.
            return Ok(Fingerprint::of_reply(&self.pager.render(resolved, self.cancel)?));
        }
        self.of(with_file(resolved, file))
    }

    /// A small table is hashed. For a large one, hash the first rows and the table's version.
    fn of_table(&self, table: MaskedTable, mut resolved: Resolved) -> Result<Fingerprint> {
        let Self { pager, cancel, .. } = self;
        let slice = Slice { from: None, room: EXACT_SIZE as usize, is_whole: false };
        let first = write::part(Masked::Table(table.clone()), slice, &mut pager.context(cancel))?;
        if first.next.is_some() {
            let version = table.version(cancel)?.unwrap_or_else(|| hash(Instant::now()));
            return Ok(Fingerprint::of((&resolved.plan, first.data.as_bytes(), version)));
        } else if resolved.plan.is_plain() {
            resolved = with_file(resolved, first.into_file()?);
        }
        Ok(Fingerprint::of_reply(&pager.render(resolved, cancel)?))
    }

    /// Whether the file has only grown since `before`, by lines that the selection leaves out.
    fn has_no_new_match(&self, text: &MaskedText, before: FileEnd, now: FileEnd) -> Result<bool> {
        let file = text.open(self.cancel)?;
        let is_same_file = (before.version.file, before.plan) == (now.version.file, now.plan);
        if !is_same_file || now.size <= before.size || file.sample(before.size)? != before.sample {
            return Ok(before == now);
        }
        // The last line may have been unfinished, and a match before it may get more context.
        let mut reader = file.reader(self.cancel)?;
        let context = text.selection.scanner(0..0).context;
        let (offset, _) = reader.back(reader.start..before.size, context + 1)?;
        let mut lines_until = |end: u64, max: usize| {
            let scanner = text.selection.scanner(offset..end);
            let mut lines = Vec::new();
            scanner.scan(&mut reader, LinePlace { offset, number: 1 }, &mut |line| {
                lines.push(hash((line.address.number, line.is_match, line.text)));
                lines.len() <= max
            })?;
            Ok::<_, Error>(lines)
        };
        let old = lines_until(before.size, usize::MAX)?;
        Ok(lines_until(now.size, old.len())? == old)
    }
}

fn reads_few_lines(selection: &Selection) -> bool {
    let count = selection.lines.map_or(selection.only_tail(), |lines| lines.last);
    count.is_some_and(|count| count <= EXACT_LINES)
}

fn with_file(resolved: Resolved, file: MaskedFile) -> Resolved {
    Resolved { found: Found::One(Masked::Bytes(file)), ..resolved }
}
