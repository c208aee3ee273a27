//! Loads the files of an OpenAPI document, and follows `$ref`s between them.
//!
//! The document may be another party's. So a `$ref` reaches only JSON and YAML files in or below
//! the folder of a local document, and only the origin of a remote one.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use futures::StreamExt;
use http::StatusCode;
use resourcery_core::{Cancel, Error, Json, Result, blocking, format_size, lock, uri_text};
use resourcery_fetch::{Fetcher, Upstream};
use serde_json::Value;
use url::Url;

use crate::OwnFiles;

const MAX_FILES: usize = 2000;
/// The longest chain of `$ref`s.
const MAX_CHAIN: usize = 16;
/// How many values are looked up for all routes. Schemas that refer to each other multiply.
const MAX_LOOKUPS: usize = 2_000_000;
const CONCURRENT_LOADS: usize = 8;

#[derive(Clone)]
pub(super) enum Location {
    File(PathBuf),
    Url(Url),
}

/// The files that have been loaded so far.
pub(super) struct Files {
    /// The main file, after links and redirects. A local one has a `file:` URL.
    root: Url,
    /// Each file's content, or why it cannot be used.
    loaded: HashMap<Url, Result<Value>>,
    bytes: usize,
}

/// The final URL and the body of a remote file, or why it cannot be used.
type Fetched = Result<(Url, Vec<u8>)>;

/// What an unfinished load has fetched. A list waits only briefly, and the next one goes on from here.
#[derive(Default)]
pub(super) struct Progress(Mutex<HashMap<Url, Fetched>>);

impl Progress {
    pub(super) fn clear(&self) {
        *lock(&self.0) = HashMap::new();
    }
}

/// Reads files from where one document's `$ref`s may lead.
pub(super) struct Loader<'a> {
    pub(super) location: &'a Location,
    pub(super) upstream: Option<&'a Upstream>,
    pub(super) fetcher: &'a Fetcher,
    pub(super) own_files: &'a OwnFiles,
    pub(super) progress: &'a Progress,
}

impl Loader<'_> {
    pub(super) async fn load_root(&self) -> Result<Files> {
        let (root, bytes) = match self.location {
            Location::Url(url) => self.fetch(url.clone()).await??,
            Location::File(path) => {
                let path = path.clone();
                blocking(move |_| {
                    let path = path.canonicalize()?;
                    let url = Url::from_file_path(&path);
                    Ok((url.map_err(|()| Error::failed("its path has no URL"))?, read(&path)?))
                })
                .await?
            }
        };
        let mut files = Files { root: root.clone(), loaded: HashMap::new(), bytes: 0 };
        files.add(root.clone(), Ok(bytes)).await?;
        files.loaded[&root].as_ref().map_err(Error::clone)?;
        Ok(files)
    }

    pub(super) async fn load(&self, files: &mut Files, urls: BTreeSet<Url>) -> Result<()> {
        if files.loaded.len() + urls.len() > MAX_FILES {
            return Err(Error::failed(format!(
                "its routes need more files than the limit of {MAX_FILES}; bundle them into one"
            )));
        }
        let root = files.root.clone();
        let loads = Vec::from_iter(urls.into_iter().map(|url| self.load_one(&root, url)));
        let mut loads = futures::stream::iter(loads).buffered(CONCURRENT_LOADS);
        while let Some(loaded) = loads.next().await {
            let (url, bytes) = loaded?;
            files.add(url, bytes).await?;
        }
        Ok(())
    }

    /// The inner error concerns only this file, and would be the same on a second try.
    async fn load_one(&self, root: &Url, url: Url) -> Result<(Url, Result<Vec<u8>>)> {
        let bytes = match self.location {
            Location::Url(_) if url.origin() == root.origin() => {
                self.fetch(url.clone()).await?.map(|(_, bytes)| bytes)
            }
            Location::Url(_) => Err(Error::failed("it is not on the document's origin")),
            Location::File(_) => {
                let (root, url, own_files) = (root.clone(), url.clone(), self.own_files.clone());
                blocking(move |_| Ok(read_beside(&root, &url, &own_files))).await?
            }
        };
        Ok((url, bytes))
    }

    /// The outer error may pass, so it fails the whole load rather than hide a route for good.
    async fn fetch(&self, url: Url) -> Result<Fetched> {
        if let Some(fetched) = lock(&self.progress.0).get(&url) {
            return Ok(fetched.clone());
        }
        let fetched = self.request(url.clone()).await?;
        lock(&self.progress.0).insert(url, fetched.clone());
        Ok(fetched)
    }

    async fn request(&self, url: Url) -> Result<Fetched> {
        let Location::Url(configured) = self.location else { return Err(Error::not_found()) };
        let anonymous = Upstream::new(configured.as_str(), &Default::default())?;
        let policy = self.upstream.filter(|upstream| upstream.is_same_origin(configured));
        let policy = policy.unwrap_or(&anonymous);
        let url = if policy.is_same_origin(&url) { policy.with_credentials(url) } else { url };
        let response = self.fetcher.get(url, policy).await?;
        let may_pass =
            response.status.is_server_error() || response.status == StatusCode::TOO_MANY_REQUESTS;
        match response.error_for_status(&policy.secrets, None) {
            Err(error) if may_pass => Err(error),
            outcome => Ok(outcome.map(|response| (response.url, response.body.into()))),
        }
    }
}

fn read_beside(root: &Url, url: &Url, own_files: &OwnFiles) -> Result<Vec<u8>> {
    let outside = || Error::failed("it is not in or below the document's folder");
    let path_of = |url: &Url| url.to_file_path().ok().filter(|_| url.scheme() == "file");
    let (root, path) = path_of(root).zip(path_of(url)).ok_or_else(outside)?;
    let folder = root.parent().filter(|folder| path.starts_with(folder)).ok_or_else(outside)?;
    let real = path.canonicalize()?;
    let names = real.strip_prefix(folder.canonicalize()?).map_err(|_| outside())?;
    let is_hidden = names.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_data = |end: &_| ["json", "yaml", "yml"].iter().any(|own| end == *own);
    if is_hidden
        || own_files.contains(&real)
        || !real.extension().is_some_and(|end| is_data(&*end.to_ascii_lowercase()))
    {
        return Err(Error::failed("it is hidden, or not named .json, .yaml or .yml"));
    }
    read(&real)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    match std::fs::metadata(path)? {
        metadata if !metadata.is_file() => Err(Error::failed("it is no file")),
        metadata if metadata.len() > Json::MAX_SIZE as u64 => Err(too_large()),
        _ => Ok(std::fs::read(path)?),
    }
}

fn too_large() -> Error {
    Error::failed(format!("it is over the limit of {}", format_size(Json::MAX_SIZE as u64)))
}

/// The content, and its size with YAML aliases expanded.
fn parse(bytes: &[u8], cancel: &Cancel) -> Result<(Value, usize)> {
    let text = encoding_rs::UTF_8.decode(bytes).0.into_owned();
    let is_json = text.trim_start().starts_with('{');
    let parser = if is_json { resourcery_convert::JSON } else { resourcery_convert::YAML };
    let json = parser.parse(text, cancel)?.text;
    let value = serde_json::from_str(&json).map_err(|error| Error::failed(error.to_string()))?;
    Ok((value, json.len().max(bytes.len())))
}

impl Files {
    async fn add(&mut self, url: Url, bytes: Result<Vec<u8>>) -> Result<()> {
        let room = Json::MAX_SIZE - self.bytes;
        if bytes.as_ref().is_ok_and(|bytes| bytes.len() > room) {
            return Err(too_large());
        }
        let parsed = blocking(|cancel| Ok(bytes.and_then(|bytes| parse(&bytes, cancel)))).await?;
        self.bytes += parsed.as_ref().map_or(0, |(_, size)| *size);
        self.loaded.insert(url, parsed.map(|(value, _)| value));
        if self.bytes > Json::MAX_SIZE { Err(too_large()) } else { Ok(()) }
    }
}

/// A value, with the file that its `$ref`s are relative to.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub(super) value: &'a Value,
    file: &'a Url,
}

impl<'a> Node<'a> {
    pub(super) fn get(self, key: &str) -> Self {
        Self { value: &self.value[key], ..self }
    }

    pub(super) fn items(self) -> impl Iterator<Item = Self> {
        self.value.as_array().into_iter().flatten().map(move |value| Self { value, ..self })
    }

    pub(super) fn members(self) -> impl Iterator<Item = (&'a str, Self)> {
        let members = self.value.as_object().into_iter().flatten();
        members.map(move |(key, value)| (key.as_str(), Self { value, ..self }))
    }
}

/// Follows `$ref`s within the loaded files, and notes which further files they name.
pub(super) struct Refs<'a> {
    files: &'a Files,
    missing: RefCell<BTreeSet<Url>>,
    lookups: Cell<usize>,
}

impl<'a> Refs<'a> {
    pub(super) fn new(files: &'a Files) -> Self {
        Self { files, missing: RefCell::default(), lookups: Cell::new(0) }
    }

    pub(super) fn root(&self) -> Node<'a> {
        let file = &self.files.root;
        Node { value: self.files.loaded[file].as_ref().unwrap_or(&Value::Null), file }
    }

    /// The URL of the document, unless it is a local file.
    pub(super) fn url(&self) -> Option<&'a Url> {
        Some(&self.files.root).filter(|url| url.scheme() != "file")
    }

    /// The files that must be loaded for all lookups so far to be answered.
    pub(super) fn into_missing(self) -> Result<BTreeSet<Url>> {
        self.check_lookups().map(|()| self.missing.into_inner())
    }

    fn check_lookups(&self) -> Result<()> {
        match self.lookups.get() > MAX_LOOKUPS {
            true => Err(Error::failed(format!(
                "its parameters expand to more values than the limit of {MAX_LOOKUPS}"
            ))),
            false => Ok(()),
        }
    }

    /// What `node` refers to, or `node` itself if it is no reference.
    pub(super) fn resolve(&self, mut node: Node<'a>) -> Result<Node<'a>> {
        for _ in 0..=MAX_CHAIN {
            self.lookups.set(self.lookups.get() + 1);
            self.check_lookups()?;
            let Some(reference) = node.value["$ref"].as_str() else { return Ok(node) };
            node = self.follow(node.file, reference).map_err(|why| {
                Error::failed(format!("`{reference}` cannot be used: {}", why.explain()))
            })?;
        }
        Err(Error::failed(format!("its `$ref`s loop, or make a chain of more than {MAX_CHAIN}")))
    }

    fn follow(&self, from: &Url, reference: &str) -> Result<Node<'a>> {
        let (path, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let url = from.join(path).map_err(|error| Error::failed(error.to_string()))?;
        let Some((file, content)) = self.files.loaded.get_key_value(&url) else {
            self.missing.borrow_mut().insert(url);
            return Err(Error::failed("it is not loaded"));
        };
        let value = content.as_ref().map_err(Error::clone)?.pointer(&uri_text(pointer));
        Ok(Node { value: value.ok_or_else(|| Error::failed("nothing is there"))?, file })
    }
}
