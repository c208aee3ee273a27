//! Parsing a ranked query. Quotes are the only syntax, so any text is a valid query.

use crate::words::{Kind, Words};
use crate::{names, role};

/// Further terms are ignored. A set of terms fits the bits of a `u64`.
const MAX_TERMS: usize = 64;
/// Limits quoted phrases and, separately, pairs of neighboring terms.
const MAX_PHRASES: usize = 16;
/// Ignored, except in a quoted phrase or when the query has no other words.
const STOP_WORDS: &str = "a about am an and any are as at be been but by can could did do does for from had has have how i \
    if in into is it its me my of on or our s should so than that the their them then there these they this \
    those to us was we were what when where which who whom why will with would you your";

/// Stop words too, in a query that is a question, such as "how does routing work".
const QUESTION_WORDS: &str =
    "work works happen happens decide decided implemented handled done get gets";

const QUOTES: [char; 6] = ['"', '“', '”', '„', '「', '」'];

/// Terms, each with its position in the phrase.
pub(crate) type Phrase = Vec<(usize, String)>;

/// Two terms, by their indexes, and how many positions apart they are.
#[derive(Clone, Debug)]
pub(crate) struct Pair {
    pub(crate) first: usize,
    pub(crate) second: usize,
    pub(crate) distance: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Question {
    /// A hit must contain at least one of these terms.
    pub(crate) terms: Vec<String>,
    /// A hit must contain all of these quoted phrases.
    pub(crate) phrases: Vec<Phrase>,
    /// Terms that are neighbors in the query. A hit ranks higher if it has them together too.
    pub(crate) pairs: Vec<Pair>,
    pub(crate) names: names::Wanted,
    /// Whether the query asks for one name in code, and nothing else.
    is_name: bool,
    pub(crate) is_one_word: bool,
    /// What a score is multiplied by, for each [`Role`](crate::role::Role).
    pub(crate) roles: Vec<f32>,
    /// Tells the user that part of a long query was ignored.
    pub(crate) notice: Option<String>,
}

fn is_stop_word(typed: &str) -> bool {
    // `US` and `IT` are acronyms, not stop words.
    let is_acronym = typed.len() > 1 && typed.bytes().all(|byte| byte.is_ascii_uppercase());
    !is_acronym && STOP_WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(typed))
}

/// The quoted phrases and non-stop words of `text` as typed, longest first, for a search without an
/// index. Never empty.
pub(crate) fn typed_parts(text: &str) -> Vec<&str> {
    let (pieces, mut parts) = (Vec::from_iter(text.split(QUOTES)), Vec::new());
    for (index, piece) in pieces.iter().enumerate() {
        let words = piece
            .split_whitespace()
            .map(|word| word.trim_matches(|letter: char| !letter.is_alphanumeric()));
        match index % 2 == 1 && index + 1 < pieces.len() {
            true => parts.push(piece.trim()),
            false => parts.extend(words.filter(|word| !is_stop_word(word))),
        }
    }
    parts.retain(|part| !part.is_empty());
    parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
    if parts.is_empty() { vec![text.trim()] } else { parts }
}

impl Question {
    pub(crate) fn parse(text: &str) -> Self {
        let (pieces, mut words) = (Vec::from_iter(text.split(QUOTES)), Words::default());
        let first = text.split_whitespace().next().unwrap_or_default().to_lowercase();
        let is_question = ["how", "what", "where", "why", "when"].contains(&first.as_str());
        let (names, roles) = (names::wanted(text), role::weights(text).into());
        let (mut question, mut stop_words) = (Self { names, roles, ..Self::default() }, Vec::new());
        let mut pairs = Vec::new();
        for (index, piece) in pieces.iter().enumerate() {
            let (mut phrase, mut previous) = (Phrase::new(), None::<(usize, String)>);
            words.each(piece, |word| {
                let (term, typed) = (word.term.to_owned(), &piece[word.start..word.end]);
                if matches!(word.kind, Kind::Word | Kind::Character) {
                    phrase.push((word.position, term.clone()));
                }
                if is_stop_word(typed)
                    || (is_question && QUESTION_WORDS.split(' ').any(|one| one == typed))
                {
                    stop_words.push(term);
                } else if word.kind != Kind::Character {
                    if word.kind != Kind::Identifier
                        && let Some((position, before)) =
                            previous.replace((word.position, term.clone()))
                    {
                        pairs.push((before, term.clone(), word.position - position));
                    }
                    question.terms.push(term);
                }
            });
            // A quote that is never closed is only punctuation.
            if index % 2 == 1 && index + 1 < pieces.len() && !phrase.is_empty() {
                question.phrases.push(phrase);
            }
        }
        if question.terms.is_empty() {
            question.terms = stop_words;
        }
        let mut seen = std::collections::HashSet::new();
        question.terms.retain(|term| seen.insert(term.clone()));
        question.notice =
            (question.terms.len() > MAX_TERMS || question.phrases.len() > MAX_PHRASES).then(|| {
                format!("Only the query's first {MAX_TERMS} words and {MAX_PHRASES} phrases count.")
            });
        question.terms.truncate(MAX_TERMS);
        let index = |term: String| question.terms.iter().position(|own| *own == term);
        let pair = |(first, second, distance)| {
            Some(Pair { first: index(first)?, second: index(second)?, distance })
        };
        question.pairs = pairs.into_iter().filter_map(pair).take(MAX_PHRASES).collect();
        question.phrases.truncate(MAX_PHRASES);
        let subject = names::subject(text);
        question.is_one_word = subject.len() == 1 && question.pairs.is_empty();
        question.is_name = matches!(subject[..], [word] if names::is_code(word));
        question
    }

    /// Whether to search by meaning too. A name is wanted as it is written.
    pub(crate) fn has_meaning(&self) -> bool {
        !self.terms.is_empty() && !self.is_name
    }

    /// Makes each term that the `masked` query lacks one that nothing has, so that no secret is sent to a
    /// cluster. The index has no secret to find.
    pub(crate) fn limited_to(mut self, masked: &str) -> Self {
        let mut kept = std::collections::HashSet::new();
        Words::default().each(masked, |word| kept.extend([word.term.to_owned()]));
        let quoted = self.phrases.iter_mut().flatten().map(|(_, term)| term);
        for term in self.terms.iter_mut().chain(quoted).filter(|term| !kept.contains(*term)) {
            "*".clone_into(term);
        }
        self.names.clear();
        self
    }
}
