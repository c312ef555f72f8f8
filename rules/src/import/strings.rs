//! TXT records of several strings. A RecordSet has one text for each, which is split at 255 bytes.

use crate::observed::Observed;
use crate::txt::MAX_STRING;

/// Whether strings of these lengths would be split elsewhere once they are joined.
pub fn is_split_short(lengths: &[usize]) -> bool {
    lengths.iter().rev().skip(1).any(|it| *it < MAX_STRING)
}

/// Refuses a set that is split short, if joining its strings changes what it says.
pub fn check_joinable(set: &Observed) -> Result<(), String> {
    let is_service = |label| matches!(label, "_tcp" | "_udp");
    let why = if set.key.name.labels().any(is_service) {
        "in DNS-SD each is an attribute of its own"
    } else if set.data.values().windows(2).any(|two| two[0] == two[1]) {
        "two of its records would become one"
    } else {
        return Ok(());
    };
    Err(format!("a RecordSet would join its strings, and {why}"))
}
