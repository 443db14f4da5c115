//! One function for each page, from the engine's views to a whole HTML document.

pub mod directory;
mod document;
pub mod drop_step;
pub mod edit;
pub mod emergency;
pub mod inbox;
pub mod plans;
pub mod problem;
pub mod receipts;
pub mod reveal;
pub mod review;
pub mod sign_in;

pub use document::Shell;
