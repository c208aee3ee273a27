//! A file as a format reads it: whole or as a stream, as bytes or decoded.

use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Probe;
use crate::limits::MAX_DOCUMENT;
use crate::{BodyReader, Cancel, Error, Item, Mask, Result, Syntax, format_size};

/// The file that a [`Format`](super::Format) opens.
pub struct Input {
    pub probe: Probe,
    /// The most bytes that an image may have after opening.
    pub room: usize,
    /// The `sheet` parameter.
    pub sheet: Option<String>,
    /// Whether a plain scan leaves out a row with too many cells, with a notice, and goes on.
    pub skips_wide_rows: bool,
    pub(crate) item: Item,
    /// The `encoding` parameter.
    pub(crate) asked_encoding: Option<&'static Encoding>,
    pub(crate) mask: Mask,
}

impl Input {
    /// The largest document or image that is converted.
    pub const MAX_DOCUMENT: usize = MAX_DOCUMENT;

    /// In bytes, as stored.
    pub fn size(&self) -> u64 {
        self.item.body.size()
    }

    pub fn address(&self) -> Option<&str> {
        self.item.address.as_deref()
    }

    pub fn reader(&self) -> BodyReader {
        self.item.body.reader_at(0)
    }

    /// All of the bytes. Past `limit`, it fails with a message that ends in `advice`.
    pub fn bytes(&self, limit: usize, advice: &str) -> Result<Vec<u8>> {
        if self.size() > limit as u64 {
            return Err(Error::too_large(format!(
                "this is {}, over the limit of {} for converting it whole; {advice}",
                format_size(self.size()),
                format_size(limit as u64)
            )));
        }
        self.item.body.read(0..self.size()).map(Vec::from)
    }

    /// As [`Input::bytes`], decoded, with a notice if that is lossy. `declared` is the encoding
    /// that the file itself names, as HTML and XML can.
    pub fn text(
        &self,
        declared: Option<&'static Encoding>,
        limit: usize,
        advice: &str,
    ) -> Result<(String, Vec<String>)> {
        let (encoding, mut bytes) = (self.encoding(declared)?, self.bytes(limit, advice)?);
        // Valid UTF-8 needs no copy.
        if encoding == UTF_8 && Encoding::for_bom(&bytes).is_none() {
            match String::from_utf8(bytes) {
                Ok(text) => return Ok((text, Vec::new())),
                Err(error) => bytes = error.into_bytes(),
            }
        }
        let (text, used, is_malformed) = encoding.decode(&bytes);
        Ok((text.into_owned(), Vec::from_iter(is_malformed.then(|| malformed_notice(used)))))
    }

    /// The text as a UTF-8 stream, from `offset` in that stream. It fails once `cancel` does.
    pub fn text_reader<'a>(&self, offset: u64, cancel: &'a Cancel) -> Result<Box<dyn Read + 'a>> {
        let start = Encoding::for_bom(&self.probe.head).map_or(0, |(_, length)| length as u64);
        let encoding = self.encoding(None)?;
        let at = |position| Cancellable(self.item.body.reader_at(position), cancel);
        if encoding == UTF_8 {
            return Ok(Box::new(at(start.saturating_add(offset))));
        }
        // In any other encoding, the offset is only reached by decoding from the start.
        let mut reader = DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(at(start));
        io::copy(&mut (&mut reader).take(offset), &mut io::sink())?;
        Ok(Box::new(reader))
    }

    /// Masks `text` before it is converted. The result of [`Format::open`](super::Format::open) is
    /// always masked, so this is only for a conversion that can move a value away from its name.
    pub fn mask(&self, text: String, syntax: Syntax, cancel: &Cancel) -> Result<String> {
        self.mask.text(text, &syntax.in_file(&self.probe.name), cancel)
    }

    pub(crate) fn encoding(
        &self,
        declared: Option<&'static Encoding>,
    ) -> Result<&'static Encoding> {
        let head = &self.probe.head;
        if let Some((marked, _)) = Encoding::for_bom(head) {
            return Ok(marked);
        }
        let Some(asked) = self.asked_encoding else {
            return Ok(self.item.encoding.or(declared).unwrap_or(UTF_8));
        };
        // At the wrong width, a secret becomes gibberish that is not masked and is easily reversed.
        let (text, _) = asked.decode_without_bom_handling(head);
        let ascii = text.bytes().filter(u8::is_ascii).count();
        let is_wide = asked == UTF_16LE || asked == UTF_16BE;
        if text.contains('\0') || (is_wide && ascii * 40 < head.len()) {
            let why =
                format!("this is not {} text; give another `encoding`, or none", asked.name());
            return Err(Error::invalid(why));
        }
        Ok(asked)
    }
}

/// The notice for text with bytes that `encoding` does not have.
pub fn malformed_notice(encoding: &'static Encoding) -> String {
    format!(
        "Some bytes are not valid {} and were replaced by U+FFFD. If the text has another \
         encoding, name it with the `encoding` parameter, as in ?encoding=windows-1252.",
        encoding.name()
    )
}

/// A reader that fails once its request has ended, which stops any parser that reads from it.
struct Cancellable<'a>(BodyReader, &'a Cancel);

impl Read for Cancellable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.check().map_err(io::Error::other)?;
        self.0.read(buffer)
    }
}
