//! The command line.

// Their macros panic on a closed pipe. Use `print` and `complain`.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod accounts;
mod agent;
mod backup;
mod connect;
mod digest;
mod input;
mod location;
mod policy;
mod servers;
mod stop;
mod verify;

use std::{
    fmt::Display,
    io::{ErrorKind, Write},
    process::ExitCode,
};

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};

use crate::{
    config::{self, LogFormat},
    telemetry::logs,
};

/// Review, approve and watch what AI agents do.
#[derive(Parser)]
#[command(name = "countersign", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start a server with a fictional CRM, people and plans to review
    Demo(servers::DemoOptions),
    /// Set up a workspace and its first admin
    Init(accounts::InitOptions),
    /// Start the server of an installation
    Serve(servers::ServeOptions),
    /// Press the emergency stop, also while serving. It is lifted in the console
    Stop(stop::Options),
    /// Copy the database and the workspaces' files into one file, also while serving
    Backup(backup::Options),
    /// Replace the database with a backup
    Restore(backup::Options),
    /// Write the catalog of a system to connect, or check the catalogs
    Connect(connect::Options),
    /// Add people and set their roles
    #[command(subcommand)]
    Person(accounts::PersonCommand),
    /// Add agents
    #[command(subcommand)]
    Agent(accounts::AgentCommand),
    /// Read, validate and test policies
    #[command(subcommand)]
    Policy(policy::PolicyCommand),
    /// Check exported receipts or an audit bundle, offline
    Verify(verify::VerifyOptions),
    /// Propose a plan, as an agent
    Propose(agent::ProposeOptions),
    /// Follow one of the agent's plans until it ends
    Watch(agent::WatchOptions),
    /// Serve MCP on standard input and output, for a desktop client
    Mcp(agent::Address),
    /// Print the digest of a manifest, offline
    Digest(digest::DigestOptions),
}

/// A reader that has had enough, as `head` does, is no failure: the command finishes its work, and exits as it would.
fn print(text: impl Display) -> Result<()> {
    let mut output = std::io::stdout().lock();
    match writeln!(output, "{text}").and_then(|()| output.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the output"),
    }
}

/// Unlike `eprintln!`, it does not panic on a closed pipe.
fn complain(text: impl Display) {
    _ = writeln!(std::io::stderr(), "countersign: {text}");
}

pub async fn run() -> ExitCode {
    config::misspelt_variables().into_iter().for_each(complain);
    carry_out(Cli::parse().command).await.unwrap_or_else(|error| {
        complain(format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}

async fn carry_out(command: Command) -> Result<ExitCode> {
    // A server starts the log itself, as its settings say.
    if !matches!(command, Command::Demo(_) | Command::Serve(_)) {
        let filter = std::env::var("COUNTERSIGN_LOG").ok().filter(|filter| !filter.is_empty());
        logs::start(filter.as_deref().unwrap_or(logs::QUIET), LogFormat::Plain)?;
    }
    match command {
        Command::Demo(options) => servers::demo(options).await?,
        Command::Serve(options) => servers::serve(options).await?,
        Command::Init(options) => accounts::init(options).await?,
        Command::Stop(options) => stop::run(options).await?,
        Command::Backup(options) => backup::backup(options).await?,
        Command::Restore(options) => backup::restore(options).await?,
        Command::Connect(options) => return connect::run(options).await,
        Command::Person(command) => accounts::person(command).await?,
        Command::Agent(command) => accounts::agent(command).await?,
        Command::Policy(command) => return policy::run(command).await,
        Command::Verify(options) => verify::verify(options)?,
        Command::Propose(options) => return agent::propose(options).await,
        Command::Watch(options) => return agent::watch(options).await,
        Command::Mcp(address) => agent::bridge(address).await?,
        Command::Digest(options) => digest::digest(options)?,
    }
    Ok(ExitCode::SUCCESS)
}
