//! Plain text and logs, in whatever encoding.

use std::borrow::Cow;
use std::io::Read;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use flate2::read::MultiGzDecoder;

use super::error::corrupt;
use super::excerpt::TEXT_LIMIT;
use super::{Cause, Excerpt, Kind};

/// Enough input to fill an excerpt, even from UTF-16 with nothing but CRLF in it.
const WINDOW: usize = 4 * TEXT_LIMIT + 8;
/// What the guesses look at. The detector of legacy encodings is slow, and sure long before this.
const SAMPLE: usize = 32 * 1024;
/// Random bytes are a tenth control characters; a log has the odd one.
const MAX_CONTROL_PERCENT: usize = 4;

pub(super) fn decode(bytes: &[u8]) -> Result<Excerpt, Cause> {
    // A log that was truncated under its writer begins with a hole.
    let hole = bytes.iter().take_while(|byte| **byte == 0).count();
    let data = if hole > 1 { &bytes[hole..] } else { bytes };
    let window = &data[..data.len().min(WINDOW)];
    let (text, ..) = encoding_of(window).decode(window);
    if looks_binary(&text) || (data.is_empty() && hole > 0) {
        return Err(Cause::Binary);
    }
    let mut excerpt = Excerpt::of(with_plain_line_ends(text));
    excerpt.more |= window.len() < data.len();
    Ok(excerpt)
}

/// A rotated log.
pub(super) fn decode_gzip(bytes: &[u8]) -> Result<Excerpt, Cause> {
    let mut plain = Vec::new();
    MultiGzDecoder::new(bytes).take(WINDOW as u64 + 1).read_to_end(&mut plain).map_err(corrupt)?;
    match Kind::of(&plain) {
        Kind::Text => decode(&plain),
        _ => Err(Cause::Archive),
    }
}

fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return encoding;
    }
    // UTF-16 without a mark: its ASCII leaves zeros on one side of each pair only.
    let pairs = bytes[..bytes.len().min(SAMPLE)].as_chunks::<2>().0;
    let zeros = |side: usize| pairs.iter().filter(|pair| pair[side] == 0).count();
    for (encoding, high, low) in [(UTF_16LE, zeros(1), zeros(0)), (UTF_16BE, zeros(0), zeros(1))] {
        if high > pairs.len() / 8 && low <= high / 16 {
            return encoding;
        }
    }
    // A few broken bytes in a UTF-8 log must not garble all its other characters.
    let (mut sound, mut broken) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        sound += chunk.valid().len() - chunk.valid().chars().count();
        broken += usize::from(!chunk.invalid().is_empty());
    }
    if sound >= 2 * broken {
        return UTF_8;
    }
    let rest = &bytes[Encoding::ascii_valid_up_to(bytes).saturating_sub(16)..];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&rest[..rest.len().min(SAMPLE)], rest.len() <= SAMPLE);
    detector.guess(None, Utf8Detection::Deny)
}

/// A run of zeros counts once, since a crash leaves one in a log.
fn looks_binary(text: &str) -> bool {
    let (mut all, mut controls, mut previous) = (0, 0, b' ');
    for byte in text.bytes() {
        if (previous, byte) != (0, 0) {
            all += 1;
            controls += usize::from(matches!(byte, 0..=6 | 0x0e..=0x1a | 0x1c..=0x1f));
        }
        previous = byte;
    }
    controls > 1 && controls * 100 > all * MAX_CONTROL_PERCENT
}

fn with_plain_line_ends(mut text: Cow<str>) -> String {
    if text.contains('\0') {
        let mut joined = String::new();
        for piece in text.split('\0').filter(|piece| !piece.is_empty()) {
            // Zeros part records, but single letters between them are appended UTF-16.
            let is_parted = joined.ends_with('\n') || piece.starts_with(['\r', '\n']);
            if piece.len() > 1 && !joined.is_empty() && !is_parted {
                joined.push('\n');
            }
            joined.push_str(piece);
        }
        text = joined.into();
    }
    match text.contains('\r') {
        true => text.replace("\r\n", "\n").replace('\r', "\n"),
        false => text.into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(bytes: &[u8]) -> String {
        decode(bytes).unwrap().text
    }

    #[test]
    fn reads_utf_16_with_and_without_a_mark() {
        for mark in ["", "\u{feff}"] {
            let units: Vec<_> = format!("{mark}Größe: 5 €\r\nок\r\n").encode_utf16().collect();
            for order in [u16::to_le_bytes, u16::to_be_bytes] {
                let bytes: Vec<_> = units.iter().copied().flat_map(order).collect();
                assert_eq!(text(&bytes), "Größe: 5 €\nок\n");
            }
        }
    }

    #[test]
    fn guesses_legacy_encodings_after_any_amount_of_ascii() {
        for (encoding, line) in [
            (encoding_rs::WINDOWS_1252, "Zugriff für Jürgen verweigert: Größe überschritten\n"),
            (encoding_rs::WINDOWS_1251, "Ошибка подключения к базе данных\n"),
            (encoding_rs::SHIFT_JIS, "データベースへの接続に失敗しました\n"),
            (encoding_rs::GBK, "无法连接到数据库，请检查网络设置\n"),
            (encoding_rs::EUC_KR, "데이터베이스에 연결할 수 없습니다\n"),
        ] {
            let log = "ok\n".repeat(SAMPLE) + line;
            assert!(text(&encoding.encode(&log).0).ends_with(line), "{}", encoding.name());
        }
    }

    #[test]
    fn damage_in_a_log_stays_local() {
        assert_eq!(text(b"\xe2\x9c\x93 up\n\xff down\n"), "✓ up\n\u{fffd} down\n");
        let start = "a line of UTF-8\n".repeat(20);
        let holes = format!("\0\0\0\0{start}before\0\0\0\0after\0\n");
        assert_eq!(text(holes.as_bytes()), format!("{start}before\nafter\n"));
        assert_eq!(text(format!("{start}k\0=\0v\0\r\0\n\0").as_bytes()), start + "k=v\n");
    }

    #[test]
    fn refuses_binary() {
        let counting: Vec<u8> = (0..=255).collect();
        for bytes in [&counting[..], &[0; 100], &[1, 0, 2, 0, 3, 0]] {
            assert_eq!(decode(bytes).unwrap_err(), Cause::Binary);
        }
        assert_eq!(text(b""), "");
        assert_eq!(text(b"\x1b[31mred\x1b[0m\x07\r"), "\x1b[31mred\x1b[0m\x07\n");
    }

    #[test]
    fn cuts_at_a_line_end_unless_the_line_is_huge() {
        let lines = decode("één regel\n".repeat(TEXT_LIMIT).as_bytes()).unwrap();
        assert!(lines.more && lines.text.ends_with("regel\n"));
        assert!((TEXT_LIMIT - 12..=TEXT_LIMIT).contains(&lines.text.len()));
        let line = decode(format!("ab\n{}", "é".repeat(TEXT_LIMIT)).as_bytes()).unwrap();
        assert!(line.more && line.text.len() == TEXT_LIMIT - 1);
        assert!(!decode(&vec![b'a'; TEXT_LIMIT]).unwrap().more);
    }
}
