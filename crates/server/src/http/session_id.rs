//! The `Mcp-Session-Id` that clients see: which process made a session, and for whom.

use std::hash::{BuildHasher, RandomState};

/// Its keys are this process's secret.
#[derive(Default)]
pub(super) struct SessionIds(RandomState);

pub(super) enum Origin<'a> {
    /// This process gave it to this caller, for the session with this id.
    Own(&'a str),
    /// Another replica did, or this server before a restart.
    Elsewhere,
    Unknown,
}

impl SessionIds {
    fn process(&self) -> String {
        format!("{:016x}", self.0.hash_one("process"))
    }

    pub(super) fn seal(&self, id: &str, caller: Option<u64>) -> String {
        format!("{}.{id}.{:016x}", self.process(), self.0.hash_one((id, caller)))
    }

    pub(super) fn open<'a>(&self, sealed: &'a str, caller: Option<u64>) -> Origin<'a> {
        match sealed.split('.').collect::<Vec<_>>()[..] {
            [process, _, _] if process != self.process() => Origin::Elsewhere,
            [_, id, _] if self.seal(id, caller) == sealed => Origin::Own(id),
            _ => Origin::Unknown,
        }
    }
}
