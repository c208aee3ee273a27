//! Writes HTML elements as Markdown for a model to read.
//!
//! General-purpose crates escape all punctuation, which costs tokens and hides secrets from
//! masking. They also drop cells of irregular tables. This writer escapes only what would start a
//! block.

use dom_query::NodeRef;
use url::Url;

use super::table;
use crate::single_spaced;

/// Elements nested deeper than this contribute only their plain text.
const MAX_DEPTH: usize = 200;
/// The text of a link that only marks its own place in the page, or leads back from a footnote.
const ANCHOR_MARKS: [&str; 5] = ["¶", "§", "#", "🔗", "↩"];
const BLOCKS: [&str; 24] = [
    "address",
    "article",
    "aside",
    "caption",
    "center",
    "dd",
    "details",
    "div",
    "dl",
    "fieldset",
    "figcaption",
    "figure",
    "footer",
    "form",
    "header",
    "legend",
    "li",
    "main",
    "p",
    "section",
    "summary",
    "td",
    "th",
    "tr",
];

pub(super) struct Writer<'a> {
    text: String,
    base: Option<&'a Url>,
    depth: usize,
    /// Whether leading whitespace was dropped, which the caller may need to restore.
    has_leading_space: bool,
}

impl<'a> Writer<'a> {
    pub(super) fn new(base: Option<&'a Url>) -> Self {
        Self { text: String::new(), base, depth: 0, has_leading_space: false }
    }

    /// The children of `node` as separate, trimmed Markdown.
    pub(super) fn render_children(&self, node: &NodeRef) -> String {
        self.nested(node).text.trim().to_owned()
    }

    fn nested(&self, node: &NodeRef) -> Self {
        let mut writer = Self { depth: self.depth, ..Self::new(self.base) };
        writer.children(node);
        writer
    }

    fn children(&mut self, node: &NodeRef) {
        if self.depth == MAX_DEPTH {
            return self.words(&node.text());
        }
        self.depth += 1;
        for child in node.children_it(false) {
            match child.node_name() {
                Some(name) => self.element(&name, &child),
                None if child.is_text() => self.words(&child.text()),
                None => {}
            }
        }
        self.depth -= 1;
    }

    fn element(&mut self, name: &str, node: &NodeRef) {
        match name {
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                let title = single_spaced(&self.render_children(node));
                let marks = "#".repeat(usize::from(name.as_bytes()[1] - b'0'));
                if !title.is_empty() {
                    self.block(&format!("{marks} {}", title.trim_start_matches('\\')));
                }
            }
            "ul" | "ol" | "menu" => self.block(&self.list(node)),
            "pre" => self.block(&fenced(&language(node), &preformatted(node))),
            "blockquote" => self.block(&indented(&self.render_children(node), "> ", "> ")),
            "table" if table::is_data_table(node) => {
                self.block(&table::write(node, |cell| self.render_children(cell)))
            }
            "hr" => self.block("* * *"),
            "br" => self.end_with("\n"),
            "dt" => self.block(&self.render_children(node)),
            "a" => self.link(node),
            "img" => self.image(node),
            "strong" | "b" => self.wrap(node, "**", "**"),
            "em" | "i" => self.wrap(node, "*", "*"),
            "del" | "s" => self.wrap(node, "~~", "~~"),
            // Without the `^`, 10² would read as 102.
            "sup" if node.first_element_child().is_none() => self.wrap(node, "^(", ")"),
            "code" if node.descendants_it().any(|descendant| descendant.has_name("pre")) => {
                self.children(node)
            }
            "code" | "kbd" | "samp" | "tt" => self.code(node),
            "math" => self.words(
                &node
                    .attr("alttext")
                    .map_or_else(|| node.text().to_string(), |tex| format!("${tex}$")),
            ),
            "noscript" => {}
            "svg" if node.parent().is_some_and(|cell| cell.has_name("td")) => {
                self.words(&node.attr_or("aria-label", ""))
            }
            "svg" => {}
            "input"
                if node.attr("type").as_deref() == Some("checkbox")
                    && node
                        .ancestors_it(Some(2))
                        .any(|ancestor| ancestor.has_name("td") || ancestor.has_name("li")) =>
            {
                self.words(if node.has_attr("checked") { "[x] " } else { "[ ] " })
            }
            _ if BLOCKS.contains(&name) || name == "table" => {
                self.end_with("\n\n");
                self.children(node);
                self.end_with("\n\n");
            }
            _ => self.children(node),
        }
    }

    fn words(&mut self, text: &str) {
        for (index, word) in
            text.split(|character: char| character.is_ascii_whitespace()).enumerate()
        {
            if index > 0 {
                self.space();
            }
            let starts_block = word.starts_with(['#', '<', '='])
                || ["```", "~~~", "--"].iter().any(|start| word.starts_with(start));
            if starts_block && (self.text.is_empty() || self.text.ends_with('\n')) {
                self.text.push('\\');
            }
            self.text += word;
        }
    }

    fn space(&mut self) {
        self.has_leading_space |= self.text.is_empty();
        if !self.text.is_empty() && !self.text.ends_with([' ', '\n']) {
            self.text.push(' ');
        }
    }

    /// Ends the line or paragraph with `end`, unless a paragraph has just ended.
    fn end_with(&mut self, end: &str) {
        self.has_leading_space |= self.text.is_empty();
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.truncate(self.text.trim_end().len());
            self.text += end;
        }
    }

    fn block(&mut self, block: &str) {
        self.end_with("\n\n");
        self.text += block;
        self.end_with("\n\n");
    }

    fn wrap(&mut self, node: &NodeRef, open: &str, close: &str) {
        let inner = self.nested(node);
        let content = inner.text.trim();
        if content.contains("\n\n") || inner.text.ends_with("\n\n") {
            // A Markdown link cannot wrap blocks, so the link goes after them.
            let link = if open == "[" && !content.is_empty() {
                format!("\n\n[Link{close}")
            } else {
                String::new()
            };
            return self.block(&format!("{content}{link}"));
        }
        if inner.has_leading_space {
            self.space();
        }
        if !content.is_empty() {
            self.text.extend([open, content.trim_start_matches('\\'), close]);
        }
        self.text += &inner.text[inner.text.trim_end().len()..];
    }

    fn code(&mut self, node: &NodeRef) {
        let raw = preformatted(node);
        let code = raw.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        let (open, close) = if code.contains('`') { ("`` ", " ``") } else { ("`", "`") };
        self.words(&raw[..raw.len() - raw.trim_ascii_start().len()]);
        if !code.is_empty() {
            self.text.extend([open, &code, close]);
        }
        self.words(&raw[raw.trim_ascii_end().len()..]);
    }

    fn link(&mut self, node: &NodeRef) {
        let href = node.attr_or("href", "");
        match self.absolute(&href) {
            Some(target) => self.wrap(node, "[", &format!("]({target})")),
            None if href.starts_with('#') && ANCHOR_MARKS.contains(&node.text().trim()) => {}
            None => self.children(node),
        }
    }

    /// Skips an image without alt text, which would tell a reader nothing.
    fn image(&mut self, node: &NodeRef) {
        let alt = single_spaced(&node.attr_or("alt", ""));
        if !alt.is_empty() {
            let source = node.attr("src").and_then(|source| self.absolute(&source));
            self.text += &format!("![{alt}]({})", source.unwrap_or_default());
        }
    }

    /// The target as a link destination. `None` for `#fragment`, `javascript:` and `data:` targets.
    fn absolute(&self, target: &str) -> Option<String> {
        let target =
            Some(target.trim()).filter(|target| !target.is_empty() && !target.starts_with('#'))?;
        let target = match Url::options().base_url(self.base).parse(target) {
            Ok(url) if matches!(url.scheme(), "javascript" | "data") => return None,
            Ok(url) => url.into(),
            Err(_) => target.to_owned(),
        };
        let is_balanced = target.matches('(').count() == target.matches(')').count();
        let target =
            if is_balanced { target } else { target.replace('(', "%28").replace(')', "%29") };
        Some(target.replace(char::is_whitespace, "%20"))
    }

    fn list(&self, node: &NodeRef) -> String {
        let mut number =
            node.has_name("ol").then(|| node.attr_or("start", "").parse::<i64>().unwrap_or(1));
        let mut items = Vec::new();
        for child in node.children_it(false) {
            if child.has_name("li") {
                let mark = number.map_or("- ".to_owned(), |number| format!("{number}. "));
                let content = self.render_children(&child);
                let content = if content.contains("```") {
                    content
                } else {
                    content.replace("\n\n- ", "\n- ")
                };
                items.push(indented(&content, &mark, &" ".repeat(mark.len())));
                number = number.map(|number| number.saturating_add(1));
            } else if let Some(name) = child.node_name().filter(|_| self.depth < MAX_DEPTH) {
                // Many pages nest a list directly in a list, without an `li`.
                let mut writer = Self { depth: self.depth + 1, ..Self::new(self.base) };
                writer.element(&name, &child);
                items.push(indented(writer.text.trim(), "  ", "  "));
            } else if child.is_text() {
                items.push(child.text().trim().to_owned());
            }
        }
        items.retain(|item| !item.is_empty());
        items.join("\n")
    }
}

fn indented(text: &str, first: &str, rest: &str) -> String {
    let line = |(index, line): (usize, &str)| {
        format!("{}{line}", if index == 0 { first } else { rest }).trim_end().to_owned()
    };
    text.lines().enumerate().map(line).collect::<Vec<_>>().join("\n")
}

/// The text of a code element. Highlighters end lines with `<br>`, or put each line in a `<div>`.
pub(super) fn preformatted(node: &NodeRef) -> String {
    let mut code = String::new();
    for descendant in node.descendants_it() {
        if descendant.is_text() {
            code += &descendant.text();
        } else if descendant.has_name("br")
            || (descendant.has_name("div") && !code.is_empty() && !code.ends_with('\n'))
        {
            code.push('\n');
        }
    }
    code
}

fn language(pre: &NodeRef) -> String {
    let candidates =
        pre.first_element_child().into_iter().chain([*pre]).chain(pre.ancestors_it(Some(2)));
    let language_in_class = |class: &str| {
        let name = ["language-", "lang-", "highlight-"]
            .iter()
            .find_map(|start| class.strip_prefix(start))?;
        let name = name.trim_start_matches("source-");
        (!["default", "none"].contains(&name)).then(|| name.to_owned())
    };
    candidates
        .filter_map(|node| node.class())
        .find_map(|classes| classes.split_whitespace().find_map(language_in_class))
        .unwrap_or_default()
}

/// A fenced code block. The fence is longer than any run of backticks in `code`.
pub(crate) fn fenced(language: &str, code: &str) -> String {
    let longest = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    format!("{fence}{language}\n{}\n{fence}", code.trim_start_matches('\n').trim_end())
}
