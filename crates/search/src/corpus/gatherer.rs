//! What listing, gathering and finding documents have in common.

use std::sync::Arc;

use resourcery_core::{Catalog, Mask, ReadContext, Uri};

use super::doc::DocReader;
use super::failures::Failures;

pub(super) struct Gatherer<'a> {
    pub(super) catalog: &'a Catalog,
    pub(super) failures: &'a Arc<Failures>,
    pub(super) within: Option<&'a Uri>,
    pub(super) cx: &'a ReadContext,
}

impl Gatherer<'_> {
    pub(super) fn reader(&self, mask: Mask) -> Arc<DocReader> {
        let (formats, failures) = (self.catalog.inventory().formats.clone(), self.failures.clone());
        Arc::new(DocReader { formats, failures, mask_fingerprint: mask.fingerprint(), mask })
    }
}
