//! Summing up timings, and printing figures as a Markdown table.

use std::{fmt, time::Duration};

#[derive(Default)]
pub struct Table(Vec<(String, String)>);

impl Table {
    pub fn row(&mut self, measure: impl Into<String>, value: impl Into<String>) {
        self.0.push((measure.into(), value.into()));
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.0.iter().map(|row| row.0.len()).max().unwrap_or(0);
        writeln!(f, "| {:width$} | {:>10} |", "Measure", "Result")?;
        writeln!(f, "| {:-<width$} | {:->10} |", "", ":")?;
        for (measure, value) in &self.0 {
            writeln!(f, "| {measure:width$} | {value:>10} |")?;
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

pub fn seconds(duration: Duration) -> String {
    format!("{:.1} s", duration.as_secs_f64())
}
