//! The description of a table or view, limited to what callers may see.

use resourcery_core::{Cell, Error, Result, Schema};

use super::dialect::Dialect;
use super::family::Family;

/// A table's name, and the facts that the table listing gives without reading its columns.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct TableName {
    pub(super) schema: String,
    pub(super) table: String,
    /// The name in URIs: `schema.table`, or just `table` in the default schema.
    pub(super) label: String,
    /// Such as `table` or `materialized view`.
    pub(super) kind: String,
    pub(super) comment: Option<String>,
    /// A SQL condition that stays true while this is a plain table with no new column.
    pub(super) schema_guard: Option<String>,
    /// Whether the table inherits from another table.
    pub(super) has_parent: bool,
    /// Whether other tables inherit from this table. Their rows appear in it, but its key is not
    /// unique across them.
    pub(super) has_children: bool,
    /// Whether row-level security may hide rows from the account.
    pub(super) has_row_security: bool,
    pub(super) unreadable_reason: Option<String>,
}

impl TableName {
    /// Why a row that exists may not have been found.
    pub(super) fn row_security_note(&self) -> Option<String> {
        self.has_row_security.then(|| {
            let label = &self.label;
            format!(
                "`{label}` has row-level security, which may hide rows from the source's account"
            )
        })
    }

    pub(super) fn unreadable_note(&self) -> Option<String> {
        Some(format!("`{}` cannot be read: {}", self.label, self.unreadable_reason.as_ref()?))
    }

    pub(super) fn is_view(&self) -> bool {
        self.kind.ends_with("view")
    }

    /// Like a view, a virtual table such as a full-text index may show another table's data.
    pub(super) fn is_defined_by_query(&self) -> bool {
        self.is_view() || self.kind == "virtual table"
    }

    pub(super) fn qualified(&self) -> String {
        format!("{}.{}", self.schema, self.table)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Table {
    pub(super) name: TableName,
    pub(super) columns: Vec<Column>,
    pub(super) indexes: Vec<Index>,
    pub(super) foreign_keys: Vec<ForeignKey>,
    /// SQLite's rowid, set only if the primary key is missing or allows nulls.
    pub(super) rowid: Option<Column>,
    /// Present if the rows are those of a statement, such as a declared query.
    pub(super) subquery: Option<Subquery>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Subquery {
    pub(super) sql: String,
    pub(super) params: Vec<Cell>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Column {
    pub(super) name: String,
    /// The type as the engine spells it.
    pub(super) type_name: String,
    pub(super) kind: Kind,
    pub(super) family: Family,
    /// Whether the column may hold text or bytes whatever its declared type, as in SQLite.
    pub(super) is_dynamically_typed: bool,
    pub(super) is_nullable: bool,
    pub(super) default: Option<String>,
    pub(super) comment: Option<String>,
    /// Present if the values are not those of the column `name`, but computed from them.
    pub(super) computed: Option<Computed>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Computed {
    pub(super) expression: String,
    /// A quicker expression that makes the same groups.
    pub(super) group_by: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Index {
    pub(super) name: String,
    /// Column names or expressions.
    pub(super) columns: Vec<String>,
    pub(super) is_primary: bool,
    pub(super) is_unique: bool,
    pub(super) condition: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct ForeignKey {
    /// The label of the referencing table.
    pub(super) from: String,
    pub(super) columns: Vec<String>,
    /// The label of the referenced table.
    pub(super) to: String,
    pub(super) targets: Vec<String>,
}

impl Table {
    /// The name to write in SQL, such as `"public"."users"`.
    pub(super) fn quoted_name(&self, dialect: Dialect) -> String {
        format!("{}.{}", dialect.quote(&self.name.schema), dialect.quote(&self.name.table))
    }

    pub(super) fn primary_key(&self) -> Option<&Index> {
        self.indexes.iter().find(|index| index.is_primary)
    }

    /// The columns that identify a row: the primary key, or else the shortest unique index that
    /// covers every row. Empty if there is neither.
    pub(super) fn key(&self) -> Vec<&Column> {
        let columns_of = |index: &Index| {
            let find = |name: &String| self.columns.iter().find(|column| column.name == *name);
            let columns: Vec<&Column> = index.columns.iter().map(find).collect::<Option<_>>()?;
            let covers_all =
                index.condition.is_none() && !columns.iter().any(|column| column.is_nullable);
            (index.is_primary || (index.is_unique && covers_all))
                .then_some((!index.is_primary, columns))
        };
        let candidates = self.indexes.iter().filter_map(columns_of);
        let best = candidates.min_by_key(|(is_secondary, columns)| (*is_secondary, columns.len()));
        best.map(|(_, columns)| columns).unwrap_or_default()
    }

    /// The names that a query is checked against.
    pub(super) fn schema(&self, dialect: Dialect) -> Schema {
        let columns = self.columns.iter().map(|column| {
            resourcery_core::Column::new(column.name.clone())
                .of_type(column.family.column_type(dialect))
        });
        Schema { name: self.name.label.clone(), columns: columns.collect(), ..Schema::default() }
    }
}

/// How values of a column's type are parsed, bound and compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kind {
    /// Bound as text, which the engine converts or refuses.
    #[default]
    Text,
    Integer,
    /// Validated as a number, since MySQL would read `12abc` as 12.
    Decimal,
    Real,
    /// MySQL: validated as a time, since MySQL would also accept a malformed one.
    Time,
    Bytes,
    /// SQLite: the column has no type affinity, so `1` and `'1'` differ.
    Untyped,
    /// MySQL's `ENUM` and `SET`: sorted by position in the definition, but compared as text.
    Ordinal,
    /// Cannot be compared with its own text form, so keyset paging cannot use it.
    Opaque,
}

impl Kind {
    pub(super) fn of(dialect: Dialect, type_name: &str) -> Self {
        let name = type_name.to_ascii_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        match dialect {
            Dialect::Postgres if name == "bytea" => Self::Bytes,
            Dialect::Postgres if name == "opaque" => Self::Opaque,
            Dialect::Postgres => Self::Text,
            // The order is that of SQLite's rules for affinity.
            Dialect::Sqlite if has(&["int", "bool"]) => Self::Integer,
            Dialect::Sqlite if has(&["blob"]) => Self::Bytes,
            Dialect::Sqlite if has(&["real", "floa", "doub"]) => Self::Real,
            Dialect::Sqlite if has(&["decimal", "numeric"]) => Self::Decimal,
            Dialect::Sqlite if name.is_empty() || name == "any" => Self::Untyped,
            Dialect::Sqlite => Self::Text,
            Dialect::Mysql => match name.split(['(', ' ']).next().unwrap_or_default() {
                "tinyint" | "smallint" | "mediumint" | "int" | "bigint" | "year" | "bit" => {
                    Self::Integer
                }
                "decimal" => Self::Decimal,
                "float" | "double" => Self::Real,
                "date" | "time" | "datetime" | "timestamp" => Self::Time,
                "enum" | "set" => Self::Ordinal,
                word if word.ends_with("blob") || word.ends_with("binary") => Self::Bytes,
                word if word.ends_with("char") || word.ends_with("text") => Self::Text,
                "uuid" | "inet4" | "inet6" => Self::Text,
                _ => Self::Opaque,
            },
        }
    }
}

/// The most decimal places that a number is padded to.
const MAX_SCALE: u8 = 100;

/// The decimal places in a type such as `DECIMAL(10, 2)`.
pub(super) fn declared_scale(type_name: &str) -> u8 {
    let scale = type_name.split([',', ')']).nth(1).and_then(|scale| scale.trim().parse().ok());
    scale.unwrap_or(0).min(MAX_SCALE)
}

impl Column {
    /// The column's value in a statement. It is qualified with the table's alias, so that it cannot
    /// be mistaken for the alias of an output.
    pub(super) fn sql(&self, dialect: Dialect) -> String {
        match &self.computed {
            Some(computed) => computed.expression.clone(),
            None => format!("t.{}", dialect.quote(&self.name)),
        }
    }

    /// A column of the same type, whose values are those of `expression`.
    pub(super) fn computing(&self, expression: String) -> Self {
        Self { computed: Some(Computed { expression, group_by: None }), ..self.clone() }
    }

    /// The fewest decimal places that its values are shown with.
    pub(super) fn scale(&self) -> u8 {
        if self.family == Family::Decimal { declared_scale(&self.type_name) } else { 0 }
    }

    /// Converts `text` from a key or filter to the value to bind.
    pub(super) fn parse(&self, text: &str) -> Result<Cell> {
        let as_text = || Cell::Text(text.to_owned());
        let integer = || text.parse().ok().map(Cell::Integer);
        let real = || text.parse().ok().filter(|number: &f64| number.is_finite()).map(Cell::Real);
        let decimal = || real().filter(|_| !text.contains(['e', 'E'])).map(|_| as_text());
        let (value, expected) = match self.kind {
            Kind::Integer => {
                let flag = text.parse::<bool>().ok().map(|flag| Cell::Integer(flag.into()));
                (integer().or_else(decimal).or(flag), "a number")
            }
            Kind::Decimal => (decimal(), "a number"),
            Kind::Real => (real(), "a number"),
            Kind::Time => {
                let is_time = text
                    .starts_with(|first: char| first.is_ascii_digit() || first == '-')
                    && text.bytes().all(|byte| byte.is_ascii_digit() || b"-:.T+ ".contains(&byte));
                (is_time.then(as_text), "a time such as 2024-01-15 09:30:00")
            }
            Kind::Bytes => (Cell::from_base64(text), "base64"),
            Kind::Untyped => {
                // `9.50` is a number, but `07` is a code.
                let is_number =
                    |value: &Cell| text.contains('.') || value.text().as_deref() == Some(text);
                let number = integer().or_else(real).filter(is_number);
                return Ok(number.unwrap_or_else(as_text));
            }
            Kind::Text | Kind::Ordinal | Kind::Opaque => return Ok(as_text()),
        };
        value.ok_or_else(|| {
            let Self { name, type_name, .. } = self;
            Error::invalid(format!("`{name}` is {type_name}, so `{text}` must be {expected}"))
        })
    }
}
