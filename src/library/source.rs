use std::sync::Arc;
use std::time::Duration;

use resourcery_core::{self as core, Masker, Mount, Mounted, Refresh};
use resourcery_sources::{Configure, Context};

type BuildFn = Box<
    dyn FnOnce(&Context, &mut Masker) -> core::Result<(Arc<dyn core::Source>, Option<String>)>
        + Send,
>;

/// A built-in source, with the settings common to all kinds. `Files` and `Sql` convert into it.
#[must_use]
pub struct Source {
    build: BuildFn,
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
            masker.add_secrets(&source.secrets());
            let warning = source.warning();
            Ok((Arc::new(source) as _, warning))
        };
        Self::new(Box::new(build))
    }

    pub(super) fn new(build: BuildFn) -> Self {
        Self {
            build,
            mount: None,
            description: None,
            redact: true,
            search: None,
            refresh: Refresh::default(),
        }
    }

    /// Mounts the source at `uri`, such as `file:///project/`. The default is `name:///`.
    pub fn mount(self, uri: impl Into<String>) -> Self {
        Self { mount: Some(uri.into()), ..self }
    }

    /// Describes what the source holds.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self { description: Some(description.into()), ..self }
    }

    /// Whether to mask secrets in the source's text. True by default.
    pub fn redact(self, redact: bool) -> Self {
        Self { redact, ..self }
    }

    /// Whether search covers the source's content. By default, only file sources are searched.
    pub fn search(self, search: bool) -> Self {
        Self { search: Some(search), ..self }
    }

    /// Caches content for `lifetime`, or until a change is detected.
    pub fn cache(mut self, lifetime: Duration) -> Self {
        self.refresh.cache = Some(lifetime);
        self
    }

    /// Polls at this interval while a client is subscribed, even if the source has change events.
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
