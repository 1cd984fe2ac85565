//! Checks that nobody else can read whysh's state or write its settings.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use nix::unistd::{AccessFlags, access, getegid, geteuid};
use walkdir::WalkDir;

use super::{Finding, Report};
use crate::config;

/// Reaches rules/*.rules, keys/* and mcp/*.log.
const DEPTH: usize = 2;

pub fn check(report: &mut Report) -> io::Result<()> {
    let (state, mut settings) = (config::state_dir(), config::file_path());
    settings.pop();
    let faults = [unwritable(&state), first_in(&state, readable), first_in(&settings, writable)];
    if faults.iter().all(Option::is_none) {
        let detail = format!("only you can read {} or change the settings", state.display());
        return report.add("permissions", Finding::ok(detail));
    }
    faults.into_iter().flatten().try_for_each(|fault| report.add("permissions", fault))
}

fn quoted(path: &Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into_owned()
}

/// The first fault in a folder, with a fix for the whole of it. Links are followed, as whysh does.
fn first_in(folder: &Path, fault: fn(&Path, &Path) -> Option<Finding>) -> Option<Finding> {
    let entries = WalkDir::new(folder).follow_links(true).max_depth(DEPTH).into_iter();
    entries.flatten().find_map(|entry| {
        let is_behind_link = entry.path().ancestors().take(entry.depth()).any(Path::is_symlink);
        fault(entry.path(), if is_behind_link { entry.path() } else { folder })
    })
}

fn foreign(path: &Path, top: &Path) -> Finding {
    let fix = format!("sudo chown -RH {} {}", geteuid(), quoted(top));
    Finding::fail(format!("{} belongs to another user", path.display()), fix)
}

fn readable(path: &Path, top: &Path) -> Option<Finding> {
    let file = path.metadata().ok()?;
    if file.uid() != geteuid().as_raw() {
        return Some(foreign(path, top));
    }
    let fix = format!("chmod -R go= {}", quoted(top));
    (file.mode() & 0o077 != 0)
        .then(|| Finding::fail(format!("{} is open to other users", path.display()), fix))
}

/// Whoever can write the settings can name a program for whysh to run.
fn writable(path: &Path, top: &Path) -> Option<Finding> {
    let file = path.metadata().ok()?;
    if ![0, geteuid().as_raw()].contains(&file.uid()) {
        return Some(foreign(path, top));
    }
    // Many systems give each user a group of the same number, and let it write everything.
    let is_own_group = file.gid() == getegid().as_raw() && file.gid() == file.uid();
    let fix = format!("chmod -R go-w {}", quoted(top));
    (file.mode() & if is_own_group { 0o002 } else { 0o022 } != 0)
        .then(|| Finding::fail(format!("other users can change {}", path.display()), fix))
}

fn unwritable(state: &Path) -> Option<Finding> {
    let nearest = state.ancestors().find(|path| path.exists())?;
    let is_usable = nearest.is_dir() && access(nearest, AccessFlags::W_OK).is_ok();
    let detail = format!("nothing can be saved in {}", nearest.display());
    let fix = "Make it a folder that you can write to, or set XDG_STATE_HOME to one.";
    (!is_usable).then(|| Finding::fail(detail, fix))
}
