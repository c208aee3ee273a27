//! Globs in URIs: `*` matches part of a segment, and `**` any depth.

use globset::{GlobBuilder, GlobMatcher};

use crate::limits::MAX_MEMBERS;
use crate::uri::escape::{self, Unit};
use crate::{Backing, Cancel, Declared, Error, MaskedFolder, Mounted, Result, Template, Uri};

/// A star in a variable's value is escaped, so it never equals this.
const STAR: Unit = Unit::Delimiter(b'*');

impl Uri {
    /// Whether the path has an unescaped `*`.
    pub fn is_glob(&self) -> bool {
        self.path().contains(&STAR)
    }
}

pub(super) struct Glob {
    uri: Uri,
    matcher: GlobMatcher,
}

impl Glob {
    pub(super) fn new(uri: Uri) -> Result<Self> {
        let literals = uri.path()[1..].split(|unit| *unit == STAR).map(escape::text);
        let pattern = Vec::from_iter(literals.map(|literal| globset::escape(&literal))).join("*");
        let glob =
            GlobBuilder::new(&pattern).literal_separator(true).backslash_escape(false).build();
        let glob =
            glob.map_err(|error| Error::invalid(format!("{uri} is not a valid glob: {error}")))?;
        Ok(Self { uri, matcher: glob.compile_matcher() })
    }

    pub(super) fn matches(&self, uri: &Uri) -> bool {
        uri.scheme() == self.uri.scheme() && self.matcher.is_match(uri.segments().join("/"))
    }

    /// The matching files in `root`, which is at `base`, and why some may be missing.
    pub(super) fn files_in(
        &self,
        root: MaskedFolder,
        base: &Uri,
        cancel: &Cancel,
    ) -> Result<(Vec<Uri>, Option<Error>)> {
        let is_deep = self.uri.path().windows(2).any(|pair| pair == [STAR, STAR]);
        let depth = self.uri.segment_units().count() - depth_before_star(&self.uri);
        let gap = root.gap().map(str::to_owned);
        let mut walk = root.walk(if is_deep { usize::MAX } else { depth }, cancel);
        let mut files = Vec::new();
        while let Some(folder) = walk.next_folder()?.filter(|_| files.len() <= MAX_MEMBERS) {
            let here = folder.files().map(|child| base.join(&folder.path_of(child)));
            files.extend(here.filter(|uri| self.matches(uri)));
        }
        files.sort_by_cached_key(Uri::segments);
        Ok((files, walk.skipped_notice().or(gap).map(Error::failed)))
    }
}

/// The number of segments before the first one with a star.
pub(super) fn depth_before_star(uri: &Uri) -> usize {
    uri.segment_units().take_while(|segment| !segment.contains(&STAR)).count()
}

/// In the targets of `declared`, escapes a star that is part of a source's own route, as in
/// `logs:///*`. It stays a glob if it matches any declared resource.
pub(in crate::catalog) fn escape_route_stars(declared: &mut [Declared], sources: &[Mounted]) {
    let fixed = declared.iter().filter(|one| one.template.is_fixed());
    let fixed = Vec::from_iter(fixed.filter_map(|one| one.template.sample().ok()));
    let has_route = |uri: &Uri| {
        sources.iter().filter(|source| uri.starts_with(source.mount.uri())).any(|source| {
            let routes =
                source.source.routes().into_iter().filter(|one| one.path.starts_with("/*"));
            routes
                .flat_map(|route| source.mount.template(&route.path))
                .any(|own| own.matches(uri).is_some())
        })
    };
    let escaped = |target: &Template| {
        let uri = target.sample().ok().filter(|uri| uri.is_glob() && has_route(uri))?;
        let glob = Glob::new(uri).ok()?;
        let text = target.to_string().replacen('*', "%2A", 1);
        Template::parse(&text).ok().filter(|_| !fixed.iter().any(|uri| glob.matches(uri)))
    };
    for resource in declared {
        let targets = match &mut resource.backing {
            Backing::Alias(target) => std::slice::from_mut(target),
            Backing::Bundle(members) => members,
            _ => continue,
        };
        for target in targets {
            *target = escaped(target).unwrap_or_else(|| target.clone());
        }
    }
}
