//! `resourcery serve`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use resourcery_server::{PATH, Server};
use tokio::net::TcpListener;

use super::{Failure, Outcome, targets};

pub(super) async fn run(config: Option<&Path>, targets: &[PathBuf], http: Option<&str>) -> Outcome {
    let server = targets::start(config, targets)?;
    match http {
        Some(address) => serve_http(&server, address).await,
        None => {
            if std::io::stdin().is_terminal() {
                tracing::info!(
                    "{} is waiting for an MCP client to write to standard input. Ctrl-C stops it.\n\
                     A host starts this command itself. To look around, try `resourcery list` and \
                     `resourcery read`, or add --http 8080.",
                    server.options().name
                );
            }
            Ok(server.serve_stdio().await?)
        }
    }
}

async fn serve_http(server: &Server, address: &str) -> Outcome {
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
    if bound.ip().is_unspecified() && server.options().hosts.is_empty() {
        tracing::warn!(
            "requests for any host but localhost are refused; name yours in `hosts` under [server]"
        );
    }
    tracing::info!("{} is waiting for MCP clients at http://{bound}{PATH}", server.options().name);
    Ok(server.serve_http(listener).await?)
}
