use std::sync::Arc;
use std::time::Duration;

use resourcery_core::{self as core, Mount, Mounted, Refresh};
use resourcery_sources::{Configure, Context};

type Build =
    Box<dyn FnOnce(&Context) -> core::Result<(Arc<dyn core::Source>, Option<String>)> + Send>;

/// A built-in source, with the settings that all kinds share. Each kind converts into one.
#[must_use]
pub struct Source {
    build: Build,
    mount: Option<String>,
    description: Option<String>,
    refresh: Refresh,
}

impl Source {
    #[cfg_attr(not(feature = "files"), expect(dead_code))]
    fn of<S: Configure>(settings: S::Settings) -> Self
    where
        S::Settings: Send,
    {
        let build = |context: &Context| {
            let source = S::configure(settings, context)?;
            let warning = source.warning();
            Ok((Arc::new(source) as _, warning))
        };
        Self::new(Box::new(build))
    }

    fn new(build: Build) -> Self {
        Self { build, mount: None, description: None, refresh: Refresh::default() }
    }

    /// Mounts it at `uri`, such as `file:///project/`, instead of under its name as a scheme.
    pub fn mount(self, uri: impl Into<String>) -> Self {
        Self { mount: Some(uri.into()), ..self }
    }

    /// Says what it holds.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self { description: Some(description.into()), ..self }
    }

    /// Reuses what it gave for this long, unless a change is noticed.
    pub fn cache(mut self, lifetime: Duration) -> Self {
        self.refresh.cache = Some(lifetime);
        self
    }

    /// Looks for changes this often while someone is subscribed, even if the source has events.
    pub fn poll(mut self, interval: Duration) -> Self {
        self.refresh.poll = Some(interval);
        self
    }

    pub(crate) fn into_mounted(self, name: &str, context: &Context) -> core::Result<Mounted> {
        let mount = self.mount.map_or_else(|| Mount::named(name), |mount| Mount::parse(&mount))?;
        let (source, warning) = (self.build)(context)?;
        if let Some(warning) = warning {
            tracing::warn!("{name}: {warning}");
        }
        Ok(Mounted {
            description: self.description,
            refresh: self.refresh,
            ..Mounted::new(name, mount, source)
        })
    }
}

#[cfg(feature = "files")]
pub use files::Files;

#[cfg(feature = "files")]
mod files {
    use std::path::PathBuf;

    use resourcery_sources::{EncodingLabel, files};

    use super::Source;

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
                Err(error) => Self::new(Box::new(|_| Err(error))),
            }
        }
    }
}
