//! What comparing some documents with the index has shown about a field.

use std::collections::BTreeMap;

/// From worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    /// It is only in the index, as an `alias` or the target of `copy_to` is.
    Unwritten,
    Altered,
    /// It is a `float`, and the documents have more digits than that holds.
    Rounded,
    Faithful,
    /// It also sorts as in a file, where numbers and times in text sort as those, and a secret as its marker.
    Sortable,
}

#[derive(Clone, Copy)]
pub(super) struct Finding {
    pub(super) verdict: Verdict,
    /// Whether text that is not indexed whole can be found by its words.
    pub(super) has_words: bool,
    /// Whether even a short text can be missing from its keyword sub-field, as where some index has none.
    pub(super) lacks_terms: bool,
}

/// By the field's name.
pub(super) type Verified = BTreeMap<String, Finding>;
