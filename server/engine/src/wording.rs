//! Values, names and counts as people write them.

use contract::time::{Timestamp, parse_date};
pub use contract::wording::{capital, count, grouped};
use serde_json::Value;

use crate::catalog::Field;

/// A value with its unit: "8%", "$120,000", "31 January 2027". It never rounds.
pub fn value(value: &Value, field: Option<&Field>) -> String {
    let has_format = |format| field.is_some_and(|field| field.has_format(format));
    match value {
        Value::Null => String::new(),
        Value::Bool(flag) => if *flag { "Yes" } else { "No" }.to_owned(),
        Value::Number(_) => {
            with_unit(&contract::json::canonical_value(value), field.and_then(|field| field.unit.as_deref()))
        }
        Value::String(text) if has_format("date") => {
            parse_date(text).map_or_else(|| text.clone(), |date| date.format("%-d %B %Y"))
        }
        Value::String(text) if has_format("date-time") => instant(text).unwrap_or_else(|| text.clone()),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.iter().all(is_plain_item) => {
            items.iter().map(|item| self::value(item, field)).collect::<Vec<_>>().join(", ")
        }
        Value::Array(_) | Value::Object(_) => serde_json::to_string_pretty(value).unwrap_or_default(),
    }
}

/// An item that cannot be mistaken for two, or for none, in a list with commas.
fn is_plain_item(item: &Value) -> bool {
    item.is_number() || item.as_str().is_some_and(|text| !text.is_empty() && !text.contains(','))
}

fn with_unit(number: &str, unit: Option<&str>) -> String {
    let Some(unit) = unit else { return number.to_owned() };
    let (sign, number) = number.split_at(usize::from(number.starts_with('-')));
    let number = grouped(number);
    match unit {
        "$" | "€" | "£" | "¥" => format!("{sign}{unit}{number}"),
        "%" => format!("{sign}{number}%"),
        _ => format!("{sign}{number} {unit}"),
    }
}

/// In the time zone that the text itself names.
fn instant(text: &str) -> Option<String> {
    text.parse::<Timestamp>().ok()?;
    let date = parse_date(text.get(..10)?)?.format("%-d %B %Y");
    let clock = text.get(11..)?;
    let (time, zone) = clock.split_at(clock.find(['Z', '+', '-'])?);
    let time = time.strip_suffix(":00").filter(|time| time.len() == 5).unwrap_or(time);
    Some(format!("{date}, {time} UTC{}", zone.trim_start_matches('Z')))
}

/// The catalog's title for a field, or its name in words.
pub fn label(name: &str, field: Option<&Field>) -> String {
    field
        .and_then(|field| field.title.clone())
        .unwrap_or_else(|| capital(&name.replace(['_', '-', '.'], " ")))
}

/// For the middle of a sentence. An abbreviation keeps its capitals.
pub fn lower(text: &str) -> String {
    if text.chars().nth(1).is_some_and(char::is_uppercase) {
        return text.to_owned();
    }
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}

/// "a, b and c", or "a, b and 3 more" past `most`.
pub fn list(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items: Vec<String> = items.into_iter().collect();
    if items.len() > most {
        let more = items.len() - most;
        items.truncate(most);
        items.push(format!("{more} more"));
    }
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// A sentence about "this step", for a list, which shows no step for that to mean.
pub fn about_some_step(sentence: &str) -> String {
    sentence.replace("this step", "a step").replace("This step", "A step")
}

/// One short line, for a title.
pub fn excerpt(text: &str, most: usize) -> String {
    let words: Vec<&str> = text
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .take(most)
        .collect();
    let line = words.join(" ");
    if line.chars().count() <= most { line } else { line.chars().take(most - 1).chain(['…']).collect() }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown(value: Value, field: Value) -> String {
        super::value(&value, Some(&serde_json::from_value(field).unwrap()))
    }

    #[test]
    fn values_read_naturally_and_exactly() {
        assert_eq!(shown(json!(-1_200_000.255), json!({"unit": "$"})), "-$1,200,000.255");
        assert_eq!(shown(json!(8), json!({"unit": "%"})), "8%");
        assert_eq!(shown(json!("2027-01-31"), json!({"format": "date"})), "31 January 2027");
        let moment = json!({"format": "date-time"});
        assert_eq!(
            shown(json!("2027-01-31T23:30:00-05:00"), moment.clone()),
            "31 January 2027, 23:30 UTC-05:00"
        );
        assert_eq!(shown(json!("2027-01-31T23:30:15Z"), moment), "31 January 2027, 23:30:15 UTC");
        assert_eq!(shown(json!(["a, b"]), json!({})), "[\n  \"a, b\"\n]");
    }
}
