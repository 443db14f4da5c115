//! The command line.

mod accounts;
mod agent;
mod backup;
mod connect;
mod digest;
mod policy;
mod servers;
mod verify;

use std::{
    io::{IsTerminal, Read, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use crate::installation::Installation;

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

#[derive(Args)]
struct Location {
    /// The installation's folder
    #[arg(long, env = "COUNTERSIGN_DATA", value_name = "DIR", default_value = "countersign-data")]
    data: PathBuf,
    /// A postgres:// URL. Left out, SQLite in the folder
    #[arg(long, env = "COUNTERSIGN_DATABASE", value_name = "URL", hide_env_values = true)]
    database: Option<String>,
}

impl Location {
    fn installation(&self) -> Installation {
        Installation::at(&self.data, self.database.clone())
    }

    fn existing(&self) -> Result<Installation> {
        let installation = self.installation();
        anyhow::ensure!(
            installation.exists(),
            "{} holds no installation; run `countersign init` first, or name its folder with --data",
            self.data.display()
        );
        Ok(installation)
    }
}

/// Unlike `println!`, it does not panic on a closed pipe.
fn print(text: impl std::fmt::Display) -> Result<()> {
    let mut output = std::io::stdout().lock();
    Ok(writeln!(output, "{text}").and_then(|()| output.flush())?)
}

/// A file's bytes, or for `-` those of standard input.
fn read_input(file: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = if file == Path::new("-") {
        std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        std::fs::read(file)
    };
    read.with_context(|| format!("cannot read {}", file.display()))
}

pub async fn run() -> Result<ExitCode> {
    let command = Cli::parse().command;
    let filter =
        EnvFilter::try_from_env("COUNTERSIGN_LOG").unwrap_or_else(|_| "warn,countersign=info".into());
    tracing_subscriber::fmt()
        // The MCP library logs whole messages, with their prose and their credentials.
        .with_env_filter(filter.add_directive("rmcp=off".parse()?))
        // Otherwise a log on a full disk would panic whichever task wrote to it.
        .log_internal_errors(false)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .init();
    match command {
        Command::Demo(options) => servers::demo(options).await?,
        Command::Serve(options) => servers::serve(options).await?,
        Command::Init(options) => accounts::init(options).await?,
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
