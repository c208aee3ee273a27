//! Messages for people, on standard error.

use std::fmt;

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

use super::style::{ERROR, WARNING};

/// `RESOURCERY_LOG=debug`, or `rmcp=trace`, shows what our dependencies have to say too.
pub(super) fn init() {
    let asked = std::env::var("RESOURCERY_LOG").ok().and_then(|filter| filter.parse().ok());
    let filter: Targets = asked.unwrap_or_default();
    let ours =
        filter.default_level().map_or(Level::INFO.into(), |level| level.max(Level::ERROR.into()));
    let output =
        tracing_subscriber::fmt::layer().with_writer(anstream::stderr).log_internal_errors(false);
    let output = match std::env::var("RESOURCERY_LOG_FORMAT")
        .is_ok_and(|format| format.eq_ignore_ascii_case("json"))
    {
        true => output.json().flatten_event(true).boxed(),
        false => output.event_format(Plain).boxed(),
    };
    let names_ours = filter.iter().any(|(target, _)| target == "resourcery");
    let filter = if names_ours { filter } else { filter.with_target("resourcery", ours) };
    tracing_subscriber::registry().with(output).with(filter).init();
}

/// `warning: …`, as compilers write it.
struct Plain;

impl<S, N> FormatEvent<S, N> for Plain
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        match *event.metadata().level() {
            Level::ERROR => write!(writer, "{ERROR}error:{ERROR:#} ")?,
            Level::WARN => write!(writer, "{WARNING}warning:{WARNING:#} ")?,
            Level::INFO => {}
            _ => write!(writer, "{}: ", event.metadata().target())?,
        }
        context.format_fields(writer.by_ref(), event)?;
        writeln!(writer)
    }
}
