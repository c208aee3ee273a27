//! What comparing some documents with the index has shown about a field.

use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    /// It is only in the index, as an `alias` or the target of `copy_to` is.
    Unwritten,
    Altered,
    Faithful,
    /// It also sorts as in a file, where numbers and times in text sort as those, and a secret as its marker.
    Sortable,
}

#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub(super) verdict: Verdict,
    /// Whether text that is not indexed whole can be found by its words.
    pub(super) has_words: bool,
}

/// By the field's name.
pub(super) type Verified = BTreeMap<String, Sample>;
