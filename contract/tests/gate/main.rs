//! The gate, one check at a time. Each case changes one thing in a world that is otherwise permitted.

// Clippy's exemption for tests does not reach their helper functions.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic)]

mod approval;
mod audience;
mod budget;
mod evidence;
mod input;
mod own_writes;
mod permit;
mod plan;
mod standing;
mod table;
mod world;
