//! Removes credentials that people have left in records, before an agent is served them.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};
use serde_json::Value;

pub const REDACTED: &str = "[redacted]";

/// Well-known token formats, and text that says of itself that it is a secret. The first group is kept.
const IN_TEXT: &str = r"(?x-u)
    -----BEGIN[\x20A-Z]*PRIVATE\x20KEY-----[\x00-\x7f]*?(?:-----END[\x20A-Z]*PRIVATE\x20KEY-----|\z)
  | \b(?:sk|rk)[-_](?:(?:live|test|proj|ant)[-_][A-Za-z0-9_-]{16,}|[A-Za-z0-9_-]*[A-Za-z0-9]{16}[A-Za-z0-9_-]*)
  | \b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|pat-[a-z]{2}\d-|whsec_|csa_|AIza)[A-Za-z0-9_=+/-]{16,}
  | \b(?:AKIA|ASIA)[A-Z0-9]{16}\b
  | \beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
  | (?P<kept>
        \bBearer\x20+
      | (?i:\b\w*(?:password|passwd|passphrase|secret|api[\x20_-]?key|access[\x20_-]?key|token))[\x22']?\x20*[:=]\x20*[\x22']?
    )(?P<value>(?u:[^\s\x22']){6,})
  | (?P<user>://[\w.%+-]+:)(?u:[^\s@/])+(?P<at>@)
";
const FIELD_NAME: &str = r"(?i-u)(?:^|[_-])(?:password|passwd|secret|api[_-]?key|private[_-]?key|(?:access|refresh|auth|api)[_-]?token)$";

/// A call or a type in source code, such as `get_token()` or `Optional[str]):`.
const CODE: &str = r"(?-u)^[A-Za-z_][A-Za-z_.]*[(\[](?:[A-Za-z_.,()\[\]]*[)\]][,:;]?)?$";

#[expect(clippy::expect_used, reason = "the patterns are constants, and the tests compile them")]
static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [IN_TEXT, FIELD_NAME, CODE].map(|pattern| Regex::new(pattern).expect("a valid pattern"))
});

/// Whether a text holds anything that looks like a credential.
pub fn finds_credential_in(text: &str) -> bool {
    let mut value = Value::from(text);
    credentials("", &mut value);
    value != text
}

pub fn credentials(name: &str, value: &mut Value) {
    let [in_text, field_name, code] = &*PATTERNS;
    match value {
        Value::String(text) if field_name.is_match(name) => *text = REDACTED.to_owned(),
        Value::String(text) => {
            let replacement = |found: &Captures| {
                let is_code = found.name("value").is_some_and(|value| code.is_match(value.as_str()));
                let mut kept = String::new();
                found.expand(if is_code { "$0" } else { "${kept}${user}[redacted]${at}" }, &mut kept);
                kept
            };
            if let Cow::Owned(redacted) = in_text.replace_all(text, replacement) {
                *text = redacted;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| credentials(name, item)),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| credentials(name, field)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn served(mut value: Value) -> Value {
        credentials("body", &mut value);
        value
    }

    #[test]
    fn credentials_go_and_the_text_around_them_stays() {
        let filler = "a1B2".repeat(6);
        for (text, expected) in [
            (format!("Use sk_live_{filler} today"), "Use [redacted] today"),
            (format!("Authorization: Bearer {filler}"), "Authorization: Bearer [redacted]"),
            ("Portal password: späť-123 (ask first)".to_owned(), "Portal password: [redacted] (ask first)"),
            (format!("API_KEY=\"{filler}\""), "API_KEY=\"[redacted]\""),
            ("postgres://app:open-sesame@db.example/x".to_owned(), "postgres://app:[redacted]@db.example/x"),
        ] {
            assert_eq!(served(text.into()), expected);
        }
        assert_eq!(
            served(json!([{"client_secret": "x", "name": "y"}])),
            json!([{"client_secret": "[redacted]", "name": "y"}])
        );
    }

    #[test]
    fn ordinary_prose_is_untouched() {
        let note = "They forgot their password twice. A token of thanks is due; the task-list is at https://example.com:8443/a@b.";
        assert_eq!(served(note.into()), note);
        let code = "def f(token: Optional[str]):\n    secret = get_secret()\n.sk-circle-bounce-delay-2 {}";
        assert_eq!(served(code.into()), code);
        assert_eq!(served("password: Pa(55)word".into()), "password: [redacted]");
    }
}
