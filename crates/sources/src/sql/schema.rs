//! Reads the engine's catalog, with no caching and in a fixed number of queries.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use resourcery_core::{Cell, Error, ErrorKind, Result};

use super::Db;
use super::dialect::Dialect;
use super::engine::{Origin, Query};
use super::family::Family;
use super::introspection::ONE_TABLE;
use super::table::{Column, ForeignKey, Index, Kind, Table, TableName};

/// One row of a query on the catalog.
struct Record(Vec<Cell>);

impl Record {
    fn optional(&self, index: usize) -> Option<String> {
        self.0.get(index).and_then(Cell::text)
    }

    fn text(&self, index: usize) -> String {
        self.optional(index).unwrap_or_default()
    }

    fn comment(&self, index: usize) -> Option<String> {
        self.optional(index).filter(|comment| !comment.is_empty())
    }

    fn flag(&self, index: usize) -> bool {
        self.0.get(index).is_some_and(Cell::is_true)
    }

    /// The schema and the table that start at `index`.
    fn table(&self, index: usize) -> (String, String) {
        (self.text(index), self.text(index + 1))
    }
}

/// The tables and views that the account can see, sorted by label.
pub(super) struct Inventory {
    pub(super) served: Vec<TableName>,
    unserved: Vec<TableName>,
    /// Tables that would be served but cannot be read, such as a broken view.
    pub(super) unreadable: Vec<TableName>,
    dialect: Dialect,
    /// The labels of the views that may show a hidden column.
    leaking: HashSet<String>,
}

impl Inventory {
    pub(super) fn find(&self, label: &str) -> Result<&TableName> {
        find_by_label(&self.served, label).ok_or_else(|| {
            if let Some(note) =
                find_by_label(&self.unreadable, label).and_then(TableName::unreadable_note)
            {
                return Error::failed(note);
            }
            let why = match self.unserved.iter().any(|name| name.label == label) {
                true if self.leaking.contains(label) => WITHHELD_REASON,
                true => "is not in `tables`",
                false => "is no table or view that this account can read",
            };
            self.not_found().because(format!("`{label}` {why}"))
        })
    }

    fn no_visible_column(&self) -> Error {
        self.not_found().because("it has no visible column")
    }

    /// One error for missing, hidden and ungranted tables, so that it does not reveal which exist.
    fn not_found(&self) -> Error {
        Error::new(ErrorKind::NotFound, self.dialect.visibility_rule().unwrap_or_default())
    }
}

fn find_by_label<'a>(names: &'a [TableName], label: &str) -> Option<&'a TableName> {
    let found = names.iter().find(|name| name.label == label);
    found.or_else(|| names.iter().find(|name| name.qualified() == label))
}

const WITHHELD_REASON: &str =
    "may show a column in `hide`, so it is left out unless `tables` names it";

fn by_table(names: &[TableName]) -> HashMap<(String, String), &TableName> {
    names.iter().map(|name| ((name.schema.clone(), name.table.clone()), name)).collect()
}

impl Db {
    async fn records(&self, sql: &str, only: Option<&TableName>) -> Result<Vec<Record>> {
        let query = match only {
            Some(name) => Query::catalog(sql.replace(ONE_TABLE, ""), &[&name.schema, &name.table]),
            None => Query::catalog(sql, &[]),
        };
        Ok(self.pool.run(&query).await?.rows.into_iter().map(Record).collect())
    }

    pub(super) async fn inventory(&self) -> Result<Inventory> {
        let queries = self.introspection();
        let name = |record: Record| {
            let (schema, table) = record.table(0);
            let label = if record.flag(2) { table.clone() } else { format!("{schema}.{table}") };
            let (kind, comment, schema_guard) =
                (record.text(3), record.comment(4), record.optional(5));
            let (has_parent, has_children) = (record.flag(6), record.flag(7));
            let (has_row_security, unreadable_reason) = (record.flag(8), record.optional(9));
            TableName {
                schema,
                table,
                label,
                kind,
                comment,
                schema_guard,
                has_parent,
                has_children,
                has_row_security,
                unreadable_reason,
            }
        };
        let mut all: Vec<TableName> =
            self.records(queries.tables, None).await?.into_iter().map(name).collect();
        // If a table named `a.b` clashes with table `b` of schema `a`, qualify the former.
        let qualified_labels: HashSet<String> =
            all.iter().filter(|name| name.label != name.table).map(TableName::qualified).collect();
        for name in all.iter_mut().filter(|name| qualified_labels.contains(&name.label)) {
            name.label = name.qualified();
        }
        all.sort_by(|a, b| a.label.cmp(&b.label));
        let mut unreadable =
            Vec::from_iter(all.extract_if(.., |name| name.unreadable_reason.is_some()));
        // These are all views or like views, so any of them might show a hidden column.
        unreadable.retain(|name| match self.scope.hides_columns() {
            true => self.scope.lists_explicitly(name),
            false => self.scope.allows(name),
        });

        let mut leaking = HashSet::new();
        if self.scope.hides_columns() && all.iter().any(TableName::is_defined_by_query) {
            let records = self.records(queries.views, None).await?;
            let mut definitions: HashMap<_, _> =
                records.iter().map(|record| (record.table(0), record.text(2))).collect();
            let views = by_table(&all).into_iter().filter(|(_, name)| name.is_defined_by_query());
            let views: Vec<_> = views
                .map(|(key, name)| (name, definitions.remove(&key).unwrap_or_default()))
                .collect();
            leaking.extend(
                self.scope.leaking_views(&all, &views).into_iter().map(|name| name.label.clone()),
            );
        }
        let (served, unserved) =
            all.into_iter().partition(|name| match leaking.contains(&name.label) {
                true => self.scope.lists_explicitly(name),
                false => self.scope.allows(name),
            });
        Ok(Inventory { served, unserved, unreadable, dialect: self.dialect, leaking })
    }

    pub(super) async fn names(&self) -> Result<Vec<TableName>> {
        Ok(self.inventory().await?.served)
    }

    pub(super) async fn table(&self, label: &str) -> Result<Table> {
        self.table_in(&self.inventory().await?, label).await
    }

    pub(super) async fn table_in(&self, inventory: &Inventory, label: &str) -> Result<Table> {
        let mut tables = self.describe(inventory, Some(inventory.find(label)?)).await?;
        tables.pop().ok_or_else(|| inventory.no_visible_column())
    }

    /// As [`Db::table`], but without foreign keys, which saves a query.
    pub(super) async fn unlinked_table(&self, label: &str) -> Result<Table> {
        let inventory = self.inventory().await?;
        let mut tables = self.describe_unlinked(&inventory, Some(inventory.find(label)?)).await?;
        tables.pop().ok_or_else(|| inventory.no_visible_column())
    }

    pub(super) async fn tables(&self) -> Result<Vec<Table>> {
        self.describe(&self.inventory().await?, None).await
    }

    /// Describes `only`, or else every served table, without anything that `hide` covers.
    pub(super) async fn describe(
        &self,
        inventory: &Inventory,
        only: Option<&TableName>,
    ) -> Result<Vec<Table>> {
        let mut tables = self.describe_unlinked(inventory, only).await?;
        let mut foreign_keys = HashMap::<String, Vec<ForeignKey>>::new();
        for key in self.foreign_keys(inventory, only).await? {
            foreign_keys.entry(key.from.clone()).or_default().push(key);
        }
        for table in &mut tables {
            table.foreign_keys = foreign_keys.remove(&table.name.label).unwrap_or_default();
        }
        Ok(tables)
    }

    async fn describe_unlinked(
        &self,
        inventory: &Inventory,
        only: Option<&TableName>,
    ) -> Result<Vec<Table>> {
        let names = only.map_or(inventory.served.as_slice(), std::slice::from_ref);
        let mut tables = self.describe_unfiltered(names, only).await?;
        for Table { name, columns, indexes, .. } in &mut tables {
            let refers_to_hidden =
                |expression: &String| self.scope.refers_to_hidden(name, expression);
            columns.retain(|column| {
                !self.scope.hides(name, &column.name)
                    && !self.scope.hides_generated_column(name, column)
            });
            columns
                .iter_mut()
                .for_each(|column| drop(column.default.take_if(|sql| refers_to_hidden(sql))));
            indexes.retain(|index| {
                !index.columns.iter().chain(&index.condition).any(refers_to_hidden)
            });
        }
        tables.retain(|table| !table.columns.is_empty());
        Ok(tables)
    }

    /// Reads columns and indexes, including hidden ones.
    async fn describe_unfiltered(
        &self,
        names: &[TableName],
        only: Option<&TableName>,
    ) -> Result<Vec<Table>> {
        let queries = self.introspection();
        let mut columns = HashMap::<_, Vec<Column>>::new();
        for record in self.records(queries.columns, only).await? {
            columns.entry(record.table(0)).or_default().push(Column {
                name: record.text(2),
                type_name: record.text(3),
                kind: Kind::of(self.dialect, &record.optional(7).unwrap_or_else(|| record.text(3))),
                family: Family::of(
                    self.dialect,
                    &record.optional(8).unwrap_or_else(|| record.text(3)),
                ),
                is_dynamically_typed: self.dialect == Dialect::Sqlite,
                is_nullable: record.flag(4),
                default: record.optional(5),
                comment: record.comment(6),
                computed: None,
            });
        }
        let mut indexes = HashMap::<_, Vec<Index>>::new();
        let records = self.records(queries.indexes, only).await?;
        for parts in records.chunk_by(|a, b| a.0[..3] == b.0[..3]) {
            indexes.entry(parts[0].table(0)).or_default().push(Index {
                name: parts[0].text(2),
                is_primary: parts[0].flag(3),
                is_unique: parts[0].flag(4),
                columns: parts
                    .iter()
                    .map(|part| part.optional(5).unwrap_or("(expression)".into()))
                    .collect(),
                condition: parts[0].optional(6),
            });
        }
        let table = |name: &TableName| {
            let key = (name.schema.clone(), name.table.clone());
            let mut table = Table {
                name: name.clone(),
                columns: columns.remove(&key).unwrap_or_default(),
                indexes: indexes.remove(&key).unwrap_or_default(),
                ..Table::default()
            };
            // Only a table with a rowid allows nulls in its primary key.
            let has_non_null_key = table.primary_key().is_some()
                && !table.key().iter().any(|column| column.is_nullable);
            if self.dialect == Dialect::Sqlite && name.kind == "table" && !has_non_null_key {
                let unused = ["rowid", "_rowid_", "oid"].into_iter().find(|id| {
                    !table.columns.iter().any(|column| column.name.eq_ignore_ascii_case(id))
                });
                table.rowid = unused.map(|id| Column { name: id.to_owned(), ..Column::default() });
            }
            table
        };
        Ok(names.iter().map(table).collect())
    }

    /// The foreign keys of `only`, or else of every table. Both ends of a key must be visible.
    pub(super) async fn foreign_keys(
        &self,
        inventory: &Inventory,
        only: Option<&TableName>,
    ) -> Result<Vec<ForeignKey>> {
        let served = by_table(&inventory.served);
        let key = |parts: &[Record]| {
            let (from, to) = (served.get(&parts[0].table(0))?, served.get(&parts[0].table(4))?);
            let visible = |name: &TableName, index: usize| -> Option<Vec<String>> {
                let columns = parts.iter().map(|part| part.optional(index));
                columns
                    .map(|column| column.filter(|column| !self.scope.hides(name, column)))
                    .collect()
            };
            let (columns, targets) = (visible(from, 3)?, visible(to, 6)?);
            Some(ForeignKey { from: from.label.clone(), columns, to: to.label.clone(), targets })
        };
        let records = self.records(self.introspection().foreign_keys, only).await?;
        Ok(records.chunk_by(|a, b| a.0[..3] == b.0[..3]).filter_map(key).collect())
    }

    /// Exact for a small table. A large table gets the engine's estimate, to avoid a scan.
    pub(super) async fn estimate_rows(&self, table: &Table) -> Option<u64> {
        const MAX_EXACT_COUNT: u64 = 1000;
        let number = async |query: Query| {
            self.pool.run(&query).await.ok()?.rows.first()?.first()?.text()?.parse::<u64>().ok()
        };
        if !matches!(table.name.kind.as_str(), "table" | "materialized view") {
            return None;
        }
        let name = table.quoted_name(self.dialect);
        let count =
            format!("SELECT count(*) FROM (SELECT 1 FROM {name} LIMIT {MAX_EXACT_COUNT}) AS t");
        let counted = number(Query { origin: Origin::Server, ..Query::catalog(count, &[]) }).await;
        if counted.is_some_and(|count| count < MAX_EXACT_COUNT) {
            return counted;
        }
        for query in (self.introspection().estimates)(table) {
            if let Some(estimate) = number(query).await {
                return counted.max(Some(estimate));
            }
        }
        None
    }

    /// A number that changes whenever `table` (for `None`, any table) may have changed.
    pub(super) async fn version(&self, table: Option<&Table>) -> Result<u64> {
        let mut hasher = DefaultHasher::new();
        self.pool.engine.version().hash(&mut hasher);
        if let Some(query) = self.introspection().version {
            let rows =
                self.pool.run(&query(table.filter(|table| table.name.kind == "table"))).await?.rows;
            rows.iter().flatten().for_each(|value| value.text().hash(&mut hasher));
        }
        Ok(hasher.finish())
    }

    /// Fails if a `tables` or `hide` entry matches nothing. Returns warnings about omitted tables.
    pub(super) async fn check_scope(&self) -> Result<Vec<String>> {
        let Inventory { served, unserved, unreadable, leaking, .. } = self.inventory().await?;
        let withheld =
            unserved.iter().filter(|name| leaking.contains(&name.label) && self.scope.allows(name));
        let mut warnings: Vec<String> =
            withheld.map(|name| format!("the view `{}` {WITHHELD_REASON}", name.label)).collect();
        if self.dialect == Dialect::Mysql && !warnings.is_empty() {
            warnings
                .push("without the right SHOW VIEW, every view is taken to show one".to_owned());
        }
        warnings.extend(unreadable.iter().filter_map(TableName::unreadable_note));
        warnings.extend(served.is_empty().then(|| "this account can read no table".to_owned()));
        self.scope.check(&self.describe_unfiltered(&[served, unserved].concat(), None).await?)?;
        Ok(warnings)
    }
}
