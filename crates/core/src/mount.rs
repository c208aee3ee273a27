//! The URI at which a source is mounted.

use std::fmt;
use std::path::Path;

use crate::uri::{escape, is_scheme};
use crate::{Error, Result, Template, Uri};

const PRIVATE_SCHEME: &str = "resourcery.private.";

#[derive(Clone, Debug)]
pub struct Mount {
    uri: Uri,
    spelling: String,
}

impl Mount {
    /// A mount as a config spells it, such as `metrics://server/`.
    pub fn parse(text: &str) -> Result<Self> {
        if text.contains(['?', '{', '}']) {
            return Err(Error::invalid(format!(
                "the mount `{text}` must be a plain URI, without a query or variables"
            )));
        }
        let uri = Uri::parse(text)?;
        let spelling =
            if uri.path().is_empty() { uri.to_string() } else { escape::make_valid(text) };
        Ok(Self { uri, spelling })
    }

    /// The default mount of a source: its name as a scheme.
    pub fn named(name: &str) -> Result<Self> {
        if !is_scheme(name) {
            return Err(Error::invalid(format!(
                "`{name}` cannot be a URI scheme; start it with a letter and use only letters, \
                 digits, `+`, `-` and `.`, or set a `mount`"
            )));
        }
        Self::parse(&format!("{name}:///"))
    }

    /// The `file:///` URL of an absolute path.
    pub fn for_path(path: &Path) -> Result<Self> {
        let url = url::Url::from_file_path(path)
            .map_err(|()| Error::invalid(format!("{} has no file URL", path.display())))?;
        Self::parse(&escape::tidy(url.as_str()))
    }

    /// The mount of a hidden source that backs a single declared resource, such as its `file`.
    pub fn private(number: usize) -> Result<Self> {
        Self::named(&format!("{PRIVATE_SCHEME}{number}"))
    }

    /// Whether this came from [`Mount::private`].
    pub(crate) fn is_private(&self) -> bool {
        self.uri.scheme().starts_with(PRIVATE_SCHEME)
    }

    pub fn uri(&self) -> &Uri {
        &self.uri
    }

    /// The URI of `segments` below the root.
    pub fn join(&self, segments: &[String]) -> String {
        if segments.is_empty() {
            return self.spelling.clone();
        }
        let stem = self.stem().to_owned();
        segments.iter().fold(stem, |uri, segment| uri + "/" + &escape::encode(segment))
    }

    /// The template of a route below the root.
    pub fn template(&self, path: &str) -> Result<Template> {
        // An apostrophe is the one character that a URI may hold and a template may not.
        Template::parse(&format!("{}{path}", self.stem().replace('\'', "%27")))
    }

    /// The template of a relative file path with variables, such as `v{version}/20% off.md`.
    pub fn file_template(&self, path: &str) -> Result<Template> {
        let mut in_expression = false;
        let escape = |character: char| {
            let is_syntax = in_expression || matches!(character, '{' | '}');
            in_expression = is_syntax && character != '}';
            match character {
                _ if is_syntax => character.to_string(),
                _ if std::path::is_separator(character) => "/".to_owned(),
                _ => escape::encode(&character.to_string()).into_owned(),
            }
        };
        let escaped: String = path.chars().map(escape).collect();
        // The user wrote a path, so the message should show that.
        let with_path = |why: &str| why.replace(&format!("{self}{escaped}"), path);
        self.template(&format!("/{escaped}")).map_err(|error| error.map_message(with_path))
    }

    /// The spelling without its final slash.
    fn stem(&self) -> &str {
        if self.uri.path().is_empty() {
            &self.spelling[..self.spelling.len() - 1]
        } else {
            self.spelling.trim_end_matches('/')
        }
    }
}

impl fmt::Display for Mount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelling)
    }
}
