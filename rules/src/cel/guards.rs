//! Rewrites an expression so that it pays the meter for its work.
//!
//! Whatever can take more time or memory than the size of its own source passes through a function
//! of the `library`. The rest is left alone, so `has(self.a) && self.a == 'x'` runs as written.

use std::mem;

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, LiteralValue, operators as op};
use cel::common::value::Val;

use super::library::{COPY, CompiledPattern, FUNCTION, IF_COPIED, LOOP, MATCHES};
use super::library::{KEY, METHOD, SCAN, SEARCH};
use super::meter::STEP;
use super::names::{children, dotted, is_operator};
use super::pattern::{MAX_PATTERN_MEMORY, Pattern};

/// What the parser calls the running result of a loop.
const ACCUMULATOR: &str = "@result";

/// An expression's constant regular expressions, compiled once and read as hidden variables.
#[derive(Default)]
pub(super) struct Patterns {
    compiled: Vec<CompiledPattern>,
    memory: usize,
}

impl Patterns {
    pub fn get(&self, name: &str) -> Option<&(dyn Val + 'static)> {
        let index: usize = name.strip_prefix("@pattern")?.parse().ok()?;
        Some(self.compiled.get(index)?)
    }

    fn add(&mut self, source: &str) -> Result<Expr, String> {
        let pattern = Pattern::compile(source).map_err(|why| format!("a pattern {why}"))?;
        self.memory += pattern.memory();
        if self.memory > 2 * MAX_PATTERN_MEMORY {
            return Err("its patterns are too large together; use smaller repeat counts".into());
        }
        self.compiled.push(CompiledPattern::new(pattern));
        Ok(Expr::Ident(format!("@pattern{}", self.compiled.len() - 1)))
    }
}

/// Guards `expr`, whose names must have been resolved.
pub(super) fn insert(expr: &mut IdedExpr) -> Result<Patterns, String> {
    let mut guards = Guards::default();
    guards.visit(expr)?;
    Ok(guards.patterns)
}

#[derive(Default)]
struct Guards {
    patterns: Patterns,
    locals: Vec<String>,
}

impl Guards {
    fn visit(&mut self, expr: &mut IdedExpr) -> Result<(), String> {
        // Reading a field borrows, unless it goes through an optional, and JSON holds none.
        let borrows = dotted(expr).is_some_and(|path| {
            let root = path.split('.').next();
            !self.locals.iter().any(|local| Some(&**local) == root)
        });
        if borrows {
            return Ok(());
        }
        if let Expr::Comprehension(fold) = &mut expr.expr {
            return self.fold(fold);
        }
        children(expr).into_iter().try_for_each(|e| self.visit(e))?;
        match &mut expr.expr {
            Expr::List(_) | Expr::Map(_) => children(expr).into_iter().for_each(|e| pay(COPY, e)),
            Expr::Select(select) if !select.test => pay(IF_COPIED, expr),
            Expr::Call(call) if !is_operator(&call.func_name) => self.function(call)?,
            Expr::Call(call) => {
                operands(call);
                if matches!(&*call.func_name, op::INDEX | op::OPT_INDEX | op::OPT_SELECT) {
                    pay(IF_COPIED, expr);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn fold(&mut self, fold: &mut ComprehensionExpr) -> Result<(), String> {
        let turn = steps(&mut fold.loop_cond) + steps(&mut fold.loop_step);
        self.visit(&mut fold.iter_range)?;
        self.visit(&mut fold.accu_init)?;
        let outer = self.locals.len();
        self.locals.push(fold.accu_var.clone());
        self.locals.push(fold.iter_var.clone());
        self.locals.extend(fold.iter_var2.clone());
        self.visit(&mut fold.loop_cond)?;
        self.visit(&mut fold.loop_step)?;
        self.visit(&mut fold.result)?;
        self.locals.truncate(outer);

        pay(COPY, &mut fold.accu_init);
        pay(COPY, &mut fold.result);
        let turn = literal(LiteralValue::UInt(turn.into()));
        fold.iter_range = call(LOOP, vec![mem::take(&mut fold.iter_range), turn]);
        Ok(())
    }

    /// Turns `a.f(b)` into `@method('f', a, b)`, which can price the call from all its arguments.
    fn function(&mut self, call: &mut CallExpr) -> Result<(), String> {
        let target = call.target.take().map(|target| *target);
        let guard = if target.is_some() { METHOD } else { FUNCTION };
        call.args.splice(..0, target);
        if call.func_name == "matches" {
            call.func_name = MATCHES.into();
            if let [_, pattern] = &mut call.args[..]
                && let Expr::Literal(LiteralValue::String(source)) = &pattern.expr
            {
                pattern.expr = self.patterns.add(source.inner())?;
            }
        } else {
            let name = mem::replace(&mut call.func_name, guard.into());
            let name = literal(LiteralValue::String(name.into()));
            call.args.insert(0, name);
        }
        Ok(())
    }
}

fn operands(call: &mut CallExpr) {
    match (call.func_name.as_str(), &mut call.args[..]) {
        (op::CONDITIONAL | op::LOGICAL_AND | op::LOGICAL_OR, _) => {}
        (op::LOGICAL_NOT | op::NOT_STRICTLY_FALSE, _) => {}
        // A comparison ends with its smaller side, and one that is written out is paid for.
        (op::EQUALS | op::NOT_EQUALS, [left, right]) => {
            if !is_paid(left) && !is_paid(right) {
                pay(SCAN, left);
            }
        }
        (op::IN, [_, list]) if matches!(list.expr, Expr::List(_)) => {}
        (op::IN, [item, container]) => {
            pay(COPY, item);
            pay(SEARCH, container);
        }
        (op::INDEX | op::OPT_INDEX | op::OPT_SELECT, [_, key]) => match key.expr {
            Expr::Literal(LiteralValue::Int(_) | LiteralValue::String(_)) => {}
            _ => wrap(KEY, key),
        },
        // Even `<` copies its operands, into the error when their types differ.
        (_, all) => all.iter_mut().for_each(|operand| pay(COPY, operand)),
    }
}

fn pay(guard: &str, expr: &mut IdedExpr) {
    if !is_paid(expr) {
        wrap(guard, expr);
    }
}

fn wrap(guard: &str, expr: &mut IdedExpr) {
    *expr = call(guard, vec![mem::take(expr)]);
}

/// A literal costs its source, and a list or map has paid for its parts. Those and the accumulator
/// must also keep their shape, by which the interpreter knows to append in place.
fn is_paid(expr: &IdedExpr) -> bool {
    match &expr.expr {
        Expr::Literal(_) | Expr::List(_) | Expr::Map(_) => true,
        Expr::Ident(name) => name == ACCUMULATOR,
        _ => false,
    }
}

/// The cost of evaluating `expr` once, apart from what its guards charge.
fn steps(expr: &mut IdedExpr) -> u64 {
    let text = match &expr.expr {
        Expr::Literal(LiteralValue::String(text)) => text.inner().len(),
        Expr::Literal(LiteralValue::Bytes(bytes)) => bytes.inner().len(),
        Expr::Ident(name) => name.len(),
        Expr::Select(select) => select.field.len(),
        _ => 0,
    };
    STEP + text as u64 + children(expr).into_iter().map(steps).sum::<u64>()
}

fn call(function: &str, args: Vec<IdedExpr>) -> IdedExpr {
    let expr = Expr::Call(CallExpr {
        func_name: function.into(),
        target: None,
        args,
    });
    IdedExpr { id: 0, expr }
}

fn literal(value: LiteralValue) -> IdedExpr {
    let expr = Expr::Literal(value);
    IdedExpr { id: 0, expr }
}
