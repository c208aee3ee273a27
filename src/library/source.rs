use std::sync::Arc;
use std::time::Duration;

use resourcery_core::{self as core, Masker, Mount, Mounted, Refresh};
use resourcery_sources::{Configure, Context};

type Build = Box<
    dyn FnOnce(&Context, &mut Masker) -> core::Result<(Arc<dyn core::Source>, Option<String>)>
        + Send,
>;

/// A built-in source, with the settings that all kinds share. Each kind converts into one.
#[must_use]
pub struct Source {
    build: Build,
    mount: Option<String>,
    description: Option<String>,
    redact: bool,
    search: Option<bool>,
    refresh: Refresh,
}

impl Source {
    #[allow(dead_code, reason = "a build may have no kind of source")]
    pub(super) fn of<S: Configure>(settings: S::Settings) -> Self
    where
        S::Settings: Send,
    {
        let build = |context: &Context, masker: &mut Masker| {
            let source = S::configure(settings, context)?;
            source.secrets().iter().for_each(|secret| masker.add_secret(secret));
            let warning = source.warning();
            Ok((Arc::new(source) as _, warning))
        };
        Self::new(Box::new(build))
    }

    pub(super) fn new(build: Build) -> Self {
        Self {
            build,
            mount: None,
            description: None,
            redact: true,
            search: None,
            refresh: Refresh::default(),
        }
    }

    /// Mounts it at `uri`, such as `file:///project/`, instead of under its name as a scheme.
    pub fn mount(self, uri: impl Into<String>) -> Self {
        Self { mount: Some(uri.into()), ..self }
    }

    /// Says what it holds.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self { description: Some(description.into()), ..self }
    }

    /// Whether secrets in its text are masked, as they are by default.
    pub fn redact(self, redact: bool) -> Self {
        Self { redact, ..self }
    }

    /// Whether its content is searched. By default that of files is, and no other.
    pub fn search(self, search: bool) -> Self {
        Self { search: Some(search), ..self }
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

    pub(crate) fn into_mounted(
        self,
        name: &str,
        context: &Context,
        masker: &mut Masker,
    ) -> core::Result<Mounted> {
        let mount = self.mount.map_or_else(|| Mount::named(name), |mount| Mount::parse(&mount))?;
        let (source, warning) = (self.build)(context, masker)?;
        if let Some(warning) = warning {
            tracing::warn!("{name}: {warning}");
        }
        Ok(Mounted {
            description: self.description,
            redact: self.redact,
            search: self.search,
            refresh: self.refresh,
            ..Mounted::new(name, mount, source)
        })
    }
}
