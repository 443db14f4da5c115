//! `countersign init`, `person` and `agent`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use contract::{ids::AgentId, problem::parse_fields, vocabulary::Role};
use engine::{Administrator::Operator, Clock, Engine, NewAgent, NewPerson, new_secret};
use serde_json::json;

use super::{location::InWorkspace, print};
use crate::{
    config,
    files::{parse_file, write_private},
    installation::Installation,
};

#[derive(Args)]
pub struct InitOptions {
    #[command(flatten)]
    place: InWorkspace,
    /// The workspace's name, for people
    #[arg(long)]
    name: Option<String>,
    /// The first admin's email address
    #[arg(long, value_name = "EMAIL")]
    admin: String,
}

#[derive(Subcommand)]
pub enum PersonCommand {
    /// Add a person and print their password, or give one who exists another role or name
    Add {
        #[command(flatten)]
        place: InWorkspace,
        #[arg(long)]
        email: String,
        #[arg(long)]
        name: Option<String>,
        /// owner, manager, compliance or admin
        #[arg(long)]
        role: Role,
    },
    /// Give a person a new password and print it. They are signed out
    Reset {
        #[command(flatten)]
        place: InWorkspace,
        #[arg(long)]
        email: String,
    },
}

#[derive(Subcommand)]
pub enum AgentCommand {
    /// Add an agent and print its token
    Add {
        #[command(flatten)]
        place: InWorkspace,
        #[arg(long)]
        name: AgentId,
        /// The email address of the person whom it acts for
        #[arg(long, value_name = "EMAIL")]
        acts_for: String,
        /// A JSON file that says what it may do, such as {"operations": ["crm.*"]}
        #[arg(long, value_name = "FILE")]
        grant: PathBuf,
    },
}

impl InWorkspace {
    async fn add_person(&self, engine: &Engine, email: &str, name: Option<&str>, role: Role) -> Result<()> {
        let password = new_secret("")?;
        let (_, is_new) = engine
            .add_person(Operator(&self.workspace), NewPerson { email, name, role, password: &password })
            .await?;
        let workspace = &self.workspace;
        match (self.json, is_new) {
            (true, _) => print(
                json!({"workspace": workspace, "email": email, "role": role, "password": is_new.then_some(password)}),
            ),
            (false, true) => print(format!(
                "{email} is now {role} in {workspace}. Their password is shown only this once:\n\n  {password}\n"
            )),
            (false, false) => print(format!(
                "{email} is now {role} in {workspace}, with the password that they already have."
            )),
        }
    }
}

pub async fn init(InitOptions { place, name, admin }: InitOptions) -> Result<()> {
    let settings = place.location.config_file();
    Installation::at(&place.location.data, None).create_folder()?;
    write_private(&settings, config::TEMPLATE)?;
    let installation = place.location.installation()?;
    installation.create()?;
    installation.signer()?;
    let catalogs = installation.catalog_folder(&place.workspace);
    std::fs::create_dir_all(&catalogs)?;
    let engine = installation.open("", Clock::system()).await?;
    engine.create_workspace(&place.workspace, name.as_deref().unwrap_or(place.workspace.as_str())).await?;
    place.add_person(&engine, &admin, None, Role::Admin).await?;
    engine.shut_down().await;
    if !place.json {
        print(format!(
            "The server's settings are in {}. The key that signs receipts is in {}: back it up.\n\
             Next, run `countersign connect` or put a catalog in {}, add people and an agent, and run `countersign serve`.",
            settings.display(),
            installation.path("signing").display(),
            catalogs.display()
        ))?;
    }
    Ok(())
}

pub async fn person(command: PersonCommand) -> Result<()> {
    let (PersonCommand::Add { place, email, .. } | PersonCommand::Reset { place, email }) = &command;
    let (_, engine) = place.open().await?;
    if let PersonCommand::Add { name, role, .. } = &command {
        place.add_person(&engine, email, name.as_deref(), *role).await?;
    } else {
        let password = new_secret("")?;
        engine.set_password(&place.workspace, email, &password).await?;
        match place.json {
            true => print(json!({"email": email, "password": password}))?,
            false => {
                print(format!("The new password of {email} is shown only this once:\n\n  {password}\n"))?
            }
        }
    }
    engine.shut_down().await;
    Ok(())
}

pub async fn agent(AgentCommand::Add { place, name, acts_for, grant }: AgentCommand) -> Result<()> {
    let read = |text: &str| parse_fields(text.as_bytes());
    let grant = parse_file(&grant, None, read)?;
    let (installation, engine) = place.open().await?;
    // The grant is checked against the catalogs.
    engine.configure(&place.workspace, installation.setup_without_secrets(&place.workspace)?).await?;
    let token = new_secret("csa_")?;
    engine
        .add_agent(
            Operator(&place.workspace),
            NewAgent { id: &name, acts_for: &acts_for, grant, token: &token },
        )
        .await?;
    engine.shut_down().await;
    if place.json {
        return print(json!({"workspace": place.workspace, "agent": name, "token": token}));
    }
    print(format!("{name} now acts for {acts_for}. Its token is shown only this once:\n\n  {token}\n"))
}
