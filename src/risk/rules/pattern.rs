//! Conditions on a call's options and operands.
//!
//! An expansion can leave a condition undecided. A Read-only rule needs a certain match, and no rule above it
//! that might have matched.

use super::options::{Call, Flag};
use super::wildcard;
use crate::risk::argument::Argument;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    No,
    Maybe,
    Yes,
}

impl Truth {
    fn from(certain: bool, possible: bool) -> Self {
        match (certain, possible) {
            (true, _) => Self::Yes,
            (_, true) => Self::Maybe,
            _ => Self::No,
        }
    }
}

/// Terms that must all hold; each may be negated.
pub struct Pattern(Vec<(Term, bool)>);

enum Term {
    /// The operand at this position.
    Operand(usize, Choices),
    AnyOperand(Choices),
    /// There are no more than this many operands.
    End(usize),
    Flag(Vec<String>, Option<Choices>),
    /// There are no options but these, and those that the pattern requires.
    Only(Vec<String>),
    /// Some argument holds a variable with such a name.
    Variable(Choices),
    FedData,
    FedText,
    Nested,
    /// Something follows `--`.
    Dashes,
}

/// Wildcards and names of lists, between bars.
struct Choices(String);

impl Choices {
    fn parse(text: &str) -> Result<Self, String> {
        let missing = |choice: &&str| is_list(choice) && super::position(choice).is_none();
        match text.split('|').find(missing) {
            Some(list) => Err(format!("there is no list {list}")),
            None => Ok(Self(text.to_owned())),
        }
    }

    fn contains(&self, text: &str) -> bool {
        self.0.split('|').any(|choice| match is_list(choice) {
            true => super::listed(choice, text),
            false => wildcard::matches(choice, text),
        })
    }

    fn test(&self, argument: &Argument, caseless: bool) -> Truth {
        let fold = |text: &str| if caseless { text.to_ascii_lowercase() } else { text.to_owned() };
        let certain = match caseless {
            true => self.contains(&fold(&argument.text)),
            false => self.contains(&argument.text),
        };
        let possible = !argument.is_literal() && {
            let splits = argument.dynamic && argument.many;
            let prefix = if splits { String::new() } else { fold(argument.known_prefix()) };
            self.0
                .split('|')
                .any(|choice| is_list(choice) || wildcard::could_match(choice, &prefix))
        };
        Truth::from(certain, possible)
    }
}

fn is_list(choice: &str) -> bool {
    choice.strip_prefix('@').is_some_and(|name| name.starts_with(char::is_alphabetic))
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut terms = Vec::new();
        let mut position = 0;
        let mut words = text.split_whitespace();
        while let Some(word) = words.next() {
            let (word, negated) = word.strip_prefix('!').map_or((word, false), |word| (word, true));
            let term = match word {
                "only" => {
                    let required = flags(&terms).cloned();
                    Term::Only(words.by_ref().map(str::to_owned).chain(required).collect())
                }
                "." => Term::End(position),
                "<" => Term::FedData,
                "<<" => Term::FedText,
                "(nested)" => Term::Nested,
                "--" => Term::Dashes,
                _ if word.starts_with('-') && word.len() > 1 => {
                    let (names, value) =
                        word.split_once('=').map_or((word, None), |(n, v)| (n, Some(v)));
                    let names = names.split('|').map(str::to_owned).collect();
                    Term::Flag(names, value.map(Choices::parse).transpose()?)
                }
                _ if word.starts_with('~') => Term::AnyOperand(Choices::parse(&word[1..])?),
                _ if word.starts_with('$') => Term::Variable(Choices::parse(&word[1..])?),
                _ => {
                    position += 1;
                    Term::Operand(position - 1, Choices::parse(word)?)
                }
            };
            terms.push((term, negated));
        }
        Ok(Self(terms))
    }

    pub fn flags(&self) -> impl Iterator<Item = &String> {
        flags(&self.0)
    }

    /// Whether it spells out `verb` as a first operand.
    pub fn names_verb(&self, verb: &str) -> bool {
        self.0.iter().any(|(term, _)| {
            matches!(term, Term::Operand(0, choices) if choices.0.split('|').any(|choice| choice == verb))
        })
    }

    /// The options whose values it tests.
    pub fn valued_flags(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flat_map(|(term, _)| match term {
            Term::Flag(names, Some(_)) => names.as_slice(),
            _ => &[],
        })
    }

    /// Whether it asks for an option and no operand, and so holds for every subcommand.
    pub fn is_about_options(&self) -> bool {
        self.0.iter().all(|(term, _)| matches!(term, Term::Flag(..)))
            && self.0.iter().any(|(_, negated)| !negated)
    }

    /// With `proof`, only what is beyond doubt counts as a match.
    pub fn test(&self, call: &Call, proof: bool) -> Truth {
        let mut result = Truth::Yes;
        for (term, negated) in &self.0 {
            let truth = match (term.test(call, proof != *negated), negated) {
                (Truth::Yes, true) => Truth::No,
                (Truth::No, true) => Truth::Yes,
                (truth, _) => truth,
            };
            result = result.min(truth);
            if result == Truth::No {
                break;
            }
        }
        result
    }

    /// Whether it holds if no expansion adds anything unforeseen.
    pub fn holds_as_written(&self, call: &Call) -> bool {
        self.0.iter().all(|(term, negated)| {
            let holds = match term {
                Term::End(count) => call.operands.len() <= *count,
                _ => term.test(call, false) == Truth::Yes,
            };
            holds != *negated
        })
    }

    /// The words of the call that made it match.
    pub fn matched_words<'a>(&'a self, call: &'a Call) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(|(_, negated)| !negated).filter_map(|(term, _)| match term {
            Term::Operand(position, choices) if choices.0 != "*" => {
                Some(call.operands.get(*position)?.argument.text.as_str())
            }
            Term::Flag(names, _) => Some(call.find(names).next()?.name.as_str()),
            _ => None,
        })
    }
}

fn flags(terms: &[(Term, bool)]) -> impl Iterator<Item = &String> {
    terms.iter().flat_map(|(term, _)| match term {
        Term::Flag(names, _) | Term::Only(names) => names.as_slice(),
        _ => &[],
    })
}

impl Term {
    fn test(&self, call: &Call, proof: bool) -> Truth {
        let caseless = call.program.style.caseless;
        let operands = &call.operands;
        let spreads = |count: usize| operands.iter().take(count).any(|o| o.argument.many);
        match self {
            Self::Operand(position, choices) => {
                let Some(operand) = operands.get(*position) else {
                    return Truth::from(false, spreads(*position));
                };
                let truth = choices.test(operand.argument, caseless);
                if choices.0 == "*" {
                    return truth;
                }
                let unsure = spreads(*position)
                    || operands[..=*position].iter().any(|operand| operand.doubtful);
                match truth {
                    Truth::Yes if proof && (unsure || !operand.argument.is_literal()) => {
                        Truth::Maybe
                    }
                    Truth::No if spreads(*position) => Truth::Maybe,
                    _ => truth,
                }
            }
            Self::AnyOperand(choices) => {
                // An unknown option may take several values, so all that follows one is in doubt.
                let sure = operands
                    .iter()
                    .position(|operand| proof && operand.doubtful)
                    .unwrap_or(usize::MAX);
                let truths = operands.iter().enumerate().map(|(position, operand)| {
                    let limit = if position < sure { Truth::Yes } else { Truth::Maybe };
                    choices.test(operand.argument, caseless).min(limit)
                });
                truths.max().unwrap_or(Truth::No)
            }
            Self::End(count) if operands.len() > *count => Truth::No,
            Self::End(count) => {
                let spills = call.flags.iter().any(|f| f.value.as_ref().is_some_and(|v| v.many));
                Truth::from(!spreads(*count) && !spills, true)
            }
            Self::Flag(names, value) if proof => proves_flag(call, names, value.as_ref()),
            Self::Flag(names, value) => {
                let truths = call.find(names).map(|flag| match flag.swallowed {
                    true => Truth::Maybe,
                    false => value_truth(flag, value.as_ref()),
                });
                truths.max().unwrap_or(Truth::No).max(Truth::from(false, call.open))
            }
            Self::Only(allowed) => {
                let is_number = |flag: &Flag| flag.name[1..].bytes().all(|b| b.is_ascii_digit());
                let mut flags = call.flags.iter().filter(|flag| !flag.swallowed);
                let all = flags.all(|flag| allowed.contains(&flag.name) || is_number(flag));
                Truth::from(all && !call.open, all)
            }
            Self::Variable(choices) => {
                let mut names = call.arguments.iter().flat_map(|argument| &argument.variables);
                Truth::from(names.any(|name| choices.contains(&name.to_ascii_uppercase())), false)
            }
            Self::Dashes => {
                Truth::from(call.arguments.iter().rev().skip(1).any(|a| a.text == "--"), call.open)
            }
            Self::FedData => Truth::from(call.setting.fed_data, false),
            Self::FedText => Truth::from(call.setting.fed_text, false),
            Self::Nested => Truth::from(call.setting.nested, false),
        }
    }
}

fn value_truth(flag: &Flag, wanted: Option<&Choices>) -> Truth {
    match (wanted, &flag.value) {
        (None, _) => Truth::Yes,
        (Some(choices), Some(value)) => choices.test(value, true),
        (Some(_), None) => Truth::No,
    }
}

/// Whether an option is certainly in force: spelled out, and neither switched off nor overridden.
fn proves_flag(call: &Call, names: &[String], wanted: Option<&Choices>) -> Truth {
    let holds = |flag: &Flag| {
        let takes_value =
            call.program.values.contains(&flag.name) || call.program.attached.contains(&flag.name);
        let switched = wanted.is_none() && flag.value.is_some() && !takes_value;
        let unknown = wanted.is_some() && flag.value.as_ref().is_some_and(|v| !v.is_literal());
        names.contains(&flag.name)
            && !(flag.doubtful || switched || unknown)
            && value_truth(flag, wanted) == Truth::Yes
    };
    let cancels = |flag: &Flag| {
        let negated = flag.name.strip_prefix("--no-");
        negated.is_some_and(|off| names.iter().any(|n| n.trim_start_matches('-').starts_with(off)))
    };
    let present = call.find(names).next().is_some();
    let certain = present && call.find(names).all(holds) && !call.flags.iter().any(cancels);
    let possible = call.find(names).any(|flag| value_truth(flag, wanted) != Truth::No);
    Truth::from(certain && !call.open, possible || call.open)
}
