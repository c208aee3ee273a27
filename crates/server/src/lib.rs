//! Serves a catalog over MCP, on stdio or Streamable HTTP. Built on rmcp. Supports both the
//! revisions that start with `initialize` and the stateless ones (from 2026-07-28).

mod admission;
mod audit;
mod auth;
mod blocks;
mod codec;
mod exchange;
mod explorer;
mod handler;
mod http;
mod identity;
#[cfg(feature = "in-process")]
mod in_process;
mod instructions;
mod live;
mod loopback;
mod metrics;
mod progress;
mod prompts;
mod server;
mod skills;
#[cfg(unix)]
mod sockets;
mod stdio;
mod subscriptions;
mod tools;
mod wire;

pub use audit::Audit;
pub use auth::{Auth, OAuth};
pub use http::{HttpService, PATH, parse_origin};
pub use live::Live;
pub use server::{Guard, Options, Server};
pub use wire::contents_json;
