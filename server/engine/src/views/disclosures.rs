//! What left the workspace, for managers and compliance staff: the list, its totals and its filters' choices.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap},
};

use contract::{
    ids::PersonId,
    problem::{Code, Problem},
    time::{Span, Timestamp},
    view::*,
    vocabulary::Role,
};

use super::page_size;
use crate::{
    Caller, Engine, Result,
    store::{
        agents, disclosures,
        disclosures::{Disclosure, Selection},
        people,
    },
};

/// Totals cover at most this many of the latest matches: at first, and where the reader has asked to wait.
const COUNTED_AT_FIRST: u32 = 10_000;
const MOST_COUNTED: u32 = 1_000_000;
/// The filters offer the accounts and channels of this many of the latest disclosures.
const CHOICES_FROM: u32 = 1_000;
const LONGEST_FILTER: usize = 500;

fn admit(caller: &Caller) -> Result<(), Problem> {
    caller.person_who_may(&[Role::Manager, Role::Compliance], "see what left the workspace").map(drop)
}

/// The query with its text as it is stored.
fn checked(query: &DisclosureQuery) -> Result<DisclosureQuery, Problem> {
    for (name, text) in [("recipient", &query.recipient), ("channel", &query.channel)] {
        if text
            .as_ref()
            .is_some_and(|text| text.chars().count() > LONGEST_FILTER || text.contains(char::is_control))
        {
            let fix = format!("Use one line of at most {LONGEST_FILTER} characters.");
            return Err(Code::InvalidValue
                .because(format!("The {name} is not valid."), fix)
                .at(format!("/{name}")));
        }
    }
    if query.from.zip(query.until).is_some_and(|(from, until)| until <= from) {
        return Err(Code::InvalidValue
            .because("The period ends before it begins.", "Swap the two dates.")
            .at("/until"));
    }
    let recipient = query.recipient.as_ref().map(|text| text.trim().trim_start_matches('@').to_lowercase());
    Ok(DisclosureQuery { recipient: recipient.filter(|text| !text.is_empty()), ..query.clone() })
}

fn cursor(text: &str) -> Result<(Timestamp, u64), Problem> {
    let parts = text.split_once('-').and_then(|(at, number)| Some((at.parse().ok()?, number.parse().ok()?)));
    parts.map(|(at, number)| (Timestamp::from_millis(at), number)).ok_or_else(|| {
        Code::InvalidValue
            .because("`after` names no page.", "Pass the `next` of the page before.")
            .at("/after")
    })
}

impl Engine {
    /// Newest first.
    pub async fn disclosures(
        &self,
        caller: &Caller,
        query: &DisclosureQuery,
    ) -> Result<Page<DisclosureView>> {
        admit(caller)?;
        let (workspace, query, size) = (&caller.workspace, &checked(query)?, page_size(query.limit));
        let before = query.after.as_deref().map(cursor).transpose()?;
        let mut db = self.store.read();
        let mut found = Selection { workspace, query, before, limit: size + 1 }.list(&mut db).await?;
        let has_more = found.len() > size as usize;
        found.truncate(size as usize);
        let next =
            found.last().filter(|_| has_more).map(|last| format!("{}-{}", last.at.millis(), last.number));

        let mut recipients: HashMap<u64, Vec<Addressee>> = HashMap::new();
        for (number, recipient) in disclosures::recipients(&mut db, workspace, &found).await? {
            recipients.entry(number).or_default().push(recipient);
        }
        let involved: BTreeSet<&PersonId> = (found.iter().map(|each| &each.facts))
            .flat_map(|facts| facts.approvers.iter().chain(facts.block.iter().flat_map(|block| &block.by)))
            .collect();
        let people = people::named(&mut db, involved).await?;
        let named = |id: &PersonId| people.iter().find(|person| person.id == *id).cloned();
        let view = |Disclosure { number, at, plan, step, outcome, is_private, facts, .. }| DisclosureView {
            receipt: number,
            at,
            review_url: format!("{}/w/{workspace}/plans/{plan}?step={step}", self.public_url),
            plan,
            step,
            title: facts.title,
            promises: facts.promises,
            kinds: facts.kinds.into_iter().collect(),
            recipients: recipients.remove(&number).unwrap_or_default(),
            channels: facts.channels.into_iter().collect(),
            accounts: facts.accounts.into_iter().collect(),
            agent: facts.agent,
            approvers: facts.approvers.iter().filter_map(named).collect(),
            standing_rules: facts.standing_rules,
            private_evidence: is_private,
            outcome,
            block: facts.block.map(|block| BlockView {
                state: block.state,
                by: block.by.as_ref().and_then(named),
                reasons: block.reasons,
            }),
        };
        Ok(Page { items: found.into_iter().map(view).collect(), next })
    }

    /// Days begin at midnight, `utc_offset` ahead of UTC.
    pub async fn disclosure_totals(
        &self,
        caller: &Caller,
        query: &DisclosureQuery,
        utc_offset: Span,
        is_thorough: bool,
    ) -> Result<DisclosureTotals> {
        admit(caller)?;
        let query = &checked(query)?;
        let limit = if is_thorough { MOST_COUNTED } else { COUNTED_AT_FIRST };
        let selection = Selection { workspace: &caller.workspace, query, before: None, limit };
        let (mut totals, mut days, mut headings) =
            (DisclosureTotals::default(), BTreeMap::new(), BTreeMap::new());
        for group in selection.groups(&mut self.store.read(), utc_offset).await? {
            let count_if = |holds: bool| if holds { group.count } else { 0 };
            totals.all += group.count;
            totals.first_time += count_if(group.is_first_time);
            totals.private_evidence += count_if(group.is_private);
            totals.unconfirmed += count_if(group.outcome == Delivery::Unconfirmed);
            let day = days.entry(group.day).or_insert(DayTotal { day: group.day, ..DayTotal::default() });
            day.all += group.count;
            day.private_evidence += count_if(group.is_private);
            for heading in group.headings {
                *headings.entry(heading).or_default() += group.count;
            }
        }
        totals.is_partial = totals.all == limit;
        totals.days = days.into_values().collect();
        totals.headings = headings.into_iter().collect();
        totals.headings.sort_by_key(|(_, count)| Reverse(*count));
        Ok(totals)
    }

    pub async fn disclosure_choices(&self, caller: &Caller) -> Result<DisclosureChoices> {
        admit(caller)?;
        let (workspace, mut db) = (&caller.workspace, self.store.read());
        let (mut channels, mut accounts) = (BTreeSet::new(), BTreeMap::new());
        for outcome in [None, Some(Delivery::Blocked)] {
            let query = &DisclosureQuery { outcome, ..DisclosureQuery::default() };
            let latest =
                Selection { workspace, query, before: None, limit: CHOICES_FROM }.list(&mut db).await?;
            for Disclosure { facts, .. } in latest.into_iter().rev() {
                channels.extend(facts.channels);
                accounts.extend(facts.accounts.into_iter().map(|account| (account.id.clone(), account)));
            }
        }
        let members = people::directory(&mut db, workspace).await?.into_iter();
        Ok(DisclosureChoices {
            channels: channels.into_iter().collect(),
            accounts: accounts.into_values().collect::<BTreeSet<_>>().into_iter().collect(),
            agents: agents::all(&mut db, workspace).await?.into_iter().map(|agent| agent.id).collect(),
            approvers: members.filter(|member| member.role.can_own()).map(|member| member.person).collect(),
        })
    }
}
