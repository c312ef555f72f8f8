//! Every decision that Zonewarden makes, as pure functions.
