//! The fields of a query or a posted form.

use std::{convert::Infallible, str::FromStr};

use app::hidden_characters;
use axum::{
    extract::{FromRequest, FromRequestParts, Request},
    http::request::Parts,
};
use contract::{
    problem::{Code, Problem},
    view::PlanFilter,
};

use super::visit::Failure;

pub struct Fields(pub Vec<(String, String)>);

impl Fields {
    fn parse(encoded: &[u8]) -> Self {
        // Browsers send every line break as CRLF, which would make untouched text look edited.
        let as_typed = |text: &str| hidden_characters::restore(&text.replace("\r\n", "\n"));
        Self(
            url::form_urlencoded::parse(encoded).map(|(name, text)| (name.into(), as_typed(&text))).collect(),
        )
    }

    /// Empty if the field is missing.
    pub fn text(&self, name: &str) -> &str {
        self.0.iter().find(|(key, _)| key == name).map_or("", |(_, text)| text)
    }

    /// Every value of a field that may be given several times.
    pub fn each<T: FromStr>(&self, name: &str) -> Result<Vec<T>, Problem> {
        let texts = self.0.iter().filter(|(key, _)| key == name);
        texts.map(|(_, text)| text.parse().map_err(|_| invalid(name))).collect()
    }

    pub fn plan_filter(&self) -> Result<PlanFilter, Problem> {
        Ok(PlanFilter {
            search: self.optional("search")?,
            agent: self.optional("agent")?,
            leaves: self.optional("leaves")?,
        })
    }

    pub fn optional<T: FromStr>(&self, name: &str) -> Result<Option<T>, Problem> {
        if self.text(name).is_empty() { Ok(None) } else { self.required(name).map(Some) }
    }

    pub fn required<T: FromStr>(&self, name: &str) -> Result<T, Problem> {
        self.text(name).parse().map_err(|_| invalid(name))
    }
}

pub fn invalid(name: &str) -> Problem {
    Code::InvalidValue
        .because(format!("The request’s “{name}” is missing or not valid."), "Go back and reload the page.")
}

pub struct Query(pub Fields);

impl<S: Sync> FromRequestParts<S> for Query {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self(Fields::parse(parts.uri.query().unwrap_or_default().as_bytes())))
    }
}

pub struct Form(pub Fields);

impl<S: Send + Sync> FromRequest<S> for Form {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Result<Self, Failure> {
        Ok(Self(Fields::parse(&crate::body::form(request).await?)))
    }
}
