//! Admins' changes to the policy and the templates. They stand in for the workspace's files, also after a restart.

use contract::{
    digest::Digest,
    ids::RuleId,
    problem::{Code, Problem},
    receipt::{About, Event},
    stop::Cause,
    view::TemplateText,
};
use serde_json::json;

use super::desk::{Desk, changed_meanwhile};
use crate::{
    Engine, Policy, Result, Setup, SetupError,
    catalog::TemplateEntry,
    store::{definitions, edits, edits::Edits},
};

const MAX_TEMPLATE_BYTES: usize = 64 << 10;

impl Setup {
    pub(crate) fn with(&self, edits: &Edits) -> Result<Self, SetupError> {
        let mut setup = self.clone();
        if let Some(text) = &edits.policy {
            setup.policy = Policy::parse(text)?;
        }
        for (system, templates) in &edits.templates {
            setup.catalog.edit_templates(system, templates).map_err(|fault| SetupError(fault.to_string()))?;
        }
        Ok(setup)
    }
}

fn not_valid(what: &str, fault: impl std::fmt::Display, place: &str) -> Problem {
    Code::InvalidValue
        .because(
            format!("The {what} is not valid, so nothing was changed."),
            crate::wording::capital(&fault.to_string()),
        )
        .at(place)
}

pub(super) fn policy_of(text: &str) -> Result<Policy, Problem> {
    Policy::parse(text).map_err(|fault| not_valid("policy", fault, "/text"))
}

impl Engine {
    pub(super) async fn set_policy(
        &self,
        mut desk: Desk,
        text: Option<&str>,
        was: Option<Digest>,
    ) -> Result<()> {
        if was.is_some_and(|was| was != Digest::of(&desk.ledger.setup.policy.rulebook.text)) {
            return Err(changed_meanwhile("policy").into());
        }
        let mut edits = edits::get(desk.ledger.db(), &desk.workspace).await?;
        edits.policy = text.map(str::to_owned);
        self.publish(desk, &edits, Event::PolicyChanged, About::default()).await
    }

    pub(super) async fn set_template(
        &self,
        mut desk: Desk,
        system: &str,
        id: &str,
        text: Option<&TemplateText>,
    ) -> Result<()> {
        if !desk.ledger.setup.catalog.sends_templates(system) {
            return Err(Problem::no_such("system that sends templates").into());
        }
        id.parse::<RuleId>().map_err(|fault| not_valid("template's id", fault, "/id"))?;
        if json!(text).to_string().len() > MAX_TEMPLATE_BYTES {
            let fix = format!("Keep it to {} KiB.", MAX_TEMPLATE_BYTES >> 10);
            return Err(Code::LimitExceeded.because("The template is too large.", fix).at("/body").into());
        }
        let entry = text.map(TemplateEntry::from_text).transpose();
        let entry =
            entry.map_err(|fault| not_valid("template", &fault.fault, &format!("/{}", fault.place)))?;
        let definition = Digest::of_json(&json!([system, id, entry]));
        definitions::keep(
            desk.ledger.db(),
            vec![(definition, &(system.to_owned(), id.to_owned(), entry.clone()))],
        )
        .await?;
        let mut edits = edits::get(desk.ledger.db(), &desk.workspace).await?;
        edits.templates.entry(system.to_owned()).or_default().insert(id.to_owned(), entry);
        let about = About {
            template: Some(format!("{system}.{id}")),
            definition: Some(definition),
            ..About::default()
        };
        self.publish(desk, &edits, Event::TemplateChanged, about).await
    }

    async fn publish(&self, mut desk: Desk, edits: &Edits, event: Event, about: About) -> Result<()> {
        let filed = self.filed_setup(&desk.workspace);
        let setup = filed.with(edits).map_err(|fault| not_valid("change", fault, ""))?;
        if desk.is_rehearsal {
            return Ok(());
        }
        let (workspace, policy) = (desk.workspace.clone(), &setup.policy);
        edits::set(desk.ledger.db(), &workspace, edits).await?;
        definitions::keep(desk.ledger.db(), vec![(policy.version, &policy.rulebook)]).await?;
        desk.record(event, About { policy: Some(policy.version), ..about });
        desk.stop_plans(None, Cause::PolicyChanged, |sealed| sealed.policy != policy.version).await?;
        desk.finish().await?;
        self.apply_edits(&mut self.store.read(), &workspace).await.map(drop)
    }
}
