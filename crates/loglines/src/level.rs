//! The severity of a log entry.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    Trace,
    Debug,
    Info,
    Notice,
    Warn,
    Error,
    Fatal,
}

impl Level {
    /// From the least to the most severe.
    pub const ALL: [Self; 7] =
        [Self::Trace, Self::Debug, Self::Info, Self::Notice, Self::Warn, Self::Error, Self::Fatal];

    pub fn name(self) -> &'static str {
        ["trace", "debug", "info", "notice", "warn", "error", "fatal"][self as usize]
    }

    /// What [`Level::named`] takes for this level, in lower case, for a store that searches by it.
    pub fn spellings(self) -> impl Iterator<Item = &'static str> {
        let spellings = [
            "trace trc verbose vrb finer finest trace1 trace2 trace3 trace4 trace5 trace6 trace7 trace8",
            "debug dbg dbug debu fine",
            "info inf information",
            "notice",
            "warn warning wrn",
            "error err erro severe",
            "fatal ftl fata pani dpanic crit critical alert emerg emergency panic",
        ];
        spellings[self as usize].split(' ')
    }

    /// Takes any usual spelling, such as `WARNING` or `wrn`.
    pub fn named(word: &[u8]) -> Option<Self> {
        let mut lower = [0; 12];
        let lower = lower.get_mut(..word.len())?;
        lower.copy_from_slice(word);
        lower.make_ascii_lowercase();
        Some(match &*lower {
            b"trace" | b"trc" | b"verbose" | b"vrb" | b"finer" | b"finest" => Self::Trace,
            [b't', b'r', b'a', b'c', b'e', b'1'..=b'8'] => Self::Trace,
            b"debug" | b"dbg" | b"dbug" | b"debu" | b"fine" => Self::Debug,
            b"info" | b"inf" | b"information" => Self::Info,
            b"notice" => Self::Notice,
            b"warn" | b"warning" | b"wrn" => Self::Warn,
            b"error" | b"err" | b"erro" | b"severe" => Self::Error,
            b"fatal" | b"ftl" | b"fata" | b"pani" | b"dpanic" | b"crit" | b"critical"
            | b"alert" | b"emerg" | b"emergency" | b"panic" => Self::Fatal,
            _ => return None,
        })
    }

    /// The scales do not overlap: syslog's is 0 to 7, pino's 10 to 60, and Monolog's 100 to 600.
    pub fn from_number(number: u64) -> Self {
        match number {
            8..20 => Self::Trace,
            7 | 20..30 | 100..200 => Self::Debug,
            6 | 30..40 | 200..250 => Self::Info,
            5 | 250..300 => Self::Notice,
            4 | 40..50 | 300..400 => Self::Warn,
            3 | 50..60 | 400..500 => Self::Error,
            _ => Self::Fatal,
        }
    }

    /// Access logs have no levels, so the HTTP status stands in: `level=error` finds 5xx replies.
    pub fn from_http_status(status: i32) -> Self {
        match status {
            500..600 => Self::Error,
            400..500 => Self::Warn,
            _ => Self::Info,
        }
    }
}

/// How one format writes its levels, longest code first.
pub(crate) struct Codes(Vec<(&'static [u8], Option<Level>)>);

impl Codes {
    /// Takes a list such as `E=error WARN HINT=`. A level's name stands for itself, and a code
    /// without a level marks a line that adds to the entry before.
    pub(crate) fn new(list: &'static str) -> Self {
        let code = |item: &'static str| {
            let (code, name) = item.split_once('=').unwrap_or((item, item));
            let level = Level::named(name.as_bytes());
            assert!(level.is_some() || name.is_empty(), "{name} is no level");
            (code.as_bytes(), level)
        };
        let mut codes: Vec<_> = list.split_whitespace().map(code).collect();
        codes.sort_by_key(|(code, _)| std::cmp::Reverse(code.len()));
        Self(codes)
    }

    /// The level of the code that starts `text`, and the text after the code.
    pub(crate) fn strip_from<'a>(&self, text: &'a [u8]) -> Option<(Option<Level>, &'a [u8])> {
        let mut codes = self.0.iter().filter(|(code, _)| code.first() == text.first());
        codes.find_map(|(code, level)| Some((*level, text.strip_prefix(*code)?)))
    }

    pub(crate) fn has_byte(&self, byte: u8) -> bool {
        self.0.iter().any(|(code, _)| code.contains(&byte))
    }
}
