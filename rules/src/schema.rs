//! OpenAPI v3 schemas that Providers declare.
