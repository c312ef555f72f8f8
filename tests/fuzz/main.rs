//! Gives libFuzzer the target that `FUZZ_TARGET` names. `make fuzz` builds and runs it.

#![no_main]

use std::sync::LazyLock;

use zonewarden_fuzz::{TARGETS, Target};

static CHOSEN: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").unwrap_or_default();
    let found = TARGETS.into_iter().find(|(known, _)| *known == name);
    found
        .expect("FUZZ_TARGET must name a folder of tests/fuzz/seeds")
        .1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| CHOSEN(input));
