//! Watches what the assistant has started, types into programs that have no integration, and
//! catches `??` at their prompts. All of this rests on how the screen looks, so it errs towards
//! leaving the program alone.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::flow::{Cue, Item};
use super::pump::Relay;
use crate::capture::{Waiting, cursor_line};
use crate::link::{ToAssistant, Typing, View};
use crate::shell::{Outcome, Refusal};

pub const TICK: Duration = Duration::from_millis(50);
/// Enter follows a text once that has been echoed, which shows that its reader is still there.
const ECHO_TIME: Duration = Duration::from_millis(500);
/// Output that has paused for this long has reached a prompt, if it looks like one.
const QUIET_TIME: Duration = Duration::from_millis(400);
/// How long a program's question is left to the user before the model hears of it.
const QUESTION_TIME: Duration = Duration::from_secs(3);
const PASSWORD_NOTICE: &str =
    "\r\x1b[Kwhysh: type the password here, in the terminal. The model never sees it.\r\n";
/// Shells that read whole lines, as any program's question does.
const PLAIN_SHELLS: [&str; 8] = ["sh", "dash", "ash", "busybox", "su", "sudo", "chroot", "nsenter"];
/// Programs that lead to another shell, and those that do with one of the verbs.
const DOORS: [&str; 8] = ["ssh", "mosh", "et", "telnet", "su", "chroot", "nsenter", "tmux"];
const CONTAINER_TOOLS: [&str; 7] = ["docker", "podman", "nerdctl", "kubectl", "oc", "lxc", "incus"];
const CONTAINER_VERBS: [&str; 6] = ["exec", "run", "attach", "debug", "rsh", "shell"];

pub struct Watch {
    keys: VecDeque<String>,
    generation: u64,
    /// A shell's prompt is its end, for lack of a mark.
    ends_at_prompt: bool,
    patience: Duration,
    /// When the last key was sent, and how much output there had been.
    start: (Instant, u64),
    changed: (Instant, u64),
    told_of_password: bool,
}

impl Watch {
    pub fn is_typing(&self) -> bool {
        !self.keys.is_empty()
    }
}

impl Relay {
    /// Works out what the program in the foreground waits for.
    pub(super) fn look(&mut self) {
        let follower = &mut self.follower;
        if follower.status.at_prompt {
            return;
        }
        if std::mem::replace(&mut follower.looked_at, follower.output_bytes)
            != follower.output_bytes
        {
            follower.status.line =
                cursor_line(follower.tail.make_contiguous(), self.flow.history.size());
        }
        let (line, mid_line) = (follower.status.line.clone(), follower.mid_line);
        let (reads_lines, echoes) = self.pty.input_modes();
        let status = &mut follower.status;
        let names = |programs: &[&str]| {
            status
                .command
                .split_whitespace()
                .any(|word| programs.contains(&word.rsplit('/').next().unwrap_or(word)))
        };
        let may_be_shell =
            !reads_lines || status.dialect.is_none() || names(&PLAIN_SHELLS) && !names(&["-c"]);
        let waiting = match Waiting::of(&line) {
            _ if reads_lines && !echoes => Waiting::Password,
            Waiting::ShellPrompt
                if !may_be_shell || self.flow.history.modes().alternate_since.is_some() =>
            {
                Waiting::Unknown
            }
            waiting => waiting,
        };
        status.elsewhere |= waiting == Waiting::ShellPrompt
            || names(&DOORS)
            || names(&CONTAINER_TOOLS) && names(&CONTAINER_VERBS);
        // Half a line can end like a prompt, and a command must never be added to it.
        status.waiting =
            if mid_line && waiting == Waiting::ShellPrompt { Waiting::Unknown } else { waiting };
    }

    /// Gives the shell the keys that wait for it, up to a `??` that it would run as a glob.
    pub(super) fn pass_keys_to_shell(&mut self) {
        let mut keys = std::mem::take(&mut self.loan.held_keys);
        // Lines are looked at one by one, unless they are part of a paste.
        let by_lines = !self.keyboard.is_pasting(&keys);
        while !keys.is_empty() && !self.catches_question(&mut keys) {
            let line_end =
                memchr::memchr2(b'\r', b'\n', &keys).filter(|_| by_lines).unwrap_or(keys.len() - 1);
            if !self.follower.mid_line {
                self.loan.empty_line = self.line_off_screen();
            }
            self.follower.mid_line = !matches!(keys[line_end], b'\r' | b'\n' | 0x03 | 0x04);
            self.loan.output_at_key = self.follower.output_bytes;
            self.follower.typed = true;
            self.to_shell.extend(keys.drain(..=line_end));
        }
        if !keys.is_empty() {
            (self.loan.held_keys, self.follower.mid_line) = (keys, false);
            (self.flow.holder, self.flow.reached) =
                (Some(View::Inline), Some(ToAssistant::QuestionBegun));
        }
    }

    /// The cursor's line, unless it is the wrapped shell's own or a full-screen program's.
    fn line_off_screen(&mut self) -> Option<String> {
        if self.follower.status.at_prompt || self.flow.history.modes().alternate_since.is_some() {
            return None;
        }
        self.look();
        Some(self.follower.status.line.trim_end().to_owned())
    }

    /// A first `?` that comes alone goes through, since some prompts answer it, and is erased later.
    fn catches_question(&mut self, keys: &mut Vec<u8>) -> bool {
        let blanks = keys.iter().take_while(|&&key| key == b' ').count();
        let text = keys.strip_prefix(b"\x1b[200~").unwrap_or(&keys[blanks..]);
        let follows_first = std::mem::take(&mut self.loan.saw_question_mark);
        let Some(line) = text.starts_with(b"?").then(|| self.line_off_screen()).flatten() else {
            return false;
        };
        if follows_first && blanks == 0 {
            self.to_shell.push_back(0x7f);
            keys.insert(0, b'?');
            return true;
        }
        // The line is empty if nothing has been typed on it, or if it looks as it did then.
        let looks_empty = self.loan.empty_line.as_ref() == Some(&line)
            && self.follower.output_bytes > self.loan.output_at_key;
        let status = &self.follower.status;
        // In another shell it may also be typed ahead, or at a prompt of an unknown style.
        let may_reach_shell =
            status.elsewhere && status.waiting != Waiting::Password && !line.ends_with(':');
        let is_at_start = may_reach_shell && (!self.follower.mid_line || looks_empty);
        self.loan.saw_question_mark = is_at_start && text == b"?";
        let is_question = is_at_start && text.starts_with(b"??");
        keys.drain(..if is_question { blanks } else { 0 });
        is_question
    }

    pub(super) fn watch(&mut self, view: View, patience: Duration) -> &mut Watch {
        let start = (Instant::now(), self.follower.output_bytes);
        (self.follower.return_to, self.follower.typed) = (Some(view), false);
        let (generation, keys) = (self.follower.status.generation, VecDeque::new());
        let watch = Watch {
            keys,
            generation,
            ends_at_prompt: false,
            patience,
            start,
            changed: start,
            told_of_password: false,
        };
        self.watch.insert(watch)
    }

    pub(super) fn start_typing(&mut self, typing: Typing, view: View) {
        self.take_back();
        self.look();
        let status = self.follower.status.clone();
        let is_same = !status.at_prompt
            && status.generation == typing.generation
            && status.waiting != Waiting::Password
            && (status.line == typing.line || self.flow.history.modes().alternate_since.is_some());
        let reported = self.loan.reported_bytes;
        let watch = self.watch(view, typing.patience);
        if typing.keys.is_empty() {
            watch.start.1 = reported;
        }
        (watch.keys, watch.ends_at_prompt) = (typing.keys.into(), status.elsewhere);
        if watch.is_typing() && !is_same {
            return self.end_watch(Outcome::Refused(Refusal::Moved));
        }
        if status.at_prompt {
            return self.end_watch(Outcome::Quiet);
        }
        let first = watch.keys.pop_front().unwrap_or_default();
        self.to_shell.extend(first.bytes());
        self.follower.exchange.expect_prompt();
    }

    fn end_watch(&mut self, outcome: Outcome) {
        (self.watch, self.loan.reported_bytes) = (None, self.follower.output_bytes);
        if let Some(view) = self.follower.return_to.take() {
            let view = if self.flow.history.modes().alternate_since.is_some() {
                View::Overlay
            } else {
                view
            };
            self.flow.push(Item::Cue(Cue::Finished(outcome, view)));
        }
    }

    pub(super) fn attend_watch(&mut self, now: Instant) {
        self.watch.take_if(|_| self.follower.return_to.is_none());
        let Some(mut watch) = self.watch.take() else { return };
        match self.judge(&mut watch, now) {
            Some(outcome) => self.end_watch(outcome),
            None => self.watch = Some(watch),
        }
    }

    fn judge(&mut self, watch: &mut Watch, now: Instant) -> Option<Outcome> {
        let output = self.follower.output_bytes;
        if output != watch.changed.1 {
            watch.changed = (now, output);
        }
        let (quiet, has_printed) = (now - watch.changed.0, output > watch.start.1);
        if self.follower.status.at_prompt {
            return None;
        }
        if watch.is_typing() {
            if self.follower.status.generation != watch.generation {
                return Some(Outcome::Refused(Refusal::Moved));
            }
            if has_printed && quiet >= TICK || now - watch.start.0 > ECHO_TIME {
                self.to_shell.extend(watch.keys.pop_front()?.bytes());
                (watch.start, watch.changed) = ((now, output), (now, output));
            }
            return None;
        }
        if quiet >= QUIET_TIME {
            self.look();
            match self.follower.status.waiting {
                Waiting::ShellPrompt if watch.ends_at_prompt || has_printed => {
                    return Some(Outcome::Quiet);
                }
                Waiting::Password => {
                    if self.flow.holder.is_none()
                        && !std::mem::replace(&mut watch.told_of_password, true)
                    {
                        let notice =
                            [PASSWORD_NOTICE.as_bytes(), &self.flow.history.repaint_last_line()]
                                .concat();
                        self.flow.print(&notice);
                    }
                    (watch.start.0, self.follower.typed) = (now, false);
                    return None;
                }
                _ => {}
            }
        }
        // Someone who has typed is working the program themselves, and keeps the keyboard.
        let is_users = self.follower.typed && (!watch.told_of_password || self.follower.mid_line);
        let asks = has_printed && quiet >= QUESTION_TIME && !self.follower.status.line.is_empty();
        let is_due = asks || now - watch.start.0 > watch.patience;
        (is_due && !is_users && self.flow.unfinished().is_empty()).then_some(Outcome::Running)
    }
}
