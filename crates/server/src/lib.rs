//! The Model Context Protocol, on rmcp: a catalog on stdio or Streamable HTTP, in both eras.

#[cfg(feature = "client")]
pub mod client;
mod handler;
mod http;
mod instructions;
mod presence;
mod progress;
mod server;
mod stdio;
mod subscriptions;
mod tools;
mod wire;

pub use http::{HttpService, PATH, parse_origin};
pub use server::{Options, Server};

/// The largest message that a client may send, on either transport.
const MAX_MESSAGE: usize = 4 * 1024 * 1024;
