//! The ids that a path names. One that cannot be parsed names nothing.

use std::str::FromStr;

use axum::{
    extract::{FromRequestParts, RawPathParams},
    http::request::Parts,
};
use contract::{
    digest::Digest,
    ids::{AgentId, CandidateId, FindingId, PlanId},
    problem::Problem,
};

use crate::api::{Answer, ApiError, table::Describe};

pub(super) async fn path_id<T: FromStr>(parts: &mut Parts, name: &str) -> Result<Option<T>, Problem> {
    let params = RawPathParams::from_request_parts(parts, &()).await.map_err(|_| Problem::no_such(name))?;
    let found = params.iter().find(|(key, _)| *key == name);
    found.map(|(_, id)| id.parse().map_err(|_| Problem::no_such(name))).transpose()
}

macro_rules! named_in_path {
    ($extractor:ident, $id:ty, $name:literal) => {
        pub struct $extractor(pub $id);

        impl Describe for $extractor {}

        impl<S: Sync> FromRequestParts<S> for $extractor {
            type Rejection = ApiError;
            async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
                Ok(Self(path_id(parts, $name).await?.ok_or_else(|| Problem::no_such($name))?))
            }
        }
    };
}
named_in_path!(OfPlan, PlanId, "plan");
named_in_path!(OfReceipt, u64, "receipt");
named_in_path!(OfFinding, FindingId, "finding");
named_in_path!(OfCandidate, CandidateId, "candidate");

/// The agent that the path names, if it names one.
pub struct OfAgent(pub Option<AgentId>);

impl Describe for OfAgent {}

impl OfAgent {
    pub fn required(self) -> Result<AgentId, Problem> {
        self.0.ok_or_else(|| Problem::no_such("agent"))
    }
}

impl<S: Sync> FromRequestParts<S> for OfAgent {
    type Rejection = ApiError;
    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        Ok(Self(path_id(parts, "agent").await?))
    }
}

/// The sign-in that the path names, if it names one.
pub struct OfSignIn(pub Option<Digest>);

impl Describe for OfSignIn {}

impl<S: Sync> FromRequestParts<S> for OfSignIn {
    type Rejection = ApiError;
    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        Ok(Self(path_id(parts, "session").await?))
    }
}
