use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};

use super::PATIENCE;

/// A running program, which is killed when this is dropped.
pub(crate) struct Process {
    pub(crate) child: Child,
    log: Lines,
}

impl Process {
    pub(crate) fn start(mut command: Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        Self { log: Lines::of(child.stderr.take().unwrap()), child }
    }

    /// Passes over standard error up to a line that has `part`, and gives that line.
    #[track_caller]
    pub(crate) fn wait_for_log(&self, part: &str) -> String {
        let mut passed = Vec::new();
        while let Some(line) = self.log.next() {
            if line.contains(part) {
                return line;
            }
            passed.push(line);
        }
        panic!("it ended without logging `{part}`: {passed:#?}")
    }

    #[cfg(unix)]
    pub(crate) fn terminate(&self) {
        let kill = format!("kill -TERM {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Waits for it to exit. Gives its exit code, and the rest of its standard error.
    pub(crate) fn ended(&mut self) -> (i32, String) {
        let log = std::iter::from_fn(|| self.log.next()).map(|line| line + "\n").collect();
        (self.child.wait().unwrap().code().unwrap(), log)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The lines of a stream, as they come.
pub(crate) struct Lines(Receiver<String>);

impl Lines {
    pub(crate) fn of(stream: impl Read + Send + 'static) -> Self {
        let (sender, lines) = channel();
        let mut stream = BufReader::new(stream).lines().map_while(Result::ok);
        std::thread::spawn(move || stream.try_for_each(|line| sender.send(line)));
        Self(lines)
    }

    /// `None` at the end of the stream.
    #[track_caller]
    pub(crate) fn next(&self) -> Option<String> {
        let line = self.0.recv_timeout(PATIENCE);
        assert_ne!(line, Err(RecvTimeoutError::Timeout), "no line came");
        line.ok()
    }
}
