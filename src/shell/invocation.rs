//! What a shell's own arguments ask of it.

use std::ffi::OsString;

use crate::risk::Dialect;

#[derive(Debug, Default, PartialEq)]
pub struct Invocation {
    /// The shell will show a prompt, rather than run a command or a script.
    pub interactive: bool,
    /// A flag keeps the shell from reading the file that integration is loaded through.
    pub sealed: bool,
    pub login: bool,
    pub no_profile: bool,
    pub no_rc: bool,
    pub rc_file: Option<OsString>,
}

struct Flags {
    takes_value: &'static [&'static str],
    /// Short flags that take the next word, also at the end of a cluster.
    short_takes_value: &'static str,
    seals: &'static [&'static str],
    short_seals: &'static str,
}

fn flags(dialect: Option<Dialect>) -> Flags {
    match dialect {
        Some(Dialect::Bash) | None => Flags {
            takes_value: &["--rcfile", "--init-file"],
            short_takes_value: "oO",
            seals: &["--posix", "--restricted", "--noediting", "posix", "privileged"],
            short_seals: "rp",
        },
        Some(Dialect::Zsh) => Flags {
            takes_value: &["--emulate"],
            short_takes_value: "o",
            seals: &["--no-rcs", "--norcs", "--emulate", "--restricted", "norcs", "no_rcs"],
            short_seals: "frp",
        },
        Some(Dialect::Fish) => Flags {
            takes_value: &["--init-command", "--debug", "--debug-output", "--features"],
            short_takes_value: "Cdfop",
            seals: &[],
            short_seals: "",
        },
    }
}

impl Invocation {
    pub fn read(dialect: Option<Dialect>, arguments: &[OsString]) -> Self {
        let flags = flags(dialect);
        let mut found = Self { interactive: true, ..Self::default() };
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            let word = &*argument.to_string_lossy();
            let cluster = word.strip_prefix(['-', '+']).filter(|_| !word.starts_with("--"));
            let has = |letters: &str| cluster.is_some_and(|c| c.contains(|c| letters.contains(c)));
            let takes_value = flags.takes_value.contains(&word)
                || cluster.is_some_and(|c| c.ends_with(|c| flags.short_takes_value.contains(c)));
            let value = if takes_value { arguments.next() } else { None };
            let is_operand = cluster.is_none() && !word.starts_with("--");
            let prints = ["--help", "--version"].contains(&word);
            if is_operand || prints || has("c") || word.starts_with("--command") {
                found.interactive = false;
                break;
            }
            found.sealed |= has(flags.short_seals)
                || flags.seals.iter().any(|&seal| seal == word || value.is_some_and(|v| v == seal));
            found.login |= has("l") || word == "--login";
            found.no_profile |= word == "--noprofile";
            found.no_rc |= word == "--norc";
            if ["--rcfile", "--init-file"].contains(&word) {
                found.rc_file = value.cloned();
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_a_prompt_from_a_command() {
        let cases = [
            (Dialect::Bash, "", true, false),
            (Dialect::Bash, "-l -o vi --rcfile my.rc", true, false),
            (Dialect::Bash, "-lc true", false, false),
            (Dialect::Bash, "-x script.sh", false, false),
            (Dialect::Bash, "-o posix", true, true),
            (Dialect::Zsh, "-df", true, true),
            (Dialect::Fish, "-C greet -l", true, false),
            (Dialect::Fish, "--command=true", false, false),
        ];
        for (dialect, line, interactive, sealed) in cases {
            let arguments: Vec<_> = line.split_whitespace().map(OsString::from).collect();
            let found = Invocation::read(Some(dialect), &arguments);
            assert_eq!((found.interactive, found.sealed), (interactive, sealed), "{line}");
        }
    }
}
