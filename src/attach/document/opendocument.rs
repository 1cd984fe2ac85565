//! LibreOffice's own formats, odt and ods. Both are streamed: a sheet's XML is often thirty times
//! the size of its file.

use std::io::Read;

use quick_xml::events::BytesStart;

use super::prose::Prose;
use super::table::{MAX_COLUMNS, Tables, number};
use super::xml::{self, Node, Visitor, attribute};
use super::{Cause, Package, corrupt};

/// A count of spaces beyond this carries no meaning.
const MAX_SPACES: usize = 1000;

pub(super) fn read(package: &mut Package) -> Result<String, Cause> {
    let mut kind = String::new();
    package.by_name("mimetype").map_err(corrupt)?.read_to_string(&mut kind).map_err(corrupt)?;
    let kind =
        kind.strip_prefix("application/vnd.oasis.opendocument.").ok_or(Cause::Unsupported)?;
    let mut manifest = Manifest::default();
    xml::walk(package, "META-INF/manifest.xml", &mut manifest)?;
    if manifest.encrypted {
        Err(Cause::Encrypted)
    } else if kind.starts_with("spreadsheet") {
        let mut sheets = Sheets::default();
        xml::walk(package, "content.xml", &mut sheets)?;
        Ok(sheets.tables.finish())
    } else if kind.starts_with("text") {
        let mut text = Text::default();
        xml::walk(package, "content.xml", &mut text)?;
        Ok(text.prose.text)
    } else {
        Err(Cause::Unsupported)
    }
}

fn count(tag: &BytesStart, name: &str) -> usize {
    attribute(tag, name).and_then(|count| count.parse().ok()).unwrap_or(1)
}

#[derive(Default)]
struct Manifest {
    encrypted: bool,
}

impl Visitor for Manifest {
    fn visit(&mut self, node: Node) {
        self.encrypted |= matches!(node, Node::Open("encryption-data", _));
    }

    fn is_done(&self) -> bool {
        self.encrypted
    }
}

#[derive(Default)]
struct Text {
    prose: Prose,
    open_paragraphs: usize,
}

impl Visitor for Text {
    const SKIPPED: &[&str] = &["tracked-changes", "note-citation", "creator", "date"];

    fn visit(&mut self, node: Node) {
        match node {
            Node::Open("p" | "h", _) => self.open_paragraphs += 1,
            Node::Close("p" | "h") => {
                self.open_paragraphs -= 1;
                // Notes sit inside the paragraph that refers to them.
                if self.open_paragraphs == 0 { self.prose.end_line() } else { self.prose.push(" ") }
            }
            Node::Open("note" | "annotation", _) => self.prose.push(" [ "),
            Node::Close("note" | "annotation") => self.prose.push("]"),
            Node::Text(text) if self.open_paragraphs > 0 => self.prose.push(text),
            Node::Open("s", tag) => self.prose.push(&" ".repeat(count(tag, "c").min(MAX_SPACES))),
            Node::Open("tab", _) => self.prose.push("\t"),
            Node::Open("list-item", _) => self.prose.push("- "),
            Node::Open("line-break", _) => self.prose.end_line(),
            Node::Open("table-cell", _) => self.prose.open_cell(),
            Node::Close("table-cell") => self.prose.close_cell(),
            Node::Close("table-row") => self.prose.end_row(),
            _ => {}
        }
    }

    fn is_done(&self) -> bool {
        self.prose.is_full()
    }
}

#[derive(Default)]
struct Sheets {
    tables: Tables,
    row_number: usize,
    row_repeats: usize,
    /// The filled cells of the open row, by column.
    row: Vec<(usize, String)>,
    column: usize,
    cell_repeats: usize,
    /// The open cell's typed value, which is preferred to the text that it shows.
    value: Option<String>,
    shown: Text,
}

impl Sheets {
    fn open_cell(&mut self, tag: &BytesStart) {
        self.cell_repeats = count(tag, "number-columns-repeated");
        self.shown = Text::default();
        self.value = attribute(tag, "value")
            .and_then(|value| value.parse().ok().map(number))
            .or_else(|| attribute(tag, "date-value").map(|date| date.replace("T00:00:00", "")))
            .or_else(|| attribute(tag, "boolean-value"));
    }

    fn close_cell(&mut self) {
        let shown = self.shown.prose.text.trim_end_matches('\n');
        let value = self.value.as_deref().unwrap_or(shown);
        let end = self.column.saturating_add(self.cell_repeats).min(MAX_COLUMNS);
        if !value.is_empty() {
            self.row.extend((self.column..end).map(|column| (column, value.to_owned())));
        }
        self.column = end;
    }

    fn close_row(&mut self) {
        for _ in 0..self.row_repeats {
            if self.row.is_empty() || self.tables.is_full() {
                break;
            }
            self.row_number += 1;
            for (column, value) in &self.row {
                self.tables.cell(self.row_number, *column, value);
            }
        }
        self.row.clear();
        self.column = 0;
    }
}

impl Visitor for Sheets {
    const SKIPPED: &[&str] = &["tracked-changes", "annotation", "frame", "shapes"];

    fn visit(&mut self, node: Node) {
        match node {
            Node::Open("table", tag) => {
                self.tables.start_sheet(&attribute(tag, "name").unwrap_or_default());
            }
            Node::Open("table-row", tag) => self.row_repeats = count(tag, "number-rows-repeated"),
            Node::Close("table-row") => self.close_row(),
            Node::Open("table-cell" | "covered-table-cell", tag) => self.open_cell(tag),
            Node::Close("table-cell" | "covered-table-cell") => self.close_cell(),
            node => self.shown.visit(node),
        }
    }

    fn is_done(&self) -> bool {
        self.tables.is_full()
    }
}
