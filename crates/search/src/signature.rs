//! A small summary of a text, which shows that the text cannot match a pattern.
//!
//! A signature is a Bloom filter of the text's grams: its runs of four characters, without letter case.
//! On source code, four characters rule out far more files than three do, in the same space.

use regex_syntax::hir::{Class, Hir, HirKind};

const GRAM_LENGTH: usize = 4;
const MAX_WORDS: usize = 1 << 16;
/// The share of set bits, and so the chance that a gram seems to be there when it is not.
const MAX_FILL: f64 = 0.35;
/// A class with more members than this is not one letter in its several cases.
const MAX_CASES: usize = 4;

/// The number of words is a power of two.
pub(crate) struct Signature(Box<[u64]>);

/// The last characters of a text, 16 bits of each.
#[derive(Clone, Copy, Default)]
struct Window(u64);

impl Window {
    /// Returns the hash of the gram that ends in `letter`.
    fn push(&mut self, letter: char) -> u32 {
        self.0 = self.0 << 16 | u64::from(without_case(letter) as u16);
        (self.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as u32
    }
}

/// Going through upper case also folds `ſ` and `ς`.
fn without_case(letter: char) -> char {
    if letter.is_ascii() {
        return letter.to_ascii_lowercase();
    }
    letter.to_uppercase().flat_map(char::to_lowercase).next().unwrap_or(letter)
}

/// The word and the bit of a gram. They stay valid when two halves of the words are merged.
fn place(gram: u32, words: usize) -> (usize, u64) {
    ((gram as usize >> 6) & (words - 1), 1 << (gram & 63))
}

/// Takes a text in pieces.
pub(crate) struct SignatureBuilder {
    words: Vec<u64>,
    window: Window,
}

impl SignatureBuilder {
    /// For a text of about `size` bytes.
    pub(crate) fn new(size: usize) -> Self {
        let words = vec![0; (size / 16).next_power_of_two().min(MAX_WORDS)];
        Self { words, window: Window::default() }
    }

    pub(crate) fn add(&mut self, piece: &str) {
        for letter in piece.chars() {
            let (word, bit) = place(self.window.push(letter), self.words.len());
            self.words[word] |= bit;
        }
    }

    /// Halves the filter for as long as it stays sparse.
    pub(crate) fn finish(self) -> Signature {
        let mut words = self.words;
        while words.len() > 1 {
            let (low, high) = words.split_at(words.len() / 2);
            let merged = Vec::from_iter(low.iter().zip(high).map(|(low, high)| low | high));
            let set: u32 = merged.iter().map(|word| word.count_ones()).sum();
            if f64::from(set) > MAX_FILL * (64 * merged.len()) as f64 {
                break;
            }
            words = merged;
        }
        Signature(words.into())
    }
}

impl Signature {
    pub(crate) fn of(text: &str) -> Self {
        let mut builder = SignatureBuilder::new(text.len());
        builder.add(text);
        builder.finish()
    }

    pub(crate) fn from_words(words: Box<[u64]>) -> Option<Self> {
        words.len().is_power_of_two().then_some(Self(words))
    }

    pub(crate) fn words(&self) -> &[u64] {
        &self.0
    }

    /// False only if the text lacks what is `required`.
    pub(crate) fn may_have(&self, required: &Grams) -> bool {
        match required {
            Grams::One(gram) => {
                let (word, bit) = place(*gram, self.0.len());
                self.0[word] & bit != 0
            }
            Grams::All(all) => all.iter().all(|one| self.may_have(one)),
            Grams::Any(any) => any.iter().any(|one| self.may_have(one)),
        }
    }
}

/// The grams that every match of a pattern has.
pub(crate) enum Grams {
    One(u32),
    All(Vec<Grams>),
    Any(Vec<Grams>),
}

impl Grams {
    /// `None` if the pattern can match without any gram that is known beforehand.
    pub(crate) fn required_by(pattern: &str) -> Option<Self> {
        let hir = regex_syntax::ParserBuilder::new().utf8(false).build().parse(pattern).ok()?;
        Some(Self::of(&hir)).filter(|required| !Signature::of("").may_have(required))
    }

    fn of(hir: &Hir) -> Self {
        let mut sequence = Sequence::default();
        sequence.add(hir);
        Self::All(sequence.required)
    }
}

/// Collects the grams of the parts of a pattern that follow one another.
#[derive(Default)]
struct Sequence {
    required: Vec<Grams>,
    window: Window,
    /// How many known characters are directly before the next part.
    known: usize,
}

impl Sequence {
    fn add(&mut self, hir: &Hir) {
        match hir.kind() {
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Literal(bytes) => match str::from_utf8(&bytes.0) {
                Ok(text) => text.chars().for_each(|letter| self.add_letter(letter)),
                Err(_) => self.add_unknown(None),
            },
            HirKind::Class(class) => match one_letter(class) {
                Some(letter) => self.add_letter(letter),
                None => self.add_unknown(None),
            },
            HirKind::Capture(group) => self.add(&group.sub),
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.add(part)),
            HirKind::Repetition(repeated) => {
                self.add_unknown((repeated.min > 0).then(|| Grams::of(&repeated.sub)));
            }
            HirKind::Alternation(any) => {
                self.add_unknown(Some(Grams::Any(any.iter().map(Grams::of).collect())));
            }
        }
    }

    fn add_letter(&mut self, letter: char) {
        let gram = self.window.push(letter);
        self.known += 1;
        self.required.extend((self.known >= GRAM_LENGTH).then_some(Grams::One(gram)));
    }

    fn add_unknown(&mut self, required: Option<Grams>) {
        self.known = 0;
        self.required.extend(required);
    }
}

/// A member of `class`, if all members differ only in case.
fn one_letter(class: &Class) -> Option<char> {
    let class = match class {
        Class::Unicode(class) => class.clone(),
        Class::Bytes(class) => class.to_unicode_class()?,
    };
    let members = class.iter().flat_map(|range| range.start()..=range.end());
    let members = Vec::from_iter(members.take(MAX_CASES + 1));
    let first = *members.first().filter(|_| members.len() <= MAX_CASES)?;
    members.iter().all(|other| without_case(*other) == without_case(first)).then_some(first)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use resourcery_core::{Mask, Pattern};

    use super::*;

    fn may_match(text: &str, pattern: &str) -> bool {
        Grams::required_by(pattern).is_none_or(|required| Signature::of(text).may_have(&required))
    }

    #[test]
    fn a_text_without_the_literals_is_ruled_out() {
        let text = "fn retry_with_backoff(Ошибка: Kelvin)";
        for pattern in [r"fn \w+_backoff\(", "(?i)ОШИБКА", "(?i)kelvin", "timeout|retry", r"\w+"]
        {
            assert!(may_match(text, pattern), "{pattern}");
        }
        for pattern in [r"fn \w+_deadline\(", "(?i)предупреждение", "(timeout|deadline)+"]
        {
            assert!(!may_match(text, pattern), "{pattern}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_text_that_matches_is_never_ruled_out(
            (pattern, text) in r"(\(\?i\))?(ask|s|K|ſ|σς|ß|İi|é𐐀|\\b|\[sS\]|\[a-c\]|\(ab\|caSk\)|\(abcd\)[?*+]|b\{2,3\}|\|){1,7}"
                .prop_flat_map(|pattern| {
                    let matches = proptest::string::string_regex(&pattern.replace(r"\b", "")).unwrap();
                    (Just(pattern), matches)
                }),
            cut in 0..8usize,
        ) {
            let is_match = Pattern::new("q", &pattern, &Mask::default()).unwrap().find(&text).is_some();
            let (start, rest) = text.split_at(text.floor_char_boundary(cut));
            let mut builder = SignatureBuilder::new(4096);
            [start, rest].into_iter().for_each(|piece| builder.add(piece));
            let signature = builder.finish();
            prop_assert!(!is_match || Grams::required_by(&pattern).is_none_or(|grams| signature.may_have(&grams)));
        }
    }
}
