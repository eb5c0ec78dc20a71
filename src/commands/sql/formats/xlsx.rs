//! An Excel workbook of one sheet, in which text stays text.

use std::io::Write;

use anyhow::Result;
use gamesweep_games::Dyadic;
use gamesweep_schemas::{bad_input, grouped};
use rust_xlsxwriter::{Format, FormatAlign, Workbook, Worksheet};

use crate::{
    commands::sql::cell::{Cell, Column, Kind, Printer},
    preview::fraction,
};

/// The significant digits that a spreadsheet keeps of a number.
pub const DIGITS: usize = 15;
/// The most rows and columns that a sheet holds.
const ROWS: u32 = 1 << 20;
const COLUMNS: usize = 1 << 14;
/// The longest text that a cell holds, in UTF-16 units.
const LONGEST_TEXT: usize = 32_767;
/// Numbers are shown as fractions up to a denominator of two to this power.
const FINEST_FRACTION: u32 = 10;
/// The least and greatest width of a column, in characters.
const WIDTHS: [usize; 2] = [8, 60];

pub struct Xlsx<W> {
    out: W,
    workbook: Workbook,
    names: Vec<String>,
    widths: Vec<usize>,
    fractions: bool,
    row: u32,
}

/// Whether a spreadsheet keeps every digit of a number in plain decimals.
fn fits(decimal: &str) -> bool {
    let digits = if decimal.contains('.') {
        decimal.trim_end_matches('0').replace('.', "")
    } else {
        decimal.to_owned()
    };
    digits.trim_start_matches(['-', '0']).len() <= DIGITS
}

fn write_text(
    sheet: &mut Worksheet,
    row: u32,
    place: u16,
    text: &str,
    format: Format,
) -> Result<()> {
    // A text never has more characters than bytes, which are quicker to count.
    let length = || text.encode_utf16().count();
    if text.len() > LONGEST_TEXT && length() > LONGEST_TEXT {
        return Err(bad_input!(
            "a workbook's cell holds {} characters, and this text has {}; use --format csv",
            grouped(LONGEST_TEXT as u64),
            grouped(length() as u64)
        ));
    }
    // The format keeps it text when it is edited.
    sheet.write_string_with_format(row, place, text, &format.set_num_format("@"))?;
    Ok(())
}

/// How a cell is stored.
enum Stored {
    Boolean(bool),
    /// A number, and the format that shows it.
    Number(f64, String),
    Text(String),
}

/// A number is stored as text if a spreadsheet would round it. A double with the long digits of a
/// quotient is rounded already, and stays a number.
fn stored(Cell { kind, text }: &Cell, fractions: bool) -> Result<Stored> {
    let number = match kind {
        Kind::Boolean => return Ok(Stored::Boolean(text == "true")),
        Kind::Integer | Kind::Decimal if fits(text) => text.parse()?,
        Kind::Real(_) => text.parse::<f64>()?,
        _ => return Ok(Stored::Text(text.clone())),
    };
    if !matches!(kind, Kind::Real(_)) {
        let decimals = text.find('.').map_or("", |point| &text[point..]);
        let zeros = decimals.replace(|c: char| c.is_ascii_digit(), "0");
        return Ok(Stored::Number(number, format!("0{zeros}")));
    }
    let exact = fraction(number);
    if !number.is_finite() {
        return Ok(Stored::Text(exact));
    }
    if exact.contains('.') {
        return Ok(Stored::Number(number, "General".to_owned()));
    }
    let places = Dyadic::from_f64(number).map_or(0, |dyadic| dyadic.parts().1);
    let decimal = format!("{number:.*}", places as usize);
    Ok(match places {
        _ if !fits(&decimal) => Stored::Text(if fractions { exact } else { decimal }),
        0 => Stored::Number(number, "0".to_owned()),
        ..=FINEST_FRACTION if fractions => Stored::Number(number, format!("?/{}", 1 << places)),
        _ => Stored::Number(number, format!("0.{}", "0".repeat(places as usize))),
    })
}

impl<W: Write> Xlsx<W> {
    /// The cells must come as decimals; `fractions` says how to show them.
    pub fn start(columns: &[Column], fractions: bool, out: W) -> Result<Self> {
        if columns.len() > COLUMNS {
            return Err(bad_input!(
                "a workbook holds {} columns, and the query has {}",
                grouped(COLUMNS as u64),
                grouped(columns.len() as u64)
            ));
        }
        let names = Vec::from_iter(columns.iter().map(|column| column.name.clone()));
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet_with_constant_memory()?;
        sheet.set_freeze_panes(1, 0)?;
        for (place, name) in (0..).zip(&names) {
            write_text(sheet, 0, place, name, Format::new().set_bold())?;
        }
        let widths = names.iter().map(String::len).collect();
        Ok(Self { out, workbook, names, widths, fractions, row: 0 })
    }
}

impl<W: Write> Printer for Xlsx<W> {
    fn row(&mut self, cells: &[Option<Cell>]) -> Result<()> {
        self.row += 1;
        if self.row == ROWS {
            return Err(bad_input!(
                "a workbook holds {} rows under its headings; add a LIMIT, or use --format csv",
                grouped(ROWS - 1)
            ));
        }
        let row = self.row;
        let sheet = self.workbook.worksheet_from_index(0)?;
        for (place, cell) in cells.iter().enumerate() {
            let Some(cell) = cell else { continue };
            self.widths[place] = self.widths[place].max(cell.text.len());
            match stored(cell, self.fractions)? {
                Stored::Boolean(truth) => {
                    sheet.write_boolean(row, place as u16, truth)?;
                }
                Stored::Number(number, shown) => {
                    let format = Format::new().set_num_format(shown);
                    sheet.write_number_with_format(row, place as u16, number, &format)?;
                }
                Stored::Text(text) => {
                    let side =
                        if cell.kind.is_number() { FormatAlign::Right } else { FormatAlign::Left };
                    write_text(sheet, row, place as u16, &text, Format::new().set_align(side))
                        .map_err(|error| {
                            error.context(format!("column `{}`", self.names[place]))
                        })?;
                }
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        let sheet = self.workbook.worksheet_from_index(0)?;
        for (place, width) in (0..).zip(&self.widths) {
            sheet.set_column_width(place, (width + 2).clamp(WIDTHS[0], WIDTHS[1]) as f64)?;
        }
        Ok(self.out.write_all(&self.workbook.save_to_buffer()?)?)
    }
}
