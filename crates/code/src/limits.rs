//! Which files are refused, and when work on one is given up.

use std::cell::Cell;
use std::fmt;
use std::time::{Duration, Instant};

/// The largest file that is parsed.
pub const MAX_BYTES: usize = 4 << 20;

/// Error recovery can take quadratic time.
const MAX_TIME: Duration = Duration::from_secs(10);

/// Each step of the parser takes 50 to 100 bytes of memory. Code needs two for every three bytes.
const MAX_STEPS: usize = 2_500_000;

pub(crate) const MAX_DEFINITIONS: usize = 100_000;

/// How many definitions may enclose one.
pub(crate) const MAX_DEPTH: usize = 100;

/// The lexer gets this much text at a time.
pub(crate) const CHUNK_BYTES: usize = 16 << 10;

/// A line that nobody would write, unless it holds data.
const LONG_LINE: usize = 1000;

/// Why a file was not parsed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    TooLarge,
    Minified,
    /// Its lines end as on the classic Mac OS, so to every view it is one line.
    CarriageReturns,
    /// It takes far more work to parse than code of its size.
    TooComplex,
    /// The time ran out. Unlike the reasons above, this also depends on the machine's load.
    TooSlow,
    /// `should_stop` said so.
    Stopped,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => write!(f, "it is larger than {} MiB", MAX_BYTES >> 20),
            Self::Minified => f.write_str("it is minified"),
            Self::CarriageReturns => f.write_str("its lines end in carriage returns alone"),
            Self::TooComplex => f.write_str("its syntax is too dense, deep or broken to parse"),
            Self::TooSlow => write!(f, "parsing it takes over {} seconds", MAX_TIME.as_secs()),
            Self::Stopped => f.write_str("parsing was stopped"),
        }
    }
}

impl std::error::Error for Refusal {}

pub(crate) fn admit(text: &str) -> Result<(), Refusal> {
    if text.len() > MAX_BYTES {
        return Err(Refusal::TooLarge);
    }
    if !text.contains('\n') && text.trim_end().contains('\r') {
        return Err(Refusal::CarriageReturns);
    }
    let packed: usize = text.lines().filter(|line| is_packed(line)).map(str::len).sum();
    if packed > text.len() / 2 { Err(Refusal::Minified) } else { Ok(()) }
}

/// Brackets tell packed code from one long literal in a file that is otherwise readable.
fn is_packed(line: &str) -> bool {
    let brackets = || memchr::memchr3_iter(b'(', b'{', b'[', line.as_bytes()).count();
    line.len() > LONG_LINE && brackets() > line.len() / 100
}

/// Tree-sitter frees an ambiguous parse by recursion, at worst a frame for each token. Only what it
/// uses of this stack takes memory.
pub(crate) fn stack_bytes(text_bytes: usize) -> usize {
    (256 << 10) + 128 * text_bytes.min(MAX_STEPS)
}

/// Ends the work on a file when the caller says so, or after [`MAX_TIME`].
pub(crate) struct Cancel<'a> {
    should_stop: &'a dyn Fn() -> bool,
    deadline: Instant,
}

impl<'a> Cancel<'a> {
    pub(crate) fn new(should_stop: &'a dyn Fn() -> bool) -> Self {
        Self { should_stop, deadline: Instant::now() + MAX_TIME }
    }

    pub(crate) fn check(&self) -> Result<(), Refusal> {
        if (self.should_stop)() {
            return Err(Refusal::Stopped);
        }
        if Instant::now() > self.deadline { Err(Refusal::TooSlow) } else { Ok(()) }
    }

    /// For loops whose steps are cheaper than a check.
    pub(crate) fn check_at(&self, step: usize) -> Result<(), Refusal> {
        if step.is_multiple_of(4096) { self.check() } else { Ok(()) }
    }
}

/// The work that the parser may still do on one file.
pub(crate) struct Budget<'a> {
    cancel: &'a Cancel<'a>,
    steps: Cell<usize>,
    chunks: Cell<usize>,
    outcome: Cell<Result<(), Refusal>>,
}

impl<'a> Budget<'a> {
    pub(crate) fn new(bytes: usize, cancel: &'a Cancel<'a>) -> Self {
        // Code is read a few times over. Comments that never close are read once for each.
        let chunks = 4096 + 32 * bytes / CHUNK_BYTES;
        Self { cancel, steps: MAX_STEPS.into(), chunks: chunks.into(), outcome: Ok(()).into() }
    }

    /// Tree-sitter reports every hundredth step.
    pub(crate) fn spend_steps(&self) -> bool {
        self.spend(&self.steps, 100)
    }

    pub(crate) fn spend_chunk(&self) -> bool {
        self.spend(&self.chunks, 1)
    }

    pub(crate) fn outcome(&self) -> Result<(), Refusal> {
        self.outcome.get()
    }

    /// Whether to go on.
    fn spend(&self, left: &Cell<usize>, amount: usize) -> bool {
        left.set(left.get().saturating_sub(amount));
        let check = || if left.get() == 0 { Err(Refusal::TooComplex) } else { self.cancel.check() };
        self.outcome.set(self.outcome().and_then(|()| check()));
        self.outcome().is_ok()
    }
}
