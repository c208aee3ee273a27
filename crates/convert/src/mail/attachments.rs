//! The attachments of a message: their paths, and their bytes exactly as they were sent.

use std::collections::HashMap;
use std::io::{self, Cursor};
use std::ops::Range;

use encoding_rs::Encoding;
use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{Encoding as Transfer, Message, MessagePart, MimeHeaders};
use resourcery_core::{
    Body, Cancel, Container, ContainerEntry, Content, Member, MemberBytes, Result, type_of_name,
    unpack_error,
};
use serde::{Deserialize, Serialize};

use super::{DAMAGED, parse, start_of};
use crate::Outcome;

/// The extensions for an attachment without a name, if its type is one of theirs.
const EXTENSIONS: [&str; 10] =
    ["eml", "txt", "html", "ics", "csv", "pdf", "png", "jpg", "gif", "zip"];

/// Where an attachment is in its message.
#[derive(Serialize, Deserialize)]
pub(crate) struct Attachment {
    path: String,
    size: u64,
    range: Range<u64>,
    transfer: u8,
    charset: Option<String>,
    is_damaged: bool,
}

/// Whether `part` is text to be read in the message, and not a file that came with it.
pub(super) fn is_body(part: &MessagePart) -> bool {
    part.is_text() && part.attachment_name().is_none()
}

/// The attachments with their paths. A second one named `a.csv` is `2/a.csv`, so that it keeps
/// the name by which it may be hidden.
pub(super) fn with_paths<'a>(message: &'a Message) -> Vec<(String, &'a MessagePart<'a>)> {
    let bodies = || message.html_body.iter().chain(&message.text_body);
    let bodies = std::collections::HashSet::<&u32>::from_iter(bodies());
    let is_attached = |(id, part): &(u32, &MessagePart)| {
        !(part.is_multipart() || (is_body(part) && bodies.contains(id)))
    };
    let mut counts = HashMap::<String, usize>::new();
    let place = |(_, part)| {
        let name = name_of(part);
        match *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => (name, part),
            count => (format!("{count}/{name}"), part),
        }
    };
    (0..).zip(&message.parts).filter(is_attached).map(place).collect()
}

fn name_of(part: &MessagePart) -> String {
    // Some programs send the whole path that the file had.
    let name = part.attachment_name().and_then(|name| name.rsplit(['/', '\\']).next());
    let name = name.map(|name| name.trim().replace(char::is_control, " "));
    match name.filter(|name| !matches!(&**name, "" | "." | "..")) {
        Some(name) if part.is_message() && !name.to_lowercase().ends_with(".eml") => name + ".eml",
        Some(name) => name,
        None if part.is_message() => "message.eml".to_owned(),
        None => {
            let has_type = |extension: &&str| {
                let own =
                    type_of_name(&format!(".{extension}")).and_then(|own| own.split_once('/'));
                own.is_some_and(|(kind, subtype)| part.is_content_type(kind, subtype))
            };
            format!("attachment.{}", EXTENSIONS.into_iter().find(has_type).unwrap_or("bin"))
        }
    }
}

/// The parser's own copy of a text attachment has lost its bytes that are not in its charset.
fn decode(sent: &[u8], transfer: Transfer) -> Option<Vec<u8>> {
    match transfer {
        Transfer::None => Some(sent.to_vec()),
        Transfer::Base64 => base64_decode(sent),
        Transfer::QuotedPrintable => quoted_printable_decode(sent),
    }
}

/// Parses a message for its attachments.
pub(crate) fn find(bytes: &[u8]) -> Outcome<Vec<Attachment>> {
    let (message, start) = (parse(bytes)?, start_of(bytes));
    let describe = |(path, part): (String, &MessagePart)| {
        let range = start + part.offset_body as usize..start + part.offset_end as usize;
        // The parser calls any part plain that it could not read to its end.
        let transfer = match &*part.content_transfer_encoding().unwrap_or_default().to_lowercase() {
            "base64" => Transfer::Base64,
            "quoted-printable" => Transfer::QuotedPrintable,
            _ => Transfer::None,
        };
        let decoded = bytes.get(range.clone()).and_then(|sent| decode(sent, transfer));
        Attachment {
            path,
            size: decoded.map_or(0, |decoded| decoded.len() as u64),
            range: range.start as u64..range.end as u64,
            transfer: transfer as u8,
            is_damaged: part.is_encoding_problem,
            charset: part
                .content_type()
                .and_then(|kind| kind.attribute("charset"))
                .map(String::from),
        }
    };
    Ok(with_paths(&message).into_iter().map(describe).collect())
}

pub(crate) fn to_container(attachments: Vec<Attachment>) -> Result<Content> {
    let mut container = Container::default();
    container.has_own_text = true;
    for Attachment { path, size, range, transfer, charset, is_damaged } in attachments {
        let open = move |mail: &Body, cancel: &Cancel| {
            let _memory = cancel.reserve_memory(3 * size as usize)?;
            let bytes = decode(&mail.read(range.clone())?, transfer.into());
            let bytes = bytes.ok_or_else(|| {
                unpack_error(io::Error::other("its transfer encoding is not valid"))
            })?;
            Ok(MemberBytes::Stream(Box::new(Cursor::new(bytes))))
        };
        // Programs call any text ASCII that they know nothing about, and it is usually UTF-8.
        let charset = charset.filter(|label| !label.to_lowercase().contains("ascii"));
        let encoding =
            charset.and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()));
        container.add(
            &path,
            ContainerEntry::File(Member {
                encoding,
                notice: is_damaged.then_some(DAMAGED),
                ..Member::new(size, open)
            }),
        )?;
    }
    Ok(Content::Container(container))
}
