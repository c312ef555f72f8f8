//! Keeps the identity, the class and the Zones that `--provider` stands for.

use std::sync::atomic::AtomicBool;

use tokio::sync::RwLock;

#[derive(Default)]
pub struct Shorthand {
    /// Held for writing while a set of Zones is being created, since one Zone's records depend on
    /// which others there are.
    pub applying: RwLock<()>,
    /// Whether the first attempt to apply the flags is still to come or under way.
    pub is_pending: AtomicBool,
}
