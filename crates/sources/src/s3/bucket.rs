//! Requests to a bucket, and the rules for which keys are served.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use moka::future::Cache;
use object_store::aws::AmazonS3;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::{Path, PathPart};
use object_store::{GetOptions, ListResult, ObjectMeta, ObjectStore, ObjectStoreExt};
use resourcery_core::{Error, ErrorKind, FileOrigin, Result, with_causes};
use tokio::sync::OnceCell;

use super::{Settings, as_path, client};
use crate::Context;
use crate::aws::check_endpoint;
use crate::files::{self, Policy, Visibility};

/// Counts both objects and subfolders.
const MAX_FOLDER_ENTRIES: usize = 100_000;

const UNSUPPORTED_KEYS: &str =
    "a key with `//`, a control character, or `.` or `..` as a name is not served";

/// Blocks of objects, keyed by object key, ETag and block number.
pub(super) type BlockCache = Cache<(Path, String, u64), Bytes>;

/// The contents of one folder.
#[derive(Default)]
pub(super) struct Listing {
    pub(super) objects: Vec<ObjectMeta>,
    pub(super) folders: Vec<Path>,
    /// A message for the reader, such as that some keys were skipped.
    pub(super) notice: Option<String>,
}

pub(super) struct Bucket {
    name: String,
    prefix: Vec<String>,
    pub(super) settings: Settings,
    variables: HashMap<String, String>,
    policy: Arc<Policy>,
    timeout: Duration,
    cache_capacity: usize,
    store: OnceCell<AmazonS3>,
    blocks: OnceLock<BlockCache>,
}

impl Bucket {
    pub(super) fn new(settings: Settings, context: &Context) -> Result<Self> {
        let location = settings
            .url
            .trim()
            .split_once("://")
            .filter(|(scheme, _)| ["s3", "s3a"].contains(&scheme.to_lowercase().as_str()));
        let mut names = location
            .iter()
            .flat_map(|(_, location)| location.split('/'))
            .filter(|name| !name.is_empty())
            .map(str::to_owned);
        let name = names.next().ok_or_else(|| Error::invalid("`url` must be s3://BUCKET or s3://BUCKET/PREFIX; another service goes in `endpoint`"))?;
        check_endpoint(settings.endpoint.as_deref())?;
        let Settings { include, exclude, reveal, .. } = settings.clone();
        let rules = files::Settings {
            include,
            exclude,
            reveal,
            ignored: true,
            ..files::Settings::default()
        };
        Ok(Self {
            name,
            prefix: names.collect(),
            variables: context.variables.clone(),
            policy: Arc::new(Policy::new(&rules, context)?),
            timeout: context.limits.timeout,
            cache_capacity: context.limits.cache,
            store: OnceCell::new(),
            blocks: OnceLock::new(),
            settings,
        })
    }

    /// Decides which paths are served, by the same rules as a `files` source.
    pub(super) fn visibility(&self) -> Result<Visibility> {
        Visibility::new(
            self.policy.clone(),
            as_path(std::slice::from_ref(&self.name)).join(as_path(&self.prefix)),
        )
    }

    pub(super) fn origin_of(&self, key: &Path) -> FileOrigin {
        FileOrigin::new(
            self.policy.clone(),
            key.as_ref().split('/').skip(self.prefix.len()).collect(),
        )
    }

    /// Fails with not found unless `path` is a valid key that the rules allow.
    pub(super) fn check_visible(&self, path: &[String], is_folder: bool) -> Result<()> {
        self.key(path)?;
        if path.is_empty() { Ok(()) } else { self.visibility()?.admit(&as_path(path), is_folder) }
    }

    fn key(&self, path: &[String]) -> Result<Path> {
        let parts = self
            .prefix
            .iter()
            .chain(path)
            .map(|name| PathPart::parse(name).ok().filter(|_| !name.is_empty()));
        parts
            .collect::<Option<Path>>()
            .ok_or_else(|| Error::new(ErrorKind::NotFound, UNSUPPORTED_KEYS))
    }

    async fn store(&self) -> Result<&AmazonS3> {
        let connect = || async {
            client::connect(&self.name, &self.settings, &self.variables, self.timeout)
                .await
                .map_err(convert_error)
        };
        self.store.get_or_try_init(connect).await
    }

    pub(super) fn blocks(&self) -> &BlockCache {
        self.blocks.get_or_init(|| {
            let cache = Cache::builder()
                .max_capacity(self.cache_capacity as u64)
                .eviction_policy(moka::policy::EvictionPolicy::lru());
            cache.weigher(|_, block: &Bytes| block.len() as u32 + 512).build()
        })
    }

    pub(super) async fn head(&self, path: &[String]) -> Result<ObjectMeta> {
        match self.store().await?.head(&self.key(path)?).await {
            // A HEAD response has no body, so send a list request to learn the reason.
            Err(error)
                if ["400 Bad", "403 Forb"]
                    .iter()
                    .any(|status| with_causes(&error).contains(status)) =>
            {
                Err(self.has_folder(path).await.err().unwrap_or_else(|| convert_error(error)))
            }
            outcome => outcome.map_err(convert_error),
        }
    }

    /// Fetches a byte range. Fails if the object is no longer the version in `object`.
    pub(super) async fn get_range(&self, object: &ObjectMeta, range: Range<u64>) -> Result<Bytes> {
        let options = GetOptions {
            if_match: object.e_tag.clone(),
            range: Some(range.into()),
            ..GetOptions::default()
        };
        self.store()
            .await?
            .get_opts(&object.location, options)
            .await
            .map_err(|error| match convert_error(error) {
                error if error.is_not_found() => {
                    Error::failed("the object was deleted while it was being read")
                }
                error => error,
            })?
            .bytes()
            .await
            .map_err(convert_error)
    }

    pub(super) async fn has_folder(&self, path: &[String]) -> Result<bool> {
        let (page, next) = self.list_page(path, None, Some(2)).await?;
        Ok(next.is_some()
            || !page.objects.is_empty()
            || !page.common_prefixes.is_empty()
            || page.extensions.get::<client::HasSkippedKeys>().is_some())
    }

    pub(super) async fn list(&self, path: &[String]) -> Result<Listing> {
        let (mut listing, mut token, folder_key) = (Listing::default(), None, self.key(path)?);
        let Listing { objects, folders, notice } = &mut listing;
        loop {
            let (page, next) = self.list_page(path, token, None).await?;
            if page.extensions.get::<client::HasSkippedKeys>().is_some() {
                *notice = Some(format!("Some keys are left out: {UNSUPPORTED_KEYS}."));
            }
            // Skip the placeholder object that S3 consoles create for an empty folder.
            objects.extend(page.objects.into_iter().filter(|object| object.location != folder_key));
            folders.extend(page.common_prefixes);
            if objects.len() + folders.len() > MAX_FOLDER_ENTRIES {
                return Err(Error::failed(format!(
                    "the folder has more entries than the limit of {MAX_FOLDER_ENTRIES}; read its files by name"
                )));
            }
            token = next;
            if token.is_none() {
                break;
            }
        }
        if path.is_empty() && !self.prefix.is_empty() && objects.is_empty() && folders.is_empty() {
            notice.get_or_insert(
                "The bucket has no object below the prefix in the source's `url`.".into(),
            );
        }
        Ok(listing)
    }

    async fn list_page(
        &self,
        path: &[String],
        page_token: Option<String>,
        max_keys: Option<usize>,
    ) -> Result<(ListResult, Option<String>)> {
        let prefix = Some(format!("{}/", self.key(path)?)).filter(|prefix| prefix != "/");
        let options = PaginatedListOptions {
            delimiter: Some("/".into()),
            page_token,
            max_keys,
            ..PaginatedListOptions::default()
        };
        let page = self.store().await?.list_paginated(prefix.as_deref(), options).await;
        let page = page.map_err(|error| {
            Error::failed(format!(
                "the bucket cannot be listed: {}",
                convert_error(error).explain()
            ))
        })?;
        Ok((page.result, page.page_token))
    }
}

fn convert_error(error: object_store::Error) -> Error {
    use object_store::Error::*;
    const ACCESS_DENIED: &str =
        "S3 denies access; the credentials need s3:ListBucket and s3:GetObject";
    let mut causes =
        std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    if let Some(own_error) = causes.find_map(|cause| cause.downcast_ref::<Error>()) {
        return own_error.clone();
    }
    // An error document may echo the key id and the signature, so only its code is shown.
    let text = with_causes(&error);
    let code = text.split_once("<Code>").and_then(|(_, rest)| rest.split_once('<'));
    match (code.map(|(code, _)| code), error) {
        (Some("NoSuchBucket"), _) => {
            Error::failed("there is no such bucket; check the source's `url` and `endpoint`")
        }
        (_, NotFound { .. }) => Error::not_found().because("the bucket has no such key"),
        (_, Precondition { .. }) => {
            Error::invalid("the object was replaced while it was being read; start again")
        }
        (Some("AccessDenied"), _) | (None, PermissionDenied { .. } | Unauthenticated { .. }) => {
            Error::failed(ACCESS_DENIED)
        }
        (Some(code), _) => {
            let advice = match code {
                "AuthorizationHeaderMalformed" | "PermanentRedirect" => {
                    "; check the source's `region`"
                }
                "ExpiredToken"
                | "InvalidAccessKeyId"
                | "InvalidToken"
                | "SignatureDoesNotMatch" => "; renew or correct the AWS credentials",
                _ => "",
            };
            Error::failed(format!("S3 answered {code}{advice}"))
        }
        (None, _) => Error::failed(text),
    }
}
