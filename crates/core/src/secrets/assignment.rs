//! Finding the value that is assigned to a name such as `password`.

use std::ops::Range;

use memchr::memmem;

use super::harmless::is_harmless;
use super::names::{Secrecy, is_env_style, secrecy};
use super::nested::Parent;
use super::text::{is_one_of, line_around, without_comment};
use super::values::{
    AUTH_SCHEMES, is_placeholder, is_secret, looks_like_value, starts_with_pseudo_class,
};
use super::{KIND, MARGIN, Span, Style, Syntax};

const MAX_NAME_BYTES: usize = 100;
/// How far back from a name its line is examined. Without a limit, long lines take quadratic time.
const MAX_PREFIX_BYTES: usize = 200;

/// A label and its operator, such as `password =`. The label is usually the name itself, but in
/// `{"name": "DB_PASSWORD", "value": …}` it is `value`.
struct Assignment<'a> {
    bytes: &'a [u8],
    syntax: &'a Syntax,
    name: &'a str,
    is_label_quoted: bool,
    /// The text before the label on its line.
    prefix: &'a [u8],
    operator: &'a [u8],
    /// The offset just past the operator.
    operator_end: usize,
    line_end: usize,
}

/// Finds the secret assigned to a name. `found` spans the name's last word through the operator.
/// If an object or an array is assigned, the secrets within it are added to `nested`.
pub(super) fn value_after(
    bytes: &[u8],
    found: Range<usize>,
    syntax: &Syntax,
    is_translation: bool,
    nested: &mut Vec<Span>,
) -> Option<Span> {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
    let mut start = found.start
        - bytes[..found.start].iter().rev().take(MAX_NAME_BYTES).take_while(is_in_name).count();
    // The `n` of a preceding `\n` escape is not part of the name.
    start += usize::from(start < found.start && bytes[..start].ends_with(b"\\"));
    let end = found.start + bytes[found.clone()].iter().take_while(is_in_name).count();
    let name = str::from_utf8(&bytes[start..end]).ok()?;
    let mut secrecy = secrecy(name)?;
    let rest = &bytes[end..found.end];
    if rest.contains(&b'\n') && !syntax.has_multiline_values() {
        return None;
    }

    let label = memmem::find(rest, b"alue").map_or(start, |at| end + at - 1);
    let (before_operator, operator) =
        rest.split_at(rest.iter().position(|byte| b":=>".contains(byte))?);
    let lookbehind = &bytes[label.saturating_sub(MAX_PREFIX_BYTES)..label];
    let prefix = lookbehind.rsplit(|byte| *byte == b'\n').next()?;
    let label_end = before_operator.trim_ascii_end();
    let assignment = Assignment {
        bytes,
        syntax,
        name,
        is_label_quoted: matches!(label_end, [.., b'"' | b'\''] | [.., b'"' | b'\'', b']']),
        prefix: prefix.strip_prefix("\u{feff}".as_bytes()).unwrap_or(prefix),
        // In Markdown, a label may be bold.
        operator: operator.strip_suffix(b"** ").unwrap_or(operator),
        operator_end: found.end - usize::from(operator.ends_with(b" ")),
        line_end: line_around(bytes, found.end).end,
    };
    if name.to_ascii_lowercase().ends_with("authorization") {
        if let Some(credentials) = assignment.credentials() {
            return Some(Span::new(credentials, "authorization"));
        }
        secrecy = Secrecy::Possible;
    }
    let quote = [&b"\\\""[..], b"\"", b"'"].into_iter().find(|quote| label_end.ends_with(quote));
    // A key such as `/users/password` is a path.
    if let Some(quote) = quote.filter(|_| operator == b":" && !bytes[..start].ends_with(b"/")) {
        let limit = if syntax.has_multiline_values() { bytes.len() } else { assignment.line_end };
        let bytes = &bytes[..limit.min(start + MARGIN).max(found.end)];
        if let value @ [b'{' | b'[', ..] = bytes[found.end..].trim_ascii_start() {
            let parent = Parent { name, secrecy, quote, syntax, is_translation };
            nested.extend(parent.secrets(bytes, bytes.len() - value.len()));
            return None;
        }
    }
    assignment.value().filter(|span| {
        let value = &bytes[span.range.clone()];
        is_secret(name, secrecy, value, syntax) && !is_harmless(name, value, syntax, is_translation)
    })
}

/// A secret whose marker needs quotes to be a valid value.
fn quoted_span(range: Range<usize>) -> Span {
    Span { style: Style::Quoted, ..Span::new(range, KIND) }
}

/// The number of bytes in `text` before the first byte that is in `ends`.
fn length_before(text: &[u8], ends: &[u8]) -> usize {
    text.iter().take_while(|byte| !ends.contains(byte)).count()
}

impl Assignment<'_> {
    /// The offset and text of the rest of the line from `start`, with whitespace trimmed.
    fn rest_from(&self, start: usize) -> (usize, &[u8]) {
        let rest = self.bytes.get(start..self.line_end).unwrap_or_default();
        (start + rest.len() - rest.trim_ascii_start().len(), rest.trim_ascii())
    }

    /// Whether the label is inside a double-quoted string, so that the value ends with that string.
    fn is_in_string(&self) -> bool {
        let quotes = self.prefix.iter().filter(|byte| **byte == b'"').count();
        !self.is_label_quoted && (*self.syntax == Syntax::Json || quotes % 2 == 1)
    }

    fn starts_line(&self) -> bool {
        let prefix = self.prefix.trim_ascii();
        let prefix =
            if self.is_label_quoted { &prefix[..prefix.len().saturating_sub(1)] } else { prefix };
        is_one_of(prefix, &["export", "env", "arg", "set"])
            || prefix.iter().all(|byte| b"-+#; *".contains(byte))
    }

    /// The credentials after the scheme in an `Authorization` header.
    fn credentials(&self) -> Option<Range<usize>> {
        let (start, text) = self.rest_from(self.operator_end);
        let opening = text.iter().take(4).take_while(|byte| b"[\\\"'`".contains(byte)).count();
        let is_in_scheme = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'-';
        let scheme = text[opening..].iter().take_while(is_in_scheme).count();
        let rest = text[opening + scheme..].strip_prefix(b" ")?;
        let first = &rest[..length_before(rest, b" \"'`\\]")];
        // Some schemes are followed by pairs such as `Signature=…`.
        let first_value = first.trim_ascii().split(|byte| *byte == b'=').nth(1);
        let is_unquoted = || opening == 0 && !self.is_in_string();
        let has_pairs = first_value.is_some_and(|value| !value.is_empty())
            || (first.ends_with(b"=") && rest[first.len()..].starts_with(b"\"") && is_unquoted());
        let length = match has_pairs {
            true if is_unquoted() => length_before(rest, b"'"),
            true => length_before(rest, b"\"'\\]"),
            false => first.len(),
        };
        let is_known = is_one_of(&text[opening..opening + scheme], AUTH_SCHEMES);
        let looks_random = first.len() >= 12 && first.iter().any(u8::is_ascii_digit);
        let is_real =
            !is_placeholder(first) && scheme > 0 && (is_known || has_pairs || looks_random);
        let start = start + opening + scheme + 1;
        is_real.then_some(start..start + length)
    }

    fn value(&self) -> Option<Span> {
        let (mut start, mut text) = self.rest_from(self.operator_end);
        // Leave a YAML anchor or tag unmasked, since other nodes refer to it.
        while *self.syntax == Syntax::Yaml && (text.starts_with(b"&") || text.starts_with(b"!!")) {
            (start, text) = self.rest_from(start + length_before(text, b" "));
        }
        let is_adjacent = start == self.operator_end && *self.syntax != Syntax::Settings;
        let range = match text {
            // A comparison, or a path such as `secret::read`.
            [b'=' | b':', ..] if is_adjacent => None,
            _ if is_adjacent && self.operator == b":" && starts_with_pseudo_class(text) => None,
            _ if self.operator == b">" => self.element(start, text),
            [b'"' | b'\'' | b'`', ..] | [b'\\', b'"', ..] => self.quoted(start),
            [b'b' | b'f' | b'r' | b'u' | b'@', b'"' | b'\'', ..]
                if !self.syntax.is_configuration() =>
            {
                self.quoted(start + 1)
            }
            [b'|' | b'>', indicators @ ..]
                if *self.syntax == Syntax::Yaml && without_comment(indicators).len() <= 2 =>
            {
                Some(self.line_end..self.indented_block_end())
            }
            [] => return self.on_next_line(),
            // Apart from a string, only a number can be a secret in JSON.
            _ if self.is_label_quoted && !matches!(self.syntax, Syntax::Yaml | Syntax::Toml) => {
                let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
                let is_whole = text.get(digits).is_none_or(|byte| b",}] ".contains(byte));
                let is_number = digits >= 4 && is_whole && !self.prefix.ends_with(b"\\\"");
                return is_number.then(|| quoted_span(start..start + digits));
            }
            _ => self.after_type_annotation(start, text).or_else(|| self.unquoted(start, text)),
        };
        range.map(|range| Span::new(range, KIND))
    }

    /// The content of an XML element such as `<password>` or `<ns:password>`.
    fn element(&self, start: usize, text: &[u8]) -> Option<Range<usize>> {
        let tag = &self.prefix[memchr::memrchr(b'<', self.prefix)? + 1..];
        let (skipped, end) =
            if text.starts_with(b"<![CDATA[") { (9, &b"]]>"[..]) } else { (0, &b"</"[..]) };
        let is_opening = tag.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b':');
        let length =
            memmem::find(text, end).filter(|_| is_opening && !text[skipped..].starts_with(b"<"))?;
        Some(start + skipped..start + length)
    }

    /// The content of the string that opens at `start`. An unclosed string ends with its line.
    fn quoted(&self, start: usize) -> Option<Range<usize>> {
        let text = &self.bytes[start..];
        let quote = &text[..match text {
            [a, b, c, ..] if a == b && b == c => 3,
            [b'\\', ..] => 2,
            _ => 1,
        }];
        // In `print("password: " + x)`, this quote closes a string instead of opening one.
        let next = text[quote.len()..].trim_ascii_start().first();
        let is_in_string = self.is_in_string();
        let is_closing =
            self.prefix.contains(&quote[0]) && next.is_none_or(|next| b",;)]}+.%".contains(next));
        let closes_json_string = quote == b"\"" && *self.syntax == Syntax::Json;
        if quote.len() == 1 && !self.is_label_quoted && (is_closing || closes_json_string) {
            return None;
        }

        let is_multiline =
            *self.syntax == Syntax::Yaml || (*self.syntax == Syntax::Toml && quote.len() == 3);
        let end = if is_multiline {
            self.bytes.len().min(start + MARGIN)
        } else {
            self.line_end.max(line_around(self.bytes, start).end)
        };
        let mut at = start + quote.len();
        while at < end {
            at += match &self.bytes[at..] {
                [b'\\', b'\\', b'\\', b'"', ..] if quote.len() == 2 => 4,
                // YAML and SQL escape a single quote by doubling it.
                [b'\'', b'\'', ..] if quote == b"'" => 2,
                rest if rest.starts_with(quote) || (is_in_string && rest[0] == b'"') => {
                    return Some(start + quote.len()..at);
                }
                [b'\\', ..] if quote != b"'" || is_in_string => 2,
                _ => 1,
            };
        }
        (*self.syntax != Syntax::Code)
            .then(|| start + quote.len()..self.line_end.max(start + quote.len()))
    }

    /// The end of the lines below that are indented further than the label.
    fn indented_block_end(&self) -> usize {
        let indent = self.prefix.iter().take_while(|byte| b" -".contains(byte)).count();
        let limit = self.bytes.len().min(self.operator_end + MARGIN);
        let below = self.bytes.get(self.line_end + 1..limit).unwrap_or_default();
        let is_within = |line: &&[u8]| {
            line.trim_ascii().is_empty()
                || line.iter().take_while(|byte| **byte == b' ').count() > indent
        };
        let block = below.split(|byte| *byte == b'\n').take_while(is_within);
        let length: usize = block.map(|line| line.len() + 1).sum();
        self.bytes.len().min(self.line_end + length)
    }

    fn on_next_line(&self) -> Option<Span> {
        let start = self.bytes.len() - self.bytes[self.line_end..].trim_ascii_start().len();
        let end = match self.syntax {
            Syntax::Json if self.is_label_quoted => self.bytes.len(),
            Syntax::Yaml => self.indented_block_end(),
            _ => return None,
        };
        let line = self.bytes.get(start..end.min(line_around(self.bytes, start).end))?.trim_ascii();
        let is_mapping = line.ends_with(b":") || memmem::find(line, b": ").is_some();
        let is_json = *self.syntax == Syntax::Json;
        match line.first()? {
            b'"' if is_json || !is_mapping => Some(Span::new(self.quoted(start)?, KIND)),
            first if is_json || is_mapping || b"-#[{*?".contains(first) => None,
            _ => Some(quoted_span(start..end)),
        }
    }

    /// The string in `API_KEY: &str = "…"`.
    fn after_type_annotation(&self, start: usize, text: &[u8]) -> Option<Range<usize>> {
        let is_in_type = |byte: &&u8| byte.is_ascii_alphabetic() || b"&' ".contains(byte);
        let rest =
            text[text.iter().take(20).take_while(is_in_type).count()..].strip_prefix(b"= ")?;
        let is_string = matches!(rest.first(), Some(b'"' | b'\'')) && self.operator == b":";
        is_string.then(|| self.quoted(start + text.len() - rest.len()))?
    }

    fn unquoted(&self, start: usize, text: &[u8]) -> Option<Range<usize>> {
        let is_setting =
            self.syntax.is_configuration() && *self.syntax != Syntax::Json && self.starts_line();
        let is_unspaced = start == self.operator_end && self.operator == b"=";
        let value = match self.prefix.last() {
            _ if is_setting && *self.syntax == Syntax::Settings => text,
            _ if is_setting => without_comment(text),
            // A quoted list item such as `"NAME=value"`.
            Some(quote @ (b'"' | b'\'')) if is_env_style(self.name) && is_unspaced => {
                &text[..length_before(text, &[*quote, b'"', b'\\'])]
            }
            _ => inline_value(text),
        };

        // Documentation may quote code such as `secret = base64.b32encode(key)`.
        let may_assign_call = self.operator == b"=" && !is_unspaced && text.ends_with(b")");
        let may_have_digits = may_assign_call && *self.syntax == Syntax::Prose;
        let is_in_identifier = |byte: &&u8| {
            byte.is_ascii_alphabetic()
                || b"_.:".contains(byte)
                || (may_have_digits && byte.is_ascii_digit())
        };
        let identifier = value.iter().take_while(is_in_identifier).count();
        let is_call = identifier > 0
            && matches!(text.get(identifier), Some(b'(' | b'[' | b'<'))
            && (!is_setting || may_assign_call);
        let openers: &[u8] = match self.syntax {
            Syntax::Yaml => b"[{*#",
            Syntax::Toml => b"[{",
            Syntax::Settings => b"",
            _ => b"[{&<(",
        };
        let is_value = match self.syntax {
            _ if is_call || openers.contains(text.first()?) || is_placeholder(text) => false,
            Syntax::Code => {
                is_unspaced && self.is_in_string() && value.iter().any(u8::is_ascii_digit)
            }
            _ => is_setting || looks_like_value(value, &text[value.len()..], is_unspaced),
        };
        let end = match self.syntax {
            Syntax::Yaml if is_setting && value.len() == text.len() => self.indented_block_end(),
            Syntax::Settings if value.ends_with(b"\\") => self.continuation_end(),
            _ => start + value.len(),
        };
        let is_commented =
            self.bytes[end.min(self.line_end)..end].trim_ascii_start().starts_with(b"#");
        is_value.then_some(start..if is_commented { start + value.len() } else { end })
    }

    /// The end of the lines that a backslash joins to this one.
    fn continuation_end(&self) -> usize {
        let limit = self.bytes.len().min(self.operator_end + MARGIN);
        let mut end = self.line_end;
        while self.bytes[..end].trim_ascii_end().ends_with(b"\\") && end < limit {
            end = line_around(self.bytes, end + 1).end;
        }
        end
    }
}

/// An unquoted value in the middle of a line. It ends at a space, a quote or the next `name=` pair,
/// and excludes trailing punctuation.
fn inline_value(text: &[u8]) -> &[u8] {
    let starts_pair = |rest: &[u8]| {
        let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_- ".contains(byte);
        let name = rest.iter().take(MAX_NAME_BYTES).take_while(is_in_name).count();
        name > 0 && rest.get(name) == Some(&b'=')
    };
    let ends = |at: &usize| match text[*at] {
        b' ' | b'\t' | b'"' | b'\'' | b'`' | b'\\' => true,
        b'&' | b';' | b',' => starts_pair(&text[at + 1..]),
        b'<' => text.get(at + 1) == Some(&b'/'),
        _ => false,
    };
    let word = &text[..(0..text.len()).find(ends).unwrap_or(text.len())];
    &word[..word.len() - word.iter().rev().take_while(|byte| b",;)]}".contains(byte)).count()]
}
