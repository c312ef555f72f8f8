//! Settles a rule that is about a field which the object does not have, without the interpreter.
//!
//! Most rules read `!has(self.a.b) || ...`, and `||` is true if either side is, even if the other
//! fails.

use cel::IdedExpr;
use cel::common::ast::{Expr, LiteralValue, operators as op};
use serde_json::Value;

/// A field below `self` whose absence makes a rule true.
#[derive(Debug)]
pub(super) struct Absence {
    path: Vec<String>,
    /// So many of the path's first steps are an error if they are missing.
    required: usize,
}

impl Absence {
    /// One for each alternative that is `!has(self.a.b)` or `!self.a.?b.?c.hasValue()`.
    pub fn all_in(expr: &IdedExpr) -> Vec<Self> {
        let Expr::Call(call) = &expr.expr else {
            return Vec::new();
        };
        match (&*call.func_name, &call.args[..]) {
            (op::LOGICAL_OR, all) => all.iter().flat_map(Self::all_in).collect(),
            (op::LOGICAL_NOT, [test]) => Vec::from_iter(Self::tested_by(test)),
            _ => Vec::new(),
        }
    }

    fn tested_by(test: &IdedExpr) -> Option<Self> {
        match &test.expr {
            Expr::Select(select) if select.test => {
                let mut field = Self::at(&select.operand).filter(Self::is_plain)?;
                field.path.push(select.field.clone());
                Some(field)
            }
            Expr::Call(call) if call.func_name == "hasValue" => Self::at(call.target.as_ref()?),
            _ => None,
        }
    }

    fn at(expr: &IdedExpr) -> Option<Self> {
        match &expr.expr {
            Expr::Ident(name) if name == "self" => Some(Self {
                path: Vec::new(),
                required: 0,
            }),
            Expr::Select(select) if !select.test => {
                let mut field = Self::at(&select.operand).filter(Self::is_plain)?;
                field.path.push(select.field.clone());
                field.required += 1;
                Some(field)
            }
            Expr::Call(call) if call.func_name == op::OPT_SELECT => {
                let [operand, name] = &call.args[..] else {
                    return None;
                };
                let Expr::Literal(LiteralValue::String(name)) = &name.expr else {
                    return None;
                };
                let mut field = Self::at(operand)?;
                field.path.push(name.inner().into());
                Some(field)
            }
            _ => None,
        }
    }

    fn is_plain(&self) -> bool {
        self.required == self.path.len()
    }

    pub fn is_in(&self, mut object: &Value) -> bool {
        for (step, name) in self.path.iter().enumerate() {
            match object.as_object().map(|fields| fields.get(name)) {
                Some(Some(inner)) => object = inner,
                Some(None) => return step >= self.required,
                None => return false,
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::cel::{Rule, Scope};

    #[test]
    fn the_interpreter_agrees_wherever_it_is_skipped() {
        let objects = [
            json!({}),
            json!({"a": {}}),
            json!({"a": 1}),
            json!({"a": {"b": null}}),
            json!({"a": {"b": {}}}),
            json!({"a": {"b": {"c": 1}}}),
        ];
        for (source, skipped) in [
            ("!has(self.a.b) || false", "010000"),
            ("self.missing || !has(self.a) || false", "100000"),
            ("!self.a.?b.?c.hasValue()", "010010"),
            ("!self.?a.?b.hasValue()", "110000"),
            ("!self.a.b.hasValue() || false", "000000"),
            ("!has(self.a.b) && false", "000000"),
            ("has(self.a.b) || false", "000000"),
            ("!(!has(self.a.b) || false)", "000000"),
            ("[{'a': 1}].all(self, !has(self.a))", "000000"),
        ] {
            let rule = Rule::compile(source, &["self"]).unwrap();
            for (object, mark) in objects.iter().zip(skipped.chars()) {
                let mut scope = Scope::new();
                scope.bind("self", object);
                assert_eq!(rule.is_moot_for(object), mark == '1', "{source} {object}");
                assert!(
                    mark == '0' || rule.holds(&scope) == Ok(true),
                    "{source} {object}"
                );
            }
        }
    }
}
