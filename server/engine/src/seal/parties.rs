//! Whom a plan concerns and who must approve it. This comes from the records touched, never from the agent.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use contract::{
    gate::Subject,
    ids::{PersonId, RecordId, StepId, WorkspaceId},
    problem::{Code, Problem, quote, use_one_of},
    proposal::Step,
};

use super::{
    miss::unreadable,
    resolve::{Call, Resolved, Resolver, outside_grant},
};
use crate::{
    Result,
    catalog::System,
    store::{Db, people},
};

#[derive(Default)]
pub struct Parties {
    pub subjects: BTreeMap<RecordId, Party>,
    /// The subjects of each effect.
    pub of_effect: HashMap<StepId, Vec<RecordId>>,
    /// The accounts that are subjects only because a recipient belongs to them, in a plan about others.
    reached: BTreeSet<RecordId>,
    /// Some recipient belongs to no account.
    pub has_stranger: bool,
}

pub struct Party {
    pub name: String,
    pub subject: Subject,
}

impl Parties {
    pub async fn find(
        resolver: &Resolver<'_>,
        steps: &[(&Step, Resolved)],
        stated: Option<&RecordId>,
    ) -> Result<Self, Problem> {
        let mut parties = Self::default();
        let calls = || steps.iter().filter_map(|(step, resolved)| Some((*step, resolved.call()?)));
        let catalog = &resolver.setup.catalog;
        let accounts = catalog.system_of_subjects(calls().map(|(_, call)| &call.arguments.operation.id.name));
        for (step, call) in calls() {
            let system = &call.arguments.operation.system;
            // Two systems may use one id for different accounts.
            if let Some(other) =
                accounts.filter(|accounts| system.subject.is_some() && accounts.id != system.id)
            {
                let detail =
                    format!("This plan concerns accounts in both {} and {}.", other.name, system.name);
                return Err(step
                    .blame(Code::SubjectMismatch.because(detail, "Give each a plan of its own."), "/call"));
            }
            for subject in call.subjects() {
                parties.add(resolver, step, accounts.unwrap_or(system), subject).await?;
            }
        }
        let has_records = !parties.subjects.is_empty();
        for (step, call) in calls() {
            parties.place_recipients(resolver, step, call, accounts, has_records).await?;
        }
        for (step, call) in calls().filter(|(_, call)| call.arguments.operation.entry.kind.is_effect()) {
            let subjects = parties.subjects_of(call);
            if subjects.is_empty() && resolver.grant.subjects.is_some() {
                return Err(
                    step.blame(outside_grant("This effect concerns none of the agent's accounts."), "/call")
                );
            }
            parties.of_effect.insert(step.id.clone(), subjects);
        }
        stated.map_or(Ok(()), |stated| parties.check_stated(stated))?;
        Ok(parties)
    }

    fn check_stated(&self, stated: &RecordId) -> Result<(), Problem> {
        let touched: Vec<&RecordId> = self.subjects.keys().filter(|id| !self.reached.contains(*id)).collect();
        if touched.contains(&stated) {
            return Ok(());
        }
        let fix = match touched.is_empty() {
            true => "Leave `subject` out, or add a step that reads that account.".to_owned(),
            false => use_one_of(touched.into_iter().map(RecordId::as_str)),
        };
        let detail = format!("The steps do not touch the records of {}.", quote(stated.as_str()));
        Err(Code::SubjectMismatch.because(detail, fix).at("/subject"))
    }

    async fn add(
        &mut self,
        resolver: &Resolver<'_>,
        step: &Step,
        system: &System,
        id: &RecordId,
    ) -> Result<(), Problem> {
        if self.subjects.contains_key(id) {
            return Ok(());
        }
        let found = resolver.fetcher.subject(system, id).await;
        let (name, subject) = found
            .map_err(|miss| step.blame(unreadable(miss, system, &format!("account `{id}`")), "/input"))?;
        self.subjects.insert(id.clone(), Party { name: name.unwrap_or_else(|| id.to_string()), subject });
        Ok(())
    }

    /// A recipient's account is a subject too, so nobody's contact is written to without their approval.
    async fn place_recipients(
        &mut self,
        resolver: &Resolver<'_>,
        step: &Step,
        call: &Call,
        accounts: Option<&System>,
        has_records: bool,
    ) -> Result<(), Problem> {
        let system = accounts.unwrap_or(&call.arguments.operation.system);
        let addresses: Vec<String> = call.arguments.recipients().collect();
        for address in addresses {
            if self.subjects.values().any(|party| party.subject.contacts.contains(&address)) {
                continue;
            }
            let found = resolver.fetcher.subject_of_address(system, &address).await;
            match found
                .map_err(|miss| step.blame(unreadable(miss, system, "a recipient's account"), "/input"))?
            {
                Some(id) if !resolver.grant.allows_subject(&id) => {
                    return Err(step.blame(
                        outside_grant("A recipient belongs to an account that is not the agent's."),
                        "/input",
                    ));
                }
                Some(id) => {
                    self.reached
                        .extend((has_records && !self.subjects.contains_key(&id)).then(|| id.clone()));
                    self.add(resolver, step, system, &id).await?;
                }
                None => self.has_stranger = true,
            }
        }
        Ok(())
    }

    /// Those of its own records and of its recipients, or else the plan's.
    fn subjects_of(&self, call: &Call) -> Vec<RecordId> {
        let recipients: BTreeSet<String> = call.arguments.recipients().collect();
        let addressed = self
            .subjects
            .iter()
            .filter(|(_, party)| !recipients.is_empty() && !party.subject.contacts.is_disjoint(&recipients));
        let mut subjects: BTreeSet<&RecordId> = call.subjects().chain(addressed.map(|(id, _)| id)).collect();
        if subjects.is_empty() {
            subjects.extend(self.subjects.keys());
        }
        subjects.into_iter().cloned().collect()
    }

    pub fn of(&self, step: &StepId) -> &[RecordId] {
        self.of_effect.get(step).map_or(&[], Vec::as_slice)
    }

    /// A contact of the account that the effect's own records belong to, or else of one that the plan is about.
    pub fn is_known(&self, step: &StepId, call: &Call, address: &str) -> bool {
        let address = address.to_lowercase();
        let counts = |id: &&RecordId| {
            !self.reached.contains(*id)
                && (call.subjects().next().is_none() || call.subjects().any(|own| own == *id))
        };
        self.of(step)
            .iter()
            .filter(counts)
            .filter_map(|id| self.subjects.get(id))
            .any(|party| party.subject.contacts.contains(&address))
    }

    /// The owner of each subject. Where a system has no owners, that is the person whom the agent acts for.
    ///
    /// A subject whose owner cannot approve here is left out, which only a plan that needs no approval survives.
    pub async fn owners(
        &self,
        db: &mut Db,
        workspace: &WorkspaceId,
        delegator: &PersonId,
    ) -> Result<BTreeMap<RecordId, PersonId>> {
        let emails: BTreeSet<&str> =
            self.subjects.values().filter_map(|party| party.subject.owner.as_deref()).collect();
        let emails = emails.into_iter().filter(|email| !email.contains('\0')).collect();
        let members = people::members_by_email(db, workspace, emails).await?;
        let owner = |party: &Party| match &party.subject.owner {
            Some(email) => members
                .iter()
                .find(|member| member.email == *email && member.role.can_own())
                .map(|member| member.id.clone()),
            None => Some(delegator.clone()),
        };
        Ok(self.subjects.iter().filter_map(|(id, party)| Some((id.clone(), owner(party)?))).collect())
    }
}
