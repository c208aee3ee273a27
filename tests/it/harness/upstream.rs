//! Web servers on loopback: a scripted mock, and a real nginx.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};

use super::{Process, Scratch, eventually};

#[derive(Clone, Debug)]
pub(crate) struct ReceivedRequest {
    pub(crate) method: String,
    pub(crate) target: String,
    /// Header names are in lower case.
    pub(crate) headers: HashMap<String, String>,
    pub(crate) body: String,
}

impl ReceivedRequest {
    fn read(stream: &TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let mut lines = (&mut reader).lines().map_while(Result::ok);
        let first = lines.next()?;
        let (method, target) = first.rsplit_once(' ')?.0.split_once(' ')?;
        let header = |line: String| {
            line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        };
        let headers: HashMap<_, _> = lines.map_while(header).collect();
        let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
        let mut body = String::new();
        reader.take(length).read_to_string(&mut body).ok()?;
        Some(Self { method: method.to_owned(), target: target.to_owned(), headers, body })
    }
}

pub(crate) struct Upstream {
    pub(crate) url: String,
    asked: Arc<Mutex<Vec<ReceivedRequest>>>,
}

/// A raw HTTP response. Each header in `headers` must end with `\n`.
pub(crate) fn answer(status: u16, headers: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let (headers, length) = (headers.replace('\n', "\r\n"), body.as_ref().len());
    let head = format!(
        "HTTP/1.1 {status} X\r\n{headers}Content-Length: {length}\r\nConnection: close\r\n\r\n"
    );
    [head.as_bytes(), body.as_ref()].concat()
}

impl Upstream {
    pub(crate) fn start(
        script: impl Fn(&ReceivedRequest) -> Vec<u8> + Send + Sync + 'static,
    ) -> Self {
        Self::raw(move |asked, stream| drop(stream.write_all(&script(asked))))
    }

    pub(crate) fn raw(
        script: impl Fn(&ReceivedRequest, &mut TcpStream) + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let upstream = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            asked: Arc::default(),
        };
        let (log, script) = (upstream.asked.clone(), Arc::new(script));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (log, script) = (log.clone(), script.clone());
                std::thread::spawn(move || {
                    let Some(asked) = ReceivedRequest::read(&stream) else { return };
                    log.lock().unwrap().push(asked.clone());
                    script(&asked, &mut stream);
                });
            }
        });
        upstream
    }

    /// The requests since the last call.
    pub(crate) fn asked(&self) -> Vec<ReceivedRequest> {
        std::mem::take(&mut self.asked.lock().unwrap())
    }

    pub(crate) fn targets(&self) -> Vec<String> {
        self.asked().into_iter().map(|asked| asked.target).collect()
    }
}

pub(crate) struct Nginx {
    pub(crate) url: String,
    _process: Process,
}

impl Nginx {
    /// Runs nginx in `scratch`. `config` takes the listen address and returns the `http` block.
    pub(crate) fn start(scratch: &Scratch, config: impl Fn(&str) -> String) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|name| format!("{name}_temp_path tmp;"));
        let http = format!(
            "{} log_format short '$request_uri $status $gzip_ratio'; access_log access.log short; {}",
            folders.concat(),
            config(&address)
        );
        scratch.write(
            "nginx.conf",
            format!(
                "daemon off; master_process off; pid nginx.pid; events {{}} http {{\n{http}\n}}"
            ),
        );
        let mut command = Command::new("nginx");
        command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(scratch.path(""));
        let nginx = Self { url: format!("http://{address}"), _process: Process::start(command) };
        eventually(|| TcpStream::connect(&address).is_ok());
        nginx
    }
}
