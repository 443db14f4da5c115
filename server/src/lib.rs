//! The server: routes, sign-in and the command line, all thin over the engine.

#![recursion_limit = "256"]

mod acceptance;
mod api;
mod assets;
mod auth;
mod body;
pub mod cli;
pub mod config;
mod connections;
pub mod demo;
mod download;
mod files;
mod guard;
mod installation;
mod mcp;
mod pages;
pub mod serve;
pub mod spreadsheet;
mod state;
mod telemetry;
