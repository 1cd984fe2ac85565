//! Outside text, made fit for one line of a message.

use crate::text::has_hidden;

/// Room for a path or an explanation, but not for a whole page.
const MAX_CHARS: usize = 300;

/// Turns each run of blanks, control and direction characters into a space, and drops whole words
/// from the end: half a secret would get past redaction.
pub fn one_line(text: &str) -> String {
    let is_gap = |c: char| c.is_whitespace() || has_hidden(c.encode_utf8(&mut [0; 4]));
    let (mut words, mut length) = (Vec::new(), 0);
    for word in text.split(is_gap).filter(|word| !word.is_empty()) {
        length += word.chars().count() + 1;
        if length > MAX_CHARS {
            words.push("…");
            break;
        }
        words.push(word);
    }
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_only_printable_whole_words() {
        assert_eq!(one_line(" a\r\n\x1b[2Jb\u{202e}c\u{9b} "), "a [2Jb c");
        assert_eq!(one_line(&format!("key {}", "x".repeat(MAX_CHARS))), "key …");
    }
}
