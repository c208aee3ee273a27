//! The child process. It takes jobs on standard input and answers on standard output, each as its
//! length and then its bytes.

use std::io::{self, Read, Write};
use std::sync::{Mutex, mpsc};

use resourcery_core::lock;

use crate::job::{Done, Job};

/// The first argument of a child process. The second is the version that its parent has.
pub const WORKER_COMMAND: &str = "convert-worker";
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
pub(crate) const MOST_MEMORY: u64 = 2 * 1024 * 1024 * 1024;
const STACK: usize = 64 * 1024 * 1024;
const MOST_WARNINGS: usize = 5;

/// Does jobs until standard input ends.
pub fn run_worker(parent_version: &str) -> io::Result<()> {
    if parent_version != VERSION {
        return Err(io::Error::other(format!(
            "this converter is version {VERSION}, and its server {parent_version}"
        )));
    }
    #[cfg(unix)]
    for (resource, most) in [(rlimit::Resource::DATA, MOST_MEMORY), (rlimit::Resource::CORE, 0)] {
        // This fails where a lower limit is in force already.
        let _ = resource.set(most, most);
    }
    if log::set_logger(&WARNINGS).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }

    // Jobs run on another thread, so that even one that hangs ends with its parent.
    let (jobs, queue) = mpsc::channel();
    std::thread::Builder::new()
        .stack_size(STACK)
        .spawn(move || queue.into_iter().try_for_each(answer))?;
    let (mut input, mut length) = (io::stdin().lock(), [0; 8]);
    while input.read_exact(&mut length).is_ok() {
        let mut message = Vec::new();
        (&mut input).take(u64::from_le_bytes(length)).read_to_end(&mut message)?;
        jobs.send(postcard::from_bytes(&message).map_err(io::Error::other)?)
            .map_err(io::Error::other)?;
    }
    Ok(())
}

fn answer(job: Job) -> io::Result<()> {
    let mut outcome = job.run();
    let warnings = std::mem::take(&mut *lock(&WARNINGS.0));
    if let Ok(Done::Document(document)) = &mut outcome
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

/// anydoc skips the pieces that it cannot read, and tells only its log.
struct Warnings(Mutex<Vec<String>>);

static WARNINGS: Warnings = Warnings(Mutex::new(Vec::new()));

impl log::Log for Warnings {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("anydoc")
    }

    fn log(&self, record: &log::Record) {
        let (mut all, warning) = (lock(&self.0), record.args().to_string());
        if self.enabled(record.metadata()) && all.len() < MOST_WARNINGS && !all.contains(&warning) {
            all.push(warning);
        }
    }

    fn flush(&self) {}
}
