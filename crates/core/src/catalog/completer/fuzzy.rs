//! Ordering candidates by how well they match what was typed.

use std::collections::HashSet;

use nucleo_matcher::pattern::{Atom, AtomKind, CaseMatching, Normalization};
use nucleo_matcher::{Config, Matcher, Utf32Str};

use super::Completion;

/// The protocol's limit on one answer.
const MAX_VALUES: usize = 100;
/// For longer typed text, scattered matches are not ranked.
const MAX_FUZZY_LENGTH: usize = 200;

/// Ranks the candidates, ignoring case and duplicates. First come those that start with `typed`,
/// then those that contain it, then the `named`, and then, best first, those that contain its
/// characters in order.
pub(super) fn best<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    named: impl IntoIterator<Item = &'a str>,
) -> Completion {
    let typed = typed.to_lowercase();
    let (mut starting, mut containing, mut scattered) = (Vec::new(), Vec::new(), Vec::new());
    let (mut lower, mut seen) = (String::new(), HashSet::new());
    for candidate in candidates {
        lower.clear();
        if candidate.is_ascii() {
            lower.push_str(candidate);
            lower.make_ascii_lowercase();
        } else {
            lower.push_str(&candidate.to_lowercase());
        }
        let rest =
            typed.chars().try_fold(lower.as_str(), |rest, wanted| Some(rest.split_once(wanted)?.1));
        if rest.is_some() && seen.insert(candidate) {
            match lower.find(&typed) {
                Some(0) => starting.push(candidate),
                Some(_) => containing.push(candidate),
                None => scattered.push(candidate),
            }
        }
    }

    let mut values = starting;
    values.append(&mut containing);
    values.extend(named.into_iter().filter(|value| seen.insert(value)));
    if values.len() < MAX_VALUES && typed.len() <= MAX_FUZZY_LENGTH {
        let atom =
            Atom::new(&typed, CaseMatching::Ignore, Normalization::Never, AtomKind::Fuzzy, false);
        let (mut matcher, mut buffer) = (Matcher::new(Config::DEFAULT.match_paths()), Vec::new());
        scattered.sort_by_cached_key(|text| {
            let score = atom.score(Utf32Str::new(text, &mut buffer), &mut matcher);
            (std::cmp::Reverse(score), text.len())
        });
    }
    let values = values.into_iter().chain(scattered).take(MAX_VALUES).map(str::to_owned).collect();
    Completion { values, total: seen.len() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefixes_come_first_and_scattered_matches_last() {
        let candidates =
            ["tax/carrot.txt", "src/core/cart.py", "CRT.md", "a/crt", "other", "a/crt", "Über"];
        assert_eq!(
            best("crt", candidates, []).values,
            ["CRT.md", "a/crt", "src/core/cart.py", "tax/carrot.txt"]
        );
        assert_eq!(best("ür", candidates, []).values, ["Über"]);
        assert_eq!(best("", candidates, []).total, 6);
    }
}
