//! Excel workbooks.

use std::io::Cursor;

use calamine::{Data, ExcelDateTime, Reader, Xls, XlsError, Xlsx, XlsxError};

use super::table::{Tables, number};
use super::{Cause, corrupt};

/// Cell by cell, since a sheet's full rectangle can be far larger than its file.
pub(super) fn read_xlsx(bytes: &[u8]) -> Result<String, Cause> {
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(corrupt)?;
    let mut tables = Tables::default();
    for name in book.sheet_names() {
        let mut cells = match book.worksheet_cells_reader(&name) {
            Err(XlsxError::NotAWorksheet(_)) => continue,
            cells => cells.map_err(corrupt)?,
        };
        tables.start_sheet(&name);
        while let Some(cell) = cells.next_cell_with_formula().map_err(corrupt)? {
            let value = match (Data::from(cell.value), cell.formula) {
                // Scripts save formulas without their results.
                (Data::Empty, Some(formula)) => format!("={formula}"),
                (value, _) => show(&value),
            };
            tables.cell(cell.pos.0 as usize, cell.pos.1 as usize, &value);
            if tables.is_full() {
                return Ok(tables.finish());
            }
        }
    }
    Ok(tables.finish())
}

pub(super) fn read_xls(bytes: &[u8]) -> Result<String, Cause> {
    let mut book = Xls::new(Cursor::new(bytes)).map_err(|error| match error {
        XlsError::Password => Cause::Encrypted,
        _ => Cause::Corrupt,
    })?;
    let mut tables = Tables::default();
    for name in book.sheet_names() {
        let range = book.worksheet_range(&name).map_err(corrupt)?;
        let left = range.start().map_or(0, |(_, column)| column as usize);
        tables.start_sheet(&name);
        for (row, column, value) in range.used_cells() {
            tables.cell(row, left + column, &show(value));
            if tables.is_full() {
                return Ok(tables.finish());
            }
        }
    }
    Ok(tables.finish())
}

fn show(value: &Data) -> String {
    match value {
        Data::Float(value) => number(*value),
        Data::DateTime(moment) => show_moment(moment),
        _ => value.to_string(),
    }
}

/// ISO 8601, whatever the cell's own format. The stored value counts days.
fn show_moment(moment: &ExcelDateTime) -> String {
    let days = moment.as_f64();
    if moment.is_duration() || days < 1.0 {
        let seconds = (days.abs() * 86_400.0).round() as u64;
        let sign = if days < 0.0 { "-" } else { "" };
        return format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    match (hour, minute, second) {
        (0, 0, 0) => date,
        _ => format!("{date}T{hour:02}:{minute:02}:{second:02}"),
    }
}
