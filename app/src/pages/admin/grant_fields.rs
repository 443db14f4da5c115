//! A grant as a form's fields, and back again.

use std::collections::BTreeSet;

use contract::{
    authority::Grant,
    budget::Budget,
    problem::{Code, Problem, quote},
    time::{Timestamp, parse_date},
    view::SystemView,
    vocabulary::EffectClass,
};
use leptos::prelude::*;

use super::{Form, Typed};
use crate::components::controls::optional;

const PERIODS: [(&str, &str); 2] = [("plan", "Per plan"), ("day", "Per day")];

fn counted(class: Option<EffectClass>) -> (&'static str, &'static str) {
    let label = match class {
        Some(EffectClass::Update) => "Changes",
        Some(EffectClass::Message) => "Messages",
        Some(EffectClass::Commitment) => "Promises",
        Some(EffectClass::Deletion) => "Deletions",
        Some(EffectClass::Merge) => "Merges",
        Some(EffectClass::Export) => "Exports",
        Some(EffectClass::PermissionChange) => "Access changes",
        None => "Total amount",
    };
    (class.map_or("amount", EffectClass::as_str), label)
}

pub(super) fn controls(form: &Form, grant: &Grant) -> AnyView {
    let typed = form.typed;
    let accounts = grant.subjects.iter().flatten().map(|id| format!("{id}\n")).collect::<String>();
    let fields = grant.fields.iter().map(|(operation, fields)| {
        format!("{operation}: {}\n", fields.iter().map(String::as_str).collect::<Vec<_>>().join(", "))
    });
    let scopes = [("all", "All accounts"), ("listed", "Only those listed below")];
    let scopes = scopes.map(|(value, label)| (value.to_owned(), label.to_owned())).into();
    let hint = "One action on each line, such as crm.update_opportunity: id, stage. An action that is not listed has all its fields.";
    (
        form.directory.systems.iter().map(|system| operations(typed, system, grant)).collect_view(),
        typed.choice(
            optional("scope", "Accounts", ""),
            scopes,
            if grant.subjects.is_some() { "listed" } else { "all" },
        ),
        typed.area(optional("accounts", "Listed accounts", "Their ids, one on each line."), 2, &accounts),
        limits(typed, grant),
        typed.area(optional("fields", "Only these fields", hint), 2, &fields.collect::<String>()),
        expiry(form, grant.expires_at),
    )
        .into_any()
}

fn operations(typed: Typed, system: &SystemView, grant: &Grant) -> AnyView {
    let tick = |value: &str, label: AnyView| {
        typed.tick("operations", value, label, grant.operations.contains(value))
    };
    let each =
        system.operations.iter().map(|name| tick(name, view! { <code>{name.clone()}</code> }.into_any()));
    view! {
        <fieldset>
            <legend>{format!("Actions in {}", system.name)}</legend>
            {tick(&format!("{}.*", system.id), "All, also those added later".into_any())}
            <div class="ticks">{each.collect_view()}</div>
        </fieldset>
    }
    .into_any()
}

fn limits(typed: Typed, grant: &Grant) -> AnyView {
    let rows = EffectClass::ALL.iter().copied().map(Some).chain([None]).map(|class| {
        let (key, label) = counted(class);
        let cells =
            PERIODS.into_iter().zip([&grant.per_plan, &grant.per_day]).map(|((period, heading), budget)| {
                let present =
                    class.map_or(budget.amount, |class| budget.effects.get(&class).copied().map(u64::from));
                let name = format!("{period}.{key}");
                let value = typed.or(&name, &present.map(|most| most.to_string()).unwrap_or_default());
                let label = format!("{label} {}", heading.to_lowercase());
                view! { <td><input type="number" min="0" name=name value=value aria-label=label /></td> }
            });
        view! { <tr><th scope="row">{label}</th>{cells.collect_view()}</tr> }
    });
    view! {
        <table class="limits">
            <caption><strong>"Limits"</strong><span class="hint">" Left empty, there is none."</span></caption>
            <thead><tr><td></td>{PERIODS.map(|(_, heading)| view! { <th scope="col">{heading}</th> })}</tr></thead>
            <tbody>{rows.collect_view()}</tbody>
        </table>
    }
    .into_any()
}

pub(super) fn expiry(form: &Form, present: Option<Timestamp>) -> AnyView {
    let hint = "A day such as 2027-06-30, at whose start in UTC it ends. Left empty, it does not expire.";
    let shown = |at: Timestamp| {
        let day = at.format("%Y-%m-%d");
        if parse_date(&day) == Some(at) { day } else { at.to_string() }
    };
    form.typed.line(optional("expires", "Expires", hint), "text", &present.map(shown).unwrap_or_default())
}

pub fn read_expiry(typed: Typed) -> Result<Option<Timestamp>, Problem> {
    let text = typed.text("expires").trim();
    let not_a_day = || {
        Code::InvalidValue.because(
            format!("“Expires” is not a day: {}.", quote(text)),
            "Write year, month and day, such as 2027-06-30.",
        )
    };
    (!text.is_empty()).then(|| parse_date(text).or(text.parse().ok()).ok_or_else(not_a_day)).transpose()
}

pub fn read(typed: Typed) -> Result<Grant, Problem> {
    let lines = |name| typed.text(name).lines().map(str::trim).filter(|line| !line.is_empty());
    let account = |line: &str| {
        line.parse().ok().filter(|_| !line.contains(',')).ok_or_else(|| {
            Code::InvalidValue
                .because(format!("{} is not an account’s id.", quote(line)), "Write one id on each line.")
        })
    };
    let accounts: BTreeSet<_> = lines("accounts").map(account).collect::<Result<_, _>>()?;
    let is_listed = typed.text("scope") != "all";
    if !is_listed && !accounts.is_empty() {
        let fix = "Choose “Only those listed below”, or empty the list.";
        return Err(Code::InvalidValue.because("Accounts are listed, but “All accounts” is chosen.", fix));
    }
    let mut grant = Grant {
        operations: typed.all("operations").map(str::to_owned).collect(),
        subjects: is_listed.then_some(accounts),
        per_plan: budget(typed, "plan")?,
        per_day: budget(typed, "day")?,
        expires_at: read_expiry(typed)?,
        ..Grant::default()
    };
    for line in lines("fields") {
        let parts = line
            .split_once(':')
            .and_then(|(operation, fields)| Some((operation.trim().parse().ok()?, fields)));
        let (operation, fields) = parts.ok_or_else(|| {
            let fix = "Write an action, a colon and its fields, such as crm.update_opportunity: id, stage.";
            Code::InvalidValue
                .because(format!("Under “Only these fields”, {} is not understood.", quote(line)), fix)
        })?;
        let fields = fields.split(',').map(str::trim).filter(|field| !field.is_empty());
        grant.fields.entry(operation).or_default().extend(fields.map(str::to_owned));
    }
    Ok(grant)
}

fn budget(typed: Typed, period: &str) -> Result<Budget, Problem> {
    let mut budget = Budget::default();
    for class in EffectClass::ALL.iter().copied().map(Some).chain([None]) {
        let (key, label) = counted(class);
        let text = typed.text(&format!("{period}.{key}")).trim();
        let wrong = |_| {
            Code::InvalidValue
                .because(format!("The limit for “{label}” is not a whole number."), "Use digits only.")
        };
        match class {
            _ if text.is_empty() => {}
            Some(class) => drop(budget.effects.insert(class, text.parse().map_err(wrong)?)),
            None => budget.amount = Some(text.parse().map_err(wrong)?),
        }
    }
    Ok(budget)
}
