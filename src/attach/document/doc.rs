//! Word 97 to 2003: the characters that the piece table lists, as [MS-DOC] 2.4.1 describes.

use encoding_rs::{UTF_16LE, WINDOWS_1252};

use super::Cause;
use super::prose::Prose;

/// Offsets in the header of the main stream.
const VERSION_AT: usize = 0x02;
const FLAGS_AT: usize = 0x0a;
const PIECE_TABLE_AT: usize = 0x1a2;

/// Word 95 and older have another header.
const LAST_OLD_VERSION: usize = 105;
const ENCRYPTED: usize = 0x0100;
const USES_TABLE_1: usize = 0x0200;
const ONE_BYTE_PIECE: usize = 1 << 30;

pub(super) fn read(mut stream: impl FnMut(&str) -> Option<Vec<u8>>) -> Result<String, Cause> {
    let main = stream("WordDocument").ok_or(Cause::Corrupt)?;
    let flags = number(&main, FLAGS_AT, 2)?;
    if flags & ENCRYPTED != 0 {
        return Err(Cause::Encrypted);
    }
    if number(&main, VERSION_AT, 2)? <= LAST_OLD_VERSION {
        return Err(Cause::Unsupported);
    }
    let table = stream(if flags & USES_TABLE_1 != 0 { "1Table" } else { "0Table" });
    Ok(without_marks(&characters(&main, &table.ok_or(Cause::Corrupt)?)?))
}

fn characters(main: &[u8], table: &[u8]) -> Result<String, Cause> {
    let mut at = number(main, PIECE_TABLE_AT, 4)?;
    // Formatting records, tagged 1, come before the pieces.
    while number(table, at, 1)? == 1 {
        at += 3 + number(table, at + 1, 2)?;
    }
    // There are n + 1 character positions of four bytes, then n descriptors of eight.
    let count = number(table, at + 1, 4)?.saturating_sub(4) / 12;
    let position = |index: usize| number(table, at + 5 + 4 * index, 4);
    let mut text = String::new();
    for index in 0..count {
        let length = position(index + 1)?.saturating_sub(position(index)?);
        let place = number(table, at + 5 + 4 * (count + 1) + 8 * index + 2, 4)?;
        let (encoding, piece) = match place & ONE_BYTE_PIECE {
            0 => (UTF_16LE, slice(main, place, 2 * length)?),
            _ => (WINDOWS_1252, slice(main, (place ^ ONE_BYTE_PIECE) / 2, length)?),
        };
        text += &encoding.decode_without_bom_handling(piece).0;
    }
    Ok(text)
}

fn without_marks(characters: &str) -> String {
    let mut prose = Prose::default();
    // For each open field, whether its code is still running; its result follows.
    let mut fields = Vec::new();
    let mut previous = ' ';
    for letter in characters.chars() {
        match letter {
            '\u{13}' => fields.push(true),
            '\u{14}' => fields.last_mut().into_iter().for_each(|in_code| *in_code = false),
            '\u{15}' => drop(fields.pop()),
            _ if fields.last() == Some(&true) => {}
            // One mark ends cells and rows alike, so an empty cell reads as the end of its row.
            '\u{7}' if previous == letter => prose.end_row(),
            '\u{7}' | '\t' => prose.push("\t"),
            '\r' | '\u{b}' | '\u{c}' | '\u{e}' => prose.end_line(),
            '\u{1e}' => prose.push("-"),
            _ if letter.is_control() => {}
            _ => prose.push(letter.encode_utf8(&mut [0; 4])),
        }
        previous = letter;
        if prose.is_full() {
            break;
        }
    }
    prose.text
}

fn slice(bytes: &[u8], at: usize, length: usize) -> Result<&[u8], Cause> {
    bytes.get(at..).and_then(|rest| rest.get(..length)).ok_or(Cause::Corrupt)
}

/// A little-endian number of `width` bytes.
fn number(bytes: &[u8], at: usize, width: usize) -> Result<usize, Cause> {
    Ok(slice(bytes, at, width)?.iter().rfold(0, |sum, byte| sum << 8 | usize::from(*byte)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// LibreOffice, which made the fixtures, writes neither formatting records nor one-byte pieces.
    #[test]
    fn joins_pieces_of_both_widths() {
        let mut main = vec![0; 0x200];
        main.extend(b"\x16\x04caf\xe9 ");
        let mut table = vec![1, 2, 0, 9, 9, 2, 28, 0, 0, 0];
        table.extend([0u32, 5, 6].into_iter().flat_map(u32::to_le_bytes));
        for place in [(0x202 * 2) | ONE_BYTE_PIECE as u32, 0x200] {
            table.extend([&[0, 0][..], &place.to_le_bytes(), &[0, 0]].concat());
        }
        assert_eq!(characters(&main, &table).unwrap(), "café Ж");
        assert_eq!(characters(&main[..0x203], &table), Err(Cause::Corrupt));
    }
}
