//! awk programs: `system`, pipes, redirected `print` and gawk's `@` are the ways to do more than print.

use super::{Finding, after_regex, not_understood, note, split_unescaped};
use crate::risk::argument::is_name_character;
use crate::risk::rules::Action;
use crate::risk::verdict::Level;

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Name(&'a str),
    Text(&'a str),
    Regex,
    Or,
    Symbol(char),
}

pub fn inspect(program: &str) -> Vec<Finding> {
    let Some(tokens) = tokens(program) else { return vec![not_understood()] };
    let mut findings = Vec::new();
    // The depth of brackets within a `print` statement; `>` redirects only outside them.
    let mut printing: Option<usize> = None;
    for (index, token) in tokens.iter().enumerate() {
        let (before, after) = (&tokens[..index], &tokens[index + 1..]);
        match (*token, printing) {
            (Token::Name("print" | "printf"), _) => printing = Some(0),
            (Token::Name("system"), _) => findings.push(command(after.get(1..).unwrap_or(&[]))),
            (Token::Symbol('|'), Some(_)) => findings.push(match after.first() {
                Some(Token::Text("sh" | "bash" | "/bin/sh" | "/bin/bash")) => unseen_command(),
                _ => command(after),
            }),
            (Token::Symbol('|'), None) => findings.push(match before.last() {
                Some(text @ Token::Text(_)) => command(&[*text]),
                _ => note(Level::Ask, "getline", "Starts other commands."),
            }),
            (Token::Symbol('@') | Token::Name("ARGV" | "ENVIRON" | "SYMTAB" | "extension"), _) => {
                findings.push(not_understood());
            }
            (Token::Name("getline"), _) => {
                match after.iter().take(3).position(|t| *t == Token::Symbol('<')) {
                    Some(at) => findings.push(file(&after[at + 1..], Action::Shows)),
                    None if after.contains(&Token::Symbol('<')) => findings.push(not_understood()),
                    None => {}
                }
            }
            (Token::Symbol('(' | '['), Some(depth)) => printing = Some(depth + 1),
            (Token::Symbol(')' | ']'), Some(depth)) => printing = Some(depth.saturating_sub(1)),
            (Token::Symbol('>'), Some(0)) => {
                findings.push(match after {
                    [Token::Symbol('>'), target @ ..] => file(target, Action::Appends),
                    _ => file(after, Action::Writes),
                });
                printing = None;
            }
            (Token::Symbol(';' | '}'), _) => printing = None,
            _ => {}
        }
    }
    findings
}

fn is_complete(rest: &[Token]) -> bool {
    matches!(rest.first(), None | Some(Token::Symbol(';' | '}' | ')' | '\n')))
}

fn file(tokens: &[Token], action: Action) -> Finding {
    match tokens {
        [Token::Text(path), rest @ ..]
            if is_complete(rest) && !path.starts_with("/inet") && !path.contains('\\') =>
        {
            Finding::File(action, (*path).to_owned())
        }
        _ => note(Level::Ask, "", "Opens files whose names its script computes."),
    }
}

fn command(tokens: &[Token]) -> Finding {
    match tokens {
        [Token::Text(text), rest @ ..] => {
            let tail = if is_complete(rest) { "" } else { "$field" };
            // The text may stop inside a quote that a later piece closes.
            let text = text.replace("\\\"", "").replace('\'', "");
            Finding::Shell(text + tail)
        }
        _ => unseen_command(),
    }
}

fn unseen_command() -> Finding {
    note(Level::High, "system", "Runs commands built from its input, which cannot be seen.")
}

fn tokens(program: &str) -> Option<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut rest = program;
    // For each open parenthesis, whether it holds the condition of a statement.
    let mut conditions = Vec::new();
    let mut after_condition = false;
    while let Some(c) = rest.chars().next() {
        let start = rest;
        rest = &rest[c.len_utf8()..];
        let token = match c {
            ' ' | '\t' => continue,
            '#' => {
                rest = rest.trim_start_matches(|c| c != '\n');
                continue;
            }
            '\\' => return None,
            '"' => {
                let (text, after) = split_unescaped(rest, '"')?;
                rest = after;
                Token::Text(text)
            }
            '/' if starts_regex(&tokens, after_condition)? => {
                rest = after_regex(rest, '/')?;
                Token::Regex
            }
            '|' if rest.starts_with('|') => {
                rest = &rest[1..];
                Token::Or
            }
            // A number ends where a name begins, as in `1system(...)`.
            _ if c.is_ascii_digit() => Token::Name("0"),
            _ if is_name_character(c) => {
                rest = rest.trim_start_matches(is_name_character);
                let name = &start[..start.len() - rest.len()];
                let after_number = tokens.last() == Some(&Token::Name("0"));
                Token::Name(if after_number && name.ends_with("system") { "system" } else { name })
            }
            _ => Token::Symbol(c),
        };
        if c == '(' {
            conditions.push(matches!(tokens.last(), Some(Token::Name("if" | "while" | "for"))));
        }
        after_condition = c == ')' && conditions.pop()?;
        tokens.push(token);
    }
    Some(tokens)
}

/// Whether a slash here starts a regular expression rather than a division; `None` where awks differ.
fn starts_regex(before: &[Token], after_condition: bool) -> Option<bool> {
    match before {
        _ if after_condition => None,
        [.., Token::Symbol('+'), Token::Symbol('+')]
        | [.., Token::Symbol('-'), Token::Symbol('-')] => None,
        [.., Token::Name("length" | "getline" | "case" | "in") | Token::Symbol('$' | '.')] => None,
        [.., Token::Name("print" | "printf" | "return" | "else" | "do" | "exit")] => Some(true),
        [.., Token::Name(_) | Token::Text(_) | Token::Regex | Token::Symbol(')' | ']')] => {
            Some(false)
        }
        _ => Some(true),
    }
}
