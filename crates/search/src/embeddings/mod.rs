//! Embeddings, from any OpenAI-compatible endpoint.

mod batch;
mod client;
mod pieces;

pub(crate) use batch::Batch;
pub(crate) use client::Embedder;
pub(crate) use pieces::pieces;
