//! Cedar parses, validates and evaluates by recursion, so a rule's depth is bounded before Cedar sees it.

use std::sync::LazyLock;

use regex::Regex;

use crate::SetupError;

const MAX_BYTES: usize = 256 << 10;
const MAX_BRACKETS: usize = 8;
const MAX_OPERATORS: usize = 32;
const MAX_ACCESSES: usize = 8;

/// Strings and comments are matched whole, so that nothing within them counts.
#[expect(clippy::expect_used, reason = "the pattern is a constant, and the tests compile it")]
static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?s)"(?:[^"\\]|\\.)*"|//[^\n\r]*|&&|\|\||(?-u:\b)(?:if|when|unless)(?-u:\b)|[-+*.,;(){}\[\]]"#,
    )
    .expect("a valid pattern")
});

pub(super) fn check(text: &str) -> Result<(), SetupError> {
    if text.len() > MAX_BYTES {
        return Err(SetupError(format!("keep the policy to {} KiB", MAX_BYTES >> 10)));
    }
    // For each open bracket, the length of the chain of `.name` and `[key]` that it is part of.
    let (mut outer, mut accesses, mut operators) = (Vec::new(), 0, 0);
    for token in TOKENS.find_iter(text) {
        match token.as_str() {
            bracket @ ("(" | "{" | "[") => {
                outer.push(std::mem::take(&mut accesses) + usize::from(bracket == "["))
            }
            ")" | "}" | "]" => accesses = outer.pop().unwrap_or(0),
            "." => accesses += 1,
            "," => accesses = 0,
            ";" if outer.is_empty() => (accesses, operators) = (0, 0),
            "&&" | "||" | "+" | "-" | "*" | "if" | "when" | "unless" => {
                (accesses, operators) = (0, operators + 1)
            }
            _ => {}
        }
        if outer.len() > MAX_BRACKETS || operators > MAX_OPERATORS || accesses > MAX_ACCESSES {
            let line = text.bytes().take(token.start()).filter(|byte| *byte == b'\n').count() + 1;
            return Err(SetupError(format!(
                "line {line}: keep a rule to {MAX_OPERATORS} operators and {MAX_BRACKETS} levels of brackets or dots; \
                 split it, or test a list with `containsAny`"
            )));
        }
    }
    Ok(())
}
