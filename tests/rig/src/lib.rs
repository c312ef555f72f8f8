//! Real servers on loopback, for the tests, the demo and the benchmarks.
//!
//! Every part starts by itself, on ports of its own, and stops when it is dropped. No server and no
//! file outlives the process that asked for it, however that process ends.

mod bind;
mod dns;
mod port;
mod process;
mod scratch;
pub mod tools;
mod tsig;
mod wait;

pub use bind::{Bind, BindBuilder};
pub use dns::{Dns, RrSet};
pub use port::free_address;
pub use process::Process;
pub use scratch::Scratch;
pub use tsig::{KeyHolder, TsigKey, ZoneLine};
pub use wait::{eventually, eventually_within};
