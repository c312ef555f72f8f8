//! Colour and progress. Both show only on a terminal, and colour not under `NO_COLOR`.

use std::borrow::Cow;
use std::io::{BufWriter, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish};

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const STRONG: Style = Style::new().bold();

/// Standard output, which drops styles where they are not wanted. The caller flushes it.
pub fn stdout() -> impl Write {
    let choice = anstream::AutoStream::choice(&std::io::stdout());
    let buffered: Box<dyn Write> = Box::new(BufWriter::new(std::io::stdout()));
    anstream::AutoStream::new(buffered, choice)
}

/// Users' text, unable to move the cursor or to pass for another line.
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    let shown = |c: char| match c.is_control() {
        true => c.escape_default().to_string(),
        false => c.into(),
    };
    text.chars().map(shown).collect()
}

/// A spinner on standard error, until it is dropped.
pub fn progress(what: &'static str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner().with_message(what);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    spinner.with_finish(ProgressFinish::AndClear)
}
