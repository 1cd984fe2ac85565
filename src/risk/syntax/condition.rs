//! The inside of `[[ ... ]]`, where `<`, `&&` and parentheses belong to the test.

use super::scanner::Scanner;
use super::{Parsed, SyntaxError, Word};

const MALFORMED: SyntaxError = SyntaxError::Invalid("a `[[` test is malformed");

const BINARY_OPERATORS: &str = "== = != -eq -ne -lt -le -gt -ge -nt -ot -ef";
const UNARY_LETTERS: &str = "abcdefghknoprstuvwxzGLNORS";

impl Scanner<'_> {
    /// Reads through the closing `]]`, and returns the words.
    pub fn condition(&mut self) -> Parsed<Vec<Word>> {
        let mut words = Vec::new();
        let mut open = 0_usize;
        loop {
            self.take_while(|c| c.is_ascii_whitespace());
            if self.eat("(") {
                open += 1;
                continue;
            }
            if self.next_token() == "!" {
                self.eat("!");
                continue;
            }
            self.comparison(&mut words)?;
            self.take_while(|c| c.is_ascii_whitespace());
            while open > 0 && self.eat(")") {
                open -= 1;
                self.take_while(|c| c.is_ascii_whitespace());
            }
            if !self.eat("&&") && !self.eat("||") {
                let closed = open == 0 && self.next_token() == "]]" && self.eat("]]");
                return if closed { Ok(words) } else { Err(MALFORMED) };
            }
        }
    }

    fn comparison(&mut self, words: &mut Vec<Word>) -> Parsed<()> {
        let letter = self.next_token().strip_prefix('-');
        words.push(self.operand()?);
        self.skip_blanks();
        if letter.is_some_and(|letter| letter.len() == 1 && UNARY_LETTERS.contains(letter)) {
            words.push(self.operand()?);
        } else if self.next_token() == "=~" {
            self.eat("=~");
            self.skip_blanks();
            self.regex(words)?;
        } else if BINARY_OPERATORS.split(' ').any(|operator| operator == self.next_token()) {
            words.extend([self.operand()?, self.operand()?]);
        } else if self.eat("< ") || self.eat("> ") {
            words.push(self.operand()?);
        }
        Ok(())
    }

    fn operand(&mut self) -> Parsed<Word> {
        self.skip_blanks();
        let is_end = self.next_token() == "]]";
        self.word()?.filter(|_| !is_end).ok_or(MALFORMED)
    }

    /// A regular expression, in which bars and parentheses need no quotes.
    fn regex(&mut self, words: &mut Vec<Word>) -> Parsed<()> {
        if self.next_token() == "]]" {
            return Err(MALFORMED);
        }
        loop {
            let start = self.at;
            if self.eat("(") {
                let parts = self.enclosed('(', ')', false)?;
                words.push(Word { parts, span: start..self.at });
            } else if let Some(word) = self.word()? {
                words.push(word);
            } else if !self.eat("|") {
                return Ok(());
            }
        }
    }
}
