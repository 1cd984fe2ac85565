//! Where escape sequences and characters end, in either direction of a terminal's stream.

pub const ESC: u8 = 0x1b;

/// The length of the escape sequence that `bytes` starts with, or `None` if it is unfinished.
pub fn length(bytes: &[u8]) -> Option<usize> {
    let body = bytes.get(2..)?;
    match bytes[1] {
        b'[' => {
            let last = body.iter().position(|byte| !(0x20..0x40).contains(byte))?;
            Some(2 + last + usize::from((0x40..0x7f).contains(&body[last])))
        }
        b']' | b'P' | b'X' | b'^' | b'_' => {
            let end = memchr::memchr2(0x07, ESC, body)?;
            if body[end] != ESC {
                return Some(end + 3);
            }
            Some(if *body.get(end + 1)? == b'\\' { end + 4 } else { end + 2 })
        }
        0x20..0x30 => Some(3 + body.iter().position(|byte| !(0x20..0x30).contains(byte))?),
        _ => Some(2),
    }
}

/// The unfinished escape sequence or character that `bytes` ends with, if any.
pub fn unfinished(bytes: &[u8]) -> &[u8] {
    if let Some(start) = memchr::memrchr(ESC, bytes)
        && length(&bytes[start..]).is_none()
    {
        return &bytes[start..];
    }
    let mut tails = (1..=bytes.len().min(3)).map(|length| &bytes[bytes.len() - length..]);
    tails
        .find(|tail| str::from_utf8(tail).is_err_and(|error| error.error_len().is_none()))
        .unwrap_or_default()
}

/// Whether this input sequence is the terminal's answer to a query, or a focus report.
pub fn is_reply(sequence: &[u8]) -> bool {
    matches!(sequence, [ESC, b']' | b'P' | b'_', _, ..] | [ESC, b'[', b'?' | b'>' | b'=', ..])
        || matches!(
            sequence,
            [ESC, b'[', _, .., b'R' | b'n' | b't' | b'y'] | [ESC, b'[', b'I' | b'O']
        )
}

/// The length of the replies that `input` starts with.
pub fn leading_replies(input: &[u8]) -> usize {
    let mut end = 0;
    while input.get(end) == Some(&ESC)
        && let Some(length) =
            length(&input[end..]).filter(|length| is_reply(&input[end..end + length]))
    {
        end += length;
    }
    end
}

/// Whether the terminal answers this output sequence.
fn is_query(sequence: &[u8]) -> bool {
    let is_colour_query = |body: &[u8]| body.ends_with(b";?\x07") || body.ends_with(b";?\x1b\\");
    match sequence {
        [ESC, b'[', .., b'c' | b'n'] | [ESC, b'[', .., b'$', b'p'] => true,
        [ESC, b'[', b'?', b'u'] | [ESC, b'[', b'>', .., b'q'] => true,
        [ESC, b'[', b'1', b'4' | b'6' | b'8', b't'] => true,
        [ESC, b'P', b'+' | b'$', b'q', ..] => true,
        [ESC, b']', body @ ..] => is_colour_query(body),
        _ => false,
    }
}

/// Moves the queries in `held` to `asked`, since a query held back stalls its sender.
pub fn move_queries(held: &mut Vec<u8>, asked: &mut Vec<u8>) {
    let arrived = std::mem::take(held);
    let mut rest = arrived.as_slice();
    while let Some(start) = memchr::memchr(ESC, rest)
        && let Some(length) = length(&rest[start..])
    {
        let (sequence, after) = rest[start..].split_at(length);
        held.extend_from_slice(&rest[..start]);
        if is_query(sequence) { &mut *asked } else { &mut *held }.extend_from_slice(sequence);
        rest = after;
    }
    held.extend_from_slice(rest);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_is_unfinished() {
        let cases: [(&[u8], &[u8]); 7] = [
            (b"a\x1b[31", b"\x1b[31"),
            (b"a\x1b[31mb", b""),
            (b"\x1b]0;title", b"\x1b]0;title"),
            (b"\x1b]0;title\x1b\\", b""),
            (b"\x1b(", b"\x1b("),
            (b"a\xe6\xa7", b"\xe6\xa7"),
            (b"a\xff", b""),
        ];
        for (bytes, tail) in cases {
            assert_eq!(unfinished(bytes), tail, "{bytes:?}");
        }
    }

    #[test]
    fn moves_only_queries() {
        let (mut held, mut asked) = (b"a\x1b[6n\x1b[1mb\x1b]11;?\x07\x1b[".to_vec(), Vec::new());
        move_queries(&mut held, &mut asked);
        assert_eq!(held, b"a\x1b[1mb\x1b[");
        assert_eq!(asked, b"\x1b[6n\x1b]11;?\x07");
    }
}
