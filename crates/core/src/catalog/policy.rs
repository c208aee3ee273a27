//! Which routes are open to a caller.
//!
//! A closed route is treated as absent, so later stages cannot tell a forbidden resource from a
//! missing one, and neither can the caller.

use std::sync::Arc;

use super::inventory::Inventory;
use super::router::{Endpoint, Target};
use crate::{
    Allow, Backing, Caller, Declared, Mounted, Permission, RequiredAccess, SqlText, Template, Uri,
    Value, Vars,
};

/// What one caller may see.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub(super) inventory: &'a Inventory,
    /// `None` for the operator.
    pub(super) caller: Option<&'a Arc<Caller>>,
}

impl<'a> Policy<'a> {
    /// What the caller may see of `uri`.
    pub fn permission(self, uri: &Uri) -> Permission {
        self.caller.map_or(Permission::ALL, |caller| caller.permission(uri))
    }

    /// Whether the caller is allowed `uri`, whether or not it exists.
    pub fn allows(self, uri: &str) -> bool {
        let has_route = |uri: &Uri| {
            let routes = self.inventory.router.matches(uri);
            routes.iter().any(|(endpoint, _)| self.is_open(endpoint, uri))
        };
        self.caller.is_none()
            || Uri::parse(uri).is_ok_and(|uri| self.permission(&uri).is_allowed && has_route(&uri))
    }

    /// Whether `uri` has a route, but the caller is not allowed it, or a table that it names.
    /// For the audit log only.
    pub fn forbids(self, uri: &str) -> bool {
        let Ok(uri) = Uri::parse(uri) else { return false };
        let routes = self.inventory.router.matches(&uri);
        let source = routes.first().and_then(|(endpoint, _)| endpoint.source());
        if source.and_then(|index| self.inventory.sql_engine_at(index)).is_some() {
            let sql = routes[0].1.vars.text("sql").unwrap_or_default();
            return SqlText(&sql).quoted_tables().iter().any(|table| self.forbids(table));
        }
        !self.permission(&uri).is_allowed && !routes.is_empty()
    }

    /// Whether `uri` is an alias that may lead to a link on disk. If so, only reading it tells
    /// whether the caller is allowed it.
    pub fn may_be_link(self, uri: &str) -> bool {
        let Inventory { router, sources, declared, .. } = self.inventory;
        let may_have_links = |(endpoint, _): &(Arc<Endpoint>, _)| {
            endpoint.source().is_none_or(|index| sources[index].source.info().is_local)
        };
        let routes = Uri::parse(uri).map(|uri| router.matches(&uri)).unwrap_or_default();
        routes.iter().filter_map(|(endpoint, _)| endpoint.declared()).any(|index| {
            let Backing::Alias(target) = &declared[index].backing else { return false };
            target.sample().is_ok_and(|target| router.matches(&target).iter().any(may_have_links))
        })
    }

    /// URIs that everything the caller may see is at or below. `None` if there is no such bound.
    pub fn visible_roots(self) -> Option<Vec<Uri>> {
        self.caller?.allow.iter().map(Allow::root).collect()
    }

    /// Narrows [`Self::visible_roots`]: each allowed URI, as `scheme/segment/…`, is made of one of
    /// these lists of texts, with anything between them. `None` if the roots say it all.
    pub fn visible_patterns(self) -> Option<Vec<Vec<String>>> {
        let allow = &self.caller?.allow;
        (!allow.iter().all(Allow::is_subtree)).then(|| allow.iter().map(Allow::literals).collect())
    }

    /// Whether `allow` on its own would show a caller anything.
    pub fn serves_any_of(self, allow: &Allow) -> bool {
        let caller = Arc::new(Caller { allow: vec![allow.clone()], ..Caller::new("") });
        let theirs = Policy { caller: Some(&caller), ..self };
        let is_theirs =
            |endpoint: &Endpoint| theirs.is_shown(endpoint) && theirs.shows(&endpoint.template);
        theirs.sources().next().is_some() || self.inventory.router.fixed_endpoints().any(is_theirs)
    }

    pub(super) fn sources(self) -> impl Iterator<Item = &'a Mounted> {
        self.inventory.configured().iter().filter(move |source| self.shows_source(source))
    }

    pub(super) fn declared(self) -> impl Iterator<Item = &'a Arc<Declared>> {
        self.inventory.declared.iter().filter(move |declared| self.shows(&declared.template))
    }

    /// Whether the caller may know of `source`.
    pub fn shows_source(self, source: &Mounted) -> bool {
        source.expose && self.permission(source.mount.uri()).is_visible()
    }

    /// Whether some URI of `template` may be allowed.
    pub fn shows(self, template: &Template) -> bool {
        self.could_allow(template, &Vars::default())
    }

    /// Whether some URI of `template` may be forbidden.
    pub fn restricts(self, template: &Template) -> bool {
        let allows_all = |uri: Uri| match template.depth() {
            Some(_) => self.permission(&uri).is_allowed,
            None => self.permission(&uri.truncated(template.fixed_depth())).is_whole,
        };
        self.caller.is_some() && !template.sample().is_ok_and(allows_all)
    }

    /// The caller, if they may see only some of `source`.
    pub(super) fn restricted_in(self, source: &Mounted) -> Option<&'a Arc<Caller>> {
        self.caller.filter(|caller| !caller.permission(source.mount.uri()).is_whole)
    }

    /// Whether the caller may try `endpoint` for `uri`, which matches it.
    pub(super) fn is_open(self, endpoint: &Endpoint, uri: &Uri) -> bool {
        let Some(caller) = self.caller else { return true };
        // In a variable that spans segments, `%2F` counts as a slash.
        let spans = |template: &Template| template.depth().is_none();
        let unescaped = uri.with_slashes_unescaped();
        let spelling = unescaped.as_ref().filter(|_| spans(&endpoint.template)).unwrap_or(uri);
        let permission = caller.permission(spelling);
        match &endpoint.target {
            Target::Declared(index) => {
                let targets = self.inventory.declared[*index].targets();
                let passed_on = unescaped.filter(|_| targets.iter().any(spans));
                permission.is_allowed
                    && passed_on.is_none_or(|uri| caller.permission(&uri).is_allowed)
            }
            Target::Source(index, route) => match route.access {
                RequiredAccess::Nothing => true,
                RequiredAccess::AnythingInSource => {
                    caller.permission(self.inventory.sources[*index].mount.uri()).is_visible()
                }
                RequiredAccess::WholeSource => {
                    self.restricted_in(&self.inventory.sources[*index]).is_none()
                }
                RequiredAccess::Uri => {
                    permission.covers_route(&endpoint.template)
                        || (permission.is_below && spans(&endpoint.template))
                }
                RequiredAccess::AnythingBelow => permission.is_visible(),
            },
        }
    }

    /// Whether the caller may know of `endpoint`: it is exposed, and some URI may be allowed.
    pub(super) fn is_shown(self, endpoint: &Endpoint) -> bool {
        let Target::Source(index, route) = &endpoint.target else {
            return self.shows(&endpoint.template);
        };
        let source = &self.inventory.sources[*index];
        source.expose
            && match route.access {
                RequiredAccess::Nothing => true,
                RequiredAccess::AnythingInSource => self.shows_source(source),
                RequiredAccess::WholeSource if self.restricted_in(source).is_some() => false,
                _ => self.shows(&endpoint.template),
            }
    }

    /// Whether a URI of `template` with the `known` values may be allowed.
    pub(super) fn could_allow(self, template: &Template, known: &Vars) -> bool {
        const ANY: &str = "\0";
        let Some(caller) = self.caller else { return true };
        let mut vars = known.filtered(|_, value| !value.is_empty());
        let required = template.required_variables();
        for name in required.into_iter().filter(|name| known.text(name).is_none()) {
            vars.set(name, Value::One(ANY.to_owned()));
        }
        let Ok(uri) = Uri::parse(&template.expand(&vars)) else { return false };
        let segments = uri.segments();
        let path = segments.iter().map(|name| (!name.contains(ANY)).then_some(name.as_str()));
        let path = Vec::from_iter(path);
        let permission = caller.permission_for_path(uri.scheme(), &path);
        let is_open_ended =
            template.depth().is_none() && (path.contains(&None) || known.iter().next().is_none());
        permission.is_allowed || (is_open_ended && permission.is_above)
    }

    /// Whether `value` may be suggested for `variable`. A value that ends in a slash is a folder.
    pub(super) fn may_suggest(
        self,
        endpoint: &Endpoint,
        known: &Vars,
        variable: &str,
        value: &str,
    ) -> bool {
        if self.caller.is_none() || endpoint.is_public() {
            return true;
        }
        let mut vars = known.clone();
        vars.set(variable, Value::One(value.to_owned()));
        match value.ends_with('/') {
            true => Uri::parse(&endpoint.template.expand(&vars))
                .is_ok_and(|uri| self.permission(&uri).is_visible()),
            false => self.could_allow(&endpoint.template, &vars),
        }
    }
}
