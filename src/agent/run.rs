//! Runs what is approved, waits on programs and types into them, and tells the model how it went.

use std::time::Duration;

use super::context::MAIN_BYTES;
use super::event::{Ended, Start};
use super::journal::Write;
use super::tools::Next;
use super::{Agent, Event, Tone};
use crate::approval::{Action, Approved, Card, Origin, Proposal};
use crate::capture::Waiting;
use crate::config::load_classifier;
use crate::redact::Redacted;
use crate::risk::{Dialect, Tier};
use crate::shell::{Elsewhere, Outcome, Refusal, named_keys};
use crate::store::Record;

const RAW_BYTES: u64 = 768 * 1024;
pub const STILL_RUNNING: &str =
    "It is still running. Use wait, or send_keys if it asks something.\n";
/// The flag with which each of these takes what would be typed at its prompt.
const INTERPRETERS: [(&str, &str); 7] = [
    ("psql", "-c"),
    ("mysql", "-e"),
    ("mariadb", "-e"),
    ("sqlite3", "db"),
    ("mongosh", "--eval"),
    ("python3", "-c"),
    ("node", "-e"),
];

impl Agent {
    /// `None` if the shell had moved on, so that the command must be rated again.
    pub(super) async fn run(&mut self, card: &Card, approved: Approved) -> Option<Redacted> {
        let mut record = self.record_approval(card, &approved).await;
        if matches!(card.proposal.origin, Origin::Outside(_)) {
            self.pass_over_the_past();
        }
        let (is_local, (reply, ended)) =
            (approved.line().is_none(), tokio::sync::oneshot::channel());
        self.emit(Event::Run(Start::Command(approved), reply));
        // A task of its own, so that the end is recorded even if the turn is over by then.
        let (live, journal) = (self.live.clone(), self.journal.clone());
        let (forward, outcome) = tokio::sync::oneshot::channel();
        tokio::task::spawn_local(async move {
            let Ok(ended) = ended.await else { return };
            let _ = forward.send(ended);
            let updated = live.borrow().updated.clone();
            while is_local
                && ended.outcome == Outcome::Running
                && live.borrow().history.is_running(ended.block)
            {
                updated.notified().await;
            }
            match ended.outcome {
                Outcome::Refused(_) => record.decision.push_literal(", but not run"),
                _ => record.status = ended.result(&live.borrow().history).map(|(status, _)| status),
            }
            drop(journal.queue(Write::Audit(record)).write_all());
        });
        let ended = outcome.await.unwrap_or(Ended::SILENT);
        if let Some(Record::Step { status, .. }) = self.conversation.unsaved.last_mut() {
            *status = ended.result(&self.live.borrow().history).map(|(status, _)| status);
        }
        let report = self.report(ended, Some(card.command()));
        (ended.outcome != Outcome::Refused(Refusal::Stale)).then_some(report)
    }

    pub(super) fn report(&mut self, ended: Ended, command: Option<&str>) -> Redacted {
        if let Outcome::Refused(why) = ended.outcome {
            self.note(Tone::Error, format!("Not run: {why}."));
            return self.redactor.redact(&format!("Not run: {why}."));
        }
        self.learn_variables();
        let Some(mut block) = self.blocks().into_iter().find(|block| Some(block.id) == ended.block)
        else {
            return Redacted::literal("It was run; its output is private.");
        };
        if let Some(command) = command.filter(|_| block.result.is_none()) {
            block.command = command.to_owned();
        }
        let mut seen = std::mem::take(&mut self.conversation.seen);
        let block = self.unseen_part(block, &seen);
        let output = self.output_of(&block, RAW_BYTES);
        let mut report = self.describe_block(&block, &output, MAIN_BYTES, &mut seen);
        report.push_literal(match ended.outcome {
            _ if block.result.is_some() => "",
            Outcome::Quiet => {
                "A prompt is back, so it has probably ended; there is no exit status.\n"
            }
            _ => STILL_RUNNING,
        });
        report.push(&self.place(&mut seen));
        self.conversation.seen = seen;
        report
    }

    pub(super) async fn wait(&mut self, seconds: u64) -> Redacted {
        let start = Start::Wait(Duration::from_secs(seconds.clamp(1, 600)));
        let ended = self.request(|reply| Event::Run(start, reply)).await;
        self.report(ended.unwrap_or(Ended::SILENT), None)
    }

    pub(super) async fn send_keys(
        &mut self,
        keys: String,
        reason: String,
    ) -> anyhow::Result<(Redacted, Next)> {
        let status = self.live.borrow().status.clone();
        let refusal = match status.waiting {
            _ if status.is_free() => "The shell is at its prompt; use run_command.",
            Waiting::Password => "It waits for a password, which only the user types. Use wait.",
            _ if keys.is_empty() || keys.contains(char::is_control) => {
                "Write keys by name, such as <Enter>."
            }
            _ => "",
        };
        if !refusal.is_empty() {
            return Ok((Redacted::literal(refusal), Next::Reply));
        }
        // Text is rated as what it would be where it lands, and a yes as what it agrees to.
        let text = named_keys(&keys)
            .concat()
            .replace('\r', "\n")
            .replace(|c: char| c.is_control() && c != '\n', "");
        let interpreter = INTERPRETERS
            .iter()
            .find(|(name, _)| status.command.split([' ', '/']).any(|word| word == *name));
        let meaning = match (text.trim().to_lowercase().as_str(), interpreter) {
            ("y" | "yes", _) => status.command.clone(),
            (_, Some((name, flag))) => shell_words::join([name, flag, text.trim()]),
            _ => text.trim_start_matches([':', '!']).to_owned(),
        };
        let mut verdict = load_classifier()?.classify(&meaning, Dialect::Bash, &Elsewhere);
        verdict.reasons.retain(|reason| reason.tier == Tier::High);
        verdict.reasons.iter_mut().for_each(|reason| reason.span = 0..0);
        let targets = self.targets_elsewhere(&status)?;
        let proposal =
            Proposal { command: keys, reason, claimed: Tier::Low, origin: Origin::Model };
        let mut card = Card::rate(proposal, verdict, &self.settings.policy, targets);
        card.action = Some(Action {
            label: format!("keys for {}", crate::text::one_line(&status.command)),
            verb: "send",
        });
        (card.generation, card.line) = (Some(status.generation), Some(status.line));
        let Some(approved) = self.approve_action(&card).await else {
            return Ok((Redacted::literal("Not sent: the user did not approve."), Next::Stop));
        };
        let ended = self.request(|reply| Event::Run(Start::Keys(approved), reply)).await;
        Ok((self.report(ended.unwrap_or(Ended::SILENT), None), Next::Reply))
    }
}
