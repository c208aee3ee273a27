//! `glob` and `exclude`, which narrow a search by path.

use std::collections::HashMap;

use resourcery_core::{Globs, Result, uri_text};

#[derive(Clone, Default)]
pub(crate) struct PathFilter {
    include: Patterns,
    exclude: Patterns,
    /// The path of `in` with a final slash. A pattern may start there.
    pub(crate) base: String,
    /// For each group of scopes, the sources that have its files: each as its URI with a final slash,
    /// and the group's path in it.
    pub(crate) roots: HashMap<u64, Vec<(String, String)>>,
}

#[derive(Clone, Default)]
struct Patterns {
    of_paths: Globs,
    of_uris: Globs,
    /// For each pattern, its longest plain text within one name, in lower case.
    texts: Vec<String>,
}

/// The longest text without a slash that every match of `pattern` has. It may be empty.
fn longest_text(pattern: &str) -> String {
    let plain = pattern.split(['{', '[', '\\', '%']).next().unwrap_or_default();
    let plain = plain.split_once("://").map_or(plain, |(_, path)| path);
    let texts = plain.split(|letter: char| "/*?".contains(letter) || !letter.is_ascii());
    texts
        .filter(|text| *text != ".")
        .max_by_key(|text| text.len())
        .unwrap_or_default()
        .to_ascii_lowercase()
}

impl Patterns {
    fn new(patterns: impl Iterator<Item = String>) -> Result<Self> {
        let (uris, paths): (Vec<_>, Vec<_>) = patterns.partition(|pattern| pattern.contains("://"));
        let texts = paths.iter().chain(&uris).map(|pattern| longest_text(pattern)).collect();
        let uris = Vec::from_iter(
            uris.iter().map(|uri| uri_text(uri) + if uri.ends_with('/') { "**" } else { "" }),
        );
        let [of_paths, of_uris] =
            [paths, uris].map(|all| Globs::anywhere(all.iter().map(String::as_str)));
        Ok(Self { of_paths: of_paths?, of_uris: of_uris?, texts })
    }

    fn is_empty(&self) -> bool {
        self.of_paths.is_empty() && self.of_uris.is_empty()
    }
}

impl PathFilter {
    /// As in ripgrep, a pattern of `glob` that starts with `!` excludes. `as_uri` rewrites a pattern that
    /// is an absolute path.
    pub(crate) fn parse(
        glob: &str,
        exclude: &str,
        as_uri: impl Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        let spelled = |pattern: &str| as_uri(pattern).unwrap_or_else(|| pattern.to_owned());
        let included = Globs::split(glob).filter(|pattern| !pattern.starts_with('!'));
        let negated = Globs::split(glob).filter_map(|pattern| pattern.strip_prefix('!'));
        let excluded = Globs::split(exclude).map(|pattern| pattern.trim_start_matches('!'));
        Ok(Self {
            include: Patterns::new(included.map(spelled))?,
            exclude: Patterns::new(excluded.chain(negated).map(spelled))?,
            ..Self::default()
        })
    }

    pub(crate) fn is_all(&self) -> bool {
        self.include.is_empty() && self.exclude.is_empty()
    }

    /// Texts of which every admitted path has one, in lower case. `None` if there are no such texts.
    pub(crate) fn required_texts(&self) -> Option<Vec<String>> {
        let is_above = |text: &String| {
            let mut roots = self.roots.values().flatten();
            roots.any(|(uri, above)| [&**uri, above].concat().to_ascii_lowercase().contains(text))
        };
        let texts = &self.include.texts;
        let is_useful =
            !texts.is_empty() && texts.iter().all(|text| !text.is_empty() && !is_above(text));
        is_useful.then(|| texts.clone())
    }

    /// `path` is from the root of its source.
    pub(crate) fn admits(&self, group: u64, path: &str) -> bool {
        let below = path.strip_prefix(&self.base).filter(|_| !self.base.is_empty());
        let matches = |Patterns { of_paths, of_uris, .. }: &Patterns| {
            let in_root = |(uri, above): &(String, String)| {
                (!above.is_empty() && of_paths.matches(&[above, path].concat()))
                    || (!of_uris.is_empty() && of_uris.matches(&[uri, above, path].concat()))
            };
            [path].into_iter().chain(below).any(|path| of_paths.matches(path))
                || self.roots.get(&group).is_some_and(|roots| roots.iter().any(in_root))
        };
        self.is_all()
            || ((self.include.is_empty() || matches(&self.include)) && !matches(&self.exclude))
    }
}
