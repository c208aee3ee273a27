//! A wrapper around SQLite's file access layer (VFS) that never opens a database file for writing.
//!
//! SQLite opens a `-wal` file for writing, and creates it, even for a read-only connection. No
//! option changes that, and rusqlite has no safe way to add a VFS. So this module has
//! unsafe code. All reading and locking is still SQLite's own.
#![expect(unsafe_code)]

use std::ffi::{CStr, c_char, c_int};
use std::sync::OnceLock;

use rusqlite::ffi::{self, sqlite3_file, sqlite3_io_methods, sqlite3_vfs};

const NAME: &CStr = c"resourcery-read-only";

/// SQLite is given a pointer to `vfs`, and passes that back to our functions.
#[repr(C)]
struct Layer {
    vfs: sqlite3_vfs,
    base: *mut sqlite3_vfs,
    /// The offset of [`Methods`] in an open file's struct, after the data that `base` keeps there.
    methods_offset: usize,
}

/// SQLite is given a pointer to `methods`, which we cast back to this struct.
#[repr(C)]
struct Methods {
    methods: sqlite3_io_methods,
    base_lock: Option<unsafe extern "C" fn(*mut sqlite3_file, c_int) -> c_int>,
}

/// Registers the VFS on first use and returns its name. If registering fails, opening fails too.
pub(super) fn name() -> &'static CStr {
    static REGISTERED: OnceLock<()> = OnceLock::new();
    REGISTERED.get_or_init(register);
    NAME
}

fn register() {
    // SAFETY: the default VFS is valid for as long as the process runs, and so is the leaked layer.
    // Apart from `xOpen`, the functions of SQLite's own VFS work on a copy of their struct.
    unsafe {
        let base = ffi::sqlite3_vfs_find(std::ptr::null());
        let Some(original) = base.as_ref().copied() else { return };
        let methods_offset = (original.szOsFile as usize).next_multiple_of(align_of::<Methods>());
        let vfs = sqlite3_vfs {
            szOsFile: (methods_offset + size_of::<Methods>()) as c_int,
            pNext: std::ptr::null_mut(),
            zName: NAME.as_ptr(),
            xOpen: Some(open),
            xDelete: Some(delete),
            ..original
        };
        #[cfg(unix)]
        if let Some(replace) = original.xSetSystemCall {
            type Fchown = unsafe extern "C" fn(c_int, u32, u32) -> c_int;
            let call = std::mem::transmute::<Fchown, unsafe extern "C" fn()>(fchown);
            replace(base, c"fchown".as_ptr(), Some(call));
        }
        let layer = Box::into_raw(Box::new(Layer { vfs, base, methods_offset }));
        ffi::sqlite3_vfs_register(layer.cast(), 0);
    }
}

unsafe extern "C" fn open(
    vfs: *mut sqlite3_vfs,
    path: ffi::sqlite3_filename,
    file: *mut sqlite3_file,
    mut flags: c_int,
    granted: *mut c_int,
) -> c_int {
    // A file without a path is a temporary one, as for a large sort.
    if !path.is_null() {
        flags &= !(ffi::SQLITE_OPEN_READWRITE | ffi::SQLITE_OPEN_CREATE);
        flags |= ffi::SQLITE_OPEN_READONLY;
    }
    // SAFETY: `vfs` is the start of our `Layer`. `file` has `szOsFile` bytes, aligned to 8, which
    // leaves room for `Methods`, and it does not move while it is open.
    unsafe {
        let (base, offset) = ((*vfs.cast::<Layer>()).base, (*vfs.cast::<Layer>()).methods_offset);
        let Some(base_open) = (*base).xOpen else { return ffi::SQLITE_CANTOPEN };
        let code = base_open(base, path, file, flags, granted);
        if code == ffi::SQLITE_OK && flags & ffi::SQLITE_OPEN_MAIN_DB != 0 {
            let (original, own) = (*(*file).pMethods, file.byte_add(offset).cast::<Methods>());
            let methods = sqlite3_io_methods { xLock: Some(lock), ..original };
            own.write(Methods { methods, base_lock: original.xLock });
            (*file).pMethods = own.cast();
        }
        code
    }
}

/// Downgrades any stronger lock to a shared lock, which is all that a read-only file can have. This
/// lets `locking_mode = EXCLUSIVE` work, and in that mode SQLite needs no `-shm` file.
unsafe extern "C" fn lock(file: *mut sqlite3_file, level: c_int) -> c_int {
    // SAFETY: only `open` installs this function, as part of a `Methods`.
    unsafe {
        let base_lock = (*(*file).pMethods.cast::<Methods>()).base_lock;
        base_lock
            .map_or(ffi::SQLITE_IOERR_LOCK, |lock| lock(file, level.min(ffi::SQLITE_LOCK_SHARED)))
    }
}

/// Does nothing. SQLite would otherwise delete a journal or WAL that it considers stale.
unsafe extern "C" fn delete(_: *mut sqlite3_vfs, _: *const c_char, _: c_int) -> c_int {
    ffi::SQLITE_OK
}

/// As root, SQLite sets the owner of each `-wal`, `-shm` and `-journal` file that it opens. This
/// replacement applies to the whole process, so it skips only files that were opened read-only.
#[cfg(unix)]
unsafe extern "C" fn fchown(descriptor: c_int, user: u32, group: u32) -> c_int {
    use rustix::fs::{OFlags, fcntl_getfl};

    // SAFETY: SQLite has just opened the descriptor, and keeps it open.
    let file = unsafe { std::os::fd::BorrowedFd::borrow_raw(descriptor) };
    if fcntl_getfl(file).is_ok_and(|flags| flags & OFlags::RWMODE == OFlags::RDONLY) {
        return 0;
    }
    std::os::unix::fs::fchown(file, Some(user), Some(group)).map_or(-1, |()| 0)
}
