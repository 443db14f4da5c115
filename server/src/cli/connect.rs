//! `countersign connect`: writes a system's catalog, or checks the catalogs against their systems.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgGroup, Args, ValueEnum};
use contract::{ids::WorkspaceId, trace::TraceId};
use engine::{Catalog, CatalogFile};
use toml::{Table, Value};

use super::{complain, location::Location, print};
use crate::files::{parse_file, secret, write_private};

#[derive(Args)]
#[command(
    group = ArgGroup::new("system").args(["command", "url", "like"]).multiple(true),
    after_help = "Examples:
  countersign connect files -- npx -y @modelcontextprotocol/server-filesystem /srv/shared
  countersign connect desk --url https://desk.example/mcp --token-env DESK_TOKEN
  countersign connect hubspot --like hubspot --target 1234567
  countersign connect --check"
)]
pub struct Options {
    /// The system's id, with which its operations' names start. With --check, it may be a catalog's file
    #[arg(value_name = "ID", required_unless_present = "check")]
    id: Option<String>,
    /// Test each catalog, its credential and its target id. Nothing is changed
    #[arg(long, conflicts_with_all = ["system", "print"])]
    check: bool,
    /// Start from a catalog that comes with Countersign
    #[arg(long, value_name = "SYSTEM", conflicts_with_all = ["command", "token_env"])]
    like: Option<Bundled>,
    /// The system's address. Without --like, that of an MCP server
    #[arg(long, conflicts_with = "command")]
    url: Option<String>,
    /// The id of the installation, such as a HubSpot portal's
    #[arg(long, value_name = "ID")]
    target: Option<String>,
    /// The environment variable with the MCP server's bearer token
    #[arg(long, value_name = "NAME", requires = "url")]
    token_env: Option<String>,
    /// A setting that the child process is given. It is written into the catalog, so it must be no secret
    #[arg(long, value_name = "NAME=VALUE", requires = "command", value_parser = variable)]
    env: Vec<(String, String)>,
    /// An environment variable with a credential that the child process is given
    #[arg(long, value_name = "NAME", requires = "command")]
    secret_env: Vec<String>,
    /// Print the catalog, and write no file
    #[arg(long)]
    print: bool,
    /// Needed where the installation has several
    #[arg(long, env = "COUNTERSIGN_WORKSPACE", value_name = "ID")]
    workspace: Option<WorkspaceId>,
    #[command(flatten)]
    location: Location,
    /// The program that starts an MCP server, and its arguments
    #[arg(last = true)]
    command: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Bundled {
    Hubspot,
    Tryton,
    Smtp,
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("write NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub async fn run(options: Options) -> Result<ExitCode> {
    match &options.id {
        Some(id) if !options.check => write(id, &options).await.map(|()| ExitCode::SUCCESS),
        Some(file) if Path::new(file).is_file() || file.parse::<WorkspaceId>().is_err() => {
            check(vec![vec![file.into()]]).await
        }
        id => check(options.catalog_files(id.as_deref())?).await,
    }
}

impl Options {
    /// Each workspace's, or only those of one system.
    fn catalog_files(&self, system: Option<&str>) -> Result<Vec<Vec<PathBuf>>> {
        let installation = self.location.existing()?;
        let mut all: Vec<_> =
            self.workspaces()?.iter().map(|id| installation.catalog_files(id)).collect::<Result<_>>()?;
        let is_wanted =
            |file: &PathBuf| system.is_none_or(|system| file.file_stem() == Some(system.as_ref()));
        all.iter_mut().for_each(|files| files.retain(is_wanted));
        ensure!(
            all.iter().any(|files| !files.is_empty()),
            "there is no {} yet; add one with `countersign connect`",
            system.map_or("catalog".to_owned(), |system| format!("catalog {system}.toml"))
        );
        Ok(all)
    }

    fn workspaces(&self) -> Result<Vec<WorkspaceId>> {
        let mut all = self.location.existing()?.workspaces()?;
        all.retain(|id| self.workspace.as_ref().is_none_or(|wanted| wanted == id));
        ensure!(!all.is_empty(), "there is no such workspace; make it with `countersign init`");
        Ok(all)
    }

    fn new_file(&self, id: &str) -> Result<PathBuf> {
        let [workspace] = &self.workspaces()?[..] else { bail!("name the workspace with --workspace") };
        let file = self.location.installation()?.catalog_folder(workspace).join(format!("{id}.toml"));
        ensure!(
            !file.exists(),
            "{} exists already; use --print to compare, or choose another id",
            file.display()
        );
        Ok(file)
    }

    fn bundled(&self, id: &str, like: Bundled) -> String {
        let text = match like {
            Bundled::Hubspot => include_str!("../../../fixtures/catalogs/hubspot.toml"),
            Bundled::Tryton => include_str!("../../../fixtures/catalogs/tryton.toml"),
            Bundled::Smtp => include_str!("../../../fixtures/catalogs/smtp.toml"),
        };
        let mut given = [("id", Some(id)), ("target", self.target.as_deref()), ("url", self.url.as_deref())];
        let line = |line: &str| {
            let first_use = given.iter_mut().find(|(key, _)| line.starts_with(&format!("{key} = ")));
            match first_use.and_then(|(key, value)| Some((*key, value.take()?))) {
                Some((key, value)) => format!("{key} = {}\n", Value::from(value)),
                None => format!("{line}\n"),
            }
        };
        text.lines().map(line).collect()
    }

    fn mcp_heading(&self, id: &str) -> Result<String> {
        let mut connection = Table::from_iter([("kind".to_owned(), "mcp".into())]);
        let mut set = |key: &str, value: Value| connection.insert(key.to_owned(), value);
        if let Some(url) = &self.url {
            set("url", url.as_str().into());
        } else {
            ensure!(
                !self.command.is_empty(),
                "give an MCP server's command after `--`, its --url, or --like"
            );
            set("command", self.command.clone().into());
            // Relative paths in the command must mean the same wherever the server is started.
            set("directory", Value::try_from(std::env::current_dir()?)?);
        }
        if let Some(name) = &self.token_env {
            set("token_env", name.as_str().into());
        }
        if !self.env.is_empty() {
            let variables = self.env.iter().map(|(name, value)| (name.clone(), value.as_str().into()));
            set("env", Table::from_iter(variables).into());
        }
        if !self.secret_env.is_empty() {
            set("secret_env", self.secret_env.clone().into());
        }
        let target = self.target.as_deref().unwrap_or(id);
        let heading = [
            ("id", id.into()),
            ("name", id.into()),
            ("target", target.into()),
            ("connection", connection.into()),
        ];
        Ok(Table::from_iter(heading.map(|(key, value): (&str, Value)| (key.to_owned(), value))).to_string())
    }
}

async fn write(id: &str, options: &Options) -> Result<()> {
    id.parse::<WorkspaceId>().context("the system's id is not valid")?;
    let file = (!options.print).then(|| options.new_file(id)).transpose()?;
    let (text, next) = match options.like {
        Some(like) => (
            options.bundled(id, like),
            "Go through its first lines, which are for you to fill in.".to_owned(),
        ),
        None => {
            let heading = options.mcp_heading(id)?;
            let import = CatalogFile::parse(&heading)?.import(secret).await?;
            for (tool, why) in &import.left_out {
                complain(format!("left out {tool:?}: {}", why.escape_debug()));
            }
            let next = format!(
                "It has {} tools: {}.\nEach needs an owner and a manager until you classify it in the file.",
                import.imported.len(),
                import.imported.join(", ")
            );
            (heading + &import.text, next)
        }
    };
    // A file that cannot be loaded would keep the server from starting.
    Catalog::default().add(CatalogFile::parse(&text)?, |_| Some("unused".to_owned()))?;
    let Some(file) = file else { return print(text.trim_end()) };
    std::fs::create_dir_all(file.parent().unwrap_or(Path::new(".")))?;
    write_private(&file, &text)?;
    print(format!(
        "Wrote {}.\n{next}\nThen run `countersign connect --check`, grant an agent \"{id}.*\" and start the server again.",
        file.display()
    ))
}

/// `workspaces` holds each one's files.
async fn check(workspaces: Vec<Vec<PathBuf>>) -> Result<ExitCode> {
    let (trace, mut status) = (TraceId::from_random(engine::random()?), ExitCode::SUCCESS);
    for files in workspaces {
        let mut catalog = Catalog::default();
        for file in files {
            let named = |text: &dyn std::fmt::Display| format!("{}: {text}", file.display());
            let result = match parse_file(&file, None, CatalogFile::parse) {
                Ok(parsed) => (catalog.add_and_try(parsed, secret, &trace).await)
                    .map_err(|faults| faults.iter().map(|fault| named(fault)).collect()),
                Err(error) => Err(vec![format!("{error:#}")]),
            };
            match result {
                Ok(shown) => print(format!("ok     {}", named(&shown)))?,
                Err(faults) => {
                    status = ExitCode::FAILURE;
                    faults.iter().try_for_each(|fault| print(format!("FAULT  {}", fault.trim_end())))?;
                }
            }
        }
    }
    Ok(status)
}
