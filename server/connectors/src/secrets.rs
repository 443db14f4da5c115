//! The credentials that one connection was given, so that none comes back out in a reply.

use base64::{Engine, prelude::BASE64_STANDARD};
use contract::json;
use serde_json::Value;

use crate::{CatalogFault, Connection};

/// Gives the value of a variable that a catalog names.
pub type Source<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Clone, Default)]
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    /// `key` is the catalog's key that names `variable`.
    pub fn take(
        &mut self,
        source: Source,
        key: &'static str,
        variable: &str,
    ) -> Result<String, CatalogFault> {
        let secret =
            source(variable).map(|secret| secret.trim().to_owned()).filter(|secret| !secret.is_empty());
        let secret = secret.ok_or_else(|| {
            let fix = format!(
                "set the environment variable {variable}, or {variable}_FILE to a file that holds it"
            );
            CatalogFault::at(key, fix)
        })?;
        // It may come back within JSON that is itself text.
        let quoted = Value::from(secret.as_str()).to_string();
        self.0
            .extend(quoted.get(1..quoted.len() - 1).filter(|escaped| *escaped != secret).map(str::to_owned));
        self.0.push(secret.clone());
        Ok(secret)
    }

    pub fn token(&mut self, source: Source, connection: &Connection) -> Result<Option<String>, CatalogFault> {
        connection.token_env.as_deref().map(|variable| self.take(source, "token_env", variable)).transpose()
    }

    pub fn login(
        &mut self,
        source: Source,
        connection: &Connection,
    ) -> Result<Option<(String, String)>, CatalogFault> {
        match (&connection.user, &connection.password_env) {
            (Some(user), Some(variable)) if connection.token_env.is_none() => {
                Ok(Some((user.clone(), self.take(source, "password_env", variable)?)))
            }
            (None, None) => Ok(None),
            _ => Err(CatalogFault::at("user", "give both `user` and `password_env`, and no `token_env`")),
        }
    }

    /// The value of an `Authorization` header.
    pub fn authorization(
        &mut self,
        source: Source,
        connection: &Connection,
    ) -> Result<Option<String>, CatalogFault> {
        if let Some((user, password)) = self.login(source, connection)? {
            let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
            self.0.insert(0, encoded.clone());
            return Ok(Some(format!("Basic {encoded}")));
        }
        Ok(self.token(source, connection)?.map(|token| format!("Bearer {token}")))
    }

    /// `None` if it holds no credential.
    pub fn without(&self, text: &str) -> Option<String> {
        let mut found = self.0.iter().filter(|secret| text.contains(*secret)).peekable();
        found.peek()?;
        Some(found.fold(text.to_owned(), |text, secret| text.replace(secret, "[redacted]")))
    }

    pub fn remove_from(&self, value: &mut Value) {
        json::rewrite_strings(value, &|text| self.without(text));
    }
}
