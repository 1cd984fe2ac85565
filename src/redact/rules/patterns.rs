//! Secrets that one regular expression places, such as SQL's `IDENTIFIED BY`.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock};

use regex_automata::meta::{Config, Regex};
use regex_automata::util::syntax;

use super::look::Look;
use super::sections;
use crate::redact::line::Line;

pub const TABLE: &str = include_str!("../../../rules/secrets/patterns.txt");
/// After searching this many bytes, an expression is worth compiling for speed.
const HEAVY_USE: usize = 4096;

pub struct Pattern {
    kind: &'static str,
    needles: &'static str,
    regex: LazyRegex,
    needs: Look,
}

pub static PATTERNS: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
    let patterns = sections(TABLE).map(|section| Pattern {
        kind: section.title,
        needles: section.field("when"),
        regex: LazyRegex::new(section.field("match")),
        needs: Look::named(section.field("needs")),
    });
    patterns.collect()
});

impl Pattern {
    pub fn needles(&self) -> impl Iterator<Item = &'static str> {
        self.needles.split('`').skip(1).step_by(2)
    }

    pub fn find(&self, line: &mut Line) {
        self.regex.mark_groups(line.text, self.needs, self.kind, line);
    }
}

/// A built-in regular expression, compiled only if some text calls for it.
///
/// Most are run on a line or two, where building a fast matcher costs far more than it saves.
pub struct LazyRegex {
    source: &'static str,
    bytes_searched: AtomicUsize,
    simple: OnceLock<Regex>,
    fast: OnceLock<Regex>,
}

impl LazyRegex {
    pub fn new(source: &'static str) -> Self {
        Self { source, bytes_searched: 0.into(), simple: OnceLock::new(), fast: OnceLock::new() }
    }

    /// Marks every group that looks enough like a secret in `text`, a slice of the line.
    pub fn mark_groups(&self, text: &str, needs: Look, kind: &'static str, line: &mut Line) {
        for groups in self.matcher_for(text).captures_iter(text) {
            let values = groups.iter().skip(1).flatten().filter_map(|span| text.get(span.range()));
            for value in values.filter(|value| Look::of(value) >= needs) {
                line.mark_part(value, kind);
            }
        }
    }

    fn matcher_for(&self, text: &str) -> &Regex {
        if self.bytes_searched.fetch_add(text.len(), Ordering::Relaxed) + text.len() > HEAVY_USE {
            return self.fast.get_or_init(|| self.compile(Config::new()));
        }
        let config = Config::new().auto_prefilter(false).hybrid(false).dfa(false).onepass(false);
        self.simple.get_or_init(|| self.compile(config))
    }

    fn compile(&self, config: Config) -> Regex {
        let source = self
            .source
            .replace("<SECRET>", r#"(?:"([^"]+)"|'([^']+)'|([^\s"';|]+))"#)
            .replace("<QUOTED>", r#"(?:"([^"]+)"|'([^']+)')"#)
            .replace("<WORD>", r#"(?:"[^"]*"|'[^']*'|[^\s"';|-][^\s;|]*)"#);
        Regex::builder()
            .configure(config.utf8_empty(false))
            .syntax(syntax::Config::new().unicode(false).utf8(false))
            .build(&source)
            .expect("built-in rules compile")
    }
}
