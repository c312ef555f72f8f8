//! Refuses a rule that visibly cannot give a boolean.
//!
//! Fields have no static type, so whatever might be a boolean passes, and is judged when it runs.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, Expr, LiteralValue, operators as op};

use super::names::is_operator;

pub(super) fn require(expr: &IdedExpr) -> Result<(), String> {
    match obstacle(expr) {
        None => Ok(()),
        Some(what) => Err(format!(
            "must give true or false, but has {what} where a boolean belongs; add a comparison"
        )),
    }
}

/// What stands in the place of a boolean, if anything does.
fn obstacle(expr: &IdedExpr) -> Option<String> {
    let what = match &expr.expr {
        Expr::Literal(LiteralValue::Boolean(_)) | Expr::Ident(_) => return None,
        Expr::Literal(LiteralValue::String(_) | LiteralValue::Bytes(_)) => "a string",
        Expr::Literal(LiteralValue::Null) => "null",
        Expr::Literal(_) => "a number",
        Expr::List(_) => "a list",
        Expr::Select(_) if is_optional(expr) => "an optional",
        Expr::Select(_) => return None,
        Expr::Call(call) => return in_call(call),
        Expr::Comprehension(fold) => match &fold.result.expr {
            Expr::Ident(name) if *name == fold.accu_var => {
                return obstacle(&fold.accu_init).or_else(|| obstacle(&fold.loop_step));
            }
            _ => return obstacle(&fold.result),
        },
        _ => "a map",
    };
    Some(what.into())
}

fn in_call(call: &CallExpr) -> Option<String> {
    match call.func_name.as_str() {
        op::CONDITIONAL
        | op::LOGICAL_AND
        | op::LOGICAL_OR
        | op::LOGICAL_NOT
        | "dyn"
        | "orValue" => call.args.iter().find_map(obstacle),
        op::ADD | op::SUBSTRACT | op::MULTIPLY | op::DIVIDE | op::MODULO | op::NEGATE => {
            Some("arithmetic".into())
        }
        op::OPT_SELECT | op::OPT_INDEX => Some("an optional".into()),
        name if is_operator(name) || may_give_boolean(name) => None,
        name => Some(format!("the result of `{name}`")),
    }
}

fn is_optional(expr: &IdedExpr) -> bool {
    match &expr.expr {
        Expr::Select(select) => !select.test && is_optional(&select.operand),
        Expr::Call(call) => matches!(call.func_name.as_str(), op::OPT_SELECT | op::OPT_INDEX),
        _ => false,
    }
}

/// Goes by name, because the `cel` crate declares no result type for most of its functions.
fn may_give_boolean(function: &str) -> bool {
    let last = function.rsplit('.').next().unwrap_or(function);
    function.starts_with("sets.")
        || last.starts_with("is")
        || last.starts_with("contains")
        || matches!(
            last,
            "bool" | "endsWith" | "hasValue" | "matches" | "startsWith" | "value"
        )
}
