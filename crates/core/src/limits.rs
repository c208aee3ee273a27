//! Fixed and configurable limits.

use std::time::Duration;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// The longest URI, in bytes.
pub(crate) const MAX_URI: usize = 16 * KIB;
/// The most bytes held in memory as input to a further step, such as a view of a view.
pub(crate) const MAX_WHOLE: usize = 16 * MIB;
/// The largest document or image that is converted.
pub(crate) const MAX_DOCUMENT: usize = 256 * MIB;
/// The most that one file may unpack to.
pub(crate) const MAX_UNPACKED: u64 = 4096 * MIB as u64;
/// The longest line that `grep` searches.
pub(crate) const MAX_GREP_LINE: usize = 64 * MIB;
/// The most lines that `tail` returns.
pub(crate) const MAX_TAIL: u64 = 1_000_000;
/// The most lines of `context`.
pub(crate) const MAX_CONTEXT: u64 = 1000;
/// The maximum depth of a folder walk.
pub(crate) const MAX_DEPTH: usize = 128;
/// The maximum nesting of aliases and bundles.
pub(crate) const MAX_NESTING: usize = 16;
/// The most members of one bundle.
pub(crate) const MAX_MEMBERS: usize = 1000;
/// The most declared resources and sources that one read may consult.
pub(crate) const MAX_STEPS: usize = 5000;
/// The most threads that do blocking work for requests.
pub(crate) const MAX_THREADS: usize = 256;
/// The total memory for files that are being read whole.
pub(crate) const MAX_WORKING_MEMORY: usize = 1024 * MIB;
/// A body up to this size is read at once and rendered without leaving the async thread.
pub(crate) const SMALL_BODY: usize = 64 * KIB;

/// The limits under `[limits]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Bytes of text in one part of a read.
    pub read: usize,
    /// Bytes in one tool result.
    pub tool: usize,
    /// Bytes of binary content in one read.
    pub blob: usize,
    /// Entries in the resource list, across all pages.
    pub listed: usize,
    /// How long one request may take.
    pub timeout: Duration,
    /// Total bytes that `cache` may keep.
    pub cache: usize,
    /// Bytes in one HTTP request.
    pub body: usize,
    /// Total bytes of content in HTTP replies that are waiting to be sent.
    pub unsent: usize,
    /// HTTP requests that one caller may make per period. `None` means no limit.
    pub rate: Option<(u32, Duration)>,
    /// HTTP requests that one caller may have in flight.
    pub concurrent: usize,
    /// Subscriptions per caller. For anonymous callers, the limit is per session or stream.
    pub subscriptions: usize,
}

impl Limits {
    pub const MAX_WHOLE: usize = MAX_WHOLE;
    pub const MAX_DEPTH: usize = MAX_DEPTH;
    /// The minimum for `read` and `tool`: a part must hold at least a few characters.
    pub const MIN_PART: usize = 16;

    /// Fails with the config key and a message if a limit is too small to work.
    pub fn check(&self) -> Result<(), (&'static str, String)> {
        let minimums = [
            ("read", self.read, Self::MIN_PART),
            ("tool", self.tool, Self::MIN_PART),
            ("listed", self.listed, 1),
            ("body", self.body, 1),
            ("unsent", self.unsent, MIB),
            ("concurrent", self.concurrent, 1),
            ("rate", self.rate.map_or(1, |(count, _)| count as usize), 1),
        ];
        match minimums.into_iter().find(|(_, value, min)| value < min) {
            Some((key, _, min)) => Err((key, format!("the limit `{key}` must be at least {min}"))),
            None => Ok(()),
        }
    }

    pub fn read_budget(&self) -> Budget {
        Budget::new(self.read, self.blob)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            read: 512 * KIB,
            tool: 32 * KIB,
            blob: 10 * MIB,
            listed: 1000,
            timeout: Duration::from_secs(30),
            cache: 64 * MIB,
            body: 4 * MIB,
            unsent: 128 * MIB,
            rate: None,
            concurrent: 256,
            subscriptions: 10_000,
        }
    }
}

/// The size limits for one reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Budget {
    /// Bytes of text. Longer text comes in parts.
    pub text: usize,
    /// Bytes of binary content. More is refused.
    pub blob: usize,
    /// Set if the reply goes straight to a model. Documents are then converted by default, and
    /// images are scaled down to this many bytes.
    pub image: Option<usize>,
    /// Whether the reply goes to the explorer, which gets each text as typed content in JSON.
    pub is_preview: bool,
}

impl Budget {
    /// The budget for content that a further step needs in full.
    pub(crate) const WHOLE: Self = Self::new(MAX_WHOLE, MAX_WHOLE);

    /// A budget for content as it is, without conversion.
    pub const fn new(text: usize, blob: usize) -> Self {
        Self { text, blob, image: None, is_preview: false }
    }
}

/// Formats a size for people, such as `1.5 MiB`.
pub fn format_size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().iec().to_string().replace(".0 ", " ")
}
