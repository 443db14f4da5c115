//! Offering a published rule to the server's other workspaces, once it is shown to hold nothing of this one's.

use contract::{
    candidate::{CandidateState, RuleOrigin},
    finding::FindingLabel,
    ids::CandidateId,
    json,
    problem::{Code, Problem, quote},
    receipt::Event,
    vault::Slot,
    view::{CandidateView, Page, SharedRule},
    vocabulary::{EffectClass, Recovery, Role},
};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Candidate,
    record::{refuse_secrets, texts},
    trial::recent_plans,
};
use crate::{
    Caller, Catalog, Engine, Result,
    caller::Who,
    seal::Names,
    store::{Db, Ledger, agents, candidates, people, workspaces},
};

/// A shorter name would match ordinary words.
const SHORTEST_NAME: usize = 3;

fn not_shareable(what: &str) -> Problem {
    let fix = "Nothing was shared. Publish a rule that says it in general terms, and share that.";
    Code::InvalidValue
        .because(format!("The rule or a case holds {what}, which belongs to this workspace."), fix)
}

/// The first value in a rule's logic that is neither an operation nor a word that every workspace has.
fn particular(logic: &Value, catalog: &Catalog) -> Option<String> {
    let is_common = |word: &str| {
        word.parse::<EffectClass>().is_ok()
            || word.parse::<Recovery>().is_ok()
            || word.parse::<FindingLabel>().is_ok()
    };
    match logic {
        Value::Array(items) => items.iter().find_map(|item| particular(item, catalog)),
        Value::Object(node) => {
            match (node.get("type").and_then(Value::as_str), node.get("id"), node.get("Value")) {
                (Some("Action"), Some(_), _) => None,
                (Some("Operation"), Some(Value::String(id)), _) if catalog.operation(id).is_some() => None,
                (Some(_), Some(Value::String(id)), _) => Some(quote(id)),
                (.., Some(Value::String(word))) => (!is_common(word)).then(|| quote(word)),
                _ if node.contains_key("like") => Some("a pattern".to_owned()),
                _ if node.contains_key("has") || node.contains_key("Record") => {
                    Some("a name of its own".to_owned())
                }
                _ => node
                    .iter()
                    .filter(|(key, _)| *key != "annotations")
                    .find_map(|(_, part)| particular(part, catalog)),
            }
        }
        _ => None,
    }
}

/// Lower case, with a space on each side of every word.
fn spaced(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    format!(" {} ", words.collect::<Vec<_>>().join(" ").to_lowercase())
}

impl Engine {
    pub async fn shared_rules(&self, caller: &Caller) -> Result<Page<SharedRule>> {
        caller.person_who_may(&[Role::Admin], "read shared rules")?;
        let offered = candidates::offered(&mut self.store.read(), &caller.workspace, None).await?;
        let items =
            offered.into_iter().map(|rule| SharedRule { content: rule.content(), id: rule.id }).collect();
        Ok(Page { items, next: None })
    }

    pub async fn share_candidate(
        &self,
        caller: &Caller,
        id: &CandidateId,
        is_shared: bool,
    ) -> Result<CandidateView> {
        caller.person_who_may(&[Role::Admin], "share rules")?;
        let mut names = Vec::new();
        if is_shared {
            let mut db = self.store.read();
            let candidate = Candidate::load(&mut db, caller, id).await?;
            names = self.own_names(&mut db, caller, &candidate.origin).await?;
        }
        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        let mut candidate = Candidate::load(ledger.db(), caller, id).await?;
        if is_shared {
            candidate.require(&ledger.setup.policy, &[CandidateState::Published])?;
            let texts = texts(&candidate.rule, &candidate.cases);
            refuse_secrets(&ledger.setup.catalog, &texts)?;
            candidate.refuse_particulars(&ledger.setup.catalog, &texts, &names)?;
        }
        if candidate.shared_at.is_some() != is_shared {
            candidate.shared_at = is_shared.then_some(ledger.now);
            let event = if is_shared { Event::RuleShared } else { Event::RuleUnshared };
            candidate.save(&mut ledger, event, caller.actor()).await?;
        }
        ledger.commit().await.map(|()| self.candidate_view(caller, &candidate))
    }

    /// The workspace, its people, agents and targets, and the accounts and records that it has lately dealt with.
    async fn own_names(&self, db: &mut Db, caller: &Caller, origin: &RuleOrigin) -> Result<Vec<String>> {
        let workspace = &caller.workspace;
        let mut names = vec![workspace.to_string()];
        if let Who::Person(admin, _) = &caller.who {
            let homes = workspaces::of_person(db, admin).await?.into_iter();
            names.extend(homes.filter(|home| home.id == *workspace).map(|home| home.name));
        }
        names.extend(people::directory(db, workspace).await?.into_iter().map(|member| member.person.name));
        for agent in agents::all(db, workspace).await? {
            names.push(agent.id.to_string());
            names.extend(agent.authority.grant.terms.subjects.iter().flatten().map(ToString::to_string));
        }
        // A target that is only called after its system stands in the name of each of its operations.
        let setup = self.setup(workspace);
        let named = setup.catalog.systems().iter().filter(|system| system.target.as_str() != system.id);
        names.extend(named.map(|system| system.target.to_string()));
        for (plan, values) in recent_plans(db, workspace, Slot::names()).await? {
            let known = values.value(&Slot::names()).map(Names::deserialize).transpose()?.unwrap_or_default();
            names.push(plan.id.to_string());
            names.extend(known.subjects.into_iter().flat_map(|(id, name)| [id.to_string(), name]));
            names.extend(known.records.into_values());
        }
        if let RuleOrigin::Finding(id) = origin {
            names.push(id.to_string());
            names.extend(crate::findings::record_names(db, workspace, id).await?);
        }
        Ok(names)
    }
}

impl Candidate {
    /// Logic is held to a list of what is allowed. Prose can only be searched for the names that are known.
    fn refuse_particulars(
        &self,
        catalog: &Catalog,
        texts: &[String],
        names: &[String],
    ) -> Result<(), Problem> {
        let logic = self.rule.structure().ok_or_else(|| not_shareable("something that cannot be checked"))?;
        let in_cases = self.cases.iter().find_map(|case| {
            let listed = ["subjects", "hosts"].into_iter().filter_map(|fact| case.facts.get(fact));
            case.agent
                .as_ref()
                .map(|agent| agent.as_str())
                .or(listed.flat_map(json::strings).next())
                .map(quote)
        });
        let prose = spaced(&texts.join(" "));
        let named =
            names.iter().find(|name| name.trim().len() >= SHORTEST_NAME && prose.contains(&spaced(name)));
        particular(&logic, catalog)
            .or(in_cases)
            .or(named.map(|name| quote(name)))
            .map_or(Ok(()), |what| Err(not_shareable(&what)))
    }
}
