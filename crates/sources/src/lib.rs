//! The built-in sources: one module and one cargo feature for each kind.

#[cfg(any(feature = "cloudwatch", feature = "s3"))]
mod aws;
#[cfg(feature = "cloudwatch")]
pub mod cloudwatch;
#[cfg(feature = "disk-events")]
pub mod disk_events;
#[cfg(any(feature = "http", feature = "mcp"))]
mod dot_segments;
#[cfg(feature = "env")]
pub mod env;
#[cfg(feature = "files")]
pub mod files;
#[cfg(feature = "git")]
pub mod git;
#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "logs")]
pub mod logs;
#[cfg(feature = "mcp")]
pub mod mcp;
#[cfg(feature = "mcp-client")]
pub mod mcp_client;
#[cfg(feature = "opensearch")]
pub mod opensearch;
mod own_files;
#[cfg(feature = "sql")]
pub mod query;
#[cfg(feature = "s3")]
pub mod s3;
mod settings;
#[cfg(feature = "site")]
pub mod site;
#[cfg(feature = "skills")]
pub mod skills;
#[cfg(feature = "sql")]
pub mod sql;
#[cfg(feature = "system")]
pub mod system;
#[cfg(any(feature = "git", feature = "logs"))]
mod time_bound;
#[cfg(feature = "web")]
pub mod web;

pub use own_files::OwnFiles;
pub use settings::{Configure, Context, EncodingLabel, one_or_many};

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() }
}
