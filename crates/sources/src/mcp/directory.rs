//! What a server lists, by our paths and routes.

use std::collections::{BTreeMap, HashMap};

use resourcery_core::{Error, Facts, ListPosition, Result, Vars, hash};
use serde_json::Value;

use super::address::{self, expand, path_of, route_of, uri_of};
use crate::mcp_client::Listing;

/// The most templates of one server. Each is tried for every URI that starts like it.
const MAX_TEMPLATES: usize = 1000;
/// The most listed URIs whose query can also be written as a query.
const MAX_QUERY_ROUTES: usize = 1000;
const MAX_WARNINGS: usize = 10;
pub(super) const PARTIAL: &str = "only some resources are listed";

/// A resource or a template, as the server describes it.
pub(super) struct Listed {
    pub(super) uri: String,
    pub(super) name: String,
    pub(super) description: Option<String>,
    pub(super) mime_type: Option<String>,
    pub(super) facts: Facts,
}

impl Listed {
    fn new(item: &Value, key: &str) -> Self {
        let text =
            |key: &str| item[key].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let modified = item["annotations"]["lastModified"].as_str();
        let modified =
            modified.and_then(|time| time.parse::<jiff::Timestamp>().ok()?.try_into().ok());
        Self {
            uri: text(key).unwrap_or_default(),
            name: text("title").or_else(|| text("name")).unwrap_or_default(),
            description: text("description"),
            mime_type: text("mimeType"),
            facts: Facts { size: item["size"].as_u64(), modified },
        }
    }

    /// The description, after the name unless the URI has that already.
    pub(super) fn about(&self) -> Option<String> {
        let name = Some(&self.name).filter(|name| !self.uri.contains(*name));
        let both = Vec::from_iter(name.into_iter().chain(&self.description).map(String::as_str));
        (!both.is_empty()).then(|| both.join(": "))
    }
}

#[derive(Default)]
pub(super) struct Directory {
    /// By depth and path, which is the order of a listing.
    resources: BTreeMap<(usize, Vec<String>), Listed>,
    /// Why the resources could not be listed. They may still be readable.
    pub(super) failure: Option<Error>,
    /// Whether the server said that its list lacks resources.
    pub(super) is_partial: bool,
    /// By route.
    pub(super) templates: BTreeMap<String, Listed>,
    /// By a route such as `/https/h/p?q=1`, the path of that listed resource.
    pub(super) query_routes: BTreeMap<String, Vec<String>>,
    /// By scheme, what the server writes after it, such as `:///`.
    separators: HashMap<String, String>,
    /// What is left out.
    pub(super) warnings: Vec<String>,
    /// Changes whenever a route does.
    pub(super) routes_version: u64,
    /// Changes whenever a client's list would.
    pub(super) version: u64,
}

impl Directory {
    pub(super) fn new(resources: Result<Listing>, templates: Result<Listing>) -> Self {
        let mut all = Self::default();
        match templates {
            Ok(listing) => all.add_templates(&listing.items),
            Err(error) => all.warn(format!("its templates are left out: {error}")),
        }
        match resources {
            Ok(Listing { items, is_capped, notice, .. }) => {
                all.is_partial = is_capped || notice.is_some();
                let capped = is_capped.then(|| PARTIAL.to_owned());
                capped.into_iter().chain(notice).for_each(|warning| all.warn(warning));
                all.add_resources(&items);
            }
            Err(error) => all.failure = Some(error),
        }
        let label = |one: &Listed| hash((&one.uri, &one.name, &one.description, &one.mime_type));
        let labels = Vec::from_iter(all.templates.values().map(label));
        all.routes_version = hash((labels, &all.query_routes));
        let labels = Vec::from_iter(all.resources.values().map(label));
        all.version = hash((all.routes_version, labels, all.is_partial));
        all
    }

    fn warn(&mut self, warning: String) {
        match self.warnings.len() {
            ..MAX_WARNINGS => self.warnings.push(warning),
            MAX_WARNINGS => self.warnings.push("more is left out besides".to_owned()),
            _ => {}
        }
    }

    fn note_separator(&mut self, uri: &str) {
        if let Some((scheme, separator, _)) = address::split(uri)
            && !self.separators.contains_key(scheme)
        {
            self.separators.insert(scheme.to_owned(), separator.to_owned());
        }
    }

    fn add_templates(&mut self, items: &[Value]) {
        if items.len() > MAX_TEMPLATES {
            self.warn(format!("only its first {MAX_TEMPLATES} templates are offered"));
        }
        for template in items.iter().take(MAX_TEMPLATES).map(|one| Listed::new(one, "uriTemplate"))
        {
            self.note_separator(&template.uri);
            let route =
                route_of(&template.uri).and_then(|route| match self.templates.get(&route) {
                    Some(other) => {
                        Err(Error::invalid(format!("it cannot be told from {}", other.uri)))
                    }
                    None => Ok(route),
                });
            match route {
                Ok(route) => drop(self.templates.insert(route, template)),
                Err(why) => self.warn(format!("the template {} is left out: {why}", template.uri)),
            }
        }
    }

    fn add_resources(&mut self, items: &[Value]) {
        let mut all = Vec::from_iter(items.iter().map(|item| Listed::new(item, "uri")));
        // Of the URIs that share a path, the same one must get it whatever the server's order.
        let is_plain = |uri: &str| path_of(uri).is_some_and(|path| uri_of(&path, "://") == uri);
        all.sort_by_cached_key(|one| (!is_plain(&one.uri), one.uri.clone()));
        all.dedup_by(|a, b| a.uri == b.uri);
        for resource in all {
            let Some(mut path) = path_of(&resource.uri) else {
                self.warn(format!("`{}` is left out: it has no scheme", resource.uri));
                continue;
            };
            while self.listed(&path).is_some() {
                path.push(resource.uri.clone());
            }
            if resource.uri.contains('?')
                && self.query_routes.len() < MAX_QUERY_ROUTES
                && let Ok(route) = route_of(&resource.uri.replace('{', "%7B"))
            {
                self.query_routes.entry(route).or_insert_with(|| path.clone());
            }
            self.note_separator(&resource.uri);
            self.resources.insert((path.len(), path), resource);
        }
    }

    pub(super) fn listed(&self, path: &[String]) -> Option<&Listed> {
        self.resources.get(&(path.len(), path.to_vec()))
    }

    /// The listed resources after `position`, with their paths.
    pub(super) fn after(
        &self,
        position: ListPosition,
    ) -> impl Iterator<Item = (&Vec<String>, &Listed)> {
        use std::ops::Bound::{Excluded, Unbounded};
        let range = self.resources.range((Excluded((position.depth, position.path)), Unbounded));
        range.map(|((_, path), listed)| (path, listed))
    }

    /// The path under which `uri` is listed.
    pub(super) fn path_of_listed(&self, uri: &str) -> Option<Vec<String>> {
        let mut path = path_of(uri)?;
        while self.listed(&path)?.uri != uri {
            path.push(uri.to_owned());
        }
        Some(path)
    }

    /// The server's URI for a `path` that is not listed, and that matched `route` with `vars`.
    pub(super) fn unlisted_uri(&self, path: &[String], route: &str, vars: &Vars) -> String {
        if let Some(template) = self.templates.get(route) {
            return expand(&template.uri, vars);
        }
        let scheme = path.first().map_or("", String::as_str);
        let usual = match scheme {
            "file" => ":///",
            "urn" => ":",
            _ => "://",
        };
        uri_of(path, self.separators.get(scheme).map_or(usual, String::as_str))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use resourcery_core::{Mount, Uri};
    use serde_json::json;

    use super::*;

    fn listing(key: &str, uris: &[String]) -> Result<Listing> {
        let items = uris.iter().map(|uri| json!({ key: uri })).collect();
        Ok(Listing { items, ..Listing::default() })
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_listed_uri_comes_back_from_ours(
            uris in prop::collection::vec(r"x:(/|/|a|ü|\?|#|:|,|=|\.|%2F|%2C|%61|%FF|%| ){0,5}", 1..40),
        ) {
            let directory = Directory::new(listing("uri", &uris), listing("", &[]));
            for uri in &uris {
                let ours = Mount::named("up").unwrap().join(&directory.path_of_listed(uri).unwrap());
                let path = Uri::parse(&ours).unwrap().segments();
                prop_assert_eq!(&directory.listed(&path).unwrap().uri, uri);
            }
        }

        #[test]
        fn a_value_cannot_change_the_structure_of_a_uri(value in r"[a?#&=% ü]{1,8}") {
            let vars = Vars::from_iter([("v", &value)]);
            for (before, after) in [("x://a/{v}", ""), ("x://a/{+v}", ""), ("x://a?q={+v}", "?q="), ("x://a{?v}", "?v=")] {
                let expanded = expand(before, &vars);
                let written = &expanded["x://a".len() + after.len().max(1)..];
                prop_assert!(!written.contains(['?', '#']) && (after.is_empty() || !written.contains('&')));
                prop_assert_eq!(&resourcery_core::uri_text(written), &value);
            }
        }
    }
}
