//! Metrics, liveness and readiness.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use metrics::{describe_gauge, gauge};
use metrics_exporter_prometheus::{BuildError, PrometheusBuilder, PrometheusHandle};
use tokio::sync::watch;
use zonewarden_certs::Certs;
use zonewarden_controllers::{Caches, checkup, telemetry};

const BUILD: &str = "zonewarden_build_info";
const CERTIFICATE: &str = "zonewarden_certificate_expiry_timestamp_seconds";
const BUCKETS: [f64; 14] = [
    0.0001, 0.0005, 0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0, 60.0, 180.0, 600.0,
];

#[derive(Clone)]
pub struct Monitor {
    caches: Arc<Caches>,
    certs: Certs,
    permissions: watch::Receiver<Result<(), String>>,
    metrics: PrometheusHandle,
}

impl Monitor {
    /// Starts recording metrics, for the whole process.
    pub fn install(
        caches: Arc<Caches>,
        certs: Certs,
        permissions: watch::Receiver<Result<(), String>>,
        interval: Duration,
    ) -> Result<Self, BuildError> {
        let metrics = PrometheusBuilder::new()
            .set_buckets(&BUCKETS)?
            .install_recorder()?;
        describe_gauge!(BUILD, "Always 1; the label is the version.");
        describe_gauge!(
            CERTIFICATE,
            "When the webhook's serving certificate expires."
        );
        gauge!(BUILD, "version" => env!("CARGO_PKG_VERSION")).set(1);
        zonewarden_webhook::describe_metrics();
        telemetry::describe(&caches);
        tokio::spawn(checkup::start(caches.clone(), interval));
        // Samples pile up until they are folded into their buckets, also if nobody scrapes.
        let handle = metrics.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(Duration::from_secs(5)).await;
                handle.run_upkeep();
            }
        });
        Ok(Self {
            caches,
            certs,
            permissions,
            metrics,
        })
    }

    pub fn router(self) -> Router {
        Router::new()
            .route("/healthz", get("ok\n"))
            .route("/readyz", get(readiness))
            .route("/metrics", get(metrics))
            .with_state(self)
    }
}

/// Names everything that it is waiting for.
async fn readiness(State(monitor): State<Monitor>) -> (StatusCode, String) {
    let checks = [
        monitor.permissions.borrow().clone(),
        monitor.caches.readiness(),
        monitor.certs.readiness(),
    ];
    let waiting: String = checks
        .into_iter()
        .filter_map(Result::err)
        .map(|why| why + "\n")
        .collect();
    if waiting.is_empty() {
        (StatusCode::OK, "ok\n".into())
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, waiting)
    }
}

async fn metrics(State(monitor): State<Monitor>) -> impl IntoResponse {
    telemetry::measure(&monitor.caches);
    if let Some(expiry) = monitor
        .certs
        .expiry()
        .and_then(|time| time.duration_since(UNIX_EPOCH).ok())
    {
        gauge!(CERTIFICATE).set(expiry);
    }
    (
        [(header::CONTENT_TYPE, "text/plain; version=0.0.4")],
        monitor.metrics.render(),
    )
}
