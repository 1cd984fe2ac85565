//! Who may say yes to what.

use super::{Card, Origin, Press};
use crate::config::{Mode, Settings};
use crate::risk::Tier;

pub const JUSTIFICATION_LENGTH: usize = 10;

/// Leave to run exactly this text, once, in the shell as it was when the card was rated.
#[derive(Debug)]
pub struct Approved {
    text: String,
    generation: u64,
    line: Option<String>,
    how: &'static str,
    justification: Option<String>,
}

impl Approved {
    fn new(card: &Card, how: &'static str, justification: Option<&str>) -> Option<Self> {
        let generation = card.generation.filter(|_| card.obstacle.is_none())?;
        let justification = justification.map(String::from);
        Some(Self {
            text: card.command().to_owned(),
            generation,
            line: card.line.clone(),
            how,
            justification,
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// The prompt that it is to be typed at, if that is not the wrapped shell's own.
    pub fn line(&self) -> Option<&str> {
        self.line.as_deref()
    }

    /// For the audit log.
    pub fn how(&self) -> &'static str {
        self.how
    }

    pub fn justification(&self) -> Option<&str> {
        self.justification.as_deref()
    }
}

#[derive(Debug)]
pub enum Decision {
    Run(Approved),
    Insert,
    Edit(String),
    Dismiss,
    /// The shell has changed, so the rating no longer holds.
    RateAgain,
    /// The terminal is now at another shell than the card was shown for.
    Moved,
    /// There is no shell to run it in; it has only been shown.
    Leave,
}

/// The standing approvals of one shell.
#[derive(Default)]
pub struct Gate {
    pub mode: Mode,
    pub runs_read_only: bool,
    step_limit: u32,
    unasked_steps: u32,
}

impl Gate {
    pub fn new(settings: &Settings) -> Self {
        let Settings { mode, run_read_only, step_limit, .. } = *settings;
        Self { mode, runs_read_only: run_read_only, step_limit, unasked_steps: 0 }
    }

    /// Choosing a mode anew also withdraws `a`'s standing approval.
    pub fn switch(&mut self, mode: Mode) {
        self.runs_read_only &= mode != self.mode;
        self.mode = mode;
    }

    pub fn start_turn(&mut self) {
        self.unasked_steps = 0;
    }

    fn has_reached_step_limit(&self) -> bool {
        self.unasked_steps >= self.step_limit.max(1)
    }

    /// One sentence on whether commands ask first.
    pub fn promise(&self) -> &'static str {
        match (self.mode, self.runs_read_only) {
            (Mode::Plan, _) => "Plan mode: the model only advises, and nothing runs.",
            (Mode::Autopilot, _) => {
                "Autopilot: routine commands run without asking; High risk always asks."
            }
            (Mode::Interactive, true) => {
                "Read-only commands run without asking; all others ask first."
            }
            (Mode::Interactive, false) => "Every command asks first.",
        }
    }

    pub fn standing_approval(&mut self, card: &Card) -> Option<Approved> {
        let verdict = &card.verdict;
        let is_plain =
            card.proposal.origin == Origin::Model && !verdict.privileged && !verdict.remote;
        let how = match (self.mode, card.tier()) {
            _ if !is_plain || self.has_reached_step_limit() => return None,
            (Mode::Interactive | Mode::Autopilot, Tier::Low) if card.trusted => "trusted",
            _ if card.action.is_some() => return None,
            (Mode::Autopilot, Tier::ReadOnly) => "autopilot",
            (Mode::Autopilot, Tier::Low) if verdict.routine => "autopilot",
            (Mode::Interactive, Tier::ReadOnly) if self.runs_read_only => "auto-run",
            _ => return None,
        };
        Approved::new(card, how, None).inspect(|_| self.unasked_steps += 1)
    }

    /// `y` or `a` approves a card below High risk; Enter approves a High risk one that is justified.
    pub fn approve(&mut self, card: &Card, press: Press, justification: &str) -> Option<Approved> {
        let justification = justification.trim();
        let is_justified = justification.chars().count() >= JUSTIFICATION_LENGTH;
        let approved = match (card.tier(), press.key()) {
            (Tier::High, '\r') if is_justified => {
                Approved::new(card, "approved", Some(justification))
            }
            (Tier::ReadOnly | Tier::Low, 'y') => Approved::new(card, "approved", None),
            (_, 'a') if card.offers_always() => Approved::new(card, "approved", None),
            _ => None,
        }?;
        self.runs_read_only |= press.key() == 'a';
        self.unasked_steps = 0;
        Some(approved)
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Proposal, Target};
    use super::*;
    use crate::config::Policy;
    use crate::risk::{Classifier, Dialect};
    use crate::shell::{Description, Files};

    fn card(command: &str, claimed: Tier) -> Card {
        let policy =
            "low = ['uptime']\nhigh = ['git commit']\nforbid = ['whoami']\nproduction = ['prod-*']";
        let policy: Policy = toml::from_str(policy).unwrap();
        let facts = Files { shell: &Description::default(), directory: "/".as_ref() };
        let verdict = Classifier::new().classify(command, Dialect::Bash, &facts);
        let targets = command.split(' ').filter(|word| word.starts_with("prod-"));
        let targets = targets.map(|name| Target { kind: "host", name: name.into() }).collect();
        let proposal = Proposal {
            command: command.into(),
            reason: String::new(),
            claimed,
            origin: Origin::Model,
        };
        Card { generation: Some(1), ..Card::rate(proposal, verdict, &policy, targets) }
    }

    #[test]
    fn risk_only_goes_up() {
        let cases = [
            ("ls", Tier::ReadOnly, Tier::ReadOnly),
            ("ls", Tier::High, Tier::High),
            ("rm -rf /srv/data", Tier::ReadOnly, Tier::High),
            ("uptime", Tier::ReadOnly, Tier::Low),
            ("ls && sudo git -C x commit -m y", Tier::Low, Tier::High),
            ("ssh prod-1 ls", Tier::ReadOnly, Tier::ReadOnly),
            ("ssh prod-1 mkdir x", Tier::Low, Tier::High),
        ];
        for (command, claimed, tier) in cases {
            assert_eq!(card(command, claimed).tier(), tier, "{command}");
        }
    }

    #[test]
    fn standing_approvals_cover_only_what_they_promise() {
        let cases = [
            ("ls", true, true),
            ("mkdir x", false, true),
            ("sudo ls", false, false),
            ("ssh web ls", false, false),
            ("./deploy.sh", false, false),
            ("python3 -c 'print(1)'", false, false),
            ("uptime", false, false),
            ("whoami", false, false),
            ("echo '[REDACTED:password#1]'", false, false),
            ("rm -rf /srv/data", false, false),
        ];
        for (command, read_only, autopilot) in cases {
            let runs = |mode, runs_read_only| {
                let mut gate = Gate { mode, runs_read_only, step_limit: 1, unasked_steps: 0 };
                let first = gate.standing_approval(&card(command, Tier::ReadOnly));
                assert!(
                    gate.standing_approval(&card(command, Tier::ReadOnly)).is_none(),
                    "past the limit"
                );
                first.is_some()
            };
            assert_eq!(runs(Mode::Interactive, true), read_only, "{command}");
            assert_eq!(runs(Mode::Autopilot, false), autopilot, "{command}");
            assert!(!runs(Mode::Interactive, false) && !runs(Mode::Plan, true), "{command}");
        }
    }
}
