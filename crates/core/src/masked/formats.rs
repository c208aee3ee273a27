//! The formats that a catalog knows, and the files that it has opened with them.

use std::sync::Arc;

use super::cache::ResultCache;
use crate::format::LightMarkup;
use crate::limits::MAX_UNPACKED;
use crate::{Error, Evidence, Format, FormatKind, Probe};

type Recognised<'a> = (&'a dyn Format, Evidence);

/// The registered [`Format`]s, with caches of their results.
pub struct Formats {
    all: Vec<Arc<dyn Format>>,
    pub(super) documents: ResultCache,
    pub(super) data: ResultCache,
    /// What maps know of source files.
    pub(crate) code: ResultCache,
    /// The indexes of archives and mail.
    pub(super) containers: ResultCache,
    /// Decompressed files and members, which are in temporary files unless they are small.
    pub(super) unpacked: ResultCache,
}

impl Formats {
    /// Caches up to `capacity` bytes of documents, and as many each of data, code and containers.
    pub(crate) fn new(mut all: Vec<Arc<dyn Format>>, capacity: usize) -> Self {
        all.push(Arc::new(LightMarkup));
        let [documents, data, code, containers] = [capacity; 4].map(ResultCache::new);
        let unpacked = ResultCache::new(usize::try_from(MAX_UNPACKED).unwrap_or(usize::MAX));
        Self { all, documents, data, code, containers, unpacked }
    }

    /// Among the formats of these `kinds`, the one with the best evidence. The first wins a tie.
    pub(super) fn find(&self, probe: &Probe, kinds: &[FormatKind]) -> Option<Recognised<'_>> {
        let candidates = self.all.iter().rev().filter(|format| kinds.contains(&format.kind()));
        let found = candidates.filter_map(|format| Some((&**format, format.recognise(probe)?)));
        found.max_by_key(|(_, evidence)| *evidence)
    }

    /// The error for a file that no format recognises.
    pub(super) fn unrecognised(&self, message: String) -> Error {
        Error::invalid(match self.all.len() {
            1 => "this server was built without its `convert` feature; read the content as it is",
            _ => &message,
        })
    }
}
