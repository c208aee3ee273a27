//! The authorize stage: which routes are open to a caller.
//!
//! A route that is closed is simply not there, so all that follows treats a forbidden resource as
//! it treats a missing one.

use std::sync::Arc;

use super::Catalog;
use super::router::{Endpoint, Target};
use crate::caller::Sight;
use crate::{Allow, Call, Caller, Mounted, Needs, Template, Uri, Vars};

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

    /// Whether `allow` on its own would show a caller anything.
    pub fn serves_any_of(&self, allow: &Allow) -> bool {
        let caller = Caller { allow: vec![allow.clone()], ..Caller::new("") };
        let theirs = self.for_call(Call { caller: Some(Arc::new(caller)), ..Call::default() });
        let is_theirs =
            |endpoint: &Endpoint| theirs.could_allow(&endpoint.template, &Vars::default());
        theirs.sources().next().is_some()
            || self
                .router
                .endpoints()
                .iter()
                .any(|endpoint| theirs.is_shown(endpoint) && is_theirs(endpoint))
    }

    /// Whether the caller may see all that is at and below `uri`.
    pub(crate) fn sees_all_of(&self, uri: &Uri) -> bool {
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

    pub(super) fn shows_source(&self, source: &Mounted) -> bool {
        source.expose && self.sight(source.mount.uri()).is_visible()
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
}
