use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};

use super::PATIENCE;

/// A running program, which is killed on drop.
pub(crate) struct Process {
    pub(crate) child: Child,
    log: Lines,
}

impl Process {
    pub(crate) fn start(mut command: Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        Self { log: Lines::of(child.stderr.take().unwrap()), child }
    }

    /// Skips standard error up to a line that contains `part`, and returns that line.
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
        signal("TERM", self.child.id());
    }

    /// The ids of this process's children, without zombies.
    #[cfg(target_os = "linux")]
    pub(crate) fn children(&self) -> Vec<u32> {
        let all = std::fs::read_dir("/proc").unwrap().flatten();
        let is_child =
            |fields: Vec<String>| fields[1] == self.child.id().to_string() && fields[0] != "Z";
        all.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
            .filter(|id| status(*id).is_some_and(is_child))
            .collect()
    }

    /// The CPU time used so far, in hundredths of a second.
    #[cfg(target_os = "linux")]
    pub(crate) fn cpu_ticks(&self) -> u64 {
        status(self.child.id()).unwrap()[11..13]
            .iter()
            .map(|ticks| ticks.parse::<u64>().unwrap())
            .sum()
    }

    /// Waits until the process stops using the CPU.
    #[cfg(target_os = "linux")]
    #[track_caller]
    pub(crate) fn wait_until_idle(&self) {
        super::eventually(|| !self.is_busy());
    }

    /// Whether the process uses over 10 ms of CPU time in the next half second.
    #[cfg(target_os = "linux")]
    pub(crate) fn is_busy(&self) -> bool {
        let before = self.cpu_ticks();
        std::thread::sleep(std::time::Duration::from_millis(500));
        self.cpu_ticks() - before > 1
    }

    /// Checks that the process goes idle within a second of CPU time. Unlike wall time, CPU time
    /// does not depend on other load on the machine.
    #[cfg(target_os = "linux")]
    #[track_caller]
    pub(crate) fn assert_goes_idle(&self) {
        let before = self.cpu_ticks();
        while self.is_busy() {
            assert!(self.cpu_ticks() - before < 100, "it is still at work");
        }
    }

    /// From files and sockets, since the process started.
    #[cfg(target_os = "linux")]
    pub(crate) fn bytes_read(&self) -> usize {
        let io = std::fs::read_to_string(format!("/proc/{}/io", self.child.id())).unwrap();
        io.split_whitespace().nth(1).unwrap().parse().unwrap()
    }

    /// Waits for the process to exit. Returns its exit code and its unread standard error.
    pub(crate) fn ended(&mut self) -> (i32, String) {
        let log = std::iter::from_fn(|| self.log.next()).map(|line| line + "\n").collect();
        (self.child.wait().unwrap().code().unwrap(), log)
    }
}

/// The fields of /proc/ID/stat after the program's name.
#[cfg(target_os = "linux")]
fn status(id: u32) -> Option<Vec<String>> {
    let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    Some(stat.rsplit_once(") ")?.1.split(' ').map(str::to_owned).collect())
}

#[cfg(unix)]
pub(crate) fn signal(name: &str, id: u32) {
    assert!(
        Command::new("sh").args(["-c", &format!("kill -{name} {id}")]).status().unwrap().success()
    );
}

/// Sends SIGSTOP, and waits until the process has stopped.
#[cfg(target_os = "linux")]
#[track_caller]
pub(crate) fn suspend(id: u32) {
    signal("STOP", id);
    super::eventually(|| status(id).is_some_and(|fields| fields[0] == "T"));
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The lines of a stream, read on a background thread.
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
