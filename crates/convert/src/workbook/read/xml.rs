//! The XML of a part, read in pieces.

use memchr::{memmem, memrchr_iter};
use resourcery_core::{Cancel, Result};

use super::archive::Part;
pub(super) use crate::xml_nodes::{Node, Tag, each_node};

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
