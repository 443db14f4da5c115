//! The demo's people and agents.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use contract::{
    authority::Grant,
    digest::Digest,
    ids::{AgentId, WorkspaceId},
    vocabulary::Role,
};
use engine::{Administrator::Operator, Engine, NewAgent, NewPerson, new_secret};
use serde::{Deserialize, Serialize};

use crate::{
    files::write_private,
    installation::{DATABASE_FILE, Installation},
};

pub const WORKSPACE: &str = "acme";
pub const SEED_FILE: &str = "demo-seed";

/// How to reach a running demo. `demo --json` prints it.
#[derive(Clone, Serialize)]
pub struct Access {
    pub url: String,
    pub workspace: WorkspaceId,
    pub agent_token: String,
    pub crm_url: String,
    /// By role, with `second_owner` besides.
    pub people: BTreeMap<String, SignIn>,
}

#[derive(Clone, Serialize)]
pub struct SignIn {
    pub email: String,
    pub password: String,
}

#[derive(Deserialize)]
struct Cast {
    workspaces: BTreeMap<WorkspaceId, String>,
    people: BTreeMap<String, Person>,
    /// The last is the visitor's.
    agents: Vec<Agent>,
}

#[derive(Deserialize)]
struct Person {
    name: String,
    email: String,
    roles: BTreeMap<WorkspaceId, Role>,
}

#[derive(Deserialize)]
struct Agent {
    id: AgentId,
    acts_for: String,
    grant: Grant,
}

/// Passwords and tokens come from one random seed, so a restart prints the same ones and no file holds them.
pub struct Secrets(String);

impl Secrets {
    pub fn of(installation: &Installation) -> Result<Self> {
        let seed = installation.path(SEED_FILE);
        // An installation on PostgreSQL has no database here, but it has a key, which a new demo would replace.
        ensure!(
            seed.exists() || ![DATABASE_FILE, "signing"].iter().any(|name| installation.path(name).exists()),
            "that folder holds a real installation; give the demo its own with --data"
        );
        installation.create_folder()?;
        write_private(&seed, &new_secret("")?)?;
        installation.create()?;
        Ok(Self(std::fs::read_to_string(seed)?))
    }

    pub fn derive(&self, purpose: &str) -> String {
        hex::encode(Digest::of_parts(&[self.0.as_bytes(), purpose.as_bytes()]).as_bytes()).split_off(24)
    }

    pub fn token(&self, agent: &str) -> String {
        format!("csa_{}", self.derive(agent))
    }
}

/// Adds whoever is missing.
pub async fn assemble(
    engine: &Engine,
    workspace: &WorkspaceId,
    secrets: &Secrets,
    url: String,
    crm_url: String,
) -> Result<Access> {
    let cast: Cast = serde_json::from_str(include_str!("../../../fixtures/demo/cast.json"))?;
    let others = engine.workspaces().await?;
    ensure!(
        others.iter().all(|id| cast.workspaces.contains_key(id)),
        "that database holds a real installation; give the demo its own"
    );
    let password = |person: &Person| secrets.derive(&person.email).split_off(24);
    let agent_token = cast.agents.last().map(|agent| secrets.token(agent.id.as_str())).unwrap_or_default();
    // The visitor's agent is added last, so its token shows that all the rest is in place.
    if engine.agent(&agent_token, workspace).await.is_err() {
        for (id, name) in &cast.workspaces {
            engine.create_workspace(id, name).await?;
        }
        for person in cast.people.values() {
            for (index, (home, role)) in person.roles.iter().enumerate() {
                let new = NewPerson {
                    email: &person.email,
                    name: Some(&person.name),
                    role: *role,
                    password: &password(person),
                };
                let (_, is_new) = engine.add_fictional_person(home, new).await?;
                if !is_new && index == 0 {
                    engine.set_password(home, &person.email, &password(person)).await?;
                }
            }
        }
        for Agent { id, acts_for, grant } in cast.agents {
            let token = secrets.token(id.as_str());
            if engine.set_token(Operator(workspace), &id, &token).await.is_err() {
                engine
                    .add_agent(
                        Operator(workspace),
                        NewAgent { id: &id, acts_for: &acts_for, grant, token: &token },
                    )
                    .await?;
            }
        }
    }
    let people = cast.people.iter().map(|(part, person)| {
        (part.clone(), SignIn { email: person.email.clone(), password: password(person) })
    });
    Ok(Access { url, workspace: workspace.clone(), agent_token, crm_url, people: people.collect() })
}
