//! What a resource is apart from the part on screen, which decides the controls around that part.

use resourcery_code::Kind;
use resourcery_json::{children, unquote};
use serde::Serialize;

use super::links::{Link, Links};
use crate::masked::{Context, Masked, MaskedCode, MaskedDocument, MaskedFile};
use crate::views::{Needs, Plan};
use crate::{FormatKind, Result};

const MAX_OUTLINE_ENTRIES: usize = 2000;
/// Markdown is parsed whole for its headings. A converted document is cached, and has no such limit.
const MAX_OUTLINED_BYTES: u64 = crate::limits::MAX_WHOLE as u64;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct About {
    views: Vec<Link>,
    sheets: Vec<Link>,
    outline: Vec<Link>,
    is_outline_cut: bool,
    log: Option<Log>,
    /// Whether it is a folder on this machine, whose map takes no download.
    is_local_folder: bool,
}

/// How to ask about the entries of a log.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Log {
    /// The URI to add a question to.
    entries: String,
    /// The column of times.
    time: Option<String>,
    /// Whether its rows have `level` and `message`. Those of a JSON Lines file have their own keys.
    has_entries: bool,
    /// Whether the URI takes `since`, `until` and `level`.
    is_stream: bool,
}

impl About {
    pub(super) fn has_entries(&self) -> bool {
        self.log.as_ref().is_some_and(|log| log.has_entries)
    }

    fn with_outline(mut self, mut entries: impl Iterator<Item = Link>) -> Self {
        self.outline = entries.by_ref().take(MAX_OUTLINE_ENTRIES).collect();
        self.is_outline_cut = entries.next().is_some();
        self
    }
}

#[derive(Clone, Copy)]
pub(super) struct Describer<'a> {
    pub(super) plan: &'a Plan,
    pub(super) links: Links<'a>,
}

impl Describer<'_> {
    /// Describes content that no view has changed. A file that cannot be opened offers nothing,
    /// and the read itself says why.
    pub(super) fn stored(self, content: &Masked, cx: &mut Context) -> About {
        match content {
            Masked::Bytes(file) => self.file(file, cx).unwrap_or_default(),
            Masked::Text(text) => match text.file() {
                Some(file) => self.file(file, cx).unwrap_or_default(),
                None => self.log(!self.plan.has_alias()),
            },
            Masked::Document(document) => About::default().with_outline(self.headings(document)),
            Masked::Table(table) if table.schema().wrapper.is_none() => self.views(&["stats"]),
            Masked::Json(_) => self.views(&["table", "outline"]),
            Masked::Folder(folder) => About {
                is_local_folder: folder.real_path().is_some(),
                ..self.views(&["table", "tree", "map", "stats"])
            },
            Masked::Table(_) | Masked::Code(_) | Masked::Tree(_) => About::default(),
        }
    }

    /// Describes the answer of an alias that has views.
    pub(super) fn answer(self, content: &Masked, cx: &mut Context) -> About {
        match content {
            Masked::Text(text) if text.excerpt().log_format.is_some() => self.log(false),
            Masked::Document(_) | Masked::Table(_) if self.plan.ends_with_alias_view() => {
                self.stored(content, cx)
            }
            _ => About::default(),
        }
    }

    fn views(self, names: &[&str]) -> About {
        About {
            views: names.iter().map(|name| self.links.view(name)).collect(),
            ..About::default()
        }
    }

    fn log(self, is_stream: bool) -> About {
        self.log_with(Some("time".to_owned()), true, is_stream)
    }

    fn log_with(self, time: Option<String>, has_entries: bool, is_stream: bool) -> About {
        let entries = self.links.entries(has_entries).to_string();
        let log = Some(Log { entries, time, has_entries, is_stream });
        About { log, views: self.links.of_log(is_stream, has_entries), ..About::default() }
    }

    fn json_log(self, file: &MaskedFile) -> Result<About> {
        let head = file.probe()?.text();
        let first = head.trim_start().lines().next().unwrap_or_default();
        let row = super::data::compact(first).unwrap_or_default();
        let mut keys = children(&row).filter_map(|member| member.key).map(unquote);
        let time = keys.find(|key| resourcery_loglines::is_time_key(key)).map(String::from);
        Ok(self.log_with(time, false, false))
    }

    fn file(self, file: &MaskedFile, cx: &mut Context) -> Result<About> {
        if self.plan.starts_with_meta() {
            return Ok(About::default());
        }
        let inner = file.decompressed(cx.formats, cx.cancel)?;
        let file = inner.as_ref().unwrap_or(file);
        if !file.has_stats() && file.is_log(cx.formats, cx.cancel)? {
            return Ok(self.log(false));
        } else if file.is_json_log(cx.formats, cx.cancel)? {
            return self.json_log(file);
        }
        let (sheets, document) = (file.sheets(cx)?, file.document_kind(cx.formats)?);
        let mut about = self.views(match (document, file.named_data_kind(cx.formats)?) {
            _ if !sheets.is_empty() => &["text", "meta"],
            (Some(FormatKind::Markup), _) => &["raw", "meta"],
            (None, Some(FormatKind::Table)) => &["stats", "raw", "meta"],
            (None, Some(_)) => &["table", "outline", "meta"],
            _ if file.has_stats() => &["stats"],
            _ => &["meta"],
        });
        about.sheets = sheets.iter().map(|name| self.links.sheet(name)).collect();
        if !self.plan.keeps_structure() || !sheets.is_empty() {
            return Ok(about);
        } else if let Some(language) = file.language()? {
            let Ok(code) = file.parse_code(language, cx.cancel) else { return Ok(about) };
            return Ok(about.with_outline(self.definitions(&code)));
        }
        let has_headings = match document {
            Some(_) => file.prefers_text() || self.plan.needs(Needs::Document),
            None => {
                file.size() <= MAX_OUTLINED_BYTES
                    && file.kind(&[FormatKind::Outlined], cx.formats)?.is_some()
            }
        };
        match has_headings {
            true => Ok(about.with_outline(self.headings(&file.open_document(cx)?))),
            false => Ok(about),
        }
    }

    /// By their lines, since a name may fit several definitions.
    fn definitions(self, code: &MaskedCode) -> impl Iterator<Item = Link> {
        code.shown().map(move |(index, one)| {
            let label = if one.kind == Kind::Impl { &one.signature } else { &one.name };
            let lines = format!("{}-{}", one.lines.start(), one.lines.end());
            let depth = code.ancestors(index).skip(1).take(16).count();
            self.links.piece(label.clone(), depth, ("lines", lines))
        })
    }

    /// The headings, or else the pages.
    fn headings(self, document: &MaskedDocument) -> impl Iterator<Item = Link> {
        let mut above = Vec::new();
        let headings = document.headings().map(move |heading| {
            above.retain(|level| *level < heading.level);
            above.push(heading.level);
            self.links.piece(
                heading.name.clone(),
                above.len() - 1,
                ("section", heading.name.clone()),
            )
        });
        let has_pages = document.is_whole() && document.headings().next().is_none();
        let pages = 1..=document.page_count().filter(|_| has_pages).unwrap_or(0);
        let page = move |number| {
            self.links.piece(format!("Page {number}"), 0, ("pages", format!("{number}")))
        };
        headings.chain(pages.map(page))
    }
}
