//! A fault or a warning, and where it is.

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use serde::Serialize;

use super::places::Position;
use crate::terminal::{BAD, DOUBTFUL, STRONG, plain};

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Debug, Serialize)]
pub struct Problem {
    pub severity: Severity,
    pub file: Arc<str>,
    pub line: u32,
    pub column: u32,
    /// `Kind namespace/name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// What is wrong, and the fix.
    pub message: String,
}

impl Problem {
    pub(super) fn new(
        severity: Severity,
        file: &Arc<str>,
        at: Position,
        message: impl Into<String>,
    ) -> Self {
        Self {
            severity,
            file: file.clone(),
            line: at.line,
            column: at.column,
            object: None,
            field: None,
            message: message.into(),
        }
    }

    pub(super) fn place(&self) -> (&str, u32, u32) {
        (&self.file, self.line, self.column)
    }

    /// The object, the field and the message.
    pub fn text(&self) -> String {
        let parts = self.object.iter().chain(&self.field);
        let parts: Vec<&str> = parts.chain([&self.message]).map(String::as_str).collect();
        plain(&parts.join(": ")).into_owned()
    }

    /// One line in the form that editors can jump to.
    pub fn show(&self, out: &mut impl Write) -> io::Result<()> {
        let (severity, (file, line, column)) = (self.severity, self.place());
        let style = match severity {
            Severity::Error => BAD,
            Severity::Warning => DOUBTFUL,
        };
        let (file, text) = (plain(file), self.text());
        writeln!(
            out,
            "{STRONG}{file}:{line}:{column}:{STRONG:#} {style}{severity}:{style:#} {text}"
        )
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", plain(&self.file), self.text())
    }
}
