//! An admin's change: rehearsed, to show what it would invalidate, or made.

use contract::{
    ids::AgentId,
    manifest::Sealed,
    stop::Cause,
    view::{AdminChange, Impact, Issued},
    vocabulary::Role,
};

use super::{
    NewAgent,
    desk::{Administrator, Desk, changed_meanwhile},
    new_secret,
    rules::policy_of,
};
use crate::{Caller, Engine, Result, store::plans, views::impact::Loss};

impl Engine {
    /// Refuses whatever the change itself would be refused for, and changes nothing.
    pub async fn rehearse(&self, caller: &Caller, change: &AdminChange) -> Result<Impact> {
        self.carry_out(caller, change, true).await?;
        let loss = match change {
            AdminChange::SetRole { email, role } => Loss::Role(email, Some(*role)),
            AdminChange::Deactivate { email } => Loss::Role(email, None),
            AdminChange::SetGrant { agent, .. }
            | AdminChange::RevokeGrant { agent }
            | AdminChange::Delegate { agent, .. }
            | AdminChange::RevokeDelegation { agent } => Loss::Authority(agent),
            AdminChange::SetPolicy { text, .. } => Loss::Policy(policy_of(text)?.version),
            AdminChange::ResetPolicy {} => Loss::Policy(self.filed_setup(&caller.workspace).policy.version),
            AdminChange::Invite { .. }
            | AdminChange::ResetPassword { .. }
            | AdminChange::AddAgent { .. }
            | AdminChange::RotateToken { .. }
            | AdminChange::SetTemplate { .. }
            | AdminChange::RemoveTemplate { .. } => return Ok(Impact::default()),
        };
        self.impact(&caller.workspace, loss).await
    }

    pub async fn make_change(&self, caller: &Caller, change: &AdminChange) -> Result<Issued> {
        self.carry_out(caller, change, false).await
    }

    async fn carry_out(&self, caller: &Caller, change: &AdminChange, is_rehearsal: bool) -> Result<Issued> {
        caller.person_who_may(&[Role::Admin], "change people, agents or rules")?;
        // What takes long is done before the workspace is locked.
        let unknown_hash = match change {
            AdminChange::Invite { .. } | AdminChange::ResetPassword { .. } => {
                self.passwords.hash(new_secret("")?).await?
            }
            AdminChange::SetPolicy { text, .. } => policy_of(text).map(|_| String::new())?,
            _ => String::new(),
        };
        let mut desk = self.open_as(Administrator::Admin(caller)).await?;
        desk.is_rehearsal = is_rehearsal;
        let (mut issued, token) = (Issued::default(), new_secret("csa_")?);
        let link = |token: String| format!("{}/join/{token}", self.public_url);
        match change {
            AdminChange::Invite { email, name, role } => {
                issued.link = desk.invite(email, name.as_deref(), *role, &unknown_hash).await?.map(link);
            }
            AdminChange::ResetPassword { email } => {
                issued.link = Some(link(desk.reset_password(email, &unknown_hash).await?));
            }
            AdminChange::SetRole { email, role } => desk.change_role(email, Some(*role)).await?,
            AdminChange::Deactivate { email } => desk.change_role(email, None).await?,
            AdminChange::AddAgent { agent, acts_for, grant } => {
                desk.add_agent(NewAgent { id: agent, acts_for, grant: grant.clone(), token: &token }).await?;
                issued.token = Some(token);
            }
            AdminChange::RotateToken { agent } => {
                desk.set_token(agent, &token).await?;
                issued.token = Some(token);
            }
            AdminChange::SetGrant { agent, grant, was } => {
                let present = desk.agent(agent).await?.authority.grant.version;
                if was.is_some_and(|was| was != present) {
                    return Err(changed_meanwhile("grant").into());
                }
                desk.set_grant(agent, Some(grant.clone())).await?;
            }
            AdminChange::RevokeGrant { agent } => desk.set_grant(agent, None).await?,
            AdminChange::Delegate { agent, email, expires_at, was } => {
                let present = desk.agent(agent).await?.authority.delegation.version;
                if was.is_some_and(|was| was != present) {
                    return Err(changed_meanwhile("delegation").into());
                }
                desk.delegate_to(agent, email, *expires_at).await?;
            }
            AdminChange::RevokeDelegation { agent } => desk.revoke_delegation(agent).await?,
            AdminChange::SetPolicy { text, was } => {
                return self.set_policy(desk, Some(text), *was).await.map(|()| issued);
            }
            AdminChange::ResetPolicy {} => return self.set_policy(desk, None, None).await.map(|()| issued),
            AdminChange::SetTemplate { system, id, template } => {
                return self.set_template(desk, system, id, Some(template)).await.map(|()| issued);
            }
            AdminChange::RemoveTemplate { system, id } => {
                return self.set_template(desk, system, id, None).await.map(|()| issued);
            }
        }
        let withdrawn = match change {
            AdminChange::SetGrant { agent, .. } | AdminChange::RevokeGrant { agent } => {
                Some((agent, Cause::GrantChanged))
            }
            AdminChange::Delegate { agent, .. } | AdminChange::RevokeDelegation { agent } => {
                Some((agent, Cause::DelegationChanged))
            }
            _ => None,
        };
        if let Some((agent, cause)) = withdrawn.filter(|_| !is_rehearsal) {
            desk.stop_plans(Some(agent), cause, |_| true).await?;
        }
        desk.finish().await.map(|()| issued)
    }
}

impl Desk {
    /// The gate would stop them anyway. Doing it now spares their owners a pointless review.
    pub(super) async fn stop_plans(
        &mut self,
        agent: Option<&AgentId>,
        cause: Cause,
        is_lost: impl Fn(&Sealed) -> bool,
    ) -> Result<()> {
        for id in plans::live(self.ledger.db(), &self.workspace, agent).await? {
            let mut plan = self.ledger.plan(&id).await?;
            if plan.manifest.as_deref().is_some_and(&is_lost) && plan.first_pending_effect().is_some() {
                plan.stop(&mut self.ledger, self.actor.clone(), cause.into(), None);
                self.ledger.save(&plan).await?;
            }
        }
        Ok(())
    }
}
