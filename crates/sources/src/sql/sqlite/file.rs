//! Opening a database file so that nothing on disk is created or changed.
//!
//! Even a read-only connection to a database in WAL mode creates the `-wal` and `-shm` files if
//! they are missing, and writes to the `-shm`. So the [`Access`] mode depends on which files exist.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use resourcery_core::Cancel;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::error::engine_error;
use super::{functions, guard, vfs};
use crate::own_files::real_path;
use crate::sql::dialect::Dialect;
use crate::sql::engine::EngineError;

const HEADER: &[u8; 16] = b"SQLite format 3\0";
/// How long SQLite itself waits for a lock, during which it cannot be cancelled.
const BUSY_TIMEOUT: Duration = Duration::from_millis(200);
const RETRY_DELAY: Duration = Duration::from_millis(2);
/// How long a writer may take to set up or remove the `-wal` and `-shm` files.
const WAL_SETUP_TIMEOUT: Duration = Duration::from_secs(1);

/// Whether `path` is a SQLite database, by its first bytes.
pub fn is_sqlite_file(path: &Path) -> bool {
    let mut header = [0; HEADER.len()];
    path.is_file()
        && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header == *HEADER
}

#[derive(Clone)]
pub(super) struct File {
    /// Candidate paths, never empty. The first that exists is used.
    pub(super) paths: Vec<PathBuf>,
    /// How long to wait for a writer's lock.
    pub(super) wait: Duration,
}

/// The size and timestamps of the database file, and of its `-wal` file if there is one.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Fingerprint {
    main: FileStat,
    wal: Option<FileStat>,
    has_shm: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct FileStat {
    size: u64,
    created: Option<SystemTime>,
    modified: Option<SystemTime>,
}

impl Fingerprint {
    pub(super) fn is_younger_than(&self, age: Duration) -> bool {
        let mut times = [&self.main].into_iter().chain(&self.wal).filter_map(|stat| stat.modified);
        times.any(|time| time.elapsed().is_ok_and(|elapsed| elapsed < age))
    }
}

/// How a connection avoids seeing a half-finished write.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    /// Uses SQLite's own locks. The `-shm` file, if any, is only read.
    Locked,
    /// For WAL mode with no `-wal` data, which means that nobody has the database open. No lock is
    /// taken, and the read is repeated if the file changed meanwhile.
    Immutable,
    /// For a `-wal` file without a `-shm` file, as in a copied database. SQLite indexes the WAL in
    /// memory, and the read is repeated if either file changed meanwhile.
    PrivateIndex,
}

pub(super) struct OpenConnection {
    connection: Connection,
    /// Taken just before the connection was opened.
    fingerprint: Fingerprint,
    access: Access,
}

impl OpenConnection {
    /// Whether what was just read can be trusted, given the files as they are `now`.
    fn was_consistent(
        &self,
        now: impl FnOnce() -> Result<Fingerprint, EngineError>,
    ) -> Result<bool, EngineError> {
        Ok(match self.access {
            Access::Locked => true,
            Access::Immutable => now()?.main == self.fingerprint.main,
            Access::PrivateIndex => now()? == self.fingerprint,
        })
    }
}

fn sidecar(path: &Path, suffix: &str) -> PathBuf {
    let mut name = real_path(path).into_os_string();
    name.push(suffix);
    name.into()
}

impl File {
    pub(super) fn path(&self) -> &Path {
        let mut paths = self.paths.iter();
        let last = paths.next_back().map_or(Path::new(""), PathBuf::as_path);
        paths.find(|path| path.is_file()).map_or(last, PathBuf::as_path)
    }

    pub(super) fn wal_path(&self) -> PathBuf {
        sidecar(self.path(), "-wal")
    }

    /// Every file that may hold the database's data.
    pub(super) fn with_sidecars(&self) -> impl Iterator<Item = PathBuf> {
        let suffixes = ["", "-wal", "-shm", "-journal"];
        self.paths.iter().flat_map(move |path| suffixes.map(|suffix| sidecar(path, suffix)))
    }

    pub(super) fn unreadable(&self, cause: &str) -> EngineError {
        let found = self.path();
        let shown = self.paths.iter().filter(|path| *path == found || !found.is_file());
        let path = Vec::from_iter(shown.map(|path| path.display().to_string())).join(" or ");
        EngineError::Failed(format!(
            "cannot read the SQLite database {path}: {cause}; check the source's `url`"
        ))
    }

    /// Reads metadata only: opening and closing the file would drop this process's locks on it.
    pub(super) fn fingerprint(&self) -> Result<Fingerprint, EngineError> {
        let stat = |metadata: std::fs::Metadata| FileStat {
            size: metadata.len(),
            created: metadata.created().ok(),
            modified: metadata.modified().ok(),
        };
        match self.path().metadata() {
            Ok(main) if main.is_file() => {
                let wal = self.wal_path().metadata().ok().map(stat);
                let has_shm = wal.is_some() && sidecar(self.path(), "-shm").exists();
                Ok(Fingerprint { main: stat(main), wal, has_shm })
            }
            Ok(_) => Err(self.unreadable("it is not a file")),
            Err(error) => Err(self.unreadable(&error.to_string())),
        }
    }

    /// Runs `work` on the current file, with retries. `cached` keeps the connection between calls.
    pub(super) fn read<T>(
        &self,
        cached: &mut Option<OpenConnection>,
        cancel: &Cancel,
        work: impl Fn(&mut Connection) -> Result<T, EngineError>,
    ) -> Result<T, EngineError> {
        let started = Instant::now();
        loop {
            let may_wait = |limit: Duration| started.elapsed() < limit && cancel.check().is_ok();
            match self.read_once(cached, &work) {
                Err(EngineError::Locked) if may_wait(self.wait) => {}
                Err(EngineError::ConnectionLost(_)) if may_wait(WAL_SETUP_TIMEOUT) => {}
                Err(EngineError::ConnectionLost(cause)) => return Err(self.unreadable(&cause)),
                outcome => return outcome,
            }
            *cached = None;
            std::thread::sleep(RETRY_DELAY);
        }
    }

    fn read_once<T>(
        &self,
        cached: &mut Option<OpenConnection>,
        work: &impl Fn(&mut Connection) -> Result<T, EngineError>,
    ) -> Result<T, EngineError> {
        let fingerprint = self.fingerprint()?;
        let open = match cached.take().filter(|open| open.fingerprint == fingerprint) {
            Some(open) => cached.insert(open),
            None => cached.insert(self.open(fingerprint)?),
        };
        let outcome = work(&mut open.connection);
        let was_consistent = open.was_consistent(|| self.fingerprint());
        if cfg!(windows) {
            // While SQLite has the file open, nobody can delete or replace it.
            *cached = None;
        }
        if was_consistent? { outcome } else { Err(EngineError::Locked) }
    }

    fn open(&self, fingerprint: Fingerprint) -> Result<OpenConnection, EngineError> {
        let unreadable = |error: rusqlite::Error| self.unreadable(&error.to_string());
        let has_wal = fingerprint.wal.as_ref().is_some_and(|wal| wal.size > 0);
        let access = match (has_wal, fingerprint.has_shm) {
            // SQLite would ignore the WAL and find no tables.
            (true, _) if fingerprint.main.size == 0 => {
                return Err(EngineError::ConnectionLost(
                    "it is empty, although its -wal file is not".into(),
                ));
            }
            (_, true) => Access::Locked,
            (true, false) => Access::PrivateIndex,
            (false, false) if self.is_in_wal_mode().map_err(unreadable)? => Access::Immutable,
            (false, false) => Access::Locked,
        };
        let options = match access {
            Access::Locked | Access::PrivateIndex => "readonly_shm=1",
            Access::Immutable => "immutable=1",
        };
        let mut connection = self.connect(options).map_err(unreadable)?;
        if access == Access::PrivateIndex {
            connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE").map_err(engine_error)?;
        }
        connection
            .busy_timeout(BUSY_TIMEOUT)
            .and_then(|()| functions::install(&connection))
            .and_then(|()| guard::install(&mut connection))
            .map_err(unreadable)?;
        resolve_columns(&connection).map_err(engine_error)?;
        Ok(OpenConnection { connection, fingerprint, access })
    }

    /// With `nolock=1`, SQLite refuses a WAL database before it creates any file.
    fn is_in_wal_mode(&self) -> rusqlite::Result<bool> {
        let result = self.connect("nolock=1")?.query_row("PRAGMA schema_version", [], |_| Ok(()));
        Ok(result.is_err_and(|error| error.sqlite_error_code() == Some(ErrorCode::CannotOpen)))
    }

    fn connect(&self, options: &str) -> rusqlite::Result<Connection> {
        // A `file://` URL would have a share's server as its host, which SQLite refuses.
        let path = real_path(self.path());
        let path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        Connection::open_with_flags_and_vfs(format!("file:{path}?{options}"), flags, vfs::name())
    }
}

/// SQLite resolves the columns of views and virtual tables on first use. `PRAGMA table_list` would
/// trigger that too, but stops at the first broken view or table.
fn resolve_columns(connection: &Connection) -> rusqlite::Result<()> {
    let mut names = connection
        .prepare("SELECT name FROM sqlite_schema WHERE rootpage = 0 AND type <> 'trigger'")?;
    for name in names.query_map([], |row| row.get::<_, String>(0))? {
        let _ = connection.prepare(&format!("SELECT * FROM {}", Dialect::Sqlite.quote(&name?)));
    }
    Ok(())
}
