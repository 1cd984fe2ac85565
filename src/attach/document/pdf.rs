//! PDF: glyphs in the order in which they are drawn, with spaces and line ends from their places.

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};
use hayro_interpret::kurbo::{BezPath, Point, Rect, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, SoftMask, TransformExt, interpret_page,
};

use super::Cause;
use crate::attach::excerpt::is_full;

/// Glyphs are measured in thousandths of the font's size, the em.
const EM: f64 = 1000.0;
/// Distances in ems. Kerning stays below the first; a superscript stays below the third.
const WORD_GAP: f64 = 0.15;
const COLUMN_GAP: f64 = 1.5;
const LINE_GAP: f64 = 0.6;

/// Typeset forms that would keep a word from being found, or a secret from being redacted.
const LIGATURES: &[(char, &str)] =
    &[('ﬀ', "ff"), ('ﬁ', "fi"), ('ﬂ', "fl"), ('ﬃ', "ffi"), ('ﬄ', "ffl"), ('\u{a0}', " ")];

pub(super) fn read(bytes: Vec<u8>) -> Result<String, Cause> {
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Cause::Encrypted,
        LoadPdfError::Invalid => Cause::Corrupt,
    })?;
    let cache = InterpreterCache::new();
    let mut text = String::new();
    let (mut known, mut unknown, mut has_image) = (0, 0, false);
    for (index, page) in pdf.pages().iter().enumerate() {
        let (width, height) = page.render_dimensions();
        let mut context = Context::new(
            page.initial_transform(true).to_kurbo(),
            Rect::new(0.0, 0.0, width.into(), height.into()),
            &cache,
            pdf.xref(),
            InterpreterSettings::default(),
        );
        let mut reader = PageReader::default();
        interpret_page(page, &mut context, &mut reader);
        known += reader.known;
        unknown += reader.unknown;
        has_image |= reader.has_image;
        if !reader.text.trim().is_empty() {
            text += reader.text.trim_end();
            text.push('\n');
        } else if reader.has_image {
            text += &format!("[Page {} is a picture without text]\n", index + 1);
        }
        if is_full(&text) {
            break;
        }
    }
    match known {
        _ if unknown > known => Err(Cause::Unmapped),
        0 if has_image => Err(Cause::Scanned),
        // The parser recovers what it can, so a download that broke off may seem blank.
        0 if memchr::memmem::rfind(pdf.data().as_ref(), b"%%EOF").is_none() => Err(Cause::Corrupt),
        _ => Ok(text),
    }
}

#[derive(Default)]
struct PageReader {
    text: String,
    /// Where the last glyph began and ended, and its size.
    last: Option<(Point, Point, f64)>,
    /// How many visible glyphs did, and did not, map to characters.
    known: usize,
    unknown: usize,
    has_image: bool,
}

impl PageReader {
    /// Separates a glyph at `start` from the last one. `em` is one em along its baseline.
    fn separate(&mut self, start: Point, em: Vec2) {
        let Some((last_start, last_end, last_size)) = self.last else { return };
        let along = |from: Point| (start - from).dot(em) / em.hypot2();
        let across = (start - last_end).cross(em.normalize()) / em.hypot().max(last_size);
        let separator = match along(last_end) {
            _ if across.abs() > LINE_GAP => '\n',
            gap if gap > COLUMN_GAP || along(last_start) < -COLUMN_GAP => '\t',
            gap if gap > WORD_GAP && !self.text.ends_with(' ') => ' ',
            _ => return,
        };
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push(separator);
    }

    fn push(&mut self, letter: char) {
        self.known += usize::from(!letter.is_whitespace() && !letter.is_control());
        match LIGATURES.iter().find(|(form, _)| *form == letter) {
            Some((_, letters)) => self.text += letters,
            None if letter.is_control() => self.text.push(' '),
            None => self.text.push(letter),
        }
    }
}

impl Device<'_> for PageReader {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, mode: &DrawMode) {
        // Outlined text is drawn twice: filled, then stroked.
        let last = run.glyphs().last().map(|it| props.transform * it.transform() * Point::ZERO);
        if matches!(mode, DrawMode::Stroke(_)) && last == self.last.map(|(start, ..)| start) {
            return;
        }
        for glyph in run.glyphs() {
            let place = props.transform * glyph.transform();
            let advance = match &**glyph {
                Glyph::Outline(glyph) => glyph.advance_width(),
                Glyph::Type3(glyph) => glyph.advance_width(),
            };
            let start = place * Point::ZERO;
            let em = place * Point::new(EM, 0.0) - start;
            let end = start + em * advance.map_or(0.5, |advance| f64::from(advance) / EM);
            self.separate(start, em);
            self.last = Some((start, end, em.hypot()));
            match glyph.as_unicode() {
                Some(BfString::Char(letter)) => self.push(letter),
                Some(BfString::String(letters)) => letters.chars().for_each(|it| self.push(it)),
                None => {
                    self.unknown += 1;
                    self.text.push(char::REPLACEMENT_CHARACTER);
                }
            }
        }
    }

    fn draw_image(&mut self, _: Image<'_, '_>, _: ImageDrawProps<'_>) {
        self.has_image = true;
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'_>, _: &DrawMode) {}

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn pop_clip(&mut self) {}

    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'_>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }

    fn pop_transparency_group(&mut self) {}
}
