//! What one request brings to the catalog.

use std::borrow::Cow;
use std::sync::Arc;

/// How many steps of some long work are done.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    pub done: u64,
    pub total: Option<u64>,
    pub message: Cow<'static, str>,
}

#[derive(Clone, Default)]
pub struct Call {
    /// `None` for the server's operator, who may see everything.
    pub caller: Option<Arc<crate::Caller>>,
    /// Receives progress, if the caller asked for it. It must not block.
    pub on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    /// Present if the memory for replies is limited.
    pub reserve_blob: Option<ReserveBlob>,
    /// Overrides `redact = false`, for text that is sent to another service.
    pub always_masks: bool,
}

/// Called with a blob's size before the blob is loaded. Returning `false` fails the read.
pub(crate) type ReserveBlob = Arc<dyn Fn(usize) -> bool + Send + Sync>;
