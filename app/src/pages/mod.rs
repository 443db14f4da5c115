//! One function for each page, from the engine's views to a whole HTML document.

pub mod admin;
pub mod audit;
pub mod candidates;
pub mod directory;
pub mod disclosures;
mod document;
pub mod drop_step;
pub mod edit;
pub mod emergency;
pub mod findings;
pub mod inbox;
pub mod personal_data;
pub mod plans;
pub mod problem;
pub mod proof;
pub mod receipts;
pub mod reveal;
pub mod review;
pub mod sign_in;
pub mod sign_ins;

pub use document::Shell;

pub use crate::components::controls::Typed;
