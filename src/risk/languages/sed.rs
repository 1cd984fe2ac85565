//! sed scripts: `w`, `e` and the flags of `s` are the only ways to do more than print.

use super::{Finding, after_regex, not_understood, note, split_unescaped};
use crate::risk::argument::is_name_character;
use crate::risk::rules::Action;
use crate::risk::verdict::Level;

/// With `in_place`, lines that are not printed are lost; with `quiet`, that is all but the chosen ones.
pub fn inspect(script: &str, in_place: bool, quiet: bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut drops_lines = quiet;
    let mut rest = script;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\n', ';', '}']);
        if rest.is_empty() {
            break;
        }
        match command(rest, &mut findings, &mut drops_lines) {
            Some(after) => rest = after,
            None => {
                findings.push(not_understood());
                break;
            }
        }
    }
    if in_place && drops_lines {
        findings.push(note(Level::High, "-i", "Deletes lines in place, with no backup."));
    }
    findings
}

/// Reads one command, and returns what follows it.
fn command<'a>(
    text: &'a str,
    findings: &mut Vec<Finding>,
    drops_lines: &mut bool,
) -> Option<&'a str> {
    let mut characters = after_addresses(text)?.chars();
    let name = characters.next()?;
    let rest = characters.as_str();
    *drops_lines |= "dDcqQ".contains(name);
    match name {
        '{' | '=' | 'd' | 'D' | 'F' | 'g' | 'G' | 'h' | 'H' | 'n' | 'N' | 'p' | 'P' | 'x' | 'z' => {
            Some(rest)
        }
        'l' | 'q' | 'Q' => Some(rest.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit())),
        ':' | 'b' | 't' | 'T' => {
            let after = rest.trim_start_matches(' ').trim_start_matches(is_name_character);
            (after.is_empty() || after.starts_with([';', '\n', ' ']) || after == "}")
                .then_some(after)
        }
        '#' => Some(split_line(rest).1),
        'a' | 'i' | 'c' => Some(split_unescaped(rest, '\n').map_or("", |(_, after)| after)),
        'r' | 'R' => Some(file(rest, Action::Shows, findings)),
        'w' | 'W' => Some(file(rest, Action::Writes, findings)),
        'e' => {
            let (line, after) = split_line(rest);
            findings.push(if line.is_empty() {
                runs_input()
            } else {
                Finding::Shell(line.to_owned())
            });
            Some(after)
        }
        'y' => {
            let delimiter = characters.next()?;
            let (_, targets) = split_unescaped(characters.as_str(), delimiter)?;
            Some(split_unescaped(targets, delimiter)?.1)
        }
        's' => {
            let delimiter = characters.next()?;
            let (_, flags) =
                split_unescaped(after_regex(characters.as_str(), delimiter)?, delimiter)?;
            let after =
                flags.trim_start_matches(|c: char| "gpiImMe ".contains(c) || c.is_ascii_digit());
            if flags[..flags.len() - after.len()].contains('e') {
                findings.push(runs_input());
            }
            Some(after)
        }
        _ => None,
    }
}

fn after_addresses(mut text: &str) -> Option<&str> {
    loop {
        text = text.trim_start_matches(|c: char| c.is_ascii_digit() || "$,~+! \t".contains(c));
        let mut characters = text.chars();
        let delimiter = match characters.next()? {
            '/' => '/',
            '\\' => characters.next()?,
            _ => return Some(text),
        };
        text = after_regex(characters.as_str(), delimiter)?.trim_start_matches(['I', 'M']);
    }
}

fn split_line(text: &str) -> (&str, &str) {
    let (line, rest) = text.split_once('\n').unwrap_or((text, ""));
    (line.trim_start(), rest)
}

fn file<'a>(text: &'a str, action: Action, findings: &mut Vec<Finding>) -> &'a str {
    let (path, rest) = split_line(text);
    findings.push(Finding::File(action, path.to_owned()));
    rest
}

fn runs_input() -> Finding {
    note(Level::High, "e", "Runs lines of its input as commands, which cannot be seen.")
}
