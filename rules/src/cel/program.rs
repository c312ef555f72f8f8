//! Compiles and runs one expression, on a stack that is deep enough and with panics contained.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use cel::common::value::{CowVal, Val};
use cel::context::VariableResolver;
use cel::{Context, IdedExpr, Value};

use super::absence::Absence;
use super::guards::{self, Patterns};
use super::library::ENV;
use super::{MAX_NESTING, MAX_SOURCE_BYTES, Scope, boolean, errors, meter, names};

// Stack sizes are those of an unoptimised build, with room to spare. Untouched pages cost nothing.
const COMPILE_STACK: usize = 48 << 20;
const RUN_STACK_PER_LEVEL: usize = 64 << 10;
const RUN_STACK_FOR_FUNCTIONS: usize = 768 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Rule,
    Mapping,
}

pub(super) struct Program {
    pub absences: Vec<Absence>,
    source: String,
    guarded: IdedExpr,
    patterns: Patterns,
    reads: Vec<String>,
    stack: usize,
}

impl Program {
    pub fn compile(source: &str, variables: &[&str], purpose: Purpose) -> Result<Self, String> {
        if source.trim().is_empty() {
            return Err("is empty; write a CEL expression".into());
        }
        if source.len() > MAX_SOURCE_BYTES {
            return Err(format!(
                "is {} bytes long, and the limit is {MAX_SOURCE_BYTES}; split it up",
                source.len()
            ));
        }
        contained(COMPILE_STACK, || {
            let parser = ENV.parser().enable_ident_escape_syntax(true);
            let parser = parser.max_recursion_depth(MAX_NESTING as u16);
            let mut expr = parser.parse(source).map_err(errors::in_syntax)?;
            if names::depth(&mut expr) > MAX_NESTING {
                return Err(errors::too_deep());
            }
            let reads = names::resolve(&mut expr, variables, purpose)?;
            if purpose == Purpose::Rule {
                boolean::require(&expr)?;
            }
            let absences = Absence::all_in(&expr);
            let patterns = guards::insert(&mut expr)?;
            Ok(Self {
                absences,
                source: source.to_owned(),
                stack: RUN_STACK_FOR_FUNCTIONS + RUN_STACK_PER_LEVEL * names::depth(&mut expr),
                guarded: expr,
                patterns,
                reads,
            })
        })
    }

    /// Evaluates the expression and hands its value to `finish`, which may use the meter too.
    pub fn run<T>(
        &self,
        scope: &Scope,
        finish: impl FnOnce(&dyn Val) -> Result<T, String>,
    ) -> Result<T, String> {
        let variables = Variables(scope, &self.patterns);
        let mut context = Context::with_env(Arc::clone(&ENV));
        context.set_variable_resolver(&variables);
        meter::running(&scope.spent, || {
            contained(self.stack, || {
                let value = Value::resolve_val(&self.guarded, &context);
                finish(value.map_err(errors::at_run_time)?.as_ref())
            })
        })
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn reads(&self, variable: &str) -> bool {
        self.reads.iter().any(|name| name == variable)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(f)
    }
}

/// Runs `work` with `stack` bytes free. A panic in the interpreter fails this expression alone.
fn contained<T>(stack: usize, work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    stacker::maybe_grow(stack, stack, || catch_unwind(AssertUnwindSafe(work)))
        .unwrap_or_else(|_| Err("made the CEL interpreter fail; write it another way".into()))
}

struct Variables<'a>(&'a Scope, &'a Patterns);

impl VariableResolver for Variables<'_> {
    fn resolve<'b>(&'b self, name: &str) -> Option<CowVal<'b, 'b>> {
        let value = self.0.get(name).or_else(|| self.1.get(name))?;
        Some(CowVal::Borrowed(value))
    }
}
