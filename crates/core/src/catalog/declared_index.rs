//! Where the declared resources are in the list, so that a page need not look at all of them.

use std::collections::HashMap;
use std::sync::Arc;

use crate::{Declared, Uri};

#[derive(Default)]
pub(super) struct DeclaredIndex {
    /// The resources without variables, in order, each URI once.
    pub(super) fixed: Vec<Arc<Declared>>,
    /// Indexes into `fixed`, by the key of the URI.
    pub(super) by_key: HashMap<String, usize>,
    /// The indexes, among all declared resources, of the templates that have a `list`.
    pub(super) enumerated: Vec<usize>,
}

impl DeclaredIndex {
    pub(super) fn new(all: &[Arc<Declared>]) -> Self {
        let mut index = Self::default();
        for (at, declared) in all.iter().enumerate() {
            index.enumerated.extend(declared.list.as_ref().map(|_| at));
            if declared.template.is_fixed()
                && let Some(key) = key_of(&declared.template.to_string())
                && !index.by_key.contains_key(&key)
            {
                index.by_key.insert(key, index.fixed.len());
                index.fixed.push(declared.clone());
            }
        }
        index
    }
}

pub(super) fn key_of(uri: &str) -> Option<String> {
    Uri::parse(uri).ok().map(|uri| uri.key())
}
