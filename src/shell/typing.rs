//! Text and keys as they are typed into a program that has no integration.

const KEYS: [(&str, &str); 13] = [
    ("Enter", "\r"),
    ("Tab", "\t"),
    ("Esc", "\x1b"),
    ("Backspace", "\x7f"),
    ("Space", " "),
    ("Up", "\x1b[A"),
    ("Down", "\x1b[B"),
    ("Right", "\x1b[C"),
    ("Left", "\x1b[D"),
    ("PageUp", "\x1b[5~"),
    ("PageDown", "\x1b[6~"),
    ("Home", "\x1b[H"),
    ("End", "\x1b[F"),
];

/// A command and its Enter. A line editor would act on a tab, a newline or a `!`, so a command with
/// one is typed in escapes that any shell's `printf` turns back into exactly that text.
pub fn command_keys(command: &str) -> Vec<String> {
    let escape = |c: char| match c {
        '\n' | '\t' | '!' | '\'' | '\\' => format!("\\0{:03o}", u32::from(c)),
        c => c.to_string(),
    };
    let line = match command.contains(['\n', '\t', '!']) {
        true => {
            format!("eval \"$(printf %b '{}')\"", command.chars().map(escape).collect::<String>())
        }
        false => command.to_owned(),
    };
    vec![line, "\r".into()]
}

/// Splits text such as `yes<Enter>` or `<Ctrl-C>` into runs of text and single keys.
pub fn named_keys(text: &str) -> Vec<String> {
    let key = |name: &str| match name.to_lowercase().strip_prefix("ctrl-").map(str::as_bytes) {
        Some(&[letter @ b'a'..=b'z']) => Some(char::from(letter & 0x1f).to_string()),
        _ => KEYS
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|(_, bytes)| (*bytes).to_owned()),
    };
    let (mut parts, mut rest) = (vec![String::new()], text);
    while let Some(c) = rest.chars().next() {
        let named = rest.strip_prefix('<').and_then(|rest| rest.split_once('>'));
        match named.and_then(|(name, after)| Some((key(name)?, after))) {
            Some((bytes, after)) => {
                parts.extend([bytes, String::new()]);
                rest = after;
            }
            None => {
                parts.last_mut().into_iter().for_each(|part| part.push(c));
                rest = &rest[c.len_utf8()..];
            }
        }
    }
    parts.retain(|part| !part.is_empty());
    parts
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_become_keys_and_the_rest_stays_text() {
        assert_eq!(super::named_keys("a <b> <enter><Ctrl-C>q"), ["a <b> ", "\r", "\x03", "q"]);
    }
}
