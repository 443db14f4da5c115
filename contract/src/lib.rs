//! The open contract: what a proposal, a manifest and a receipt are, and the pure functions over them.
//!
//! Nothing here does I/O or reads a clock.

pub mod address;
pub mod authority;
pub mod budget;
pub mod candidate;
pub mod digest;
pub mod finding;
pub mod flow;
pub mod gate;
pub mod ids;
pub mod json;
pub mod manifest;
pub mod problem;
pub mod proof;
pub mod proposal;
pub mod receipt;
pub mod schemas;
pub mod stop;
pub mod time;
pub mod trace;
pub mod vault;
pub mod view;
pub mod vocabulary;
pub mod wording;
