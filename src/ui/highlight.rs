//! Colours code. The syntaxes are loaded when the first code block is shown.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::LazyLock;

use ratatui::style::{Color, Style};
use ratatui::text::Span;
use syntect::easy::HighlightLines;
use syntect::highlighting::{HighlightState, Theme};
use syntect::parsing::{ParseState, SyntaxSet};
use two_face::theme::EmbeddedThemeName;

use super::theme;

/// Longer lines and blocks are shown plain, since some grammars take very long over them.
const LINE_BYTES: usize = 500;
const BLOCK_BYTES: usize = 16 * 1024;
const REMEMBERED: usize = 32;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);
static THEME: LazyLock<Theme> =
    LazyLock::new(|| two_face::theme::extra().get(EmbeddedThemeName::Ansi).clone());

/// The whole lines of a block that have been coloured, so that a streamed token costs one line.
struct Progress {
    language: String,
    source: String,
    spans: Vec<Span<'static>>,
    state: (HighlightState, ParseState),
}

thread_local! {
    static RECENT: RefCell<VecDeque<Progress>> = RefCell::default();
}

pub fn highlight(language: &str, code: &str) -> Vec<Span<'static>> {
    let is_worthwhile = theme::has_colour() && !language.is_empty() && code.len() < BLOCK_BYTES;
    let coloured =
        is_worthwhile.then(|| RECENT.with_borrow_mut(|recent| colour(language, code, recent)));
    coloured.flatten().unwrap_or_else(|| vec![Span::raw(code.to_owned())])
}

fn colour(
    language: &str,
    code: &str,
    recent: &mut VecDeque<Progress>,
) -> Option<Vec<Span<'static>>> {
    let known =
        recent.iter().position(|it| it.language == language && code.starts_with(&it.source));
    let mut progress = match known.and_then(|index| recent.remove(index)) {
        Some(progress) => progress,
        None => {
            let token = if ["shell", "console"].contains(&language) { "sh" } else { language };
            let state = HighlightLines::new(SYNTAXES.find_syntax_by_token(token)?, &THEME).state();
            Progress { language: language.into(), source: String::new(), spans: Vec::new(), state }
        }
    };
    let mut unfinished = Vec::new();
    for line in code[progress.source.len()..].split_inclusive('\n') {
        let (styles, parse) = progress.state.clone();
        let mut highlighter = HighlightLines::from_state(&THEME, styles, parse);
        let ended = format!("{}\n", line.trim_end_matches('\n'));
        let parts =
            (line.len() < LINE_BYTES).then(|| highlighter.highlight_line(&ended, &SYNTAXES).ok());
        let mut spans = parts.flatten().map_or_else(
            || vec![Span::raw(ended.clone())],
            |parts| parts.into_iter().map(span).collect(),
        );
        if line.ends_with('\n') {
            progress.source.push_str(line);
            progress.spans.extend(spans);
            progress.state = highlighter.state();
        } else {
            spans.last_mut().map(|last| last.content.to_mut().pop());
            unfinished = spans;
        }
    }
    let spans = [progress.spans.as_slice(), &unfinished].concat();
    recent.truncate(REMEMBERED);
    recent.push_front(progress);
    Some(spans)
}

/// The ANSI theme gives a palette index as the red of a transparent colour.
fn span((style, text): (syntect::highlighting::Style, &str)) -> Span<'static> {
    let colour = style.foreground;
    let style =
        if colour.a == 0 { Style::new().fg(Color::Indexed(colour.r)) } else { theme::PLAIN };
    Span::styled(text.to_owned(), style)
}
