//! SVG does not wrap text, so the server does, from rough widths that err on the wide side.

/// Breaks `text` into at most `most` lines of `width` pixels at `size` pixels, ending in "…" if it is cut.
pub fn wrap(text: &str, width: f32, size: f32, most: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() && lines.len() < most {
        let (fitting, beyond) = split_at_width(rest, width / size);
        if beyond.is_empty() {
            lines.push(fitting.to_owned());
            break;
        }
        if lines.len() + 1 == most {
            lines.push(format!("{}…", split_at_width(rest, width / size - 1.0).0.trim_end()));
            break;
        }
        let end = if beyond.starts_with(' ') { None } else { fitting.rfind(' ') };
        let (line, next) = rest.split_at(end.unwrap_or(fitting.len()));
        lines.push(line.to_owned());
        rest = next.trim_start();
    }
    lines
}

pub fn width(text: &str, size: f32) -> f32 {
    text.chars().map(ems).sum::<f32>() * size
}

fn split_at_width(text: &str, most_ems: f32) -> (&str, &str) {
    let mut used = 0.0;
    let overflow = text.char_indices().find(|(_, character)| {
        used += ems(*character);
        used > most_ems
    });
    text.split_at(overflow.map_or(text.len(), |(at, _)| at))
}

fn ems(character: char) -> f32 {
    match character {
        ' ' | 'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | '’' | '!' | '·' => 0.28,
        'f' | 'r' | 't' | '-' | '(' | ')' | '/' | '1' | '“' | '”' => 0.41,
        'm' | 'w' | 'M' | 'W' | '@' | '%' => 0.95,
        'A'..='Z' => 0.7,
        '0'..='9' => 0.64,
        ..='\u{52f}' => 0.59,
        _ if crate::hidden_characters::is_hidden(character) => 5.5,
        _ => 1.0,
    }
}

#[cfg(test)]
mod tests {
    use super::wrap;

    #[test]
    fn breaks_at_spaces_and_marks_what_it_cuts() {
        assert_eq!(wrap("Email to Northwind", 160.0, 13.0, 2), ["Email to Northwind"]);
        assert_eq!(wrap("Email to Northwind", 80.0, 13.0, 2), ["Email to", "Northwind"]);
        assert_eq!(wrap(&"é".repeat(500), 40.0, 13.0, 2), ["ééééé", "ééé…"]);
    }
}
