//! The values behind a percentile or a count of distinct values.
//!
//! All values are kept until memory runs short, so that ordinary answers are exact. Then a random
//! half is dropped, as often as needed. A fixed sketch would be smaller, but never exact.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

/// The most values that one query keeps.
pub(super) const MAX_SAMPLED: usize = 4_000_000;
/// A sample is never halved to less than this, where its error would be over 2%.
const MIN_SAMPLE: usize = 4096;

#[derive(Default)]
pub(super) struct Sample {
    /// The hashes of the values for a count, or else the bits of doubles.
    items: Vec<u64>,
    is_set: bool,
    /// Each item stands for two to the power of this many values.
    halvings: u32,
    /// How many items there were after duplicates were last dropped.
    unique: usize,
}

pub(super) fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}

impl Sample {
    pub(super) fn set() -> Self {
        Self { is_set: true, ..Self::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.items.len()
    }

    pub(super) fn is_estimate(&self) -> bool {
        self.halvings > 0
    }

    /// Adds the hash of a value to a set, or else the bits of a double. `salt` must vary.
    #[inline]
    pub(super) fn add(&mut self, item: u64, salt: u64) {
        if self.halvings == 0 || self.draw(item, salt) >= self.halvings {
            self.items.push(item);
        }
        if self.is_set && self.items.len() > 2 * self.unique + 16 {
            self.drop_duplicates();
        }
    }

    /// How many halvings an item survives. In a set, equal items must share their fate.
    fn draw(&self, item: u64, salt: u64) -> u32 {
        if self.is_set { item } else { hash((item, salt)) }.trailing_zeros()
    }

    pub(super) fn merge(&mut self, mut later: Self) {
        (self.halvings..later.halvings).for_each(|_| self.halve());
        (later.halvings..self.halvings).for_each(|_| later.halve());
        self.items.append(&mut later.items);
        if self.is_set && self.items.len() > 2 * self.unique + 16 {
            self.drop_duplicates();
        }
    }

    fn drop_duplicates(&mut self) {
        self.items.sort_unstable();
        self.items.dedup();
        self.unique = self.items.len();
    }

    fn halve(&mut self) {
        self.halvings += 1;
        let (mut items, mut index) = (std::mem::take(&mut self.items), 0);
        let needed = if self.is_set { self.halvings } else { 1 };
        items.retain(|item| {
            index += 1;
            self.draw(*item, index << 8 | u64::from(self.halvings)) >= needed
        });
        (self.unique, self.items) = (self.unique / 2, items);
    }

    /// Halves the sample until it has at most `len` items, or would become too inexact.
    /// Returns how many are left.
    pub(super) fn shrink_to(&mut self, len: usize) -> usize {
        if self.is_set {
            self.drop_duplicates();
        }
        while self.len() > len.max(2 * MIN_SAMPLE) {
            self.halve();
        }
        self.items.shrink_to_fit();
        self.len()
    }

    pub(super) fn distinct(&mut self) -> u64 {
        self.drop_duplicates();
        (self.items.len() as u64) << self.halvings
    }

    /// Interpolates between the two nearest values. Also returns the larger size of those two.
    pub(super) fn percentile(&mut self, percent: u8) -> Option<(f64, f64)> {
        let rank = self.len().checked_sub(1)? * usize::from(percent);
        let by_value = |a: &u64, b: &u64| f64::from_bits(*a).total_cmp(&f64::from_bits(*b));
        let (_, low, above) = self.items.select_nth_unstable_by(rank / 100, by_value);
        let high = above.iter().copied().min_by(by_value).filter(|_| !rank.is_multiple_of(100));
        let [low, high] = [*low, high.unwrap_or(*low)].map(f64::from_bits);
        Some((low + (high - low) * (rank % 100) as f64 / 100.0, low.abs().max(high.abs())))
    }
}
