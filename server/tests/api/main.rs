//! The real server over HTTP, against the sandbox CRM. With `COUNTERSIGN_TEST_POSTGRES` set, on PostgreSQL.
#![cfg(test)]

mod access;
mod authority;
mod commands;
mod contract_documents;
mod deciding;
mod drafts;
mod events;
mod main_path;
mod model;
mod privacy;
mod refusals;
mod revisions;
mod running;
mod support;
