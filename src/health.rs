//! Liveness and readiness.

use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::get;
use zonewarden_certs::Certs;
use zonewarden_controllers::Caches;

/// `/readyz` names what it is waiting for.
pub fn router(caches: Arc<Caches>, certs: Certs) -> Router {
    let readiness = move || {
        let answer = match caches.readiness().and_then(|()| certs.readiness()) {
            Ok(()) => (StatusCode::OK, "ok\n".to_owned()),
            Err(why) => (StatusCode::SERVICE_UNAVAILABLE, format!("{why}\n")),
        };
        std::future::ready(answer)
    };
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
}
