//! Mail. A message or a mailbox is a document, and also a container: of attachments, or of messages.

pub(crate) mod attachments;
mod markdown;
mod mbox;

use mail_parser::{Message, MessageParser};
use resourcery_core::{Evidence, FormatKind, Probe};

use crate::definition::{Definition, Reader, essence};
use crate::{Outcome, pattern};

pub(crate) static MESSAGE: Definition = Definition {
    kind: FormatKind::Document,
    recognise: recognise_message,
    reader: Reader::Binary(markdown::of_message),
};
pub(crate) static ATTACHMENTS: Definition = Definition {
    kind: FormatKind::Container,
    recognise: recognise_message,
    reader: Reader::Attachments,
};
pub(crate) static MAILBOX: Definition = Definition {
    kind: FormatKind::Document,
    recognise: recognise_mailbox,
    reader: Reader::Binary(mbox::to_document),
};
pub(crate) static MAILBOX_MESSAGES: Definition = Definition {
    kind: FormatKind::Container,
    recognise: recognise_mailbox,
    reader: Reader::Direct(mbox::open),
};

const DAMAGED: &str = "The mail is damaged or truncated, so some of it may be missing or garbled.";

fn has_type(probe: &Probe, wanted: &str) -> bool {
    essence(&probe.mime_type) == wanted || probe.type_of_name == Some(wanted)
}

/// Maildir and Thunderbird give their files no extension. A `.patch` looks like a mailbox, and is none.
fn has_no_type(probe: &Probe) -> bool {
    probe.is_text && probe.mime_type == "text/plain" && probe.type_of_name.is_none()
}

/// Maildir ends a name with the host's, which may look like an extension.
fn is_in_maildir(name: &str) -> bool {
    matches!(name.rsplit('/').nth(1), Some("cur" | "new"))
}

fn recognise_message(probe: &Probe) -> Option<Evidence> {
    let is_named = has_type(probe, "message/rfc822");
    if !(is_named || has_no_type(probe) || (probe.is_text && is_in_maildir(&probe.name))) {
        return None;
    }
    let head = &probe.head[start_of(&probe.head)..];
    let name_length =
        head.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'-').count();
    let has_header = name_length > 0 && head.get(name_length) == Some(&b':');
    if is_named {
        return (has_header || head.starts_with(b"From ")).then_some(Evidence::Type);
    }
    (has_header && has_mail_headers(&String::from_utf8_lossy(head))).then_some(Evidence::Content)
}

/// Whether the lines before the first blank one have what only a mail program would write.
fn has_mail_headers(head: &str) -> bool {
    let headers = Vec::from_iter(head.lines().take_while(|line| !line.is_empty())).join("\n");
    pattern!(r"(?im-u)^(Message-ID:\s*<|MIME-Version: 1|(Return-Path|Delivered-To): [!-~]*[@>])")
        .is_match(&headers)
}

fn recognise_mailbox(probe: &Probe) -> Option<Evidence> {
    let head = &probe.head[start_of(&probe.head)..];
    let evidence = match has_type(probe, "application/mbox") {
        true => Evidence::Type,
        false => has_no_type(probe).then_some(Evidence::Content)?,
    };
    mbox::is_separator(head.split(|byte| *byte == b'\n').next()?).then_some(evidence)
}

/// The length of the byte-order mark and blank lines that an editor may have put before the headers.
fn start_of(bytes: &[u8]) -> usize {
    bytes.len() - bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).trim_ascii_start().len()
}

/// The offsets in the result count from [`start_of`] `bytes`.
fn parse(bytes: &[u8]) -> Outcome<Message<'_>> {
    let message = MessageParser::default().parse(&bytes[start_of(bytes)..]);
    message.ok_or_else(|| "this mail has no headers; read it with `as=raw`".to_owned())
}
