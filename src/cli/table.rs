//! Rows of text in columns.

use unicode_width::UnicodeWidthStr;

use crate::source::printable;

/// A longer cell pushes the rest of its own row along, and leaves the other rows narrow.
const WIDEST: usize = 48;

/// The first row is the heading.
pub fn format<const N: usize>(rows: &[[String; N]]) -> String {
    let rows: Vec<_> =
        rows.iter().map(|row| row.each_ref().map(|cell| printable(cell).replace(['\n', '\t'], " "))).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].width()).filter(|width| *width <= WIDEST).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or_default());
    let line = |(index, row): (usize, &[String; N])| {
        let padded = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width.saturating_sub(cell.width()) + 2)));
        let line: String = padded.collect();
        if index == 0 { format!("\x1b[1m{}\x1b[0m\n", line.trim_end()) } else { format!("{}\n", line.trim_end()) }
    };
    rows.iter().enumerate().map(line).collect()
}
