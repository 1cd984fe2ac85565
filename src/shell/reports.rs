//! Keeps what the shell reports about itself. The wrapper stores it; the assistant parses it.
//!
//! A report is a series of `TEXT NUL KIND NUL` records.

use std::collections::{HashSet, VecDeque};

use serde::{Deserialize, Serialize};

/// Larger than any environment that the kernel would pass to a program.
const REPORT_BYTES: usize = 4 * 1024 * 1024;
const FORMER_BYTES: usize = 256 * 1024;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reports {
    /// The shell's listing of its exported variables, one a line.
    pub(super) exports: String,
    /// Lines of earlier listings, since a secret that direnv has unset may still be in the output.
    pub(super) former: VecDeque<String>,
    /// The other records of the last full description, with their kinds.
    pub(super) description: Vec<(u8, String)>,
}

#[derive(Default)]
pub struct ReportReader {
    unread: Vec<u8>,
    /// The description that is arriving.
    records: Vec<(u8, String)>,
    reports: Reports,
    changed: bool,
    described: bool,
}

impl ReportReader {
    pub fn feed(&mut self, bytes: &[u8]) {
        if self.unread.len() > REPORT_BYTES {
            self.unread.clear();
        }
        self.unread.extend_from_slice(bytes);
        if !bytes.contains(&0) {
            return;
        }
        let (unread, mut start) = (std::mem::take(&mut self.unread), 0);
        while let Some(length) = memchr::memchr(0, &unread[start..])
            && let Some(&[kind, 0]) = unread.get(start + length + 1..start + length + 3)
        {
            self.record(kind, String::from_utf8_lossy(&unread[start..start + length]).into_owned());
            start += length + 3;
        }
        self.unread = unread[start..].to_vec();
    }

    fn record(&mut self, kind: u8, text: String) {
        if kind == b'e' {
            self.records.clear();
            return self.replace_exports(text);
        }
        self.records.push((kind, text));
        if kind == b'b' {
            self.reports.description = std::mem::take(&mut self.records);
            (self.changed, self.described) = (true, true);
        }
    }

    fn replace_exports(&mut self, exports: String) {
        if exports == self.reports.exports {
            return;
        }
        let former = &mut self.reports.former;
        let kept: HashSet<_> = exports.lines().collect();
        for line in self.reports.exports.lines().filter(|line| !kept.contains(line)) {
            if !former.iter().any(|known| known == line) {
                former.push_back(line.to_owned());
            }
        }
        let mut held: usize = former.iter().map(String::len).sum();
        while held > FORMER_BYTES {
            held -= former.pop_front().map_or(held, |line| line.len());
        }
        (self.reports.exports, self.changed) = (exports, true);
    }

    /// Whether a full description has arrived since this was last asked.
    pub fn take_described(&mut self) -> bool {
        std::mem::take(&mut self.described)
    }

    /// The reports, if they have changed since they were last taken or `always`.
    pub fn take(&mut self, always: bool) -> Option<Reports> {
        (std::mem::take(&mut self.changed) || always).then(|| self.reports.clone())
    }
}
