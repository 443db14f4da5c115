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

use super::sign_in::{MAX_PASSWORD_BYTES, normal_email};
use crate::{
    Caller, Catalog, Engine, Error, Result,
    clock::random,
    store::{Ledger, agents, agents::Agent, definitions, invitations, people, sessions, workspaces},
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

/// An administrator's transaction.
pub(super) struct Desk {
    pub ledger: Ledger,
    pub workspace: WorkspaceId,
    pub actor: Actor,
    /// Nothing of it is committed.
    pub is_rehearsal: bool,
}

/// A random token or first password.
pub fn new_secret(prefix: &str) -> Result<String> {
    Ok(format!("{prefix}{}", hex::encode(random::<20>()?)))
}

pub(crate) fn email_address(email: &str) -> Result<String, Problem> {
    normal_email(email).ok_or_else(|| {
        Code::InvalidValue
            .because(format!("{} is not an email address.", quote(email)), "Write name@example.com.")
            .at("/email")
    })
}

pub(super) fn check_new_password(password: &str) -> Result<(), Problem> {
    let problem = if password.chars().count() < SHORTEST_PASSWORD {
        Code::InvalidValue
            .because("The password is too short.", format!("Use {SHORTEST_PASSWORD} characters or more."))
    } else if password.len() > MAX_PASSWORD_BYTES {
        Code::LimitExceeded
            .because("The password is too long.", format!("Keep it to {MAX_PASSWORD_BYTES} bytes."))
    } else {
        return Ok(());
    };
    Err(problem.at("/password"))
}

pub(super) fn changed_meanwhile(what: &str) -> Problem {
    Code::WrongState.because(
        format!("Somebody else has changed the {what} since you opened it."),
        "Nothing was changed. Open it again, and make your change there.",
    )
}

impl Engine {
    pub(super) async fn open_as(&self, by: Administrator<'_>) -> Result<Desk> {
        let (workspace, actor) = match by {
            Administrator::Admin(caller) => caller
                .person_who_may(&[Role::Admin], "change people or agents")
                .map(|_| (&caller.workspace, caller.actor()))?,
            Administrator::Operator(workspace) => (workspace, Actor::Server),
        };
        let mut desk = Desk::open(self, workspace, actor).await?;
        // Otherwise two admins could deactivate each other at once, and leave none.
        if let Actor::Person { id, .. } = &desk.actor
            && people::role(desk.ledger.db(), workspace, id).await? != Some(Role::Admin)
        {
            return Err(Code::Forbidden
                .because("You are no longer an admin here.", "Ask another admin.")
                .into());
        }
        Ok(desk)
    }

    /// Returns whether it is new.
    pub async fn create_workspace(&self, id: &WorkspaceId, name: &str) -> Result<bool> {
        let mut tx = self.store.write().await?;
        let is_new = workspaces::create(&mut tx, id, &crate::wording::excerpt(name, 80)).await?;
        tx.commit().await.map(|()| is_new)
    }

    pub async fn workspaces(&self) -> Result<Vec<WorkspaceId>> {
        workspaces::all(&mut self.store.read()).await
    }

    /// Gives a person a role here. Returns their id, and whether they are new: one who exists keeps their password.
    pub async fn add_person(&self, by: Administrator<'_>, new: NewPerson<'_>) -> Result<(PersonId, bool)> {
        let email = email_address(new.email)?;
        check_new_password(new.password)?;
        let hash = self.passwords.hash(new.password.to_owned()).await?;
        let mut desk = self.open_as(by).await?;
        let (id, mut is_new) = desk.person_at(&email, new.name, &hash).await?;
        // Somebody who had left does not get their old password back.
        if !is_new && workspaces::of_person(desk.ledger.db(), &id).await?.is_empty() {
            people::set_password(desk.ledger.db(), &id, &hash).await?;
            is_new = true;
        }
        desk.set_role(&id, Some(new.role)).await?;
        desk.finish().await.map(|()| (id, is_new))
    }

    pub async fn change_role(&self, by: Administrator<'_>, email: &str, role: Option<Role>) -> Result<()> {
        let mut desk = self.open_as(by).await?;
        desk.change_role(email, role).await?;
        desk.finish().await
    }

    /// For the operator only: a person may belong to workspaces that an admin does not.
    pub async fn set_password(&self, workspace: &WorkspaceId, email: &str, password: &str) -> Result<()> {
        let hash = self.passwords.hash(password.to_owned()).await?;
        let mut desk = self.open_as(Administrator::Operator(workspace)).await?;
        let person = desk.member(email).await?;
        people::set_password(desk.ledger.db(), &person, &hash).await?;
        invitations::void(desk.ledger.db(), &person, None).await?;
        sessions::end_all_of(desk.ledger.db(), &person).await?;
        people::unlink_identities(desk.ledger.db(), &person).await?;
        desk.record(Event::PasswordReset, About { person: Some(person), ..About::default() });
        desk.finish().await
    }

    pub async fn add_agent(&self, by: Administrator<'_>, new: NewAgent<'_>) -> Result<()> {
        let mut desk = self.open_as(by).await?;
        desk.add_agent(new).await?;
        desk.finish().await
    }

    pub async fn set_token(&self, by: Administrator<'_>, id: &AgentId, token: &str) -> Result<()> {
        let mut desk = self.open_as(by).await?;
        desk.set_token(id, token).await?;
        desk.finish().await
    }

    pub async fn set_grant(&self, by: Administrator<'_>, id: &AgentId, grant: Option<Grant>) -> Result<()> {
        let mut desk = self.open_as(by).await?;
        desk.set_grant(id, grant).await?;
        desk.finish().await
    }

    /// Has an agent act for the person with this email address, until the time given.
    pub async fn delegate(
        &self,
        by: Administrator<'_>,
        id: &AgentId,
        email: &str,
        expires_at: Option<Timestamp>,
    ) -> Result<()> {
        let mut desk = self.open_as(by).await?;
        desk.agent(id).await?;
        let person = desk.member(email).await?;
        desk.delegate(id, Some(Delegation { person, expires_at })).await?;
        desk.finish().await
    }

    /// An admin can, and so can the person whom the agent acts for.
    pub async fn revoke_delegation(&self, caller: &Caller, id: &AgentId) -> Result<()> {
        let (person, _) = caller.person_who_may(Role::ALL, "revoke a delegation")?;
        let mut desk = Desk::open(self, &caller.workspace, caller.actor()).await?;
        if desk.agent(id).await?.authority.delegation.terms.person != *person {
            caller.person_who_may(&[Role::Admin], "revoke somebody else's delegation")?;
        }
        desk.delegate(id, None).await?;
        desk.finish().await
    }
}

impl Desk {
    async fn open(engine: &Engine, workspace: &WorkspaceId, actor: Actor) -> Result<Self> {
        Ok(Self {
            ledger: Ledger::open(engine, workspace).await?,
            workspace: workspace.clone(),
            actor,
            is_rehearsal: false,
        })
    }

    pub fn record(&mut self, event: Event, about: About) {
        self.ledger.record(event, self.actor.clone(), about);
    }

    pub async fn finish(self) -> Result<()> {
        if self.is_rehearsal { Ok(()) } else { self.ledger.commit().await }
    }

    pub async fn member(&mut self, email: &str) -> Result<PersonId> {
        let found =
            people::members_by_email(self.ledger.db(), &self.workspace, vec![&email_address(email)?]).await?;
        let unknown = || {
            Code::InvalidValue
                .because(format!("{} is not in this workspace.", quote(email)), "Add the person first.")
                .at("/email")
        };
        Ok(found.into_iter().next().ok_or_else(unknown)?.id)
    }

    pub async fn somebody_else(&mut self, email: &str) -> Result<PersonId> {
        let person = self.member(email).await?;
        if matches!(&self.actor, Actor::Person { id, .. } if *id == person) {
            return Err(Code::Forbidden
                .because("Admins cannot change their own access.", "Ask another admin.")
                .into());
        }
        Ok(person)
    }

    /// The person with this address, and whether they had to be created.
    pub async fn person_at(
        &mut self,
        email: &str,
        name: Option<&str>,
        hash: &str,
    ) -> Result<(PersonId, bool)> {
        if let Some((id, _)) = people::by_email(self.ledger.db(), email).await? {
            return Ok((id, false));
        }
        let name = crate::wording::excerpt(name.filter(|name| !name.trim().is_empty()).unwrap_or(email), 254);
        let person = PersonView { id: PersonId::from_random(random()?), name, email: email.to_owned() };
        people::create(self.ledger.db(), &person, hash).await.map(|()| (person.id, true))
    }

    /// With no role, the person leaves the workspace. Approvals that they can no longer give stop counting at the gate.
    pub async fn change_role(&mut self, email: &str, role: Option<Role>) -> Result<()> {
        let person = self.somebody_else(email).await?;
        self.set_role(&person, role).await
    }

    pub async fn set_role(&mut self, person: &PersonId, role: Option<Role>) -> Result<()> {
        let db = self.ledger.db();
        people::set_role(db, &self.workspace, person, role).await?;
        // A link that another workspace's admin holds must not open this one.
        invitations::void(db, person, role.map(|_| &self.workspace)).await?;
        if role.is_none() && workspaces::of_person(db, person).await?.is_empty() {
            sessions::end_all_of(db, person).await?;
            people::unlink_identities(db, person).await?;
        }
        self.record(Event::MemberChanged, About { person: Some(person.clone()), role, ..About::default() });
        Ok(())
    }

    pub async fn agent(&mut self, id: &AgentId) -> Result<Agent> {
        agents::get(self.ledger.db(), &self.workspace, id).await
    }

    pub async fn add_agent(&mut self, new: NewAgent<'_>) -> Result<()> {
        match self.agent(new.id).await {
            Ok(_) => {
                return Err(Code::InvalidValue
                    .because(format!("There is already an agent `{}`.", new.id), "Choose another name.")
                    .at("/name")
                    .into());
            }
            Err(Error::Refused(_)) => {}
            Err(fault) => return Err(fault),
        }
        check_grant(&self.ledger.setup.catalog, &new.grant)?;
        let delegation = Delegation { person: self.member(new.acts_for).await?, expires_at: None };
        let authority = Authority {
            delegation: Versioned { version: 1, revoked: false, terms: delegation },
            grant: Versioned { version: 1, revoked: false, terms: new.grant },
        };
        let agent = Agent { id: new.id.clone(), authority, halt: None };
        agents::create(self.ledger.db(), &self.workspace, &agent, Digest::of(new.token)).await?;
        self.record_authority(agent).await
    }

    pub async fn set_token(&mut self, id: &AgentId, token: &str) -> Result<()> {
        self.agent(id).await?;
        agents::set_token(self.ledger.db(), &self.workspace, id, Digest::of(token)).await?;
        self.record(Event::TokenRotated, About { agent: Some(id.clone()), ..About::default() });
        Ok(())
    }

    /// Replaces an agent's grant, or with `None` revokes it. Plans sealed under the old version stop at the gate.
    pub async fn set_grant(&mut self, id: &AgentId, grant: Option<Grant>) -> Result<()> {
        let mut agent = self.agent(id).await?;
        grant.iter().try_for_each(|grant| check_grant(&self.ledger.setup.catalog, grant))?;
        revise(&mut agent.authority.grant, grant);
        agents::update(self.ledger.db(), &self.workspace, &agent).await?;
        self.record_authority(agent).await
    }

    pub async fn delegate(&mut self, id: &AgentId, delegation: Option<Delegation>) -> Result<()> {
        let mut agent = self.agent(id).await?;
        revise(&mut agent.authority.delegation, delegation);
        agents::update(self.ledger.db(), &self.workspace, &agent).await?;
        self.record_authority(agent).await
    }

    async fn record_authority(&mut self, Agent { id, authority, .. }: Agent) -> Result<()> {
        let about = About {
            agent: Some(id.clone()),
            delegation: Some(DelegationRef {
                person: authority.delegation.terms.person.clone(),
                version: authority.delegation.version,
            }),
            grant_version: Some(authority.grant.version),
            ..About::default()
        };
        let version = (self.workspace.clone(), id, authority);
        definitions::keep(self.ledger.db(), vec![(Digest::of_json(&json!(version)), &version)]).await?;
        self.record(Event::AuthorityChanged, about);
        Ok(())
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
fn check_grant(catalog: &Catalog, grant: &Grant) -> Result<(), Problem> {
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
