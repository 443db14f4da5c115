//! The short texts in headers, queries and fields. What is read can be written and read again.
#![no_main]

use std::{fmt::Display, str::FromStr};

use contract::{
    address::Address,
    digest::Digest,
    gate::parse_idempotency_key,
    ids::{OperationName, PlanId, RecordId, StepId},
    time::{Span, Timestamp, parse_date, parse_http_date},
    trace::TraceId,
};

fn read<T: FromStr + Display + PartialEq>(text: &str) {
    if let Ok(value) = text.parse::<T>() {
        assert!(value.to_string().parse::<T>().is_ok_and(|again| again == value), "{value}");
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    read::<Span>(text);
    read::<Timestamp>(text);
    read::<Digest>(text);
    read::<PlanId>(text);
    read::<StepId>(text);
    read::<RecordId>(text);
    read::<OperationName>(text);
    _ = (parse_date(text), parse_http_date(text), parse_idempotency_key(text));
    _ = (text.parse::<Address>(), Address::in_text(text).count(), TraceId::from_traceparent(text));
});
