//! Finding the database for a declared query or a caller's own.

use super::Catalog;
use crate::task::guarded;
use crate::{Backing, Database, Declared, Error, Mounted, Problem, Result, RowsPart, did_you_mean};

impl Catalog {
    /// The names of the sources that take statements from callers.
    pub fn query_sources(&self) -> Vec<&str> {
        let has_tool =
            |mounted: &&Mounted| mounted.source.database().is_some_and(Database::has_query_tool);
        self.sources()
            .filter(has_tool)
            .filter(|mounted| self.restricted_in(mounted).is_none())
            .map(|mounted| mounted.name.as_str())
            .collect()
    }

    /// The root of the source that a statement for `source` goes to.
    pub fn query_mount(&self, source: Option<&str>) -> Option<String> {
        let name = source.or_else(|| self.query_sources().first().copied())?;
        self.database(name).ok().map(|(mounted, _)| mounted.mount.to_string())
    }

    /// Runs a caller's statement. `source` may be left out where only one takes statements.
    pub async fn query(&self, source: Option<&str>, sql: &str, budget: usize) -> Result<RowsPart> {
        let known = self.query_sources();
        let name = match (source, known.as_slice()) {
            (None, [only]) => only,
            (None, _) => {
                return Err(Error::invalid(format!(
                    "`source` must be one of {}",
                    known.join(", ")
                )));
            }
            (Some(name), _) if known.contains(&name) => name,
            (Some(name), _) => {
                let hint = did_you_mean(name, &known);
                return Err(Error::invalid(format!("no source `{name}` takes queries; {hint}")));
            }
        };
        let (mounted, database) = self.database(name)?;
        let rows = guarded(self.limits.timeout, database.query(sql, budget)).await?;
        Ok(rows.masked(mounted.redact.then_some(&self.masker)))
    }

    pub(super) fn database(&self, name: &str) -> Result<(&Mounted, &dyn Database)> {
        let all = || {
            self.sources.iter().filter_map(|mounted| Some((mounted, mounted.source.database()?)))
        };
        all().find(|(mounted, _)| mounted.name == name).ok_or_else(|| {
            let known: Vec<&str> = all().map(|(mounted, _)| mounted.name.as_str()).collect();
            Error::invalid(format!(
                "there is no `sql` source `{name}`; {}",
                did_you_mean(name, &known)
            ))
        })
    }

    /// Why a declared query can never run, as far as can be told without connecting.
    pub(super) fn mistake_in_query(&self, declared: &Declared) -> Option<Problem> {
        let Backing::Sql(query) = &declared.backing else { return None };
        let known = declared.template.variables();
        let (key, message) = match self.database(&query.source) {
            Err(error) => ("source", error.to_string()),
            Ok((_, database)) => match database.variables(&query.sql) {
                Err(error) => ("sql", error.to_string()),
                Ok(used) => {
                    let name = used.iter().find(|name| !known.contains(&name.as_str()))?;
                    let hint = did_you_mean(name, &known);
                    ("sql", format!("the URI has no variable `{name}`; {hint}"))
                }
            },
        };
        Some(Problem::error(
            declared.origin.of(&[key]),
            format!("{}: {message}", declared.template),
        ))
    }
}
