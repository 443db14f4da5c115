//! The console. With `ssr` it renders whole pages from the engine's views; with `hydrate` it is the wasm
//! that brings their two islands to life. Every page works before the wasm arrives, and without it.

#![recursion_limit = "256"]

#[cfg(feature = "ssr")]
pub mod address;
#[cfg(feature = "hydrate")]
mod browser;
#[cfg(feature = "ssr")]
mod components;
#[cfg(feature = "ssr")]
pub mod diagram;
#[cfg(feature = "ssr")]
pub mod hidden_characters;
#[cfg(any(feature = "ssr", feature = "hydrate"))]
mod islands;
#[cfg(feature = "ssr")]
pub mod links;
#[cfg(feature = "ssr")]
pub mod pages;
#[cfg(any(feature = "ssr", feature = "hydrate"))]
mod upstream;
#[cfg(feature = "ssr")]
mod words;

/// Called by `public/start.js` before it hydrates the islands.
#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn start() {
    leptos::mount::hydrate_islands();
    browser::address::settle();
    browser::times::localise(&leptos::prelude::document());
    browser::zoned_inputs::adopt(&leptos::prelude::document());
    browser::times::note_offset();
    browser::shortcuts::attach();
}
