//! The state of the run in progress: its object, and how much work it may still do.
//!
//! The interpreter hands a function nothing but its arguments, so this is kept per thread.

use std::cell::{Cell, RefCell};

use gotmpl::{Result, TemplateError};

use super::Data;

/// Bytes that one run may read, build or compare.
const BUDGET: usize = 16 << 20;

thread_local! {
    static LEFT: Cell<usize> = const { Cell::new(0) };
    static DATA: RefCell<Option<Data>> = const { RefCell::new(None) };
}

pub fn run<T>(data: &Data, work: impl FnOnce() -> T) -> T {
    LEFT.set(BUDGET);
    DATA.set(Some(data.clone()));
    let result = work();
    DATA.set(None);
    result
}

/// Pays for work before it is done.
pub fn charge(bytes: usize) -> Result<()> {
    let spent =
        || TemplateError::Exec(format!("it handled more than {} MiB of text", BUDGET >> 20));
    LEFT.set(LEFT.get().checked_sub(bytes).ok_or_else(spent)?);
    Ok(())
}

/// Whether something holds of the object being rendered.
pub fn holds(test: impl FnOnce(&Data) -> bool) -> bool {
    DATA.with_borrow(|data| data.as_ref().is_some_and(test))
}
