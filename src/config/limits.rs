//! `[limits]`, and parsers for values such as "512 KiB", "30s" and "100/s".

use std::time::Duration;

use resourcery_core::{Limits, Problem, Refresh, parse_duration};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::document::Table;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Keys {
    /// Maximum text in one part of a read, such as "512 KiB".
    read: Option<Size>,
    /// Maximum size of one tool result.
    tool: Option<Size>,
    /// Maximum binary content in one read.
    blob: Option<Size>,
    /// Maximum entries across all pages of the resource list, or "all".
    listed: Option<Count>,
    /// How long one request may take, such as "30s".
    timeout: Option<Time>,
    /// Maximum total size of the cache.
    cache: Option<Size>,
    /// Maximum size of one HTTP request body.
    body: Option<Size>,
    /// Maximum total content of the HTTP replies that are waiting to be sent.
    unsent: Option<Size>,
    /// Maximum rate of HTTP requests per caller, such as "100/s".
    rate: Option<Rate>,
    /// Maximum HTTP requests in flight per caller.
    concurrent: Option<Count>,
    /// Maximum subscriptions per caller.
    subscriptions: Option<Count>,
}

pub(super) fn read(table: Table) -> Result<Limits, Problem> {
    let keys: Keys = table.clone().decode(&[])?;
    let defaults = Limits::default();
    let limits = Limits {
        read: keys.read.map_or(defaults.read, |size| size.0),
        tool: keys.tool.map_or(defaults.tool, |size| size.0),
        blob: keys.blob.map_or(defaults.blob, |size| size.0),
        listed: keys.listed.map_or(defaults.listed, |count| count.0),
        timeout: keys.timeout.map_or(defaults.timeout, |time| time.0),
        cache: keys.cache.map_or(defaults.cache, |size| size.0),
        body: keys.body.map_or(defaults.body, |size| size.0),
        unsent: keys.unsent.map_or(defaults.unsent, |size| size.0),
        rate: keys.rate.map(|Rate(count, period)| (count, period)),
        concurrent: keys.concurrent.map_or(defaults.concurrent, |count| count.0),
        subscriptions: keys.subscriptions.map_or(defaults.subscriptions, |count| count.0),
    };
    limits.check().map_err(|(key, message)| table.error(key, message))?;
    Ok(limits)
}

/// The keys `cache` and `poll` of a source or a resource.
pub(super) fn refresh(cache: Option<Time>, poll: Option<Time>) -> Refresh {
    Refresh { cache: cache.map(|time| time.0), poll: poll.map(|time| time.0) }
}

/// A number may arrive as a string, since `${VAR}` always expands to a string.
fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned())
}

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(extend("type" = ["string", "integer"]))]
struct Size(usize);

impl TryFrom<Value> for Size {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let size = as_text(&value)
            .parse::<bytesize::ByteSize>()
            .ok()
            .and_then(|size| size.as_u64().try_into().ok());
        size.map(Self)
            .ok_or_else(|| format!("{value} is not a size such as \"512 KiB\" or \"10 MB\""))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(extend("type" = ["string", "integer"]))]
struct Count(usize);

impl TryFrom<Value> for Count {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match as_text(&value) {
            all if all.eq_ignore_ascii_case("all") => Ok(Self(usize::MAX)),
            text => text
                .parse()
                .map(Self)
                .map_err(|_| format!("{value} is neither a whole number nor \"all\"")),
        }
    }
}

/// A request count and its period, such as "600/min". A bare number means per second.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(extend("type" = ["string", "integer"]))]
struct Rate(u32, Duration);

impl TryFrom<Value> for Rate {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let text = as_text(&value).replace(" per ", "/");
        let (count, period) = text
            .split_once('/')
            .map_or((text.as_str(), "s"), |(count, period)| (count.trim(), period.trim()));
        let period = Time::try_from(Value::from(period))
            .or_else(|_| Time::try_from(Value::from(format!("1{period}"))));
        let rate = count
            .parse()
            .ok()
            .zip(period.ok())
            .map(|(count, period)| Self(count, period.0.min(Refresh::MAX)));
        rate.ok_or_else(|| format!("{value} is not a rate such as \"100/s\" or \"600/min\""))
    }
}

/// A duration above zero.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(extend("type" = ["string", "integer"]))]
pub(super) struct Time(Duration);

impl TryFrom<Value> for Time {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        parse_duration(&as_text(&value)).map(Self).ok_or_else(|| {
            format!("{value} is not a duration above zero, such as \"500ms\", \"30s\" or \"5m\"")
        })
    }
}
