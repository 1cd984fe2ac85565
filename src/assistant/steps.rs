//! Takes a step from its card through the shell and back.

use std::time::Duration;

use tokio::sync::oneshot::Sender;

use super::{Assistant, Run};
use crate::agent::{Ended, Start, StepState};
use crate::approval::{Approved, Decision};
use crate::link::{PATIENCE, ToWrapper, Typing, View};
use crate::shell::{Outcome, command_keys, named_keys};

/// How much of a step's output is kept for its card.
const CARD_OUTPUT_BYTES: u64 = 8 * 1024;
/// Long enough for a program to draw its answer to a key.
const KEYS_PATIENCE: Duration = Duration::from_millis(1500);

impl Assistant {
    /// Rates a waiting card again if its shell has moved on, withdraws it if that shell has gone,
    /// or runs it if a standing approval covers it. Nothing runs unasked while neither view shows.
    pub(super) fn review_card(&mut self) {
        let Some((keys, _)) = self.card.as_ref().filter(|(keys, _)| {
            self.lent.is_some()
                && !keys.is_editing()
                && (keys.card.action.is_none() || keys.card.trusted)
        }) else {
            return;
        };
        let decision = {
            let (live, card) = (&mut *self.live.borrow_mut(), &keys.card);
            let is_current = card.generation == Some(live.status.generation);
            match &card.line {
                _ if card.trusted => live.gate.standing_approval(card).map(Decision::Run),
                _ if !live.status.is_free() => None,
                line if line.is_some() == live.status.at_prompt => Some(Decision::Moved),
                Some(line) if card.generation.is_some() && *line != live.status.line => {
                    Some(Decision::Moved)
                }
                _ if !is_current => Some(Decision::RateAgain),
                _ => live.gate.standing_approval(card).map(Decision::Run),
            }
        };
        decision.into_iter().for_each(|decision| self.decide(decision));
    }

    pub(super) fn start(&mut self, start: Start, ended: Sender<Ended>) {
        let step = self.transcript.last_step().map(|(index, _)| index);
        let step = step.filter(|_| !matches!(start, Start::Wait(_)));
        if let (Start::Keys(_), Some(step)) = (&start, step) {
            self.transcript.set_step(step, StepState::Closed("sent".into()));
        }
        let step = step.filter(|_| matches!(start, Start::Command(_)));
        self.run = Some(Run { step, ended, offset: self.live.borrow().history.end() });
        self.transcript.activity = "Running".into();
        // A turn that began inline goes back there once a full-screen program has ended.
        let is_covering = self.live.borrow().history.modes().alternate_since.is_some();
        let is_inline = self.overlay.is_none() || is_covering && self.inline.is_some();
        let view = if is_inline { View::Inline } else { View::Overlay };
        self.step_aside(view);
        let typing = |approved: &Approved, keys: fn(&str) -> Vec<String>, patience| {
            let line = approved.line().unwrap_or_default().to_owned();
            ToWrapper::Type(
                Typing {
                    keys: keys(approved.text()),
                    generation: approved.generation(),
                    line,
                    patience,
                },
                view,
            )
        };
        self.send(&match start {
            Start::Command(approved) if approved.line().is_some() => {
                typing(&approved, command_keys, PATIENCE)
            }
            Start::Command(approved) => ToWrapper::Run {
                text: approved.text().to_owned(),
                generation: approved.generation(),
                view,
            },
            Start::Keys(approved) => typing(&approved, named_keys, KEYS_PATIENCE),
            Start::Wait(patience) => {
                ToWrapper::Type(Typing { patience, ..Typing::default() }, view)
            }
        });
    }

    pub(super) fn on_finished(&mut self, outcome: Outcome, block: Option<u64>, lent: Option<View>) {
        if let Some(run) = self.run.take() {
            let ended = Ended { outcome, block };
            match (run.step, outcome) {
                (Some(step), Outcome::Refused(_)) => {
                    self.transcript.set_step(step, StepState::Closed("not run".into()))
                }
                (Some(step), Outcome::Running) => self.left_running = Some((step, ended)),
                (Some(step), _) => self.close_step(step, ended, run.offset),
                (None, Outcome::Quiet) => self
                    .left_running
                    .take()
                    .into_iter()
                    .for_each(|(step, _)| self.close_step(step, ended, run.offset)),
                (None, _) => {}
            }
            self.turn
                .iter_mut()
                .for_each(|turn| turn.typed_ahead |= outcome == Outcome::Ran { typed_ahead: true });
            let _ = run.ended.send(ended);
        }
        self.come_back(lent, !matches!(outcome, Outcome::Ran { .. }));
    }

    pub(super) fn close_left_step(&mut self) {
        let has_ended =
            |(_, ended): &mut (usize, Ended)| !self.live.borrow().history.is_running(ended.block);
        if let Some((step, ended)) = self.left_running.take_if(has_ended) {
            self.close_step(step, ended, 0);
        }
    }

    fn close_step(&mut self, step: usize, ended: Ended, offset: u64) {
        let history = &self.live.borrow().history;
        let (status, took) = ended.result(history).unzip();
        let shown = history.blocks().rfind(|block| Some(block.id) == ended.block);
        let output =
            shown.map(|block| history.output(&block.clone().since(offset), CARD_OUTPUT_BYTES));
        self.transcript
            .set_step(step, StepState::Done { status, took, output: output.unwrap_or_default() });
    }
}
