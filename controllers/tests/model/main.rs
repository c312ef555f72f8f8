//! The model test: the real controllers, in virtual time, between an API server and a provider in
//! memory. A seed decides what users do and what goes wrong. Every write to the provider is checked
//! against the promises, and so is the state that each storm ends in.
//!
//! `MODEL_SEEDS=from..to` picks the seeds. A seed fixes the story, but not the order of hash maps,
//! so a failure prints all that happened, and may need a few runs to come back.

mod api;
mod books;
mod provider;
mod replica;
mod story;
mod world;

use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, panic, thread};

use parking_lot::Mutex;

/// Enough failures to show a pattern.
const MOST_FAILURES: usize = 20;

fn seeds() -> Range<u64> {
    let text = env::var("MODEL_SEEDS").unwrap_or("0..40".into());
    let range = || {
        let (from, to) = text.split_once("..")?;
        Some(from.parse().ok()?..to.parse().ok()?)
    };
    let seeds = range().filter(|seeds| !seeds.is_empty());
    seeds.expect("MODEL_SEEDS must be a range such as 0..100")
}

#[test]
fn no_story_breaks_a_promise() {
    let seeds = seeds();
    let (next, writes) = (AtomicU64::new(seeds.start), AtomicU64::new(0));
    let failures = Mutex::new(Vec::new());
    let work = || {
        while let seed = next.fetch_add(1, Ordering::Relaxed)
            && seed < seeds.end
            && failures.lock().len() < MOST_FAILURES
        {
            let world = world::World::new(seed);
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_time()
                .start_paused(true)
                .build();
            let run = || runtime.unwrap().block_on(story::tell(world.clone()));
            let result = panic::catch_unwind(panic::AssertUnwindSafe(run));
            let world = world.lock();
            writes.fetch_add(world.books.writes, Ordering::Relaxed);
            if let Err(why) = result.unwrap_or(Err("a panic".into())) {
                println!("--- seed {seed}: {why}\n{}", world.trace.join("\n"));
                failures.lock().push(format!("seed {seed}: {why}"));
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            scope.spawn(work);
        }
    });
    let (failures, writes) = (failures.into_inner(), writes.into_inner());
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    let is_rerun = seeds.end - seeds.start == 1;
    assert!(writes > 0 || is_rerun, "nothing was ever published");
    println!("seeds {seeds:?}: {writes} provider writes checked");
}
