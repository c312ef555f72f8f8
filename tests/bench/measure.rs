//! Summing up timings, and printing figures as a Markdown table.

use std::{fmt, iter::once, time::Duration};

/// Far longer than any scenario waits for anything.
pub const PATIENCE: Duration = Duration::from_secs(1800);

/// Measures, each with its result.
pub type Notes = Vec<(String, String)>;

pub struct Table {
    /// The first has the headings.
    rows: Vec<Vec<String>>,
    echoes: bool,
}

impl Default for Table {
    fn default() -> Self {
        Self::headed(["Result".into()])
    }
}

impl Table {
    pub fn headed(columns: impl IntoIterator<Item = String>) -> Self {
        let mut table = Self {
            rows: Vec::new(),
            echoes: false,
        };
        table.cells("Measure", columns);
        table
    }

    /// Also shows each row as it is added, so that a long scenario that fails loses none.
    pub fn echoing(self) -> Self {
        Self {
            echoes: true,
            ..self
        }
    }

    pub fn row(&mut self, measure: impl Into<String>, value: impl Into<String>) {
        self.cells(measure, [value.into()]);
    }

    pub fn rows(&mut self, notes: Notes) {
        for (measure, value) in notes {
            self.row(measure, value);
        }
    }

    pub fn cells(&mut self, measure: impl Into<String>, values: impl IntoIterator<Item = String>) {
        let row: Vec<String> = once(measure.into()).chain(values).collect();
        if self.echoes {
            eprintln!("{}", row.join(" | "));
        }
        self.rows.push(row);
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column| {
            self.rows
                .iter()
                .filter_map(|row| row.get(column))
                .map(String::len)
                .max()
        };
        let widths: Vec<usize> = (0..self.rows[0].len()).filter_map(width).collect();
        let rule = widths.iter().map(|width| "-".repeat(*width)).collect();
        for row in self.rows[..1].iter().chain([&rule]).chain(&self.rows[1..]) {
            for (column, width) in widths.iter().enumerate() {
                write!(f, "| {:width$} ", row.get(column).map_or("", |cell| cell))?;
            }
            writeln!(f, "|")?;
        }
        Ok(())
    }
}

/// By nearest rank. There must be at least one sample.
pub fn percentile(samples: &mut [Duration], percent: usize) -> Duration {
    samples.sort_unstable();
    samples[(samples.len() * percent).div_ceil(100) - 1]
}

pub fn millis(duration: Duration) -> String {
    format!("{:.3} ms", duration.as_secs_f64() * 1000.0)
}

/// A time, the one that it is set against, and their ratio.
pub fn against(time: Duration, base: Duration) -> String {
    let ratio = time.div_duration_f64(base);
    format!("{}, from {} ({ratio:.2}x)", millis(time), millis(base))
}

pub fn seconds(duration: Duration) -> String {
    format!("{:.2} s", duration.as_secs_f64())
}

pub fn mib(amount: f64) -> String {
    format!("{amount:.1} MiB")
}
