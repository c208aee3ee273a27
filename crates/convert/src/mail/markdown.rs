//! A message as Markdown: its headers, its text, and then the messages that it forwards.
//!
//! Each header is put on one line: an encoded one can hold line ends, and so pass for other headers.

use std::collections::BTreeSet;
use std::path::Path;

use mail_parser::{Addr, Address, Message, MessagePart, MimeHeaders};
use resourcery_core::{Document, DocumentPage, format_size, is_secret_file};

use super::{DAMAGED, attachments, parse};
use crate::definition::Original;
use crate::document::html;
use crate::{Outcome, pattern, single_spaced};

/// How many levels of forwarded messages are written out.
const MAX_FORWARDS: usize = 16;

const TOO_DEEP: &str = "Messages that are forwarded over 16 levels deep are left out.";
const ENCRYPTED: &str = "The mail is encrypted or wrapped by S/MIME, so its text cannot be read.";
const TNEF: &str = "`winmail.dat` is Outlook's own wrapper, and the files in it cannot be read.";
const MALFORMED: &str =
    "Some bytes are not valid in the mail's charset, and were replaced by U+FFFD.";

pub(super) fn of_message(Original { bytes, .. }: Original) -> Outcome<Document> {
    let (message, mut writer) = (parse(&bytes)?, Writer::default());
    let pages = vec![writer.message(&message, "").into()];
    let title = message.subject().map(single_spaced);
    Ok(Document { title, ..writer.into_document(pages) })
}

/// Writes messages, and collects what they lack.
#[derive(Default)]
pub(super) struct Writer {
    notices: BTreeSet<&'static str>,
}

impl Writer {
    pub(super) fn into_document(self, pages: Vec<DocumentPage>) -> Document {
        let notices = self.notices.into_iter().map(str::to_owned).collect();
        Document { pages, is_main_text: true, notices, ..Document::default() }
    }

    /// `above` goes before the path of each attachment, such as `3.eml/` in a mailbox.
    pub(super) fn message(&mut self, message: &Message, above: &str) -> String {
        let mut text = String::new();
        self.write(message, above, 0, &mut text);
        self.notices.extend(text.contains('\u{fffd}').then_some(MALFORMED));
        text.trim_end().to_owned() + "\n"
    }

    fn write(&mut self, message: &Message, above: &str, depth: usize, text: &mut String) {
        let mut attached = attachments::with_paths(message);
        attached.retain(|(path, _)| !is_secret_file(Path::new(path)));
        let describe = |(path, part): &(String, &MessagePart)| {
            let size = part.message().map_or(part.len() as u64, |_| {
                u64::from(part.offset_end.saturating_sub(part.offset_body))
            });
            format!("{above}{path} ({})", format_size(size))
        };
        let date = message.date().filter(|date| date.is_valid()).map(|date| date.to_rfc3339());
        let date = date.or_else(|| message.header_raw("Date").map(single_spaced));
        let fields = [
            ("From", addresses(message.from())),
            ("To", addresses(message.all_to())),
            ("Cc", addresses(message.all_cc())),
            ("Bcc", addresses(message.all_bcc())),
            ("Reply-To", addresses(message.reply_to())),
            ("Date", date.unwrap_or_default()),
            ("Message-ID", message.message_id().map(single_spaced).unwrap_or_default()),
            (
                "Attachments (paths below this URI)",
                Vec::from_iter(attached.iter().map(describe)).join(", "),
            ),
        ];
        let subject = message.subject().map(single_spaced).filter(|subject| !subject.is_empty());
        let heading = if depth == 0 { "#" } else { "## Forwarded:" };
        *text += &format!("{heading} {}\n\n", subject.as_deref().unwrap_or("(no subject)"));
        for (name, value) in fields.iter().filter(|(_, value)| !value.is_empty()) {
            *text += &format!("- {name}: {value}\n");
        }
        for block in ["", &body(message)] {
            *text += block;
            text.truncate(text.trim_end().len());
            *text += "\n\n";
        }

        self.notices.extend(message.parts.iter().filter_map(notice_for));
        for (path, part) in attached {
            match part.message() {
                Some(_) if depth == MAX_FORWARDS => drop(self.notices.insert(TOO_DEEP)),
                Some(inner) => self.write(inner, &format!("{above}{path}/"), depth + 1, text),
                None => {}
            }
        }
    }
}

fn notice_for(part: &MessagePart) -> Option<&'static str> {
    let subtype = part.content_type().and_then(|kind| kind.subtype()).unwrap_or_default();
    match subtype.to_ascii_lowercase().trim_start_matches("x-") {
        "encrypted" | "pkcs7-mime" => Some(ENCRYPTED),
        "ms-tnef" | "vnd.ms-tnef" => Some(TNEF),
        _ => part.is_encoding_problem.then_some(DAMAGED),
    }
}

/// Of two alternatives, the HTML is used: it is what the reader saw, and the plain text may only
/// say to look there. HTML with few of the words is probably a picture of them.
fn body(message: &Message) -> String {
    let join = |parts: &mut dyn Iterator<Item = &MessagePart>| {
        let texts = parts.filter(|part| attachments::is_body(part)).map(part_text);
        Vec::from_iter(texts.filter(|text| !text.is_empty())).join("\n\n")
    };
    let (html, plain) = (join(&mut message.html_bodies()), join(&mut message.text_bodies()));
    let words = |text: &str| text.split_whitespace().count();
    if words(&plain) > 2 * words(&html) { plain } else { html }
}

fn part_text(part: &MessagePart) -> String {
    let text = part.text_contents().unwrap_or_default().replace("\r\n", "\n");
    let has = |name, value: &str| {
        let own = part.content_type().and_then(|kind| kind.attribute(name));
        own.is_some_and(|own| own.eq_ignore_ascii_case(value))
    };
    let text = match part.is_text_html() {
        // The first two levels of headings are those of messages.
        true => html::fragment(&pattern!(r"<(/?)[hH][12]([\s>])").replace_all(&text, "<${1}h3$2")),
        false if has("format", "flowed") => plain_text(&unwrap_lines(&text, has("delsp", "yes"))),
        false => plain_text(&text),
    };
    text.trim_start_matches('\n').trim_end().to_owned()
}

/// Keeps plain text from making headings, and from hiding those of later messages in a block.
fn plain_text(text: &str) -> String {
    let starts = pattern!(r"(?m)^([ >]*)(#{1,6} |```|~~~|<[!?]|<(?i-u:pre|script|style|textarea))");
    let underline = pattern!(r"(?m)([^\n]\n)( {0,3}(?:-+|=+) *)$");
    underline.replace_all(&starts.replace_all(text, r"$1\$2"), "$1\n$2").into_owned()
}

/// Joins the lines that the sender's program wrapped, which end in a space (RFC 3676).
fn unwrap_lines(text: &str, deletes_space: bool) -> String {
    let (mut joined, mut open_depth) = (String::new(), None);
    for line in text.lines() {
        let rest = line.trim_start_matches('>');
        let (depth, rest) = (line.len() - rest.len(), rest.strip_prefix(' ').unwrap_or(rest));
        if open_depth != Some(depth) || rest == "-- " {
            joined.extend(["\n", &line[..depth], if depth > 0 { " " } else { "" }]);
        }
        let is_wrapped = rest.ends_with(' ') && rest != "-- ";
        joined += &rest[..rest.len() - usize::from(is_wrapped && deletes_space)];
        open_depth = is_wrapped.then_some(depth);
    }
    joined
}

fn addresses<'a>(headers: impl IntoIterator<Item = &'a Address<'a>>) -> String {
    let describe = |one: &Addr| match (one.name(), one.address()) {
        (Some(name), Some(address)) if name != address => format!("{name} <{address}>"),
        (name, address) => address.or(name).unwrap_or_default().to_owned(),
    };
    let all = headers.into_iter().flat_map(Address::iter).map(describe);
    single_spaced(&Vec::from_iter(all).join(", "))
}

#[cfg(test)]
mod tests {
    #[test]
    fn wrapped_lines_are_joined_within_their_level_of_quoting() {
        let text = "> one \n> two \nthree \nfour\n From here\n-- \nSales";
        assert_eq!(
            super::unwrap_lines(text, false),
            "\n> one two \nthree four\nFrom here\n-- \nSales"
        );
        assert_eq!(super::unwrap_lines("日本 \n語", true), "\n日本語");
    }
}
