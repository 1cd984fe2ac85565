//! What config.toml can say. docs/settings.md describes each key.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::{Hotkey, McpServer, ProviderTable, ServerName};
use crate::redact::Custom;

#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub shell: Option<String>,
    pub hotkey: Hotkey,
    pub mode: Mode,
    pub run_read_only: bool,
    pub step_limit: u32,
    pub language: Option<String>,
    pub beginner: bool,
    pub lock_badge: bool,
    pub save_conversations: bool,
    pub keep_days: u32,
    pub policy: Policy,
    pub privacy: Privacy,
    pub redact: Custom,
    pub mcp: BTreeMap<ServerName, McpServer>,
    #[serde(skip)]
    pub providers: ProviderTable,
}

impl Settings {
    pub(super) const KEYS: &[&str] = &[
        "shell",
        "hotkey",
        "mode",
        "run_read_only",
        "step_limit",
        "language",
        "beginner",
        "lock_badge",
        "save_conversations",
        "keep_days",
        "policy",
        "privacy",
        "redact",
        "mcp",
    ];
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            shell: None,
            hotkey: Hotkey::default(),
            mode: Mode::Interactive,
            run_read_only: false,
            step_limit: 20,
            language: None,
            beginner: false,
            lock_badge: true,
            save_conversations: true,
            keep_days: 90,
            policy: Policy::default(),
            privacy: Privacy::default(),
            redact: Custom::default(),
            mcp: BTreeMap::new(),
            providers: ProviderTable::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub enum Mode {
    #[default]
    Interactive,
    Plan,
    Autopilot,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::Interactive, Self::Plan, Self::Autopilot];

    pub fn next(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()]
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Interactive => "interactive",
            Self::Plan => "plan",
            Self::Autopilot => "autopilot",
        }
    }
}

impl TryFrom<String> for Mode {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let found =
            Self::ALL.into_iter().find(|mode| mode.name().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| format!("{name:?} is not a mode; use interactive, plan or autopilot"))
    }
}

/// A name with `*` and `?` wildcards, matched without regard to letter case.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Glob(glob::Pattern);

impl TryFrom<String> for Glob {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        glob::Pattern::new(&text).map(Self).map_err(|error| format!("in {text:?}, {}", error.msg))
    }
}

impl Glob {
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0
            .matches_with(text, glob::MatchOptions { case_sensitive: false, ..Default::default() })
    }
}

/// A program and words that follow it, in this order but not necessarily side by side.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct CommandPattern {
    pub text: String,
    words: Vec<Glob>,
}

impl TryFrom<String> for CommandPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut words =
            shell_words::split(&text).map_err(|error| format!("in {text:?}, {error}"))?;
        let program = words.first_mut().ok_or("a pattern cannot be empty")?;
        *program = program.rsplit('/').next().unwrap_or_default().to_owned();
        // A last `*` stands for "whatever follows", which may be nothing.
        if words.len() > 1 {
            words.pop_if(|word| word == "*");
        }
        Ok(Self { words: words.into_iter().map(Glob::try_from).collect::<Result<_, _>>()?, text })
    }
}

impl CommandPattern {
    pub fn matches(&self, words: &[String]) -> bool {
        let mut words = words.iter();
        words.next().is_some_and(|program| self.words[0].matches(program))
            && self.words[1..].iter().all(|pattern| words.any(|word| pattern.matches(word)))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    pub low: Vec<CommandPattern>,
    pub high: Vec<CommandPattern>,
    pub forbid: Vec<CommandPattern>,
    /// Hosts, Kubernetes contexts and namespaces, and cloud profiles.
    pub production: Vec<Glob>,
    /// MCP tools, as `server/tool`.
    trust_tools: Vec<Glob>,
    forbid_tools: Vec<Glob>,
}

impl Policy {
    pub fn trusts_tool(&self, id: &str) -> bool {
        self.trust_tools.iter().any(|pattern| pattern.matches(id))
    }

    pub fn forbids_tool(&self, id: &str) -> bool {
        self.forbid_tools.iter().any(|pattern| pattern.matches(id))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Privacy {
    hosts: Vec<Glob>,
    directories: Vec<Glob>,
}

impl Privacy {
    pub fn covers_host(&self, host: &str) -> bool {
        self.hosts.iter().any(|pattern| pattern.matches(host))
    }

    /// Whether a command names a private host, as `host`, `user@host` or `host:path`.
    pub fn covers_command(&self, command: &str) -> bool {
        let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
        command.split(|c| !is_in_name(c)).any(|word| !word.is_empty() && self.covers_host(word))
    }

    /// Whether `path`, as given or with its links resolved, lies in a private directory.
    pub fn covers_path(&self, path: &Path) -> bool {
        if self.directories.is_empty() {
            return false;
        }
        let home = std::env::home_dir().unwrap_or_default();
        let resolved = path.canonicalize().unwrap_or_default();
        let is_named = |name: &str| {
            let matches = |glob: &Glob| glob.matches(name) || glob.matches(&format!("{name}/"));
            self.directories.iter().any(matches)
        };
        path.ancestors().chain(resolved.ancestors()).any(|folder| {
            let from_home = folder.strip_prefix(&home).map(|rest| Path::new("~").join(rest));
            is_named(&folder.to_string_lossy())
                || from_home.is_ok_and(|p| is_named(&p.to_string_lossy()))
        })
    }
}
