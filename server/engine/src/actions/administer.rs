//! Workspaces, people, agents and their authority. Each change leaves a receipt.

use contract::{
    authority::{Authority, Delegation, Grant, Versioned},
    digest::Digest,
    ids::{AgentId, PersonId, WorkspaceId},
    manifest::DelegationRef,
    problem::{Code, Problem, quote},
    receipt::{About, Actor, Event},
    time::Timestamp,
    view::PersonView,
    vocabulary::Role,
};
use serde_json::json;

use super::sign_in::normal_email;
use crate::{
    Caller, Engine, Error, Result,
    clock::random,
    store::{Ledger, agents, agents::Agent, definitions, people, workspaces},
};

const SHORTEST_PASSWORD: usize = 12;

/// Who makes a change: a signed-in admin, or whoever runs the server's command line.
#[derive(Clone, Copy)]
pub enum Administrator<'a> {
    Admin(&'a Caller),
    Operator(&'a WorkspaceId),
}

pub struct NewPerson<'a> {
    pub email: &'a str,
    pub name: Option<&'a str>,
    pub role: Role,
    pub password: &'a str,
}

pub struct NewAgent<'a> {
    pub id: &'a AgentId,
    /// The email address of the person whom it acts for.
    pub acts_for: &'a str,
    pub grant: Grant,
    pub token: &'a str,
}

/// A random token or first password.
pub fn new_secret(prefix: &str) -> Result<String> {
    Ok(format!("{prefix}{}", hex::encode(random::<20>()?)))
}

fn email_address(email: &str) -> Result<String, Problem> {
    normal_email(email).ok_or_else(|| {
        Code::InvalidValue
            .because(format!("{} is not an email address.", quote(email)), "Write name@example.com.")
            .at("/email")
    })
}

async fn member(ledger: &mut Ledger, email: &str) -> Result<PersonId> {
    let workspace = ledger.workspace.clone();
    let found = people::members_by_email(ledger.db(), &workspace, vec![&email_address(email)?]).await?.pop();
    let unknown = || {
        Code::InvalidValue
            .because(format!("{} is not in this workspace.", quote(email)), "Add the person first.")
            .at("/email")
    };
    Ok(found.ok_or_else(unknown)?.id)
}

impl Engine {
    async fn open_as(&self, by: Administrator<'_>) -> Result<(Ledger, Actor)> {
        let (workspace, actor) = match by {
            Administrator::Admin(caller) => caller
                .person_who_may(&[Role::Admin], "change people or agents")
                .map(|_| (&caller.workspace, caller.actor()))?,
            Administrator::Operator(workspace) => (workspace, Actor::Server),
        };
        Ok((Ledger::open(self, workspace).await?, actor))
    }

    /// Returns whether it is new.
    pub async fn create_workspace(&self, id: &WorkspaceId, name: &str) -> Result<bool> {
        let mut tx = self.store.write().await?;
        let is_new = workspaces::create(&mut tx, id, &crate::wording::excerpt(name, 80)).await?;
        tx.commit().await.map(|()| is_new)
    }

    pub async fn workspaces(&self) -> Result<Vec<WorkspaceId>> {
        workspaces::all(&mut *self.store.read().await?).await
    }

    /// Gives a person a role here. Returns their id, and whether they are new: one who exists keeps their password.
    pub async fn add_person(&self, by: Administrator<'_>, new: NewPerson<'_>) -> Result<(PersonId, bool)> {
        let email = email_address(new.email)?;
        if new.password.chars().count() < SHORTEST_PASSWORD {
            return Err(Code::InvalidValue
                .because("The password is too short.", format!("Use {SHORTEST_PASSWORD} characters or more."))
                .at("/password")
                .into());
        }
        let hash = self.passwords.hash(new.password.to_owned()).await?;
        let (mut ledger, actor) = self.open_as(by).await?;
        let existing = people::by_email(ledger.db(), &email).await?.map(|(id, _)| id);
        let id = existing.clone().map_or_else(|| random().map(PersonId::from_random), Ok)?;
        if existing.is_none() {
            let name = crate::wording::excerpt(new.name.unwrap_or(&email), 254);
            people::create(ledger.db(), &PersonView { id: id.clone(), name, email }, &hash).await?;
        }
        set_role(&mut ledger, actor, &id, Some(new.role)).await?;
        ledger.commit().await.map(|()| (id, existing.is_none()))
    }

    /// With no role, the person leaves the workspace. Approvals that they can no longer give stop counting at the gate.
    pub async fn change_role(&self, by: Administrator<'_>, email: &str, role: Option<Role>) -> Result<()> {
        let (mut ledger, actor) = self.open_as(by).await?;
        let person = member(&mut ledger, email).await?;
        if matches!(&actor, Actor::Person { id, .. } if *id == person) {
            return Err(Code::Forbidden
                .because("Admins cannot change their own role.", "Ask another admin.")
                .into());
        }
        set_role(&mut ledger, actor, &person, role).await?;
        ledger.commit().await
    }

    /// For the operator only: a person may belong to workspaces that an admin does not.
    pub async fn set_password(&self, workspace: &WorkspaceId, email: &str, password: &str) -> Result<()> {
        let hash = self.passwords.hash(password.to_owned()).await?;
        let (mut ledger, actor) = self.open_as(Administrator::Operator(workspace)).await?;
        let person = member(&mut ledger, email).await?;
        people::set_password(ledger.db(), &person, &hash).await?;
        ledger.record(Event::MemberChanged, actor, About { person: Some(person), ..About::default() });
        ledger.commit().await
    }

    pub async fn add_agent(&self, by: Administrator<'_>, new: NewAgent<'_>) -> Result<()> {
        let (mut ledger, actor) = self.open_as(by).await?;
        let workspace = ledger.workspace.clone();
        match agents::get(ledger.db(), &workspace, new.id).await {
            Ok(_) => {
                return Err(Code::InvalidValue
                    .because(format!("There is already an agent `{}`.", new.id), "Choose another name.")
                    .at("/name")
                    .into());
            }
            Err(Error::Refused(_)) => {}
            Err(fault) => return Err(fault),
        }
        check_grant(&ledger, &new.grant)?;
        let delegation = Delegation { person: member(&mut ledger, new.acts_for).await?, expires_at: None };
        let authority = Authority {
            delegation: Versioned { version: 1, revoked: false, terms: delegation },
            grant: Versioned { version: 1, revoked: false, terms: new.grant },
        };
        let agent = Agent { id: new.id.clone(), authority, halt: None };
        agents::create(ledger.db(), &workspace, &agent, Digest::of(new.token)).await?;
        record_authority(ledger, actor, agent).await
    }

    pub async fn set_token(&self, by: Administrator<'_>, id: &AgentId, token: &str) -> Result<()> {
        let (mut ledger, actor) = self.open_as(by).await?;
        let workspace = ledger.workspace.clone();
        let agent = agents::get(ledger.db(), &workspace, id).await?;
        agents::set_token(ledger.db(), &workspace, id, Digest::of(token)).await?;
        record_authority(ledger, actor, agent).await
    }

    /// Replaces an agent's grant, or with `None` revokes it. Plans sealed under the old version stop at the gate.
    pub async fn set_grant(&self, by: Administrator<'_>, id: &AgentId, grant: Option<Grant>) -> Result<()> {
        let (mut ledger, actor) = self.open_as(by).await?;
        let workspace = ledger.workspace.clone();
        let mut agent = agents::get(ledger.db(), &workspace, id).await?;
        grant.iter().try_for_each(|grant| check_grant(&ledger, grant))?;
        revise(&mut agent.authority.grant, grant);
        agents::update(ledger.db(), &workspace, &agent).await?;
        record_authority(ledger, actor, agent).await
    }

    /// Has an agent act for the person with this email address, until the time given.
    pub async fn delegate(
        &self,
        by: Administrator<'_>,
        id: &AgentId,
        email: &str,
        expires_at: Option<Timestamp>,
    ) -> Result<()> {
        let (mut ledger, actor) = self.open_as(by).await?;
        let workspace = ledger.workspace.clone();
        let mut agent = agents::get(ledger.db(), &workspace, id).await?;
        revise(
            &mut agent.authority.delegation,
            Some(Delegation { person: member(&mut ledger, email).await?, expires_at }),
        );
        agents::update(ledger.db(), &workspace, &agent).await?;
        record_authority(ledger, actor, agent).await
    }

    /// An admin can, and so can the person whom the agent acts for.
    pub async fn revoke_delegation(&self, caller: &Caller, id: &AgentId) -> Result<()> {
        let (person, _) = caller.person_who_may(Role::ALL, "revoke a delegation")?;
        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        let mut agent = agents::get(ledger.db(), &caller.workspace, id).await?;
        if agent.authority.delegation.terms.person != *person {
            caller.person_who_may(&[Role::Admin], "revoke somebody else's delegation")?;
        }
        revise(&mut agent.authority.delegation, None);
        agents::update(ledger.db(), &caller.workspace, &agent).await?;
        record_authority(ledger, caller.actor(), agent).await
    }
}

fn revise<T>(versioned: &mut Versioned<T>, terms: Option<T>) {
    versioned.version += 1;
    versioned.revoked = terms.is_none();
    if let Some(terms) = terms {
        versioned.terms = terms;
    }
}

/// A misspelt name under `fields` would leave that operation unrestricted.
fn check_grant(ledger: &Ledger, grant: &Grant) -> Result<(), Problem> {
    let catalog = &ledger.setup.catalog;
    let unknown = |name: &str, place: &str| {
        Code::UnknownOperation
            .because(
                format!("There is no operation {}.", quote(name)),
                "Use a name from the workspace's catalogs, or `system.*`.",
            )
            .at(place)
    };
    let is_known = |name: &&String| {
        catalog.operation(name).is_some()
            || catalog.systems().iter().any(|system| **name == format!("{}.*", system.id))
    };
    if let Some(name) = grant.operations.iter().find(|name| !is_known(name)) {
        return Err(unknown(name, "/operations"));
    }
    match grant.fields.keys().find(|name| catalog.operation(name.as_str()).is_none()) {
        Some(name) => Err(unknown(name.as_str(), "/fields")),
        None => Ok(()),
    }
}

async fn set_role(ledger: &mut Ledger, actor: Actor, person: &PersonId, role: Option<Role>) -> Result<()> {
    let workspace = ledger.workspace.clone();
    people::set_role(ledger.db(), &workspace, person, role).await?;
    ledger.record(
        Event::MemberChanged,
        actor,
        About { person: Some(person.clone()), role, ..About::default() },
    );
    Ok(())
}

async fn record_authority(
    mut ledger: Ledger,
    actor: Actor,
    Agent { id, authority, .. }: Agent,
) -> Result<()> {
    let about = About {
        agent: Some(id.clone()),
        delegation: Some(DelegationRef {
            person: authority.delegation.terms.person.clone(),
            version: authority.delegation.version,
        }),
        grant_version: Some(authority.grant.version),
        ..About::default()
    };
    let version = (ledger.workspace.clone(), id, authority);
    definitions::keep(ledger.db(), vec![(Digest::of_json(&json!(version)), &version)]).await?;
    ledger.record(Event::AuthorityChanged, actor, about);
    ledger.commit().await
}
