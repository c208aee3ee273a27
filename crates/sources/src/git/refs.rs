//! Branches, tags, and `HEAD`.

use std::path::Path;

use gix::Commit;
use resourcery_core::{Cancel, Column, Content, Result, Watch};
use serde_json::{Value, json};

use super::commit_info::{CommitInfo, columns};
use super::errors::repo_error;
use super::repo::Repo;
use super::walk;
use crate::disk_events::{watch_contents, watch_root};

/// How many recent commits are suggested when completing a revision.
const MAX_SUGGESTED_COMMITS: usize = 200;
const COLUMNS: [&str; 5] = ["name", "hash", "date", "subject", "uri"];

pub(super) fn head(repo: &Repo) -> Result<Value> {
    let branch = repo.git.head_name().map_err(repo_error)?.map(|name| name.shorten().to_string());
    Ok(
        json!({ "branch": branch, "commit": repo.commit_if_any(None)?.map(|commit| commit.id.to_string()) }),
    )
}

/// The references under `prefix`, sorted by name, each as its short name and commit. Adds a notice
/// if any reference was left out.
fn list_refs<'a>(
    repo: &'a Repo,
    prefix: &str,
    notices: &mut Vec<String>,
    cancel: &Cancel,
) -> Result<Vec<(String, Commit<'a>)>> {
    let references = repo.git.references().map_err(repo_error)?;
    let (mut found, mut left_out) = (Vec::new(), 0);
    for reference in references.prefixed(prefix).map_err(repo_error)? {
        cancel.check()?;
        // Skip symbolic references such as `origin/HEAD`.
        if reference.as_ref().is_ok_and(|reference| reference.target().try_id().is_none()) {
            continue;
        }
        let peeled = reference.ok().and_then(|mut reference| {
            Some((reference.name().shorten().to_string(), reference.peel_to_commit().ok()?.id))
        });
        match peeled {
            Some((name, id)) => found.push((name, repo.git.find_commit(id).map_err(repo_error)?)),
            None => left_out += 1,
        }
    }
    notices.extend((left_out > 0).then(|| {
        format!(
            "References in {prefix} that are damaged or lead to no commit are left out: {left_out}."
        )
    }));
    Ok(found)
}

fn describe(repo: &Repo, name: &str, commit: &Commit) -> Value {
    let (info, uri) = (CommitInfo::decode(repo, &commit.data), repo.commit_uri(commit.id));
    json!({ "name": name, "hash": commit.id.to_string(), "date": info.date, "subject": info.subject(), "uri": uri })
}

pub(super) fn branches(repo: &Repo, cancel: &Cancel) -> Result<Content> {
    let (current, mut rows, mut notices) = (head(repo)?["branch"].take(), Vec::new(), Vec::new());
    for (prefix, is_remote) in [("refs/heads/", false), ("refs/remotes/", true)] {
        for (name, commit) in list_refs(repo, prefix, &mut notices, cancel)? {
            let mut row = describe(repo, &name, &commit);
            (row["current"], row["remote"]) =
                ((!is_remote && current == name).into(), is_remote.into());
            rows.push(row);
        }
    }
    let flags = ["current", "remote"].map(|name| Column::new(name.into()));
    Ok(Content::typed_list([columns(COLUMNS), flags.into()].concat(), rows, notices))
}

pub(super) fn tags(repo: &Repo, cancel: &Cancel) -> Result<Content> {
    let mut notices = Vec::new();
    let tags = list_refs(repo, "refs/tags/", &mut notices, cancel)?;
    let rows = tags.iter().map(|(name, commit)| describe(repo, name, commit));
    Ok(Content::typed_list(columns(COLUMNS), Vec::from_iter(rows), notices))
}

pub(super) fn revisions(repo: &Repo, cancel: &Cancel) -> Result<Vec<String>> {
    let mut all = vec!["HEAD".to_owned()];
    for prefix in ["refs/heads/", "refs/tags/", "refs/remotes/"] {
        all.extend(
            list_refs(repo, prefix, &mut Vec::new(), cancel)?.into_iter().map(|(name, _)| name),
        );
    }
    let commits = walk::latest(repo, MAX_SUGGESTED_COMMITS, cancel)?;
    all.extend(commits.iter().map(|commit| commit.id.to_string()));
    Ok(all)
}

/// File events report commits, checkouts and staging immediately. Work tree edits are polled.
pub(super) fn watch(repo: &Repo, watch: &Watch) {
    let Ok(common) = repo.git.common_dir().canonicalize() else { return };
    repo.git
        .git_dir()
        .canonicalize()
        .iter()
        .chain([&common])
        .for_each(|folder| watch_contents(watch, folder));
    watch_root(watch, &common.join("refs"));
    watch_recursively(watch, &common.join("refs"));
}

fn watch_recursively(watch: &Watch, folder: &Path) {
    watch_contents(watch, folder);
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.for_each(|entry| watch_recursively(watch, &entry.path()));
}
