//! Words to arguments: quote removal, braces, globs, and the commands inside substitutions.

use super::{Input, Scope, Walker};
use crate::risk::Dialect;
use crate::risk::argument::Argument;
use crate::risk::syntax::{Expansion, Part, Word};

/// A word whose braces give more than this many is taken as unknown.
const MAX_ALTERNATIVES: usize = 64;

/// Stand for unquoted brace syntax while a word is put together. They are noncharacters, for a program's own use.
const OPEN: char = '\u{fdd0}';
const COMMA: char = '\u{fdd1}';
const CLOSE: char = '\u{fdd2}';

/// Variables that hold one word, which is never an option.
const TAME_VARIABLES: [&str; 11] =
    ["USER", "LOGNAME", "UID", "EUID", "HOSTNAME", "PWD", "PPID", "RANDOM", "$", "?", "!"];

/// Substitutions of which the same holds.
const TAME_OUTPUTS: [&str; 9] =
    ["uname -m", "uname -s", "id -g", "pwd", "whoami", "hostname", "nproc", "uname -r", "id -u"];

impl Walker<'_> {
    pub(super) fn expand_all(&mut self, words: &[Word], scope: &Scope) -> Vec<Argument> {
        let mut arguments = Vec::with_capacity(words.len());
        for word in words {
            let mut argument = Argument::literal("", scope.locate(&word.span));
            self.append(&word.parts, &mut argument, scope);
            if argument.text.contains([OPEN, COMMA, CLOSE]) {
                self.expand_braces(argument, scope, &mut arguments);
            } else {
                arguments.push(argument);
            }
        }
        arguments
    }

    fn append(&mut self, parts: &[Part], argument: &mut Argument, scope: &Scope) {
        let mut in_braces = false;
        for part in parts {
            match part {
                Part::Quoted(text) => argument.text.push_str(text),
                Part::Bare(text) => {
                    append_bare(text, argument, &mut in_braces, scope.reading.dialect)
                }
                Part::Pattern(text) => {
                    argument.may_be_flag |= argument.text.len() <= 1;
                    (argument.glob, argument.many) = (true, true);
                    argument.text.push_str(text);
                }
                Part::Hazard(level, reason) => {
                    self.findings.note(*level, "expansion", reason, &argument.span);
                }
                Part::Expansion { kind, quoted, span } => {
                    self.substitute(kind, *quoted, &scope.source[span.clone()], argument, scope);
                }
            }
        }
    }

    fn substitute(
        &mut self,
        kind: &Expansion,
        quoted: bool,
        source: &str,
        argument: &mut Argument,
        scope: &Scope,
    ) {
        let span = argument.span.clone();
        let mut is_list = false;
        let tame = match kind {
            Expansion::Variable(name) if name == "HOME" && argument.text.is_empty() => {
                return argument.text.push('~');
            }
            Expansion::Variable(name) => {
                argument.variables.push(name.clone());
                if let Some(value) = self.variables.known.get(name).cloned() {
                    if self.spend(value.text.len() + value.variables.len(), &span) {
                        append_value(&value, quoted, argument);
                    }
                    return;
                }
                is_list = name == "@";
                TAME_VARIABLES.contains(&name.as_str())
            }
            Expansion::Modified(name, parts) => {
                argument.variables.push(name.clone());
                let mut inner = Argument::literal("", span);
                self.append(parts, &mut inner, scope);
                argument.computed |= inner.computed;
                argument.variables.extend(inner.variables);
                is_list = source.contains(['@', '(', '=']);
                false
            }
            Expansion::Arithmetic(parts) => {
                let mut inner = Argument::literal("", span);
                self.append(parts, &mut inner, scope);
                self.evaluate(&inner.text, &inner.span);
                true
            }
            Expansion::Output(tree) | Expansion::Process(tree) => {
                let input = if source.starts_with('>') { Input::Stream } else { Input::Terminal };
                self.descend(&span, |w| w.subshell(|w| w.node(tree, scope, &input)));
                let tame =
                    is_tame_output(source.trim_start_matches(['$', '(']).trim_end_matches(')'));
                argument.computed |= !tame;
                tame || matches!(kind, Expansion::Process(_))
            }
            Expansion::Backticks(text) => {
                let inner = Scope { source: text, pinned: Some(span.clone()), ..scope.clone() };
                self.descend(&span, |w| w.subshell(|w| w.script(&inner, &Input::Terminal)));
                argument.computed |= !is_tame_output(text);
                is_tame_output(text)
            }
        };
        let splits = !tame && (!quoted || is_list);
        argument.may_be_flag |= splits || !tame && argument.text.trim_matches([OPEN]).is_empty();
        argument.many |= splits;
        argument.dynamic = true;
        argument.text.push_str(source);
    }

    fn expand_braces(
        &mut self,
        mut argument: Argument,
        scope: &Scope,
        arguments: &mut Vec<Argument>,
    ) {
        let fish = scope.reading.dialect == Dialect::Fish;
        let mut pending = vec![argument.text.clone()];
        let mut done = Vec::new();
        while let Some(text) = pending.pop() {
            if !self.spend(text.len(), &argument.span) {
                return;
            }
            if done.len() + pending.len() > MAX_ALTERNATIVES {
                done = vec![argument.text.clone()];
                (argument.dynamic, argument.many, argument.may_be_flag) = (true, true, true);
                break;
            }
            let closer = text.find(OPEN).and_then(|first| Some(first + text[first..].find(CLOSE)?));
            let Some((head, tail)) = closer.map(|at| (&text[..at], &text[at + CLOSE.len_utf8()..]))
            else {
                done.push(text);
                continue;
            };
            let (before, inside) = head.rsplit_once(OPEN).unwrap_or(("", head));
            let choices: Vec<&str> = match inside.split_once("..") {
                _ if inside.contains(COMMA) => {
                    inside.split(COMMA).take(MAX_ALTERNATIVES + 2).collect()
                }
                // The ends of a range of numbers stand for the rest.
                Some((first, last)) if [first, last].iter().all(|n| n.parse::<u64>().is_ok()) => {
                    vec![first, last]
                }
                range => {
                    if range.is_some() || fish && argument.dynamic {
                        (argument.dynamic, argument.many, argument.may_be_flag) =
                            (true, true, true);
                    }
                    pending.push(format!("{before}{{{inside}}}{tail}"));
                    continue;
                }
            };
            let choices =
                choices.into_iter().rev().map(|choice| if fish { choice.trim() } else { choice });
            pending.extend(choices.map(|choice| format!("{before}{choice}{tail}")));
        }
        for text in done.into_iter().filter(|text| !text.is_empty()) {
            let text = text.replace(OPEN, "{").replace(COMMA, ",").replace(CLOSE, "}");
            let mut alternative = Argument { text, ..argument.clone() };
            alternative.may_be_flag |=
                !alternative.is_literal() && alternative.known_prefix().is_empty();
            // bash reads on past a brace that closes nothing, as in `{a},-b}`.
            alternative.may_be_flag |=
                alternative.text.contains("},") && alternative.text.starts_with('{');
            arguments.push(alternative);
        }
    }
}

fn append_bare(text: &str, argument: &mut Argument, in_braces: &mut bool, dialect: Dialect) {
    for (at, c) in text.char_indices() {
        let is_glob = match c {
            '*' | '?' => true,
            '[' => text != "[",
            // With EXTENDED_GLOB.
            '^' => dialect == Dialect::Zsh && at == 0 && argument.text.is_empty(),
            '#' => dialect == Dialect::Zsh && argument.text.len() == 1,
            _ => false,
        };
        if is_glob {
            argument.may_be_flag |= argument.text.is_empty() || c == '#';
            (argument.glob, argument.many) = (true, true);
        }
        *in_braces |= c == '{';
        argument.text.push(match c {
            '{' => OPEN,
            ',' if *in_braces => COMMA,
            '}' if *in_braces => CLOSE,
            _ => c,
        });
    }
}

fn append_value(value: &Argument, quoted: bool, argument: &mut Argument) {
    let special = |c: char| c.is_whitespace() || "*?[(".contains(c);
    let splits =
        !quoted && (!value.is_literal() || value.text.is_empty() || value.text.contains(special));
    argument.may_be_flag |= splits || value.may_be_flag && argument.text.is_empty();
    argument.many |= splits;
    argument.dynamic |= value.dynamic || splits && !value.glob;
    argument.glob |= value.glob;
    argument.computed |= value.computed;
    argument.variables.extend(value.variables.iter().cloned());
    argument.text.push_str(&value.text);
}

fn is_tame_output(command: &str) -> bool {
    let format = command.strip_prefix("date +%").or_else(|| command.strip_prefix("date -u +%"));
    let is_stamp = |format: &str| format.chars().all(|c| "%-_:.YymdHMSFTsNZ".contains(c));
    TAME_OUTPUTS.contains(&command) || format.is_some_and(is_stamp)
}
