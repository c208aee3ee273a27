//! A server as a child process: starting it, reading its output, and ending it with this process.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use resourcery_core::{Error, Result, format_size, lock};
use rmcp::RoleClient;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::child_process::process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::time::{sleep, timeout};

use super::{Loss, Task};

/// How much of a line is read at once.
const CHUNK: usize = 64 * 1024;
/// The most bytes that are not MCP on standard output, between two messages.
const MAX_RUBBISH: usize = 1024 * 1024;
/// A message over the limit fails one request. One this many times the limit ends the connection.
const ENDLESS_FACTOR: usize = 4;
/// How much of a child's last output an error quotes.
const QUOTED_BYTES: usize = 2048;
const QUOTED_LINES: usize = 12;
const BEFORE_QUOTE: &str = ". Its last output:\n  ";
/// How long the exit status and the last output of a child are waited for.
const LAST_OUTPUT_WAIT: Duration = Duration::from_millis(500);

/// What to run.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Program {
    /// A path, or a name that is looked for in `PATH`.
    pub path: PathBuf,
    /// They are passed as they are, without a shell.
    pub arguments: Vec<String>,
    /// The whole environment. `None` passes on that of this process.
    pub env: Option<Vec<(String, OsString)>>,
    /// The working folder, if not that of this process.
    pub folder: Option<PathBuf>,
}

/// The end of what a child wrote besides messages, which often says why it failed.
#[derive(Clone, Default)]
pub struct Output(Arc<Mutex<Vec<u8>>>);

impl Output {
    fn push(&self, bytes: &[u8]) {
        let mut kept = lock(&self.0);
        kept.extend_from_slice(&bytes[bytes.len().saturating_sub(QUOTED_BYTES + 1)..]);
        let excess = kept.len().saturating_sub(QUOTED_BYTES + 1);
        kept.drain(..excess);
    }

    /// An error with `message`, followed by the last lines.
    pub fn explain(&self, message: &str) -> Error {
        let kept = lock(&self.0);
        let text = String::from_utf8_lossy(&kept);
        // The first line may have lost its start, and half a secret would not be masked.
        let lines = text.lines().skip(usize::from(kept.len() > QUOTED_BYTES));
        let lines = Vec::from_iter(lines.map(str::trim_end).filter(|line| !line.is_empty()));
        let last = lines[lines.len().saturating_sub(QUOTED_LINES)..].join("\n  ");
        match last.replace(|letter: char| letter.is_control() && letter != '\n', " ") {
            last if last.is_empty() => Error::failed(message),
            last => Error::failed(format!("{message}{BEFORE_QUOTE}{last}")),
        }
    }

    /// `message` without the lines that [`Self::explain`] has added, if it has any.
    pub fn unquoted(message: &str) -> Option<&str> {
        message.split_once(BEFORE_QUOTE).map(|(own, _)| own)
    }
}

type Transport = AsyncRwTransport<RoleClient, DuplexStream, ChildStdin>;

/// Starts `program`. Dropping the task ends it, and so does the end of this process. Without an
/// `output`, its standard error is ours.
pub(super) fn spawn(
    program: &Program,
    output: Option<&Output>,
    max_message: usize,
    loss: Loss,
) -> Result<(Transport, Task)> {
    let path = &program.path;
    // `npx` is `npx.cmd`, and `Command` looks only for an `.exe`.
    #[cfg(windows)]
    let path = &which::which(path).unwrap_or_else(|_| path.clone());
    let mut command = Command::new(path);
    command.args(&program.arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
    command.stderr(if output.is_some() { Stdio::piped() } else { Stdio::inherit() });
    if let Some(env) = &program.env {
        command.env_clear().envs(env.iter().cloned());
    }
    if let Some(folder) = &program.folder {
        command.current_dir(folder);
    }
    let cannot_start =
        |why: String| Error::failed(format!("cannot start `{}`: {why}", program.path.display()));
    let (mut command, watchdog) = bound_to_this_process(command);
    let mut child = command.spawn().map_err(|error| cannot_start(error.to_string()))?;
    let pipes = child.stdin().take().zip(child.stdout().take());
    let (stdin, stdout) = pipes.ok_or_else(|| cannot_start("it has no pipes".into()))?;

    let output = output.cloned().unwrap_or_default();
    lock(&output.0).clear();
    let (messages, mut to_client) = tokio::io::duplex(CHUNK);
    let task = Task::spawn(async move {
        let _watchdog = watchdog;
        let forward = forward_messages(stdout, &mut to_client, max_message, &output);
        let reason = supervise(child, forward, &output).await;
        // The reason must be known before `to_client` closes and fails the open requests.
        loss.report(output.explain(&reason));
    });
    Ok((AsyncRwTransport::new(messages, stdin).with_max_line_length(max_message), task))
}

/// Runs until the child is of no more use, and says why.
async fn supervise(
    mut child: Box<dyn ChildWrapper>,
    forward: impl Future<Output = Option<String>>,
    output: &Output,
) -> String {
    let mut errors = Task::spawn(keep_errors(child.stderr().take(), output.clone()));
    let mut forward = std::pin::pin!(forward);
    // The child's own children may keep its pipes open after it has exited.
    let fault = tokio::select! {
        fault = &mut forward => fault,
        _ = child.wait() => timeout(LAST_OUTPUT_WAIT, forward).await.ok().flatten(),
    };
    if let Some(fault) = fault {
        return fault;
    }
    let _ = timeout(LAST_OUTPUT_WAIT, &mut errors.0).await;
    match timeout(LAST_OUTPUT_WAIT, child.wait()).await {
        Ok(Ok(status)) => format!("the server ended ({status})"),
        _ => "the server closed its standard output".to_owned(),
    }
}

async fn keep_errors(stderr: Option<ChildStderr>, output: Output) {
    let Some(mut stderr) = stderr else { return };
    let mut buffer = vec![0; CHUNK];
    while let Ok(length @ 1..) = stderr.read(&mut buffer).await {
        output.push(&buffer[..length]);
        // A child that floods the pipe is slowed down, rather than this process.
        sleep(Duration::from_millis(2)).await;
    }
}

/// Passes on the lines that look like messages, until the output ends or has the returned fault.
async fn forward_messages(
    stdout: ChildStdout,
    to_client: &mut DuplexStream,
    max_message: usize,
    output: &Output,
) -> Option<String> {
    let (mut stdout, mut chunk) = (BufReader::with_capacity(CHUNK, stdout), Vec::new());
    let (mut line_length, mut rubbish, mut is_message) = (0, 0, false);
    loop {
        chunk.clear();
        let mut limited = (&mut stdout).take(CHUNK as u64);
        limited.read_until(b'\n', &mut chunk).await.ok().filter(|length| *length > 0)?;
        let ends_line = chunk.ends_with(b"\n");
        if line_length == 0 {
            let text = chunk.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&chunk);
            let has_version = || memchr::memmem::find(text, b"\"jsonrpc\"").is_some();
            is_message = text.trim_ascii_start().starts_with(b"{") && (!ends_line || has_version());
        }
        line_length = if ends_line { 0 } else { line_length + chunk.len() };
        if is_message {
            rubbish = 0;
            to_client.write_all(&chunk).await.ok()?;
        } else {
            rubbish += chunk.len();
            output.push(&chunk);
        }
        if rubbish > MAX_RUBBISH {
            let limit = format_size(MAX_RUBBISH as u64);
            return Some(format!(
                "the server wrote over {limit} that is not MCP to standard output; make it log to standard error"
            ));
        } else if line_length > max_message.saturating_mul(ENDLESS_FACTOR) {
            let limit = format_size(max_message as u64);
            return Some(format!("the server wrote a line far over the limit of {limit}"));
        }
        // Reading from the buffer never yields, and other requests may share this thread.
        tokio::task::coop::consume_budget().await;
    }
}

/// Puts the command in the process group of a watchdog, which ends the group once its own input
/// closes. The system closes that pipe however this process ends, even by SIGKILL. The pauses let a
/// server end by itself first, as the protocol asks.
#[cfg(unix)]
fn bound_to_this_process(mut command: Command) -> (CommandWrap, Option<tokio::process::Child>) {
    const SCRIPT: &str = "trap '' TERM; read _; sleep 1; kill -TERM 0; sleep 1; kill -KILL 0";
    let mut watchdog = Command::new("/bin/sh");
    watchdog.args(["-c", SCRIPT, "resourcery-watchdog"]).current_dir("/").process_group(0);
    watchdog.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let watchdog = watchdog.spawn().ok();
    match watchdog.as_ref().and_then(|watchdog| i32::try_from(watchdog.id()?).ok()) {
        Some(group) => command.process_group(group),
        // A container image may have no shell.
        None => command.kill_on_drop(true),
    };
    (command.into(), watchdog)
}

/// Puts the command in a job object, which the system ends when our handle to it closes.
#[cfg(windows)]
fn bound_to_this_process(command: Command) -> (CommandWrap, Option<tokio::process::Child>) {
    use rmcp::transport::child_process::process_wrap::tokio::{JobObject, KillOnDrop};
    let mut command = CommandWrap::from(command);
    command.wrap(KillOnDrop).wrap(JobObject);
    (command, None)
}
