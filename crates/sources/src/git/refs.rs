//! Branches, tags, and `HEAD`.

use std::path::Path;

use gix::Commit;
use resourcery_core::{Cancel, Content, Result, Watch};
use serde_json::{Value, json};

use super::history;
use super::repo::{About, Repo, broken};
use crate::disk_events::watch_contents;

/// How many of the latest commits are offered as revisions.
const OFFERED: usize = 200;

pub(super) fn head(repo: &Repo) -> Result<Value> {
    let branch = repo.git.head_name().map_err(broken)?.map(|name| name.shorten().to_string());
    Ok(
        json!({ "branch": branch, "commit": repo.commit_if_any(None)?.map(|commit| commit.id.to_string()) }),
    )
}

/// Short names under `prefix`, by name, with the commits that they lead to.
fn named<'a>(repo: &'a Repo, prefix: &str) -> Result<Vec<(String, Commit<'a>)>> {
    let references = repo.git.references().map_err(broken)?;
    let all = references.prefixed(prefix).map_err(broken)?.flatten();
    // `origin/HEAD` only points at another, and a tag may be on something that is no commit.
    let direct = all.filter(|reference| reference.target().try_id().is_some());
    let peeled = direct.filter_map(|mut reference| {
        Some((reference.name().shorten().to_string(), reference.peel_to_commit().ok()?.id))
    });
    peeled.map(|(name, id)| Ok((name, repo.git.find_commit(id).map_err(broken)?))).collect()
}

fn describe(repo: &Repo, name: &str, commit: &Commit) -> Result<Value> {
    let (about, uri) = (About::of(commit)?, repo.commit_uri(commit.id));
    Ok(
        json!({ "name": name, "hash": commit.id.to_string(), "date": about.date, "subject": about.subject(), "uri": uri }),
    )
}

pub(super) fn branches(repo: &Repo) -> Result<Content> {
    let (current, mut rows) = (head(repo)?["branch"].take(), Vec::new());
    for (prefix, is_remote) in [("refs/heads/", false), ("refs/remotes/", true)] {
        for (name, commit) in named(repo, prefix)? {
            let mut row = describe(repo, &name, &commit)?;
            (row["current"], row["remote"]) =
                ((!is_remote && current == name).into(), is_remote.into());
            rows.push(row);
        }
    }
    Ok(Content::list(rows, Vec::new()))
}

pub(super) fn tags(repo: &Repo) -> Result<Content> {
    let rows =
        named(repo, "refs/tags/")?.into_iter().map(|(name, commit)| describe(repo, &name, &commit));
    Ok(Content::list(rows.collect::<Result<Vec<_>>>()?, Vec::new()))
}

pub(super) fn revisions(repo: &Repo, cancel: &Cancel) -> Result<Vec<String>> {
    let mut all = vec!["HEAD".to_owned()];
    for prefix in ["refs/heads/", "refs/tags/", "refs/remotes/"] {
        all.extend(named(repo, prefix)?.into_iter().map(|(name, _)| name));
    }
    all.extend(
        history::walk(repo, None, "", OFFERED, cancel)?.iter().map(|commit| commit.id.to_string()),
    );
    Ok(all)
}

/// Events tell of commits, checkouts and staging at once. Edits in the work tree are polled for.
pub(super) fn watch(repo: &Repo, watch: &Watch) {
    let Ok(common) = repo.git.common_dir().canonicalize() else { return };
    repo.git
        .git_dir()
        .canonicalize()
        .iter()
        .chain([&common])
        .for_each(|folder| watch_contents(watch, folder));
    watch_all(watch, &common.join("refs"));
}

fn watch_all(watch: &Watch, folder: &Path) {
    watch_contents(watch, folder);
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.for_each(|entry| watch_all(watch, &entry.path()));
}
