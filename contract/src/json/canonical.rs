//! RFC 8785: serde_json's text, with keys in UTF-16 order and numbers as JavaScript writes them.
//!
//! The crates for it buffer every member, which took a twelfth of a plan's time. A test holds this to one of them.

use std::io;

use serde::{Serialize, Serializer};
use serde_json::{Value, ser::Formatter};

pub fn canonical<T: Serialize>(value: &T) -> serde_json::Result<String> {
    serde_json::to_value(value).map(|value| canonical_value(&value))
}

#[expect(clippy::expect_used, reason = "a Value holds only finite numbers and text keys")]
pub fn canonical_value(value: &Value) -> String {
    let mut text = serde_json::Serializer::with_formatter(Vec::with_capacity(256), JavaScriptNumbers);
    let written =
        Sorted(value).serialize(&mut text).ok().and_then(|()| String::from_utf8(text.into_inner()).ok());
    written.expect("every Value has a canonical form")
}

struct Sorted<'a>(&'a Value);

impl Serialize for Sorted<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Object(members) => {
                let mut members: Vec<_> = members.iter().map(|(key, value)| (key, Sorted(value))).collect();
                members.sort_unstable_by(|(one, _), (other, _)| one.encode_utf16().cmp(other.encode_utf16()));
                out.collect_map(members)
            }
            Value::Array(items) => out.collect_seq(items.iter().map(Sorted)),
            Value::Number(number) => number.as_f64().serialize(out),
            other => other.serialize(out),
        }
    }
}

struct JavaScriptNumbers;

impl Formatter for JavaScriptNumbers {
    fn write_f64<W: io::Write + ?Sized>(&mut self, out: &mut W, number: f64) -> io::Result<()> {
        out.write_all(ryu_js::Buffer::new().format_finite(number).as_bytes())
    }
}
