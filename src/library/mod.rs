//! The public API. Its types wrap the internal ones, so that those stay free to change.

pub(crate) mod content;
pub(crate) mod error;
pub(crate) mod handle;
pub(crate) mod handler;
pub(crate) mod limits;
pub(crate) mod params;
pub(crate) mod resource;
pub(crate) mod server;
pub(crate) mod service;
pub(crate) mod source;
