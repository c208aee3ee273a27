//! Code, diffs, logs and any other text for the explorer, with a style for each line that has one.

use jiff::Timestamp;
use resourcery_loglines::{Format, Level};
use serde::Serialize;

use crate::Result;
use crate::masked::{Context, Masked, MaskedText};
use crate::views::Plan;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Lines {
    pub(super) text: String,
    /// The file's name, which may tell its language.
    name: String,
    /// `None` if the lines are not consecutive, or finding their numbers would take a whole read.
    first_line: Option<u64>,
    is_log: bool,
    /// One for each line of a log or a diff.
    styles: Option<Vec<&'static str>>,
}

/// Where the number of a part's first line comes from.
pub(super) enum FirstLine {
    Written,
    /// Only the first part's is known.
    AtStart(Option<u64>),
}

impl FirstLine {
    pub(super) fn of(content: &Masked, plan: &Plan) -> Self {
        match content {
            Masked::Code(code) => Self::AtStart(match code.chosen.as_deref() {
                Some([only]) => Some((*code.parsed().definitions[*only].lines.start()).into()),
                _ => None,
            }),
            // The caller of an alias counts lines from the start of what the alias gives.
            Masked::Text(text) if plan.ends_with_alias_view() => {
                Self::AtStart(text.selection.grep.is_none().then_some(1))
            }
            _ => Self::Written,
        }
    }

    pub(super) fn resolve(self, written: Option<u64>, is_first_part: bool) -> Option<u64> {
        match self {
            Self::Written => written,
            Self::AtStart(first) => first.filter(|_| is_first_part),
        }
    }
}

impl Lines {
    /// `part` is some of `source`, unless it is written from data or from definitions.
    pub(super) fn new(
        part: &str,
        mime_type: &str,
        first_line: Option<u64>,
        source: Option<&MaskedText>,
        cx: &Context,
    ) -> Result<Self> {
        let (file, excerpt) = (source.and_then(MaskedText::file), source.map(MaskedText::excerpt));
        let is_numbered = excerpt.as_ref().is_some_and(|excerpt| excerpt.is_numbered);
        let is_diff = mime_type.contains("diff") || file.is_some_and(|file| file.has_stats());
        let is_log = match file {
            None => source.is_some(),
            Some(file) => {
                !is_diff
                    && (file.is_log(cx.formats, cx.cancel)?
                        || file.is_json_log(cx.formats, cx.cancel)?)
            }
        };
        let lines = Vec::from_iter(part.lines().map(|line| match is_numbered {
            true => line.split_once([':', '-']).map_or(line, |(_, rest)| rest),
            false => line,
        }));
        let format = excerpt.and_then(|excerpt| excerpt.log_format).unwrap_or_default();
        let styles = is_diff.then(|| diff_styles(&lines));
        let styles = styles.or_else(|| is_log.then(|| log_styles(&lines, &format)));
        let name = file.filter(|_| !is_numbered).map(|file| file.name().to_owned());
        Ok(Self {
            text: part.to_owned(),
            name: name.unwrap_or_default(),
            first_line,
            is_log,
            styles,
        })
    }
}

/// A line that starts no entry, as in a stack trace, has the style of the entry before.
fn log_styles(lines: &[&str], format: &Format) -> Vec<&'static str> {
    let (parser, mut level) = (format.line_parser(Timestamp::now()), None);
    let style = |line: &&str| {
        let info = parser.parse(line.as_bytes(), true);
        if info.time.is_some() || info.level.is_some() {
            level = info.level;
        }
        match level {
            Some(Level::Error | Level::Fatal) => "severe",
            Some(Level::Warn) => "warning",
            Some(Level::Trace | Level::Debug) => "detail",
            _ => "",
        }
    };
    lines.iter().map(style).collect()
}

fn diff_styles(lines: &[&str]) -> Vec<&'static str> {
    let starts = |at: usize, start| lines.get(at).is_some_and(|line| line.starts_with(start));
    // `---` and `+++` name files only as a pair. Alone, `--- a` is the removal of the line `-- a`.
    let names_files = |at| starts(at, "--- ") && starts(at + 1, "+++ ");
    let style = |at: usize| match () {
        () if starts(at, "diff ") || starts(at, "commit ") => "file",
        () if starts(at, "@@") => "hunk",
        () if names_files(at) || at.checked_sub(1).is_some_and(names_files) => "detail",
        () if starts(at, "index ") || starts(at, "\\ ") => "detail",
        () if starts(at, "+") => "added",
        () if starts(at, "-") => "removed",
        () => "",
    };
    (0..lines.len()).map(style).collect()
}
