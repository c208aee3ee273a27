//! From each pattern of a log to the URI of its entries.

use super::data::Table;
use crate::Uri;

const VARIABLE: &str = "<*>";
/// Each more exact pattern that is left out makes the URI longer.
const MAX_EXCLUDED: usize = 10;

/// One URI for each row, if `uri` asks for patterns. Without `has_entries`, the text has no
/// `message` column, so the URIs search its lines.
pub(super) fn entry_uris(table: &Table, uri: &Uri, has_entries: bool) -> Vec<String> {
    let asks = uri.query().iter().any(|(name, value)| name == "as" && value == "patterns");
    let Some(patterns) = table.cells("pattern").filter(|_| asks) else { return Vec::new() };
    let (levels, examples) = (table.cells("level"), table.cells("example"));
    let base = uri.without(|name| matches!(name, "as" | "columns" | "where" | "order" | "limit"));
    let text_of = |row: usize| patterns[row].unwrap_or_default();
    let level_of = |row: usize| levels.as_ref().map(|levels| levels[row]);
    let like = |row: usize| like(text_of(row), examples.as_ref().and_then(|all| all[row]));

    let uri_of = |row: usize| {
        if !has_entries {
            return base.without(|name| name == "grep").with_param("grep", &regex(text_of(row)));
        }
        let is_more_exact = |other: &usize| {
            let (own, text) = (text_of(row), text_of(*other));
            level_of(*other) == level_of(row) && starts_like(text, own) && !starts_like(own, text)
        };
        let level = level_of(row)
            .map(|level| level.map_or("level.null".into(), |it| format!("level.eq.{it}")));
        let others = (0..patterns.len()).filter(is_more_exact).take(MAX_EXCLUDED);
        let filters = level.into_iter().chain([format!("message.like.{}", like(row))]);
        let filters =
            filters.chain(others.map(|other| format!("message.not.like.{}", like(other))));
        filters.fold(base.clone(), |uri, filter| uri.with_param("where", &filter))
    };
    (0..patterns.len()).map(|row| uri_of(row).to_string()).collect()
}

fn starts_like(text: &str, pattern: &str) -> bool {
    let mut pieces = pattern.split(VARIABLE);
    let rest = pieces.next().and_then(|first| text.strip_prefix(first));
    rest.and_then(|rest| pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}

/// It ends in `*`, since a stack trace may follow the message.
fn like(pattern: &str, example: Option<&str>) -> String {
    // A pattern has one space where its messages may have several, or a tab.
    let is_exact = |piece| example.is_some_and(|example| example.contains(piece));
    let pieces = pattern.split(VARIABLE).map(|piece| {
        let escaped = ['\\', '*', '%', '_'].iter().fold(piece.to_owned(), |text, special| {
            text.replace(*special, &format!("\\{special}"))
        });
        if is_exact(piece) { escaped } else { escaped.replace(' ', "*") }
    });
    Vec::from_iter(pieces).join("*") + if pattern.ends_with(VARIABLE) { "" } else { "*" }
}

/// In JSON, a quote and a backslash have a backslash before them.
fn regex(pattern: &str) -> String {
    let piece = |text| {
        regex::escape(text).replace(r"\\", r"\\+").replace('"', r#"\\?""#).replace(' ', r"\s+")
    };
    Vec::from_iter(pattern.split(VARIABLE).map(piece)).join(".*")
}
