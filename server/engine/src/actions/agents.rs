//! Adding agents, and changing their tokens, grants and delegations. Each change leaves a receipt.

use contract::{
    authority::{Authority, Delegation, Grant, Versioned},
    digest::Digest,
    ids::AgentId,
    problem::{Code, Problem, quote, use_one_of},
    receipt::{About, Event},
    time::Timestamp,
    vocabulary::Role,
};
use serde_json::json;

use super::desk::{Administrator, Desk};
use crate::{
    Caller, Catalog, Engine, Error, Result,
    store::{
        agents::{self, Agent},
        definitions,
    },
};

pub struct NewAgent<'a> {
    pub id: &'a AgentId,
    /// The email address of the person whom it acts for.
    pub acts_for: &'a str,
    pub grant: Grant,
    pub token: &'a str,
}

impl Engine {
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
        desk.delegate_to(id, email, expires_at).await?;
        desk.finish().await
    }

    /// An admin can, and so can the person whom the agent acts for.
    pub async fn revoke_delegation(&self, caller: &Caller, id: &AgentId) -> Result<()> {
        let (person, _) = caller.person_who_may(Role::ALL, "revoke a delegation")?;
        let mut desk = Desk::open(self, &caller.workspace, caller.actor()).await?;
        if desk.agent(id).await?.authority.delegation.terms.person != *person {
            caller.person_who_may(&[Role::Admin], "revoke somebody else's delegation")?;
        }
        desk.revoke_delegation(id).await?;
        desk.finish().await
    }
}

impl Desk {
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
        self.check_grant(&new.grant)?;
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
        grant.iter().try_for_each(|grant| self.check_grant(grant))?;
        revise(&mut agent.authority.grant, grant);
        agents::update(self.ledger.db(), &self.workspace, &agent).await?;
        self.record_authority(agent).await
    }

    pub async fn delegate_to(
        &mut self,
        id: &AgentId,
        email: &str,
        expires_at: Option<Timestamp>,
    ) -> Result<()> {
        let agent = self.agent(id).await?;
        self.check_expiry(expires_at)?;
        let person = self.member(email).await?;
        self.set_delegation(agent, Some(Delegation { person, expires_at })).await
    }

    fn check_expiry(&self, expires_at: Option<Timestamp>) -> Result<(), Problem> {
        match expires_at.is_some_and(|at| at <= self.ledger.now) {
            true => Err(Code::InvalidValue
                .because("That time has passed.", "Give a later one, or none.")
                .at("/expires_at")),
            false => Ok(()),
        }
    }

    fn check_grant(&self, grant: &Grant) -> Result<(), Problem> {
        self.check_expiry(grant.expires_at)?;
        check_names(&self.ledger.setup.catalog, grant)
    }

    pub async fn revoke_delegation(&mut self, id: &AgentId) -> Result<()> {
        let agent = self.agent(id).await?;
        self.set_delegation(agent, None).await
    }

    async fn set_delegation(&mut self, mut agent: Agent, delegation: Option<Delegation>) -> Result<()> {
        revise(&mut agent.authority.delegation, delegation);
        agents::update(self.ledger.db(), &self.workspace, &agent).await?;
        self.record_authority(agent).await
    }

    async fn record_authority(&mut self, Agent { id, authority, .. }: Agent) -> Result<()> {
        let about = About {
            agent: Some(id.clone()),
            delegation: Some(authority.delegation_ref()),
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

/// Under `fields`, a misspelt operation would be left unrestricted, and a misspelt field silently withheld.
fn check_names(catalog: &Catalog, grant: &Grant) -> Result<(), Problem> {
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
    for (name, fields) in &grant.fields {
        let entry = &catalog.operation(name.as_str()).ok_or_else(|| unknown(name.as_str(), "/fields"))?.entry;
        let Some(listed) = (if entry.kind.is_effect() { Some(&entry.input) } else { entry.output.as_ref() })
        else {
            continue;
        };
        if let Some(field) = fields.iter().find(|field| !listed.contains_key(*field)) {
            let detail = format!("`{name}` has no field {}.", quote(field));
            return Err(Code::UnknownField.because(detail, use_one_of(listed.keys())).at("/fields"));
        }
    }
    Ok(())
}
