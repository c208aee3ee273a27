//! Resources mounted in an axum application, sharing its state.
//!
//! `cargo run --example axum_app`, then `cargo run -- read app://visits --remote http://127.0.0.1:3000/mcp`

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::Router;
use axum::routing::get;
use resourcery::{Json, Server};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let visits = Arc::new(AtomicU64::new(0));

    let seen = visits.clone();
    let mcp = Server::new("app")
        .resource("app://visits", move || {
            let count = seen.load(Ordering::Relaxed);
            async move { Json(count) }
        })
        .into_service()?;

    let home =
        async move || format!("Visit number {}\n", visits.fetch_add(1, Ordering::Relaxed) + 1);
    let app = Router::new().route("/", get(home)).nest_service("/mcp", mcp);

    let address = std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:3000".to_owned());
    let listener = tokio::net::TcpListener::bind(address).await?;
    eprintln!("MCP is at http://{}/mcp", listener.local_addr()?);
    Ok(axum::serve(listener, app).await?)
}
