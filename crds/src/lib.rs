//! Zonewarden's API types.
