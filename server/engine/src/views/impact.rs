//! The live plans that an admin's change would keep from passing the gate.

use contract::{
    digest::Digest,
    ids::{AgentId, PersonId, WorkspaceId},
    view::{AffectedPlan, Impact},
    vocabulary::Role,
};

use crate::{
    Engine, Result,
    actions::email_address,
    plan::Plan,
    store::{Db, agents, decisions, people, plans},
};

const MOST_LISTED: usize = 100;

#[derive(Clone, Copy)]
pub enum Loss<'a> {
    /// A person, by their address, gets this role or none.
    Role(&'a str, Option<Role>),
    Authority(&'a AgentId),
    /// The policy gets this version.
    Policy(Digest),
}

impl Engine {
    pub(crate) async fn impact(&self, workspace: &WorkspaceId, loss: Loss<'_>) -> Result<Impact> {
        let (mut db, mut impact) = (self.store.read(), Impact::default());
        let (mut person, mut agent) = (None, None);
        match loss {
            Loss::Role(email, _) => {
                person =
                    people::members_by_email(&mut db, workspace, vec![&email_address(email)?]).await?.pop();
            }
            Loss::Authority(id) => agent = Some(agents::get(&mut db, workspace, id).await?),
            Loss::Policy(_) => {}
        }
        let policy = self.setup(workspace).policy.version;
        for id in plans::live(&mut db, workspace, agent.as_ref().map(|agent| &agent.id)).await? {
            let plan = self.load_plan(&mut db, workspace, &id).await?;
            // A draft is sealed later, under whatever holds then.
            let Some(sealed) = &plan.manifest else { continue };
            let is_lost = match (loss, &person, &agent) {
                (Loss::Policy(new), ..) => sealed.policy == policy && new != policy,
                (Loss::Role(_, role), Some(person), _) if role != Some(person.role) => {
                    needs(&mut db, &plan, (&person.id, person.role), role).await?
                }
                (Loss::Authority(_), _, Some(agent)) => {
                    (sealed.grant_version, sealed.delegation.version)
                        == (agent.authority.grant.version, agent.authority.delegation.version)
                }
                _ => false,
            };
            impact.count += u32::from(is_lost);
            if is_lost && impact.plans.len() < MOST_LISTED {
                let owners = people::named(&mut db, plan.progress.owners.iter().collect::<Vec<_>>()).await?;
                let owners = owners.into_iter().map(|owner| owner.name).collect();
                let Plan { id, agent, state, created_at, .. } = plan;
                impact.plans.push(AffectedPlan { id, agent, owners, state, created_at });
            }
        }
        Ok(impact)
    }
}

/// Whether the plan needs the person in their present role, and cannot have them in `new`.
async fn needs(
    db: &mut Db,
    plan: &Plan,
    (person, present): (&PersonId, Role),
    new: Option<Role>,
) -> Result<bool> {
    let progress = &plan.progress;
    if new.is_none()
        && (plan.sealed()?.delegation.person == *person || progress.former_owners.contains(person))
    {
        return Ok(true);
    }
    if progress.owners.contains(person) {
        return Ok(present.can_own() && !new.is_some_and(Role::can_own));
    }
    if present != Role::Manager || !plan.needs_manager() {
        return Ok(false);
    }
    let has_signed = |made: &decisions::Decision| {
        made.person == *person && made.round == progress.round && made.is_standing_approval()
    };
    let others: Vec<PersonId> = progress.owners.iter().chain([person]).cloned().collect();
    Ok(decisions::of_plan(db, &plan.id).await?.iter().any(has_signed)
        || !people::has_manager_besides(db, &plan.workspace, &others).await?)
}
