//! The comments, tracked changes and master pages of OpenDocument texts and presentations.

use std::collections::HashMap;

use resourcery_core::Result;

use super::anchors::{Anchors, edited};
use crate::document::package::Package;
use crate::pattern;
use crate::remarks::open_document::{Annotation, MasterPages, Paragraphs};
use crate::remarks::{self, Comment, FOOTER, Margins, Thread, threads};
use crate::xml_nodes::{Node, Skip, each_node_with_end};

pub(in crate::document) const CONTENT: &str = "content.xml";
const STYLES: &str = "styles.xml";

fn master_pages(package: &mut Package) -> Result<MasterPages> {
    let mut pages = MasterPages::default();
    package.each_node(STYLES, |node| pages.add(&node))?;
    Ok(pages)
}

/// Reads those of a text, and marks the paragraphs that have any.
pub(in crate::document) fn read_text(
    package: &mut Package,
    anchors: &mut Anchors,
    margins: &mut Margins,
) -> Result<()> {
    let content = package.text(CONTENT)?;
    if pattern!(r"[<:](?:annotation|changed-region)\b").is_match(&content) {
        package.replace(CONTENT, marked(&content, anchors)?);
    }
    let (pages, styles) = (master_pages(package)?, package.text(STYLES)?);
    let reference = pattern!(r#"master-page-name=["']([^"']+)"#);
    pages.add_margins("Standard", margins);
    for found in reference.captures_iter(&content).chain(reference.captures_iter(&styles)) {
        pages.add_margins(&found[1], margins);
    }
    Ok(())
}

/// `xml` with markers, and without its comments, which anydoc would put within their sentences.
fn marked(xml: &str, anchors: &mut Anchors) -> Result<String> {
    let (mut edits, mut comments, mut paragraphs) = (Vec::new(), Vec::new(), Paragraphs::default());
    // The open comment or change, and where a comment starts in `xml`.
    let (mut annotation, mut comment_start) = (None, None);
    // Changes are listed before the body, which refers to them.
    let (mut region, mut deletions) = (String::new(), HashMap::<String, Comment>::new());
    let (mut insertions, mut starts) = (HashMap::new(), HashMap::new());
    let mut is_insertion = false;
    each_node_with_end(xml.as_bytes(), |node, end| {
        match &node {
            _ if annotation.is_some() => {
                let Some(mut comment) = Annotation::add(&mut annotation, &node) else {
                    return Ok(());
                };
                if let Some(start) = comment_start.take() {
                    edits.push((start..end, String::new()));
                    if comment.id.is_empty() {
                        comment.id = start.to_string();
                    }
                    anchors.start_range(comment.id.clone());
                    anchors.add_comment(comment.id.clone());
                    comments.push((comment.id.clone(), comment));
                } else {
                    let all = if is_insertion { &mut insertions } else { &mut deletions };
                    all.insert(std::mem::take(&mut region), comment);
                }
                return Ok(());
            }
            Node::Open(name @ (b"annotation" | b"insertion" | b"deletion"), tag) => {
                (annotation, is_insertion) = (Some(Annotation::new(*tag)), *name == b"insertion");
                comment_start = xml[..end].rfind('<').filter(|_| *name == b"annotation");
                return Ok(());
            }
            Node::Open(b"annotation-end", tag) => {
                anchors.end_range(&tag.text("name").unwrap_or_default())
            }
            Node::Open(b"changed-region", tag) => region = tag.text("id").unwrap_or_default(),
            Node::Open(name @ (b"change" | b"change-start" | b"change-end"), tag) => {
                let id = tag.text("change-id").unwrap_or_default();
                if *name == b"change-start" {
                    starts.insert(id, anchors.text.len());
                } else if let Some(deleted) = deletions.remove(&id) {
                    anchors.add_deletion(
                        deleted.author,
                        deleted.text.trim_end_matches('\n').to_owned(),
                    );
                } else if let Some((inserted, start)) =
                    insertions.remove(&id).zip(starts.remove(&id))
                {
                    anchors.add_insertion(inserted.author, start);
                }
            }
            Node::Open(b"p" | b"h", _) => anchors.start_paragraph(),
            Node::Close(b"p" | b"h") => {
                edits.extend(
                    anchors.end_paragraph(&xml[..end]).map(|(at, marker)| (at..at, marker)),
                );
            }
            _ => {}
        }
        paragraphs.add(&node, &mut anchors.text);
        Ok(())
    })?;
    anchors.threads.extend(threads(comments));
    Ok(edited(xml, edits))
}

/// Adds the remarks of each slide to `slides`. A footer or a master's text is given on its first slide.
pub(in crate::document) fn read_slides(
    package: &mut Package,
    slides: &mut Vec<String>,
) -> Result<()> {
    let (pages, mut margins, mut given) = (master_pages(package)?, Margins::default(), 0);
    let (mut annotation, mut comments, mut skip) = (None, Vec::new(), Skip::default());
    // The footers that are declared before the slides, and the name of the one that is being read.
    let (mut footers, mut declared) = (HashMap::<String, String>::new(), None);
    package.each_node(CONTENT, |node| match node {
        _ if skip.covers(&node) => {}
        _ if annotation.is_some() => {
            comments.extend(
                Annotation::add(&mut annotation, &node)
                    .map(Thread::from)
                    .filter(|thread| !thread.is_empty()),
            );
        }
        Node::Open(b"notes", _) => skip.start(),
        Node::Open(b"annotation", tag) => annotation = Some(Annotation::new(tag)),
        Node::Open(b"footer-decl", tag) => declared = tag.text("name"),
        Node::Close(b"footer-decl") => declared = None,
        Node::Text(text) => {
            declared.iter().for_each(|name| *footers.entry(name.clone()).or_default() += text)
        }
        Node::Open(b"page", tag) => {
            pages.add_margins(&tag.text("master-page-name").unwrap_or_default(), &mut margins);
            let footer = tag.text("use-footer-name").and_then(|name| footers.get(&name));
            footer.into_iter().for_each(|text| margins.add(FOOTER, text));
        }
        Node::Close(b"page") => {
            let written = comments.drain(..).map(|thread| thread.write(""));
            slides.push(remarks::block(written.chain(margins.lines().skip(given).cloned())));
            given = margins.lines().len();
        }
        _ => {}
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const TAGS: &str = "(</?(p|annotation|insertion|deletion|creator)>|<p/>|<annotation name='a'>\
        |<annotation-end name='a'/>|<changed-region id='c'>|<change(-start|-end)? change-id='c'/>\
        |茶|\n|\\| | \\||```){0,24}";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_marker_is_left_in_any_order_of_tags(xml in TAGS) {
            let mut anchors = Anchors::default();
            let marked = marked(&xml, &mut anchors).unwrap();
            prop_assert!(anchors.place(marked).0.chars().all(|one| one <= '茶'));
        }
    }
}
