//! A limit on the memory of one statement.
//!
//! SQLite's own heap limit covers the whole process, so one caller's sort would fail another's
//! read. A statement runs on one thread, so this wraps SQLite's allocator and counts by thread.
#![expect(unsafe_code)]

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use resourcery_core::{Error, Result, format_size};
use rusqlite::ffi::{self, sqlite3_mem_methods};

use super::limits::{MAX_AT_ONCE, MAX_MEMORY};

/// The allocator that SQLite had before ours.
struct Base {
    allocate: unsafe extern "C" fn(c_int) -> *mut c_void,
    resize: unsafe extern "C" fn(*mut c_void, c_int) -> *mut c_void,
    free: unsafe extern "C" fn(*mut c_void),
    size: unsafe extern "C" fn(*mut c_void) -> c_int,
}

static BASE: OnceLock<Option<Base>> = OnceLock::new();
static IS_COUNTING: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The bytes that this thread's statement may still take, if it is running one.
    static LEFT: Cell<Option<i64>> = const { Cell::new(None) };
}

/// Wraps SQLite's allocator. This works only before the process first uses SQLite.
pub(super) fn install() {
    BASE.get_or_init(|| {
        // SAFETY: the struct holds only optional functions and a pointer, so zeros are valid. Both
        // options take a pointer to it, and copy. They change nothing once SQLite is in use, and
        // our functions hand out the base's own blocks, so either allocator can free any block.
        unsafe {
            let mut methods: sqlite3_mem_methods = std::mem::zeroed();
            ffi::sqlite3_config(ffi::SQLITE_CONFIG_GETMALLOC, &raw mut methods);
            let base = Base {
                allocate: methods.xMalloc.replace(allocate)?,
                resize: methods.xRealloc.replace(resize)?,
                free: methods.xFree.replace(free)?,
                size: methods.xSize?,
            };
            let code = ffi::sqlite3_config(ffi::SQLITE_CONFIG_MALLOC, &raw const methods);
            IS_COUNTING.store(code == ffi::SQLITE_OK, Ordering::Relaxed);
            Some(base)
        }
    });
}

fn fits(bytes: i64) -> bool {
    LEFT.get().is_none_or(|left| bytes <= left.max(0))
}

/// Counts `bytes` more, or if they are negative, fewer.
fn count(bytes: i64) {
    LEFT.set(LEFT.get().map(|left| left - bytes));
}

impl Base {
    /// The size of a block, which may be more than was asked for.
    ///
    /// # Safety
    ///
    /// `block` must be null, or a live block of this allocator.
    unsafe fn size_of(&self, block: *mut c_void) -> i64 {
        // SAFETY: the block is live.
        if block.is_null() { 0 } else { unsafe { (self.size)(block) }.into() }
    }
}

unsafe extern "C" fn allocate(size: c_int) -> *mut c_void {
    let Some(base) = BASE.wait().as_ref().filter(|_| fits(size.into())) else { return null_mut() };
    // SAFETY: SQLite calls this as it would call the base.
    unsafe {
        let block = (base.allocate)(size);
        count(base.size_of(block));
        block
    }
}

unsafe extern "C" fn resize(block: *mut c_void, size: c_int) -> *mut c_void {
    let Some(base) = BASE.wait() else { return null_mut() };
    // SAFETY: SQLite passes a live block, which came from the base.
    unsafe {
        let old = base.size_of(block);
        let new = if fits(i64::from(size) - old) { (base.resize)(block, size) } else { null_mut() };
        if !new.is_null() {
            count(base.size_of(new) - old);
        }
        new
    }
}

unsafe extern "C" fn free(block: *mut c_void) {
    let Some(base) = BASE.wait() else { return };
    // SAFETY: SQLite passes a live block, which came from the base.
    unsafe {
        count(-base.size_of(block));
        (base.free)(block);
    }
}

/// Limits the memory that is taken on this thread, until it is dropped.
pub(super) struct Allowance(());

impl Allowance {
    pub(super) fn begin() -> Self {
        LEFT.set(Some(MAX_MEMORY as i64));
        Self(())
    }
}

impl Drop for Allowance {
    fn drop(&mut self) {
        LEFT.set(None);
    }
}

/// Counts memory that the statement holds outside SQLite, until it ends.
pub(super) fn take(bytes: usize) -> Result<()> {
    fits(bytes as i64).then(|| count(bytes as i64)).ok_or_else(exhausted)
}

/// A coarser limit, for a program that embeds us and had used SQLite before [`install`].
pub(super) fn check_process() -> Result<()> {
    // SAFETY: this only reads a counter, under SQLite's own lock.
    let is_over = || unsafe { ffi::sqlite3_memory_used() } > (MAX_AT_ONCE * MAX_MEMORY) as i64;
    if !IS_COUNTING.load(Ordering::Relaxed) && is_over() { Err(exhausted()) } else { Ok(()) }
}

pub(super) fn exhausted() -> Error {
    Error::invalid(format!(
        "the statement needs more than the limit of {} of memory to sort, group or join; use \
         fewer rows or columns, or group in the table's URI, as in \
         \"docs:///sales.csv?columns=country,sum(total)\"",
        format_size(MAX_MEMORY as u64)
    ))
}
