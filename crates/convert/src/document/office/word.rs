//! The comments, tracked changes, page headers and watermarks of a `.docx` file.

use std::collections::{HashMap, HashSet};

use resourcery_core::Result;

use super::anchors::{Anchors, edited};
use super::runs::Runs;
use crate::document::package::Package;
use crate::pattern;
use crate::relationships::Relationships;
use crate::remarks::{Comment, FOOTER, HEADER, Margins, PAGE_NUMBER, WATERMARK, threads};
use crate::xml_nodes::{Node, Skip, Tag, each_node, each_node_with_end};

const NAMESPACE: &str = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";

/// Reads them, and marks the paragraphs that have any.
pub(in crate::document) fn read(
    package: &mut Package,
    anchors: &mut Anchors,
    margins: &mut Margins,
) -> Result<()> {
    let main = package.main_entry("word/document.xml")?;
    let (links, body) = (package.relationships(&main)?, package.text(&main)?);
    // Damage to one of the three does not keep the others from being read.
    let others =
        read_margins(package, &links, &body, margins).and(read_comments(package, &links, anchors));
    mark(package, &main, &body, anchors)?;
    for name in links.paths_of("footnotes").chain(links.paths_of("endnotes")) {
        let notes = package.text(name)?;
        mark(package, name, &notes, anchors)?;
    }
    others
}

fn id(tag: Tag) -> String {
    tag.text("id").unwrap_or_default()
}

fn read_comments(
    package: &mut Package,
    links: &Relationships,
    anchors: &mut Anchors,
) -> Result<()> {
    let Some(name) = links.path_of("comments") else { return Ok(()) };
    // Replies name each other by their last paragraphs, and the body names a comment by its own ID.
    let (mut all, mut runs) = (Vec::<(String, Comment)>::new(), Runs::default());
    package.each_node(&name, |node| match (&node, all.last_mut()) {
        (Node::Open(b"comment", tag), _) => {
            let author = tag.text("author").unwrap_or_default();
            all.push((id(*tag), Comment { author, ..Comment::default() }));
        }
        (Node::Open(b"p", tag), Some((_, comment))) => {
            comment.id = tag.text("paraId").unwrap_or_default()
        }
        (_, Some((_, comment))) => runs.add(&node, &mut comment.text),
        _ => {}
    })?;
    let mut extended = HashMap::new();
    package.each_node(&links.path_of("commentsExtended").unwrap_or_default(), |node| {
        if let Node::Open(b"commentEx", tag) = node {
            let state = (tag.text("paraIdParent"), tag.is_true("done"));
            extended.extend(tag.text("paraId").map(|id| (id, state)));
        }
    })?;
    for (_, comment) in &mut all {
        (comment.parent, comment.is_resolved) = extended.remove(&comment.id).unwrap_or_default();
    }
    anchors.threads.extend(threads(all));
    Ok(())
}

/// Finds the comments and changes in the entry `name`, and replaces it by one with markers.
fn mark(package: &mut Package, name: &str, xml: &str, anchors: &mut Anchors) -> Result<()> {
    if !pattern!(r"[<:](?:commentReference|ins|del|moveFrom|moveTo)\s").is_match(xml) {
        return Ok(());
    }
    let (mut edits, mut runs, mut skip) = (Vec::new(), Runs::default(), Skip::default());
    // The author of each open insertion with its start, and of the open deletion with its text.
    let (mut insertions, mut deletion) = (Vec::new(), None::<(String, String)>);
    let author = |tag: &Tag| tag.text("author").unwrap_or_default();
    each_node_with_end(xml.as_bytes(), |node, end| {
        match &node {
            _ if skip.covers(&node) => return Ok(()),
            // Properties say who inserted or deleted a paragraph's end, which has no text.
            Node::Open(b"Fallback" | b"pPr" | b"rPr" | b"trPr", _) => {
                skip.start();
                return Ok(());
            }
            Node::Open(b"p", _) => anchors.start_paragraph(),
            Node::Close(b"p") => {
                edits.extend(anchors.end_paragraph(&xml[..end]).map(|(at, marker)| {
                    (at..at, format!(r#"<r xmlns="{NAMESPACE}"><t>{marker}</t></r>"#))
                }))
            }
            Node::Open(b"commentRangeStart", tag) => anchors.start_range(id(*tag)),
            Node::Open(b"commentRangeEnd", tag) => anchors.end_range(&id(*tag)),
            Node::Open(b"commentReference", tag) => anchors.add_comment(id(*tag)),
            Node::Open(b"ins" | b"moveTo", tag) => {
                insertions.push((author(tag), anchors.text.len()))
            }
            Node::Close(b"ins" | b"moveTo") => {
                insertions
                    .pop()
                    .into_iter()
                    .for_each(|(by, start)| anchors.add_insertion(by, start));
            }
            Node::Open(b"del" | b"moveFrom", tag) => deletion = Some((author(tag), String::new())),
            Node::Close(b"del" | b"moveFrom") => {
                deletion.take().into_iter().for_each(|(by, text)| anchors.add_deletion(by, text));
            }
            _ => {}
        }
        let node = match node {
            Node::Open(b"delText", tag) => Node::Open(b"t", tag),
            Node::Close(b"delText") => Node::Close(b"t"),
            node => node,
        };
        runs.add(&node, deletion.as_mut().map_or(&mut anchors.text, |(_, text)| text));
        Ok(())
    })?;
    package.replace(name, edited(xml, edits));
    Ok(())
}

fn read_margins(
    package: &mut Package,
    links: &Relationships,
    body: &str,
    margins: &mut Margins,
) -> Result<()> {
    // A file keeps the headers of first and even pages after they are switched off.
    let settings = package.text(&links.path_of("settings").unwrap_or_default())?;
    let tags = pattern!(
        r"<(?:\w+:)?(?:headerReference|footerReference|titlePg|evenAndOddHeaders)\b[^>]*>"
    );
    let (mut shown, mut named) = (HashSet::from(["default".to_owned()]), Vec::new());
    for found in tags.find_iter(body).chain(tags.find_iter(&settings)) {
        each_node(found.as_str().as_bytes(), |node| {
            match node {
                Node::Open(_, tag)
                    if matches!(tag.text("val").as_deref(), Some("0" | "false" | "off")) => {}
                Node::Open(b"titlePg", _) => drop(shown.insert("first".to_owned())),
                Node::Open(b"evenAndOddHeaders", _) => drop(shown.insert("even".to_owned())),
                Node::Open(_, tag) => named.push((tag.text("type"), id(tag))),
                _ => {}
            }
            Ok(())
        })?;
    }
    named.retain(|(kind, _)| kind.as_ref().is_none_or(|kind| shown.contains(kind)));
    for (kind, label) in [("header", HEADER), ("footer", FOOTER)] {
        for target in
            named.iter().filter_map(|(_, id)| links.get(id)).filter(|target| target.kind == kind)
        {
            let mut margin = Margin::default();
            package.each_node(&target.path, |node| margin.add(&node))?;
            margins.add(label, &margin.text);
            margin.watermarks.iter().for_each(|text| margins.add(WATERMARK, text));
        }
    }
    Ok(())
}

/// A page header or footer that is being read.
#[derive(Default)]
struct Margin {
    text: String,
    watermarks: Vec<String>,
    runs: Runs,
    /// The instruction of each open field, and where its result starts in `text`.
    fields: Vec<(String, usize)>,
    is_in_instruction: bool,
    skip: Skip,
}

impl Margin {
    fn add(&mut self, node: &Node) {
        match node {
            _ if self.skip.covers(node) => {}
            Node::Open(b"Fallback", _) => self.skip.start(),
            Node::Open(b"textpath", tag) => self.watermarks.extend(tag.text("string")),
            Node::Open(b"pgNum", _) => self.text.push(PAGE_NUMBER),
            Node::Open(b"fldSimple", tag) => {
                self.fields.push((tag.text("instr").unwrap_or_default(), self.text.len()))
            }
            Node::Close(b"fldSimple") => self.end_field(),
            Node::Open(b"fldChar", tag) => match tag.text("fldCharType").as_deref() {
                Some("begin") => self.fields.push((String::new(), self.text.len())),
                Some("end") => self.end_field(),
                _ => {}
            },
            Node::Open(b"instrText", _) => self.is_in_instruction = true,
            Node::Close(b"instrText") => self.is_in_instruction = false,
            Node::Text(more) if self.is_in_instruction => {
                self.fields
                    .last_mut()
                    .into_iter()
                    .for_each(|(instruction, _)| *instruction += more);
            }
            _ => self.runs.add(node, &mut self.text),
        }
    }

    fn end_field(&mut self) {
        let Some((instruction, start)) = self.fields.pop() else { return };
        if pattern!(r"(?i)^\s*(?:page|numpages|sectionpages)\b").is_match(&instruction) {
            self.text.truncate(start);
            self.text.push(PAGE_NUMBER);
        }
    }
}
