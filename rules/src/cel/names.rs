//! Checks that every variable and function in an expression exists.
//!
//! The interpreter finds that out only on the branch that it takes, so a misspelt name would
//! otherwise pass on the Provider and fail on a tenant's object.

use std::iter;

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr};

use super::errors::short;
use super::library::ENV;
use super::program::Purpose;

/// Returns the `variables` that `expr` reads. Afterwards a call has a target only if it is a
/// method: `math.abs(x)` is parsed as one, and becomes a call of the function `math.abs`.
pub(super) fn resolve(
    expr: &mut IdedExpr,
    variables: &[&str],
    purpose: Purpose,
) -> Result<Vec<String>, String> {
    let mut names = Names {
        variables,
        purpose,
        locals: Vec::new(),
        reads: Vec::new(),
    };
    names.visit(expr)?;
    Ok(names.reads)
}

struct Names<'a> {
    variables: &'a [&'a str],
    purpose: Purpose,
    locals: Vec<String>,
    reads: Vec<String>,
}

impl Names<'_> {
    fn visit(&mut self, expr: &mut IdedExpr) -> Result<(), String> {
        if dotted(expr).is_some_and(|name| self.is_type(&name)) {
            return Ok(());
        }
        match &mut expr.expr {
            Expr::Ident(name) => return self.variable(name),
            Expr::Call(call) => self.function(call)?,
            Expr::Struct(message) => {
                let name = short(&message.type_name);
                return Err(format!("unknown type `{name}`; write a map instead"));
            }
            Expr::Comprehension(fold) => {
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
                return Ok(());
            }
            _ => {}
        }
        children(expr).into_iter().try_for_each(|e| self.visit(e))
    }

    fn is_type(&self, name: &str) -> bool {
        let name = name.trim_start_matches('.');
        ENV.types().find_type(name).is_some() && !self.variables.contains(&name)
    }

    fn variable(&mut self, name: &str) -> Result<(), String> {
        if self.locals.iter().any(|local| local == name) {
            return Ok(());
        }
        // A leading dot reaches past a loop variable of the same name.
        let name = name.trim_start_matches('.');
        if !self.variables.contains(&name) {
            let (name, known) = (short(name), self.variables.join(", "));
            return Err(format!("unknown variable `{name}`; there are: {known}"));
        }
        if !self.reads.iter().any(|read| read == name) {
            self.reads.push(name.to_owned());
        }
        Ok(())
    }

    fn function(&self, call: &mut CallExpr) -> Result<(), String> {
        if is_operator(&call.func_name) {
            return Ok(());
        }
        let mut shown = call.func_name.clone();
        if let Some(prefix) = call.target.as_deref().and_then(dotted) {
            let qualified = format!("{prefix}.{}", call.func_name);
            if ENV.function(qualified.trim_start_matches('.')).is_some() {
                (call.func_name, call.target) = (qualified.clone(), None);
            }
            let root = prefix.split('.').next().unwrap_or_default();
            if !self.variables.contains(&root) && !self.locals.iter().any(|local| local == root) {
                shown = qualified;
            }
        }
        call.func_name = call.func_name.trim_start_matches('.').to_owned();
        let is_method = call.target.is_some();
        if call.func_name == "omit" && !is_method && self.purpose == Purpose::Mapping {
            call.func_name = "optional.none".into();
        }
        let shown = short(&shown);
        let Some(function) = ENV.function(&call.func_name) else {
            return Err(format!("unknown function `{shown}`"));
        };
        let arity = call.args.len() + usize::from(is_method);
        let mut overloads = function.overloads();
        if overloads.any(|o| o.is_member_function() == is_method && o.arg_types().len() == arity) {
            return Ok(());
        }
        let style = if is_method { "method" } else { "function" };
        let count = call.args.len();
        Err(format!("no {style} `{shown}` takes {count} argument(s)"))
    }
}

/// Whether the interpreter evaluates this call itself, instead of looking a function up.
pub(super) fn is_operator(name: &str) -> bool {
    let is_symbol = |c: char| !c.is_ascii_alphanumeric() && !"_.@".contains(c);
    name.contains(is_symbol) || matches!(name, "@in" | "@not_strictly_false" | "cel.@mapInsert")
}

/// The text of an expression of the form `a.b.c`.
pub(super) fn dotted(expr: &IdedExpr) -> Option<String> {
    match &expr.expr {
        Expr::Ident(name) => Some(name.clone()),
        Expr::Select(select) if !select.test => {
            Some(dotted(&select.operand)? + "." + &select.field)
        }
        _ => None,
    }
}

pub(super) fn depth(expr: &mut IdedExpr) -> usize {
    1 + children(expr).into_iter().map(depth).max().unwrap_or(0)
}

pub(super) fn children(expr: &mut IdedExpr) -> Vec<&mut IdedExpr> {
    match &mut expr.expr {
        Expr::Call(call) => iter::chain(call.target.as_deref_mut(), &mut call.args).collect(),
        Expr::Comprehension(fold) => vec![
            &mut fold.iter_range,
            &mut fold.accu_init,
            &mut fold.loop_cond,
            &mut fold.loop_step,
            &mut fold.result,
        ],
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => {
            let entries = map.entries.iter_mut().map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => vec![&mut entry.key, &mut entry.value],
                EntryExpr::StructField(field) => vec![&mut field.value],
            });
            entries.flatten().collect()
        }
        Expr::Select(select) => vec![&mut select.operand],
        _ => Vec::new(),
    }
}
