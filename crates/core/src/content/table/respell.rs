//! Recognising a `where` that is written as in SQL or has several conditions, to say how it is
//! written here.
//!
//! `a.ne.1,b.gt.2` would quietly test `a` against all the rest. It is refused and not split, since an
//! alias may have put its caller's text in the value.

use std::sync::LazyLock;

use regex::Regex;

use super::query::{Filter, Operator};
use super::schema::Schema;
use crate::{Error, Result};

pub(super) const OPERATORS: [(&str, Operator); 13] = [
    ("eq", Operator::Eq),
    ("ne", Operator::Ne),
    ("lt", Operator::Lt),
    ("le", Operator::Le),
    ("gt", Operator::Gt),
    ("ge", Operator::Ge),
    ("like", Operator::Like),
    ("in", Operator::In),
    ("null", Operator::Null),
    ("neq", Operator::Ne),
    ("lte", Operator::Le),
    ("gte", Operator::Ge),
    ("ilike", Operator::Like),
];

const SIGNS: [(&str, &str); 9] = [
    ("=", "eq"),
    ("==", "eq"),
    ("!=", "ne"),
    ("<>", "ne"),
    ("<", "lt"),
    ("<=", "le"),
    (">", "gt"),
    (">=", "ge"),
    ("like", "like"),
];

static JOINT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u) *(?:[,;]|&&?|\|\||[ +](?:and|or)[ +]) *").expect("the pattern is valid")
});
static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?i)^"?([^.=!<>"]+?)"? *(==?|!=|<>|[<>]=?| like ) *['"]?(.*?)['"]?$"#;
    Regex::new(pattern).expect("the pattern is valid")
});

pub(crate) fn is_operator(word: &str) -> bool {
    OPERATORS.iter().any(|(name, _)| name.eq_ignore_ascii_case(word))
}

/// `text` as `COLUMN.OP.VALUE`, if it starts with a column and a comparison.
fn as_filter(schema: &Schema, text: &str) -> Option<String> {
    let (name, rest) = text.split_once('.').unwrap_or((text, ""));
    let (word, value) = rest.trim_start_matches("not.").split_once('.').unwrap_or((rest, ""));
    if is_operator(word) && (!value.is_empty() || word == "null") && schema.find(name).is_some() {
        return Some(text.to_owned());
    }
    let (_, [name, sign, value]) = COMPARISON.captures(text)?.extract();
    let (_, operator) = SIGNS.iter().find(|(own, _)| own.eq_ignore_ascii_case(sign.trim()))?;
    let value = if *operator == "like" { value.replace('%', "*") } else { value.to_owned() };
    schema.find(name).map(|_| format!("{name}.{operator}.{value}"))
}

/// Fails, with the parameters to write, if `text` is not one filter but can be read as some.
pub(super) fn check(schema: &Schema, text: &str) -> Result<()> {
    let group =
        ["and(", "or(", "("].iter().find_map(|start| text.strip_prefix(start)?.strip_suffix(')'));
    let inner = group.unwrap_or(text);
    let Some(first) = as_filter(schema, inner) else { return Ok(()) };
    let is_next = |joint: &regex::Match| {
        let rest = &inner[joint.end()..];
        // A value may well have `,a=1` in it.
        let is_plain = first != inner || joint.as_str().trim().len() > 1;
        as_filter(schema, rest).is_some_and(|next| is_plain || next == rest)
    };
    let (mut pieces, mut start, mut has_or) = (Vec::new(), 0, text.starts_with("or("));
    for joint in JOINT.find_iter(inner).take(64).filter(is_next) {
        has_or |= joint.as_str().contains(['|', 'o', 'O']);
        pieces.push(&inner[std::mem::replace(&mut start, joint.end())..joint.start()]);
    }
    pieces.push(&inner[start..]);
    let filters = Vec::from_iter(pieces.into_iter().filter_map(|piece| as_filter(schema, piece)));
    Err(Error::invalid(match &filters[..] {
        [only] if only == text => return Ok(()),
        _ if has_or => "`where` has no OR. For one column, write where=COLUMN.in.(a,b), and for several use SQL, as in query:///?sql=SELECT…".to_owned(),
        [only] => format!("`where` must be COLUMN.OP.VALUE; write where={only}"),
        _ => format!("each filter needs its own `where`; write where={}", filters.join("&where=")),
    }))
}

impl Filter {
    /// A notice if the value is probably not what was meant, although it could be.
    pub(crate) fn mistake_notice(&self) -> Option<String> {
        let is_in = |quote| {
            self.value.len() > 1 && self.value.starts_with(quote) && self.value.ends_with(quote)
        };
        let notice = match self.operator {
            Operator::In => return None,
            _ if is_in('\'') || is_in('"') => {
                "A value in `where` is compared with its quotes. Leave them out, as in status.eq.paid."
            }
            Operator::Like if self.value.contains('\u{FFFD}') => {
                "In a URI, `%` starts an escape. Write like.*TEXT*."
            }
            _ => return None,
        };
        Some(notice.to_owned())
    }
}
