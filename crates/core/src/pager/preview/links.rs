//! Links from a resource to its other views. The page need not know which parameters go together.

use serde::Serialize;

use super::View;
use crate::Uri;
use crate::views::is_view_parameter;

/// How many lines the tail of a log has.
const TAIL: &str = "500";
/// The parameters that say how to read a file, which every view of it needs.
const READING: [&str; 3] = ["encoding", "dates", "decimal"];
/// The parameters that choose the entries of a log.
const CHOOSING: [&str; 2] = ["grep", "omit"];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Link {
    label: String,
    uri: String,
    is_current: bool,
    /// In an outline, how many entries enclose this one.
    depth: usize,
}

/// The URI that was read.
#[derive(Clone, Copy)]
pub(super) struct Links<'a>(pub(super) &'a Uri);

impl<'a> Links<'a> {
    fn get(self, name: &str) -> Option<&'a str> {
        self.0.query().iter().find(|(own, _)| own == name).map(|(_, value)| &**value)
    }

    /// The URI without its views, apart from those that are `kept`.
    fn only(self, kept: &[&str]) -> Uri {
        self.0.without(|name| {
            is_view_parameter(name) && !READING.contains(&name) && !kept.contains(&name)
        })
    }

    fn to(self, label: String, base: Uri, name: &str, value: &str) -> Link {
        let uri = base.without(|own| own == name).with_param(name, value).to_string();
        Link { label, uri, is_current: self.get(name) == Some(value), depth: 0 }
    }

    /// A link to `as=view`. A view of rows keeps the question.
    pub(super) fn view(self, view: &str) -> Link {
        let base = match view {
            "stats" | "table" if self.get("lines").or(self.get("grep")).is_none() => self.0.clone(),
            "text" => self.only(&["sheet"]),
            _ => self.only(&[]),
        };
        self.to(format!("as={view}"), base, "as", view)
    }

    pub(super) fn sheet(self, name: &str) -> Link {
        self.to(name.to_owned(), self.only(&[]), "sheet", name)
    }

    pub(super) fn piece(self, label: String, depth: usize, (name, value): View) -> Link {
        Link { depth, ..self.to(label, self.only(&["as", "sheet"]), name, &value) }
    }

    /// The entries of a log that the URI chooses before any `tail`, for a question about them.
    pub(super) fn entries(self, has_entries: bool) -> Uri {
        let is_patterns = self.get("as") == Some("patterns");
        let filters = self.0.query().iter().filter(|(name, _)| name == "where" && !is_patterns);
        // A filter on an aggregate chooses groups, and not entries.
        let is_of_groups = |filter: &str| {
            let function = filter.split_once('(').map_or("", |(name, _)| name);
            crate::content::table::is_aggregate(function)
        };
        let base = self.only(if has_entries { &CHOOSING } else { &[] });
        filters
            .filter(|(_, filter)| !is_of_groups(filter))
            .fold(base, |uri, (name, filter)| uri.with_param(name, filter))
    }

    pub(super) fn of_log(self, is_stream: bool, has_entries: bool) -> Vec<Link> {
        let to =
            |label: &str, name, value| self.to(label.to_owned(), self.only(&CHOOSING), name, value);
        let is_table = self.get("as") != Some("patterns")
            && ["as", "columns", "where", "order", "limit"]
                .iter()
                .any(|name| self.get(name).is_some());
        let table = self.to("Table".to_owned(), self.entries(has_entries), "as", "table");
        let levels = ["warn", "error"].into_iter().filter(|_| is_stream);
        let levels =
            levels.map(|level| self.to(format!("level={level}"), self.0.clone(), "level", level));
        let views = [
            to("Tail", "tail", TAIL),
            to("From the start", "lines", "1-"),
            Link { is_current: is_table, ..table },
            to("Patterns", "as", "patterns"),
        ];
        views.into_iter().chain(levels).collect()
    }
}
