//! The `files` source: a folder, or a single file.

mod case;
mod errors;
mod folder;
mod git_dir;
mod gitignore;
mod listing;
mod patterns;
mod policy;
mod read_dir;
mod root;
mod version;
#[cfg(any(feature = "git", feature = "s3"))]
mod visibility;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use async_trait::async_trait;
#[cfg(any(feature = "git", feature = "logs"))]
pub(crate) use errors::io_error;
pub(crate) use errors::missing_root;
use folder::Node;
pub(crate) use policy::Policy;
use resourcery_core::{
    Content, Contents, Entry, FOLDER_TYPE, Info, Item, ListPosition, ProbeRoot, Request, Result,
    Root, Route, Source, Watch, blocking, complete_path, is_container_name, list_files,
    typed_folder,
};
use schemars::JsonSchema;
use serde::Deserialize;
#[cfg(feature = "logs")]
pub(crate) use version::file_version;
#[cfg(any(feature = "git", feature = "s3"))]
pub(crate) use visibility::Visibility;

use crate::{Configure, Context, EncodingLabel, one_or_many};

/// The keys of a `files` source.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The folder or file.
    pub path: PathBuf,
    /// If not empty, only files that match one of these patterns are served.
    #[serde(default, deserialize_with = "one_or_many")]
    pub include: Vec<String>,
    /// Patterns of files and folders to hide.
    #[serde(default, deserialize_with = "one_or_many")]
    pub exclude: Vec<String>,
    /// Whether to serve what git ignores.
    #[serde(default)]
    pub ignored: bool,
    /// Patterns of files to serve even if they look secret or git ignores them.
    #[serde(default, deserialize_with = "one_or_many")]
    pub reveal: Vec<String>,
    /// The encoding of text without a byte-order mark.
    pub encoding: Option<EncodingLabel>,
}

/// A folder, or a single file.
#[derive(Clone)]
pub struct Files {
    path: Arc<PathBuf>,
    policy: Arc<Policy>,
    is_single_file: bool,
}

impl Files {
    /// Reopens the root on every call, because it may have been replaced or only just created.
    fn find(&self, segments: &[String], watch: Option<&Watch>) -> Result<Node> {
        let root = Node::root(&self.path, &self.policy, watch).map_err(missing_root)?;
        segments.iter().try_fold(root, |node, name| node.child(name))
    }

    pub(crate) fn content(&self, segments: &[String], watch: Option<&Watch>) -> Result<Content> {
        Ok(match self.find(segments, watch)? {
            Node::Folder(folder) => Content::Folder(Box::new(folder)),
            Node::File(file) => {
                let real_path = (!segments.is_empty()).then(|| file.path.clone());
                Content::Bytes(Item { real_path, ..file.read()? })
            }
        })
    }
}

impl Configure for Files {
    type Settings = Settings;

    fn configure(settings: Settings, context: &Context) -> Result<Self> {
        let path = context.resolve(&settings.path)?;
        Ok(Self {
            policy: Arc::new(Policy::new(&settings, context)?),
            is_single_file: path.is_file(),
            path: Arc::new(path),
        })
    }

    fn warning(&self) -> Option<String> {
        self.find(&[], None).err().map(|error| error.explain())
    }
}

#[async_trait]
impl Source for Files {
    fn info(&self) -> Info<'_> {
        let summary = if self.is_single_file { "A file" } else { "A folder of files" };
        Info {
            contents: Contents::Files,
            has_events: true,
            is_local: true,
            disk_path: Some(&self.path),
            ..Info::new(summary, Root::Probed(self))
        }
    }

    fn routes(&self) -> Vec<Route> {
        vec![match self.is_single_file {
            true if is_container_name(&self.path.to_string_lossy()) => {
                Route::new("{/path*}", Some("The files inside"))
            }
            true => Route::new("", None),
            false => Route::new("{/path*}", Some("Files and folders")),
        }]
    }

    async fn list(
        &self,
        after: ListPosition,
        limit: usize,
        watch: Option<&Watch>,
    ) -> Result<Vec<Entry>> {
        let (files, watch) = (self.clone(), watch.cloned());
        blocking(move |cancel| match files.find(&[], watch.as_ref())? {
            Node::Folder(root) => list_files(Box::new(root), &after, limit, cancel),
            Node::File(_) => Ok(Vec::new()),
        })
        .await
    }

    async fn read(&self, request: Request<'_>) -> Result<Content> {
        let segments = request.vars.items("path");
        let is_quick = segments.iter().all(|segment| segment.is_ascii())
            && !self.policy.has_slow_lookups.load(Ordering::Relaxed);
        if request.watch.is_none() && is_quick {
            // A few system calls cost less than a hand-off to another thread.
            return self.content(segments, None);
        }
        // Both slow cases block: registering a watch waits for another thread, and looking up a
        // name with different case or normalization lists its whole folder.
        let (files, segments, watch) = (self.clone(), segments.to_vec(), request.watch.cloned());
        blocking(move |_| files.content(&segments, watch.as_ref())).await
    }

    async fn complete(&self, _: Request<'_>, _variable: &str, typed: &str) -> Result<Vec<String>> {
        let path = typed_folder(typed);
        let files = self.clone();
        blocking(move |cancel| match files.find(&path, None)? {
            Node::Folder(folder) => complete_path(&folder, &path, cancel),
            Node::File(_) => Ok(Vec::new()),
        })
        .await
    }

    async fn check(&self) -> Result<Vec<String>> {
        let folder = match self.find(&[], None)? {
            Node::Folder(folder) => folder,
            Node::File(file) => return file.read().map(|_| Vec::new()),
        };
        if !self.list(ListPosition::default(), 1, None).await?.is_empty() {
            return Ok(Vec::new());
        }
        let example = folder.first_hidden_reason()?.map(|error| format!("; {}", error.explain()));
        Ok(vec![format!(
            "{} has no visible files{}",
            self.path.display(),
            example.unwrap_or_default()
        )])
    }
}

#[async_trait]
impl ProbeRoot for Files {
    async fn probe_root(&self) -> Result<Entry> {
        match self.find(&[], None)? {
            Node::Folder(folder) => Ok(Entry {
                mime_type: Some(FOLDER_TYPE.to_owned()),
                facts: folder.own_facts(),
                ..Entry::default()
            }),
            Node::File(file) => file.describe(),
        }
    }
}
