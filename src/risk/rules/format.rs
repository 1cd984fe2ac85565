//! The lines of one section, parsed.

use std::collections::HashSet;

use super::pattern::Pattern;
use crate::risk::verdict::Level;

/// What the rules know about one program or subcommand.
#[derive(Default)]
pub struct Program {
    /// The first name in its heading, under which its subcommands are filed.
    pub name: String,
    pub style: Style,
    /// Options that take a value.
    pub values: HashSet<String>,
    /// Options that take a value only when it is attached, as in `-i.bak`.
    pub attached: HashSet<String>,
    /// Every option that the section mentions.
    pub known: HashSet<String>,
    pub effects: Vec<Effect>,
    pub rules: Vec<Rule>,
}

#[derive(Default)]
pub struct Style {
    /// Options end at the first operand.
    pub ordered: bool,
    /// Options end at the second operand, as after ssh's destination.
    pub destination: bool,
    /// `-name` is one option, and the same as `--name`.
    pub words: bool,
    /// The first argument is a cluster of options even without a dash, as for tar.
    pub dashless: bool,
    /// Operands match whatever their letter case.
    pub caseless: bool,
    /// `--help` after any subcommand only prints help.
    pub help: bool,
    pub privileged: bool,
    /// Inner commands run on another host or in a container.
    pub elsewhere: bool,
}

pub struct Rule {
    pub level: Level,
    pub pattern: Pattern,
    pub reason: String,
}

/// Something that a program does with some of its arguments.
pub struct Effect {
    pub action: Action,
    pub selectors: Vec<Selector>,
    pub condition: Pattern,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Writes,
    Appends,
    Edits,
    Wipes,
    Deletes,
    Copies,
    Adds,
    Hits,
    Shows,
    Enters,
    Within,
    Sets,
    Evaluates,
    Runs,
    Xargs,
    Find,
    Shell,
    Zsh,
    Fish,
    Script,
    Code,
    Postgres,
    Mysql,
    Sqlite,
    Sql,
    Mongo,
    Redis,
    Sed,
    Awk,
    Host,
    Queries,
    Fetches,
    Kubernetes,
    Cloud,
    Discards,
    Reverts,
    Cleans,
}

pub enum Selector {
    /// The values of these options.
    Flags(Vec<String>),
    /// Operands from one position (counted from 1) to another, or to the end.
    Operands(usize, Option<usize>),
    Last,
    /// What follows `key=` in operands.
    Keyed(String),
    /// Standard input.
    Input,
    /// Arguments that look like a URL or `host:path`.
    Addresses,
    /// Operands after `--`.
    AfterDashes,
    /// An environment variable that the line sets.
    Variable(String),
}

type Problem = (usize, String);

impl Program {
    pub fn parse<'a>(
        name: &str,
        lines: impl Iterator<Item = (usize, &'a str)>,
    ) -> Result<Self, Problem> {
        let mut program = Self { name: name.to_owned(), ..Self::default() };
        for (number, line) in lines {
            program.add(line).map_err(|problem| (number, problem))?;
        }
        Ok(program)
    }

    fn add(&mut self, line: &str) -> Result<(), String> {
        let (line, reason) = line.split_once(" : ").unwrap_or((line, ""));
        let (keyword, rest) = line.split_once(' ').unwrap_or((line, ""));
        let level = match keyword.to_ascii_lowercase().as_str() {
            "read" => Level::Read,
            "low" => Level::Low,
            "ask" => Level::Ask,
            "high" => Level::High,
            keyword => return self.declare(keyword, rest),
        };
        if reason.is_empty() {
            return Err("a rule needs a reason, after ` : `".to_owned());
        }
        let pattern = self.pattern(rest)?;
        self.rules.push(Rule { level, pattern, reason: reason.to_owned() });
        Ok(())
    }

    fn declare(&mut self, keyword: &str, rest: &str) -> Result<(), String> {
        let words = rest.split_whitespace();
        match keyword {
            "values" | "attached" | "switches" => {
                if let Some(word) = words.clone().find(|word| !word.starts_with('-')) {
                    return Err(format!("{word:?} is not an option"));
                }
                let options = words.map(str::to_owned);
                self.known.extend(options.clone());
                match keyword {
                    "values" => self.values.extend(options),
                    "attached" => self.attached.extend(options),
                    _ => {}
                }
            }
            "style" => words.into_iter().try_for_each(|word| self.style.set(word))?,
            "use" => {
                let position = super::position(rest).ok_or(format!("no built-in [{rest}]"))?;
                super::section(position).1.try_for_each(|line| self.add(line))?;
            }
            _ => self.add_effect(keyword, rest)?,
        }
        Ok(())
    }

    fn add_effect(&mut self, keyword: &str, rest: &str) -> Result<(), String> {
        let name = serde::de::value::StrDeserializer::<serde::de::value::Error>::new(keyword);
        let action = serde::Deserialize::deserialize(name)
            .map_err(|_| format!("{keyword:?} is not a tier, a declaration or an effect"))?;
        let (selectors, condition) = rest
            .split_once(" if ")
            .or_else(|| Some(("", rest.strip_prefix("if ")?)))
            .unwrap_or((rest, ""));
        let selectors = selectors.split_whitespace().map(Selector::parse);
        let selectors = selectors.collect::<Result<Vec<_>, _>>()?;
        for selector in &selectors {
            if let Selector::Flags(flags) = selector {
                self.known.extend(flags.iter().cloned());
                let needs_value = flags.iter().filter(|flag| !self.attached.contains(*flag));
                self.values.extend(needs_value.cloned());
            }
        }
        let condition = self.pattern(condition)?;
        self.effects.push(Effect { action, selectors, condition });
        Ok(())
    }

    fn pattern(&mut self, text: &str) -> Result<Pattern, String> {
        let pattern = Pattern::parse(text)?;
        self.known.extend(pattern.flags().cloned());
        let needs_value = pattern.valued_flags().filter(|flag| !self.attached.contains(*flag));
        self.values.extend(needs_value.cloned());
        Ok(pattern)
    }
}

impl Style {
    fn set(&mut self, word: &str) -> Result<(), String> {
        *match word {
            "ordered" => &mut self.ordered,
            "destination" => &mut self.destination,
            "words" => &mut self.words,
            "dashless" => &mut self.dashless,
            "caseless" => &mut self.caseless,
            "help" => &mut self.help,
            "privileged" => &mut self.privileged,
            "elsewhere" => &mut self.elsewhere,
            _ => return Err(format!("{word:?} is not a style")),
        } = true;
        Ok(())
    }
}

impl Selector {
    fn parse(word: &str) -> Result<Self, String> {
        let position = |text: &str| {
            let position = text.parse().ok().filter(|&position| position > 0);
            position.ok_or(format!("{word:?} selects no argument"))
        };
        Ok(match word {
            "last" => Self::Last,
            "input" => Self::Input,
            "addresses" => Self::Addresses,
            "--" => Self::AfterDashes,
            _ if word.starts_with('$') => Self::Variable(word[1..].to_owned()),
            _ if word.starts_with('-') => Self::Flags(word.split('|').map(str::to_owned).collect()),
            _ if word.ends_with('=') => Self::Keyed(word.to_owned()),
            _ => match word.strip_suffix("..") {
                Some(first) => Self::Operands(position(first)?, None),
                None => Self::Operands(position(word)?, Some(position(word)?)),
            },
        })
    }
}
