//! Whether a value is a secret, or just code, a placeholder or the rest of a sentence.

use super::harmless::version_parts;
use super::names::{Secrecy, is_env_style, secrecy, words};
use super::text::is_one_of;
use super::{MARKER_START, Syntax};

pub(super) const AUTH_SCHEMES: &[&str] =
    &["apikey", "basic", "bearer", "bot", "digest", "negotiate", "ntlm", "token"];
const KEYWORDS: &[&str] = &[
    "false",
    "nil",
    "no",
    "none",
    "null",
    "off",
    "on",
    "read",
    "true",
    "undefined",
    "write",
    "yes",
    "~",
];
pub(super) const TYPE_NAMES: &[&str] = &[
    "any", "bool", "boolean", "bytes", "int", "number", "optional", "required", "str", "string",
    "text",
];
const PSEUDO_CLASSES: &[&str] = &[
    "active",
    "after",
    "before",
    "disabled",
    "focus",
    "focus-visible",
    "focus-within",
    "hover",
    "invalid",
    "not",
    "placeholder",
    "placeholder-shown",
];
/// Objects that programs read settings from, as in `password=self.value`.
const CONFIG_OBJECTS: &[&str] = &[
    "args", "cfg", "conf", "config", "env", "options", "os", "process", "self", "settings", "this",
];

/// Whether `value`, the entire value of the setting `name`, is a secret.
pub(super) fn is_secret_value(name: &str, value: &[u8]) -> bool {
    secrecy(name).is_some_and(|secrecy| is_secret(name, secrecy, value, &Syntax::Settings))
}

pub(super) fn is_secret(name: &str, secrecy: Secrecy, value: &[u8], syntax: &Syntax) -> bool {
    let value = value.trim_ascii();
    let is_env_style = name.contains('_') && is_env_style(name);
    let split_words =
        || (words(name), words(&String::from_utf8_lossy(&value[..value.len().min(200)])));
    // Not secrets: `accessToken = "x-access-token"`, or `password=password` in a call.
    let repeats_name = || {
        let (name, value) = split_words();
        name.ends_with(&value) || (name.len() > 1 && value.concat().ends_with(&name.concat()))
    };
    // Not a secret: `BAD_PASSWORD = "wrong password"`.
    let is_sentence = || {
        let (name, words) = split_words();
        value.contains(&b' ') && (!is_env_style || name.iter().any(|word| words.contains(word)))
    };
    let is_plausible = match syntax {
        Syntax::Code => value.len() >= 4 && !is_sentence() && !repeats_name(),
        Syntax::Prose => is_env_style || !repeats_name(),
        _ => true,
    };
    let is_certain = match secrecy {
        Secrecy::Certain => true,
        Secrecy::Likely => syntax.is_configuration() || (is_env_style && *syntax != Syntax::Code),
        Secrecy::Possible => false,
    };
    // `Basic ${credentials}` is a placeholder too.
    let without_scheme = match memchr::memchr(b' ', value) {
        Some(at) if is_one_of(&value[..at], AUTH_SCHEMES) => &value[at + 1..],
        _ => value,
    };
    !is_placeholder(without_scheme) && is_plausible && (is_certain || looks_random(value))
}

fn looks_random(value: &[u8]) -> bool {
    let is_uuid = value.len() == 36 && [8, 13, 18, 23].iter().all(|at| value[*at] == b'-');
    // Not random: Gradle's `androidx.credentials:credentials:1.2.2`.
    let ends_in_version = || {
        let last = str::from_utf8(value).ok().and_then(|text| text.rsplit_once(':'));
        last.is_some_and(|(_, version)| version_parts(version) == Some(3))
    };
    value.len() >= 12
        && !is_uuid
        && !ends_in_version()
        && !value.starts_with(b"/")
        && value.iter().any(u8::is_ascii_digit)
        && value.iter().any(u8::is_ascii_alphabetic)
}

/// Whether `value` is filled in elsewhere, like `${PW}`, or means no value, like `null`.
pub(super) fn is_placeholder(value: &[u8]) -> bool {
    let is_name = |name: &[u8]| {
        let is_all = |class: fn(&u8) -> bool| {
            name.iter().all(|byte| class(byte) || byte.is_ascii_digit() || *byte == b'_')
        };
        is_all(u8::is_ascii_uppercase)
            || (is_all(u8::is_ascii_lowercase) && !name.iter().any(u8::is_ascii_digit))
    };
    match value {
        [b'$', b'{' | b'(', ..] | [b'{', b'{', ..] | [b'#' | b'%', b'{' | b'(', ..] => true,
        // Docker Compose escapes `$` as `$$`.
        [b'$', b'$', b'{' | b'(', ..] => true,
        [b'<', .., b'>'] | [b'%', _] => true,
        [b'&', b'l', b't', b';', rest @ ..] => memchr::memmem::find(rest, b"&gt").is_some(),
        [b'{', name @ .., b'}'] => !name.contains(&b'"'),
        [b'$', name @ ..] | [b'%', name @ .., b'%'] => is_name(name),
        _ => {
            value.iter().all(|byte| b"*xX.?-_ ".contains(byte))
                || value.starts_with(MARKER_START.as_bytes())
                || value == "…".as_bytes()
                || is_one_of(value, KEYWORDS)
        }
    }
}

/// Recognizes the end of a CSS selector such as `.icon-secret:before{` or `[type=password]:focus,`.
pub(super) fn starts_with_pseudo_class(text: &[u8]) -> bool {
    let is_in_name = |byte: &&u8| byte.is_ascii_lowercase() || **byte == b'-';
    let length = text.iter().take(20).take_while(is_in_name).count();
    is_one_of(&text[..length], PSEUDO_CLASSES)
        && text.get(length).is_some_and(|next| b"{,: (".contains(next))
}

/// Whether `word`, in prose or a log, is a value and not a variable, a type or part of a sentence.
/// `is_unspaced` means that it directly follows `=`, as in `password=word`.
pub(super) fn looks_like_value(word: &[u8], rest_of_line: &[u8], is_unspaced: bool) -> bool {
    let is_identifier = word.iter().all(|byte| byte.is_ascii_alphabetic() || b"_.?".contains(byte));
    let object = word.split(|byte| *byte == b'.').next().filter(|first| first.len() < word.len());
    match is_identifier {
        _ if is_placeholder(word) || is_one_of(word, TYPE_NAMES) => false,
        true if is_unspaced => !object.is_some_and(|object| is_one_of(object, CONFIG_OBJECTS)),
        true => rest_of_line.is_empty() && object.is_none() && !word.contains(&b'_'),
        false => is_unspaced || word.len() >= 4,
    }
}
