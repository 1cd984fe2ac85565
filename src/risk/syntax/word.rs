//! Words: quoting, escapes and patterns.

use super::scanner::Scanner;
use super::{Expansion, Parsed, Part, SyntaxError, Word};
use crate::risk::Dialect;
use crate::risk::verdict::Level;

const OPEN_QUOTE: SyntaxError = SyntaxError::Invalid("a quote is not closed");

impl Scanner<'_> {
    /// Reads a word, if one comes next.
    pub fn word(&mut self) -> Parsed<Option<Word>> {
        let start = self.at;
        let (fish, zsh) = (self.is(Dialect::Fish), self.is(Dialect::Zsh));
        if fish && self.rest().starts_with("2>|") {
            return Ok(None);
        }
        let mut parts = Vec::new();
        // In fish, blanks inside braces do not end the word.
        let mut braces = 0_usize;
        while let Some(c) = self.peek() {
            let here = self.at;
            match c {
                '<' | '>' if self.starts_angled_word() => self.angled(&mut parts)?,
                '=' if zsh && here == start && self.eat("=(") => self.process(&mut parts, here)?,
                '(' if fish => {
                    self.advance();
                    let kind = Expansion::Output(self.nested(|inner| inner.script(true))?);
                    parts.push(Part::Expansion { kind, quoted: false, span: here..self.at });
                }
                '(' if zsh || here > start && self.text[..here].ends_with(EXTENDED_GLOBS) => {
                    self.pattern(&mut parts)?;
                }
                '&' if fish && here > start && !self.rest()[1..].starts_with(ends_word) => {
                    let text = "Versions of fish differ on whether this `&` ends the command.";
                    parts.push(Part::Hazard(Level::Ask, text));
                    break;
                }
                _ if braces == 0 && ends_word(c) => break,
                _ if self.quoting(&mut parts)? || self.expansion(&mut parts, false)? => {}
                _ => {
                    self.note_history(&mut parts);
                    self.advance();
                    push(&mut parts, c, false);
                    match c {
                        '{' if fish => braces += 1,
                        '}' => braces = braces.saturating_sub(1),
                        _ => {}
                    }
                }
            }
        }
        // fish also reads on, past blanks and `#`, until a square bracket is closed.
        let mut bare = parts.iter().rev().filter_map(|part| match part {
            Part::Bare(text) => text.chars().rfind(|c| matches!(c, '[' | ']')),
            _ => None,
        });
        if braces > 0 || fish && self.at - start > 1 && bare.next() == Some('[') {
            return Err(SyntaxError::Invalid("a bracket is not closed"));
        }
        Ok((self.at > start).then_some(Word { parts, span: start..self.at }))
    }

    /// Whether a process substitution or zsh's `<1-9>` comes next, rather than a redirect.
    pub fn starts_angled_word(&self) -> bool {
        let process = self.rest().starts_with("<(") || self.rest().starts_with(">(");
        process && !self.is(Dialect::Fish) || self.numeric_glob().is_some()
    }

    fn numeric_glob(&self) -> Option<usize> {
        let digit = |c: char| c.is_ascii_digit();
        let rest = self.rest().strip_prefix('<').filter(|_| self.is(Dialect::Zsh))?;
        let rest = rest.trim_start_matches(digit).strip_prefix('-')?;
        Some(self.rest().len() - rest.trim_start_matches(digit).strip_prefix('>')?.len())
    }

    fn angled(&mut self, parts: &mut Vec<Part>) -> Parsed<()> {
        let start = self.at;
        if let Some(length) = self.numeric_glob() {
            self.at += length;
            parts.push(Part::Pattern(self.text[start..self.at].to_owned()));
            return Ok(());
        }
        self.at += 2;
        self.process(parts, start)
    }

    pub fn process(&mut self, parts: &mut Vec<Part>, start: usize) -> Parsed<()> {
        let kind = Expansion::Process(self.nested(|inner| inner.script(true))?);
        parts.push(Part::Expansion { kind, quoted: true, span: start..self.at });
        Ok(())
    }

    /// The parentheses of an extended glob or a zsh qualifier.
    fn pattern(&mut self, parts: &mut Vec<Part>) -> Parsed<()> {
        let start = self.at;
        self.advance();
        parts.extend(self.enclosed('(', ')', false)?.into_iter().filter(|part| !is_text(part)));
        let pattern = &self.text[start..self.at];
        let plain = |c: char| c.is_alphanumeric() || "()|.*?-_".contains(c);
        let is_choice = pattern.contains('|') && pattern.chars().all(plain);
        if self.is(Dialect::Zsh) && !is_choice {
            // `e` and `+name` run code for each match; `P` and `:` add or rewrite words.
            let calls = pattern.split('+').skip(1).any(|s| !s.starts_with(char::is_numeric));
            if pattern.contains('e') && !pattern.ends_with(":e)") || calls {
                parts.push(Part::Hazard(Level::High, "This glob qualifier can run code."));
            } else if pattern[1..].trim_start() == ")" {
                parts.push(Part::Hazard(Level::Ask, "To zsh, these parentheses define functions."));
            } else if pattern.contains(['P', ':', '$', '`']) {
                parts.push(Part::Hazard(Level::Ask, "This glob qualifier rewrites arguments."));
            }
        }
        parts.push(Part::Pattern(pattern.to_owned()));
        Ok(())
    }

    /// Reads a quoted string or an escape, if one comes next.
    pub fn quoting(&mut self, parts: &mut Vec<Part>) -> Parsed<bool> {
        let fish = self.is(Dialect::Fish);
        if self.eat("\\\n") {
        } else if self.eat("\\") {
            let c = if fish { self.escape(parts) } else { self.advance() };
            push(parts, c.ok_or(SyntaxError::Invalid("it ends in a backslash"))?, true);
        } else if self.eat("'") {
            self.single_quoted(parts)?;
        } else if self.eat("\"") || self.is(Dialect::Bash) && self.eat("$\"") {
            parts.push(Part::Quoted(String::new()));
            self.quoted_text(parts, Some('"'))?;
        } else if !fish && self.eat("$'") {
            parts.push(Part::Quoted(String::new()));
            while !self.eat("'") {
                let c = if self.eat("\\") { self.escape(parts) } else { self.advance() };
                push(parts, c.ok_or(OPEN_QUOTE)?, true);
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn single_quoted(&mut self, parts: &mut Vec<Part>) -> Parsed<()> {
        let mut text = String::new();
        while !self.eat("'") {
            if self.is(Dialect::Fish) && ["\\'", "\\\\"].iter().any(|e| self.rest().starts_with(e))
            {
                self.advance();
            }
            text.push(self.advance().ok_or(OPEN_QUOTE)?);
        }
        parts.push(Part::Quoted(text));
        Ok(())
    }

    /// The inside of double quotes or, with no `closer`, a heredoc's body.
    pub fn quoted_text(&mut self, parts: &mut Vec<Part>, closer: Option<char>) -> Parsed<()> {
        while self.peek() != closer {
            if self.eat("\\\n") || self.expansion(parts, true)? {
                continue;
            }
            if closer.is_some() {
                self.note_history(parts);
            }
            let mut c = self.advance().ok_or(OPEN_QUOTE)?;
            if c == '\\'
                && let Some(next) = self.peek()
            {
                self.advance();
                let backtick = next == '`' && !self.is(Dialect::Fish);
                if !(matches!(next, '$' | '\\') || backtick || Some(next) == closer) {
                    push(parts, c, true);
                }
                c = next;
            }
            push(parts, c, true);
        }
        self.advance();
        Ok(())
    }

    /// Decodes what follows a backslash in `$'...'`, or in a fish word.
    fn escape(&mut self, parts: &mut Vec<Part>) -> Option<char> {
        let c = self.advance()?;
        let (radix, longest) = match c {
            'n' => return Some('\n'),
            't' => return Some('\t'),
            'r' => return Some('\r'),
            'x' | 'X' => (16, 2),
            'u' => (16, 4),
            'U' => (16, 8),
            '0'..='7' => {
                self.at -= 1;
                (8, 3)
            }
            'a' | 'b' | 'e' | 'E' | 'f' | 'v' => return Some(char::REPLACEMENT_CHARACTER),
            '\\' | '\'' | '"' => return Some(c),
            _ if self.is(Dialect::Fish) && c != 'c' => return Some(c),
            _ => (16, 0),
        };
        let length = self.rest().chars().take(longest).take_while(|c| c.is_digit(radix)).count();
        let code = u32::from_str_radix(&self.rest()[..length], radix).ok();
        self.at += length;
        // A NUL cuts the word short, and shells differ on unknown escapes, overflow and noncharacters.
        let code = code.filter(|&code| code > 0 && code < if radix == 8 { 0x100 } else { 0xfdd0 });
        Some(code.and_then(char::from_u32).unwrap_or_else(|| {
            parts.push(Part::Hazard(Level::Ask, "Shells differ on what this escape stands for."));
            c
        }))
    }

    /// At a prompt, `!word` is replaced by text from an earlier command.
    pub fn note_history(&self, parts: &mut Vec<Part>) {
        let Some(after) = self.rest().strip_prefix('!') else { return };
        let inert = after.is_empty()
            || after.starts_with([' ', '\t', '\n', '=', '(', '"', ';', '|', '&', ')'])
            || self.is(Dialect::Bash) && self.text[..self.at].ends_with('[');
        if self.reading.interactive && !self.is(Dialect::Fish) && !inert {
            let starts_command = self.text[..self.at].trim_end().is_empty();
            let level =
                if starts_command || after.starts_with('!') { Level::High } else { Level::Ask };
            parts.push(Part::Hazard(level, "`!` pulls in unseen text from the shell's history."));
        }
    }
}

const EXTENDED_GLOBS: [char; 5] = ['?', '*', '+', '@', '!'];

fn ends_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '<' | '>' | '(' | ')')
}

fn is_text(part: &Part) -> bool {
    matches!(part, Part::Bare(_) | Part::Quoted(_))
}

pub fn push(parts: &mut Vec<Part>, c: char, quoted: bool) {
    match (parts.last_mut(), quoted) {
        (Some(Part::Quoted(text)), true) | (Some(Part::Bare(text)), false) => text.push(c),
        (_, true) => parts.push(Part::Quoted(c.into())),
        (_, false) => parts.push(Part::Bare(c.into())),
    }
}
