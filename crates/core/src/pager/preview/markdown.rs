//! Markdown as a tree for the explorer. A slice is parsed within its whole text, so that it keeps the
//! table or the block of code that it starts in.

use std::ops::Range;

use pulldown_cmark::{Alignment, CodeBlockKind, Event, Options, Parser, Tag};
use serde::Serialize;

use crate::Result;
use crate::limits::MAX_WHOLE;
use crate::masked::{Context, MaskedFile};

/// What nests deeper is given as its source.
const MAX_DEPTH: usize = 32;
/// A longer paragraph is given as its source, since a browser may fail to lay out its elements.
const MAX_PARAGRAPH_BYTES: usize = 10_000;
const HEADINGS: [&str; 6] = ["h1", "h2", "h3", "h4", "h5", "h6"];

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub(super) enum Node {
    Text(String),
    Element(Element),
}

#[derive(Debug, Default, Serialize)]
pub(super) struct Element {
    /// An HTML tag, or `markup` or `markup-block` for HTML in the source.
    tag: &'static str,
    /// A link's target, a list's first number, a block's language, a cell's alignment, or `checked`.
    #[serde(skip_serializing_if = "String::is_empty")]
    value: String,
    /// The first and the last line of a block, if line numbers are known.
    #[serde(skip_serializing_if = "Option::is_none")]
    lines: Option<[u64; 2]>,
    children: Vec<Node>,
}

struct Builder<'a> {
    text: &'a str,
    shown: Range<usize>,
    first_line: Option<u64>,
    /// The offsets of the line ends within `shown`.
    line_ends: Vec<usize>,
    /// Whether cells and paragraphs are values that were written without escapes, as a sheet's are.
    is_plain: bool,
    /// The root, and the elements that have started but not ended.
    open: Vec<Element>,
    alignments: Vec<Alignment>,
}

/// `None` if the file is too long to parse for one part.
pub(super) fn whole_text(file: &MaskedFile, cx: &mut Context) -> Result<Option<String>> {
    if file.size() > MAX_WHOLE as u64 {
        return Ok(None);
    }
    file.reserve_data_memory(cx)?;
    Ok(Some(file.text(2 * MAX_WHOLE, cx.cancel)?.text))
}

/// The blocks of `part`, which starts in line `first_line` of `whole`.
pub(super) fn nodes(
    part: &str,
    first_line: Option<u64>,
    whole: Option<&str>,
    is_plain: bool,
) -> Vec<Node> {
    let placed = whole.and_then(|whole| {
        let start = match first_line {
            Some(line) => whole.split_inclusive('\n').take(line as usize - 1).map(str::len).sum(),
            None => whole.len().checked_sub(part.len())?,
        };
        whole.get(start..)?.starts_with(part).then_some((whole, start))
    });
    let (text, start) = placed.unwrap_or((part, 0));
    let line_ends = memchr::memchr_iter(b'\n', part.as_bytes()).map(|at| start + at).collect();
    // The parser loses some text after a lone carriage return. This keeps every offset.
    let text =
        &Vec::from_iter(text.split("\r\n").map(|line| line.replace('\r', "\n"))).join("\r\n");
    let (shown, open) = (start..start + part.len(), vec![Element::default()]);
    Builder { text, shown, first_line, line_ends, is_plain, open, alignments: Vec::new() }.build()
}

impl Builder<'_> {
    fn build(mut self) -> Vec<Node> {
        let options = Options::ENABLE_TABLES
            | Options::ENABLE_STRIKETHROUGH
            | Options::ENABLE_TASKLISTS
            | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
        // How many skipped elements are open.
        let mut skipped = 0_usize;
        for (event, range) in Parser::new_ext(self.text, options).into_offset_iter() {
            let is_in_head = self.open.iter().any(|element| element.tag == "thead");
            let is_shown = is_in_head
                || (range.start < self.shown.end
                    && self.shown.start < range.end.max(range.start + 1));
            match event {
                Event::Start(_) if skipped > 0 => skipped += 1,
                Event::End(_) if skipped > 0 => skipped -= 1,
                _ if skipped > 0 => {}
                Event::Start(tag) if is_shown || tag == Tag::TableHead || tag == Tag::TableCell => {
                    skipped = usize::from(!self.start(tag, range, is_in_head));
                }
                Event::Start(tag) => {
                    skipped = 1;
                    if tag == Tag::Item && range.end <= self.shown.start {
                        self.count_skipped_item();
                    }
                }
                Event::End(_) => self.end(),
                leaf if is_shown => self.leaf(leaf, range, is_in_head),
                _ => {}
            }
        }
        self.open.pop().unwrap_or_default().children
    }

    /// Returns false if the element is complete, so that its events are to be skipped.
    fn start(&mut self, tag: Tag, range: Range<usize>, is_in_head: bool) -> bool {
        let is_literal = match tag {
            Tag::TableCell | Tag::Heading { .. } if !self.is_plain => false,
            Tag::Paragraph => self.is_plain || range.len() > MAX_PARAGRAPH_BYTES,
            Tag::TableCell => true,
            _ => self.open.len() > MAX_DEPTH,
        };
        let is_block = matches!(
            tag,
            Tag::Paragraph | Tag::Heading { .. } | Tag::Item | Tag::TableRow | Tag::HtmlBlock
        );
        let (name, value) = self.name_and_value(tag, is_in_head);
        let lines = self.lines_of(&range).filter(|_| is_block);
        self.open.push(Element { tag: name, value, lines, children: Vec::new() });
        if is_literal {
            let source = &self.text[if is_in_head { range } else { self.clipped(&range) }];
            match name {
                "th" | "td" => {
                    self.add_text(&source.trim().replace("\\|", "|").replace("<br>", "\n"))
                }
                _ => self.add_text(source.trim()),
            }
            self.end();
        }
        !is_literal
    }

    fn name_and_value(&mut self, tag: Tag, is_in_head: bool) -> (&'static str, String) {
        let name = match tag {
            Tag::Link { dest_url, link_type, .. } => {
                let is_mail = link_type == pulldown_cmark::LinkType::Email;
                return ("a", format!("{}{dest_url}", if is_mail { "mailto:" } else { "" }));
            }
            Tag::Image { dest_url, .. } => return ("img", dest_url.into_string()),
            Tag::List(Some(first)) => return ("ol", first.to_string()),
            Tag::CodeBlock(CodeBlockKind::Fenced(label)) => return ("pre", label.into_string()),
            Tag::MetadataBlock(_) => return ("pre", "yaml".to_owned()),
            Tag::TableCell => {
                let index = self.open.last().map_or(0, |row| row.children.len());
                let alignment = match self.alignments.get(index) {
                    Some(Alignment::Center) => "center",
                    Some(Alignment::Right) => "right",
                    _ => "",
                };
                return (if is_in_head { "th" } else { "td" }, alignment.to_owned());
            }
            Tag::Table(alignments) => {
                self.alignments = alignments;
                "table"
            }
            Tag::Heading { level, .. } => HEADINGS[level as usize - 1],
            Tag::Paragraph => "p",
            Tag::BlockQuote(_) => "blockquote",
            Tag::CodeBlock(_) => "pre",
            Tag::HtmlBlock => "markup-block",
            Tag::List(None) => "ul",
            Tag::Item => "li",
            Tag::TableHead => "thead",
            Tag::TableRow => "tr",
            Tag::Emphasis => "em",
            Tag::Strong => "strong",
            Tag::Strikethrough => "del",
            _ => "span",
        };
        (name, String::new())
    }

    fn end(&mut self) {
        if let Some((element, parent)) = self.open.pop().zip(self.open.last_mut()) {
            parent.children.push(Node::Element(element));
        }
    }

    fn leaf(&mut self, event: Event, range: Range<usize>, is_in_head: bool) {
        let (tag, value, text) = match &event {
            Event::Text(text) | Event::Html(text) => {
                let lines = self.lines_of(&range);
                if let Some(block) = self.open.last_mut().filter(|block| block.tag == "pre") {
                    let first = block.lines.or(lines).map(|[first, _]| first);
                    block.lines = first.zip(lines).map(|(first, [_, last])| [first, last]);
                }
                // One event may hold all lines of a block of code.
                let is_source = !is_in_head && self.text.get(range.clone()) == Some(&**text);
                return self.add_text(if is_source {
                    &self.text[self.clipped(&range)]
                } else {
                    text
                });
            }
            Event::SoftBreak => return self.add_text("\n"),
            Event::Code(code) => ("code", "", &**code),
            Event::InlineHtml(html) if !["<br>", "<br/>", "<br />"].contains(&&**html) => {
                ("markup", "", &**html)
            }
            Event::InlineHtml(_) | Event::HardBreak => ("br", "", ""),
            Event::TaskListMarker(is_checked) => {
                ("input", if *is_checked { "checked" } else { "" }, "")
            }
            Event::Rule => ("hr", "", ""),
            _ => return,
        };
        self.open.push(Element { tag, value: value.to_owned(), ..Element::default() });
        self.add_text(text);
        self.end();
    }

    fn add_text(&mut self, text: &str) {
        let Some(parent) = self.open.last_mut().filter(|_| !text.is_empty()) else { return };
        match parent.children.last_mut() {
            Some(Node::Text(before)) => *before += text,
            _ => parent.children.push(Node::Text(text.to_owned())),
        }
    }

    /// A numbered list that starts before the slice goes on with the right number.
    fn count_skipped_item(&mut self) {
        if let Some(list) = self.open.last_mut()
            && let Ok(first) = list.value.parse::<u64>()
        {
            list.value = (first + 1).to_string();
        }
    }

    fn clipped(&self, range: &Range<usize>) -> Range<usize> {
        let clip = |offset: usize| offset.clamp(self.shown.start, self.shown.end);
        clip(range.start)..clip(range.end)
    }

    fn lines_of(&self, range: &Range<usize>) -> Option<[u64; 2]> {
        let (first, Range { start, end }) = (self.first_line?, self.clipped(range));
        let line = |offset| first + self.line_ends.partition_point(|end| *end < offset) as u64;
        Some([line(start), line(end.saturating_sub(1).max(start))])
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn written(nodes: &[Node]) -> String {
        let write = |node: &Node| match node {
            Node::Text(text) => text.clone(),
            Node::Element(Element { tag, value, children, .. }) => {
                format!("<{}>{}</>", format!("{tag} {value}").trim_end(), written(children))
            }
        };
        nodes.iter().map(write).collect()
    }

    fn slice(whole: &str, lines: Range<usize>, is_plain: bool) -> String {
        let part = String::from_iter(
            whole.split_inclusive('\n').take(lines.end - 1).skip(lines.start - 1),
        );
        written(&nodes(&part, Some(lines.start as u64), Some(whole), is_plain))
    }

    #[test]
    fn a_slice_keeps_the_block_that_it_starts_in() {
        let code = "```sh\n# one\n# two\n```\n\n[Text][far]\n\n[far]: a.md\n";
        assert_eq!(slice(code, 3..7, false), "<pre sh># two\n</><p><a a.md>Text</></>");
        assert_eq!(slice("1. a\n2. b\n3. c\n", 2..3, false), "<ol 2><li>b</></>");
        assert_eq!(
            slice("| a | b |\n|---|--:|\n| 1 | 2 |\n| 3 | |\n", 4..5, false),
            "<table><thead><th>a</><th right>b</></><tr><td>3</><td right></></></>"
        );
    }

    #[test]
    fn the_cells_of_a_sheet_are_values() {
        let table = crate::table_header(&["__a__"]) + &crate::table_row([r"10*20*30 \\nas\_old|x"]);
        assert_eq!(
            slice(&table, 1..4, true),
            r"<table><thead><th>__a__</></><tr><td>10*20*30 \\nas\_old|x</></></>"
        );
    }

    #[test]
    fn nesting_is_limited() {
        let tree = written(&nodes(&format!("{} deep", ">".repeat(100_000)), None, None, false));
        assert_eq!(tree.matches("<blockquote>").count(), MAX_DEPTH + 1);
        assert!(tree.contains("deep"));
    }

    proptest! {
        #![proptest_config(crate::template::tests::seeded())]

        #[test]
        fn a_slice_shows_its_own_words_and_no_others_but_a_header(
            starts in prop::collection::vec("(|```|> |- |1\\. |# |    |\\*é|<p>|\r)", 1..12),
            first in 1_usize..12,
        ) {
            let lines = starts.iter().enumerate().map(|(index, start)| match start.as_str() {
                "```" => "```\n".to_owned(),
                _ => format!("{start}word{}x\n", index + 1),
            });
            let whole = String::from_iter(lines);
            let shown = slice(&whole, first..first + 3, false);
            for number in 1..=starts.len() {
                let is_wanted = (first..first + 3).contains(&number) && starts[number - 1] != "```";
                prop_assert_eq!(shown.contains(&format!("word{number}x")), is_wanted, "{}", shown);
            }
        }
    }
}
