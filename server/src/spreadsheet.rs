//! CSV that a spreadsheet opens as text, whatever an agent or a person wrote in it.

use csv::{QuoteStyle, Terminator, WriterBuilder};

pub const CONTENT_TYPE: &str = "text/csv; charset=utf-8";

/// The start of a file. Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
pub fn header(columns: &[&str]) -> Vec<u8> {
    ["\u{feff}".as_bytes(), &rows([columns])].concat()
}

/// Whole lines, so that a long file can be sent a batch at a time.
pub fn rows<Row: IntoIterator<Item: AsRef<str>>>(rows: impl IntoIterator<Item = Row>) -> Vec<u8> {
    let mut format = WriterBuilder::new();
    format.quote_style(QuoteStyle::Always).terminator(Terminator::CRLF).flexible(true);
    let mut writer = format.from_writer(Vec::new());
    for row in rows {
        // Writing to memory cannot fail.
        _ = writer.write_record(row.into_iter().map(|cell| inert(cell.as_ref())));
    }
    writer.into_inner().unwrap_or_default()
}

/// Puts an apostrophe before whatever could start a formula. A spreadsheet that is set to split at
/// semicolons or tabs ignores our quotes, so a cell can also start after one of those, or a line break.
fn inert(cell: &str) -> String {
    let (mut text, mut at_start) = (String::with_capacity(cell.len()), true);
    for character in cell.chars() {
        if at_start && "=+-@＝＋－＠".contains(character) {
            text.push('\'');
        }
        text.push(character);
        let is_skipped = character.is_whitespace() || character.is_control() || character == '"';
        at_start = ";\t\r\n".contains(character) || (at_start && is_skipped);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cell_can_start_a_formula() {
        for (cell, written) in [
            ("=1+1", "'=1+1"),
            ("  @SUM(A1)", "  '@SUM(A1)"),
            ("\t-2", "\t'-2"),
            ("＝1", "'＝1"),
            ("a;=1\n+2", "a;'=1\n'+2"),
            ("a-b@c.example; 1+1", "a-b@c.example; 1+1"),
        ] {
            assert_eq!(inert(cell), written);
        }
    }

    #[test]
    fn a_file_is_quoted_utf_8_with_crlf() {
        let file = [header(&["to", "note"]), rows([["zoë", "say \"hi\",\nthen"]])].concat();
        let expected = "\u{feff}\"to\",\"note\"\r\n\"zoë\",\"say \"\"hi\"\",\nthen\"\r\n";
        assert_eq!(String::from_utf8(file).unwrap(), expected);
    }
}
