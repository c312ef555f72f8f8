//! Prices work and takes it from the running evaluation's budget, before the work is done.
//!
//! Prices depend on the values alone, so an object is admitted or refused alike on every machine.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use cel::ExecutionError;
use cel::common::types::{CelBytes, CelInt, CelList, CelMap, CelOptional, CelString};
use cel::common::value::{CowVal, Val};

use super::{BUDGET, DEADLINE, MAX_VALUE_DEPTH};

/// The price of one value apart from its text, and of one step of the interpreter.
pub(super) const STEP: u64 = 32;

/// How many times cheaper it is to read a value than to copy it.
const READ_DISCOUNT: u64 = 8;

/// The clock is read once in this many units, because that costs more than most charges do.
const CLOCK_INTERVAL: u64 = 64 << 10;

const OVER_BUDGET: ExecutionError = ExecutionError::IterationBudgetExceeded { limit: BUDGET };

type Charged<T = ()> = Result<T, ExecutionError>;

// The interpreter gives a function its arguments and nothing else, so the meter goes by thread.
thread_local! {
    static SPENT: Cell<u64> = const { Cell::new(BUDGET) };
    static STARTED: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Runs one evaluation, and adds what it cost to `spent`.
pub(super) fn running<T>(spent: &AtomicU64, evaluate: impl FnOnce() -> T) -> T {
    let before = spent.load(Relaxed);
    SPENT.set(before);
    STARTED.set(None);
    let result = evaluate();
    spent.fetch_add(SPENT.get().saturating_sub(before), Relaxed);
    result
}

/// Both errors are ones that `||`, `&&` and `exists` pass on instead of trying the next operand.
pub(super) fn charge(cost: u64) -> Charged {
    let before = SPENT.get();
    let after = before.saturating_add(cost);
    if after > BUDGET {
        return Err(OVER_BUDGET);
    }
    SPENT.set(after);
    if before / CLOCK_INTERVAL != after / CLOCK_INTERVAL {
        let started = STARTED.get().unwrap_or_else(Instant::now);
        STARTED.set(Some(started));
        if started.elapsed() > DEADLINE {
            SPENT.set(BUDGET);
            return Err(ExecutionError::Interrupted);
        }
    }
    Ok(())
}

pub(super) fn copy(value: &dyn Val) -> Charged {
    charge(weight(value)?)
}

pub(super) fn scan(value: &dyn Val) -> Charged {
    charge(weight(value)? / READ_DISCOUNT)
}

/// Pays for a whole loop: a copy of each item, and `turn` for each.
pub(super) fn iterate(range: &dyn Val, turn: u64) -> Charged {
    charge(weight(range)?.saturating_add(items(range).saturating_mul(turn)))
}

/// Pays for a call. Most functions take time and space in proportion to their arguments.
pub(super) fn call(function: &str, args: &[CowVal]) -> Charged {
    if let ("size", [value]) = (function, args) {
        return charge(text(value.as_ref()) / READ_DISCOUNT);
    }
    let mut all = 0;
    for arg in args {
        all += weight(arg.as_ref())?;
    }
    let len = |index: usize| args.get(index).map_or(0, |arg| text(arg.as_ref()));
    let count = |index: usize| args.get(index).map_or(0, |arg| items(arg.as_ref()));
    let extra = match function {
        "replace" => occurrences(args).saturating_mul(len(2)),
        "split" => occurrences(args).saturating_mul(2 * STEP),
        "join" => count(0).saturating_mul(len(1)),
        // Both strings are decoded, then compared at every offset.
        "indexOf" | "lastIndexOf" => 4 * all + len(0).saturating_mul(len(1)) / READ_DISCOUNT,
        // The shortest clause can write 309 digits before the point, and 100 after it.
        "format" => 16 * all,
        "strings.quote" | "base64.encode" => all,
        "sort" | "@sortByAssociatedKeys" => all * u64::from((count(0) + 1).ilog2()) / READ_DISCOUNT,
        "distinct" => count(0).saturating_mul(all) / (2 * READ_DISCOUNT),
        "sets.contains" | "sets.equivalent" | "sets.intersects" => {
            count(0).min(count(1)).saturating_mul(all) / READ_DISCOUNT
        }
        "lists.range" => {
            let length = args.first().and_then(|n| n.downcast_ref::<CelInt>());
            length.map_or(0, |n| n.inner().unsigned_abs().saturating_mul(STEP))
        }
        _ => 0,
    };
    charge(all.saturating_add(extra))
}

/// How often the second argument is found in the first.
fn occurrences(args: &[CowVal]) -> u64 {
    let string = |index: usize| Some(args.get(index)?.downcast_ref::<CelString>()?.inner());
    let both = string(0).zip(string(1));
    both.map_or(0, |(text, part)| text.matches(part).count() as u64)
}

/// About the bytes that a copy of `value` takes.
fn weight(value: &dyn Val) -> Charged<u64> {
    weight_within(value, MAX_VALUE_DEPTH).ok_or(OVER_BUDGET)
}

fn weight_within(value: &dyn Val, levels: usize) -> Option<u64> {
    let levels = levels.checked_sub(1)?;
    let mut total = STEP + text(value);
    if let Some(list) = value.downcast_ref::<CelList>() {
        for item in list.inner() {
            total += weight_within(item.as_ref(), levels)?;
        }
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        // Even the smallest hash table has room for several entries.
        total += 4 * STEP;
        for (key, item) in map.inner() {
            total += STEP + text(key.inner()) + weight_within(item.as_ref(), levels)?;
        }
    } else if let Some(inner) = value.downcast_ref().and_then(CelOptional::inner) {
        total += weight_within(inner, levels)?;
    }
    Some(total)
}

fn text(value: &dyn Val) -> u64 {
    let string = value.downcast_ref::<CelString>().map(|s| s.inner().len());
    let bytes = || value.downcast_ref::<CelBytes>().map(|b| b.inner().len());
    string.or_else(bytes).unwrap_or(0) as u64
}

fn items(value: &dyn Val) -> u64 {
    let list = value.downcast_ref::<CelList>().map(|l| l.inner().len());
    let map = || value.downcast_ref::<CelMap>().map(|m| m.inner().len());
    list.or_else(map).unwrap_or(0) as u64
}
