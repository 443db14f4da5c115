//! The parts of a page that run in the browser. They take no props: all they know is in the page already.

mod live;
mod viewport;

#[cfg(feature = "hydrate")]
pub use live::Connection;
#[cfg(feature = "ssr")]
pub use {live::Live, viewport::Viewport};
