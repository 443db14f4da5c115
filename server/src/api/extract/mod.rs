//! Reads requests. Every refusal is a problem document, never one of axum's plain-text ones.

mod caller;
mod headers;
mod input;
mod path;

pub use caller::{Call, agent_of, token_in, unauthenticated};
pub use headers::{IdempotencyKey, Traced};
pub use input::{Body, Params, RawBody, Reason};
pub use path::{OfAgent, OfCandidate, OfFinding, OfPlan, OfReceipt, OfSignIn};
