//! How a catalog says to make one call.

use contract::{digest::Digest, json::Object};
use serde::{Deserialize, Serialize};

use crate::{
    config::Rate,
    shape::{Picks, Template},
};

#[derive(Debug, Clone)]
pub enum Call {
    Http(Box<Route>),
    Tool(Tool),
    Mail,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Route {
    pub method: Method,
    /// A segment such as `{id}` stands for that input field.
    pub path: String,
    pub query: Option<Template>,
    pub body: Option<Template>,
    /// Where in the answer the reply is. Nothing there means that there is no such record.
    pub found: Option<String>,
    pub reply: Option<Picks>,
    /// Where in the reply the record's version is, if not in the `ETag`.
    pub version: Option<String>,
    /// Further reads, whose replies are added to this one's. They may name its fields.
    #[serde(default)]
    pub then: Vec<Route>,
    /// A limit of its own, which all routes that name the same figures share.
    #[serde(skip_serializing)]
    pub rate: Option<Rate>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Method {
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

/// A tool of an MCP server.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub tool: String,
    /// The digest of the definition that the operator reviewed.
    pub pin: Digest,
    pub reply: Option<Picks>,
}

/// In a template, the version that the gate has just read.
pub const VERSION: &str = "$version";

impl Route {
    pub(crate) fn segments(&self) -> impl Iterator<Item = (&str, bool)> {
        self.path.strip_prefix('/').unwrap_or(&self.path).split('/').map(|segment| {
            let field = segment.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
            (field.unwrap_or(segment), field.is_some())
        })
    }

    pub fn path_fields(&self) -> impl Iterator<Item = &str> {
        self.segments().filter_map(|(name, is_field)| is_field.then_some(name))
    }

    /// The fields that its path, query and body name.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.path_fields().chain(self.query.iter().chain(&self.body).flat_map(Template::fields))
    }

    pub(crate) fn has_body(&self) -> bool {
        !matches!(self.method, Method::Get | Method::Delete)
    }

    /// Whether the fields that it does not name are sent all the same.
    pub fn sends_rest(&self) -> bool {
        if self.has_body() { self.body.is_none() } else { self.query.is_none() }
    }

    pub(crate) fn rest(&self, input: &Object) -> Object {
        let named: Vec<&str> = self.fields().collect();
        let is_rest = |name: &str| name != VERSION && !named.contains(&name);
        input
            .iter()
            .filter(|(name, _)| is_rest(name))
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect()
    }

    /// What is wrong with it, whatever the operation.
    pub fn fault(&self) -> Option<String> {
        let is_pointer = |text: &String| text.is_empty() || text.starts_with('/');
        if !self.path.starts_with('/') || self.segments().any(|(text, _)| text.contains(['{', '}', '?', '#']))
        {
            Some(format!(
                "start `{}` with `/`, make each {{field}} a whole segment, and put parameters in `query`",
                self.path
            ))
        } else if self.body.is_some() && !self.has_body() {
            Some("GET and DELETE have no `body`; use `query`".to_owned())
        } else if self.query.as_ref().is_some_and(|query| !query.is_table()) {
            Some("make `query` a table of parameters".to_owned())
        } else if !self.found.iter().chain(&self.version).all(is_pointer) {
            Some("`found` and `version` are JSON Pointers; start them with `/`".to_owned())
        } else if self.then.iter().any(|next| !next.then.is_empty() || next.reply.is_none()) {
            Some("give each route in `then` a `reply`, and no `then` of its own".to_owned())
        } else {
            self.then.iter().find_map(Self::fault)
        }
    }
}
