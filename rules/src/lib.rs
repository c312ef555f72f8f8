//! Every decision that Zonewarden makes, as pure functions.

pub mod cel;
pub mod schema;
