//! Makes outside text safe to show: nothing in it can move the cursor or reorder what is read.

use std::borrow::Cow;

/// Characters that a terminal acts on, or that hide or reorder their neighbours.
fn is_hidden(c: char) -> bool {
    let reorders = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}')
        || matches!(c, '\u{2066}'..='\u{2069}');
    let blank = matches!(c, '\u{200b}' | '\u{2028}' | '\u{2029}' | '\u{2060}' | '\u{feff}');
    reorders || blank || (c.is_control() && c != '\n' && c != '\t')
}

pub fn has_hidden(text: &str) -> bool {
    text.contains(is_hidden)
}

/// Spells out each hidden character, as `^[` or `<U+202E>`. Tabs and newlines stay.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !has_hidden(text) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        match c {
            c if !is_hidden(c) => shown.push(c),
            c if c.is_ascii() => shown.extend(['^', char::from(c as u8 ^ 0x40)]),
            c => shown.push_str(&format!("<U+{:04X}>", u32::from(c))),
        }
    }
    Cow::Owned(shown)
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "512 B", "3.4 KB", "25.0 MB".
pub fn size(bytes: u64) -> String {
    let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "KB")];
    match units.into_iter().find(|&(scale, _)| bytes as f64 >= scale) {
        Some((scale, unit)) => format!("{:.1} {unit}", bytes as f64 / scale),
        None => format!("{bytes} B"),
    }
}

/// "12 ms", "3.4 s", "2 min 5 s".
pub fn duration(time: std::time::Duration) -> String {
    match time.as_secs() {
        0 => format!("{} ms", time.as_millis()),
        1..60 => format!("{:.1} s", time.as_secs_f64()),
        seconds => format!("{} min {} s", seconds / 60, seconds % 60),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn spells_out_what_a_terminal_would_act_on() {
        let shown = super::visible("a\x1b[2J\r\u{9b}\u{202e}\x7f\t構\n");
        assert_eq!(shown, "a^[[2J^M<U+009B><U+202E>^?\t構\n");
    }
}
