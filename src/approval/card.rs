//! A proposal with its rating. The tier is the highest of the rules', the policy's and the model's.

use super::{Action, Target};
use crate::config::Policy;
use crate::redact::has_placeholder;
use crate::risk::{Reason, Tier, Verdict};

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Model,
    /// whysh's own help, without a model.
    BuiltIn,
    /// The user changed the text.
    Edited,
    /// An outside assistant, with the words that name it.
    Outside(String),
}

impl Origin {
    pub fn name(&self) -> &str {
        match self {
            Self::Model => "model",
            Self::BuiltIn => "built in",
            Self::Edited => "edited",
            Self::Outside(name) => name,
        }
    }

    /// An outside assistant still gets the output, so it is still named.
    pub fn edited(self) -> Self {
        match self {
            Self::Outside(name) => {
                Self::Outside(format!("{}, edited", name.trim_end_matches(", edited")))
            }
            _ => Self::Edited,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    pub command: String,
    pub reason: String,
    /// The proposer's own rating, which can only raise the tier.
    pub claimed: Tier,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Card {
    pub proposal: Proposal,
    /// With the policy's and the model's reasons among the rules'.
    pub verdict: Verdict,
    pub targets: Vec<Target>,
    /// What a High risk command would hit.
    pub preview: Vec<String>,
    /// Why it cannot run as it stands.
    pub obstacle: Option<String>,
    pub forbidden: bool,
    /// The state of the shell that it was rated for; `None` if the shell was busy.
    pub generation: Option<u64>,
    /// The prompt that it is to be typed at, if that is not the wrapped shell's own.
    pub line: Option<String>,
    /// Present if it is not a command for the shell.
    pub action: Option<Action>,
    /// It calls a tool that the user's policy trusts.
    pub trusted: bool,
}

impl Card {
    pub fn rate(
        proposal: Proposal,
        mut verdict: Verdict,
        policy: &Policy,
        targets: Vec<Target>,
    ) -> Self {
        let mut raised = Vec::new();
        let mut forbidden = None;
        let lists = [
            (&policy.forbid, None),
            (&policy.high, Some(Tier::High)),
            (&policy.low, Some(Tier::Low)),
        ];
        for (patterns, tier) in lists {
            for pattern in patterns {
                let Some(found) = verdict.commands.iter().find(|c| pattern.matches(&c.words))
                else {
                    continue;
                };
                let text = tier.map_or("forbidden by your settings".into(), |t| {
                    format!("{} in your settings", t.badge())
                });
                let rule = format!("policy \"{}\"", pattern.text);
                forbidden =
                    forbidden.or(tier.is_none().then(|| format!("Your {rule} forbids this.")));
                raised.push(Reason {
                    tier: tier.unwrap_or(Tier::High),
                    rule,
                    text,
                    span: found.span.clone(),
                });
            }
        }
        let changes = verdict.tier.max(proposal.claimed) > Tier::ReadOnly || !raised.is_empty();
        for target in targets.iter().filter(|_| changes) {
            if let Some(pattern) =
                policy.production.iter().find(|pattern| pattern.matches(&target.name))
            {
                let rule = format!("production \"{}\"", pattern.as_str());
                raised.push(Reason {
                    tier: Tier::High,
                    rule,
                    text: format!("changes {target}"),
                    span: 0..0,
                });
            }
        }
        if raised
            .iter()
            .map(|reason| reason.tier)
            .chain([verdict.tier])
            .all(|tier| tier < proposal.claimed)
        {
            let (rule, text) =
                ("the model".into(), format!("rates it {}", proposal.claimed.badge()));
            raised.push(Reason { tier: proposal.claimed, rule, text, span: 0..0 });
        }
        verdict.routine &= raised.iter().all(|reason| reason.rule == "the model");
        verdict.reasons.splice(..0, raised);
        verdict.reasons.sort_by_key(|reason| std::cmp::Reverse(reason.tier));
        verdict.tier =
            verdict.reasons.iter().map(|reason| reason.tier).fold(verdict.tier, Tier::max);
        let hidden = has_placeholder(&proposal.command).then(|| {
            "It holds a placeholder for a secret, so it cannot run as it stands.".to_owned()
        });
        let has_controls =
            proposal.command.contains(|c: char| c.is_control() && !"\t\n".contains(c));
        let hidden =
            hidden.or(has_controls.then(|| "It holds control characters; edit them out.".into()));
        let (obstacle, forbidden) = (forbidden.clone().or(hidden), forbidden.is_some());
        Self {
            proposal,
            verdict,
            targets,
            preview: Vec::new(),
            obstacle,
            forbidden,
            generation: None,
            line: None,
            action: None,
            trusted: false,
        }
    }

    pub fn tier(&self) -> Tier {
        self.verdict.tier
    }

    /// Whether `a` can answer it, and give leave for others like it.
    pub fn offers_always(&self) -> bool {
        let is_plain = self.action.is_none() && self.line.is_none();
        is_plain
            && self.tier() == Tier::ReadOnly
            && !matches!(self.proposal.origin, Origin::Outside(_))
    }

    pub fn command(&self) -> &str {
        &self.proposal.command
    }
}
