//! What the parts of the console output share.

use serde::Serialize;

use crate::record::{InputClass, Record};

/// Aligned columns with no borders.
pub(crate) fn table<R: Into<comfy_table::Row>>(rows: impl IntoIterator<Item = R>) -> String {
    let mut table = comfy_table::Table::new();
    table.load_preset(comfy_table::presets::NOTHING).add_rows(rows);
    table.trim_fmt()
}

/// A table that the console, summary.md and the page show alike.
#[derive(Serialize)]
pub(super) struct Section {
    pub title: &'static str,
    /// What its figures are taken over, and how to read them. It may be empty.
    pub basis: &'static str,
    pub heading: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Section {
    pub fn new<'a>(
        title: &'static str,
        heading: impl IntoIterator<Item = &'a str>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        Self {
            title,
            basis: "",
            heading: heading.into_iter().map(String::from).collect(),
            rows: rows.into_iter().collect(),
        }
    }

    pub fn with_basis(self, basis: &'static str) -> Self {
        Self { basis, ..self }
    }

    pub fn without_empty_columns(mut self) -> Self {
        for column in (0..self.heading.len()).rev() {
            if self.rows.iter().all(|row| row[column].is_empty()) {
                self.heading.remove(column);
                self.rows.iter_mut().for_each(|row| _ = row.remove(column));
            }
        }
        self
    }

    /// Nothing, if it has no rows.
    pub fn for_console(self) -> String {
        if self.rows.is_empty() {
            return String::new();
        }
        let table = table([self.heading].into_iter().chain(self.rows));
        let parts = [self.title, self.basis, &table].into_iter().filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join("\n")
    }
}

pub(super) fn cells<const N: usize>(cells: [&str; N]) -> Vec<String> {
    cells.map(String::from).to_vec()
}

pub(super) fn device_label(record: &Record) -> String {
    format!("{}{}", record.adapter, if record.software { " (software)" } else { "" })
}

/// What follows a count of inputs that are all like `record`'s.
pub(super) fn which_inputs(record: &Record) -> String {
    let class = record.input_class.map_or("", |class| match class {
        InputClass::NonzeroBeta => " with beta not 0",
        InputClass::EqualPatterns => " of equal patterns",
    });
    format!("{class}{}", if record.sweep.is_some() { " in a sweep" } else { "" })
}

/// The settings of an input that differ from the usual ones.
pub(super) fn telling_settings(input: &str) -> String {
    let usual = ["alpha=1", "beta=0", "bases=000"];
    let settings = input.split('@').skip(1).flat_map(|settings| settings.split(','));
    let telling =
        settings.filter(|setting| !setting.starts_with("values=") && !usual.contains(setting));
    telling.map(|setting| format!(" {setting}")).collect()
}
