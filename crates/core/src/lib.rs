//! URIs, routing, and the one pipeline that every read goes through.
//!
//! ```text
//! URI → policy → router → source → format → mask → views → pager → reply
//! ```
//!
//! This crate knows no protocol and no driver. A [`Source`] or a [`Format`] gives [`Content`], and
//! the [`Catalog`] does everything that applies to all content. Imports go one way:
//!
//! ```text
//! content ← format, execute ← masked ← write ← views ← pager ← catalog ← change
//! ```

#![expect(missing_docs, reason = "this crate is internal, so a plain name needs no comment")]

mod cache_folder;
mod call;
mod caller;
mod catalog;
mod change;
mod code_role;
mod compression;
mod container_name;
mod content;
mod declared;
mod duration;
mod error;
mod execute;
mod fair;
mod format;
mod globs;
mod hits;
mod limits;
mod markdown;
mod mask;
mod masked;
pub mod meta_keys;
mod mount;
mod nearest;
mod owner;
mod pager;
mod param;
mod pattern;
mod platform;
mod problem;
mod readme;
mod reply;
mod resource;
mod secrets;
mod source;
mod statement;
mod task;
mod template;
mod throttle;
pub mod token;
mod uri;
mod util;
mod views;
mod watch;
mod write;

pub use cache_folder::{LockedFolder, cache_folder, create_private_folder, private_file};
pub use call::{Call, Progress};
pub use caller::{Allow, Caller, Permission};
pub use catalog::{
    Catalog, CatalogBuilder, Completer, Completion, DerivedSource, Guesser, Inventory, Lister,
    Page, Policy, Prompt, Queries, ReadContext, Resolver, Skill, SkillPage, Skills, SqlEngine,
    SummaryLine, Tables, WeakCatalog, describe_declared,
};
pub use change::{Subject, subscribable};
pub use code_role::CodeRole;
pub use compression::{Compression, without_compression_suffix};
pub use container_name::is_container_name;
pub use content::container::{Container, ContainerEntry, Member, MemberBytes};
pub use content::folder::{
    Child, ChildKind, Children, Folder, StoredFile, complete_path, sorted_children, typed_folder,
};
use content::media;
pub use content::media::{
    FOLDER_TYPE, JSON as JSON_TYPE, PLAIN as PLAIN_TYPE, encoding_for, type_of_name,
};
pub use content::path_set::PathSet;
pub use content::table::level::parse_level;
pub use content::table::{
    Aggregate, Batch, BatchSink, Bounds, BulkScan, CellRef, Cells, Chunk, Chunks, Column,
    ColumnFigures, ColumnType, Cursor, DateOrder, DecimalMark, Field, Figures, Filter, Number,
    Operator, Partial, Partials, Place, Query, Row, Rows, Scan, ScanEnd, Schema, Sort, Table, Term,
    Time, TimeStyle, TimeUnit, TotalRow, Value as Cell, Wrapper, total_label,
};
pub use content::{
    Body, BodyReader, Content, Document, Entries, FileOrigin, Focus, Item, Json, LazyText, Log,
    LogChunk, LogChunks, LogQuestion, Markup, MemberRules, OpenedLog, OpenedText,
    Page as DocumentPage, Quote, Version, Wanted, is_too_recent,
};
pub use declared::{
    Backing, CompleteCallback, Declared, Enumeration, Handler, Inline, List, ListCallback,
};
pub use duration::parse_duration;
pub use error::{Error, ErrorKind, Result, with_causes};
pub use execute::{dotted_member, scan_chunks};
pub use fair::{FairPool, Permit};
pub use format::{Evidence, Format, FormatKind, Input, Probe, malformed_notice};
pub use globs::Globs;
pub use hits::{Hit, Hits, search_uri_with};
pub use limits::{Budget, Limits, format_size};
pub use markdown::{table_header, table_row};
pub use mask::Mask;
pub use masked::{
    Entered, FileText, FileWalk, Formats, MaskedCode, MaskedDocument, MaskedFile, MaskedFolder,
    MaskedText, UnopenedFile, VisitedFolder, heading_starts, language_names, name_parts,
    unpack_error,
};
pub use mount::Mount;
pub use nearest::{did_you_mean, nearest};
pub use owner::on_behalf_of;
pub use pager::{Fingerprint, Resolved, Searchable, Served, TypedTable, UnopenedTable};
pub use param::{Param, ParamType};
pub use pattern::Pattern;
pub use pattern::json_path::find as find_json_path;
pub use platform::{is_loopback_url, plain_path, with_slashes, without_verbatim_prefix};
pub use problem::{Location, Origin, Problem, Severity};
pub use readme::{first_sentence, is_readme};
pub use reply::{Data, FolderEntry, Part, Reply};
pub use resource::{Audience, Facts, Icon, Metadata, Resource, timestamp};
pub use secrets::{
    CONFIGURED_MARKER, Masker, Syntax, count_markers, is_secret_file, is_secret_name,
};
pub use source::{
    Argument, Contents, CopyStatus, Database, DeclaredQuery, DiscoverRoutes, DocMeta, Entry, Info,
    ListPosition, LocalCopy, Mounted, Paging, ProbeRoot, Refresh, Request, RequiredAccess, Root,
    Route, SKILL_FILE, SearchDocs, SkillText, Source, Unsearched, list_files,
};
pub use statement::{QUERY_SOURCE, SqlText, query_uri};
pub use task::{Cancel, blocking, blocking_unpooled, with_timeout};
pub use template::{Template, Value, Vars};
pub use uri::Uri;
pub use uri::escape::{decode as uri_text, encode as uri_data, make_valid as valid_uri};
pub use util::{hash, lock};
pub use views::is_view_parameter;
pub use watch::{Observer, Signal, Watch};
