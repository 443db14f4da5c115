//! Who may administer a workspace, and the transaction in which they do it.

use contract::{
    ids::WorkspaceId,
    problem::{Code, Problem},
    receipt::{About, Actor, Event},
    vocabulary::Role,
};

use crate::{
    Caller, Engine, Result,
    store::{Ledger, people},
};

/// Who makes a change: a signed-in admin, or whoever runs the server's command line.
#[derive(Clone, Copy)]
pub enum Administrator<'a> {
    Admin(&'a Caller),
    Operator(&'a WorkspaceId),
}

/// An administrator's transaction.
pub(super) struct Desk {
    pub ledger: Ledger,
    pub workspace: WorkspaceId,
    pub actor: Actor,
    /// Nothing of it is committed.
    pub is_rehearsal: bool,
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
}

impl Desk {
    pub async fn open(engine: &Engine, workspace: &WorkspaceId, actor: Actor) -> Result<Self> {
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
}
