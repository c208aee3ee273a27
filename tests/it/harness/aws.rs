//! Starts moto, a mock of AWS, and servers that can find only the test's own credentials.

use std::process::{Command, Stdio};

use super::{Listening, MODERN, Scratch, Session};

pub(crate) fn moto() -> Listening {
    let mut command = Command::new("moto_server");
    command.args(["--host", "127.0.0.1", "--port", "0"]).stdout(Stdio::null());
    Listening::start(command)
}

impl Scratch {
    pub(crate) fn serve_with_aws_credentials(&self) -> Session {
        self.serve_with_aws(&[("AWS_ACCESS_KEY_ID", "test"), ("AWS_SECRET_ACCESS_KEY", "test")])
    }

    /// Starts a server with a cleared environment, plus `variables`.
    pub(crate) fn serve_with_aws(&self, variables: &[(&str, &str)]) -> Session {
        let mut command = self.command(&["serve"]);
        command.env_clear().env("HOME", self.path(".")).envs(variables.iter().copied());
        // Windows has another name for the home folder, and no sockets without its own folder.
        command.env("USERPROFILE", self.path("."));
        command.envs(std::env::var_os("SystemRoot").map(|folder| ("SystemRoot", folder)));
        command.env("AWS_EC2_METADATA_DISABLED", "true");
        Session::stdio(command, MODERN)
    }
}
