//! The comments, footers and master texts of a `.pptx` file.

use std::collections::{HashMap, HashSet};
use std::iter::repeat_n;
use std::ops::Range;

use resourcery_core::{Quote, Result};

use super::runs::Runs;
use crate::document::package::Package;
use crate::relationships::Relationships;
use crate::remarks::{self, Comment, FOOTER, MASTER, Margins, threads};
use crate::xml_nodes::{Node, Tag};

pub(in crate::document) struct Presentation {
    /// The entry of each slide, in order.
    pub(in crate::document) slides: Vec<String>,
    links: Relationships,
}

#[derive(Default)]
struct Shape {
    id: String,
    /// Its type, if it is a placeholder.
    placeholder: Option<String>,
    is_hidden: bool,
    text: String,
}

/// What a comment is on.
#[derive(Default)]
struct Place {
    shape_id: Option<String>,
    /// The start and the length of the selected text, in UTF-16 code units.
    selection: Option<(usize, usize)>,
    /// The length of the shape's text when it was selected.
    text_length: Option<usize>,
}

impl Place {
    /// The selected range of a shape's `text`, or all of it if none is known or the text has changed.
    fn range(&self, text: &str) -> Range<usize> {
        let units = text.char_indices().flat_map(|(at, one)| repeat_n(at, one.len_utf16()));
        let offsets = Vec::from_iter(units.chain([text.len()]));
        let is_unchanged = self.text_length.is_none_or(|length| length == offsets.len() - 1);
        let selected = self.selection.filter(|_| is_unchanged).and_then(|(start, length)| {
            Some(*offsets.get(start)?..*offsets.get(start.checked_add(length)?)?)
        });
        selected.filter(|range| !range.is_empty()).unwrap_or(0..text.trim_end().len())
    }
}

impl Presentation {
    pub(in crate::document) fn open(package: &mut Package) -> Result<Self> {
        let main = package.main_entry("ppt/presentation.xml")?;
        let (links, mut slides) = (package.relationships(&main)?, Vec::new());
        package.each_node(&main, |node| {
            // It has two attributes called `id`, of which one names a relationship.
            if let Node::Open(b"sldId", tag) = node {
                tag.each(|_, id| {
                    let target = links.get(&String::from_utf8_lossy(id));
                    slides.extend(
                        target
                            .filter(|target| target.kind == "slide")
                            .map(|target| target.path.clone()),
                    );
                });
            }
        })?;
        Ok(Self { slides, links })
    }

    /// Adds the remarks of each slide to `all`. A footer or a master's text is given on its first slide.
    pub(in crate::document) fn read_slides(
        &self,
        package: &mut Package,
        all: &mut Vec<String>,
        quotes: &mut Vec<Quote>,
    ) -> Result<()> {
        let mut authors = HashMap::new();
        for name in self.links.paths_of("commentAuthors").chain(self.links.paths_of("authors")) {
            package.each_node(name, |node| {
                if let Node::Open(b"cmAuthor" | b"author", tag) = node {
                    authors.extend(tag.text("id").zip(tag.text("name")));
                }
            })?;
        }
        let (mut margins, mut seen) = (Margins::default(), HashSet::new());
        for name in &self.slides {
            let (links, given) = (package.relationships(name)?, margins.lines().len());
            let (shapes, mut shows_master) = read_shapes(package, name)?;
            let mut above = links.path_of("slideLayout");
            while let Some(name) = above.filter(|name| shows_master && seen.insert(name.clone())) {
                let inherited;
                (inherited, shows_master) = read_shapes(package, &name)?;
                // A placeholder's text there is only a prompt.
                for shape in inherited.iter().filter(|shape| shape.placeholder.is_none()) {
                    margins.add(MASTER, &shape.text);
                }
                above = package.relationships(&name)?.path_of("slideMaster");
            }
            for shape in shapes
                .iter()
                .filter(|shape| matches!(shape.placeholder.as_deref(), Some("ftr" | "dt")))
            {
                margins.add(FOOTER, &shape.text);
            }
            let mut written = Vec::new();
            for name in links.paths_of("comments") {
                let found = threads(read_comments(package, name, &authors)?);
                for (place, thread) in found.iter().filter(|(_, thread)| !thread.is_empty()) {
                    let shape =
                        shapes.iter().find(|shape| Some(&shape.id) == place.shape_id.as_ref());
                    let on = shape.map_or("", |shape| &shape.text);
                    written.push(thread.write(&remarks::quote(on, place.range(on), quotes)));
                }
            }
            all.push(remarks::block(written.iter().chain(margins.lines().skip(given))));
        }
        Ok(())
    }
}

/// The visible shapes of a slide, a layout or a master, and whether it shows those that it inherits.
fn read_shapes(package: &mut Package, name: &str) -> Result<(Vec<Shape>, bool)> {
    let (mut shapes, mut shape, mut runs) = (Vec::new(), Shape::default(), Runs::default());
    let mut shows_master = true;
    package.each_node(name, |node| {
        match &node {
            Node::Open(b"sld" | b"sldLayout", tag) => {
                shows_master &= !matches!(tag.text("showMasterSp").as_deref(), Some("0" | "false"));
            }
            Node::Open(b"cNvPr", tag) => {
                let id = tag.text("id").unwrap_or_default();
                shape = Shape { id, is_hidden: tag.is_true("hidden"), ..Shape::default() };
            }
            Node::Open(b"ph", tag) => {
                shape.placeholder = Some(tag.text("type").unwrap_or_default())
            }
            Node::Close(b"sp") if !shape.is_hidden => shapes.push(std::mem::take(&mut shape)),
            _ => {}
        }
        runs.add(&node, &mut shape.text);
    })?;
    Ok((shapes, shows_master))
}

/// Each comment with its place. Since 2021, PowerPoint nests replies and names shapes.
/// Before, a comment had a `text` and named its parent by author and index.
fn read_comments(
    package: &mut Package,
    name: &str,
    authors: &HashMap<String, String>,
) -> Result<Vec<(Place, Comment)>> {
    let (mut all, mut open, mut runs) =
        (Vec::<(Place, Comment)>::new(), Vec::<usize>::new(), Runs::default());
    let id = |tag: Tag| {
        ["id", "authorId", "idx"].map(|name| tag.text(name).unwrap_or_default()).join(" ")
    };
    package.each_node(name, |node| match (node, open.last().map(|index| &mut all[*index])) {
        (Node::Open(b"cm" | b"reply", tag), around) => {
            let comment = Comment {
                id: id(tag),
                parent: around.map(|(_, parent)| parent.id.clone()),
                author: tag
                    .text("authorId")
                    .and_then(|id| authors.get(&id).cloned())
                    .unwrap_or_default(),
                text: String::new(),
                is_resolved: matches!(tag.text("status").as_deref(), Some("resolved" | "closed")),
            };
            open.push(all.len());
            all.push((Place::default(), comment));
        }
        (Node::Close(b"cm" | b"reply"), _) => drop(open.pop()),
        (Node::Open(b"parentCm", tag), Some((_, comment))) => comment.parent = Some(id(tag)),
        (Node::Open(b"spMk", tag), Some((place, _))) => place.shape_id = tag.text("id"),
        (Node::Open(b"txMk", tag), Some((place, _))) => {
            place.selection = tag.number("cp").zip(tag.number("len"))
        }
        (Node::Open(b"context", tag), Some((place, _))) => place.text_length = tag.number("len"),
        (Node::Open(b"text", tag), Some((_, comment))) => {
            runs.add(&Node::Open(b"t", tag), &mut comment.text)
        }
        (Node::Close(b"text"), Some((_, comment))) => {
            runs.add(&Node::Close(b"t"), &mut comment.text)
        }
        (node, Some((_, comment))) => runs.add(&node, &mut comment.text),
        _ => {}
    })?;
    Ok(all)
}
