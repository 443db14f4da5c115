//! Finding all that concerns one person, and exporting it.

use contract::{
    address::Address,
    manifest::Node,
    receipt::{About, Event, Export},
    vault::Sensitivity,
    view::{Concern, ConcernedStep, Kept, PersonalData, Shown},
    vocabulary::Role,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{erase::kept_because, footprint::Footprint, officer, record};
use crate::{
    Caller, Engine, Result,
    actions::required_reason,
    store::{Ledger, holds, mentions},
    views::{Reading, values_for},
    wording,
};

const FOUND_AT_ONCE: u32 = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Inquiry {
    pub address: Address,
    /// The `next` of the page before.
    #[serde(default, deserialize_with = "cursor")]
    #[schemars(with = "Option<String>")]
    pub after: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExportRequest {
    pub address: Address,
    pub reason: String,
    /// The `next` of the export before.
    #[serde(default, deserialize_with = "cursor")]
    #[schemars(with = "Option<String>")]
    pub after: Option<u64>,
}

fn cursor<'de, D: serde::Deserializer<'de>>(text: D) -> Result<Option<u64>, D::Error> {
    Option::<String>::deserialize(text)?
        .map(|text| text.parse().map_err(serde::de::Error::custom))
        .transpose()
}

/// What compliance staff may see or have revealed of a step's input, without other people's addresses.
fn input_for(address: &Address, reading: &Reading, node: &Node) -> std::collections::BTreeMap<String, Shown> {
    let entry = reading.entry(node);
    let show = |name: &String| {
        let field = entry.as_ref().and_then(|entry| entry.input.get(name));
        let is_address_list =
            node.effect().is_some_and(|effect| effect.recipients.iter().any(|list| list.field == *name));
        let shown = match reading.raw_input(node, name) {
            Some((value, _)) if is_address_list => Address::in_value(value)
                .contains(address)
                .then(|| Shown::Text { text: address.to_string() })?,
            Some((value, Sensitivity::Outgoing)) => Shown::Text { text: wording::value(value, field) },
            _ => reading.input(node, name, field),
        };
        Some((wording::label(name, field), shown))
    };
    node.input.keys().filter_map(show).collect()
}

impl Engine {
    pub async fn find_person(
        &self,
        caller: &Caller,
        Inquiry { address, after }: Inquiry,
    ) -> Result<PersonalData> {
        officer(caller)?;
        self.personal_data(caller, address, after, false).await
    }

    /// It holds the text that was sent to them, so like a reveal it takes a reason and leaves a receipt.
    pub async fn export_person(&self, caller: &Caller, request: ExportRequest) -> Result<PersonalData> {
        officer(caller)?;
        let reason = required_reason(&request.reason)?;
        let found = self.personal_data(caller, request.address, request.after, true).await?;
        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        let count = Some(found.plans.len() as u64);
        let about = About { export: Some(Export::PersonalData), count, ..About::default() };
        let receipt =
            record(&mut ledger, caller, (Event::Exported, about), (&found.address, &reason)).await?;
        ledger.commit().await?;
        Ok(PersonalData { receipt: Some(receipt), ..found })
    }

    async fn personal_data(
        &self,
        caller: &Caller,
        address: Address,
        after: Option<u64>,
        is_export: bool,
    ) -> Result<PersonalData> {
        let (mut db, workspace) = (self.store.read(), &caller.workspace);
        let size = if is_export { PersonalData::EXPORTED_AT_ONCE } else { FOUND_AT_ONCE };
        let found = mentions::plans(&mut db, workspace, &address, after, size + 1).await?;
        let page = crate::views::page(found, size, |(number, _)| *number, |(_, id)| id);
        let mut plans = Vec::new();
        for id in page.items {
            let plan = self.load_plan(&mut db, workspace, &id).await?;
            let values = values_for(&mut db, caller, &plan).await?;
            // An erasure ends a bench itself.
            let stands = |why: &Kept| !is_export && (*why == Kept::OnHold || !plan.progress.is_bench);
            let kept_because = kept_because(&mut db, &plan).await?.filter(stands);
            let footprint = Footprint::of(&address, &plan, &values);
            let mut steps = Vec::new();
            if let Some(sealed) = &plan.manifest {
                let mut reading = Reading::new(self, sealed, &values, Role::Compliance);
                // They may be other people's addresses.
                reading.marks.clear();
                let step = |(node, status): (&Node, _)| ConcernedStep {
                    step: node.id.clone(),
                    title: reading.plain_title(node),
                    status,
                    input: if is_export { input_for(&address, &reading, node) } else { Default::default() },
                };
                steps.extend(plan.steps().filter(|(node, _)| footprint.is_theirs(node)).map(step));
            }
            plans.push(Concern {
                plan: id,
                title: plan.summary.title.clone(),
                state: plan.state,
                created_at: plan.created_at,
                values: footprint.slots().len() as u32,
                names: footprint.names.into_iter().collect(),
                steps,
                kept_because,
            });
        }
        let mut findings = Vec::new();
        if after.is_none() {
            findings = crate::findings::concerning(&mut db, workspace, &address).await?;
            findings.iter_mut().for_each(|finding| finding.is_on_hold &= !is_export);
        }
        Ok(PersonalData {
            findings,
            // An export goes to the person, who is not to learn of a hold from it.
            hold: holds::list(&mut db, workspace, Some(&address)).await?.pop().filter(|_| !is_export),
            total: mentions::count(&mut db, workspace, &address).await?,
            address,
            plans,
            next: page.next,
            receipt: None,
        })
    }
}
