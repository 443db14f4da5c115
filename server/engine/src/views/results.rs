//! What came of a plan: declared beside observed, what happened and what did not, and the plans that follow it.

use contract::{
    manifest::{Node, Sequel},
    vault::{Sensitivity, Slot},
    view::{CheckView, SequelView, Shown, StepFates},
    vocabulary::{Recovery, SequelKind},
};

use super::Reading;
use crate::{
    Caller, Engine, Result,
    catalog::template,
    plan::{Fate, Observation, Plan},
    store::{Db, people},
    wording::{self, label},
};

fn text(text: &str) -> Shown {
    Shown::Text { text: text.to_owned() }
}

impl Reading<'_> {
    /// What the verifier compared, once it has.
    pub fn checks(&self, node: &Node) -> Vec<CheckView> {
        let (Some(seen), entry) = (Observation::of(node, self.vault), self.entry(node)) else {
            return Vec::new();
        };
        let removes = entry.as_ref().is_some_and(|entry| entry.removes.is_some());
        if removes || !seen.was_found {
            let [expected, observed] =
                [!removes, seen.was_found].map(|exists| text(if exists { "Exists" } else { "Not there" }));
            return vec![CheckView {
                label: "The record".to_owned(),
                is_protected: false,
                agrees: expected == observed,
                expected,
                observed,
            }];
        }
        let is_implied =
            |name: &str| self.template(node).is_some() && [template::NAME, template::SLOTS].contains(&name);
        let checks = seen
            .fields
            .iter()
            .filter(|compared| !(compared.agrees && is_implied(&compared.field)))
            .map(|compared| {
                let field = entry.as_ref().and_then(|entry| entry.input.get(&compared.field));
                let plain = |value: &Option<serde_json::Value>, otherwise: &str| {
                    value.as_ref().map_or_else(
                        || text(otherwise),
                        |value| self.show(value, Sensitivity::Internal, field),
                    )
                };
                let usual =
                    entry.as_ref().and_then(|entry| entry.read_back.as_ref()?.expect.get(&compared.field));
                let usual = usual.filter(|_| !node.input.contains_key(&compared.field)).cloned();
                let expected = match self.input(node, &compared.field, field) {
                    _ if usual.is_some() => plain(&usual, ""),
                    _ if compared.is_protected => plain(&compared.was, "As it was"),
                    Shown::Text { text } if text.contains('\n') || text.chars().count() > 80 => {
                        Shown::Text { text: wording::excerpt(&text, 80) }
                    }
                    shown => shown,
                };
                let observed = match &expected {
                    Shown::Withheld { .. } if compared.agrees => text("The same"),
                    same if compared.agrees => same.clone(),
                    _ => plain(&compared.found, "Something else"),
                };
                let name =
                    compared.field.strip_suffix("_id").filter(|_| field.is_none()).unwrap_or(&compared.field);
                CheckView {
                    label: label(name, field),
                    is_protected: compared.is_protected,
                    expected,
                    observed,
                    agrees: compared.agrees,
                }
            });
        let mut checks: Vec<CheckView> = checks.collect();
        checks.sort_by_key(|check| check.agrees);
        checks
    }

    /// For a plan that has ended.
    pub fn fates(&self, plan: &Plan) -> StepFates {
        let mut fates = StepFates::default();
        for (node, status) in plan.steps().filter(|(node, _)| node.kind().is_effect()) {
            match Fate::of(node, status, self.vault) {
                Fate::Happened => &mut fates.happened,
                Fate::DidNot => &mut fates.did_not_happen,
                Fate::Unsure => &mut fates.unsure,
            }
            .push(node.id.clone());
        }
        fates
    }

    /// In an undo: the record is no longer as the earlier plan left it, so the gate will stop here.
    pub fn has_moved_on(&self, node: &Node) -> bool {
        self.names.moved_on.contains(&node.id) && self.vault.entry(&Slot::before(&node.id)).is_some()
    }
}

/// Where an undo or a remainder comes from, and what it leaves out.
pub async fn origin(engine: &Engine, db: &mut Db, caller: &Caller, sequel: &Sequel) -> Result<SequelView> {
    let earlier = engine.load_plan(db, &caller.workspace, &sequel.of).await?;
    let by = people::named(db, [&sequel.by]).await?.pop().map(|person| person.name).unwrap_or_default();
    let mut view = SequelView {
        plan: earlier.id.clone(),
        kind: sequel.kind,
        title: "An earlier plan".to_owned(),
        by,
        left_out: Vec::new(),
    };
    let Some(role) = caller.role().filter(|_| caller.scope().includes(&earlier)) else { return Ok(view) };
    let (sealed, values) = (earlier.sealed()?, super::values_for(db, caller, &earlier).await?);
    let reading = Reading::new(engine, &sealed, &values, role);
    view.title.clone_from(&earlier.summary.title);
    for (node, status) in earlier.steps().filter(|(node, _)| sequel.left_out.contains(&node.id)) {
        let why = match (sequel.kind, Fate::of(node, status, &values)) {
            (_, Fate::Unsure) => "may have happened, and is left alone",
            (SequelKind::Undo, _) if node.recovery == Recovery::Irreversible => "cannot be undone",
            (SequelKind::Undo, _) => "has to be put right by hand",
            (SequelKind::Rest, Fate::Happened) => "is already done",
            (SequelKind::Rest, Fate::DidNot) => "needs a result that was never confirmed",
        };
        view.left_out.push(format!("“{}” {why}.", reading.title(node)));
    }
    Ok(view)
}
