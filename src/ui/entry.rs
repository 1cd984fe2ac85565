//! Draws what both views show alike.

use ratatui::text::{Line, Span};

use super::wrap::{Layout, Lines, indent};
use super::{Scene, theme};
use crate::agent::Tone;
use crate::config::Mode;
use crate::text;

pub fn question(text: &str, layout: Layout) -> Lines {
    let mark = layout.text("?? ", theme::ACCENT.patch(theme::STRONG)).remove(0).spans.remove(0);
    indent(layout.narrower(3).text(text, theme::STRONG), &mark, &Span::raw("   "))
}

pub fn note(tone: Tone, text: &str, layout: Layout) -> Lines {
    match tone {
        Tone::Plain => layout.code([Span::raw(text)]),
        Tone::Quiet => layout.text(text, theme::QUIET),
        Tone::Error => layout
            .prose([Span::styled("whysh: ", theme::BAD.patch(theme::STRONG)), Span::raw(text)]),
    }
}

pub fn lock(count: usize, layout: Layout) -> Lines {
    layout.text(
        &format!("🔒 {} redacted · /secrets names them", text::count(count, "secret")),
        theme::QUIET,
    )
}

pub fn attachment(label: &str, layout: Layout) -> Lines {
    layout.text(&format!("📎 {label}"), theme::QUIET)
}

/// The sign of life, while a turn runs and no card waits.
pub fn activity(scene: &Scene, layout: Layout) -> Option<Line<'static>> {
    let is_waiting =
        scene.card.is_some() || scene.typing.is_some() || scene.transcript.form.is_some();
    let elapsed = scene.turn.filter(|_| !is_waiting)?;
    let mut text = format!(" {}", scene.transcript.activity);
    text.extend((elapsed.as_secs() >= 2).then(|| format!(" · {} s", elapsed.as_secs())));
    text.extend((scene.queued > 0).then(|| format!(" · {} queued", scene.queued)));
    let spinner = Span::styled(theme::spinner(elapsed), theme::ACCENT);
    let autopilot = (scene.live.gate.mode == Mode::Autopilot)
        .then_some(Span::styled(" · AUTOPILOT", theme::CAUTION));
    Some(
        layout.one_line(
            [spinner, Span::styled(text + " · Ctrl-C stops", theme::QUIET)]
                .into_iter()
                .chain(autopilot),
        ),
    )
}
