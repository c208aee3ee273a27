//! A fixed JSON resource.
//!
//! `cargo run -- read config://app/settings --remote "cargo run -q --example settings"`

use resourcery::{Error, Json, Resource, Server};
use serde::Serialize;

#[derive(Serialize)]
struct Settings {
    currency: &'static str,
    free_shipping_from_cents: u32,
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    Server::new("shop")
        .resource(
            Resource::new("config://app/settings").description("Settings of the running shop"),
            || async { Json(Settings { currency: "EUR", free_shipping_from_cents: 5000 }) },
        )
        .serve_stdio()
        .await
}
