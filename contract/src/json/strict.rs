//! The one parser for untrusted JSON.
//!
//! `serde_json::Value` keeps the last of two equal keys, and canonical JSON rounds large integers.
//! Either would let two different documents share a digest.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::{Object, pointer_to};

pub const MAX_DEPTH: usize = 32;
const UNSAFE_FROM: u64 = 1 << 53;

/// What to do with a number of 2^53 or more, which a double cannot tell from its neighbour.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LargeNumbers {
    Refuse,
    /// Refuse integers, but take what can only be a double, such as `1e30`.
    RefuseIntegers,
    /// Keep integers' digits as a string. For replies, whose sender we cannot ask to correct them.
    KeepAsText,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FaultKind {
    Syntax(String),
    DuplicateKey,
    ReservedKey,
    UnsafeInteger,
    TooDeep,
}

#[derive(Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub pointer: String,
    /// The rest of the document, where it could be read, so that an error can name what holds the fault.
    pub document: Option<Box<Value>>,
}

pub fn parse(bytes: &[u8], numbers: LargeNumbers) -> Result<Value, Fault> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let mut reader = Reader { numbers, path: Vec::new(), fault: None };
    let mut json = serde_json::Deserializer::from_slice(bytes);
    let read = (&mut reader).deserialize(&mut json).and_then(|value| json.end().map(|()| value));
    match (read, reader.fault) {
        (Ok(value), None) => Ok(value),
        (read, Some((kind, pointer))) => Err(Fault { kind, pointer, document: read.ok().map(Box::new) }),
        (Err(error), None) => {
            Err(Fault { kind: FaultKind::Syntax(error.to_string()), pointer: String::new(), document: None })
        }
    }
}

enum Token {
    Key(String),
    Index(usize),
}

struct Reader {
    numbers: LargeNumbers,
    path: Vec<Token>,
    fault: Option<(FaultKind, String)>,
}

impl Reader {
    fn note(&mut self, kind: FaultKind) {
        let pointer = || {
            self.path.iter().fold(String::new(), |parent, token| match token {
                Token::Key(key) => pointer_to(&parent, key),
                Token::Index(index) => format!("{parent}/{index}"),
            })
        };
        if self.fault.is_none() {
            self.fault = Some((kind, pointer()));
        }
    }

    fn descend<E: Error>(&mut self) -> Result<(), E> {
        if self.path.len() < MAX_DEPTH {
            return Ok(());
        }
        self.note(FaultKind::TooDeep);
        Err(E::custom("too deep"))
    }

    fn integer(&mut self, magnitude: u64, value: Value) -> Value {
        if magnitude < UNSAFE_FROM {
            return value;
        }
        if self.numbers != LargeNumbers::KeepAsText {
            self.note(FaultKind::UnsafeInteger);
        }
        Value::String(value.to_string())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader {
    type Value = Value;
    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Value, D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Reader {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(self.integer(value, value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(self.integer(value.unsigned_abs(), value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        let is_large = value.abs() >= UNSAFE_FROM as f64;
        if is_large && self.numbers == LargeNumbers::Refuse {
            self.note(FaultKind::UnsafeInteger);
        }
        // `8.0` is hashed as `8`, so it is also shown and sent as `8`.
        Ok(if !is_large && value.fract() == 0.0 { (value as i64).into() } else { value.into() })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        self.descend()?;
        let mut items = Vec::new();
        loop {
            self.path.push(Token::Index(items.len()));
            let item = sequence.next_element_seed(&mut *self)?;
            self.path.pop();
            match item {
                Some(item) => items.push(item),
                None => return Ok(Value::Array(items)),
            }
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        self.descend()?;
        let mut fields = Object::new();
        while let Some(key) = map.next_key::<String>()? {
            let is_repeat = fields.contains_key(&key);
            // serde_json reads objects with such keys as something else.
            let is_reserved = key.starts_with("$serde_json::");
            self.path.push(Token::Key(key));
            if is_repeat {
                self.note(FaultKind::DuplicateKey);
            } else if is_reserved {
                self.note(FaultKind::ReservedKey);
            }
            let value = map.next_value_seed(&mut *self)?;
            if let Some(Token::Key(key)) = self.path.pop() {
                fields.entry(key).or_insert(value);
            }
        }
        Ok(Value::Object(fields))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fault(text: &str) -> (FaultKind, String) {
        let fault = parse(text.as_bytes(), LargeNumbers::Refuse).unwrap_err();
        (fault.kind, fault.pointer)
    }

    #[test]
    fn what_would_share_a_digest_is_refused_at_its_place() {
        assert_eq!(fault(r#"{"a":[{"b/":1,"b\u002f":2}]}"#), (FaultKind::DuplicateKey, "/a/0/b~1".into()));
        for number in ["9007199254740992", "-9007199254740992", "9007199254740993.0", "1e30", &"9".repeat(40)]
        {
            assert_eq!(fault(&format!("[0,{number}]")), (FaultKind::UnsafeInteger, "/1".into()), "{number}");
        }
        assert_eq!(fault(r#"{"$serde_json::private::RawValue":"1"}"#).0, FaultKind::ReservedKey);
        assert_eq!(fault(&"[".repeat(100_000)).0, FaultKind::TooDeep);
        assert!(matches!(fault("{} {}").0, FaultKind::Syntax(_)));
    }

    #[test]
    fn harmless_spellings_read_alike() {
        let read = parse("\u{feff}[8.0,\r\n9007199254740991,-0.0]".as_bytes(), LargeNumbers::Refuse).unwrap();
        assert_eq!(read, json!([8, 9_007_199_254_740_991_i64, 0]));
    }

    #[test]
    fn a_reply_keeps_the_digits_of_a_large_id() {
        let read = parse(b"[9007199254740993]", LargeNumbers::KeepAsText).unwrap();
        assert_eq!(read, json!(["9007199254740993"]));
    }
}
