//! What a command prints, judged by the command: `echo $TOKEN`, `cat ~/.pgpass`.

use std::collections::HashSet;

use crate::redact::line::Line;
use crate::redact::rules::LazyRegex;
use crate::redact::rules::commands::OUTPUTS;
use crate::redact::rules::keys::{Key, Strength};
use crate::redact::rules::look::{Look, is_extension};
use crate::redact::rules::patterns::mark_groups;
use crate::redact::text::{self, head, is_name_byte, is_visible_byte, quoted};

const LONGEST_PROMPT: usize = 160;
const LONGEST_COMMAND: usize = 1024;

#[derive(Default)]
pub struct Output {
    /// From the command that the caller named, which stays in force when a nested one ends.
    given: Source,
    current: Source,
    /// Output without a final newline runs into the next prompt.
    last_prompt: String,
    lines_seen: usize,
}

#[derive(Clone, Copy, Default)]
enum Source {
    #[default]
    Unknown,
    Public,
    /// A value alone on its line is a secret; `first` holds for the first line of output.
    Lone {
        kind: &'static str,
        first: Look,
        needs: Look,
    },
    Fields {
        kind: &'static str,
        regex: &'static LazyRegex,
        needs: Look,
    },
}

impl Source {
    fn of(command: &str) -> Self {
        let is_apart = |c: char| !c.is_ascii() || !is_name_byte(c as u8);
        let list: Vec<&str> = head(command, LONGEST_COMMAND)
            .split(is_apart)
            .filter(|word| !word.is_empty())
            .collect();
        if list.is_empty() {
            return Self::Unknown;
        }
        let endings = list.iter().filter_map(|word| word.rfind('.').map(|at| &word[at..]));
        let words: HashSet<&str> = list.iter().copied().chain(endings).collect();
        if words.iter().any(|word| OUTPUTS.describing.contains(word)) {
            return Self::Public;
        }
        if let Some(rule) = OUTPUTS.rule_for(&words) {
            let (kind, needs) = (rule.kind, rule.needs);
            return match &rule.regex {
                Some(regex) => Self::Fields { kind, regex, needs },
                None => Self::Lone { kind, first: needs, needs: needs.max(Look::Mixed) },
            };
        }
        let stem = |word: &'_ str| match word.rsplit_once('.') {
            Some((stem, ending)) if is_extension(ending) && ending != "key" => Key::of(stem),
            _ => Key::of(word.strip_suffix("_FILE").unwrap_or(word)),
        };
        // A flag such as `--password` is what the command is given, not what it prints.
        let key = list
            .iter()
            .filter(|word| !word.starts_with('-'))
            .filter_map(|word| stem(word))
            .max_by_key(|key| key.strength);
        let prints = list
            .iter()
            .flat_map(|word| word.split('-'))
            .any(|word| OUTPUTS.printing.contains(word));
        match key {
            Some(key) if prints && key.strength == Strength::Possible && key.kind != "secret" => {
                Self::Lone { kind: key.kind, first: Look::Random, needs: Look::Random }
            }
            Some(key) if prints => Self::Lone {
                kind: key.kind,
                first: key.needs().min(Look::Mixed),
                needs: key.needs().max(Look::Mixed),
            },
            _ => Self::Unknown,
        }
    }
}

/// Splits a line into a shell's prompt and the command typed at it.
fn split_prompt(line: &str) -> Option<(&str, &str)> {
    let start = head(line, LONGEST_PROMPT);
    let bytes = start.as_bytes();
    let is_last = |at: &usize| bytes.get(at + 1).is_none_or(|byte| *byte == b' ');
    let is_prompt = |at: &usize| {
        let lead = &start[..*at];
        let is_place = lead.contains(['@', '~']) || lead.starts_with("PS ") || lead.contains(":\\");
        let is_shell = lead.starts_with("bash-") || lead.starts_with("sh-") || lead == "/ ";
        let is_comment = bytes[*at] == b'#' && lead.ends_with(' ') && !is_shell;
        (lead.is_empty() && bytes[*at] != b'>' || is_place || is_shell)
            && !is_comment
            && lead.matches(' ').count() <= 3
            && !lead.contains(['=', '"', '<'])
    };
    let signs =
        memchr::memchr3_iter(b'$', b'#', b'%', bytes).chain(memchr::memchr_iter(b'>', bytes));
    let ascii = signs.filter(is_last).find(is_prompt).map(|at| at + 1);
    let fancy = || {
        let (at, sign) = start.match_indices(['❯', '➜', 'λ', '»', '›']).next()?;
        Some(at + sign.len())
    };
    let traced = || {
        line.trim_start_matches('+')
            .strip_prefix(' ')
            .filter(|_| line.starts_with('+'))
            .map(|rest| line.len() - rest.len())
    };
    let end = ascii.or_else(|| if start.is_ascii() { None } else { fancy() }).or_else(traced)?;
    Some(line.split_at(end))
}

impl Output {
    pub fn of(command: &str) -> Self {
        let source = Source::of(command);
        Self { given: source, current: source, ..Self::default() }
    }

    pub fn is_public(&self) -> bool {
        matches!(self.current, Source::Public)
    }

    pub fn is_secret(&self) -> bool {
        matches!(self.current, Source::Lone { kind: "secret", .. })
    }

    /// Returns whether the line is a new command.
    pub fn examine(&mut self, line: &mut Line) -> bool {
        let text = line.text;
        let is_armed = matches!(self.current, Source::Lone { .. }) && !self.last_prompt.is_empty();
        let run_on = is_armed.then(|| text.find(&self.last_prompt)).flatten().filter(|&at| {
            let after = &text[at + self.last_prompt.len()..];
            at > 0 && (after.starts_with(' ') || after.is_empty() && self.last_prompt.len() > 1)
        });
        let (output, rest) = text.split_at(run_on.unwrap_or(0));
        let Some((prompt, command)) = split_prompt(rest) else {
            self.judge(text, line);
            return false;
        };
        self.judge(output, line);
        let source = Source::of(command);
        // A comment or a line of a diff looks like a prompt too.
        if matches!(source, Source::Unknown) && matches!(prompt, "#" | "+ " | "%") {
            return false;
        }
        self.current = if matches!(source, Source::Unknown) { self.given } else { source };
        prompt.clone_into(&mut self.last_prompt);
        self.lines_seen = 0;
        prompt != "+ "
    }

    fn judge(&mut self, output: &str, line: &mut Line) {
        match self.current {
            Source::Fields { kind, regex, needs } => mark_groups(regex, needs, kind, line),
            Source::Lone { kind, first, needs } if !output.trim().is_empty() => {
                // zsh and fish mark a missing final newline.
                let text = output.trim().trim_end_matches(['%', '⏎']);
                let value = quoted(text)
                    .filter(|value| text::after(text, value).len() <= 2)
                    .unwrap_or(text);
                let needs = if self.lines_seen == 0 { first } else { needs };
                let is_setting = value.split_once(['=', ':']).is_some_and(|(name, rest)| {
                    !rest.trim_matches('=').is_empty()
                        && Look::of_characters(name) == Look::Plain
                        && name.len() > 2
                        || value.ends_with(':')
                });
                let is_single = value.bytes().all(is_visible_byte)
                    && !value.starts_with(['{', '[', '<'])
                    && !value.starts_with("--");
                let is_resource = value.contains('/') && Look::of(value) < Look::Random;
                if is_single && !is_setting && !is_resource && Look::of(value) >= needs {
                    line.mark_part(value, kind);
                }
                self.lines_seen += 1;
            }
            _ => {}
        }
    }
}
