use std::path::PathBuf;

use resourcery_sources::{EncodingLabel, files};

use crate::Source;

/// A folder or a single file. Patterns read like lines of a `.gitignore`.
///
/// `.git`, what git ignores and the usual secret files are hidden, and no read leaves the root.
#[derive(Clone, Debug)]
#[must_use]
pub struct Files {
    settings: files::Settings,
    encoding: Option<String>,
}

impl Files {
    /// The folder or file at `path`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            settings: files::Settings { path: path.into(), ..Default::default() },
            encoding: None,
        }
    }

    /// Serves only the files that match one of the patterns given this way.
    pub fn include(mut self, pattern: impl Into<String>) -> Self {
        self.settings.include.push(pattern.into());
        self
    }

    /// Hides the files and folders that match.
    pub fn exclude(mut self, pattern: impl Into<String>) -> Self {
        self.settings.exclude.push(pattern.into());
        self
    }

    /// Serves the files that match although they look secret, or git ignores them.
    pub fn reveal(mut self, pattern: impl Into<String>) -> Self {
        self.settings.reveal.push(pattern.into());
        self
    }

    /// Whether to serve what git ignores.
    pub fn ignored(mut self, ignored: bool) -> Self {
        self.settings.ignored = ignored;
        self
    }

    /// The WHATWG encoding of text without a byte-order mark, such as `windows-1252`.
    pub fn encoding(self, label: impl Into<String>) -> Self {
        Self { encoding: Some(label.into()), ..self }
    }
}

impl From<Files> for Source {
    fn from(Files { settings, encoding }: Files) -> Self {
        match encoding.map(EncodingLabel::try_from).transpose() {
            Ok(encoding) => Self::of::<files::Files>(files::Settings { encoding, ..settings }),
            Err(error) => Self::new(Box::new(|_, _| Err(error))),
        }
    }
}
