//! Listing resources, page by page.
//!
//! The list starts with a head: the declared resources and the roots of sources. Then come the
//! entries of all sources, merged from shallow to deep. A cursor names the last entry sent, not an
//! index, so files that come or go between pages cause no repeat or gap.

mod declared;
mod glob;

use std::collections::HashSet;
use std::fmt::Display;

use futures::future::{join, join_all};
use serde::{Deserialize, Serialize};

use super::declared_index::key_of;
use super::describe::describe_entry;
use super::read_context::ReadContext;
use super::resolver::Resolver;
use super::skills;
use crate::{
    CopyStatus, Entry, Error, ListPosition, Mounted, Resource, Result, Uri, Watch, blocking, token,
};

/// Pages double from the first size to the maximum, since some hosts read only the first page and
/// others give up after a hundred.
const FIRST_PAGE: usize = 250;
const MAX_PAGE: usize = 4000;
const CURSOR_SUBJECT: &str = "resources/list";

/// Lists what one caller may see.
#[derive(Clone, Copy)]
pub struct Lister<'a>(pub(super) Resolver<'a>);

/// One page of the list.
#[derive(Debug, Default)]
pub struct Page {
    pub resources: Vec<Resource>,
    /// The cursor of the next page.
    pub next: Option<String>,
    /// Whether the list was cut off at the `listed` limit after this page.
    pub is_capped: bool,
    /// Says which sources or templates could not be listed, or only in part.
    pub notice: Option<String>,
    /// See [`MOUNTS`](crate::meta_keys::MOUNTS).
    pub mounts: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Cursor {
    sent: usize,
    last: Key,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Key {
    Head { uri: String },
    Entry { source: usize, path: Vec<String> },
}

/// A source that is being listed, with its index.
type Listed<'a> = (usize, &'a Mounted, Option<Watch>);

impl Lister<'_> {
    /// The page after `cursor`, or the first page.
    pub async fn list(self, cursor: Option<&str>) -> Result<Page> {
        let cursor = token::decode_cursor::<Cursor>(CURSOR_SUBJECT, cursor)?;
        let sent = cursor.as_ref().map_or(0, |cursor| cursor.sent);
        let room = self.0.inventory.limits.listed.saturating_sub(sent);
        let (size, cx) = (sent.clamp(FIRST_PAGE, MAX_PAGE).min(room), ReadContext::default());

        // One resource more than fits shows whether the list goes on.
        let mut page = self.page(cursor, size + 1, &cx, true).await;
        let has_more = page.len() > size;
        page.truncate(size);
        let last = page.last().filter(|_| has_more && size < room);
        let cursor = last.map(|(last, _)| Cursor { sent: sent + size, last: last.clone() });
        Ok(Page {
            notice: notice(self.0.policy().sources(), &cx),
            mounts: self.0.policy().sources().flat_map(|one| one.source.info().mounts).collect(),
            is_capped: has_more && cursor.is_none(),
            next: cursor.map(|cursor| token::encode(CURSOR_SUBJECT, &cursor)).transpose()?,
            resources: page.into_iter().map(|(_, resource)| resource).collect(),
        })
    }

    /// Up to `size` resources after `cursor`. Unless `is_thorough`, it leaves out what would need
    /// polling: the `list` of templates, and sources without events.
    pub(crate) async fn page(
        self,
        cursor: Option<Cursor>,
        size: usize,
        cx: &ReadContext,
        is_thorough: bool,
    ) -> Vec<(Key, Resource)> {
        let is_listed = |source: &Mounted| is_thorough || source.source.info().has_events;
        self.page_of(&is_listed, cursor, size, cx, is_thorough).await
    }

    /// As [`Self::page`], of the declared resources and the sources that pass `is_listed`.
    async fn page_of(
        self,
        is_listed: &(dyn Fn(&Mounted) -> bool + Sync),
        cursor: Option<Cursor>,
        size: usize,
        cx: &ReadContext,
        is_thorough: bool,
    ) -> Vec<(Key, Resource)> {
        let (all, policy) = (self.0.inventory.configured(), self.0.policy());
        let is_listed = |source: &Mounted| policy.shows_source(source) && is_listed(source);
        let sources = all.iter().enumerate().filter(|(_, source)| is_listed(source));
        let watched = |(index, source)| (index, source, self.0.watch_source(source, cx));
        let sources = Vec::from_iter(sources.map(watched));
        let others = self.roots_and_enumerated(&sources, cx, is_thorough).await;
        let keys = HashSet::<String>::from_iter(others.iter().filter_map(|one| key_of(&one.uri)));
        let is_in_head = |key: &str| keys.contains(key) || self.fixed_position(key).is_some();
        let head = self.head(others, cursor.as_ref(), size).await;
        let keyed = |resource: Resource| (Key::Head { uri: resource.uri.clone() }, resource);
        let mut page = Vec::from_iter(head.into_iter().map(keyed));

        let mut after = cursor.map(|cursor| cursor.last);
        // A subscription must ask each source even if the page is full, or it would get no events.
        while page.len() < size || cx.watch.is_some() {
            let wanted = (size - page.len()).max(1);
            let entries = self.entries(&sources, after.as_ref(), wanted, cx).await;
            let is_last_batch = entries.len() < wanted;
            for (source, entry) in entries {
                let key = after.insert(Key::Entry { source, path: entry.path.clone() });
                let mounted = &all[source];
                let is_wanted = page.len() < size
                    && (policy.caller.is_none() || policy.allows(&mounted.mount.join(&entry.path)));
                if is_wanted && !is_shadowed(all, mounted, &entry.path, is_in_head) {
                    page.push((key.clone(), self.describe(mounted, entry, cx).await));
                }
            }
            if is_last_batch || page.len() == size {
                break;
            }
        }
        page
    }

    /// A skill's `SKILL.md` is listed with the skill's name and description.
    async fn describe(self, source: &Mounted, mut entry: Entry, cx: &ReadContext) -> Resource {
        if !skills::is_skill_file(&entry.path) || !source.holds_skills() {
            return describe_entry(source, entry);
        }
        entry.description = Box::pin(skills::description(self.0, source, &entry.path, cx)).await;
        let name = entry.path.iter().nth_back(1).cloned();
        let mut resource = describe_entry(source, entry);
        resource.metadata.name = name.or(resource.metadata.name);
        resource
    }

    async fn root_of(self, source: &Mounted) -> Result<Entry> {
        self.0.in_time(source.source.info().root.describe()).await
    }

    /// Up to `size` resources of the head after `cursor`: the fixed resources, and then `others`.
    async fn head(
        self,
        others: Vec<Resource>,
        cursor: Option<&Cursor>,
        size: usize,
    ) -> Vec<Resource> {
        let end_of_fixed = usize::MAX;
        // The position to start at among the fixed resources, and how many to skip from there.
        let (start, skipped) = match cursor {
            None => (0, 0),
            Some(Cursor { last: Key::Entry { .. }, .. }) => return Vec::new(),
            Some(Cursor { sent, last: Key::Head { uri } }) => {
                let fixed = key_of(uri).and_then(|key| self.fixed_position(&key));
                match (fixed, others.iter().position(|resource| resource.uri == *uri)) {
                    (Some(at), _) => (at + 1, 0),
                    (None, Some(at)) => (end_of_fixed, at + 1),
                    // If the last resource has gone, its successor has taken its index.
                    (None, None) => (0, sent.saturating_sub(1)),
                }
            }
        };
        let fixed = Vec::from_iter(self.fixed_from(start).take(skipped.saturating_add(size)));
        let others = others.into_iter().skip(skipped.saturating_sub(fixed.len()));
        let fixed = fixed.get(skipped..).unwrap_or_default();
        let mut head = join_all(fixed.iter().map(|declared| self.describe_fixed(declared))).await;
        head.extend(others.take(size - head.len()));
        head
    }

    /// What follows the fixed resources in the head.
    async fn roots_and_enumerated(
        self,
        sources: &[Listed<'_>],
        cx: &ReadContext,
        is_thorough: bool,
    ) -> Vec<Resource> {
        let (inventory, policy) = (self.0.inventory, self.0.policy());
        let indexes = inventory.declared_index().enumerated.iter();
        let templates = indexes
            .map(|index| (*index, &inventory.declared[*index]))
            .filter(|(_, one)| is_thorough && policy.shows(&one.template));
        let enumerations = templates.map(|(index, declared)| async move {
            or_warn(&declared.template, self.enumerate(index, cx).await, cx)
        });
        let is_readable = |source: &Mounted| {
            policy.caller.is_none()
                || !self.0.routes(source.mount.uri(), &ReadContext::default()).is_empty()
        };
        let readable = sources.iter().filter(|(_, source, _)| is_readable(source));
        let roots = readable.map(|(_, source, _)| async move {
            let root = self.root_of(source).await.map(|root| vec![describe_entry(source, root)]);
            or_warn(&source.mount, root, cx)
        });
        let (enumerated, roots) = join(join_all(enumerations), join_all(roots)).await;
        let (mut enumerated, roots) = (enumerated.concat(), roots.concat());
        enumerated.retain(|resource| policy.allows(&resource.uri));

        // A long enumeration must not push the roots off the first page.
        let first_page = FIRST_PAGE.min(self.0.inventory.limits.listed);
        let fixed_count = self.fixed_from(0).take(first_page).count();
        let room = first_page.saturating_sub(fixed_count + roots.len());
        let overflow = enumerated.split_off(room.min(enumerated.len()));
        let mut seen = HashSet::new();
        let is_new = |resource: &Resource| {
            let key = key_of(&resource.uri);
            key.as_ref().is_none_or(|key| self.fixed_position(key).is_none()) && seen.insert(key)
        };
        enumerated.into_iter().chain(roots).chain(overflow).filter(is_new).collect()
    }

    /// The first `limit` entries of all sources after `last`, each with its source's index.
    async fn entries(
        self,
        sources: &[Listed<'_>],
        last: Option<&Key>,
        limit: usize,
        cx: &ReadContext,
    ) -> Vec<(usize, Entry)> {
        let lists = sources.iter().map(|&(index, mounted, ref watch)| async move {
            // Within one depth, the sources come in order.
            let after = match last {
                Some(Key::Entry { source, path }) if index == *source => {
                    ListPosition { depth: path.len(), path: path.clone() }
                }
                Some(Key::Entry { source, path }) => {
                    let depth = path.len() + usize::from(index < *source);
                    ListPosition { depth, path: Vec::new() }
                }
                _ => ListPosition::default(),
            };
            let list = async {
                if let Some(copy) = mounted.source.info().copy
                    && !CopyStatus::after(copy, CopyStatus::BRIEF_WAIT, drop).await.gaps.is_empty()
                {
                    cx.note_unlisted(&mounted.mount);
                }
                if self.0.policy().restricted_in(mounted).is_none() || !mounted.holds_files() {
                    return mounted.source.list(after, limit, watch.as_ref()).await;
                }
                // Walk only what the caller sees, which keeps a small share of a large tree cheap.
                let root = self.0.source_at(index, mounted.mount.uri(), cx).await?;
                let root = root.into_folder().ok_or_else(Error::not_found)?;
                blocking(move |cancel| root.list_files(&after, limit, cancel)).await
            };
            let entries = match self.0.in_time(list).await {
                // A missing source has been reported with its root.
                Err(error) if error.is_not_found() => Vec::new(),
                outcome => or_warn(&mounted.mount, outcome, cx),
            };
            entries.into_iter().map(move |entry| (index, entry))
        });
        let mut entries = Vec::from_iter(join_all(lists).await.into_iter().flatten());
        entries.sort_by_key(|(_, entry)| entry.path.len());
        entries.truncate(limit);
        entries
    }
}

/// Says what a list of `sources` lacks, if anything.
fn notice<'a>(sources: impl Iterator<Item = &'a Mounted>, cx: &ReadContext) -> Option<String> {
    let partial = sources.filter_map(Mounted::partial_list_notice);
    cx.unlisted_notice().into_iter().chain(partial).reduce(|all, one| all + " " + &one)
}

/// Whether an entry's URI is in the head, or belongs to a source that is mounted within its own.
fn is_shadowed(
    all: &[Mounted],
    own: &Mounted,
    path: &[String],
    is_in_head: impl Fn(&str) -> bool,
) -> bool {
    let mount = own.mount.uri();
    let uri = mount.join(path);
    let is_within = |other: &Uri| other.path().len() > mount.path().len() && uri.starts_with(other);
    is_in_head(&uri.key()) || all.iter().any(|other| other.expose && is_within(other.mount.uri()))
}

/// Turns a failure into a warning, so that one source cannot fail the whole list.
fn or_warn<T>(subject: &impl Display, listed: Result<Vec<T>>, cx: &ReadContext) -> Vec<T> {
    listed.unwrap_or_else(|error| {
        cx.note_unlisted(subject);
        if cx.watch.is_none() {
            tracing::warn!("{subject} is left out of the list: {}", error.explain());
        }
        Vec::new()
    })
}
