//! Styles, from the terminal's own sixteen colours, so that they suit light and dark alike.
//!
//! No meaning rests on colour alone: each badge and state also has a word.

use std::sync::LazyLock;

use ratatui::style::{Color, Modifier, Style};

use crate::risk::Tier;

pub const PLAIN: Style = Style::new();
pub const QUIET: Style = Style::new().add_modifier(Modifier::DIM);
pub const STRONG: Style = Style::new().add_modifier(Modifier::BOLD);
pub const MARKED: Style = Style::new().add_modifier(Modifier::REVERSED);
pub const ACCENT: Style = Style::new().fg(Color::Cyan);
pub const GOOD: Style = Style::new().fg(Color::Green);
pub const CAUTION: Style = Style::new().fg(Color::Yellow);
pub const BAD: Style = Style::new().fg(Color::Red);

pub fn of_tier(tier: Tier) -> Style {
    match tier {
        Tier::ReadOnly => GOOD,
        Tier::Low => CAUTION,
        Tier::High => BAD,
    }
}

pub fn has_colour() -> bool {
    static HAS_COLOUR: LazyLock<bool> = LazyLock::new(|| {
        // crossterm would reset bold and reverse along with the colours that it leaves out.
        crossterm::style::force_color_output(true);
        std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
    });
    *HAS_COLOUR
}

pub fn spinner(elapsed: std::time::Duration) -> &'static str {
    ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"][(elapsed.as_millis() / 100 % 10) as usize]
}
