//! The one CEL environment: the standard functions, the crate's extensions, and the guards.
//!
//! A guard's name starts with `@`, which no expression can spell.

use std::any::Any;
use std::sync::{Arc, LazyLock};

use cel::common::functions::Function;
use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelString, CelUInt, DYN_TYPE, Type};
use cel::common::value::{CowVal, StaticVal, Val};
use cel::{DeclarationError, Env, ExecutionError, extensions};

use super::meter;
use super::pattern::{MAX_PATTERN_MEMORY, Pattern};

/// `@copy(x)` is `x`, paid for as a copy.
pub(super) const COPY: &str = "@copy";
/// `@ifCopied(x)` is `x`, paid for unless it is borrowed.
pub(super) const IF_COPIED: &str = "@ifCopied";
/// `@scan(x)` is `x`, paid for as read once.
pub(super) const SCAN: &str = "@scan";
/// `@search(x)` is `x`, paid for as the right side of `in`.
pub(super) const SEARCH: &str = "@search";
/// `@key(x)` is `x`, paid for and checked as what goes between `[` and `]`.
pub(super) const KEY: &str = "@key";
/// `@loop(x, turn)` is `x`, paid for as a loop's range.
pub(super) const LOOP: &str = "@loop";
/// `@function('f', a, b)` is `f(a, b)`, paid for.
pub(super) const FUNCTION: &str = "@function";
/// `@method('f', a, b)` is `a.f(b)`, paid for.
pub(super) const METHOD: &str = "@method";
/// `@matches(text, pattern)` replaces the crate's `matches`, which compiles on every call.
pub(super) const MATCHES: &str = "@matches";

/// The most that any function takes, its target included: `text.replace(old, new, count)`.
const MAX_ARGUMENTS: usize = 4;

/// The price of compiling one byte of a pattern that is known only at run time.
const PATTERN_BYTE: u64 = 1024;

pub(super) static ENV: LazyLock<Arc<Env>> =
    LazyLock::new(|| Arc::new(environment().expect("no two declarations overlap")));

type Outcome<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

fn environment() -> Result<Env, DeclarationError> {
    let mut env = Env::stdlib();
    extensions::bindings(&mut env)?;
    extensions::encoders(&mut env)?;
    extensions::lists(&mut env)?;
    extensions::math(&mut env)?;
    extensions::network(&mut env)?;
    extensions::sets(&mut env)?;
    extensions::strings(&mut env)?;
    extensions::two_var_comprehensions(&mut env)?;

    let mut guard = |name: &str, arity: usize, function: Function| {
        let arguments: Vec<Type> = (0..arity).map(|_| DYN_TYPE).collect();
        env.add_overload(name, &format!("{name}/{arity}"), arguments, function)
    };
    guard(COPY, 1, |args| pass(args, |x| meter::copy(x.as_ref())))?;
    guard(SCAN, 1, |args| pass(args, |x| meter::scan(x.as_ref())))?;
    guard(IF_COPIED, 1, |args| {
        pass(args, |x| match x {
            CowVal::Owned(copy) => meter::copy(copy.as_ref()),
            CowVal::Borrowed(_) => Ok(()),
        })
    })?;
    guard(SEARCH, 1, |args| {
        pass(args, |x| match x.downcast_ref::<CelList>() {
            Some(list) => meter::scan(list),
            None => Ok(()),
        })
    })?;
    guard(KEY, 1, |args| {
        pass(args, |x| match x.downcast_ref::<CelDouble>() {
            // The crate's own error for a fractional index holds a copy of the whole list.
            Some(_) => Err(ExecutionError::function_error(
                "index",
                "is a double; use int()",
            )),
            None => meter::copy(x.as_ref()),
        })
    })?;
    guard(LOOP, 2, |args| {
        let turn = args[1].downcast_ref::<CelUInt>().map_or(0, |n| *n.inner());
        pass(args, |range| meter::iterate(range.as_ref(), turn))
    })?;
    guard(MATCHES, 2, matches)?;
    for arity in 1..=MAX_ARGUMENTS + 1 {
        guard(FUNCTION, arity, |args| dispatch(false, args))?;
        guard(METHOD, arity, |args| dispatch(true, args))?;
    }
    Ok(env)
}

/// Gives back the first argument, once it is paid for.
fn pass<'b, 'v>(
    mut args: Vec<CowVal<'b, 'v>>,
    pay: impl FnOnce(&CowVal<'b, 'v>) -> Result<(), ExecutionError>,
) -> Outcome<'b, 'v> {
    let value = args.swap_remove(0);
    pay(&value)?;
    Ok(value)
}

fn dispatch<'b, 'v>(is_method: bool, mut args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let name = args.remove(0);
    let name = name.downcast_ref::<CelString>().map_or("", |s| s.inner());
    meter::call(name, &args)?;
    let declared = ENV.function(name);
    match declared.and_then(|function| function.find_overload(is_method, &args)) {
        Some(function) => function(args),
        // The crate declares this one as a closure, and lends those to no one.
        None if name == "lists.range" => range(&args),
        None => Err(no_overload(name, is_method, &args)),
    }
}

fn range<'b, 'v>(args: &[CowVal]) -> Outcome<'b, 'v> {
    let length = args[0].downcast_ref::<CelInt>().map(|n| *n.inner());
    let length = length.filter(|length| *length >= 0).ok_or_else(|| {
        ExecutionError::function_error("lists.range", "takes an int that is not negative")
    })?;
    let items = (0..length).map(|n| Box::new(CelInt::from(n)) as Box<dyn Val>);
    Ok(CowVal::owned(CelList::from(items.collect::<Vec<_>>())))
}

fn matches<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let string = |index: usize| match args[index].downcast_ref::<CelString>() {
        Some(string) => Ok(string.inner()),
        None => Err(no_overload("matches", true, &args)),
    };
    let text = string(0)?;
    let computed;
    let pattern = match args[1].downcast_ref::<CompiledPattern>() {
        Some(constant) => &*constant.0,
        None => {
            let source = string(1)?;
            meter::charge(PATTERN_BYTE.saturating_mul(source.len() as u64))?;
            let compiled = Pattern::compile(source);
            let memory = compiled.as_ref().map(Pattern::memory);
            meter::charge(2 * memory.unwrap_or(MAX_PATTERN_MEMORY) as u64)?;
            computed = compiled.map_err(|why| {
                ExecutionError::function_error("matches", format!("the pattern {why}"))
            })?;
            &computed
        }
    };
    meter::charge(pattern.cost(text))?;
    Ok(CowVal::owned(CelBool::from(pattern.is_match(text))))
}

fn no_overload(name: &str, is_method: bool, args: &[CowVal]) -> ExecutionError {
    let types = args.iter().map(|arg| arg.get_type().name().to_owned());
    if is_method {
        ExecutionError::no_such_member_overload(name, types.collect())
    } else {
        ExecutionError::no_such_overload(name, types.collect())
    }
}

/// A pattern as a CEL value, which only `@matches` ever sees.
#[derive(Clone, Debug)]
pub(super) struct CompiledPattern(Arc<Pattern>);

impl CompiledPattern {
    pub fn new(pattern: Pattern) -> Self {
        Self(Arc::new(pattern))
    }
}

impl StaticVal for CompiledPattern {}

impl Val for CompiledPattern {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        static TYPE: LazyLock<Type> = LazyLock::new(|| Type::new_opaque_type("pattern"));
        &TYPE
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(self.clone())
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}
