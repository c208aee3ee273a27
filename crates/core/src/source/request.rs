//! The routes of a source, and a request that matched one.

use std::borrow::Cow;

use crate::{Call, Caller, Masker, Mount, Permission, Result, Uri, Vars, Watch};

/// One shape of URI that a source answers.
#[derive(Clone, Debug)]
pub struct Route {
    /// The template below the mount, such as `{/path*}` or `/tables/{table}`.
    pub path: Cow<'static, str>,
    /// What the route gives. Only a route with a description is listed as a template.
    pub description: Option<Cow<'static, str>>,
    /// With a name, the route is listed exactly as it is described, without the source's name.
    pub name: Option<String>,
    pub mime_type: Option<Cow<'static, str>>,
    pub access: RequiredAccess,
    /// Refuses variables that can never work, so that a subscription to them fails at once.
    pub check: fn(&Vars) -> Result<()>,
}

/// What a caller must be allowed in order to read a [`Route`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequiredAccess {
    /// The URI. For a folder, anything below it will do.
    Uri,
    /// Anything at or below the URI. The source leaves out the rest, using [`Request::shows`].
    AnythingBelow,
    /// Anything in the source, which leaves out the rest, using [`Request::allows`].
    AnythingInSource,
    /// The whole source, because the route's content cannot be filtered.
    WholeSource,
    /// Nothing. The source reads other resources as the caller, as search does.
    Nothing,
}

impl Route {
    pub fn new(path: &'static str, description: Option<&'static str>) -> Self {
        Self {
            path: path.into(),
            description: description.map(Cow::from),
            name: None,
            mime_type: None,
            access: RequiredAccess::Uri,
            check: |_| Ok(()),
        }
    }

    /// A root that names what is below it.
    pub fn overview() -> Self {
        Self { access: RequiredAccess::AnythingBelow, ..Self::new("", None) }
    }
}

/// A URI that matched one of a source's routes.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The [`Route::path`] that matched.
    pub route: &'a str,
    /// The decoded values of the route's variables.
    pub vars: &'a Vars,
    /// The URI. For a completion, this is the source's root.
    pub uri: &'a Uri,
    /// The source's mount, for links to its other resources. `None` if the source is not exposed.
    pub mount: Option<&'a Mount>,
    /// Present if the answer is masked. Only a source that splits text needs this, because a piece
    /// of a secret may not look like a secret.
    pub masker: Option<&'a Masker>,
    pub paging: &'a Paging,
    /// Present if the read is for a subscription.
    pub watch: Option<&'a Watch>,
    /// Whether the read is one of many for a search, which other sources may be waiting for.
    pub is_for_search: bool,
    pub call: &'a Call,
    /// The caller, if they may see only some of the source.
    pub(crate) restricted: Option<&'a Caller>,
    /// Whether the caller asked for this URI, and not for a declared resource made from it.
    pub(crate) is_direct: bool,
    /// How many segments of `uri` belong to the mount.
    pub(crate) mount_depth: usize,
}

#[derive(Clone, Default)]
pub struct Paging {
    /// The source's token for a page after the first. A caller may have forged it.
    pub page: Option<String>,
    /// Whether a later part is wanted. It must come from the same content as the first part.
    pub is_later_part: bool,
}

impl Request<'_> {
    /// The decoded segments below the mount.
    pub fn path(&self) -> Vec<String> {
        self.uri.segments().split_off(self.mount_depth)
    }

    /// Whether the answer may name what is at `path` below the mount.
    pub fn shows(&self, path: &[&str]) -> bool {
        self.permission(path).is_visible()
    }

    /// Whether the answer may contain what is at `path` below the mount.
    pub fn allows(&self, path: &[&str]) -> bool {
        self.permission(path).is_allowed
    }

    /// Whether the answer may contain everything at and below `path`.
    pub fn allows_all(&self, path: &[&str]) -> bool {
        self.permission(path).is_whole
    }

    fn permission(&self, path: &[&str]) -> Permission {
        let restricted = self.restricted.zip(self.mount).filter(|_| self.is_direct);
        let Some((caller, mount)) = restricted else { return Permission::ALL };
        let path = Vec::from_iter(path.iter().map(|name| (*name).to_owned()));
        caller.permission(&mount.uri().join(&path))
    }

    pub fn is_restricted(&self) -> bool {
        self.restricted.is_some()
    }

    pub fn may_link(&self, uri: &str) -> bool {
        let Some(caller) = self.restricted else { return true };
        Uri::parse(uri).is_ok_and(|uri| caller.permission(&uri).is_allowed)
    }
}
