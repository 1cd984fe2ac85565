//! A value beside a telling key, in whatever syntax joins the two.

use super::block::Blocks;
use super::value::{self, Named, Tie};
use crate::redact::line::Line;
use crate::redact::rules::keys::{Key, LONGEST_NAME, Strength};
use crate::redact::rules::look::Look;
use crate::redact::text::{
    self, BLANKS, QUOTES, ends_with_ignoring_case, has_lowercase, head, is_name_byte,
    is_visible_byte, leading, tail, trailing,
};

/// How far past a key a sentence may go before it gives the value.
const SENTENCE: usize = 100;

/// A key in its line.
struct Place<'a> {
    named: Named<'a>,
    before: &'a str,
    after: &'a str,
}

/// Examines the name around `at`, and returns where it ends.
pub fn find(at: usize, line: &mut Line, blocks: &mut Blocks) -> usize {
    let text = line.text;
    let end = at + leading(&text[at..], is_name_byte).0.len();
    let word = trailing(tail(&text[..end], LONGEST_NAME + 1), is_name_byte);
    let name = word.trim_end_matches('.');
    let (before, after) = (text::before(text, name), text::after(text, name));
    if !after.starts_with('/')
        && let Some(named) = name_with_qualifier(text, name)
    {
        let place = Place { named, before, after };
        if ends_with_ignoring_case(name, "cookie") && place.find_cookies(line) {
            return end;
        }
        let found = line.secrets.len();
        place.find_value(line, blocks);
        if line.secrets.len() == found {
            place.find_further(line, blocks);
        }
    }
    end
}

/// In `API key` and `public key`, the word before belongs to the name.
fn name_with_qualifier<'a>(text: &'a str, name: &'a str) -> Option<Named<'a>> {
    let is_letter = |byte: u8| byte.is_ascii_alphabetic();
    let qualifier =
        text::before(text, name).strip_suffix(' ').map(|lead| trailing(tail(lead, 16), is_letter));
    let whole = match qualifier.filter(|word| !word.is_empty() && name.bytes().all(is_letter)) {
        Some(word) => &text[text::range_in(text, word).start..text::range_in(text, name).end],
        None => name,
    };
    Key::of(whole).map(|key| Named { key, name })
}

/// Steps over what closes or annotates a key: quotes, brackets, ` [None]`, a type or a number.
fn skip_key_ending(after: &str) -> &str {
    let rest = after.trim_start_matches(['"', '\'', '`', '\\', ']', '*']);
    let hint = [(" [", ']'), (" (", ')'), ("[", ']')].into_iter().find_map(|(open, close)| {
        head(rest.strip_prefix(open)?, 48).find(close).map(|at| &rest[open.len() + at + 1..])
    });
    let word = || {
        let lead = rest.strip_prefix(": ").or(rest.strip_prefix(' '))?;
        let (word, next) =
            leading(head(lead, 24), |byte| byte.is_ascii_alphanumeric() || byte == b'&');
        let is_type = ["str", "&str", "string"].iter().any(|name| word.eq_ignore_ascii_case(name));
        let fits = is_type && next.starts_with(" =")
            || text::is_digits(word) && word.len() <= 2 && next.starts_with(": ");
        fits.then(|| &lead[word.len()..])
    };
    let leader = || rest.trim_start().strip_prefix("..").map(|dots| dots.trim_start_matches('.'));
    hint.or_else(word).or_else(leader).unwrap_or(rest)
}

impl Place<'_> {
    fn is_flag(&self) -> bool {
        self.named.name.starts_with('-')
    }

    fn find_value(&self, line: &mut Line, blocks: &mut Blocks) {
        let Named { key, name } = self.named;
        let ending = skip_key_ending(self.after);
        let joint = ending.trim_start_matches(BLANKS);
        let gap = ending.len() - joint.len();
        let strip = |signs: &[&str]| signs.iter().find_map(|sign| joint.strip_prefix(sign));
        let is_quoted = |rest: &&str| text::quoted(head(rest.trim_start(), 4)).is_some();
        let (tie, rest) = if joint.starts_with("::") || name == "PASS" && joint.starts_with(':') {
            return;
        } else if let Some(rest) = strip(&["===", "==", "!="]) {
            let Some(rest) = Some(rest).filter(is_quoted) else { return };
            (Tie::Loose, rest)
        } else if let Some(rest) = strip(&[":-", ":="]).filter(|_| self.before.ends_with("${")) {
            (Tie::Data, rest)
        } else if let Some(rest) = strip(&["=>", ":=", "?=", "||=", "<- ", "-> ", "："]) {
            (Tie::Setting, rest)
        } else if let Some(rest) = strip(&["%3D", "%3d"]) {
            (Tie::Loose, head(rest, 4096).split("%26").next().unwrap_or(rest))
        } else if let Some(rest) = strip(&["="]) {
            let is_tight = gap == 0 && !rest.starts_with(BLANKS);
            let is_empty_variable = gap == 0 && !is_tight && head(rest, SENTENCE).contains('=');
            if is_empty_variable {
                return;
            }
            (if is_tight { Tie::Data } else { Tie::Setting }, rest)
        } else if let Some(rest) = strip(&[":"]) {
            return self.find_after_colon(rest, line, blocks);
        } else if let Some(rest) = self.element_text() {
            return value::judge(self.named, Tie::Data, rest, line);
        } else if let Some(rest) =
            strip(&[","]).filter(is_quoted).filter(|_| self.is_first_argument())
        {
            let is_list = text::quoted(head(rest.trim_start(), SENTENCE))
                .is_some_and(|next| Key::of(next).is_some() && Look::of(next) <= Look::Plain);
            let is_firm = !is_list && (self.is_flag() || !has_lowercase(name));
            (if is_firm { Tie::Setting } else { Tie::Loose }, rest)
        } else if let Some(rest) = strip(&["("]).filter(|rest| gap == 0 && is_quoted(rest)) {
            (Tie::Loose, rest)
        } else if let Some(rest) = strip(&["| ", "│ "]).filter(|_| gap > 0) {
            (Tie::Loose, rest)
        } else if joint.is_empty() && self.before.ends_with(") \"") {
            // Redis lists a key and its value as two items.
            return blocks.open(key, joint, line.text);
        } else if gap > 0 && key.is_exact && !self.before.ends_with(['/', '$']) {
            return self.find_after_space(joint, gap, line);
        } else {
            return;
        };
        let rest = rest.trim_start_matches(BLANKS);
        blocks.open(key, rest, line.text);
        value::examine(self.named, tie, rest, line);
    }

    fn find_after_colon(&self, rest: &str, line: &mut Line, blocks: &mut Blocks) {
        let value = rest.trim_start_matches("**").trim_start_matches(BLANKS);
        let is_tight = value.len() == rest.len()
            && !self.after.starts_with(QUOTES)
            && !self.after.starts_with('\\')
            && !value.starts_with(QUOTES);
        // A path, as grep prints it, or one field of an ARN.
        let is_path = self.before.ends_with('/')
            || is_tight
                && self.before.ends_with(':')
                && !value::starts_line(self.named.name, line.text);
        if is_path && is_tight && !value.is_empty() {
            return;
        }
        let key = self.named.key;
        let is_message = !value.starts_with(QUOTES)
            && self.before.ends_with(' ')
            && self.before.trim_end().ends_with(char::is_lowercase)
            && !value::starts_line(self.named.name, line.text);
        let tie = if is_tight || is_path || is_message { Tie::Loose } else { Tie::Setting };
        blocks.open(key, value, line.text);
        value::examine(self.named, tie, value, line);
    }

    fn find_after_space(&self, rest: &str, gap: usize, line: &mut Line) {
        let Named { key, name } = self.named;
        let is_first = value::starts_line(name, line.text);
        let is_variable = !has_lowercase(name) && name.contains('_');
        let is_generated = || {
            let word = leading(head(rest, SENTENCE), is_visible_byte).0;
            word.len() >= 24
                && has_lowercase(word)
                && word.contains(char::is_uppercase)
                && !word.contains(['.', '"'])
        };
        if rest.starts_with('-')
            || key.strength == Strength::Possible
                && !(is_first || is_variable || self.is_flag() || is_generated())
        {
            return;
        }
        let is_last = || value::is_end(leading(head(rest, SENTENCE), is_visible_byte).1);
        let is_directive = is_first
            && (gap > 1
                || self.before.ends_with(BLANKS) && self.before.trim().is_empty()
                || name.len() > "passphrase".len());
        let tie = if self.is_flag()
            && gap == 1
            && !(is_first && self.before.starts_with(BLANKS) && !is_last())
        {
            Tie::Data
        } else if rest.starts_with(['"', '\''])
            && key.kind == "password"
            && !self.after.starts_with(QUOTES)
            || (is_directive || is_variable) && is_last() && !self.is_flag() && !rest.ends_with('.')
        {
            Tie::Setting
        } else {
            Tie::Loose
        };
        value::examine(self.named, tie, rest, line);
    }

    fn is_first_argument(&self) -> bool {
        self.is_flag()
            || self.before.ends_with(QUOTES)
                && self.before.trim_end_matches(QUOTES).trim_end().ends_with(['(', '{'])
    }

    /// The text of an XML element that has the key as its tag or in an attribute.
    fn element_text(&self) -> Option<&str> {
        let tag = trailing(tail(self.before, SENTENCE), |byte| byte != b'<');
        let is_opening = text::before(self.before, tag).ends_with('<')
            && !tag.starts_with('/')
            && !tag.contains('>');
        let content =
            self.after.trim_start_matches(QUOTES).strip_prefix('>').filter(|_| is_opening)?;
        let (content, end) =
            content.strip_prefix("<![CDATA[").map_or((content, "</"), |data| (data, "]]>"));
        head(content, 4096)
            .split_once(end)
            .map(|(content, _)| content.trim())
            .filter(|content| !content.starts_with('<'))
    }

    /// A value that is not next to its key: in a `value` field, later in the sentence, or below.
    fn find_further(&self, line: &mut Line, blocks: &mut Blocks) {
        let key = self.named.key;
        let path = trailing(tail(self.before, SENTENCE), |byte| is_name_byte(byte) || byte == b'/');
        let field =
            text::before(self.before, path).trim_end_matches(['"', '\'', '\\', ' ', ':', '=', '>']);
        let is_named = ["name", "key", "variable", "output"]
            .iter()
            .any(|word| ends_with_ignoring_case(field, word));
        let rest = head(self.after, SENTENCE);
        let opens_object =
            rest.starts_with('"') && rest[1..].trim_start_matches([':', ' ']).starts_with('{');
        if is_named || opens_object || self.named.name == "SecureString" {
            blocks.expect_value_field(self.named, self.after, line);
        }
        if key.strength == Strength::Possible || !key.is_exact || !rest.starts_with([' ', ',']) {
            return;
        }
        if rest.len() < SENTENCE && rest.trim_end().ends_with(':') {
            blocks.open(key, "", line.text);
        }
        // "The password for root is: ...", "set the token to ...", "Password for 'x': ...".
        let is_linked = [
            " is",
            " was",
            " for ",
            " to ",
            " has ",
            " set ",
            " changed ",
            " reset ",
            " of ",
            " generated",
            " created",
            " provided",
            " used",
            " value",
        ];
        if is_linked.iter().any(|link| rest.starts_with(link)) {
            let joints = [": ", " is ", " was ", " to "]
                .into_iter()
                .filter_map(|joint| rest.find(joint).map(|at| at + joint.len()));
            for start in joints {
                value::examine(self.named, Tie::Loose, self.after[start..].trim_start(), line);
            }
        }
    }

    /// Returns whether this is a header with a list of cookies.
    fn find_cookies(&self, line: &mut Line) -> bool {
        let list = self.after.trim_start_matches(['"', '\'', '\\', ':', '=', ' ', '[']);
        let list = leading(head(list, 8192), |byte| !b"\"'\\".contains(&byte)).0;
        let mut is_list = false;
        for cookie in list.split(';') {
            let Some((name, rest)) = cookie.trim_start().split_once('=') else { continue };
            let value = leading(rest, is_visible_byte).0;
            if name.is_empty() || value.is_empty() || !name.bytes().all(is_name_byte) {
                break;
            }
            is_list = true;
            let is_session = Key::of(name).is_some() || name.to_ascii_lowercase().contains("sess");
            if Look::of(value) >= if is_session { Look::Mixed } else { Look::Random } {
                line.mark_part(value, "cookie");
            }
        }
        is_list
    }
}
