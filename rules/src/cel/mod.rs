//! A Provider's CEL expressions: rules that give a boolean, and mappings that give JSON.
//!
//! No expression can crash the process or hold it for long. The interpreter has no cost model, so
//! an expression is checked (`names`, `boolean`) and then rewritten (`guards`) to pay for its work
//! in advance (`meter`), from a budget that belongs to the [`Scope`].

mod absence;
mod boolean;
mod errors;
mod guards;
mod json;
mod library;
mod meter;
mod names;
pub(crate) mod pattern;
mod program;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use cel::common::types::CelBool;
use cel::common::value::Val;
use serde_json::Value;

pub use pattern::{MAX_PATTERN_BYTES, MAX_PATTERN_MEMORY};
use program::{Program, Purpose};

/// The longest expression, in bytes.
pub const MAX_SOURCE_BYTES: usize = 8 * 1024;

/// How deep an expression may nest. Each bracket, operator, field and call on the way to a value
/// is a level, and a loop is up to four. A chain of `&&` or `||` is balanced, so it counts little.
pub const MAX_NESTING: usize = 96;

/// How deep the lists and maps that an expression copies or compares may nest.
pub const MAX_VALUE_DEPTH: usize = 160;

/// What all evaluations in one [`Scope`] may cost together. A unit is about one byte copied; a
/// value costs 32 more, and so does each step of a loop's body on each turn.
pub const BUDGET: u64 = 32 * 1024 * 1024;

/// The backstop for work that the budget underprices. Reaching it empties the budget.
pub const DEADLINE: Duration = Duration::from_secs(10);

/// An expression that gives true or false.
#[derive(Debug)]
pub struct Rule(Program);

impl Rule {
    /// Compiles an expression that may read `variables`. The error is one line for its author.
    pub fn compile(source: &str, variables: &[&str]) -> Result<Self, String> {
        Program::compile(source, variables, Purpose::Rule).map(Self)
    }

    /// Whether the rule is true in `scope`, or one line on why it has no answer.
    pub fn holds(&self, scope: &Scope) -> Result<bool, String> {
        self.0.run(scope, |value| {
            let answer = value.downcast_ref::<CelBool>().map(|b| *b.inner());
            answer.ok_or_else(|| format!("gives {}, not a boolean", value.get_type().name()))
        })
    }

    /// Whether the rule is sure to hold with `object` as `self`, because a field is absent.
    pub fn is_moot_for(&self, object: &Value) -> bool {
        self.0.absences.iter().any(|absence| absence.is_in(object))
    }

    /// The expression as it was written.
    pub fn source(&self) -> &str {
        self.0.source()
    }

    /// Whether the expression mentions `variable`. One that it does not need not be bound.
    pub fn reads(&self, variable: &str) -> bool {
        self.0.reads(variable)
    }
}

/// An expression that gives JSON.
#[derive(Debug)]
pub struct Mapping(Program);

impl Mapping {
    /// Compiles an expression that may read `variables`. The error is one line for its author.
    pub fn compile(source: &str, variables: &[&str]) -> Result<Self, String> {
        Program::compile(source, variables, Purpose::Mapping).map(Self)
    }

    /// The result in `scope`. A field or item that is `omit()` or an empty optional is left out,
    /// and a whole result that is one becomes `{}`, as an absent payload does.
    pub fn apply(&self, scope: &Scope) -> Result<Value, String> {
        self.0.run(scope, |value| {
            meter::copy(value).map_err(errors::at_run_time)?;
            Ok(json::from_cel(value)?.unwrap_or_else(|| Value::Object(Default::default())))
        })
    }

    /// Whether the expression mentions `variable`. One that it does not need not be bound.
    pub fn reads(&self, variable: &str) -> bool {
        self.0.reads(variable)
    }
}

/// The variables of one object's expressions, and the [`BUDGET`] that those share.
///
/// The budget is never refilled, so make a new scope for each object.
#[derive(Default)]
pub struct Scope {
    variables: Vec<(String, Box<dyn Val>)>,
    spent: AtomicU64,
}

impl Scope {
    /// A scope with no variables and the whole budget.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets or replaces a variable. JSON integers become `int`, as they do in Kubernetes.
    pub fn bind(&mut self, name: &str, value: &Value) {
        self.variables.retain(|(bound, _)| bound != name);
        self.variables.push((name.to_owned(), json::to_cel(value)));
    }

    fn get(&self, name: &str) -> Option<&(dyn Val + 'static)> {
        let (_, value) = self.variables.iter().find(|(bound, _)| bound == name)?;
        Some(value.as_ref())
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.variables.iter().map(|(name, _)| name);
        f.debug_set().entries(names).finish()
    }
}
