//! Reading a proposal, and the graph of its steps.

// Clippy's exemption for tests does not reach their helper functions.
#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

mod document;
mod graph;
mod reordering;
mod support;
