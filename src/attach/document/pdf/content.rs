//! The operators that place text (ISO 32000-1, 9.3 and 9.4). All others are passed over.

use std::collections::HashMap;
use std::rc::Rc;

use hayro_syntax::content::UntypedIter;
use hayro_syntax::object::{Array, Dict, Name, Object, ObjectIdentifier, Stream};
use hayro_syntax::page::{Page, Resources};

use super::font::Font;
use super::layout::{Layout, Place, Point};
use crate::attach::excerpt::is_full;

/// Forms can draw forms, themselves included.
const MAX_DEPTH: usize = 12;

#[derive(Clone, Copy)]
struct Matrix([f64; 6]);

impl Default for Matrix {
    fn default() -> Self {
        Self([1.0, 0.0, 0.0, 1.0, 0.0, 0.0])
    }
}

impl Matrix {
    fn stretch(self, [x, y]: Point) -> Point {
        let [a, b, c, d, ..] = self.0;
        [a * x + c * y, b * x + d * y]
    }

    fn origin(self) -> Point {
        [self.0[4], self.0[5]]
    }

    /// `inner` first, then this one.
    fn after(self, Self([a, b, c, d, e, f]): Self) -> Self {
        let [[a, b], [c, d], [e, f]] = [[a, b], [c, d], [e, f]].map(|row| self.stretch(row));
        Self([a, b, c, d, e + self.0[4], f + self.0[5]])
    }

    fn moved(self, [x, y]: Point) -> Self {
        self.after(Self([1.0, 0.0, 0.0, 1.0, x, y]))
    }
}

#[derive(Clone, Default)]
struct State {
    page: Matrix,
    line: Matrix,
    pen: Matrix,
    font: Option<Rc<Font>>,
    size: f64,
    letter_spacing: f64,
    word_spacing: f64,
    leading: f64,
    /// The horizontal scale, less one.
    widening: f64,
}

impl State {
    fn start_line(&mut self, line: Matrix) {
        (self.line, self.pen) = (line, line);
    }

    /// A distance along the line of writing.
    fn along(&self, distance: f64) -> Point {
        match self.font.as_ref().is_some_and(|font| font.is_vertical) {
            true => [0.0, -distance],
            false => [distance * (1.0 + self.widening), 0.0],
        }
    }
}

#[derive(Default)]
pub(super) struct Reader {
    fonts: HashMap<ObjectIdentifier, Rc<Font>>,
    layout: Layout,
}

impl Reader {
    pub fn read(&mut self, page: &Page) -> Layout {
        self.run(page.page_stream().unwrap_or(&[]), page.resources(), State::default(), 0);
        // What was typed into a form's fields is drawn by annotations.
        let annotations = page.raw().get::<Array>("Annots").unwrap_or_default();
        for annotation in annotations.filter_iter::<Dict>() {
            let look = annotation.get::<Dict>("AP").and_then(|it| it.get::<Stream>("N"));
            if let (Some(look), Some([x, y, ..])) = (look, annotation.get::<[f64; 4]>("Rect")) {
                let state = State { page: Matrix::default().moved([x, y]), ..State::default() };
                self.draw(&look, page.resources(), state, 0);
            }
        }
        std::mem::take(&mut self.layout)
    }

    fn run(&mut self, content: &[u8], resources: &Resources, mut state: State, depth: usize) {
        let (mut instructions, mut saved) = (UntypedIter::new(content), Vec::new());
        while let Some(instruction) = instructions.next().filter(|_| !is_full(&self.layout.text)) {
            let (mut numbers, mut name) = ([0.0; 6], None);
            for (slot, operand) in numbers.iter_mut().zip(instruction.operands()) {
                match operand {
                    Object::Number(number) => *slot = number.as_f64(),
                    Object::Name(operand) => name = Some(operand),
                    _ => {}
                }
            }
            let ([first, second, ..], operator) = (numbers, &**instruction.operator);
            match operator {
                b"q" => saved.push(state.clone()),
                b"Q" => state = saved.pop().unwrap_or(state),
                b"cm" => state.page = state.page.after(Matrix(numbers)),
                b"BT" => state.start_line(Matrix::default()),
                b"Tm" => state.start_line(Matrix(numbers)),
                b"Td" | b"TD" => state.start_line(state.line.moved([first, second])),
                b"T*" | b"'" | b"\"" => state.start_line(state.line.moved([0.0, -state.leading])),
                b"Tc" => state.letter_spacing = first,
                b"Tw" => state.word_spacing = first,
                b"Tz" => state.widening = first / 100.0 - 1.0,
                b"TL" => state.leading = first,
                b"Tf" => {
                    (state.font, state.size) = (name.map(|it| self.font(resources, it)), second);
                }
                b"BI" => self.layout.has_image = true,
                b"Do" => {
                    if let Some(object) = name.and_then(|name| resources.get_x_object(name)) {
                        self.draw(&object, resources, state.clone(), depth);
                    }
                }
                _ => {}
            }
            // These two do a second thing.
            match operator {
                b"TD" => state.leading = -second,
                b"\"" => (state.word_spacing, state.letter_spacing) = (first, second),
                _ => {}
            }
            match (operator, instruction.operands().last()) {
                (b"Tj" | b"'" | b"\"", Some(text)) => self.show(text, &mut state),
                (b"TJ", Some(Object::Array(items))) => {
                    items.iter::<Object>().for_each(|item| self.show(&item, &mut state));
                }
                _ => {}
            }
        }
    }

    fn font(&mut self, resources: &Resources, name: &Name) -> Rc<Font> {
        let load = || Rc::new(Font::new(&resources.get_font(name).unwrap_or_default()));
        match resources.fonts.get_ref(name) {
            Some(reference) => self.fonts.entry(reference.into()).or_insert_with(load).clone(),
            None => load(),
        }
    }

    /// An image or a form.
    fn draw(&mut self, object: &Stream, resources: &Resources, mut state: State, depth: usize) {
        let dict = object.dict();
        if dict.get::<Name>("Subtype").is_some_and(|kind| kind.as_str() == "Image") {
            self.layout.has_image = true;
        } else if depth < MAX_DEPTH
            && let Ok(content) = object.decoded()
        {
            state.page = state.page.after(dict.get("Matrix").map(Matrix).unwrap_or_default());
            let own = dict.get("Resources").map(Resources::new);
            self.run(&content, own.as_ref().unwrap_or(resources), state, depth + 1);
        }
    }

    /// A string, or a number that moves the pen back by thousandths of an em.
    fn show(&mut self, item: &Object, state: &mut State) {
        let Some(font) = state.font.clone() else { return };
        let mut codes = match item {
            Object::String(text) => text.as_bytes(),
            Object::Number(back) => {
                let back = if font.is_vertical { -back.as_f64() } else { back.as_f64() };
                state.pen = state.pen.moved(state.along(-back / 1000.0 * state.size));
                return;
            }
            _ => return,
        };
        while !codes.is_empty() {
            let glyph = font.next(&mut codes);
            let (here, width) = (state.page.after(state.pen), glyph.width * state.size);
            let end = here.moved(state.along(width)).origin();
            let em = here.stretch(state.along(state.size * font.em));
            self.layout.glyph(glyph.letters.as_deref(), Place { start: here.origin(), end, em });
            let word_spacing = if glyph.is_word_break { state.word_spacing } else { 0.0 };
            state.pen = state.pen.moved(state.along(width + state.letter_spacing + word_spacing));
        }
    }
}
