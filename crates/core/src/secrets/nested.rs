//! Finding secrets within a JSON object or array that has a secret's name, as in
//! `"password": {"new": "…"}`.
//!
//! Far more often such an object describes a secret, as a schema does, or says where it is kept.
//! So its keys decide which of its values are secrets.

use std::ops::Range;

use super::harmless::{has_generated_run, is_harmless, is_name_or_time};
use super::names::{Secrecy, words};
use super::text::{is_listed, is_one_of};
use super::values::{TYPE_NAMES, is_secret};
use super::{KIND, Span, Style, Syntax};

/// Deeper values are not examined. Without a limit, nested names take quadratic time.
const MAX_DEPTH: usize = 8;
/// In a list whose name is less certain than `password`, shorter items are names.
const MIN_LISTED_TOKEN_BYTES: usize = 24;
/// The last words of keys that hold the secret itself.
const VALUE_WORDS: &str = "after before cleartext confirm confirmation content current data default \
    eq first from history literal ne new old plain plaintext previous raw repeat s second string text \
    to val value values";
/// The last words of keys that describe a secret or refer to it. Nothing below them is masked.
const DESCRIPTION_WORDS: &str = "algorithm arn at by class code date dependencies description \
    documentation enum env error errors example examples expires field file format hash hint id \
    integrity items kind label length location message method mode msg name namespace of param path \
    pattern placeholder policy properties provider ref reference references region required resolved \
    rules runtime schema scope scopes shape source status summary tags time title type uri url \
    variable version versions widget";

/// What a key says about the values below it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Value,
    Description,
    Unknown,
}

/// A string without its quotes, or a whole number.
struct Leaf {
    range: Range<usize>,
    role: Role,
    /// How many keys lead to it.
    keys: usize,
    /// Whether it is directly in the outermost object.
    is_member: bool,
    is_number: bool,
}

/// The name that an object or an array is assigned to.
pub(super) struct Parent<'a> {
    pub(super) name: &'a str,
    pub(super) secrecy: Secrecy,
    /// What the name is quoted with: `"`, or `\"` within a string, or Python's `'`.
    pub(super) quote: &'a [u8],
    pub(super) syntax: &'a Syntax,
    pub(super) is_translation: bool,
}

impl Parent<'_> {
    /// The secrets in the object or array at `start`, which may be cut off by the end of `bytes`.
    pub(super) fn secrets(&self, bytes: &[u8], start: usize) -> Vec<Span> {
        let (leaves, is_described) = leaves(bytes, start, self.quote);
        let is_secret =
            |leaf: &Leaf| self.is_secret(leaf, &bytes[leaf.range.clone()], is_described);
        let span = |leaf: Leaf| {
            let style = if leaf.is_number { Style::Quoted } else { Style::Bare };
            Span { style, ..Span::new(leaf.range, KIND) }
        };
        leaves.into_iter().filter(is_secret).map(span).collect()
    }

    fn is_secret(&self, leaf: &Leaf, value: &[u8], is_described: bool) -> bool {
        let is_phrase = (value.contains(&b' ') || !value.iter().any(u8::is_ascii_alphanumeric))
            && !has_generated_run(value);
        let is_label = || {
            let subject = words(self.name).pop().unwrap_or_default();
            value.first().is_some_and(u8::is_ascii_uppercase)
                && !value.iter().any(u8::is_ascii_digit)
                && words(&String::from_utf8_lossy(value)).contains(&subject)
        };
        // A `token` is as often a parser's or a page's, and `auth` lists the names of schemes.
        let is_near = match self.secrecy {
            Secrecy::Certain => leaf.keys <= 2,
            _ if leaf.keys == 0 => value.len() >= MIN_LISTED_TOKEN_BYTES,
            _ => leaf.keys == 1 && !is_described,
        };
        let secrecy = match leaf.role {
            Role::Description => return false,
            _ if is_one_of(value, TYPE_NAMES) => return false,
            // A label such as `"new": "New password"`.
            Role::Value if leaf.keys > 0 && is_phrase && is_label() => return false,
            // A scope in OpenAPI's `security`, such as `["read:pets"]`.
            _ if leaf.keys == 0 && value.contains(&b':') && is_name_or_time(value) => return false,
            Role::Value if is_near && (leaf.keys > 0 || !is_phrase) => self.secrecy,
            // A message such as `["is too short"]`, or a limit.
            _ if is_phrase || leaf.is_number || self.is_translation => return false,
            _ if self.secrecy == Secrecy::Possible => return false,
            _ if self.secrecy == Secrecy::Certain
                && leaf.is_member
                && !is_described
                && !is_name_or_time(value) =>
            {
                Secrecy::Certain
            }
            _ if has_generated_run(value) => Secrecy::Possible,
            _ => return false,
        };
        is_secret(self.name, secrecy, value, self.syntax)
            && !is_harmless(self.name, value, self.syntax, self.is_translation)
    }
}

fn role_of(key: &[u8]) -> Role {
    let key = String::from_utf8_lossy(key);
    match words(&key).last() {
        // A function of CloudFormation, such as `Fn::Join`.
        _ if key.starts_with("Fn::") => Role::Description,
        Some(word) if is_listed(word, VALUE_WORDS) => Role::Value,
        Some(word) if is_listed(word, DESCRIPTION_WORDS) => Role::Description,
        _ => Role::Unknown,
    }
}

/// The leaves of the value at `at`, as far as it is JSON, and whether one of its own keys is a description.
fn leaves(bytes: &[u8], mut at: usize, quote: &[u8]) -> (Vec<Leaf>, bool) {
    let (mut leaves, mut is_described) = (Vec::new(), false);
    // The role and the number of keys outside each open bracket, and those of the next value.
    let (mut open, mut here) = (Vec::new(), (Role::Value, 0));
    while let Some(byte) = bytes.get(at) {
        let (rest, (role, keys)) = (&bytes[at..], here);
        let is_member = keys == 1 && open.len() == 1;
        at += match byte {
            _ if rest.starts_with(quote) => {
                let Some(length) = string_length(&rest[quote.len()..], quote) else { break };
                let range = at + quote.len()..at + quote.len() + length;
                if bytes[range.end + quote.len()..].trim_ascii_start().starts_with(b":") {
                    let (outer, keys) = open.last().copied().unwrap_or(here);
                    let own = role_of(&bytes[range]);
                    is_described |= keys == 0 && own == Role::Description;
                    here = (if outer == Role::Description { outer } else { own }, keys + 1);
                } else {
                    leaves.push(Leaf { range, role, keys, is_member, is_number: false });
                }
                length + 2 * quote.len()
            }
            b'{' | b'[' if open.len() < MAX_DEPTH => {
                open.push(here);
                1
            }
            b'}' | b']' if open.len() > 1 => {
                here = open.pop().unwrap_or(here);
                1
            }
            b'-' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => {
                let length = rest
                    .iter()
                    .take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
                    .count();
                // As for a number that has the name itself. Its marker needs plain quotes.
                if length >= 4 && quote == b"\"" && rest[..length].iter().all(u8::is_ascii_digit) {
                    leaves.push(Leaf {
                        range: at..at + length,
                        role,
                        keys,
                        is_member,
                        is_number: true,
                    });
                }
                length
            }
            b',' | b':' | b' ' | b'\t' | b'\r' | b'\n' => 1,
            b'\\' if matches!(rest.get(1), Some(b'n' | b'r' | b't')) => 2,
            _ => break,
        };
    }
    (leaves, is_described)
}

/// The length of a string's content, which `text` starts with, if it ends on its line.
fn string_length(text: &[u8], quote: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += match text.get(at..)? {
            [] | [b'\n', ..] => return None,
            [b'\\', b'\\', b'\\', _, ..] if quote.len() == 2 => 4,
            rest if rest.starts_with(quote) => return Some(at),
            // The end of the string that this JSON is within.
            [b'"', ..] if quote.len() == 2 => return None,
            [b'\\', ..] => 2,
            _ => 1,
        };
    }
}
