//! The one integration-test binary. Each test runs the real executable in a scratch folder.
#![expect(clippy::unwrap_used)]

mod behaviour;
mod check;
mod cli;
mod clients;
mod config;
mod declared;
mod examples;
mod files;
mod harness;
mod library;
mod listing;
mod parts;
mod protocol;
mod schemas;
mod tools;
mod views;
