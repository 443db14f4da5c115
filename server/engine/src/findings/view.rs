//! Findings as their author and people see them. Withholding happens here. No other agent gets any of this.

use contract::{
    finding::FindingLabel,
    ids::{AgentId, FindingId},
    problem::Code,
    receipt::{About, Event},
    time::Timestamp,
    vault::{Sensitivity, Slot, Vault},
    view::{ClaimView, CritiqueView, FindingRow, FindingView, Page, PinnedRead, RoundView},
    vocabulary::Role,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Finding, Part, Pin, Round, evidence, evidence::Shown, read::Reading};
use crate::{
    Caller, Catalog, Engine, Result,
    actions::required_reason,
    store::{Db, Ledger, findings, vault, vault::Holder},
    views,
};

const PLANS_SHOWN: u32 = 20;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindingQuery {
    pub label: Option<FindingLabel>,
    /// The `next` of the page before.
    pub after: Option<u64>,
    pub limit: Option<u32>,
}

/// One reader's sight of one finding's values.
struct Sight<'a> {
    /// `None` for the author.
    role: Option<Role>,
    is_revealed: bool,
    values: &'a Vault,
}

impl Sight<'_> {
    /// `critic` is the agent that wrote it, if that was not the author.
    fn shows(&self, slot: &Slot, critic: Option<&AgentId>) -> bool {
        self.values.entry(slot).is_some_and(|entry| match self.role {
            None => critic.is_none() || entry.sensitivity != Sensitivity::Private,
            Some(role) => {
                entry.sensitivity.is_shown_to(role)
                    || (self.is_revealed && entry.sensitivity.can_be_revealed_to(role))
            }
        })
    }

    fn text(&self, slot: &Slot, critic: Option<&AgentId>) -> Option<String> {
        self.values.value(slot).filter(|_| self.shows(slot, critic))?.as_str().map(str::to_owned)
    }

    fn reads(
        &self,
        catalog: &Catalog,
        (entry, claim): (u32, usize),
        critic: Option<&AgentId>,
        pins: &[Pin],
    ) -> Result<Vec<PinnedRead>> {
        // A critic's grant may be wider than the author's.
        let open = self.role.map_or(critic.is_none(), |role| Sensitivity::Internal.is_shown_to(role));
        let request = open && self.shows(&Part::Reads(claim).of(entry), critic);
        // The records may be any owner's.
        let shown = Shown { request, open, private: self.is_revealed && self.role == Some(Role::Manager) };
        let readings = Part::Reads(claim).list::<Reading>(entry, self.values)?;
        Ok(pins
            .iter()
            .enumerate()
            .map(|(index, pin)| evidence::view(catalog, pin, readings.get(index), shown))
            .collect())
    }

    fn claims(&self, catalog: &Catalog, round: &Round, now: Timestamp) -> Result<Vec<ClaimView>> {
        let texts = Part::Claims.list::<String>(round.entry, self.values)?;
        let mut texts = texts.into_iter().filter(|_| self.shows(&Part::Claims.of(round.entry), None));
        let mut claims = Vec::new();
        for ((index, claim), number) in round.claims.iter().enumerate().zip(1..) {
            let mut critiques = Vec::new();
            for review in &claim.reviews {
                let critic = review.critic.as_ref();
                critiques.push(CritiqueView {
                    critic: critic.cloned(),
                    verdict: review.verdict,
                    note: self.text(&Part::Note(index).of(review.entry), critic),
                    at: review.at,
                    evidence: self.reads(catalog, (review.entry, index), critic, &review.evidence)?,
                });
            }
            let (label, because) = claim.standing(now);
            let evidence = self.reads(catalog, (round.entry, index), None, &claim.evidence)?;
            claims.push(ClaimView {
                number,
                text: texts.next(),
                label,
                because: because.to_owned(),
                evidence,
                critiques,
            });
        }
        Ok(claims)
    }

    fn can_reveal(&self) -> bool {
        let can_be_revealed =
            |sensitivity: Sensitivity| self.role.is_some_and(|role| sensitivity.can_be_revealed_to(role));
        !self.is_revealed && self.values.entries().any(|(_, entry)| can_be_revealed(entry.sensitivity))
    }
}

fn may_read(caller: &Caller) -> Result<()> {
    if caller.role().is_some() {
        caller.person_who_may(&[Role::Owner, Role::Manager, Role::Compliance], "read findings")?;
    }
    Ok(())
}

impl Engine {
    /// Newest first.
    pub async fn findings(&self, caller: &Caller, query: &FindingQuery) -> Result<Page<FindingRow>> {
        may_read(caller)?;
        self.record_ageing(&caller.workspace).await?;
        let (mut db, size) = (self.store.read(), views::page_size(query.limit));
        let found =
            findings::list(&mut db, &caller.workspace, (caller.scope(), query.label), query.after, size + 1)
                .await?;
        let (found, mut items) =
            (views::page(found, size, |finding| finding.number, |finding| finding), Vec::new());
        for finding in &found.items {
            items.push(self.finding_row(&mut db, caller, finding).await?);
        }
        Ok(Page { items, next: found.next })
    }

    /// The reads behind a verified claim are made again first.
    pub async fn finding(&self, caller: &Caller, id: &FindingId) -> Result<FindingView> {
        may_read(caller)?;
        let finding = Finding::load(&mut self.store.read(), &caller.workspace, caller.scope(), id).await?;
        let (finding, is_unconfirmed) = self.recheck(finding).await?;
        Ok(FindingView { is_unconfirmed, ..self.finding_view(caller, &finding, false).await? })
    }

    pub async fn reveal_finding(&self, caller: &Caller, id: &FindingId, reason: &str) -> Result<FindingView> {
        caller.person_who_may(&[Role::Owner, Role::Manager], "have a finding's text revealed")?;
        let reason = required_reason(reason)?;
        let FindingView { can_reveal, is_unconfirmed, .. } = self.finding(caller, id).await?;
        if !can_reveal {
            return Err(Code::WrongState.because("Nothing is withheld here.", "Open the finding.").into());
        }
        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        let mut finding = Finding::load(ledger.db(), &caller.workspace, caller.scope(), id).await?;
        finding.save(&mut ledger).await?;
        let about = About { reason: Some(ledger.keep_reason(None, &reason).await?), ..About::default() };
        let receipt = Some(finding.record(&mut ledger, Event::Revealed, caller.actor(), about));
        // The text goes out only once its receipt is durable.
        ledger.commit().await?;
        Ok(FindingView { receipt, is_unconfirmed, ..self.finding_view(caller, &finding, true).await? })
    }

    pub(super) async fn finding_row(
        &self,
        db: &mut Db,
        caller: &Caller,
        finding: &Finding,
    ) -> Result<FindingRow> {
        let values = finding.values(db, &[Part::Title.of(finding.round.entry)]).await?;
        Ok(self.row_in(&Sight { role: caller.role(), is_revealed: false, values: &values }, finding))
    }

    fn row_in(&self, sight: &Sight, finding: &Finding) -> FindingRow {
        let label = finding.label_at(self.now());
        FindingRow {
            id: finding.id.clone(),
            title: sight.text(&Part::Title.of(finding.round.entry), None),
            label,
            severity: finding.severity.and_then(|severity| severity.qualified_by(label)),
            system: finding.system.clone(),
            target: finding.target.clone(),
            author: finding.author.clone(),
            round: finding.round.number,
            must_change: finding.must_change(),
            is_erased: finding.is_erased(),
            created_at: finding.created_at,
            url: format!("{}/w/{}/findings/{}", self.public_url, finding.workspace, finding.id),
        }
    }

    pub(super) async fn finding_view(
        &self,
        caller: &Caller,
        finding: &Finding,
        is_revealed: bool,
    ) -> Result<FindingView> {
        let (mut db, setup) = (self.store.read(), self.setup(&finding.workspace));
        let values = vault::load_all(&mut db, Holder::Finding(&finding.id)).await?;
        let plans = findings::citing(&mut db, &finding.id, caller.scope(), PLANS_SHOWN).await?;
        let sight = Sight { role: caller.role(), is_revealed, values: &values };
        let row = self.row_in(&sight, finding);
        let earlier = |round: &Round| {
            Ok(RoundView {
                round: round.number,
                at: round.at,
                claims: sight.claims(&setup.catalog, round, self.now())?,
            })
        };
        Ok(FindingView {
            story: sight.text(&Part::Story.of(finding.round.entry), None),
            claims: sight.claims(&setup.catalog, &finding.round, self.now())?,
            earlier_rounds: finding.earlier_rounds.iter().rev().map(earlier).collect::<Result<_>>()?,
            fresh_until: finding.fresh_until(),
            is_unconfirmed: false,
            plans: plans.into_iter().map(|plan| self.row(caller, plan)).collect(),
            can_reveal: sight.can_reveal(),
            can_check: finding.can_be_rederived()
                && row.label != FindingLabel::Verified
                && sight.role != Some(Role::Compliance),
            receipt: None,
            row,
        })
    }
}
