//! A person's own sign-ins.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{digest::Digest, time::Timestamp, vocabulary::words};

words!(SignInMethod {
    /// Password
    Password = "password",
    /// Single sign-on
    SingleSignOn = "single_sign_on",
});

/// How a sign-in began.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Arrival {
    pub method: SignInMethod,
    /// The client's network address.
    pub address: String,
    /// Such as "Firefox on Windows", by the client's own account.
    pub browser: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct SignInView {
    /// It names the sign-in, and cannot be used to take it over.
    pub id: Digest,
    #[serde(flatten)]
    pub arrival: Arrival,
    pub started_at: Timestamp,
    pub expires_at: Timestamp,
    /// Whether it is the one that asked.
    pub is_current: bool,
}
