//! Opening a database file so that nothing on disk is created or changed.
//!
//! Even a read-only connection to a database in WAL mode creates the `-wal` and `-shm` files if
//! they are missing. They are missing only while nobody has it open, so then it is read as
//! immutable, and the read is repeated if a writer turns out to have come by.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::guard;
use super::run::fault;
use crate::own_files::real_path;
use crate::sql::dialect::Dialect;
use crate::sql::engine::Fault;

const HEADER: &[u8; 16] = b"SQLite format 3\0";
const ATTEMPTS: usize = 20;

/// Whether `path` is a SQLite database, by its first bytes.
pub fn is_sqlite_file(path: &Path) -> bool {
    let mut header = [0; HEADER.len()];
    path.is_file()
        && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header == *HEADER
}

#[derive(Clone)]
pub(super) struct File {
    pub(super) path: PathBuf,
    /// How long to wait for a writer's lock.
    pub(super) wait: Duration,
}

/// The size and times of the file, and of its log if there is one.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Stamp {
    main: Facts,
    log: Option<Facts>,
}

#[derive(PartialEq, Eq, Hash)]
struct Facts {
    size: u64,
    created: Option<SystemTime>,
    modified: Option<SystemTime>,
}

impl Stamp {
    pub(super) fn is_younger_than(&self, age: Duration) -> bool {
        let mut times =
            [&self.main].into_iter().chain(&self.log).filter_map(|facts| facts.modified);
        times.any(|time| time.elapsed().is_ok_and(|elapsed| elapsed < age))
    }
}

pub(super) struct Open {
    connection: Connection,
    /// From just before it was opened.
    stamp: Stamp,
    is_immutable: bool,
}

impl File {
    fn companion(&self, suffix: &str) -> PathBuf {
        let mut name = real_path(&self.path).into_os_string();
        name.push(suffix);
        name.into()
    }

    pub(super) fn log(&self) -> PathBuf {
        self.companion("-wal")
    }

    /// Every file that may hold its data.
    pub(super) fn with_companions(&self) -> impl Iterator<Item = PathBuf> {
        ["", "-wal", "-shm", "-journal"].into_iter().map(|suffix| self.companion(suffix))
    }

    pub(super) fn unreadable(&self, cause: &str) -> Fault {
        let path = self.path.display();
        Fault::Failed(format!(
            "cannot read the SQLite database {path}: {cause}; check the source's `url`"
        ))
    }

    /// Only looks at metadata: closing the file would drop the locks of every connection to it.
    pub(super) fn stamp(&self) -> Result<Stamp, Fault> {
        let facts = |metadata: std::fs::Metadata| Facts {
            size: metadata.len(),
            created: metadata.created().ok(),
            modified: metadata.modified().ok(),
        };
        match self.path.metadata() {
            Ok(main) if main.is_file() => {
                Ok(Stamp { main: facts(main), log: self.log().metadata().ok().map(facts) })
            }
            Ok(_) => Err(self.unreadable("it is not a file")),
            Err(error) => Err(self.unreadable(&error.to_string())),
        }
    }

    /// Gives `work` a connection to the file as it is now. `kept` holds that between calls.
    pub(super) fn read<T>(
        &self,
        kept: &mut Option<Open>,
        work: impl Fn(&mut Connection) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        for _ in 0..ATTEMPTS {
            let stamp = self.stamp()?;
            let open = match kept.take().filter(|open| open.stamp == stamp) {
                Some(open) => kept.insert(open),
                None => kept.insert(self.open(stamp)?),
            };
            let outcome = work(&mut open.connection);
            if !open.is_immutable || self.stamp()?.main == open.stamp.main {
                return outcome;
            }
            *kept = None;
        }
        Err(Fault::locked())
    }

    fn open(&self, stamp: Stamp) -> Result<Open, Fault> {
        let unreadable = |error: rusqlite::Error| self.unreadable(&error.to_string());
        // Without locks SQLite refuses WAL mode, before it creates anything.
        let is_immutable = stamp.log.is_none() && {
            let probe = self.connect("nolock=1").map_err(unreadable)?;
            let refusal = probe.query_row("PRAGMA schema_version", [], |_| Ok(())).err();
            refusal.is_some_and(|error| error.sqlite_error_code() == Some(ErrorCode::CannotOpen))
        };
        let mut connection =
            self.connect(if is_immutable { "immutable=1" } else { "" }).map_err(unreadable)?;
        connection
            .busy_timeout(self.wait)
            .and_then(|()| guard::arm(&mut connection))
            .map_err(unreadable)?;
        resolve_columns(&connection).map_err(fault)?;
        Ok(Open { connection, stamp, is_immutable })
    }

    fn connect(&self, options: &str) -> rusqlite::Result<Connection> {
        let path = real_path(&self.path);
        let url =
            url::Url::from_file_path(&path).map_err(|()| rusqlite::Error::InvalidPath(path))?;
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        Connection::open_with_flags(format!("{url}?{options}"), flags)
    }
}

/// SQLite finds the columns of views and virtual tables on first use. `PRAGMA table_list` does that
/// itself, but gives up at the first one that is broken.
fn resolve_columns(connection: &Connection) -> rusqlite::Result<()> {
    let mut names = connection
        .prepare("SELECT name FROM sqlite_schema WHERE rootpage = 0 AND type <> 'trigger'")?;
    for name in names.query_map([], |row| row.get::<_, String>(0))? {
        let _ = connection.prepare(&format!("SELECT * FROM {}", Dialect::Sqlite.quote(&name?)));
    }
    Ok(())
}
