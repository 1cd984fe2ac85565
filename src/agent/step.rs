//! One proposed command: rate it, show it, and record the decision.

use std::path::Path;

use super::journal::Write;
use super::tools::Next;
use super::{Agent, Entry, Event, Step, StepState, Tone};
use crate::approval::{self, Approved, Card, Decision, Origin, Proposal, Target};
use crate::config::{host_name, load_classifier};
use crate::redact::{Redacted, has_placeholder};
use crate::risk::{Dialect, Impact, Tier};
use crate::shell::{Elsewhere, Files, Status, runnable_form};
use crate::store::{self, AuditRecord, Record};

pub const PLACEHOLDER_ADVICE: &str = "Not run: it holds a [REDACTED:…] placeholder. Use the variable or \
    the file that holds the value instead.";

impl Agent {
    /// Makes sure that aliases, functions and variables are those of the shell as it is now.
    pub(super) async fn describe_shell(&mut self) {
        let status = self.live.borrow().status.clone();
        if status.at_prompt && !status.described {
            self.request(Event::Describe).await;
        }
        self.learn_variables();
    }

    pub(super) async fn rate(&mut self, mut proposal: Proposal) -> anyhow::Result<Card> {
        self.describe_shell().await;
        let (status, shell) = {
            let live = self.live.borrow();
            (live.status.clone(), live.shell.clone())
        };
        if status.elsewhere {
            return self.rate_elsewhere(proposal, status);
        }
        let dialect = status
            .dialect
            .or_else(|| shell.variable("SHELL")?.parse().ok())
            .unwrap_or(Dialect::Bash);
        proposal.command = runnable_form(&proposal.command, dialect);
        let files = Files { shell: &shell, directory: Path::new(&status.directory) };
        let mut verdict = load_classifier()?.classify(&proposal.command, dialect, &files);
        // What was meant for a shell that has since gone must not run here unasked.
        verdict.remote |= self.conversation.has_been_elsewhere;
        let targets = approval::targets(&verdict, &files, &host_name());
        let mut card = Card::rate(proposal, verdict, &self.settings.policy, targets);
        if card.tier() == Tier::High {
            card.preview = approval::preview(&card.verdict.impacts, &files).await;
        }
        card.generation = status.at_prompt.then_some(status.generation);
        if status.at_prompt && !status.described {
            card.obstacle.get_or_insert(
                "The shell did not say what its aliases are; start a new one.".into(),
            );
        }
        Ok(card)
    }

    /// Without integration the shell's kind is unknown too, so the higher of two readings counts.
    fn rate_elsewhere(&mut self, mut proposal: Proposal, status: Status) -> anyhow::Result<Card> {
        proposal.command = proposal.command.trim().to_owned();
        let (classifier, known) =
            (load_classifier()?, status.remote.as_ref().map(|(dialect, _)| *dialect));
        let [first, second] = [Dialect::Bash, Dialect::Zsh].map(|guess| {
            classifier.classify(&proposal.command, known.unwrap_or(guess), &Elsewhere)
        });
        let verdict = crate::risk::Verdict {
            remote: true,
            ..if second.tier > first.tier { second } else { first }
        };
        let mut card =
            Card::rate(proposal, verdict, &self.settings.policy, self.targets_elsewhere(&status)?);
        (card.generation, card.line) =
            (status.is_free().then_some(status.generation), Some(status.line));
        Ok(card)
    }

    /// The hosts that the running command and the prompt name, the nearest first, and the way there.
    pub(super) fn targets_elsewhere(&self, status: &Status) -> anyhow::Result<Vec<Target>> {
        let verdict = load_classifier()?.classify(&status.command, Dialect::Bash, &Elsewhere);
        let is_in_name = |c: char| c.is_alphanumeric() || ".-".contains(c);
        let in_prompt =
            status.line.split_once('@').and_then(|(_, rest)| rest.split(|c| !is_in_name(c)).next());
        let named = verdict.impacts.iter().find_map(|impact| {
            if let Impact::Host(name) = impact { Some(name.as_str()) } else { None }
        });
        let live = self.live.borrow();
        let files = Files { shell: &live.shell, directory: status.directory.as_ref() };
        let mut targets =
            approval::targets(&verdict, &files, in_prompt.or(named).unwrap_or(&host_name()));
        let way =
            Some(crate::text::one_line(&status.command)).filter(|command| !command.is_empty());
        targets.push(Target {
            kind: "through",
            name: way.unwrap_or("a shell without integration".into()),
        });
        Ok(targets)
    }

    pub(super) async fn propose_built_in(
        &mut self,
        command: &str,
        reason: &str,
    ) -> anyhow::Result<()> {
        let (command, reason) = (command.to_owned(), reason.to_owned());
        self.step(Proposal { command, reason, claimed: Tier::ReadOnly, origin: Origin::BuiltIn })
            .await
            .map(drop)
    }

    pub(super) async fn step(
        &mut self,
        mut proposal: Proposal,
    ) -> anyhow::Result<(Redacted, Next)> {
        loop {
            let card = self.rate(proposal.clone()).await?;
            if let Some((decision, advice)) = self.turn_away(&card) {
                self.refuse(&card, decision).await;
                return Ok((Redacted::literal(advice), Next::Reply));
            }
            let decision = self.request(|reply| Event::Decide(Box::new(card.clone()), reply)).await;
            match decision.unwrap_or(Decision::Dismiss) {
                Decision::Run(approved) => {
                    if let Some(result) = self.run(&card, approved).await {
                        return Ok((result, Next::Reply));
                    }
                }
                Decision::Edit(command) => {
                    self.emit(Event::Step(StepState::Replaced));
                    proposal = Proposal { command, origin: proposal.origin.edited(), ..proposal };
                }
                Decision::RateAgain => self.emit(Event::Step(StepState::Replaced)),
                Decision::Insert => {
                    self.close(&card, "inserted").await;
                    self.emit(Event::Insert(card.command().to_owned()));
                    return Ok((
                        Redacted::literal("Not run: the user put it at their prompt."),
                        Next::Stop,
                    ));
                }
                Decision::Dismiss => {
                    self.close(&card, "dismissed").await;
                    return Ok((Redacted::literal("Not run: the user dismissed it."), Next::Stop));
                }
                Decision::Moved => {
                    self.close(&card, "not run: its shell has gone").await;
                    return Ok((
                        Redacted::literal("Not run: the terminal is no longer at that shell."),
                        Next::Stop,
                    ));
                }
                Decision::Leave => {
                    return Ok((
                        Redacted::literal("Shown to the user, not run."),
                        Next::FinishCalls,
                    ));
                }
            }
        }
    }

    /// What never reaches the user as a question, and what the model is told. A placeholder goes
    /// back to the model once a turn; if it insists, the user can edit the card.
    fn turn_away(&mut self, card: &Card) -> Option<(&'static str, &'static str)> {
        if card.forbidden {
            return Some((
                "forbidden",
                "Not run: the user's policy forbids it. Do not work around that.",
            ));
        }
        let is_models = card.proposal.origin == Origin::Model && has_placeholder(card.command());
        (is_models && !std::mem::replace(&mut self.conversation.warned_of_placeholder, true))
            .then_some(("sent back", PLACEHOLDER_ADVICE))
    }

    fn audit_record(
        &mut self,
        card: &Card,
        decision: &'static str,
        why: Option<&str>,
    ) -> AuditRecord<Redacted> {
        let directory = self.live.borrow().status.directory.clone();
        let mut redact = |text: &str| self.redactor.redact(text);
        AuditRecord {
            id: store::fresh_id(),
            time: store::now(),
            host: redact(&card.targets[0].name),
            directory: redact(&directory),
            command: redact(card.command()),
            tier: redact(serde_json::json!(card.tier()).as_str().unwrap_or_default()),
            origin: redact(card.proposal.origin.name()),
            decision: Redacted::literal(decision),
            justification: why.map(redact),
            status: None,
        }
    }

    fn keep_step(&mut self, card: &Card, record: &AuditRecord<Redacted>) {
        let AuditRecord { command, decision, justification, status, .. } = record.clone();
        let reason = self.redactor.redact(&card.proposal.reason);
        let step =
            Record::Step { command, reason, tier: card.tier(), decision, justification, status };
        self.conversation.unsaved.push(step);
    }

    /// Shows and records a card that the user is not asked about.
    pub(super) async fn refuse(&mut self, card: &Card, decision: &'static str) {
        let state = StepState::Closed(decision.into());
        self.emit(Event::Entry(Entry::Step(Box::new(Step { state, ..Step::new(card.clone()) }))));
        self.close(card, decision).await;
    }

    pub(super) async fn close(&mut self, card: &Card, decision: &'static str) {
        let record = self.audit_record(card, decision, None);
        self.keep_step(card, &record);
        self.emit(Event::Step(StepState::Closed(decision.into())));
        if let Err(error) = self.journal.queue(Write::Audit(record)).write_all().await {
            self.note(Tone::Quiet, format!("The audit record is not yet on disk ({error})."));
        }
    }

    pub(super) async fn record_approval(
        &mut self,
        card: &Card,
        approved: &Approved,
    ) -> AuditRecord<Redacted> {
        let record = self.audit_record(card, approved.how(), approved.justification());
        let mut approval = [approved.how()]
            .into_iter()
            .chain(approved.justification())
            .collect::<Vec<_>>()
            .join(": ");
        if let Err(error) = self.journal.queue(Write::Audit(record.clone())).write_all().await {
            approval += &format!(" · the audit record is not yet on disk ({error})");
        }
        self.keep_step(card, &record);
        self.emit(Event::Step(StepState::Running { approval }));
        record
    }
}
