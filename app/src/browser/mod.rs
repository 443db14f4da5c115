//! What the islands do to the page.

pub mod address;
mod camera;
mod cookie;
pub mod diagram;
mod dom;
pub mod live;
mod morph;
mod selection;
pub mod shortcuts;
pub mod times;
pub mod zoned_inputs;
