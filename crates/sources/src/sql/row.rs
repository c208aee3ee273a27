//! Reading one row by its key, and completing keys.

use std::sync::Arc;
use std::time::{Duration, Instant};

use resourcery_core::{Cell, Error, ErrorKind, Item, Operator, Request, Result, Schema, lock};

use super::Db;
use super::encode::Layout;
use super::engine::{EngineError, Fetched, Origin, Query};
use super::links::Links;
use super::select::Select;
use super::selection::{Filter, Selection, Sort};
use super::table::{Column, Table};

/// A `Lookup` is cached because finding its links reads the foreign keys of every table.
const LOOKUP_CACHE_TTL: Duration = Duration::from_secs(2);
/// The fast path has no lock timeout, so after this long the read is retried on the normal path.
const FAST_LOOKUP_TIMEOUT: Duration = Duration::from_secs(1);
/// The row limit of each query that completes a key.
const MAX_COMPLETION_KEYS: u64 = 1000;
const COMPLETION_TIMEOUT: Duration = Duration::from_millis(500);

/// The metadata needed to read a row of one table.
pub(super) struct Lookup {
    table: Table,
    schema: Schema,
    links: Links,
    created: Instant,
}

pub(super) async fn read(db: &Db, label: &str, request: &Request<'_>) -> Result<Item> {
    let cached = lock(&db.lookups).get(label).cloned().filter(|lookup| lookup.is_fresh());
    if let Some(lookup) = &cached
        && let Some(row) = lookup.read_if_unchanged(db, request).await
    {
        return Ok(row);
    }

    let inventory = db.inventory().await?;
    let table = db.table_in(&inventory, label).await?;
    let lookup = match cached.filter(|lookup| lookup.table == table) {
        Some(lookup) => lookup,
        None => {
            let links = Links::of(db, &inventory, &table).await?;
            let lookup = Arc::new(Lookup {
                schema: table.schema(db.dialect),
                table,
                links,
                created: Instant::now(),
            });
            let mut lookups = lock(&db.lookups);
            lookups.retain(|_, lookup| lookup.is_fresh());
            lookups.insert(label.to_owned(), lookup.clone());
            lookup
        }
    };
    let (query, shown) = lookup.query(db, request, None)?;
    let fetched = db.pool.run(&query).await.map_err(EngineError::or_not_found)?;
    lookup.item(&fetched, shown, request).ok_or_else(|| {
        match lookup.table.name.row_security_note() {
            Some(note) => Error::new(ErrorKind::NotFound, note),
            None => Error::not_found().because("no row has that key"),
        }
    })
}

impl Lookup {
    fn is_fresh(&self) -> bool {
        self.created.elapsed() < LOOKUP_CACHE_TTL
    }

    /// The fast path: one round trip, with no catalog query. Returns `None` if the row is missing
    /// or the table has changed, in which case the schema guard is false or the statement fails.
    async fn read_if_unchanged(&self, db: &Db, request: &Request<'_>) -> Option<Item> {
        let (query, shown) =
            self.query(db, request, Some(self.table.name.schema_guard.as_ref()?)).ok()?;
        let query = Query { origin: Origin::Lookup, ..query };
        let fetched = tokio::time::timeout(FAST_LOOKUP_TIMEOUT, db.pool.run(&query)).await;
        self.item(&fetched.ok()?.ok()?, shown, request)
    }

    /// The query, and how many of its columns are shown. Later columns are for links and the key.
    fn query(
        &self,
        db: &Db,
        request: &Request,
        schema_guard: Option<&String>,
    ) -> Result<(Query, usize)> {
        let (filters, query) = (
            self.key_filters(request)?,
            resourcery_core::Query::parse(&self.schema, request.vars)?,
        );
        if let Some(term) = query.columns.iter().find(|term| term.as_column().is_none()) {
            let key =
                filters.iter().map(|filter| format!("&where={}.eq.VALUE", filter.column.name));
            return Err(Error::invalid(format!(
                "a row by its key gives only whole columns; for `{0}`, read the table with ?columns={0}{1}",
                term.label,
                String::from_iter(key)
            )));
        }
        let selection = Selection { filters, ..Selection::new(db.dialect, &self.table, &query)? };
        let mut select = Select::new(db.dialect, &self.table, &selection);
        let unshown =
            self.table.columns.iter().filter(|column| !selection.columns.contains(column));
        unshown
            .filter(|column| {
                self.links.uses_column(&column.name) || self.table.key().contains(column)
            })
            .for_each(|column| select.output(column));
        schema_guard.iter().for_each(|schema_guard| select.condition(schema_guard));
        Ok((select.finish(1, 0, usize::MAX), selection.columns.len()))
    }

    fn key_filters(&self, request: &Request) -> Result<Vec<Filter>> {
        let (key, text) = (self.table.key(), request.vars.text("key").unwrap_or_default());
        // A client that expands a URI template also escapes the commas in a composite key.
        let candidates = [
            request.uri.last_segment_items(),
            text.split(',').map(|part| part.replace("%2C", ",")).collect(),
            vec![text],
        ];
        let parts =
            candidates.into_iter().find(|parts| parts.len() == key.len()).ok_or_else(|| {
                let names: Vec<&str> = key.iter().map(|column| column.name.as_str()).collect();
                let why = match names.is_empty() {
                    true => {
                        "this table has no key; find rows with ?where=COLUMN.eq.VALUE".to_owned()
                    }
                    false => format!("the key is {}", names.join(",")),
                };
                Error::new(ErrorKind::NotFound, why)
            })?;
        let filters =
            key.iter().zip(parts).map(|(column, part)| Filter::new(column, Operator::Eq, &part));
        filters
            .collect::<Result<_>>()
            .map_err(|error| Error::new(ErrorKind::NotFound, error.to_string()))
    }

    fn item(&self, fetched: &Fetched, shown: usize, request: &Request) -> Option<Item> {
        let (row, layout) = (fetched.rows.first()?, Layout::new(fetched, |index, _| index < shown));
        let value_of =
            |name: &str| row.get(fetched.columns.iter().position(|column| column == name)?)?.text();
        // Check access with the stored key, since the engine also finds row `2` by the key `02`.
        let key = key_text(self.table.key().iter().map(|column| value_of(&column.name)));
        if !request.allows(&[&self.table.name.label, &key.unwrap_or_default()]) {
            return None;
        }
        let mut item = Item::json(layout.object(row));
        item.notices = layout.notices;
        item.notices.extend(self.links.notices(request, &value_of));
        Some(item)
    }
}

/// Completes a key: returns the table's first keys, and in a large table also those near `typed`.
pub(super) async fn keys(db: &Db, label: &str, typed: &str) -> Result<Vec<String>> {
    let table = db.table(label).await?;
    let columns: Vec<Column> = table.key().into_iter().cloned().collect();
    let Some(first) = columns.first() else { return Ok(Vec::new()) };
    let order: Vec<Sort> = columns
        .iter()
        .map(|column| Sort { column: column.clone(), is_descending: false })
        .collect();
    let fetch = async |filters: Vec<Filter>| {
        let selection = Selection { columns: columns.clone(), filters, ..Selection::default() };
        let mut select = Select::new(db.dialect, &table, &selection);
        select.order_by(&order);
        Ok::<_, EngineError>(
            db.pool.run(&select.finish(MAX_COMPLETION_KEYS, 0, usize::MAX)).await?.rows,
        )
    };

    let mut rows = fetch(Vec::new()).await?;
    let start = if columns.len() > 1 { typed.split(',').next().unwrap_or_default() } else { typed };
    if rows.len() as u64 == MAX_COMPLETION_KEYS {
        let subsequence: String =
            start.chars().filter(|c| c.is_alphanumeric()).flat_map(|c| [c, '*']).collect();
        // `ge` uses an index. The `like` filters may scan, so each query has a timeout.
        for (operator, value) in [
            (Operator::Ge, start.to_owned()),
            (Operator::Like, format!("{start}*")),
            (Operator::Like, format!("*{subsequence}")),
        ] {
            let Ok(filter) = Filter::new(first, operator, &value) else { continue };
            // Errors are ignored: half of a UUID, for example, is not a valid value.
            rows.extend(
                tokio::time::timeout(COMPLETION_TIMEOUT, fetch(vec![filter]))
                    .await
                    .into_iter()
                    .flatten()
                    .flatten(),
            );
        }
    }
    Ok(rows.iter().filter_map(|row| key_text(row.iter().map(Cell::text))).collect())
}

fn key_text(parts: impl ExactSizeIterator<Item = Option<String>>) -> Option<String> {
    let comma = if parts.len() > 1 { "%2C" } else { "," };
    Some(parts.map(|part| Some(part?.replace(',', comma))).collect::<Option<Vec<_>>>()?.join(","))
}
