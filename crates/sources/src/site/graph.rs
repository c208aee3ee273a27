//! Which addresses each page links to, so that a page that has not changed still leads to them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use url::Url;

use super::scope::{Scope, is_auxiliary};

const MAX_IGNORED_LINKS: usize = 200_000;

/// The addresses that pages link to, by number.
pub(super) type Targets = BTreeMap<u32, String>;

/// The numbers of a page's targets. Navigation is numbered in a row, so it takes few ranges.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Links(Vec<Range<u32>>);

impl Links {
    fn numbers(&self) -> impl Iterator<Item = u32> {
        self.0.iter().cloned().flatten()
    }

    pub(super) fn urls(&self, targets: &Targets) -> Vec<Url> {
        self.numbers().filter_map(|number| targets.get(&number)?.parse().ok()).collect()
    }
}

/// Numbers and follows the links of one run.
pub(super) struct Graph {
    numbers: HashMap<String, u32>,
    /// Links that lead to no page. They repeat on every page, and need not be parsed again.
    ignored: HashSet<String>,
    followed: HashSet<u32>,
    max_targets: usize,
}

impl Graph {
    pub(super) fn new(targets: &Targets, max_targets: usize) -> Self {
        let numbers = targets.iter().map(|(number, link)| (link.clone(), *number)).collect();
        Self { numbers, ignored: HashSet::new(), followed: HashSet::new(), max_targets }
    }

    /// Those of `links` that lead to pages, and whether `targets` had room for them all.
    pub(super) fn number(
        &mut self,
        targets: &mut Targets,
        scope: &Scope,
        links: Vec<String>,
    ) -> (Links, bool) {
        if self.ignored.len() > MAX_IGNORED_LINKS {
            self.ignored.clear();
        }
        let is_page = |link: &str| {
            link.parse().ok().and_then(|url| scope.path(&url)).is_some_and(|it| !is_auxiliary(&it))
        };
        let (mut numbers, mut is_whole) = (Vec::new(), true);
        for link in links {
            if let Some(number) = self.numbers.get(&link) {
                numbers.push(*number);
            } else if self.ignored.contains(&link) || !is_page(&link) {
                self.ignored.insert(link);
            } else if targets.len() >= self.max_targets {
                is_whole = false;
            } else {
                let number = targets.last_key_value().map_or(0, |(last, _)| last + 1);
                targets.insert(number, link.clone());
                self.numbers.insert(link, number);
                numbers.push(number);
            }
        }
        numbers.sort_unstable();
        let rows = numbers.chunk_by(|a, b| b - a <= 1);
        (Links(rows.map(|row| row[0]..row[row.len() - 1] + 1).collect()), is_whole)
    }

    /// The targets of `links` that this run has not followed yet.
    pub(super) fn follow(&mut self, targets: &Targets, links: &Links) -> Vec<Url> {
        let numbers = links.numbers().filter(|it| self.followed.insert(*it));
        numbers.filter_map(|number| targets.get(&number)?.parse().ok()).collect()
    }

    /// Forgets the targets that no page of this run links to.
    pub(super) fn remove_unused(&self, targets: &mut Targets) {
        targets.retain(|number, _| self.followed.contains(number));
    }
}
