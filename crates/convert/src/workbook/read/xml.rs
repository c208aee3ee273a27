//! XML as a run of tags and texts, so that a piece of it can be read without the rest.

use std::str::FromStr;

use memchr::{memmem, memrchr_iter};
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use resourcery_core::{Cancel, Result};

use super::archive::Part;
use crate::workbook::cell::damaged;

/// Names come without their prefixes. An empty element opens and closes.
pub(super) enum Node<'a> {
    Open(&'a [u8], Tag<'a>),
    Close(&'a [u8]),
    Text(&'a str),
}

#[derive(Clone, Copy)]
pub(super) struct Tag<'a>(&'a BytesStart<'a>);

impl<'a> Tag<'a> {
    /// Calls `visit` with the name and the raw value of each attribute.
    #[inline]
    pub(super) fn each(self, mut visit: impl FnMut(&[u8], &[u8])) {
        for attribute in self.0.attributes().with_checks(false).map_while(|found| found.ok()) {
            visit(attribute.key.local_name().into_inner(), &attribute.value);
        }
    }

    pub(super) fn text(self, name: &str) -> Option<String> {
        let mut all = self.0.attributes();
        let mut all = all.with_checks(false).map_while(|found| found.ok());
        let found = all.find(|found| found.key.local_name().as_ref() == name.as_bytes())?;
        found.normalized_value(XmlVersion::Implicit1_0).ok().map(String::from)
    }

    pub(super) fn number<T: FromStr>(self, name: &str) -> Option<T> {
        self.text(name)?.trim().parse().ok()
    }

    pub(super) fn is_true(self, name: &str) -> bool {
        matches!(self.text(name).as_deref(), Some("1" | "true"))
    }
}

/// Calls `visit` with each node of `xml`, which need not be balanced.
#[inline]
pub(super) fn each_node(xml: &[u8], mut visit: impl FnMut(Node) -> Result<()>) -> Result<()> {
    let mut reader = Reader::from_reader(xml);
    let config = reader.config_mut();
    (config.check_end_names, config.allow_unmatched_ends) = (false, true);
    loop {
        match reader.read_event().map_err(damaged)? {
            Event::Start(tag) => visit(Node::Open(tag.local_name().into_inner(), Tag(&tag)))?,
            Event::Empty(tag) => {
                let name = tag.local_name().into_inner();
                visit(Node::Open(name, Tag(&tag)))?;
                visit(Node::Close(name))?;
            }
            Event::End(tag) => visit(Node::Close(tag.local_name().into_inner()))?,
            Event::Text(text) => visit(Node::Text(&text.xml10_content().map_err(damaged)?))?,
            Event::CData(text) => visit(Node::Text(&text.xml10_content().map_err(damaged)?))?,
            Event::GeneralRef(name) => match name.resolve_char_ref().map_err(damaged)? {
                Some(character) => visit(Node::Text(character.encode_utf8(&mut [0; 4])))?,
                None => {
                    let known = resolve_predefined_entity(&name.decode().map_err(damaged)?);
                    visit(Node::Text(known.ok_or_else(|| damaged("an entity is unknown"))?))?;
                }
            },
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// Calls `visit` with each node of a whole part.
pub(super) fn each_node_of(
    part: &Part,
    cancel: &Cancel,
    mut visit: impl FnMut(Node) -> Result<()>,
) -> Result<()> {
    let mut pieces = part.pieces(|xml| last_tag(xml, |_| true), cancel);
    pieces.try_for_each(|piece| each_node(&piece?, &mut visit))
}

/// Where the last wanted tag starts. `is_wanted` is given the bytes after a `<`.
pub(super) fn last_tag(mut xml: &[u8], is_wanted: impl Fn(&[u8]) -> bool) -> Option<usize> {
    let mut sections = Vec::from_iter(memmem::find_iter(xml, "<![CDATA["));
    loop {
        let start = memrchr_iter(b'<', xml).find(|start| is_wanted(&xml[start + 1..]))?;
        sections.truncate(sections.partition_point(|section| *section < start));
        // Within a CDATA section, `<` starts no tag.
        match sections.pop().filter(|open| memmem::find(&xml[*open..start], b"]]>").is_none()) {
            Some(open) => xml = &xml[..open],
            None => return Some(start),
        }
    }
}
