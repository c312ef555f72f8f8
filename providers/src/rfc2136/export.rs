//! What an import needs to know of a set besides its data.

use zonewarden_rules::observed::Observed;

/// A TXT set has a handle only if its strings are not those that we would write.
pub fn is_split(set: &Observed) -> bool {
    set.handle.is_some()
}
