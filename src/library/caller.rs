use std::sync::Arc;
use std::time::SystemTime;

use resourcery_core::{self as core, Allow};

/// Who is calling. An [authenticator](crate::Server::authenticator) makes one, and a
/// [handler](crate::Handler) may take one as its first argument.
///
/// The answers of such a handler are cached and watched for each caller apart, and are not searched.
#[derive(Clone, Debug)]
pub struct Caller(pub(crate) Option<Arc<core::Caller>>);

impl Caller {
    /// One who may see nothing yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self(Some(Arc::new(core::Caller::new(name))))
    }

    /// Lets them see the URIs that match `pattern`, in which `*` is one segment and `**` any depth.
    /// One that is not valid allows nothing, and is logged.
    #[must_use]
    pub fn allow(self, pattern: &str) -> Self {
        let allow = Allow::parse(pattern).inspect_err(|error| tracing::warn!("{error}"));
        self.change(|caller| caller.allow.extend(allow))
    }

    /// Ends their open streams at `time`.
    #[must_use]
    pub fn expires_at(self, time: SystemTime) -> Self {
        self.change(|caller| caller.expires = Some(time))
    }

    /// Their name, or `None` where nobody is asked for one, as on stdio.
    pub fn name(&self) -> Option<&str> {
        self.0.as_ref().map(|caller| caller.name.as_str())
    }

    /// The scopes of their OAuth token.
    pub fn scopes(&self) -> &[String] {
        self.0.as_ref().map_or(&[], |caller| &caller.scopes)
    }

    fn change(mut self, change: impl FnOnce(&mut core::Caller)) -> Self {
        if let Some(caller) = &mut self.0 {
            change(Arc::make_mut(caller));
        }
        self
    }
}
