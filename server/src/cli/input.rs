//! A file that a user hands to a command, whether it is gzipped, in UTF-16 or has a byte order mark.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use anyhow::{Context, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;

const LARGEST_NOTE: u64 = 1 << 20;

pub type Text = Box<dyn BufRead>;

fn buffered(bytes: impl Read + 'static) -> Text {
    Box::new(BufReader::with_capacity(1 << 16, bytes))
}

/// The file as UTF-8. `-` is standard input.
fn open(file: &Path) -> io::Result<Text> {
    let mut bytes = if file == Path::new("-") { buffered(io::stdin()) } else { buffered(File::open(file)?) };
    if bytes.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        bytes = buffered(flate2::bufread::MultiGzDecoder::new(bytes));
    }
    Ok(buffered(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)))
}

/// A failure names the file.
fn read<T>(file: &Path, take: impl FnOnce(Text) -> io::Result<T>) -> Result<T> {
    open(file).and_then(take).with_context(|| format!("cannot read {}", file.display()))
}

pub fn stream(file: &Path) -> Result<Text> {
    read(file, Ok)
}

pub fn whole(file: &Path) -> Result<Vec<u8>> {
    read(file, |text| text.bytes().collect())
}

/// A key or a checkpoint, with plain line ends and nothing around it.
pub fn note(file: &Path) -> Result<String> {
    let text = read(file, |text| io::read_to_string(text.take(LARGEST_NOTE)))?;
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    Ok(text.trim().lines().map(|line| format!("{}\n", line.trim())).collect())
}
