//! Email addresses, by which a person's values are found.

use std::{collections::BTreeSet, fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::ids::{InvalidId, as_text};

const LONGEST: usize = 254;
/// Besides letters and digits, what RFC 5322 allows before the `@`.
const LOCAL_MARKS: &str = ".!#$%&'*+-/=?^_`{|}~";

/// In lower case. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Address(String);

impl Address {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Every address in a text, whatever stands around it.
    pub fn in_text(text: &str) -> impl Iterator<Item = Self> {
        let within =
            |marks: &'static str| move |letter: char| letter.is_alphanumeric() || marks.contains(letter);
        text.match_indices('@').filter_map(move |(at, _)| {
            let (before, after) = (text.get(..at)?, text.get(at + 1..)?);
            let lead = before.trim_end_matches(within(LOCAL_MARKS));
            let run = before.strip_prefix(lead)?;
            let domain = after.strip_suffix(after.trim_start_matches(within(".-")))?;
            let is_set_apart = (lead.is_empty() && domain.len() == after.len())
                || lead.ends_with('<')
                || lead.ends_with("mailto:");
            // In running text, these marks more likely belong to a link, a table or emphasis.
            let local = match is_set_apart {
                true => run,
                false => run.rsplit(['/', '?', '=', '|', '*', '`', '{', '}']).next()?,
            };
            let (local, domain) =
                (local.trim_start_matches(['.', '\'']), domain.trim_end_matches(['.', '-']));
            let is_address = !local.is_empty() && !domain.is_empty() && local.len() + domain.len() < LONGEST;
            is_address.then(|| Self(format!("{local}@{domain}").to_lowercase()))
        })
    }

    /// Every address in a value's strings and keys.
    pub fn in_value(value: &Value) -> BTreeSet<Self> {
        match value {
            Value::String(text) => Self::in_text(text).collect(),
            Value::Array(items) => items.iter().flat_map(Self::in_value).collect(),
            Value::Object(fields) => fields
                .iter()
                .flat_map(|(key, field)| Self::in_text(key).chain(Self::in_value(field)))
                .collect(),
            Value::Null | Value::Bool(_) | Value::Number(_) => BTreeSet::new(),
        }
    }
}

/// Takes an address as people paste it: alone, after `mailto:`, or in angle brackets after a name.
impl FromStr for Address {
    type Err = InvalidId;
    fn from_str(text: &str) -> Result<Self, InvalidId> {
        let mut found = Self::in_text(text.trim());
        found.next().filter(|_| found.next().is_none()).ok_or(InvalidId("one email address"))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

as_text!(Address);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_found_whatever_surrounds_it() {
        for text in [
            "Zoë.O'Neil+x@mail.example",
            "Ask zoë.o'neil+x@mail.example.",
            "Zoë <ZOË.O'NEIL+X@Mail.Example>",
            "mailto:zoë.o'neil+x@mail.example?subject=Hi",
            "'zoë.o'neil+x@mail.example', @all",
        ] {
            assert_eq!(text.parse::<Address>().unwrap().as_str(), "zoë.o'neil+x@mail.example", "{text}");
        }
        for whole in ["sales&ops@b.example", "list=ops@b.example", "a/b@b.example"] {
            for text in [whole.to_owned(), format!(" {whole}\n"), format!("Name <{whole}>")] {
                assert_eq!(text.parse::<Address>().unwrap().as_str(), whole);
            }
        }
        for (text, found) in [
            ("Ask sales&ops@b.example.", "sales&ops@b.example"),
            ("See https://x.example/?to=ops@b.example", "ops@b.example"),
        ] {
            assert_eq!(text.parse::<Address>().unwrap().as_str(), found);
        }
        for text in ["", "@", "a@", "@b.example", "a@b.example, c@d.example"] {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }
}
