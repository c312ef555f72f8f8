//! The webhook's CA and serving certificate.
