//! CEL expressions that Providers declare.
