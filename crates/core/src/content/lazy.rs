//! A log's text, which is costly to produce. A view may need only one end of it.

use resourcery_loglines::Format;

use super::{Item, OpenedLog};
use crate::secrets::MARGIN;
use crate::{Cancel, Result};

/// Text that is produced once the pipeline knows how much of it is needed.
pub trait LazyText: Send + Sync {
    /// Produces at least what is `wanted`. It may block.
    ///
    /// A later part passes the first part's `anchor`, and must get text with the same start.
    fn open(&self, wanted: Wanted, anchor: Option<&[u8]>, cancel: &Cancel) -> Result<OpenedText>;

    /// The same text as entries. A later part passes the `anchor`, and must get the same entries.
    fn open_log(&self, anchor: Option<&[u8]>, cancel: &Cancel) -> Result<OpenedLog>;

    /// How its lines are read.
    fn format(&self) -> Format;

    /// Whether a table of its entries costs less than its text, since its store does the work.
    fn answers_questions(&self) -> bool {
        false
    }
}

/// Some or all of a [`LazyText`].
pub struct OpenedText {
    /// The text, in whole lines.
    pub item: Item,
    pub is_whole: bool,
    /// The state that reproduces this text, such as the time that `since=15m` was counted from.
    pub anchor: Vec<u8>,
}

/// How much of a [`LazyText`] is still needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wanted {
    is_from_end: bool,
    lines: u64,
    /// Bytes needed in addition to `lines`.
    bytes: u64,
    pub focus: Focus,
}

/// If all of a text is wanted and that is too much to fetch, the piece that matters most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    Start,
    /// Nothing after this many lines is shown.
    FirstLines(u64),
    End,
}

impl Wanted {
    pub const ALL: Self =
        Self { is_from_end: false, lines: 0, bytes: u64::MAX, focus: Focus::Start };

    pub(crate) fn all(focus: Focus) -> Self {
        Self { focus, ..Self::ALL }
    }

    /// The first `bytes`, and the margin after them that masking needs.
    pub(crate) fn first(bytes: u64) -> Self {
        Self { bytes: bytes.saturating_add(MARGIN as u64), ..Self::ALL }
    }

    /// The last `lines`, and the margin before them that masking needs.
    pub(crate) fn last(lines: u64) -> Self {
        Self { is_from_end: true, lines, bytes: MARGIN as u64, focus: Focus::End }
    }

    /// Whether to gather the text backward from its end.
    pub fn is_from_end(&self) -> bool {
        self.is_from_end
    }

    /// How many bytes are still needed from the start.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// How many lines are still needed from the end.
    pub fn lines(&self) -> u64 {
        self.lines
    }

    pub fn is_met(&self) -> bool {
        (self.lines, self.bytes) == (0, 0)
    }

    /// Records that another piece has been gathered.
    pub fn subtract(&mut self, lines: u64, bytes: u64) {
        if self.lines == 0 {
            self.bytes = self.bytes.saturating_sub(bytes);
        }
        self.lines = self.lines.saturating_sub(lines);
    }
}
