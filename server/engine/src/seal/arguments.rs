//! A call's arguments, with every placeholder resolved or bounded, and a note of who wrote what.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use contract::{
    json::{self, Object},
    manifest::Term,
    problem::{Code, Problem, quote, use_one_of},
    proposal::{Bounds, Placeholder},
    vocabulary::{Driver, EffectClass},
};
use serde_json::Value;

use super::{
    amounts::{UNREADABLE_AMOUNT, largest, size, total, whole_units},
    known::{Known, KnownSteps, fill, first_token, unusable},
};
use crate::catalog::{Field, FieldRole, Operation, TemplateEntry, redact::REDACTED, template};

pub struct Arguments {
    pub operation: Arc<Operation>,
    pub values: Object,
    /// The fields whose values are not known until the plan runs.
    pub later: BTreeMap<String, Term>,
    /// The fields that hold the agent's own prose, or private text.
    pub prose: BTreeSet<String>,
    pub template: Option<TemplateEntry>,
}

impl Arguments {
    /// `place` is the pointer to `input`.
    pub fn resolve(
        operation: &Arc<Operation>,
        input: &Object,
        known: &KnownSteps,
        driver: Driver,
        place: &str,
    ) -> Result<Self, Problem> {
        let mut arguments = Self {
            operation: operation.clone(),
            values: Object::new(),
            later: BTreeMap::new(),
            prose: BTreeSet::new(),
            template: None,
        };
        let mut copied_openly = BTreeSet::new();
        for (name, value) in input {
            let place = json::pointer_to(place, name);
            match Placeholder::read(value, &place)? {
                Some(Placeholder::Within(bounds)) => {
                    drop(arguments.later.insert(name.clone(), Term::Within(bounds)))
                }
                Some(Placeholder::From(reference))
                    if matches!(known.get(&reference.step), Some(Known::Effect(_))) =>
                {
                    arguments.later.insert(name.clone(), Term::From(reference));
                }
                placeholder => {
                    let mut has_private_text = false;
                    let value = fill(value, known, &place, &mut has_private_text)?;
                    if has_private_text && !arguments.may_hold_private_text(name) {
                        return Err(unusable(
                            format!("Private text cannot be copied into {}.", quote(name)),
                            "Give the value itself.",
                            &place,
                        ));
                    }
                    let is_from_read = matches!(placeholder, Some(Placeholder::From(from)) if matches!(known.get(&from.step), Some(Known::Read(..))));
                    copied_openly.extend((is_from_read && !has_private_text).then_some(name));
                    arguments.values.insert(name.clone(), value);
                }
            }
        }
        arguments.finish(place)?;
        arguments.refuse_redacted(place)?;
        let checked = arguments
            .later
            .iter()
            .map(|(name, term)| Ok((name.clone(), arguments.check_later(name, term, known, driver, place)?)));
        arguments.later = checked.collect::<Result<_, Problem>>()?;
        let is_prose = |(name, field, value): &(&String, &Field, &Value)| {
            field.holds_prose(value)
                && input.contains_key(*name)
                && !copied_openly.contains(name)
                && !arguments.is_from_template(name)
        };
        arguments.prose = arguments.fields().filter(is_prose).map(|(name, ..)| name.clone()).collect();
        Ok(arguments)
    }

    /// Writing back what a read gave would destroy the credential that was taken out of it.
    fn refuse_redacted(&self, place: &str) -> Result<(), Problem> {
        let is_redacted = |value: &Value| json::strings(value).iter().any(|text| text.contains(REDACTED));
        match self
            .values
            .iter()
            .find(|(_, value)| self.operation.entry.kind.is_effect() && is_redacted(value))
        {
            Some((name, _)) => Err(Code::InvalidValue
                .because(
                    format!(
                        "{} holds `{REDACTED}`, which stands for a credential that a read left out.",
                        quote(name)
                    ),
                    "Do not write that text back: change only the other parts, or leave this to a person.",
                )
                .at(json::pointer_to(place, name))),
            None => Ok(()),
        }
    }

    /// Only an effect's prose can, and the policy then has its say.
    fn may_hold_private_text(&self, name: &str) -> bool {
        let entry = &self.operation.entry;
        entry.kind.is_effect()
            && !self.is_from_template(name)
            && entry.input.get(name).is_none_or(|field| field.holds_prose(&"text".into()))
    }

    pub fn is_from_template(&self, name: &str) -> bool {
        self.operation.entry.templated
            && ([template::NAME, template::SLOTS].contains(&name) || template::RENDERED.contains(&name))
    }

    fn finish(&mut self, place: &str) -> Result<(), Problem> {
        let Operation { entry, inputs, system, .. } = &*self.operation;
        if entry.templated {
            self.template = Some(system.render(&mut self.values, place)?.entry.clone());
        }
        inputs.finish(&mut self.values, &self.later.keys().map(String::as_str).collect::<Vec<_>>(), place)?;
        if entry.changes.is_some() && self.values.len() + self.later.len() == 1 {
            let fix = use_one_of(entry.input.keys().filter(|name| entry.changes.as_ref() != Some(name)));
            return Err(Code::MissingField.because("This step changes no field.", fix).at(place));
        }
        Ok(())
    }

    /// A value that is not known yet may not stand for a recipient, for prose or for an existing record.
    fn check_later(
        &self,
        name: &String,
        term: &Term,
        known: &KnownSteps,
        driver: Driver,
        input_place: &str,
    ) -> Result<Term, Problem> {
        let place = json::pointer_to(input_place, name);
        let entry = &self.operation.entry;
        let refusal = || {
            let fix = "Give its value now. Recipients, text and existing records must be known when the plan is reviewed.";
            unusable(format!("{} cannot be left open.", quote(name)), fix, &place)
        };
        if let (Term::From(from), Some(kind)) =
            (term, entry.input.get(name).and_then(|field| field.record.as_ref()))
        {
            let detail =
                format!("{} must name an existing {kind}, and `{}` has not run yet.", quote(name), from.step);
            let fix = format!(
                "Give the id itself. For a record that `{}` creates, set its fields there, or propose this step in a second plan, with the id that the first plan's result gives.",
                from.step
            );
            return Err(unusable(detail, fix, &place));
        }
        let field = entry
            .input
            .get(name)
            .filter(|field| field.record.is_none() && !self.is_from_template(name))
            .ok_or_else(refusal)?;
        match term {
            Term::From(reference) => {
                let is_id = field.role == Some(FieldRole::Reference)
                    || (field.role.is_none() && field.has_type("integer"));
                if !is_id || !field.effects.is_empty() {
                    return Err(refusal());
                }
                if let Some(Known::Effect(Some(outputs))) = known.get(&reference.step)
                    && !outputs.contains(first_token(&reference.pointer))
                {
                    let fix = use_one_of(outputs.iter().map(|output| format!("{}/{output}", reference.step)));
                    return Err(unusable(format!("`{}` gives no such value.", reference.step), fix, &place));
                }
            }
            Term::Within(bounds) => {
                if driver != Driver::Agent || !entry.kind.is_effect() {
                    let fix = r#"Give the value itself, or use it in an effect of a whole proposal with "driver": "agent"."#;
                    return Err(unusable(
                        "Only an agent that drives its plan can choose a value later.",
                        fix,
                        &place,
                    ));
                }
                let others: Vec<&str> =
                    self.later.keys().filter(|other| *other != name).map(String::as_str).collect();
                let mut values = Vec::new();
                for extreme in bounds.extremes() {
                    if !field.bounds(&extreme) {
                        return Err(refusal());
                    }
                    let mut trial = self.values.clone();
                    trial.insert(name.clone(), extreme);
                    self.operation.inputs.finish(&mut trial, &others, input_place)?;
                    values.extend(trial.shift_remove(name));
                }
                // Choices are normalised as an attempt's value will be.
                if let Bounds::OneOf { .. } = bounds {
                    return Ok(Term::Within(Bounds::OneOf { values }));
                }
            }
            Term::Value(_) | Term::Commitment(_) => {}
        }
        Ok(term.clone())
    }

    /// The fields whose values are known, in the catalog's order.
    pub fn fields(&self) -> impl Iterator<Item = (&String, &Field, &Value)> {
        self.operation
            .entry
            .input
            .iter()
            .filter_map(|(name, field)| Some((name, field, self.values.get(name)?)))
    }

    pub fn with_role(&self, role: FieldRole) -> impl Iterator<Item = (&String, &Value)> {
        self.fields()
            .filter(move |(_, field, _)| field.role == Some(role))
            .map(|(name, _, value)| (name, value))
    }

    pub fn recipients(&self) -> impl Iterator<Item = String> {
        self.with_role(FieldRole::Recipient)
            .flat_map(|(_, value)| json::strings(value))
            .map(str::to_lowercase)
    }

    /// The fields that are set, known or not.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.values.keys().chain(self.later.keys())
    }

    pub fn classes(&self) -> BTreeSet<EffectClass> {
        let entry = &self.operation.entry;
        let fields = self.names().filter_map(|name| entry.input.get(name));
        let slots = self.template.iter().flat_map(|template| template.slots.values());
        let of_template = self.template.iter().flat_map(|template| &template.effects);
        entry
            .effects
            .iter()
            .chain(of_template)
            .chain(fields.chain(slots).flat_map(|field| &field.effects))
            .copied()
            .collect()
    }

    /// The amounts, percentages and their bases that it sets, in fields or in a template's slots, each at its largest.
    ///
    /// One that cannot be read, or that only an earlier effect will give, has no size.
    pub fn figures(&self) -> impl Iterator<Item = (&String, &Field, Option<f64>)> {
        let input = &self.operation.entry.input;
        let is_figure = move |(name, field): &(&String, &Field)| {
            field.role == Some(FieldRole::Amount)
                || field.is_percentage()
                || input.values().any(|other| other.of.as_ref() == Some(*name))
        };
        let fields = input.iter().filter(is_figure).filter_map(|(name, field)| {
            let at_most = match self.later.get(name) {
                Some(Term::Within(bounds)) => largest(bounds),
                Some(_) => None,
                None => size(self.values.get(name)?),
            };
            Some((name, field, at_most))
        });
        let slots = self.template.iter().flat_map(|template| &template.slots).filter(is_figure);
        fields.chain(slots.filter_map(|(name, slot)| {
            Some((name, slot, size(self.values.get(template::SLOTS)?.get(name)?)))
        }))
    }

    /// The sum of its amounts, at their largest.
    pub fn amount(&self) -> Option<u64> {
        let amounts = self.figures().filter(|(_, field, _)| field.role == Some(FieldRole::Amount));
        total(amounts.map(|(.., size)| size.map_or(UNREADABLE_AMOUNT, whole_units)))
    }
}
