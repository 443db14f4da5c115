//! Proposals that several tests start from.

use serde_json::{Value, json};

pub const BUYER: &str = "buyer@northwind.example";

pub fn plan(steps: impl IntoIterator<Item = Value>) -> Value {
    json!({"purpose": "Offer a renewal discount", "steps": steps.into_iter().collect::<Vec<_>>()})
}

pub fn call(id: &str, operation: &str, input: Value) -> Value {
    json!({"id": id, "call": format!("crm.{operation}"), "input": input})
}

pub fn note() -> Value {
    call("note", "get_note", json!({"id": "confidence"}))
}

pub fn mail(to: &str, body: &str) -> Value {
    call("send", "send_email", json!({"to": [to], "subject": "Your renewal", "body": body}))
}

pub fn offer() -> Value {
    call(
        "send",
        "send_template",
        json!({"to": [BUYER], "template": "renewal_offer", "slots": {"discount_percent": 8, "sign_by": "2030-01-31"}}),
    )
}

pub fn task(id: &str, account: &str) -> Value {
    call(
        id,
        "create_task",
        json!({"account_id": account, "title": "Call about the renewal", "due": "2030-01-31T09:00:00Z"}),
    )
}

pub fn renewal() -> Value {
    renewal_of("northwind", "renewal")
}

pub fn renewal_of(account: &str, deal: &str) -> Value {
    plan([
        call("deal", "get_opportunity", json!({"id": deal})),
        json!({"id": "discount", "infer": 8, "derived_from": ["deal"], "fresh_for": "24h"}),
        call("update", "update_opportunity", json!({"id": deal, "discount_percent": {"$from": "discount"}})),
        mail(&format!("buyer@{account}.example"), "We can offer 8% off.").with("/after", json!(["update"])),
    ])
    .with("/subject", account)
}

pub trait Json {
    /// Sets the value at a JSON Pointer. `-` appends to a list.
    fn with(self, pointer: &str, value: impl Into<Value>) -> Value;
    fn text(&self, pointer: &str) -> &str;
    fn list(&self, pointer: &str) -> &[Value];
    /// One field of each item of a list.
    fn each(&self, pointer: &str, field: &str) -> Vec<Value>;
}

impl Json for Value {
    fn with(mut self, pointer: &str, value: impl Into<Value>) -> Value {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match self.pointer_mut(parent).unwrap() {
            Value::Array(items) if key == "-" => items.push(value.into()),
            Value::Array(items) => items[key.parse::<usize>().unwrap()] = value.into(),
            object => object[key] = value.into(),
        }
        self
    }

    #[track_caller]
    fn text(&self, pointer: &str) -> &str {
        self.pointer(pointer)
            .and_then(Value::as_str)
            .unwrap_or_else(|| panic!("no text at {pointer} in {self}"))
    }

    #[track_caller]
    fn list(&self, pointer: &str) -> &[Value] {
        self.pointer(pointer)
            .and_then(Value::as_array)
            .unwrap_or_else(|| panic!("no list at {pointer} in {self}"))
    }

    fn each(&self, pointer: &str, field: &str) -> Vec<Value> {
        self.list(pointer).iter().map(|item| item[field].clone()).collect()
    }
}

pub fn deal() -> Value {
    call("deal", "get_opportunity", json!({"id": "renewal"}))
}

pub fn discount(percent: u32) -> Value {
    call("update", "update_opportunity", json!({"id": "renewal", "discount_percent": percent}))
}
