//! The workspace's policy and templates, and the health of its systems.

use contract::{
    trace::TraceId,
    view::{RuleSummary, Rules, SystemCheck, SystemTemplates},
    vocabulary::Role,
};
use futures_util::future::join_all;

use crate::{Caller, Engine, Result, catalog::System, clock::random, store::edits};

impl Engine {
    pub async fn rules(&self, caller: &Caller) -> Result<Rules> {
        caller.person_who_may(&[Role::Admin], "read the rules")?;
        let edits = edits::get(&mut self.store.read(), &caller.workspace).await?;
        let setup = self.setup(&caller.workspace);
        let (catalog, rulebook) = (&setup.catalog, &setup.policy.rulebook);
        let templates =
            catalog.systems().iter().filter(|system| catalog.sends_templates(&system.id)).map(|system| {
                SystemTemplates {
                    system: system.id.clone(),
                    system_name: system.name.clone(),
                    templates: system
                        .templates
                        .iter()
                        .map(|(id, template)| (id.clone(), template.entry.to_text()))
                        .collect(),
                }
            });
        let rules = (rulebook.rules.iter()).map(|(id, rule)| RuleSummary {
            id: id.to_string(),
            why: rule.why.clone(),
            expires: rule.expires,
        });
        Ok(Rules {
            policy: rulebook.text.clone(),
            version: setup.policy.version,
            text_digest: contract::digest::Digest::of(&rulebook.text),
            is_edited: edits.policy.is_some(),
            rules: rules.collect(),
            templates: templates.collect(),
        })
    }

    /// Tries every system now, as `countersign connect --check` does.
    pub async fn check_systems(&self, caller: &Caller) -> Result<Vec<SystemCheck>> {
        caller.person_who_may(&[Role::Admin], "check the systems")?;
        let (setup, trace) = (self.setup(&caller.workspace), TraceId::from_random(random()?));
        let check = async |system: &std::sync::Arc<System>| {
            let found = setup.catalog.try_system(system, &trace).await;
            SystemCheck {
                system: system.id.clone(),
                is_good: found.is_ok(),
                findings: found.map_or_else(
                    |faults| faults.iter().map(ToString::to_string).collect(),
                    |shown| vec![shown],
                ),
            }
        };
        let checks: Vec<_> = setup.catalog.systems().iter().map(check).collect();
        Ok(join_all(checks).await)
    }
}
