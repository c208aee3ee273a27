//! Some paths below a folder, each with everything that is below it.

use std::collections::BTreeMap;

/// A tree of names. The default set is empty.
pub struct PathSet(
    /// `None` stands for everything.
    Option<BTreeMap<String, PathSet>>,
);

impl Default for PathSet {
    fn default() -> Self {
        Self(Some(BTreeMap::new()))
    }
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|name| !name.is_empty())
}

impl PathSet {
    pub(crate) const EVERYTHING: Self = Self(None);

    /// Adds a path with slashes. The empty path adds everything.
    pub fn insert(&mut self, path: &str) {
        let mut set = self;
        for name in segments(path) {
            match &mut set.0 {
                Some(names) => set = names.entry(name.to_owned()).or_default(),
                None => return,
            }
        }
        set.0 = None;
    }

    /// Whether `path`, or a folder above it, was added.
    pub fn contains(&self, path: &str) -> bool {
        self.below(segments(path)).is_some_and(|set| set.0.is_none())
    }

    /// The names in `folder` that lead to a path of the set. `None` if all of them do.
    pub(crate) fn names_in(&self, folder: &[String]) -> Option<Vec<&str>> {
        match self.below(folder.iter().map(String::as_str)) {
            Some(Self(names)) => Some(names.as_ref()?.keys().map(String::as_str).collect()),
            None => Some(Vec::new()),
        }
    }

    fn below<'a>(&self, mut path: impl Iterator<Item = &'a str>) -> Option<&Self> {
        path.try_fold(self, |set, name| set.0.as_ref().map_or(Some(set), |names| names.get(name)))
    }
}
