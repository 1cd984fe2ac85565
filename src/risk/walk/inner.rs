//! Commands that other commands run: wrappers, shells, xargs and find.

use super::effects::Step;
use super::files::Directory;
use super::program::{Invocation, UNSURE};
use super::{Input, Scope, Walker};
use crate::risk::Dialect;
use crate::risk::argument::{Argument, base_name, is_name};
use crate::risk::rules::{Action, Selector, listed};
use crate::risk::syntax::Reading;
use crate::risk::verdict::Level;

/// Stands for what xargs or find fills in. In a shell's text it reads as a variable, which is as unknown.
const ITEM: &str = "${item}";

/// To dash, `[[ a > b ]]` writes a file and `ls &>x rm y` is two commands.
const BASHISMS: [&str; 5] = ["&>", "$'", "[[", "((", "$["];

impl Walker<'_> {
    /// Runs `walk` in the scope that the step's program gives to its inner command.
    fn enter(&mut self, step: &Step, walk: impl FnOnce(&mut Self, &Scope)) {
        let outer = step.invocation.scope;
        let moves = step.call.program.style.elsewhere;
        let scope = Scope { elsewhere: outer.elsewhere || moves, ..outer.clone() };
        let before = self.findings.count();
        let saved = moves.then(|| std::mem::replace(&mut self.directory, Directory::Unchanged));
        self.descend(&step.invocation.span, |walker| {
            walker.uncertain(|walker| {
                walk(walker, &scope);
                Input::Stream
            })
        });
        if let Some(directory) = saved {
            self.directory = directory;
            if self.findings.level_since(before) == Level::Low {
                let reason = "Makes the change on another host or in a container.";
                self.findings.note(Level::Ask, step.label, reason, &step.invocation.span);
            }
        }
    }

    /// Runs the arguments from the selected one to the end, as a command.
    pub(super) fn run_inner(&mut self, step: &Step) {
        let call = step.call;
        let start = step.effect.selectors.first().and_then(|selector| match selector {
            Selector::Operands(first, _) => Some(call.operands.get(first - 1)?.index),
            Selector::Flags(names) => {
                Some(call.arguments.iter().position(|argument| names.contains(&argument.text))? + 1)
            }
            Selector::AfterDashes => call.arguments.iter().position(|a| a.text == "--"),
            _ => None,
        });
        let mut arguments = &call.arguments[start.unwrap_or(call.arguments.len())..];
        if let [dashes, rest @ ..] = arguments
            && dashes.text == "--"
        {
            arguments = rest;
        }
        let exported = self.variables.environment.len();
        while let [first, rest @ ..] = arguments
            && let Some((name, value)) =
                first.text.split_once('=').filter(|(name, _)| is_name(name))
        {
            if first.many {
                self.findings.note(Level::Ask, step.label, UNSURE, &first.span);
            }
            self.export(name, Some(first.piece(value)), &first.span);
            arguments = rest;
        }
        if step.effect.action == Action::Xargs && !arguments.is_empty() {
            let item = Argument { may_be_flag: true, many: true, ..unknown_item(&arguments[0]) };
            let placeholder = step.value(1).or_else(|| {
                arguments
                    .iter()
                    .any(|argument| argument.text.contains("{}"))
                    .then(|| "{}".to_owned())
            });
            let mut filled = fill(arguments, placeholder.as_deref().unwrap_or(ITEM), &item);
            if step.value(1).is_none() {
                filled.push(item);
            }
            self.run_arguments(step, &filled, &Input::Terminal);
        } else {
            self.run_arguments(step, arguments, step.invocation.input);
        }
        self.variables.environment.truncate(exported);
    }

    fn run_arguments(&mut self, step: &Step, arguments: &[Argument], input: &Input) {
        let Some(first) = arguments.first() else { return };
        let end =
            arguments.iter().map(|argument| argument.span.end).max().unwrap_or(first.span.end);
        self.enter(step, |walker, scope| {
            // These run their command in the shell itself, where it may be an alias or a function.
            let facts = walker.facts;
            if scope.live
                && matches!(
                    step.label,
                    "time" | "noglob" | "nocorrect" | "repeat" | "coproc" | "exec"
                )
                && (facts.is_function(&first.text) || facts.alias(&first.text).is_some())
            {
                let reason = "Runs an alias or a function.";
                walker.findings.note(Level::Ask, step.label, reason, &first.span);
                if let Some(joined) = Argument::join(arguments, " ") {
                    walker.script(
                        &Scope {
                            source: &joined.text,
                            pinned: Some(joined.span.clone()),
                            ..scope.clone()
                        },
                        input,
                    );
                }
            }
            walker.run(&Invocation { arguments, scope, input, span: first.span.start..end });
        });
    }

    pub(super) fn shell(&mut self, step: &Step, dialect: Dialect) {
        let mut scripts = Vec::new();
        for selector in &step.effect.selectors {
            let selected = step.call.select(selector);
            match selector {
                Selector::Operands(..) => scripts.extend(Argument::join(&selected, " ")),
                _ => scripts.extend(selected),
            }
        }
        let fed = self.input_text(step, Level::High);
        let input = if fed.is_some() { &Input::Terminal } else { step.invocation.input };
        for code in scripts.into_iter().chain(fed) {
            if !code.is_literal() {
                let reason = "An expansion becomes part of the commands that it runs.";
                self.findings.note(Level::Ask, step.label, reason, &code.span);
            }
            let is_plain_sh = dialect == Dialect::Bash && !matches!(step.label, "bash" | "eval");
            let text = code.text.replace("$((", "").replace("[[:", "");
            if is_plain_sh && BASHISMS.iter().any(|bashism| text.contains(bashism)) {
                let reason = "Uses bash syntax that a plain sh reads differently.";
                self.findings.note(Level::Ask, step.label, reason, &code.span);
            }
            self.enter(step, |walker, scope| {
                if step.label == "eval" {
                    let pinned = Some(code.span.clone());
                    walker.script(&Scope { source: &code.text, pinned, ..scope.clone() }, input);
                } else {
                    walker.shell_text(&code, dialect, scope, input);
                }
            });
        }
    }

    /// Walks text that a new shell runs.
    pub(super) fn shell_text(
        &mut self,
        code: &Argument,
        dialect: Dialect,
        scope: &Scope,
        input: &Input,
    ) {
        let scope = Scope {
            source: &code.text,
            reading: Reading { dialect, interactive: false, comments: true },
            pinned: Some(code.span.clone()),
            live: false,
            elsewhere: scope.elsewhere,
        };
        let known = std::mem::take(&mut self.variables.known);
        self.descend(&code.span, |walker| walker.subshell(|walker| walker.script(&scope, input)));
        self.variables.known = known;
    }

    /// A script operand is unseen code when it is really a pipe.
    pub(super) fn script_file(&mut self, step: &Step) {
        for path in step.selected() {
            let piped = matches!(path.text.as_str(), "-" | "/dev/stdin" | "/dev/fd/0")
                && match step.invocation.input {
                    Input::Text(text) => !text.is_literal(),
                    input => matches!(input, Input::Stream),
                };
            if piped
                || self.downloads.contains(base_name(&path.text))
                || path.text.starts_with(['<', '=', '(']) && path.computed
                || path.text.contains("://")
            {
                let reason = "Runs a download or another command's output, which cannot be seen.";
                self.findings.note(Level::High, step.label, reason, &step.invocation.span);
            }
        }
    }

    /// Redis commands on standard input, each rated as if it were the client's arguments.
    pub(super) fn redis(&mut self, step: &Step) {
        let Some(code) = self.input_text(step, Level::Ask) else { return };
        for line in code.text.lines().filter(|line| !line.trim().is_empty()) {
            let words = [step.label, "--"].into_iter().chain(line.split_whitespace());
            let mut arguments: Vec<_> =
                words.map(|word| Argument::literal(word, code.span.clone())).collect();
            if !code.is_literal() {
                arguments
                    .insert(1, Argument { many: true, may_be_flag: true, ..unknown_item(&code) });
            }
            self.run_arguments(step, &arguments, &Input::Terminal);
        }
    }

    /// find's expression, which is a language rather than a set of options.
    pub(super) fn find(&mut self, step: &Step) {
        let (label, scope) = (step.label, step.invocation.scope);
        let is_root = |argument: &&Argument| !argument.text.starts_with(['-', '(', '!']);
        let skipped =
            step.call.arguments.iter().skip_while(|a| matches!(&*a.text, "-H" | "-L" | "-P"));
        let roots: Vec<_> = skipped.take_while(is_root).collect();
        let mut rest = step.call.arguments.iter();
        while let Some(argument) = rest.next() {
            let word = argument.text.as_str();
            let mut unsure =
                argument.may_be_flag || word.starts_with('-') && !argument.is_literal();
            match word {
                "-delete" => {
                    let reason = "Deletes every file that matches.";
                    self.findings.note(Level::High, "find -delete", reason, &argument.span);
                }
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let mut command: Vec<Argument> = Vec::new();
                    let mut item = unknown_item(argument);
                    for next in rest.by_ref() {
                        item.many = next.text == "+"
                            && command.last().is_some_and(|last| last.text == "{}");
                        if item.many || next.text == ";" {
                            break;
                        }
                        // An expansion could end the command early and add actions of its own.
                        unsure |= next.may_be_flag;
                        command.push(next.clone());
                    }
                    if let [root] = roots[..] {
                        item.text = format!("{}/{ITEM}", root.text.trim_end_matches('/'));
                    }
                    self.run_arguments(step, &fill(&command, "{}", &item), &Input::Terminal);
                }
                "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                    rest.next()
                        .into_iter()
                        .for_each(|path| self.write(Action::Writes, label, path, scope));
                }
                _ if listed("@find-test-with-value", word) => {
                    unsure |= rest.next().is_some_and(|value| value.many && value.may_be_flag);
                }
                _ if word.starts_with('-') && !listed("@find-test", word) => {
                    let reason = format!("The rules do not know {word}.");
                    self.findings.note(Level::Ask, label, &reason, &argument.span);
                }
                _ => {}
            }
            if unsure {
                self.findings.note(Level::Ask, label, UNSURE, &argument.span);
            }
        }
    }
}

fn unknown_item(at: &Argument) -> Argument {
    Argument { dynamic: true, ..Argument::literal(ITEM, at.span.clone()) }
}

/// The arguments with `item` in place of each `placeholder`.
fn fill(arguments: &[Argument], placeholder: &str, item: &Argument) -> Vec<Argument> {
    let fill_one = |argument: &Argument| {
        let mut filled = argument.clone();
        if argument.text.contains(placeholder) {
            filled.text = argument.text.replace(placeholder, &item.text);
            filled.dynamic = true;
            filled.may_be_flag |= item.may_be_flag && argument.text.starts_with(placeholder);
            // Only find hands several items to one placeholder.
            filled.many |= item.many && !item.may_be_flag;
        }
        filled
    };
    arguments.iter().map(fill_one).collect()
}
