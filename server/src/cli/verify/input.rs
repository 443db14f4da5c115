//! Reads a file however it was saved: gzipped, as UTF-16, with a byte order mark, with any line ends, indented.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};

/// A bundle is one object, and that of the largest plan is far below this.
const LARGEST_OBJECT: usize = 128 << 20;
const LARGEST_NOTE: u64 = 1 << 20;

type Text = Box<dyn BufRead>;

fn buffered(bytes: impl Read + 'static) -> Text {
    Box::new(BufReader::with_capacity(1 << 16, bytes))
}

/// The file as UTF-8. `-` is standard input.
pub fn open(file: &Path) -> io::Result<Text> {
    let mut bytes = if file == Path::new("-") { buffered(io::stdin()) } else { buffered(File::open(file)?) };
    if bytes.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        bytes = buffered(flate2::bufread::MultiGzDecoder::new(bytes));
    }
    let (mark, unit): (usize, Option<Unit>) = match bytes.fill_buf()? {
        [0xef, 0xbb, 0xbf, ..] => (3, None),
        [0xff, 0xfe, ..] => (2, Some(u16::from_le_bytes)),
        [0xfe, 0xff, ..] => (2, Some(u16::from_be_bytes)),
        _ => (0, None),
    };
    bytes.consume(mark);
    Ok(match unit {
        Some(unit) => buffered(FromUtf16 { bytes, unit }),
        None => bytes,
    })
}

/// A key or a checkpoint, with plain line ends and nothing around it.
pub fn note(file: &Path) -> Result<String> {
    let mut text = String::new();
    open(file)
        .and_then(|bytes| bytes.take(LARGEST_NOTE).read_to_string(&mut text))
        .with_context(|| format!("cannot read {}", file.display()))?;
    Ok(text
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .trim()
        .lines()
        .map(|line| format!("{}\n", line.trim()))
        .collect())
}

type Unit = fn([u8; 2]) -> u16;

/// What Windows PowerShell's `>` writes.
struct FromUtf16 {
    bytes: Text,
    unit: Unit,
}

impl Read for FromUtf16 {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let units = std::iter::from_fn(|| {
            let mut pair = [0; 2];
            self.bytes.read_exact(&mut pair).ok().map(|()| (self.unit)(pair))
        });
        let letters = char::decode_utf16(units).map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER));
        let text: String = letters.take(output.len() / char::MAX_LEN_UTF8).collect();
        text.as_bytes().read(output)
    }
}

/// The JSON objects of a file, whether they stand one to a line, over many lines or in an array.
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
