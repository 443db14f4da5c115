//! The operations that an agent may call, each with the input that its grant leaves it.

use contract::{authority::Grant, ids::OperationName, json::Object, view::Offer, vocabulary::Label};
use serde_json::{Value, json};

use crate::{
    Caller, Engine, Result,
    catalog::{Field, FieldRole, Operation, template},
    store::agents,
};

impl Engine {
    /// None once the agent's authority has lapsed. An emergency stop hides none: each call then says why it is refused.
    pub async fn offers(&self, caller: &Caller) -> Result<Vec<Offer>> {
        let agent = agents::get(&mut self.store.read(), &caller.workspace, caller.agent()?).await?;
        let (setup, grant) = (self.setup(&caller.workspace), &agent.authority.grant.terms);
        let is_in_force = agent.authority.in_force(self.now()).is_ok();
        let granted = setup.catalog.operations().filter(|found| is_in_force && grant.allows(&found.id.name));
        Ok(granted.filter_map(|operation| offer(operation, grant)).collect())
    }

    /// An operation of the caller's workspace, by its name or else by `is_meant`. It may not be granted.
    pub fn find_operation(
        &self,
        caller: &Caller,
        name: &str,
        is_meant: impl Fn(&OperationName) -> bool,
    ) -> Option<OperationName> {
        let catalog = &self.setup(&caller.workspace).catalog;
        let found =
            catalog.operation(name).or_else(|| catalog.operations().find(|found| is_meant(&found.id.name)));
        found.map(|found| found.id.name.clone())
    }
}

/// `None` where the grant withholds a field that the operation cannot do without.
fn offer(operation: &Operation, grant: &Grant) -> Option<Offer> {
    let (name, entry) = (&operation.id.name, &operation.entry);
    let mut input = operation.inputs.schema().as_object()?.clone();
    let (mut properties, mut required) = (Object::new(), Vec::new());
    for (key, field) in &entry.input {
        let is_template_field = |keys: &[&str]| entry.templated && keys.contains(&key.as_str());
        if is_template_field(&template::RENDERED) {
            continue;
        }
        let is_needed =
            field.required && !field.schema.contains_key("default") && !is_template_field(&[template::SLOTS]);
        if entry.kind.is_effect() && !grant.allows_field(name, key) {
            if is_needed {
                return None;
            }
            continue;
        }
        required.extend(is_needed.then_some(key));
        properties
            .insert(key.clone(), explained(field, input.get("properties")?.get(key)?.as_object()?.clone()));
    }
    if entry.templated {
        add_templates(operation, &mut properties);
    }
    input.extend([
        ("type".to_owned(), "object".into()),
        ("properties".to_owned(), properties.into()),
        ("required".to_owned(), json!(required)),
    ]);
    let served = entry.output.iter().flatten().filter(|(key, field)| {
        field.role != Some(FieldRole::Secret) && (entry.kind.is_effect() || grant.allows_field(name, key))
    });
    let output: Vec<String> = served.clone().map(|(key, _)| key.clone()).collect();
    let is_private = |field: &Field| {
        let labels = [field.label.or(entry.label), field.unless.as_ref().map(|unless| unless.label)];
        labels.contains(&Some(Label::Private))
    };
    Some(Offer {
        name: name.clone(),
        system: operation.system.name.clone(),
        description: (entry.description.as_deref().or(entry.sentence.as_deref()).unwrap_or(name.tool()))
            .replace("{subject}", "(account)"),
        is_effect: entry.kind.is_effect(),
        leaves: entry.kind.leaves(),
        recovery: entry.recovery(),
        side_effects: entry.side_effects.clone(),
        input,
        output,
        is_private: served.clone().any(|(_, field)| is_private(field))
            || (entry.output.is_none() && entry.label == Some(Label::Private)),
    })
}

/// Adds what the catalog knows of a field and its schema does not say.
fn explained(field: &Field, mut schema: Object) -> Value {
    let is_reference = field.role == Some(FieldRole::Reference);
    let given = schema.get("description").and_then(Value::as_str).map(str::to_owned);
    let notes = [
        given.or(field.title.as_ref().map(|title| format!("{title}."))),
        field.record.as_ref().map(|kind| format!("The id of an existing {kind}.")),
        field.unit.as_ref().map(|unit| format!("In {unit}.")),
        field.has_format("date-time").then(|| "With a time zone, such as 2027-01-31T09:00:00Z.".to_owned()),
        is_reference
            .then(|| r#"For what an earlier step will create, give {"$from": "STEP/id"}."#.to_owned()),
    ];
    if is_reference {
        let copied =
            json!({"type": "object", "properties": {"$from": {"type": "string"}}, "required": ["$from"]});
        schema = Object::from_iter([("anyOf".to_owned(), json!([schema, copied]))]);
    }
    let notes: Vec<String> = notes.into_iter().flatten().collect();
    schema.extend((!notes.is_empty()).then(|| ("description".to_owned(), notes.join(" ").into())));
    schema.into()
}

fn add_templates(operation: &Operation, properties: &mut Object) {
    let templates = &operation.system.templates;
    let wording = templates.iter().map(|(id, template)| {
        format!("`{id}`: subject {:?}, text {:?}", template.entry.subject, template.entry.body)
    });
    if let Some(choice) = properties.get_mut(template::NAME) {
        let description = wording.collect::<Vec<_>>().join("\n");
        *choice = json!({"type": "string", "enum": templates.keys().collect::<Vec<_>>(), "description": description});
    }
    // Two templates may bound one name differently.
    let mut slots: indexmap::IndexMap<&String, Vec<Value>> = Default::default();
    for (name, slot) in templates.values().flat_map(|template| &template.entry.slots) {
        let (schema, known) = (explained(slot, slot.schema.clone()), slots.entry(name).or_default());
        known.extend((!known.contains(&schema)).then_some(schema));
    }
    let one_schema = |(name, schemas): (&String, Vec<Value>)| match &*schemas {
        [only] => (name.clone(), only.clone()),
        several => (name.clone(), json!({"anyOf": several})),
    };
    if let Some(values) = properties.get_mut(template::SLOTS) {
        *values = json!({
            "type": "object",
            "description": "A value for each {slot} of the chosen template, and no other.",
            "properties": slots.into_iter().map(one_schema).collect::<Object>(),
        });
    }
}
