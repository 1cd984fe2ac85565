//! The tables of `rules/secrets`, read at first use.

pub mod commands;
pub mod keys;
pub mod look;
pub mod patterns;
pub mod shapes;

/// A `[title]` and the lines under it.
#[derive(Clone, Copy)]
pub struct Section {
    pub title: &'static str,
    text: &'static str,
}

pub fn sections(table: &'static str) -> impl Iterator<Item = Section> {
    table
        .split("\n[")
        .skip(1)
        .filter_map(|section| section.split_once(']').map(|(title, text)| Section { title, text }))
}

/// The words of the section with this title.
fn words(table: &'static str, title: &str) -> impl Iterator<Item = &'static str> {
    sections(table).filter(move |section| section.title == title).flat_map(Section::words)
}

impl Section {
    pub fn lines(self) -> impl Iterator<Item = &'static str> {
        self.text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
    }

    fn words(self) -> impl Iterator<Item = &'static str> {
        self.lines().flat_map(str::split_ascii_whitespace)
    }

    /// The rest of each line that starts with the word `name`.
    pub fn fields(self, name: &str) -> impl Iterator<Item = &'static str> {
        self.lines()
            .filter_map(move |line| Some(line.strip_prefix(name)?.strip_prefix(' ')?.trim()))
    }

    fn field(self, name: &str) -> &'static str {
        self.fields(name).next().unwrap_or_default()
    }
}
