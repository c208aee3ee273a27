//! Cutting a long text into the parts that are ranked, and finding its title.

/// In bytes. An article or an abstract stays whole, and a hit still fits in a prompt.
pub(crate) const LONGEST: usize = 8 * 1024;
const LONGEST_TITLE: usize = 300;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Passage<'a> {
    pub(crate) text: &'a str,
    /// Counted from 1, inclusive.
    pub(crate) lines: (u64, u64),
    /// How many bytes of its first line come before it.
    pub(crate) indent: usize,
}

/// All of `text`, in at least one.
pub(crate) fn passages(text: &str) -> impl Iterator<Item = Passage<'_>> {
    let (mut rest, mut line, mut indent) = (Some(text), 1, 0);
    std::iter::from_fn(move || {
        let (text, after) = rest?.split_at(cut(rest?));
        let ends = text.matches('\n').count() as u64;
        let passage =
            Passage { text, lines: (line, line + ends - u64::from(text.ends_with('\n'))), indent };
        indent = text.rfind('\n').map_or(indent + text.len(), |end| text.len() - end - 1);
        (rest, line) = (Some(after).filter(|after| !after.is_empty()), line + ends);
        Some(passage)
    })
}

/// Before a page or a heading if there is one, or else after a paragraph, a line or a word.
fn cut(text: &str) -> usize {
    if text.len() <= LONGEST {
        return text.len();
    }
    // What would leave a scrap is cut in half instead.
    let end = text.floor_char_boundary(if text.len() < LONGEST * 5 / 4 {
        LONGEST * 3 / 4
    } else {
        LONGEST
    });
    let from = text.floor_char_boundary(end / 2);
    let last = |mark: &&str| Some(from + text[from..end].rfind(mark)? + 1);
    ["\n<!-- page ", "\n#", "\n\n", "\n\r\n", "\n", " "].iter().find_map(last).unwrap_or(end)
}

/// The title of prose: its first heading, or a first line that stands apart.
pub(crate) fn title<'a>(text: &'a str, name: &str, is_converted: bool) -> Option<&'a str> {
    let extension = name.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
    let is_prose = extension.is_none_or(|extension| {
        ["md", "mdx", "markdown", "txt", "rst", "adoc"].contains(&extension.as_str())
    });
    let mut lines = text.lines().take(10).filter(|_| is_prose || is_converted);
    let marked = lines
        .clone()
        .find_map(|line| line.strip_prefix("# ").or_else(|| line.strip_prefix("title: ")));
    let apart = || {
        lines.next().filter(|_| {
            !is_converted
                && lines.next().is_some_and(|next| next.trim_matches(['=', '-', ' ']).is_empty())
        })
    };
    marked.or_else(apart).filter(|title| title.len() <= LONGEST_TITLE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_passage_is_found_again_by_its_lines() {
        let text = format!(
            "{}{}\n# End\n{}",
            "a line\n".repeat(2000),
            "größer ".repeat(4000),
            "x\r\n".repeat(3000)
        );
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        for Passage { text, lines: (first, last), indent } in passages(&text) {
            assert!(
                text.len() <= LONGEST
                    && lines[first as usize - 1..last as usize].concat()[indent..]
                        .starts_with(text)
            );
        }
        assert_eq!(passages(&text).map(|passage| passage.text).collect::<String>(), text);
        assert_eq!(passages("").count(), 1);
    }
}
