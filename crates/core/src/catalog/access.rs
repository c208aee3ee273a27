//! The authorize stage: which routes are open to a caller, and what they see of a folder.
//!
//! A route that is closed is simply not there, so all that follows treats a forbidden resource as
//! it treats a missing one.

use std::path::Path;
use std::sync::Arc;

use super::Catalog;
use super::router::{Endpoint, Target};
use super::trail::Trail;
use crate::caller::Sight;
use crate::{
    Call, Caller, Child, ChildKind, Content, Error, Facts, Folder, Item, Mounted, Needs, Result,
    StoredFile, Template, Uri, Vars,
};

impl Catalog {
    /// Who is calling, unless it is whoever runs the server.
    pub fn caller(&self) -> Option<&Arc<Caller>> {
        self.call.caller.as_ref()
    }

    /// The same catalog as whoever runs the server sees it, for what all callers share.
    pub fn unrestricted(&self) -> Self {
        self.for_call(Call::default())
    }

    /// What everything that the caller may see is at or below, unless that may be anything.
    pub fn visible_roots(&self) -> Option<Vec<Uri>> {
        self.caller()?.allow.iter().map(|allow| allow.root()).collect()
    }

    /// Whether the caller may see all that is at and below `uri`.
    pub fn sees_all_of(&self, uri: &Uri) -> bool {
        self.sight(uri).is_whole
    }

    /// Whether the caller is allowed `uri`, be it there or not.
    pub fn allows(&self, uri: &str) -> bool {
        let is_open = |uri: Uri| {
            let is_readable = |(endpoint, _): &(&Endpoint, _)| self.is_open(endpoint, &uri);
            self.sight(&uri).is_allowed && self.matches(&uri).iter().any(is_readable)
        };
        self.caller().is_none() || Uri::parse(uri).is_ok_and(is_open)
    }

    /// Whether `uri` has a route, and none that is open to the caller. This is for the audit log only.
    pub fn forbids(&self, uri: &str) -> bool {
        let is_closed = |uri: Uri| !self.sight(&uri).is_allowed && !self.matches(&uri).is_empty();
        self.caller().is_some() && Uri::parse(uri).is_ok_and(is_closed)
    }

    pub(super) fn sight(&self, uri: &Uri) -> Sight {
        self.caller().map_or(Sight::ALL, |caller| caller.sight(uri))
    }

    /// The caller, if they may see only some of `source`.
    pub(super) fn restricted_in(&self, source: &Mounted) -> Option<&Arc<Caller>> {
        self.caller().filter(|caller| !caller.sight(source.mount.uri()).is_whole)
    }

    /// Whether the caller may try `endpoint` for `uri`, which it matches.
    pub(super) fn is_open(&self, endpoint: &Endpoint, uri: &Uri) -> bool {
        let Some(caller) = self.caller() else { return true };
        // Where a variable spans segments, an escaped slash is a slash.
        let spans = |template: &Template| template.depth().is_none();
        let unescaped = uri.with_slashes_unescaped();
        let sight =
            caller.sight(unescaped.as_ref().filter(|_| spans(&endpoint.template)).unwrap_or(uri));
        match &endpoint.target {
            Target::Search => true,
            Target::Declared(index) => {
                let passed_on =
                    unescaped.filter(|_| self.declared[*index].targets().iter().any(spans));
                sight.is_allowed && passed_on.is_none_or(|uri| caller.sight(&uri).is_allowed)
            }
            Target::Source(index, route) => match route.needs {
                Needs::Whole => self.restricted_in(&self.sources[*index]).is_none(),
                Needs::Anything => sight.is_visible(),
                Needs::Itself if endpoint.template.ends_in_segments() => sight.is_visible(),
                Needs::Itself => sight.is_allowed,
            },
        }
    }

    /// Whether the caller may know of `endpoint`: it is exposed, and some URI of it is allowed.
    pub(super) fn is_shown(&self, endpoint: &Endpoint) -> bool {
        match &endpoint.target {
            Target::Search => true,
            Target::Declared(_) => self.could_allow(&endpoint.template, &Vars::default()),
            Target::Source(index, route) => {
                let source = &self.sources[*index];
                let is_closed = route.needs == Needs::Whole && self.restricted_in(source).is_some();
                source.expose
                    && !is_closed
                    && self.could_allow(&endpoint.template, &Vars::default())
            }
        }
    }

    pub(super) fn shows(&self, declared: &crate::Declared) -> bool {
        self.could_allow(&declared.template, &Vars::default())
    }

    /// Whether the caller is allowed only some of the URIs of `template`.
    pub(super) fn has_part_of(&self, template: &Template) -> bool {
        let has_all = |uri: Uri| match template.depth() {
            Some(_) => self.sight(&uri).is_allowed,
            None => self.sight(&uri.truncated(template.fixed_depth())).is_whole,
        };
        self.caller().is_some() && !template.sample().is_ok_and(has_all)
    }

    /// Whether a URI of `template` that has the `known` values may be allowed.
    pub(super) fn could_allow(&self, template: &Template, known: &Vars) -> bool {
        const ANY: &str = "\0";
        let Some(caller) = self.caller() else { return true };
        let unknown =
            template.required_variables().into_iter().filter(|name| known.text(name).is_none());
        let vars: Vars = known
            .iter()
            .map(|(name, value)| (name, value.text()))
            .filter(|(_, value)| !value.is_empty())
            .chain(unknown.map(|name| (name, ANY.to_owned())))
            .collect();
        let Ok(uri) = Uri::parse(&template.expand(&vars)) else { return false };
        let segments = uri.segments();
        let path: Vec<Option<&str>> = segments
            .iter()
            .map(|segment| Some(segment.as_str()).filter(|segment| !segment.contains(ANY)))
            .collect();
        let sight = caller.sight_of(uri.scheme(), &path);
        let is_open_ended =
            template.depth().is_none() && (path.contains(&None) || known.iter().next().is_none());
        sight.is_allowed || (is_open_ended && sight.is_above)
    }

    /// Whether `value` may be offered for `variable`. One that ends in a slash is a folder.
    pub(super) fn may_suggest(
        &self,
        endpoint: &Endpoint,
        known: &Vars,
        variable: &str,
        value: &str,
    ) -> bool {
        if self.caller().is_none() || matches!(endpoint.target, Target::Search) {
            return true;
        }
        let mut vars = known.clone();
        vars.set(variable, crate::Value::One(value.to_owned()));
        match value.ends_with('/') {
            true => Uri::parse(&endpoint.template.expand(&vars))
                .is_ok_and(|uri| self.sight(&uri).is_visible()),
            false => self.could_allow(&endpoint.template, &vars),
        }
    }

    /// What the caller may see of `content`, which `source` gave for `uri`.
    pub(super) fn narrowed(
        &self,
        content: Result<Content>,
        source: &Mounted,
        needs: Needs,
        uri: &Uri,
        trail: &Trail,
    ) -> Result<Content> {
        let caller = match self.restricted_in(source).filter(|_| needs == Needs::Itself) {
            Some(caller) if trail.is_callers() => caller.clone(),
            // A link from there could lead to what another URI of the template stands for.
            Some(caller) if trail.is_confined => Arc::new(caller.with_all_of(uri)),
            _ => return content,
        };
        let mount = source.mount.uri();
        // A link is another spelling of what it points at.
        let leads_elsewhere = |item: &Item| {
            item.real_path
                .as_ref()
                .is_some_and(|real| !caller.sight(&below(mount, real)).is_allowed)
        };
        match content {
            Ok(Content::Folder(folder))
                if folder
                    .real_path()
                    .is_none_or(|real| caller.sight(&below(mount, real)).is_visible()) =>
            {
                Ok(Content::Folder(Box::new(Visible {
                    folder,
                    uri: uri.clone(),
                    mount: mount.clone(),
                    caller: caller.clone(),
                })))
            }
            Ok(Content::Folder(_)) => Err(Error::not_found()),
            _ if !caller.sight(uri).is_allowed => Err(Error::not_found()),
            Ok(Content::Item(item)) if leads_elsewhere(&item) => Err(Error::not_found()),
            Ok(Content::Items(items)) if items.iter().any(leads_elsewhere) => {
                Err(Error::not_found())
            }
            content => content,
        }
    }
}

fn below(mount: &Uri, path: &Path) -> Uri {
    mount.join(&Vec::from_iter(path.iter().map(|name| name.to_string_lossy().into_owned())))
}

/// A folder without what one caller may not see. Since every walk goes through it, so are lists,
/// trees, statistics and searches.
struct Visible {
    folder: Box<dyn Folder>,
    uri: Uri,
    mount: Uri,
    caller: Arc<Caller>,
}

impl Visible {
    fn shows(&self, child: &Child) -> bool {
        let real = self
            .folder
            .real_path()
            .map(|own| child.stored_at.clone().unwrap_or_else(|| own.join(&child.name)));
        let spellings = [
            Some(self.uri.join(std::slice::from_ref(&child.name))),
            real.map(|real| below(&self.mount, &real)),
        ];
        let mut sights = spellings.iter().flatten().map(|uri| self.caller.sight(uri));
        let leads_on = || {
            let below = self.below(child);
            below.folder.children().is_ok_and(|all| all.iter().any(|child| below.shows(child)))
        };
        // A pattern such as `**/*.md` is above every folder, and must not give all their names away.
        sights.clone().all(|sight| sight.is_allowed)
            || (child.kind == ChildKind::Folder && sights.all(Sight::is_visible) && leads_on())
    }

    fn below(&self, child: &Child) -> Self {
        let (folder, uri) =
            (self.folder.subfolder(child), self.uri.join(std::slice::from_ref(&child.name)));
        Self { folder, uri, mount: self.mount.clone(), caller: self.caller.clone() }
    }
}

impl Folder for Visible {
    fn children(&self) -> Result<Vec<Child>> {
        let mut children = self.folder.children()?;
        children.retain(|child| self.shows(child));
        let is_root = self.uri.segments().len() == self.mount.segments().len();
        let is_there = !children.is_empty() || is_root || self.caller.sight(&self.uri).is_allowed;
        is_there.then_some(children).ok_or_else(Error::not_found)
    }

    fn subfolder(&self, child: &Child) -> Box<dyn Folder> {
        Box::new(self.below(child))
    }

    fn facts(&self, child: &Child) -> Option<Facts> {
        self.folder.facts(child)
    }

    fn head(&self, child: &Child, length: usize) -> Option<Vec<u8>> {
        self.folder.head(child, length)
    }

    fn file(&self, child: &Child) -> Option<Box<dyn StoredFile>> {
        self.folder.file(child)
    }

    fn query(&self) -> &str {
        self.folder.query()
    }
}
