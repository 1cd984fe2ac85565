//! Checks of the shell and the terminal. No interactive shell is started, since start-up files
//! may do anything.

use std::ffi::OsString;
use std::io;
use std::process::{Command, Stdio};

use nix::sys::termios::{SpecialCharacterIndices as Special, tcgetattr};

use super::{Finding, Report};
use crate::assistant::has_desktop;
use crate::cli::setup::{env, is_login_shell, rc};
use crate::cli::wrap::usual_shell;
use crate::config::{self, Hotkey, Startup};
use crate::risk::Dialect;
use crate::shell::{Launch, Session};

/// A variable that shows a multiplexer, its name, and the Ctrl keys that it takes by default.
const MULTIPLEXERS: [(&str, &str, &[u8]); 3] =
    [("TMUX", "tmux", b"b"), ("STY", "screen", b"a"), ("ZELLIJ", "zellij", b"bgnopqst")];
const TERMINAL_KEYS: [(Special, &str); 5] = [
    (Special::VINTR, "interrupts a program"),
    (Special::VQUIT, "quits a program"),
    (Special::VSUSP, "suspends a program"),
    (Special::VSTOP, "pauses output"),
    (Special::VSTART, "resumes output"),
];

pub fn check(shell: Option<OsString>, report: &mut Report) -> anyhow::Result<()> {
    let settings = Startup::load();
    let wanted = shell.or(settings.shell.map(OsString::from));
    let shell = usual_shell(wanted.as_deref())?;
    let finding = match wanted.filter(|_| !shell.is_chosen) {
        Some(wanted) => Finding::fail(
            format!("{} cannot be run, so {} stands in", wanted.display(), shell.program.display()),
            format!("Install it, or correct `shell` in {}.", config::file_path().display()),
        ),
        None => version(&shell),
    };
    report.add("shell", finding)?;
    report.add("integration", integration(shell.clone()))?;
    report
        .add("start-up", start_up(&shell).unwrap_or_else(|why| Finding::skip(&why.to_string())))?;
    report.add("hotkey", hotkey(settings.hotkey))?;
    Ok(report.add("clipboard", clipboard())?)
}

fn version(shell: &Launch) -> Finding {
    let path = shell.program.display();
    let Some(dialect) = shell.dialect() else {
        let fix = "Set `shell` to bash, zsh or fish.";
        return Finding::warn(format!("{path} gets the overlay, but no `??`"), fix);
    };
    let oldest = match dialect {
        Dialect::Bash => (4, 4),
        Dialect::Zsh => (5, 3),
        Dialect::Fish => (3, 4),
    };
    let output = Command::new(&shell.program).arg("--version").stdin(Stdio::null()).output();
    let printed = output.map(|output| output.stdout).unwrap_or_default();
    let found = String::from_utf8_lossy(&printed).split_whitespace().find_map(|word| {
        let mut numbers = word.split(|c: char| !c.is_ascii_digit()).map(str::parse::<u32>);
        numbers.next()?.ok().zip(numbers.next()?.ok())
    });
    let fix = format!("Install {} {}.{} or later.", dialect.name(), oldest.0, oldest.1);
    match found {
        Some(found @ (major, minor)) if found < oldest => {
            Finding::fail(format!("{path} is version {major}.{minor}, too old for `??`"), fix)
        }
        Some((major, minor)) => Finding::ok(format!("{path}, version {major}.{minor}")),
        None => Finding::fail(format!("{path} does not tell its version"), fix),
    }
}

fn integration(mut shell: Launch) -> Finding {
    if let Some(session) = Session::enclosing().and_then(|folder| Session::ask(&folder)) {
        return match (session.dialect, shell.dialect()) {
            (Some(dialect), _) => Finding::ok(format!("live in this {}", dialect.name())),
            (None, None) => Finding::skip("there is none for this shell"),
            (None, Some(_)) => Finding::fail(
                "this terminal is wrapped, but its shell does not report to whysh",
                "Start whysh without ble.sh, --posix, zsh's -f, or an `exec` of another shell in a start-up file.",
            ),
        };
    }
    if let Err(error) = Session::create().and_then(|session| shell.integrate(session.path())) {
        let fix = "Set TMPDIR to a folder that you can write to.";
        return Finding::fail(format!("no temporary folder can hold it: {error}"), fix);
    }
    match nix::pty::openpty(None, None) {
        Ok(_) => Finding::ok("ready, but not live here; run this inside `whysh` to see it work"),
        Err(error) => Finding::fail(
            format!("no PTY can be opened: {error}"),
            "Close some terminals, or mount /dev/pts.",
        ),
    }
}

fn start_up(shell: &Launch) -> anyhow::Result<Finding> {
    if is_login_shell() {
        return Ok(Finding::ok("whysh is your login shell"));
    }
    let by_hand =
        Finding::ok("when you run it; `whysh setup --start rc` adds it to every terminal");
    let Some(dialect) = shell.dialect() else { return Ok(by_hand) };
    let path = rc::files(dialect, &shell.program)?.remove(0);
    Ok(match rc::split(&rc::read(&path)?).0.as_slice() {
        [] => by_hand,
        [line] if *line == rc::line(dialect, &shell.program)? => {
            Finding::ok(format!("with every terminal, from {}", path.display()))
        }
        _ => Finding::warn(
            format!("the line in {} is not the one for this whysh", path.display()),
            "Run `whysh setup --start rc`.",
        ),
    })
}

fn hotkey(hotkey: Hotkey) -> Finding {
    let fix = format!("Set another `hotkey` in {}.", config::file_path().display());
    for (variable, name, letters) in MULTIPLEXERS {
        if env(variable).is_some() && letters.iter().any(|key| hotkey.matches(&[key & 0x1f])) {
            return Finding::warn(format!("{name} takes {hotkey} by default"), fix);
        }
    }
    let keys = tcgetattr(io::stdin()).map(|modes| modes.control_chars).ok();
    // A key that is switched off reads as zero, like Ctrl-Space.
    let is_hotkey = |byte: u8| byte != 0 && hotkey.matches(&[byte]);
    match TERMINAL_KEYS.iter().find(|it| keys.is_some_and(|keys| is_hotkey(keys[it.0 as usize]))) {
        Some((_, job)) => Finding::warn(format!("{hotkey} is also the key that {job}"), fix),
        None => Finding::ok(format!("{hotkey} opens the overlay")),
    }
}

fn clipboard() -> Finding {
    let is = |name, value| env(name).is_some_and(|it| it == value);
    if has_desktop() {
        Finding::ok("the desktop's, or else the terminal's (OSC 52)")
    } else if env("TMUX").is_some() {
        Finding::ok("the terminal's (OSC 52), if tmux has `set -g set-clipboard on`")
    } else if is("TERM", "linux") || is("TERM", "dumb") || is("TERM_PROGRAM", "Apple_Terminal") {
        Finding::warn("there is no desktop, and this terminal cannot copy", "Use one with OSC 52.")
    } else {
        Finding::ok("the terminal's (OSC 52), if it allows that")
    }
}
