//! The server: routes, sign-in and the command line, all thin over the engine.

#![recursion_limit = "256"]

mod acceptance;
mod api;
mod assets;
mod auth;
pub mod cli;
pub mod demo;
mod download;
mod guard;
mod installation;
mod mcp;
mod pages;
pub mod serve;
pub mod spreadsheet;
mod state;
