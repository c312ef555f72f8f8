//! Walks a payload beside its schema and lists the violations.
//!
//! Every step is paid for from a budget. A payload that empties it is refused, never let through.

use std::collections::HashMap;
use std::ops::ControlFlow::{self, Break, Continue};

use serde_json::{Map, Value};

use super::{MAX_DEFAULTS_BYTES, MAX_VIOLATIONS, Node, Violation, defaults, size, wording};

/// The price of visiting a value or looking up a field, apart from the length of its text.
const STEP: usize = 16;

/// About how many times more memory a value takes than its JSON.
const COPY_FACTOR: usize = 8;

pub(super) fn all(node: &Node, value: &Value, budget: &mut u64) -> Vec<Violation> {
    let mut walk = Walk {
        budget,
        path: Vec::new(),
        violations: Vec::new(),
        probing: false,
    };
    let message = if !defaults::fit(node, value) {
        format!("would grow by more than {MAX_DEFAULTS_BYTES} bytes of defaults; use fewer items")
    } else if walk.value(node, value) == Break(Stop::OverBudget) {
        "is too large to check against its schema; make it smaller".into()
    } else {
        return walk.violations;
    };
    walk.violations.push(Violation {
        path: String::new(),
        value: Some(value.clone()),
        message,
    });
    walk.violations
}

#[derive(PartialEq)]
enum Stop {
    /// No more violations are wanted.
    Enough,
    OverBudget,
}

type Flow<T = ()> = ControlFlow<Stop, T>;

enum Segment<'a> {
    Field(&'a str),
    Item(usize),
}

struct Walk<'a> {
    budget: &'a mut u64,
    path: Vec<Segment<'a>>,
    violations: Vec<Violation>,
    /// Set inside `anyOf`, `oneOf` and `not`, which ask only whether there is a violation.
    probing: bool,
}

impl<'a> Walk<'a> {
    fn pay(&mut self, cost: usize) -> Flow {
        let left = self.budget.checked_sub(cost as u64);
        *self.budget = left.unwrap_or(0);
        left.map_or(Break(Stop::OverBudget), |_| Continue(()))
    }

    fn report(&mut self, value: Option<&Value>, message: impl FnOnce() -> String) -> Flow {
        if self.probing {
            return Break(Stop::Enough);
        }
        self.pay(COPY_FACTOR * value.map_or(0, size))?;
        let path = self.path.iter().map(|segment| match segment {
            Segment::Field(name) => wording::field(name),
            Segment::Item(index) => format!("[{index}]"),
        });
        self.violations.push(Violation {
            path: path.collect(),
            value: value.cloned(),
            message: message(),
        });
        if self.violations.len() < MAX_VIOLATIONS {
            Continue(())
        } else {
            Break(Stop::Enough)
        }
    }

    fn within(&mut self, segment: Segment<'a>, step: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.path.push(segment);
        let flow = step(self);
        self.path.pop();
        flow
    }

    fn value(&mut self, node: &'a Node, value: &'a Value) -> Flow {
        self.pay(STEP)?;
        if value.is_null() && node.nullable {
            return Continue(());
        }
        if let Some(keywords) = &node.keywords {
            self.pay(keywords.size + value.as_str().map_or(0, str::len))?;
            if !keywords.accept(value) {
                if self.probing {
                    return Break(Stop::Enough);
                }
                for message in keywords.explain(value) {
                    self.report(Some(value), || message)?;
                }
            }
        }
        match (value, &node.pattern) {
            (Value::String(text), Some((source, pattern))) => {
                self.pay(usize::try_from(pattern.cost(text)).unwrap_or(usize::MAX))?;
                if !pattern.is_match(text) {
                    self.report(Some(value), || format!("must match the pattern {source}"))?;
                }
            }
            (Value::Array(items), _) => self.list(node, items)?,
            (Value::Object(fields), _) => self.object(node, fields)?,
            _ => {}
        }
        self.alternatives(node, value)
    }

    fn list(&mut self, node: &'a Node, items: &'a [Value]) -> Flow {
        if node.items.is_none() && !node.unique_items {
            return Continue(());
        }
        let mut seen = HashMap::new();
        for (index, item) in items.iter().enumerate() {
            self.within(Segment::Item(index), |walk| {
                if let Some(schema) = &node.items {
                    walk.value(schema, item)?;
                }
                if node.unique_items {
                    walk.pay(2 * STEP + size(item))?;
                    let first = *seen.entry(item).or_insert(index);
                    if first != index {
                        walk.report(Some(item), || format!("repeats item {first}; remove it"))?;
                    }
                }
                Continue(())
            })?;
        }
        Continue(())
    }

    fn object(&mut self, node: &'a Node, fields: &'a Map<String, Value>) -> Flow {
        for name in &node.required {
            self.pay(STEP + name.len())?;
            if !fields.contains_key(name) {
                self.within(Segment::Field(name), |walk| {
                    walk.report(None, || "is required; add it".into())
                })?;
            }
        }
        for (name, value) in fields {
            self.pay(STEP + name.len())?;
            self.within(Segment::Field(name), |walk| match node.field(name) {
                Some(schema) => walk.value(schema, value),
                None if node.closed => walk.report(Some(value), || {
                    wording::unknown_field(name, node.properties.keys())
                }),
                None => Continue(()),
            })?;
        }
        Continue(())
    }

    fn alternatives(&mut self, node: &'a Node, value: &'a Value) -> Flow {
        for schema in &node.all_of {
            self.value(schema, value)?;
        }
        if !node.any_of.is_empty() && self.fitting(&node.any_of, value)? == 0 {
            self.report(Some(value), || {
                wording::choice("at least one", "anyOf", &node.any_of)
            })?;
        }
        if !node.one_of.is_empty() && self.fitting(&node.one_of, value)? != 1 {
            self.report(Some(value), || {
                wording::choice("exactly one", "oneOf", &node.one_of)
            })?;
        }
        if let Some(schema) = &node.not
            && self.fitting(std::slice::from_ref(schema), value)? == 1
        {
            self.report(Some(value), || {
                "is ruled out by the schema's `not`; change it".into()
            })?;
        }
        Continue(())
    }

    /// How many of `schemas` accept `value`.
    fn fitting(&mut self, schemas: &'a [Node], value: &'a Value) -> Flow<usize> {
        let was_probing = std::mem::replace(&mut self.probing, true);
        let mut count = 0;
        for schema in schemas {
            match self.value(schema, value) {
                Continue(()) => count += 1,
                Break(Stop::Enough) => {}
                Break(Stop::OverBudget) => return Break(Stop::OverBudget),
            }
        }
        self.probing = was_probing;
        Continue(count)
    }
}
