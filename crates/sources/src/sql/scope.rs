//! `tables` and `hide`. This is the only place that decides what is visible.

use regex::Regex;
use resourcery_core::{Error, Result, nearest};

use super::Settings;
use super::table::{Column, Name, Table};

pub(super) struct Scope {
    tables: Option<Vec<Pattern>>,
    hidden: Vec<Hidden>,
}

/// One entry of `hide`.
struct Hidden {
    table: Pattern,
    column: Pattern,
}

/// A name in any letter case, in which `*` is any text.
struct Pattern {
    text: String,
    whole: Regex,
}

impl Pattern {
    fn new(key: &str, text: &str) -> Result<Self> {
        let text = text.trim();
        let pieces: Vec<String> = text.split('*').map(regex::escape).collect();
        let whole = Regex::new(&format!("(?is)^{}$", pieces.join(".*")))
            .map_err(|_| Error::invalid(format!("`{key}` has a name that is too long")))?;
        Ok(Self { text: text.to_owned(), whole })
    }

    fn names(&self, name: &Name) -> bool {
        self.whole.is_match(&name.label) || self.whole.is_match(&name.qualified())
    }

    /// In any schema, since which one is the default depends on the account and the URL.
    fn covers(&self, name: &Name) -> bool {
        self.names(name) || self.whole.is_match(&name.table)
    }

    /// Whether SQL may refer to something that matches.
    fn is_in(&self, sql: &str) -> bool {
        mentions(sql, &self.text)
            || sql.split(|letter| !is_in_word(letter)).any(|word| self.whole.is_match(word))
    }
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Whether `name` stands in `sql` other than as part of a longer word. Quotes do not count, since a
/// name that holds one has it doubled.
fn mentions(sql: &str, name: &str) -> bool {
    let plain = |text: &str| text.to_lowercase().replace(['"', '`', '\''], " ").replace("  ", " ");
    let (sql, name) = (plain(sql), plain(name));
    sql.match_indices(&name).any(|(at, _)| {
        !sql[..at].ends_with(is_in_word) && !sql[at + name.len()..].starts_with(is_in_word)
    })
}

/// Whether `sql` has a `*` that stands for columns.
fn selects_all(sql: &str) -> bool {
    sql.split('*').skip(1).any(|after| {
        let after = after.trim_start().to_lowercase();
        after.starts_with([',', '-', '/']) || after.starts_with("from")
    }) || sql.contains(".*")
}

impl Scope {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        let hidden = |entry: &String| {
            let is_whole = |(table, column): &(&str, &str)| !table.is_empty() && !column.is_empty();
            let (table, column) = entry.rsplit_once('.').filter(is_whole).ok_or_else(|| {
                Error::invalid(format!(
                    "`hide` takes TABLE.COLUMN, but has `{entry}`; for every table, write `*.{entry}`"
                ))
            })?;
            Ok(Hidden {
                table: Pattern::new("hide", table)?,
                column: Pattern::new("hide", column)?,
            })
        };
        let allowed =
            |names: &Vec<String>| names.iter().map(|name| Pattern::new("tables", name)).collect();
        Ok(Self {
            tables: settings.tables.as_ref().map(allowed).transpose()?,
            hidden: settings.hide.iter().map(hidden).collect::<Result<_>>()?,
        })
    }

    pub(super) fn is_narrowed(&self) -> bool {
        self.tables.is_some() || self.hides_columns()
    }

    pub(super) fn hides_columns(&self) -> bool {
        !self.hidden.is_empty()
    }

    pub(super) fn allows(&self, name: &Name) -> bool {
        self.tables.as_ref().is_none_or(|tables| tables.iter().any(|table| table.names(name)))
    }

    /// Whether `tables` asks for this very one, which settles any doubt about a view.
    pub(super) fn insists_on(&self, name: &Name) -> bool {
        self.tables.iter().flatten().any(|table| !table.text.contains('*') && table.names(name))
    }

    /// The hidden columns of a table. What shows the rows of other tables may have any of them.
    fn hidden_in(&self, name: &Name) -> impl Iterator<Item = &Pattern> {
        let is_derived = name.is_defined_by_query() || name.has_parent || name.has_heirs;
        let entries =
            self.hidden.iter().filter(move |entry| is_derived || entry.table.covers(name));
        entries.map(|entry| &entry.column)
    }

    pub(super) fn hides(&self, name: &Name, column: &str) -> bool {
        self.hidden_in(name).any(|hidden| hidden.whole.is_match(column))
    }

    /// Whether a column is generated from one that is hidden, or from we cannot tell what.
    pub(super) fn hides_generated(&self, name: &Name, column: &Column) -> bool {
        match column.default.as_deref().and_then(|default| default.strip_prefix("generated")) {
            Some("") => self
                .hidden
                .iter()
                .any(|entry| !entry.table.text.contains('*') && entry.table.covers(name)),
            Some(expression) => self.is_hidden_in(name, expression),
            None => false,
        }
    }

    /// Whether a column of a declared query has the name of one that is hidden in a table it uses.
    pub(super) fn hides_in_query(&self, sql: &str, column: &str) -> bool {
        self.hidden.iter().any(|entry| {
            let table = entry.table.text.rsplit('.').next().unwrap_or_default();
            entry.column.whole.is_match(column) && (table.contains('*') || mentions(sql, table))
        })
    }

    /// Whether an expression in the definition of a table refers to one of its hidden columns.
    pub(super) fn is_hidden_in(&self, name: &Name, expression: &str) -> bool {
        self.hidden_in(name).any(|hidden| hidden.is_in(expression))
    }

    /// The views that may show a hidden column, under any name and through any other view. A view
    /// whose definition cannot be read is one.
    pub(super) fn leaking<'a>(&self, all: &[Name], views: &[(&'a Name, String)]) -> Vec<&'a Name> {
        let guarded: Vec<(&Hidden, &Name)> = (self.hidden.iter())
            .flat_map(|entry| {
                all.iter().filter(|name| entry.table.covers(name)).map(move |name| (entry, name))
            })
            .collect();
        let uses_hidden = |view: &Name, sql: &str| {
            let takes_all = selects_all(sql);
            let mut entries =
                self.hidden.iter().filter(|entry| takes_all || entry.column.is_in(sql));
            entries.any(|entry| {
                let mut tables = guarded.iter().filter(|(own, _)| std::ptr::eq(*own, entry));
                tables.any(|(_, table)| *table != view && mentions(sql, &table.table))
            })
        };
        let (mut leaking, mut rest): (Vec<_>, Vec<_>) =
            views.iter().partition(|(view, sql)| sql.is_empty() || uses_hidden(view, sql));
        let mut next = 0;
        while let Some((view, _)) = leaking.get(next).copied() {
            leaking.extend(rest.extract_if(.., |(_, sql)| mentions(sql, &view.table)));
            next += 1;
        }
        leaking.into_iter().map(|(view, _)| *view).collect()
    }

    /// Fails if an entry matches none of `all`. A slip in `hide` would show what it should not.
    pub(super) fn check(&self, all: &[Table]) -> Result<()> {
        let unmatched = |key: &str, text: String, known: Vec<String>| {
            let near = nearest(&text, known.iter().map(String::as_str));
            let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            Err(Error::invalid(format!("`{key}` names `{text}`, which the database lacks{hint}")))
        };
        for pattern in self.tables.iter().flatten() {
            if !all.iter().any(|table| pattern.names(&table.name)) {
                let labels = all.iter().map(|table| table.name.label.clone());
                return unmatched("tables", pattern.text.clone(), labels.collect());
            }
        }
        let columns = || {
            all.iter()
                .flat_map(|table| table.columns.iter().map(|column| (&table.name, &column.name)))
        };
        for Hidden { table, column } in &self.hidden {
            if !columns().any(|(name, own)| table.covers(name) && column.whole.is_match(own)) {
                let known = columns().map(|(name, own)| format!("{}.{own}", name.label));
                return unmatched(
                    "hide",
                    format!("{}.{}", table.text, column.text),
                    known.collect(),
                );
            }
        }
        Ok(())
    }
}
