//! The command line. It is not part of the library's API.

mod args;
mod check;
mod connection;
mod index;
mod indexing;
mod init;
mod install;
mod list;
mod log;
mod query;
mod read;
mod search;
mod serve;
mod style;
mod targets;
mod watch;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use connection::Connection;
use resourcery_core::{Error, Hits, Problem, search_uri_with};
use style::printable;
use tokio::runtime::Builder;

/// Why a command did not succeed.
enum Failure {
    /// Error messages for the user, one for each line.
    Messages(Vec<String>),
    /// The reader of our output has closed the pipe, as `head` does.
    OutputClosed,
}

type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    fn new(message: impl Into<String>) -> Self {
        Self::Messages(vec![message.into()])
    }

    /// The messages, for a command that continues after an error. A closed output stays an error.
    fn into_messages(self) -> Outcome<Vec<String>> {
        match self {
            Self::Messages(messages) => Ok(messages),
            Self::OutputClosed => Err(self),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(error.to_string())
    }
}

impl From<Vec<Problem>> for Failure {
    fn from(problems: Vec<Problem>) -> Self {
        Self::Messages(problems.iter().map(Problem::to_string).collect())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe {
            Self::OutputClosed
        } else {
            Self::new(error.to_string())
        }
    }
}

/// Enough for aliases and bundles that are nested to their limit, even in a debug build.
const STACK_BYTES: usize = 8 * 1024 * 1024;

/// Runs the `resourcery` command.
pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    log::init();
    // The main thread's stack is 1 MiB on Windows, and 8 MiB on other systems.
    let outcome = if cfg!(windows) { run_on_new_thread(command) } else { run(command) };
    match outcome {
        Ok(()) | Err(Failure::OutputClosed) => ExitCode::SUCCESS,
        Err(Failure::Messages(messages)) => {
            messages.iter().for_each(|message| tracing::error!("{message}"));
            ExitCode::FAILURE
        }
    }
}

fn run_on_new_thread(command: Command) -> Outcome {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| run(command))?;
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn run(command: Command) -> Outcome {
    // A single client is served fastest on one thread, which avoids hand-offs between threads.
    let mut runtime = match command {
        Command::Worker { parent_version } => {
            return Ok(resourcery_convert::run_worker(&parent_version)?);
        }
        Command::Serve { http: Some(_), .. } => Builder::new_multi_thread(),
        _ => Builder::new_current_thread(),
    };
    // tokio wakes idle threads in rotation. With a longer keep-alive, a light steady load would
    // keep alive every thread that a burst started.
    runtime.thread_keep_alive(Duration::from_secs(1));
    let runtime = runtime.thread_stack_size(STACK_BYTES).enable_all().build()?;
    let outcome = runtime.block_on(async {
        match command {
            Command::Serve { targets, config, http, allow_unauthenticated } => {
                serve::run(config.as_deref(), &targets, http.as_deref(), allow_unauthenticated)
                    .await
            }
            Command::List { uri, templates, common } => {
                Connection::with(&common, async |server| {
                    list::run(server, uri.as_deref(), templates, common.json).await
                })
                .await
            }
            Command::Read { uri, common } => {
                Connection::with(&common, async |server| read::run(server, &uri, common.json).await)
                    .await
            }
            Command::Search { query, within, glob, exclude, mode, limit, common } => {
                let [glob, exclude] =
                    [glob, exclude].map(|all| (!all.is_empty()).then(|| all.join(",")));
                let most = limit.map(|limit| limit.min(Hits::MAX as u64).to_string());
                let params = [
                    ("in", &within),
                    ("mode", &mode),
                    ("limit", &most),
                    ("glob", &glob),
                    ("exclude", &exclude),
                ];
                let uri = search_uri_with(
                    &query.join(" "),
                    &params.map(|(name, value)| (name, value.as_deref())),
                );
                Connection::with(&common, async |server| {
                    search::run(server, &uri, limit, common.json).await
                })
                .await
            }
            Command::Query { sql, within, shape, common } => {
                Connection::with(&common, async |server| {
                    query::run(server, &sql, within.as_deref(), shape.as_deref(), common.json).await
                })
                .await
            }
            Command::Watch { uri, common } => {
                Connection::with(&common, async |server| {
                    watch::run(server, &uri, common.json).await
                })
                .await
            }
            Command::Index { config, source, watch, rebuild } => {
                index::run(config.as_deref(), &source, watch, rebuild).await
            }
            Command::Check { common } => check::run(&common).await,
            Command::Init => init::run().await,
            Command::Install(options) => install::run(&options),
            Command::Schema => print_json(&crate::config::schema::schema()),
            Command::Completions { shell } => {
                // Writing straight to a closed pipe would panic.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "resourcery", &mut script);
                Ok(io::stdout().write_all(&script)?)
            }
            Command::Worker { .. } => Ok(()),
        }
    });
    // Work that is stuck in a system call must not keep the process alive.
    runtime.shutdown_background();
    outcome
}

fn print_json(json: &serde_json::Value) -> Outcome {
    let mut out = io::BufWriter::new(io::stdout().lock());
    writeln!(out, "{json:#}")?;
    Ok(out.flush()?)
}

/// Replaces with `-` each character that a bare TOML key or a host's tool name may not have.
fn sanitize_name(text: &str) -> String {
    text.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_', "-")
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
