//! Code in other languages that a command carries.

mod awk;
mod code;
mod sed;
mod sql;

pub use awk::inspect as awk;
pub use code::{inspect as code, mongo};
pub use sed::inspect as sed;
pub use sql::Sql;

use super::rules::Action;
use super::verdict::Level;

/// Something that the code does. No findings means that it only reads its input and prints.
pub enum Finding {
    /// A level, the construct's name and the reason.
    Note(Level, String, &'static str),
    File(Action, String),
    Shell(String),
}

fn note(level: Level, name: &str, reason: &'static str) -> Finding {
    Finding::Note(level, name.to_owned(), reason)
}

fn not_understood() -> Finding {
    note(Level::Ask, "", "The rules do not understand all of its script.")
}

/// Splits at the first `closer` that no backslash escapes.
fn split_unescaped(text: &str, closer: char) -> Option<(&str, &str)> {
    let mut characters = text.char_indices();
    while let Some((at, c)) = characters.next() {
        if c == closer {
            return Some((&text[..at], &text[at + c.len_utf8()..]));
        } else if c == '\\' {
            characters.next();
        }
    }
    None
}

/// What follows a regular expression, unless implementations differ on where it ends.
fn after_regex(text: &str, closer: char) -> Option<&str> {
    let (regex, rest) = split_unescaped(text, closer)?;
    // Some take the closer for an ordinary character inside brackets, and some do not.
    let mut inside = regex;
    while let Some((_, bracket)) = split_unescaped(inside, '[') {
        let bracket = bracket.strip_prefix('^').unwrap_or(bracket);
        inside = bracket.strip_prefix(']').unwrap_or(bracket);
        loop {
            let (members, after) = inside.split_once(']')?;
            inside = after;
            if !["[:", "[.", "[="].iter().any(|class| members.contains(class)) {
                break;
            }
        }
    }
    (!regex.contains('\n')).then_some(rest)
}
