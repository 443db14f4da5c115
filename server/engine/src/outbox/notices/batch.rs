//! Turns the notices that are due into letters: one for each person by email, and one for each shared channel.

use std::collections::BTreeMap;

use contract::{
    ids::{PersonId, PlanId, WorkspaceId},
    view::{Attention, MemberView, NoticeView},
    vocabulary::{Notice, PlanState, Role, StepStatus},
};

use super::{channels::Email, text};
use crate::{
    Engine, Result, lock,
    outbox::{Letter, Outlet},
    plan::Plan,
    store::{Db, Ledger, decisions, deliveries, notices, people},
};

/// The workspace is locked while a batch is made.
const MOST_IN_A_BATCH: u32 = 500;

impl Engine {
    /// Without a channel, this touches no database.
    pub(crate) async fn batch_due_notices(&self) -> Result<()> {
        let notifying: Vec<WorkspaceId> = lock(&self.setups)
            .iter()
            .filter(|(_, known)| known.setup.outlets.notifies)
            .map(|(id, _)| id.clone())
            .collect();
        for workspace in notifying {
            if notices::is_any_due(&mut self.store.read(), &workspace, self.now()).await? {
                self.batch(Ledger::open(self, &workspace).await?).await?;
            }
        }
        Ok(())
    }

    async fn batch(&self, mut ledger: Ledger) -> Result<()> {
        let (workspace, setup, now) = (ledger.workspace.clone(), ledger.setup.clone(), ledger.now);
        let due =
            notices::take(ledger.db(), &workspace, now + setup.settings.notifications.batch, MOST_IN_A_BATCH)
                .await?;
        let members = people::directory(ledger.db(), &workspace).await?;
        let notices = self.still_standing(&mut ledger, due, &members).await?;

        let (home, mut letters) = (format!("{}/w/{workspace}", self.public_url), Vec::new());
        for (name, route) in setup.outlets.routes.iter().filter(|_| !notices.is_empty()) {
            let mut add = |body: String| {
                letters.push(Letter {
                    outlet: name.clone(),
                    id: crate::new_secret("msg_")?,
                    body,
                    trace: None,
                });
                Result::<()>::Ok(())
            };
            match route.outlet {
                Outlet::Email(_) => {
                    for person in members.iter().map(|member| &member.person.id) {
                        let own: Vec<&NoticeView> =
                            notices.iter().filter(|notice| notice.people.contains(person)).collect();
                        if !own.is_empty() {
                            let (subject, body) = (text::subject(&own), text::plain(&own, &home));
                            let email =
                                Email { workspace: workspace.clone(), person: person.clone(), subject, body };
                            add(serde_json::to_string(&email)?)?;
                        }
                    }
                }
                Outlet::Slack(_) => {
                    add(text::slack(&notices.iter().collect::<Vec<_>>(), &members, &home).to_string())?
                }
                Outlet::Notices(_) => {
                    add(serde_json::to_string(&Attention::of(&workspace, now, notices.clone()))?)?;
                }
                Outlet::Webhook(_) => {}
            }
        }
        deliveries::add(ledger.db(), &workspace, &letters, now).await?;
        ledger.commit().await
    }

    /// The most pressing first. A plan is named once, for its most pressing reason.
    async fn still_standing(
        &self,
        ledger: &mut Ledger,
        due: Vec<(PlanId, Notice)>,
        members: &[MemberView],
    ) -> Result<Vec<NoticeView>> {
        let mut standing = BTreeMap::new();
        for (id, notice) in due {
            let plan = ledger.plan(&id).await?;
            let people = concerned(ledger.db(), &plan, notice, members).await?;
            if !people.is_empty()
                && !plan.has_run_out(ledger.now)
                && standing.get(&plan.number).is_none_or(|known: &NoticeView| notice < known.reason)
            {
                let review_url = self.link_to(&ledger.workspace, &id);
                standing.insert(plan.number, NoticeView { reason: notice, plan: id, review_url, people });
            }
        }
        let mut notices: Vec<NoticeView> = standing.into_values().collect();
        notices.sort_by_key(|notice| notice.reason);
        Ok(notices)
    }
}

/// Nobody, if the notice no longer holds.
async fn concerned(
    db: &mut Db,
    plan: &Plan,
    notice: Notice,
    members: &[MemberView],
) -> Result<Vec<PersonId>> {
    let progress = &plan.progress;
    let (holds, with_managers) = match notice {
        Notice::Waiting | Notice::Expiring => {
            (plan.state == PlanState::AwaitingApproval, progress.manager_seat_open)
        }
        Notice::Stopped => (progress.superseded_by.is_none(), progress.needs_attention),
        Notice::Unconfirmed => (plan.steps().any(|(_, status)| status == StepStatus::Unconfirmed), true),
    };
    let mut decided = Vec::new();
    if holds && matches!(notice, Notice::Waiting | Notice::Expiring) {
        let made = decisions::of_plan(db, &plan.id).await?;
        decided.extend(made.into_iter().filter(|made| made.round == progress.round).map(|made| made.person));
    }
    let is_concerned = |member: &&MemberView| {
        let is_owner = member.role.can_own() && progress.owners.contains(&member.person.id);
        holds
            && !decided.contains(&member.person.id)
            && (is_owner || (with_managers && member.role == Role::Manager))
    };
    Ok(members.iter().filter(is_concerned).map(|member| member.person.id.clone()).collect())
}
