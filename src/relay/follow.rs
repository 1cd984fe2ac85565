//! Follows the shell through its marks, and tells the terminal what plain OSC 133 and OSC 7 would.

use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use super::flow::{Cue, Flow, Item};
use crate::capture::{Mark, Prompt};
use crate::link::View;
use crate::risk::Dialect;
use crate::shell::{Action, Exchange, Refusal, ReportReader, Session, Status};
use crate::text;

const PATH_ESCAPES: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// Time for the shell to pick up a line that was typed ahead, before a private key follows it.
const TYPE_AHEAD_TIME: Duration = Duration::from_millis(40);
/// These fail while any process stands in the file system, and the wrapper follows `cd`.
const UNMOUNTERS: [&str; 6] = ["umount", "unmount", "eject", "fusermount", "zpool", "cryptsetup"];

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Editing,
    /// Lines have been accepted, and more may come.
    Reading,
    Running,
}

pub struct Follower {
    pub session: Session,
    pub status: Status,
    pub exchange: Exchange,
    pub reports: ReportReader,
    /// The view to come back to when the command that the assistant asked for has ended.
    pub return_to: Option<View>,
    /// When the user last sent the shell a key, and whether that left a line unfinished.
    pub typed: bool,
    pub mid_line: bool,
    /// The shell's last byte was not the end of a line.
    is_after_text: bool,
    prompt: Option<Prompt>,
    settled: Instant,
    phase: Phase,
    question: Option<String>,
    /// This host's name, or `None` for a terminal that would print OSC sequences as text.
    announce_as: Option<String>,
}

impl Follower {
    pub fn new(session: Session, flow: &mut Flow) -> Self {
        let term = std::env::var("TERM").unwrap_or_default();
        let is_plain = ["dumb", "linux", "vt"].iter().any(|plain| term.starts_with(plain));
        let directory = std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned();
        // All that a shell without integration prints belongs to this block.
        let (command, at) = (String::new(), SystemTime::now());
        flow.push(Item::Begin { command, directory: directory.clone(), private: false, at });
        Self {
            session,
            status: Status { directory, ..Status::default() },
            exchange: Exchange::default(),
            reports: ReportReader::default(),
            return_to: None,
            typed: false,
            mid_line: false,
            is_after_text: false,
            prompt: None,
            settled: Instant::now(),
            phase: Phase::Running,
            question: None,
            announce_as: (!is_plain).then(crate::config::host_name),
        }
    }

    /// The shell's process, while it should be waiting for a key at a primary prompt.
    pub fn idle_shell(&self, now: Instant) -> Option<i32> {
        let prompt = self.prompt.as_ref().filter(|_| self.status.at_prompt && now >= self.settled);
        prompt.map(|prompt| prompt.pid)
    }

    pub fn read_reports(&mut self) {
        let mut buffer = [0; 4096];
        while let Ok(length @ 1..) = self.session.report.read(&mut buffer) {
            self.reports.feed(&buffer[..length]);
        }
    }

    pub fn pass(&mut self, bytes: &[u8], flow: &mut Flow) {
        self.is_after_text = !matches!(bytes.last(), Some(b'\n' | b'\r'));
        flow.push_bytes(bytes);
    }

    pub fn observe(&mut self, mark: Mark, flow: &mut Flow) {
        // The shell writes a description before the mark that it belongs to.
        self.read_reports();
        let describes = matches!(mark, Mark::Prompt(_) | Mark::Question(_) | Mark::Done(_));
        self.status.described |= describes && self.reports.take_described();
        match mark {
            Mark::Prompt(prompt) => self.show_prompt(prompt, flow),
            Mark::Line(line) if self.phase == Phase::Editing => self.begin(line, flow),
            Mark::Line(_) => {}
            Mark::Start(command) => self.start(command, flow),
            Mark::Question(line) => {
                self.status.at_prompt = false;
                if self.status.dialect != Some(Dialect::Zsh) {
                    flow.echo = Some(text::visible(&line).replace('\n', "\r\n"));
                }
                self.question = Some(line);
            }
            Mark::Ready => {
                if self.session.send_request(&self.exchange.hand_over()).is_err() {
                    self.exchange.abandon(Refusal::TooLong);
                }
            }
            Mark::Done(result) => self.exchange.done(&result),
        }
    }

    /// Puts the end of a run into the output, where the assistant takes the terminal again.
    pub fn cue_finished(&mut self, flow: &mut Flow) {
        self.exchange.actions.retain(|action| {
            let Action::Finished(outcome) = *action else { return true };
            if let Some(view) = self.return_to.take() {
                flow.push(Item::Cue(Cue::Finished(outcome, view)));
            }
            false
        });
    }

    fn begin(&mut self, command: String, flow: &mut Flow) {
        self.exchange.command_started();
        self.status.generation += 1;
        (self.phase, self.status.at_prompt, self.status.described) = (Phase::Reading, false, false);
        self.typed = false;
        if UNMOUNTERS.iter().any(|program| command.contains(program)) {
            let _ = std::env::set_current_dir("/");
        }
        if self.status.dialect.is_some_and(|dialect| loses_integration(&command, dialect)) {
            flow.push_bytes(
                b"\r\x1b[Kwhysh: `??` ends with this shell; `exec whysh` brings it back.\r\n",
            );
        }
        let private = self.status.paused || command.starts_with(' ');
        let (directory, at) = (self.status.directory.clone(), SystemTime::now());
        flow.push(Item::Begin { command, directory, private, at });
    }

    fn start(&mut self, command: String, flow: &mut Flow) {
        match self.phase {
            Phase::Editing => self.begin(command.clone(), flow),
            Phase::Reading => {}
            // bash marks each command of a paste of several.
            Phase::Running => return,
        }
        self.phase = Phase::Running;
        self.announce("C", flow);
        flow.push(Item::Start(command, SystemTime::now()));
    }

    fn show_prompt(&mut self, prompt: Prompt, flow: &mut Flow) {
        let directory = prompt.directory.to_string_lossy().into_owned();
        let (status, at) = (prompt.status, SystemTime::now());
        if self.phase == Phase::Reading {
            flow.push(Item::NeverStarted);
        }
        flow.push(Item::End { status, directory: directory.clone(), at });
        if self.phase == Phase::Running {
            self.announce(&format!("D;{status}"), flow);
        }
        if prompt.dialect == Dialect::Bash && self.is_after_text {
            // bash erases the prompt's row to run a key's hook, which would take unfinished output
            // with it. A row's worth of blanks wraps only if the row has something on it.
            flow.push_bytes(
                format!("{:1$}\r\x1b[K", "", usize::from(flow.history.size().columns)).as_bytes(),
            );
        }
        (self.phase, self.is_after_text) = (Phase::Editing, false);
        (self.status.at_prompt, self.status.dialect) = (true, Some(prompt.dialect));
        self.status.directory = directory;
        self.settled = Instant::now() + if self.typed { TYPE_AHEAD_TIME } else { Duration::ZERO };
        self.exchange.prompt_shown(self.typed && self.mid_line);
        self.cue_finished(flow);
        flow.echo = None;
        if let Some(question) = self.question.take() {
            flow.push(Item::Cue(Cue::Question(question)));
        }
        // tmux and many terminals take a new pane's directory from their child process.
        let _ = std::env::set_current_dir(&prompt.directory);
        self.announce_directory(&prompt.directory, flow);
        self.prompt = Some(prompt);
        // Without `redraw=0`, some terminals clear the prompt on a resize and expect all of it back.
        self.announce("A;redraw=0", flow);
    }

    fn announce(&self, mark: &str, flow: &mut Flow) {
        if self.announce_as.is_some() && self.prompt.as_ref().is_some_and(|p| !p.announces) {
            flow.push_bytes(format!("\x1b]133;{mark}\x07").as_bytes());
        }
    }

    fn announce_directory(&self, directory: &Path, flow: &mut Flow) {
        if let Some(host) = &self.announce_as {
            let path = percent_encode(directory.as_os_str().as_bytes(), PATH_ESCAPES);
            flow.push_bytes(format!("\x1b]7;file://{host}{path}\x07").as_bytes());
        }
    }
}

/// Whether `command` replaces the shell with a different one, which the scripts cannot follow.
fn loses_integration(command: &str, dialect: Dialect) -> bool {
    let mut words = command.split_whitespace().filter(|word| !word.starts_with('-'));
    let shells = ["bash", "zsh", "fish", "sh", "dash", "ksh", "nu"];
    words.next() == Some("exec")
        && (words.next().and_then(|path| path.rsplit('/').next()))
            .is_some_and(|name| shells.contains(&name) && name != dialect.name())
}
