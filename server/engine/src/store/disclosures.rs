//! What left the workspace or was blocked. Every filter walks an index, newest first.

use std::collections::BTreeSet;

use contract::{
    ids::{AgentId, PersonId, PlanId, RecordId, RuleId, StepId, WorkspaceId},
    time::{Span, Timestamp},
    view::{AccountView, Addressee, Delivery, DisclosureKind, DisclosureQuery},
    vocabulary::PlanState,
};
use serde::{Deserialize, Serialize};

use super::{
    Db,
    sql::{Row, Sql, ToArg, args, insert, json, sql},
};
use crate::Result;

pub struct Disclosure {
    pub number: u64,
    pub at: Timestamp,
    pub plan: PlanId,
    pub step: StepId,
    pub outcome: Delivery,
    pub is_private: bool,
    pub is_first_time: bool,
    pub facts: Facts,
}

#[derive(Serialize, Deserialize)]
pub struct Facts {
    /// One, or all that were blocked.
    pub steps: Vec<StepId>,
    pub title: String,
    pub promises: Vec<String>,
    pub kinds: BTreeSet<DisclosureKind>,
    pub domains: BTreeSet<String>,
    pub channels: BTreeSet<String>,
    pub accounts: BTreeSet<AccountView>,
    pub agent: AgentId,
    pub approvers: Vec<PersonId>,
    pub standing_rules: Vec<RuleId>,
    pub block: Option<Block>,
}

#[derive(Serialize, Deserialize)]
pub struct Block {
    pub state: PlanState,
    pub by: Option<PersonId>,
    pub reasons: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Facet<'a> {
    Domain(&'a str),
    Account(&'a RecordId),
    FirstTime,
    Unattended,
    Private,
    Approver(&'a PersonId),
    Agent(&'a AgentId),
    Channel(&'a str),
    Kind(DisclosureKind),
}

impl Facet<'_> {
    /// A domain can name a person, so those stand in a small table that an erasure can rewrite.
    fn table(&self) -> &'static str {
        if matches!(self, Self::Domain(_)) { "disclosure_domains" } else { "disclosure_facets" }
    }

    fn key(&self) -> String {
        match self {
            Self::Domain(domain) => format!("domain:{domain}"),
            Self::Account(id) => format!("account:{id}"),
            Self::FirstTime => "first_time".to_owned(),
            Self::Unattended => "unattended".to_owned(),
            Self::Private => "private".to_owned(),
            Self::Approver(id) => format!("approver:{id}"),
            Self::Agent(id) => format!("agent:{id}"),
            Self::Channel(channel) => format!("channel:{channel}"),
            Self::Kind(kind) => format!("kind:{kind}"),
        }
    }
}

impl Disclosure {
    fn facets(&self) -> BTreeSet<Facet<'_>> {
        let facts = &self.facts;
        (facts.domains.iter().map(|domain| Facet::Domain(domain)))
            .chain(facts.accounts.iter().map(|account| Facet::Account(&account.id)))
            .chain(self.is_first_time.then_some(Facet::FirstTime))
            .chain((!facts.standing_rules.is_empty()).then_some(Facet::Unattended))
            .chain(self.is_private.then_some(Facet::Private))
            .chain(facts.approvers.iter().map(Facet::Approver))
            .chain([Facet::Agent(&facts.agent)])
            .chain(facts.channels.iter().map(|channel| Facet::Channel(channel)))
            .chain(facts.kinds.iter().copied().map(Facet::Kind))
            .collect()
    }
}

const COLUMNS: &str =
    "SELECT d.number, d.happened_at, d.plan, d.step, d.outcome, d.is_private, d.is_first_time, d.facts";

fn disclosure(row: &mut Row) -> Result<Disclosure> {
    Ok(Disclosure {
        number: row.number()?,
        at: row.time()?,
        plan: row.text()?,
        step: row.text()?,
        outcome: row.text()?,
        is_private: row.flag()?,
        is_first_time: row.flag()?,
        facts: row.json()?,
    })
}

pub async fn add(db: &mut Db, workspace: &WorkspaceId, new: &Disclosure, to: &[Addressee]) -> Result<()> {
    let Disclosure { number, at, plan, step, outcome, is_private, is_first_time, facts } = new;
    let headings = facts.block.as_ref().map_or_else(|| json(&facts.domains), |block| json(&block.reasons))?;
    sql(
        "INSERT INTO disclosures
        (workspace, number, happened_at, plan, step, outcome, is_private, is_first_time, headings, facts)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
        args![
            workspace,
            number,
            at,
            plan,
            step,
            outcome.as_str(),
            is_private,
            is_first_time,
            headings,
            json(facts)?
        ],
    )
    .queue(db)
    .await?;
    for facets in Vec::from_iter(new.facets()).chunk_by(|one, next| one.table() == next.table()) {
        let head = sql("INSERT INTO", args![]).then_all([facets.first().map_or("", Facet::table)]);
        let rows = facets.iter().map(|facet| args![workspace, facet.key(), at, number]).collect();
        insert(db, head.then_all(["(workspace, facet, happened_at, number) VALUES"]), rows, "").await?;
    }
    let recipients = (to.iter().zip(0_u32..)).map(|(to, place)| {
        args![workspace, number, place, at, to.address, to.withheld, to.known, to.first_time]
    });
    let head = "INSERT INTO disclosure_recipients
        (workspace, number, place, happened_at, address, is_withheld, is_known, is_first_time) VALUES";
    insert(db, head, recipients.collect(), "").await
}

const OF_STEP: &str = "WHERE plan = ? AND step = ? AND outcome <> ?";

pub async fn set_outcome(db: &mut Db, plan: &PlanId, step: &StepId, outcome: Delivery) -> Result<()> {
    let update = sql("UPDATE disclosures SET outcome = $1", args![outcome.as_str()]);
    update.then(OF_STEP, args![plan, step, Delivery::Blocked.as_str()]).queue(db).await
}

/// For an effect that turns out not to have happened. Its receipts stay.
pub async fn remove(db: &mut Db, workspace: &WorkspaceId, plan: &PlanId, step: &StepId) -> Result<()> {
    let select = sql(COLUMNS, args![]).then("FROM disclosures d", args![]);
    let found =
        select.then(OF_STEP, args![plan, step, Delivery::Blocked.as_str()]).first(db, disclosure).await?;
    match found {
        Some(found) => delete(db, workspace, &found).await,
        None => Ok(()),
    }
}

pub async fn of_plan(db: &mut Db, plan: &PlanId) -> Result<Vec<Disclosure>> {
    sql(COLUMNS, args![]).then("FROM disclosures d WHERE d.plan = ?", args![plan]).all(db, disclosure).await
}

pub async fn delete(db: &mut Db, workspace: &WorkspaceId, found: &Disclosure) -> Result<()> {
    for facet in found.facets() {
        let row = "WHERE workspace = ? AND facet = ? AND happened_at = ? AND number = ?";
        let delete = sql("DELETE FROM", args![]).then_all([facet.table()]);
        delete.then(row, args![workspace, facet.key(), found.at, found.number]).run(db).await?;
    }
    for table in ["DELETE FROM disclosure_recipients", "DELETE FROM disclosures"] {
        sql(table, args![])
            .then("WHERE workspace = ? AND number = ?", args![workspace, found.number])
            .run(db)
            .await?;
    }
    Ok(())
}

/// What is unconfirmed does not count, so that in doubt an address is marked as new twice rather than never.
pub async fn has_reached(db: &mut Db, workspace: &WorkspaceId, address: &str) -> Result<bool> {
    let select = "SELECT 1 FROM disclosure_recipients r CROSS JOIN disclosures d
        WHERE r.workspace = $1 AND r.address = $2 AND d.workspace = r.workspace AND d.number = r.number
        AND d.outcome NOT IN ($3, $4, $5) LIMIT 1";
    let [sending, unconfirmed, blocked] =
        [Delivery::Sending, Delivery::Unconfirmed, Delivery::Blocked].map(Delivery::as_str);
    let found =
        sql(select, args![workspace, address, sending, unconfirmed, blocked]).first(db, |_| Ok(())).await?;
    Ok(found.is_some())
}

pub struct Selection<'a> {
    pub workspace: &'a WorkspaceId,
    /// Its `recipient` is in lower case.
    pub query: &'a DisclosureQuery,
    pub before: Option<(Timestamp, u64)>,
    pub limit: u32,
}

impl Selection<'_> {
    fn address(&self) -> Option<&str> {
        self.query.recipient.as_deref().filter(|recipient| recipient.contains('@'))
    }

    /// Each with whether it must be present. Those that tend to be rarest come first.
    fn facets(&self) -> Vec<(Facet<'_>, bool)> {
        let query = self.query;
        let domain = query.recipient.as_deref().filter(|_| self.address().is_none());
        let present = |facet| Option::map(facet, |facet| (facet, true));
        [
            present(domain.map(Facet::Domain)),
            present(query.account.as_ref().map(Facet::Account)),
            query.first_time.map(|is| (Facet::FirstTime, is)),
            query.unattended.map(|is| (Facet::Unattended, is)),
            query.private_evidence.map(|is| (Facet::Private, is)),
            present(query.approver.as_ref().map(Facet::Approver)),
            present(query.agent.as_ref().map(Facet::Agent)),
            present(query.channel.as_deref().map(Facet::Channel)),
            present(query.kind.map(Facet::Kind)),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// `CROSS JOIN` makes SQLite start from the table on its left, which holds the rarest of the filters.
    fn finish(&self, select: Sql) -> Sql {
        const JOINED: (&str, &str) = ("k.happened_at", "k.number");
        let (query, workspace, mut facets) = (self.query, self.workspace, self.facets());
        let has_rare_outcome = query.outcome.is_some_and(|outcome| outcome != Delivery::Verified);
        let leading = facets.iter().position(|(_, is_present)| *is_present).filter(|_| !has_rare_outcome);
        let (mut select, (time, number)) = match (self.address(), leading) {
            (Some(address), _) => {
                let from = "FROM disclosure_recipients k CROSS JOIN disclosures d
                    WHERE k.workspace = ? AND k.address = ? AND d.workspace = k.workspace AND d.number = k.number";
                (select.then(from, args![workspace, address]), JOINED)
            }
            (None, Some(leading)) => {
                let (facet, _) = facets.remove(leading);
                let join = "k CROSS JOIN disclosures d
                    WHERE k.workspace = ? AND k.facet = ? AND d.workspace = k.workspace AND d.number = k.number";
                (select.then_all(["FROM", facet.table()]).then(join, args![workspace, facet.key()]), JOINED)
            }
            (None, None) => (
                select.then("FROM disclosures d WHERE d.workspace = ?", args![workspace]),
                ("d.happened_at", "d.number"),
            ),
        };
        for (facet, is_present) in facets {
            let of_this = "f WHERE f.workspace = d.workspace
                AND f.facet = ? AND f.happened_at = d.happened_at AND f.number = d.number)";
            select = select
                .then_all([
                    if is_present { "AND" } else { "AND NOT" },
                    "EXISTS (SELECT 1 FROM",
                    facet.table(),
                ])
                .then(of_this, args![facet.key()]);
        }
        select = match query.outcome {
            Some(outcome) => select.then("AND d.outcome = ?", args![outcome.as_str()]),
            None => select.then("AND d.outcome <> ?", args![Delivery::Blocked.as_str()]),
        };
        for (comparison, bound) in [(">= ?", query.from), ("< ?", query.until)] {
            if let Some(bound) = bound {
                select = select.then_all(["AND", time]).then(comparison, args![bound]);
            }
        }
        if let Some((at, last)) = self.before {
            select = select.then_all(["AND (", time, ",", number]).then(") < (?, ?)", args![at, last]);
        }
        select.then_all(["ORDER BY", time, "DESC,", number]).then("DESC LIMIT ?", args![self.limit])
    }

    pub async fn list(&self, db: &mut Db) -> Result<Vec<Disclosure>> {
        self.finish(sql(COLUMNS, args![])).all(db, disclosure).await
    }

    /// Days begin at midnight, `utc_offset` ahead of UTC.
    pub async fn groups(&self, db: &mut Db, utc_offset: Span) -> Result<Vec<Group>> {
        let select = sql(
            "SELECT day_number, outcome, is_private, is_first_time, headings, COUNT(*) FROM (
            SELECT (d.happened_at + $1) / $2 AS day_number, d.outcome, d.is_private, d.is_first_time, d.headings",
            args![utc_offset.millis(), Span::days(1).millis()],
        );
        let group = |row: &mut Row| {
            Ok(Group {
                day: row.number()?,
                outcome: row.text()?,
                is_private: row.flag()?,
                is_first_time: row.flag()?,
                headings: row.json()?,
                count: row.number()?,
            })
        };
        let by = ") AS latest GROUP BY day_number, outcome, is_private, is_first_time, headings";
        self.finish(select).then_all([by]).all(db, group).await
    }
}

pub struct Group {
    pub day: i64,
    pub outcome: Delivery,
    pub is_private: bool,
    pub is_first_time: bool,
    pub headings: Vec<String>,
    pub count: u32,
}

/// Each with the number of its disclosure, in the order in which they were addressed.
pub async fn recipients(
    db: &mut Db,
    workspace: &WorkspaceId,
    of: &[Disclosure],
) -> Result<Vec<(u64, Addressee)>> {
    let select = "SELECT number, address, is_withheld, is_known, is_first_time FROM disclosure_recipients
        WHERE workspace = $1 AND number IN";
    let recipient = |row: &mut Row| {
        let (number, address) =
            (row.number()?, row.maybe_text::<String>()?.filter(|address| !address.is_empty()));
        Ok((
            number,
            Addressee { address, withheld: row.flag()?, known: row.flag()?, first_time: row.flag()? },
        ))
    };
    let select = sql(select, args![workspace]).then_list(of.iter().map(|each| each.number.to_arg()));
    select.then_all(["ORDER BY number, place"]).all(db, recipient).await
}
