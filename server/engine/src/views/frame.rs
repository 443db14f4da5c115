//! What every page shows around its content, and the directory of people, agents and systems.

use contract::{ids::PersonId, time::Span, vault::Slot, view::*, vocabulary::Role};

use super::status::reason_for;
use crate::{
    Caller, Engine, Error, Result,
    actions::MAY_HALT,
    catalog::OperationKind,
    store::{
        Db, agents, invitations, people,
        vault::{self, Holder},
        workspaces::{self, Halt, HaltedBy},
    },
};

impl Engine {
    pub async fn workspaces_of(&self, person: &PersonId) -> Result<Vec<WorkspaceView>> {
        workspaces::of_person(&mut self.store.read(), person).await
    }

    pub async fn frame(&self, caller: &Caller) -> Result<Frame> {
        let (person, role) = caller.person_who_may(Role::ALL, "open the console")?;
        let mut db = self.store.read();
        let gone = || contract::problem::Problem::no_such("workspace");
        // Read first, so that a stream which starts here misses nothing that the page lacks.
        let state = workspaces::get(&mut db, &caller.workspace).await?.ok_or_else(gone)?;
        let workspaces = workspaces::of_person(&mut db, person).await?;
        Ok(Frame {
            person: named(&mut db, person).await?,
            role,
            workspace: workspaces
                .iter()
                .find(|workspace| workspace.id == caller.workspace)
                .cloned()
                .ok_or_else(gone)?,
            workspaces,
            waiting_count: if role.can_own() { self.badge(&mut db, caller).await? } else { 0 },
            emergency_stop: emergency_stop(&mut db, caller, state.halt).await?,
            may_stop: MAY_HALT.contains(&role),
            last_receipt: state.last_receipt,
        })
    }

    pub async fn directory(&self, caller: &Caller) -> Result<Directory> {
        caller.person_who_may(&[Role::Admin, Role::Manager], "list people and agents")?;
        let mut db = self.store.read();
        let mut agents = Vec::new();
        for agents::Agent { id, authority, halt } in agents::all(&mut db, &caller.workspace).await? {
            agents.push(AgentView {
                id,
                acts_for: named(&mut db, &authority.delegation.terms.person).await?,
                in_force: authority.in_force(self.now()).is_ok(),
                delegation_version: authority.delegation.version,
                delegation_expires_at: authority.delegation.terms.expires_at,
                is_delegation_revoked: authority.delegation.revoked,
                grant_version: authority.grant.version,
                is_grant_revoked: authority.grant.revoked,
                grant: authority.grant.terms,
                emergency_stop: emergency_stop(&mut db, caller, halt).await?,
            });
        }
        let catalog = &self.setup(&caller.workspace).catalog;
        let systems = catalog.systems().iter().map(|system| {
            let own = || catalog.operations().filter(|operation| operation.system.id == system.id);
            let unclassified = own().filter(|operation| operation.entry.kind == OperationKind::Unclassified);
            let last_call = system.reader.last_call().map(|(since, worked)| {
                let since = Span::milliseconds(since.as_millis().try_into().unwrap_or_default());
                LastCall { at: self.now() - since, worked }
            });
            SystemView {
                id: system.id.clone(),
                name: system.name.clone(),
                operations: own().map(|operation| operation.id.name.to_string()).collect(),
                unclassified: unclassified.map(|operation| operation.id.name.to_string()).collect(),
                last_call,
            }
        });
        let mut people = people::directory(&mut db, &caller.workspace).await?;
        for (person, until) in invitations::open_in(&mut db, &caller.workspace).await? {
            let invited = people.iter_mut().filter(|member| member.person.id == person);
            invited.for_each(|member| member.invited_until = Some(until));
        }
        Ok(Directory { systems: systems.collect(), people, agents })
    }
}

async fn named(db: &mut Db, person: &PersonId) -> Result<PersonView> {
    people::named(db, [person])
        .await?
        .pop()
        .ok_or(Error::Internal("a record names a person who does not exist"))
}

async fn emergency_stop(db: &mut Db, caller: &Caller, halt: Option<Halt>) -> Result<Option<EmergencyStop>> {
    let Some(halt) = halt else { return Ok(None) };
    let values =
        vault::load_some(db, Holder::Workspace(&caller.workspace), &[Slot::reason(halt.receipt)]).await?;
    Ok(Some(EmergencyStop {
        at: halt.at,
        by: match &halt.by {
            HaltedBy::Person(person) => Some(named(db, person).await?.name),
            HaltedBy::Operator => Some("the operator".to_owned()),
            HaltedBy::Restore => None,
        },
        reason: reason_for(caller, &values, halt.receipt),
    }))
}
