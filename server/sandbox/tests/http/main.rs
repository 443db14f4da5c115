//! The sandbox CRM, tested over real HTTP on loopback.

// Clippy's exemption for tests does not reach their helper functions.
#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

mod control;
mod crm;
mod faults;
mod reads;
mod writes;
