//! `allow`: the hosts that a `web` source fetches from.

use std::fmt;

use resourcery_core::{Error, Result};
use resourcery_fetch::host;
use url::Url;

pub(super) struct AllowList(Vec<Rule>);

enum Rule {
    Any,
    /// `*.example.com`, stored as `.example.com`.
    Subdomains(String, Option<u16>),
    Exact(String, Option<u16>),
}

impl AllowList {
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

    /// Fails unless `url` is allowed. Returns true for an exact host match, false for a wildcard.
    pub(super) fn check(&self, url: &Url, is_redirect: bool) -> Result<bool> {
        let name = url.host_str().unwrap_or_default().trim_end_matches('.');
        let port_matches =
            |port: &Option<u16>| port.is_none() || *port == url.port_or_known_default();
        let matches = |rule: &&Rule| match rule {
            Rule::Any => true,
            Rule::Subdomains(suffix, port) => name.ends_with(suffix) && port_matches(port),
            Rule::Exact(exact, port) => name == exact && port_matches(port),
        };
        self.0.iter().filter(matches).map(|rule| matches!(rule, Rule::Exact(..))).max().ok_or_else(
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

    pub(super) fn exact_hosts(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter(|rule| matches!(rule, Rule::Exact(..))).map(Rule::to_string)
    }
}

impl Rule {
    fn parse(entry: &str) -> Option<Self> {
        let entry = entry.split_once("://").map_or(entry, |(_, rest)| rest).trim_end_matches('/');
        if entry == "*" {
            return Some(Self::Any);
        }
        let parent_domain = entry.strip_prefix("*.");
        let authority = parent_domain.unwrap_or(entry);
        // Parse as a URL to normalize case, Unicode names and IP addresses as in a request.
        let url = Url::parse(&format!("http://{authority}"))
            .ok()
            .filter(|_| !authority.contains(['*', '/', '@', '?', '#']))?;
        let (name, port) = (
            url.host_str()?.trim_end_matches('.'),
            url.port().or(authority.ends_with(":80").then_some(80)),
        );
        Some(if parent_domain.is_some() {
            Self::Subdomains(format!(".{name}"), port)
        } else {
            Self::Exact(name.to_owned(), port)
        })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (star, name, port) = match self {
            Self::Any => return f.write_str("any public host"),
            Self::Subdomains(suffix, port) => ("*", suffix, port),
            Self::Exact(name, port) => ("", name, port),
        };
        write!(f, "{star}{name}{}", port.map(|port| format!(":{port}")).unwrap_or_default())
    }
}

impl fmt::Display for AllowList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Rule::to_string).collect::<Vec<_>>().join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_allowed_by_name_or_by_a_wildcard() {
        let allowed = AllowList::parse(
            &["https://Docs.test/", "*.wiki.test", "box.test:80"].map(String::from),
        )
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
            assert!(AllowList::parse(&[entry.to_owned()]).is_err(), "{entry}");
        }
    }
}
