//! Ordering candidates by how well they match what was typed.

use std::collections::HashSet;

use frizbee::{CaseMatching, Config, Matcher};

use super::Completion;

/// The protocol's limit on one answer.
const MAX_VALUES: usize = 100;
/// Longer text matches only as it is written.
const LONGEST_FUZZY: usize = 200;

/// Ignoring case: first those that start with `typed`, then those that hold it, each in the order
/// given, and then those that hold its characters in order, best first. No candidate comes twice.
pub(super) fn best<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Completion {
    let typed = typed.to_lowercase();
    let (mut starting, mut holding, mut scattered) = (Vec::new(), Vec::new(), Vec::new());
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
                Some(_) => holding.push(candidate),
                None => scattered.push(candidate),
            }
        }
    }

    let total = seen.len();
    let mut values = starting;
    values.append(&mut holding);
    if values.len() < MAX_VALUES && typed.len() <= LONGEST_FUZZY {
        let config = Config::default().max_typos(Some(0)).casing(CaseMatching::Ignore);
        let mut scores = vec![0; scattered.len()];
        Matcher::new(typed.as_str(), &config)
            .match_list(&scattered)
            .iter()
            .for_each(|found| scores[found.index as usize] = found.score);
        let mut scored: Vec<_> = scores.into_iter().zip(scattered).collect();
        scored.sort_by_key(|(score, candidate)| (std::cmp::Reverse(*score), candidate.len()));
        scattered = scored.into_iter().map(|(_, candidate)| candidate).collect();
    }
    Completion {
        values: values.into_iter().chain(scattered).take(MAX_VALUES).map(str::to_owned).collect(),
        total,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefixes_come_first_and_scattered_matches_last() {
        let candidates =
            ["tax/carrot.txt", "src/core/cart.py", "CRT.md", "a/crt", "other", "a/crt", "Über"];
        assert_eq!(
            best("crt", candidates).values,
            ["CRT.md", "a/crt", "src/core/cart.py", "tax/carrot.txt"]
        );
        assert_eq!(best("ür", candidates).values, ["Über"]);
        assert_eq!(best("", candidates).total, 6);
    }
}
