//! `allow`: the hosts that a `web` source fetches from.

use std::fmt;

use resourcery_core::{Error, Result};
use url::Url;

use crate::fetch::host;

pub(super) struct Allowed(Vec<Rule>);

enum Rule {
    Any,
    /// `*.example.com`, as `.example.com`.
    Below(String, Option<u16>),
    Named(String, Option<u16>),
}

impl Allowed {
    pub(super) fn parse(entries: &[String]) -> Result<Self> {
        let parse = |entry: &String| {
            Rule::parse(entry.trim()).ok_or_else(|| {
                Error::invalid(format!(
                    "`allow` takes hosts without a path, such as en.wikipedia.org, localhost:8080, *.example.com or *, and `{entry}` is none"
                ))
            })
        };
        if entries.is_empty() {
            return Err(Error::invalid(
                "`allow` is empty; name a host, as in allow = [\"en.wikipedia.org\"]",
            ));
        }
        entries.iter().map(parse).collect::<Result<_>>().map(Self)
    }

    /// Fails unless `url` may be fetched. Tells whether that is by name, and not by a wildcard.
    pub(super) fn check(&self, url: &Url, is_redirect: bool) -> Result<bool> {
        let name = url.host_str().unwrap_or_default().trim_end_matches('.');
        let on = |port: &Option<u16>| port.is_none() || *port == url.port_or_known_default();
        let matches = |rule: &&Rule| match rule {
            Rule::Any => true,
            Rule::Below(suffix, port) => name.ends_with(suffix) && on(port),
            Rule::Named(own, port) => name == own && on(port),
        };
        self.0.iter().filter(matches).map(|rule| matches!(rule, Rule::Named(..))).max().ok_or_else(
            || {
                let subject = if is_redirect {
                    format!("it redirects to {}, which", host(url))
                } else {
                    host(url).to_owned()
                };
                Error::invalid(format!("{subject} is not in the source's `allow`; that has {self}"))
            },
        )
    }

    pub(super) fn named(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter(|rule| matches!(rule, Rule::Named(..))).map(Rule::to_string)
    }
}

impl Rule {
    fn parse(entry: &str) -> Option<Self> {
        let entry = entry.split_once("://").map_or(entry, |(_, rest)| rest).trim_end_matches('/');
        if entry == "*" {
            return Some(Self::Any);
        }
        let below = entry.strip_prefix("*.");
        let rest = below.unwrap_or(entry);
        // As a URL, so that case, scripts and numbers are spelled as they will be in one.
        let url = Url::parse(&format!("http://{rest}"))
            .ok()
            .filter(|_| !rest.contains(['*', '/', '@', '?', '#']))?;
        let (name, port) = (
            url.host_str()?.trim_end_matches('.'),
            url.port().or(rest.ends_with(":80").then_some(80)),
        );
        Some(if below.is_some() {
            Self::Below(format!(".{name}"), port)
        } else {
            Self::Named(name.to_owned(), port)
        })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (star, name, port) = match self {
            Self::Any => return f.write_str("any public host"),
            Self::Below(suffix, port) => ("*", suffix, port),
            Self::Named(name, port) => ("", name, port),
        };
        write!(f, "{star}{name}{}", port.map(|port| format!(":{port}")).unwrap_or_default())
    }
}

impl fmt::Display for Allowed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Rule::to_string).collect::<Vec<_>>().join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_allowed_by_name_or_by_a_wildcard() {
        let allowed =
            Allowed::parse(&["https://Docs.test/", "*.wiki.test", "box.test:80"].map(String::from))
                .unwrap();
        for (url, expected) in [
            ("http://DOCS.test.:8080/a", Some(true)),
            ("https://en.wiki.test", Some(false)),
            ("http://box.test", Some(true)),
            ("https://box.test", None),
            ("https://wiki.test", None),
            ("https://notwiki.test", None),
            ("https://docs.test.other.test", None),
            ("https://docs.test@other.test", None),
        ] {
            assert_eq!(allowed.check(&url.parse().unwrap(), false).ok(), expected, "{url}");
        }
        for entry in ["", "docs.test/guide", "docs.*", "a b"] {
            assert!(Allowed::parse(&[entry.to_owned()]).is_err(), "{entry}");
        }
    }
}
