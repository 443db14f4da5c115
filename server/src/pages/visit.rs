//! Who is looking at which workspace, and what they get when a page cannot be shown.

use std::str::FromStr;

use app::{
    links::{self, Links, PlanLinks},
    pages::{self, Shell},
};
use axum::{
    Extension,
    extract::{FromRequestParts, OriginalUri, RawPathParams},
    http::{StatusCode, request::Parts},
    response::{Html, IntoResponse, Redirect, Response},
};
use contract::{
    ids::PlanId,
    problem::Problem,
    view::{Frame, Review},
};
use engine::{Caller, Engine};
use tower_sessions::Session;

use crate::{assets, auth, state::AppState};

/// The one workspace that the demo's controls act on.
const DEMO_WORKSPACE: &str = "acme";

pub type Answer = Result<Response, Failure>;

pub enum Failure {
    SignInFirst { next: String },
    Refused { problem: Problem, frame: Option<Box<Frame>> },
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Refused { problem, frame: None }
    }
}

impl From<engine::Error> for Failure {
    fn from(error: engine::Error) -> Self {
        error.problem().into()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        match self {
            Self::SignInFirst { next } => see_other(&links::leading_to(links::SIGN_IN, &next)),
            Self::Refused { problem, frame } => {
                page(Some(&problem), pages::problem::render(assets::BASE, frame.as_deref(), &problem))
            }
        }
    }
}

/// A page, with the status of the problem that it explains, if any.
pub fn page(problem: Option<&Problem>, html: String) -> Response {
    let status = problem.and_then(|problem| StatusCode::from_u16(problem.code.status()).ok());
    let code = problem.map(|problem| Extension(problem.code));
    let wait = problem.and_then(|problem| problem.retry_after_seconds);
    let wait = wait.map(|seconds| [(axum::http::header::RETRY_AFTER, seconds.to_string())]);
    (status.unwrap_or(StatusCode::OK), code, wait, Html(html)).into_response()
}

pub fn see_other(address: &str) -> Response {
    Redirect::to(address).into_response()
}

/// A signed-in member of the workspace in the address.
pub struct Visit {
    pub engine: Engine,
    pub caller: Caller,
    pub shell: Shell,
    segments: RawPathParams,
}

impl FromRequestParts<AppState> for Visit {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &AppState) -> Result<Self, Failure> {
        let person = match parts.extensions.get::<Session>() {
            Some(session) => auth::signed_in(session).await?,
            None => None,
        };
        let Some(person) = person else {
            let address = parts.extensions.get::<OriginalUri>().map_or(&parts.uri, |original| &original.0);
            let next = address.path_and_query().map_or("/", |next| next.as_str()).to_owned();
            return Err(Failure::SignInFirst { next });
        };
        let segments =
            RawPathParams::from_request_parts(parts, state).await.map_err(|_| Problem::no_such("page"))?;
        let caller = state.engine.person(&person, &segment(&segments, "workspace")?).await?;
        // Read before the page's own view, so that its event stream starts early rather than late.
        let frame = state.engine.frame(&caller).await?;
        let is_demo = state.demo.is_some() && frame.workspace.id.as_str() == DEMO_WORKSPACE;
        let shell = Shell { assets: assets::BASE, frame, is_demo };
        Ok(Self { engine: state.engine.clone(), caller, shell, segments })
    }
}

fn segment<T: FromStr>(segments: &RawPathParams, name: &str) -> Result<T, Problem> {
    let text = segments.iter().find(|(key, _)| *key == name).map(|(_, text)| text);
    text.and_then(|text| text.parse().ok()).ok_or_else(|| Problem::no_such(name))
}

impl Visit {
    pub fn links(&self) -> Links<'_> {
        Links(&self.shell.frame.workspace.id)
    }

    pub fn segment<T: FromStr>(&self, name: &str) -> Result<T, Failure> {
        segment(&self.segments, name).map_err(|problem| self.refuse(problem))
    }

    /// The problem's page, inside the workspace's navigation.
    pub fn refuse(&self, problem: Problem) -> Failure {
        Failure::Refused { problem, frame: Some(Box::new(self.shell.frame.clone())) }
    }

    pub fn or_refuse<T>(&self, result: engine::Result<T>) -> Result<T, Failure> {
        result.map_err(|error| self.refuse(error.problem()))
    }
}

/// A visit to the plan in the address.
pub struct PlanVisit {
    pub visit: Visit,
    pub plan: PlanId,
}

impl FromRequestParts<AppState> for PlanVisit {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &AppState) -> Result<Self, Failure> {
        let visit = Visit::from_request_parts(parts, state).await?;
        Ok(Self { plan: visit.segment("plan")?, visit })
    }
}

impl std::ops::Deref for PlanVisit {
    type Target = Visit;
    fn deref(&self) -> &Visit {
        &self.visit
    }
}

impl PlanVisit {
    pub fn plan_links(&self) -> PlanLinks<'_> {
        self.links().plan(&self.plan)
    }

    pub async fn review(&self) -> Result<Review, Failure> {
        self.or_refuse(self.engine.review(&self.caller, &self.plan).await)
    }
}
