//! XML as a run of tags and texts, so that a piece of it can be read without the rest.

use std::str::FromStr;

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use resourcery_core::Result;

use crate::damage::damaged;

/// Names come without their prefixes. An empty element opens and closes.
pub(crate) enum Node<'a> {
    Open(&'a [u8], Tag<'a>),
    Close(&'a [u8]),
    Text(&'a str),
}

#[derive(Clone, Copy)]
pub(crate) struct Tag<'a>(&'a BytesStart<'a>);

impl<'a> Tag<'a> {
    /// Calls `visit` with the name and the raw value of each attribute.
    #[inline]
    pub(crate) fn each(self, mut visit: impl FnMut(&[u8], &[u8])) {
        for attribute in self.0.attributes().with_checks(false).map_while(|found| found.ok()) {
            visit(attribute.key.local_name().into_inner(), &attribute.value);
        }
    }

    pub(crate) fn text(self, name: &str) -> Option<String> {
        let mut all = self.0.attributes();
        let mut all = all.with_checks(false).map_while(|found| found.ok());
        let found = all.find(|found| found.key.local_name().as_ref() == name.as_bytes())?;
        found.normalized_value(XmlVersion::Implicit1_0).ok().map(String::from)
    }

    pub(crate) fn number<T: FromStr>(self, name: &str) -> Option<T> {
        self.text(name)?.trim().parse().ok()
    }

    pub(crate) fn is_true(self, name: &str) -> bool {
        matches!(self.text(name).as_deref(), Some("1" | "true"))
    }
}

/// Calls `visit` with each node of `xml`, which need not be balanced.
#[inline]
pub(crate) fn each_node(xml: &[u8], mut visit: impl FnMut(Node) -> Result<()>) -> Result<()> {
    each_node_with_end(xml, |node, _| visit(node))
}

/// As [`each_node`], with the offset at which each node ends.
#[inline]
pub(crate) fn each_node_with_end(
    xml: &[u8],
    mut visit: impl FnMut(Node, usize) -> Result<()>,
) -> Result<()> {
    let mut reader = Reader::from_reader(xml);
    let config = reader.config_mut();
    (config.check_end_names, config.allow_unmatched_ends) = (false, true);
    loop {
        let event = reader.read_event().map_err(damaged)?;
        let end = reader.buffer_position() as usize;
        let mut visit = |node: Node| visit(node, end);
        match event {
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

/// Passes over an element and all that is in it.
#[derive(Default)]
pub(crate) struct Skip {
    depth: usize,
}

impl Skip {
    /// Starts with the element that has just opened.
    pub(crate) fn start(&mut self) {
        self.depth = 1;
    }

    /// Whether `node` is passed over. It must be given every node.
    pub(crate) fn covers(&mut self, node: &Node) -> bool {
        match node {
            _ if self.depth == 0 => return false,
            Node::Open(..) => self.depth += 1,
            Node::Close(_) => self.depth -= 1,
            Node::Text(_) => {}
        }
        true
    }
}
