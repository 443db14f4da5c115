//! One plan's audit bundle, as a file that verifies offline and as a record to read.

use contract::{
    ids::PlanId,
    problem::Problem,
    proof::{
        bundle::{self, Bundle, Contents, Decided},
        export::{Proof, line},
        merkle::inclusion_path,
    },
    receipt::{About, Actor, Event, Export, Receipt, ReceiptQuery},
    view::{AuditRecord, AuditedStep, ReceiptView},
    vocabulary::Role,
};

use super::MAY_EXPORT;
use crate::{
    Caller, Engine, Error, Result, lock,
    plan::Plan,
    store::{Db, people, plans::Scope, receipt_search::Search, tree},
    views::{Reading, names_in, values_for},
};

/// Oldest first, up to the plan's last.
async fn texts_of(db: &mut Db, plan: &Plan, after: u64) -> Result<Vec<(u64, String)>> {
    let search = Search {
        workspace: &plan.workspace,
        plans: Scope::All,
        and_its_own: false,
        query: &ReceiptQuery { plan: Some(plan.id.clone()), ..ReceiptQuery::default() },
        between: (after, plan.progress.last_receipt + 1),
        limit: u32::MAX - 1,
    };
    Ok(search.run(db).await?.receipts)
}

/// The role comes from the receipt, so it is the one that the person had then.
async fn decisions(db: &mut Db, receipts: &[ReceiptView]) -> Result<Vec<Decided>> {
    let mut decisions = Vec::new();
    for ReceiptView { receipt: Receipt { number, at, event, actor, about, .. }, .. } in receipts {
        if let (Event::Approved | Event::Rejected | Event::Withdrawn, Actor::Person { id, role }) =
            (event, actor)
        {
            let person = people::named(db, [id]).await?.pop().ok_or_else(|| Problem::no_such("person"))?;
            decisions.push(Decided {
                person: person.id,
                name: person.name,
                email: person.email,
                role: *role,
                event: *event,
                round: about.round.unwrap_or_default(),
                at: *at,
                receipt: *number,
            });
        }
    }
    Ok(decisions)
}

impl Engine {
    fn policy_text(&self, plan: &Plan) -> Result<String> {
        let text = lock(&self.rulebooks).get(&plan.sealed()?.policy).map(|rulebook| rulebook.text.clone());
        text.ok_or(Error::Internal("a plan names a policy that was not kept"))
    }

    pub async fn bundle(&self, caller: &Caller, id: &PlanId) -> Result<Bundle> {
        caller.person_who_may(&MAY_EXPORT, "export an audit bundle")?;
        self.checkpoint(caller).await?;
        let (mut ledger, mut plan) = self.open_plan(caller, id).await?;
        let mut texts = texts_of(ledger.db(), &plan, 0).await?;
        let contents = Contents {
            plan: id.clone(),
            manifest: serde_json::from_str(plan.sealed()?.text())?,
            policy: self.policy_text(&plan)?,
            decisions: decisions(ledger.db(), &self.explained_texts(texts.clone())?).await?,
            receipts: texts.iter().map(|(number, _)| *number).collect(),
        };
        let about =
            About { export: Some(Export::Bundle), contents: Some(contents.digest()), ..About::default() };
        let closing = plan.record(&mut ledger, Event::Exported, caller.actor(), about);
        ledger.commit_plan(&plan).await?;

        let checkpoint = self.checkpoint(caller).await?;
        let mut db = self.store.read();
        texts.extend(texts_of(&mut db, &plan, closing - 1).await?);
        let paths: Vec<_> =
            texts.iter().map(|(number, _)| inclusion_path(number - 1, 0..checkpoint.head.size)).collect();
        let proofs = tree::proofs(&mut db, &caller.workspace, &paths).await?;
        let receipts = (texts.iter().zip(proofs))
            .map(|((_, text), path)| serde_json::from_str(&line(text, &Proof { path, ..Proof::default() })?))
            .collect::<Result<_, _>>()?;
        Ok(Bundle { bundle: bundle::FORMAT, contents, checkpoint: checkpoint.note, receipts })
    }

    pub async fn audit_record(&self, caller: &Caller, id: &PlanId) -> Result<AuditRecord> {
        let proof = self.proof(caller).await?;
        let plan = self.read_plan(caller, id).await?;
        let sealed = plan.sealed()?;
        let mut db = self.store.read();
        let values = values_for(&mut db, caller, &plan).await?;
        let reading = Reading::new(self, &sealed, &values, Role::Compliance);
        let steps = plan.steps().map(|(node, status)| AuditedStep {
            id: node.id.clone(),
            title: reading.title(node),
            kind: node.kind(),
            operation: node.operation.name.clone(),

            status,
        });
        let steps = steps.collect();
        let receipts = self.explained_texts(texts_of(&mut db, &plan, 0).await?)?;
        let people = names_in(&mut db, &receipts).await?;
        Ok(AuditRecord {
            steps,
            decisions: decisions(&mut db, &receipts).await?,
            policy_version: sealed.policy,
            policy: self.policy_text(&plan)?,
            receipts,
            people,
            proof,
            plan: self.row(caller, plan),
        })
    }
}
