//! `select`: RFC 9535 JSONPath.

use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json_path::{JsonPath, PathElement};

use super::json::{self, Level};
use crate::{Error, Result};

// A query cannot be stopped once it runs, so those whose work multiplies are refused beforehand.
const LONGEST: usize = 1024;
const DEEPEST: usize = 8;
const MOST_DESCENTS: usize = 2;
const MOST_BRANCHES: usize = 256;

pub(in crate::view) struct Select {
    path: JsonPath,
    text: String,
    /// Whether a filter in it looks at the root.
    looks_around: bool,
    /// The whole numbers in it that a float cannot hold.
    long_numbers: Vec<i128>,
}

impl Select {
    pub(in crate::view) fn parse(text: &str) -> Result<Self> {
        let syntax = without_strings(text);
        check_cost(text, &syntax)?;
        let path = JsonPath::parse(text).map_err(|error| {
            Error::invalid(format!("`select` is not a JSONPath such as $.items[*].name: {error}"))
        })?;
        let numbers = syntax
            .split(|c: char| !c.is_ascii_digit() && c != '-')
            .filter_map(|digits| digits.parse().ok());
        let long_numbers =
            numbers.filter(|number: &i128| number.unsigned_abs() >= 1 << 53).collect();
        Ok(Self {
            path,
            long_numbers,
            text: text.to_owned(),
            looks_around: syntax.matches('$').count() > 1,
        })
    }

    /// The matches in `json`, as they are written there.
    pub(super) fn find<'a>(&self, json: &'a str) -> Result<Vec<&'a str>> {
        let Some((wanted, each)) = self.by_row().filter(|_| json.starts_with('[')) else {
            return self.find_at_once(json);
        };
        // A tree of all the rows would take many times the memory of their text.
        let (mut found, Level::Array(rows)) = (Vec::new(), json::open(json)?) else {
            return Ok(Vec::new());
        };
        for (_, row) in (0..).zip(rows).filter(|(index, _)| wanted.contains(index)) {
            let alone = format!("[{row}]");
            let places = each
                .find_at_once(&alone)?
                .into_iter()
                .map(|value| json::place_of(value, &alone[1..]));
            found.extend(places.map(|place| &row[place]));
        }
        Ok(found)
    }

    fn find_at_once<'a>(&self, json: &'a str) -> Result<Vec<&'a str>> {
        let tree = serde_json::from_str(&self.comparable(json)).map_err(json::invalid)?;
        let mut opened = HashMap::new();
        let mut step = |parent: &'a str, element: &PathElement| {
            let level = match opened.entry(parent.as_ptr()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(json::open(parent)?),
            };
            let child = match (&*level, element) {
                (Level::Array(items), PathElement::Index(index)) => items.get(*index),
                (Level::Object(fields), PathElement::Name(name)) => fields.get(*name),
                _ => None,
            };
            child.copied().ok_or_else(|| Error::failed("a match of `select` was lost"))
        };
        let found = self.path.query_located(&tree);
        found.locations().map(|path| path.iter().try_fold(json, &mut step)).collect()
    }

    /// Filters compare floats. So a number that only rounds to one of the query's is moved a little
    /// to its own side of that.
    fn comparable<'a>(&self, json: &'a str) -> Cow<'a, str> {
        static STRING_OR_NUMBER: LazyLock<Option<Regex>> =
            LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|[-+.0-9eE]{16,}"#).ok());
        let Some(tokens) = STRING_OR_NUMBER.as_ref().filter(|_| !self.long_numbers.is_empty())
        else {
            return json.into();
        };
        let moved = |number: i128| {
            let float = number as f64;
            let asked = self
                .long_numbers
                .iter()
                .find(|asked| **asked as f64 == float && !self.long_numbers.contains(&number))?;
            Some(format!(
                "{:e}",
                if number < *asked {
                    float * (1.0 - 1e-15 * float.signum())
                } else {
                    float * (1.0 + 1e-15 * float.signum())
                }
            ))
        };
        tokens.replace_all(json, |found: &Captures| {
            found[0].parse().ok().and_then(moved).unwrap_or_else(|| found[0].to_owned())
        })
    }

    /// If it can be answered a row at a time: which rows, and what to ask of each in an array of its own.
    pub(super) fn by_row(&self) -> Option<(Range<u64>, Self)> {
        let path = self.text.strip_prefix('$').filter(|_| !self.looks_around)?;
        let (first, rest) = match path.strip_prefix(".*") {
            Some(rest) => ("*", rest),
            None => path.strip_prefix('[')?.split_once(']')?,
        };
        let bound = |text: &str, open| {
            if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() }
        };
        let rows = match (first.trim(), first.split_once(':')) {
            (filter, _) if filter.starts_with('?') => {
                return (branches(&without_strings(path))[0] == 1)
                    .then(|| Some((0..u64::MAX, Self::parse(&self.text).ok()?)))?;
            }
            ("*", _) => 0..u64::MAX,
            (_, Some((from, to))) => bound(from, 0)?..bound(to, u64::MAX)?,
            (index, None) => index.parse().ok().map(|index: u64| index..index.saturating_add(1))?,
        };
        Some((rows, Self::parse(&format!("$[*]{rest}")).ok()?))
    }
}

/// `path` without what is between quotes.
fn without_strings(path: &str) -> String {
    let (mut quote, mut is_escaped) = (None, false);
    let is_syntax = |character: &char| {
        let was_outside = quote.is_none();
        match (quote, *character) {
            (None, '\'' | '"') => quote = Some(*character),
            (Some(open), close) if open == close && !is_escaped => quote = None,
            _ => {}
        }
        is_escaped = *character == '\\' && !is_escaped;
        was_outside
    };
    path.chars().filter(is_syntax).collect()
}

/// How many selectors each pair of square brackets holds, in the order that they open.
fn branches(syntax: &str) -> Vec<usize> {
    let (mut counts, mut open) = (Vec::new(), Vec::new());
    for character in syntax.chars() {
        match (character, open.last()) {
            ('[', _) => {
                open.push(Some(counts.len()));
                counts.push(1);
            }
            ('(', _) => open.push(None),
            (']' | ')', _) => drop(open.pop()),
            (',', Some(Some(index))) => counts[*index] += 1,
            _ => {}
        }
    }
    counts
}

fn check_cost(text: &str, syntax: &str) -> Result<()> {
    let depths = syntax.chars().scan(0usize, |depth, character| {
        *depth = (*depth + usize::from("[(".contains(character)))
            .saturating_sub(usize::from("])".contains(character)));
        Some(*depth)
    });
    let measures = [
        (text.len(), LONGEST, "bytes"),
        (depths.max().unwrap_or(0), DEEPEST, "levels of brackets"),
        (syntax.matches("..").count(), MOST_DESCENTS, "uses of `..`"),
        (
            branches(syntax).into_iter().fold(1, usize::saturating_mul),
            MOST_BRANCHES,
            "combinations of selectors",
        ),
    ];
    if let Some((_, most, what)) = measures.into_iter().find(|(found, most, _)| found > most) {
        return Err(Error::invalid(format!(
            "`select` is over the limit of {most} {what}; make it simpler"
        )));
    }
    // For each candidate, such a query would go through everything again.
    let is_single = |query: &str| {
        let query = query.split(|c: char| " =!<>&|),".contains(c)).next().unwrap_or_default();
        !query.contains(['*', '?', ':']) && !query.contains("..")
    };
    if !syntax.split('$').skip(2).all(is_single) {
        return Err(Error::invalid(
            "within a filter of `select`, `$` must lead to one value, as in $.limit",
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_at_a_time_gives_what_all_at_once_gives() {
        let rows = [r#"{"a":1,"b":"x]"}"#, r#"{"a":2.50,"b":[7]}"#, r#"{"a":3}"#];
        let whole = format!("[{}]", rows.join(","));
        for path in [
            "$[*].a",
            "$.*..*",
            "$[1]",
            "$[1:].a",
            "$[:2]['a','b']",
            "$[?@.b=='x]'].a",
            "$[?@.b[0]>1]",
        ] {
            let select = Select::parse(path).unwrap();
            assert!(select.by_row().is_some(), "{path}");
            assert_eq!(
                select.find(&whole).unwrap(),
                select.find_at_once(&whole).unwrap(),
                "{path}"
            );
        }
        for path in ["$", "$[-1]", "$[0,2]", "$[::2]", "$..a", "$[?@.a>$[0].a]", "$[?@.a,0]"] {
            assert!(Select::parse(path).unwrap().by_row().is_none(), "{path}");
        }
    }

    #[test]
    fn filters_tell_long_numbers_apart_and_take_patterns() {
        let ids = ["1234567890123456788", "1234567890123456789", "1234567890123456790"];
        let json = format!("[{}]", ids.join(","));
        for (sign, id) in ["<", "==", ">"].into_iter().zip(ids) {
            assert_eq!(
                Select::parse(&format!("$[?@{sign}{}]", ids[1])).unwrap().find(&json).unwrap(),
                [id]
            );
        }
        let find = |path| Select::parse(path).unwrap().find(r#"["ab","b"]"#).unwrap().len();
        assert_eq!((find("$[?match(@,'a|b')]"), find("$[?search(@,'a|b')]")), (1, 2));
    }

    #[test]
    fn queries_whose_work_multiplies_are_refused() {
        let nested = format!("$[?{}@.a{}]", "(".repeat(30), ")".repeat(30));
        for path in ["$..*..*..*", &format!("${}", "[*,*]".repeat(9)), "$[?count($..*)>1]", &nested]
        {
            assert!(Select::parse(path).is_err(), "{path}");
        }
    }
}
