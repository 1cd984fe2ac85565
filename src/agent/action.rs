//! Asks the user about something that does not run at the shell's prompt.

use super::{Agent, Event};
use crate::approval::{Approved, Card, Decision};

impl Agent {
    /// Shows a card made by `Card::for_action` and records the decision. An approved step is left
    /// running; end it with `Event::Step(StepState::Closed(..))`.
    pub async fn approve_action(&mut self, card: &Card) -> Option<Approved> {
        if card.forbidden {
            self.refuse(card, "forbidden").await;
            return None;
        }
        match self.request(|reply| Event::Decide(Box::new(card.clone()), reply)).await {
            Some(Decision::Run(approved)) => {
                self.record_approval(card, &approved).await;
                return Some(approved);
            }
            Some(Decision::Leave) => {}
            _ => self.close(card, "dismissed").await,
        }
        None
    }
}
