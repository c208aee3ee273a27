use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use resourcery_core::plain_path;

use super::{Listening, MODERN, Session};

/// The system's folder for caches, relative to a home folder.
pub(crate) const CACHES: &str = match std::env::consts::OS.as_bytes() {
    b"windows" => "AppData/Local",
    b"macos" => "Library/Caches",
    _ => ".cache",
};

pub(crate) fn repository() -> &'static Path {
    // In a cross build for Windows, the folder has no drive letter.
    static FOLDER: LazyLock<PathBuf> =
        LazyLock::new(|| std::path::absolute(env!("CARGO_MANIFEST_DIR")).unwrap());
    &FOLDER
}

/// A temporary folder. Commands use it as their working directory and their home.
pub(crate) struct Scratch {
    root: PathBuf,
    _guard: tempfile::TempDir,
}

/// The exit code and output of a finished command.
pub(crate) struct Run {
    pub(crate) code: i32,
    pub(crate) bytes: Vec<u8>,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let code = output.status.code().unwrap();
        Self { code, out: text(&output.stdout), err: text(&output.stderr), bytes: output.stdout }
    }

    /// The output of a command that must have succeeded.
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}\n{}", self.out, self.err);
        self.out
    }
}

impl Scratch {
    pub(crate) fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        Self { root: plain_path(&guard.path().canonicalize().unwrap()), _guard: guard }
    }

    /// A folder with this config and these files.
    pub(crate) fn with(config: &str, files: &[(&str, &str)]) -> Self {
        let scratch = Self::new();
        scratch.write("resourcery.toml", config);
        files.iter().for_each(|(path, text)| scratch.write(path, text));
        scratch
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.root.join(path.replace('/', std::path::MAIN_SEPARATOR_STR))
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub(crate) fn append(&self, path: &str, text: &str) {
        let mut file = std::fs::File::options().append(true).open(self.path(path)).unwrap();
        std::io::Write::write_all(&mut file, text.as_bytes()).unwrap();
    }

    /// Saves as editors do: writes a temporary file, then renames it over `path`.
    pub(crate) fn save(&self, path: &str, content: &str) {
        self.write(&format!("{path}.tmp"), content);
        self.rename(&format!("{path}.tmp"), path);
    }

    pub(crate) fn rename(&self, from: &str, to: &str) {
        // Windows may refuse to replace a file in the moment that it is read. Editors try again.
        super::eventually(|| match std::fs::rename(self.path(from), self.path(to)) {
            Err(error) if cfg!(windows) && error.kind() == ErrorKind::PermissionDenied => false,
            outcome => outcome.map(|()| true).unwrap(),
        });
    }

    pub(crate) fn remove(&self, path: &str) {
        std::fs::remove_file(self.path(path)).unwrap();
    }

    #[cfg(unix)]
    pub(crate) fn link(&self, path: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_resourcery"));
        command.env_remove("XDG_CACHE_HOME");
        let mut command = super::trace::wrap_if_tracing(command);
        command.args(arguments).current_dir(&self.root).stdin(Stdio::null());
        // The user's own git settings must not decide what is ignored here.
        command
            .env("HOME", &self.root)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            // No test may look for AWS credentials at the instance metadata address.
            .env("AWS_EC2_METADATA_DISABLED", "true")
            .env_remove("XDG_CONFIG_HOME")
            .env_remove("GIT_CONFIG_GLOBAL");
        if cfg!(windows) {
            command.env("USERPROFILE", &self.root).env("LOCALAPPDATA", self.path(CACHES));
            command.env("APPDATA", self.path("AppData/Roaming"));
        }
        command
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Serves the folder's config on stdio.
    pub(crate) fn serve(&self) -> Session {
        Session::stdio(self.command(&["serve"]), MODERN)
    }

    /// Serves the folder's config over HTTP.
    pub(crate) fn listen(&self) -> Listening {
        Listening::start(self.command(&["serve", "--http", "0"]))
    }
}
