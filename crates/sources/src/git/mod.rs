//! The `git` source: a repository's history and state, read without the git program.

mod access;
mod blame;
mod changes;
mod commit_filter;
mod commit_info;
mod errors;
mod follow;
mod history;
mod hunks;
mod line_diff;
mod line_endings;
mod mailmap;
mod objects;
mod open;
mod patch;
mod path_filter;
mod pickaxe;
mod range;
mod refs;
mod renames;
mod repo;
mod revision;
mod status;
mod tree;
mod tree_diff;
mod walk;
mod work_tree;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use repo::Repo;
use resourcery_core::{
    Cancel, Content, Contents, DocMeta, Entry, Info, Item, JSON_TYPE, ListPosition, ProbeRoot,
    Request, RequiredAccess, Result, Root, Route, SearchDocs, Source, Unsearched, Watch, blocking,
};
use work_tree::InterruptOnDrop;

use crate::files::Policy;
/// A `git` source takes the same keys as a `files` source, and applies them to its history.
pub use crate::files::Settings;
use crate::{Configure, Context};

const COMMITS: &str =
    "/commits{?rev,path,limit,since,until,author,message,changed,follow,columns,where*,order}";
const DIFF: &str = "/diff{?from,to,path}";
const FILES: &str = "/files{/path*}{?rev}";
const BLAME: &str = "/blame{/path*}{?rev}";
const ROUTES: [(&str, Option<&str>); 10] = [
    ("", None),
    (COMMITS, Some("Commits, found by a regex for their author, message or changed lines,")),
    ("/commits/{rev}{?path}", Some("The message and patch of one commit")),
    // For a branch whose name has a slash.
    ("/commits/{+rev}{?path}", None),
    (DIFF, Some("The changes between two revisions, or in the work tree,")),
    (FILES, Some("Files and folders at a revision")),
    (BLAME, Some("Who last changed each line in a file")),
    ("/branches", None),
    ("/status", None),
    ("/tags", None),
];

/// A repository, or a folder in one.
#[derive(Clone)]
pub struct Git {
    path: PathBuf,
    policy: Arc<Policy>,
    encoding: Option<&'static encoding_rs::Encoding>,
}

impl Configure for Git {
    type Settings = Settings;

    fn configure(settings: Settings, context: &Context) -> Result<Self> {
        Ok(Self {
            path: context.resolve(&settings.path)?,
            policy: Arc::new(Policy::new(&settings, context)?),
            encoding: settings.encoding.map(|label| label.0),
        })
    }
}

impl Git {
    /// Reopens the repository and runs `work` on a blocking thread.
    async fn with_repo<T: Send + 'static>(
        &self,
        work: impl FnOnce(Repo, &Cancel) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let guard = InterruptOnDrop::default();
        let (git, interrupt) = (self.clone(), guard.0.clone());
        blocking(move |cancel| work(Repo::open(&git, interrupt)?, cancel)).await
    }
}

#[async_trait]
impl Source for Git {
    fn info(&self) -> Info<'_> {
        let summary = "Git. Below it are commits?message=TEXT, commits/REV, diff, status, branches, tags, files, blame";
        let how = "read commits?message=TEXT or commits?changed=TEXT, or a file with ?grep=TEXT";
        Info {
            contents: Contents::Docs(self),
            is_local: true,
            unsearched: Unsearched { what: "commits and files".into(), how: how.into() },
            never_searched: Some(Unsearched::new("files and patches")),
            ..Info::new(summary, Root::Probed(self))
        }
    }

    fn routes(&self) -> Vec<Route> {
        // These routes expose file names or contents without checking the caller's access by path.
        let is_unfiltered =
            |path: &str| path.starts_with("/commits/") || [DIFF, "/status"].contains(&path);
        let access = |path| {
            if is_unfiltered(path) { RequiredAccess::WholeSource } else { RequiredAccess::Uri }
        };
        ROUTES
            .map(|(path, description)| Route {
                access: access(path),
                ..Route::new(path, description)
            })
            .into()
    }

    async fn list(
        &self,
        after: ListPosition,
        limit: usize,
        _: Option<&Watch>,
    ) -> Result<Vec<Entry>> {
        let has_work_tree = self.with_repo(|repo, _| Ok(repo.git.workdir().is_some())).await?;
        let entries = [
            Some(Entry::named("branches", "Branches", JSON_TYPE)),
            Some(Entry::named("commits", "The last ten commits", JSON_TYPE)),
            has_work_tree
                .then(|| Entry::named("diff", "Changes that are not committed", patch::DIFF_TYPE)),
            has_work_tree.then(|| Entry::named("status", "Changed files", JSON_TYPE)),
            Some(Entry::named("tags", "Tags", JSON_TYPE)),
        ];
        Ok(after.take(entries.into_iter().flatten(), limit))
    }

    async fn read(&self, request: Request<'_>) -> Result<Content> {
        let may_glob = request.route != COMMITS || access::check_history(self, &request).await?;
        let source = self.clone();
        let (route, vars, watch) =
            (request.route.to_owned(), request.vars.clone(), request.watch.cloned());
        let (mount, masker) = (request.mount.cloned(), request.masker.cloned());
        self.with_repo(move |mut repo, cancel| {
            (repo.mount, repo.masker) = (mount, masker);
            if [DIFF, "/status"].contains(&route.as_str()) {
                open::inherit_line_endings(&mut repo.git)?;
            }
            watch.iter().for_each(|watch| refs::watch(&repo, watch));
            let (rev, path) = (vars.text("rev"), vars.text("path"));
            let (rev, path) = (rev.as_deref(), path.as_deref().unwrap_or_default());
            let file = path.trim_start_matches("./");
            let json = |json: serde_json::Value| Content::Bytes(Item::json(json.to_string()));
            match route.as_str() {
                "" => refs::head(&repo).map(json),
                COMMITS => history::list(source, repo, &vars, path, may_glob),
                DIFF => patch::diff(&repo, vars.text("from"), vars.text("to"), path, cancel)
                    .map(Content::Bytes),
                FILES => tree::read(repo, rev, file),
                BLAME => blame::read(&repo, rev, file, cancel).map(Content::Bytes),
                "/branches" => refs::branches(&repo, cancel),
                "/status" => status::read(&repo, cancel).map(Content::Bytes),
                "/tags" => refs::tags(&repo, cancel),
                _ => patch::commit(&repo, rev, path, cancel).map(Content::Bytes),
            }
        })
        .await
    }

    async fn complete(
        &self,
        request: Request<'_>,
        variable: &str,
        typed: &str,
    ) -> Result<Vec<String>> {
        let (variable, typed, rev) =
            (variable.to_owned(), typed.to_owned(), request.vars.text("rev"));
        let (is_path, may_list_revisions) = (
            variable == "path",
            ["branches", "tags", "commits"].iter().all(|name| request.allows(&[name])),
        );
        let complete = self.with_repo(move |repo, cancel| match variable.as_str() {
            "rev" | "from" | "to" if may_list_revisions => refs::revisions(&repo, cancel),
            "path" => tree::complete(repo, rev.as_deref(), &typed, cancel),
            _ => Ok(Vec::new()),
        });
        let mut values = Vec::new();
        for value in complete.await? {
            if !is_path || access::may_name(self, &request, &value).await? {
                values.push(value);
            }
        }
        Ok(values)
    }
}

#[async_trait]
impl ProbeRoot for Git {
    async fn probe_root(&self) -> Result<Entry> {
        self.with_repo(|_, _| Ok(Entry::typed(JSON_TYPE))).await
    }
}

#[async_trait]
impl SearchDocs for Git {
    /// Only commit messages are indexed as content. Indexing files is left to a `files` source.
    async fn search_docs(&self, with_content: bool, watch: Option<&Watch>) -> Result<Vec<DocMeta>> {
        if !with_content {
            let listed = self.list(ListPosition::default(), usize::MAX, watch).await?;
            return Ok(listed.into_iter().map(|entry| DocMeta::of(entry, false)).collect());
        }
        let watch = watch.cloned();
        self.with_repo(move |repo, cancel| {
            watch.iter().for_each(|watch| refs::watch(&repo, watch));
            history::search_docs(&repo, cancel)
        })
        .await
    }
}

/// For `scripts/fuzz`: reads `text` as a `.mailmap`.
#[cfg(feature = "fuzz")]
pub fn fuzz_mailmap(text: &str) {
    mailmap::Mailmap::parse(text).resolve("Ada".to_owned(), "ada@example.com".to_owned());
}
