//! `resourcery serve`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use resourcery_server::{PATH, Server};
use tokio::net::TcpListener;

use super::{Failure, Outcome, targets};

pub(super) async fn run(config: Option<&Path>, targets: &[PathBuf], http: Option<&str>) -> Outcome {
    let setup = targets::setup(config, targets);
    let has_hosts = !setup.options.hosts.is_empty();
    let server = setup.start()?;
    match http {
        Some(address) => serve_http(&server, address, has_hosts).await,
        None => {
            if std::io::stdin().is_terminal() {
                tracing::info!(
                    "{} is waiting for an MCP client to write to standard input. Ctrl-C stops it.\n\
                     A host starts this command itself. To look around, try `resourcery list` and \
                     `resourcery read`, or add --http 8080.",
                    server.name()
                );
            }
            Ok(server.serve_stdio().await?)
        }
    }
}

async fn serve_http(server: &Server, address: &str, has_hosts: bool) -> Outcome {
    let address = match address.trim_start_matches(':').parse::<u16>() {
        Ok(port) => format!("127.0.0.1:{port}"),
        Err(_) => address.to_owned(),
    };
    let listener = TcpListener::bind(&address).await.map_err(|error| {
        Failure::new(format!(
            "cannot listen on {address}: {error}; --http takes a free port, or HOST:PORT"
        ))
    })?;

    let bound = listener.local_addr()?;
    if !bound.ip().is_loopback() {
        tracing::warn!("whoever can reach {bound} can read every resource");
    }
    if bound.ip().is_unspecified() && !has_hosts {
        tracing::warn!(
            "requests for any host but localhost are refused; name yours in `hosts` under [server]"
        );
    }
    tracing::info!("{} is waiting for MCP clients at http://{bound}{PATH}", server.name());
    Ok(server.serve_http(listener).await?)
}
