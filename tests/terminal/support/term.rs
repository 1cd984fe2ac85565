//! A terminal of the test's own: a PTY, with every byte kept and an emulator to read.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::time::Instant;

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line, Point};
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::libc;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{Signal, kill};
use nix::sys::termios::{Termios, tcgetattr};
use nix::unistd::Pid;
use whysh::capture::{Emulator, Size};

use super::{DEADLINE, PROMPT};

const REPLIES: [(&[u8], &str); 3] =
    [(b"\x1b[c", "\x1b[?62;22c"), (b"\x1b[0c", "\x1b[?62;22c"), (b"\x1b[6n", "\x1b[1;1R")];

pub struct Term {
    master: File,
    slave: File,
    child: Child,
    emulator: Emulator,
    unsent: Vec<u8>,
    pub raw: Vec<u8>,
    pub answers_queries: bool,
    pub patience: std::time::Duration,
    pub modes_at_start: Termios,
}

impl Term {
    pub fn start(mut command: Command) -> Self {
        let master =
            nix::pty::posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC).unwrap();
        nix::pty::grantpt(&master).and(nix::pty::unlockpt(&master)).unwrap();
        let slave = File::options()
            .read(true)
            .write(true)
            .open(nix::pty::ptsname_r(&master).unwrap())
            .unwrap();
        let master = File::from(master.as_fd().try_clone_to_owned().unwrap());
        fcntl(&master, FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).unwrap();
        set_size(&master, [30, 100, 0, 0]);
        let (modes_at_start, fd) = (tcgetattr(&slave).unwrap(), slave.as_raw_fd());
        let as_a_terminal_would = move || {
            // A test run in the background inherits some of these as ignored.
            for number in [
                libc::SIGINT,
                libc::SIGQUIT,
                libc::SIGHUP,
                libc::SIGTSTP,
                libc::SIGTTIN,
                libc::SIGTTOU,
            ] {
                // SAFETY: restoring the default installs no handler.
                unsafe { libc::signal(number, libc::SIG_DFL) };
            }
            // SAFETY: the descriptor is open in the child.
            unsafe { libc::login_tty(fd) };
            Ok(())
        };
        // SAFETY: the closure makes only system calls.
        unsafe { command.pre_exec(as_a_terminal_would) };
        let (child, emulator) =
            (command.spawn().unwrap(), Emulator::new(Size::new(30, 100), 20_000));
        Self {
            master,
            slave,
            child,
            emulator,
            unsent: Vec::new(),
            raw: Vec::new(),
            answers_queries: true,
            patience: DEADLINE,
            modes_at_start,
        }
    }

    #[track_caller]
    pub fn at_prompt(mut self) -> Self {
        self.prompt();
        self
    }

    pub fn pid(&self) -> i32 {
        self.child.id() as i32
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.pid()), signal).unwrap();
    }

    pub fn children(&self) -> Vec<i32> {
        super::children_of(self.pid())
    }

    /// A number from the process's /proc status.
    pub fn status_field(&self, name: &str) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap();
        status
            .split(name)
            .nth(1)
            .and_then(|rest| rest.split_whitespace().nth(1)?.parse().ok())
            .unwrap()
    }

    pub fn has_sent_all(&self) -> bool {
        self.unsent.is_empty()
    }

    /// Reads a flood without keeping it, up to the read that holds `marker`.
    pub fn discard_until(&mut self, marker: &[u8]) {
        let (mut buffer, mut recent) = (vec![0; 65536], Vec::new());
        while memchr::memmem::find(&recent, marker).is_none() {
            let is_readable =
                poll(&mut [PollFd::new(self.master.as_fd(), PollFlags::POLLIN)], 30_000u16);
            assert_eq!(is_readable, Ok(1), "the flood stalled");
            let length = self.master.read(&mut buffer).unwrap_or(0);
            recent =
                [&recent[recent.len().saturating_sub(marker.len())..], &buffer[..length]].concat();
        }
        self.emulator.feed(&recent);
    }

    /// Changes what programs are told of the size, and not the screen.
    pub fn set_window(&self, size: [u16; 4]) {
        set_size(&self.master, size);
    }

    pub fn modes(&self) -> Termios {
        tcgetattr(&self.slave).unwrap()
    }

    /// Rows, columns, and width and height in pixels.
    pub fn resize(&mut self, size: [u16; 4]) {
        set_size(&self.master, size);
        self.emulator.resize(Size::new(size[0], size[1]));
    }

    pub fn send(&mut self, keys: impl AsRef<[u8]>) -> &mut Self {
        self.unsent.extend(keys.as_ref());
        self.write();
        self
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.send(format!("\x1b[200~{text}\x1b[201~"))
    }

    fn write(&mut self) {
        while let Ok(written @ 1..) = self.master.write(&self.unsent) {
            self.unsent.drain(..written);
        }
    }

    fn pump(&mut self, milliseconds: u16) -> bool {
        let events = if self.unsent.is_empty() {
            PollFlags::POLLIN
        } else {
            PollFlags::POLLIN | PollFlags::POLLOUT
        };
        let _ = poll(&mut [PollFd::new(self.master.as_fd(), events)], milliseconds);
        let mut buffer = [0; 65536];
        let length = self.master.read(&mut buffer).unwrap_or(0);
        let start = self.raw.len();
        self.raw.extend(&buffer[..length]);
        self.emulator.feed(&buffer[..length]);
        let mut asked = Vec::new();
        for (query, reply) in REPLIES.iter().filter(|_| self.answers_queries) {
            let from = start.saturating_sub(query.len() - 1);
            asked.extend(
                memchr::memmem::find_iter(&self.raw[from..], query).map(|at| (from + at, reply)),
            );
        }
        asked.sort();
        self.unsent.extend(asked.iter().flat_map(|(_, reply)| reply.bytes()));
        self.write();
        length > 0
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, mut is_met: impl FnMut(&mut Self) -> bool) -> &mut Self {
        let start = Instant::now();
        while !is_met(self) {
            assert!(
                start.elapsed() < self.patience,
                "waited for {what}, but the terminal shows:\n{}",
                self.last_lines()
            );
            self.pump(20);
            for _ in 0..64 {
                if !self.pump(0) {
                    break;
                }
            }
        }
        self
    }

    fn between(&self, first: i32, last: i32) -> String {
        let term = &self.emulator.term;
        let text = term.bounds_to_string(
            Point::new(Line(first), Column(0)),
            Point::new(Line(last), term.last_column()),
        );
        text.split('\n').map(str::trim_end).collect::<Vec<_>>().join("\n")
    }

    /// The scrollback and the screen.
    pub fn text(&self) -> String {
        self.between(self.emulator.term.topmost_line().0, self.emulator.term.bottommost_line().0)
    }

    fn last_lines(&self) -> String {
        let text = self.text();
        let lines: Vec<_> = text.trim_end().lines().collect();
        lines[lines.len().saturating_sub(32)..].join("\n")
    }

    pub fn screen(&self) -> String {
        self.between(0, self.emulator.term.bottommost_line().0)
    }

    pub fn cursor_line(&self) -> String {
        let row = self.emulator.term.grid().cursor.point.line.0;
        self.between(row, row)
    }

    pub fn cursor_column(&self) -> usize {
        self.emulator.term.grid().cursor.point.column.0
    }

    /// The terminal's modes once the line editor, which sets some after its prompt, takes keys.
    pub fn settled_modes(&mut self) -> alacritty_terminal::term::TermMode {
        self.send("#").prompt_with("#").send("\x7f").prompt();
        *self.emulator.term.mode()
    }

    #[track_caller]
    pub fn see(&mut self, text: &str) -> &mut Self {
        self.until(&format!("{text:?}"), |term| term.text().contains(text))
    }

    #[track_caller]
    pub fn see_no(&mut self, text: &str) -> &mut Self {
        self.until(&format!("{text:?} to go"), |term| !term.screen().contains(text))
    }

    #[track_caller]
    pub fn see_raw(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        let (bytes, mut from) = (bytes.as_ref(), 0);
        self.until(
            &format!("{:?}", String::from_utf8_lossy(&bytes[..bytes.len().min(80)])),
            |term| {
                let start =
                    std::mem::replace(&mut from, term.raw.len().saturating_sub(bytes.len()));
                memchr::memmem::find(&term.raw[start..], bytes).is_some()
            },
        )
    }

    /// Waits for a prompt with `typed` after it.
    #[track_caller]
    pub fn prompt_with(&mut self, typed: &str) -> &mut Self {
        let line = format!("{PROMPT} {typed}");
        self.until(&format!("the line {line:?}"), |term| {
            term.cursor_line().ends_with(line.trim_end())
        })
    }

    #[track_caller]
    pub fn prompt(&mut self) -> &mut Self {
        self.prompt_with("")
    }

    /// Types a line, waits for the next prompt, and gives what stands between the two.
    #[track_caller]
    pub fn run(&mut self, line: &str) -> String {
        let row = |term: &Self| {
            term.emulator.term.history_size() as i32 + term.emulator.term.grid().cursor.point.line.0
        };
        let first = row(self);
        self.send(format!("{line}\r"));
        self.until("the next prompt", |term| {
            row(term) > first && term.cursor_line().ends_with(PROMPT)
        });
        let scrolled = self.emulator.term.history_size() as i32;
        let text = self.between(first - scrolled, row(self) - scrolled);
        let output = text.split_once('\n').map_or("", |(_, output)| output);
        output.trim_end_matches(PROMPT).trim_end().to_owned()
    }

    /// Waits for the card of `command` to take the focus.
    #[track_caller]
    pub fn card(&mut self, command: &str) -> &mut Self {
        let shown = format!("$ {command}");
        self.until(&format!("a card for {command:?}"), |term| {
            term.text().rsplit_once('╭').is_some_and(|(_, card)| {
                card.contains(&shown) && card.contains(" dismiss") && card.contains(" edit")
            })
        })
    }

    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        self.until("the process to end", |term| term.child.try_wait().unwrap().is_some());
        while self.pump(0) {}
        self.child.wait().unwrap()
    }
}

fn set_size(master: &File, [ws_row, ws_col, ws_xpixel, ws_ypixel]: [u16; 4]) {
    // SAFETY: the descriptor is open, and the ioctl reads one `winsize`.
    unsafe {
        libc::ioctl(
            master.as_raw_fd(),
            libc::TIOCSWINSZ,
            &libc::winsize { ws_row, ws_col, ws_xpixel, ws_ypixel },
        )
    };
}

impl Drop for Term {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            self.signal(Signal::SIGHUP);
            let start = Instant::now();
            while self.child.try_wait().is_ok_and(|status| status.is_none())
                && start.elapsed().as_secs() < 3
            {
                self.pump(2);
            }
            let _ = self.child.kill().and(self.child.wait());
        }
    }
}
