//! Bits of English that the engine, the pages and the commands share.

use std::fmt::Display;

pub fn capital(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// "-12,345.6789" for a number that is written without separators.
pub fn grouped(number: impl Display) -> String {
    let number = number.to_string();
    let (sign, digits) = number.split_at(usize::from(number.starts_with('-')));
    let (whole, rest) = digits.split_at(digits.find(['.', 'e']).unwrap_or(digits.len()));
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{sign}{}{rest}", groups.join(","))
}

/// "1 email", "2,000 emails".
pub fn count<N: Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    format!("{} {noun}{}", grouped(&count), if count == N::from(1) { "" } else { "s" })
}
