//! What a source holds, in a few lines. It is found on request, as the caller, and quickly.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use futures::future::{join, join_all};
use resourcery_code::Language;

use super::read_context::ReadContext;
use super::{Catalog, skills};
use crate::readme::{self, is_readme};
use crate::{
    Cancel, Contents, CopyStatus, Entry, ListPosition, MaskedFolder, Mounted, Result, blocking,
    with_timeout,
};

/// A slow source must not hold up the overview of the others.
const TIMEOUT: Duration = Duration::from_secs(2);
const WALK_TIME: Duration = Duration::from_millis(500);
const MAX_KINDS: usize = 6;
const MAX_ENTRIES: usize = 1000;
/// How many streams of a log get their time span.
const MAX_SPANS: usize = 8;
/// Up to this many skills get the start of their descriptions.
const MAX_DESCRIBED_SKILLS: usize = 5;
const MAX_SKILL_CHARS: usize = 90;

/// Such as `Tables: orders, users`. A reader with little room shows only the first items.
pub struct SummaryLine {
    pub label: String,
    pub items: Vec<String>,
}

fn line(label: impl Into<String>, items: impl IntoIterator<Item = String>) -> SummaryLine {
    SummaryLine { label: label.into(), items: items.into_iter().collect() }
}

impl Catalog {
    pub async fn summary(&self, source: &Mounted) -> Vec<SummaryLine> {
        let lines = async {
            if source.holds_skills() {
                return self.summary_of_skills(source).await;
            } else if !source.holds_files() {
                return self.summary_of_entries(source).await;
            }
            if let Some(copy) = source.source.info().copy
                && CopyStatus::after(copy, CopyStatus::BRIEF_WAIT, drop).await.fetch.is_some()
            {
                let advice = format!("read or search {} for what is there so far", source.mount);
                return Ok(vec![line("It is being fetched", [advice])]);
            }
            let (cx, is_local) = (ReadContext::default(), source.source.info().is_local);
            match self.resolver().resolve(source.mount.uri(), &cx).await?.into_folder() {
                Some(root) => blocking(move |cancel| of_folder(root, is_local, cancel)).await,
                None => Ok(Vec::new()),
            }
        };
        let lines = with_timeout(TIMEOUT.min(self.limits().timeout), lines).await;
        let advice = || [format!("read {} for the reason", source.mount)];
        lines.unwrap_or_else(|_| vec![line("It is slow or out of reach", advice())])
    }

    async fn summary_of_skills(&self, source: &Mounted) -> Result<Vec<SummaryLine>> {
        let (paths, _) = self.skills().find(source).await?;
        let (cx, mut items) = (ReadContext::default(), Vec::new());
        for path in &paths {
            let mut item = path.iter().nth_back(1).cloned().unwrap_or_else(|| path.join("/"));
            if paths.len() <= MAX_DESCRIBED_SKILLS
                && let Some(about) = skills::description(self.resolver(), source, path, &cx).await
            {
                let cut = if about.chars().count() > MAX_SKILL_CHARS { "…" } else { "" };
                item += &format!(" ({about:.MAX_SKILL_CHARS$}{cut})");
            }
            items.push(item);
        }
        Ok(vec![line(format!("Skills (list {} for when to use each)", source.mount), items)])
    }

    async fn summary_of_entries(&self, source: &Mounted) -> Result<Vec<SummaryLine>> {
        let mut entries = source.source.list(ListPosition::default(), MAX_ENTRIES, None).await?;
        entries.retain(|entry| self.policy().allows(&source.mount.join(&entry.path)));
        let is_log = matches!(source.source.info().contents, Contents::Logs);
        let timed = entries.iter().take(if is_log { MAX_SPANS } else { 0 });
        let spans = join_all(timed.map(|entry| self.time_span(source.mount.join(&entry.path))));
        let mut spans = spans.await.into_iter();
        let mut by_noun = BTreeMap::<&str, Vec<String>>::new();
        for Entry { path, noun, .. } in &entries {
            let span = spans.next().flatten().unwrap_or_default();
            by_noun.entry(noun).or_default().push(path.join("/") + &span);
        }
        // Where each entry is of its own kind, as in git, the names say it all.
        if by_noun.len() > 2 {
            return Ok(vec![line("Below it", by_noun.into_values().flatten())]);
        }
        Ok(by_noun.into_iter().map(|(noun, names)| line(format!("{noun}s"), names)).collect())
    }

    /// Such as ` (2024-01-15T09:00:00Z to 2024-01-16T17:30:00Z)`.
    async fn time_span(&self, stream: String) -> Option<String> {
        let time = async |end: &str| {
            let uri = format!("{stream}?columns=time&{end}=1");
            let read = self.read(&uri, self.limits().read_budget());
            let reply = with_timeout(TIMEOUT / 2, Box::pin(read)).await.ok()?;
            let rows: serde_json::Value =
                serde_json::from_slice(reply.parts.first()?.data.as_bytes()).ok()?;
            rows[0]["time"].as_str().map(str::to_owned)
        };
        let (first, last) = join(time("limit"), time("tail")).await;
        Some(format!(" ({} to {})", first?, last?))
    }
}

/// Of a remote folder, only the top is read.
fn of_folder(root: MaskedFolder, is_local: bool, cancel: &Cancel) -> Result<Vec<SummaryLine>> {
    let has_gap = root.gap().is_some();
    let (mut walk, started) =
        (root.walk(if is_local { usize::MAX } else { 1 }, cancel), Instant::now());
    let Some(top) = walk.next_folder()? else { return Ok(Vec::new()) };
    let readme = top.files().find(|child| is_local && is_readme(&child.name));
    let about = readme.and_then(|child| readme::summary(&top.file(child)?, cancel));
    let children = top.children.clone();

    let (mut kinds, mut below) =
        (BTreeMap::<String, usize>::new(), BTreeMap::<String, usize>::new());
    let (mut next, mut total) = (Some(top), 0);
    while let Some(folder) = next.take_if(|_| total == 0 || started.elapsed() < WALK_TIME) {
        for child in folder.files() {
            let language = Language::of(&child.name, b"").map(|one| one.name().to_owned());
            let extension = || Some(child.name[child.name.rfind('.')?..].to_lowercase());
            language
                .or_else(extension)
                .into_iter()
                .for_each(|kind| *kinds.entry(kind).or_default() += 1);
        }
        let count = folder.files().count();
        folder
            .path
            .first()
            .into_iter()
            .for_each(|top| *below.entry(top.clone()).or_default() += count);
        (total, next) = (total + count, walk.next_folder()?);
    }

    let is_whole = next.is_none() && (is_local || children.iter().all(|child| child.is_file()));
    let mut kinds = Vec::from_iter(kinds);
    kinds.sort_by_key(|(_, count)| Reverse(*count));
    let kinds = kinds.into_iter().take(MAX_KINDS).map(|(kind, count)| format!("{kind} {count}"));
    let (files, mut folders): (Vec<_>, Vec<_>) = children.iter().partition(|child| child.is_file());
    folders.sort_by_key(|child| Reverse(below.get(&child.name)));
    let folders =
        folders.into_iter().map(|child| match below.get(&child.name).filter(|_| is_whole) {
            Some(count) => format!("{} {count}", child.label()),
            None => child.label(),
        });
    let count = match (is_whole && !has_gap, total) {
        (true, 1) => "1 file".to_owned(),
        (true, _) => format!("{total} files"),
        (false, _) => format!("At least {total} files"),
    };
    let mut files = Vec::from_iter(files.into_iter().map(|child| child.name.clone()));
    files.sort_by_key(|name| (!is_readme(name), name.starts_with('.')));
    Ok(vec![
        line("README", about),
        line(count, kinds),
        line("Folders", folders),
        line("Top files", files),
    ])
}
