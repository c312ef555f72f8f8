//! The provider trait and its adapters.
