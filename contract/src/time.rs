//! Instants and durations, to the millisecond.

use std::{fmt, ops::Add, ops::Sub, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ids::{InvalidId, as_text},
    wording::count,
};

/// An instant, written in RFC 3339.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", extend("format" = "date-time"))]
pub struct Timestamp(i64);

/// 9999-01-01, which keeps every instant within what RFC 3339 can write.
const LATEST: i64 = 253_370_764_800_000;

impl Timestamp {
    pub fn from_millis(millis: i64) -> Self {
        Self(millis.clamp(0, LATEST))
    }

    pub fn millis(self) -> i64 {
        self.0
    }

    /// The time from `earlier` to `self`, or zero.
    pub fn since(self, earlier: Self) -> Span {
        Span((self.0 - earlier.0).max(0))
    }

    /// Formats the instant in UTC with a `strftime` pattern.
    pub fn format(self, pattern: &str) -> String {
        self.exact().strftime(pattern).to_string()
    }

    fn exact(self) -> jiff::Timestamp {
        jiff::Timestamp::from_millisecond(self.0).unwrap_or_default()
    }
}

impl Add<Span> for Timestamp {
    type Output = Self;
    fn add(self, span: Span) -> Self {
        Self::from_millis(self.0.saturating_add(span.0))
    }
}

impl Sub<Span> for Timestamp {
    type Output = Self;
    fn sub(self, span: Span) -> Self {
        Self::from_millis(self.0.saturating_sub(span.0))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", self.exact())
    }
}

impl FromStr for Timestamp {
    type Err = InvalidId;
    fn from_str(text: &str) -> Result<Self, InvalidId> {
        text.parse::<jiff::Timestamp>()
            .map(|instant| Self::from_millis(instant.as_millisecond()))
            .map_err(|_| InvalidId("a date and time with a time zone, such as 2027-01-31T09:00:00+01:00"))
    }
}

/// A length of time, written such as `90s`, `15m`, `24h` or `3d`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Span(i64);

const UNITS: [(i64, &str, &str); 5] = [
    (86_400_000, "d", "day"),
    (3_600_000, "h", "hour"),
    (60_000, "m", "minute"),
    (1_000, "s", "second"),
    (1, "ms", "millisecond"),
];

impl Span {
    pub const ZERO: Self = Self(0);

    pub const fn milliseconds(count: i64) -> Self {
        Self(count)
    }

    pub const fn seconds(count: i64) -> Self {
        Self(count * 1_000)
    }

    pub const fn minutes(count: i64) -> Self {
        Self::seconds(count * 60)
    }

    pub const fn hours(count: i64) -> Self {
        Self::minutes(count * 60)
    }

    pub const fn days(count: i64) -> Self {
        Self::hours(count * 24)
    }

    pub fn millis(self) -> i64 {
        self.0
    }

    pub fn to_std(self) -> std::time::Duration {
        std::time::Duration::from_millis(self.0.unsigned_abs())
    }

    /// The largest unit that fits, rounded down: "2 days", "15 minutes".
    pub fn in_words(self) -> String {
        let (size, _, word) =
            UNITS.into_iter().find(|(size, ..)| self.0 >= *size).unwrap_or((1, "", "second"));
        count(self.0 / size, word)
    }

    /// With nothing left out: "1 day 23 hours".
    pub fn in_full(self) -> String {
        match UNITS.into_iter().find(|(size, ..)| self.0 >= *size).map(|(size, ..)| self.0 % size) {
            None | Some(0) => self.in_words(),
            Some(rest) => format!("{} {}", self.in_words(), Self(rest).in_full()),
        }
    }
}

impl Add for Span {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (size, unit, _) =
            UNITS.into_iter().find(|(size, ..)| self.0 % size == 0).unwrap_or((1, "ms", ""));
        write!(f, "{}{unit}", self.0 / size)
    }
}

impl FromStr for Span {
    type Err = InvalidId;
    fn from_str(text: &str) -> Result<Self, InvalidId> {
        text.trim()
            .parse::<jiff::Span>()
            .and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()))
            .ok()
            .and_then(|duration| i64::try_from(duration.as_millis()).ok())
            .filter(|millis| (0..=Self::days(366).0).contains(millis))
            .map(Self)
            .ok_or(InvalidId("a length of time of at most 366 days, such as 90s, 15m, 24h or 3d"))
    }
}

/// A calendar date as `YYYY-MM-DD`, if `text` is exactly that.
pub fn parse_date(text: &str) -> Option<Timestamp> {
    let date = text.parse::<jiff::civil::Date>().ok().filter(|date| date.to_string() == text)?;
    format!("{date}T00:00:00Z").parse().ok()
}

/// A date as HTTP headers write it.
pub fn parse_http_date(text: &str) -> Option<Timestamp> {
    let instant = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
    Some(Timestamp::from_millis(instant.as_millisecond()))
}

as_text!(Timestamp, Span);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instant_needs_a_time_zone() {
        let noon: Timestamp = "2027-01-31T13:00:00+01:00".parse().unwrap();
        assert_eq!(noon.to_string(), "2027-01-31T12:00:00.000Z");
        assert!("2027-01-31T13:00:00".parse::<Timestamp>().is_err());
        assert!("2027-01-31".parse::<Timestamp>().is_err());
    }

    #[test]
    fn spans_are_read_as_people_write_them() {
        for text in ["24h", "1d", "1 day", "PT24H", "1440m", " 24 hours "] {
            assert_eq!(text.parse(), Ok(Span::days(1)), "{text}");
        }
        for text in ["-1h", "1 month", "soon", "24", "400d"] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
        assert_eq!(Span::minutes(90).to_string(), "90m");
        assert_eq!(Span::minutes(90).in_words(), "1 hour");
        assert_eq!(Span::minutes(24 * 60 + 1).in_full(), "1 day 1 minute");
    }
}
