//! Refusals, as RFC 9457 problem documents that name the step, the field and the fix.

mod fields;

use std::fmt;

pub use fields::{parse_fields, read_fields};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::{
    ids::PlanId,
    json::{Fault, FaultKind, MAX_DEPTH, unescape_token},
    stop::StopReason,
    time::Span,
    vocabulary::{PlanState, words},
};

words!(
    /// Each meaning is the document's `title`.
    Code {
    /// The body is not valid JSON
    InvalidJson = "invalid_json",
    /// A key appears twice
    DuplicateKey = "duplicate_key",
    /// A number is too large to be exact
    UnsafeInteger = "unsafe_integer",
    /// A limit is exceeded
    LimitExceeded = "limit_exceeded",
    /// The body is too large
    TooLarge = "too_large",
    /// A field is not known
    UnknownField = "unknown_field",
    /// A field is missing
    MissingField = "missing_field",
    /// A value is not valid
    InvalidValue = "invalid_value",
    /// A date and time has no time zone
    MissingTimeZone = "missing_time_zone",
    /// Two steps have one id
    DuplicateStep = "duplicate_step",
    /// A step refers to a step that does not exist
    UnknownStep = "unknown_step",
    /// Steps depend on each other in a circle
    Cycle = "cycle",
    /// A reference cannot be used here
    InvalidReference = "invalid_reference",
    /// Several sources need a join rule
    JoinRequired = "join_required",
    /// The operation is not in the catalog
    UnknownOperation = "unknown_operation",
    /// The record does not exist
    RecordNotFound = "not_found",
    /// The system answered a read with an error
    ReadRefused = "read_refused",
    /// The stated subject is not that of the records
    SubjectMismatch = "subject_mismatch",
    /// The plan exceeds a budget
    OverBudget = "over_budget",
    /// The workspace has nobody who can give a needed approval
    NoReviewer = "no_reviewer",
    /// The idempotency key was used for another request
    KeyReused = "idempotency_key_reused",
    /// A connected system is unavailable
    Unavailable = "unavailable",
    /// Sign in, or send a valid token
    Unauthenticated = "unauthenticated",
    /// Not allowed
    Forbidden = "forbidden",
    /// The request did not come from this site
    CrossOrigin = "cross_origin",
    /// There is nothing here
    NoSuchResource = "no_such_resource",
    /// This address does not take that method
    MethodNotAllowed = "method_not_allowed",
    /// The decision is for another version of the plan
    WrongDigest = "wrong_digest",
    /// The decision is for another round of approval
    WrongRound = "wrong_round",
    /// A decision has already been made
    AlreadyDecided = "already_decided",
    /// The plan has expired
    Expired = "expired",
    /// The plan has been replaced
    Superseded = "superseded",
    /// The plan's state does not allow this
    WrongState = "wrong_state",
    /// The gate refused
    Stopped = "stopped",
    /// The person's values are on hold
    OnHold = "on_hold",
    /// The receipts do not follow from the last signed checkpoint
    LogDiverged = "log_diverged",
    /// Too many requests
    Throttled = "throttled",
    /// The server could not finish the request
    Internal = "internal",
});

impl Code {
    pub fn status(self) -> u16 {
        use Code::*;
        match self {
            InvalidJson => 400,
            Unauthenticated => 401,
            Forbidden | CrossOrigin => 403,
            NoSuchResource => 404,
            MethodNotAllowed => 405,
            WrongDigest | WrongRound | AlreadyDecided | Expired | Superseded | WrongState | Stopped => 409,
            OnHold | LogDiverged => 409,
            TooLarge => 413,
            DuplicateKey | UnsafeInteger | LimitExceeded | UnknownField | MissingField | InvalidValue
            | MissingTimeZone | DuplicateStep | UnknownStep | Cycle | InvalidReference | JoinRequired
            | UnknownOperation | RecordNotFound | ReadRefused | SubjectMismatch | OverBudget | NoReviewer
            | KeyReused => 422,
            Throttled => 429,
            Internal => 500,
            Unavailable => 503,
        }
    }

    /// A problem with this code: what is wrong, and what to do about it.
    pub fn because(self, detail: impl Into<String>, fix: impl Into<String>) -> Problem {
        Problem(Box::new(Details {
            code: self,
            detail: detail.into(),
            fix: fix.into(),
            pointer: None,
            step: None,
            field: None,
            state: None,
            stop_reason: None,
            superseded_by: None,
            retry_after_seconds: None,
        }))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Problem(Box<Details>);

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Details {
    pub code: Code,
    pub detail: String,
    pub fix: String,
    /// A JSON Pointer into the request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pointer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<PlanState>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_reason: Option<StopReason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<PlanId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after_seconds: Option<u64>,
}

impl Problem {
    /// Points at a place in the request, and names the last field on the way there.
    pub fn at(mut self, pointer: impl Into<String>) -> Self {
        let pointer = pointer.into();
        self.field = pointer
            .rsplit('/')
            .find(|token| !token.starts_with('$') && token.parse::<usize>().is_err())
            .filter(|token| !token.is_empty())
            .map(unescape_token);
        self.pointer = Some(pointer);
        self
    }

    pub fn in_step(mut self, step: impl fmt::Display) -> Self {
        self.step = Some(step.to_string());
        self
    }

    pub fn in_state(mut self, state: PlanState) -> Self {
        self.state = Some(state);
        self
    }

    pub fn stopped_by(mut self, reason: StopReason) -> Self {
        self.stop_reason = Some(reason);
        self
    }

    pub fn retry_after(mut self, wait: Span) -> Self {
        self.retry_after_seconds = Some(wait.millis().max(1).unsigned_abs().div_ceil(1000));
        self
    }

    pub fn no_such(what: &str) -> Self {
        Code::NoSuchResource.because(
            format!("There is no such {what} here."),
            "Check the address, and who you are signed in as.",
        )
    }
}

impl std::ops::Deref for Problem {
    type Target = Details;
    fn deref(&self) -> &Details {
        &self.0
    }
}

impl std::ops::DerefMut for Problem {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(step) = &self.step {
            write!(f, "Step `{step}`: ")?;
        }
        write!(f, "{} {}", self.detail, self.fix)
    }
}

impl std::error::Error for Problem {}

/// A refusal. Its `code` is stable; `detail` and `fix` are for people and models.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Problem")]
pub struct ProblemDocument<'a> {
    r#type: String,
    title: &'static str,
    status: u16,
    #[serde(flatten)]
    details: &'a Details,
}

impl Serialize for Problem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let code = self.code;
        let r#type = format!("urn:countersign:problem:{code}");
        ProblemDocument { r#type, title: code.meaning(), status: code.status(), details: self }
            .serialize(serializer)
    }
}

impl From<&Fault> for Problem {
    fn from(fault: &Fault) -> Self {
        let place = quote(&fault.pointer);
        let problem = match &fault.kind {
            FaultKind::Syntax(error) => Code::InvalidJson
                .because(format!("This is not JSON: {error}."), "Send one JSON document, in UTF-8."),
            FaultKind::DuplicateKey => Code::DuplicateKey
                .because(format!("The key at {place} appears twice."), "Keep one of the two."),
            FaultKind::ReservedKey => {
                Code::UnknownField.because(format!("The key at {place} is reserved."), "Remove or rename it.")
            }
            FaultKind::UnsafeInteger => Code::UnsafeInteger.because(
                format!("The number at {place} is too large for JSON to keep exact."),
                "Keep numbers within ±9007199254740991, and send long ids as strings.",
            ),
            FaultKind::TooDeep => Code::LimitExceeded.because(
                format!("The value at {place} is nested too deeply."),
                format!("Nest at most {MAX_DEPTH} levels."),
            ),
        };
        problem.at(&fault.pointer)
    }
}

/// A caller's text, cut short and in backticks, for use in a message to that caller.
pub fn quote(text: &str) -> String {
    const SHOWN: usize = 80;
    let start: String = text.chars().take(SHOWN).flat_map(|c| c.escape_debug()).collect();
    format!("`{start}{}`", if text.chars().nth(SHOWN).is_some() { "…" } else { "" })
}

/// "Use one of: `a`, `b`." with at most 30 names.
pub fn use_one_of(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter().map(|name| format!("`{}`", name.as_ref()));
    let shown: Vec<String> = names.by_ref().take(30).collect();
    match (shown.is_empty(), names.next().is_some()) {
        (true, _) => "Remove it.".to_owned(),
        (false, more) => format!("Use one of: {}{}.", shown.join(", "), if more { ", …" } else { "" }),
    }
}
