//! What is known of the live shell: its variables, aliases and functions, and the files it sees.

use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::Reports;
use crate::risk::Facts;

#[derive(Clone, Default)]
pub struct Description {
    pub exports: HashMap<String, String>,
    /// Variables that are not exported, or no longer hold this value.
    pub other_variables: Vec<(String, String)>,
    /// What is typed at the prompt so far.
    pub line: String,
    is_live: bool,
    aliases: HashMap<String, String>,
    global_aliases: HashMap<String, String>,
    functions: HashSet<String>,
}

/// One line of a listing: bash's `declare -x A="b"`, zsh's `export A=b` or fish's `A b`.
fn variable(line: &str) -> Option<(String, String)> {
    let words = shell_words::split(&line.replacen("=$'", "='", 1)).ok()?;
    let (first, rest) = words.split_first()?;
    if !["declare", "export", "typeset"].contains(&first.as_str()) {
        return Some((first.clone(), rest.join(if first.ends_with("PATH") { ":" } else { " " })));
    }
    let at = rest.iter().position(|word| word.contains('='))?;
    let (name, value) = rest[at].split_once('=')?;
    // zsh lists PATH and its like as `export -T PATH path=( a b )`.
    match (value, &rest[..at], &rest[at + 1..]) {
        ("(", [.., tied], [values @ .., _]) => Some((tied.clone(), values.join(":"))),
        _ => Some((name.to_owned(), value.to_owned())),
    }
}

impl Description {
    /// For a shell that reports nothing: the environment that it was started with.
    pub fn inherited() -> Self {
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let exports = std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect();
        Self { exports, ..Self::default() }
    }

    pub fn parse(reports: &Reports) -> Self {
        let mut found = Self { is_live: true, ..Self::inherited() };
        if !reports.exports.is_empty() {
            found.other_variables.extend(found.exports.drain());
            found.exports.extend(reports.exports.lines().filter_map(variable));
        }
        found.other_variables.extend(reports.former.iter().filter_map(|line| variable(line)));
        for (kind, text) in &reports.description {
            let pair = || text.split_once('=').map(|(name, body)| (name.into(), body.into()));
            match kind {
                b'v' => found.other_variables.extend(text.lines().filter_map(variable)),
                b'a' => found.aliases.extend(pair()),
                b'g' => found.global_aliases.extend(pair()),
                b'f' => {
                    let names = text.lines().filter_map(|line| line.rsplit(' ').next());
                    found.functions.extend(names.map(String::from));
                }
                _ => found.line.clone_from(text),
            }
        }
        // These hold a command line, and would give its secrets a misleading name.
        found.exports.remove("READLINE_LINE");
        found
            .other_variables
            .retain(|(name, _)| !["READLINE_LINE", "BASH_COMMAND", "_"].contains(&name.as_str()));
        found
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        self.exports.get(name).cloned()
    }
}

/// The facts that a command is rated with, as seen from one directory.
pub struct Files<'a> {
    pub shell: &'a Description,
    pub directory: &'a Path,
}

impl Files<'_> {
    pub fn resolve(&self, path: &str) -> PathBuf {
        match (path.strip_prefix('~'), self.shell.exports.get("HOME")) {
            (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with('/') => {
                format!("{home}{rest}").into()
            }
            _ => self.directory.join(path),
        }
    }
}

impl Facts for Files<'_> {
    fn alias(&self, word: &str) -> Option<&str> {
        self.shell.aliases.get(word).map(String::as_str)
    }

    fn global_alias(&self, word: &str) -> Option<&str> {
        self.shell.global_aliases.get(word).map(String::as_str)
    }

    fn is_function(&self, word: &str) -> bool {
        self.shell.functions.contains(word)
    }

    /// whysh suspends that for each command that it puts at a live prompt.
    fn expands_history(&self) -> bool {
        !self.shell.is_live
    }

    fn exists(&self, path: &str) -> Option<bool> {
        if path.starts_with('~') && !path.starts_with("~/") {
            return None;
        }
        let found = self.resolve(path).metadata();
        let is_absent = |kind| matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory);
        found.map_or_else(|error| is_absent(error.kind()).then_some(false), |_| Some(true))
    }
}

/// A shell that nothing is known of, where any file outside /tmp may exist.
pub struct Elsewhere;

impl Facts for Elsewhere {
    fn exists(&self, path: &str) -> Option<bool> {
        (!path.starts_with("/tmp/")).then_some(true)
    }

    /// A command with a `!` is typed in escapes.
    fn expands_history(&self) -> bool {
        false
    }
}

#[cfg(test)]
mod tests {
    use super::super::ReportReader;
    use super::*;

    #[test]
    fn reads_each_shells_listing() {
        let cases = [
            (r#"declare -x A="b \"c\" \$d""#, "A", r#"b "c" $d"#),
            ("export A='b c'", "A", "b c"),
            ("export -T PATH path=( /bin '/a b' )", "PATH", "/bin:/a b"),
            ("PATH '/bin'  '/a b'", "PATH", "/bin:/a b"),
            ("A b=c", "A", "b=c"),
        ];
        for (line, name, value) in cases {
            assert_eq!(variable(line), Some((name.into(), value.into())), "{line}");
        }
    }

    #[test]
    fn remembers_a_variable_that_was_unset() {
        let mut reader = ReportReader::default();
        for byte in b"export A=1\nexport B=2\n\0e\0export B=2\n\0e\0l=ls -l\0a\0half\0b\0" {
            reader.feed(&[*byte]);
        }
        assert!(reader.take_described());
        let shell = Description::parse(&reader.take(false).unwrap());
        assert_eq!((shell.variable("A"), shell.variable("B")), (None, Some("2".into())));
        assert!(shell.other_variables.contains(&("A".into(), "1".into())));
        assert_eq!((shell.aliases["l"].as_str(), shell.line.as_str()), ("ls -l", "half"));
    }
}
