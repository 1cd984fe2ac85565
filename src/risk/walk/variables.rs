//! What the line itself says about variables.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::{Input, Scope, Walker};
use crate::risk::Dialect;
use crate::risk::argument::{Argument, is_name, is_name_character};
use crate::risk::rules::listed;
use crate::risk::syntax::{Assignment, Node, Word};
use crate::risk::verdict::Level;

/// Loop bodies are walked once for each value, up to this many times in all.
const MAX_ROUNDS: usize = 32;

const COMPARISONS: [&str; 7] = ["-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-v"];

#[derive(Default)]
pub struct Variables {
    /// Values that are certain at this point of the line.
    pub known: HashMap<String, Argument>,
    /// What the line puts in the environment, latest last.
    pub environment: Vec<(String, Argument)>,
    /// Set to something other than a number, and used in arithmetic. Both at once can run code.
    textual: HashSet<String>,
    evaluated: HashSet<String>,
    uncertain: usize,
    loops: usize,
    rounds: usize,
}

impl Variables {
    pub fn exported(&self, name: &str) -> Option<&Argument> {
        self.environment.iter().rev().find(|(key, _)| key == name).map(|(_, value)| value)
    }
}

impl Walker<'_> {
    /// Walks commands that may not run, or not in this shell.
    pub(super) fn uncertain(&mut self, walk: impl FnOnce(&mut Self) -> Input) -> Input {
        self.variables.uncertain += 1;
        let output = walk(self);
        self.variables.uncertain -= 1;
        output
    }

    /// An assignment that stands alone.
    pub(super) fn assign(&mut self, assignment: &Assignment, scope: &Scope) {
        let value = self.assigned_value(assignment, scope);
        self.bind(&assignment.name, value.as_ref(), &scope.locate(&assignment.span));
        if let Some(value) = value {
            self.variables.environment.push((assignment.name.clone(), value.clone()));
            if self.variables.uncertain == 0 && scope.reading.dialect != Dialect::Fish {
                self.variables.known.insert(assignment.name.clone(), value);
            }
        }
    }

    pub(super) fn assigned_value(
        &mut self,
        assignment: &Assignment,
        scope: &Scope,
    ) -> Option<Argument> {
        let mut values = self.expand_data(&assignment.values, scope);
        if !assignment.whole && values.iter().any(|value| value.text.starts_with('[')) {
            self.arithmetic_hazard(&scope.locate(&assignment.span));
        }
        values.pop().filter(|_| assignment.whole && values.is_empty())
    }

    /// Notes that a shell variable gets a new value.
    pub(super) fn bind(&mut self, name: &str, value: Option<&Argument>, span: &Range<usize>) {
        if !is_name(name) {
            let reason = "Names a variable in a way that can run code.";
            self.findings.note(Level::Ask, name, reason, span);
        } else if listed("@steering-variable", name) {
            self.findings.note(
                Level::Ask,
                name,
                &format!("Sets {name}, which changes what runs."),
                span,
            );
        } else if self.variables.known.remove(name).is_some() && self.variables.loops > 0 {
            self.findings.note(
                Level::Ask,
                name,
                "Changes a variable that the loop may use again.",
                span,
            );
        }
        self.variables.known.remove(name);
        if !value.is_some_and(|value| is_number(&value.text)) {
            self.variables.textual.insert(name.to_owned());
            if self.variables.evaluated.contains(name) {
                self.arithmetic_hazard(span);
            }
        }
    }

    /// A variable that is set for one command.
    pub(super) fn export(&mut self, name: &str, value: Option<Argument>, span: &Range<usize>) {
        if !listed("@harmless-variable", name) {
            let reason = format!("Sets {name} for the command, which may change what it does.");
            self.findings.note(Level::Ask, name, &reason, span);
        }
        self.variables.environment.extend(value.map(|value| (name.to_owned(), value)));
    }

    /// Shells evaluate the variables in arithmetic recursively, and run any `$(...)` in a subscript.
    pub(super) fn evaluate(&mut self, expression: &str, span: &Range<usize>) {
        let expression = expression.replace("$(date +%s)", "0").replace("$((", "((");
        let mut hazard = expression.contains("$(") || expression.contains('`');
        let assigns =
            expression.contains('=') || expression.contains("++") || expression.contains("--");
        let positional =
            |rest: &str| rest.trim_start_matches('{').starts_with(|c| "0123456789@*".contains(c));
        hazard |= expression.split('$').skip(1).any(positional);
        for name in expression.split(|c| !is_name_character(c)).filter(|word| is_name(word)) {
            hazard |= self.variables.textual.contains(name)
                || matches!(name, "_" | "REPLY" | "PWD" | "OLDPWD" | "MATCH" | "match")
                || name.starts_with("BASH_")
                || assigns && listed("@steering-variable", name);
            if assigns {
                self.variables.known.remove(name);
            }
            self.variables.evaluated.insert(name.to_owned());
        }
        if hazard {
            self.arithmetic_hazard(span);
        }
    }

    /// An argument that a builtin may take for a number, and so evaluate.
    pub(super) fn evaluate_subscript(&mut self, argument: &Argument) {
        let subscript = argument.text.split_once('[').map_or("", |(_, rest)| rest);
        if !argument.computed && (subscript.contains("$(") || subscript.contains('`')) {
            self.arithmetic_hazard(&argument.span);
        }
    }

    fn arithmetic_hazard(&mut self, span: &Range<usize>) {
        let reason = "Does arithmetic on text that is not known, which a shell can run as code.";
        self.findings.note(Level::Ask, "arithmetic", reason, span);
    }

    /// `[[ ... ]]`, whose numeric comparisons are arithmetic.
    pub(super) fn test(&mut self, words: &[Word], scope: &Scope) {
        let arguments = self.expand_data(words, scope);
        for (index, argument) in arguments.iter().enumerate() {
            if COMPARISONS.contains(&argument.text.as_str()) {
                let sides = [index.wrapping_sub(1), index + 1];
                for side in sides.into_iter().filter_map(|side| arguments.get(side)) {
                    self.evaluate(&side.text, &side.span);
                }
            }
        }
    }

    pub(super) fn repeat(&mut self, nodes: &[Node], scope: &Scope) {
        self.variables.loops += 1;
        self.uncertain(|walker| {
            match nodes {
                [Node::Each(head), body @ ..] => walker.each(head, body, scope),
                _ => drop(walker.sequence(nodes, scope, &Input::Terminal)),
            }
            Input::Stream
        });
        self.variables.loops -= 1;
    }

    fn each(&mut self, head: &Assignment, body: &[Node], scope: &Scope) {
        let values = self.expand_data(&head.values, scope);
        let least_numeric = values.iter().min_by_key(|value| is_number(&value.text));
        self.bind(&head.name, least_numeric, &scope.locate(&head.span));
        if values.is_empty() || self.variables.rounds + values.len() > MAX_ROUNDS {
            self.sequence(body, scope, &Input::Terminal);
            return;
        }
        self.variables.rounds += values.len();
        for value in values {
            self.variables.known.insert(head.name.clone(), value);
            self.sequence(body, scope, &Input::Terminal);
        }
        self.variables.known.remove(&head.name);
    }
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit()) || text == "$(date +%s)"
}
