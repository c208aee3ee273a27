//! A hash that is the same in every build, since servers of several versions share one index.

use xxhash_rust::xxh3::xxh3_64_with_seed;

pub(crate) fn digest(parts: &[&str]) -> u64 {
    parts.iter().fold(0, |seed, part| xxh3_64_with_seed(part.as_bytes(), seed))
}
