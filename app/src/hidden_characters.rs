//! Characters that draw nothing, or that reorder their neighbours, can make one address look like another.
//! Every page spells them out instead, as in `⟨U+202E⟩`.

use std::fmt::Write;

pub fn is_hidden(character: char) -> bool {
    matches!(character,
        '\0'..='\u{8}' | '\u{b}' | '\u{c}' | '\u{e}'..='\u{1f}' | '\u{7f}'..='\u{9f}'
        | '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
        | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}' | '\u{2800}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
        | '\u{ffa0}' | '\u{fff9}'..='\u{fffb}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

/// Emoji and several scripts need a joiner or a selector after a letter. After ASCII, one only hides.
fn is_ordinary_joiner(before: char, character: char) -> bool {
    match character {
        '\u{200d}' if before == '\u{fe0f}' => true,
        '\u{200c}' | '\u{200d}' | '\u{fe0f}' => !before.is_ascii() && !is_hidden(before),
        _ => false,
    }
}

pub fn spell_out(text: &str) -> String {
    let mut spelt = String::with_capacity(text.len());
    let mut before = ' ';
    for character in text.chars() {
        if is_hidden(character) && !is_ordinary_joiner(before, character) {
            _ = write!(spelt, "⟨U+{:04X}⟩", u32::from(character));
            before = ' ';
        } else {
            spelt.push(character);
            before = character;
        }
    }
    spelt
}

/// Undoes [`spell_out`] for text that comes back in a form, so that an untouched field counts as unchanged.
pub fn restore(text: &str) -> String {
    let mut parts = text.split("⟨U+");
    let mut restored = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let spelt = part.split_once('⟩').and_then(|(code, rest)| {
            Some((char::from_u32(u32::from_str_radix(code, 16).ok()?).filter(|c| is_hidden(*c))?, rest))
        });
        _ = match spelt {
            Some((character, rest)) => write!(restored, "{character}{rest}"),
            None => write!(restored, "⟨U+{part}"),
        };
    }
    restored
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disguised_address_shows_its_disguise() {
        let address = "buyer@\u{202e}elpmaxe.live\u{200d}";
        assert_eq!(spell_out(address), "buyer@⟨U+202E⟩elpmaxe.live⟨U+200D⟩");
        assert_eq!(restore(&spell_out(address)), address);
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in ["Grüße\n\tشكرا", "❤\u{fe0f} 👩\u{200d}💻", "⟨U+0041⟩ ⟨U+"] {
            assert_eq!(spell_out(text), text);
            assert_eq!(restore(text), text);
        }
    }
}
