//! Turns the interpreter's errors into one short line each.
//!
//! Its own messages print whole operands, which may be large or belong to another namespace.

use cel::{ExecutionError, ParseErrors};

use super::{DEADLINE, MAX_NESTING};

const MAX_QUOTED_CHARS: usize = 80;

pub(super) fn in_syntax(errors: ParseErrors) -> String {
    let mut errors = errors.errors.iter();
    let about_depth = |text: &str| text.to_lowercase().contains("recursion");
    if errors.clone().any(|error| {
        let cause = error.source.as_ref().map(ToString::to_string);
        about_depth(&error.msg) || about_depth(&cause.unwrap_or_default())
    }) {
        return too_deep();
    }
    let Some(first) = errors.next() else {
        return "syntax error".into();
    };
    let (line, column) = first.pos;
    let why = first.msg.trim_start_matches("Syntax error: ");
    // What follows is a list of the grammar's token names.
    let why = why.split(" expecting {").next().unwrap_or(why);
    let why = short(&why.replace("'<EOF>'", "at the end"));
    format!("syntax error at line {line}, column {column}: {why}")
}

pub(super) fn too_deep() -> String {
    format!("nests deeper than {MAX_NESTING} levels; split it up")
}

pub(super) fn at_run_time(error: ExecutionError) -> String {
    use ExecutionError as E;
    match error {
        E::IterationBudgetExceeded { .. } => {
            "goes over the cost limit for one object; loop over or build less data".into()
        }
        E::Interrupted => format!("ran for more than {} s", DEADLINE.as_secs()),
        E::NoSuchKey(key) => format!("no such field `{}`; test it with has()", short(&key)),
        E::UndeclaredReference(name) => format!("`{}` has no value here", short(&name)),
        E::NoSuchOverload(error) => short(&error.to_string()),
        E::UnexpectedType { got, want } => short(&format!("got {got} where {want} belongs")),
        E::FunctionError { function, message } => format!("{function}: {}", short(&message)),
        E::UnsupportedBinaryOperator(operator, left, right) => {
            let (left, right) = (left.type_of(), right.type_of());
            format!("`{operator}` does not apply to {left} and {right}")
        }
        E::ValuesNotComparable(left, right) => {
            format!("cannot compare {} with {}", left.type_of(), right.type_of())
        }
        E::DivisionByZero(_) | E::RemainderByZero(_) => "division by zero".into(),
        E::Overflow(operator, ..) => format!("`{operator}` overflows"),
        E::IndexOutOfBounds(_) => "a list index is out of range".into(),
        E::DuplicateKey(_) => "a map has the same key twice".into(),
        _ => "a value has the wrong type for what is done with it".into(),
    }
}

/// The start of `text`, on one line.
pub(super) fn short(text: &str) -> String {
    let mut chars = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut start: String = chars.by_ref().take(MAX_QUOTED_CHARS).collect();
    if chars.next().is_some() {
        start.push_str("...");
    }
    start
}
