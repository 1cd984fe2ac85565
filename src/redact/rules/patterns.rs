//! Secrets that one regular expression places, such as SQL's `IDENTIFIED BY`.

use std::sync::LazyLock;

use super::look::Look;
use super::{LazyRegex, sections};
use crate::redact::line::Line;

pub const TABLE: &str = include_str!("../../../rules/secrets/patterns.txt");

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
        mark_groups(&self.regex, self.needs, self.kind, line);
    }
}

/// Marks every group of every match that looks enough like a secret.
pub fn mark_groups(regex: &LazyRegex, needs: Look, kind: &'static str, line: &mut Line) {
    let text = line.text;
    for groups in regex.get().captures_iter(text.as_bytes()) {
        let values = groups.iter().skip(1).flatten().filter_map(|group| text.get(group.range()));
        for value in values.filter(|value| Look::of(value) >= needs) {
            line.mark_part(value, kind);
        }
    }
}
