//! The one integration-test binary. Each test runs the real executable in a scratch folder.
#![expect(clippy::unwrap_used)]
// Some helpers serve only tests that need Linux.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_imports))]

mod aws;
mod behaviour;
mod caching;
#[cfg(target_os = "linux")]
mod cancellation;
#[cfg(target_os = "linux")]
mod case;
mod check;
mod cli;
mod clients;
mod cloudwatch;
mod code;
mod config;
mod containers;
mod declared;
mod documents;
mod examples;
mod explorer;
mod files;
mod git;
mod guesses;
mod harness;
#[cfg(target_os = "linux")]
mod hosts;
mod init;
mod install;
mod library;
mod listing;
mod logs;
mod machine;
mod manual;
mod masking;
mod mcp;
#[cfg(target_os = "linux")]
mod no_write;
mod nothing;
mod opensearch;
mod packages;
mod parts;
mod promises;
mod prompts;
mod protocol;
mod query;
mod reload;
mod remote;
mod s3;
mod schemas;
mod search;
mod site;
mod skills;
mod sql;
mod structured;
mod subscribers;
mod subscriptions;
mod tables;
mod team;
mod tools;
mod views;
mod watch;
#[cfg(windows)]
mod windows;
