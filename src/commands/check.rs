//! `zonewarden check`: admission with no cluster.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::manifests::{Input, Problem, Severity, Stock};
use crate::terminal::{self, BAD, GOOD, plain};

pub const EXAMPLES: &str = "\
Examples:
  zonewarden check dns/
  helm template . | zonewarden check --namespace shop - platform/zone.yaml
  zonewarden check --output github --strict .

Exit code: 0 no errors, 1 errors, 2 could not run";

#[derive(Args, Debug)]
pub struct Check {
    /// A file, a directory to search for .yaml, .yml and .json files, or - for standard input
    #[arg(required = true, value_name = "FILE|DIR|-")]
    paths: Vec<PathBuf>,

    /// The namespace of objects that name none
    #[arg(short, long, default_value = "default", value_parser = crate::cli::namespace)]
    namespace: String,

    /// How to print what is found
    #[arg(short, long, value_enum, default_value_t)]
    output: Output,

    /// Exit with 1 on a warning too
    #[arg(long)]
    strict: bool,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum Output {
    #[default]
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(Serialize)]
struct Report<'a> {
    files: usize,
    checked: usize,
    skipped: usize,
    errors: usize,
    warnings: usize,
    problems: &'a [Problem],
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        // A spinner would run over what is being typed.
        let is_typed = self.paths.iter().any(|path| path.as_os_str() == "-");
        let progress = (!is_typed).then(|| terminal::progress("checking"));
        let mut input = Input::read(&self.paths, &self.namespace)?;
        input.admit(&mut Stock::offline(&zonewarden_providers::built_in(
            Default::default(),
        )))?;
        drop(progress);

        let checked = input
            .manifests
            .iter()
            .filter(|it| it.kind.is_some())
            .count();
        let report = Report {
            files: input.files,
            checked,
            skipped: input.manifests.len() - checked,
            errors: input.count(Severity::Error),
            warnings: input.count(Severity::Warning),
            problems: &input.problems,
        };
        let fails = report.errors > 0 || (self.strict && report.warnings > 0);
        let mut out = terminal::stdout();
        report.print(self.output, fails, &mut out)?;
        out.flush()?;
        Ok(u8::from(fails).into())
    }
}

impl Report<'_> {
    fn print(&self, output: Output, fails: bool, out: &mut impl Write) -> io::Result<()> {
        let mut problems = self.problems.iter();
        match output {
            Output::Json => return writeln!(out, "{}", serde_json::to_string_pretty(self)?),
            Output::Text => problems.try_for_each(|it| it.show(out))?,
            Output::Github => problems.try_for_each(|it| annotate(it, out))?,
        }
        let style = if fails { BAD } else { GOOD };
        let count = |count: usize, noun| match count {
            1 => format!("1 {noun}"),
            _ => format!("{count} {noun}s"),
        };
        write!(
            out,
            "{style}{}, {}{style:#} in {} from {}",
            count(self.errors, "error"),
            count(self.warnings, "warning"),
            count(self.checked, "object"),
            count(self.files, "file"),
        )?;
        match self.skipped {
            0 => writeln!(out),
            skipped => writeln!(out, "; skipped {skipped} of other kinds"),
        }
    }
}

/// A workflow command. No line break is left in either text, so neither can start another.
fn annotate(problem: &Problem, out: &mut impl Write) -> io::Result<()> {
    let Problem {
        severity,
        line,
        column,
        ..
    } = problem;
    let escape = |text: &str| text.replace('%', "%25");
    let file = escape(&plain(&problem.file))
        .replace(':', "%3A")
        .replace(',', "%2C");
    let text = escape(&problem.text());
    writeln!(
        out,
        "::{severity} file={file},line={line},col={column}::{text}"
    )
}
