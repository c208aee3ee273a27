//! Who is calling, and which URIs they may see.

use std::borrow::Cow;
use std::time::SystemTime;

use unicode_normalization::UnicodeNormalization;

use crate::uri::escape::{self, Unit};
use crate::{Error, Result, Template, Uri, hash, is_container_name};

/// The most segments of a pattern. Matching keeps one bit for each position in the pattern.
const MAX_PATTERN_SEGMENTS: usize = 63;

/// An authenticated caller.
#[derive(Clone, Debug)]
pub struct Caller {
    /// The name in the audit log.
    pub name: String,
    /// The OAuth issuer of `name`, if any.
    pub issuer: Option<String>,
    /// The scopes of their OAuth token.
    pub scopes: Vec<String>,
    pub allow: Vec<Allow>,
    pub expires: Option<SystemTime>,
}

/// One pattern of `allow`.
#[derive(Clone, Debug, Hash)]
pub struct Allow {
    /// `None` matches any scheme.
    scheme: Option<String>,
    segments: Vec<Segment>,
}

#[derive(Clone, Debug, Hash, PartialEq, Eq)]
enum Segment {
    /// `**`.
    AnyDepth,
    /// One segment, as the literal texts between its stars.
    One(Vec<String>),
}

/// What a caller may see of one URI.
#[derive(Clone, Copy, Debug, Default)]
pub struct Permission {
    pub is_allowed: bool,
    /// Whether something below the URI may be allowed.
    pub is_above: bool,
    /// Whether something above the URI is allowed. If that is an archive, so are its members.
    pub is_below: bool,
    /// Whether the URI and everything below it is allowed.
    pub is_whole: bool,
}

impl Permission {
    pub(crate) const ALL: Self =
        Self { is_allowed: true, is_above: true, is_below: true, is_whole: true };

    /// Whether the caller may know that the URI exists.
    pub(crate) fn is_visible(self) -> bool {
        self.is_allowed || self.is_above
    }

    /// Whether a source may be asked for the URI, by a route with this template. In a tree of
    /// files, the URI may be a folder above something allowed.
    pub(crate) fn covers_route(self, template: &Template) -> bool {
        self.is_allowed || (self.is_above && template.ends_in_segments())
    }
}

impl Allow {
    /// `*` is one segment or a part of one, `**` is any depth, and either on its own is everything.
    pub fn parse(pattern: &str) -> Result<Self> {
        if matches!(pattern.trim(), "*" | "**") {
            return Ok(Self { scheme: None, segments: vec![Segment::AnyDepth] });
        }
        let refuse = |why: &str| {
            Error::invalid(format!("`{pattern}` is no pattern such as docs:///guides/**: {why}"))
        };
        let uri = Uri::parse(pattern.trim()).map_err(|_| refuse("it needs a scheme"))?;
        let segment = |units: &[Unit]| {
            let texts: Vec<String> = units
                .split(|unit| *unit == Unit::Delimiter(b'*'))
                .map(|units| normalized(&escape::text(units)).into_owned())
                .collect();
            match texts.as_slice() {
                [a, b, c] if [a, b, c].iter().all(|text| text.is_empty()) => Ok(Segment::AnyDepth),
                [_, inner @ .., _] if inner.iter().any(String::is_empty) => {
                    Err(refuse("`**` must be a segment of its own"))
                }
                _ => Ok(Segment::One(texts)),
            }
        };
        let segments: Vec<Segment> = uri.segment_units().map(segment).collect::<Result<_>>()?;
        if pattern.contains(['?', '{']) || segments.len() > MAX_PATTERN_SEGMENTS {
            // Ignoring a query or a variable would allow more than the author meant.
            return Err(refuse("it cannot have a query, a variable, or more than 63 segments"));
        }
        Ok(Self { scheme: Some(uri.scheme().to_owned()), segments })
    }

    /// In `path`, `None` stands for any segment.
    fn permission(&self, scheme: &str, path: &[Option<&str>]) -> Permission {
        if self.scheme.as_ref().is_some_and(|own| own != scheme) {
            return Permission::default();
        }
        let segments = || self.segments.iter().enumerate();
        // `**` may match no segment at all.
        let skip = |positions: u64| {
            segments().fold(positions, |positions, (at, segment)| {
                positions | (positions & u64::from(*segment == Segment::AnyDepth) << at) << 1
            })
        };
        let (end, mut positions, mut is_below) = (self.segments.len(), skip(1), false);
        for name in path {
            is_below |= positions >> end & 1 == 1;
            let fits = |texts| name.is_none_or(|name| matches_wildcards(texts, &normalized(name)));
            let mut next = 0;
            for (at, segment) in segments().filter(|(at, _)| positions >> at & 1 == 1) {
                next |= match segment {
                    Segment::AnyDepth => 1 << at,
                    Segment::One(texts) => u64::from(fits(texts)) << (at + 1),
                };
            }
            positions = skip(next);
        }
        Permission {
            is_allowed: positions >> end & 1 == 1,
            is_above: positions & !(1 << end) != 0,
            is_below,
            is_whole: self.segments.last() == Some(&Segment::AnyDepth)
                && positions >> (end - 1) & 1 == 1,
        }
    }

    /// The deepest URI that everything allowed is at or below.
    pub(crate) fn root(&self) -> Option<Uri> {
        let literal = |segment: &Segment| match segment {
            // Text that is not ASCII has several Unicode spellings.
            Segment::One(texts) if texts.len() == 1 => {
                texts.first().filter(|text| text.is_ascii()).cloned()
            }
            _ => None,
        };
        let root = Uri::parse(&format!("{}:", self.scheme.as_ref()?)).ok()?;
        Some(root.join(&Vec::from_iter(self.segments.iter().map_while(literal))))
    }

    /// Whether the pattern allows all that is below its root.
    pub(crate) fn is_subtree(&self) -> bool {
        let depth = self.root().map_or(0, |root| root.segments().len());
        self.segments[depth..] == [Segment::AnyDepth]
    }

    /// Texts that every allowed URI is made of, with anything between them. The URI is taken as
    /// `scheme/segment/…`, decoded and in NFC.
    pub(crate) fn literals(&self) -> Vec<String> {
        let mut all = vec![self.scheme.clone().unwrap_or_default()];
        all.extend(self.scheme.is_none().then(String::new));
        for segment in &self.segments {
            let Segment::One(texts) = segment else {
                all.push(String::new());
                continue;
            };
            let first = all.len() - 1;
            all[first].push('/');
            for (at, text) in texts.iter().enumerate() {
                // A comma within a key is written `%2C` here, but not in a decoded segment.
                let is_plain = !text.contains('%');
                match all.last_mut().filter(|_| at == 0 && is_plain) {
                    Some(last) => *last += text,
                    None => all.push(if is_plain { text.clone() } else { String::new() }),
                }
            }
        }
        // The members of an allowed archive are allowed too.
        all.extend(all.last().is_some_and(|last| is_container_name(last)).then(String::new));
        all
    }
}

/// File systems find a name in either Unicode normal form, so compare in one.
fn normalized(name: &str) -> Cow<'_, str> {
    if name.is_ascii() { name.into() } else { name.nfc().collect() }
}

/// Whether `name` is `texts` with anything between them.
fn matches_wildcards(texts: &[String], name: &str) -> bool {
    let [first, inner @ .., last] = texts else { return texts == [name] };
    let rest = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    rest.and_then(|rest| inner.iter().try_fold(rest, |rest, text| Some(rest.split_once(text)?.1)))
        .is_some()
}

impl Caller {
    pub fn new(name: impl Into<String>) -> Self {
        let name = name.into();
        Self { name, issuer: None, scopes: Vec::new(), allow: Vec::new(), expires: None }
    }

    /// The identity that limits and shares are counted by. It includes the issuer.
    pub fn id(&self) -> u64 {
        hash((&self.issuer, &self.name))
    }

    /// A cache key: equal for callers who would get the same answers.
    pub fn key(&self) -> u64 {
        hash((self.id(), &self.scopes, &self.allow))
    }

    pub(crate) fn permission(&self, uri: &Uri) -> Permission {
        let mut segments = uri.segments();
        // In a composite key, a comma within a part must not pass for one between parts.
        if let Some(last) = segments.last_mut().filter(|last| last.contains(','))
            && let items @ [_, _, ..] = &uri.last_segment_items()[..]
        {
            *last = Vec::from_iter(items.iter().map(|item| item.replace(',', "%2C"))).join(",");
        }
        let climbs = |segment: &String| segment.split(['/', '\\']).any(|piece| piece == "..");
        if segments.iter().any(climbs) && !self.permission_for_path(uri.scheme(), &[]).is_whole {
            return Permission::default();
        }
        let path = Vec::from_iter(segments.iter().map(|segment| Some(segment.as_str())));
        self.permission_for_path(uri.scheme(), &path)
    }

    pub(crate) fn permission_for_path(&self, scheme: &str, path: &[Option<&str>]) -> Permission {
        let mut union = Permission::default();
        for permission in self.allow.iter().map(|allow| allow.permission(scheme, path)) {
            union.is_allowed |= permission.is_allowed;
            union.is_above |= permission.is_above;
            union.is_below |= permission.is_below;
            union.is_whole |= permission.is_whole;
        }
        union
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn permission(pattern: &str, uri: &str) -> Permission {
        Caller { allow: vec![Allow::parse(pattern).unwrap()], ..Caller::new("") }
            .permission(&Uri::parse(uri).unwrap())
    }

    #[test]
    fn the_literals_of_a_pattern_are_in_every_uri_that_it_allows() {
        for (pattern, expected) in [
            ("x:///a/*.md", "x/a/*.md"),
            ("x:///**/a*b/c", "x*/a*b/c"),
            ("x:///zoe\u{308}/**", "x/zo\u{eb}*"),
            ("x:///*.zip", "x/*.zip*"),
            ("x:///", "x"),
            ("**", "**"),
        ] {
            assert_eq!(Allow::parse(pattern).unwrap().literals().join("*"), expected);
        }
    }

    #[test]
    fn a_pattern_allows_a_uri_or_something_below_it() {
        for (pattern, uri, expected) in [
            ("x:///a/**", "X://a/", "allowed above whole"),
            ("x:///a/**", "x:///", "above"),
            ("x:///a/**", "x:///ab", ""),
            ("x:///a/**", "y:///a", ""),
            ("x:///a/**", "x:///a/..%2Fb", ""),
            ("x:///a/*", "x:///%61/b?c=d", "allowed"),
            ("x:///a/*", "x:///a/b/c", ""),
            ("x:///**/*.md", "x:///a/b.md", "allowed above"),
            ("x:///caf\u{e9}", "x:///cafe\u{301}", "allowed"),
            ("x:///a,*", "x:///a%2Cb,c", ""),
            ("x:///a%2A", "x:///ab", ""),
            ("**", "y:///a", "allowed above whole"),
        ] {
            let Permission { is_allowed, is_above, is_whole, .. } = permission(pattern, uri);
            let words = [(is_allowed, "allowed"), (is_above, "above"), (is_whole, "whole")];
            let found = Vec::from_iter(words.iter().filter(|word| word.0).map(|word| word.1));
            assert_eq!(found.join(" "), expected, "{pattern} {uri}");
        }
        for pattern in ["docs", "x:///a**", "x:///a?b=1", "x:///{id}"] {
            assert!(Allow::parse(pattern).is_err(), "{pattern}");
        }
    }

    proptest! {
        #![proptest_config(crate::template::tests::seeded())]

        #[test]
        fn it_agrees_with_a_regular_expression(pattern in r"(/(a|b|\*|\*\*|a\*|\*a\*b)){0,4}", path in "(/[ab]{1,3}){0,4}") {
            let expression = pattern.replace("/**", "(/.+)?").replace('*', "[^/]*");
            let expected = regex::Regex::new(&format!("^{expression}$")).unwrap().is_match(&path);
            prop_assert_eq!(permission(&format!("x://{pattern}"), &format!("x://{path}")).is_allowed, expected);
        }
    }
}
