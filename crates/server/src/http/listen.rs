//! Serving HTTP on a socket of our own, until told to stop.

use std::io;
use std::time::Duration;

use axum::extract::Request;
use axum::routing::{any, get};
use axum::serve::ListenerExt;
use http::StatusCode;
use tokio::net::TcpListener;

use super::PATH;
use super::answer::{METADATA_PATH, plain};
use crate::{Server, explorer};

/// How much longer than `timeout` a stop waits for answers to be sent.
const GRACE: Duration = Duration::from_secs(1);

impl Server {
    /// Serves until `stop` ends, and then for as long as requests are in flight. Refuses to serve
    /// strangers without authentication.
    pub async fn serve_http(
        &self,
        listener: TcpListener,
        stop: impl Future<Output = ()>,
    ) -> io::Result<()> {
        let address = listener.local_addr()?;
        if !address.ip().to_canonical().is_loopback() && !self.options().allows_unauthenticated {
            self.require_auth().map_err(io::Error::other)?;
        }
        // Rebinding needs a name, so the address that we listen on is as safe as loopback.
        let service =
            self.http_service((!address.ip().is_unspecified()).then(|| address.to_string()));
        let (stopping, for_metrics) = (service.stopping.clone(), service.clone());
        let protocol = any(async move |request: Request| service.handle(request).await);
        let router = explorer::routes()
            .route(PATH, protocol.clone())
            .route(METADATA_PATH, protocol.clone())
            .route(&format!("{METADATA_PATH}/{{*resource}}"), protocol)
            .route("/healthz", get(async || plain(StatusCode::OK, "ok\n")))
            .route(
                "/metrics",
                get(async move |request: Request| {
                    for_metrics.metrics(request.into_parts().0).await
                }),
            )
            .fallback(async || {
                plain(StatusCode::NOT_FOUND, format!("Not found. The MCP endpoint is {PATH}.\n"))
            });
        // Without this, the second write of a streamed reply waits for an acknowledgement.
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let serving = axum::serve(listener, router.with_state::<()>(()))
            .with_graceful_shutdown(stopping.clone().cancelled_owned());
        let patience = async {
            stop.await;
            stopping.cancel();
            tokio::time::sleep(self.catalog().limits().timeout.saturating_add(GRACE)).await;
        };
        tokio::select! {
            outcome = serving => outcome,
            () = patience => Ok(()),
        }
    }
}
