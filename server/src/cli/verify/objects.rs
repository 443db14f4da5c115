//! The JSON objects of a file, whether they stand one to a line, over many lines or in an array.

use std::io::BufRead;

use anyhow::{Result, bail, ensure};

use crate::cli::input::Text;

/// A bundle is one object, and that of the largest plan is far below this.
const LARGEST_OBJECT: usize = 128 << 20;

pub struct Objects {
    text: Text,
    object: Vec<u8>,
    line: u64,
}

impl Objects {
    pub fn new(text: Text) -> Self {
        Self { text, object: Vec::new(), line: 1 }
    }

    /// The line on which the next one starts, and its text. One that is cut short is given as it is.
    pub fn next(&mut self) -> Result<Option<(u64, std::borrow::Cow<'_, str>)>> {
        loop {
            match self.text.fill_buf()?.first() {
                None => return Ok(None),
                Some(b'{') => break,
                Some(b'\n') => self.line += 1,
                Some(b' ' | b'\t' | b'\r' | b',' | b'[' | b']') => {}
                Some(_) => bail!(
                    "line {} is not JSON. A CSV export has no proofs; export the receipts as JSON Lines",
                    self.line
                ),
            }
            self.text.consume(1);
        }
        let (start, mut scan) = (self.line, Scan::default());
        self.object.clear();
        loop {
            let bytes = self.text.fill_buf()?;
            let end = bytes.iter().position(|byte| scan.ends_at(*byte));
            let length = end.map_or(bytes.len(), |end| end + 1);
            self.object.extend(bytes.get(..length).unwrap_or_default());
            self.text.consume(length);
            ensure!(
                self.object.len() <= LARGEST_OBJECT,
                "what starts on line {start} is too long for a receipt"
            );
            if end.is_some() || length == 0 {
                self.line += scan.lines;
                return Ok(Some((start, String::from_utf8_lossy(&self.object))));
            }
        }
    }
}

#[derive(Default)]
struct Scan {
    depth: u32,
    in_string: bool,
    is_escaped: bool,
    lines: u64,
}

impl Scan {
    fn ends_at(&mut self, byte: u8) -> bool {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'"' => self.in_string = !self.in_string,
            b'\n' => {
                self.lines += 1;
                return self.in_string;
            }
            b'\\' => self.is_escaped = self.in_string,
            b'{' if !self.in_string => self.depth += 1,
            b'}' if !self.in_string => self.depth -= 1,
            _ => {}
        }
        self.depth == 0
    }
}
