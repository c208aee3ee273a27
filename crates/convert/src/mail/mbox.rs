//! A mailbox in one file. Its third message is page 3 of the document, and the member `3.eml`.

use std::io::{BufRead, BufReader, Cursor, Read};
use std::ops::Range;

use resourcery_core::{
    Body, Cancel, Container, ContainerEntry, Content, Document, DocumentPage, Input, Member,
    MemberBytes, Result,
};

use super::markdown::Writer;
use super::{parse, start_of};
use crate::definition::Original;
use crate::{Outcome, pattern};

/// A longer line is read in pieces, and is never a separator.
const MAX_LINE: u64 = 64 * 1024;

/// Where a message is, without the line that separates it from the one before.
#[derive(Debug, Default, PartialEq)]
struct Span {
    range: Range<u64>,
    /// How many of its lines have a `>` that the mailbox added.
    escapes: u64,
}

/// Whether `line` starts a message. Not all writers escape `From ` in text, so it must go on with a
/// sender and a time, or with nothing.
pub(super) fn is_separator(line: &[u8]) -> bool {
    let separator =
        || pattern!(r"^From (\s*$|\S.* (Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .*[0-9]:[0-9]{2})");
    line.starts_with(b"From ") && separator().is_match(&String::from_utf8_lossy(line))
}

fn is_escaped(line: &[u8]) -> bool {
    let quotes = line.iter().take_while(|byte| **byte == b'>').count();
    quotes > 0 && line[quotes..].starts_with(b"From ")
}

fn unescape(message: &[u8]) -> Vec<u8> {
    let lines = message.split_inclusive(|byte| *byte == b'\n');
    Vec::from_iter(lines.map(|line| &line[usize::from(is_escaped(line))..])).concat()
}

/// Calls `visit` with each message of the mailbox.
fn split(
    mut file: impl BufRead,
    cancel: &Cancel,
    mut visit: impl FnMut(Span) -> Result<()>,
) -> Result<()> {
    let mut at = start_of(file.fill_buf()?) as u64;
    file.consume(at as usize);
    let (mut line, mut is_line_start, mut current) = (Vec::new(), true, None::<Span>);
    while (&mut file).take(MAX_LINE).read_until(b'\n', &mut line)? > 0 {
        at += line.len() as u64;
        if is_line_start && is_separator(&line) {
            current.replace(Span { range: at..at, escapes: 0 }).map_or(Ok(()), &mut visit)?;
        } else if let Some(span) = &mut current {
            span.range.end = at;
            span.escapes += u64::from(is_line_start && is_escaped(&line));
        }
        if at % MAX_LINE < line.len() as u64 {
            cancel.check()?;
        }
        is_line_start = line.ends_with(b"\n");
        line.clear();
    }
    current.map_or(Ok(()), visit)
}

pub(super) fn open(input: Input, cancel: &Cancel) -> Result<Content> {
    let (mut container, mut number) = (Container::default(), 0);
    let file = BufReader::with_capacity(4 * MAX_LINE as usize, input.reader());
    split(file, cancel, |Span { range, escapes }| {
        number += 1;
        let size = range.end - range.start - escapes;
        let open = move |mailbox: &Body, cancel: &Cancel| {
            // A message that is too large to convert keeps its escapes.
            if escapes == 0 || size > Input::MAX_DOCUMENT as u64 {
                return Ok(MemberBytes::Range(range.clone()));
            }
            let _memory = cancel.reserve_memory(2 * size as usize)?;
            Ok(MemberBytes::Stream(Box::new(Cursor::new(unescape(&mailbox.read(range.clone())?)))))
        };
        container.add(&format!("{number}.eml"), ContainerEntry::File(Member::new(size, open)))
    })?;
    Ok(Content::Container(container))
}

pub(super) fn to_document(Original { bytes, .. }: Original) -> Outcome<Document> {
    let (mut writer, mut pages) = (Writer::default(), Vec::<DocumentPage>::new());
    let add_page = |Span { range, .. }| {
        let raw = unescape(&bytes[range.start as usize..range.end as usize]);
        let above = format!("{}.eml/", pages.len() + 1);
        let text = parse(&raw).map(|message| writer.message(&message, &above));
        pages.push(text.unwrap_or_else(|_| "[This message has no headers.]".to_owned()).into());
        Ok(())
    };
    split(&bytes[..], &Cancel::default(), add_page).map_err(|error| error.to_string())?;
    Ok(Document { is_paged: true, ..writer.into_document(pages) })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const SEPARATORS: [&str; 6] = [
        "From \r\n",
        "From - Sat Apr 12 2025 15:59:28\n",
        "From MAILER-DAEMON Mon Jan  1 09:30:00 2024\n",
        "From 1789@xxx Tue Jan 16 09:30:00 +0000 2024\r\n",
        "From - Wed Feb 07 9:30:00 2024\n",
        "From sales at example.com  Thu, 8 Feb 2024 09:30:00\n",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_messages_come_back_as_they_were_written(
            messages in prop::collection::vec((0..6usize, "((>{0,2}From |From Mon Jan  1 09:30 |a|)[a ]{0,3}\r?\n){0,5}"), 1..5),
        ) {
            let escape = |text| regex::Regex::new("(?m)^>*From ").unwrap().replace_all(text, ">$0");
            let file: String = messages.iter().map(|(kind, text)| SEPARATORS[*kind].to_owned() + &escape(text)).collect();
            let mut found = Vec::new();
            split(file.as_bytes(), &Cancel::default(), |Span { range, escapes }| {
                let message = unescape(&file.as_bytes()[range.start as usize..range.end as usize]);
                assert_eq!(message.len() as u64, range.end - range.start - escapes);
                found.push(String::from_utf8(message).unwrap());
                Ok(())
            }).unwrap();
            prop_assert_eq!(found, Vec::from_iter(messages.into_iter().map(|(_, text)| text)));
        }
    }
}
