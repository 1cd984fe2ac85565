//! Generated strings that no key names, on lines where a secret is to be expected.
//!
//! Digests and most identifiers are written in one case, and secrets mostly in both. That is too
//! weak a sign for every line, but enough in a command, a variable or a line about a secret.

use crate::redact::line::Line;
use crate::redact::rules::keys::{LONGEST_NAME, names_something_else};
use crate::redact::rules::look::Look;
use crate::redact::text::{self, body, has_lowercase, is_name_byte, leading, tail, trailing};

const SHORTEST: usize = 20;
/// Longer strings are mostly encoded data.
const LONGEST: usize = 128;

/// Whether the line starts like `NAME=` or `export NAME=`.
pub fn is_variable(line: &str) -> bool {
    let is_constant_byte =
        |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_';
    let Some(sign) = memchr::memchr(b'=', text::head(line, 2 * LONGEST_NAME).as_bytes()) else {
        return false;
    };
    let name = trailing(&line[..sign], is_constant_byte);
    name.len() >= 3 && {
        let start = body(line);
        let start = ["export ", "declare -x ", "\""]
            .iter()
            .find_map(|word| start.strip_prefix(word))
            .unwrap_or(start);
        start.as_ptr() == name.as_ptr()
    }
}

pub fn find(line: &mut Line) {
    let is_token_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"+/_-".contains(&byte);
    let mut rest = line.text;
    while rest.len() >= SHORTEST {
        let (word, after) = leading(leading(rest, |byte| !is_token_byte(byte)).1, is_token_byte);
        rest = after.trim_start_matches('=');
        if (SHORTEST..=LONGEST).contains(&word.len())
            && is_generated(word)
            && stands_alone(text::before(line.text, word), after, rest)
        {
            let start = text::range_in(line.text, word).start;
            line.mark(start..line.text.len() - rest.len(), "secret");
        }
    }
}

/// Marks words such as `Summer2024!` in `sentence`, a slice of the line that is about a password.
pub fn find_chosen(sentence: &str, line: &mut Line) {
    let mut previous = "";
    for word in sentence.split(' ').map(|word| word.trim_matches(['"', '\'', ',', '.', '(', ')'])) {
        let (letters, rest) = leading(word, |byte| byte.is_ascii_alphabetic());
        let (digits, signs) = leading(rest, |byte| byte.is_ascii_digit());
        let is_capitalised =
            letters.len() >= 4 && letters.starts_with(char::is_uppercase) && has_lowercase(letters);
        let has_ending = digits.len() + signs.len() >= 3
            && !digits.is_empty()
            && signs.chars().all(|c| "!@#$%&*?".contains(c));
        if is_capitalised
            && has_ending
            && !matches!(previous, "for" | "user" | "on" | "in" | "of" | "from")
        {
            line.mark_part(word, "password");
        }
        previous = word;
    }
}

fn is_generated(word: &str) -> bool {
    // `cus_…` and `req-…` name objects; vendors' secrets with such prefixes have shapes of their own.
    let has_prefix = word
        .split_once(['_', '-', '/'])
        .is_some_and(|(prefix, _)| prefix.bytes().all(|byte| byte.is_ascii_lowercase()));
    // SSH public keys, and IPFS addresses.
    let is_public = word.starts_with("AAAA") || word.starts_with("Qm") && word.len() == 46;
    let capitals = word.bytes().filter(u8::is_ascii_uppercase).count();
    !has_prefix
        && has_lowercase(word)
        && capitals * 6 >= word.len()
        && !is_public
        && Look::of(word) == Look::Random
}

/// Whether the word is no part of something longer, and no label says that it is an identifier.
fn stands_alone(before: &str, after: &str, after_padding: &str) -> bool {
    let lead = before.trim_end_matches([' ', '\t', '=', ':', '"', '\'', '\\']);
    let label = trailing(tail(lead, LONGEST_NAME), is_name_byte);
    let is_apart = lead.len() < before.len() && !before.ends_with('\\')
        || before.is_empty()
        || before.ends_with('(');
    let goes_on =
        after_padding.strip_prefix('.').unwrap_or(after_padding).starts_with(char::is_alphanumeric)
            || after.starts_with(['@', '(']);
    is_apart
        && !goes_on
        && !names_something_else(label)
        && Look::of_characters(label) < Look::Random
}
