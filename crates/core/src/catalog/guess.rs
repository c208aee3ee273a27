//! Finding the URI that a path such as `src/cart.py:10-20` stands for.
//!
//! A guess is only ever turned into URIs, which are then resolved as the caller. So it finds nothing
//! that the caller could not have read.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::disk::{real_path, without_dots};
use super::read_context::ReadContext;
use super::resolver::Resolver;
use crate::uri::escape;
use crate::{Error, Mounted, Result, Uri, with_slashes};

/// As in `#L10`, `#L10-L20`, `:10-20`, and `:10:5` from a compiler.
static LINES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?:#L|:L?)([1-9][0-9]*)(?:C[0-9]+)?(?:[-,]L?([0-9]+)(?:C[0-9]+)?|:[0-9]+)?:?$";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Resolves guesses for one caller.
#[derive(Clone, Copy)]
pub struct Guesser<'a>(pub(super) Resolver<'a>);

/// A URI that a path may mean, and what is equal for all URIs of the same file.
pub(super) struct Candidate {
    pub(super) uri: String,
    file: PathBuf,
}

/// `guess` without the place that it ends in, and the view that reads that place.
pub(super) fn split_place(guess: &str) -> Option<(&str, String)> {
    if let Some(found) = LINES.captures(guess) {
        let last = found.get(2).map_or(&found[1], |last| last.as_str());
        return Some((&guess[..found.get(0)?.start()], format!("lines={}-{last}", &found[1])));
    }
    // As in `guide.md#install`, `cart.py:Cart.add` and `test_cart.py::test_add`.
    let name = guess.rfind('/').map_or(0, |slash| slash + 1);
    let colon = guess[name..].find(':').filter(|at| guess[name..name + at].contains('.'));
    let (path, anchor) = guess.split_at(name + guess[name..].rfind('#').or(colon)?);
    let anchor = Some(escape::decode(anchor.trim_start_matches(['#', ':'])))
        .filter(|anchor| !anchor.is_empty())?;
    let (view, value) =
        anchor.strip_prefix("page=").map_or(("section", &*anchor), |page| ("pages", page));
    Some((path, format!("{view}={}", escape::encode(value))))
}

impl<'a> Guesser<'a> {
    /// `source` itself, and each other source that the caller sees and whose folder contains its root,
    /// with the path to that root.
    pub fn enclosing(self, source: &'a Mounted) -> Vec<(&'a Mounted, Vec<String>)> {
        let Some(root) = real_path(source, &[]) else { return vec![(source, Vec::new())] };
        self.0
            .inventory
            .sources_at(&root)
            .filter(|(one, _)| self.0.policy().shows_source(one))
            .collect()
    }

    /// An absolute path or a pattern for such paths, with its source's mount in place of the root. The
    /// rest is not escaped.
    pub fn under_mount(self, pattern: &str) -> Option<String> {
        let path = Some(Path::new(pattern)).filter(|path| path.is_absolute())?;
        let sources =
            self.0.inventory.sources_at(path).filter(|(one, _)| self.0.policy().shows_source(one));
        let (source, below) = sources.last()?;
        Some(source.mount.join(&[String::new()]) + &below.join("/"))
    }

    /// The URI of what `guess` stands for, given that nothing has that very URI. It keeps the query.
    /// Fails if the guess fits several files.
    pub async fn resolve(self, guess: &str) -> Result<Option<String>> {
        let guess = &with_slashes(guess);
        let (path, query) = guess.trim().split_once('?').unwrap_or((guess.trim(), ""));
        let whole = (!self.is_routed(guess) && !path.is_empty()).then(|| (path, String::new()));
        for (path, view) in whole.into_iter().chain(split_place(path)) {
            let found = self.find_all(path).await;
            let views = Vec::from_iter([&*view, query].into_iter().filter(|one| !one.is_empty()));
            let query =
                if views.is_empty() { String::new() } else { format!("?{}", views.join("&")) };
            match &Vec::from_iter(found.iter().map(|uri| format!("{uri}{query}")))[..] {
                [] => {}
                [only] => return Ok(Some(only.clone())),
                several => {
                    return Err(Error::invalid(format!(
                        "`{path}` is in several sources; use one of: {}",
                        several.join(" or ")
                    )));
                }
            }
        }
        Ok(None)
    }

    /// One URI for each different file or folder that exists at `path`, which may be a URI itself.
    pub(super) async fn find_all(self, path: &str) -> Vec<String> {
        let mut found = Vec::<Candidate>::new();
        for candidate in self.candidates(path) {
            if found.iter().all(|one| one.file != candidate.file)
                && self.exists(&candidate.uri).await
            {
                found.push(candidate);
            }
        }
        if found.is_empty()
            && let Some(uri) = self.in_named_source(path)
            && self.exists(&uri).await
        {
            return vec![uri];
        }
        found.into_iter().map(|one| one.uri).collect()
    }

    fn is_routed(self, guess: &str) -> bool {
        Uri::parse(guess).is_ok_and(|uri| !self.0.routes(&uri, &ReadContext::default()).is_empty())
    }

    async fn exists(self, uri: &str) -> bool {
        let Ok(uri) = Uri::parse(uri) else { return false };
        let outcome = self.0.resolve(&uri, &ReadContext::default()).await;
        !outcome.is_err_and(|error| error.is_not_found())
    }

    /// `db/orders` as `db:///orders`.
    fn in_named_source(self, path: &str) -> Option<String> {
        let mut names = path.split('/').filter(|name| !name.is_empty()).map(str::to_owned);
        let first = names.next()?;
        let source = self.0.policy().sources().find(|source| source.name == first)?;
        Some(source.mount.join(&Vec::from_iter(names)))
    }

    /// The URIs that `guess` may mean, whether or not they exist.
    pub(super) fn candidates(self, guess: &str) -> Vec<Candidate> {
        let (inventory, policy) = (self.0.inventory, self.0.policy());
        if self.is_routed(guess) {
            return vec![Candidate { uri: guess.to_owned(), file: PathBuf::new() }];
        }
        let url = Uri::parse(guess).ok().filter(|uri| uri.scheme() == "file");
        if url.is_none() && guess.contains("://") {
            return Vec::new();
        }
        let url = url.and_then(|uri| url::Url::parse(&uri.to_string()).ok()?.to_file_path().ok());
        let path = url.unwrap_or_else(|| guess.into());
        let is_shown =
            |(_, index): &&(PathBuf, usize)| policy.shows_source(&inventory.sources[*index]);
        let shown = Vec::from_iter(inventory.disk_roots().iter().filter(is_shown));
        // `.`, `./a` and `/a` start at a project, and not also at the sources within it.
        let is_anchored = path.starts_with(".") || path.has_root();
        let is_inner = |root: &PathBuf| {
            shown.iter().any(|(outer, _)| outer != root && root.starts_with(outer))
        };
        let mut places = Vec::new();
        for (root, index) in shown.iter().rev().filter(|(root, _)| !(is_anchored && is_inner(root)))
        {
            // The path may start with the root's own name, or with a slash that stands for the root.
            let rest = root.file_name().and_then(|name| path.strip_prefix(name).ok());
            let readings = [&*path].into_iter().chain(rest.or(path.strip_prefix("/").ok()));
            places.extend(
                readings.map(|rest| (without_dots(&root.join(rest)), &inventory.sources[*index])),
            );
        }
        let mut all = Vec::<Candidate>::new();
        for (place, own) in places {
            let mut sources = Vec::from_iter(
                inventory.sources_at(&place).filter(|(one, _)| policy.shows_source(one)),
            );
            sources.sort_by_key(|(one, _)| !std::ptr::eq(*one, own));
            for (source, below) in sources {
                let (uri, file) = (source.mount.join(&below), real_path(source, &below));
                if all.iter().all(|one| one.uri != uri) {
                    all.push(Candidate { uri, file: file.unwrap_or_default() });
                }
            }
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::split_place;

    #[test]
    fn a_place_in_a_file_becomes_a_view() {
        for (guess, view) in [
            ("a.rs#L10", "lines=10-10"),
            ("a.rs#L10-L20", "lines=10-20"),
            ("a.rs:10-20", "lines=10-20"),
            ("a.rs:10:5:", "lines=10-10"),
            ("a.rs#L10C5-L12C3", "lines=10-12"),
            ("a.rs#page=2", "pages=2"),
            ("a.rs::Cart::add", "section=Cart%3A%3Aadd"),
            ("a.rs#set%20up&go", "section=set%20up%26go"),
        ] {
            assert_eq!(split_place(guess), Some(("a.rs", view.to_owned())), "{guess}");
        }
        assert_eq!(split_place("docs:///a"), None);
        assert_eq!(split_place("git:///commits/HEAD:docs"), None);
    }
}
