//! What a High risk command would hit, found without running it and within a time limit.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::risk::Impact;
use crate::shell::Files;
use crate::text;

/// A card must not feel slow, whatever the size of the tree.
const COUNT_TIME: Duration = Duration::from_millis(600);
const TOTAL_TIME: Duration = Duration::from_millis(1500);
const MOST_IMPACTS: usize = 8;
const MOST_NAMES: usize = 4;

pub async fn preview(impacts: &[Impact], files: &Files<'_>) -> Vec<String> {
    let (start, mut lines) = (Instant::now(), Vec::new());
    let local: Vec<_> = impacts
        .iter()
        .filter(|i| matches!(i, Impact::Files { .. } | Impact::GitChanges { .. }))
        .collect();
    let look = async {
        for impact in local.iter().take(MOST_IMPACTS) {
            lines.extend(match impact {
                Impact::Files { path, glob } => {
                    describe_files(path, *glob, files, start + COUNT_TIME).await
                }
                Impact::GitChanges { directory, untracked, ignored, paths } => {
                    let directory = files.resolve(directory.as_deref().unwrap_or("."));
                    describe_changes(&directory, *untracked, *ignored, paths, files).await
                }
                _ => None,
            });
        }
    };
    if tokio::time::timeout(TOTAL_TIME, look).await.is_err() {
        lines.push("the rest could not be counted in time".into());
    } else if local.len() > MOST_IMPACTS {
        lines.push(format!("and {} more", local.len() - MOST_IMPACTS));
    }
    lines
}

#[derive(Default)]
struct Count {
    roots: Vec<PathBuf>,
    files: Vec<PathBuf>,
    bytes: u64,
    is_partial: bool,
}

/// Links are counted, never followed.
fn count(roots: impl Iterator<Item = PathBuf>, deadline: Instant) -> Count {
    let mut count = Count::default();
    for root in roots {
        let root =
            match (root.parent().and_then(|parent| parent.canonicalize().ok()), root.file_name()) {
                (Some(parent), Some(name)) if !root.as_os_str().as_bytes().ends_with(b"/") => {
                    parent.join(name)
                }
                _ => root.canonicalize().unwrap_or(root),
            };
        let mut pending = vec![root.clone()];
        count.roots.extend(root.symlink_metadata().is_ok().then_some(root));
        while let Some(path) = pending.pop() {
            if Instant::now() > deadline {
                return Count { is_partial: true, ..count };
            }
            match path.symlink_metadata() {
                Ok(found) if found.is_dir() => match path.read_dir() {
                    Ok(entries) => pending.extend(entries.flatten().map(|entry| entry.path())),
                    Err(_) => count.is_partial = true,
                },
                Ok(found) => {
                    count.bytes += found.len();
                    count.files.push(path);
                }
                Err(error) => count.is_partial |= error.kind() != std::io::ErrorKind::NotFound,
            }
        }
    }
    count
}

async fn describe_files(
    written: &str,
    is_glob: bool,
    files: &Files<'_>,
    deadline: Instant,
) -> Option<String> {
    let path = files.resolve(written);
    let escaped = glob::Pattern::escape(&files.directory.to_string_lossy());
    let pattern = Files { directory: escaped.as_ref(), ..*files }.resolve(written);
    let counting = tokio::task::spawn_blocking(move || {
        let options =
            glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        match glob::glob_with(&pattern.to_string_lossy(), options).ok().filter(|_| is_glob) {
            Some(matches) => count(matches.flatten(), deadline),
            None => count([path].into_iter(), deadline),
        }
    });
    let count = counting.await.ok()?;
    let Some(first) = count.roots.first() else {
        return Some(format!(
            "{written}: {}",
            if count.is_partial { "cannot be looked at" } else { "nothing there" }
        ));
    };
    let folder = if first.is_dir() && count.roots.len() == 1 { first } else { first.parent()? };
    let safe = committed(folder, &count.roots, files).await;
    let lost = count.files.iter().filter(|file| !safe.contains(*file)).count();
    let least = if count.is_partial { "at least " } else { "" };
    let (number, size) = (text::count(count.files.len(), "file"), text::size(count.bytes));
    Some(format!("{written}: {least}{number}, {size}; git could not bring back {lost}"))
}

/// The files under `folder` whose present content git holds, in a repository that is not hit too.
async fn committed(folder: &Path, hit: &[PathBuf], files: &Files<'_>) -> HashSet<PathBuf> {
    let repository = folder.ancestors().map(|folder| folder.join(".git")).find(|git| git.exists());
    if repository.is_none_or(|git| hit.iter().any(|root| git.starts_with(root))) {
        return HashSet::new();
    }
    let tracked = git(folder, &["ls-files", "-z"], &[], files).await;
    let Some(changed) = git(folder, &["ls-files", "-z", "--modified"], &[], files).await else {
        return HashSet::new();
    };
    let changed: HashSet<_> = changed.into_iter().collect();
    tracked
        .into_iter()
        .flatten()
        .filter(|name| !changed.contains(name))
        .map(|name| folder.join(name))
        .collect()
}

async fn describe_changes(
    folder: &Path,
    untracked: bool,
    ignored: bool,
    paths: &[String],
    files: &Files<'_>,
) -> Option<String> {
    let (what, arguments): (_, &[_]) = match (untracked, ignored) {
        (true, true) => ("untracked or ignored file", &["ls-files", "-z", "--others"]),
        (false, true) => {
            ("ignored file", &["ls-files", "-z", "--others", "--ignored", "--exclude-standard"])
        }
        (true, false) => ("untracked file", &["ls-files", "-z", "--others", "--exclude-standard"]),
        (false, false) => ("changed file", &["diff", "-z", "--name-only", "--no-ext-diff", "HEAD"]),
    };
    let names = git(folder, arguments, paths, files).await?;
    let mut shown: Vec<_> =
        names.iter().take(MOST_NAMES).map(|name| name.to_string_lossy()).collect();
    shown.extend((names.len() > MOST_NAMES).then_some("…".into()));
    Some(match names.len() {
        0 => format!("no {what}s would be lost"),
        number => {
            format!("uncommitted work in {}: {}", text::count(number, what), shown.join(", "))
        }
    })
}

async fn git(
    folder: &Path,
    arguments: &[&str],
    paths: &[String],
    files: &Files<'_>,
) -> Option<Vec<PathBuf>> {
    let mut git = tokio::process::Command::new("git");
    // Looking must neither lock the index nor start a repository's monitor program.
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false"])
        .args(arguments)
        .arg("--")
        .args(paths);
    git.current_dir(folder)
        .env_clear()
        .envs(&files.shell.exports)
        .stdin(Stdio::null())
        .kill_on_drop(true);
    let listing = git.output().await.ok().filter(|output| output.status.success())?.stdout;
    let names = listing.split(|&byte| byte == 0).filter(|name| !name.is_empty());
    Some(names.map(|name| OsStr::from_bytes(name).into()).collect())
}
