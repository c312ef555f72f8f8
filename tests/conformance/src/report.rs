//! The result of a run, as text and as an exit status.

use std::fmt;

#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Outcome {
    Passed,
    Failed(String),
    NotApplicable(String),
    /// The run ended first.
    Unfinished,
}

#[derive(Debug, Default)]
pub struct Report {
    /// Every selected case, by name.
    pub cases: Vec<(String, Outcome)>,
    /// Why the run could not start or finish.
    pub aborted: Option<String>,
    /// What the clean-up could not remove.
    pub leftovers: Vec<String>,
}

impl Report {
    pub fn passed(&self) -> Vec<&str> {
        self.named(|outcome| *outcome == Outcome::Passed)
    }

    pub fn failed(&self) -> Vec<&str> {
        self.named(|outcome| matches!(outcome, Outcome::Failed(_)))
    }

    pub fn not_applicable(&self) -> Vec<&str> {
        self.named(|outcome| matches!(outcome, Outcome::NotApplicable(_)))
    }

    /// 0 if the provider conforms, 1 if it was not shown to, and 2 if the run was cut short.
    pub fn exit_code(&self) -> u8 {
        let is_clean = self.failed().is_empty() && self.leftovers.is_empty();
        match self.aborted {
            Some(_) => 2,
            None if is_clean && !self.passed().is_empty() => 0,
            None => 1,
        }
    }

    fn named(&self, test: impl Fn(&Outcome) -> bool) -> Vec<&str> {
        let cases = self.cases.iter().filter(|(_, outcome)| test(outcome));
        cases.map(|(name, _)| name.as_str()).collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, outcome) in &self.cases {
            match outcome {
                Outcome::Passed => writeln!(f, "passed          {name}"),
                Outcome::Failed(why) => writeln!(f, "FAILED          {name}: {why}"),
                Outcome::NotApplicable(why) => writeln!(f, "not applicable  {name}: {why}"),
                Outcome::Unfinished => writeln!(f, "unfinished      {name}"),
            }?;
        }
        for leftover in &self.leftovers {
            writeln!(f, "LEFT BEHIND     {leftover}")?;
        }
        let [passed, failed, excused] =
            [self.passed(), self.failed(), self.not_applicable()].map(|names| names.len());
        write!(
            f,
            "\n{passed} passed, {failed} failed, {excused} not applicable"
        )?;
        match &self.aborted {
            Some(why) => write!(f, "\nThe run did not finish: {why}"),
            None if passed + failed == 0 => write!(f, "\nNo case applied, so nothing was shown."),
            None => Ok(()),
        }
    }
}
