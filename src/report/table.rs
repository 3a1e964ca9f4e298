//! Lines up columns.

use super::printable;
use anstyle::Style;
use std::fmt::Write;

/// A longer cell pushes the rest of its own row along, and widens no other.
const WIDEST_COLUMN: usize = 100;

/// Rows of cells, each row with its style.
pub struct Table(Vec<(Style, Vec<String>)>);

impl Table {
    pub fn new(headings: &[&str]) -> Self {
        Self(vec![(Style::new().bold(), headings.iter().map(|&heading| heading.to_owned()).collect())])
    }

    pub fn push(&mut self, style: Style, cells: impl IntoIterator<Item = String>) {
        self.0.push((style, cells.into_iter().map(|cell| printable(&cell).into_owned()).collect()));
    }

    /// Leaves out the columns that no row fills.
    pub fn finish(self) -> String {
        let (headings, rows) = (&self.0[0].1, &self.0[1..]);
        let is_filled = |&column: &usize| rows.is_empty() || rows.iter().any(|(_, cells)| !cells[column].is_empty());
        let width = |column: usize| {
            let lengths = self.0.iter().map(|(_, cells)| cells[column].chars().count());
            (column, lengths.filter(|&length| length <= WIDEST_COLUMN).max().unwrap_or_default())
        };
        let columns: Vec<_> = (0..headings.len()).filter(is_filled).map(width).collect();
        let mut text = String::new();
        for (style, cells) in &self.0 {
            let mut line = String::new();
            for &(column, width) in &columns {
                _ = write!(line, "{:width$}  ", if cells[column].is_empty() { "-" } else { &cells[column] });
            }
            _ = writeln!(text, "{style}{}{style:#}", line.trim_end());
        }
        text
    }
}
