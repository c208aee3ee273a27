//! Values that follow a secret's name but are clearly not secrets: UI labels, versions and paths.
//!
//! Any sentence could be a passphrase, so a sentence is harmless only if the file, the key or its
//! own wording shows that it is UI text.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::Syntax;
use super::names::{is_env_style, words};
use super::text::is_listed;

/// A longer value is never treated as harmless, which saves splitting it into words.
const MAX_VALUE_BYTES: usize = 2000;
/// Words in the key of a label, as in `form.label.password` and `forgot_password`.
const LABEL_WORDS: &str = "btn button change enter error errors forget forgot hide hint incorrect \
    invalid label labels missing placeholder show title tooltip wrong your";
/// First words of a message, as in `Enter your password`.
const INSTRUCTION_WORDS: &str = "choose confirm enter forgot incorrect invalid please your";
/// Words after the subject of a description: `The password of the feed`, `Token is required`.
const DESCRIPTION_WORDS: &str = "cannot for incorrect invalid must of required to too used";
/// Words in a key that make it a setting, whatever its value says.
const SETTING_WORDS: &str = "admin database datasource db passphrase root secret";
/// Common words that mark lower-case text as a message, as in `is too short` and `mot de passe`.
const MESSAGE_WORDS: &str = "a and be cannot current da de del der des di die du el est has ist is la \
    le must new nicht not of old or the to too your";
/// Words in the path of a secret's file, or in the URL of a page such as a password reset.
const PATH_WORDS: &str =
    "auth credentials etc key keys login password reset run secret secrets token var";
/// What a package manager takes in place of a version.
const VERSION_PREFIXES: &str = "catalog: file: github: link: npm: workspace:";
/// First words of a script in `package.json`.
const PROGRAMS: &str = "bash bun node npm npx pnpm sh ts-node tsx yarn";

pub(super) fn is_harmless(name: &str, value: &[u8], syntax: &Syntax, is_translation: bool) -> bool {
    if value.len() > MAX_VALUE_BYTES {
        return false;
    }
    let value = String::from_utf8_lossy(value.trim_ascii());
    // HTML's `accesskey` attribute is a keyboard shortcut.
    (name.eq_ignore_ascii_case("accesskey") && value.chars().count() == 1)
        || is_path(&value)
        || (is_translation && is_translated_text(name, &value))
        || (!is_env_style(name)
            && (is_dependency(name, &value, syntax) || is_label(name, &value, syntax)))
        || (matches!(syntax, Syntax::Prose | Syntax::Code) && is_example(&value))
}

/// True for `/run/secrets/db-password` and `https://example.com/reset`. A path with a digit or a
/// capital, or without a familiar word, could be base64 or contain a token.
fn is_path(value: &str) -> bool {
    let starts = |starts: &[&str]| starts.iter().any(|start| value.starts_with(start));
    let is_familiar = || value.split(['/', '-', '_', '.']).any(|word| is_listed(word, PATH_WORDS));
    (starts(&["./", "../", "~/"]) || (starts(&["/", "http://", "https://"]) && is_familiar()))
        && value[1..].contains('/')
        && value.bytes().all(|byte| byte.is_ascii_lowercase() || b"/:._-~".contains(&byte))
}

/// True for a documentation placeholder such as `YOUR_API_KEY`.
fn is_example(value: &str) -> bool {
    value.split_once(['_', '-', '.']).is_some_and(|(first, rest)| {
        first.eq_ignore_ascii_case("your")
            && rest.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-.".contains(&byte))
    })
}

/// True for manifest entries: `"pbkdf2-password": "1.2.1"`, `"reset-password": "node reset.js"`.
fn is_dependency(name: &str, value: &str, syntax: &Syntax) -> bool {
    let is_in_package = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    let is_package =
        !is_listed(name, "passphrase passwd password secret") && name.bytes().all(is_in_package);
    let version = value.trim_start_matches(['^', '~', '<', '>', '=', ' ']);
    let has_operator = version.len() < value.len();
    match version_parts(version) {
        _ if *syntax == Syntax::Settings || ascii_runs(value).any(looks_generated) => false,
        Some(2..) => is_package || has_operator,
        _ if !is_package => false,
        // A major version alone, as in `rpassword = "7"`.
        Some(_) => version.len() <= 2 && (*syntax == Syntax::Toml || has_operator),
        None => {
            let is_script =
                value.split_once(' ').is_some_and(|(first, _)| is_listed(first, PROGRAMS));
            let is_npm_entry = *syntax == Syntax::Json && name.contains('-');
            VERSION_PREFIXES.split(' ').any(|prefix| value.starts_with(prefix))
                || (is_npm_entry && (is_script || value == "latest"))
        }
    }
}

/// Counts the parts of the version that `text` starts with: 3 for `1.2.x` or `1.2.0-beta || 2`.
pub(super) fn version_parts(text: &str) -> Option<usize> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let numbers = text.split(['-', '+', '(', ',', ' ']).next()?;
    let is_number = |part: &str| {
        matches!(part, "x" | "*")
            || ((1..=3).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let count = numbers.split('.').count();
    let is_whole = count == 3
        || (count < 3 && (numbers == text || text[numbers.len()..].starts_with([',', ' '])));
    (is_whole && numbers.split('.').all(is_number)).then_some(count)
}

/// True in any file for `"label.password": "Mot de passe"` and `"password": "Enter your password"`.
fn is_label(name: &str, value: &str, syntax: &Syntax) -> bool {
    let is_phrase = value.contains(' ') || !value.is_ascii();
    let starts_as_text =
        value.starts_with(|first: char| first.is_ascii_uppercase() || !first.is_ascii());
    let is_scrambled = |run: &str| transitions(run, u8::is_ascii_digit) > 0 || mixes_cases(run);
    if !(is_phrase || starts_as_text) || ascii_runs(value).any(is_scrambled) {
        return false;
    }
    let name = words(name);
    let Some(subject) = name.last() else { return false };
    let words = words(value);
    let subject_at = words.iter().position(|word| word == subject);
    // People really do set a secret to `The secret key`.
    let is_setting = name.iter().any(|word| is_listed(word, SETTING_WORDS));
    if name.iter().any(|word| is_listed(word, LABEL_WORDS)) {
        return starts_as_text && ((is_phrase && !is_setting) || subject_at.is_some());
    }
    let Some(at) = subject_at else { return false };
    let may_be_described = *syntax != Syntax::Settings && !is_setting;
    let is_instruction = is_listed(&words[0], INSTRUCTION_WORDS);
    let after_subject = words[at + 1..].iter().find(|word| *word != "is");
    let is_description = (at == 0 || is_listed(&words[0], "a an the"))
        && after_subject.is_some_and(|word| is_listed(word, DESCRIPTION_WORDS));
    may_be_described && is_phrase && (is_instruction || is_description)
}

/// In a translation file, a value is UI text unless it looks like a password or token: `hunter2`,
/// `correct horse`, or a sentence that contains a token.
fn is_translated_text(name: &str, value: &str) -> bool {
    let has_spaces = value.contains(' ');
    // A sentence may name a product such as `Shop2go`.
    let max_transitions = if has_spaces { 2 } else { 1 };
    let is_token = |run: &str| {
        transitions(run, u8::is_ascii_digit) > max_transitions
            || (run.len() >= 12 && looks_generated(run))
    };
    // `.properties` files write other scripts as `\u041f`. Go and .NET write `&` and `<` that way.
    let is_ascii = value.is_ascii() && value.split("\\u").skip(1).all(|code| code < "008");
    if ascii_runs(value).any(is_token) {
        false
    } else if is_ascii && !has_spaces {
        let is_word = |byte: u8| byte.is_ascii_alphabetic() || b"-'/()?:.\\".contains(&byte);
        value == name
            || (value.starts_with(|first: char| first.is_ascii_uppercase())
                && value.bytes().all(is_word)
                && !ascii_runs(value).any(mixes_cases))
    } else if value.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b' ')) {
        value.split(' ').any(|word| is_listed(word, MESSAGE_WORDS))
    } else {
        let last_run = ascii_runs(value.trim_end_matches('!')).last().unwrap_or_default();
        has_spaces || !last_run.ends_with(|last: char| last.is_ascii_digit())
    }
}

/// The runs of ASCII letters and digits in `text`, skipping escapes such as `\u00e4`.
fn ascii_runs(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split("\\u").enumerate();
    let pieces = pieces
        .map(|(index, piece)| if index == 0 { piece } else { piece.get(4..).unwrap_or_default() });
    pieces.flat_map(|piece| piece.split(|letter: char| !letter.is_ascii_alphanumeric()))
}

/// Whether `run` alternates between letters and digits: true for `Kq7zP2m`, false for `rc1`.
fn looks_generated(run: &str) -> bool {
    transitions(run, u8::is_ascii_digit) > 1
}

/// True for a generated token, and false for a time or a name such as `oauth2provider`.
pub(super) fn has_generated_run(value: &[u8]) -> bool {
    let is_generated = |run: &str| run.len() >= 12 && transitions(run, u8::is_ascii_digit) > 3;
    ascii_runs(&String::from_utf8_lossy(value)).any(is_generated)
}

/// True for `weak`, `Send`, `tls.crt`, `1.2.3` and `2024-01-15T09:30`. False for what could as well
/// be a password: `hunter2`, `pa$$`, or a lower-case word as long as `swordfish`.
pub(super) fn is_name_or_time(value: &[u8]) -> bool {
    static NAME_OR_TIME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?x) ^ (?: \d{4}-\d\d-\d\d [\d:.+TZ-]* | v?\d{1,3} (?:\.\d{1,3})+
            | [a-z_-]{1,7} | [A-Z][a-z]+ [?…]? | [a-z_-]+ (?: [.:/] [a-z_-]+ )+ ) $",
        )
        .expect("a fixed pattern")
    });
    NAME_OR_TIME.is_match(value)
}

/// Whether `run` changes case more often than a name such as `GitHub` does.
fn mixes_cases(run: &str) -> bool {
    transitions(run, u8::is_ascii_uppercase) > 3
}

/// How often `run` goes into or out of a class of characters.
fn transitions(run: &str, is_in_class: fn(&u8) -> bool) -> usize {
    run.as_bytes().windows(2).filter(|pair| is_in_class(&pair[0]) != is_in_class(&pair[1])).count()
}
