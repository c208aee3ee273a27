//! The names of definitions that a ranked query may be asking for.

use resourcery_core::name_parts;

use crate::passage::{Defined, Passage};

const MAX_NAMES: usize = 12;
const MAX_NAME_BYTES: usize = 200;
/// These words may stand around a name in a query that asks only for that name.
const FILLERS: &str = "where is are the a of what find show defined definition declared implemented \
    implementation class struct enum trait interface type function method constant def fn func";

/// What the score of a definition is multiplied by, if it has this key.
pub(crate) type Wanted = Vec<(String, f32)>;

/// The keys under which a passage is found as a definition: its name as written and folded, and
/// that with its owner.
pub(crate) fn keys(passage: &Passage) -> Vec<String> {
    let is_real = passage.definition.is_some_and(|own| own.kind != Defined::Declaration);
    let Some(name) = passage.defined_name().filter(|name| is_real && name.len() <= MAX_NAME_BYTES)
    else {
        return Vec::new();
    };
    let owner = passage.section.rsplit('.').nth(1);
    let qualified = owner.map(|owner| folded(&format!("{owner}.{name}")));
    let mut keys = Vec::from_iter([name.to_owned(), folded(name)].into_iter().chain(qualified));
    keys.dedup();
    keys
}

/// Equal for `cartTotal` and `cart_total`.
fn folded(name: &str) -> String {
    name.to_lowercase().replace('_', "")
}

/// Whether no word of a language is written so.
pub(crate) fn is_code(word: &str) -> bool {
    let has_hump =
        word.chars().skip(1).any(char::is_uppercase) && word.contains(char::is_lowercase);
    has_hump || word.contains(['_', '`', '(']) || name_parts(word).len() > 1
}

/// The words of `query` without those around a name, as in "where is `def add`". One word is kept.
pub(crate) fn subject(query: &str) -> Vec<&str> {
    let is_filler = |word: &&str| {
        FILLERS.split_whitespace().any(|one| one.eq_ignore_ascii_case(word.trim_end_matches('?')))
    };
    let all = Vec::from_iter(query.split_whitespace());
    Vec::from_iter(all.iter().copied().filter(|word| all.len() == 1 || !is_filler(word)))
}

pub(crate) fn wanted(query: &str) -> Wanted {
    let trimmed =
        subject(query).into_iter().map(|word| word.trim_matches(['?', ',', '.', '"', '\'', ':']));
    let (rest, has_fillers) = (Vec::from_iter(trimmed), query.trim().contains(' '));
    let mut wanted = Wanted::new();
    for word in &rest {
        let factor = match rest.len() {
            1 if is_code(word) || word.starts_with(char::is_uppercase) || has_fillers => 4.0,
            1 => 2.0,
            _ if is_code(word) => 1.5,
            _ => continue,
        };
        let parts = name_parts(word.trim_matches('`'));
        let Some(name) = parts.last() else { continue };
        wanted.push((folded(name), factor));
        wanted.extend((folded(name) != *name).then(|| ((*name).to_owned(), 1.25)));
        wanted
            .extend((parts.len() > 1).then(|| (folded(&parts[parts.len() - 2..].join(".")), 2.0)));
    }
    wanted.truncate(MAX_NAMES);
    wanted
}
