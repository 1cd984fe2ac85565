//! What the panel's lists hold.

use super::Intent;
use super::picker::{Action, Item, Picker};
use crate::agent::{Choice, Entry, SLASH_COMMANDS, Slash};
use crate::ui::{Scene, markdown};

pub const KEYS: [(&str, &str); 18] = [
    ("Enter", "send; while a turn runs, queue"),
    ("Alt-Enter", "new line; so does Enter after \\"),
    ("Up", "earlier questions"),
    ("/  @", "commands; files and Kubernetes resources"),
    ("Tab", "next mode; or answer a waiting card"),
    ("Ctrl-C", "stop the turn"),
    ("Ctrl-S", "steer: stop, and send this instead"),
    ("Ctrl-X", "drop the last queued message"),
    ("PgUp PgDn", "scroll; so does the wheel"),
    ("Ctrl-F", "search"),
    ("Ctrl-Y", "copy the last answer"),
    ("Ctrl-R", "continue the last conversation"),
    ("Ctrl-O", "fold or unfold all steps"),
    ("F2", "quick actions"),
    ("F3", "select from the scrollback"),
    ("F4", "code blocks: insert or copy"),
    ("F5", "fold one step; so does a click"),
    ("F6", "size of the panel"),
];
const STARTERS: [(&str, &str); 4] = [
    ("This machine", "Give me an overview of this machine."),
    ("Disk and memory", "How are disk space and memory doing?"),
    ("Recent log errors", "Are there recent errors in the system logs?"),
    ("Services and ports", "Which services are running, and on which ports?"),
];
const CHOOSE: &[(&str, &str)] = &[("↑↓", "choose"), ("Enter", "go"), ("Esc", "back")];
const COMPLETE: &[(&str, &str)] =
    &[("↑↓", "choose"), ("Tab", "complete"), ("Enter", "go"), ("Esc", "close")];
const SESSIONS: &[(&str, &str)] =
    &[("Enter", "resume"), ("Ctrl-N", "name"), ("Ctrl-D", "delete"), ("Ctrl-E", "export")];

fn ask(question: impl Into<String>) -> Action {
    Action::Do(Intent::Submit(question.into()))
}

pub fn quick_actions(scene: &Scene) -> Picker {
    let live = scene.live;
    // As with a command, a leading blank keeps a half-typed line private.
    let typed = Some(live.shell.line.as_str()).filter(|line| {
        live.status.at_prompt
            && live.status.described
            && !live.status.paused
            && line.starts_with(|c| c != ' ')
    });
    let (subject, explain) = match typed {
        Some(line) => {
            ("the line you are typing", format!("Explain this command, part by part: `{line}`"))
        }
        None => ("the last command", "Explain the last command, part by part.".to_owned()),
    };
    let mut items = vec![
        Item::new(
            "Analyze Error",
            "why the last command failed",
            ask("Analyze the last error: why did it happen, and how do I fix it?"),
        ),
        Item::new("Explain Command", subject, ask(explain)),
        Item::new(
            "Review Config",
            "the configuration in view",
            ask("Review the configuration in view for mistakes and risks."),
        ),
        Item::new(
            "Optimize",
            "a better way to do that",
            ask("Suggest a faster or simpler way to do what I just did."),
        ),
        Item::new(
            "Diagnose",
            "the health of this host and its cluster",
            ask("Use diagnose, and tell me what needs attention."),
        ),
    ];
    items.extend(STARTERS.map(|(label, question)| Item::new(label, question, ask(question))));
    Picker::new(items, CHOOSE)
}

pub fn code_blocks(scene: &Scene) -> Picker {
    let blocks = scene
        .transcript
        .answers()
        .take(20)
        .flat_map(|text| markdown::code_blocks(text).into_iter().rev());
    let item = |code: String| {
        let lines = crate::text::count(code.lines().count(), "line");
        Item::new(
            code.lines().next().unwrap_or_default(),
            lines,
            Action::Do(Intent::Insert(code.clone())),
        )
    };
    Picker::new(
        blocks.map(item).collect(),
        &[("Enter", "insert at the prompt"), ("c", "copy"), ("Esc", "back")],
    )
}

pub fn foldables(scene: &Scene) -> Picker {
    let item = |(index, entry): (usize, &Entry)| match entry {
        Entry::Step(step) => Some(Item::new(
            step.card.command().replace('\n', " "),
            step.card.tier().badge(),
            Action::Fold(index),
        )),
        Entry::Answer { reasoning, .. } if !reasoning.is_empty() => Some(Item::new(
            "Reasoning",
            reasoning.trim().lines().next().unwrap_or_default(),
            Action::Fold(index),
        )),
        _ => None,
    };
    let items = scene.transcript.entries().iter().enumerate().rev().filter_map(item).collect();
    Picker::new(items, &[("Enter", "fold or unfold"), ("Esc", "back")])
}

pub fn commands(typed: &str) -> Picker {
    let matching =
        SLASH_COMMANDS.iter().filter(|(_, name, ..)| name.starts_with(&typed.to_lowercase()));
    let item = |&(_, name, argument, help): &(Slash, &str, &str, &str)| {
        Item::new(
            name,
            help,
            if argument.is_empty() { ask(name) } else { Action::Prepare(format!("{name} ")) },
        )
    };
    Picker::new(matching.map(item).collect(), COMPLETE)
}

pub fn arguments(command: Slash, typed: &str, choices: &[Choice]) -> Picker {
    let typed = typed.to_lowercase();
    let holds = |choice: &&Choice| {
        format!("{} {}", choice.value, choice.detail).to_lowercase().contains(&typed)
    };
    let mut matching: Vec<_> = choices.iter().filter(holds).collect();
    matching.sort_by_key(|choice| choice.value.to_lowercase() != typed);
    let item = |choice: &Choice| {
        Item::new(
            &choice.value,
            &choice.detail,
            ask(format!("{} {}", command.name(), choice.value)),
        )
    };
    Picker::new(
        matching.into_iter().map(item).collect(),
        if command == Slash::Sessions { SESSIONS } else { COMPLETE },
    )
}

/// `before` is the input up to the path, which ends with `/attach ` or with `@`.
pub fn files(before: &str, typed: &str, choices: &[Choice]) -> Picker {
    let matching = choices
        .iter()
        .filter(|choice| choice.value.to_lowercase().starts_with(&typed.to_lowercase()));
    let item = |Choice { value, detail }: &Choice| {
        let action = match (before.ends_with('@'), value.ends_with('/')) {
            (true, true) => Action::Prepare(format!("{before}{value}")),
            (true, false) if value.contains(' ') => {
                Action::Prepare(format!("{before}\"{value}\" "))
            }
            (true, false) => Action::Prepare(format!("{before}{value} ")),
            (false, true) => Action::Prepare(format!("{} {value}", Slash::Attach.name())),
            (false, false) => ask(format!("{} {value}", Slash::Attach.name())),
        };
        Item::new(value, detail, action)
    };
    Picker::new(matching.map(item).collect(), COMPLETE)
}
