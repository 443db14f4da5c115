//! W3C Trace Context. A trace id correlates calls; it authorises nothing.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ids::{InvalidId, as_text};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct TraceId(String);

/// Takes the id alone, or a whole `traceparent` header.
impl std::str::FromStr for TraceId {
    type Err = InvalidId;
    fn from_str(text: &str) -> Result<Self, InvalidId> {
        let text = text.trim().to_ascii_lowercase();
        let is_bare = text.len() == 32 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
        let id = if is_bare { Some(Self(text)) } else { Self::from_traceparent(&text) };
        id.ok_or(InvalidId("a trace id of 32 hex digits"))
    }
}

impl std::fmt::Display for TraceId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

as_text!(TraceId);

impl TraceId {
    pub fn from_random(bytes: [u8; 16]) -> Self {
        Self(hex::encode(bytes))
    }

    /// The trace id of a valid `traceparent` header.
    pub fn from_traceparent(header: &str) -> Option<Self> {
        let is_hex = |part: &&str, digits: usize| {
            part.len() == digits && part.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))
        };
        let is_set = |part: &&str| part.bytes().any(|b| b != b'0');
        let mut parts = header.trim().split('-');
        let version = parts.next().filter(|part| is_hex(part, 2) && *part != "ff")?;
        let trace = parts.next().filter(|part| is_hex(part, 32) && is_set(part))?;
        parts.next().filter(|part| is_hex(part, 16) && is_set(part))?;
        parts.next().filter(|part| is_hex(part, 2))?;
        (version != "00" || parts.next().is_none()).then(|| Self(trace.to_owned()))
    }

    /// Marked as sampled: receipts record every trace, and a receiver would drop one that is not.
    pub fn traceparent(&self, span: [u8; 8]) -> String {
        format!("00-{}-{}-01", self.0, hex::encode(span))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_valid_header_gives_a_trace() {
        let trace = "1234567890abcdef1234567890abcdef";
        let read = |header: String| TraceId::from_traceparent(&header).map(|id| id.0);
        assert_eq!(read(format!("00-{trace}-00000000000000aa-01")).as_deref(), Some(trace));
        assert_eq!(read(format!("01-{trace}-00000000000000aa-01-more")).as_deref(), Some(trace));
        for bad in [
            format!("00-{trace}-00000000000000aa-01-more"),
            format!("ff-{trace}-00000000000000aa-01"),
            format!("00-{trace}-0000000000000000-01"),
            format!("00-{}-00000000000000aa-01", trace.to_uppercase()),
            format!("00-{}-00000000000000aa-01", "0".repeat(32)),
        ] {
            assert_eq!(read(bad), None);
        }
    }
}
