//! A SQLite connection that has no file, and can do nothing but select from a statement's tables.

use std::sync::{Arc, LazyLock};

use futures::FutureExt;
use resourcery_core::{FairPool, Permit, Result};
use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::{Connection, OpenFlags};

use super::errors::explain;
use super::input::Input;
use super::limits::{MAX_AT_ONCE, MAX_DEPTH, MAX_VALUE};
use super::memory::{self, Allowance};
use super::run::Run;
use super::times::compare_times;
use super::{math, sums, vtab};

/// How many SQLite instructions run between checks for cancellation.
const CHECK_STEPS: i32 = 250;

/// One pool for each depth, since a statement keeps its turn while it waits for those within it.
static TURNS: LazyLock<[FairPool; MAX_DEPTH]> =
    LazyLock::new(|| std::array::from_fn(|_| FairPool::new(MAX_AT_ONCE)));

/// The fields are dropped in this order, so the limits outlast the connection.
pub(super) struct Sandbox {
    pub(super) connection: Connection,
    _allowance: Allowance,
    _turn: Permit,
}

impl Sandbox {
    /// Waits for a turn. The sandbox must be used on this thread.
    pub(super) fn open(inputs: &[Arc<Input>], depth: usize, run: &Arc<Run>) -> Result<Self> {
        let turn = run.cancel.wait_for(TURNS[depth].acquire(1).map(Ok))?;
        let allowance = Allowance::begin();
        let connection = connect(inputs, run).map_err(|error| explain(error, inputs, run))?;
        Ok(Self { connection, _allowance: allowance, _turn: turn })
    }
}

fn connect(inputs: &[Arc<Input>], run: &Arc<Run>) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_in_memory_with_flags(flags)?;
    // Otherwise a large sort would go to a temporary file.
    connection.execute_batch("PRAGMA temp_store = MEMORY")?;
    // Otherwise a misspelled "column" would be taken for a string.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    connection.set_limit(Limit::SQLITE_LIMIT_WORKER_THREADS, 0)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE as i32)?;
    connection.create_collation("time", compare_times)?;
    math::install(&connection)?;
    sums::install(&connection, run)?;
    inputs.iter().try_for_each(|input| vtab::install(&connection, input, run))?;

    let run = run.clone();
    let must_stop = move || {
        let checked = run.cancel.check().and_then(|()| memory::check_process());
        checked.map_err(|error| run.fail(error)).is_err()
    };
    connection.progress_handler(CHECK_STEPS, Some(must_stop))?;
    let own = Vec::from_iter(inputs.iter().map(|input| input.name.clone()));
    connection.authorizer(Some(move |context: AuthContext<'_>| authorize(context.action, &own)))?;
    Ok(connection)
}

fn authorize(action: AuthAction, own: &[String]) -> Authorization {
    let is_allowed = match action {
        AuthAction::Select | AuthAction::Recursive => true,
        AuthAction::Read { table_name, .. } => {
            let name = table_name.to_ascii_lowercase();
            let is_internal =
                name == "dbstat" || name.starts_with("sqlite_") || name.starts_with("pragma_");
            !is_internal || own.iter().any(|own| own.eq_ignore_ascii_case(&name))
        }
        AuthAction::Function { function_name } => {
            !matches!(function_name, "load_extension" | "fts3_tokenizer")
        }
        _ => false,
    };
    if is_allowed { Authorization::Allow } else { Authorization::Deny }
}
