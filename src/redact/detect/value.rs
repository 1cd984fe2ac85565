//! Where a value ends, and whether it is a secret given its key and how firmly it is tied to it.

use crate::redact::line::Line;
use crate::redact::rules::keys::{Key, Strength};
use crate::redact::rules::look::{Look, split_words};
use crate::redact::text::{
    self, BLANKS, QUOTES, ends_with_ignoring_case, has_lowercase, head, is_hex, is_name_byte,
    is_visible_byte, leading, quoted, tail,
};

/// A value is judged by this much of it; only a secret is followed to its end.
const SAMPLE: usize = 300;
/// In running text, something shorter is more likely a word or a version.
const SHORTEST_LOOSE: usize = 6;

/// How firmly the syntax ties a value to its key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    /// It can only be data: `KEY=value`, `--key=value`, `<key>value</key>`.
    Data,
    /// `key: value` or `key = value`, which may also be source code or a message.
    Setting,
    /// It merely follows the key.
    Loose,
}

/// A key, and the name that it was read from.
#[derive(Clone, Copy)]
pub struct Named<'a> {
    pub key: Key,
    /// A slice of the line, or empty if the key was on an earlier one.
    pub name: &'a str,
}

/// Reads the value that `rest`, a slice of the line, starts with and marks it if it is a secret.
pub fn examine(named: Named, tie: Tie, rest: &str, line: &mut Line) {
    let rest = skip_wrapper(rest);
    if let Some(mut items) =
        rest.strip_prefix('[').filter(|items| quoted(head(items.trim_start(), 4)).is_some())
    {
        while let Some(item) = quoted(head(items.trim_start(), 16 * SAMPLE)) {
            judge(Named { key: named.key.weakened(), ..named }, tie, item, line);
            let next = text::after(items, item).trim_start_matches(QUOTES).strip_prefix(',');
            items = next.filter(|_| line.secrets.last().is_some()).unwrap_or_default();
        }
        return;
    }
    let is_secret = |rest| read(named, tie, rest, line.text).is_some();
    if is_secret(head(rest, SAMPLE))
        && let Some(value) = read(named, tie, rest, line.text)
    {
        line.mark_part(value, named.key.kind);
        // A plan or a diff shows the old value and the new.
        let next = text::after(rest, value).trim_start_matches(QUOTES);
        let new = [" -> ", " => "].iter().find_map(|arrow| next.strip_prefix(arrow));
        if let Some(new) = new.and_then(|new| read(named, tie, new, line.text)) {
            line.mark_part(new, named.key.kind);
        }
    }
}

/// Marks a value whose extent is already known.
pub fn judge(named: Named, tie: Tie, value: &str, line: &mut Line) {
    if is_secret(named, tie, value) {
        line.mark_part(value, named.key.kind);
    }
}

/// Steps over a string's prefix, or a constructor around it, such as `b"` or `Some("`.
fn skip_wrapper(rest: &str) -> &str {
    let wrappers =
        ["b", "r", "u", "N", "@", "Some(", "SecretStr(", "[]byte(", "String::from(", "("];
    let mut unwrapped = wrappers.iter().filter_map(|wrapper| rest.strip_prefix(wrapper));
    unwrapped.find(|rest| rest.starts_with(['"', '\''])).unwrap_or(rest)
}

fn read<'a>(named: Named, tie: Tie, rest: &'a str, line: &str) -> Option<&'a str> {
    if let Some(value) = quoted(rest) {
        // This quote closes a string, as in `print("password: " + x)`.
        let is_in_string =
            || tail(text::before(line, rest), SAMPLE).matches(head(rest, 1)).count() % 2 == 1;
        if value.starts_with([' ', ',', ')', ';', '}', ']']) && is_in_string() {
            return None;
        }
        let value = skip_scheme(value).unwrap_or(value);
        let tie = if tie == Tie::Setting { Tie::Data } else { tie };
        return is_secret(named, tie, value).then_some(value);
    }
    if let Some(rest) = skip_scheme(rest) {
        let value = quoted(rest).unwrap_or_else(|| unquoted(rest, line));
        let is_parameter = value.trim_end_matches('=').contains('=')
            || text::after(rest, value).starts_with('"')
                && value.ends_with('=')
                && value.len() < 12;
        return (!is_parameter && Look::of(value) >= Look::Mixed).then_some(value);
    }
    let value = unquoted(rest, line);
    let after = text::after(rest, value);
    let is_alone = is_end(after);
    if tie != Tie::Loose
        && !is_alone
        && named.key.strength == Strength::Sure
        && let Some(phrase) = phrase(rest)
        && starts_line(named.name, line)
    {
        return Some(phrase);
    }
    let is_variable = tie == Tie::Data && !has_lowercase(named.name);
    if !is_variable && is_code(value, after) {
        return None;
    }
    let is_symbol =
        || value.contains(['.', '_']) || Key::of(value).is_some() && split_words(value).count() > 1;
    let tie = match tie {
        Tie::Setting if is_declared(named.name, line) && Look::of(value) < Look::Random => {
            return None;
        }
        Tie::Setting if !is_alone => Tie::Loose,
        Tie::Setting if is_symbol() && text::before(line, rest).trim_end().ends_with('=') => {
            Tie::Loose
        }
        Tie::Data
            if !is_variable
                && (after.starts_with(')') || after.starts_with(", ") || after == ",") =>
        {
            Tie::Loose
        }
        tie => tie,
    };
    let value = if tie == Tie::Loose { value.trim_end_matches(['.', ':']) } else { value };
    is_secret(named, tie, value).then_some(value)
}

/// Whether a keyword makes the name a program's variable, whose bare value is an expression.
fn is_declared(name: &str, line: &str) -> bool {
    let lead = lead_of(name, line).trim_end_matches('$');
    ["let ", "mut ", "var ", "val ", "const ", "my "].iter().any(|keyword| lead.ends_with(keyword))
        || name.starts_with("self.")
        || name.starts_with("this.")
}

/// What precedes the name; the whole line if the name is from another.
fn lead_of<'a>(name: &str, line: &'a str) -> &'a str {
    if name.is_empty() { line } else { text::before(line, name) }
}

pub fn starts_line(name: &str, line: &str) -> bool {
    let lead = lead_of(name, line);
    lead.len() < SAMPLE && text::range_in(line, text::body(line)).start + 2 >= lead.len()
}

/// Whether nothing but a comment or a table's border follows.
pub fn is_end(after: &str) -> bool {
    let rest = head(after, SAMPLE).trim_start_matches(BLANKS);
    rest.is_empty() || rest.len() < after.len() && rest.starts_with(['#', ';', '|', '│'])
}

/// Steps over `Bearer `, `Basic ` and the like.
fn skip_scheme(value: &str) -> Option<&str> {
    const SCHEMES: [&str; 16] = [
        "bearer",
        "basic",
        "token",
        "bot",
        "apikey",
        "api-key",
        "key",
        "negotiate",
        "ntlm",
        "ssws",
        "splunk",
        "oauth",
        "jwt",
        "dpop",
        "geniekey",
        "sharedkey",
    ];
    let (scheme, _) = head(value, 12).split_once(' ')?;
    let is_scheme = SCHEMES.iter().any(|known| known.eq_ignore_ascii_case(scheme));
    is_scheme.then(|| value[scheme.len()..].trim_start())
}

/// A bare value runs to a space, the end of the string that it is in, or the next field.
pub fn unquoted<'a>(rest: &'a str, line: &str) -> &'a str {
    let lead = tail(text::before(line, rest), SAMPLE);
    let ends_here = |at: usize, byte: u8| {
        let next = || &rest[at + 1..];
        let starts_field = || {
            let is_field_byte = |byte| is_name_byte(byte) || byte == b' ' || byte == b';';
            let (name, after) = leading(head(next(), 40), is_field_byte);
            !name.is_empty()
                && after.starts_with('=')
                && !name.starts_with(|c: char| c.is_ascii_digit())
                && (byte == b';' || !name.contains(' '))
        };
        let is_word_next = || next().starts_with(|c: char| c.is_alphanumeric());
        match byte {
            b'"' | b'\'' | b'`' => {
                !is_word_next()
                    || lead.contains(byte as char)
                    || rest[..at].ends_with(['(', '[', '='])
            }
            b'\\' => {
                next().starts_with(['"', '\''])
                    || next().starts_with(['n', 'r']) && lead.contains(QUOTES)
                    || next().starts_with("u0026")
            }
            b'&' | b';' => starts_field() || next().starts_with('&'),
            b',' => starts_field() || next().starts_with(QUOTES),
            b'<' => next().starts_with('/'),
            byte => !is_visible_byte(byte),
        }
    };
    let end = rest.bytes().enumerate().position(|(at, byte)| ends_here(at, byte));
    let mut value = &rest[..end.unwrap_or(rest.len())];
    for _ in 0..8 {
        let is_stray = |open, close| value.ends_with(close) && !value.contains(open);
        if value.ends_with([',', ';'])
            || is_stray('(', ')')
            || is_stray('[', ']')
            || is_stray('{', '}')
            || is_stray('<', '>') && lead.contains('<')
        {
            value = &value[..value.len() - 1];
        }
    }
    value
}

/// An unquoted passphrase: the rest of the line, if that is several words and no sentence.
fn phrase(rest: &str) -> Option<&str> {
    let phrase = head(rest, SAMPLE).split(" #").next()?.trim_end();
    let is_word = |word: &str| {
        !word.is_empty()
            && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    let is_phrase = phrase.split(' ').count() >= 4 && phrase.split(' ').all(is_word);
    (is_phrase && Look::of(phrase) > Look::Harmless).then_some(phrase)
}

/// A call, an index, a type or a member of something.
fn is_code(value: &str, after: &str) -> bool {
    let bare = value
        .trim_start_matches(['&', '*', '!', '@', ':', '(', '[', '{', '$', '<', '|', '-', '\\']);
    let (name, rest) = leading(bare, is_name_byte);
    let is_name = name.len() <= 3
        || name.contains(['.', '_']) && Look::of_characters(name) < Look::Random
        || Look::of_characters(name) == Look::Plain;
    let opens =
        ["(", "[", "<", "::", "?.", "!(", "{", "?)"].iter().any(|sign| rest.starts_with(sign))
            || name.ends_with('-') && rest.starts_with('>');
    let closes = value.ends_with([')', ']', '>', '(', '[', '{', '}', '?'])
        || !is_end(after)
        || rest.starts_with([':', '>', '?'])
        || name.contains(['.', '_']);
    let is_member = name.contains('.')
        && name.split('.').all(|part| {
            part.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && !part.contains('-')
        })
        && Look::of_characters(name) == Look::Plain;
    let has_sigil =
        bare.len() < value.len() && (name.len() <= 3 || Look::of_characters(name) == Look::Plain);
    let is_call = value.ends_with("()")
        || rest.starts_with("::")
        || opens && closes && name.bytes().all(|byte| byte.is_ascii_alphabetic()) && name.len() > 6;
    is_call
        || is_name
            && (opens && closes
                || rest.trim_matches(['?', '!', ')', ']', '}', '|']).is_empty()
                    && (is_member || has_sigil))
}

fn is_secret(Named { key, name }: Named, tie: Tie, value: &str) -> bool {
    let is_variable = tie == Tie::Data && key.is_exact && !has_lowercase(name);
    let look = Look::of(value);
    let needs = match (key.strength, tie) {
        (Strength::Sure, Tie::Loose) => Look::Mixed,
        (Strength::Likely, Tie::Loose) => Look::Random,
        (Strength::Likely, _)
            if is_variable && value.len() >= SHORTEST_LOOSE && has_lowercase(value) =>
        {
            Look::Plain
        }
        _ => key.needs(),
    };
    match look {
        _ if look < needs => false,
        Look::Plain => !is_label(name, value, is_variable),
        Look::Mixed if key.strength == Strength::Sure && tie != Tie::Loose => true,
        Look::Mixed => value.len() >= SHORTEST_LOOSE && is_chosen(value),
        _ if key.kind == "key" && is_pgp_id(value) => {
            key.strength == Strength::Sure || is_variable && !name.contains("GPG")
        }
        _ => {
            key.strength > Strength::Possible
                || is_variable && value.len() >= 32 && !value.contains('\\')
                || is_key_material(name, value)
        }
    }
}

/// Whether the value only names its key again, or another key, as help texts and mappings do.
fn is_label(name: &str, value: &str, is_variable: bool) -> bool {
    let letters = |text: &str| split_words(text).collect::<String>();
    let (name_letters, value_letters) = (letters(name), letters(value));
    let is_constant = !has_lowercase(value)
        && (value.contains('_') || name.starts_with('-') && value.contains(char::is_alphabetic));
    is_constant && value.is_ascii()
        || !is_variable
            && value.is_ascii()
            && ends_with_ignoring_case(&name_letters, &value_letters)
        || value.contains(' ') && Key::of(value).is_some()
}

/// Whether a value has what people add to a password, rather than a sentence's punctuation.
fn is_chosen(value: &str) -> bool {
    let inner = value.trim_end_matches(['?', '!']);
    let is_address = inner.split_once('@').is_some_and(|(_, host)| host.contains('.'));
    !value.contains([' ', '(', '[', '{', '<', '|', '`', '\\'])
        && !is_address
        && !value.starts_with('-')
        && inner.split_once('=').is_none_or(|(name, _)| Look::of_characters(name) > Look::Plain)
        && (inner.contains(|c: char| c.is_ascii_digit() || "!@#$%^&*+".contains(c))
            || inner.bytes().all(|byte| byte.is_ascii_alphabetic()) && inner.len() >= 8)
}

fn is_pgp_id(value: &str) -> bool {
    matches!(value.len(), 16 | 40) && is_hex(value) && !has_lowercase(value)
}

/// Under a key that says little, identifiers and composite keys do not count.
fn is_key_material(name: &str, value: &str) -> bool {
    let is_uuid = value.len() == 36 && is_hex(value) && value.contains('-');
    let value = value.strip_prefix("base64:").unwrap_or(value);
    value.len() >= 16
        && !value.contains([' ', ':', '(', '{', '[', '\\', ','])
        && !value.rsplit_once('-').is_some_and(|(words, digest)| {
            digest.len() >= 32
                && is_hex(digest)
                && words.contains('-')
                && Look::of(words) == Look::Plain
        })
        && !(is_uuid && name.eq_ignore_ascii_case("key"))
        && !value.split_once('/').is_some_and(|(top, _)| {
            top.len() >= 4 && top.bytes().all(|byte| byte.is_ascii_lowercase())
        })
}
