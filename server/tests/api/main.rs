//! The real server over HTTP, against the sandbox CRM. With `COUNTERSIGN_TEST_POSTGRES` set, on PostgreSQL.
#![cfg(test)]

mod access;
mod administration;
mod agent_commands;
mod authority;
mod backup;
mod commands;
mod composition;
mod contract_documents;
mod deciding;
mod disclosures;
mod drafts;
mod events;
mod faults;
mod inbox;
mod main_path;
mod mcp;
mod model;
mod notifications;
mod openapi;
mod personal_data;
mod privacy;
mod proof;
mod receipt_filters;
mod refusals;
mod revisions;
mod roles;
mod running;
mod servers;
mod support;
mod undo;
mod unknown_outcomes;
mod verifying;
mod webhooks;
