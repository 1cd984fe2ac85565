//! Tells an answer to a card from ordinary typing.

use std::time::{Duration, Instant};

/// Keys that were on their way when the card appeared are not answers to it.
const SETTLE_TIME: Duration = Duration::from_millis(200);
/// A key that another follows this soon is the start of a word, such as `yarn` or `apt`.
const ALONE_TIME: Duration = Duration::from_millis(150);

/// A key that was pressed alone on a focused card.
#[derive(Debug, PartialEq)]
pub struct Press(char);

impl Press {
    pub fn key(&self) -> char {
        self.0
    }
}

#[derive(Debug, PartialEq)]
enum State {
    Settling(Instant),
    Focused,
    Pressed(char, Instant),
    WaitingForTab,
}

pub struct Focus(State);

impl Focus {
    pub fn new(now: Instant, typed_ahead: bool) -> Self {
        Self(if typed_ahead { State::WaitingForTab } else { State::Settling(now + SETTLE_TIME) })
    }

    pub fn is_focused(&self) -> bool {
        matches!(self.0, State::Focused | State::Pressed(..))
    }

    pub fn waits_for_tab(&self) -> bool {
        self.0 == State::WaitingForTab
    }

    /// The user has asked for the card, with Tab.
    pub fn take(&mut self) {
        self.0 = State::Focused;
    }

    /// The user is typing something else. The card never takes the focus again by itself.
    pub fn lose(&mut self) {
        self.0 = State::WaitingForTab;
    }

    /// Takes a key that would answer the card, unless the card lacks the focus or has one already.
    pub fn press(&mut self, key: char, now: Instant) -> bool {
        let counts = self.0 == State::Focused;
        self.0 = if counts { State::Pressed(key, now + ALONE_TIME) } else { State::WaitingForTab };
        counts
    }

    pub fn deadline(&self) -> Option<Instant> {
        match self.0 {
            State::Settling(at) | State::Pressed(_, at) => Some(at),
            _ => None,
        }
    }

    /// Call this only when all input that has arrived has been handled.
    pub fn tick(&mut self, now: Instant) -> Option<Press> {
        self.deadline().filter(|&at| now >= at)?;
        match std::mem::replace(&mut self.0, State::Focused) {
            State::Pressed(key, _) => Some(Press(key)),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Presses keys at the given milliseconds after the card appeared, and gives those that count.
    fn answers(typed_ahead: bool, keys: &[(u64, char)]) -> String {
        let start = Instant::now();
        let (mut focus, mut counted) = (Focus::new(start, typed_ahead), String::new());
        for &(at, key) in keys.iter().chain(&[(10_000, 'x')]) {
            let now = start + Duration::from_millis(at);
            counted.extend(focus.tick(now).map(|press| press.key()));
            match key {
                '\t' => focus.take(),
                'y' | 'n' | 'a' | 'e' | 'i' => _ = focus.press(key, now),
                _ => focus.lose(),
            }
        }
        counted
    }

    #[test]
    fn only_a_lone_key_on_a_focused_card_counts() {
        assert_eq!(answers(false, &[(300, 'y')]), "y");
        assert_eq!(answers(false, &[(100, 'y'), (900, 'y')]), "");
        assert_eq!(answers(false, &[(300, 'y'), (400, 'a'), (500, 'r'), (600, 'n')]), "");
        assert_eq!(answers(false, &[(300, 'p'), (900, 'y')]), "");
        assert_eq!(answers(true, &[(900, 'y')]), "");
        assert_eq!(answers(true, &[(900, '\t'), (950, 'y')]), "y");
    }
}
