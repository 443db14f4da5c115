//! Gives each operation its call, and refuses one that would not send exactly the input that is shown.

use connectors::{Call, CatalogFault, Kind, MAIL_RECIPIENTS, MAIL_TEXTS, Question, Route, VERSION};

use super::{CatalogFile, FieldRole, OperationEntry, check::require, template};

/// Faults are placed within the operation.
pub fn of(file: &CatalogFile, entry: &OperationEntry) -> Result<Call, CatalogFault> {
    let call = match (file.connection.kind, &entry.http, &entry.mcp) {
        (Kind::Http, Some(route), None) => http(entry, route).map(|()| Call::Http(route.clone().into())),
        (Kind::Mcp, None, Some(tool)) => Ok(Call::Tool(tool.clone())),
        (Kind::Smtp, None, None) => mail(entry).map(|()| Call::Mail),
        (Kind::Http, ..) => Err(CatalogFault::new("mcp", "give an `http` route, and no `mcp` tool")),
        (Kind::Mcp, ..) => Err(CatalogFault::new("http", "give an `mcp` tool, and no `http` route")),
        (Kind::Smtp, ..) => Err(CatalogFault::new("http", "mail needs neither `http` nor `mcp`; remove it")),
    }?;
    let carries_version =
        entry.http.as_ref().is_some_and(|route| route.fields().any(|field| field == VERSION));
    require(entry.conditional || !carries_version, "http", || {
        "`{$version}` needs `conditional = true`".into()
    })?;
    let can_be_conditional =
        entry.written_record().is_some() && (carries_version || file.connection.version_header.is_some());
    require(!entry.conditional || can_be_conditional, "conditional", || {
        "it needs `changes` or `removes`, and `connection.version_header` or `{$version}` in the route".into()
    })?;
    Ok(call)
}

pub fn well_formed(route: &Route, place: &str) -> Result<(), CatalogFault> {
    route.fault().map_or(Ok(()), |fault| Err(CatalogFault::new(place, fault)))
}

fn http(entry: &OperationEntry, route: &Route) -> Result<(), CatalogFault> {
    well_formed(route, "http")?;
    require(route.then.is_empty() || !entry.kind.is_effect(), "http.then", || {
        "an effect is one call; remove `then`".into()
    })?;
    for name in route.path_fields() {
        require(entry.input.get(name).is_some_and(|field| field.required), "http", || {
            format!("the path needs `input.{name}`, with `required = true`")
        })?;
    }
    let mut known: Vec<&str> = entry.input.keys().map(String::as_str).chain([VERSION]).collect();
    for route in std::iter::once(route).chain(&route.then) {
        for name in route.fields() {
            require(known.contains(&name), "http", || format!("{{{name}}} is no field; check its spelling"))?;
        }
        known.extend(route.reply.iter().flat_map(|picks| picks.names()));
    }
    for name in entry.input.keys().filter(|name| !route.sends_rest() && !only_chooses_text(entry, name)) {
        require(route.fields().any(|field| field == name), &format!("input.{name}"), || {
            format!("this would be shown and never sent; put {{{name}}} in the route")
        })?;
    }
    for name in entry.output.iter().flat_map(|output| output.keys()).filter(|_| route.reply.is_some()) {
        let mut picked = std::iter::once(route)
            .chain(&route.then)
            .flat_map(|route| &route.reply)
            .flat_map(|picks| picks.names());
        require(picked.any(|picked| picked == name), &format!("output.{name}"), || {
            "say in the route's `reply` where it is".into()
        })?;
    }
    Ok(())
}

fn only_chooses_text(entry: &OperationEntry, name: &str) -> bool {
    entry.templated && [template::NAME, template::SLOTS].contains(&name)
}

fn mail(entry: &OperationEntry) -> Result<(), CatalogFault> {
    require(entry.kind.leaves(), "kind", || "mail reaches outside; write disclosure".into())?;
    for (name, field) in entry.input.iter().filter(|(name, _)| !only_chooses_text(entry, name)) {
        let (is_right, fix) = match name.as_str() {
            name if MAIL_RECIPIENTS.contains(&name) => (
                field.role == Some(FieldRole::Recipient) && field.has_format("email"),
                "give it `role = \"recipient\"` and the format `email`",
            ),
            name if MAIL_TEXTS.contains(&name) => (
                field.has_type("string") && (name != "subject" || field.single_line),
                "make it a string, and the subject `single_line`",
            ),
            _ => (false, "mail has only to, cc, bcc, subject and body; remove it"),
        };
        require(is_right, &format!("input.{name}"), || fix.into())?;
    }
    require(entry.input.get("to").is_some_and(|to| to.required), "input.to", || {
        "add it, with `required = true`".into()
    })
}

pub fn read_back(file: &CatalogFile, entry: &OperationEntry) -> Result<Option<Question>, CatalogFault> {
    let Some(back) = &entry.read_back else { return Ok(None) };
    let (call, mut takes): (_, Vec<String>) = match (&back.http, &back.call) {
        (Some(route), None) if file.connection.kind == Kind::Http => {
            well_formed(route, "read_back")?;
            (Call::Http(route.clone().into()), route.fields().map(str::to_owned).collect())
        }
        (None, Some(tool)) => {
            let read = file.read(tool, "read_back")?;
            let needed = read.input.iter().filter(|(_, field)| field.required);
            (of(file, read)?, needed.map(|(name, _)| name.clone()).collect())
        }
        _ => {
            return Err(CatalogFault::new(
                "read_back",
                "give either `call`, which names a read, or an `http` route",
            ));
        }
    };
    takes.sort();
    takes.dedup();
    for name in &takes {
        let is_known = entry.input.contains_key(name)
            || entry.output.as_ref().is_none_or(|output| output.contains_key(name));
        require(is_known, "read_back", || {
            format!("it needs `{name}`; add that to the operation's `output`")
        })?;
    }
    Ok(Some(Question { call, takes: Some(takes) }))
}
