//! Reads a request's body, within the limits of size, time and number of values.

use std::time::Duration;

use axum::{
    body::{Bytes, HttpBody},
    extract::Request,
};
use contract::problem::{Code, Problem};
use futures_util::StreamExt;

/// A plan of 1,000 steps with 4 KB in each.
pub const MAX_BODY_BYTES: usize = 4 << 20;
/// Anybody can send one of these.
const MAX_SIGN_IN_BYTES: usize = 16 << 10;
/// A parsed value takes some 100 bytes, so a body full of `0,` would take fifty times its size.
const MAX_VALUES: usize = 100_000;
const ARRIVES_WITHIN: Duration = Duration::from_secs(60);

fn too_large(most: usize) -> Problem {
    let size = if most < 1 << 20 { format!("{} KiB", most >> 10) } else { format!("{} MiB", most >> 20) };
    Code::TooLarge.because("The request is too large.", format!("Keep it to {size}."))
}

fn cut_off() -> Problem {
    Code::InvalidJson.because("The request was cut off, or took too long to arrive.", "Send it again.")
}

async fn read(request: Request) -> Result<Bytes, Problem> {
    let path = request.uri().path();
    let is_sign_in = matches!(path, "/api/v1/session" | app::links::SIGN_IN) || path.starts_with("/join/");
    let most = if is_sign_in { MAX_SIGN_IN_BYTES } else { MAX_BODY_BYTES };
    if request.body().size_hint().lower() > most as u64 {
        return Err(too_large(most));
    }
    let (mut chunks, mut body) = (request.into_body().into_data_stream(), Vec::new());
    let whole = async {
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| cut_off())?;
            if body.len() + chunk.len() > most {
                return Err(too_large(most));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body.into())
    };
    tokio::time::timeout(ARRIVES_WITHIN, whole).await.map_err(|_| cut_off())?
}

fn with_few_values(body: Bytes, count: fn(&[u8]) -> usize) -> Result<Bytes, Problem> {
    if body.len() > MAX_VALUES && count(&body) > MAX_VALUES {
        let fix = format!("Keep it to {MAX_VALUES}, counting every item of a list and every field.");
        return Err(Code::LimitExceeded.because("The request holds too many values.", fix));
    }
    Ok(body)
}

pub async fn json(request: Request) -> Result<Bytes, Problem> {
    with_few_values(read(request).await?, json_values)
}

pub async fn form(request: Request) -> Result<Bytes, Problem> {
    with_few_values(read(request).await?, |form| form.split(|byte| *byte == b'&').count())
}

/// Every item and field follows a bracket or a comma. Counting those takes no memory, as parsing would.
fn json_values(json: &[u8]) -> usize {
    let (mut count, mut is_text, mut is_escaped) = (0, false, false);
    for byte in json {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' if is_text => is_escaped = true,
            b'"' => is_text = !is_text,
            b'[' | b'{' | b',' if !is_text => count += 1,
            _ => {}
        }
    }
    count
}

#[cfg(test)]
mod tests {
    #[test]
    fn punctuation_in_text_is_no_value() {
        assert_eq!(super::json_values(br#"{"a,[": [1, "\",{", "\\"], "b": 2}"#), 5);
    }
}
