//! The keys that hold a time, a level or a message in JSON and logfmt lines.

use crate::formats::{MACOS, MONGODB, POSTGRES};
use crate::level::Level::{self, Debug, Error, Fatal, Info, Notice, Warn};

/// In any letter case. Of several in one JSON line, the first in this list counts.
pub const MESSAGE_KEYS: [&str; 9] = [
    "msg",
    "message",
    "@message",
    "@m",
    "@mt",
    "short_message",
    "textPayload",
    "eventMessage",
    "event",
];

/// How a key of a JSON entry tells its level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LevelKey {
    /// A level's name or number.
    Level,
    /// Only reading the whole entry tells.
    Other,
    HttpStatus,
}

/// For a store of JSON entries with these dotted names: those that tell a level, best first.
pub fn level_keys<'a>(names: &[&'a str]) -> Vec<(&'a str, LevelKey)> {
    let mut found = Vec::new();
    for key in KEYS {
        let kind = match (key.role, key.scope) {
            (Role::Time, _) => continue,
            (_, Scope::FirstKey(first))
                if !names.iter().any(|name| name.split('.').next() == Some(first)) =>
            {
                continue;
            }
            (Role::Level, _) => LevelKey::Level,
            (Role::Status, _) => LevelKey::HttpStatus,
            _ => LevelKey::Other,
        };
        for path in key.names.split(' ').map(|path| path.replace('/', ".")) {
            let is_same = |name: &&&str| match key.scope {
                Scope::Anywhere => name.eq_ignore_ascii_case(&path),
                _ => **name == path,
            };
            found.extend(names.iter().filter(is_same).map(|name| (*name, kind)));
        }
    }
    found.sort_by_key(|(_, kind)| *kind);
    found
}

/// Whether `name` is a key that JSON entries keep their time in.
pub fn is_time_key(name: &str) -> bool {
    let keys = KEYS.iter().filter(|key| matches!(key.role, Role::Time));
    keys.flat_map(|key| key.names.split(' ')).any(|own| own.eq_ignore_ascii_case(name))
}

pub(crate) struct Key {
    /// Names, separated by spaces. `a/b` is the key `b` within the value of `a`.
    pub(crate) names: &'static str,
    pub(crate) role: Role,
    pub(crate) scope: Scope,
    /// The list of a [`Role::Code`].
    pub(crate) codes: &'static str,
    /// A line from 09:30 UTC on 2024-01-15, written at UTC+1, and its level.
    #[cfg_attr(not(test), expect(dead_code))]
    pub(crate) sample: (Level, &'static str),
}

#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// A timestamp, or Unix time.
    Time,
    /// A level's name or number.
    Level,
    /// One of the row's codes.
    Code,
    PythonLevel,
    /// An HTTP status.
    Status,
    /// Whatever its value, the key means this level.
    Implies(Level),
    /// A line that a program wrote.
    Wrapped,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    /// In JSON and logfmt, in any case.
    Anywhere,
    Json,
    /// In a JSON object that starts with this key.
    FirstKey(&'static str),
    /// In a JSON object that has no other key for the purpose.
    Spare,
}

const fn key(
    names: &'static str,
    role: Role,
    scope: Scope,
    level: Level,
    sample: &'static str,
) -> Key {
    Key { names, role, scope, codes: "", sample: (level, sample) }
}

impl Key {
    const fn codes(self, codes: &'static str) -> Self {
        Self { codes, ..self }
    }
}

#[rustfmt::skip]
pub(crate) static KEYS: &[Key] = &[
    // Nextcloud, whose numbers are not syslog's.
    key("level", Role::Code, Scope::FirstKey("reqId"),
        Info, r#"{"reqId":"a1","level":1,"time":"2024-01-15T09:30:00+00:00","app":"files"}"#)
        .codes("0=debug 1=info 2=warn 3=error 4=fatal"),
    // Most libraries.
    key("time ts timestamp @timestamp @t t date datetime asctime", Role::Time, Scope::Anywhere,
        Debug, "ts=1705311000.25 lvl=dbug"),
    key("level lvl severity levelname level_name log.level loglevel @l", Role::Level, Scope::Anywhere,
        Error, r#"{"level":50,"time":1705311000000,"msg":"x"}"#),
    // Python.
    key("levelno", Role::PythonLevel, Scope::Json,
        Warn, r#"{"asctime": "2024-01-15 10:30:00,001", "levelno": 30}"#),
    // Docker's files.
    key("log", Role::Wrapped, Scope::Json,
        Error, r#"{"log":"ERROR boom\n","stream":"stderr","time":"2024-01-15T09:30:00.1Z"}"#),
    // MongoDB.
    key("t/$date", Role::Time, Scope::Json,
        Warn, r#"{"t":{"$date":"2024-01-15T09:30:00.123+00:00"},"s":"W","c":"NETWORK"}"#),
    key("s", Role::Code, Scope::FirstKey("t"),
        Debug, r#"{"t":{"$date":"2024-01-15T10:30:00.123+01:00"},"s":"D2","c":"QUERY"}"#)
        .codes(MONGODB),
    // journalctl -o json.
    key("__REALTIME_TIMESTAMP", Role::Time, Scope::Spare,
        Error, r#"{"__REALTIME_TIMESTAMP":"1705311000000000","PRIORITY":"3","MESSAGE":"x"}"#),
    key("PRIORITY", Role::Level, Scope::Spare,
        Notice, r#"{"PRIORITY":"5","_PID":"1","__REALTIME_TIMESTAMP":"1705311000000123"}"#),
    // PostgreSQL's jsonlog.
    key("error_severity", Role::Code, Scope::Spare,
        Info, r#"{"timestamp":"2024-01-15 11:30:00.123 EET","pid":7,"error_severity":"LOG"}"#)
        .codes(POSTGRES),
    // Log4j's JsonLayout.
    key("instant/epochSecond timeMillis", Role::Time, Scope::Spare,
        Warn, r#"{"instant":{"epochSecond":1705311000,"nanoOfSecond":5},"level":"WARN"}"#),
    // Loguru.
    key("record/time/timestamp", Role::Time, Scope::Spare,
        Info, r#"{"text":"x","record":{"level":{"no":25},"time":{"timestamp":1705311000.1}}}"#),
    key("record/level/no", Role::PythonLevel, Scope::Spare,
        Fatal, r#"{"text":"x","record":{"level":{"no":50},"time":{"timestamp":1705311000.1}}}"#),
    // OpenTelemetry, and Google Cloud's agents.
    key("timeUnixNano timestamp_ns timestamp/seconds", Role::Time, Scope::Spare,
        Error, r#"{"timestamp":{"seconds":1705311000,"nanos":0},"severity":"ERROR"}"#),
    key("severityText SeverityText severity_text", Role::Level, Scope::Spare,
        Warn, r#"{"timeUnixNano":"1705311000000000000","severityText":"WARN"}"#),
    // HashiCorp's programs, and zap in development.
    key("@level L", Role::Level, Scope::Spare,
        Warn, r#"{"@level":"warn","@message":"x","@timestamp":"2024-01-15T09:30:00.000001Z"}"#),
    // Serilog's compact format leaves out the usual level.
    key("@mt @m", Role::Implies(Info), Scope::Spare,
        Info, r#"{"@t":"2024-01-15T09:30:00.1234567Z","@mt":"Paid {Sum}","Sum":5}"#),
    // macOS: log show --style ndjson.
    key("messageType", Role::Code, Scope::Spare,
        Fatal, r#"{"messageType":"Fault","timestamp":"2024-01-15 01:30:00.000001-0800"}"#)
        .codes(MACOS),
    // The access logs of nginx, Envoy, Cloudflare and Kubernetes, and AWS CloudTrail.
    key("time_local time_iso8601 start_time EdgeStartTimestamp requestReceivedTimestamp eventTime",
        Role::Time, Scope::Spare,
        Error, r#"{"time_local":"15/Jan/2024:09:30:00 +0000","request":"GET /","status":"502"}"#),
    key("status response_code EdgeResponseStatus responseStatus/code", Role::Status, Scope::Spare,
        Warn, r#"{"response_code":404,"start_time":"2024-01-15T09:30:00.123Z","path":"/"}"#),
];
