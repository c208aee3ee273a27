//! The converter child process. It reads jobs from standard input and writes results to standard
//! output. Each message is prefixed with its length.

use std::io::{self, Read, Write};
use std::sync::{Mutex, mpsc};

use resourcery_core::lock;

use crate::job::{Job, JobOutput};

/// The first argument of a child process. The second is the parent's version.
pub const WORKER_COMMAND: &str = "convert-worker";
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
pub(crate) const MAX_MEMORY_BYTES: u64 = 2 * 1024 * 1024 * 1024;
const STACK_BYTES: usize = 64 * 1024 * 1024;
const MAX_WARNINGS: usize = 5;

/// Runs jobs until standard input ends.
pub fn run_worker(parent_version: &str) -> io::Result<()> {
    if parent_version != VERSION {
        return Err(io::Error::other(format!(
            "this converter is version {VERSION}, and its server {parent_version}"
        )));
    }
    #[cfg(unix)]
    for (resource, limit) in
        [(rlimit::Resource::DATA, MAX_MEMORY_BYTES), (rlimit::Resource::CORE, 0)]
    {
        // Setting a limit fails if a lower one is already in force, which is fine.
        let _ = resource.set(limit, limit);
    }
    #[cfg(not(target_os = "linux"))]
    std::thread::Builder::new().spawn(exit_above_memory_limit)?;
    if log::set_logger(&WARNINGS).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }

    // Jobs run on another thread, so the process exits with its parent even while a job hangs.
    let (jobs, queue) = mpsc::channel();
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || queue.into_iter().try_for_each(run_and_respond))?;
    let (mut input, mut length) = (io::stdin().lock(), [0; 8]);
    while input.read_exact(&mut length).is_ok() {
        let mut message = Vec::new();
        (&mut input).take(u64::from_le_bytes(length)).read_to_end(&mut message)?;
        jobs.send(postcard::from_bytes(&message).map_err(io::Error::other)?)
            .map_err(io::Error::other)?;
    }
    Ok(())
}

/// Only Linux applies a resource limit to all of a process's memory.
#[cfg(not(target_os = "linux"))]
fn exit_above_memory_limit() {
    let used = || memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem as u64);
    while used() <= MAX_MEMORY_BYTES {
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    std::process::exit(1);
}

fn run_and_respond(job: Job) -> io::Result<()> {
    let mut outcome = job.run();
    let warnings = std::mem::take(&mut *lock(&WARNINGS.0));
    if let Ok(JobOutput::Document(document)) = &mut outcome
        && !warnings.is_empty()
    {
        document.notices.push(format!(
            "The file is damaged, and text may be missing: {}.",
            warnings.join("; ")
        ));
    }
    let message = postcard::to_allocvec(&outcome).map_err(io::Error::other)?;
    let mut output = io::stdout().lock();
    output.write_all(&(message.len() as u64).to_le_bytes())?;
    output.write_all(&message)?;
    output.flush()
}

/// Collects anydoc's log warnings, its only report of the parts it could not read and skipped.
struct Warnings(Mutex<Vec<String>>);

static WARNINGS: Warnings = Warnings(Mutex::new(Vec::new()));

impl log::Log for Warnings {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("anydoc")
    }

    fn log(&self, record: &log::Record) {
        let (mut all, warning) = (lock(&self.0), record.args().to_string());
        if self.enabled(record.metadata()) && all.len() < MAX_WARNINGS && !all.contains(&warning) {
            all.push(warning);
        }
    }

    fn flush(&self) {}
}
