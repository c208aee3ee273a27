//! Commits, in the order that `git log` has them.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use gix::{Commit, ObjectId};
use resourcery_core::{Cancel, Content, Error, Findable, Result};
use serde_json::json;

use super::repo::{About, Repo, broken};

const DEFAULT_LIMIT: usize = 10;
const MAX_LIMIT: usize = 10_000;

pub(super) fn list(
    repo: &Repo,
    rev: Option<&str>,
    path: &str,
    limit: Option<String>,
    cancel: &Cancel,
) -> Result<Content> {
    let limit = limit.map_or(Ok(DEFAULT_LIMIT), |text| {
        text.parse().ok().filter(|limit| (1..=MAX_LIMIT).contains(limit)).ok_or_else(|| {
            Error::invalid(format!(
                "`limit` must be a whole number from 1 to {MAX_LIMIT}, but is `{text}`"
            ))
        })
    })?;
    let describe = |commit: &Commit| {
        let (about, uri) = (About::of(commit)?, repo.commit_uri(commit.id));
        let subject = about.subject();
        Ok(
            json!({ "hash": commit.id.to_string(), "author": about.author, "date": about.date, "subject": subject, "uri": uri }),
        )
    };
    let rows: Vec<_> =
        walk(repo, rev, path, limit, cancel)?.iter().map(describe).collect::<Result<_>>()?;
    let notice = rows.is_empty().then(|| "There are no such commits.".to_owned());
    Ok(Content::list(rows, Vec::from_iter(notice)))
}

/// The messages of as many commits as can be listed.
pub(super) fn findables(repo: &Repo, cancel: &Cancel) -> Result<Vec<Findable>> {
    let findable = |commit: &Commit| {
        let (about, path) = (About::of(commit)?, vec!["commits".to_owned(), commit.id.to_string()]);
        Ok(Findable {
            path,
            title: Some(about.subject()),
            about: about.message,
            ..Findable::default()
        })
    };
    walk(repo, None, "", MAX_LIMIT, cancel)?.iter().map(findable).collect()
}

/// The latest commits from `rev`, which may be a range `A..B`, that changed `path` if that is given.
pub(super) fn walk<'a>(
    repo: &'a Repo,
    rev: Option<&str>,
    path: &str,
    limit: usize,
    cancel: &Cancel,
) -> Result<Vec<Commit<'a>>> {
    let given = |rev: &'_ str| Some(rev.to_owned()).filter(|rev| !rev.is_empty());
    let (base, tip) = match rev.and_then(|rev| rev.split_once("..")) {
        Some((_, tip)) if tip.starts_with('.') => {
            return Err(Error::invalid("`rev` takes a range with two dots, as in main..topic"));
        }
        Some((base, tip)) => (Some(repo.commit(given(base).as_deref())?.id), given(tip)),
        None => (None, rev.and_then(given)),
    };
    let Some(tip) = repo.commit_if_any(tip.as_deref())? else { return Ok(Vec::new()) };
    let within = base.map(|base| -> Result<HashSet<ObjectId>> {
        let all = repo.git.rev_walk([tip.id]).with_hidden([base]).all().map_err(broken)?;
        all.map(|info| cancel.check().and(info.map(|info| info.id).map_err(broken))).collect()
    });
    let within = within.transpose()?;

    let find = |id: ObjectId| repo.git.find_commit(id).map_err(broken);
    let content = |commit: &Commit| match repo.entry(commit, path) {
        Err(error) if error.is_not_found() => Ok(None),
        entry => entry.map(Some),
    };
    // Newest first, and of two at the same time, the one that was reached first.
    let mut waiting = BinaryHeap::from([(0, Reverse(0), tip.id)]);
    let (mut seen, mut found) = (HashSet::from([tip.id]), Vec::new());
    while found.len() < limit
        && let Some((.., id)) = waiting.pop()
    {
        cancel.check()?;
        if within.as_ref().is_some_and(|within| !within.contains(&id)) {
            continue;
        }
        let commit = find(id)?;
        let mut parents: Vec<Commit> =
            repo.parents(&commit).into_iter().map(find).collect::<Result<_>>()?;
        let mut is_change = true;
        if !path.is_empty() {
            // If a parent had the same, then all that matters happened on its side.
            let own = content(&commit)?;
            let theirs: Vec<_> = parents.iter().map(content).collect::<Result<_>>()?;
            let same = theirs.iter().position(|other| *other == own);
            is_change = same.is_none() && (own.is_some() || !parents.is_empty());
            if let Some(index) = same {
                parents = vec![parents.swap_remove(index)];
            }
        }
        for parent in parents {
            if seen.insert(parent.id) {
                waiting.push((
                    parent.time().map_or(0, |time| time.seconds),
                    Reverse(seen.len()),
                    parent.id,
                ));
            }
        }
        found.extend(is_change.then_some(commit));
    }
    Ok(found)
}
